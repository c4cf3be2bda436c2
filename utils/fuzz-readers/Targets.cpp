#include "Targets.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace vyre::fuzz {

void require(bool Holds, StringRef What, StringRef Details) {
  if (Holds)
    return;
  llvm::errs() << compose("vyre-fuzz-readers: it is not so that {}\n{}\n", What, Details);
  std::abort();
}

bool passes(Error Outcome) {
  const FailureReport Report = takeFailure(std::move(Outcome));
  const bool Passes = Report.Code == ExitCode::Success;
  require(Passes || !Report.Message.empty(), "a refusal says why");
  return Passes;
}

namespace {

struct Reader {
  StringRef Name;
  void (*Run)(StringRef Bytes);
  bool HasSyntax = false;
};

/// Those that share a function differ in their seeds.
constexpr auto Readers = std::to_array<Reader>({
    {"text", fuzzProgram, true},
    {"json", fuzzProgram, true},
    {"vir", fuzzVir},
    {"compiler", fuzzCompiler, true},
    {"abi", fuzzAbi, true},
    {"batch", fuzzBatchLine},
    {"settings", fuzzSettings, true},
    {"npy", [](StringRef Bytes) { fuzzArray(Bytes, "data.npy"); }},
    {"npz", [](StringRef Bytes) { fuzzArray(Bytes, "data.npz:x"); }},
    {"safetensors", [](StringRef Bytes) { fuzzArray(Bytes, "data.safetensors:x"); }},
    {"records", [](StringRef Bytes) { fuzzRecords(Bytes, "data.npy"); }},
    {"columns",
     [](StringRef Bytes) {
       fuzzArray(Bytes, "data.csv:x");
       fuzzRecords(Bytes, "data.tsv");
     }},
    {"png", fuzzPng},
    {"jpeg", [](StringRef Bytes) { fuzzArray(Bytes, "data.jpg"); }},
    {"lists", [](StringRef Bytes) { fuzzArray(Bytes, "data.json"); }},
    {"table",
     [](StringRef Bytes) {
       fuzzArray(Bytes, "data.csv");
       fuzzArray(Bytes, "data.tsv");
     }},
});

const Reader *Chosen = nullptr;

} // namespace
} // namespace vyre::fuzz

using namespace vyre;
using namespace vyre::fuzz;

int LLVMFuzzerInitialize(int *Count, char ***Arguments) {
  SmallVector<StringRef> Names;
  for (const Reader &Each : Readers) {
    Names.push_back(Each.Name);
    if (*Count > 1 && (*Arguments)[1] == compose("--reader={}", Each.Name))
      Chosen = &Each;
  }
  if (Chosen)
    return 0;
  llvm::errs() << compose("usage: vyre-fuzz-readers --reader=NAME FILE...\nNAME is {}\n",
                          quotedList(Names));
  std::exit(static_cast<int>(ExitCode::BadInput));
}

int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  Chosen->Run({reinterpret_cast<const char *>(Data), Size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *Data, size_t Size, size_t Room, unsigned Seed) {
  // libFuzzer piles up several changes, and one of its own mostly spoils the syntax.
  if (Chosen->HasSyntax && Seed % 5 != 0)
    if (const auto Changed = swapParts({reinterpret_cast<const char *>(Data), Size}, Seed);
        Changed && !Changed->empty() && Changed->size() <= Room)
      return std::ranges::copy(*Changed, Data).out - Data;
  return LLVMFuzzerMutate(Data, Size, Room);
}
