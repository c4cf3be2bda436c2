#include "Shader.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>

namespace vyre::spirv {

Shader::Shader(SpirvWords &Words) : Words(Words), Instructions(instructionsOf(Words)) {
  for (const Instruction &Each : Instructions) {
    const spv::Op Opcode = Each.opcode();
    const bool IsOfMember = Opcode == spv::Op::OpMemberName || Opcode == spv::Op::OpMemberDecorate;
    const uint32_t Index = IsOfMember ? Each.operand(2) : Whole;
    const size_t Next = IsOfMember ? 3 : 2;
    if (Opcode == spv::Op::OpName || Opcode == spv::Op::OpMemberName)
      Names[{Each.operand(1), Index}] = Each.text(Next);
    else if (Opcode == spv::Op::OpDecorate || Opcode == spv::Op::OpMemberDecorate)
      Decorations[{Each.operand(1), Index, static_cast<spv::Decoration>(Each.operand(Next))}] =
          Each.operandsFrom(Next + 1);
    else if (Each.result() != 0)
      Definitions[Each.result()] = &Each;
  }
}

StringRef Shader::nameOf(uint32_t Id, uint32_t Index) const {
  const auto Found = Names.find({Id, Index});
  return Found == Names.end() ? "" : Found->second;
}

std::optional<uint32_t> Shader::decoration(uint32_t Id, spv::Decoration Which,
                                           uint32_t Index) const {
  const auto Found = Decorations.find({Id, Index, Which});
  if (Found == Decorations.end())
    return std::nullopt;
  return Found->second.empty() ? 0 : Found->second.front();
}

void Shader::redecorate(uint32_t Id, spv::Decoration Which, uint32_t Operand) {
  writable(Decorations.at({Id, Whole, Which}).front()) = Operand;
}

LaidOutType Shader::typeOf(const Instruction &Variable) const {
  return {definitionOf(Variable.operand(1)).operand(3)};
}

std::optional<Type> Shader::asScalar(LaidOutType Ty) const {
  const Instruction &Declared = definitionOf(Ty.Id);
  const uint32_t Bits = Declared.operand(2);
  switch (Declared.opcode()) {
  case spv::Op::OpTypeBool:
    return Type::Bool;
  case spv::Op::OpTypeInt:
    return Type::integer(Bits, Declared.operand(3) != 0);
  case spv::Op::OpTypeFloat:
    return Bits == 64 ? Type::F64 : Bits == 32 ? Type::F32 : Type::F16;
  default:
    return std::nullopt;
  }
}

std::optional<Sequence> Shader::asSequence(LaidOutType Ty) const {
  using enum spv::Op;
  const Instruction &Declared = definitionOf(Ty.Id);
  const spv::Op Opcode = Declared.opcode();
  if (!llvm::is_contained({OpTypeVector, OpTypeMatrix, OpTypeArray, OpTypeRuntimeArray}, Opcode))
    return std::nullopt;

  Sequence Found = {{Declared.operand(2), Ty.MatrixStride, Ty.IsRowMajor}, Declared.operand(3), 0};
  if (Opcode == OpTypeArray || Opcode == OpTypeRuntimeArray) {
    Found.Count = Opcode == OpTypeArray ? std::optional(integer(Declared.operand(3)).value_or(0))
                                        : std::nullopt;
    Found.Stride = decoration(Ty.Id, spv::Decoration::ArrayStride).value_or(0);
  } else if (Opcode == OpTypeMatrix && Ty.IsRowMajor) {
    // The columns of a row-major matrix start one number apart.
    Found.Stride = contentsOf({definitionOf(Found.Element.Id).operand(2)}).Bytes;
  } else if (Opcode == OpTypeMatrix || Ty.IsRowMajor) {
    Found.Stride = Ty.MatrixStride;
  }
  if (Found.Stride == 0)
    Found.Stride = contentsOf(Found.Element).Bytes;
  return Found;
}

std::vector<Member> Shader::membersOf(LaidOutType Ty) const {
  const Instruction &Declared = definitionOf(Ty.Id);
  std::vector<Member> Members;
  if (Declared.opcode() != spv::Op::OpTypeStruct)
    return Members;
  for (const auto [Index, Id] : llvm::enumerate(Declared.operandsFrom(2))) {
    const auto Decorated = [&, Index = Index](spv::Decoration Which) {
      return decoration(Ty.Id, Which, Index);
    };
    // Shared memory has no layout of its own, and is counted as if packed.
    const std::optional<uint32_t> Offset = Decorated(spv::Decoration::Offset);
    Members.push_back({nameOf(Ty.Id, Index).str(),
                       Offset ? *Offset
                       : Members.empty()
                           ? 0
                           : Members.back().Offset + contentsOf(Members.back().Ty).Bytes,
                       {Id, Decorated(spv::Decoration::MatrixStride).value_or(0),
                        Decorated(spv::Decoration::RowMajor).has_value()}});
  }
  return Members;
}

Contents Shader::contentsOf(LaidOutType Ty) const {
  if (const std::optional<Type> Scalar = asScalar(Ty))
    return {Scalar, Scalar->bytes()};

  if (const std::optional<Sequence> Elements = asSequence(Ty)) {
    const Contents One = contentsOf(Elements->Element);
    const uint64_t Count = Elements->Count.value_or(0);
    return {Elements->Stride == One.Bytes ? One.Packed : std::nullopt,
            Count == 0 ? 0 : (Count - 1) * Elements->Stride + One.Bytes, !Elements->Count};
  }

  Contents All;
  for (const auto [Index, Next] : llvm::enumerate(membersOf(Ty))) {
    const Contents One = contentsOf(Next.Ty);
    const bool Continues = Next.Offset == All.Bytes && (Index == 0 || One.Packed == All.Packed);
    All = {Continues ? One.Packed : std::nullopt, std::max(All.Bytes, Next.Offset + One.Bytes),
           One.HasRuntimeArray};
  }
  return All;
}

} // namespace vyre::spirv
