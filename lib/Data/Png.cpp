// PNG images, through libpng. Samples keep the values that the file stores: no gamma, colour
// profile or background is applied.

#include "Formats.h"
#include "Unpacking.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/raw_ostream.h"

#include <png.h>

#include <array>
#include <csetjmp>
#include <string>

namespace vyre::data {
namespace {

constexpr StringRef PngMagic = "\x89PNG\r\n\x1A\n";
constexpr uint64_t LongestSide = 1'000'000;

/// Owns libpng's state for one image, and turns its long jumps into errors.
class PngCodec {
public:
  enum Direction : uint8_t { Reading, Writing };

  explicit PngCodec(Direction Way)
      : Png((Way == Reading ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, &Problem, fail, [](png_structp, const char *) {})),
        Info(png_create_info_struct(Png)), Way(Way) {}
  PngCodec(const PngCodec &) = delete;
  PngCodec &operator=(const PngCodec &) = delete;
  ~PngCodec() {
    if (Way == Reading)
      png_destroy_read_struct(&Png, &Info, nullptr);
    else
      png_destroy_write_struct(&Png, &Info);
  }

  /// A failure jumps out of `Calls`, which must therefore hold nothing that has a destructor.
  Error attempt(function_ref<void(png_structp, png_infop)> Calls) {
    if (!Info)
      return cannotRun("libpng {} does not start; check the installation", PNG_LIBPNG_VER_STRING);
    if (setjmp(png_jmpbuf(Png)) != 0) // NOLINT(cert-err52-cpp): libpng has no other way.
      return Way == Reading ? badInput("the image is damaged ({}); save it again", Problem)
                            : cannotRun("libpng failed: {}", Problem);
    Calls(Png, Info);
    return Error::success();
  }

private:
  static void fail(png_structp Png, const char *Message) {
    *static_cast<std::string *>(png_get_error_ptr(Png)) = Message;
    png_longjmp(Png, 1);
  }

  std::string Problem;
  png_structp Png;
  png_infop Info;
  Direction Way;
};

struct PngLayout {
  uint64_t Height = 0;
  uint64_t Width = 0;
  unsigned Channels = 0;
  unsigned Bits = 0;

