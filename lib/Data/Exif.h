// The orientation that a camera notes in a photo. See Exif 2.3, section 4.6.4, tag 274.

#ifndef VYRE_LIB_DATA_EXIF_H
#define VYRE_LIB_DATA_EXIF_H

#include "vyre/Data/Array.h"

#include <optional>

namespace vyre::data {

/// From 1, which is upright, to 8. Nothing where a JPEG's APP1 segment gives none, or is damaged.
std::optional<unsigned> exifOrientation(StringRef Segment);

/// Turns and mirrors an image of bytes into the way that a viewer shows it.
Expected<Array> makeUpright(Array Image, unsigned Orientation);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_EXIF_H
