// Reads the statements of a program.

#include "Importer.h"

#include "vyre/IR/Names.h"

namespace vyre::vir {

const Kernel *importProgram(const Program &P, StringRef Name, Context &Ctx, Refusal &Why) {
  return Importer(P, Ctx, Why).run(Name);
}

const Kernel *Importer::run(StringRef Name) {
  ScopeStack<const Item *> Lets;
  findAssigned(P.Entry, Lets);

  SmallVector<const Decl *> Params;
  Kernel Draft;
  Draft.Body = B.block([&] {
    const std::vector<const Buffer *> Imported = importBuffers(P, B, Why);
    for (const auto &[Declared, Entry] : llvm::zip(Imported, P.Buffers)) {
      if (!Buffers.try_emplace(Entry.Name, NamedBuffer{Declared, &Entry}).second)
        refuse(Entry.Loc, "two buffers are named '{}' (V107); rename one of them", Entry.Name);
      Declared->isBound() ? Params.push_back(Declared) : B.at(Entry.Loc).allocate(Declared);
    }
    B.append(block(P.Entry));
  });
  Draft.Name = Name;
  Draft.Loc = P.Loc;
  Draft.Params = Params;
  Draft.Workgroup = P.Workgroup;
  Draft.OpId = P.OpId;
  Draft.IsNonComposable = P.IsNonComposable;
  Draft.VirNote = ImportedNote;
  return Why ? nullptr : B.finish(Draft);
}

void Importer::findAssigned(const Items &Body, ScopeStack<const Item *> &Lets) {
  const ScopeStack<const Item *>::Scope Inner(Lets);
  for (const Item &Node : Body) {
    if (Node.Is == Form::Let)
      Lets.bind(Node.Strings[0], &Node);
    else if (const auto *Let = Node.Is == Form::Assign ? Lets.lookup(Node.Strings[0]) : nullptr)
      Assigned.insert(*Let);
    for (const Items &Nested : Node.Bodies)
      findAssigned(Nested, Lets);
  }
}

Block Importer::block(const Items &Body) {
  const ScopeStack<NamedVariable>::Scope Inner(Variables);
  return B.block([&] {
    for (const Item &Node : Body)
      if (!Why)
        statement(Node);
  });
}

void Importer::statement(const Item &Node) {
  B.at(Node.Loc);
  switch (Node.Is) {
  case Form::Let:
    return let(Node);
  case Form::Assign:
    return assign(Node);
  case Form::Store:
    return store(Node);
  case Form::Loop:
    return loop(Node);
  case Form::Barrier:
    return barrier(Node);
  case Form::Return:
    return B.ret();
  case Form::If: {
    const Expr *Condition =
        convert(operand(Node.Operands[0], Accepts::Truths, "a condition", "V123"), Type::Bool);
    const Block Then = block(Node.Bodies[0]);
    const Block Else = block(Node.Bodies[1]);
    return B.at(Node.Loc).ifElse(Condition, Then, Else);
  }
  case Form::Block:
  case Form::Region: {
    const auto Label = [&](size_t Index) {
      return Index < Node.Strings.size() ? std::optional(Node.Strings[Index]) : std::nullopt;
    };
    return B.nested(block(Node.Bodies[0]), Label(0), Label(1));
  }
  default:
    return intrinsic(Node);
  }
}

/// Variables and buffers share one namespace here, so a variable gives way to a buffer.
const Variable *Importer::bind(const Item &Node, Type Ty, VariableKind Role, StaticType Static) {
  const StringRef Name = Node.Strings[0];
  const std::string Free =
      freshName(Name, [&](StringRef Tried) { return Buffers.contains(Tried); });
  const Variable *Declared = B.at(Node.Loc).variable(Free, Ty, Role);
  Variables.bind(Name, {Declared, Static});
  return Declared;
}

void Importer::noteName(const Item &Node, const Variable *Declared) {
  if (Declared->Name != Node.Strings[0])
    B.noteLast(compose("{}{}", NamedNote, Node.Strings[0]));
}

void Importer::let(const Item &Node) {
  auto [Init, Static] = expr(Node.Operands[0]);
  const bool IsAssigned = Assigned.contains(&Node);
  // Upstream does not narrow what is assigned later.
  if (IsAssigned && Init->type().bits() < 32)
    Init = promote(Init);
  const Variable *Declared =
      bind(Node, Init->type(), IsAssigned ? VariableKind::Var : VariableKind::Let, Static);
  B.define(Declared, Init);
  noteName(Node, Declared);
}

void Importer::assign(const Item &Node) {
  const StringRef Name = Node.Strings[0];
  const Typed New = expr(Node.Operands[0]);
  const NamedVariable *Target = Variables.lookup(Name);
  if (!Target)
    refuse(Node.Loc, "unknown variable '{}' (V120); bind it with a Let first", Name);
  else if (Target->Declared->Role == VariableKind::Counter)
    refuse(Node.Loc, "the loop variable '{}' is assigned (V011); copy it into another", Name);
  else if (Target->Static && New.Static && Target->Static != New.Static)
    refuse(Node.Loc, "'{}' is {}, but is assigned {} (V045); cast the value", Name, *Target->Static,
           *New.Static);
  if (Why)
    return;
  const Expr *Value = unify(New.E, Target->Declared->Ty);
  B.at(Node.Loc).assign(Target->Declared, Value);
}

void Importer::store(const Item &Node) {
  const NamedBuffer *Target = elementsOf(Node);
  const Expr *Index = integer(operand(Node.Operands[0], Accepts::U32, "an index", "V122"));
  const Typed Stored = expr(Node.Operands[1]);
  if (Why)
    return;
  const BufferEntry &Entry = *Target->Entry;
  if (Entry.Mode == AccessMode::ReadOnly || Entry.Mode == AccessMode::Uniform)
    refuse(Node.Loc, "'{}' is read-only, but is stored to (V063); make it ReadWrite", Entry.Name);
  if (Stored.Static && !isStorable(*Stored.Static, Entry.Element.Is))
    refuse(Node.Loc, "'{}' holds {}, but is given {} (V121); cast the value", Entry.Name,
           Entry.Element.Is, *Stored.Static);
  if (const std::optional<Int128> Known = asInteger(Index);
      Entry.Count != 0 && Known >= Entry.Count)
    refuse(Node.Loc, "'{}' has {}, but is stored to at {} (V036); remove the store", Entry.Name,
           countOf(Entry.Count, "element"), *Known);

  const Type Element = Target->Declared->Ty;
  const bool AreBits = Element == Type::F32 && Stored.E->type() == Type::U32;
  const Expr *Value = AreBits ? implicit(B.bitcast(Element, Stored.E)) : convert(Stored.E, Element);
  B.at(Node.Loc).store({Target->Declared}, Index, Value);
}

void Importer::loop(const Item &Node) {
  const Expr *Begin =
      convert(operand(Node.Operands[0], Accepts::U32, "a bound", "V124"), Type::U32);
  const Expr *End = convert(operand(Node.Operands[1], Accepts::U32, "a bound", "V125"), Type::U32);
  const ScopeStack<NamedVariable>::Scope Inner(Variables);
  const Variable *Counter = bind(Node, Type::U32, VariableKind::Counter, Form::U32);
  const Block Body = block(Node.Bodies[0]);
  B.forLoop(Counter, Begin, End, B.u32(1), Body);
  noteName(Node, Counter);
}

void Importer::barrier(const Item &Node) {
  if (Node.Numbers[0] == GridSync)
    return B.intrinsic(Intrinsic::GridBarrier, {});
  const auto Order = static_cast<Ordering>(Node.Numbers[0]);
  if (Order == Ordering::Relaxed)
    refuse(Node.Loc, "a barrier is relaxed (V043); use SeqCst");
  B.barrier();
  if (Order != Ordering::SeqCst)
    B.noteLast(spelling(Order));
}

void Importer::intrinsic(const Item &Node) {
  const Intrinsic Id = fromSpelling<Intrinsic>(toString(Node.Is)).value_or(Intrinsic::Trap);
  const IntrinsicInfo &Info = vyre::infoOf(Id);
  // The file has the source first, and we have the destination first.
  ExprList Operands;
  for (size_t Position = buffersOf(Node).size(); Position > 0; --Position)
    Operands.push_back(bufferRef(Node, Position - 1));
  for (const Item &Operand : Node.Operands) {
    const Expr *Given = expr(Operand).E;
    Operands.push_back(Id == Intrinsic::Trap ? convert(Given, Type::U32) : integer(Given));
  }
  B.at(Node.Loc);
  if (Id == Intrinsic::Broadcast || Id == Intrinsic::IndirectDispatch)
    Operands.push_back(
        B.constant(Node.Numbers[0] > UINT32_MAX ? Type::U64 : Type::U32, Node.Numbers[0]));
  if (isCollective(Node.Is) && Node.Numbers.back() != 0)
    refuse(Node.Loc, "'{}' is for group {}; use group 0, which is all ranks", Node.Is,
           Node.Numbers.back());
  B.intrinsic(Id, Operands, Info.takesText() ? Node.Strings.back() : "",
              static_cast<Reduction>(Info.takesReduction() ? Node.Numbers[0] - 1 : 0));
}

} // namespace vyre::vir
