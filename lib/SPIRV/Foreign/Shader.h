// Reflection: the names, decorations, constants and memory layouts of a valid module.

#ifndef VYRE_LIB_SPIRV_FOREIGN_SHADER_H
#define VYRE_LIB_SPIRV_FOREIGN_SHADER_H

#include "../Instruction.h"

#include "vyre/SPIRV/Foreign.h"

#include <map>
#include <tuple>

namespace vyre::spirv {

/// A type as a block holds it. The decorations of a member say how the matrices in it lie.
struct LaidOutType {
  uint32_t Id;
  uint32_t MatrixStride = 0;
  bool IsRowMajor = false;
};

struct Member {
  std::string Name;
  uint64_t Offset;
  LaidOutType Ty;
};

/// An array, a matrix or a vector.
struct Sequence {
  LaidOutType Element;
  /// `nullopt` for a runtime array.
  std::optional<uint64_t> Count;
  uint64_t Stride;
};

/// What a type's bytes hold.
struct Contents {
  /// The one type of all its numbers, if they have one and lie side by side.
  std::optional<Type> Packed;
  /// Without a runtime array.
  uint64_t Bytes = 0;
  bool HasRuntimeArray = false;
};

class Shader {
public:
  /// Stands for the whole of an id, in place of a member's index.
  static constexpr uint32_t Whole = UINT32_MAX;

  /// The words must outlive it, and it may change them.
  explicit Shader(SpirvWords &Words);

  ArrayRef<Instruction> instructions() const { return Instructions; }
  const Instruction &definitionOf(uint32_t Id) const { return *Definitions.at(Id); }
  /// Empty where the module has been stripped.
  StringRef nameOf(uint32_t Id, uint32_t Index = Whole) const;
  /// The first operand of a decoration, or 0 for one that has none.
  std::optional<uint32_t> decoration(uint32_t Id, spv::Decoration Which,
                                     uint32_t Index = Whole) const;
  void redecorate(uint32_t Id, spv::Decoration Which, uint32_t Operand);

  /// Replaces the defaults of specialization constants, which the driver then takes, and works out
  /// the integer constants. It comes before any question about a size.
  Error specialize(ArrayRef<Definition> Given);
  std::optional<uint64_t> integer(uint32_t Id) const;

  /// The type that a variable holds.
  LaidOutType typeOf(const Instruction &Variable) const;
  /// Each of these three gives nothing for a type of another kind.
  std::optional<Type> asScalar(LaidOutType Ty) const;
  std::optional<Sequence> asSequence(LaidOutType Ty) const;
  std::vector<Member> membersOf(LaidOutType Ty) const;
  Contents contentsOf(LaidOutType Ty) const;

private:
  uint32_t &writable(const uint32_t &Word) { return Words[&Word - Words.data()]; }
  Error setConstant(const Instruction &Constant, StringRef Text);
  std::optional<uint64_t> fold(const Instruction &Constant) const;

  SpirvWords &Words;
  std::vector<Instruction> Instructions;
  std::map<uint32_t, const Instruction *> Definitions;
  std::map<std::pair<uint32_t, uint32_t>, StringRef> Names;
  std::map<std::tuple<uint32_t, uint32_t, spv::Decoration>, ArrayRef<uint32_t>> Decorations;
  std::map<uint32_t, uint64_t> Integers;
};

/// The features that the module's capabilities stand for. Fails on one that no device here enables.
Expected<FeatureSet> featuresOf(const Shader &Module);

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_FOREIGN_SHADER_H
