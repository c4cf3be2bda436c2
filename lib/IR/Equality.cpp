// The canonical form is a sequence of words, each followed by a space. A node is its kind, what it
// holds, and its children in brackets. Declarations are numbers, given out in the order of writing.
// Digests rest on these bytes, so whatever is added must leave the form of older programs alone.

#include "vyre/IR/Equality.h"

#include "vyre/IR/Walk.h"
#include "vyre/Support/Text.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace vyre {
namespace {

class CanonicalWriter {
public:
  template <typename AnyRoutine>
  std::string run(const AnyRoutine &Root) && {
    routine(Root);
    // Writing a function may meet more of them.
    for (size_t Next = 0; Next < Callees.size(); ++Next)
      routine(*Callees.begin()[Next].first);
    return std::move(Text);
  }

private:
  template <typename... Ts>
  void write(const Ts &...Words) {
    ((Text += compose("{} ", Words)), ...);
  }

  /// Users' text goes behind its length, so that it cannot pass for other words.
  static std::string counted(StringRef Name) { return compose("{}:{}", Name.size(), Name); }

  /// Sizes, `shared` and `local` get their number when they are first used.
  size_t number(const Decl *D) { return Numbers.insert({D, Numbers.size()}).first->second; }

  size_t number(const Function *Callee) {
    return Callees.insert({Callee, Callees.size()}).first->second;
  }

  void routine(const Kernel &K) {
    SmallVector<const Decl *> Params(K.Params);
    llvm::stable_sort(Params, [](const Decl *L, const Decl *R) { return L->Name < R->Name; });
    write("kernel");
    signature(Params, K.Sizes.size());
    for (const Decl *Param : Params)
      write(counted(Param->Name));
    slots(K);
    write("grid");
    exprs(K.Grid);
    if (K.Workgroup)
      write("workgroup", (*K.Workgroup)[0], (*K.Workgroup)[1], (*K.Workgroup)[2]);
    if (K.SubgroupSize != 0)
      write("subgroup_size", K.SubgroupSize);
    if (K.FastMath)
      write("fast_math");
    if (K.OpId)
      write("op_id", counted(*K.OpId));
    if (K.IsNonComposable)
      write("non_composable");
    block(K.Body);
  }

  void routine(const Pipeline &P) {
    write("pipeline");
    signature(P.Params, P.Sizes.size());
    block(P.Body);
  }

  void routine(const Function &F) {
    write("fn");
    signature(F.Params, F.Sizes.size());
    if (F.Result != Type::Void)
      write("result", F.Result);
    block(F.Body);
  }

  void signature(ArrayRef<const Decl *> Params, size_t SizeCount) {
    Numbers.clear();
    write(Params.size(), SizeCount);
    for (const Decl *Param : Params)
      number(Param);
    for (const Decl *Param : Params) {
      if (const auto *Memory = dyn_cast<Buffer>(Param))
        buffer(*Memory);
      else
        scalar(*cast<Variable>(Param));
    }
  }

  void scalar(const Variable &Param) {
    write(Param.Role == VariableKind::Derived ? "derived" : "scalar", Param.Ty);
    exprs(Param.Init ? ArrayRef(Param.Init) : ArrayRef<const Expr *>());
  }

  void buffer(const Buffer &Declared) {
    write(spelling(Declared.Role), Declared.Ty);
    if (Declared.IsList)
      write("list");
    if (Declared.IsOverwritten)
      write("overwritten");
    if (Declared.HoldsWorkgroupCounts)
      write("workgroups");
    if (Declared.Start) {
      write("start");
      exprs(Declared.Start);
    }
    Text += toString(Declared.Attributes);
    if (!Declared.Attributes.OpaqueElement.empty())
      write("opaque", counted(Declared.Attributes.OpaqueElement));
    exprs(Declared.Shape);
  }

  void slots(const Kernel &K) {
    const SmallVector<BoundBuffer> Bindings = bindingsOf(K);
    if (llvm::none_of(Bindings, [](const BoundBuffer &B) { return B.Target->Binding.has_value(); }))
      return;
    SmallVector<std::pair<size_t, uint64_t>> Slots;
    for (const auto [Target, Slot] : Bindings)
      Slots.emplace_back(number(Target), Slot);
    llvm::sort(Slots);
    for (const auto &[Number, Slot] : Slots)
      write("slot", Number, Slot);
  }

  /// Declares `shared` or `local` memory. Where a `temp` stands matters, since its shape may vary.
  static const DeclareStmt *storageOf(const Stmt *S) {
    const auto *Declare = dyn_cast<DeclareStmt>(S);
    return Declare && Declare->buffer()->Role != BufferKind::Temp ? Declare : nullptr;
  }

  void block(Block Body) {
    write("{");
    for (const Stmt *S : Body)
      if (!storageOf(S))
        stmt(S);
    declarations(Body);
    write("}");
  }

  /// They come last and sorted, when the uses have given them their numbers.
  void declarations(Block Body) {
    std::vector<std::string> Forms;
    std::string Before = std::exchange(Text, {});
    for (const Stmt *S : Body) {
      const DeclareStmt *Declare = storageOf(S);
      if (!Declare)
        continue;
      buffer(*Declare->buffer());
      if (Numbers.contains(Declare->buffer()))
        write("as", number(Declare->buffer()));
      Forms.push_back(std::exchange(Text, {}));
    }
    Text = std::move(Before);
    llvm::sort(Forms);
    for (const std::string &Form : Forms)
      Text += Form;
  }

  void stmt(const Stmt *S) {
    head(S);
    exprs(S->operands());
    if (const auto *Let = dyn_cast<LetStmt>(S))
      write(Let->variable()->Ty, number(Let->variable()));
    else if (const auto *Loop = dyn_cast<ForStmt>(S))
      write(Loop->counter()->Ty, number(Loop->counter()));
    for (const Block Body : S->blocks())
      block(Body);
  }

