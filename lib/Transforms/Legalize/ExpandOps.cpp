// Leaves only operators that one SPIR-V instruction computes correctly for the operands it can
// meet. The others become calls of the library, inlined. What a 16-bit float cannot do is done in
// f32 and rounded once, and of bf16 only the bits are left.
//   before: let q = a / b;
//   after:  let q = select(b == 0, 4294967295, a / select(b == 0, 1, b));

#include "Library.h"
#include "Normalize/Inliner.h"
#include "vyre/Transforms/Scalar/Canonicalize.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <array>
#include <cmath>

namespace vyre {

/// Whether the operator table gives an instruction for an operator on a type.
static bool hasInstruction(Op Id, Type T) {
  // NOLINTBEGIN(readability-identifier-naming): these spell the columns of the table.
  constexpr bool None = false;
#define Core(Instruction) true
#define Glsl(Instruction) true
#define High(Instruction) true
#define FromTop(Instruction) true
#define Group(Instruction) true
  static constexpr std::array Table = {
#define VYRE_OP(Id, Name, Symbol, Precedence, Arity, Form, Operands, Traits, ...)                  \
  std::array{__VA_ARGS__},
#include "vyre/IR/Ops.def"
  };
#undef Core
#undef Glsl
#undef High
#undef FromTop
#undef Group
  // NOLINTEND(readability-identifier-naming)
  return Table[static_cast<size_t>(Id)][instructionColumn(T)];
}

/// The constant in every lane of an expression.
static std::optional<Value> splatOf(const Expr *E) {
  return asLiteral(isa<VectorExpr>(E) && E->operands().size() == 1 ? E->operand(0) : E);
}

static bool isDoneInF32(Op Id, Type T) {
  if (T.scalar() == Type::BF16)
    return Id != Op::Select && Id != Op::SubgroupShuffle;
  // The table lists the roots and the transcendental functions together.
  const bool IsInexact = Id == Op::Div || (Id >= Op::Sqrt && Id <= Op::Tanh);
  return T.scalar() == Type::F16 && IsInexact;
}

static bool isNativeOnIntegers(Op Id, Type T, std::optional<Value> Right) {
  if (Id == Op::Div || Id == Op::Rem)
    return Right && Right->asInteger() != 0 && Right->asInteger() != -1;
  if (infoOf(Id).Form == Signature::Shift)
    return Right && Right->asInteger() >= 0 && Right->asInteger() < T.bits();
  return T.bits() == 32 ||
         !llvm::is_contained({Op::Popcount, Op::Clz, Op::ReverseBits, Op::MulHigh}, Id);
}

/// Whether a division by a constant needs no help.
static bool dividesNatively(double Divisor, const Target &Device) {
  int Exponent = 0;
  const bool IsPowerOfTwo = std::abs(std::frexp(Divisor, &Exponent)) == 0.5;
  // Vulkan promises nothing for a divisor whose reciprocal is subnormal.
  return std::abs(Divisor) <= 0x1p126 && (IsPowerOfTwo || !Device.has(Feature::FastReciprocal));
}

static bool isNativeCast(Type From, Type To) {
  if (From == To)
    return true;
  if (From == Type::BF16 || To == Type::BF16)
    return false;
  // Drivers go from f64 to f16 by way of f32, which rounds twice.
  return !(From.isFloat() && To.isInteger()) && !(From == Type::F64 && To == Type::F16);
}

/// A square or a cube is one or two products, where the general power takes a hundred steps.
static std::optional<StringRef> nameOfSmallPower(Op Id, const Expr *Exponent) {
  const std::optional<Value> Constant = Id == Op::Pow ? asLiteral(Exponent) : std::nullopt;
  if (!Constant || (Constant->asDouble() != 2 && Constant->asDouble() != 3))
    return std::nullopt;
  return Constant->asDouble() == 2 ? "square" : "cube";
}

namespace {

class Expander : public Rewriter {
public:
  Expander(Builder &B, const Target &Device, bool FastMath)
      : Rewriter(B), Device(Device), Functions(B.context(), Device), FastMath(FastMath) {}

