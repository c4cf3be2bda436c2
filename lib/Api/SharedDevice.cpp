#include "SharedDevice.h"

#include "vyre/Support/File.h"
#include "vyre/Vulkan/Vulkan.h"

#include "llvm/Support/BuryPointer.h"

#include <pthread.h>

namespace vyre {

/// How many calls of fork() lie between the first device and this process.
static std::atomic<unsigned> &forkCount() {
  static std::atomic<unsigned> Count = 0;
  [[maybe_unused]] static const int Registered =
      ::pthread_atfork(nullptr, nullptr, [] { ++Count; });
  return Count;
}

/// volk keeps the functions of an instance in globals, which each opening writes.
static std::mutex &loaderGuard() {
  static std::mutex Guard;
  return Guard;
}

Expected<std::shared_ptr<SharedDevice>> SharedDevice::open(StringRef Selector, bool UsesCache,
                                                           bool Validates) {
  leaveSignalsAlone();
  auto Self = std::make_shared<SharedDevice>();
  Self->ForksAtOpen = forkCount();
  if (const std::optional<std::string> Folder = DiskCache::defaultFolder(); Folder && UsesCache)
    Self->Cache.emplace(*Folder);
  const std::scoped_lock Lock(loaderGuard());
  VYRE_TRY(Self->Gpu,
           openVulkanDevice(
               {.Selector = Selector.str(), .Validate = Validates, .Cache = Self->cache()}));
  return Self;
}

SharedDevice::~SharedDevice() {
  if (isInherited())
    llvm::BuryPointer(std::move(Gpu));
}

bool SharedDevice::isInherited() const { return forkCount() != ForksAtOpen; }

void SharedDevice::endTurn() {
  IsLost = Gpu->isLost();
  const std::scoped_lock Lock(DisposedGuard);
  Disposed.clear();
}

void SharedDevice::dispose(std::shared_ptr<void> Object) {
  if (isInherited()) {
    llvm::BuryPointer(std::make_unique<std::shared_ptr<void>>(std::move(Object)));
  } else if (const std::unique_lock Mine(TurnGuard, std::try_to_lock); Mine) {
    Object.reset();
  } else {
    const std::scoped_lock Lock(DisposedGuard);
    Disposed.push_back(std::move(Object));
  }
}

} // namespace vyre
