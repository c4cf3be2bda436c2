// Types for literals. `1` and `1 << n` have none of their own, so they wait as Terms until an
// operand, an annotation, a parameter or a destination gives them one.

#ifndef VYRE_LIB_FORMAT_TEXT_TERMS_H
#define VYRE_LIB_FORMAT_TEXT_TERMS_H

#include "vyre/IR/Builder.h"
#include "vyre/Support/Diagnostics.h"

#include "llvm/ADT/DenseMap.h"

#include <optional>
#include <utility>

namespace vyre::text {

struct Aggregate;
struct Untyped;

/// An expression, or something that becomes one once its type is known.
struct Term {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Term(const Expr *Typed) : Typed(Typed), Loc(Typed->loc()) {}
  Term(const Untyped *Open, Location Loc) : Open(Open), Loc(Loc) {}

  const Expr *Typed = nullptr;
  const Untyped *Open = nullptr;
  /// Of a struct or a tuple, for which `Typed` is an invalid expression.
  const Aggregate *Parts = nullptr;
  Location Loc;

  unsigned depth() const;
  /// The type that the term has, or takes where nothing gives it one.
  Type defaultType() const;
  /// Whether the term is untyped and made of literals alone.
  bool isUntypedConstant() const;
  /// The value of an untyped integer.
  std::optional<Int128> exactInteger() const;
};

class Terms {
public:
  Terms(Builder &B, Diagnostics &Diags) : B(B), Diags(Diags) {}

  Term integer(Int128 Number, Location Loc, bool IsTruncated = false);
  /// Keeps the digits, so that they round only once.
  Term decimal(StringRef Digits, Location Loc);
  /// The same term, but an untyped integer turns into an untyped float.
  Term asFloat(Term T);

  Term apply(Op Id, ArrayRef<Term> Operands, Location Loc);
  const Expr *cast(Type To, Term From, Location Loc);

  /// Gives an untyped term the wanted type if it can be of that kind, and else its default, which
  /// the verifier then reports. A typed term stays as it is.
  const Expr *resolve(Term T, Type Wanted);
  const Expr *resolve(Term T) { return resolve(T, T.defaultType()); }

  /// The type for terms that must share one: that of the first typed one, else the widest default.
  static Type commonType(ArrayRef<Term> Group);

private:
  std::optional<Term> applyExactly(Op Id, ArrayRef<Term> Operands, Location Loc);
  const Expr *build(Op Id, ArrayRef<Term> Operands, Type Shared, Location Loc);
  void refuseTruncated(Term T, Type Wanted);
  const Expr *resolveLiteral(Term T, Type Wanted);
  const Expr *resolveOperation(Term T, Type Wanted);

  Builder &B;
  Diagnostics &Diags;
  /// Constants may share their parts, which must not be worked out once per use.
  llvm::DenseMap<std::pair<const Untyped *, unsigned>, const Expr *> Resolved;
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_TERMS_H
