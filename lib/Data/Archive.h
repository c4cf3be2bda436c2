// Files of named arrays: NumPy's .npz and safetensors.

#ifndef VYRE_LIB_DATA_ARCHIVE_H
#define VYRE_LIB_DATA_ARCHIVE_H

#include "Formats.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace vyre::data {

class Archive {
public:
  Archive() = default;
  Archive(const Archive &) = delete;
  Archive &operator=(const Archive &) = delete;
  virtual ~Archive() = default;

  /// `Member` may be empty where the request or the archive leaves no choice.
  Expected<Array> read(StringRef Member, const Request &Wanted);
  bool holds(StringRef Name) const { return locate(Name).has_value(); }
  ArrayRef<std::string> names() const { return Names; }
  std::string describe() const;

protected:
  /// As its prefix spells it.
  virtual StringRef format() const = 0;
  virtual Expected<Array> readMember(size_t Index, const Request &Wanted) = 0;

  std::vector<std::string> Names;

private:
  struct Place {
    size_t Index;
    /// What is left of the name, for a field of the member.
    std::string Field;
  };

  std::optional<Place> locate(StringRef Name) const;
  Expected<Place> choose(StringRef Member, const Request &Wanted) const;
};

Expected<std::unique_ptr<Archive>> openNpz(SharedFile File);
Error writeNpz(raw_ostream &OS, ArrayRef<NamedArray> Arrays, bool AsRecords);

bool hasSafetensorsMagic(StringRef Contents);
Expected<std::unique_ptr<Archive>> openSafetensors(SharedFile File);
Error writeSafetensors(raw_ostream &OS, ArrayRef<NamedArray> Arrays);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_ARCHIVE_H
