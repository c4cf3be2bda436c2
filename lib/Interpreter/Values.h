// The values of a batch: the invocations, here called members, that run in lockstep.

#ifndef VYRE_LIB_INTERPRETER_VALUES_H
#define VYRE_LIB_INTERPRETER_VALUES_H

#include "vyre/Support/LLVM.h"

#include <array>
#include <cstdint>
#include <vector>

namespace vyre::interp {

/// A scalar of any type, as Value::bits() gives it.
using Cell = uint64_t;

/// One column for each lane of a vector, and in a column one cell for each member.
using Register = std::array<Cell *, 4>;

/// The members that take part in something, in ascending order.
using Members = ArrayRef<uint32_t>;
using MemberSet = SmallVector<uint32_t, 8>;

/// Removes and returns the members whose cell is 0.
MemberSet takeZeros(MemberSet &From, const Cell *Column);
/// Moves all members of one set to another that has none of them.
void moveAll(MemberSet &From, MemberSet &To);

void fill(Cell *Column, Cell Same, Members Active);
void copy(const Register &To, const Register &From, unsigned Lanes, Members Active);

/// Variables and intermediate values come and go in the order of a stack.
class RegisterStack {
public:
  /// With `HasMarks`, each cell has a second one beside it, for Taint.
  RegisterStack(uint32_t Width, bool HasMarks) : Width(Width), HasMarks(HasMarks) {}

  /// The contents are unspecified.
  Register push(unsigned Lanes);
  Cell *pushColumn();

  /// Until the first mark is set all are 0, and nothing needs to clear or copy them.
  void startMarking() { IsMarking = true; }
  bool isMarking() const { return IsMarking; }
  /// Those of a new column are 0.
  Cell *marksOf(const Cell *Column) const { return const_cast<Cell *>(Column) + Width; }
  void copyMarks(const Register &To, const Register &From, unsigned Lanes, Members Active) const;

  /// Pops all that is pushed while it lives.
  class Scope {
  public:
    explicit Scope(RegisterStack &Stack) : Stack(Stack), Height(Stack.Height) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() { Stack.Height = Height; }

  private:
    RegisterStack &Stack;
    size_t Height;
  };

private:
  uint32_t Width;
  bool HasMarks;
  bool IsMarking = false;
  std::vector<std::vector<Cell>> Columns;
  size_t Height = 0;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_VALUES_H
