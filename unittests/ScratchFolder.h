// A temporary folder for a test's files.

#ifndef VYRE_UNITTESTS_SCRATCHFOLDER_H
#define VYRE_UNITTESTS_SCRATCHFOLDER_H

#include "TestSupport.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <fstream>
#include <iterator>
#include <string>

namespace vyre::test {

class ScratchFolder {
public:
  ScratchFolder() {
    unwrap(llvm::errorCodeToError(llvm::sys::fs::createUniqueDirectory("vyre-test", Root)));
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder() { llvm::sys::fs::remove_directories(Root); }

  std::string path(StringRef Name) const { return compose("{}/{}", Root, Name); }

  /// Returns the path of the file.
  std::string write(StringRef Name, StringRef Contents) const {
    std::ofstream(path(Name), std::ios::binary) << Contents.str();
    return path(Name);
  }

  std::string read(StringRef Name) const {
    std::ifstream File(path(Name), std::ios::binary);
    return {std::istreambuf_iterator<char>(File), {}};
  }

private:
  llvm::SmallString<128> Root;
};

} // namespace vyre::test

#endif // VYRE_UNITTESTS_SCRATCHFOLDER_H
