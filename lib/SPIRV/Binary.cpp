// Finished modules: reading, validating, disassembling, and recovering the ABI.

#include "ModuleWriter.h"
#include "NewerSpirv.h"

#include "vyre/SPIRV/Spirv.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

#include <spirv-tools/libspirv.hpp>

#include <cstring>

namespace vyre {

constexpr size_t HeaderWords = 5;

bool looksLikeSpirv(StringRef Bytes) {
  return Bytes.size() >= sizeof(uint32_t) &&
         llvm::support::endian::read32le(Bytes.data()) == spv::MagicNumber;
}

Expected<SpirvWords> readSpirv(StringRef Bytes) {
  if (Bytes.size() % sizeof(uint32_t) != 0 || Bytes.size() < HeaderWords * sizeof(uint32_t))
    return badInput("the SPIR-V module is cut short at {} bytes; make it again with vyre-translate",
                    Bytes.size());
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

Expected<Abi> recoverAbi(ArrayRef<uint32_t> Words, Context &Ctx) {
  std::string Json;
  SmallVector<StringRef> EntryNames;
  for (ArrayRef<uint32_t> Rest = Words.drop_front(HeaderWords); !Rest.empty();) {
    const ArrayRef<uint32_t> Instruction = Rest.take_front(Rest[0] >> spv::WordCountShift);
    const auto Opcode = static_cast<spv::Op>(Rest[0] & spv::OpCodeMask);
    if (Instruction.size() < (Opcode == spv::Op::OpEntryPoint ? 4
                              : Opcode == spv::Op::OpString   ? 3
                                                              : 1))
      return badInput("the SPIR-V module is damaged; make it again with vyre-translate");
    if (Opcode == spv::Op::OpEntryPoint)
      EntryNames.push_back(spirv::stringIn(Instruction.drop_front(3)));
    else if (Opcode == spv::Op::OpString)
      if (StringRef Piece = spirv::stringIn(Instruction.drop_front(2));
          Piece.consume_front(spirv::AbiPrefix))
        Json += Piece;
    Rest = Rest.drop_front(Instruction.size());
  }
  if (Json.empty())
    return badInput("the SPIR-V module embeds no vyre ABI; make it with vyre-translate, and do not "
                    "strip its debug instructions");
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
