// Writes each file beside its destination, and then moves it into place.

#include "Cleanup.h"
#include "FileError.h"
#include "vyre/Support/File.h"
#include "vyre/Support/Printable.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <climits>
#include <csignal>
#include <fcntl.h>
#include <optional>
#include <sys/stat.h>
#include <unistd.h>

namespace vyre {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static Error cannotFinish(StringRef Path, std::error_code Code = llvm::errnoAsErrorCode()) {
  return cannotRun("{}: cannot write: {}", Path, describeFileError(Code));
}

static Error cannotOpen(StringRef Path, std::error_code Code = llvm::errnoAsErrorCode()) {
  if (Code == std::errc::no_space_on_device)
    return cannotFinish(Path, Code);
  return badInput("{}: cannot write: {}", Path, describeFileError(Code));
}

static Error writeTo(int Descriptor, StringRef Path, FileWriter Write) {
  // A closed pipe or a limit on the size of files is an error to report, not a reason to die.
  [[maybe_unused]] static const auto OnBrokenPipe = std::signal(SIGPIPE, SIG_IGN);
  [[maybe_unused]] static const auto OnLargeFile = std::signal(SIGXFSZ, SIG_IGN);
  if (Descriptor == STDOUT_FILENO)
    llvm::outs().flush();

  llvm::raw_fd_ostream OS(Descriptor, /*shouldClose=*/false);
  OS.SetBufferSize(size_t{1} << 16);
  PrintableStream Terminal(OS);
  Error Result = OS.is_displayed() ? Write(Terminal) : Write(OS);
  OS.flush();
  const std::error_code Code = OS.error();
  OS.clear_error();
  VYRE_CHECK(std::move(Result));
  // A reader that has seen enough, such as `head`, is no news to the user.
  if (Code == std::errc::broken_pipe && Descriptor == STDOUT_FILENO)
    return diagnosed(ExitCode::CannotRun);
  return Code ? cannotFinish(Path, Code) : Error::success();
}

static Error writeAndClose(int Descriptor, StringRef Path, FileWriter Write) {
  Error Result = writeTo(Descriptor, Path, Write);
  // A network file system may report a full disk only now.
  if (::close(Descriptor) != 0 && !Result)
    return cannotFinish(Path);
  return Result;
}

/// Opening such a name anew would truncate a file that the shell is appending to.
static std::optional<int> descriptorNamed(StringRef Path) {
  int Descriptor = 0;
  if ((Path.consume_front("/dev/fd/") || Path.consume_front("/proc/self/fd/")) &&
      !Path.getAsInteger(10, Descriptor) && Descriptor >= 0)
    return Descriptor;
  return std::nullopt;
}

/// Where a chain of symbolic links ends, even if nothing is there yet.
static std::string followLinks(std::string Path) {
  constexpr int LongestChain = 40;
  std::array<char, PATH_MAX> Buffer{};
  for (int Step = 0; Step < LongestChain && !descriptorNamed(Path); ++Step) {
    const ssize_t Length = ::readlink(Path.c_str(), Buffer.data(), Buffer.size());
    if (Length <= 0)
      break;
    const StringRef Target(Buffer.data(), Length);
    llvm::SmallString<128> Next(path::is_absolute(Target) ? "" : path::parent_path(Path));
    path::append(Next, Target);
    Path = Next.str();
  }
  return Path;
}

/// The one name of the file that writing to `Path` replaces.
static Expected<std::string> destinationOf(StringRef Path) {
  const std::string Target = followLinks(Path.str());
  const StringRef Parent = path::parent_path(Target);
  llvm::SmallString<128> Destination;
  if (const std::error_code Code = fs::real_path(Parent.empty() ? "." : Parent, Destination))
    return cannotOpen(Path, Code);
  path::append(Destination, path::filename(Target));
  return Destination.str().str();
}

std::string canonicalPath(StringRef Path) {
  return llvm::expectedToStdOptional(destinationOf(Path)).value_or(Path.str());
}

bool isStandardOutput(StringRef Path) {
  return Path == "-" || descriptorNamed(followLinks(Path.str())) == STDOUT_FILENO;
}

static void discard(const std::string &Temporary) {
  ::unlink(Temporary.c_str());
  keepOnSignal(Temporary);
}

OutputFiles::~OutputFiles() {
  for (const StagedFile &File : Staged)
    discard(File.Temporary);
}

Error OutputFiles::stage(StringRef Path, FileWriter Write) {
  VYRE_TRY(const std::string Destination, destinationOf(Path));
  for (const StagedFile &File : Staged)
    if (File.Destination == Destination)
      return badInput("{}: two outputs go to this file; give each its own", Path);
  struct stat Old = {};
  const bool Exists = ::stat(Destination.c_str(), &Old) == 0;
  if (Exists ? ::access(Destination.c_str(), W_OK) != 0 : errno != ENOENT)
    return cannotOpen(Path);

  // LLVM's unique files would replace each '%' in the directory's name too.
  const std::string Temporary = compose("{}/.vyre-{}-{}.tmp", path::parent_path(Destination),
                                        ::getpid(), llvm::sys::Process::GetRandomNumber());
  const mode_t Mode = Exists ? Old.st_mode & 0777 : 0666;
  removeOnSignal(Temporary);
  const int Descriptor = ::open(Temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, Mode);
  if (Descriptor < 0) {
    Error Failed = cannotOpen(Path);
    keepOnSignal(Temporary);
    return Failed;
  }
  if (Exists)
    ::fchmod(Descriptor, Mode); // Undoes the umask, on file systems that have modes.
  if (Error Failed = writeAndClose(Descriptor, Path, Write)) {
    discard(Temporary);
    return Failed;
  }
  Staged.push_back({Temporary, Destination});
  return Error::success();
}

Error OutputFiles::add(StringRef Path, FileWriter Write) {
  if (Path.empty())
    return badInput("the name of an output file is empty; name a file, or '-' for standard output");
  if (Path == "-")
    return writeTo(STDOUT_FILENO, "<stdout>", Write);
  if (const std::optional<int> Descriptor = descriptorNamed(followLinks(Path.str())))
    return writeTo(*Descriptor, Path, Write);
  if (!fs::exists(Path) || fs::is_regular_file(Path))
    return stage(Path, Write);
  const int Descriptor = ::open(Path.str().c_str(), O_WRONLY | O_CLOEXEC);
  return Descriptor < 0 ? cannotOpen(Path) : writeAndClose(Descriptor, Path, Write);
}

Error OutputFiles::add(StringRef Path, StringRef Contents) {
  return add(Path, [&](raw_ostream &OS) {
    OS << Contents;
    return Error::success();
  });
}

Error OutputFiles::commit() {
  for (; !Staged.empty(); Staged.pop_back()) {
    const StagedFile &File = Staged.back();
    if (const std::error_code Code = fs::rename(File.Temporary, File.Destination))
      return cannotFinish(File.Destination, Code);
    keepOnSignal(File.Temporary);
  }
  return Error::success();
}

Error checkWritable(StringRef Path) {
  // The reader of a pipe would take an empty write for the end.
  bool IsOther = false;
  return !fs::is_other(Path, IsOther) && IsOther ? Error::success() : OutputFiles().add(Path, "");
}

Error writeFile(StringRef Path, FileWriter Write) {
  OutputFiles Files;
  VYRE_CHECK(Files.add(Path, Write));
  return Files.commit();
}

Error printTo(StringRef Path, function_ref<void(raw_ostream &)> Print) {
  return writeFile(Path, [&](raw_ostream &OS) {
    Print(OS);
    return Error::success();
  });
}

} // namespace vyre
