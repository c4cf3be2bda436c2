#include "vyre/Format/Digest.h"

#include "vyre/IR/Equality.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace vyre {

std::string digest(const Kernel &K) {
  const std::string Form = canonicalForm(K);
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(Form)), /*LowerCase=*/true);
}

} // namespace vyre
