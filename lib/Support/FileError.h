// The cause and the fix, in words, for what the system says of a file.

#ifndef VYRE_LIB_SUPPORT_FILEERROR_H
#define VYRE_LIB_SUPPORT_FILEERROR_H

#include "vyre/Support/LLVM.h"

#include <string>
#include <system_error>

namespace vyre {

inline std::string describeFileError(std::error_code Code) {
  if (Code == std::errc::is_a_directory)
    return "it is a directory; name a file";
  if (Code == std::errc::no_such_file_or_directory)
    return "no such file or directory; check the path";
  if (Code == std::errc::no_space_on_device)
    return "no space left on device; free some, or write elsewhere";
  if (Code == std::errc::file_too_large)
    return "file too large; raise 'ulimit -f', or write to another file system";
  if (Code == std::errc::broken_pipe)
    return "the pipe was closed; let its reader take everything";
  std::string Text = Code.message();
  return StringRef(Text).take_front().lower() + Text.substr(1);
}

} // namespace vyre

#endif // VYRE_LIB_SUPPORT_FILEERROR_H
