// A generated program with its inputs.

#ifndef VYRE_FUZZ_SAMPLE_H
#define VYRE_FUZZ_SAMPLE_H

#include "vyre/IR/Module.h"
#include "vyre/Runtime/Arguments.h"
#include "vyre/Support/Diagnostics.h"

#include "llvm/ADT/DenseSet.h"

#include <memory>
#include <vector>

namespace vyre::fuzz {

/// One kernel or pipeline that is valid, has no races, and ends.
struct Sample {
  Module Program;
  std::vector<NamedSource> Inputs;
  /// The statements that may go, and the expressions that may have any other value. The remaining
  /// nodes are what keeps races and endless loops out.
  llvm::DenseSet<const Node *> Arbitrary;
  /// The result whose elements may come in any order, if there is one.
  StringRef Unordered = {};
  /// Owns the text that the locations of a parsed program point into.
  std::shared_ptr<Diagnostics> Origin = nullptr;
};

/// A short program has few and shallow statements, and none of the shapes that tuning looks for.
Sample generate(uint64_t Seed, bool IsShort, Context &Ctx);

Sample generatePipeline(uint64_t Seed, bool IsShort, Context &Ctx);

/// A grid and a nest of loops, for the scheduler.
Sample generateNest(uint64_t Seed, Context &Ctx);

/// A sample without inputs, from text that has no error.
Sample parseSample(const std::string &Text, Context &Ctx);

/// The sizes that the shapes of some parameters declare.
SmallVector<const Variable *> sizesOf(ArrayRef<const Decl *> Params);

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_SAMPLE_H
