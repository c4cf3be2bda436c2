#include "Interpreter/Operators.h"

#include "vyre/IR/Evaluate.h"
#include "vyre/Support/Text.h"

#include "llvm/ADT/Sequence.h"

#include <gtest/gtest.h>

#include <cmath>

namespace vyre::interp {
namespace {

std::vector<Cell> edgesOf(Type T) {
  if (T.isBool())
    return {0, 1};
  const Cell Top = Cell{1} << (T.bits() - 1);
  std::vector<Cell> Edges;
  // For floats these are zeros, subnormals, and NaNs with a payload and either sign.
  for (const Cell Bits : {Cell{0}, Cell{1}, Top - 1, Top, Top + 1, ~Cell{0}})
    Edges.push_back(Value::fromBits(T, Bits).bits());
  if (T.isFloat())
    for (const double Number : {1.0, -1.5, 0.1, 3e38, 1e-38, 1 + 0x1p-23, HUGE_VAL, -HUGE_VAL})
      Edges.push_back(Value::fromDouble(T, Number).bits());
  else
    for (const int64_t Number : {-7L, 3L, 31L, 32L, 33L, 64L, 16777217L, 0x1000001000000001L})
      Edges.push_back(Value::fromInteger(T, Number).bits());
  return Edges;
}

/// Gives every combination of edge values to one member.
void expectSameAsEvaluate(Op Id, ArrayRef<Type> Types) {
  std::vector<std::vector<Cell>> Columns(Types.size());
  size_t Count = 1;
  for (const Type T : Types)
    Count *= edgesOf(T).size();
  SmallVector<Operand> Operands;
  for (size_t Index = 0, Period = 1; Index < Types.size(); ++Index) {
    const std::vector<Cell> Edges = edgesOf(Types[Index]);
    for (size_t Member = 0; Member < Count; ++Member)
      Columns[Index].push_back(Edges[Member / Period % Edges.size()]);
    Period *= Edges.size();
    Operands.push_back({Types[Index], Columns[Index].data()});
  }

  std::vector<Cell> Results(Count);
  applyOp(Id, Operands, Results.data(), llvm::to_vector(llvm::seq<uint32_t>(Count)));
  for (size_t Member = 0; Member < Count; ++Member) {
    SmallVector<Value> Values;
    for (const Operand &Each : Operands)
      Values.push_back(Value::fromBits(Each.Scalar, Each.Column[Member]));
    ASSERT_EQ(Results[Member], evaluate(Id, Values).bits())
        << compose("'{}' on {} {} ... {}", Id, Types[0], Values.front(), Values.back());
  }
}

TEST(Operators, AgreeWithEvaluateAtTheEdges) {
  for (const OpInfo &Info : allOps())
    for (const Type T : Type::scalars()) {
      if (!contains(Info.Operands, T) || Info.isConvergent())
        continue;
      SmallVector<Type> Types(Info.Arity, T);
      if (Info.Form == Signature::Select)
        Types[0] = Type::Bool;
      expectSameAsEvaluate(Info.Id, Types);
      if (Info.Form == Signature::Shift)
        for (const Type Count : {Type::I8, Type::U64})
          expectSameAsEvaluate(Info.Id, {T, Count});
    }
}

TEST(Operators, CastsAgreeWithConvertAtTheEdges) {
  for (const Type From : Type::scalars())
    for (const Type To : Type::scalars())
      for (const Cell Edge : edgesOf(From)) {
        Cell Result = 0;
        applyCast({From, &Edge}, To, &Result, 0U);
        const Value Given = Value::fromBits(From, Edge);
        ASSERT_EQ(Result, convert(Given, To).bits()) << compose("{} {} to {}", From, Given, To);
      }
}

} // namespace
} // namespace vyre::interp
