// Has the driver compile each entry point of the module on standard input, under the validation
// layer. It allocates and runs nothing, so a device without memory will do.

#include "vyre/SPIRV/Spirv.h"
#include "vyre/Support/File.h"
#include "vyre/Vulkan/Vulkan.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace vyre;

static Error createPipelines() {
  Context Ctx;
  VYRE_TRY(const auto File, readFile("-"));
  VYRE_TRY(const SpirvWords Words, readSpirv(File->getBuffer()));
  VYRE_TRY(const Abi Interface, recoverAbi(Words, Ctx));
  VYRE_TRY(const auto Gpu, openVulkanDevice({.Validate = true}));
  for (const EntryPoint &Entry : Interface.EntryPoints)
    VYRE_CHECK(Gpu->load(Words, Entry).takeError());
  return Gpu->close();
}

int main() {
  const FailureReport Outcome = takeFailure(createPipelines());
  if (Outcome.Code != ExitCode::Success)
    llvm::errs() << Outcome.Message << '\n';
  return static_cast<int>(Outcome.Code);
}
