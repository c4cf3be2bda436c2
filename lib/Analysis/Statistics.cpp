#include "vyre/Analysis/Statistics.h"

#include "vyre/IR/VirNote.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace vyre {
namespace {

/// The positions of the bits in Statistics::NodeKinds and Statistics::Capabilities.
enum class NodeBit : uint8_t {
  Let = 0,
  Assign = 1,
  Store = 2,
  If = 3,
  Loop = 4,

  Return = 11,
  Barrier = 12,
  Block = 13,
  Region = 14,
  Opaque = 19,
};
enum class CapabilityBit : uint8_t {
  Subgroup = 0,
  F16 = 1,
  BF16 = 2,
  F64 = 3,
  Async = 4,
  IndirectDispatch = 5,
  Tensor = 6,
  Trap = 7,
  Collective = 8
};

bool namesSubgroupOperation(StringRef Callee) {
  constexpr std::array<StringRef, 6> Marks = {"subgroup_", "::subgroup", "wave_",
                                              "::wave::",  "warp_",      "::warp::"};
  return llvm::any_of(Marks, [&](StringRef Mark) { return Callee.contains(Mark); });
}

class Counter {
public:
  Statistics run(const Kernel &K) {
    for (const Decl *Param : K.Params)
      if (const auto *Memory = dyn_cast<Buffer>(Param))
        count(*Memory);
    for (const Stmt *S : K.Body) {
      count(S);
      if (const auto *Nested = dyn_cast<BlockStmt>(S); Nested && Nested->origin())
        ++Total.TopLevelRegions;
    }
    Total.Instructions += Total.MemoryOps + Total.ControlFlow;
    return Total;
  }

private:
  void set(NodeBit Bit) { Total.NodeKinds |= uint64_t{1} << static_cast<unsigned>(Bit); }
  void set(CapabilityBit Bit) { Total.Capabilities |= uint64_t{1} << static_cast<unsigned>(Bit); }

  void tally(uint64_t &Field, NodeBit Bit) {
    ++Field;
    set(Bit);
  }

  void count(Type Ty) {
    if (Ty == Type::F16)
      set(CapabilityBit::F16);
    else if (Ty == Type::BF16)
      set(CapabilityBit::BF16);
    else if (Ty == Type::F64)
      set(CapabilityBit::F64);
  }

  void count(const Buffer &Declared) {
    count(Declared.Ty);
    if (Declared.Attributes.OpaqueElement.starts_with("tensor"))
      set(CapabilityBit::Tensor);
    Total.StaticStorageBytes = llvm::SaturatingMultiplyAdd<uint64_t>(
        Declared.constantLength().value_or(0), Declared.Ty.bytes(), Total.StaticStorageBytes);
  }

  void count(const Stmt *S) {
    Total.Nodes += isa<DeclareStmt>(S) ? 0 : 1;
    countOwn(S);
    for (const Expr *Operand : S->operands())
      count(Operand);
    // All blocks of a statement are one scope, so the variables of an `if`'s two arms add up.
    const uint64_t Outer = LiveVariables;
    for (const Block Body : S->blocks())
      for (const Stmt *Inner : Body)
        count(Inner);
    LiveVariables = Outer;
  }

  /// What the reader of VIR0 added is not counted.
  void count(const Expr *E) {
    if (E->virNote() == notes::Repeated)
      return;
    if (E->virNote() == notes::Opaque) {
      ++Total.Opaques;
      ++Total.Instructions;
      return;
    }
    if (E->virNote() != notes::Implicit)
      countOwn(E);
    for (const Expr *Operand : E->operands())
      count(Operand);
  }

