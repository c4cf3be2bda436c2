// The tree of a `reduce`. Level k of a member's buffer holds a finished subtree of 2^k terms.

#include "Machine.h"

#include "vyre/IR/Evaluate.h"

namespace vyre::interp {
namespace {

/// One lane of one member's buffer.
struct Subtrees {
  Type Scalar;
  function_ref<Value(Value, Value)> Combine;
  std::byte *First;
  size_t Stride;

  Value at(unsigned Level) const { return Value::load(Scalar, First + Level * Stride); }

  void push(uint32_t Position, Value Subtree) const {
    unsigned Level = 0;
    for (; Position % 2 == 1; Position /= 2)
      Subtree = Combine(at(Level++), Subtree);
    if (Level < TreeLevels)
      Subtree.store(First + Level * Stride);
  }

  void finish(uint32_t Count, Value Identity) const {
    std::optional<Value> Total;
    for (unsigned Level = 0; Count != 0; ++Level, Count /= 2)
      if (Count % 2 == 1)
        Total = Total ? Combine(at(Level), *Total) : at(Level);
    Total.value_or(Identity).store(First);
  }
};

} // namespace

void Machine::executeTreeStep(const IntrinsicStmt *S, ArrayRef<Register> Values, Members Active) {
  Memory &Partials = *Buffers.at(asBuffer(S->operand(0)));
  const Type T = Partials.declaration()->Ty;
  const Op Id = S->reduction() == Reduction::Sum ? Op::Add : Op::Mul;
  if (S->id() == Intrinsic::TreePush)
    use(Values[2], T.lanes(), Active);
  for (const uint32_t Member : Active)
    for (size_t Lane = 0; Lane < T.lanes(); ++Lane) {
      const auto Combine = [&](Value Left, Value Right) {
        if (Slips)
          Slips->checkStep(Id, Left, Right, eventOf(S, Member));
        return vyre::evaluate(Id, {Left, Right});
      };
      const Subtrees Own = {T.scalar(), Combine, &Partials.bytes(Member)[Lane * T.scalar().bytes()],
                            T.bytes()};
      const auto Number = static_cast<uint32_t>(Values[1][0][Member]);
      if (S->id() == Intrinsic::TreePush)
        Own.push(Number, Value::fromBits(T.scalar(), Values[2][Lane][Member]));
      else
        Own.finish(Number, Value::fromInteger(T.scalar(), Id == Op::Add ? 0 : 1));
    }
}

} // namespace vyre::interp
