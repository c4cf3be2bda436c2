// The elements that the packs of a bundle reach at places known beforehand, and what they do there.

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_ELEMENTTABLE_H
#define VYRE_LIB_TRANSFORMS_MAPPING_ELEMENTTABLE_H

#include "Bundle.h"

#include "llvm/ADT/DenseSet.h"

#include <deque>
#include <map>

namespace vyre {

struct Element {
  const Buffer *Memory;
  std::vector<Polynomial> Indices;
  std::vector<Type::Kind> IndexTypes;
  Location Loc;

  /// Whether some load may see what memory held before the bundle.
  bool IsLoaded = false;
  /// The one pack that loads it, or null if several do.
  const Pack *Loader = nullptr;
  /// The pack that stores to it, and whether that does so on every path.
  const Pack *Storer = nullptr;
  bool IsAlwaysStored = false;

  /// What stands for it in the code, and for one that is not always stored, whether it has been.
  const Variable *Held = nullptr;
  const Variable *IsChanged = nullptr;
};

/// Up to four neighbours. Only the constant in their last index differs.
struct Quad {
  /// The indices of the first lane, whether or not that is used.
  std::vector<Polynomial> Indices;
  std::array<Element *, VectorLanes> Lanes = {};
};

class ElementTable {
public:
  ElementTable(ArrayRef<Pack> Packs, Forms &Known);

  /// Null for an access that stays in memory.
  Element *find(const Pack *Piece, const Node *Site) const { return Sites.lookup({Piece, Site}); }
  /// Whether a load may follow a store to its element.
  bool mayFollowStore(const Node *Site) const { return Reloads.contains(Site); }
  /// In the order of their first access.
  std::deque<Quad> &quads() { return Quads; }

private:
  using Stored = llvm::DenseSet<Element *>;

  bool isKnownBeforehand(const MemoryAccess &Use);
  void excludeOverlaps(const Pack &Piece);
  void follow(Block Body, const Pack &Piece, Stored &OnEveryPath, bool IsInLoop);
  Element *record(const MemoryAccess &Use, const Pack &Piece);

  Forms &Known;
  /// The variables that the packs declare or assign.
  llvm::DenseSet<const Decl *> Changing;
  /// The buffers that are written, and those of them in which two accesses may or may not meet.
  llvm::DenseSet<const Buffer *> Written, Excluded;

  std::deque<Element> Elements;
  std::deque<Quad> Quads;
  /// Packs share no element of a written buffer.
  std::map<
      std::tuple<const Buffer *, const Pack *, std::vector<Polynomial>, std::vector<Type::Kind>>,
      Quad *>
      QuadsByPlace;
  llvm::DenseMap<std::pair<const Pack *, const Node *>, Element *> Sites;
  llvm::DenseSet<const Node *> Reloads;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_ELEMENTTABLE_H
