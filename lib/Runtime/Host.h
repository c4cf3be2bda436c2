// Takes the steps of an ABI: keeps the variables, follows the control flow, and works out every
// number. What becomes of buffers and launches is for a subclass to say.

#ifndef VYRE_LIB_RUNTIME_HOST_H
#define VYRE_LIB_RUNTIME_HOST_H

#include "vyre/Runtime/RunPlan.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringSet.h"

#include <memory>

namespace vyre {

/// A launch step, with its numbers as they were last worked out.
struct LaunchSite {
  /// Counts the sites in the order in which they were first reached.
  size_t Number;
  LaunchStep Step;
  PlannedLaunch Planned = {};
};

/// `Bytes` bytes move from `Source`, which gives zeros past its end, into `Target`.
struct Transfer {
  const Buffer *Target;
  const Buffer *Source;
  uint64_t Bytes;
  uint64_t TargetOffset = 0;
  uint64_t SourceOffset = 0;
  /// Of an async copy.
  StringRef Tag = "";
};

/// What a launch has printed on the device. See PrintLog.
struct LogToPrint {
  const Buffer *Words;
  StringRef KernelName;
  SmallVector<const IntrinsicStmt *> Forms;
  uint32_t RecordWords;
  Dim3 Counts;
  std::optional<Dim3> Workgroup;
};

class Host {
public:
  explicit Host(const RunPlan &Plan) : Plan(Plan) {}
  virtual ~Host() = default;

  /// The elements that the last run has left in a list. Nothing for any other buffer.
  std::optional<uint32_t> listLength(const Buffer *Result) const {
    const auto Found = ListLengths.find(Result);
    return Found == ListLengths.end() ? std::nullopt : std::optional(Found->second);
  }

  /// The first operation among the steps of the last run that made a NaN from numbers, or null.
  const Expr *FirstNan = nullptr;

protected:
  /// From the first step, with the caller's values.
  Error takeSteps();

  virtual Error allocate(const PlannedBuffer &Temporary) = 0;
  virtual Error zero(const Buffer *Target) = 0;
  virtual Error launch(const LaunchSite &Site) = 0;
  virtual Error read(const Buffer *Source, uint64_t Offset, MutableArrayRef<std::byte> Bytes) = 0;
  virtual Error write(const Buffer *Target, uint64_t Offset, ArrayRef<std::byte> Bytes) = 0;
  virtual Error copy(const Transfer &Range) = 0;
  virtual Error await(StringRef /*Tag*/) { return Error::success(); }
  /// A collective among more ranks than one. Only a broadcast has a root.
  virtual Error meetRanks(const IntrinsicStmt *S, uint32_t Root) = 0;
  virtual Error swap(const Buffer *First, const Buffer *Second) = 0;
  virtual void release(const Buffer *Temporary) = 0;
  /// Called now and then, so that a loop which never reaches the device can still be ended.
  virtual Error checkTime() { return Error::success(); }
  virtual Error print(const std::string &Line) = 0;
  virtual Error printLines(const LogToPrint & /*Log*/) { return Error::success(); }

  uint64_t bytesOf(const Buffer *Memory) const { return lengthOf(Memory) * Memory->Ty.bytes(); }

  const RunPlan &Plan;
  /// No step is taken once this is 0.
  uint64_t StepsLeft = UINT64_MAX;

private:
  enum class Flow : uint8_t { Next, Break, Continue, Return };

  /// The values from which a step was last worked out. A loop pays only for what changes.
  struct Memo {
    SmallVector<std::pair<const Decl *, Value>> Inputs;
    bool IsValid = false;
    /// Whether the step depends on something that `Inputs` cannot hold.
    bool IsVolatile = false;
    std::unique_ptr<LaunchSite> Site;
  };

  // Host.cpp
  Expected<Flow> take(Block Steps);
  Expected<Flow> take(const Stmt *S);
  Expected<Flow> takeFor(const ForStmt *S);
  Expected<Flow> takeWhile(const WhileStmt *S);
  Error takePlain(const Stmt *S);
  Error takeIntrinsic(const IntrinsicStmt *S);
  Error takeCollective(const IntrinsicStmt *S);
  Error takeAsyncCopy(const IntrinsicStmt *S);
  Error takePrint(const IntrinsicStmt *S);
  Error takePrintLines(const IntrinsicStmt *S);
  Error takeSetLength(const IntrinsicStmt *S);
  Error declare(const Buffer *Temporary);
  /// Says whether the step's last result still holds, and notes its inputs for the next time.
  bool recall(const Stmt *S, Memo &Last);

  // HostEvaluate.cpp
  /// With the arithmetic of a kernel.
  Expected<Value> evaluate(const Expr *E, unsigned Lane = 0);
  Expected<Value> evaluateLength(const Expr *E, const Buffer *Memory) const;
  Expected<Value> load(const LoadExpr *E, unsigned Lane);
  /// The flat position of an element, or nothing where it is out of bounds.
  Expected<std::optional<uint64_t>> locate(const Buffer *Memory, ArrayRef<const Expr *> Indices);
  Error assign(const Variable *Target, const Expr *E);
  Error store(const StoreStmt *S);
  /// Without wrapping.
  Expected<Value> evaluateExactly(const Expr *E) const;
  Expected<uint32_t> evaluateCount(const Expr *E) const;
  Error explain(const Expr *E, Error Cause) const;

  // HostLaunch.cpp
  Error takeLaunch(const LaunchStmt *S);
  Error planBindings(LaunchSite &Site) const;
  Error planBlock(LaunchSite &Site);

  uint64_t lengthOf(const Buffer *Memory) const { return Values.get(Memory).bits(); }

  HostValues Values;
  /// Of vectors and `push` arrays.
  LaneTable Lanes;
  llvm::DenseMap<const Buffer *, ArrayShape> Shapes;
  llvm::DenseMap<const Stmt *, Memo> Memos;
  size_t SiteCount = 0;
  llvm::DenseMap<const Buffer *, uint32_t> ListLengths;
  /// Those since the last `@print_lines`.
  SmallVector<const IntrinsicStmt *> LineForms;
  /// The tags of the async copies that have had no wait.
  llvm::StringSet<> Started;
};

} // namespace vyre

#endif // VYRE_LIB_RUNTIME_HOST_H
