// Finished modules: reading, validating, disassembling, and recovering the ABI.

#include "Instruction.h"
#include "NewerSpirv.h"

#include "vyre/SPIRV/Spirv.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

#include <spirv-tools/libspirv.hpp>

#include <cstring>

namespace vyre {

using spirv::HeaderWords;

bool looksLikeSpirv(StringRef Bytes) {
  return Bytes.size() >= sizeof(uint32_t) &&
         llvm::support::endian::read32le(Bytes.data()) == spv::MagicNumber;
}

Expected<SpirvWords> readSpirv(StringRef Bytes) {
  if (Bytes.size() % sizeof(uint32_t) != 0 || Bytes.size() < HeaderWords * sizeof(uint32_t))
    return badInput("the SPIR-V module is cut short at {} bytes; compile it again", Bytes.size());
  SpirvWords Words(Bytes.size() / sizeof(uint32_t));
  std::memcpy(Words.data(), Bytes.data(), Bytes.size());
  return Words;
}

namespace {

/// SPIRV-Tools, keeping its first complaint.
struct Tools : spvtools::SpirvTools {
  Tools() : SpirvTools(SPV_ENV_VULKAN_1_2) {
    SetMessageConsumer(
        [this](spv_message_level_t, const char *, const spv_position_t &, const char *Message) {
          if (Complaint.empty())
            Complaint = StringRef(Message).trim();
        });
  }

  std::string Complaint;
};

} // namespace

bool needsNewerTools(ArrayRef<uint32_t> Words) {
  constexpr uint32_t Declares =
      2U << spv::WordCountShift | static_cast<uint32_t>(spv::Op::OpCapability);
  for (ArrayRef<uint32_t> Rest = Words.drop_front(HeaderWords);
       Rest.size() >= 2 && Rest[0] == Declares; Rest = Rest.drop_front(2)) {
    const auto Declared = static_cast<spv::Capability>(Rest[1]);
    const char *Probe = Declared == spirv::CooperativeMatrixCapability
                            ? "OpCapability CooperativeMatrixKHR"
                        : Declared == spirv::BFloat16TypeCapability ? "OpCapability BFloat16TypeKHR"
                                                                    : nullptr;
    if (SpirvWords Ignored; Probe && !Tools().Assemble(Probe, &Ignored))
      return true;
  }
  return false;
}

Error validateSpirv(ArrayRef<uint32_t> Words) {
  if (needsNewerTools(Words))
    return Error::success();
  spvtools::ValidatorOptions Options;
  Options.SetUniformBufferStandardLayout(true);
  // Making names unique for messages takes time that grows with the square of their number.
  Options.SetFriendlyNames(false);
  Tools Validator;
  if (Validator.Validate(Words.data(), Words.size(), Options))
    return Error::success();
  return badInput("the SPIR-V module is not valid: {}", Validator.Complaint);
}

Expected<std::string> disassembleSpirv(ArrayRef<uint32_t> Words) {
  if (needsNewerTools(Words))
    return cannotRun(
        "this module has cooperative matrices, which need a newer SPIRV-Tools than vyre "
        "was built with; write it with -o, and use a newer spirv-dis");
  Tools Disassembler;
  std::string Text;
  if (!Disassembler.Disassemble(Words.data(), Words.size(), &Text,
                                SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES |
                                    SPV_BINARY_TO_TEXT_OPTION_INDENT))
    return badInput("the SPIR-V module cannot be disassembled: {}", Disassembler.Complaint);
  return Text;
}

static bool isPieceOfAbi(const spirv::Instruction &Each) {
  return Each.opcode() == spv::Op::OpString && Each.text(2).starts_with(spirv::AbiPrefix);
}

bool embedsAbi(ArrayRef<uint32_t> Words) {
  return llvm::any_of(spirv::instructionsOf(Words), isPieceOfAbi);
}

Expected<Abi> recoverAbi(ArrayRef<uint32_t> Words, Context &Ctx) {
  std::string Json;
  SmallVector<StringRef> EntryNames;
  for (const spirv::Instruction &Each : spirv::instructionsOf(Words)) {
    if (Each.opcode() == spv::Op::OpEntryPoint)
      EntryNames.push_back(Each.text(3));
    else if (isPieceOfAbi(Each))
      Json += Each.text(2).drop_front(spirv::AbiPrefix.size());
  }
  Expected<Abi> Interface = parseAbi(Json, Ctx);
  if (!Interface)
    return withContext("the embedded ABI", Interface.takeError());
  for (const EntryPoint &Entry : Interface->EntryPoints)
    if (!llvm::is_contained(EntryNames, Entry.Name))
      return badInput(
          "the module lacks the entry point '{}' of its ABI; make it again with vyre-translate",
          Entry.Name);
  return Interface;
}

} // namespace vyre
