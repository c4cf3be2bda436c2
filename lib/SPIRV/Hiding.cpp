#include "Hiding.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::spirv {

bool isFloatArithmetic(const Expr *E) {
  const auto *Operation = dyn_cast<OpExpr>(E);
  return Operation && isDeviceFloat(E->type()) &&
         llvm::is_contained({Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Fma}, Operation->op());
}

bool comparesFloats(const Expr *E) {
  const auto *Operation = dyn_cast<OpExpr>(E);
  return Operation && isDeviceFloat(Operation->operandType()) &&
         llvm::is_contained({Op::Lt, Op::Le, Op::Gt, Op::Ge}, Operation->op());
}

bool roundsToF16(const Expr *E) {
  return isa<CastExpr>(E) && E->type().scalar() == Type::F16 && E->operand(0)->type().bits() > 8 &&
         E->operand(0)->type() != E->type();
}

Hiding::Hiding(const Kernel &K, const Target &Device) {
  bool Computes = false;
  bool Compares = false;
  bool Rounds = false;
  forEachExpr(K.Body, [&](const Expr *E) {
    Computes |= isFloatArithmetic(E);
    Compares |= comparesFloats(E);
    Rounds |= roundsToF16(E);
  });
  const bool MayBeMesa = !Device.hasNvidiaDriver();
  Constants = MayBeMesa && Computes;
  Opposites = Constants && !Device.has(Feature::PreserveSpecials32);
  Comparisons = Compares && !Device.has(Feature::PreserveSpecials32);
  SignExtensions = MayBeMesa;
  WorkgroupFences = Device.mayBeLavapipe();
  Roundings = Rounds;
}

} // namespace vyre::spirv
