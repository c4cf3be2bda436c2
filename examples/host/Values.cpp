#include "Values.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <stdexcept>

using std::runtime_error;
using std::string;

static bool isVector(const string &Type) { return Type.starts_with("vec"); }

/// Gives "f32" for "vec3<f32>".
static string laneOf(const string &Type) {
  return isVector(Type) ? Type.substr(5, Type.size() - 6) : Type;
}

static size_t bytesOfScalar(const string &Type) {
  static const std::map<string, size_t> Widths = {{"u8", 1},  {"i8", 1},   {"u16", 2}, {"i16", 2},
                                                  {"u32", 4}, {"i32", 4},  {"u64", 8}, {"i64", 8},
                                                  {"f32", 4}, {"bool", 4}, {"f64", 8}};
  if (!Widths.contains(Type))
    throw runtime_error("this host does not handle the type " + Type + "; use vyre-run");
  return Widths.at(Type);
}

size_t bytesOf(const string &Type) {
  return (isVector(Type) ? Type.at(3) - '0' : 1) * bytesOfScalar(laneOf(Type));
}

Number Number::wrapped() const {
  const Int128 Range = Int128{1} << 8 * bytesOfScalar(Type);
  const Int128 Low = Whole & (Range - 1);
  return {Type, Type.starts_with('i') && Low >= Range / 2 ? Low - Range : Low, Real};
}

template <typename T>
static string shortest(T Value) {
  std::array<char, 32> Text{};
  return {Text.data(), std::to_chars(Text.begin(), Text.end(), Value).ptr};
}

string toString(const Number &Element) {
  if (Element.Type == "bool")
    return Element.Whole != 0 ? "true" : "false";
  if (Element.isFloat())
    return Element.Type == "f32" ? shortest(static_cast<float>(Element.Real))
                                 : shortest(Element.Real);
  return Element.Whole < 0 ? shortest(static_cast<int64_t>(Element.Whole))
                           : shortest(static_cast<uint64_t>(Element.Whole));
}

template <typename T>
static T parseAs(const string &Type, const string &Text) {
  T Value{};
  const char *End = Text.data() + Text.size();
  const auto [Rest, Problem] = std::from_chars(Text.data(), End, Value);
  if (Problem != std::errc() || Rest != End)
    throw runtime_error("'" + Text + "' is not a value of type " + Type);
  return Value;
}

static Number parseElement(const string &Type, const string &Text) {
  if (Type == "bool" && Text != "true" && Text != "false")
    throw runtime_error("'" + Text + "' is neither true nor false");
  if (Type == "bool")
    return {Type, Text == "true" ? 1 : 0};
  if (Type.starts_with('f'))
    return {Type, 0, Type == "f32" ? parseAs<float>(Type, Text) : parseAs<double>(Type, Text)};
  const Number Read = {Type, Type.starts_with('i') ? Int128{parseAs<int64_t>(Type, Text)}
                                                   : Int128{parseAs<uint64_t>(Type, Text)}};
  if (Read.wrapped().Whole != Read.Whole)
    throw runtime_error("'" + Text + "' is not a value of type " + Type);
  return Read;
}

Data Data::zeros(const string &Type, size_t Count) { return {Type, Bytes(Count * bytesOf(Type))}; }

Data Data::of(const Number &Element) {
  Data Single = zeros(Element.Type, 1);
  Single.set(0, Element);
  return Single;
}

Data Data::parse(const string &Type, const string &Text) {
  Data List = zeros(Type, 0);
  std::istringstream Items(Text);
  for (string Item; std::getline(Items, Item, ',');) {
    const Data Next = of(parseElement(laneOf(Type), Item));
    List.Contents.insert(List.Contents.end(), Next.Contents.begin(), Next.Contents.end());
  }
  if (List.Contents.size() % bytesOf(Type) != 0)
    throw runtime_error("'" + Text + "' is not a whole number of " + Type);
  return List;
}

Number Data::at(Int128 Index) const {
  Number Element = {Type};
  if (Index < 0 || Index >= size())
    return Element;
  const std::byte *From = &Contents[static_cast<size_t>(Index) * bytesOf(Type)];
  if (Type == "f32") {
    float Narrow = 0;
    std::memcpy(&Narrow, From, sizeof(Narrow));
    Element.Real = Narrow;
  } else if (Type == "f64") {
    std::memcpy(&Element.Real, From, sizeof(double));
  } else {
    std::memcpy(&Element.Whole, From, bytesOfScalar(Type));
  }
  return Element.wrapped();
}

void Data::set(Int128 Index, const Number &Element) {
  if (Index < 0 || Index >= size())
    return;
  const auto Narrow = static_cast<float>(Element.Real);
  const void *From = &Element.Whole;
  if (Element.isFloat())
    From = Type == "f32" ? static_cast<const void *>(&Narrow) : &Element.Real;
  std::memcpy(&Contents[static_cast<size_t>(Index) * bytesOf(Type)], From, bytesOfScalar(Type));
}

string toString(const Data &List) {
  const Data Lanes = {laneOf(List.Type), List.Contents};
  string Text;
  for (size_t Index = 0; Index < Lanes.size(); ++Index)
    Text += (Index == 0 ? "" : ", ") + toString(Lanes.at(Index));
  return "[" + Text + "]";
}

const Data &lookUp(const Values &Known, const string &Name) {
  if (!Known.contains(Name))
    throw runtime_error("'" + Name + "' has no value; pass " + Name + "=VALUE");
  return Known.at(Name);
}
