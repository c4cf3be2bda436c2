#include "Programs.h"

#include "vyre/Support/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <set>

namespace vyre {

constexpr size_t MostRecentPrograms = 256;
/// For each of them.
constexpr size_t MostSchedules = 32, MostSizes = 4096;

/// Cached code has no remarks, and its ABI has no places in the source for --check to point at.
static bool needsFreshCode(const RunOptions &Options) {
  return Options.Program.ShowRemarks || Options.Check != CheckMode::Off;
}

/// The names under --out and --expect count, since they turn temporaries into results.
static std::string optionsOfCode(const RunOptions &Options) {
  const std::set Requested(Options.Program.Requested.begin(), Options.Program.Requested.end());
  return compose("{}{}=", Options.CodeOptions, llvm::join(Requested, "="));
}

static std::string nameInMemory(const RunOptions &Options) {
  return cacheKeyOf({optionsOfCode(Options), Options.Program.Input});
}

/// Empty for what is not a regular file, such as a pipe, which cannot be read again.
static std::string digestOfFile(StringRef Path) {
  if (!llvm::sys::fs::is_regular_file(Path))
    return "";
  const auto File = llvm::expectedToStdOptional(readTextFile(Path));
  return File ? cacheKeyOf((*File)->getBuffer()) : "";
}

/// Changes with every build of the compiler, and not only with its version.
static std::string compilerIdentity() {
  llvm::sys::fs::file_status Status;
  if (llvm::sys::fs::status(llvm::sys::fs::getMainExecutable(nullptr, nullptr), Status))
    return VYRE_VERSION;
  return compose(VYRE_VERSION " {} {}", Status.getSize(),
                 Status.getLastModificationTime().time_since_epoch().count());
}

static std::string keyOnDisk(const Target &Device, const RunOptions &Options, StringRef Schedules,
                             const Sources &Read) {
  static const std::string Compiler = compilerIdentity();
  std::string Described;
  llvm::raw_string_ostream OS(Described);
  printTarget(OS, Device);
  const std::string Chosen = optionsOfCode(Options);
  SmallVector<StringRef> Parts = {"program", Compiler, Described, Chosen, Schedules};
  for (const llvm::MemoryBuffer *File : Read.files())
    Parts.append({File->getBufferIdentifier(), File->getBuffer()});
  return cacheKeyOf(Parts);
}

static Expected<Executable> decodeStored(StringRef Bytes, Context &Ctx) {
  VYRE_TRY(SpirvWords Words, readSpirv(Bytes));
  VYRE_TRY(Abi Interface, recoverAbi(Words, Ctx));
  return Executable{std::move(Interface), std::move(Words)};
}

Expected<Executable> Programs::compileOrLoad(const Entry &Read, const Target &Device,
                                             const RunOptions &Options, StringRef Schedules,
                                             Workspace &Work) const {
  if (!Disk || needsFreshCode(Options) || std::holds_alternative<Executable>(Read))
    return compile(Read, Device, Options.Program, Work);

  const std::string Key = keyOnDisk(Device, Options, Schedules, Work.Diags.sources());
  if (const std::optional<std::string> Stored = Disk->find(Key))
    if (auto Code = llvm::expectedToStdOptional(decodeStored(*Stored, Work.Ctx)))
      return std::move(*Code);

  Work.flushDiagnostics(false);
  VYRE_TRY(Executable Code, compile(Read, Device, Options.Program, Work));
  // The next run would miss the compiler's warnings.
  if (Work.flushDiagnostics(false) == 0)
    Disk->store(Key, Code.bytes());
  return Code;
}

std::shared_ptr<Programs::Program> Programs::recall(const RunOptions &Options) const {
  std::shared_ptr<Program> Known = Recent.lookup(nameInMemory(Options));
  if (!Known || !Known->Latest || needsFreshCode(Options))
    return nullptr;
  for (const auto &[Path, Digest] : Known->Files)
    if (digestOfFile(Path) != Digest)
      return nullptr;
  return Known;
}

std::shared_ptr<Programs::Program> Programs::add(const Entry &Read, const RunOptions &Options,
                                                 const Workspace &Work) {
  const auto Added = std::make_shared<Program>();
  const auto *M = std::get_if<Module>(&Read);
  Added->IsKernel = M && M->findKernel(M->entry()->Name);
  for (const llvm::MemoryBuffer *File : Work.Diags.sources().files())
    if (llvm::sys::fs::is_regular_file(File->getBufferIdentifier()))
      Added->Files.emplace_back(File->getBufferIdentifier().str(), cacheKeyOf(File->getBuffer()));
  if (const std::optional<std::string> &Path = Options.Program.TargetName)
    Added->Files.emplace_back(*Path, digestOfFile(*Path));
  if (Recent.size() == MostRecentPrograms)
    Recent.clear();
  return Recent[nameInMemory(Options)] = Added;
}

static std::string nameOfSizes(const ScheduleRequest &Request) {
  std::string Name;
  if (Request.Sizes && !Request.IsTiny)
    for (const auto &[Named, Given] : *Request.Sizes)
      Name += compose("{} ", Given.bits());
  return Name;
}

Programs::SharedCode Programs::recall(Program &Known, const RunOptions &Options) {
  SharedCode Found = Known.BySizes.lookup(nameOfSizes(Options.Program.Scheduling));
  return Found ? Known.Latest = Found : Found;
}

Expected<Programs::SharedCode> Programs::obtain(Program &Known, const Entry &Read,
                                                const Target &Device, const RunOptions &Options,
                                                const std::shared_ptr<Workspace> &Work) {
  if (Known.BySchedules.size() == MostSchedules || Known.BySizes.size() == MostSizes) {
    Known.BySchedules.clear();
    Known.BySizes.clear();
  }
  const std::string Schedules =
      needsFreshCode(Options) ? "" : schedulesOf(Read, Device, Options.Program, *Work);
  if (!Known.BySchedules.contains(Schedules)) {
    VYRE_TRY(Executable Code, compileOrLoad(Read, Device, Options, Schedules, *Work));
    const auto Both = std::make_shared<const std::pair<std::shared_ptr<Workspace>, Executable>>(
        Work, std::move(Code));
    Known.BySchedules[Schedules] = SharedCode(Both, &Both->second);
  }
  return Known.Latest = Known.BySizes[nameOfSizes(Options.Program.Scheduling)] =
             Known.BySchedules[Schedules];
}

} // namespace vyre
