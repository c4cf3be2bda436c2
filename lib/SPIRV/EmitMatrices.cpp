// Cooperative matrices. Each lives in a variable of the function.

#include "BodyEmitter.h"
#include "NewerSpirv.h"

namespace vyre::spirv {

Id BodyEmitter::matrixType(const Buffer *Matrix) {

  Module.require(Feature::CooperativeMatrix);
  Id Element = 0;
  if (Matrix->Ty == Type::BF16) {
    Module.require(Feature::BFloat16Type);
    Module.require(Feature::BFloat16Matrix);
    Element = Module.internType(spv::Op::OpTypeFloat, {16, BFloat16Encoding});
  } else {
    Element = Module.type(Matrix->Ty);
  }
  return Module.internType(OpTypeCooperativeMatrix,
                           {Element, Module.scope(spv::Scope::Subgroup),
                            Module.u32(*asInteger(Matrix->Shape[0])),
                            Module.u32(*asInteger(Matrix->Shape[1])),
                            Module.u32(static_cast<uint32_t>(State.Matrices.at(Matrix)))});
}

void BodyEmitter::declareMatrix(const Buffer *Matrix) {
  const Id OfType = matrixType(Matrix);
  const Id Address = State.Addresses[Matrix] =
      State.Crossing.contains(Matrix)
          ? Module.globalVariable(StorageClass::Private, OfType, Matrix->Name)
          : Code.variable(OfType, Matrix->Name);
  if (!Matrix->IsOverwritten)
    Code.perform(spv::Op::OpStore, {Address, Module.zero(OfType)});
}

void BodyEmitter::emitMatrixOperation(const IntrinsicStmt *S) {
  const auto Read = [&](size_t Operand) {
    const Buffer *Matrix = asBuffer(S->operand(Operand));
    return Code.compute(spv::Op::OpLoad, matrixType(Matrix), {State.Addresses.at(Matrix)});
  };
  const Buffer *Target = asBuffer(S->operand(0));
  if (S->id() == Intrinsic::MatrixMultiplyAdd) {
    Operands Arguments(Read(1), Read(2), Read(0));
    if (Target->Ty.isSigned())
      Arguments.add(AllMatricesSigned);
    const Id Sum = Code.compute(OpCooperativeMatrixMulAdd, matrixType(Target), Arguments);
    return Code.perform(spv::Op::OpStore, {State.Addresses.at(Target), Sum});
  }

  const bool Loads = S->id() == Intrinsic::MatrixLoad;
  const Pointer First = reach({asBuffer(S->operand(Loads ? 1 : 0))}, emit(S->operand(2)), !Loads);
  const Id Stride = emit(S->operand(3));
  const Id Layout = Module.u32(Loads && asLiteral(S->operand(4))->asBool() ? 1 : 0);
  if (!Loads)
    return Code.perform(OpCooperativeMatrixStore,
                        {First.Address, Read(1), Layout, Stride, First.MemoryAccess});
  const Id Loaded = Code.compute(OpCooperativeMatrixLoad, matrixType(Target),
                                 {First.Address, Layout, Stride, First.MemoryAccess});
  Code.perform(spv::Op::OpStore, {State.Addresses.at(Target), Loaded});
}

} // namespace vyre::spirv
