// A file has no grid and no shapes. Its element count must stand in for ours, and where the
// compiler owns the workgroup, a guard keeps the surplus invocations out.

#include "Exporter.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::vir {

constexpr uint32_t DefaultWidth = 64;

Program exportKernel(const Kernel &K, Spelling How, Context &Ctx, Refusal &Why) {
  return Exporter(K, How, Ctx, Why).run();
}

Program Exporter::run() {
  Program Result;
  Result.OpId = K.OpId;
  Result.IsNonComposable = K.IsNonComposable;
  Result.Loc = K.Loc;
  for (ExportedBuffer &Each : exportBuffers(K, Ctx, Why)) {
    Names[Each.Source] = Each.Entry.Name;
    Result.Buffers.push_back(std::move(Each.Entry));
  }
  Result.Entry = block(K.Body);
  launch(Result);
  const auto IsRegion = [](const Item &Node) { return Node.Is == Form::Region; };
  if (!IsAsNoted && (Result.Entry.empty() || !llvm::all_of(Result.Entry, IsRegion))) {
    Item Root{Form::Region, {}, {"vyre.program.root"}};
    Root.Bodies.push_back(std::move(Result.Entry));
    Result.Entry = itemsOf(std::move(Root));
  }
  return Result;
}

/// The buffers whose longest gives the element count.
SmallVector<const Buffer *> Exporter::countedBuffers() const {
  SmallVector<const Buffer *> All;
  SmallVector<const Buffer *> Results;
  for (const BoundBuffer &Bound : bindingsOf(K)) {
    if (Bound.Target->lacksShape())
      continue;
    All.push_back(Bound.Target);
    if (Bound.Target->isResult())
      Results.push_back(Bound.Target);
  }
  const bool CountsAll = summarize(K.Body).has(Effect::Atomic | Effect::DeclaresShared);
  return CountsAll || Results.empty() ? All : Results;
}

bool Exporter::isElementCount(ArrayRef<const Expr *> Shape,
                              ArrayRef<const Buffer *> Counted) const {
  std::optional<Int128> Longest = 0;
  bool AreAlike = !Counted.empty();
  for (const Buffer *Memory : Counted) {
    const std::optional<uint64_t> Length = Memory->constantLength();
    Longest = Longest && Length ? std::optional(std::max<Int128>(*Longest, *Length)) : std::nullopt;
    AreAlike &= std::ranges::equal(Memory->Shape, Shape, isSameTree);
  }
  return AreAlike || (Longest > 0 && Shape.size() == 1 && asInteger(Shape[0]) == Longest);
}

void Exporter::launch(Program &Result) {
  Result.Workgroup = K.Workgroup.value_or(Dim3{DefaultWidth, 1, 1});
  if (K.SubgroupSize != 0)
    lacks(K.Loc, "'@subgroup_size'");
  const SmallVector<const Buffer *> Counted = countedBuffers();
  const bool IsFlat = K.Grid.size() == 1 && Result.Workgroup[1] == 1 && Result.Workgroup[2] == 1;
  if (!K.Grid.empty() && !(IsFlat && isElementCount(K.Grid, Counted)))
    refuse(K.Grid[0]->loc(), "a grid other than the element count; remove it, and run with --grid");

  // A result with no count takes the element count, which the supplied buffers then decide.
  SmallVector<const Buffer *> Supplied;
  for (const BoundBuffer &Bound : bindingsOf(K))
    if (Bound.Target->Role != BufferKind::Out || Bound.Target->constantLength())
      Supplied.push_back(Bound.Target);
  for (const Decl *Param : K.Params) {
    const auto *Memory = dyn_cast<Buffer>(Param);
    if (Memory && Memory->Role == BufferKind::Out && !Memory->Shape.empty() &&
        !Memory->constantLength() && !isElementCount(Memory->Shape, Supplied))
      refuse(Memory->Loc,
             "the shape of the result '{}'; make it constant, or that of all other buffers",
             Memory->Name);
    if (Memory && Memory->Role == BufferKind::Push &&
        llvm::none_of(Counted, [&](const Buffer *Other) {
          return Other->constantLength() >= Memory->constantLength();
        }))
      refuse(Memory->Loc,
             "the 'push' array '{}', which may change the element count; declare it 'uniform'",
             Memory->Name);
  }
  if (K.Workgroup)
    return;

  Item Count = u32(0);
  for (const Buffer *Memory : Counted) {
    Item Length{Form::BufLen, {}, {Names.at(Memory)}};
    Count = Memory == Counted.front()
                ? Length
                : apply(Op::Max, Type::U32, itemsOf(std::move(Count), Length));
  }
  Item Guard{Form::If};
  Guard.Operands =
      itemsOf(apply(Op::Lt, Type::U32, itemsOf(Item{Form::InvocationId, {0}}, std::move(Count))));
  Guard.Bodies.resize(2);
  Guard.Bodies[0] = std::move(Result.Entry);
  forEachItem(Guard.Bodies[0], [&](const Item &Node) {
    if (Node.Is == Form::Barrier)
      refuse(Node.Loc, "'barrier(grid)' without a workgroup; add 'workgroup(...)' to the kernel");
  });
  Result.Entry = itemsOf(std::move(Guard));
}

} // namespace vyre::vir
