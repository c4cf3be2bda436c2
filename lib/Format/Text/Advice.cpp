#include "Advice.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"

#include <array>
#include <cmath>

namespace vyre::text {

static Diagnostic &advise(const SourceFile &File, Location Loc, std::string Message) {
  return File.Options.Advice->emplace_back(
      Diagnostic{Severity::Warning, Loc, std::move(Message), {}});
}

static bool mentionsName(ArrayRef<Token> Written) {
  return llvm::any_of(
      Written, [](const Token &Each) { return Each.What == Token::Name && !Each.is("nan"); });
}

/// Whether an expression would be signed if -D made a constant negative.
static bool isTypedByConstant(const Expr *E, const SourceFile &File) {
  const auto Follows = [&](const Expr *Operand) {
    return isa<LiteralExpr>(Operand) || isTypedByConstant(Operand, File);
  };
  // The size bounds the walk, since constants share their parts.
  constexpr unsigned LargestWalked = 100;
  return File.TypedByConstants.contains(asVariable(E)) ||
         (isa<OpExpr>(E) && E->summary().Size <= LargestWalked &&
          llvm::all_of(E->operands(), Follows));
}

void noteInferredType(const Decl *Named, const Term &Init, ArrayRef<Token> Written,
                      SourceFile &File) {
  if (Init.Open ? mentionsName(Written) : isTypedByConstant(Init.Typed, File))
    File.TypedByConstants.insert(Named);
}

/// The value of an operand that no constant has a part in, since -D may change one.
static std::optional<Value> asWrittenLiteral(const Expr *Operand, ArrayRef<Token> Written) {
  return mentionsName(Written) ? std::nullopt : asLiteral(Operand);
}

/// The narrowest type that is known to hold an integer.
static Type narrowestTypeOf(const Expr *E) {
  const Type From = isa<CastExpr>(E) ? E->operand(0)->type() : Type::Invalid;
  return From.isInteger() && E->type().holds(From.minimum()) && E->type().holds(From.maximum())
             ? narrowestTypeOf(E->operand(0))
             : E->type();
}

/// Whether a type may have come from a `type` of the program, which -D may change.
static bool mayBeAlias(Type T, SourceFile &File) {
  for (const Namespace &Space : File.Imports.namespaces())
    for (const auto &Entry : Space.Types)
      if (const auto *Aliased = std::get_if<SourceType>(&Entry.second->Result);
          Aliased && !Space.IsStandard && Aliased->plain().scalar() == T)
        return true;
  return false;
}

static bool compares(Op Id, Int128 Left, Int128 Right) {
  return Left < Right    ? Id == Op::Lt || Id == Op::Le || Id == Op::Ne
         : Left == Right ? Id == Op::Eq || Id == Op::Le || Id == Op::Ge
                         : Id == Op::Gt || Id == Op::Ge || Id == Op::Ne;
}

static void adviseOnBound(const OpExpr *E, size_t Varying, Int128 Bound, SourceFile &File) {
  const Expr *Operand = E->operand(Varying);
  const Type Holder = narrowestTypeOf(Operand);
  const auto TruthAt = [&](Int128 Number) {
    return Varying == 0 ? compares(E->op(), Number, Bound) : compares(E->op(), Bound, Number);
  };
  const bool Truth = TruthAt(Holder.minimum());
  if (TruthAt(Holder.maximum()) != Truth || (Holder.holds(Bound) && TruthAt(Bound) != Truth) ||
      mayBeAlias(Holder, File) || isTypedByConstant(Operand, File))
    return;
  const bool IsAboutSign = Holder.isUnsigned() && Bound <= 0;
  advise(File, E->loc(),
         compose("this comparison is always {}, since {} values {}", Truth ? "true" : "false",
                 Holder,
                 IsAboutSign ? "are never negative"
                             : compose("lie from {} to {}", Holder.minimum(), Holder.maximum())))
      .fix("{}",
           IsAboutSign && asOp(Operand, Op::Sub)
               ? "a difference wraps, so compare its two sides, or convert them with 'i32(...)'"
           : IsAboutSign ? "use a signed type, or leave the test out"
                         : "compute in a wider type, or leave the test out");
}

void adviseOnComparison(const Expr *Compared, ArrayRef<Token> Left, ArrayRef<Token> Right,
                        SourceFile &File) {
  const auto *E = dyn_cast<OpExpr>(Compared);
  if (!File.Options.Advice || !E || !E->info().isComparison() ||
      E->operand(0)->type() != E->operand(1)->type() || E->type().isVector())
    return;
  const std::array Bounds = {asWrittenLiteral(E->operand(0), Left),
                             asWrittenLiteral(E->operand(1), Right)};
  const Type Shared = E->operandType();
  if (Shared.isInteger() && asVariable(E->operand(0)) && isSameTree(E->operand(0), E->operand(1)) &&
      !mayBeAlias(Shared, File))
    advise(File, E->loc(),
           compose("this comparison is always {}, since both sides are the same",
                   compares(E->op(), 0, 0) ? "true" : "false"))
        .fix("check the names");
  for (const auto [Side, Bound] : llvm::enumerate(Bounds)) {
    if (!Bound || isa<LiteralExpr>(E->operand(1 - Side)))
      continue;
    if (Shared.isInteger())
      adviseOnBound(E, 1 - Side, Bound->asInteger(), File);
    else if (Shared.isFloat() && std::isnan(Bound->asDouble()))
      advise(File, E->loc(),
             compose("this comparison is always {}, since a NaN is unordered with every value",
                     E->op() == Op::Ne ? "true" : "false"))
          .fix("write 'is_nan(x)'");
  }
}

namespace {

struct WrittenParameter {
  Token Name;
  bool IsSuppliedBuffer;
  /// The names in its shape, or the empty name for `T[]`.
  SmallVector<std::string, 2> Extents = {};
};

/// The parameters of a routine, and the names that its tokens mention.
struct RoutineText {
  SmallVector<WrittenParameter> Params;
  llvm::StringMap<unsigned> Mentions;
};

} // namespace

/// `At` is the parenthesis before the parameters of a routine that has no syntax error.
static RoutineText scanRoutine(ArrayRef<Token> Tokens, size_t At) {
  RoutineText Found;
  bool InHeader = true;
  bool InShape = false;
  for (int Depth = 0; Tokens[At].What != Token::End; ++At) {
    const Token &Next = Tokens[At];
    Depth += llvm::is_contained({"(", "[", "{"}, Next.Text)   ? 1
             : llvm::is_contained({")", "]", "}"}, Next.Text) ? -1
                                                              : 0;
    // An empty body is plainly unfinished.
    if (Depth == 0 && Next.is("}"))
      return Tokens[At - 1].is("{") ? RoutineText() : Found;
    InHeader &= Depth > 0;
    InShape = InHeader && Depth > 1 && !Found.Params.empty() && (InShape || Next.is("["));
    if (InShape && Next.is("[") && Tokens[At + 1].is("]"))
      Found.Params.back().Extents.emplace_back();
    if (Next.What != Token::Name || Tokens[At - 1].is("."))
      continue;
    if (InHeader && Depth == 1 && Tokens[At + 1].is(":")) {
      Found.Params.push_back(
          {Next, Tokens[At - 1].What == Token::Name && !Tokens[At - 1].is("out")});
      continue;
    }
    ++Found.Mentions[Next.value()];
    if (InShape)
      Found.Params.back().Extents.push_back(Next.value());
  }
  return Found;
}

static void adviseOnParameters(const RoutineText &Found, const Namespace &Space,
                               const SourceFile &File) {
  // A buffer is of use if it is the only one to give a size that is.
  llvm::StringSet<> Given;
  for (const WrittenParameter &Param : Found.Params) {
    Given.insert(Param.Name.value());
    if (Param.IsSuppliedBuffer && Found.Mentions.contains(Param.Name.value()))
      Given.insert(Param.Extents.begin(), Param.Extents.end());
  }
  for (const WrittenParameter &Param : Found.Params) {
    const std::string Name = Param.Name.value();
    // A field of a struct, as vyre-opt prints it, has a dot.
    if (Name.starts_with('_') || StringRef(Name).contains('.') || Found.Mentions.contains(Name))
      continue;
    bool GivesSize = false;
    for (const std::string &Size : Param.Extents)
      GivesSize |= Param.IsSuppliedBuffer && !Space.Constants.contains(Size) &&
                   Found.Mentions.lookup(Size) != llvm::count(Param.Extents, Size) &&
                   Given.insert(Size).second;
    if (!GivesSize)
      advise(File, Param.Name.loc(), compose("parameter '{}' is never used", Name))
          .fix("use it, remove it, or call it '_{}'", Name);
  }
}

void adviseOnParameters(SourceFile &File) {
  for (const auto &[Begin, Item] : File.Items) {
    const size_t Index = File.Imports.fileOf(Begin);
    const Namespace &Space = File.Imports.namespaceOf(Index);
    if (!File.keywordOf(Item).startsRoutine() || Space.IsStandard || File.Lenient.contains(Index))
      continue;
    // The passes name the kernels that they make `k.part` and `k+next`.
    if (File.Tokens[Item.NameAt].value().find_first_of(".+") != std::string::npos)
      continue;
    const auto List = File.Generics.find(Begin);
    const size_t Open = List == File.Generics.end() ? Item.NameAt + 1 : List->second.End;
    if (File.Tokens[Open].is("("))
      adviseOnParameters(scanRoutine(File.Tokens, Open), Space, File);
  }
}

} // namespace vyre::text