  void head(const Stmt *S) {
    switch (S->kind()) {
    case StmtKind::Let:
      if (cast<LetStmt>(S)->variable()->Role == VariableKind::Derived)
        write("exact");
      return write(cast<LetStmt>(S)->variable()->Role == VariableKind::Var ? "var" : "let");
    case StmtKind::Declare:
      write(number(declaredBy(S)));
      return buffer(*cast<DeclareStmt>(S)->buffer());
    case StmtKind::Launch:
      for (const StringRef Name : cast<LaunchStmt>(S)->names())
        write("named", counted(Name));
      return write("launch", counted(cast<LaunchStmt>(S)->callee()));
    case StmtKind::Assign:
      return write("assign", number(cast<AssignStmt>(S)->variable()));
    case StmtKind::Store:
      return access("store", *cast<StoreStmt>(S));
    case StmtKind::Eval:
      return write("eval");
    case StmtKind::If:
      return write("if");
    case StmtKind::For:
      return write(cast<ForStmt>(S)->wantsUnrolling() ? "unroll" : "for");
    case StmtKind::While:
      return write("while");
    case StmtKind::Block:
      if (const std::optional<StringRef> Source = cast<BlockStmt>(S)->source())
        write("from", counted(*Source));
      if (const std::optional<StringRef> Origin = cast<BlockStmt>(S)->origin())
        return write("region", counted(*Origin));
      return write("block");
    case StmtKind::Break:
      return write("break");
    case StmtKind::Continue:
      return write("continue");
    case StmtKind::Return:
      return write("return");
    case StmtKind::Barrier:
      return write("barrier");
    case StmtKind::Intrinsic: {
      const auto *Called = cast<IntrinsicStmt>(S);
      return write(spelling(Called->id()), counted(Called->text()), spelling(Called->reduction()));
    }
    }
  }

  void exprs(ArrayRef<const Expr *> List) {
    write("(");
    for (const Expr *E : List) {
      head(E);
      if (!E->operands().empty())
        exprs(E->operands());
    }
    write(")");
  }

  void head(const Expr *E) {
    switch (E->kind()) {
    case ExprKind::Literal:
      return write("const", E->type(), cast<LiteralExpr>(E)->value().bits());
    case ExprKind::Ref:
      return write("ref", number(cast<RefExpr>(E)->decl()));
    case ExprKind::Builtin:
      return write("id", spelling(cast<BuiltinExpr>(E)->id()), cast<BuiltinExpr>(E)->axis());
    case ExprKind::Length:
      return write("len", number(cast<LengthExpr>(E)->buffer()));
    case ExprKind::Op:
      return write("op", spelling(cast<OpExpr>(E)->op()));
    case ExprKind::Cast:
      return write("cast", E->type());
    case ExprKind::Bitcast:
      return write("bitcast", E->type());
    case ExprKind::Vector:
      return write("vector", E->type());
    case ExprKind::Lane:
      return write("lane", cast<LaneExpr>(E)->lane());
    case ExprKind::Load:
      return access("load", *cast<LoadExpr>(E));
    case ExprKind::Atomic:
      if (const Ordering Order = cast<AtomicExpr>(E)->ordering(); Order != Ordering::Relaxed)
        write(spelling(Order));
      return access(spelling(cast<AtomicExpr>(E)->op()), *cast<AtomicExpr>(E));
    case ExprKind::Call:
      return write("call", number(cast<CallExpr>(E)->callee()));
    case ExprKind::Opaque:
      if (const std::optional<StringRef> Payload = cast<OpaqueExpr>(E)->payload())
        write("payload", counted(*Payload));
      return write("opaque", E->type(), counted(cast<OpaqueExpr>(E)->name()));
    }
  }

  template <typename Site>
  void access(StringRef Kind, const Site &At) {
    write(Kind, number(At.access().Target));
    for (size_t Position = 0; Position < At.indices().size(); ++Position)
      if (At.access().isUnchecked(Position))
        write("unchecked", Position);
    if (At.access().Lanes > 1)
      write("lanes", unsigned{At.access().Lanes});
  }

  std::string Text;
  llvm::DenseMap<const Decl *, size_t> Numbers;
  llvm::MapVector<const Function *, size_t> Callees;
};

} // namespace

std::string canonicalForm(const Kernel &K) { return CanonicalWriter().run(K); }

bool structurallyEqual(const Kernel &Left, const Kernel &Right) {
  return canonicalForm(Left) == canonicalForm(Right);
}

/// The name, where it counts, and the form of each routine.
static std::vector<std::pair<StringRef, std::string>> sortedRoutines(const Module &M) {
  std::vector<std::pair<StringRef, std::string>> Routines;
  for (const Function *F : M.Functions)
    Routines.emplace_back("", CanonicalWriter().run(*F));
  // A launch goes by the order of the parameters and by the names of the sizes.
  const auto Callable = [&](const Routine &R, std::string Form) {
    for (const Decl *Named : namesOf(R))
      Form += M.Pipelines.empty() ? "" : compose(" {}:{}", Named->Name.size(), Named->Name);
    Routines.emplace_back(R.Name, std::move(Form));
  };
  for (const Kernel *K : M.Kernels)
    Callable(*K, canonicalForm(*K));
  for (const Pipeline *P : M.Pipelines)
    Callable(*P, CanonicalWriter().run(*P));
  llvm::sort(Routines);
  return Routines;
}

bool structurallyEqual(const Module &Left, const Module &Right) {
  return sortedRoutines(Left) == sortedRoutines(Right);
}

} // namespace vyre
