// Specialization constants, and the integers that follow from them.

#include "Shader.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre::spirv {

static std::optional<Value> parseConstant(Type Ty, StringRef Text) {
  if (Ty.isFloat())
    return Value::fromDecimal(Ty, Text);
  if (Ty.isBool() && (Text == "true" || Text == "false"))
    return Value::fromBool(Text == "true");
  const bool IsNegative = Text.consume_front("-");
  uint64_t Magnitude = 0;
  if (Text.getAsInteger(10, Magnitude))
    return std::nullopt;
  const Int128 Number = IsNegative ? -Int128{Magnitude} : Int128{Magnitude};
  return Ty.holds(Number) ? std::optional(Value::fromInteger(Ty, Number)) : std::nullopt;
}

Error Shader::setConstant(const Instruction &Constant, StringRef Text) {
  const Type Ty = asScalar({Constant.operand(1)}).value_or(Type::U32);
  const std::optional<Value> Given = parseConstant(Ty, Text);
  if (!Given)
    return badInput("'{}' is no {}; give a decimal number of that type", Text, Ty);
  if (Ty.isBool()) {
    const spv::Op Opcode =
        Given->asBool() ? spv::Op::OpSpecConstantTrue : spv::Op::OpSpecConstantFalse;
    writable(Constant.Words[0]) =
        (Constant.Words[0] & ~spv::OpCodeMask) | static_cast<uint32_t>(Opcode);
    return Error::success();
  }
  // A narrow signed literal is extended to its word.
  const uint64_t Bits = Ty.isSigned() ? static_cast<uint64_t>(Given->asInteger()) : Given->bits();
  for (const auto [Index, Word] : llvm::enumerate(Constant.operandsFrom(3)))
    writable(Word) = static_cast<uint32_t>(Bits >> (32 * Index));
  return Error::success();
}

std::optional<uint64_t> Shader::integer(uint32_t Id) const {
  const auto Found = Integers.find(Id);
  return Found == Integers.end() ? std::nullopt : std::optional(Found->second);
}

/// Enough for the sizes of workgroups and of arrays, which are small and positive.
std::optional<uint64_t> Shader::fold(const Instruction &Constant) const {
  using enum spv::Op;
  if (Constant.opcode() == OpConstant || Constant.opcode() == OpSpecConstant)
    return Constant.operand(3);
  if (Constant.opcode() != OpSpecConstantOp)
    return std::nullopt;
  const auto Operation = static_cast<spv::Op>(Constant.operand(3));
  if (Operation == OpCompositeExtract)
    return integer(definitionOf(Constant.operand(4)).operand(3 + size_t{Constant.operand(5)}));
  const std::optional<uint64_t> Left = integer(Constant.operand(4));
  const std::optional<uint64_t> Right = integer(Constant.operand(5));
  if (!Left || !Right)
    return std::nullopt;
  switch (Operation) {
  case OpIAdd:
    return static_cast<uint32_t>(*Left + *Right);
  case OpISub:
    return static_cast<uint32_t>(*Left - *Right);
  case OpIMul:
    return static_cast<uint32_t>(*Left * *Right);
  case OpUDiv:
  case OpSDiv:
    return *Right == 0 ? std::nullopt : std::optional(*Left / *Right);
  case OpShiftLeftLogical:
    return static_cast<uint32_t>(*Left << (*Right % 32));
  case OpShiftRightLogical:
  case OpShiftRightArithmetic:
    return *Left >> (*Right % 32);
  default:
    return std::nullopt;
  }
}

Error Shader::specialize(ArrayRef<Definition> Given) {
  std::multimap<std::string, uint32_t> SpecIds;
  for (const Instruction &Each : Instructions)
    if (const std::optional<uint32_t> Id = decoration(Each.result(), spv::Decoration::SpecId)) {
      SpecIds.emplace(llvm::utostr(*Id), *Id);
      if (!nameOf(Each.result()).empty())
        SpecIds.emplace(nameOf(Each.result()), *Id);
    }

  for (const Definition &Wanted : Given) {
    const auto Found = SpecIds.find(Wanted.Name);
    if (Found == SpecIds.end()) {
      auto Known = llvm::to_vector_of<StringRef>(llvm::make_first_range(SpecIds));
      Known.erase(llvm::unique(Known), Known.end());
      return badInput("-D {}: the shader has no specialization constant of that name or id; {}",
                      Wanted.Name, Known.empty() ? "leave it out" : "use " + quotedList(Known));
    }
    // glslang gives a named constant and the size of the workgroup one id and two instructions.
    for (const Instruction &Each : Instructions)
      if (decoration(Each.result(), spv::Decoration::SpecId) == Found->second)
        VYRE_CHECK(withContext("-D " + Wanted.Name, setConstant(Each, Wanted.Text)));
  }

  for (const Instruction &Each : Instructions)
    if (const std::optional<uint64_t> Folded = fold(Each))
      Integers[Each.result()] = *Folded;
  return Error::success();
}

} // namespace vyre::spirv
