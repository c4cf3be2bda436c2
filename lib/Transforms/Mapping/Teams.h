// Cuts a workgroup into teams of neighbours, each of which combines one value from every member.

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_TEAMS_H
#define VYRE_LIB_TRANSFORMS_MAPPING_TEAMS_H

#include "Utils/Formula.h"
#include "Utils/KernelEditor.h"
#include "Utils/SharedMemory.h"

#include "vyre/Plan/Target.h"

namespace vyre {

/// The value that an associative operator leaves any other alone with.
const Expr *identityOf(Op Id, Type T, Builder &B);

/// The width of the target's subgroups, if they have the operations that tuning uses and a
/// workgroup is made of whole ones. Else 0.
uint32_t usableSubgroupSize(const KernelEditor &Editor, const Target &Device);

class Teams {
public:
  /// Appends what finds an invocation's place. The workgroup is set, and its size is a power of
  /// two.
  Teams(KernelEditor &Editor, const Target &Device, Builder &B);

  /// The place of the invocation in its workgroup.
  Formula thread() const { return Thread; }

  /// Appends what gives each member the combined value of its team. `Size` is a power of two that
  /// the host knows. The whole workgroup must get here.
  const Expr *combine(Op Id, const Expr *Own, Formula Size);

  /// The most Shared memory that one combine() takes.
  static uint64_t scratchBytes(Type T, uint32_t Invocations) { return T.bytes() * Invocations + 8; }

private:
  Formula findThread(KernelEditor &Editor);
  void exchange(Op Id, const Variable *Total, Formula Size,
                function_ref<const Expr *(Formula Distance)> Fetch);

  const Target &Device;
  Builder &B;
  uint32_t Invocations;
  uint32_t Subgroup;
  Formula Thread;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_TEAMS_H
