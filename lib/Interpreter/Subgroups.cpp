#include "Subgroups.h"

#include "vyre/IR/Value.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace vyre::interp {
namespace {

/// The active members of one subgroup.
class Subgroup {
public:
  Subgroup(Members Active, uint32_t Width, Operand Values, Cell *Result)
      : Active(Active), First(Active.front() / Width * Width), Values(Values), Result(Result) {}

  void apply(Op Id, ArrayRef<Operand> Operands) const {
    // clang-format off
    switch (Id) {
    case Op::SubgroupAdd:          return reduce(Op::Add);
    case Op::SubgroupMul:          return reduce(Op::Mul);
    case Op::SubgroupMin:          return reduce(Op::Min);
    case Op::SubgroupMax:          return reduce(Op::Max);
    case Op::SubgroupAnd:          return reduce(Op::And);
    case Op::SubgroupOr:           return reduce(Op::Or);
    case Op::SubgroupXor:          return reduce(Op::Xor);
    case Op::SubgroupInclusiveAdd: return scan(Op::Add);
    case Op::SubgroupExclusiveAdd: return addEarlierLanes();
    case Op::SubgroupBallot:       return ballot();
    case Op::SubgroupShuffle:      return shuffle(Operands[1].Column);
    default:                       llvm_unreachable("not a subgroup operator");
    }
    // clang-format on
  }

private:
  /// What a fold holds after its first lane. Floats start from 0 or an infinity, which matters to
  /// -0 and NaN.
  Cell start(Op With, Cell Given) const {
    if (!Values.Scalar.isFloat() || With == Op::Mul)
      return Given;
    const double Neutral = With == Op::Add ? 0 : With == Op::Min ? INFINITY : -INFINITY;
    return combine(With, Values.Scalar, Value::fromDouble(Values.Scalar, Neutral).bits(), Given);
  }

  void scan(Op With) const {
    Cell Total = Result[Active.front()] = start(With, Values.Column[Active.front()]);
    for (const uint32_t Member : Active.drop_front())
      Total = Result[Member] = combine(With, Values.Scalar, Total, Values.Column[Member]);
  }

  void reduce(Op With) const {
    scan(With);
    fill(Result, Result[Active.back()], Active);
  }

  void addEarlierLanes() const {
    scan(Op::Add);
    Cell Earlier = 0;
    for (const uint32_t Member : Active)
      std::swap(Earlier, Result[Member]);
  }

  void ballot() const {
    Cell Votes = 0;
    for (const uint32_t Member : Active)
      if (const uint32_t Lane = Member - First; Lane < 64)
        Votes |= Values.Column[Member] << Lane;
    fill(Result, Votes, Active);
  }

  void shuffle(const Cell *Lanes) const {
    for (const uint32_t Member : Active) {
      const Cell Source = First + Lanes[Member];
      const bool IsThere = llvm::binary_search(Active, Source);
      Result[Member] = IsThere ? Values.Column[Source] : 0;
    }
  }

  Members Active;
  uint32_t First;
  Operand Values;
  Cell *Result;
};

} // namespace

void applyAcrossSubgroups(Op Id, ArrayRef<Operand> Operands, Cell *Result, Members Active,
                          uint32_t Width) {
  while (!Active.empty()) {
    const Members Together = Active.take_while(
        [&](uint32_t Member) { return Member / Width == Active.front() / Width; });
    Subgroup(Together, Width, Operands[0], Result).apply(Id, Operands);
    Active = Active.drop_front(Together.size());
  }
}

} // namespace vyre::interp
