#include "vyre/Ranks/RankGroup.h"
#include "MpiModule.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <dlfcn.h>
#include <optional>
#include <string>
#include <thread>

namespace vyre {

constexpr size_t PurposeBytes = 128;

/// A build has the module beside the tools, and an installation among its libraries.
static std::string findMpiModule() {
  const std::string Tool = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  const StringRef Folder = llvm::sys::path::parent_path(Tool);
  const std::string Installed = compose("{}/../lib/vyre/vyre-mpi.so", Folder);
  const std::string Beside = compose("{}/vyre-mpi.so", Folder);
  return llvm::sys::fs::exists(Beside) ? Beside : Installed;
}

static Expected<const MpiFunctions *> openMpiModule() {
  // The plug-ins of Open MPI look for its symbols among the global ones.
  void *Module = ::dlopen(findMpiModule().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void *Entry = Module ? ::dlsym(Module, "VyreMpiFunctions") : nullptr;
  if (!Entry)
    return cannotRun("cannot load MPI: {}; install the package vyre-mpi, or build vyre where MPI "
                     "is installed and keep vyre-mpi.so beside the tools",
                     StringRef(::dlerror()));
  return static_cast<const MpiFunctions *>(Entry);
}

Expected<std::unique_ptr<RankGroup>> RankGroup::join() {
  using llvm::sys::Process;
  std::optional<std::string> Announced = Process::GetEnv("OMPI_COMM_WORLD_SIZE");
  if (!Announced)
    Announced = Process::GetEnv("PMI_SIZE");
  if (!Announced && !Process::GetEnv("PMIX_RANK"))
    return nullptr;

  VYRE_TRY(const MpiFunctions *Mpi, openMpiModule());
  auto Self = std::make_unique<RankGroup>(*Mpi);
  int Rank = 0;
  int Count = 0;
  int RankOnHost = 0;
  VYRE_CHECK(Self->check(Mpi->Start(&Rank, &Count, &RankOnHost)));
  if (Announced && *Announced != std::to_string(Count))
    return cannotRun("the launcher started {} ranks, but MPI found {}; use the launcher of the MPI "
                     "that vyre was built with",
                     *Announced, Count);
  Self->Place = {static_cast<uint32_t>(Rank), static_cast<uint32_t>(Count)};
  Self->RankOnHost = RankOnHost;
  return Self;
}

Error RankGroup::check(int Code) const {
  if (Code == 0)
    return Error::success();
  return cannotRun("MPI failed with {}; look at the other ranks and the network",
                   StringRef(Mpi.Describe(Code)));
}

/// Spins at first, since ranks mostly arrive together, and then leaves the processor to the others.
static void pauseSince(std::chrono::steady_clock::time_point Start) {
  using namespace std::chrono_literals;
  if (std::chrono::steady_clock::now() - Start < 2ms)
    std::this_thread::yield();
  else
    std::this_thread::sleep_for(100us);
}

Error RankGroup::meet(StringRef Purpose, const Deadline &FinishBy) {
  assert(Purpose.size() < PurposeBytes && "the ranks would compare only a part of it");
  OwnPurpose.assign(Purpose.begin(), Purpose.end());
  OwnPurpose.resize(PurposeBytes);
  Purposes.resize(PurposeBytes * Place.Count);
  VYRE_CHECK(check(Mpi.StartAllGather(OwnPurpose.data(), Purposes.data(), PurposeBytes)));
  for (const auto Start = std::chrono::steady_clock::now();; pauseSince(Start)) {
    int IsComplete = 0;
    VYRE_CHECK(check(Mpi.Poll(&IsComplete)));
    if (IsComplete)
      break;
    if (Error Late = FinishBy.check())
      return withContext(compose("rank {} {}, and waits for the others", Place.Index, Purpose),
                         std::move(Late));
  }

  const auto PurposeOf = [&](size_t Rank) {
    return StringRef(&Purposes[Rank * PurposeBytes], PurposeBytes).rtrim('\0');
  };
  for (size_t Rank = 1; Rank < Place.Count; ++Rank)
    if (PurposeOf(Rank) != PurposeOf(0))
      return badInput("the ranks disagree: rank 0 {}, but rank {} {}; give all ranks one program, "
                      "and the same collectives with the same sizes",
                      PurposeOf(0), Rank, PurposeOf(Rank));
  return Error::success();
}

Error RankGroup::allGather(ArrayRef<std::byte> Mine, MutableArrayRef<std::byte> All) {
  return check(Mpi.AllGather(Mine.data(), All.data(), static_cast<int>(Mine.size())));
}

Error RankGroup::allToAll(ArrayRef<std::byte> Sent, MutableArrayRef<std::byte> Received) {
  return check(
      Mpi.AllToAll(Sent.data(), Received.data(), static_cast<int>(Sent.size() / Place.Count)));
}

Error RankGroup::broadcast(MutableArrayRef<std::byte> Data, uint32_t Root) {
  return check(Mpi.Broadcast(Data.data(), static_cast<int>(Data.size()), static_cast<int>(Root)));
}

Error RankGroup::part(const Deadline &FinishBy) {
  VYRE_CHECK(meet("has finished", FinishBy));
  HasParted = true;
  return Error::success();
}

void RankGroup::leave(ExitCode Outcome) const {
  if (Outcome != ExitCode::Success && !HasParted && Place.Count > 1)
    Mpi.Abort(static_cast<int>(Outcome));
  Mpi.Finish();
}

} // namespace vyre
