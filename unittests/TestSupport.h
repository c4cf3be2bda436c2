// Turns Error and Expected into plain values that GoogleTest's assertions can print.

#ifndef VYRE_UNITTESTS_TESTSUPPORT_H
#define VYRE_UNITTESTS_TESTSUPPORT_H

#include "vyre/Support/Error.h"

#include <stdexcept>
#include <string>
#include <utility>

namespace vyre::test {

/// The value of a call that must succeed. A failure ends the test with its message.
template <typename T>
T unwrap(Expected<T> Result) {
  if (!Result)
    throw std::runtime_error(toString(Result.takeError()));
  return std::move(*Result);
}

inline void unwrap(Error Result) {
  if (Result)
    throw std::runtime_error(toString(std::move(Result)));
}

/// The message of a failure, or the empty string for a success.
inline std::string messageOf(Error Result) { return toString(std::move(Result)); }

template <typename T>
std::string messageOf(Expected<T> Result) {
  return toString(Result.takeError());
}

} // namespace vyre::test

#endif // VYRE_UNITTESTS_TESTSUPPORT_H
