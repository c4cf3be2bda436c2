// Reads operators and casts, and makes upstream's conversions explicit.

#include "Importer.h"

#include "vyre/IR/VirNote.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre::vir {

const Expr *Importer::implicit(const Expr *E) { return B.withNote(E, notes::Implicit); }

const Expr *Importer::convert(const Expr *E, Type To) {
  return E->type() == To ? E : implicit(B.at(E->loc()).cast(To, E));
}

const Expr *Importer::promote(const Expr *E) {
  const Type From = E->type();
  if (From.isFloat())
    return convert(E, Type::F32);
  if (From.bits() < 32)
    return convert(E, Type::integer(32, From.isSigned()));
  return From == Type::I64 ? convert(E, Type::U64) : E;
}

const Expr *Importer::integer(const Expr *E) {
  return E->type().isInteger() ? E : convert(E, Type::U32);
}

const Expr *Importer::unify(const Expr *E, Type To) {
  if (E->type().isInteger() && E->type().bits() == 64 && To.bits() < 64 && !HasCalls)
    refuse(E->loc(), "a 64-bit value takes the place of a {}; cast one of them", To);
  return convert(E, To);
}

static bool isLiteralZero(const Item &Node) {
  if (Node.Is == Form::Cast)
    return isLiteralZero(Node.Operands[1]);
  return isLiteral(Node) && Node.Numbers[0] == 0;
}

bool Importer::checkOperands(const Item &Node, const Operator &Row, ArrayRef<Typed> Operands) {
  const StringRef Name = Row.Note.starts_with("unpack") ? Row.Note : vyre::toString(Row.Ours);
  for (const Typed &Operand : Operands)
    if (Operand.Static && !contains(Row.Operands, Operand.Static))
      refuse(Node.Loc, "'{}' does not take {}{}; cast the operand", Name, *Operand.Static,
             vyre::infoOf(Row.Ours).Form == Signature::Shift ? " (V094)" : "");
  if (Node.Is != Form::BinOp)
    return !Why;

  const StaticType Left = Operands[0].Static;
  const StaticType Right = Operands[1].Static;
  const auto IsPlain = [](StaticType Ty) {
    return contains(Accepts::Words, Ty) || Ty == Form::F32;
  };
  const bool IsComparison = vyre::infoOf(Row.Ours).isComparison();
  const bool MustAgree =
      IsComparison || (Row.Operands != Accepts::Any && IsPlain(Left) && IsPlain(Right));
  if (Left && Right && Left != Right && MustAgree)
    refuse(Node.Loc, "the operands of '{}' are {} and {} ({}); cast one of them", Name, *Left,
           *Right, IsComparison ? "V096" : "V088");
  if ((Row.Ours == Op::Div || Row.Ours == Op::Rem) && isLiteralZero(Node.Operands[1]))
    refuse(Node.Loc, "the divisor is a literal zero (V044); use another");
  return !Why;
}

const Expr *Importer::apply(const Operator &Row, ArrayRef<Typed> Operands) {
  const Location Loc = B.loc();
  // An operand of unknown type follows the other one.
  const Typed &Leader = Operands.front().Static ? Operands.front() : Operands.back();
  const Type Shared = Row.Operands == Accepts::Truths ? Type::Bool
                      : Row.Operands == Accepts::F32  ? Type::F32
                                                      : promote(Leader.E)->type();
  ExprList Values = llvm::map_to_vector<4>(Operands, [&](const Typed &Operand) {
    return !Operand.Static || Shared.isBool() ? convert(Operand.E, Shared) : promote(Operand.E);
  });
  if (Row.Is == Form::UnOp && Row.Ours == Op::Div)
    Values.insert(Values.begin(), B.constant(Type::F32, 1));
  if (Row.Is == Form::UnOp && Row.Ours == Op::And) {
    const unsigned Width = Row.Note.contains('4') ? 4 : 8;
    const Expr *Word = convert(Values[0], Type::U32);
    if (Row.Note.ends_with("high"))
      Word = implicit(B.op(Op::Shr, Word, B.u32(Width == 4 ? 4 : 24)));
    Values = {Word, B.u32((1U << Width) - 1)};
  }
  const Expr *E = B.at(Loc).op(Row.Ours, Values);
  return Row.Note.empty() ? E : B.withNote(E, Row.Note);
}