  void countOwn(const Stmt *S) {
    switch (S->kind()) {
    case StmtKind::Let:
      Total.RegisterPressure = std::max(Total.RegisterPressure, ++LiveVariables);
      return tally(Total.Instructions, NodeBit::Let);
    case StmtKind::Declare:
      return count(*cast<DeclareStmt>(S)->buffer());
    case StmtKind::Assign:
      return tally(Total.Instructions, NodeBit::Assign);
    case StmtKind::Store:
      return tally(Total.MemoryOps, NodeBit::Store);
    case StmtKind::Eval:
      if (const auto *Opaque = dyn_cast<OpaqueExpr>(S->operand(0)); Opaque && !Opaque->isCall())
        set(NodeBit::Opaque);
      return;
    case StmtKind::If:
      return tally(Total.ControlFlow, NodeBit::If);
    case StmtKind::For:
    case StmtKind::While:
      return tally(Total.ControlFlow, NodeBit::Loop);
    case StmtKind::Block:
      return cast<BlockStmt>(S)->origin() ? tally(Total.Regions, NodeBit::Region)
                                          : set(NodeBit::Block);
    case StmtKind::Break:
    case StmtKind::Continue:
      ++Total.ControlFlow;
      return;
    case StmtKind::Return:
      return tally(Total.ControlFlow, NodeBit::Return);
    case StmtKind::Barrier:
      return tally(Total.ControlFlow, NodeBit::Barrier);
    case StmtKind::Launch:
      llvm_unreachable("only a pipeline launches");
    case StmtKind::Intrinsic:
      return countOwn(cast<IntrinsicStmt>(S));
    }
  }

  void countOwn(const IntrinsicStmt *S) {
    if (S->info().NodeBit < 0)
      return;
    const bool WritesBuffer = S->info().Parameters.contains('w');
    tally(WritesBuffer ? Total.MemoryOps : Total.ControlFlow,
          static_cast<NodeBit>(S->info().NodeBit));
    if (S->isAsyncCopy() || S->id() == Intrinsic::AsyncWait)
      set(CapabilityBit::Async);
    else if (WritesBuffer)
      set(CapabilityBit::Collective);
    else if (S->id() == Intrinsic::IndirectDispatch)
      set(CapabilityBit::IndirectDispatch);
    else if ((S->info().Effects & Effect::Fails) != Effect::None)
      set(CapabilityBit::Trap);
  }

  void countCall(StringRef Callee) {
    ++Total.Calls;
    if (namesSubgroupOperation(Callee))
      set(CapabilityBit::Subgroup);
  }

  void countOwn(const Expr *E) {
    const bool IsSubgroupForm = isa<BuiltinExpr, OpExpr>(E) && E->has(Effect::SeesSubgroup);
    if (IsSubgroupForm)
      set(CapabilityBit::Subgroup);
    switch (E->kind()) {
    case ExprKind::Builtin:
      Total.Instructions += IsSubgroupForm ? 1 : 0;
      return;
    case ExprKind::Literal:
    case ExprKind::Ref:
    case ExprKind::Length:
      return;
    case ExprKind::Atomic:
      ++Total.AtomicOps;
      [[fallthrough]];
    case ExprKind::Load:
      ++Total.MemoryOps;
      return;
    case ExprKind::Call:
      countCall(cast<CallExpr>(E)->callee()->Name);
      break;
    case ExprKind::Opaque:
      // An extension operator of VIR0 has a note, and counts as an operator.
      if (cast<OpaqueExpr>(E)->isCall())
        countCall(cast<OpaqueExpr>(E)->name());
      else if (E->virNote().empty())
        ++Total.Opaques;
      break;
    case ExprKind::Cast:
      count(E->type());
      break;
    case ExprKind::Op:
    case ExprKind::Bitcast:
    case ExprKind::Vector:
    case ExprKind::Lane:
      break;
    }
    ++Total.Instructions;
  }

  Statistics Total;
  uint64_t LiveVariables = 0;
};

} // namespace

std::array<std::pair<StringRef, uint64_t>, 13> Statistics::fields() const {
  return {{
      {"node_count", Nodes},
      {"region_count", Regions},
      {"top_level_regions", TopLevelRegions},
      {"call_count", Calls},
      {"opaque_count", Opaques},
      {"static_storage_bytes", StaticStorageBytes},
      {"atomic_op_count", AtomicOps},
      {"memory_op_count", MemoryOps},
      {"control_flow_count", ControlFlow},
      {"instruction_count", Instructions},
      {"register_pressure_estimate", RegisterPressure},
      {"node_kinds_present", NodeKinds},
      {"capability_bits", Capabilities},
  }};
}

Statistics computeStatistics(const Kernel &K) { return Counter().run(K); }

Statistics StatisticsCache::get(const Kernel &K) {
  const auto [Entry, IsNew] = Known.try_emplace(&K);
  if (IsNew)
    Entry->second = computeStatistics(K);
  return Entry->second;
}

} // namespace vyre
