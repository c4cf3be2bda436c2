// Everything that a host must know to run a compiled module: what the caller supplies, how each
// entry point is laid out, and the steps to take. The steps and the declarations live in a Context.

#ifndef VYRE_ABI_ABI_H
#define VYRE_ABI_ABI_H

#include "vyre/IR/Builder.h"
#include "vyre/Target/Target.h"

#include <cstdint>
#include <optional>
#include <string>

#include <vector>

namespace vyre {

/// `Address` is no descriptor at all: the parameter block holds the device address of the buffer.
enum class DescriptorKind : uint8_t { Storage, Uniform, Address };

template <>
ArrayRef<StringRef> spellings<DescriptorKind>();

enum class BindingRole : uint8_t {
  /// A buffer parameter of the kernel.
  Buffer,
  /// The parameter block, where it does not travel as push constants.
  Parameters,
  /// A zeroed Status, in which the kernel reports traps.
  Status,
};

template <>
ArrayRef<StringRef> spellings<BindingRole>();

/// Buffer parameters are in set 0 at their slots; the hidden bindings are in set 1.
struct Binding {
  std::string Name;
  BindingRole Role = BindingRole::Buffer;
  uint32_t Set = 0;
  uint32_t Slot = 0;
  DescriptorKind Descriptor = DescriptorKind::Storage;
  bool IsWritten = false;
  /// Where the parameter block holds the `u64` of an Address.
  uint32_t AddressOffset = 0;
};

/// A size, a scalar, a derived value or a `push` array in the parameter block.
struct ParameterField {
  std::string Name;
  Type Ty;
  uint32_t Offset = 0;
  /// The length of a `push` array.
  std::optional<uint32_t> Count;

  /// A lane of a narrow type takes a whole word, with its bits at the low end.
  uint32_t laneBytes() const { return std::max(Ty.scalar().bytes(), 4U); }
  uint32_t stride() const { return laneBytes() * Ty.lanes(); }
  uint64_t bytes() const { return uint64_t{stride()} * Count.value_or(1); }
};

enum class Delivery : uint8_t { Push, Uniform };

template <>
ArrayRef<StringRef> spellings<Delivery>();

/// The parameter words (see parameterWords()), then the fields, then any addresses.
struct ParameterBlock {
  Delivery Via = Delivery::Push;
  uint32_t Bytes = 0;
  /// 0 only for a foreign shader, whose block is its own.
  uint32_t WordCount = 0;
  std::vector<ParameterField> Fields;
};

struct EntryPoint {
  std::string Name;
  Dim3 WorkgroupSize = {1, 1, 1};
  /// The width that the device's subgroups must have, or 0 for any.
  uint32_t SubgroupSize = 0;
  /// The widest subgroups that the code is right for, or 0 if it does not observe subgroups.
  uint32_t MaxSubgroupSize = 0;
  uint64_t SharedBytes = 0;
  std::vector<Binding> Bindings;
  ParameterBlock Parameters;
  /// The messages that the Status binding can select.
  std::vector<std::string> Failures;
  /// The kernel that this is a part or a variant of, if that has another name.
  std::string KernelName = {};

  bool isForeign() const { return Parameters.WordCount == 0; }
  StringRef kernelName() const { return KernelName.empty() ? Name : KernelName; }
};

struct Abi {
  std::string Name;
  /// Buffers and scalars, in the order of declaration. Every `out` buffer has a shape.
  std::vector<const Decl *> Params;
  std::vector<const Variable *> Sizes;
  FeatureSet Features;
  /// The products of cooperative matrices that the code computes.
  std::vector<MatrixShape> MatrixShapes;
  std::vector<EntryPoint> EntryPoints;
  /// The body of a lowered pipeline. A `temp` does not start as zeros, nothing but `@zero` zeroes
  /// a buffer, and the operands of a launch are as launchStepOf() reads them.
  Block Steps;

  const EntryPoint *findEntry(StringRef Wanted) const;
  /// The parameters, and then the sizes.
  std::vector<const Decl *> inputs() const;
};

/// The element count and the workgroups are host expressions, which evaluateOnHost() computes.
struct LaunchStep {
  const EntryPoint *Entry;
  const Expr *ElementCount;
  /// Three counts, or none where the device reads them from the start of `Counts`.
  ExprList Workgroups = {};
  const Buffer *Counts = nullptr;
  /// One for each binding whose role is Buffer, in their order.
  SmallVector<const Buffer *> Buffers = {};
  /// One for each field of the parameter block: a value, or a `push` buffer.
  ExprList Fields = {};
};

LaunchStep launchStepOf(const LaunchStmt &S, const Abi &Interface);
void appendLaunchStep(const LaunchStep &Launch, Builder &B);

/// Fails unless the steps are one launch, with nothing but `let` and `zero` before it.
Error checkSingleDispatch(const Abi &Interface);

/// `Compact` leaves out all white space, for embedding.
void printAbi(raw_ostream &OS, const Abi &Interface, bool Compact = false);

/// Also checks that the parts agree with each other, so that a runtime can trust the result.
Expected<Abi> parseAbi(StringRef Json, Context &Ctx);

} // namespace vyre

#endif // VYRE_ABI_ABI_H
