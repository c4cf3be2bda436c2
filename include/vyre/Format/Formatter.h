// Lays out `.vyre` text in the one style. It works on tokens, so it reads no import, and it
// changes only the blanks and the line breaks between tokens and comments.

#ifndef VYRE_FORMAT_FORMATTER_H
#define VYRE_FORMAT_FORMATTER_H

#include "vyre/Support/Diagnostics.h"

#include <string>

namespace vyre {

/// Formats text that `Diags.sources()` owns. Fails where it does not fall into tokens, or where its
/// brackets do not pair up. Formatting the result changes nothing.
Expected<std::string> formatText(StringRef Text, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_FORMAT_FORMATTER_H
