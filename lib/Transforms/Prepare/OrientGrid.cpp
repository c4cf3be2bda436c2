// Neighbouring invocations differ in x, so x should be the axis along which memory is contiguous.
//   before: grid(h, w) { b[global_id.x, global_id.y] = 0; }
//   after:  grid(w, h) { b[global_id.y, global_id.x] = 0; }

#include "Utils/KernelEditor.h"
#include "Utils/OpenKernel.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

const Kernel *orientGrid(const Kernel *K, PassContext &Context) {
  if (K->Workgroup || K->Grid.size() < 2)
    return K;
  Builder &B = Context.B;
  OpenKernel Open(*K, B);
  // A load across the grain can go through Shared memory, so the stores decide.
  SmallVector<std::pair<unsigned, unsigned>, 3> StoresAndLoads(K->Grid.size());
  forEachAccess(Open.Body, [&](const MemoryAccess &Use) {
    for (auto [Axis, Votes] : llvm::enumerate(StoresAndLoads))
      if (Use.Place.Target->isBound() && Open.strideOf(Use, Axis) == 1)
        ++(Use.How == MemoryAccess::Kind::Store ? Votes.first : Votes.second);
  });
  const unsigned Best = llvm::max_element(StoresAndLoads) - StoresAndLoads.begin();
  // An axis as short as the channels of a pixel would leave most of a subgroup idle.
  if (Best == 0 || asInteger(K->Grid[Best]).value_or(UINT32_MAX) < 8)
    return K;

  Context.Diags.remark(K->Loc, "orient-grid: '{}' runs through memory along {}, which becomes x",
                       K->Name, AxisNames[Best]);
  KernelEditor Editor(K, B);
  std::swap(Editor.Grid[0], Editor.Grid[Best]);
  return Editor.finish(replaceBuiltins(K->Body, B, [&](Builtin Id, unsigned Axis) {
    const bool IsSwapped = Id == Builtin::GlobalId && (Axis == 0 || Axis == Best);
    return IsSwapped ? B.builtin(Id, Best - Axis) : nullptr;
  }));
}

} // namespace vyre
