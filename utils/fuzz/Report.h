// Writes a sample out as a `.vyre` file whose comments say how to run it.

#ifndef VYRE_FUZZ_REPORT_H
#define VYRE_FUZZ_REPORT_H

#include "Check.h"

namespace vyre::fuzz {

void printSample(raw_ostream &OS, uint64_t Seed, const Sample &Subject);

/// The file is a lit test, whose command fails for as long as the fault is there.
void printFault(raw_ostream &OS, uint64_t Seed, const Sample &Subject, const Fault &Found,
                const std::optional<Outputs> &Reference, const std::string &Schedules);

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_REPORT_H
