// Says in a message what the user has.

#ifndef VYRE_IR_DESCRIBE_H
#define VYRE_IR_DESCRIBE_H

#include "vyre/IR/Expr.h"

#include <string>

namespace vyre {

/// "an f32", "a u32".
std::string withArticle(Type T);

/// "an f32 buffer", "a buffer of vectors (vec2<f32>)".
std::string describeBuffer(Type Element);

/// "'x' is an f32 buffer", "'n' is a u32", "this is an f32".
std::string describeOperand(const Expr *E);

} // namespace vyre

#endif // VYRE_IR_DESCRIBE_H
