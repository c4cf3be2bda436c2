// A grid that leaves out the border of an `out` buffer gets invocations for that border. They store
// its zeros, which saves a sweep over the whole buffer.
//   before: axis n - 2   y[id + 1] = x[id] + x[id + 2];
//   after:  axis n       y[id] = 0.0; if id >= 1 & id + 1 < n { y[id] = x[id - 1] + x[id + 1]; }

#include "Normalize/OpenNest.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

/// What a grid leaves out of one dimension of a buffer.
struct Margin {
  size_t Axis;
  uint32_t Before, After;

  bool operator==(const Margin &) const = default;
};

using Margins = SmallVector<Margin, 4>;

/// The invocations for a wider border would mostly idle.
constexpr Int128 WidestBorder = 16;
constexpr Int128 MostChannels = 4;

/// The elements at each place of the grid, if a buffer has a short last dimension for them.
std::optional<uint32_t> channelsOf(const Buffer *Memory, const OpenNest &Nest) {
  if (Memory->Shape.size() == Nest.Grid.size())
    return 1;
  const std::optional<Int128> Count =
      Memory->Shape.size() == Nest.Grid.size() + 1 ? asInteger(Memory->Shape.back()) : std::nullopt;
  return Count && Count <= MostChannels ? std::optional<uint32_t>(Count) : std::nullopt;
}

/// Empty unless the leading indices of a store are the ids, each once and plus a constant.
Margins marginsOf(const MemoryAccess &Use, const OpenNest &Nest, IndexAnalysis &Known) {
  const Buffer *Memory = Use.Place.Target;
  if (Use.Indices.size() != Memory->Shape.size() || !channelsOf(Memory, Nest))
    return {};
  Margins All;
  for (auto [Index, Extent] : llvm::zip(Use.Indices.take_front(Nest.Grid.size()), Memory->Shape))
    for (auto [Axis, Each] : llvm::enumerate(Nest.Grid)) {
      const Int128 Before = (Known.of(Index) - Known.of(Each.Id)).asConstant().value_or(-1);
      const Int128 Both = (Known.ofHost(Extent) - Known.of(Each.Extent)).asConstant().value_or(-1);
      if (Before >= 0 && Before <= Both && Both <= WidestBorder &&
          !llvm::is_contained(llvm::map_range(All, std::mem_fn(&Margin::Axis)), Axis))
        All.push_back({Axis, uint32_t(Before), uint32_t(Both - Before)});
    }
  return All.size() == Nest.Grid.size() ? All : Margins();
}

void appendZeros(const Buffer *Memory, const Margins &Around, const OpenNest &Nest, Builder &B) {
  for (uint32_t Channel = 0; Channel < channelsOf(Memory, Nest); ++Channel) {
    ExprList Indices;
    for (const Margin &Each : Around)
      Indices.push_back(B.ref(Nest.Grid[Each.Axis].Id));
    Indices.resize(Memory->Shape.size(), B.u32(Channel));
    B.store({Memory}, Indices, B.constant(Memory->Ty, 0));
  }
}

} // namespace

bool coverBorders(OpenNest &Nest, Builder &B) {
  if (summarize(Nest.Body).has(Effect::Loops | Effect::Fails))
    return false;
  IndexAnalysis Known(Nest.Body);
  llvm::MapVector<const Buffer *, Margins> ByBuffer;
  forEachAccess(Nest.Body, [&](const MemoryAccess &Use) {
    const Buffer *Memory = Use.Place.Target;
    if (Memory->Role != BufferKind::Out || Memory->IsOverwritten)
      return;
    const Margins Own = marginsOf(Use, Nest, Known);
    if (Margins &First = ByBuffer.try_emplace(Memory, Own).first->second; First != Own)
      First.clear();
  });
  const auto *Bordered = llvm::find_if(ByBuffer, [](const auto &Entry) {
    return llvm::any_of(Entry.second, [](Margin Each) { return Each.Before + Each.After > 0; });
  });
  if (Bordered == ByBuffer.end())
    return false;

  const auto &[Leader, Around] = *Bordered;
  Rewriter Shifter(B);
  ExprHandle IsInside = ExprHandle::truth(B, true);
  for (auto [Dimension, Each] : llvm::enumerate(Around)) {
    GridAxis &Axis = Nest.Grid[Each.Axis];
    const ExprHandle Extent(B, Nest.Editor.extentOf(Leader, Dimension));
    const ExprHandle Id(B, B.variable(Axis.Id->Name, Type::U32, VariableKind::Counter));
    // The program's own grid is an error at such sizes.
    Nest.require({Extent >= Each.Before + Each.After, Extent <= INT32_MAX});
    if (Each.Before > 0)
      IsInside = IsInside & (Id >= Each.Before);
    if (Each.After > 0)
      IsInside = IsInside & (Id + Each.After < Extent);
    Shifter.substitute(Axis.Id, Id - Each.Before);
    Axis = {Axis.Name, asVariable(Id), Extent};
  }
  Nest.Body = B.block([&, &Around = Around] {
    for (const auto &[Memory, Own] : ByBuffer)
      if (Own == Around)
        appendZeros(Memory, Own, Nest, B);
    B.ifElse(IsInside, Shifter.rewrite(Nest.Body));
  });
  Nest.IsReshaped = true;
  return true;
}

} // namespace vyre
