// The instructions of a finished module, read in place.

#ifndef VYRE_LIB_SPIRV_INSTRUCTION_H
#define VYRE_LIB_SPIRV_INSTRUCTION_H

#include "ModuleWriter.h"

#include "llvm/ADT/DenseSet.h"

#include <vector>

namespace vyre::spirv {

inline constexpr size_t HeaderWords = 5;

/// Ids are widened, so that none is a reserved key of the set.
using IdSet = llvm::DenseSet<uint64_t>;

struct Instruction {
  ArrayRef<uint32_t> Words;
  /// The function around it, or 0.
  uint32_t Function;

  spv::Op opcode() const { return static_cast<spv::Op>(Words[0] & spv::OpCodeMask); }
  /// These count from 1, and give 0 or nothing past the end.
  uint32_t operand(size_t Index) const { return Index < Words.size() ? Words[Index] : 0; }
  ArrayRef<uint32_t> operandsFrom(size_t Index) const {
    return Words.drop_front(std::min(Index, Words.size()));
  }
  StringRef text(size_t Index) const { return stringIn(operandsFrom(Index)); }

  /// 0 if it defines no id.
  uint32_t result() const;
  /// The operands that may be pointers, under logical addressing.
  ArrayRef<uint32_t> pointers() const;
};

std::vector<Instruction> instructionsOf(ArrayRef<uint32_t> Module);

/// A function, and all that it calls, directly or not.
IdSet functionsReachedFrom(uint32_t Root, ArrayRef<Instruction> Module);

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_INSTRUCTION_H
