// Runs one launch, batch after batch. A batch walks the tree once, with the set of its members that
// are active at each node, so a barrier needs no switching between invocations.

#ifndef VYRE_LIB_INTERPRETER_MACHINE_H
#define VYRE_LIB_INTERPRETER_MACHINE_H

#include "Checker.h"

#include <map>
#include <memory>
#include <optional>

namespace vyre::interp {

inline constexpr uint32_t MaxSharedBytes = 16 << 20;

class Machine {
public:
  Machine(const Kernel &K, Dim3 Workgroups, const InterpreterOptions &Options, Observations &Seen);

  /// Every size and parameter must be bound before run().
  void bind(const Variable *Scalar, ArrayRef<Value> Lanes);
  void bind(std::unique_ptr<Memory> Param);

  Error run();

private:
  /// The members that have left a loop or a routine by a jump, and wait at its end.
  struct LoopExits {
    MemberSet Broken, Continued;
  };
  struct Activation {
    Register Result = {};
    MemberSet Returned;
  };
  using CallPath = std::vector<const CallExpr *>;

  // Machine.cpp
  void runBatch();
  void inspectResults();
  /// Counts a step of each member, and says whether the run goes on.
  bool step(Members Active, Location Loc);
  void fail(Error Cause);
  Event eventOf(const Node *Site, uint32_t Member) const {
    return {Site, BatchStart + Member, Interval};
  }

  // Statements.cpp. These remove from `Active` the members that jump away.
  void execute(Block Body, MemberSet &Active);
  void execute(const Stmt *S, MemberSet &Active);
  void executeIf(const IfStmt *S, MemberSet &Active);
  void executeFor(const ForStmt *S, MemberSet &Active);
  void executeLoop(const Stmt *S, MemberSet &Active, function_ref<const Cell *()> Test,
                   function_ref<void()> Advance);
  void executeBarrier(const Stmt *S, Members Active);
  void evaluateInto(const Register &Target, const Expr *E, Members Active);
  Register evaluateCopy(const Expr *E, Members Active);

  // Expressions.cpp. The result may be the register of a variable.
  Register evaluate(const Expr *E, Members Active);
  Register evaluateUniform(Cell Same, Members Active);
  Register evaluateBuiltin(const BuiltinExpr *E, Members Active);
  Register evaluateLanewise(const Expr *E, Members Active);
  Register evaluateBitcast(const Expr *E, Members Active);
  Register evaluateShortCircuit(const OpExpr *E, Members Active);
  Register evaluateVector(const Expr *E, Members Active);
  Register evaluateCall(const CallExpr *E, Members Active);
  void bindArgument(const Buffer *Param, const Buffer *Argument, Members Active);

  // Accesses.cpp
  void declare(const Buffer *Declared, Members Active);
  Register load(const LoadExpr *E, Members Active);
  void store(const StoreStmt *S, Members Active);
  Register update(const AtomicExpr *E, Members Active);
  Reach locate(const Node *Site, const Access &Place, ArrayRef<const Expr *> Indices,
               Members Active);
  void requireWritten(const Reach &Read, Members Active);
  void observe(const Reach &Made, Use How, Members Active, const Register &Stored = {});

  const Kernel &K;
  const InterpreterOptions &Options;
  Observations &Seen;
  Grid Launch;
  Reporter Report;
  std::optional<Checker> Check;

  RegisterStack Stack;
  MemberSet Everyone;
  Register GlobalIds, LocalIds;
  llvm::DenseMap<const Decl *, Register> Variables;
  llvm::DenseMap<const Decl *, Memory *> Buffers;
  /// Each call of a function has Shared memory of its own, as if the function were inlined.
  std::map<std::pair<CallPath, const Buffer *>, std::unique_ptr<Memory>> Storage;

  uint64_t BatchStart = 0;
  uint64_t Interval = 0;
  CallPath Calls;
  Activation InKernel;
  Activation *Routine = &InKernel;
  LoopExits *Loop = nullptr;

  /// Once it is set, values mean nothing and memory is left alone.
  bool IsStopped = false;
  std::optional<FailureReport> Failed;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_MACHINE_H
