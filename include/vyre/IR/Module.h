// Functions, kernels, pipelines, and the Context that owns them.

#ifndef VYRE_IR_MODULE_H
#define VYRE_IR_MODULE_H

#include "vyre/IR/Stmt.h"

#include "llvm/Support/Allocator.h"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

namespace vyre {

struct Instantiation;

/// Owns nodes, declarations and names. They all live as long as it does.
class Context {
public:
  template <typename T>
  T *create(const T &Object) {
    static_assert(std::is_trivially_destructible_v<T>, "a Context runs no destructors");
    return new (Allocator.Allocate<T>()) T(Object);
  }

  template <typename T>
  ArrayRef<T> copy(ArrayRef<T> Items) {
    return Items.empty() ? ArrayRef<T>() : Items.copy(Allocator);
  }

  StringRef copy(StringRef Text) { return Text.copy(Allocator); }

private:
  llvm::BumpPtrAllocator Allocator;
};

/// What functions, kernels and pipelines have in common. Filled in as a plain struct, then frozen
/// by Builder::finish().
struct Routine {
  StringRef Name;
  Location Loc;
  /// Buffers and variables, in the order of declaration.
  ArrayRef<const Decl *> Params;
  /// The names that the shapes of the parameters declare, in the order of their first mention.
  ArrayRef<const Variable *> Sizes;
  Block Body;
  /// Read from text without `@lenient`, so the rules of Lint.h apply.
  bool IsStrict = false;
  /// Set where the routine was made from a generic one. It serves only messages.
  const Instantiation *Origin = nullptr;
};

/// Each extent of a function's buffer is a literal or one of the function's sizes, which takes its
/// value from the argument. `T[]` takes a buffer of any shape.
struct Function : Routine {
  Type Result = Type::Void;
  /// Of the body. Builder::finish() sets it.
  Summary Facts;
};

using Dim3 = std::array<uint32_t, 3>;

struct Kernel : Routine {
  /// Invocations on one to three axes. Empty where the element count decides.
  ArrayRef<const Expr *> Grid;
  /// Nothing where the compiler owns the mapping to the hardware.
  std::optional<Dim3> Workgroup;
  /// `@subgroup_size`, or 0 for any.
  uint32_t SubgroupSize = 0;
  bool FastMath = false;
  /// `@op_id`: the name under which other programs call this one.
  std::optional<StringRef> OpId;
  /// `@non_composable`: two copies of the kernel must not be fused.
  bool IsNonComposable = false;
  /// `@vir(...)`. See VirNote.h.
  StringRef VirNote;
};

/// The host side of a job: launches in order, with the data staying on the device.
struct Pipeline : Routine {};

/// A generic kernel or pipeline that would be the entry if a parameter of it had a value.
struct GenericEntry {
  StringRef Name;
  StringRef Parameter;
  bool NeedsType;
};

/// A program. Copying one is cheap, because the copy shares all nodes.
struct Module {
  /// A function stands before its callers.
  std::vector<const Function *> Functions;
  std::vector<const Kernel *> Kernels;
  std::vector<const Pipeline *> Pipelines = {};
  /// Once it is chosen, passes may drop what it does not launch.
  std::optional<StringRef> Entry = std::nullopt;
  /// While there is one, no other routine is the entry by default.
  std::optional<GenericEntry> Unchosen = std::nullopt;

  /// Kernels and pipelines share their names. Each of these gives null where there is none.
  const Kernel *findKernel(StringRef Name) const;
  const Pipeline *findPipeline(StringRef Name) const;
  const Routine *find(StringRef Name) const;
  /// The chosen entry, or else the last pipeline, or else the only kernel.
  const Routine *entry() const;
  /// The kernels, and then the pipelines.
  SmallVector<const Routine *> launchable() const;
  SmallVector<StringRef> entryNames() const;
};

/// Only the entry, and what it launches and calls.
Module withoutUnreachable(const Module &M);

/// The parameters that take an argument: all but the `let`s.
SmallVector<const Decl *> suppliedParameters(const Routine &R);

/// The parameters, and then the sizes.
SmallVector<const Decl *> namesOf(const Routine &R);

/// Whether a parameter is `@workgroups`. The grid of such a kernel is only an upper bound.
bool isLaunchedIndirectly(const Kernel &K);

/// The invocations in one workgroup, or 1 where there is none. Saturates.
uint32_t invocationsOf(const Kernel &K);

struct BoundBuffer {
  const Buffer *Target;
  /// Wider than a slot, since counting on from `@binding` can pass the last one.
  uint64_t Slot;
};

/// The parameters that take a binding. Slots count up from 0, and from each `@binding`.
SmallVector<BoundBuffer> bindingsOf(const Kernel &K);

} // namespace vyre

#endif // VYRE_IR_MODULE_H
