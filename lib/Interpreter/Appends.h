// The elements that a launch appends to one list. They are stored when it ends, since the order of
// the grid is not the order in which the invocations run.

#ifndef VYRE_LIB_INTERPRETER_APPENDS_H
#define VYRE_LIB_INTERPRETER_APPENDS_H

#include "Memory.h"

#include "vyre/IR/Module.h"

#include <vector>

namespace vyre::interp {

class PendingAppends {
public:
  /// `Length` holds the number of elements that the list has.
  PendingAppends(Memory &Elements, Memory &Length) : Elements(&Elements), Length(&Length) {}

  void add(Dim3 GlobalId, const Register &Lanes, uint32_t Member);
  void commit();

private:
  struct Appended {
    /// As z, y and x.
    Dim3 Invocation;
    /// Where it starts in `Bytes`.
    size_t Offset;
  };

  Memory *Elements, *Length;
  /// Past the capacity they are only counted, since the run then fails.
  uint64_t Count = 0;
  std::vector<Appended> Kept;
  std::vector<std::byte> Bytes;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_APPENDS_H
