// The host expressions of the ABI.

#ifndef VYRE_EXAMPLES_HOST_EXPRESSIONS_H
#define VYRE_EXAMPLES_HOST_EXPRESSIONS_H

#include "Values.h"

#include <nlohmann/json.hpp>

#include <cstdint>

using Json = nlohmann::json;

/// For a `let`, a shape or a count. Nothing wraps, and the result must fit its type.
Number evaluateExactly(const Json &Expression, const Values &Known);
/// Likewise, where the type is u32.
uint32_t evaluateCount(const Json &Expression, const Values &Known);
/// The number of elements that a shape has.
size_t evaluateLength(const Json &Shape, const Values &Known);

/// For the statements of a pipeline, whose integers wrap.
Number evaluate(const Json &Expression, const Values &Known);

#endif // VYRE_EXAMPLES_HOST_EXPRESSIONS_H
