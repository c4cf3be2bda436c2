// Reads whole files, and replaces files whole or not at all.

#ifndef VYRE_SUPPORT_FILE_H
#define VYRE_SUPPORT_FILE_H

#include "vyre/Support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace vyre {

/// Reads a file or a pipe to its end; "-" is standard input, named "<stdin>". A large regular file
/// is mapped rather than copied, so no null character follows the contents. A stream
/// that goes on past a limit is refused.
Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef Path);

/// From this size on, a file is mapped, and an array is worth moving in pieces.
inline constexpr uint64_t LargeBytes = uint64_t{16} << 20;

struct OpenFile {
  std::unique_ptr<llvm::MemoryBuffer> Contents;
  /// Set for a large regular file. It reads a part of the same file, on any thread, and unlike the
  /// mapping it takes no memory.
  std::function<Error(uint64_t Offset, MutableArrayRef<std::byte> Part)> ReadAt = nullptr;
};

/// Like readFile(), but for data, of which a pipe may bring far more.
Expected<OpenFile> openFile(StringRef Path);
Error cannotRead(StringRef Path, std::error_code Cause);

/// The one name of the file that reading or writing `Path` reaches, even before it exists.
std::string canonicalPath(StringRef Path);
bool isStandardOutput(StringRef Path);

/// For a library, whose program owns the signals. One that ends it may then leave a staged file.
void leaveSignalsAlone();

using FileWriter = function_ref<Error(raw_ostream &)>;

/// The files that one run produces. They are staged beside their destinations, which keep their
/// old contents unless commit() is reached, so an output may also be a mapped input.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Calls `Write` at once. "-" (standard output), devices, pipes and /dev/fd/N cannot be replaced
  /// and are written directly. A symbolic link is written through, and a file keeps its mode.
  Error add(StringRef Path, FileWriter Write);

  Error add(StringRef Path, StringRef Contents);

  /// Moves every staged file into place.
  Error commit();

private:
  struct StagedFile {
    std::string Temporary;
    std::string Destination;
  };

  Error stage(StringRef Path, FileWriter Write);

  std::vector<StagedFile> Staged;
};

/// Fails where a file cannot be replaced or created, and changes nothing.
Error checkWritable(StringRef Path);

/// OutputFiles for a single file.
Error writeFile(StringRef Path, FileWriter Write);
/// Likewise, where only the writing can fail.
Error printTo(StringRef Path, function_ref<void(raw_ostream &)> Print);

} // namespace vyre

#endif // VYRE_SUPPORT_FILE_H
