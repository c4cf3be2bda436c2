// What libFuzzer feeds bytes to. A reader may refuse them, but must say why, and what it accepts
// must serve the next step. Anything else ends the process.

#ifndef VYRE_UTILS_FUZZ_READERS_TARGETS_H
#define VYRE_UTILS_FUZZ_READERS_TARGETS_H

#include "vyre/Support/Error.h"

#include "llvm/Support/raw_ostream.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

/// Takes the target from `--reader=NAME`, which libFuzzer passes over.
extern "C" int LLVMFuzzerInitialize(int *Count, char ***Arguments);
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size);
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *Data, size_t Size, size_t Room, unsigned Seed);
/// libFuzzer's own changes. It is weak, since a build that only replays has none.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t *Data, size_t Size, size_t Room);

namespace vyre::fuzz {

/// Text or JSON.
void fuzzProgram(StringRef Bytes);
void fuzzVir(StringRef Bytes);
void fuzzCompiler(StringRef Bytes);
/// A SPIR-V module, or the JSON that one embeds.
void fuzzAbi(StringRef Bytes);

/// `Name` is that of a data file, with any member of an archive after it.
void fuzzArray(StringRef Bytes, StringRef Name);
/// Likewise, as the fields of a struct.
void fuzzRecords(StringRef Bytes, StringRef Name);
void fuzzPng(StringRef Bytes);

void fuzzBatchLine(StringRef Bytes);
/// The files of `--target` and `--tuning`.
void fuzzSettings(StringRef Bytes);

/// The text with a name, a number, a bracketed group or a statement in the place of another.
std::optional<std::string> swapParts(StringRef Text, unsigned Seed);

/// Aborts unless it holds.
void require(bool Holds, StringRef What, StringRef Details = "");

/// Whether a step succeeded. A failure must have a message.
bool passes(Error Outcome);

template <typename T>
std::optional<T> accepted(Expected<T> Outcome) {
  if (!passes(Outcome.takeError()))
    return std::nullopt;
  return std::move(*Outcome);
}

template <typename T>
T required(Expected<T> Outcome, StringRef What) {
  const FailureReport Report = takeFailure(Outcome.takeError());
  require(Report.Code == ExitCode::Success, What, Report.Message);
  return std::move(*Outcome);
}

inline std::string printed(function_ref<void(raw_ostream &)> Print) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  Print(OS);
  return Text;
}

} // namespace vyre::fuzz

#endif // VYRE_UTILS_FUZZ_READERS_TARGETS_H
