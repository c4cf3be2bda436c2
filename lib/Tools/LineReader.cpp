#include "LineReader.h"

#include "vyre/Support/File.h"

#include "llvm/Support/FileSystem.h"

#include <array>
#include <poll.h>
#include <unistd.h>

namespace vyre {

constexpr size_t LongestLineBytes = size_t{16} << 20;

Expected<std::unique_ptr<LineReader>> LineReader::open(StringRef Path) {
  if (Path == "-")
    return std::make_unique<LineReader>(STDIN_FILENO, "<stdin>");
  int Descriptor = -1;
  if (const std::error_code Code = llvm::sys::fs::openFileForRead(Path, Descriptor))
    return cannotRead(Path, Code);
  return std::make_unique<LineReader>(Descriptor, Path.str());
}

LineReader::~LineReader() {
  if (Descriptor != STDIN_FILENO)
    ::close(Descriptor);
}

bool LineReader::isFinite() const {
  llvm::sys::fs::file_status Status;
  return !llvm::sys::fs::status(Descriptor, Status) && llvm::sys::fs::is_regular_file(Status);
}

Error LineReader::readMore() {
  pollfd Wanted = {Descriptor, POLLIN, 0};
  if (::poll(&Wanted, 1, /*timeout=*/100) <= 0)
    return Error::success();
  std::array<char, 16384> Piece;
  Expected<size_t> Count = llvm::sys::fs::readNativeFile(Descriptor, Piece);
  if (!Count)
    return cannotRead(Name, llvm::errorToErrorCode(Count.takeError()));
  HasEnded = *Count == 0;
  Text.append(Piece.data(), *Count);
  return Error::success();
}

Expected<std::optional<StringRef>> LineReader::next(function_ref<bool()> GivesUp) {
  size_t End = Text.find('\n', Start);
  while (End == std::string::npos && !HasEnded) {
    if (GivesUp())
      return std::nullopt;
    Text.erase(0, std::exchange(Start, 0));
    const size_t Searched = Text.size();
    if (Searched > LongestLineBytes)
      return badInput("{}:{}: the line is longer than {} bytes; put its data in a file", Name,
                      LineNumber + 1, LongestLineBytes);
    VYRE_CHECK(readMore());
    End = Text.find('\n', Searched);
  }
  if (Start >= Text.size())
    return std::nullopt;
  StringRef Line = StringRef(Text).slice(Start, End);
  Start += Line.size() + 1;
  if (++LineNumber == 1)
    Line.consume_front("\xEF\xBB\xBF");
  return Line;
}

} // namespace vyre
