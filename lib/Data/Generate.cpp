// Arrays made from a rule: `zeros:SHAPE`, `iota:SHAPE`, `fill:SHAPE:VALUE`, `random:SHAPE[:SEED]`.

#include "Element.h"
#include "Formats.h"
#include "Native.h"

#include <array>

namespace vyre::data {

template <typename Rule>
static Array::Producer tabulate(Rule ElementAt) {
  return [ElementAt](uint64_t Offset, MutableArrayRef<std::byte> Piece) {
    constexpr size_t Width = sizeof(ElementAt(0));
    const Rule Local = ElementAt; // The stores below could alias the capture.
    for (uint64_t Index = 0; Index < Piece.size() / Width; ++Index)
      storeAt(Piece.data(), Index, Local(Offset / Width + Index));
    return Error::success();
  };
}

static Expected<Array::Producer> fill(Type Element, uint64_t /*Count*/, StringRef Argument) {
  std::array<std::byte, sizeof(uint64_t)> Bytes{};
  if (!Argument.empty()) {
    VYRE_TRY(const Value Filler, parseElement(Argument, Element));
    Filler.store(Bytes.data());
  }
  return withNativeType(Element, [&]<typename T>(T) {
    return tabulate([Filler = loadAt<T>(Bytes.data(), 0)](uint64_t) { return Filler; });
  });
}

static Expected<Array::Producer> iota(Type Element, uint64_t Count, StringRef /*Argument*/) {
  return withNativeType(Element, [&]<typename T>(T Last) -> Expected<Array::Producer> {
    if (Count > 0 && !narrow(Int128{Count - 1}, Last))
      return badInput("{} cannot hold the last element, {}; use a smaller shape", Element,
                      Count - 1);
    return tabulate(
        [](uint64_t Position) { return static_cast<T>(static_cast<uint32_t>(Position)); });
  });
}

/// Output number `Position` of SplitMix64, which needs none of the outputs before it.
static uint64_t randomWord(uint64_t Seed, uint64_t Position) {
  uint64_t Word = Seed + (Position + 1) * 0x9E3779B97F4A7C15;
  Word = (Word ^ (Word >> 30)) * 0xBF58476D1CE4E5B9;
  Word = (Word ^ (Word >> 27)) * 0x94D049BB133111EB;
  return Word ^ (Word >> 31);
}

/// A float takes only as many bits as it holds exactly, so none rounds up to 1.
template <int Precision>
static double fractionOf(uint64_t Word) {
  constexpr auto Scale = static_cast<double>(uint64_t{1} << Precision);
  return static_cast<double>(static_cast<int64_t>(Word >> (64 - Precision))) / Scale;
}

template <typename T>
static T fromTopBits(uint64_t Word) {
  if constexpr (std::floating_point<T>)
    return static_cast<T>(fractionOf<std::numeric_limits<T>::digits>(Word));
  else if constexpr (NativeFloat<T>)
    return T(fractionOf<T::Precision>(Word));
  else
    return static_cast<T>(Word >> (std::integral<T> ? 64 - 8 * sizeof(T) : 63));
}

static Expected<Array::Producer> random(Type Element, uint64_t /*Count*/, StringRef Argument) {
  uint64_t Seed = 0;
  if (!Argument.empty() && Argument.getAsInteger(10, Seed))
    return badInput("{} is not a seed; give a whole number from 0 to {}", quote(Argument),
                    UINT64_MAX);
  return withNativeType(Element, [&]<typename T>(T) {
    return tabulate(
        [Seed](uint64_t Position) { return fromTopBits<T>(randomWord(Seed, Position)); });
  });
}

namespace {

struct Generator {
  StringRef Name;
  StringRef Usage;
  /// How many fields, with colons between them, follow the name.
  size_t FewestFields;
  size_t MostFields;
  Expected<Array::Producer> (*Rule)(Type Element, uint64_t Count, StringRef Argument);
};

constexpr std::array<Generator, 4> Generators = {{
    {"zeros", "zeros:SHAPE", 1, 1, fill},
    {"iota", "iota:SHAPE", 1, 1, iota},
    {"fill", "fill:SHAPE:VALUE", 2, 2, fill},
    {"random", "random:SHAPE[:SEED]", 1, 2, random},
}};

} // namespace

static const Generator *findGenerator(StringRef Source) {
  const auto *Found = std::ranges::find(Generators, Source.split(':').first, &Generator::Name);
  return Found != Generators.end() && Source.contains(':') ? Found : nullptr;
}

SmallVector<StringRef> generatorNames() {
  SmallVector<StringRef> Names;
  for (const Generator &Each : Generators)
    Names.push_back(Each.Name);
  return Names;
}

bool isGenerator(StringRef Source) { return findGenerator(Source) != nullptr; }

static Expected<ArrayShape> parseShape(StringRef Text) {
  SmallVector<StringRef> Extents;
  Text.split(Extents, 'x');
  ArrayShape Shape;
  for (const StringRef Extent : Extents)
    if (Extent.getAsInteger(10, Shape.emplace_back()))
      return badInput("{} is not a shape; write one like 1000 or 64x32", quote(Text));
  return Shape;
}

Expected<Array> generate(StringRef Source, Type Element) {
  const Generator &Chosen = *findGenerator(Source);
  const size_t Fields = Source.count(':');
  if (Fields < Chosen.FewestFields || Fields > Chosen.MostFields || Source.ends_with(":"))
    return badInput("wrong arguments for '{}'; write {}, with a SHAPE like 1000 or 64x32",
                    Chosen.Name, Chosen.Usage);
  const auto [ShapeText, Argument] = Source.split(':').second.split(':');
  VYRE_TRY(const ArrayShape Shape, parseShape(ShapeText));
  VYRE_TRY(const uint64_t Count, countElements(Shape));
  VYRE_TRY(Array::Producer Produce, Chosen.Rule(Element, Count, Argument));
  return Array::deferred(Element, Shape, std::move(Produce), ProducerThreads);
}

} // namespace vyre::data
