// A tool's table of options, written out for people and for the shell.

#ifndef VYRE_LIB_TOOLS_HELP_H
#define VYRE_LIB_TOOLS_HELP_H

#include "vyre/Tools/CommandLine.h"

namespace vyre {

void printHelp(raw_ostream &OS, const ToolDescription &Tool, ArrayRef<Option> Options);
/// In the man macros of roff.
void printManualPage(raw_ostream &OS, const ToolDescription &Tool, ArrayRef<Option> Options);
/// A script for bash to source. It does not need the bash-completion package.
void printBashCompletion(raw_ostream &OS, const ToolDescription &Tool, ArrayRef<Option> Options);

} // namespace vyre

#endif // VYRE_LIB_TOOLS_HELP_H
