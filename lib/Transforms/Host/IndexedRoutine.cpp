#include "IndexedRoutine.h"

#include "vyre/Analysis/Parts.h"
#include "vyre/IR/Names.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {

Indexing indexingOf(const Buffer *Param, const Routine &R, const Module &M) {
  bool NeedsAxes = false;
  bool IsFlat = false;
  bool IsOther = Param->rank() == Access::MaxRank;
  llvm::DenseSet<const Node *> Passed;
  forEachStmt(R.Body, [&](const Stmt *S) {
    if (const auto *Launch = dyn_cast<LaunchStmt>(S))
      for (const auto &[Inner, Argument] :
           llvm::cantFail(matchArguments(*Launch, *M.find(Launch->callee()))))
        if (passedBuffer(Inner, Argument) == Param)
          Passed.insert(Argument);
  });
  forEachExpr(R.Body,
              [&](const Expr *E) { IsOther |= asBuffer(E) == Param && !Passed.contains(E); });
  forEachAccess(R.Body, [&](const MemoryAccess &Use) {
    if (Use.Place.Target != Param || Passed.contains(Use.Site))
      return;
    IsOther |= Use.Place.Lanes > 1;
    (Use.Indices.size() < Param->rank() ? IsFlat : NeedsAxes) = true;
  });
  if (IsOther || (IsFlat && (NeedsAxes || !Passed.empty())))
    return Indexing::Other;
  return IsFlat ? Indexing::Flat : Indexing::ByAxis;
}

namespace {

class ParameterIndexer : public Rewriter {
public:
  ParameterIndexer(const Routine &R, ArrayRef<IndexedParameter> Indexed, Builder &B)
      : Rewriter(B), R(R), Indexed(Indexed), Pending(R.Params.begin(), R.Params.end()) {}

  IndexedRoutine run(ArrayRef<const Expr *> Grid) && {
    Result.Code = R;
    SmallVector<const Decl *> Params;
    for (const Decl *Param : R.Params) {
      redeclare(Param);
      const IndexedParameter *Own = find(Param);
      if (Own && Own->SharedWith != Param)
        continue;
      Params.push_back(replacementOf(Param));
      Result.Sources.push_back({Params.back(), Own ? Kind::Whole : Kind::Same, Param});
    }
    for (const Variable *Size : R.Sizes)
      Result.Sources.push_back({Size, Kind::Same, Size});
    Result.Grid = B.context().copy<const Expr *>(rewriteInOrder(Grid));
    Result.Code.Body = rewrite(R.Body);
    llvm::append_range(Params, Scalars);
    Result.Code.Params = B.context().copy<const Decl *>(Params);
    return std::move(Result);
  }

  const Expr *rewriteExpr(const Expr *E) override {
    const Decl *Named = declOf(E);
    redeclare(Named);
    if (!find(Named))
      return rewriteOperands(E);
    const auto *Param = cast<Buffer>(Named);
    if (isa<LengthExpr>(E))
      return lengthOfPart(Param);
    // A launch passes the parameter on.
    if (isa<RefExpr>(E))
      return B.at(E->loc()).load({replacementOf(Param)}, scalar(Kind::Position, Param));
    const MemoryAccess Use = accessOf(E).value();
    return B.withAccess(E, placeOf(Use), operandsOf(Use));
  }

  void rewriteStmt(const Stmt *S) override {
    if (const std::optional<MemoryAccess> Use = accessOf(S); Use && find(Use->Place.Target)) {
      const ExprList Operands = operandsOf(*Use);
      return B.at(S->loc()).store(placeOf(*Use), ArrayRef(Operands).drop_back(), Operands.back());
    }
    // The shape of a temporary and the value of an `@exact let` may mention a length.
    if (const Decl *Declared = declaredBy(S); Declared && dependsOnHost(Declared)) {
      Pending.insert(Declared);
      redeclare(Declared);
    }
    rewriteChildren(S);
  }

private:
  using Kind = ArgumentSource::Kind;

  static bool dependsOnHost(const Decl *Declared) {
    const auto *Memory = dyn_cast<Buffer>(Declared);
    return Memory ? Memory->Role == BufferKind::Temp : cast<Variable>(Declared)->isHostValue();
  }

