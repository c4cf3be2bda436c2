#include "Exif.h"

#include "llvm/Support/DataExtractor.h"

#include <algorithm>
#include <utility>

namespace vyre::data {

/// The segment holds a TIFF header, which points to a directory of tagged entries.
std::optional<unsigned> exifOrientation(StringRef Segment) {
  constexpr uint16_t OrientationTag = 274;
  constexpr uint16_t LongType = 4;
  constexpr uint64_t EntryBytes = 12;
  if (!Segment.consume_front({"Exif\0\0", 6}))
    return std::nullopt;
  // It reads zeros past the end.
  const llvm::DataExtractor Tiff(Segment, /*IsLittleEndian=*/Segment.starts_with("II"), 0);
  const auto ReadAt = [&](uint64_t Offset, uint32_t Bytes) {
    return Tiff.getUnsigned(&Offset, Bytes);
  };
  const uint64_t Directory = ReadAt(4, 4);
  for (uint64_t Index = 0; Index < ReadAt(Directory, 2); ++Index) {
    const uint64_t Entry = Directory + 2 + Index * EntryBytes;
    if (!Tiff.isValidOffset(Entry))
      break;
    const uint64_t Number = ReadAt(Entry + 8, ReadAt(Entry + 2, 2) == LongType ? 4 : 2);
    if (ReadAt(Entry, 2) == OrientationTag && Number >= 1 && Number <= 8)
      return Number;
  }
  return std::nullopt;
}

Expected<Array> makeUpright(Array Image, unsigned Orientation) {
  if (Orientation == 1)
    return Image;
  const bool Transposes = Orientation >= 5;
  const bool FlipsStoredRows = llvm::is_contained({3U, 4U, 6U, 7U}, Orientation);
  const bool FlipsStoredColumns = llvm::is_contained({2U, 3U, 7U, 8U}, Orientation);
  const uint64_t Height = Image.shape()[0];
  const uint64_t Width = Image.shape()[1];
  const uint64_t Channels = Image.size() / (Height * Width);
  ArrayShape Shape(Image.shape());
  if (Transposes)
    std::swap(Shape[0], Shape[1]);
  VYRE_TRY(Array Upright, Array::allocate(Type::U8, Shape));
  const std::byte *From = Image.bytes().data();
  std::byte *To = Upright.mutableBytes().data();
  for (uint64_t Row = 0; Row < Height; ++Row) {
    const uint64_t Y = FlipsStoredRows ? Height - 1 - Row : Row;
    for (uint64_t Column = 0; Column < Width; ++Column, From += Channels) {
      const uint64_t X = FlipsStoredColumns ? Width - 1 - Column : Column;
      std::copy_n(From, Channels, To + (Transposes ? X * Height + Y : Y * Width + X) * Channels);
    }
  }
  return Upright;
}

} // namespace vyre::data
