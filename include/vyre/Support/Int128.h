// An integer wide enough to compute with any 64-bit value without wrapping.

#ifndef VYRE_SUPPORT_INT128_H
#define VYRE_SUPPORT_INT128_H

#include <optional>
#include <string>

namespace vyre {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

std::string toString(Int128 Number);

/// Exact arithmetic: nothing where the result does not fit.
inline std::optional<Int128> checkedAdd(Int128 Left, Int128 Right) {
  Int128 Result = 0;
  return __builtin_add_overflow(Left, Right, &Result) ? std::nullopt : std::optional(Result);
}

inline std::optional<Int128> checkedSub(Int128 Left, Int128 Right) {
  Int128 Result = 0;
  return __builtin_sub_overflow(Left, Right, &Result) ? std::nullopt : std::optional(Result);
}

inline std::optional<Int128> checkedMul(Int128 Left, Int128 Right) {
  Int128 Result = 0;
  return __builtin_mul_overflow(Left, Right, &Result) ? std::nullopt : std::optional(Result);
}

} // namespace vyre

#endif // VYRE_SUPPORT_INT128_H
