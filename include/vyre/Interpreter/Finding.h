// What the interpreter has to say about a run.

#ifndef VYRE_INTERPRETER_FINDING_H
#define VYRE_INTERPRETER_FINDING_H

#include "vyre/Support/Diagnostics.h"

#include <cstdint>

namespace vyre {

enum class FindingKind : uint8_t {
  /// A warning of any run, in the words of a device: an invocation has trapped and resumed.
  Resumed,

  /// Warnings of a checked run that never fail it, since each can be meant.
  MadeNan,
  Wrapped,
  PartlyWritten,

  /// Other warnings, which only a checked run looks for. An ordinary access is out of bounds, or
  /// two
  /// invocations store the same value to one element in no order.
  OutOfBounds,
  SameValueRace,

  /// An error that only a checked run looks for.
  Race,

  /// Errors of any run.
  DivergentBarrier,
  /// An `@unchecked` or `@vec4` access is out of bounds.
  UncheckedOutOfBounds,
  /// `@overwritten` memory is read before it is written, or is a result and is left unwritten.
  Unwritten,
  /// The run stopped here, and its results are unfinished.
  OutOfSteps,
};

/// All occurrences of one fault at one place, or at one pair of places.
struct Finding {
  FindingKind Kind;
  /// Describes the first occurrence.
  Diagnostic Report;
  uint64_t Count = 1;

  bool isAdvice() const { return Kind > FindingKind::Resumed && Kind < FindingKind::OutOfBounds; }
  bool isError() const { return Kind >= FindingKind::Race; }
};

} // namespace vyre

#endif // VYRE_INTERPRETER_FINDING_H
