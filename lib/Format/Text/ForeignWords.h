// What the words of CUDA, OpenCL, Metal, GLSL, HLSL and WGSL are called here. None is reserved:
// they only explain an error.

#ifndef VYRE_LIB_FORMAT_TEXT_FOREIGNWORDS_H
#define VYRE_LIB_FORMAT_TEXT_FOREIGNWORDS_H

#include "vyre/Support/LLVM.h"

#include <optional>
#include <string>

namespace vyre::text {

/// The fix for a word of another language: "write 'local_id.x'". `Member` is the name after a dot
/// that follows the word, if there is one.
std::optional<std::string> explainForeignWord(StringRef Word, StringRef Member = "");

/// Likewise for a type before a name, as in `float sum`.
std::optional<std::string> explainForeignDeclaration(StringRef TypeName, StringRef Name);

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_FOREIGNWORDS_H
