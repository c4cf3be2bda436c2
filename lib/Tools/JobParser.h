// Turns the words of a line of a batch into the options of a job.

#ifndef VYRE_LIB_TOOLS_JOBPARSER_H
#define VYRE_LIB_TOOLS_JOBPARSER_H

#include "RunOptions.h"

namespace vyre {

class JobParser {
public:
  /// Refuses defaults that cannot serve many jobs.
  static Error checkDefaults(const RunOptions &Defaults);

  explicit JobParser(const RunOptions &Defaults) : Defaults(Defaults), Table(Draft.table()) {}
  JobParser(const JobParser &) = delete;
  JobParser &operator=(const JobParser &) = delete;

  Expected<RunOptions> parse(ArrayRef<std::string> Words);

private:
  Error checkSharesSession() const;

  const RunOptions &Defaults;
  /// The table fills this in, and is built only once.
  RunOptions Draft;
  OptionTable Table;
};

} // namespace vyre

#endif // VYRE_LIB_TOOLS_JOBPARSER_H
