// When two programs are the same but for locations, private names and the order of declarations.

#ifndef VYRE_IR_EQUALITY_H
#define VYRE_IR_EQUALITY_H

#include "vyre/IR/Module.h"

#include <string>

namespace vyre {

/// A serialization of a kernel and of the functions that it calls, which stays the same from one
/// release to the next. It leaves out:
/// - locations, notes from VIR0, and the names of the kernel and of its functions, sizes and
/// locals;
/// - the order of the parameters, and the place of `shared` and `local` within their block;
/// - slots, unless some parameter has `@binding`.
std::string canonicalForm(const Kernel &K);

bool structurallyEqual(const Kernel &Left, const Kernel &Right);
/// Equal kernels and pipelines under the same names, and equal functions, each in any order.
bool structurallyEqual(const Module &Left, const Module &Right);

} // namespace vyre

#endif // VYRE_IR_EQUALITY_H
