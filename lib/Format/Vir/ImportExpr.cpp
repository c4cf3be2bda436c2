// Reads the expressions of a program, but for operators and casts.

#include "Importer.h"

#include "vyre/IR/VirNote.h"

namespace vyre::vir {

Importer::Typed Importer::expr(const Item &Node) {
  B.at(Node.Loc);
  switch (Node.Is) {
  case Form::Var:
    if (const NamedVariable *Named = Variables.lookup(Node.Strings[0]))
      return {B.ref(Named->Declared), Named->Static};
    return refuse(Node.Loc, "unknown variable '{}' (V066); bind it with a Let first",
                  Node.Strings[0]);
  case Form::BufLen: {
    const NamedBuffer *Measured = buffer(Node);
    return Measured ? Typed{B.length(Measured->Declared), Form::U32} : failed();
  }
  case Form::BufferRef:
    return refuse(Node.Loc, "the buffer '{}' is used as a value (V051); load an element",
                  Node.Strings[0]);
  case Form::InvocationId:
    return id(Node, Builtin::GlobalId);
  case Form::WorkgroupId:
    return id(Node, Builtin::GroupId);
  case Form::LocalId:
    return id(Node, Builtin::LocalId);
  case Form::SubgroupLocalId:
    return {B.builtin(Builtin::LaneId), Form::U32};
  case Form::SubgroupSize:
    return {B.builtin(Builtin::SubgroupSize), Form::U32};
  case Form::SubgroupBallot: {
    const Expr *Vote = convert(expr(Node.Operands[0]).E, Type::Bool);
    return {convert(B.at(Node.Loc).op(Op::SubgroupBallot, Vote), Type::U32), Form::U32};
  }
  case Form::Fma: {
    ExprList Operands;
    for (const Item &Operand : Node.Operands)
      Operands.push_back(
          convert(operand(Operand, Accepts::F32, "an operand of 'fma'", "V028"), Type::F32));
    return {B.at(Node.Loc).op(Op::Fma, Operands), Form::F32};
  }
  case Form::SubgroupShuffle:
    return shuffle(Node);
  case Form::Load:
    return load(Node);
  case Form::Atomic:
    return atomic(Node);
  case Form::Call:
    return call(Node);
  case Form::Select:
    return select(Node);
  case Form::Cast:
    return cast(Node);
  case Form::BinOp:
  case Form::UnOp:
  case Form::SubgroupReduce:
    return operation(Node);
  default:
    return literal(Node);
  }
}

const Expr *Importer::operand(const Item &Node, Accepts Allowed, StringRef What, StringRef Code) {
  const auto [E, Static] = expr(Node);
  if (Static && !contains(Allowed, Static))
    return refuse(Node.Loc, "{} cannot be {} ({}); cast it", What, *Static, Code).E;
  return E;
}

Importer::Typed Importer::literal(const Item &Node) {
  const Type Ty = typeOfLiteral(Node);
  const Value Constant = Value::fromBits(Ty, Node.Numbers[0]);
  const Expr *E = B.literal(Constant);
  if (Node.Is != Form::WideLiteral)
    return {E, formOf(Ty)};
  // A literal of ours has one NaN, and the file keeps the bits of any.
  if (asLiteral(E) != Constant)
    E = B.bitcast(Ty, B.constant(Type::U64, Node.Numbers[0]));
  return {B.withNote(E, notes::Opaque), formOf(Ty)};
}

Importer::Typed Importer::id(const Item &Node, Builtin Id) {
  if (Node.Numbers[0] > 2)
    return refuse(Node.Loc, "an id has no axis {} (V068); use 0, 1 or 2", Node.Numbers[0]);
  return {B.builtin(Id, Node.Numbers[0]), Form::U32};
}

const Importer::NamedBuffer *Importer::buffer(const Item &Node, size_t Position) {
  const auto Found = Buffers.find(Node.Strings[Position]);
  if (Found != Buffers.end())
    return &Found->second;
  const StringRef Code = Node.Is == Form::Store    ? " (V064)"
                         : Node.Is == Form::Load   ? " (V065)"
                         : Node.Is == Form::Atomic ? " (V061)"
                                                   : "";
  refuse(Node.Loc, "unknown buffer '{}'{}; declare it", Node.Strings[Position], Code);
  return nullptr;
}

const Importer::NamedBuffer *Importer::elementsOf(const Item &Node) {
  const NamedBuffer *Target = buffer(Node);
  if (Target && Target->Entry->Element.Is == Form::Bytes && !Target->Entry->ExtractsBytes)
    refuse(Node.Loc, "'{}' holds Bytes (V013); set bytes_extraction to reach them",
           Node.Strings[0]);
  return Target;
}

const Expr *Importer::bufferRef(const Item &Node, size_t Position) {
  const NamedBuffer *Named = buffer(Node, Position);
  return Named ? B.at(Node.Loc).ref(Named->Declared) : failed().E;
}

Importer::Typed Importer::load(const Item &Node) {
  const NamedBuffer *Source = elementsOf(Node);
  const Expr *Index = integer(expr(Node.Operands[0]).E);
  if (Why)
    return failed();
  return {B.at(Node.Loc).load({Source->Declared}, Index), Source->Entry->Element.Is};
}

Importer::Typed Importer::atomic(const Item &Node) {
  const NamedBuffer *Target = buffer(Node);
  ExprList Operands;
  for (const Item &Operand : Node.Operands)
    Operands.push_back(convert(
        operand(Operand, Accepts::U32, "an operand of an atomic", "V027, V057"), Type::U32));
  if (Why)
    return failed();
  if (Target->Entry->Mode != AccessMode::ReadWrite)
    return refuse(Node.Loc, "an atomic cannot reach '{}' ({}); use a ReadWrite buffer",
                  Node.Strings[0], Target->Entry->Mode == AccessMode::Workgroup ? "V025" : "V009");
  if (Target->Entry->Element.Is != Form::U32)
    return refuse(Node.Loc, "an atomic cannot work on {} (V014); use u32",
                  Target->Entry->Element.Is);
  if (Node.Numbers[1] == GridSync)
    return refuse(Node.Loc, "an atomic has the ordering GridSync (V042); use SeqCst");
  if (Node.Numbers[0] >= FirstExtensionId)
    return refuse(Node.Loc, "the atomic extension {} is unknown; use a built-in atomic",
                  Node.Numbers[0]);

  const auto [Id, Note] = AtomicOperators[Node.Numbers[0] - 1];
  if (Operands.size() != 1 + operandCount(Id))
    return refuse(Node.Loc,
                  "'{}' takes {} (V059, V060); only a compare-exchange has an expected one",
                  spelling(Id), countOf(operandCount(Id), "value"));
  const Expr *E =
      B.at(Node.Loc).atomic(Id, {Target->Declared}, Operands[0], ArrayRef(Operands).drop_front(),
                            static_cast<Ordering>(Node.Numbers[1]));
  return {B.withNote(E, Note), Form::U32};
}

/// Until it is linked a call has no type, so it stands as a u32 that converts to whatever is
/// needed.
Importer::Typed Importer::call(const Item &Node) {
  HasCalls = true;
  ExprList Arguments;
  for (const Item &Argument : Node.Operands)
    Arguments.push_back(Argument.Is == Form::BufferRef ? bufferRef(Argument) : expr(Argument).E);
  return {B.at(Node.Loc).opaque(Type::U32, Node.Strings[0], std::nullopt, Arguments), std::nullopt};
}

Importer::Typed Importer::select(const Item &Node) {
  const Expr *Condition = convert(expr(Node.Operands[0]).E, Type::Bool);
  Typed Then = expr(Node.Operands[1]);
  Typed Else = expr(Node.Operands[2]);
  if (Then.Static && Else.Static && Then.Static != Else.Static)
    return refuse(Node.Loc, "the arms of a select are {} and {} (V029); cast one of them",
                  *Then.Static, *Else.Static);
  const Type Left = Then.E->type();
  const Type Right = Else.E->type();
  const Type Shared = !Then.Static || (Else.Static && Right.bits() > Left.bits()) ? Right : Left;
  Then.E = unify(Then.E, Shared);
  Else.E = unify(Else.E, Shared);
  if (Shared.isVector())
    Condition = implicit(B.vector(Type(Type::Bool, Shared.lanes()), Condition));
  return {B.at(Node.Loc).op(Op::Select, {Condition, Then.E, Else.E}),
          Else.Static ? Then.Static : std::nullopt};
}

Importer::Typed Importer::shuffle(const Item &Node) {
  const Typed Sent = expr(Node.Operands[0]);
  const Expr *Lane = convert(expr(Node.Operands[1]).E, Type::U32);
  return {B.at(Node.Loc).op(Op::SubgroupShuffle, Sent.E, Lane), Sent.Static};
}

} // namespace vyre::vir
