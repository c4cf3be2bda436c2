// The sizes, buffers and expressions of a loop nest.

#include "NestWriter.h"
#include "Values.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace vyre::fuzz {

NestWriter::NestWriter(uint64_t Seed) : R(Seed) {
  T = R.percent(75) ? R.pick<Type>({Type::F32, Type::F32, Type::U32, Type::I32})
                    : R.pick<Type>({Type::F16, Type::BF16, Type::F64, Type::U8, Type::I8, Type::I16,
                                    Type::U64, Type::I64});
  Stored = R.percent(80)  ? T
           : T.isFloat()  ? R.pick<Type>({Type::F16, Type::BF16})
           : T.isSigned() ? R.pick<Type>({Type::I8, Type::I16})
                          : R.pick<Type>({Type::U8, Type::U16});
  if (R.percent(6))
    Stored = T = T.withLanes(R.pick({2, 3, 4}));
  FastMath = T == Type::F32 && R.percent(IsTame ? 60 : 20);
  chooseSizes();
}

/// Around the widths of vectors, teams and tiles, with a product that is quick to interpret.
void NestWriter::chooseSizes() {
  const uint64_t Budget = R.pick({200, 600, 2000});
  uint64_t Product = 0;
  do {
    Product = 1;
    Sizes.clear();
    for (const char *Name : {"h", "w", "d"}) {
      const uint32_t Tile = 4U << R.below(R.pick({2, 5, 8}));
      const uint32_t Count = R.percent(1)    ? 0
                             : R.percent(45) ? R.pick({1, 1, 2, 3, 3, 6, 12})
                                             : Tile + R.pick({-1, 0, 0, 1, 2});
      Sizes.push_back({Count > 0 && R.percent(12) ? std::to_string(Count) : Name, Count});
      Product *= std::max(Count, 1U);
    }
  } while (Product > Budget || Product < Budget / 16);
}

/// Floats have mixed magnitudes, which show any change of order. Under `@fast_math` they are small
/// whole numbers, which show none.
std::string NestWriter::randomData(uint64_t Count) {
  const bool HasOddities = R.percent(20);
  const auto Draw = [&]() -> std::string {
    if (FastMath)
      return std::to_string(R.between(-3, 3));
    if (!Stored.isFloat())
      return toString(randomValue(Stored.scalar(), R));
    if (HasOddities && R.percent(10))
      return R.pick({"nan", "inf", "-inf", "-0.0", "-0.0"});
    const int Digits = R.between(-4000, 4000);
    const int Scale = T.scalar() == Type::F16 ? -6 : R.between(-12, Stored == Type::F16 ? 3 : 12);
    return toString(Value::fromDouble(Stored.scalar(), std::ldexp(Digits, Scale)));
  };
  // Few values make ties.
  std::vector<std::string> Few(R.percent(35) ? R.between(1, 5) : 0), All(Count * Stored.lanes());
  std::ranges::generate(Few, Draw);
  std::ranges::generate(All, [&] { return Few.empty() ? Draw() : R.pick(Few); });
  return "[" + llvm::join(All, ",") + "]";
}

NestWriter::Tensor NestWriter::declare(StringRef Role, Type Element, ArrayRef<Index> Dimensions) {
  Tensor Made{fresh(Role == "in" ? "x" : "y"), Element, {Dimensions.begin(), Dimensions.end()}};
  if (Dimensions.empty())
    Made.Dimensions.push_back({"0", {"1", 1}});
  for (unsigned Swaps = R.pick({0, 0, 1, 2}); Swaps > 0; --Swaps)
    std::swap(Made.Dimensions.back(), Made.Dimensions[R.below(Made.Dimensions.size())]);
  Made.IsFlat = R.percent(25);
  SmallVector<std::string> Shape;
  uint64_t Length = 1;
  for (const Index &Each : Made.Dimensions) {
    Shape.push_back(Each.Below.Text);
    Length *= Each.Below.Count;
  }
  if (Made.IsFlat && Role == "in" && R.percent(30))
    Shape.clear();
  Params.push_back(compose("{} {}: {}[{}]", Role, Made.Name, Element,
                           llvm::join(Shape, Made.IsFlat && R.percent(50) ? " * " : ", ")));
  if (Role != "out")
    Inputs.push_back({Made.Name, randomData(Length)});
  return Made;
}

/// Now and then it lacks a counter, so that iterations meet in it.
NestWriter::Tensor NestWriter::newResult(Type Element) {
  SmallVector<Index> Dimensions;
  for (const Index &Each : Here.Indices)
    if (Each.IsId || IsTame || R.percent(90))
      Dimensions.push_back(Each);
  if (Dimensions.size() > 1 && !Dimensions.end()[-2].IsId && R.percent(30))
    Dimensions.erase(Dimensions.end() - 2);
  return declare(Element == Stored && R.percent(30) ? "inout" : "out", Element, Dimensions);
}

NestWriter::Tensor NestWriter::anyResult() {
  if (Results.empty() || R.percent(45))
    return Results.emplace_back(newResult(T));
  return R.pick(Results);
}

