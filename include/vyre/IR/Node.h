// What expressions and statements have in common. Nodes are immutable and live in a Context.

#ifndef VYRE_IR_NODE_H
#define VYRE_IR_NODE_H

#include "vyre/Support/Source.h"

#include <cstdint>

namespace vyre {

class Expr;

/// What running a node, with everything below it, may do besides giving a value. Every rewrite
/// that drops, repeats or moves a node asks this first.
enum class Effect : uint32_t {
  None = 0,
  /// Reads a `var`, so the value depends on where it is evaluated.
  ReadsVariable = 1 << 0,
  AssignsVariable = 1 << 1,
  ReadsMemory = 1 << 2,
  WritesMemory = 1 << 3,
  Atomic = 1 << 4,
  /// An atomic that is not relaxed: other accesses must not move across it.
  OrdersMemory = 1 << 5,
  Barrier = 1 << 6,
  /// Depends on which lanes of the subgroup are active, so it must not move under a condition.
  SeesSubgroup = 1 << 7,
  /// Asks for an id or Shared memory that only a kernel with `workgroup(...)` has.
  SeesWorkgroup = 1 << 8,
  DeclaresShared = 1 << 9,
  /// Asks for `grid_size` or `group_count`.
  AsksGridSize = 1 << 10,
  Loops = 1 << 11,
  /// Holds a `while`, which may never end.
  MayNotEnd = 1 << 12,
  Calls = 1 << 13,
  /// These three leave the node by a jump.
  Breaks = 1 << 14,
  Continues = 1 << 15,
  Returns = 1 << 16,
  /// Makes the run fail or warn.
  Fails = 1 << 17,
  /// Holds an intrinsic that lower-intrinsics replaces.
  NeedsLowering = 1 << 18,
  Prints = NeedsLowering,
  Traps = NeedsLowering | Fails,
  UpdatesMemory = ReadsMemory | WritesMemory,
  MovesData = NeedsLowering | UpdatesMemory,
  /// An opaque node may do any of these.
  Unknown = MovesData | OrdersMemory,
  /// Where a `resume` stands among the blocks decides which traps it ends.
  Resumes = 1 << 19,
  /// Holds `barrier(grid)` or a collective, at which a kernel falls into launches.
  Cuts = 1 << 24,
  /// Holds `indirect_dispatch`.
  ReadsItsGrid = 1 << 25,
  UsesMatrices = 1 << 26,
  OnMatrices = UsesMatrices | ReadsMemory | WritesMemory | SeesSubgroup | SeesWorkgroup,
  Appends = MovesData | Atomic,
  MeetsEveryone = MovesData | Cuts,
  LaunchesIndirectly = MovesData | ReadsItsGrid,

  Jumps = Breaks | Continues | Returns,
  /// A node with none of these can go if its value is not used.
  Observable = AssignsVariable | WritesMemory | Barrier | Fails | MayNotEnd | Jumps |
               NeedsLowering | Resumes,
};

constexpr Effect operator|(Effect Left, Effect Right) {
  return static_cast<Effect>(static_cast<unsigned>(Left) | static_cast<unsigned>(Right));
}
constexpr Effect operator&(Effect Left, Effect Right) {
  return static_cast<Effect>(static_cast<unsigned>(Left) & static_cast<unsigned>(Right));
}
constexpr Effect operator~(Effect Set) { return static_cast<Effect>(~static_cast<unsigned>(Set)); }

/// Facts about a whole subtree, called functions included. They are gathered when a node is built,
/// so asking costs nothing.
struct Summary {
  Effect Effects = Effect::None;
  /// Levels of statements and expressions. Saturates.
  uint16_t Depth = 0;
  /// Nodes once every call is inlined. Saturates.
  uint32_t Size = 0;

  bool has(Effect Any) const { return (Effects & Any) != Effect::None; }
  /// Adds a sibling subtree.
  void merge(const Summary &Other);
};

class Node {
public:
  Location loc() const { return Loc; }
  /// In the order of evaluation. Each is evaluated once, except for the right side of `&&` and
  /// `||` and the condition of a `while`.
  ArrayRef<const Expr *> operands() const { return Operands; }
  const Expr *operand(size_t Index) const { return Operands[Index]; }
  const Summary &summary() const { return Facts; }
  bool has(Effect Any) const { return Facts.has(Any); }
  /// `@vir(...)`, or empty. See VirNote.h.
  StringRef virNote() const { return VirNote; }

private:
  friend class Builder;

  Location Loc;
  ArrayRef<const Expr *> Operands;
  Summary Facts;
  StringRef VirNote;
};

} // namespace vyre

#endif // VYRE_IR_NODE_H
