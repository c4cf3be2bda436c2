// Encodes the statements and expressions of one SPIR-V function.

#ifndef VYRE_LIB_SPIRV_BODYEMITTER_H
#define VYRE_LIB_SPIRV_BODYEMITTER_H

#include "Arithmetic.h"
#include "Hiding.h"
#include "Partition.h"
#include "Resources.h"

#include "vyre/Analysis/Matrices.h"

#include <limits>

namespace vyre::spirv {

/// What the functions of one kernel share.
struct KernelState {
  KernelState(ModuleWriter &Module, const Kernel &K, const EntryPoint &Entry, const Target &Device)
      : Module(Module), K(K), Entry(Entry), Memory(Module, K, Entry, Device), Hides(K, Device) {}

  ModuleWriter &Module;
  const Kernel &K;
  const EntryPoint &Entry;
  Resources Memory;
  Hiding Hides;
  /// The value of each `let`, and the address of each variable that is kept in memory.
  llvm::DenseMap<const Decl *, Id> Values, Addresses;
  llvm::DenseMap<const Buffer *, MatrixUse> Matrices = findMatrices(K.Body);
  /// Whether the code so far may have reached a result. Until then a barrier has no buffer to
  /// order.
  bool HasReachedResults = false;
  /// The declarations that several functions mention.
  llvm::DenseSet<const Decl *> Crossing;
  llvm::DenseMap<StringRef, uint32_t> FailureNumbers;
};

class BodyEmitter {
public:
  explicit BodyEmitter(KernelState &State)
      : State(State), Module(State.Module), Code(Module), Math(Module, Code), Never(emitNever()) {}

  Id emitKernel();

private:
  // EmitStmt.cpp
  void emit(Block Body);
  void emit(const Stmt *S);
  void emitAsFunctions(ArrayRef<Part> Parts);
  void emitReturn();
  void emitFor(const ForStmt *S);
  Id nextCount(const ForStmt *S, Id Count, Id End, Id Step);
  void define(const Variable *Declared, Id Init);
  void store(const Variable *Target, Id NewValue);

  // HideConstants.cpp
  Id emit(const Expr *E);
  Id emitOperand(const OpExpr *E, unsigned Index);
  Id emitNever();
  /// `Never` in each lane of `T`.
  Id neverFor(Type T);
  /// `Number`, where the driver must reckon with `Decoy` too.
  Id hide(Id Number, Type T, double Decoy = std::numeric_limits<double>::quiet_NaN());

  // EmitExpr.cpp
  Id emitInSight(const Expr *E);
  /// Four narrow lanes stay in words until they are used. A driver would take them apart at once,
  /// and so wait for their load.
  static Type heldType(Type T) {
    return T.lanes() == 4 && T.bits() < 32 && !T.isBool() ? Type(Type::U32, T.bytes() / 4) : T;
  }
  Id read(const Variable *Source);
  Id emitCast(const CastExpr *E);
  Id emitOp(const OpExpr *E);

  // EmitMemory.cpp
  struct PackedLane {
    Pointer Word;
    Id Shift;
  };
  Id load(const Pointer &From, Type As);
  void store(const Pointer &To, Id Given, Type T);
  bool sharedAccessesPublish() const;
  Pointer reach(const Access &Place, Id Index, bool Stores);
  Id emitLoad(const LoadExpr *E);
  void emitStore(const StoreStmt *S);
  PackedLane findPacked(const Access &Place, Id Index, unsigned Lane);
  Id relaxedAtomic(spv::Op Opcode, Id Word, ArrayRef<Id> Rest);
  Id semantics(bool Acquires, bool Releases, bool OrdersBuffers = true);
  void emitBarrier();
  void emitSubgroupBarrier();
  void emitReport(const IntrinsicStmt *S);

  // EmitAtomics.cpp
  Id atomicOn(const Pointer &Element, const AtomicExpr *E, AtomicOp Which, ArrayRef<Id> Values);
  Id emitPackedAtomic(const AtomicExpr *E);
  Id emitAtomic(const AtomicExpr *E);

  // EmitMatrices.cpp
  Id matrixElementType(const Buffer *Matrix);
  Id matrixType(const Buffer *Matrix);
  Id readMatrix(const Buffer *Matrix);
  void emitSplit(const Buffer *Share, const Buffer *Matrix);
  void emitJoin(const Buffer *Matrix, const Buffer *Share);
  void emitSplitIntoFloats(const Buffer *Floats, const Buffer *Matrix);
  void emitJoinOfFloats(const Buffer *Matrix, const Buffer *Floats);
  void declareMatrix(const Buffer *Matrix);
  void emitMatrixOperation(const IntrinsicStmt *S);

  KernelState &State;
  ModuleWriter &Module;
  FunctionWriter Code;
  Arithmetic Math;
  /// A condition that is false, which the driver cannot know.
  Id Never;
  /// In a part that may return: the flag that it then clears.
  std::optional<Id> Running;
};

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_BODYEMITTER_H
