#include "BodyVerifier.h"

#include "vyre/Analysis/Claims.h"
#include "vyre/Analysis/Verifier.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre {

void verifyShape(const Buffer *Declared, Diagnostics &Diags) {
  bool IsSound = true;
  for (const Expr *Extent : Declared->Shape)
    IsSound &= verifyHostExpr(Extent, Type::U32, "an extent", Diags);
  const std::optional<uint64_t> Length = Declared->constantLength();
  if (Declared->rank() > Access::MaxRank)
    Diags.error(Declared->Loc, "'{}' has more than {} dimensions", Declared->Name, Access::MaxRank)
        .fix("merge some of them");
  else if (Length > UINT32_MAX)
    Diags.error(Declared->Loc, "'{}' has 2^32 elements or more", Declared->Name).fix("split it");
  else if (IsSound && Declared->Role >= BufferKind::Push && Length.value_or(0) == 0)
    Diags
        .error(Declared->Loc, "'{}' memory needs a constant shape that is not empty",
               spelling(Declared->Role))
        .fix("size '{}' with literals or constants", Declared->Name);
  if (Declared->Binding && !Declared->isBound())
    Diags.error(Declared->Loc, "'{}' memory has no binding", spelling(Declared->Role))
        .fix("remove '@binding'");
  verifyAttributes(Declared, Diags);
}

BodyVerifier::BodyVerifier(const Routine &R, Type Result, Diagnostics &Diags)
    : R(R), Result(Result), Diags(Diags), Types(Diags) {}

void BodyVerifier::verify(const llvm::DenseSet<const Function *> &Callable) {
  Functions = &Callable;
  for (const Decl *Param : R.Params)
    declare(Param);
  for (const Variable *Size : R.Sizes)
    declare(Size);
  verify(R.Body);
  for (const auto &[Memory, Mentions] : brokenLinearTypes(R))
    Diags
        .error(Memory->Loc, "'{}' is '@{}', but has {}", Memory->Name,
               spelling(Memory->Attributes.Use), countOf(Mentions, "mention"))
        .fix("mention it {}", allowedMentions(Memory->Attributes.Use));
}

void BodyVerifier::declare(const Decl *D) {
  if (!Declared.insert(D).second)
    Diags.error(D->Loc, "one declaration of '{}' stands in two places", D->Name).fix("clone it");
  Visible.insert(D);
  InScope.push_back(D);
}

void BodyVerifier::use(const Decl *D, Location Loc) {
  if (!Visible.contains(D))
    Diags.error(Loc, "'{}' is used outside its scope", D->Name).fix("declare it around this use");
}

void BodyVerifier::verify(Block Body, const Variable *Counter) {
  const size_t Mark = InScope.size();
  if (Counter)
    declare(Counter);
  for (const Stmt *S : Body)
    verify(S);
  for (; InScope.size() > Mark; InScope.pop_back())
    Visible.erase(InScope.back());
}

void BodyVerifier::verifyUses(const Expr *E) {
  if (const Decl *Named = declOf(E))
    use(Named, E->loc());
  else if (const auto *Call = dyn_cast<CallExpr>(E); Call && !Functions->contains(Call->callee()))
    Diags.error(E->loc(), "'{}' does not stand before its caller", Call->callee()->Name)
        .fix("add it to the module first");
  else if (const auto *Operation = dyn_cast<OpExpr>(E);
           Operation && Operation->info().Traits == OpTraits::HostOnly)
    Diags.error(E->loc(), "only the host computes '{}'", Operation->op())
        .fix("use it in a shape or a grid");
}

