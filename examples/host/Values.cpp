#include "Values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <sstream>
#include <stdexcept>

using std::runtime_error;
using std::string;

template <typename T>
static uint32_t parseNumber(const string &Type, const string &Text) {
  T Number{};
  const char *End = Text.data() + Text.size();
  const auto [Rest, Problem] = std::from_chars(Text.data(), End, Number);
  if (Problem != std::errc() || Rest != End)
    throw runtime_error("'" + Text + "' is not a value of type " + Type);
  return std::bit_cast<uint32_t>(Number);
}

static uint32_t parseElement(const string &Type, const string &Text) {
  if (Type == "f32")
    return parseNumber<float>(Type, Text);
  if (Type == "i32")
    return parseNumber<int32_t>(Type, Text);
  if (Type == "u32")
    return parseNumber<uint32_t>(Type, Text);
  if (Text != "true" && Text != "false")
    throw runtime_error("'" + Text + "' is neither true nor false");
  return Text == "true" ? 1 : 0;
}

Data parse(const string &Type, const string &Text) {
  Data List = {Type, {}};
  std::istringstream Items(Text);
  for (string Item; std::getline(Items, Item, ',');)
    List.Elements.push_back(parseElement(Type, Item));
  return List;
}

static int64_t toInteger(const string &Type, uint32_t Word) {
  return Type == "i32" ? int64_t{std::bit_cast<int32_t>(Word)} : int64_t{Word};
}

static string toString(const string &Type, uint32_t Word) {
  if (Type == "bool")
    return Word != 0 ? "true" : "false";
  if (Type != "f32")
    return std::to_string(toInteger(Type, Word));
  std::array<char, 32> Text{};
  return {Text.data(), std::to_chars(Text.begin(), Text.end(), std::bit_cast<float>(Word)).ptr};
}

string toString(const Data &List) {
  string Text;
  for (const uint32_t Word : List.Elements)
    Text += (Text.empty() ? "" : ", ") + toString(List.Type, Word);
  return "[" + Text + "]";
}

[[noreturn]] static void unsupported(const Json &Expression) {
  throw runtime_error("this host cannot compute " + Expression.dump() + "; use vyre-run");
}

const Data &lookUp(const Values &Known, const string &Name) {
  if (!Known.contains(Name))
    throw runtime_error("'" + Name + "' has no value; pass " + Name + "=VALUE");
  return Known.at(Name);
}

static int64_t ceilRoot(int64_t Number, int64_t Degree) {
  for (int64_t Root = 0;; ++Root) {
    int64_t Power = 1;
    for (int64_t Step = 0; Step < Degree; ++Step)
      Power *= Root;
    if (Power >= Number)
      return Root;
  }
}

/// The operators that the compiler generates, but for `select`.
static int64_t apply(const Json &Expression, int64_t Left, int64_t Right) {
  const string Op = Expression.at("op");
  int64_t Exact = 0;
  // clang-format off
  if (Op == "add" && !__builtin_add_overflow(Left, Right, &Exact)) return Exact;
  if (Op == "sub" && !__builtin_sub_overflow(Left, Right, &Exact)) return Exact;
  if (Op == "mul" && !__builtin_mul_overflow(Left, Right, &Exact)) return Exact;
  if (Op == "div" && Right > 0) return Left / Right;
  if (Op == "min") return std::min(Left, Right);
  if (Op == "max") return std::max(Left, Right);
  if (Op == "and") return Left & Right;
  if (Op == "eq")  return Left == Right ? 1 : 0;
  if (Op == "ne")  return Left != Right ? 1 : 0;
  if (Op == "lt")  return Left <  Right ? 1 : 0;
  if (Op == "le")  return Left <= Right ? 1 : 0;
  if (Op == "gt")  return Left >  Right ? 1 : 0;
  if (Op == "ge")  return Left >= Right ? 1 : 0;
  if (Op == "ceil_root" && Left <= UINT32_MAX && Right >= 1 && Right <= 3) return ceilRoot(Left, Right);
  // clang-format on
  unsupported(Expression);
}

static int64_t compute(const Json &Expression, const Values &Known) {
  if (Expression.is_boolean())
    return Expression.get<bool>() ? 1 : 0;
  if (Expression.is_number_integer() && Expression <= uint64_t{INT64_MAX})
    return Expression;
  if (Expression.is_string()) {
    const Data &Named = lookUp(Known, Expression);
    if (Named.Type != "f32")
      return toInteger(Named.Type, Named.Elements.at(0));
  }
  // This host is the only rank of its job.
  if (Expression.contains("id"))
    return Expression["id"] == "rank_count" ? 1 : 0;
  if (Expression.contains("len"))
    return std::ssize(lookUp(Known, Expression["len"]).Elements);
  if (Expression.contains("const") && Expression.at("type").get<string>().find('f') == string::npos)
    return compute(Expression["const"], Known);
  if (Expression.contains("cast") && Expression["cast"].get<string>().find_first_of("ui") == 0)
    return compute(Expression.at("value"), Known);
  if (!Expression.contains("op"))
    unsupported(Expression);

  const Json &Args = Expression.at("args");
  if (Expression["op"] == "select")
    return compute(Args.at(compute(Args.at(0), Known) != 0 ? 1 : 2), Known);
  if (Args.size() != 2)
    unsupported(Expression);
  return apply(Expression, compute(Args[0], Known), compute(Args[1], Known));
}

uint32_t evaluate(const Json &Expression, const Values &Known, const string &Type) {
  if (Type != "u32" && Type != "i32" && Type != "bool")
    unsupported(Expression);
  const int64_t Result = compute(Expression, Known);
  const auto Word = static_cast<uint32_t>(Result);
  if (toInteger(Type, Word) != Result)
    throw runtime_error(Expression.dump() + " is " + std::to_string(Result) +
                        ", which does not fit " + Type);
  return Word;
}