  uint64_t rowBytes() const { return llvm::divideCeil(Width * Channels * Bits, 8); }
  uint64_t bytes() const { return Height * rowBytes(); }
};

} // namespace

static PngLayout layoutOf(png_structp Png, png_infop Info) {
  return {png_get_image_height(Png, Info), png_get_image_width(Png, Info),
          png_get_channels(Png, Info), png_get_bit_depth(Png, Info)};
}

static Error checkSides(const PngLayout &Image) {
  if (Image.bytes() != 0 && Image.Width <= LongestSide && Image.Height <= LongestSide)
    return Error::success();
  return badInput("the image is {} wide and {} high, and the limit is 1 to {} pixels a side; use a "
                  ".npy file",
                  Image.Width, Image.Height, LongestSide);
}

static void takePngBytes(png_structp Png, png_bytep To, size_t Count) {
  StringRef &Rest = *static_cast<StringRef *>(png_get_io_ptr(Png));
  if (Rest.size() < Count)
    png_error(Png, "it is cut short");
  llvm::copy(Rest.take_front(Count), To);
  Rest = Rest.drop_front(Count);
}

/// The file with only the chunks that have a part in the samples: the critical ones and `tRNS`.
/// libpng would hold the others to its limits and their checksums, even where it skips them.
static std::string withoutMetadata(StringRef Contents) {
  constexpr size_t LengthTypeAndChecksum = 12;
  std::string Kept = PngMagic.str();
  StringRef Rest = Contents.drop_front(PngMagic.size());
  while (Rest.size() >= LengthTypeAndChecksum) {
    const StringRef Chunk =
        Rest.take_front(LengthTypeAndChecksum + llvm::support::endian::read32be(Rest.data()));
    const StringRef Kind = Chunk.substr(4, 4);
    if (!llvm::isLower(Kind.front()) || Kind == "tRNS")
      Kept += Chunk;
    Rest = Rest.drop_front(Chunk.size());
  }
  return Kept;
}

static void beStrict(png_structp Png) {
  png_set_benign_errors(Png, 0);
  png_set_crc_action(Png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  // checkSides() has the clearer message.
  png_set_user_limits(Png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
}

static Expected<Array> readSamples(StringRef Contents, Type Element) {
  PngCodec Codec(PngCodec::Reading);
  StringRef Rest = Contents;
  PngLayout Image;
  VYRE_CHECK(Codec.attempt([&](png_structp Png, png_infop Info) {
    png_set_read_fn(Png, &Rest, takePngBytes);
    beStrict(Png);
    png_read_info(Png, Info);
    Image = layoutOf(Png, Info);
  }));
  VYRE_CHECK(checkSides(Image));
  VYRE_CHECK(checkClaimedSize(Image.bytes(), Contents.size(), MostDeflateRatio));
  if (Image.Bits == 16 && Element.bytes() == 1)
    return badInput("the image has 16 bits a sample, which {} cannot hold; save it with 8, or "
                    "declare the buffer as u16",
                    Element);

  int Passes = 0;
  VYRE_CHECK(Codec.attempt([&](png_structp Png, png_infop Info) {
    png_set_expand(Png);
    png_set_swap(Png);
    Passes = png_set_interlace_handling(Png);
    png_read_update_info(Png, Info);
    Image = layoutOf(Png, Info);
  }));
  VYRE_CHECK(checkUnpackedSize(Image.bytes(), Contents.size()));
  ArrayShape Shape = {Image.Height, Image.Width};
  if (Image.Channels > 1)
    Shape.push_back(Image.Channels);
  VYRE_TRY(Array Samples, Array::allocate(Image.Bits == 16 ? Type::U16 : Type::U8, Shape));
  auto *Rows = reinterpret_cast<png_bytep>(Samples.mutableBytes().data());
  VYRE_CHECK(Codec.attempt([&](png_structp Png, png_infop /*Info*/) {
    for (int Pass = 0; Pass < Passes; ++Pass)
      for (uint64_t Row = 0; Row < Image.Height; ++Row)
        png_read_row(Png, Rows + Row * Image.rowBytes(), nullptr);
    png_read_end(Png, nullptr);
  }));
  return Samples;
}

bool hasPngMagic(StringRef Contents) { return Contents.starts_with(PngMagic); }

Expected<Array> readPng(StringRef Contents, Type Element) {
  if (!hasPngMagic(Contents))
    return notInFormat("PNG");
  VYRE_TRY(Array Image, readSamples(withoutMetadata(Contents), Element));
  if (Image.elementType() != Element) {
    VYRE_TRY(Image, convertArray(Image, Element));
  }
  if (Image.rank() == 2)
    Image.allow(ShapeLeeway::OneChannel);
  return Image;
}

static void putPngBytes(png_structp Png, png_bytep From, size_t Count) {
  static_cast<raw_ostream *>(png_get_io_ptr(Png))->write(reinterpret_cast<char *>(From), Count);
}

Error writePng(raw_ostream &OS, const Array &Data) {
  static constexpr std::array ColourTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                             PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  const ArrayRef<uint64_t> Shape = Data.shape();
  const uint64_t Channels = Shape.size() == 2 ? 1 : Shape.size() == 3 ? Shape[2] : 0;
  if (Channels == 0 || Channels > ColourTypes.size())
    return badInput("the shape {} is not that of an image; declare the buffer as [h, w], or as "
                    "[h, w, channels] with 1 to 4 channels",
                    describeShape(Shape));
  const PngLayout Image = {Shape[0], Shape[1], static_cast<unsigned>(Channels),
                           Data.elementType().bits()};
  VYRE_CHECK(checkSides(Image));
  const auto *Rows = reinterpret_cast<png_const_bytep>(Data.bytes().data());
  return PngCodec(PngCodec::Writing).attempt([&](png_structp Png, png_infop Info) {
    png_set_write_fn(Png, &OS, putPngBytes, [](png_structp) {});
    png_set_IHDR(Png, Info, Image.Width, Image.Height, static_cast<int>(Image.Bits),
                 ColourTypes[Channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    // The last of zlib's quick levels.
    png_set_compression_level(Png, 3);
    png_write_info(Png, Info);
    png_set_swap(Png);
    for (uint64_t Row = 0; Row < Image.Height; ++Row)
      png_write_row(Png, Rows + Row * Image.rowBytes());
    png_write_end(Png, nullptr);
  });
}

} // namespace vyre::data