  const IndexedParameter *find(const Decl *Named) const {
    const auto *Found =
        llvm::find_if(Indexed, [&](const IndexedParameter &Each) { return Each.Param == Named; });
    return Found == Indexed.end() ? nullptr : Found;
  }

  /// A new scalar parameter, made when it is first needed.
  const Expr *scalar(Kind What, const Buffer *Param) {
    for (const ArgumentSource &Each : Result.Sources)
      if (Each.What == What && Each.Old == Param)
        return B.ref(Each.New);
    const StringRef Suffix = What == Kind::PartCount  ? "parts"
                             : What == Kind::Position ? "part"
                                                      : "len";
    const std::string Name = freshName(compose("{}_{}", Param->Name, Suffix), [&](StringRef Tried) {
      const auto HasName = [&](const Decl *Named) { return Named->Name == Tried; };
      return llvm::any_of(namesOf(R), HasName) || llvm::any_of(Scalars, HasName);
    });
    Scalars.push_back(B.variable(Name, Type::U32, VariableKind::Scalar));
    Result.Sources.push_back({Scalars.back(), What, Param});
    return B.ref(Scalars.back());
  }

  /// The product of the extents ties the length to them. It serves only where they are plain, since
  /// the arithmetic of a shape does not wrap and that of a body does.
  const Expr *lengthOfPart(const Buffer *Param) {
    Param = find(Param)->SharedWith;
    const auto IsPlain = [](const Expr *Extent) { return isa<LiteralExpr, RefExpr>(Extent); };
    if (Param->Shape.empty() || !llvm::all_of(Param->Shape, IsPlain))
      return scalar(Kind::Length, Param);
    return productOf(rewriteInOrder(Param->Shape), B);
  }

  /// A declaration follows those that its shape or its definition mentions.
  void redeclare(const Decl *Named) {
    if (!Pending.erase(Named))
      return;
    if (const auto *Scalar = dyn_cast<Variable>(Named)) {
      if (Variable Draft = *Scalar; Draft.Role == VariableKind::Derived) {
        Draft.Init = rewriteExpr(Draft.Init);
        replace(Named, B.declare(Draft));
      }
      return;
    }
    const auto *Memory = cast<Buffer>(Named);
    const IndexedParameter *Own = find(Memory);
    if (Own && Own->SharedWith != Memory) {
      redeclare(Own->SharedWith);
      return replace(Memory, replacementOf(Own->SharedWith));
    }
    Buffer Draft = *Memory;
    ExprList Shape = rewriteInOrder(Memory->Shape);
    if (Own) {
      if (Own->How == Indexing::Flat)
        Shape = {productOf(Shape, B)};
      else if (Shape.empty())
        Shape = {lengthOfPart(Memory)};
      Shape.insert(Shape.begin(), scalar(Kind::PartCount, Memory));
      const bool IsWritten = llvm::any_of(Indexed, [&](const IndexedParameter &Each) {
        return Each.SharedWith == Memory && Each.Param->isWritable();
      });
      Draft = Buffer(Memory->Name, Memory->Ty, IsWritten ? BufferKind::InOut : BufferKind::In, {},
                     Memory->Loc);
      Draft.Binding = Memory->Binding;
    }
    Draft.Shape = Shape;
    replace(Memory, B.declare(Draft));
  }

  Access placeOf(const MemoryAccess &Use) const {
    const unsigned Mask = Use.Place.UncheckedMask << 1U;
    return {replacementOf(Use.Place.Target), static_cast<uint16_t>(Mask)};
  }

  ExprList operandsOf(const MemoryAccess &Use) {
    ExprList Operands = rewriteInOrder(Use.Site->operands());
    Operands.insert(Operands.begin(), scalar(Kind::Position, Use.Place.Target));
    return Operands;
  }

  const Routine &R;
  ArrayRef<IndexedParameter> Indexed;
  llvm::DenseSet<const Decl *> Pending;
  SmallVector<const Decl *> Scalars;
  IndexedRoutine Result;
};

} // namespace

IndexedRoutine indexParameters(const Routine &R, ArrayRef<const Expr *> Grid,
                               ArrayRef<IndexedParameter> Indexed, Builder &B) {
  return ParameterIndexer(R, Indexed, B).run(Grid);
}

} // namespace vyre
