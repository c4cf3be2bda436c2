#include "MatrixProduct.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

/// The two factors, if the loop does nothing but add their product to its one variable.
static std::optional<std::array<const Variable *, 2>> findFactors(const Contraction &Found) {
  if (Found.Carried.size() != 1 || Found.Operands.size() != 2 || Found.Step.empty() ||
      !isa<AssignStmt>(Found.Step.back()) ||
      !llvm::all_of(Found.Step.drop_back(), llvm::IsaPred<LetStmt>))
    return std::nullopt;
  const auto Resolve = [&](const Expr *E) {
    for (const Stmt *S : llvm::reverse(Found.Step.drop_back()))
      E = declaredBy(S) == asVariable(E) ? S->operand(0) : E;
    return E;
  };
  const Variable *Sum = Found.Carried[0];
  const Expr *Update = Resolve(Found.Step.back()->operand(0));
  const Expr *Product =
      asOp(Update, Op::Fma) && asVariable(Update->operand(2)) == Sum ? Update : nullptr;
  for (const size_t Side : {0, 1}) {
    if (!asOp(Update, Op::Add) || asVariable(Update->operand(Side)) != Sum)
      continue;
    const Expr *Term = Resolve(Update->operand(1 - Side));
    // Fast math may keep the digits that a narrow product rounds away.
    const bool IsWidened =
        isa<CastExpr>(Term) && Term->type().isFloat() && Term->operand(0)->type().isFloat();
    Product = asOp(IsWidened ? Resolve(Term->operand(0)) : Term, Op::Mul);
  }
  if (!Product || cast<AssignStmt>(Found.Step.back())->variable() != Sum)
    return std::nullopt;
  return std::array{asVariable(Resolve(Product->operand(0))),
                    asVariable(Resolve(Product->operand(1)))};
}

std::variant<MatrixProduct, std::string>
findMatrixProduct(const Kernel &K, const Contraction &Found, const Target &Device) {
  const auto Named = findFactors(Found);
  if (!Named || !llvm::is_contained(*Named, Found.Operands[0].Named) ||
      !llvm::is_contained(*Named, Found.Operands[1].Named))
    return "it does more than add up products";
  const Type Sum = Found.Carried[0]->Ty;
  if (Sum.isFloat() && !K.FastMath)
    return "they would change how the sum is rounded; allow that with '@fast_math'";

  MatrixProduct Product;
  for (auto [Factor, Operand] : llvm::zip(Product.Factors, Found.Operands)) {
    Factor = Found.resolve(Operand.Value);
    if (isa<CastExpr>(Factor) && Factor->type() == Sum &&
        Factor->operand(0)->type().isFloat() == Sum.isFloat())
      Factor = Factor->operand(0);
  }
  const Type Narrow = Product.Factors[0]->type();
  const MatrixShape *Best = nullptr;
  for (const MatrixShape &Shape : Device.MatrixShapes)
    if (Shape.Operand == Narrow && (Narrow != Type::BF16 || Device.has(Feature::BFloat16Matrix)) &&
        Shape.Accumulator == Sum && Narrow.bytes() <= 2 &&
        (!Best || Shape.M * Shape.N * Shape.K > Best->M * Best->N * Best->K))
      Best = &Shape;
  if (!Best || Product.Factors[1]->type() != Narrow || !Device.has(Feature::CooperativeMatrix) ||
      Device.SubgroupSize == 0)
    return compose("the target has none that sums products of {} and {} in {}", Narrow,
                   Product.Factors[1]->type(), Sum);
  Product.Shape = *Best;
  return Product;
}

} // namespace vyre
