// A device for any number of threads, and the handles that keep it alive.

#ifndef VYRE_LIB_API_SHAREDDEVICE_H
#define VYRE_LIB_API_SHAREDDEVICE_H

#include "vyre/Runtime/Device.h"
#include "vyre/Support/DiskCache.h"

#include "llvm/Support/SaveAndRestore.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace vyre {

class SharedDevice {
public:
  static Expected<std::shared_ptr<SharedDevice>> open(StringRef Selector, bool UsesCache,
                                                      bool Validates);
  ~SharedDevice();

  /// These need no turn.
  const Target &target() const { return Gpu->target(); }
  const DiskCache *cache() const { return Cache ? &*Cache : nullptr; }
  bool isLost() const { return IsLost || isInherited(); }

  /// Calls `Work` once no other thread uses the device or anything on it.
  template <typename Callable>
  auto inTurn(const Callable &Work) -> decltype(Work()) {
    if (isInherited())
      return cannotRun("the device was opened before this process forked; open it in the child, "
                       "or start the process afresh");
    const Turn Mine(*this);
    return Work();
  }

  /// These are for the thread whose turn it is.
  Device &gpu() { return *Gpu; }
  Error within(uint32_t TimeoutMilliseconds, function_ref<Error()> Work) {
    const llvm::SaveAndRestore Bound(Gpu->FinishBy, Deadline(TimeoutMilliseconds));
    return Work();
  }

  /// Lets go of an object on the device, now or else at the end of another thread's turn. It never
  /// waits, since a garbage collector may call it while that thread is stuck in a kernel.
  void dispose(std::shared_ptr<void> Object);

private:
  class Turn {
  public:
    explicit Turn(SharedDevice &Owner) : Owner(Owner), Lock(Owner.TurnGuard) {}
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn() { Owner.endTurn(); }

  private:
    SharedDevice &Owner;
    std::scoped_lock<std::mutex> Lock;
  };

  /// The threads of a driver do not survive fork().
  bool isInherited() const;
  void endTurn();

  std::optional<DiskCache> Cache;
  std::unique_ptr<Device> Gpu;
  unsigned ForksAtOpen = 0;
  std::atomic<bool> IsLost = false;

  std::mutex TurnGuard, DisposedGuard;
  std::vector<std::shared_ptr<void>> Disposed;
};

/// The caller's share in an object on a device. None may be destroyed during a turn.
template <typename T>
class Handle {
public:
  Handle(std::shared_ptr<SharedDevice> Owner, std::shared_ptr<T> Object)
      : Owner(std::move(Owner)), Object(std::move(Object)) {}
  Handle(const Handle &) = delete;
  Handle &operator=(const Handle &) = delete;
  ~Handle() { Owner->dispose(std::move(Object)); }

  const std::shared_ptr<SharedDevice> &owner() const { return Owner; }
  const std::shared_ptr<T> &get() const { return Object; }

  /// Calls `Work` with the object, in turn.
  template <typename Callable>
  auto use(const Callable &Work) const {
    return Owner->inTurn([&] { return Work(*Object); });
  }

private:
  std::shared_ptr<SharedDevice> Owner;
  std::shared_ptr<T> Object;
};

} // namespace vyre

#endif // VYRE_LIB_API_SHAREDDEVICE_H
