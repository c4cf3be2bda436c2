#include "Terms.h"

#include "vyre/IR/Evaluate.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <algorithm>

namespace vyre::text {

struct Untyped {
  enum Kind : uint8_t { Integer, Decimal, Operation };

  Kind What;
  Type Default;
  Int128 Number = 0;
  StringRef Digits = "";
  Op Id = Op::Add;
  ArrayRef<Term> Operands = std::nullopt;
  unsigned Depth = 1;
  bool IsConstant = true;
  /// An Integer in whose making a division dropped a remainder.
  bool IsTruncated = false;
};

unsigned Term::depth() const { return Typed ? Typed->summary().Depth : Open->Depth; }

Type Term::defaultType() const { return Typed ? Typed->type() : Open->Default; }

bool Term::isUntypedConstant() const { return Open && Open->IsConstant; }

static bool isInteger(const Term &T) { return T.Open && T.Open->What == Untyped::Integer; }

std::optional<Int128> Term::exactInteger() const {
  return isInteger(*this) ? std::optional(Open->Number) : std::nullopt;
}

Term Terms::integer(Int128 Number, Location Loc, bool IsTruncated) {
  Untyped Literal{Untyped::Integer, Number < 0 ? Type::I32 : Type::U32, Number};
  Literal.IsTruncated = IsTruncated;
  return {B.context().create(Literal), Loc};
}

Term Terms::decimal(StringRef Digits, Location Loc) {
  const Untyped Literal{Untyped::Decimal, Type::F32, 0, B.context().copy(Digits)};
  return {B.context().create(Literal), Loc};
}

void Terms::refuseTruncated(Term T, Type Wanted) {
  if (T.Open->IsTruncated)
    Diags.error(T.Loc, "this divides integers, so it is {}.0", T.Open->Number)
        .fix("write an operand as a float, or convert the result with {}(...)", Wanted);
}

Term Terms::asFloat(Term T) {
  if (!isInteger(T))
    return T;
  refuseTruncated(T, Type::F32);
  return decimal(toString(T.Open->Number), T.Loc);
}

Type Terms::commonType(ArrayRef<Term> Group) {
  std::optional<Type> Typed;
  Type Widest = Type::U32;
  for (const Term &Member : Group) {
    const Type Own = Member.defaultType();
    if (Member.Typed && (!Typed || (Own.isVector() && !Typed->isVector())))
      Typed = Own;
    if (Own.kind() > Widest.kind())
      Widest = Own;
  }
  return Typed.value_or(Widest);
}

std::optional<Term> Terms::applyExactly(Op Id, ArrayRef<Term> Operands, Location Loc) {
  const OpInfo &Info = infoOf(Id);
  if (!llvm::all_of(Operands, isInteger) || !contains(Info.Operands, Type::I32))
    return std::nullopt;
  const auto Numbers = llvm::map_to_vector(Operands, [](const Term &T) { return T.Open->Number; });
  if (const std::optional<Int128> Result = evaluateExactly(Id, Numbers)) {
    if (Info.isComparison())
      return B.at(Loc).boolean(*Result != 0);
    return integer(*Result, Loc,
                   (Id == Op::Div && *Result * Numbers[1] != Numbers[0]) ||
                       llvm::any_of(Operands, [](const Term &T) { return T.Open->IsTruncated; }));
  }
  if ((Id == Op::Shl || Id == Op::Shr) && Numbers[1] < 0) {
    Diags.error(Operands[1].Loc, "this shift count is negative")
        .fix("shift the other way, with '{}'", Id == Op::Shl ? ">>" : "<<");
    return B.at(Loc).invalid();
  }
  if (!llvm::is_contained({Op::Add, Op::Sub, Op::Mul, Op::Shl}, Id))
    return std::nullopt;
  Diags.error(Loc, "this constant cannot be computed exactly in 128 bits")
      .fix("give an operand a type, as in '1u32', to make it wrap");
  return B.at(Loc).invalid();
}

Term Terms::apply(Op Id, ArrayRef<Term> Operands, Location Loc) {
  if (const std::optional<Term> Exact = applyExactly(Id, Operands, Loc))
    return *Exact;

  const OpInfo &Info = infoOf(Id);
  SmallVector<Term, 3> Group;
  Untyped Result{Untyped::Operation, Type::U32};
  bool HasVector = false;
  for (auto [Index, Operand] : llvm::enumerate(Operands)) {
    if (Info.sharesType(Index))
      Group.push_back(Operand);
    Result.Depth = std::max(Result.Depth, Operand.depth() + 1);
    Result.IsConstant &= Operand.Typed ? isa<LiteralExpr>(Operand.Typed) : Operand.Open->IsConstant;
    HasVector |= Operand.defaultType().isVector();
  }
  Type Shared = commonType(Group);
  const bool IsOpen = llvm::all_of(Group, [](const Term &T) { return T.Open; });
  if (IsOpen && Info.Operands == Domain::Floats)
    Shared = Type::F32;
  else if (IsOpen && Id == Op::Neg && Shared == Type::U32)
    Shared = Type::I32;
  if (!IsOpen || HasVector || Info.Form == Signature::Predicate || Info.isConvergent())
    return build(Id, Operands, Shared, Loc);

  Result.Default = Shared;
  Result.Id = Id;
  Result.Operands = B.context().copy(Operands);
  return {B.context().create(Result), Loc};
}

const Expr *Terms::build(Op Id, ArrayRef<Term> Operands, Type Shared, Location Loc) {
  ExprList Built;
  unsigned Lanes = 1;
  for (auto [Index, Operand] : llvm::enumerate(Operands)) {
    Built.push_back(infoOf(Id).sharesType(Index) ? resolve(Operand, Shared.scalar())
                                                 : resolve(Operand));
    Lanes = std::max(Lanes, Built.back()->type().lanes());
  }
  // A scalar beside a vector stands for itself in every lane.
  for (const Expr *&Operand : Built)
    if (Lanes > 1 && !Operand->type().isVector() && Operand->type().isValue())
      Operand = B.at(Operand->loc()).vector(Operand->type().withLanes(Lanes), Operand);
  return B.at(Loc).op(Id, Built);
}

const Expr *Terms::cast(Type To, Term From, Location Loc) {
  const bool TakesType = From.isUntypedConstant() && !To.isBool() &&
                         (isInteger(From) || From.defaultType().isFloat() == To.isFloat());
  if (TakesType)
    return resolve(isInteger(From) ? integer(From.Open->Number, From.Loc) : From, To);
  // On its way to an integer, a float constant keeps all the digits that it can.
  const bool IsWide = From.isUntypedConstant() && To.isInteger();
  const Expr *Operand = IsWide ? resolve(From, Type::F64) : resolve(From);
  if (const std::optional<Value> Constant = asLiteral(Operand);
      IsWide && Constant && Operand->type().isValue())
    return B.at(Loc).literal(convert(*Constant, To));
  return B.at(Loc).cast(To, Operand);
}

const Expr *Terms::resolve(Term T, Type Wanted) {
  if (T.Typed)
    return T.Typed;
  if (Wanted == Type::Invalid)
    return B.at(T.Loc).invalid();
  const bool Suits = Wanted.isFloat() || (Wanted.isInteger() && !T.Open->Default.isFloat());
  const Type Taken = Suits ? Wanted : T.Open->Default;
  const Expr *Scalar = T.Open->What == Untyped::Operation ? resolveOperation(T, Taken.scalar())
                                                          : resolveLiteral(T, Taken.scalar());
  return Taken.isVector() ? B.at(T.Loc).vector(Taken, Scalar) : Scalar;
}

const Expr *Terms::resolveLiteral(Term T, Type Wanted) {
  B.at(T.Loc);
  const std::string Digits = isInteger(T) ? toString(T.Open->Number) : T.Open->Digits.str();
  if (Wanted.isFloat()) {
    refuseTruncated(T, Wanted);
    if (const std::optional<Value> Rounded = Value::fromDecimal(Wanted, Digits))
      return B.literal(*Rounded);
    Diags.error(T.Loc, "{} is too large for {}", Digits, Wanted).fix("use a wider type, or 'inf'");
  } else if (Wanted.holds(T.Open->Number)) {
    return B.constant(Wanted, T.Open->Number);
  } else {
    Diags
        .error(T.Loc, "{} does not fit {}, which holds {} to {}", Digits, Wanted, Wanted.minimum(),
               Wanted.maximum())
        .fix("use a type that holds it");
  }
  return B.invalid();
}

const Expr *Terms::resolveOperation(Term T, Type Wanted) {
  const std::pair Key(T.Open, unsigned{Wanted.kind()});
  const Expr *Built = Resolved.lookup(Key);
  if (!Built) {
    Built = build(T.Open->Id, T.Open->Operands, Wanted, T.Loc);
    const OpInfo &Info = infoOf(T.Open->Id);
    SmallVector<Value, 3> Constants;
    for (auto [Index, Operand] : llvm::enumerate(Built->operands())) {
      const Domain Allowed = Info.sharesType(Index)          ? Info.Operands
                             : Info.Form == Signature::Shift ? Domain::Integers
                                                             : Domain::Bools;
      if (const auto *Literal = dyn_cast<LiteralExpr>(Operand);
          Literal && contains(Allowed, Operand->type()))
        Constants.push_back(Literal->value());
    }
    if (Constants.size() == Info.Arity)
      Built = B.literal(evaluate(Info.Id, Constants));
    Resolved[Key] = Built;
  }
  const std::optional<Value> Constant = asLiteral(Built);
  return Constant ? B.at(T.Loc).literal(*Constant) : Built;
}

} // namespace vyre::text
