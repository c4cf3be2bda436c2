// How large a program may be. Readers refuse what is past a limit, so that no recursion overflows
// the stack and no small file costs much. docs/limits.md states them for users.

#ifndef VYRE_SUPPORT_LIMITS_H
#define VYRE_SUPPORT_LIMITS_H

#include <cstddef>

namespace vyre::limits {

/// Of a JSON or VIR0 file, or of a text with all that it imports.
inline constexpr size_t FileBytes = 64 << 20;
/// Likewise. A value of JSON counts as one.
inline constexpr size_t Tokens = 4'000'000;
inline constexpr size_t ImportedFiles = 1000;
/// Of a name, a number or a message, which each use and each inlined call copies.
inline constexpr size_t WordBytes = 1024;
/// The text parser stops at this many.
inline constexpr size_t Errors = 100;

/// Levels of statements and expressions, calls included.
inline constexpr unsigned Depth = 1000;
/// Of all routines together, each with its calls and constants written out.
inline constexpr unsigned Nodes = 1'000'000;
/// Of one routine, with its sizes.
inline constexpr size_t Parameters = 4096;
/// With the pipelines, and one more for each cut.
inline constexpr size_t Kernels = 4096;

/// Of generics in a text, and how deep they may ask for one another. Their tokens count once more.
inline constexpr size_t Instances = 10'000;
inline constexpr unsigned InstanceDepth = 64;
inline constexpr size_t GenericParameters = 64;

/// The nodes that unrolling may write for a loop, and for a kernel. Past them a loop stays one.
inline constexpr unsigned UnrolledLoop = 20'000;
inline constexpr unsigned UnrolledKernel = 100'000;

} // namespace vyre::limits

#endif // VYRE_SUPPORT_LIMITS_H
