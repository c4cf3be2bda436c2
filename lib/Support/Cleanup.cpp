#include "Cleanup.h"

#include "vyre/Support/File.h"

#include <atomic>
#include <csignal>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <unistd.h>

namespace vyre {

namespace {
/// Slots are reused and never freed, so the handler can walk them at any moment. Whoever swaps a
/// path out of its slot owns it.
struct CleanupSlot {
  std::atomic<const std::string *> Path;
  CleanupSlot *Next;
};
} // namespace

static std::atomic<CleanupSlot *> CleanupSlots;
static std::mutex CleanupGuard;
static std::atomic<bool> MayCatchSignals = true;

static void removeAllAndDie(int Signal) {
  bool RemovedAny = false;
  for (CleanupSlot *Slot = CleanupSlots; Slot; Slot = Slot->Next)
    if (const std::string *Path = Slot->Path.exchange(nullptr))
      RemovedAny |= ::unlink(Path->c_str()) == 0;
  constexpr StringRef Notice =
      "\ninterrupted: files that were being written are left as they were\n";
  if (RemovedAny)
    std::ignore = ::write(STDERR_FILENO, Notice.data(), Notice.size());
  std::signal(Signal, SIG_DFL);
  std::raise(Signal);
}

/// Leaves alone the signals that the program ignores or handles.
static void catchFatalSignals() {
  for (const int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGBUS, SIGABRT}) {
    struct sigaction Current = {};
    if (::sigaction(Signal, nullptr, &Current) == 0 && Current.sa_handler == SIG_DFL)
      std::signal(Signal, removeAllAndDie);
  }
}

void leaveSignalsAlone() { MayCatchSignals = false; }

void removeOnSignal(StringRef Path) {
  const std::scoped_lock Lock(CleanupGuard);
  if (!CleanupSlots && MayCatchSignals)
    catchFatalSignals();
  CleanupSlot *Slot = CleanupSlots;
  while (Slot && Slot->Path)
    Slot = Slot->Next;
  if (!Slot)
    CleanupSlots = Slot = new CleanupSlot{nullptr, CleanupSlots};
  Slot->Path = new std::string(Path);
}

void keepOnSignal(StringRef Path) {
  const std::scoped_lock Lock(CleanupGuard);
  for (CleanupSlot *Slot = CleanupSlots; Slot; Slot = Slot->Next)
    if (const std::string *Listed = Slot->Path; Listed && *Listed == Path)
      delete Slot->Path.exchange(nullptr);
}

} // namespace vyre
