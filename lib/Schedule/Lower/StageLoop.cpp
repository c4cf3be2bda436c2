// A loop that must run in order can still be fed by many threads. They compute a tile of its terms
// with coalesced loads and leave it in Shared memory, where one consumer for each row runs the
// core. Futhark's compiler uses such cooperative copies for reductions that do not commute.
//
//   for each step: load this tile;  consumers run the tile before;  barrier;
//                  store that one's results;  compute this tile's terms;  barrier;
//
// So the loads are under way while the consumers work. Rows of differing lengths are instead packed
// end to end, as in CSR-Stream (Greathouse and Daga, SC 2014), and each thread consumes its own.

#include "Lower/Lowering.h"
#include "Utils/SharedMemory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <bit>

namespace vyre {

/// A result takes the place of a term of its type, where there is one.
struct Lowering::StagedTiles {
  StagedTiles(const Slices &Parts, uint32_t Length, uint32_t Lanes, Builder &B)
      : Parts(Parts), Lanes(Lanes), B(B) {
    SmallVector<size_t> OfResults;
    // The drain reads whole vectors, of which the core may have written only a part.
    for (const Type T : tileTypesOf(Parts, &OfResults))
      ForTerms.push_back(ForTerms.size() < Parts.Terms.size() ? appendScratch("tile", T, Length, B)
                                                              : appendZeroed("tile", T, Length, B));
    for (const size_t Index : OfResults)
      ForResults.push_back(ForTerms[Index]);
    ForTerms.resize(Parts.Terms.size());
  }

  bool movesVectors(const Buffer *Tile, size_t Count) const {
    return Lanes > 1 && Count % VectorLanes == 0 && Tile->Ty.bytes() == 4 && !Tile->Ty.isVector() &&
           !Tile->Ty.isBool();
  }

  static Formula indexOf(TilePlace Place, size_t Done, unsigned Width) {
    return Place.Start / Width + (Place.Offset + Done) / Width;
  }

  ExprList load(const Buffer *Tile, TilePlace Place, size_t Count) const {
    const unsigned Width = movesVectors(Tile, Count) ? VectorLanes : 1;
    ExprList Values;
    for (size_t Done = 0; Done < Count; Done += Width) {
      const Expr *Read =
          B.once("staged", B.load(Access::unchecked(Tile, Width), {indexOf(Place, Done, Width)}));
      for (unsigned Lane = 0; Lane < Width; ++Lane)
        Values.push_back(Width > 1 ? B.lane(Read, Lane) : Read);
    }
    return Values;
  }

  /// Stores what a variable is in each of some neighbouring iterations.
  void store(const Buffer *Tile, TilePlace Place, const Variable *Named,
             MutableArrayRef<Copy> From) const {
    const unsigned Width = movesVectors(Tile, From.size()) ? VectorLanes : 1;
    for (size_t Done = 0; Done < From.size(); Done += Width) {
      const ExprList Values = llvm::map_to_vector<4>(
          From.slice(Done, Width), [&](Copy &Each) { return Each.valueOf(B.ref(Named)); });
      B.store(Access::unchecked(Tile, Width), {indexOf(Place, Done, Width)},
              Width > 1 ? B.vector(Tile->Ty.withLanes(Width), Values) : Values[0]);
    }
  }

  /// Lets variables stand for what their tiles hold in each of some neighbouring iterations.
  void bind(ArrayRef<const Variable *> Names, ArrayRef<const Buffer *> Tiles, TilePlace Place,
            MutableArrayRef<Copy> Into) const {
    for (auto [Named, Tile] : llvm::zip(Names, Tiles))
      for (auto [Each, Value] : llvm::zip(Into, load(Tile, Place, Into.size())))
        Each.Clone.substitute(Named, Value);
  }

