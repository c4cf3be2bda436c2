// Stands in for libFuzzer in an ordinary build: it hands each file to the target once.

#include "Targets.h"

#include "vyre/Support/File.h"

int main(int Count, char **Arguments) {
  using namespace vyre;
  LLVMFuzzerInitialize(&Count, &Arguments);
  for (const StringRef Path : ArrayRef(Arguments, Count).drop_front(2)) {
    llvm::errs() << "Running: " << Path << '\n';
    const auto File = fuzz::required(readFile(Path), "the input can be read");
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t *>(File->getBufferStart()),
                           File->getBufferSize());
  }
  return 0;
}
