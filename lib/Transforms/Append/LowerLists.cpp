// Splits each list into a plain buffer of its capacity and a word that holds its length. A routine
// with a list among its parameters gets that word as a further one, and a wrapper under its old
// name tells the host how long each result has become.
//   before: kernel k(in x: f32[n], out y: f32[..n]) { append(y, x[global_id.x]); }
//   after:  kernel `k.appending`(in x: f32[n], inout y: f32[], out y_length: u32[1]) {
//             @append(y, y_length, x[global_id.x]); }
//           pipeline k(in x: f32[n], out y: f32[n]) {
//             @discard(y); temp y_length: u32[1]; `k.appending`(x, y, y_length);
//             @set_length(y, y_length[0], "'k'"); }

#include "Append.h"
#include "Normalize/Inliner.h"

#include "vyre/ABI/Status.h"
#include "vyre/Analysis/ElementCount.h"
#include "vyre/Analysis/Launches.h"
#include "vyre/Analysis/Lists.h"
#include "vyre/IR/Names.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

namespace vyre {
namespace {

/// For each routine that takes a list, the name of its form that also takes the length.
using AppendingNames = llvm::StringMap<std::string>;

class ListSplitter : public Cloner {
public:
  ListSplitter(const Module &M, const AppendingNames &Names, PassContext &Context)
      : Cloner(Context.B), M(M), Names(Names), Files(Context.Diags.sources()) {}

  const Kernel *split(const Kernel *K) {
    Kernel Draft = *K;
    splitParameters(Draft);
    const ExprList Grid = rewriteInOrder(K->Grid);
    Draft.Grid = Grid;
    Draft.Body = rewrite(K->Body);
    return B.finish(Draft);
  }

  const Pipeline *split(const Pipeline *P) {
    IsOnHost = true;
    Pipeline Draft = *P;
    if (takesList(*P))
      splitParameters(Draft);
    Draft.Body = rewrite(P->Body);
    return B.finish(Draft);
  }

  /// What the tools run for an entry that takes a list.
  const Pipeline *wrap(const Routine &Entry) {
    IsOnHost = true;
    Pipeline Draft = {Entry};
    const SmallVector<const Decl *> Params = suppliedParameters(Entry);
    Draft.Params = Params;
    Draft.Params = redeclare(Draft, [](const Buffer *, Buffer &Plain) { Plain.IsList = false; });
    LaunchArguments Itself;
    for (const Decl *Named : llvm::concat<const Decl *const>(Params, namesOf(Entry)))
      Itself.insert({Named, B.ref(Named)});
    Draft.Body = B.at(Entry.Loc).block([&] {
      for (const Decl *Param : llvm::make_filter_range(Params, isList)) {
        if (cast<Buffer>(Param)->Role == BufferKind::InOut)
          B.intrinsic(Intrinsic::Fail, {},
                      compose("'{}' continues a list, which only a pipeline can pass to it; "
                              "declare it 'out'",
                              Param->Name));
        appendEmptyList(cast<Buffer>(Param));
      }
      rewriteStmts(B.block([&] { appendLaunch(Entry, Itself, B); }));
    });
    return B.finish(Draft);
  }

  const Expr *rewriteExpr(const Expr *E) override {
    if (const auto *Call = dyn_cast<CallExpr>(E); Call && llvm::any_of(E->operands(), namesList))
      return rewriteCall(Call);
    if (!IsOnHost || !isa<LengthExpr, LoadExpr>(E) || !isList(declOf(E)))
      return rewriteOperands(E);
    const auto *List = cast<Buffer>(declOf(E));
    if (isa<LengthExpr>(E))
      return readLength(List);
    return B.load({replacementOf(List)}, indexWithin(List, E->operand(0)));
  }

