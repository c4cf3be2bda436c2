// Writes expressions, but for operators.

#include "Exporter.h"

#include "vyre/IR/VirNote.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace vyre::vir {

Item Exporter::castTo(Type To, Item Operand) {
  const Location Loc = Operand.Loc;
  return {Form::Cast, {}, {}, itemsOf(Item{formOf(To).value_or(Form::U32)}, std::move(Operand)),
          {},         Loc};
}

Item Exporter::expr(const Expr *E) {
  if (++Size > limits::Nodes)
    refuse(E->loc(), "more than {} nodes; name repeated indices with 'let'", limits::Nodes);
  if (Why)
    return u32(0);
  std::optional<Item> AsNoted = IsAsNoted ? noted(E) : std::nullopt;
  Item Node = AsNoted ? std::move(*AsNoted) : plain(E);
  Node.Loc = E->loc();
  return Node;
}

static Item wideLiteral(Type Ty, uint64_t Bits) {
  const StringRef Kind = Ty == Type::U64   ? "vyre.literal.u64"
                         : Ty == Type::I64 ? "vyre.literal.i64"
                                           : "vyre.literal.f64";
  return {Form::WideLiteral, {Bits}, {Kind}};
}

std::optional<Item> Exporter::noted(const Expr *E) {
  if (E->operands().empty() || isa<OpaqueExpr>(E))
    return std::nullopt;
  if (E->virNote() == notes::Implicit)
    return expr(E->operand(0));
  if (E->virNote() == CastNote)
    return castTo(E->type(), expr(E->operand(0)));
  const std::optional<Value> Bits = asLiteral(E->operand(0));
  if (E->virNote() == notes::Opaque && Bits)
    return wideLiteral(E->type(), Bits->bits());
  return std::nullopt;
}

Item Exporter::plain(const Expr *E) {
  switch (E->kind()) {
  case ExprKind::Literal:
    return literal(E);
  case ExprKind::Ref:
    return variable(E);
  case ExprKind::Builtin:
    return id(llvm::cast<BuiltinExpr>(E));
  case ExprKind::Length:
    return {Form::BufLen, {}, {Names.at(llvm::cast<LengthExpr>(E)->buffer())}};
  case ExprKind::Op:
    return operation(llvm::cast<OpExpr>(E));
  case ExprKind::Cast:
  case ExprKind::Bitcast:
    return cast(E);
  case ExprKind::Load: {
    const Access &Place = llvm::cast<LoadExpr>(E)->access();
    if (Place.Lanes > 1)
      return lacks(E->loc(), "a wide load");
    Item Load{
        Form::Load, {}, {Names.at(Place.Target)}, itemsOf(index(Place.Target, E->operands()))};
    // Upstream loads these as raw bits.
    const bool IsRaw = E->type().isBool() || (E->type().isSigned() && E->type().bits() < 32);
    return IsRaw && !IsAsNoted ? castTo(E->type(), std::move(Load)) : std::move(Load);
  }
  case ExprKind::Atomic:
    return atomic(llvm::cast<AtomicExpr>(E));
  case ExprKind::Opaque:
    return opaque(llvm::cast<OpaqueExpr>(E));
  case ExprKind::Call:
    return refuse(E->loc(), "a call of a function; inline it");
  default:
    return refuse(E->loc(), "the lanes of a vector; use scalars");
  }
}

Item Exporter::literal(const Expr *E) {
  const Value Constant = llvm::cast<LiteralExpr>(E)->value();
  const Type Ty = Constant.type();
  if (Ty.bits() == 64)
    return wideLiteral(Ty, Constant.bits());
  const Type Word = Ty.isFloat() ? Type::F32 : Ty.isBool() ? Ty : Type::integer(32, Ty.isSigned());
  const Value Wide = Ty.isFloat() ? Value::fromDouble(Word, Constant.asDouble())
                                  : Value::fromInteger(Word, Constant.asInteger());
  const Form Is = Ty.isFloat()    ? Form::LitF32
                  : Ty.isBool()   ? Form::LitBool
                  : Ty.isSigned() ? Form::LitI32
                                  : Form::LitU32;
  Item Node{Is, {Wide.bits()}};
  // The writer turns these two into 0.
  if (Ty.isFloat() && !IsAsNoted) {
    const auto Number = static_cast<float>(Wide.asDouble());
    if (std::fpclassify(Number) == FP_SUBNORMAL)
      return refuse(E->loc(), "a subnormal literal; use 0.0, or load it from a buffer");
    if (Number == 0 && std::signbit(Number))
      Node = apply(Op::Neg, Word, itemsOf(Item{Form::LitF32, {0}}));
  }
  return Ty == Word ? std::move(Node) : castTo(Ty, std::move(Node));
}

Item Exporter::variable(const Expr *E) {
  const Variable *Read = asVariable(E);
  if (!Read)
    return {Form::BufferRef, {}, {Names.at(asBuffer(E))}};
  if (Read->Role != VariableKind::Size) {
    if (!Read->isHostValue())
      return {Form::Var, {}, {Names.at(Read)}};
    Item Load{Form::Load, {}, {Names.at(Read)}, itemsOf(u32(0))};
    return Read->Ty.isBool() || Read->Ty.bits() < 32 ? castTo(Read->Ty, std::move(Load))
                                                     : std::move(Load);
  }
  for (const BoundBuffer &Bound : bindingsOf(K))
    if (Bound.Target->isSupplied() && Bound.Target->Shape.size() == 1 &&
        asVariable(Bound.Target->Shape[0]) == Read)
      return {Form::BufLen, {}, {Names.at(Bound.Target)}};
  return refuse(E->loc(), "the size '{}', which is not the length of an input; make it a 'const'",
                Read->Name);
}

