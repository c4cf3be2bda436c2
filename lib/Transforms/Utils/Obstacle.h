// Why a pass leaves a kernel as it is.

#ifndef VYRE_LIB_TRANSFORMS_UTILS_OBSTACLE_H
#define VYRE_LIB_TRANSFORMS_UTILS_OBSTACLE_H

#include "vyre/IR/Module.h"

#include <optional>
#include <string>

namespace vyre {

/// Words to follow "because", or nothing where the pass may go ahead.
using Obstacle = std::optional<std::string>;

/// Whether copies of a body, each with 'local' memory of its own, would take too much of it.
bool hasMuchLocalMemory(Block Body);

/// What rules out mapping the invocations of a kernel to the hardware in another way.
Obstacle findFixedMapping(const Kernel &K);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_UTILS_OBSTACLE_H
