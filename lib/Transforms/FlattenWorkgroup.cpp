// A subgroup is a run of consecutive invocations, x fastest. Some drivers start a new one on each
// row, so a kernel that can tell gets a workgroup of one row.
//   before: workgroup(4, 8) { ... local_id.y ... }        after: workgroup(32) { ... local_id.x / 4
//   ... }

#include "KernelEditor.h"

#include "vyre/Plan/ElementCount.h"
#include "vyre/Transforms/Passes.h"

#include <array>

namespace vyre {

const Kernel *flattenWorkgroup(const Kernel *K, PassContext &Context) {
  const uint32_t Invocations = invocationsOf(*K);
  if (!K->Workgroup || (*K->Workgroup)[0] == Invocations ||
      !summarize(K->Body).has(Effect::SeesSubgroup))
    return K;
  Builder &B = Context.B;
  const Dim3 Size = *K->Workgroup;
  KernelEditor Editor(K, B);
  Editor.Workgroup = {Invocations, 1, 1};
  for (unsigned Axis = 0; Axis < K->Grid.size(); ++Axis)
    Editor.Grid[Axis] = Editor.derive(nameOnAxis("group_count", Axis), workgroupCount(*K, Axis, B));
  Editor.Grid[0] = invocationsIn(Editor.Grid[0], Invocations, B);

  return Editor.finish(B.block([&] {
    std::array<const Expr *, 3> Local{};
    std::array<const Expr *, 3> Global{};
    uint32_t Stride = 1;
    for (unsigned Axis = 0; Axis < 3; Stride *= Size[Axis++]) {
      const Expr *Width = B.u32(Size[Axis]);
      const Expr *Row = B.op(Op::Div, B.builtin(Builtin::LocalId, 0), B.u32(Stride));
      Local[Axis] = B.ref(B.let(nameOnAxis("local", Axis), B.op(Op::Rem, Row, Width)));
      const Expr *Corner = B.op(Op::Mul, B.builtin(Builtin::GroupId, Axis), Width);
      Global[Axis] = B.ref(B.let(nameOnAxis("global", Axis), B.op(Op::Add, Corner, Local[Axis])));
    }
    B.append(replaceBuiltins(K->Body, B, [&](Builtin Id, unsigned Axis) {
      return Id == Builtin::LocalId    ? Local[Axis]
             : Id == Builtin::GlobalId ? Global[Axis]
                                       : nullptr;
    }));
  }));
}

} // namespace vyre
