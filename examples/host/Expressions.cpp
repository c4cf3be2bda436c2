// Every operator that the compiler generates is here, and the commonest of those that a program's
// own pipeline may use.

#include "Expressions.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <stdexcept>

using std::runtime_error;
using std::string;

[[noreturn]] static void unsupported(const Json &Expression) {
  throw runtime_error("this host cannot compute " + Expression.dump() + "; use vyre-run");
}

static Int128 ceilRoot(Int128 Radicand, Int128 Degree) {
  for (Int128 Root = 0;; ++Root) {
    Int128 Power = 1;
    for (Int128 Step = 0; Step < Degree; ++Step)
      Power *= Root;
    if (Power >= Radicand)
      return Root;
  }
}

// clang-format off
template <typename T>
static std::optional<bool> compare(const string &Op, T Left, T Right) {
  if (Op == "eq") return Left == Right;
  if (Op == "ne") return Left != Right;
  if (Op == "lt") return Left <  Right;
  if (Op == "le") return Left <= Right;
  if (Op == "gt") return Left >  Right;
  if (Op == "ge") return Left >= Right;
  return std::nullopt;
}

/// An operator with one operand has it on both sides.
static std::optional<Int128> onIntegers(const string &Op, Int128 Left, Int128 Right, int Bits) {
  Int128 Exact = 0;
  const bool IsShift = Right >= 0 && Right < 64;
  if (Op == "add" && !__builtin_add_overflow(Left, Right, &Exact)) return Exact;
  if (Op == "sub" && !__builtin_sub_overflow(Left, Right, &Exact)) return Exact;
  if (Op == "mul" && !__builtin_mul_overflow(Left, Right, &Exact)) return Exact;
  if (Op == "shl" && IsShift && !__builtin_mul_overflow(Left, Int128{1} << Right, &Exact)) return Exact;
  if (Op == "shr" && IsShift)    return Left >> Right;
  if (Op == "div" && Right != 0) return Left / Right;
  if (Op == "rem" && Right != 0) return Left % Right;
  if (Op == "and" || Op == "logical_and") return Left & Right;
  if (Op == "or"  || Op == "logical_or")  return Left | Right;
  if (Op == "xor") return Left ^ Right;
  if (Op == "min") return std::min(Left, Right);
  if (Op == "max") return std::max(Left, Right);
  if (Op == "neg") return -Left;
  if (Op == "not") return 1 - Left;
  if (Op == "clz" && Left >= 0 && Left >> Bits == 0) return std::countl_zero(static_cast<uint64_t>(Left)) - (64 - Bits);
  if (Op == "ceil_root" && Left <= UINT32_MAX && Right >= 1 && Right <= 3) return ceilRoot(Left, Right);
  return std::nullopt;
}

static std::optional<double> onFloats(const string &Op, double Left, double Right) {
  if (Op == "add") return Left + Right;
  if (Op == "sub") return Left - Right;
  if (Op == "mul") return Left * Right;
  if (Op == "div") return Left / Right;
  if (Op == "neg") return -Left;
  return std::nullopt;
}
// clang-format on

static Number compute(const Json &Expression, const Values &Known, bool Wraps);

static Number applyOperator(const Json &Expression, const Values &Known, bool Wraps) {
  const string Op = Expression.at("op");
  const Json &Args = Expression.at("args");
  const Number Left = compute(Args.at(0), Known, Wraps);
  if (Op == "select")
    return compute(Args.at(Left.Whole != 0 ? 1 : 2), Known, Wraps);
  const Number Right = Args.size() == 1 ? Left : compute(Args[1], Known, Wraps);
  if (const std::optional<bool> Truth = Left.isFloat() ? compare(Op, Left.Real, Right.Real)
                                                       : compare(Op, Left.Whole, Right.Whole))
    return {"bool", *Truth ? 1 : 0};

  if (Left.isFloat()) {
    const std::optional<double> Result = onFloats(Op, Left.Real, Right.Real);
    if (!Result)
      unsupported(Expression);
    return Data::of({Left.Type, 0, *Result}).at(0);
  }
  const int Bits = 8 * static_cast<int>(bytesOf(Left.Type));
  const bool WrapsCount = Wraps && (Op == "shl" || Op == "shr");
  const std::optional<Int128> Result =
      onIntegers(Op, Left.Whole, WrapsCount ? Right.Whole & (Bits - 1) : Right.Whole, Bits);
  if (!Result)
    unsupported(Expression);
  const Number Exact = {Left.Type, *Result};
  return Wraps ? Exact.wrapped() : Exact;
}

static Number compute(const Json &Expression, const Values &Known, bool Wraps) {
  if (Expression.is_boolean())
    return {"bool", Expression.get<bool>() ? 1 : 0};
  if (Expression.is_number_unsigned())
    return {"u32", Expression.get<uint64_t>()};
  if (Expression.is_string())
    return lookUp(Known, Expression).at(0);
  // This host is the only rank of its job.
  if (Expression.contains("id"))
    return {"u32", Expression["id"] == "rank_count" ? 1 : 0};
  if (Expression.contains("len"))
    return {"u32", lookUp(Known, Expression["len"]).size()};
  if (Expression.contains("const")) {
    const Json &Text = Expression["const"];
    return Data::parse(Expression.at("type"), Text.is_string() ? Text.get<string>() : Text.dump())
        .at(0);
  }
  if (Expression.contains("load") && Expression.at("index").size() == 1)
    return lookUp(Known, Expression["load"]).at(compute(Expression["index"][0], Known, true).Whole);
  if (Expression.contains("op"))
    return applyOperator(Expression, Known, Wraps);
  if (!Expression.contains("cast"))
    unsupported(Expression);

  const Number From = compute(Expression.at("value"), Known, Wraps);
  const Number To = {Expression["cast"], From.Whole};
  if (To.isFloat() || From.isFloat() || To.Type == "bool")
    unsupported(Expression);
  return Wraps ? To.wrapped() : To;
}

Number evaluate(const Json &Expression, const Values &Known) {
  return compute(Expression, Known, /*Wraps=*/true);
}

Number evaluateExactly(const Json &Expression, const Values &Known) {
  Number Result = compute(Expression, Known, /*Wraps=*/false);
  if (Result.wrapped().Whole != Result.Whole)
    throw runtime_error(Expression.dump() + " does not fit " + Result.Type + "; use other sizes");
  return Result;
}

uint32_t evaluateCount(const Json &Expression, const Values &Known) {
  const Int128 Count = evaluateExactly(Expression, Known).Whole;
  if (Count < 0 || Count > UINT32_MAX)
    throw runtime_error(Expression.dump() + " does not fit u32; use other sizes");
  return static_cast<uint32_t>(Count);
}

size_t evaluateLength(const Json &Shape, const Values &Known) {
  size_t Length = 1;
  for (const Json &Extent : Shape) {
    Length *= evaluateCount(Extent, Known);
    if (Length > UINT32_MAX)
      throw runtime_error("the shape " + Shape.dump() + " has 2^32 elements or more");
  }
  return Length;
}
