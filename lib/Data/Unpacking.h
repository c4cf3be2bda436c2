// The checks that a size must pass before memory is set aside for compressed data.

#ifndef VYRE_LIB_DATA_UNPACKING_H
#define VYRE_LIB_DATA_UNPACKING_H

#include "vyre/Support/Error.h"

#include <cstdint>

namespace vyre::data {

/// No deflate stream grows more than this: a match of 258 bytes takes at least two bits.
inline constexpr uint64_t MostDeflateRatio = 1032;

inline Error checkClaimedSize(uint64_t Claimed, uint64_t Packed, uint64_t MostRatio) {
  if (Claimed / MostRatio <= Packed)
    return Error::success();
  return badInput("the header claims {}, which {} cannot hold; save the file again",
                  countOf(Claimed, "byte"), countOf(Packed, "byte"));
}

/// Keeps a small file from taking all of the machine's memory.
inline Error checkUnpackedSize(uint64_t Unpacked, uint64_t Packed) {
  constexpr uint64_t AlwaysAllowed = uint64_t{1} << 30;
  constexpr uint64_t MostRatio = 32;
  if (Unpacked <= AlwaysAllowed || Unpacked / MostRatio <= Packed)
    return Error::success();
  return badInput("{} would unpack to {}, and past 1 GiB the limit is {} times the packed size; "
                  "save the array as a .npy file",
                  countOf(Packed, "byte"), Unpacked, MostRatio);
}

} // namespace vyre::data

#endif // VYRE_LIB_DATA_UNPACKING_H