  void rewriteStmt(const Stmt *S) override {
    const auto *Store = dyn_cast<StoreStmt>(S);
    if (isList(declaredBy(S)))
      return rewriteTemporary(cast<DeclareStmt>(S)->buffer());
    if (Store && Store->access().Target->IsList) {
      const Expr *Index = B.once("index", indexWithin(Store->access().Target, S->operand(0)));
      return B.store({replacementOf(Store->access().Target)}, Index, rewriteExpr(Store->value()));
    }
    if (!isa<LaunchStmt, IntrinsicStmt>(S) || llvm::none_of(S->operands(), namesList))
      return Cloner::rewriteStmt(S);
    if (const auto *Launch = dyn_cast<LaunchStmt>(S))
      return rewriteLaunch(Launch);
    rewriteIntrinsic(cast<IntrinsicStmt>(S));
  }

private:
  static bool namesList(const Expr *E) { return isList(asBuffer(E)); }

  ArrayRef<const Decl *> redeclare(const Routine &R,
                                   function_ref<void(const Buffer *, Buffer &)> Edit) {
    Kernel Signature;
    Signature.Params = R.Params;
    const ArrayRef<const Decl *> Params = editBuffers(&Signature, B, Edit)->Params;
    for (auto [Old, New] : llvm::zip(R.Params, Params))
      replace(Old, New);
    return Params;
  }

  const Buffer *declareLength(const Buffer *List, BufferKind Role,
                              ArrayRef<const Decl *> Taken = {}) {
    const std::string Name = freshName(compose("{}_length", List->Name), [&](StringRef Tried) {
      return llvm::any_of(Taken, [&](const Decl *Named) { return Named->Name == Tried; });
    });
    return Lengths[List] = B.declare(Buffer(Name, Type::U32, Role, B.u32(1), List->Loc));
  }

  void splitParameters(Routine &Draft) {
    const ArrayRef<const Decl *> Plain = redeclare(Draft, [&](const Buffer *Old, Buffer &New) {
      if (!std::exchange(New.IsList, false))
        return;
      New.Role = BufferKind::InOut;
      if (takesAnyCapacity(Draft, Old))
        New.Shape = {};
    });
    SmallVector<const Decl *> Params;
    SmallVector<const Decl *> Taken = namesOf(Draft);
    // The lengths come last, so that the slots of `@binding` stay as they were.
    for (const Decl *Param : llvm::make_filter_range(Draft.Params, isList))
      Params.push_back(Taken.emplace_back(
          declareLength(cast<Buffer>(Param), cast<Buffer>(Param)->Role, SmallVector(Taken))));
    Params.insert(Params.begin(), Plain.begin(), Plain.end());
    Draft.Params = B.context().copy<const Decl *>(Params);
    Draft.Name = Names.at(Draft.Name);
  }

  void appendEmptyList(const Buffer *List) {
    B.intrinsic(Intrinsic::Discard, B.ref(replacementOf(List)));
    B.allocate(declareLength(List, BufferKind::Temp));
  }

  void rewriteTemporary(const Buffer *List) {
    const ExprList Shape = rewriteInOrder(List->Shape);
    const Buffer *Plain = B.declare(Buffer(List->Name, List->Ty, List->Role, Shape, List->Loc));
    replace(List, Plain);
    B.allocate(Plain);
    appendEmptyList(List);
  }

  const Expr *readLength(const Buffer *List) {
    return B.ref(B.let("length", B.load({Lengths.at(List)}, B.u32(0))));
  }

  /// An index past the length is out of bounds, whatever the capacity.
  const Expr *indexWithin(const Buffer *List, const Expr *Written) {
    const Expr *Index = B.once("index", B.cast(Type::U64, rewriteExpr(Written)));
    const Expr *IsWithin = B.op(Op::Lt, Index, B.cast(Type::U64, readLength(List)));
    return B.op(Op::Select, {IsWithin, Index, B.constant(Type::U64, UINT64_MAX)});
  }

