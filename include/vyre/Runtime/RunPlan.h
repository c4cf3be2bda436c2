// The steps of an ABI with every number worked out. Planning needs no device.

#ifndef VYRE_RUNTIME_RUNPLAN_H
#define VYRE_RUNTIME_RUNPLAN_H

#include "vyre/Plan/Abi.h"
#include "vyre/Runtime/Arguments.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace vyre {

struct PlannedSize {
  const Variable *Size;
  uint32_t Count;
};

struct PlannedBuffer {
  const Buffer *Param;
  ArrayShape Shape;
  uint64_t Bytes;
};

struct PlannedLaunch {
  const EntryPoint *Entry;
  /// One for each binding whose role is Buffer, in their order.
  ArrayRef<const Buffer *> Buffers;
  uint32_t ElementCount = 0;
  Dim3 Workgroups = {};
  /// The parameter words, and the whole block that starts with them.
  std::vector<uint32_t> Words;
  std::vector<std::byte> Parameters;
};

using PlannedStep = std::variant<ZeroStep, PlannedLaunch>;

/// Points into the Abi that it was made from.
struct RunPlan {
  std::string DeviceName;
  std::vector<PlannedSize> Sizes;
  /// The buffers that need device memory, in the order of declaration.
  std::vector<PlannedBuffer> Buffers;
  std::vector<PlannedStep> Steps;
};

/// Fails with cannotRun() where the device falls short of checkRequirements(), or a buffer or a
/// grid is past its limits.
Expected<RunPlan> planRun(const Abi &Interface, const Arguments &Given, const Target &Limits);

/// The JSON of `vyre-run --plan`.
void printPlan(raw_ostream &OS, const RunPlan &Plan);

} // namespace vyre

#endif // VYRE_RUNTIME_RUNPLAN_H