Item Exporter::id(const BuiltinExpr *E) {
  switch (E->id()) {
  case Builtin::GlobalId:
    return {Form::InvocationId, {E->axis()}};
  case Builtin::GroupId:
    return {Form::WorkgroupId, {E->axis()}};
  case Builtin::LocalId:
    return {Form::LocalId, {E->axis()}};
  case Builtin::LaneId:
    return {Form::SubgroupLocalId};
  case Builtin::SubgroupSize:
    return {Form::SubgroupSize};
  default:
    return lacks(E->loc(), compose("'{}'", spelling(E->id())));
  }
}

Item Exporter::cast(const Expr *E) {
  const Expr *From = E->operand(0);
  if (isa<BitcastExpr>(E) && !(E->type().isInteger() && From->type().isInteger()))
    return lacks(E->loc(), "a 'bitcast' of a float");
  if (E->type().isVector() && (E->type() != From->type() || !formOf(E->type())))
    return refuse(E->loc(), "a conversion of a vector; use scalars");
  // The file's ballot is the low half of ours.
  if (asOp(From, Op::SubgroupBallot) && E->type() == Type::U32)
    return {Form::SubgroupBallot, {}, {}, itemsOf(expr(From->operand(0)))};
  return castTo(E->type(), expr(From));
}

/// An index or a count as the u32 that upstream wants.
Item Exporter::word(const Expr *E) {
  if (IsAsNoted || E->type() == Type::U32)
    return expr(E);
  if (E->type().bits() == 64)
    return refuse(E->loc(), "a 64-bit index or count; convert it with u32(...)");
  return castTo(Type::U32, expr(E));
}

/// Several indices become one, which is out of bounds if any of them is.
Item Exporter::index(const Buffer *Target, ArrayRef<const Expr *> Indices) {
  if (Indices.size() == 1)
    return word(Indices[0]);
  Item Flat = u32(0);
  Item IsInside{Form::LitBool, {1}};
  for (const auto [Axis, Index, Extent] : llvm::enumerate(Indices, Target->Shape)) {
    if (Index->has(Effect::Observable))
      return refuse(Index->loc(), "an index with an effect among others; name it with 'let'");
    Item Fits = apply(Op::Lt, Type::U32, itemsOf(word(Index), expr(Extent)));
    IsInside = Axis == 0
                   ? std::move(Fits)
                   : apply(Op::And, Type::Bool, itemsOf(std::move(IsInside), std::move(Fits)));
    Flat = Axis == 0
               ? word(Index)
               : apply(Op::Add, Type::U32,
                       itemsOf(apply(Op::Mul, Type::U32, itemsOf(std::move(Flat), expr(Extent))),
                               word(Index)));
  }
  return {Form::Select, {}, {}, itemsOf(std::move(IsInside), std::move(Flat), u32(UINT32_MAX))};
}

Item Exporter::atomic(const AtomicExpr *E) {
  if (E->type().isFloat() && E->type() != Type::F32)
    return refuse(E->loc(), "an atomic on {}; use f32", E->type());
  const AtomicOp Id = E->op() == AtomicOp::Load    ? AtomicOp::Add
                      : E->op() == AtomicOp::Store ? AtomicOp::Exchange
                                                   : E->op();
  // The first row of an operator has no note.
  uint64_t Tag = 0;
  for (const auto &[Index, Row] : llvm::enumerate(AtomicOperators))
    if (Row.Ours == Id && (Tag == 0 || (IsAsNoted && Row.Note == E->virNote())))
      Tag = Index + 1;
  const Buffer *Target = E->access().Target;
  Item Node{Form::Atomic,
            {Tag, static_cast<uint64_t>(E->ordering())},
            {Names.at(Target)},
            itemsOf(index(Target, E->indices()))};
  for (const Expr *Operand : E->values())
    Node.Operands.push_back(expr(Operand));
  if (E->values().empty())
    Node.Operands.push_back(u32(0));
  return Node;
}

Item Exporter::opaque(const OpaqueExpr *E) {
  Items Operands;
  for (const Expr *Operand : E->operands())
    Operands.push_back(expr(Operand));
  if (E->isCall())
    return {Form::Call, {}, {E->name()}, std::move(Operands)};

  const size_t Count = Operands.size();
  uint32_t Id = 0;
  if (E->virNote() == ExtensionNote && (Count == 1 || Count == 2) &&
      !E->name().split(' ').second.getAsInteger(10, Id) && Id >= FirstExtensionId)
    return {Count == 1 ? Form::UnOp : Form::BinOp, {Id}, {}, std::move(Operands)};
  if (std::optional<Item> Target = parseType(E->name());
      Target && E->virNote() == CastNote && Count == 1)
    return {Form::Cast, {}, {}, itemsOf(std::move(*Target), std::move(Operands[0]))};
  return lacks(E->loc(), compose("an opaque node of kind '{}'", E->name()));
}

} // namespace vyre::vir
