// The reference interpreter. It runs any verified kernel, as written or after any pass.
//
//   VYRE_TRY(const Interpretation Run, interpret(K, Inputs, {.Check = true, .MaxSteps = 1000000}));
//   const Array &Y = Run.Results.at("y");

#ifndef VYRE_INTERPRETER_INTERPRETER_H
#define VYRE_INTERPRETER_INTERPRETER_H

#include "vyre/Data/Array.h"
#include "vyre/IR/Builder.h"
#include "vyre/Interpreter/Finding.h"
#include "vyre/Plan/Dispatch.h"
#include "vyre/Runtime/Device.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace vyre {

inline constexpr uint32_t DefaultSubgroupSize = 32;

struct InterpreterOptions {
  /// Also looks for races and for ordinary accesses that are out of bounds.
  bool Check = false;
  /// A step is one statement or one expression node of one invocation.
  uint64_t MaxSteps = UINT64_MAX;
  uint32_t SubgroupSize = DefaultSubgroupSize;
  /// Lets the message of a trap name its line.
  const Sources *Files = nullptr;
  /// Where `print` speaks.
  raw_ostream *Printed = nullptr;
};

/// Why a sound device may give another result than the interpreter.
struct Latitude {
  Location Loc;
  /// "the order of atomics".
  StringRef Cause;
};

/// What a launch has shown, besides its results.
struct Observations {
  std::vector<Finding> Findings;
  /// By the name of the result. Only a checked run fills it in.
  std::map<std::string, Latitude> MayDiffer;
  uint64_t Steps = 0;
};

struct Interpretation : Observations {
  /// Every `out` and `inout` buffer. The lanes of a vector are the last dimension.
  std::map<std::string, Array> Results;
};

/// Runs a kernel on buffers, scalars and sizes, each under its name. Fails where they do not suit
/// the kernel, and at a trap that nothing resumes. The findings point into the kernel's sources.
Expected<Interpretation> interpret(const Kernel *K, const std::map<std::string, Array> &Inputs,
                                   const InterpreterOptions &Options = {});

inline constexpr StringRef InterpreterName = "interp";
Target interpreterTarget(uint32_t SubgroupSize = DefaultSubgroupSize);

/// What the interpreter has in place of compiled code.
struct InterpretedKernel {
  /// The kernel with its element count spelt out.
  const Kernel *Code;
  Abi Interface;
};

Expected<InterpretedKernel> layOutForInterpreter(const Kernel *K, InlineMode Inlining, Builder &B);

/// A device that runs `Code` whatever SPIR-V it is given. `Seen` must outlive it, and tells of its
/// last launch.
std::unique_ptr<Device> openInterpreter(const Kernel *Code, const InterpreterOptions &Options,
                                        Observations &Seen);

} // namespace vyre

#endif // VYRE_INTERPRETER_INTERPRETER_H
