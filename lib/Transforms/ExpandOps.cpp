// Leaves only operators that one SPIR-V instruction computes correctly for the operands it can
// meet. The others become calls of the library, inlined.
//   before: let q = a / b;        after: let q = select(b == 0, 4294967295, a / select(b == 0, 1,
//   b));

#include "Canonicalize.h"
#include "Inliner.h"
#include "Library.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <array>

namespace vyre {

/// Whether the operator table gives an instruction for an operator on a type.
static bool hasInstruction(Op Id, Type T) {
  // NOLINTBEGIN(readability-identifier-naming): these spell the columns of the table.
  constexpr bool None = false;
#define Core(Instruction) true
#define Glsl(Instruction) true
#define High(Instruction) true
#define FromTop(Instruction) true
  static constexpr std::array Table = {
#define VYRE_OP(Id, Name, Symbol, Precedence, Arity, Form, Operands, Traits, ...)                  \
  std::array{__VA_ARGS__},
#include "vyre/IR/Ops.def"
  };
#undef Core
#undef Glsl
#undef High
#undef FromTop
  // NOLINTEND(readability-identifier-naming)
  return Table[static_cast<size_t>(Id)][instructionColumn(T)];
}

/// The constant in every lane of an expression.
static std::optional<Int128> splatOf(const Expr *E) {
  return asInteger(isa<VectorExpr>(E) && E->operands().size() == 1 ? E->operand(0) : E);
}

static bool isNative(const OpExpr *E) {
  const Type T = E->operandType();
  const std::optional<Int128> Right = splatOf(E->operands().back());
  if (!hasInstruction(E->op(), T))
    return false;
  if (T.isInteger() && (E->op() == Op::Div || E->op() == Op::Rem))
    return Right && *Right != 0 && *Right != -1;
  if (E->info().Form == Signature::Shift)
    return Right && *Right >= 0 && *Right < T.bits();
  return T.bits() == 32 ||
         !llvm::is_contained({Op::Popcount, Op::Clz, Op::ReverseBits, Op::MulHigh}, E->op());
}

static bool isNative(const Expr *E) {
  if (const auto *Operation = dyn_cast<OpExpr>(E))
    return isNative(Operation);
  return !isa<CastExpr>(E) || !E->type().isInteger() || !E->operand(0)->type().isFloat();
}

namespace {

class Expander : public Rewriter {
public:
  explicit Expander(PassContext &Context)
      : Rewriter(Context.B), Diags(Context.Diags), Functions(Context.B.context()) {}

  const Expr *rewriteExpr(const Expr *E) override {
    E = rewriteOperands(E);
    if (isNative(E))
      return E;
    if (!E->type().isVector())
      return expand(E, ExprList(E->operands()));

    const auto Vectors =
        llvm::map_to_vector(E->operands(), [&](const Expr *V) { return B.once("vector", V); });
    ExprList Lanes;
    for (unsigned Lane = 0; Lane < E->type().lanes(); ++Lane)
      Lanes.push_back(expand(
          E, llvm::map_to_vector<4>(Vectors, [&](const Expr *V) { return B.lane(V, Lane); })));
    return B.vector(E->type(), Lanes);
  }

private:
  /// Computes one lane of E from scalar operands.
  const Expr *expand(const Expr *E, ExprList Operands) {
    const auto *Operation = dyn_cast<OpExpr>(E);
    // An f16 cannot hold the limits of the wider integers.
    if (!Operation && Operands[0]->type().bits() < 32)
      Operands[0] = B.cast(Type::F32, Operands[0]);
    const Type T = Operands[0]->type();
    if (Operands.back()->type() != T)
      Operands.back() = B.cast(T, Operands.back());

    const Function *Defined = Operation ? Functions.find(Operation->op(), T)
                                        : Functions.findConversion(T, E->type().scalar());
    if (!Defined) {
      Diags.error(E->loc(), "no device code computes '{}' on {}", Operation->op(), T)
          .fix("compute it in f32");
      return B.constant(E->type().scalar(), 0);
    }
    const Builder::PinnedLocation AtTheOperator(B, E->loc());
    return inlineCall(Defined, Operands, B, nullptr);
  }

  Diagnostics &Diags;
  Library Functions;
};

} // namespace

const Kernel *expandOps(const Kernel *K, PassContext &Context) {
  return Expander(Context).rewrite(K);
}

} // namespace vyre
