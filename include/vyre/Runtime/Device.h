// What the runtime needs from something that executes kernels.

#ifndef VYRE_RUNTIME_DEVICE_H
#define VYRE_RUNTIME_DEVICE_H

#include "vyre/Plan/Abi.h"
#include "vyre/Plan/Target.h"
#include "vyre/Support/Error.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace vyre {

/// Memory on a device. It must not outlive that device.
class DeviceBuffer {
public:
  virtual ~DeviceBuffer() = default;
};

/// An entry point that is ready to launch. It must not outlive its device.
class DeviceKernel {
public:
  virtual ~DeviceKernel() = default;
};

struct ZeroCommand {
  DeviceBuffer *Target;
};

/// Copies a whole buffer to another of the same size.
struct CopyCommand {
  DeviceBuffer *Target;
  const DeviceBuffer *Source;
};

struct DispatchCommand {
  const DeviceKernel *Kernel;
  /// One for each binding of the entry point, in their order, but for the Parameters binding:
  /// the device delivers the block itself.
  std::vector<DeviceBuffer *> Buffers;
  std::vector<std::byte> Parameters;
  Dim3 Workgroups;
};

using Command = std::variant<ZeroCommand, CopyCommand, DispatchCommand>;

/// Milliseconds by the device's own clock.
struct Timings {
  /// From the start of the first command to the end of the last.
  double Total = 0;
  std::vector<double> PerCommand;
};

class Device {
public:
  virtual ~Device() = default;

  virtual const Target &target() const = 0;

  /// The contents are unspecified. A size of 0 is allowed.
  virtual Expected<std::unique_ptr<DeviceBuffer>> allocate(uint64_t Bytes) = 0;
  /// Both transfer the whole buffer, and are complete when they return.
  virtual Error write(DeviceBuffer &Target, ArrayRef<std::byte> Bytes) = 0;
  virtual Error read(const DeviceBuffer &Source, MutableArrayRef<std::byte> Bytes) = 0;

  virtual Expected<std::unique_ptr<DeviceKernel>> load(ArrayRef<uint32_t> Spirv,
                                                       const EntryPoint &Entry) = 0;

  /// Runs the commands as if one after another, and waits for them.
  virtual Error run(ArrayRef<Command> Commands) = 0;
  /// Likewise, and times them. `Setup` runs first, in the same submission, and is not timed.
  virtual Expected<Timings> time(ArrayRef<Command> Setup, ArrayRef<Command> Commands) = 0;

  /// Tears the device down and reports what that found, which a destructor cannot. All of its
  /// buffers and kernels must be gone, and only target() may be called afterwards.
  virtual Error close() = 0;
};

} // namespace vyre

#endif // VYRE_RUNTIME_DEVICE_H
