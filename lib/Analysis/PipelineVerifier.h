// The rules that only pipelines have.

#ifndef VYRE_LIB_ANALYSIS_PIPELINEVERIFIER_H
#define VYRE_LIB_ANALYSIS_PIPELINEVERIFIER_H

#include "TypeChecker.h"

namespace vyre {

/// Holds the arguments against the parameters of the callee.
void verifyLaunch(const LaunchStmt &Launch, const Module &M, Diagnostics &Diags);

/// Reports what only a device can run, in a body or in the functions that it calls.
void verifyRunsOnHost(Block Body, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_LIB_ANALYSIS_PIPELINEVERIFIER_H
