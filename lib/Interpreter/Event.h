// Who did something, where and when.

#ifndef VYRE_LIB_INTERPRETER_EVENT_H
#define VYRE_LIB_INTERPRETER_EVENT_H

#include "vyre/IR/Node.h"

#include <cstdint>

namespace vyre::interp {

struct Event {
  /// Null where nothing has happened.
  const Node *Site;
  uint64_t Invocation;
  /// Goes up at each barrier.
  uint32_t Interval;
  /// Goes up after each atomic that releases.
  uint32_t Epoch = 0;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_EVENT_H