/// An index that may be out of bounds, or no longer follows the counter.
std::string NestWriter::near(const Index &At, bool StaysInside) {
  if (R.percent(10))
    return compose("{} % {}", R.pick(Here.Counts), At.Below.Text);
  if (!StaysInside && !Here.Indices.empty() && R.percent(25))
    return compose("{} + {}", At.Name, R.pick(Here.Indices).Name);
  const char *Form =
      StaysInside || R.percent(55)
          ? R.pick({"min(# + 1, $ - 1)", "max(#, 1) - 1", "u32(clamp(i32(#) - 2, 0, i32($) - 1))",
                    "(# + 1) % $", "$ - 1 - #", "# / 2", "# * 7 % $", "select(# > 0, # - 1, 0)",
                    "0"})
          : R.pick({"# + 1", "# - 1", "# + 2", "# + 4", "# * 2", "# * 2 + 1", "# + s", "# + $ / 2",
                    "# * 2147483648"});
  std::string Text;
  for (const char Letter : StringRef(Form))
    Text += Letter == '#' ? At.Name : Letter == '$' ? At.Below.Text : std::string(1, Letter);
  return Text;
}

std::string NestWriter::element(const Tensor &Of, unsigned Irregularity) {
  const bool IsResult = Of.Name.front() == 'y';
  SmallVector<std::string> Indices;
  std::string Flat;
  for (const Index &Dimension : Of.Dimensions) {
    const Index *At = nullptr;
    for (const Index &Each : Here.Indices)
      if (Each.Name == Dimension.Name ||
          (Each.Below.Text == Dimension.Below.Text && (!At || At->Name != Dimension.Name)))
        At = &Each;
    // A flat index that leaves its row would reach that of another invocation.
    const bool MayStray = !IsResult || !Dimension.IsId;
    Indices.push_back(!At                                   ? "0"
                      : MayStray && R.percent(Irregularity) ? near(*At, IsResult && Of.IsFlat)
                                                            : At->Name);
    Flat = Flat.empty() ? Indices.back()
                        : compose("({}) * {} + ({})", Flat, Dimension.Below.Text, Indices.back());
  }
  if (!Of.IsFlat && R.percent(4))
    Indices.back() = compose("{}({})", R.pick({"i32", "u64", "i64"}), Indices.back());
  return compose("{}[{}]", Of.Name, Of.IsFlat ? Flat : llvm::join(Indices, ", "));
}

std::string NestWriter::load() {
  if (!Results.empty() && R.percent(IsTame ? 1 : 8))
    return reusable(element(R.pick(Results), 20));
  const auto Moves = [&](const Tensor &Each) {
    return Here.Indices.empty() || llvm::any_of(Each.Dimensions, [&](const Index &Dimension) {
             return Dimension.Below.Text == Here.Indices.back().Below.Text;
           });
  };
  auto Suiting = llvm::to_vector<1>(llvm::make_filter_range(Sources, Moves));
  if (Suiting.empty() || R.percent(20)) {
    SmallVector<Index> Dimensions;
    for (const Index &Each : Here.Indices)
      if (R.percent(85))
        Dimensions.push_back(Each);
    Suiting = {Sources.emplace_back(declare("in", Stored, Dimensions))};
  }
  const std::string Read = element(R.pick(Suiting), Here.Loops == 0 ? 30 : 12);
  return Stored == T ? Read : compose("{}({})", T, Read);
}

/// Keeps sums under `@fast_math` far below 2^24.
std::string NestWriter::reusable(StringRef Value) const {
  return FastMath ? compose("clamp({}, -3.0, 3.0)", Value) : Value.str();
}

StringRef NestWriter::anyOperator() {
  return T.isFloat() || R.percent(60) ? R.pick({"+", "+", "+", "-", "min", "max"})
                                      : R.pick({"*", "^", "|", "&"});
}

std::string NestWriter::combine(StringRef Operator, StringRef Left, StringRef Right) {
  if (R.percent(Operator == "-" ? 5 : 25))
    std::swap(Left, Right);
  if (Operator == "max" && R.percent(15))
    Operator = "larger";
  return Operator.size() > 1 ? compose("{}({}, {})", Operator, Left, Right)
                             : compose("({} {} {})", Left, Operator, Right);
}

std::string NestWriter::value(unsigned Depth) {
  const auto Binary = [&] {
    const std::string Left = value(Depth - 1), Right = value(Depth - 1);
    return combine(Depth == 1 && R.percent(35) ? "*" : anyOperator(), Left, Right);
  };
  const auto Selected = [&] {
    const std::string Test = condition(), Then = value(0), Else = value(0);
    return compose("select({}, {}, {})", Test, Then, Else);
  };
  return R.choose<std::string>({
      {12, [&] { return load(); }},
      {when(!Here.Values.empty(), 5), [&] { return reusable(R.pick(Here.Values)); }},
      {when(!Here.Indices.empty(), 1),
       [&] { return compose("T({}({} % 4))", T.scalar(), R.pick(Here.Indices).Name); }},
      {when(!Here.Locals.empty(), 2), [&] { return reusable(R.pick(Here.Locals) + "[1]"); }},
      {when(Depth > 0, 8 * Depth), Binary},
      {when(Depth > 0, 1), Selected},
  });
}

std::string NestWriter::firstLane(const std::string &Value) const {
  return T.isVector() ? "(" + Value + ").x" : Value;
}

std::string NestWriter::condition() {
  if (!Here.Indices.empty() && R.percent(45)) {
    const Index At = R.pick(Here.Indices);
    return At.Name + R.pick<std::string>({" % 3 != 1", " > 0", " < 5", " % 2 == 0", " == 2",
                                          " + 1 < " + At.Below.Text});
  }
  if (R.percent(10))
    return compose("s > {}", R.below(3));
  const std::string Left = value(0);
  const std::string Right = R.percent(50) ? value(0) : compose("{}({})", T, R.below(3));
  return compose("{} {} {}", firstLane(Left), R.pick({"<", ">", ">=", "!="}), firstLane(Right));
}

} // namespace vyre::fuzz
