// Writes statements.

#include "Exporter.h"

#include "vyre/IR/Names.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::vir {

Items Exporter::block(Block Body) {
  const size_t Mark = InScope.size();
  Items Result;
  for (const Stmt *S : Body) {
    if (isa<DeclareStmt>(S) || Why)
      continue;
    Result.push_back(statement(S));
    Result.back().Loc = S->loc();
    // Upstream allows nothing after a Return.
    if (isa<ReturnStmt>(S) && !IsAsNoted)
      break;
  }
  for (; InScope.size() > Mark; InScope.pop_back())
    Visible.erase(InScope.back());
  return Result;
}

StringRef Exporter::bind(StringRef Name, const Stmt *S) {
  if (StringRef Note = S->virNote(); IsAsNoted && Note.consume_front(NamedNote))
    Name = Note;
  if (!IsAsNoted) {
    const auto IsTaken = [&](StringRef Tried) { return Visible.contains(Tried); };
    if (IsTaken(Name))
      Name = Ctx.copy(freshName(compose("{}_{}", Name, InScope.size()), IsTaken));
    Visible.insert(Name);
    InScope.push_back(Name);
  }
  if (const Decl *Declared = declaredBy(S))
    Names[Declared] = Name;
  return Name;
}

Item Exporter::statement(const Stmt *S) {
  switch (S->kind()) {
  case StmtKind::Let:
  case StmtKind::Eval: {
    Item Value = expr(S->operand(0));
    const StringRef Name = bind(isa<LetStmt>(S) ? declaredBy(S)->Name : "unused", S);
    return {Form::Let, {}, {Name}, itemsOf(std::move(Value))};
  }
  case StmtKind::Assign:
    return {Form::Assign,
            {},
            {Names.at(llvm::cast<AssignStmt>(S)->variable())},
            itemsOf(expr(S->operand(0)))};
  case StmtKind::Store: {
    const auto *Store = llvm::cast<StoreStmt>(S);
    if (Store->access().Lanes > 1)
      return lacks(S->loc(), "a wide store");
    Item Index = index(Store->access().Target, Store->indices());
    return {Form::Store,
            {},
            {Names.at(Store->access().Target)},
            itemsOf(std::move(Index), expr(Store->value()))};
  }
  case StmtKind::If:
  case StmtKind::Block: {
    Item Node{isa<IfStmt>(S) ? Form::If : Form::Block};
    if (isa<IfStmt>(S)) {
      Node.Operands = itemsOf(expr(S->operand(0)));
    } else if (const std::optional<StringRef> Origin = llvm::cast<BlockStmt>(S)->origin()) {
      Node = {Form::Region, {}, {*Origin}};
      if (const std::optional<StringRef> Source = llvm::cast<BlockStmt>(S)->source())
        Node.Strings.push_back(*Source);
    }
    for (const Block Body : S->blocks())
      Node.Bodies.push_back(block(Body));
    return Node;
  }
  case StmtKind::For:
    return loop(llvm::cast<ForStmt>(S));
  case StmtKind::Return:
    return {Form::Return};
  case StmtKind::Barrier: {
    const Ordering Order = fromSpelling<Ordering>(S->virNote()).value_or(Ordering::SeqCst);
    return {Form::Barrier, {static_cast<uint64_t>(Order)}};
  }
  case StmtKind::Launch:
    llvm_unreachable("only a pipeline launches");
  case StmtKind::Intrinsic:
    return intrinsic(llvm::cast<IntrinsicStmt>(S));
  case StmtKind::While:
    return refuse(S->loc(), "'while'; use 'for'");
  default:
    return refuse(S->loc(), "'{}'; put the rest of the loop under an 'if'",
                  isa<BreakStmt>(S) ? "break" : "continue");
  }
}

Item Exporter::loop(const ForStmt *S) {
  if (asInteger(S->step()) != 1)
    return refuse(S->step()->loc(), "a loop with a 'step'; count by 1, and multiply");
  if (S->counter()->Ty != Type::U32)
    return refuse(S->loc(), "a counter of type {}; count in u32", S->counter()->Ty);
  Item Node{Form::Loop};
  for (const Expr *Bound : S->operands().drop_back())
    Node.Operands.push_back(expr(Bound));
  Node.Strings = {bind(S->counter()->Name, S)};
  Node.Bodies.push_back(block(S->body()));
  if (!IsAsNoted) {
    Visible.erase(InScope.back());
    InScope.pop_back();
  }
  return Node;
}

Item Exporter::intrinsic(const IntrinsicStmt *S) {
  if (S->id() == Intrinsic::GridBarrier)
    return {Form::Barrier, {GridSync}};
  if (S->id() == Intrinsic::Assert) {
    Item Node{Form::If, {}, {}, itemsOf(apply(Op::Not, Type::Bool, itemsOf(expr(S->operand(0)))))};
    Node.Bodies = {itemsOf(Item{Form::Trap, {}, {S->text()}, itemsOf(u32(0))}), {}};
    return Node;
  }
  if (S->isTreeStep())
    return refuse(S->loc(), "a 'reduce' that adds or multiplies floats; spell it out with "
                            "'vyre-opt --expand-trees', or write a loop");
  const std::optional<Form> Is = formNamed(Sort::Statement, spelling(S->id()));
  if (!Is)
    return lacks(S->loc(), compose("'{}'", spelling(S->id())));

  Item Node{*Is};
  const bool TakesNumber =
      S->id() == Intrinsic::Broadcast || S->id() == Intrinsic::IndirectDispatch;
  for (const Expr *Operand : S->operands()) {
    const std::optional<Int128> Number = asInteger(Operand);
    if (const Buffer *Memory = asBuffer(Operand))
      Node.Strings.insert(Node.Strings.begin(), Names.at(Memory));
    else if (!TakesNumber)
      Node.Operands.push_back(expr(Operand));
    else if (Number && *Number >= 0)
      Node.Numbers.push_back(*Number);
    else
      return refuse(Operand->loc(), "a computed argument of '{}'; use a constant", *Is);
  }
  if (S->info().takesText())
    Node.Strings.push_back(S->text());
  if (S->info().takesReduction())
    Node.Numbers.push_back(static_cast<uint64_t>(S->reduction()) + 1);
  if (isCollective(*Is))
    Node.Numbers.push_back(0);
  return Node;
}

} // namespace vyre::vir
