// Takes the steps of a plan on a device. Commands gather in a queue, which goes to the device when
// it is full or the host needs a value, so a long loop is submitted in pieces and never waited for.

#ifndef VYRE_LIB_RUNTIME_DEVICEHOST_H
#define VYRE_LIB_RUNTIME_DEVICEHOST_H

#include "FileStream.h"
#include "Host.h"

#include "vyre/Runtime/Benchmark.h"
#include "vyre/Runtime/Device.h"

#include <optional>

namespace vyre {

class DeviceHost final : public Host {
public:
  DeviceHost(Device &On, ArrayRef<uint32_t> Spirv, const RunPlan &Plan);

  /// Gives the parameters their memory and their contents, and loads the first kernels.
  Error prepare(const Arguments &Given);
  Error loadFirstKernels();
  /// Returns once the last step has been submitted.
  Error start();
  /// Waits for the device, and reports traps.
  Error finish();
  /// Both of those by the device's clock. `Setup` runs first, and is not timed.
  Expected<RunTimes> time(std::vector<Command> Setup);

  Expected<std::unique_ptr<DeviceBuffer>> allocateFor(const Buffer *Named, uint64_t Bytes);
  /// Null for a temporary that is not alive.
  DeviceBuffer *memoryOf(const Buffer *Named) { return Memory[Named].get(); }
  std::shared_ptr<DeviceBuffer> &slotOf(const Buffer *Named) { return Memory[Named]; }
  void releaseTemporaries();

  Device &On;
  std::vector<std::string> Warnings;
  raw_ostream *Printed = nullptr;

private:
  struct LoadedEntry {
    std::unique_ptr<DeviceKernel> Kernel;
    std::unique_ptr<DeviceBuffer> Status;
    /// In this run, and since the status was last read.
    bool WasLaunched = false;
    bool MayHaveReported = false;
    bool HasWarned = false;
  };

  Error allocate(const PlannedBuffer &Temporary) override;
  Error checkTime() override;
  Error zero(const Buffer *Target) override;
  Error launch(const LaunchSite &Site) override;
  Error read(const Buffer *Source, uint64_t Offset, MutableArrayRef<std::byte> Bytes) override;
  Error write(const Buffer *Target, uint64_t Offset, ArrayRef<std::byte> Bytes) override;
  Error copy(const Transfer &Range) override;
  Error swap(const Buffer *First, const Buffer *Second) override;
  void release(const Buffer *Temporary) override;
  Error print(const std::string &Line) override;

  // DeviceHostPrints.cpp
  Error printLines(const LogToPrint &Log) override;

  // DeviceHostTransfers.cpp
  Error await(StringRef Tag) override;
  Error meetRanks(const IntrinsicStmt *S, uint32_t Root) override;
  Error copyWithFile(const Transfer &Range);
  Error completeFileCopies(function_ref<bool(const FileCopy &)> IsNeeded);
  Error completeFileCopies();
  /// Adds to a failure what has become of the files.
  Error withWrittenRanges(Error Outcome) const;

  Expected<DeviceBuffer *> find(const Buffer *Named);
  /// Likewise, once no copy to or from a file is busy with it.
  Expected<DeviceBuffer *> use(const Buffer *Named);
  /// The memory of a dead temporary of that size, or else new memory.
  Expected<std::shared_ptr<DeviceBuffer>> reuseOrAllocate(const Buffer *Named, uint64_t Bytes);
  Expected<LoadedEntry *> load(const EntryPoint &Entry);
  Error enqueue(Command Next);
  Error flush();
  Error checkStatuses();

  ArrayRef<uint32_t> Spirv;
  llvm::DenseMap<const Buffer *, std::shared_ptr<DeviceBuffer>> Memory;
  std::vector<std::shared_ptr<DeviceBuffer>> Spare;
  /// One for each entry point, and the indices of those that this run has launched, in order.
  std::vector<LoadedEntry> Entries;
  SmallVector<size_t> Launched;
  std::vector<Command> Queue;
  /// Made for the first copy to or from a file.
  std::optional<FileStream> Stream;

  /// While a run is timed: its times, what runs before it, and the site of each queued launch.
  RunTimes *Timed = nullptr;
  std::vector<Command> Setup;
  std::vector<size_t> QueuedSites;
};

} // namespace vyre

#endif // VYRE_LIB_RUNTIME_DEVICEHOST_H
