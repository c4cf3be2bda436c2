// Counts of what a kernel holds, as `vyre-opt --print-stats` shows them.

#ifndef VYRE_ANALYSIS_STATISTICS_H
#define VYRE_ANALYSIS_STATISTICS_H

#include "vyre/IR/Module.h"

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <cstdint>
#include <utility>

namespace vyre {

/// Occurrences in the kernel's own text, at every depth. docs/json.md defines each field.
struct Statistics {
  uint64_t Nodes = 0;
  uint64_t Regions = 0;
  uint64_t TopLevelRegions = 0;
  uint64_t Calls = 0;
  uint64_t Opaques = 0;
  uint64_t StaticStorageBytes = 0;
  uint64_t AtomicOps = 0;
  uint64_t MemoryOps = 0;
  uint64_t ControlFlow = 0;
  uint64_t Instructions = 0;
  uint64_t RegisterPressure = 0;
  uint64_t NodeKinds = 0;
  uint64_t Capabilities = 0;

  /// Every field under its printed name, such as "node_count".
  std::array<std::pair<StringRef, uint64_t>, 13> fields() const;
};

Statistics computeStatistics(const Kernel &K);

/// Walks each kernel once. Kernels are immutable, so an entry holds for as long as their Context.
class StatisticsCache {
public:
  Statistics get(const Kernel &K);

private:
  llvm::DenseMap<const Kernel *, Statistics> Known;
};

} // namespace vyre

#endif // VYRE_ANALYSIS_STATISTICS_H
