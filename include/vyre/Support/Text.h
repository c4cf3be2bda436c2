// Helpers for the wording of messages.

#ifndef VYRE_SUPPORT_TEXT_H
#define VYRE_SUPPORT_TEXT_H

#include "vyre/Support/Int128.h"
#include "vyre/Support/LLVM.h"

#include <concepts>
#include <cstdint>
#include <string>

namespace vyre {

namespace detail {
std::string substitute(StringRef Pattern, ArrayRef<std::string> Arguments);

template <typename T>
std::string toText(const T &Argument) {
  if constexpr (std::convertible_to<T, StringRef>)
    return StringRef(Argument).str();
  else if constexpr (std::same_as<T, char>)
    return {Argument};
  else
    return std::string(toString(Argument));
}
} // namespace detail

/// Replaces each `{}` with the next argument: a string, an integer, or anything with a toString().
template <typename... Ts>
std::string compose(StringRef Pattern, const Ts &...Arguments) {
  return detail::substitute(Pattern, {detail::toText(Arguments)...});
}

/// "1 element", "3 elements".
std::string countOf(uint64_t Count, StringRef Noun);

/// "'a'", "'a' or 'b'", "'a', 'b' or 'c'".
std::string quotedList(ArrayRef<StringRef> Names, StringRef Conjunction = "or");

/// The candidate that a misspelt name most likely means, or the empty string.
StringRef closestName(StringRef Name, ArrayRef<StringRef> Candidates);

/// "did you mean 'x'?" where a candidate is close, and `Otherwise` where none is.
std::string suggest(StringRef Name, ArrayRef<StringRef> Candidates, StringRef Otherwise);

} // namespace vyre

#endif // VYRE_SUPPORT_TEXT_H
