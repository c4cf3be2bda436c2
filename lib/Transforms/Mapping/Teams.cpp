#include "Teams.h"

#include <cmath>

namespace vyre {

const Expr *identityOf(Op Id, Type T, Builder &B) {
  if (Id == Op::Mul || Id == Op::And)
    return B.constant(T, Id == Op::Mul ? 1 : -1);
  if (T.isFloat())
    return B.literal(Value::fromDouble(T, Id == Op::Add ? -0.0 : NAN));
  return B.constant(T, Id == Op::Min ? T.maximum() : Id == Op::Max ? T.minimum() : 0);
}

static uint32_t volumeOf(Dim3 Size) { return Size[0] * Size[1] * Size[2]; }

uint32_t usableSubgroupSize(const KernelEditor &Editor, const Target &Device) {
  const uint32_t Width = Device.SubgroupSize;
  const bool HasOperations = Device.has(Feature::SubgroupShuffle) &&
                             Device.has(Feature::SubgroupBallot) &&
                             Device.has(Feature::SubgroupArithmetic);
  const bool IsUsable = HasOperations && Width > 1 && Width <= 64 &&
                        (Editor.SubgroupSize == 0 || Editor.SubgroupSize == Width) &&
                        volumeOf(*Editor.Workgroup) % Width == 0;
  return IsUsable ? Width : 0;
}

Teams::Teams(KernelEditor &Editor, const Target &Device, Builder &B)
    : Device(Device), B(B), Invocations(volumeOf(*Editor.Workgroup)),
      Subgroup(usableSubgroupSize(Editor, Device)), Thread(findThread(Editor)) {}

/// Vulkan does not say which invocations make a subgroup, so the subgroups say who is a neighbour.
Formula Teams::findThread(KernelEditor &Editor) {
  if (Subgroup == 0)
    return Formula(B, flatLocalId(*Editor.Workgroup, B)).named("thread");
  Editor.SubgroupSize = Subgroup;
  return (Formula(B, Builtin::SubgroupId) * Subgroup + B.builtin(Builtin::LaneId)).named("thread");
}

/// Partners compute the same bits, so all members end with one value.
void Teams::exchange(Op Id, const Variable *Total, Formula Size,
                     function_ref<const Expr *(Formula)> Fetch) {
  const Variable *Distance = B.var("distance", B.u32(1));
  B.whileLoop(Formula(B, Distance) < Size, B.block([&] {
    const Expr *Other = Fetch({B, Distance});
    B.assign(Total, B.op(Id, B.ref(Total), Other));
    B.assign(Distance, Formula(B, Distance) * 2);
  }));
}

const Expr *Teams::combine(Op Id, const Expr *Own, Formula Size) {
  const Type T = Own->type();
  const Variable *Total = B.var("combined", Own);
  if (Subgroup == 0 || (T.bits() != 32 && !Device.has(Feature::SubgroupExtendedTypes))) {
    const Buffer *Offered = appendScratch("offered", T, Invocations, B);
    exchange(Id, Total, Size, [&](Formula Distance) {
      B.store({Offered}, {Thread}, B.ref(Total));
      B.barrier();
      const Expr *Other = B.ref(B.let("other", B.load({Offered}, {Thread ^ Distance})));
      B.barrier();
      return Other;
    });
    return B.ref(Total);
  }

  const Formula Lane(B, Builtin::LaneId);
  exchange(Id, Total, Size.atMost(Subgroup), [&](Formula Distance) {
    return B.op(Op::SubgroupShuffle, B.ref(Total), Lane ^ Distance);
  });
  appendIf(Size > Subgroup, B, [&] {
    const Buffer *Partials = appendScratch("partials", T, Invocations / Subgroup, B);
    const Formula Own(B, Builtin::SubgroupId);
    B.ifThen(Lane.equals(0), [&] { B.store({Partials}, {Own}, B.ref(Total)); });
    B.barrier();
    const Formula Count = (Size / Subgroup).named("subgroups");
    const Formula First = (Own - (Own & (Count - 1))).named("first");
    B.assign(Total, B.load({Partials}, {First}));
    appendLoop("next", Formula::of(B, 1), Count, 1, B, [&](Formula Next) {
      B.assign(Total, B.op(Id, B.ref(Total), B.load({Partials}, {First + Next})));
    });
  });
  return B.ref(Total);
}

} // namespace vyre
