// Writes operators, where need be in other words that upstream accepts and computes alike.

#include "Exporter.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace vyre::vir {

Item Exporter::apply(Op Id, Type Operands, Items Values, StringRef Note) {
  const Operator *Row = operatorFor(Id, Operands, Note);
  assert(Row && "VIR0 has no such operator");
  return {Row->Is, {Row->Tag}, {}, std::move(Values)};
}

std::optional<Item> Exporter::respell(const OpExpr *E) {
  const Type Ty = E->operandType();
  const auto Operand = [&](size_t Index) { return expr(E->operand(Index)); };
  const auto Binary = [&](Op Id, StringRef Note = "") {
    Item Left = Operand(0);
    return apply(Id, Ty, itemsOf(std::move(Left), Operand(1)), Note);
  };
  if (E->info().Traits == OpTraits::ShortCircuit) {
    if (E->operand(1)->has(Effect::Observable | Effect::SeesSubgroup))
      return refuse(E->loc(), "'{}' with an effect on its right; use 'if'", E->op());
    return Binary(E->op() == Op::LogicalAnd ? Op::And : Op::Or);
  }
  if (E->op() == Op::Xor && Ty.isBool())
    return Binary(Op::Ne);
  if ((E->op() == Op::Add || E->op() == Op::Sub) && Ty.isInteger() && Ty.bits() == 64)
    return castTo(Ty, Binary(E->op(), "wrapping"));

  // Upstream computes the other types as one of these, and does not narrow the result.
  const bool IsExact =
      llvm::is_contained<Type>({Type::U32, Type::I32, Type::U64, Type::F32, Type::Bool}, Ty);
  if (!IsExact || (E->op() == Op::MulHigh && Ty.isSigned()))
    return refuse(E->loc(), "'{}' on {}; compute in u32 or f32", E->op(), Ty);
  if (E->op() == Op::Neg && Ty == Type::I32)
    return apply(Op::Sub, Ty, itemsOf(Item{Form::LitI32, {0}}, Operand(0)));
  if (E->op() == Op::Clamp)
    return apply(Op::Min, Ty, itemsOf(Binary(Op::Max), Operand(2)));
  if (E->op() == Op::Shl && Ty == Type::I32)
    return castTo(Ty, apply(Op::Shl, Ty, itemsOf(word(E->operand(0)), word(E->operand(1)))));
  return std::nullopt;
}

Item Exporter::operation(const OpExpr *E) {
  const Type Ty = E->operandType();
  if (E->op() == Op::SubgroupBallot && !IsAsNoted)
    return refuse(E->loc(), "a ballot of 64 lanes; write u32(subgroup_ballot(...))");
  if (E->op() == Op::Select && Ty.isVector() && !IsAsNoted)
    return refuse(E->loc(), "'select' on vectors; use scalars");
  if (std::optional<Item> Other = IsAsNoted || E->op() == Op::Select ? std::nullopt : respell(E))
    return std::move(*Other);

  const Operator *Row = operatorFor(E->op(), Ty, IsAsNoted ? E->virNote() : "");
  // A unary operator of the file may stand here with a constant beside its operand.
  if (Row && Row->Is == Form::UnOp)
    return {Form::UnOp, {Row->Tag}, {}, itemsOf(expr(E->operand(E->op() == Op::Div ? 1 : 0)))};
  Items Operands;
  for (const auto [Index, Operand] : llvm::enumerate(E->operands()))
    Operands.push_back(E->info().Form == Signature::Shift && Index == 1 ? word(Operand)
                                                                        : expr(Operand));
  if (Row) {
    Item Node{Row->Is, {Row->Tag}, {}, std::move(Operands), {}, E->loc()};
    const bool NeedsCast = Row->Result == Gives::U32 && Ty != Type::U32 && !IsAsNoted;
    return NeedsCast ? castTo(Ty, std::move(Node)) : std::move(Node);
  }
  // The other operators that the file has are forms of their own, under the same names.
  if (const std::optional<Form> Is = formNamed(Sort::Expression, spelling(E->op())))
    return {*Is, {}, {}, std::move(Operands)};
  return lacks(E->loc(), compose("'{}'", E->op()));
}

} // namespace vyre::vir
