#include "vyre/IR/Builder.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <cassert>
#include <cmath>

namespace vyre {

static Effect effectsOf(Builtin Id) {
  if (Id == Builtin::GlobalId || isRankId(Id))
    return Effect::None;
  if (Id == Builtin::GridSize)
    return Effect::AsksGridSize;
  if (Id == Builtin::GroupCount)
    return Effect::SeesWorkgroup | Effect::AsksGridSize;
  return Effect::SeesWorkgroup | (hasAxes(Id) ? Effect::None : Effect::SeesSubgroup);
}

/// What a node does itself, apart from its children.
static Effect ownEffects(const Expr &E) {
  if (const Variable *Read = asVariable(&E))
    return Read->Role == VariableKind::Var ? Effect::ReadsVariable : Effect::None;
  if (const auto *Id = dyn_cast<BuiltinExpr>(&E))
    return effectsOf(Id->id());
  if (const auto *Operation = dyn_cast<OpExpr>(&E); Operation && Operation->info().isConvergent())
    return Effect::SeesSubgroup | Effect::SeesWorkgroup;
  if (isa<LoadExpr>(E))
    return Effect::ReadsMemory;
  if (const auto *Atomic = dyn_cast<AtomicExpr>(&E))
    return Effect::ReadsMemory | Effect::WritesMemory | Effect::Atomic |
           (Atomic->ordering() == Ordering::Relaxed ? Effect::None : Effect::OrdersMemory);
  if (isa<OpaqueExpr>(E))
    return Effect::Unknown;
  return isa<CallExpr>(E) ? Effect::Calls : Effect::None;
}

static Effect ownEffects(const Stmt &S) {
  switch (S.kind()) {
  case StmtKind::Let:
  case StmtKind::Eval:
  case StmtKind::If:
  case StmtKind::Block:
    return Effect::None;
  case StmtKind::Declare:
    return cast<DeclareStmt>(S).buffer()->Role == BufferKind::Shared
               ? Effect::SeesWorkgroup | Effect::DeclaresShared
               : Effect::None;
  case StmtKind::Assign:
    return Effect::AssignsVariable;
  case StmtKind::Store:
    return Effect::WritesMemory;
  case StmtKind::For:
    return Effect::Loops;
  case StmtKind::While:
    return Effect::Loops | Effect::MayNotEnd;
  case StmtKind::Break:
    return Effect::Breaks;
  case StmtKind::Continue:
    return Effect::Continues;
  case StmtKind::Return:
    return Effect::Returns;
  case StmtKind::Barrier:
    return Effect::Barrier | Effect::SeesWorkgroup;
  case StmtKind::Intrinsic:
    return cast<IntrinsicStmt>(S).info().Effects;
  case StmtKind::Launch:
    return Effect::ReadsMemory | Effect::WritesMemory | Effect::Fails;
  }
  llvm_unreachable("unknown statement");
}

template <typename T>
T *Builder::make(const T &Draft, Location Where, ArrayRef<const Expr *> Operands,
                 ArrayRef<Block> Blocks) {
  T *Made = Ctx.create(Draft);
  Made->Loc = IsPinned ? Loc : Where;
  Made->Operands = Ctx.copy(Operands);
  Made->VirNote = {};

  Summary Facts;
  for (const Expr *Operand : Operands)
    Facts.merge(Operand->summary());
  if constexpr (std::is_base_of_v<Stmt, T>) {
    Made->Blocks = Ctx.copy(Blocks);
    for (const Block Body : Blocks)
      Facts.merge(summarize(Body));
    if (Made->isLoop())
      Facts.Effects = Facts.Effects & ~(Effect::Breaks | Effect::Continues);
  } else if constexpr (std::is_same_v<T, CallExpr>) {
    // A function's variables and jumps are its own affair.
    Summary Called = Made->callee()->Facts;
    Called.Effects =
        Called.Effects & ~(Effect::ReadsVariable | Effect::AssignsVariable | Effect::Jumps);
    Facts.merge(Called);
  }
  Made->Facts = {Facts.Effects | ownEffects(*Made), llvm::SaturatingAdd<uint16_t>(Facts.Depth, 1),
                 llvm::SaturatingAdd<uint32_t>(Facts.Size, 1)};
  return Made;
}

const Variable *Builder::variable(StringRef Name, Type Ty, VariableKind Role) {
  return declare(Variable(Name, Ty, Role, Loc));
}

const Variable *Builder::declare(Variable Draft) {
  Draft.Name = Ctx.copy(Draft.Name);
  return Ctx.create(Draft);
}

const Buffer *Builder::declare(Buffer Draft) {
  Draft.Name = Ctx.copy(Draft.Name);
  Draft.Shape = Ctx.copy(Draft.Shape);
  return Ctx.create(Draft);
}

std::optional<StringRef> Builder::keep(std::optional<StringRef> Text) {
  return Text ? std::optional(Ctx.copy(*Text)) : std::nullopt;
}

/// The text form does not list the sizes, so their order has to follow from the shapes.
static SmallVector<const Variable *> sizesByFirstMention(const Routine &R) {
  llvm::DenseMap<const Variable *, size_t> Places;
  for (const Decl *Param : R.Params)
    if (const auto *Memory = dyn_cast<Buffer>(Param))
      for (const Expr *Extent : Memory->Shape)
        forEachExpr(Extent,
                    [&](const Expr *E) { Places.try_emplace(asVariable(E), Places.size()); });
  for (const Variable *Size : R.Sizes)
    Places.try_emplace(Size, Places.size());
  SmallVector<const Variable *> Sizes(R.Sizes);
  llvm::sort(Sizes,
             [&](const Variable *A, const Variable *B) { return Places.at(A) < Places.at(B); });
  return Sizes;
}

void Builder::freeze(Routine &Draft) {
  Draft.Name = Ctx.copy(Draft.Name);
  Draft.Params = Ctx.copy(Draft.Params);
  Draft.Sizes = Draft.Sizes.size() < 2 ? Ctx.copy(Draft.Sizes)
                                       : Ctx.copy<const Variable *>(sizesByFirstMention(Draft));
}

const Function *Builder::finish(Function Draft) {
  freeze(Draft);
  Draft.Facts = summarize(Draft.Body);
  return Ctx.create(Draft);
}

const Kernel *Builder::finish(Kernel Draft) {
  freeze(Draft);
  Draft.Grid = Ctx.copy(Draft.Grid);
  Draft.OpId = keep(Draft.OpId);
  Draft.VirNote = Ctx.copy(Draft.VirNote);
  return Ctx.create(Draft);
}

const Pipeline *Builder::finish(Pipeline Draft) {
  freeze(Draft);
  return Ctx.create(Draft);
}

const Expr *Builder::literal(Value Constant) {
  // Text has one spelling for NaN, so the IR has one NaN.
  if (Constant.type().isFloat() && std::isnan(Constant.asDouble()))
    Constant = Value::fromDouble(Constant.type(), Constant.asDouble());
  return make(LiteralExpr(Constant), Loc);
}

const Expr *Builder::constant(Type Ty, Int128 Number) {
  const Expr *Scalar = literal(Value::fromInteger(Ty.scalar(), Number));
  return Ty.isVector() ? vector(Ty, Scalar) : Scalar;
}

const Expr *Builder::ref(const Decl *Target) { return make(RefExpr(Target), Loc); }

const Expr *Builder::builtin(Builtin Id, unsigned Axis) { return make(BuiltinExpr(Id, Axis), Loc); }

const Expr *Builder::length(const Buffer *Target) { return make(LengthExpr(Target), Loc); }

const Expr *Builder::op(Op Id, ArrayRef<const Expr *> Operands) {
  const OpInfo &Info = infoOf(Id);
  assert(Operands.size() == Info.Arity && "wrong number of operands");
  const Type Shared = Operands[Info.typedOperand()]->type();
  const Type Result = Info.Form == Signature::Predicate ? Type(Type::Bool, Shared.lanes())
                      : Info.Form == Signature::Ballot  ? Type::U64
                                                        : Shared;
  return make(OpExpr(Id, Result), Loc, Operands);
}

const Expr *Builder::cast(Type To, const Expr *From) { return make(CastExpr(To), Loc, From); }

const Expr *Builder::bitcast(Type To, const Expr *From) { return make(BitcastExpr(To), Loc, From); }

const Expr *Builder::vector(Type Ty, ArrayRef<const Expr *> Lanes) {
  return make(VectorExpr(Ty), Loc, Lanes);
}

const Expr *Builder::lane(const Expr *Vector, unsigned Index) {
  return make(LaneExpr(Vector->type().scalar(), Index), Loc, Vector);
}

const Expr *Builder::load(Access Place, ArrayRef<const Expr *> Indices) {
  return make(LoadExpr(Place), Loc, Indices);
}

const Expr *Builder::atomic(AtomicOp Id, Access Place, ArrayRef<const Expr *> Indices,
                            ArrayRef<const Expr *> Values, Ordering Order) {
  assert(Values.size() == operandCount(Id) && "wrong number of values");
  ExprList Operands(Indices);
  llvm::append_range(Operands, Values);
  return make(AtomicExpr(Id, Place, Order), Loc, Operands);
}

const Expr *Builder::call(const Function *Callee, ArrayRef<const Expr *> Arguments) {
  return make(CallExpr(Callee, Callee->Result), Loc, Arguments);
}

const Expr *Builder::opaque(Type Result, StringRef Name, std::optional<StringRef> Payload,
                            ArrayRef<const Expr *> Operands) {
  return make(OpaqueExpr(Result, Ctx.copy(Name), keep(Payload)), Loc, Operands);
}

Block Builder::takeSince(size_t Mark) {
  const Block Taken = Ctx.copy(Block(Open).drop_front(Mark));
  Open.resize(Mark);
  return Taken;
}

Block Builder::block(BodyBuilder Fill) {
  const Location Outer = Loc;
  const size_t Mark = mark();
  Fill();
  Loc = Outer;
  return takeSince(Mark);
}

void Builder::define(const Variable *Declared, const Expr *Init) {
  append(make(LetStmt(Declared), Loc, Init));
}

const Variable *Builder::let(StringRef Name, const Expr *Init) {
  const Variable *Declared = variable(Name, Init->type(), VariableKind::Let);
  define(Declared, Init);
  return Declared;
}

const Variable *Builder::var(StringRef Name, const Expr *Init) {
  const Variable *Declared = variable(Name, Init->type(), VariableKind::Var);
  define(Declared, Init);
  return Declared;
}

const Expr *Builder::once(StringRef Name, const Expr *E) {
  const bool IsPlainLeaf = E->operands().empty() && !E->has(Effect::ReadsVariable | Effect::Calls);
  return IsPlainLeaf ? E : ref(let(Name, E));
}

const Variable *Builder::exact(StringRef Name, const Expr *OnHost) {
  Variable Draft(Name, OnHost->type(), VariableKind::Derived, Loc);
  Draft.Init = OnHost;
  const Variable *Declared = declare(Draft);
  define(Declared, OnHost);
  return Declared;
}

const Expr *Builder::exactOnce(StringRef Name, const Expr *OnHost) {
  return OnHost->operands().empty() ? OnHost : ref(exact(Name, OnHost));
}

void Builder::allocate(const Buffer *Memory) { append(make(DeclareStmt(Memory), Loc)); }

void Builder::launch(StringRef Callee, ArrayRef<const Expr *> Arguments, ArrayRef<StringRef> Names,
                     ArrayRef<uint32_t> SameShape) {
  SmallVector<StringRef> Kept;
  for (const StringRef Name : Names)
    Kept.push_back(Ctx.copy(Name));
  append(make(LaunchStmt(Ctx.copy(Callee), Ctx.copy<StringRef>(Kept), Ctx.copy(SameShape)), Loc,
              Arguments));
}

void Builder::assign(const Variable *Target, const Expr *NewValue) {
  append(make(AssignStmt(Target), Loc, NewValue));
}

void Builder::store(Access Place, ArrayRef<const Expr *> Indices, const Expr *NewValue) {
  ExprList Operands(Indices);
  Operands.push_back(NewValue);
  append(make(StoreStmt(Place), Loc, Operands));
}

void Builder::eval(const Expr *E) { append(make(EvalStmt(), Loc, E)); }

void Builder::ifElse(const Expr *Condition, Block Then, Block Else) {
  append(make(IfStmt(), Loc, Condition, {Then, Else}));
}

void Builder::ifThen(const Expr *Condition, BodyBuilder Then) { ifElse(Condition, block(Then)); }

void Builder::forLoop(const Variable *Counter, const Expr *Begin, const Expr *End, const Expr *Step,
                      Block Body, bool Unroll) {
  append(make(ForStmt(Counter, Unroll), Loc, {Begin, End, Step}, Body));
}

void Builder::whileLoop(const Expr *Condition, Block Body) {
  append(make(WhileStmt(), Loc, Condition, Body));
}

void Builder::nested(Block Body, std::optional<StringRef> Origin, std::optional<StringRef> Source) {
  append(make(BlockStmt(keep(Origin), keep(Source)), Loc, {}, Body));
}

void Builder::breakLoop() { append(make(BreakStmt(), Loc)); }

void Builder::continueLoop() { append(make(ContinueStmt(), Loc)); }

void Builder::ret(const Expr *Result) {
  append(make(ReturnStmt(), Loc, Result ? ArrayRef(Result) : ArrayRef<const Expr *>()));
}

void Builder::barrier() { append(make(BarrierStmt(), Loc)); }

void Builder::intrinsic(Intrinsic Id, ArrayRef<const Expr *> Operands, StringRef Text,
                        Reduction Combine) {
  append(make(IntrinsicStmt(Id, Ctx.copy(Text), Combine), Loc, Operands));
}

const Expr *Builder::withOperands(const Expr *E, ArrayRef<const Expr *> Operands) {
  return Operands == E->operands() ? E : copyOf(E, Operands);
}

const Expr *Builder::withNote(const Expr *E, StringRef VirNote) {
  Expr *Copy = copyOf(E, E->operands());
  Copy->VirNote = Ctx.copy(VirNote);
  return Copy;
}

Expr *Builder::copyOf(const Expr *E, ArrayRef<const Expr *> Operands) {
  const auto Remake = [&](const auto &Original) { return make(Original, E->loc(), Operands); };
  switch (E->kind()) {
  case ExprKind::Literal:
    return Remake(llvm::cast<LiteralExpr>(*E));
  case ExprKind::Ref:
    return Remake(llvm::cast<RefExpr>(*E));
  case ExprKind::Builtin:
    return Remake(llvm::cast<BuiltinExpr>(*E));
  case ExprKind::Length:
    return Remake(llvm::cast<LengthExpr>(*E));
  case ExprKind::Opaque:
    return Remake(llvm::cast<OpaqueExpr>(*E));
  case ExprKind::Op:
    return Remake(llvm::cast<OpExpr>(*E));
  case ExprKind::Cast:
    return Remake(llvm::cast<CastExpr>(*E));
  case ExprKind::Bitcast:
    return Remake(llvm::cast<BitcastExpr>(*E));
  case ExprKind::Vector:
    return Remake(llvm::cast<VectorExpr>(*E));
  case ExprKind::Lane:
    return Remake(llvm::cast<LaneExpr>(*E));
  case ExprKind::Load:
    return Remake(llvm::cast<LoadExpr>(*E));
  case ExprKind::Atomic:
    return Remake(llvm::cast<AtomicExpr>(*E));
  case ExprKind::Call:
    return Remake(llvm::cast<CallExpr>(*E));
  }
  llvm_unreachable("unknown expression");
}

const Expr *Builder::withAccess(const Expr *E, Access Place, ArrayRef<const Expr *> Operands) {
  if (const auto *Atomic = dyn_cast<AtomicExpr>(E))
    return make(AtomicExpr(Atomic->op(), Place, Atomic->ordering()), E->loc(), Operands);
  return make(LoadExpr(Place), E->loc(), Operands);
}

const Stmt *Builder::withChildren(const Stmt *S, ArrayRef<const Expr *> Operands,
                                  ArrayRef<Block> Blocks) {
  return Operands == S->operands() && Blocks == S->blocks() ? S : copyOf(S, Operands, Blocks);
}

void Builder::noteLast(StringRef VirNote) {
  Stmt *Copy = copyOf(Open.back(), Open.back()->operands(), Open.back()->blocks());
  Copy->VirNote = Ctx.copy(VirNote);
  Open.back() = Copy;
}

Stmt *Builder::copyOf(const Stmt *S, ArrayRef<const Expr *> Operands, ArrayRef<Block> Blocks) {
  const auto Remake = [&](const auto &Original) {
    return make(Original, S->loc(), Operands, Blocks);
  };
  switch (S->kind()) {
  case StmtKind::Declare:
    return Remake(llvm::cast<DeclareStmt>(*S));
  case StmtKind::Break:
    return Remake(llvm::cast<BreakStmt>(*S));
  case StmtKind::Continue:
    return Remake(llvm::cast<ContinueStmt>(*S));
  case StmtKind::Barrier:
    return Remake(llvm::cast<BarrierStmt>(*S));
  case StmtKind::Intrinsic:
    return Remake(llvm::cast<IntrinsicStmt>(*S));
  case StmtKind::Launch:
    return Remake(llvm::cast<LaunchStmt>(*S));
  case StmtKind::Let:
    return Remake(llvm::cast<LetStmt>(*S));
  case StmtKind::Assign:
    return Remake(llvm::cast<AssignStmt>(*S));
  case StmtKind::Store:
    return Remake(llvm::cast<StoreStmt>(*S));
  case StmtKind::Eval:
    return Remake(llvm::cast<EvalStmt>(*S));
  case StmtKind::If:
    return Remake(llvm::cast<IfStmt>(*S));
  case StmtKind::For:
    return Remake(llvm::cast<ForStmt>(*S));
  case StmtKind::While:
    return Remake(llvm::cast<WhileStmt>(*S));
  case StmtKind::Block:
    return Remake(llvm::cast<BlockStmt>(*S));
  case StmtKind::Return:
    return Remake(llvm::cast<ReturnStmt>(*S));
  }
  llvm_unreachable("unknown statement");
}

} // namespace vyre
