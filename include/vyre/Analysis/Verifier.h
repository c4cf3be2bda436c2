// The rules that make a module valid. Readers resolve names; every other check is here.

#ifndef VYRE_ANALYSIS_VERIFIER_H
#define VYRE_ANALYSIS_VERIFIER_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

namespace vyre {

/// Reports a limit that the program passes or else each independent error, and returns whether
/// there was none.
bool verify(const Module &M, Diagnostics &Diags);

/// Likewise without the limits, which a pass may take a program past.
bool verifyRules(const Module &M, Diagnostics &Diags);

/// Reports what makes an expression unfit to be a host expression of the given type. `What` names
/// its role: "a grid".
bool verifyHostExpr(const Expr *E, Type Expected, StringRef What, Diagnostics &Diags,
                    bool InPipeline = false);

/// Likewise for an expression of any type that must be made of literals alone.
bool verifyConstant(const Expr *E, StringRef What, Diagnostics &Diags);

/// Checks a body as that of a pipeline, but for what its launches mean.
void verifySteps(const Routine &Steps, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_ANALYSIS_VERIFIER_H
