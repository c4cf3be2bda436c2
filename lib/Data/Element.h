// Single elements in text: the one spelling of numbers that literals, tables and JSON share.

#ifndef VYRE_LIB_DATA_ELEMENT_H
#define VYRE_LIB_DATA_ELEMENT_H

#include "vyre/IR/Value.h"
#include "vyre/Support/Error.h"

#include <string>

namespace vyre::data {

/// Whether the text spells an element of some type: `-7`, `0xff`, `2.5e3`, `inf`, `nan`, `true`.
bool isElement(StringRef Text);

/// Reads an integer exactly, however it is spelt, and rounds a float once.
Expected<Value> parseElement(StringRef Text, Type Element);

/// The failure for a number that is outside a type, which says what the type does hold.
Error cannotHold(Type Element, StringRef Number);

/// A user's text in quotes, cut short and with nothing in it that a terminal would act on.
std::string quote(StringRef Text);
/// Likewise, but whole and with its accents where it is printable.
std::string quoteName(StringRef Name);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_ELEMENT_H