void BodyVerifier::verify(const Stmt *S) {
  for (const Expr *Operand : S->operands())
    forEachExpr(Operand, [&](const Expr *E) { verifyUses(E); });
  const llvm::SaveAndRestore Depth(LoopDepth, LoopDepth + (S->isLoop() ? 1 : 0));

  switch (S->kind()) {
  case StmtKind::Let: {
    const Variable *Named = cast<LetStmt>(S)->variable();
    Types.check(S->operand(0), Named->Ty, compose("the value of '{}'", Named->Name));
    return declare(Named);
  }
  case StmtKind::Declare:
    return verifyStorage(cast<DeclareStmt>(S));
  case StmtKind::Assign:
    return verifyAssignment(cast<AssignStmt>(S));
  case StmtKind::For:
    return verifyFor(cast<ForStmt>(S));
  case StmtKind::Return:
    return verifyReturn(cast<ReturnStmt>(S));
  case StmtKind::Store: {
    const auto *Store = cast<StoreStmt>(S);
    use(Store->access().Target, S->loc());
    if (Types.checkAccess({MemoryAccess::Kind::Store, S, Store->access(), Store->indices()}))
      Types.check(Store->value(), Store->access().type(),
                  compose("the value stored to '{}'", Store->access().Target->Name));
    return;
  }
  case StmtKind::Eval:
    if (Types.checkForEffect(S->operand(0)) &&
        !isa<AtomicExpr, CallExpr, OpaqueExpr>(S->operand(0)))
      Diags.error(S->loc(), "this value is not used")
          .fix("only a call or an atomic may stand alone");
    return;
  case StmtKind::Break:
  case StmtKind::Continue:
    if (LoopDepth == 0)
      Diags.error(S->loc(), "'{}' is not inside a loop", isa<BreakStmt>(S) ? "break" : "continue")
          .fix("use 'return' to leave '{}'", R.Name);
    return;
  case StmtKind::If:
  case StmtKind::While:
    Types.check(S->operand(0), Type::Bool, "the condition");
    break;
  case StmtKind::Intrinsic:
    Types.checkIntrinsic(cast<IntrinsicStmt>(S));
    break;
  case StmtKind::Block:
  case StmtKind::Barrier:
    break;
  }
  for (const Block Body : S->blocks())
    verify(Body);
}

void BodyVerifier::verifyStorage(const DeclareStmt *S) {
  if (S->buffer()->Role < BufferKind::Shared)
    Diags.error(S->loc(), "'{}' memory must be a parameter", spelling(S->buffer()->Role))
        .fix("declare only 'shared' and 'local' memory in a body");
  verifyShape(S->buffer(), Diags);
  declare(S->buffer());
}

void BodyVerifier::verifyAssignment(const AssignStmt *S) {
  const Variable *Target = S->variable();
  use(Target, S->loc());
  if (Target->Role == VariableKind::Var) {
    Types.check(S->value(), Target->Ty, compose("the value assigned to '{}'", Target->Name));
    return;
  }
  Diags.error(S->loc(), "cannot assign to '{}', which is not a 'var'", Target->Name)
      .fix(Target->Role == VariableKind::Let ? "declare it with 'var'" : "copy it into one");
}

void BodyVerifier::verifyFor(const ForStmt *S) {
  const Type Counted = S->counter()->Ty;
  if (Counted != Type::Invalid && (!Counted.isInteger() || Counted.isVector()))
    Diags.error(S->counter()->Loc, "the counter is {}, but must be an integer", Counted)
        .fix("count in integers, or use 'while'");
  else
    for (const Expr *Bound : S->operands())
      Types.check(Bound, Counted, Bound == S->step() ? "the step" : "this bound");
  verify(S->body(), S->counter());
}

void BodyVerifier::verifyReturn(const ReturnStmt *S) {
  if (S->value() && Result != Type::Void)
    Types.check(S->value(), Result, "the result");
  else if (S->value())
    Diags.error(S->loc(), "'{}' has no result", R.Name).fix("write 'return;'");
  else if (Result.isValue())
    Diags.error(S->loc(), "'{}' must return {}", R.Name, Result).fix("give 'return' a value");
}

} // namespace vyre