  void appendSetLength(const Buffer *List, const Expr *Length, std::string Who) {
    B.intrinsic(Intrinsic::SetLength, {B.ref(replacementOf(List)), Length},
                describeAt(std::move(Who), B.loc(), &Files));
  }

  /// Whatever takes a list for a plain buffer gets a copy of its elements.
  struct ElementCopy {
    const Buffer *List, *Elements;
    bool IsWritten;
  };
  using ElementCopies = SmallVector<ElementCopy, 2>;

  const Expr *copyOut(const Buffer *List, bool IsWritten, ElementCopies &Copies) {
    for (ElementCopy &Earlier : Copies)
      if (Earlier.List == List) {
        Earlier.IsWritten |= IsWritten;
        return B.ref(Earlier.Elements);
      }
    const Buffer *Elements =
        B.declare(Buffer(List->Name, List->Ty, BufferKind::Temp, readLength(List), B.loc()));
    B.allocate(Elements);
    B.intrinsic(Intrinsic::Discard, B.ref(Elements));
    B.intrinsic(Intrinsic::CopyFront, {B.ref(Elements), B.ref(replacementOf(List))});
    Copies.push_back({List, Elements, IsWritten});
    return B.ref(Elements);
  }

  void copyBack(const ElementCopies &Copies) {
    for (const ElementCopy &Copy : Copies)
      if (Copy.IsWritten)
        B.intrinsic(Intrinsic::CopyFront, {B.ref(replacementOf(Copy.List)), B.ref(Copy.Elements)});
  }

  const Expr *rewriteArgument(const Expr *Argument) {
    const Expr *Value = rewriteExpr(Argument);
    return asBuffer(Value) ? Value : B.once("argument", Value);
  }

  /// Only a pipeline still has calls.
  const Expr *rewriteCall(const CallExpr *E) {
    ElementCopies Copies;
    ExprList Arguments(E->operands());
    for (auto [Param, Argument] : llvm::zip(E->callee()->Params, Arguments))
      if (!namesList(Argument))
        Argument = rewriteArgument(Argument);
    for (auto [Param, Argument] : llvm::zip(E->callee()->Params, Arguments))
      if (namesList(Argument) && !isList(Param))
        Argument = copyOut(asBuffer(Argument), cast<Buffer>(Param)->isWritable(), Copies);
    const Variable *Result = nullptr;
    const Block Inlined = B.block([&] {
      Result = B.let("result", inlineCall(E->callee(), Arguments, B, {nullptr, &Files}));
    });
    rewriteStmts(Inlined);
    copyBack(Copies);
    return B.ref(replacementOf(Result));
  }

  void rewriteLaunch(const LaunchStmt *S) {
    const Routine &Callee = *M.find(S->callee());
    LaunchArguments Given = llvm::cantFail(matchArguments(*S, Callee));
    const SmallVector<const Decl *> Params = suppliedParameters(Callee);
    SmallVector<uint32_t> SameShape;
    for (const uint32_t Position : S->sameShape())
      if (Position < S->positional().size())
        SameShape.push_back(llvm::find(Params, Given.begin()[Position].first) - Params.begin());
    for (auto &[Param, Argument] : Given)
      if (!namesList(Argument) && !isa<Buffer>(Param))
        Argument = rewriteArgument(Argument);

    ElementCopies Copies;
    ExprList Operands;
    SmallVector<const Buffer *> Lists;
    for (const Decl *Param : Params) {
      const Expr *Argument = Given.lookup(Param);
      if (isList(Param))
        Lists.push_back(asBuffer(Argument));
      else if (namesList(Argument))
        Argument = copyOut(asBuffer(Argument), cast<Buffer>(Param)->isWritable(), Copies);
      Operands.push_back(isa<Buffer>(Param) ? rewriteExpr(Argument) : Argument);
    }
    for (const Buffer *List : Lists)
      Operands.push_back(B.ref(Lengths.at(List)));
    SmallVector<StringRef> Named;
    for (const Variable *Size : Callee.Sizes)
      if (Given.contains(Size)) {
        Operands.push_back(Given.lookup(Size));
        Named.push_back(Size->Name);
      }
    B.at(S->loc()).launch(Lists.empty() ? Callee.Name : StringRef(Names.at(Callee.Name)), Operands,
                          Named, SameShape);
    copyBack(Copies);
    for (const Buffer *List : Lists)
      appendSetLength(List, readLength(List), compose("'{}'", Callee.Name));
  }

