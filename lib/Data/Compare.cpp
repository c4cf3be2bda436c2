#include "vyre/Data/Compare.h"

#include "Native.h"

#include <cassert>

namespace vyre {

using namespace data;

namespace {

struct Differences {
  static constexpr size_t Listed = 5;

  uint64_t Count = 0;
  SmallVector<uint64_t, Listed> First;
  uint64_t Worst = 0;
  double WorstDistance = 0;

  void add(uint64_t Position, double Distance) {
    if (++Count <= Listed)
      First.push_back(Position);
    if (Distance > WorstDistance) {
      Worst = Position;
      WorstDistance = Distance;
    }
  }
};

} // namespace

/// How many floats of a width lie between two bit patterns. The two zeros count as one.
static uint64_t ulpsBetween(uint64_t Left, uint64_t Right, size_t Bytes) {
  const uint64_t Sign = uint64_t{1} << (8 * Bytes - 1);
  if (((Left ^ Right) & Sign) != 0)
    return (Left & ~Sign) + (Right & ~Sign);
  return std::max(Left, Right) - std::min(Left, Right);
}

template <typename T>
static uint64_t bitsOf(T Element) {
  uint64_t Bits = 0;
  std::memcpy(&Bits, &Element, sizeof(T));
  return Bits;
}

/// The absolute difference of two elements that do not match, and 0 for two that do.
template <typename T>
static double mismatch(T ActualElement, T WantedElement, const Tolerance &Allowed) {
  const auto Actual = widen(ActualElement);
  const auto Wanted = widen(WantedElement);
  if (Actual == Wanted)
    return 0;
  const auto Distance = static_cast<double>(std::max(Actual, Wanted) - std::min(Actual, Wanted));
  if constexpr (NativeFloat<T>) {
    if (!std::isfinite(Actual) || !std::isfinite(Wanted))
      return std::isnan(Actual) && std::isnan(Wanted) ? 0 : std::numeric_limits<double>::infinity();
    if (ulpsBetween(bitsOf(ActualElement), bitsOf(WantedElement), sizeof(T)) <= Allowed.Ulp ||
        Distance <= Allowed.Atol + Allowed.Rtol * std::abs(Wanted))
      return 0;
  }
  return Distance;
}

static Differences findDifferences(const Array &Actual, const Array &Wanted,
                                   const Tolerance &Allowed) {
  Differences Found;
  const std::byte *Left = Actual.bytes().data();
  const std::byte *Right = Wanted.bytes().data();
  if (std::memcmp(Left, Right, Actual.bytes().size()) == 0)
    return Found;
  withNativeType(Actual.elementType(), [&, Size = Actual.size()]<typename T>(T) {
    for (uint64_t I = 0; I < Size; ++I)
      if (const double Distance = mismatch(loadAt<T>(Left, I), loadAt<T>(Right, I), Allowed);
          Distance > 0)
        Found.add(I, Distance);
  });
  return Found;
}

static std::string describeDifference(const Array &Actual, const Array &Wanted, uint64_t Position) {
  const Value Left = Actual.at(Position);
  const Value Right = Wanted.at(Position);
  std::string Text =
      compose("{}: got {}, expected {}", describeIndex(Actual.shape(), Position), Left, Right);
  if (Left.type().isFloat() && std::isfinite(Left.asDouble()) && std::isfinite(Right.asDouble()))
    Text += compose(" (off by {}, {} ULP)",
                    Value::fromDouble(Left.type(), std::abs(Left.asDouble() - Right.asDouble())),
                    ulpsBetween(Left.bits(), Right.bits(), Left.type().bytes()));
  return Text;
}

std::optional<std::string> compareArrays(const Array &Actual, const Array &Wanted,
                                         const Tolerance &Allowed) {
  assert(Actual.elementType() == Wanted.elementType() && "read expected data as the result's type");
  const bool IsFlat = Wanted.rank() <= 1 || Wanted.leeway() == ShapeLeeway::Flat;
  if (IsFlat ? Actual.size() != Wanted.size()
             : Actual.shape() != ArrayRef(Wanted.shapeForRank(Actual.rank())))
    return compose("got shape {}, expected shape {}", describeShape(Actual.shape()),
                   describeShape(Wanted.shape()));

  const Differences Found = findDifferences(Actual, Wanted, Allowed);
  if (Found.Count == 0)
    return std::nullopt;
  std::string Report = compose("{} of {} {}", Found.Count, countOf(Actual.size(), "element"),
                               Found.Count == 1 ? "differs" : "differ");
  for (const uint64_t Position : Found.First)
    Report += compose("\n  {}", describeDifference(Actual, Wanted, Position));
  if (Found.Count > Found.First.size())
    Report += "\n  ...";
  if (Found.Count > 1)
    Report += compose("\n  the worst is {}", describeDifference(Actual, Wanted, Found.Worst));
  return Report;
}

} // namespace vyre
