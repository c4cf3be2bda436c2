// Watches a run for races, and for what lets a sound device give other results.

#ifndef VYRE_LIB_INTERPRETER_CHECKER_H
#define VYRE_LIB_INTERPRETER_CHECKER_H

#include "Coverage.h"
#include "Dependences.h"
#include "Reporter.h"

#include "vyre/Interpreter/Interpreter.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace vyre::interp {

class Checker {
public:
  Checker(const Kernel &K, uint32_t Width, Reporter &Report);

  /// Null where the kernel has no orderings.
  Handoffs *handoffs() { return Order ? &*Order : nullptr; }
  /// Comes before the writes of an async copy.
  void noteCopy(const Event &Wait, Span Written);

  /// Takes note of an access that is about to take effect. `First` is its event for member 0. The
  /// value of a store, `Stored`, is written at once, so that each member meets that of the last.
  Error observe(const Reach &Made, Use How, const Event &First, Members Active,
                const Register &Stored);
  /// Takes note of an operand or the result of an operator, a cast or a bitcast.
  void observeValues(const Expr *E, Operand Values, Members Active);

  std::optional<Latitude> latitudeOf(const Buffer *Result) const;
  void addCoverage(const Memory &Result, Coverage &Total) const;

private:
  bool isPartOfOneCopy(Cell Position, const Party &Earlier, const Party &Later, bool Repeats) const;
  void report(const Memory &Target, Cell Position, const Party &Earlier, const Party &Later,
              bool StoresSameValue);
  StringRef latitudeOf(const Expr *E) const;

  const Kernel &K;
  Reporter &Report;
  Dependences Flow;
  uint32_t Width;
  std::optional<Handoffs> Order;
  /// What each member last wrote with each async copy, and when.
  llvm::DenseMap<std::pair<const Node *, uint32_t>, std::pair<Event, Span>> Copied;
  std::map<const Memory *, Shadow> Shadows;
  /// The elements of each result that have been stored to.
  llvm::DenseMap<const Memory *, llvm::BitVector> Covered;
  /// The latitude that only the values of this run have shown.
  llvm::DenseMap<const Expr *, StringRef> Observed;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_CHECKER_H
