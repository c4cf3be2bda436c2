// Places in files that a program only names, such as the source of a front end. Their `LineText`
// is null, and their `Column` may be 0.

#ifndef VYRE_SUPPORT_NAMEDPLACES_H
#define VYRE_SUPPORT_NAMEDPLACES_H

#include "vyre/Support/Source.h"

namespace vyre {

bool isFileName(StringRef Name);

/// `// loc("file":line:column)`. A line of text that ends in this resolves to that place.
std::string locationComment(const Place &Where);

/// A location that resolves to the place.
inline Location locationAt(const Place &Where, Sources &Files) {
  return Files.root(locationComment(Where));
}

} // namespace vyre

#endif // VYRE_SUPPORT_NAMEDPLACES_H
