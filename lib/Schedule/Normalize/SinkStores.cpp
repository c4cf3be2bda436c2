// Store sinking: an invocation keeps its elements of a result in variables, and stores each once,
// at its end. No sweep over memory has to zero an `out` that is shared out so, and neighbours are
// stored as vectors.
//   before: if inside { b[y * w + x] = v; }
//   after:  var element = 0.0; if inside { element = v; } b[y * w + x] = element;

#include "Normalize/OpenNest.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

namespace vyre {
namespace {

/// Each takes a register in every copy of the code.
constexpr Int128 MostElements = 16;

/// The accesses to a buffer, all at constant offsets from one position.
struct Record {
  struct Element {
    unsigned Accesses = 0;
    bool IsAlwaysStored = false, IsLoadedFirst = false;
    const Variable *Held = nullptr;
  };

  Polynomial Base;
  std::map<Int128, Element> ByOffset = {};
};

class StoreSinker : public Rewriter {
public:
  StoreSinker(OpenNest &Nest, Builder &B) : Rewriter(B), Nest(Nest), Known(Nest.Body) {
    for (const Stmt *Top : Nest.Body) {
      // A store comes after the loads in it.
      forEachAccess(Top, [&](const MemoryAccess &Use) { note(Use); });
      if (const std::optional<MemoryAccess> Store = accessOf(Top))
        if (Record::Element *Stored = elementOf(*Store))
          Stored->IsAlwaysStored = true;
    }
  }

  Block run() {
    return B.block([&] {
      for (auto &[Memory, Each] : Records)
        if (Each.Base.isValid())
          appendVariables(Memory, Each);
      rewriteStmts(Nest.Body);
      for (const auto &[Memory, Each] : Records)
        for (const auto &[Offset, Element] : Each.ByOffset)
          if (Element.Held)
            B.store(Access::unchecked(Memory), positionOf(Each, Offset), B.ref(Element.Held));
    });
  }

  const Expr *rewriteExpr(const Expr *E) override {
    const Record::Element *Loaded = isa<LoadExpr>(E) ? elementOf(*accessOf(E)) : nullptr;
    return Loaded && Loaded->Held ? B.at(E->loc()).ref(Loaded->Held) : rewriteOperands(E);
  }

  void rewriteStmt(const Stmt *S) override {
    const Record::Element *Stored = isa<StoreStmt>(S) ? elementOf(*accessOf(S)) : nullptr;
    if (!Stored || !Stored->Held)
      return rewriteChildren(S);
    const Expr *Value = rewriteExpr(cast<StoreStmt>(S)->value());
    B.at(S->loc()).assign(Stored->Held, Value);
  }

private:
  void note(const MemoryAccess &Use) {
    const Buffer *Memory = Use.Place.Target;
    if (Memory->Role != BufferKind::Out && Memory->Role != BufferKind::InOut)
      return;
    const bool IsPlain = Use.Indices.size() == 1 && Use.Place == Access::unchecked(Memory);
    const Polynomial Position = IsPlain ? Known.positionOf(Use) : Polynomial::invalid();
    const Polynomial Base =
        followsFromIds(Position) ? Position - Position.constantTerm() : Polynomial::invalid();
    if (Record &Each = Records.try_emplace(Memory, Record{Base}).first->second; Each.Base != Base)
      Each.Base = Polynomial::invalid();
    if (Record::Element *Reached = elementOf(Use)) {
      ++Reached->Accesses;
      Reached->IsLoadedFirst |= Use.How == MemoryAccess::Kind::Load && !Reached->IsAlwaysStored;
    }
  }

  bool followsFromIds(const Polynomial &Position) const {
    return Known.isFixed(Position, [&](const Variable *Input) {
      return !Input->isHostValue() &&
             llvm::none_of(Nest.Grid, [&](const GridAxis &Each) { return Each.Id == Input; });
    });
  }

  Record::Element *elementOf(const MemoryAccess &Use) {
    auto *Found = Records.find(Use.Place.Target);
    return Found == Records.end() || !Found->second.Base.isValid()
               ? nullptr
               : &Found->second.ByOffset[Known.positionOf(Use).constantTerm()];
  }

  const Expr *positionOf(const Record &Each, Int128 Offset) {
    return Known.spell(Each.Base + Offset, Type::U32, B);
  }

  /// Whether the ids are the digits of a position, and run records of a length through the buffer.
  bool numbersRecords(Polynomial Position, Int128 Length, const Buffer *Memory) {
    SmallVector<GridAxis, 4> Unused = Nest.Grid;
    Polynomial Stride = Length;
    while (!Unused.empty() && Stride.isValid()) {
      const auto *Next = llvm::find_if(Unused, [&](const GridAxis &Each) {
        return Known.strideOf(Position, Each.Id) == Stride;
      });
      if (Next == Unused.end())
        return false;
      Position = Position - Known.of(Next->Id) * Stride;
      Stride = Stride * Known.of(Next->Extent);
      Unused.erase(Next);
    }
    return Position == 0 && Stride.isValid() && Stride == Known.lengthOf(Memory);
  }

  void appendVariables(const Buffer *Memory, Record &Each) {
    const Int128 Length = Each.ByOffset.rbegin()->first + 1;
    const bool SuppliesZeros = Memory->Role == BufferKind::Out &&
                               Each.ByOffset.begin()->first >= 0 && Length <= MostElements &&
                               numbersRecords(Each.Base, Length, Memory);
    for (Int128 Offset = 0; SuppliesZeros && Offset < Length; ++Offset)
      Each.ByOffset[Offset].IsLoadedFirst = false;
    for (auto &[Offset, Element] : Each.ByOffset) {
      const bool Gains = Element.IsAlwaysStored ? Element.Accesses > (Element.IsLoadedFirst ? 2 : 1)
                                                : SuppliesZeros;
      if (Gains || (SuppliesZeros && Element.Accesses > 1))
        Element.Held = B.var("element", Element.IsLoadedFirst ? B.load(Access::unchecked(Memory),
                                                                       positionOf(Each, Offset))
                                                              : B.constant(Memory->Ty, 0));
    }
  }

  OpenNest &Nest;
  IndexAnalysis Known;
  llvm::MapVector<const Buffer *, Record> Records;
};

} // namespace

void sinkStores(OpenNest &Nest, Builder &B) {
  if (!summarize(Nest.Body).has(Effect::Loops | Effect::Atomic | Effect::Fails))
    Nest.Body = StoreSinker(Nest, B).run();
}

} // namespace vyre
