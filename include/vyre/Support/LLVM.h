// The LLVM vocabulary types that the whole project uses without a prefix.

#ifndef VYRE_SUPPORT_LLVM_H
#define VYRE_SUPPORT_LLVM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Casting.h"

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace vyre {

using llvm::ArrayRef;
using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_if_present;
using llvm::function_ref;
using llvm::isa;
using llvm::MutableArrayRef;
using llvm::raw_ostream;
using llvm::SmallVector;
using llvm::SmallVectorImpl;
using llvm::StringRef;

} // namespace vyre

#endif // VYRE_SUPPORT_LLVM_H
