// What becomes of each result of a run: a file, a comparison, or a line on standard output.

#ifndef VYRE_LIB_TOOLS_RESULTS_H
#define VYRE_LIB_TOOLS_RESULTS_H

#include "RunOptions.h"

#include "vyre/Runtime/Execution.h"
#include "vyre/Support/File.h"

namespace vyre {

class Results {
public:
  /// Checks the names, and reads what is expected, before anything runs.
  static Expected<Results> prepare(const Abi &Interface, const RunOptions &Options);

  /// Reads back, one at a time, the results that somebody wants. Stages the files.
  Error collect(Execution &Job);
  /// Prints, replaces the files, and fails if a result was not as expected.
  Error deliver();

private:
  struct Result {
    const Buffer *Param;
    SmallVector<StringRef, 1> Destinations = {};
    std::optional<Array> Wanted = std::nullopt;
    std::optional<Array> ToPrint = std::nullopt;
  };

  explicit Results(const RunOptions &Options)
      : Options(&Options), Files(std::make_unique<OutputFiles>()) {}

  Expected<Result *> find(StringRef Flag, StringRef Name);
  void print(raw_ostream &OS) const;

  const RunOptions *Options;
  std::vector<Result> All;
  std::unique_ptr<OutputFiles> Files;
  std::vector<std::string> Mismatches;
};

} // namespace vyre

#endif // VYRE_LIB_TOOLS_RESULTS_H
