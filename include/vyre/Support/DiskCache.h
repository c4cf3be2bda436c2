// A folder of results that can be computed again. Nothing that goes wrong with it is an error: an
// entry that is missing, damaged or out of reach is a miss.

#ifndef VYRE_SUPPORT_DISKCACHE_H
#define VYRE_SUPPORT_DISKCACHE_H

#include "vyre/Support/LLVM.h"

#include <cstdint>
#include <optional>
#include <string>

namespace vyre {

/// A digest of everything that an entry depends on, as hexadecimal digits.
std::string cacheKeyOf(ArrayRef<StringRef> Parts);

/// Threads and processes may share one.
class DiskCache {
public:
  static constexpr uint64_t DefaultMaxBytes = uint64_t{256} << 20;

  /// The folder is made when the first entry is stored.
  explicit DiskCache(std::string Folder, uint64_t MaxBytes = DefaultMaxBytes)
      : Folder(std::move(Folder)), MaxBytes(MaxBytes) {}

  /// `vyre` under XDG_CACHE_HOME or ~/.cache, where either is known.
  static std::optional<std::string> defaultFolder();

  /// Keys come from cacheKeyOf().
  std::optional<std::string> find(StringRef Key) const;
  /// Makes room by removing the entries that were used longest ago.
  void store(StringRef Key, StringRef Contents) const;

private:
  std::string pathOf(StringRef Key) const;

  std::string Folder;
  uint64_t MaxBytes;
};

} // namespace vyre

#endif // VYRE_SUPPORT_DISKCACHE_H
