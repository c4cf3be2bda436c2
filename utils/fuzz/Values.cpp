#include "Values.h"

#include "vyre/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace vyre::fuzz {

static Int128 randomInteger(Type T, Random &R) {
  return R.choose<Int128>({
      {4, [&] { return R.between(0, 2); }},
      {4, [&] { return R.between(0, 12); }},
      {2, [&] { return R.between(-4, -1); }},
      {1, [&] { return T.maximum() - R.below(3); }},
      {1, [&] { return T.minimum() + R.below(3); }},
      {2,
       [&] {
         const Int128 Power = Int128(1) << R.below(T.bits());
         return Power + R.pick({-1, 0, 0, 1});
       }},
      {2, [&] { return R.next(); }},
  });
}

static double randomFloat(Random &R) {
  return R.choose<double>({
      {3, [&] { return R.pick({0.0, -0.0, 1.0, -1.0, 2.0, 0.5}); }},
      {5, [&] { return R.between(-40, 40) / 4.0; }},
      {5, [&] { return R.between(-99999, 99999) / 997.0; }},
      {1, [&] { return R.pick<double>({INFINITY, -INFINITY, NAN}); }},
      {2,
       [&] {
         // Around the limits of the integer types.
         const double Limit = std::ldexp(1, R.pick({7, 8, 15, 16, 24, 31, 32, 63, 64}));
         const double Near = Limit + R.between(-2, 1) / 2.0;
         return R.percent(30) ? -Near : Near;
       }},
  });
}

Value randomValue(Type T, Random &R) {
  if (T.isBool())
    return Value::fromBool(R.percent(50));
  return T.isFloat() ? Value::fromDouble(T, randomFloat(R))
                     : Value::fromInteger(T, randomInteger(T, R));
}

std::string randomSource(Type Element, uint64_t Count, Random &R) {
  constexpr uint64_t LongestList = 64;
  const uint64_t Scalars = Count * Element.lanes();
  if (Scalars == 0)
    return "[]";
  if (Scalars > LongestList)
    return compose("random:{}:{}", Scalars, R.below(100));
  SmallVector<std::string> Items;
  while (Items.size() < Scalars)
    Items.push_back(toString(randomValue(Element.scalar(), R)));
  return llvm::join(Items, ",");
}

StringRef randomName(Random &R) {
  if (R.percent(85))
    return R.pick({"a", "b", "c", "d", "e", "j", "k", "m", "n", "p", "q", "t", "v", "x", "y"});
  // Words of the language, names that passes make up, and names that need backticks.
  return R.pick({"step",    "in",   "out",       "shared",  "local", "region", "grid",
                 "barrier", "len",  "min",       "u32",     "vec4",  "inf",    "nan",
                 "type",    "if",   "global_id", "element", "group", "lane",   "x_1",
                 "grid_x",  "main", "a b",       "2nd",     "größe", "a\"b\\"});
}

} // namespace vyre::fuzz
