// Operators and casts on whole columns. They mean what evaluate() and convert() say.

#ifndef VYRE_LIB_INTERPRETER_OPERATORS_H
#define VYRE_LIB_INTERPRETER_OPERATORS_H

#include "Values.h"

#include "vyre/IR/Ops.h"

namespace vyre::interp {

struct Operand {
  Type Scalar;
  const Cell *Column;
};

inline unsigned fractionBits(Type Float) {
  return Float == Type::F16 ? 10 : Float == Type::BF16 ? 7 : Float == Type::F32 ? 23 : 52;
}

/// `Result` may be the column of an operand.
void applyOp(Op Id, ArrayRef<Operand> Operands, Cell *Result, Members Active);
void applyCast(Operand From, Type To, Cell *Result, Members Active);

/// A binary operator on one pair of values.
Cell combine(Op Id, Type Scalar, Cell Left, Cell Right);

/// What a member's atomic leaves in an element that held `Old`. Bits past its width are arbitrary.
Cell applyAtomic(AtomicOp Id, Type Scalar, Cell Old, ArrayRef<const Cell *> Values,
                 uint32_t Member);

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_OPERATORS_H