Importer::Typed Importer::extension(const Item &Node, ArrayRef<Typed> Operands) {
  if (Node.Numbers[0] < FirstExtensionId)
    return refuse(Node.Loc, "binary operator {} is never valid (V097); use a subgroup form",
                  Node.Numbers[0]);
  const auto Values = llvm::map_to_vector(Operands, [](const Typed &T) { return T.E; });
  const Expr *E = B.opaque(Type::U32, compose("{} {}", ExtensionNote, Node.Numbers[0]), "", Values);
  return {B.withNote(E, ExtensionNote), std::nullopt};
}

Importer::Typed Importer::operation(const Item &Node) {
  const auto Operands =
      llvm::map_to_vector<2>(Node.Operands, [&](const Item &O) { return expr(O); });
  B.at(Node.Loc);
  const Operator *Row = operatorOf(Node);
  if (!Row)
    return extension(Node, Operands);
  if (!checkOperands(Node, *Row, Operands))
    return failed();

  const Expr *E = apply(*Row, Operands);
  const StaticType Left = Operands.front().Static;
  const StaticType Right = Operands.back().Static;
  if (Row->Result == Gives::Bool)
    return {E, Form::Bool};
  if (Row->Result == Gives::Unknown || !Left || !Right)
    return {E, std::nullopt};
  return {E, Row->Result == Gives::Same && Left == Right ? Left : Form::U32};
}

/// The operand of the file's Cast stays the first operand of each node on the way down.
const Expr *Importer::castVector(const Expr *From, Type To) {
  const auto Lane = [&](unsigned Index) {
    if (Index > 0 && From->has(Effect::Observable))
      refuse(From->loc(), "a cast reads this vector twice; bind it with a Let first");
    return B.withNote(B.lane(From, Index), Index == 0 ? notes::Implicit : notes::Repeated);
  };
  if (From->type().isVector() && To.isVector())
    return B.vector(To, {Lane(0), Lane(1)});
  if (To == Type::U64)
    return B.op(Op::Or, convert(Lane(0), To),
                implicit(B.op(Op::Shl, convert(Lane(1), To), B.u32(32))));
  if (To.isBool()) {
    const Expr *Any = Lane(0);
    for (unsigned Index = 1; Index < From->type().lanes(); ++Index)
      Any = implicit(B.op(Op::Or, Any, Lane(Index)));
    return B.cast(To, Any);
  }
  if (!To.isVector())
    return B.cast(To, Lane(0));
  if (From->type().bits() == 64) {
    const Expr *Both = implicit(B.vector(Type(Type::U64, 2), convert(From, Type::U64)));
    return B.cast(To, implicit(B.op(Op::Shr, Both, implicit(B.vector(To, {B.u32(0), B.u32(32)})))));
  }
  ExprList Lanes(To.lanes(), B.u32(0));
  Lanes[0] = convert(From, Type::U32);
  return B.vector(To, Lanes);
}

Importer::Typed Importer::cast(const Item &Node) {
  const Item &Target = Node.Operands[0];
  const auto [From, Static] = expr(Node.Operands[1]);
  if (Static && !isValidCast(*Static, Target.Is))
    return refuse(Node.Loc, "no cast leads from {} to {} (V012); go through u32 or f32", *Static,
                  Target.Is);
  B.at(Node.Loc);
  const std::optional<Type> To = typeOf(Target.Is);
  if (!To)
    return {B.withNote(B.opaque(From->type(), spellType(Target), "", From), CastNote), Target.Is};
  if (To->lanes() != From->type().lanes())
    return {B.withNote(castVector(From, *To), CastNote), Target.Is};
  return {B.cast(*To, From), Target.Is};
}

} // namespace vyre::vir
