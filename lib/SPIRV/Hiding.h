// What a driver must not see in a kernel, because it would simplify it wrongly.

#ifndef VYRE_LIB_SPIRV_HIDING_H
#define VYRE_LIB_SPIRV_HIDING_H

#include "vyre/IR/Module.h"
#include "vyre/Target/Target.h"

namespace vyre::spirv {

struct Hiding {
  Hiding(const Kernel &K, const Target &Device);

  /// Mesa's drivers take `x * 0` for 0 and `x + 0` for x.
  bool Constants = false;
  /// Unless asked to keep infinities and NaNs, they also take `x - x` and `x + -x` for 0.
  bool Opposites = false;
  /// Unless asked likewise, NVIDIA's driver takes `select(a < b, a, b)` for `min(a, b)`.
  bool Comparisons = false;
  /// Mesa 22 compares `i64(x)` with a constant wrongly, where x is an i32.
  bool SignExtensions = false;
  /// lavapipe takes a fence of workgroup scope for a barrier, and abandons the subgroups that meet
  /// more of those than the others.
  bool WorkgroupFences = false;
  /// NVIDIA's driver takes `f32(f16(x))` for x, even under NoContraction.
  bool Roundings = false;
};

/// The driver sees a bf16 as an integer.
inline bool isDeviceFloat(Type T) { return T.isFloat() && T.scalar() != Type::BF16; }

bool isFloatArithmetic(const Expr *E);
bool comparesFloats(const Expr *E);
bool roundsToF16(const Expr *E);

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_HIDING_H