  const Expr *rewriteExpr(const Expr *E) override {
    E = rewriteOperands(E);
    if (isNative(E))
      return E;
    const Builder::PinnedLocation AtTheOperator(B, E->loc());
    if (!E->type().isVector())
      return expandLane(E, ExprList(E->operands()));

    const auto Vectors =
        llvm::map_to_vector(E->operands(), [&](const Expr *V) { return B.once("vector", V); });
    ExprList Lanes;
    for (unsigned Lane = 0; Lane < E->type().lanes(); ++Lane)
      Lanes.push_back(expandLane(
          E, llvm::map_to_vector<4>(Vectors, [&](const Expr *V) { return B.lane(V, Lane); })));
    return B.vector(E->type(), Lanes);
  }

private:
  bool isNative(const Expr *E) const {
    if (const auto *Operation = dyn_cast<OpExpr>(E))
      return isNative(Operation->op(), E->operands());
    return !isa<CastExpr>(E) || isNativeCast(E->operand(0)->type().scalar(), E->type().scalar());
  }

  bool isNative(Op Id, ArrayRef<const Expr *> Operands) const {
    const Type T = Operands[infoOf(Id).typedOperand()]->type().scalar();
    const std::optional<Value> Right = splatOf(Operands.back());
    if (!hasInstruction(Id, T) || isDoneInF32(Id, T))
      return false;
    if (T.isInteger() && !infoOf(Id).isConvergent())
      return isNativeOnIntegers(Id, T, Right);
    if (T == Type::F32 && Id == Op::Div)
      return FastMath || (Right && dividesNatively(Right->asDouble(), Device));
    // Lavapipe takes every f64 above 2^24 for a whole number when it truncates.
    if (Id == Op::Trunc)
      return T != Type::F64;
    return Id != Op::Exp2 || (T == Type::F32 && exp2KeepsNan(Device));
  }

  /// Computes one lane of E from scalar operands.
  const Expr *expandLane(const Expr *E, const ExprList &Operands) {
    const auto *Operation = dyn_cast<OpExpr>(E);
    return Operation ? apply(Operation->op(), Operands) : convert(E->type().scalar(), Operands[0]);
  }

  const Expr *apply(Op Id, ExprList Operands) {
    const Type T = Operands[0]->type();
    if (isDoneInF32(Id, T)) {
      for (const Expr *&Operand : Operands)
        Operand = B.once("wide", convert(Type::F32, Operand));
      const Expr *Result = apply(Id, Operands);
      return Result->type().isBool() ? Result : convert(T, Result);
    }
    if (isNative(Id, Operands))
      return B.op(Id, Operands);
    if (Id == Op::Div && T == Type::F32 && Device.has(Feature::FastReciprocal))
      return call(Functions.get("div_by_reciprocal", T), Operands);
    if (const std::optional<StringRef> Name = nameOfSmallPower(Id, Operands.back()))
      return call(Functions.get(*Name, T), Operands[0]);
    // The library takes a shift count at the type of what is shifted.
    Operands.back() = convert(T, Operands.back());
    return call(Functions.get(spelling(Id), T), Operands);
  }

  const Expr *convert(Type To, const Expr *Number) {
    const Type From = Number->type();
    if (isNativeCast(From, To))
      return From == To ? Number : B.cast(To, Number);
    if (From == Type::BF16)
      return convert(To, call(Functions.get("from_bf16", Type::F32), Number));
    if (From.bits() < 32 || From.isBool())
      return convert(To, B.cast(Type::F32, Number));
    if (To.isInteger())
      return call(Functions.get(To.bits() == 64 ? "to_wide_integer" : "to_integer", From, To),
                  Number);
    if (From != Type::F32)
      return convert(To, call(Functions.get("round_to_odd", From), Number));
    return call(Functions.get("to_bf16", From), Number);
  }

  const Expr *call(const Function *Callee, ArrayRef<const Expr *> Arguments) {
    return inlineCall(Callee, Arguments, B);
  }

  const Target &Device;
  Library Functions;
  bool FastMath;
};

} // namespace

const Kernel *expandOps(const Kernel *K, PassContext &Context) {
  return Expander(Context.B, Context.Device, K->FastMath).rewrite(K);
}

} // namespace vyre