  void rewriteAppend(const Buffer *List, const Expr *Written) {
    const Buffer *Plain = replacementOf(List);
    const Expr *Element = rewriteExpr(Written);
    if (!IsOnHost)
      return B.intrinsic(Intrinsic::AppendCounted,
                         {B.ref(Plain), B.ref(Lengths.at(List)), Element});
    Element = B.once("element", Element);
    const Expr *End = readLength(List);
    const Expr *Longer = B.op(Op::Add, End, B.u32(1));
    appendSetLength(List, Longer, "'append'");
    B.store({Plain}, End, Element);
    B.store({Lengths.at(List)}, B.u32(0), Longer);
  }

  void rewriteIntrinsic(const IntrinsicStmt *S) {
    const Buffer *First = asBuffer(S->operand(0));
    if (S->id() == Intrinsic::Append)
      return rewriteAppend(First, S->operand(1));
    if (S->id() == Intrinsic::Zero)
      return B.intrinsic(Intrinsic::Zero, B.ref(Lengths.at(First)));
    if (S->id() == Intrinsic::Swap) {
      rewriteChildren(S);
      return B.intrinsic(Intrinsic::Swap,
                         {B.ref(Lengths.at(First)), B.ref(Lengths.at(asBuffer(S->operand(1))))});
    }
    ElementCopies Copies;
    ExprList Operands;
    const std::string Letters = S->info().operandLetters();
    for (auto [Position, Operand] : llvm::enumerate(S->operands()))
      Operands.push_back(namesList(Operand)
                             ? copyOut(asBuffer(Operand), Letters[Position] == 'w', Copies)
                             : rewriteArgument(Operand));
    B.append(B.withChildren(S, Operands, {}));
    copyBack(Copies);
  }

  const Module &M;
  const AppendingNames &Names;
  const Sources &Files;
  bool IsOnHost = false;
  llvm::DenseMap<const Buffer *, const Buffer *> Lengths;
};

} // namespace

static bool hasList(const Pipeline *P) {
  bool Found = takesList(*P);
  forEachStmt(P->Body, [&](const Stmt *S) { Found |= isList(declaredBy(S)); });
  return Found;
}

Module lowerLists(const Module &M, PassContext &Context) {
  AppendingNames Names;
  for (const Routine *Each : M.launchable())
    if (takesList(*Each))
      Names[Each->Name] = freshName(compose("{}.appending", Each->Name),
                                    [&](StringRef Tried) { return M.find(Tried); });
  Module Result = M;
  llvm::erase_if(Result.Functions, [](const Function *F) { return takesList(*F); });

  // The last pipeline is the default entry, and stays so.
  std::vector<const Pipeline *> Added;
  const auto Splitter = [&] { return ListSplitter(M, Names, Context); };
  for (const Kernel *&K : Result.Kernels) {
    if (!takesList(*K))
      continue;
    K = inlineCalls(spellOutElementCount(K, dispatchTraitsOf(*K), Context.B), Context);
    Added.push_back(Splitter().wrap(*K));
    K = Splitter().split(K);
  }
  for (const Pipeline *&P : Result.Pipelines) {
    if (takesList(*P)) {
      Added.push_back(Splitter().split(P));
      P = Splitter().wrap(*P);
    } else if (hasList(P)) {
      P = Splitter().split(P);
    }
  }
  Result.Pipelines.insert(Result.Pipelines.begin(), Added.begin(), Added.end());
  return Result;
}

} // namespace vyre
