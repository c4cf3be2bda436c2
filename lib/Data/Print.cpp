#include "vyre/Data/Print.h"

#include "llvm/Support/raw_ostream.h"

#include <cmath>

namespace vyre {
namespace {

struct ListPrinter {
  raw_ostream &OS;
  const Array &Data;
  bool AsJson = false;
  bool Shortened = false;

  void printElement(Value Element) const {
    const bool IsString = AsJson && Element.type().isFloat() && !std::isfinite(Element.asDouble());
    const StringRef Quote = IsString ? "\"" : "";
    OS << Quote << toString(Element) << Quote;
  }

  /// Prints item number `Item` among all those that have the shape `Inner`.
  void print(ArrayRef<uint64_t> Inner, uint64_t Item) const {
    if (Inner.empty()) {
      printElement(Data.at(Item));
      return;
    }
    constexpr uint64_t ItemsAtEachEnd = 3;
    const uint64_t Extent = Inner.front();
    OS << '[';
    for (uint64_t Index = 0; Index < Extent; ++Index) {
      if (Index > 0)
        OS << ", ";
      if (Shortened && Index == ItemsAtEachEnd && Extent > 2 * ItemsAtEachEnd) {
        OS << "..., ";
        Index = Extent - ItemsAtEachEnd;
      }
      print(Inner.drop_front(), Item * Extent + Index);
    }
    OS << ']';
  }
};

} // namespace

void printArray(raw_ostream &OS, const Array &Data, uint64_t Limit) {
  // An empty list takes room too.
  uint64_t Items = 1;
  for (const uint64_t Extent : Data.shape().take_while([](uint64_t Next) { return Next != 0; }))
    Items *= Extent;
  ListPrinter{.OS = OS, .Data = Data, .Shortened = Items > Limit}.print(Data.shape(), 0);
}

void printArrayAsJson(raw_ostream &OS, const Array &Data) {
  ListPrinter{.OS = OS, .Data = Data, .AsJson = true}.print(Data.shape(), 0);
}

} // namespace vyre
