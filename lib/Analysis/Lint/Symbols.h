// Values as polynomials over symbols, each of which knows how it differs between invocations.

#ifndef VYRE_LIB_ANALYSIS_LINT_SYMBOLS_H
#define VYRE_LIB_ANALYSIS_LINT_SYMBOLS_H

#include "vyre/Analysis/Polynomial.h"
#include "vyre/IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>
#include <tuple>
#include <vector>

namespace vyre::linting {

/// A set of the ways from one invocation to another: along an axis, within a workgroup or across.
using Directions = uint8_t;

constexpr Directions withinGroup(unsigned Axis) { return 1U << Axis; }
constexpr Directions acrossGroups(unsigned Axis) { return 8U << Axis; }
constexpr Directions along(unsigned Axis) { return withinGroup(Axis) | acrossGroups(Axis); }
inline constexpr Directions WithinGroups = 7, AllDirections = 63;

/// Where a value comes from.
struct Origin {
  /// It is computed from the ids of these directions.
  Directions Direct = 0;
  /// It rests on memory or on a `var` that follows these directions.
  Directions Indirect = 0;
  /// It may also differ between invocations in ways that are not tracked.
  bool IsUnknown = false;
  /// Where it may be computed from ids in such a way.
  Directions Hidden = 0;
  /// The host can compute it.
  bool IsHost = true;
  /// The first few loads of writable memory that feed it.
  SmallVector<Atom, 2> Loads = {};

  void merge(const Origin &Other);
  Directions varies() const { return Direct | Indirect; }
  /// The directions in which the value may single out an invocation.
  Directions mayIdentify() const { return Direct | Hidden; }
};

struct Symbol {
  enum class Kind : uint8_t { Host, Id, Counter, Load, Operation, Other };

  Kind What = Kind::Other;
  Origin From = {};
  /// An expression for a Host value or an Id, or the node of an Operation.
  const Expr *Model = nullptr;
  Op Id = Op::Add;
  /// The operands of a node, the indices of a Load, or the range and the step of a Counter.
  std::vector<Polynomial> Operands = {};
  const Buffer *Memory = nullptr;
  bool IsNonNegative = false;
  /// Levels of Operations.
  unsigned Depth = 0;
};

/// Integers are taken not to wrap, so these values suit a diagnosis and not a transformation.
class Symbols {
public:
  const Symbol &operator[](Atom Which) const { return Table[Which]; }
  /// The symbol that a value consists of, or null.
  const Symbol *asSymbol(const Polynomial &Value) const;
  const Symbol *asOperation(const Polynomial &Value, Op Id) const;

  Atom nextAtom() const { return Table.size(); }
  Polynomial fresh(Symbol New);
  /// Gives the same atom for the same identity and operands.
  Polynomial intern(Symbol New, const void *Identity, unsigned Detail = 0);
  Polynomial builtin(Builtin Id, unsigned Axis);
  Polynomial divideRoundingUp(const Polynomial &Total, const Polynomial &Divisor);
  /// An operator, a conversion or a vector.
  Polynomial apply(const Expr *E, std::vector<Polynomial> Operands);

  Origin originOf(const Polynomial &Value) const;
  Origin originOf(ArrayRef<Polynomial> Values) const;
  bool isHost(const Polynomial &Value) const { return Value.isValid() && originOf(Value).IsHost; }
  bool isNonNegative(const Polynomial &Value) const;

  /// The host expression of a value for which isHost() holds.
  const Expr *spell(const Polynomial &Value, Builder &B) const;

private:
  Polynomial applyInteger(const OpExpr *E, ArrayRef<Polynomial> Operands);
  Polynomial operation(const Expr *E, Op Id, std::vector<Polynomial> Operands);
  bool givesNonNegative(const Expr *E, ArrayRef<Polynomial> Operands) const;

  /// A kind, an identity, a detail, and the hash of the operands.
  using Key = std::tuple<Symbol::Kind, const void *, unsigned, uint64_t>;

  Context Scratch;
  std::deque<Symbol> Table = {Symbol()};
  llvm::DenseMap<Key, SmallVector<Atom, 1>> Interned;
};

/// One term as a polynomial.
Polynomial polynomialOf(const Polynomial::Term &Summand);

} // namespace vyre::linting

#endif // VYRE_LIB_ANALYSIS_LINT_SYMBOLS_H
