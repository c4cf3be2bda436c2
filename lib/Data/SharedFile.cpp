#include "SharedFile.h"

#include "Formats.h"

namespace vyre::data {
namespace {

class FileSlice final : public llvm::MemoryBuffer {
public:
  FileSlice(std::shared_ptr<const OpenFile> File, StringRef Bytes) : File(std::move(File)) {
    init(Bytes.begin(), Bytes.end(), /*RequiresNullTerminator=*/false);
  }

  BufferKind getBufferKind() const override { return File->Contents->getBufferKind(); }

private:
  std::shared_ptr<const OpenFile> File;
};

} // namespace

Array SharedFile::arrayAt(uint64_t Offset, Type Element, ArrayRef<uint64_t> Shape,
                          Loading How) const {
  const uint64_t Size = llvm::cantFail(countElements(Shape)) * Element.bytes();
  if (How == Loading::Eager || !File->ReadAt || Size < LargeBytes)
    return Array::view(Element, Shape,
                       std::make_unique<FileSlice>(File, bytes().substr(Offset, Size)));
  const auto ReadPiece = [ReadAt = File->ReadAt, Offset](uint64_t Start,
                                                         MutableArrayRef<std::byte> Piece) {
    return ReadAt(Offset + Start, Piece);
  };
  return Array::deferred(Element, Shape, ReadPiece, ProducerThreads);
}

} // namespace vyre::data
