// Seeded choices that are the same on every machine, which those of <random> are not.

#ifndef VYRE_FUZZ_RANDOM_H
#define VYRE_FUZZ_RANDOM_H

#include "vyre/Support/LLVM.h"

#include <cstdint>
#include <initializer_list>

namespace vyre::fuzz {

/// C++ leaves the order of a call's arguments open, so two draws never stand in the same call
/// unless a braced list orders them.
class Random {
public:
  explicit Random(uint64_t Seed) : State(Seed) {}

  /// SplitMix64.
  uint64_t next() {
    uint64_t Bits = State += 0x9E3779B97F4A7C15;
    Bits = (Bits ^ Bits >> 30) * 0xBF58476D1CE4E5B9;
    Bits = (Bits ^ Bits >> 27) * 0x94D049BB133111EB;
    return Bits ^ Bits >> 31;
  }

  unsigned below(size_t Limit) { return next() % Limit; }
  /// Both ends are included.
  int between(int Low, int High) { return Low + static_cast<int>(below(High - Low + 1)); }
  bool percent(unsigned Chance) { return below(100) < Chance; }

  template <typename Range>
  auto pick(const Range &Items) {
    return Items[below(Items.size())];
  }
  template <typename T>
  T pick(std::initializer_list<T> Items) {
    return pick(ArrayRef<T>(Items));
  }

  template <typename T>
  struct Alternative {
    unsigned Weight;
    function_ref<T()> Make;
  };

  /// Runs one alternative, with a chance in proportion to its weight.
  template <typename T = void>
  T choose(std::initializer_list<Alternative<T>> Alternatives) {
    unsigned Total = 0;
    for (const Alternative<T> &Each : Alternatives)
      Total += Each.Weight;
    const Alternative<T> *Chosen = Alternatives.begin();
    for (unsigned Drawn = below(Total); Drawn >= Chosen->Weight; ++Chosen)
      Drawn -= Chosen->Weight;
    return Chosen->Make();
  }

private:
  uint64_t State;
};

/// The weight of an alternative that is not always possible.
inline unsigned when(bool IsPossible, unsigned Weight) { return IsPossible ? Weight : 0; }

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_RANDOM_H
