// Runs several independent pieces of code as one. Each element that they load is loaded once, and
// early, so that many loads are under way together; neighbouring elements move as vectors.
//   pieces: { y[i * 4] = x[i * 4] + x[i * 4 + 1]; ... y[i * 4 + 3] = x[i * 4 + 3] + x[i * 4 + 4]; }
//   bundle: let v = x[@vec4 i]; let next = x[i * 4 + 4];
//           y[@vec4 i] = vec4<f32>(v.x + v.y, v.y + v.z, v.z + v.w, v.w + next);

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_BUNDLE_H
#define VYRE_LIB_TRANSFORMS_MAPPING_BUNDLE_H

#include "Alignment.h"
#include "Utils/KernelEditor.h"

namespace vyre {

/// A piece of a bundle, usually the work for four neighbours. No pack may touch an element that
/// another writes, and none jumps out.
struct Pack {
  Block Body;
  /// Where the pack runs, or null for everywhere. It may use only what is defined before the
  /// bundle.
  const Expr *Guard = nullptr;
  /// Whether it is the work for one element, which cannot make a vector.
  bool IsAlone = false;
};

/// What the bundles of one kernel share.
struct BundleContext {
  /// It has learnt the `let`s around each bundle.
  Forms &Known;
  KernelEditor &Editor;
  /// Null where no vectors are wanted.
  Alignment *Needs;

  /// How the accesses have come out.
  unsigned Vectors = 0;

  bool StoresSingly = false;
  bool movesOnlyVectors() const { return Vectors > 0 && !StoresSingly; }

  /// Where the bundles follow each other in one block: the variables that hold what each has loaded
  /// from read-only memory, by buffer, guard and indices.
  using Place =
      std::tuple<const Buffer *, const Expr *, std::vector<Polynomial>, std::vector<Type::Kind>>;
  std::optional<std::map<Place, const Variable *>> Kept = std::nullopt;
};

void appendBundle(ArrayRef<Pack> Packs, BundleContext &Shared, Builder &B);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_BUNDLE_H
