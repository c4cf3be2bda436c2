// Writes a kernel of the kind that the scheduler is for: a grid and a nest of loops over the same
// few sizes. Each result has a dimension for every id of the grid, and an invocation keeps to its
// own index there, so nothing races whatever the other indices are.

#ifndef VYRE_FUZZ_NESTWRITER_H
#define VYRE_FUZZ_NESTWRITER_H

#include "Random.h"
#include "Sample.h"

#include "vyre/Support/Text.h"

namespace vyre::fuzz {

class NestWriter {
public:
  explicit NestWriter(uint64_t Seed);

  std::string write();

  std::vector<NamedSource> Inputs;

private:
  struct Extent {
    std::string Text;
    uint32_t Count = 0;
  };

  /// A `u32` that stays below its extent.
  struct Index {
    std::string Name;
    Extent Below;
    /// Whether it tells the invocations apart.
    bool IsId = false;
  };

  struct Tensor {
    std::string Name;
    Type Element;
    SmallVector<Index, 3> Dimensions;
    bool IsFlat = false;
  };

  /// What the code at one place may use.
  struct Scope {
    SmallVector<Index, 4> Indices;
    std::vector<std::string> Values;
    /// `u32`s that may be anything.
    std::vector<std::string> Counts = {"s"};
    /// Variables, each with the operator that usually updates it.
    std::vector<std::pair<std::string, StringRef>> Totals;
    std::vector<std::string> Locals;
    /// How often the code runs, about.
    uint64_t Runs = 1;
    unsigned Loops = 0;
  };

  /// The code around some statements.
  struct Bracket {
    std::string Before, After;
  };

  /// What a loop carries: the declarations before it, and the values to look at after it.
  struct Carried {
    std::string Declarations;
    std::vector<std::string> Values, Counts;
  };

  // NestData.cpp
  void chooseSizes();
  std::string fresh(StringRef Stem) { return compose("{}{}", Stem, Names++); }
  std::string randomData(uint64_t Count);
  Tensor declare(StringRef Role, Type Element, ArrayRef<Index> Dimensions);
  Tensor newResult(Type Element);
  Tensor anyResult();
  std::string near(const Index &At, bool StaysInside);
  std::string element(const Tensor &Of, unsigned Irregularity);
  std::string load();
  std::string value(unsigned Depth = 1);
  std::string firstLane(const std::string &Value) const;
  std::string condition();
  std::string reusable(StringRef Value) const;
  std::string combine(StringRef Operator, StringRef Left, StringRef Right);
  StringRef anyOperator();

  // GenerateNest.cpp
  std::optional<Extent> affordableExtent();
  void enter(const Index &Counter);
  Bracket grid();
  Bracket countedLoop(const Extent &Length, bool &MayContinue);
  Bracket extremeLoop(const Extent &Length);
  Bracket raggedLoop(const Extent &Longest);
  Bracket window();
  std::string observe(StringRef Value, Type Of);
  std::string accumulation(Carried &Around);
  std::string selection(Carried &Around);
  std::string recurrence(Carried &Around);
  std::string walk(Carried &Around);
  std::string atomic();
  std::string inMemory();
  std::string loop();
  std::string reduction();
  std::string sweeps();
  std::string branch();
  std::string statement();

  Random R;
  /// What the kernel computes in, and what its inputs hold.
  Type T, Stored;
  bool FastMath = false;
  /// Whether loops keep to what can be shared out without staging.
  bool IsTame = R.percent(50);
  std::vector<Extent> Sizes;
  std::vector<Tensor> Sources, Results;
  std::vector<std::string> Params;
  std::string Grid;
  Scope Here;
  unsigned Names = 0;
  int LoopsLeft = 0;
};

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_NESTWRITER_H
