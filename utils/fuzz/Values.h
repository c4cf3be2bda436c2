// Random numbers, names and input data, with the awkward ones well represented.

#ifndef VYRE_FUZZ_VALUES_H
#define VYRE_FUZZ_VALUES_H

#include "Random.h"

#include "vyre/IR/Value.h"

#include <string>

namespace vyre::fuzz {

/// Of a scalar type. Never a subnormal.
Value randomValue(Type T, Random &R);

/// What `--in` takes for that many elements.
std::string randomSource(Type Element, uint64_t Count, Random &R);

/// One of few, so that declarations often shadow each other.
StringRef randomName(Random &R);

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_VALUES_H
