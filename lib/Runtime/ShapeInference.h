// Finds the sizes that the caller left out from the shapes of the data, and checks every shape.

#ifndef VYRE_LIB_RUNTIME_SHAPEINFERENCE_H
#define VYRE_LIB_RUNTIME_SHAPEINFERENCE_H

#include "vyre/Runtime/Arguments.h"

namespace vyre {

/// Takes the data, the scalars and any sizes from `Given`, and fills in the rest of it.
Error inferShapes(const Abi &Interface, Arguments &Given);

} // namespace vyre

#endif // VYRE_LIB_RUNTIME_SHAPEINFERENCE_H
