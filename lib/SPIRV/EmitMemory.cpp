// Loads, stores, atomics, barriers and reports.

#include "BodyEmitter.h"

#include "vyre/Plan/FloatAtomics.h"
#include "vyre/Plan/Status.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <cstddef>

namespace vyre::spirv {

Id BodyEmitter::load(const Pointer &From, Type As) {
  return Math.fromStored(State.Memory.load(Code, From), From.Stored, As);
}

void BodyEmitter::store(const Pointer &To, Id Given, Type T) {
  State.Memory.store(Code, To, Math.toStored(Given, T, To.Stored));
}

/// Under the Vulkan memory model each access to Shared memory does its own publishing. A barrier
/// that did it instead would wait for every load that is under way.
bool BodyEmitter::sharedAccessesPublish() const {
  return Module.usesVulkanMemoryModel() && !State.Hides.WorkgroupFences;
}

Pointer BodyEmitter::reach(const Access &Place, Id Index, bool Stores) {
  using Mask = spv::MemoryAccessMask;
  Pointer Element = State.Memory.element(Code, Place, Index);
  if (sharedAccessesPublish() && Place.Target->Role == BufferKind::Shared)
    Element.MemoryAccess = {Mask::NonPrivatePointer |
                                (Stores ? Mask::MakePointerAvailable : Mask::MakePointerVisible),
                            Module.scope(spv::Scope::Workgroup)};
  return Element;
}

/// Where one lane of a narrow element lies in memory that is held as words.
BodyEmitter::PackedLane BodyEmitter::findPacked(const Access &Place, Id Index, unsigned Lane) {
  const Type T = Place.type();
  const auto Apply = [&](Op Operator, Id Left, uint32_t Right) {
    return Math.apply(Operator, Type::U32, {Left, Module.u32(Right)});
  };
  const Id Scalar = Apply(Op::Add, Apply(Op::Mul, Index, T.lanes()), Lane);
  const uint32_t PerWord = 32 / T.bits();
  return {State.Memory.element(Code, {Place.Target}, Apply(Op::Div, Scalar, PerWord)),
          Apply(Op::Mul, Apply(Op::Rem, Scalar, PerWord), T.bits())};
}

Id BodyEmitter::emitLoad(const LoadExpr *E) {
  const Id Index = emit(E->operand(0));
  const Type T = E->type();
  if (!State.Memory.isPacked(E->access()))
    return load(reach(E->access(), Index, /*Stores=*/false), T);

  SmallVector<Id, 4> Lanes;
  for (unsigned Lane = 0; Lane < T.lanes(); ++Lane) {
    const auto [Word, Shift] = findPacked(E->access(), Index, Lane);
    // A neighbour may be storing to the same word.
    const Id Bits = E->access().Target->isWritable()
                        ? relaxedAtomic(spv::Op::OpAtomicLoad, Word.Address, {})
                        : load(Word, Type::U32);
    Lanes.push_back(
        Math.fromStored(Math.apply(Op::Shr, Type::U32, {Bits, Shift}), Type::U32, T.scalar()));
  }
  return T.isVector() ? Code.compute(spv::Op::OpCompositeConstruct, Module.type(T), {Lanes})
                      : Lanes[0];
}

void BodyEmitter::emitStore(const StoreStmt *S) {
  const Id Index = emit(S->operand(0));
  const Id Given = emit(S->value());
  const Type T = S->value()->type();
  if (!State.Memory.isPacked(S->access()))
    return store(reach(S->access(), Index, /*Stores=*/true), Given, T);

  const Type Unsigned = Type::integer(T.bits(), /*IsSigned=*/false);
  for (unsigned Lane = 0; Lane < T.lanes(); ++Lane) {
    const PackedLane Packed = findPacked(S->access(), Index, Lane);
    const auto Placed = [&](Id Bits) {
      return Math.apply(Op::Shl, Type::U32, {Bits, Packed.Shift});
    };
    const Id Scalar = T.isVector() ? Code.compute(spv::Op::OpCompositeExtract,
                                                  Module.type(T.scalar()), {Given, Lane})
                                   : Given;
    const Id Bits = Math.convert(Math.bitcast(Scalar, T.scalar(), Unsigned), Unsigned, Type::U32);
    // Neither step disturbs the neighbours, and invocations that store one value all end with it.
    const Id Surplus =
        Math.apply(Op::Xor, Type::U32, {Bits, Math.constant(Type::U32, Unsigned.maximum())});
    relaxedAtomic(spv::Op::OpAtomicAnd, Packed.Word.Address,
                  Math.apply(Op::BitNot, Type::U32, Placed(Surplus)));
    relaxedAtomic(spv::Op::OpAtomicOr, Packed.Word.Address, Placed(Bits));
  }
}

Id BodyEmitter::relaxedAtomic(spv::Op Opcode, Id Word, ArrayRef<Id> Rest) {
  return Code.compute(Opcode, Module.type(Type::U32),
                      {Word, Module.deviceScope(), /*Relaxed=*/Module.u32(0), Rest});
}

/// Vulkan forbids sequential consistency, so acquiring and releasing is the strongest order.
Id BodyEmitter::semantics(bool Acquires, bool Releases, bool OrdersBuffers) {
  using Mask = spv::MemorySemanticsMask;
  Mask Bits = Mask::MaskNone;
  if (Acquires || Releases)
    Bits = (!Acquires  ? Mask::Release
            : Releases ? Mask::AcquireRelease
                       : Mask::Acquire) |
           Mask::WorkgroupMemory | (OrdersBuffers ? Mask::UniformMemory : Mask::MaskNone);
  if (Module.usesVulkanMemoryModel() && (OrdersBuffers || !sharedAccessesPublish()))
    Bits = Bits | (Acquires ? Mask::MakeVisible : Mask::MaskNone) |
           (Releases ? Mask::MakeAvailable : Mask::MaskNone);
  return Module.u32(static_cast<uint32_t>(Bits));
}

static spv::Op instructionFor(AtomicOp Id, Type T) {
  switch (Id) {
  case AtomicOp::Add:
    return T.isFloat() ? spv::Op::OpAtomicFAddEXT : spv::Op::OpAtomicIAdd;
  case AtomicOp::Min:
    return T.isSigned() ? spv::Op::OpAtomicSMin : spv::Op::OpAtomicUMin;
  case AtomicOp::Max:
    return T.isSigned() ? spv::Op::OpAtomicSMax : spv::Op::OpAtomicUMax;
  case AtomicOp::And:
    return spv::Op::OpAtomicAnd;
  case AtomicOp::Or:
    return spv::Op::OpAtomicOr;
  case AtomicOp::Xor:
    return spv::Op::OpAtomicXor;
  case AtomicOp::Exchange:
  case AtomicOp::Store:
    return spv::Op::OpAtomicExchange;
  case AtomicOp::CompareExchange:
    return spv::Op::OpAtomicCompareExchange;
  case AtomicOp::Load:
    return spv::Op::OpAtomicLoad;
  case AtomicOp::Nand:
    break;
  }
  llvm_unreachable("expand-atomics leaves no such atomic");
}

/// With the scope and the ordering of `E`. `Values` are in the order of the language.
Id BodyEmitter::atomicOn(const Pointer &Element, const AtomicExpr *E, AtomicOp Which,
                         ArrayRef<Id> Values) {
  const bool Acquires = acquires(E->ordering());
  const bool StaysInWorkgroup =
      E->access().Target->Role == BufferKind::Shared &&
      !(State.Hides.WorkgroupFences && E->ordering() != Ordering::Relaxed);
  Operands Arguments(Element.Address,
                     StaysInWorkgroup ? Module.scope(spv::Scope::Workgroup) : Module.deviceScope(),
                     semantics(Acquires, releases(E->ordering()) && Which != AtomicOp::Load));
  // Compare-and-exchange has a second ordering for when it only reads, and takes the new value
  // first.
  if (Which == AtomicOp::CompareExchange)
    Arguments.add(semantics(Acquires, /*Releases=*/false));
  for (const Id Given : llvm::reverse(Values))
    Arguments.add(Given);
  return Code.compute(instructionFor(Which, Element.Stored), Module.type(Element.Stored), Arguments);
}

/// Vulkan has no compare-and-exchange of 16 bits. So this exchanges the whole word, and tries again
/// where only the other half has changed.
Id BodyEmitter::emitPackedAtomic(const AtomicExpr *E) {
  const auto Apply = [&](Op Operator, Id Left, Id Right) {
    return Math.apply(Operator, Type::U32, {Left, Right});
  };
  const PackedLane Own = findPacked(E->access(), emit(E->operand(0)), 0);
  const Id Mask = Apply(Op::Shl, Module.u32(UINT16_MAX), Own.Shift);
  const auto Values = llvm::map_to_vector(E->values(), [&](const Expr *Given) {
    const Id Bits = Math.bitcast(emit(Given), E->type(), Type::U16);
    return Apply(Op::Shl, Math.convert(Bits, Type::U16, Type::U32), Own.Shift);
  });
  Id Word = atomicOn(Own.Word, E, AtomicOp::Load, {});
  if (E->op() != AtomicOp::Load) {
    const Pointer Known = {Code.variable(Module.type(Type::U32), "word"), Type::U32};
    store(Known, Word, Type::U32);
    const auto IsWanted = [&] {
      Word = load(Known, Type::U32);
      return E->op() == AtomicOp::CompareExchange
                 ? Apply(Op::Eq, Apply(Op::And, Word, Mask), Values.front())
                 : Module.constant(Value::fromBool(true));
    };
    const auto Try = [&] {
      const Id Others = Apply(Op::And, Word, Math.apply(Op::BitNot, Type::U32, Mask));
      const Id Seen = atomicOn(Own.Word, E, AtomicOp::CompareExchange,
                               {Word, Apply(Op::Or, Others, Values.back())});
      store(Known, Seen, Type::U32);
      Code.ifElse(Apply(Op::Eq, Seen, Word), [&] { Code.breakLoop(); });
    };
    Code.loop(spv::LoopControlMask::MaskNone, IsWanted, Try, [] {});
    Word = load(Known, Type::U32);
  }
  return Math.fromStored(Apply(Op::Shr, Word, Own.Shift), Type::U32, E->type());
}

Id BodyEmitter::emitAtomic(const AtomicExpr *E) {
  const Buffer *Memory = E->access().Target;
  if (State.Memory.isPacked(E->access()))
    return emitPackedAtomic(E);
  const Pointer Element = State.Memory.element(Code, E->access(), emit(E->operand(0)));
  const auto Values = llvm::map_to_vector(E->values(), [&](const Expr *Given) {
    return Math.toStored(emit(Given), E->type(), Element.Stored);
  });

  Module.At = E->loc();
  if (const std::optional<Feature> Add = atomicAddFeature(Memory); Add && Element.Stored.isFloat())
    Module.require(*Add);
  else if (Element.Stored.bits() == 64)
    Module.require(Memory->Role == BufferKind::Shared ? Feature::SharedInt64Atomics
                                                      : Feature::BufferInt64Atomics);
  return Math.fromStored(atomicOn(Element, E, E->op(), Values), Element.Stored, E->type());
}

void BodyEmitter::emitBarrier() {
  const Id Workgroup = Module.scope(spv::Scope::Workgroup);
  Code.perform(spv::Op::OpControlBarrier,
               {Workgroup, Workgroup,
                semantics(/*Acquires=*/true, /*Releases=*/true,
                          State.HasReachedResults && State.Memory.barriersOrderBuffers())});
}

void BodyEmitter::emitSubgroupBarrier() {
  const Id Subgroup = Module.scope(spv::Scope::Subgroup);
  Code.perform(spv::Op::OpControlBarrier,
               {Subgroup, Subgroup,
                semantics(/*Acquires=*/true, /*Releases=*/true, /*OrdersBuffers=*/false)});
}

void BodyEmitter::emitReport(const IntrinsicStmt *S) {
  const uint32_t Number = State.FailureNumbers.at(S->text());
  const uint32_t Record =
      (S->id() == Intrinsic::Fail ? offsetof(Status, Failure) : offsetof(Status, Warning)) /
      sizeof(uint32_t);
  SmallVector<Id> Details = {Module.u32(S->operands().empty() ? 0 : 1)};
  for (const Expr *Operand : S->operands())
    Details.push_back(emit(Operand));

  const Id Zero = Module.u32(0);
  const Id Earlier =
      relaxedAtomic(spv::Op::OpAtomicCompareExchange, State.Memory.status(Code, Record),
                    {/*Relaxed=*/Zero, Module.u32(Number), Zero});
  Code.ifElse(Math.apply(Op::Eq, Type::U32, {Earlier, Zero}), [&] {
    for (auto [Index, Detail] : llvm::enumerate(Details))
      Code.perform(spv::Op::OpStore, {State.Memory.status(Code, Record + 1 + Index), Detail});
  });
}

} // namespace vyre::spirv
