// Warnings of sound text that is likely a slip. They look at what was written, since the IR no
// longer shows what a named constant or a generic's argument has decided.

#ifndef VYRE_LIB_FORMAT_TEXT_ADVICE_H
#define VYRE_LIB_FORMAT_TEXT_ADVICE_H

#include "SourceFile.h"

namespace vyre::text {

/// Takes note of a variable that has no written type. `Written` is the text of its value.
void noteInferredType(const Decl *Named, const Term &Init, ArrayRef<Token> Written,
                      SourceFile &File);

/// Warns if the types alone decide a comparison. `Left` and `Right` are the tokens of its operands.
void adviseOnComparison(const Expr *Compared, ArrayRef<Token> Left, ArrayRef<Token> Right,
                        SourceFile &File);

/// Warns of each parameter that its routine never names, unless it starts with `_`.
void adviseOnParameters(SourceFile &File);

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_ADVICE_H