  const Slices &Parts;
  /// VectorLanes if every row of a tile starts on a vector, else 1.
  uint32_t Lanes;
  Builder &B;
  SmallVector<const Buffer *, 2> ForTerms, ForResults;
};

/// Runs `Count` iterations from `First` on, whose terms start at `Place`.
void Lowering::appendCore(const Loop &Counted, const StagedTiles &Tiles, const Copy &Consumer,
                          Formula First, Formula Place, Formula Count) {
  const Slices &Parts = Tiles.Parts;
  const Formula Zero = Formula::of(B, 0);
  const auto AppendRun = [&](Formula From, uint32_t Offset, uint32_t Lanes) {
    Copies Iterations =
        iterationsOf(Counted, {Consumer}, Chunk{First + From + Offset, ExprList(Lanes)});
    Tiles.bind(Parts.Terms, Tiles.ForTerms, {Place + From, Offset}, Iterations);
    for (Copy &Each : Iterations)
      Each.Clone.rewriteStmts(Parts.Core);
    for (auto [Result, Tile] : llvm::zip(Parts.Results, Tiles.ForResults))
      Tiles.store(Tile, {Place + From, Offset}, Result, Iterations);
  };
  // A batch is written out, so that the driver reads ahead of the chain of dependent instructions.
  const AxisSchedule &How = Plan.Axes[Counted.Axis];
  const uint32_t Longest = summarize(Parts.Core).Size > 40 ? 8 : 32;
  const uint32_t Batch =
      How.Stage == Staging::Packed ? Longest : std::min(Longest, std::bit_floor(How.span()));
  const Formula Batches = (Count / Batch).named("batches");
  appendLoop("batch", Zero, Batches, 1, B, [&](Formula Index) {
    for (uint32_t Offset = 0; Offset < Batch; Offset += Tiles.Lanes)
      AppendRun(Index * Batch, Offset, Tiles.Lanes);
  });
  appendLoop("rest", Batches * Batch, Count, 1, B,
             [&](Formula Offset) { AppendRun(Offset, 0, 1); });
}

/// Gives a value of each team to the consumers, or to the threads that work for a packed row.
static Access offerValues(Formula IsGiver, ArrayRef<Formula> Slots, uint32_t Length,
                          function_ref<const Expr *(size_t)> ValueOf, Builder &B) {
  const Access Memory = Access::unchecked(appendScratch("handed", ValueOf(0)->type(), Length, B));
  appendIf(IsGiver, B, [&] {
    for (auto [Index, Slot] : llvm::enumerate(Slots))
      B.store(Memory, {Slot}, ValueOf(Index));
  });
  return Memory;
}

void Lowering::appendStaged(const Loop &Counted, Copies &Rows) {
  const Slices &Parts = *Counted.Staged;
  const AxisSchedule &How = Plan.Axes[Counted.Axis];
  const Formula Zero = Formula::of(B, 0);
  const uint32_t PerGroup = Plan.workgroupSize() / Plan.teamSize();
  const uint32_t Consumers = PerGroup * Rows.size();
  // With an odd number of vectors in a row of the tile, consumers read from different banks.
  const uint32_t Lanes = How.span() % VectorLanes == 0 ? VectorLanes : 1;
  const uint32_t Pitch = (How.span() / Lanes | 1) * Lanes;
  const StagedTiles Tiles(Parts, Consumers * Pitch, Lanes, B);

  // Consumers are neighbours, so that few subgroups spend instructions on the core.
  SmallVector<Formula> Slots;
  while (Slots.size() < Rows.size())
    Slots.push_back(Row + PerGroup * Slots.size());
  const Formula Length = lengthOf(Counted, Rows, /*Collapses=*/true);
  const auto Offer = [&](function_ref<const Expr *(Copy &)> ValueOf) {
    return offerValues(
        Member.equals(0), Slots, Consumers, [&](size_t Index) { return ValueOf(Rows[Index]); }, B);
  };
  const Access Lengths = Offer([&](Copy &Each) -> const Expr * {
    return Each.Guard && Rows.size() > 1 ? Formula(B, Each.Guard).select(Length, 0) : Length;
  });
  SmallVector<std::pair<const Variable *, Access>> Handed;
  for (const Variable *Named :
       llvm::concat<const Variable *const>(Counted.Carries.Carried, Parts.CoreInputs))
    Handed.emplace_back(Named, Offer([&](Copy &Each) { return Each.valueOf(B.ref(Named)); }));
  B.barrier();
  const Formula IsConsumer = (Workgroup->thread() < Consumers).named("is_consumer");
  const Formula Own = Workgroup->thread().atMost(Consumers - 1).named("consumer");
  const Formula OwnLength = Formula(B, B.load(Lengths, {Own})).named("length");
  Copy Consumer{CopyCloner(B)};
  for (const auto &[Named, Memory] : Handed)
    Consumer.Clone.replace(Named, B.var(Named->Name, B.load(Memory, {Own})));

  const auto ForEachVector = [&](const Chunks &Taken, Copies &Iterations, auto Visit) {
    MutableArrayRef Rest(Iterations);
    for (uint32_t Index = 0; Index < Taken.size(); ++Index)
      for (const Formula Slot : Slots) {
        Visit(TilePlace{Slot * Pitch + Member * How.Vector, Index * How.Threads * How.Vector},
              Rest.take_front(How.Vector));
        Rest = Rest.drop_front(How.Vector);
      }
  };
  const auto Produce = [&](const Chunks &Taken, function_ref<void()> Meanwhile) {
    Copies Iterations = iterationsOf(Counted, Rows, Taken);
    SmallVector<Lane> Producers = lanesOf(Parts.Producer, Iterations);
    Vectorizer.hoistLoads(Producers);
    Meanwhile();
    Vectorizer.appendBodies(Producers, {}, /*KeepsDeclarations=*/true);
    ForEachVector(Taken, Iterations, [&](TilePlace Place, MutableArrayRef<Copy> Vector) {
      for (auto [Term, Tile] : llvm::zip(Parts.Terms, Tiles.ForTerms))
        Tiles.store(Tile, Place, Term, Vector);
    });
    B.barrier();
  };
  const auto Consume = [&](Formula Step, Formula Count, function_ref<Chunks()> Taken) {
    B.ifThen(IsConsumer,
             [&] { appendCore(Counted, Tiles, Consumer, Step * How.span(), Own * Pitch, Count); });
    B.barrier();
    if (Parts.Results.empty())
      return;
    // Before the first step the tiles hold nothing.
    appendIf(Step.differs(UINT32_MAX), B, [&] {
      const Chunks Done = Taken();
      Copies Iterations = iterationsOf(Counted, Rows, Done);
      ForEachVector(Done, Iterations, [&](TilePlace Place, MutableArrayRef<Copy> Vector) {
        Tiles.bind(Parts.Results, Tiles.ForResults, Place, Vector);
      });
      Vectorizer.appendBodies(lanesOf(Parts.Drain, Iterations));
    });
  };

  if (isHeld(Counted)) {
    forEachStep(Counted, Rows, Length, [&](const Chunks &Taken, Formula) {
      Produce(Taken, [] {});
      Consume(Zero, OwnLength, [&] { return Taken; });
    });
  } else {
    const Formula Steps = stepsOf(commonLength(Counted, Length, /*Collapses=*/true), How.span());
    const llvm::SaveAndRestore Nested(Depth, Depth + 1);
    appendLoop("step", Zero, Steps + 1, 1, B, [&](Formula Step) {
      Produce(stepChunks(Counted, Step, Length), [&] {
        Consume(Step - 1, takenAt(Counted, Step - 1, OwnLength),
                [&] { return stepChunks(Counted, Step - 1, Length); });
      });
    });
  }

  const auto Carried = ArrayRef(Handed).take_front(Counted.Carries.Carried.size());
  B.ifThen(IsConsumer, [&] {
    for (const auto &[Named, Memory] : Carried)
      B.store(Memory, {Own}, Consumer.valueOf(B.ref(Named)));
  });
  B.barrier();
  for (auto [Each, Slot] : llvm::zip(Rows, Slots))
    for (const auto &[Named, Memory] : Carried)
      B.assign(asVariable(Each.valueOf(B.ref(Named))), B.load(Memory, {Slot}));
  if (Depth > 0)
    B.barrier();
}

void Lowering::appendPacked(const Loop &Counted, Copies &Rows) {
  const Slices &Parts = *Counted.Packed;
  const uint32_t Threads = Plan.workgroupSize();
  const uint32_t Span = Threads * Plan.Axes[Counted.Axis].Unroll;
  const Formula Zero = Formula::of(B, 0);
  const Formula Thread = Workgroup->thread();
  const StagedTiles Tiles(Parts, Span, /*Lanes=*/1, B);

  // The rows of a workgroup must fit a `u32` together. What is longer runs alone, after the others.
  const Formula Length = lengthOf(Counted, Rows, /*Collapses=*/true);
  const Formula Count = Length.atMost(INT32_MAX / Threads).named("packed");
  Partial Sum{Op::Add, Count, Zero};
  Workgroup->combine(Sum, {Threads, 1});
  const Formula Start(B, Sum.Before);
  const auto Offer = [&](const Expr *Value) {
    return offerValues(Formula::truth(B, true), Thread, Threads, [&](size_t) { return Value; }, B);
  };
  const Access Starts = Offer(Start);
  const auto Inputs = llvm::map_to_vector(Parts.ProducerInputs, [&](const Variable *Named) {
    return Offer(Rows.front().valueOf(B.ref(Named)));
  });
  const Formula Total = Workgroup->greatest({B, Sum.Total});

  const llvm::SaveAndRestore Nested(Depth, Depth + 1);
  appendLoop("base", Zero, Total, Span, B, [&](Formula Base) {
    Copies Iterations;
    for (uint32_t Offset = 0; Offset < Span; Offset += Threads) {
      const Formula Item = (Base + Thread + Offset).named("item");
      // The last row that starts at or before the item. Empty rows come before it.
      Formula Owner = Zero;
      for (uint32_t Half = Threads / 2; Half > 0; Half /= 2)
        Owner = (Formula(B, B.load(Starts, {Owner + Half})) <= Item)
                    .select(Owner + Half, Owner)
                    .named("owner");
      Copy ForRow{CopyCloner(B)};
      for (auto [Named, Memory] : llvm::zip(Parts.ProducerInputs, Inputs))
        ForRow.Clone.substitute(Named, B.once(Named->Name, B.load(Memory, {Owner})));
      const Formula Index = (Item - B.load(Starts, {Owner})).named("iteration");
      Iterations.push_back(iterationsOf(Counted, {ForRow}, Chunk{Index, {Item < Total}}).front());
    }
    SmallVector<Lane> Producers = lanesOf(Parts.Producer, Iterations);
    Vectorizer.append(Producers, {}, /*KeepsDeclarations=*/true);
    for (auto [Index, Each] : llvm::enumerate(Iterations))
      for (auto [Term, Tile] : llvm::zip(Parts.Terms, Tiles.ForTerms))
        Tiles.store(Tile, {Thread, Threads * static_cast<uint32_t>(Index)}, Term, Each);
    B.barrier();
    const Formula From = Start.atLeast(Base).named("from");
    const Formula To = (Start + Count).atMost(Base + Span).atLeast(From);
    appendCore(Counted, Tiles, Rows.front(), From - Start, From - Base, (To - From).named("count"));
    B.barrier();
  });
  appendLoop("rest", Count, Length, 1, B, [&](Formula Index) {
    Copies Alone = iterationsOf(Counted, Rows, Chunk{Index, ExprList(1)});
    Alone.front().Clone.rewriteStmts(Counted.Body);
  });
}

} // namespace vyre
