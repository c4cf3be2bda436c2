// The meaning of every operator, for the folder and for the host.

#ifndef VYRE_IR_EVALUATE_H
#define VYRE_IR_EVALUATE_H

#include "vyre/IR/Expr.h"
#include "vyre/Support/Error.h"

#include <optional>

namespace vyre {

/// Defined for all operands of the types that the verifier accepts.
Value evaluate(Op Id, ArrayRef<Value> Operands);
Value convert(Value From, Type To);

/// The value of an operator, cast or bitcast of scalars.
Value evaluate(const Expr *E, ArrayRef<Value> Operands);

/// The literal that can stand for such a node whose operands are all literals.
std::optional<Value> foldToLiteral(const Expr *E);

/// An integer operator on the integers themselves, with no width to wrap at. Nothing where the
/// result depends on a width, the divisor is zero, or the result is past Int128.
std::optional<Int128> evaluateExactly(Op Id, ArrayRef<Int128> Operands);

/// A process among those of its job.
struct RankPlace {
  uint32_t Index = 0;
  uint32_t Count = 1;

  uint32_t valueOf(Builtin Id) const { return Id == Builtin::Rank ? Index : Count; }
};

/// Gives the value of a host variable, or the length of a buffer.
using HostLookup = function_ref<Value(const Decl *)>;

/// Computes a host expression (see isHostExpr()), in which integer arithmetic does not wrap.
/// Fails on a division by zero and on a result that the expression's type cannot hold. The message
/// continues a sentence: "is -1, which does not fit u32". A result that is too large is
/// cannotRun().
Expected<Value> evaluateOnHost(const Expr *E, HostLookup Lookup, RankPlace Place = {});

} // namespace vyre

#endif // VYRE_IR_EVALUATE_H
