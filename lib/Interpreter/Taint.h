// Dynamic taint analysis for two slips of arithmetic: a NaN that is made from numbers, and a narrow
// integer that wraps before it is divided or widened. As Valgrind's Memcheck does with undefined
// values, it marks a value where it arises and reports it only where it is used: in a store, an
// index or a condition. So `select(x > 0.0, sqrt(x), 0.0)` passes.

#ifndef VYRE_LIB_INTERPRETER_TAINT_H
#define VYRE_LIB_INTERPRETER_TAINT_H

#include "Reporter.h"

#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace vyre::interp {

class Taint {
public:
  Taint(RegisterStack &Stack, Reporter &Report) : Stack(Stack), Report(Report) {}

  /// Marks one lane of the result of an operator or a cast. `First` is the invocation of member 0.
  void propagate(const Expr *E, ArrayRef<Operand> Operands, const Cell *Result, uint64_t First,
                 Members Active);
  /// Reports the origins of the marked values, which now take effect.
  void use(const Register &Values, unsigned Lanes, Members Active);
  /// For arithmetic on memory, whose result takes effect at once.
  void checkStep(Op Id, Value Left, Value Right, const Event &When);

private:
  /// What a register's mark holds. One of zeros is no mark.
  struct Mark {
    /// Counts into Origins, from 1.
    uint32_t Origin : 31 = 0;
    /// The integer has wrapped, which is sound until it is divided or widened.
    uint32_t IsLatent : 1 = 0;
    /// What a latent value would be without wrapping. Stays at a limit once it has reached it.
    int32_t Exact = 0;
  };

  /// The last slip of one member at one place.
  struct Origin {
    Slip What;
    bool IsReported = false;
  };

  Mark markOf(const Cell *Column, uint32_t Member) const;
  Mark inherit(const Expr *E, ArrayRef<Operand> Operands, Value Result, uint32_t Member);
  Mark continueWrap(const Expr *E, ArrayRef<Operand> Operands, Value Result, uint32_t Member,
                    Mark Wrapped);
  Mark start(const Expr *E, ArrayRef<Operand> Operands, Value Result, uint32_t Member,
             uint64_t First);
  std::optional<int64_t> exactResult(const OpExpr *E, ArrayRef<Operand> Operands,
                                     uint32_t Member) const;

  RegisterStack &Stack;
  Reporter &Report;
  std::vector<Origin> Origins;
  llvm::DenseMap<std::pair<const Expr *, uint32_t>, uint32_t> OriginAt;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_TAINT_H
