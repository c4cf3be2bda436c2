// Text that keeps the locations of its source.

#ifndef VYRE_FORMAT_LOCATEDTEXT_H
#define VYRE_FORMAT_LOCATEDTEXT_H

#include "vyre/IR/Module.h"

namespace vyre {

/// With `Files`, a comment after each routine's head and each statement keeps its location.
void printText(raw_ostream &OS, const Module &M, const Sources *Files);

} // namespace vyre

#endif // VYRE_FORMAT_LOCATEDTEXT_H
