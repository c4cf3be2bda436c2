#include "JobParser.h"

#include "llvm/ADT/STLExtras.h"

#include <array>

namespace vyre {

Error JobParser::checkDefaults(const RunOptions &Defaults) {
  if (const NamedSource *Piped = Defaults.findPipedSource())
    return badInput("every job reads '{}' anew, and '{}' can be read only once; put it in a file",
                    Piped->Name.empty() ? "the archive" : Piped->Name, Piped->Source);
  return Error::success();
}

/// Adds the defaults whose names the job does not give itself.
static void addDefaults(std::vector<NamedSource> &Own, ArrayRef<NamedSource> Defaults,
                        bool KeepsArchives = false) {
  const size_t OwnCount = Own.size();
  for (const NamedSource &Default : Defaults)
    if ((KeepsArchives && Default.Name.empty()) ||
        llvm::none_of(ArrayRef(Own).take_front(OwnCount),
                      [&](const NamedSource &Given) { return Given.Name == Default.Name; }))
      Own.push_back(Default);
}

Error JobParser::checkSharesSession() const {
  const std::array<std::pair<StringRef, bool>, 9> Changes = {{
      {"--batch", Draft.BatchFile != Defaults.BatchFile},
      {"--device", Draft.Device.Selector != Defaults.Device.Selector && !Draft.wantsInterpreter()},
      {"--validate", Draft.Device.Validate != Defaults.Device.Validate},
      {"--trace", Draft.TraceFile != Defaults.TraceFile},
      {"--cache-dir", Draft.CacheFolder != Defaults.CacheFolder},
      {"--no-cache", Draft.NoCache != Defaults.NoCache},
      {"--serve", Draft.ServeAt.has_value()},
      {"--list-devices", Draft.ListDevices},
      {"--describe-device", Draft.DescribeDevice},
  }};
  for (const auto &[Flag, IsChanged] : Changes)
    if (IsChanged)
      return badInput("{} concerns the whole process, not one job; give it on the command line",
                      Flag);
  return Error::success();
}

Expected<RunOptions> JobParser::parse(ArrayRef<std::string> Words) {
  Draft = Defaults;
  Draft.Inputs.clear();
  Draft.Outputs.clear();
  Draft.Expectations.clear();
  const SmallVector<StringRef, 16> Line(Words);
  Draft.Program.noteResponseFiles(Line);
  VYRE_CHECK(applyOptions(Line, Table, Draft.Program.Input));
  const size_t OwnInputs = Draft.Inputs.size();
  addDefaults(Draft.Inputs, Defaults.Inputs, /*KeepsArchives=*/true);
  Draft.DefaultInputs = Draft.Inputs.size() - OwnInputs;
  addDefaults(Draft.Outputs, Defaults.Outputs);
  addDefaults(Draft.Expectations, Defaults.Expectations);

  Draft.substituteRank(0);
  VYRE_CHECK(checkSharesSession());
  if (Draft.Program.Input == "-")
    return badInput("the job has no program; name a file, on its line or beside --batch");
  if (Draft.standardInputReaders() > 0)
    return badInput("a job cannot read standard input; name a file");
  VYRE_CHECK(Draft.check());
  return std::move(Draft);
}

} // namespace vyre
