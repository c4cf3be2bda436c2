// JPEG images, through libjpeg. The library makes up the pixels that a damaged file lacks and only
// warns, so here such a warning is an error.

#include "Exif.h"
#include "Formats.h"
#include "Unpacking.h"

#include "llvm/Support/raw_ostream.h"

#include <array>
#include <csetjmp>
#include <cstdio> // jpeglib.h needs it first.
#include <type_traits>

#include <jpeglib.h>

#include <jerror.h>

namespace vyre::data {
namespace {

/// Owns libjpeg's state for one image, and turns its failures into errors.
template <typename State>
class JpegCodec {
public:
  JpegCodec() {
    Jpeg.err = jpeg_std_error(&Errors);
    Jpeg.client_data = &Exit;
    Errors.error_exit = fail;
    Errors.emit_message = warn;
  }
  JpegCodec(const JpegCodec &) = delete;
  JpegCodec &operator=(const JpegCodec &) = delete;
  ~JpegCodec() { jpeg_destroy(common()); }

  /// A failure jumps out of `Calls`, which must therefore hold nothing that has a destructor.
  Error attempt(function_ref<void()> Calls) {
    if (setjmp(Exit) != 0) // NOLINT(cert-err52-cpp): libjpeg has no other way.
      return explain();
    Calls();
    return Error::success();
  }

  State Jpeg = {};

private:
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&Jpeg); }

  Error explain() {
    std::array<char, JMSG_LENGTH_MAX> Message = {};
    Errors.format_message(common(), Message.data());
    if (!std::is_same_v<State, jpeg_decompress_struct> || Errors.msg_code == JERR_OUT_OF_MEMORY)
      return cannotRun("libjpeg failed: {}", Message.data());
    if (Errors.msg_code == JWRN_JPEG_EOF)
      return badInput("the image is cut short; fetch or save it again");
    return badInput("the image is damaged, or of a rare kind ({}); save it again", Message.data());
  }

  [[noreturn]] static void fail(j_common_ptr Jpeg) {
    std::longjmp(*static_cast<std::jmp_buf *>(Jpeg->client_data), 1); // NOLINT(cert-err52-cpp)
  }

  /// Cameras cause these warnings, and no pixel suffers.
  static void warn(j_common_ptr Jpeg, int Level) {
    const int Code = Jpeg->err->msg_code;
    if (Level < 0 && Code != JWRN_EXTRANEOUS_DATA && Code != JWRN_JFIF_MAJOR &&
        Code != JWRN_NOT_SEQUENTIAL)
      fail(Jpeg);
  }

  jpeg_error_mgr Errors = {};
  std::jmp_buf Exit = {};
};

/// Hands what libjpeg writes to a stream.
struct JpegSink : jpeg_destination_mgr {
  explicit JpegSink(raw_ostream &OS) : jpeg_destination_mgr(), OS(OS) {
    init_destination = [](j_compress_ptr Jpeg) { of(Jpeg).flush(0); };
    empty_output_buffer = [](j_compress_ptr Jpeg) -> boolean {
      of(Jpeg).flush(BlockBytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr Jpeg) {
      of(Jpeg).flush(BlockBytes - Jpeg->dest->free_in_buffer);
    };
  }

  static JpegSink &of(j_compress_ptr Jpeg) { return *static_cast<JpegSink *>(Jpeg->dest); }
  void flush(size_t Count) {
    OS.write(reinterpret_cast<const char *>(Block.data()), Count);
    next_output_byte = Block.data();
    free_in_buffer = BlockBytes;
  }

  static constexpr size_t BlockBytes = 4096;
  raw_ostream &OS;
  std::array<JOCTET, BlockBytes> Block = {};
};

} // namespace

static unsigned orientationOf(const jpeg_decompress_struct &Jpeg) {
  for (jpeg_saved_marker_ptr Marker = Jpeg.marker_list; Marker; Marker = Marker->next)
    if (const std::optional<unsigned> Found =
            exifOrientation({reinterpret_cast<const char *>(Marker->data), Marker->data_length}))
      return *Found;
  return 1;
}

/// The inks are stored inverted, as Adobe's programs began and all others follow.
static Expected<Array> cmykToRgb(const Array &Inks) {
  VYRE_TRY(Array Colours, Array::allocate(Type::U8, {Inks.shape()[0], Inks.shape()[1], 3}));
  std::byte *To = Colours.mutableBytes().data();
  for (const std::byte *Pixel = Inks.bytes().begin(); Pixel != Inks.bytes().end(); Pixel += 4)
    for (const std::byte Ink : ArrayRef(Pixel, 3))
      *To++ = static_cast<std::byte>(
          (std::to_integer<unsigned>(Ink) * std::to_integer<unsigned>(Pixel[3]) + 127) / 255);
  return Colours;
}

/// Each scan of a progressive image costs a walk over all its blocks, and may take a few bytes.
static Error readScans(JpegCodec<jpeg_decompress_struct> &Codec) {
  constexpr int MostScans = 100;
  jpeg_decompress_struct &Jpeg = Codec.Jpeg;
  VYRE_CHECK(Codec.attempt([&] {
    Jpeg.buffered_image = jpeg_has_multiple_scans(&Jpeg);
    jpeg_start_decompress(&Jpeg);
    if (Jpeg.buffered_image == FALSE)
      return;
    while (jpeg_input_complete(&Jpeg) == FALSE && Jpeg.input_scan_number <= MostScans)
      jpeg_consume_input(&Jpeg);
    jpeg_start_output(&Jpeg, Jpeg.input_scan_number);
  }));
  if (Jpeg.input_scan_number > MostScans)
    return badInput("the image has more than {} scans, which is the limit; save it again",
                    MostScans);
  return Error::success();
}

