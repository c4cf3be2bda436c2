#include "ModuleWriter.h"
#include "NewerSpirv.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

#include <cassert>

namespace vyre::spirv {

using spv::Capability;

void Operands::add(StringRef Text) {
  const size_t First = Words.size();
  Words.resize(First + Text.size() / sizeof(uint32_t) + 1, 0);
  std::copy(Text.begin(), Text.end(), reinterpret_cast<char *>(&Words[First]));
}

void Section::add(spv::Op Opcode, const Operands &Arguments) {
  const size_t WordCount = Arguments.Words.size() + 1;
  assert(WordCount <= UINT16_MAX && "an instruction counts its words in 16 bits");
  Words.push_back(WordCount << spv::WordCountShift | static_cast<uint32_t>(Opcode));
  Words.insert(Words.end(), Arguments.Words.begin(), Arguments.Words.end());
}

ModuleWriter::ModuleWriter() : Glsl(newId()) {}

Id ModuleWriter::internType(spv::Op Opcode, const Operands &Arguments) {
  const auto [Entry, IsNew] = Interned.try_emplace({Opcode, Arguments.Words}, NextId);
  if (IsNew)
    Globals.add(Opcode, {newId(), Arguments});
  return Entry->second;
}

Id ModuleWriter::internConstant(spv::Op Opcode, Id OfType, const Operands &Arguments) {
  const auto [Entry, IsNew] =
      Interned.try_emplace({Opcode, Operands(OfType, Arguments).Words}, NextId);
  if (IsNew)
    Globals.add(Opcode, {OfType, newId(), Arguments});
  return Entry->second;
}

Id ModuleWriter::scalarType(Type T) {
  if (T == Type::Void || T.isBool())
    return internType(T.isBool() ? spv::Op::OpTypeBool : spv::Op::OpTypeVoid, {});
  // A bf16 is only moved and bitcast, so it is a u16 here.
  if (T.isFloat() && T != Type::BF16) {
    FloatTypes.insert(T.kind());
    if (T.bits() != 32)
      require(T.bits() == 16 ? Feature::Float16 : Feature::Float64);
    return internType(spv::Op::OpTypeFloat, {T.bits()});
  }
  if (T.bits() != 32)
    require(T.bits() == 8 ? Feature::Int8 : T.bits() == 16 ? Feature::Int16 : Feature::Int64);
  return internType(spv::Op::OpTypeInt, {T.bits(), T.isSigned()});
}

Id ModuleWriter::type(Type T) {
  Id &Known = Types[T.kind()][T.lanes()];
  if (Known == 0)
    Known = T.isVector() ? internType(spv::Op::OpTypeVector, {type(T.scalar()), T.lanes()})
                         : scalarType(T);
  return Known;
}

Id ModuleWriter::pointerType(StorageClass Where, Id Pointee) {
  return internType(spv::Op::OpTypePointer, {Where, Pointee});
}

Id ModuleWriter::arrayType(Id Element, uint32_t Length, uint32_t Stride) {
  const spv::Op Opcode = Length == 0 ? spv::Op::OpTypeRuntimeArray : spv::Op::OpTypeArray;
  const Operands Arguments = Length == 0 ? Operands(Element) : Operands(Element, u32(Length));
  // Arrays that differ only in their stride are different types.
  const auto [Entry, IsNew] =
      Interned.try_emplace({Opcode, Operands(Arguments, Stride).Words}, NextId);
  if (IsNew) {
    Globals.add(Opcode, {newId(), Arguments});
    if (Stride != 0)
      decorate(Entry->second, spv::Decoration::ArrayStride, {Stride});
  }
  return Entry->second;
}

Id ModuleWriter::constant(Value V, unsigned Lanes) {
  const Type T = V.type();
  if (Lanes > 1)
    return internConstant(spv::Op::OpConstantComposite, type(T.withLanes(Lanes)),
                          {SmallVector<Id, 4>(Lanes, constant(V))});
  if (T.isBool())
    return internConstant(V.asBool() ? spv::Op::OpConstantTrue : spv::Op::OpConstantFalse, type(T),
                          {});
  // A narrow signed integer fills its word with its sign.
  const uint64_t Bits = T.isSigned() ? static_cast<uint64_t>(V.asInteger()) : V.bits();
  return internConstant(spv::Op::OpConstant, type(T),
                        T.bits() == 64 ? Operands(Bits, Bits >> 32) : Operands(Bits));
}

Id ModuleWriter::globalVariable(StorageClass Where, Id Pointee, StringRef Name) {
  const Id Pointer = pointerType(Where, Pointee);
  const Id Declared = newId();
  Globals.add(spv::Op::OpVariable, {Pointer, Declared, Where});
  ++GlobalVariables;
  name(Declared, Name);
  if (Where == StorageClass::Input)
    Interface.push_back(Declared);
  return Declared;
}

std::string debugName(StringRef Name) {
  constexpr size_t LongestName = 200;
  Name =
      Name.size() > LongestName ? "long_name" : Name.take_until([](char C) { return C == '\0'; });
  return (Name + "_").str();
}

void ModuleWriter::name(Id Target, StringRef Name) {
  Names.add(spv::Op::OpName, {Target, debugName(Name)});
}

void ModuleWriter::decorate(Id Target, spv::Decoration What, const Operands &Arguments) {
  Decorations.add(spv::Op::OpDecorate, {Target, What, Arguments});
}

namespace {
struct Declaration {
  Capability Declared;
  StringRef Extension = "";
};
} // namespace

constexpr StringRef FloatAddExtension = "SPV_EXT_shader_atomic_float_add";

static Declaration declarationOf(Feature Needed) {
  switch (Needed) {
  case Feature::Int8:
    return {Capability::Int8};
  case Feature::Int16:
    return {Capability::Int16};
  case Feature::Int64:
    return {Capability::Int64};
  case Feature::Float16:
    return {Capability::Float16};
  case Feature::Float64:
    return {Capability::Float64};
  case Feature::Storage8:
    return {Capability::StorageBuffer8BitAccess, "SPV_KHR_8bit_storage"};
  case Feature::Storage16:
    return {Capability::StorageBuffer16BitAccess};
  case Feature::MemoryModel:
    return {Capability::VulkanMemoryModel, "SPV_KHR_vulkan_memory_model"};
  case Feature::DeviceAddress:
    return {Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer"};
  case Feature::SubgroupArithmetic:
    return {Capability::GroupNonUniformArithmetic};
  case Feature::SubgroupBallot:
    return {Capability::GroupNonUniformBallot};
  case Feature::SubgroupShuffle:
    return {Capability::GroupNonUniformShuffle};
  case Feature::SubgroupExtendedTypes:
  case Feature::UniformStandardLayout:
  case Feature::EvenMatrices:
  case Feature::FastReciprocal:
    return {Capability::Shader};
  case Feature::BufferInt64Atomics:
  case Feature::SharedInt64Atomics:
    return {Capability::Int64Atomics};
  case Feature::BufferFloat32AtomicAdd:
  case Feature::SharedFloat32AtomicAdd:
    return {Capability::AtomicFloat32AddEXT, FloatAddExtension};
  case Feature::BufferFloat64AtomicAdd:
  case Feature::SharedFloat64AtomicAdd:
    return {Capability::AtomicFloat64AddEXT, FloatAddExtension};
  case Feature::BufferFloat16AtomicAdd:
  case Feature::SharedFloat16AtomicAdd:
    return {Capability::AtomicFloat16AddEXT, "SPV_EXT_shader_atomic_float16_add"};
  case Feature::PreserveSpecials16:
  case Feature::PreserveSpecials32:
  case Feature::PreserveSpecials64:
    return {Capability::SignedZeroInfNanPreserve, "SPV_KHR_float_controls"};
  case Feature::RoundToEven16:
  case Feature::RoundToEven32:
  case Feature::RoundToEven64:
    return {Capability::RoundingModeRTE, "SPV_KHR_float_controls"};
  case Feature::CooperativeMatrix:
    return {CooperativeMatrixCapability, "SPV_KHR_cooperative_matrix"};
  case Feature::BFloat16Type:
    return {BFloat16TypeCapability, "SPV_KHR_bfloat16"};
  case Feature::BFloat16Matrix:
    return {BFloat16MatrixCapability, "SPV_KHR_bfloat16"};
  }
  llvm_unreachable("unknown feature");
}

void ModuleWriter::require(Feature Needed) {
  Features.emplace(Needed, At);
  const Declaration Takes = declarationOf(Needed);
  Capabilities.insert(Takes.Declared);
  if (!Takes.Extension.empty())
    Extensions.insert(Takes.Extension);
  // The extension for 16 bits builds on the one that has the instruction.
  if (Takes.Declared == Capability::AtomicFloat16AddEXT)
    Extensions.insert(FloatAddExtension);
}

/// Cuts text into pieces that an instruction can hold, between characters.
static SmallVector<StringRef> piecesOf(StringRef Text) {
  constexpr size_t PieceBytes = 60000;
  SmallVector<StringRef> Pieces;
  while (!Text.empty()) {
    size_t Length = std::min(PieceBytes, Text.size());
    while (Length < Text.size() && (Text[Length] & 0xC0) == 0x80)
      ++Length;
    Pieces.push_back(Text.take_front(Length));
    Text = Text.drop_front(Length);
  }
  return Pieces;
}

void ModuleWriter::markLine(Section &Code) {
  const Place Where = Files ? Files->resolve(At) : Place();
  if (Where.Line == 0)
    return;
  Id &File = FileNames[Where.File];
  // A reader takes each string with the ABI's prefix for a piece of it.
  if (const bool LooksLikeAbi = Where.File.starts_with(AbiPrefix); File == 0)
    Strings.add(spv::Op::OpString,
                {File = newId(), StringRef((LooksLikeAbi ? "./" : "") + Where.File)});
  Code.add(spv::Op::OpLine, {File, Where.Line, Where.Column});
}

void ModuleWriter::addEntryPoint(Id Function, StringRef Name) {
  EntryPoints.add(spv::Op::OpEntryPoint,
                  {spv::ExecutionModel::GLCompute, Function, Name, Interface});
  Interface.clear();
}

Error ModuleWriter::checkSize() const {
  // From the specification's universal limits. The ids leave room for the strings of the ABI.
  constexpr uint32_t MostGlobalVariables = 65'535;
  constexpr uint32_t MostIds = 4'190'000;
  if (GlobalVariables > MostGlobalVariables)
    return cannotRun("the kernels have {} global variables together, past SPIR-V's limit of {}; "
                     "split the program",
                     GlobalVariables, MostGlobalVariables);
  if (NextId > MostIds)
    return cannotRun("the kernels have {} values together, past SPIR-V's limit of {}; split the "
                     "program",
                     NextId, MostIds);
  return Error::success();
}

std::vector<uint32_t> ModuleWriter::finish(StringRef EmbeddedAbi) const {
  // Version 1.3 has storage buffers and subgroups, and lets an entry point list only its inputs.
  constexpr uint32_t Version = 0x00010300;
  const SmallVector<StringRef> Pieces = piecesOf(EmbeddedAbi);
  Section All;
  All.Words = {spv::MagicNumber, Version, /*Generator=*/0, static_cast<Id>(NextId + Pieces.size()),
               0};
  for (const Capability Declared : Capabilities)
    All.add(spv::Op::OpCapability, {Declared});
  for (const StringRef Extension : Extensions)
    All.add(spv::Op::OpExtension, {Extension});
  All.add(spv::Op::OpExtInstImport, {Glsl, StringRef("GLSL.std.450")});
  All.add(spv::Op::OpMemoryModel,
          {Features.contains(Feature::DeviceAddress) ? spv::AddressingModel::PhysicalStorageBuffer64
                                                     : spv::AddressingModel::Logical,
           usesVulkanMemoryModel() ? spv::MemoryModel::Vulkan : spv::MemoryModel::GLSL450});
  All.append(EntryPoints);
  All.append(ExecutionModes);
  for (auto [Index, Piece] : llvm::enumerate(Pieces))
    All.add(spv::Op::OpString, {NextId + Index, StringRef((AbiPrefix + Piece).str())});
  for (const Section *Part : {&Strings, &Names, &Decorations, &Globals, &Functions})
    All.append(*Part);
  return std::move(All.Words);
}

} // namespace vyre::spirv
