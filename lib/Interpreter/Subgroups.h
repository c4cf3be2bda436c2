// Subgroup operators. A subgroup is a run of consecutive members, and only active ones take part.

#ifndef VYRE_LIB_INTERPRETER_SUBGROUPS_H
#define VYRE_LIB_INTERPRETER_SUBGROUPS_H

#include "Operators.h"

namespace vyre::interp {

void applyAcrossSubgroups(Op Id, ArrayRef<Operand> Operands, Cell *Result, Members Active,
                          uint32_t Width);

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_SUBGROUPS_H