bool hasJpegMagic(StringRef Contents) {
  constexpr uint8_t FirstMarker = 0xC0;
  return Contents.consume_front("\xFF\xD8\xFF") && !Contents.empty() &&
         static_cast<uint8_t>(Contents.front()) >= FirstMarker && Contents.contains("\xFF\xDB");
}

Expected<Array> readJpeg(StringRef Contents, Type Element) {
  if (!Contents.starts_with("\xFF\xD8"))
    return notInFormat("JPEG");
  JpegCodec<jpeg_decompress_struct> Codec;
  jpeg_decompress_struct &Jpeg = Codec.Jpeg;
  VYRE_CHECK(Codec.attempt([&] {
    jpeg_create_decompress(&Jpeg);
    jpeg_mem_src(&Jpeg, Contents.bytes_begin(), Contents.size());
    jpeg_save_markers(&Jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&Jpeg, TRUE);
  }));
  const unsigned Orientation = orientationOf(Jpeg);
  const uint64_t Channels = Jpeg.num_components;
  if (Jpeg.out_color_space == JCS_UNKNOWN)
    return badInput("the image has {} channels of no known colours; save it as grey or RGB",
                    Channels);
  // A Huffman code takes a bit for each block of 64 samples, which subsampling spreads fourfold.
  constexpr uint64_t MostPixelsInByte = uint64_t{8} * 64 * 4;
  const uint64_t Pixels = uint64_t{Jpeg.image_height} * Jpeg.image_width;
  if (Jpeg.arith_code == FALSE)
    VYRE_CHECK(checkClaimedSize(Pixels, Contents.size(), MostPixelsInByte));
  VYRE_CHECK(checkUnpackedSize(Pixels * Channels, Contents.size()));

  ArrayShape Shape = {Jpeg.image_height, Jpeg.image_width};
  if (Channels > 1)
    Shape.push_back(Channels);
  VYRE_TRY(Array Image, Array::allocate(Type::U8, Shape));
  auto *Samples = reinterpret_cast<JSAMPLE *>(Image.mutableBytes().data());
  VYRE_CHECK(readScans(Codec));
  VYRE_CHECK(Codec.attempt([&] {
    while (Jpeg.output_scanline < Jpeg.output_height) {
      JSAMPROW Row = Samples + Channels * Jpeg.output_width * Jpeg.output_scanline;
      jpeg_read_scanlines(&Jpeg, &Row, 1);
    }
    if (Jpeg.buffered_image != FALSE)
      jpeg_finish_output(&Jpeg);
    jpeg_finish_decompress(&Jpeg);
  }));
  if (Jpeg.out_color_space == JCS_CMYK) {
    VYRE_TRY(Image, cmykToRgb(Image));
  }
  VYRE_TRY(Image, makeUpright(std::move(Image), Orientation));
  VYRE_TRY(Image, asType(std::move(Image), Element));
  if (Channels == 1)
    Image.allow(ShapeLeeway::OneChannel);
  return Image;
}

Error writeJpeg(raw_ostream &OS, const Array &Data) {
  constexpr int Quality = 95;
  const ArrayRef<uint64_t> Shape = Data.shape();
  const uint64_t Channels = Shape.size() == 2 ? 1 : Shape.size() == 3 ? Shape[2] : 0;
  if (Channels != 1 && Channels != 3)
    return badInput("the shape {} is not that of a JPEG image; declare the buffer as [h, w] or "
                    "[h, w, 3], or write a .png file, which keeps alpha",
                    describeShape(Shape));
  if (Data.size() == 0 || std::max(Shape[0], Shape[1]) > JPEG_MAX_DIMENSION)
    return badInput("the image is {} wide and {} high, and JPEG has 1 to {} pixels a side; write a "
                    ".png or .npy file",
                    Shape[1], Shape[0], JPEG_MAX_DIMENSION);
  JpegSink Sink(OS);
  JpegCodec<jpeg_compress_struct> Codec;
  jpeg_compress_struct &Jpeg = Codec.Jpeg;
  auto *Samples = reinterpret_cast<JSAMPLE *>(const_cast<std::byte *>(Data.bytes().data()));
  return Codec.attempt([&] {
    jpeg_create_compress(&Jpeg);
    Jpeg.dest = &Sink;
    Jpeg.image_height = Shape[0];
    Jpeg.image_width = Shape[1];
    Jpeg.input_components = static_cast<int>(Channels);
    Jpeg.in_color_space = Channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&Jpeg);
    jpeg_set_quality(&Jpeg, Quality, /*force_baseline=*/TRUE);
    // Colour keeps its full resolution.
    Jpeg.comp_info[0].h_samp_factor = Jpeg.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&Jpeg, /*write_all_tables=*/TRUE);
    while (Jpeg.next_scanline < Jpeg.image_height) {
      JSAMPROW Row = Samples + Channels * Jpeg.image_width * Jpeg.next_scanline;
      jpeg_write_scanlines(&Jpeg, &Row, 1);
    }
    jpeg_finish_compress(&Jpeg);
  });
}

} // namespace vyre::data
