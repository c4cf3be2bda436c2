#include "ResidentArray.h"
#include "PlannedRun.h"

#include "vyre/Data/Convert.h"

namespace vyre {

Expected<Array> viewOfMemory(Type Element, ArrayRef<uint64_t> Shape, const void *Data) {
  VYRE_TRY(const uint64_t Count, countElements(Shape));
  if (!Data && Count > 0)
    return badInput("the data is NULL; give {}", countOf(Count, "element"));
  const StringRef Bytes(static_cast<const char *>(Data), Count * Element.bytes());
  return Array::view(Element, Shape,
                     llvm::MemoryBuffer::getMemBuffer(Bytes, "", /*RequiresNullTerminator=*/false));
}

Expected<Array> convertedTo(Type Element, const Array &Data) {
  // A kernel counts on a bool being 0 or 1, which the conversion makes it.
  if (Data.elementType() == Element && !Element.isBool())
    return Data.borrow();
  return data::convertArray(Data, Element);
}

Expected<std::shared_ptr<ResidentArray>>
ResidentArray::allocate(Device &On, Type Element, ArrayRef<uint64_t> Shape, uint32_t Alignment) {
  VYRE_TRY(const uint64_t Count, countElements(Shape));
  VYRE_TRY(std::shared_ptr<DeviceBuffer> Memory,
           On.allocateAligned(Count * Element.bytes(), Alignment));
  return std::make_shared<ResidentArray>(
      ResidentArray{On, Element, ArrayShape(Shape), std::move(Memory), Alignment});
}

Expected<std::shared_ptr<ResidentArray>> ResidentArray::upload(Device &On, const Array &Data) {
  VYRE_TRY(auto Self, allocate(On, Data.elementType(), Data.shape()));
  VYRE_CHECK(Self->write(0, Data));
  return Self;
}

Error ResidentArray::checkRange(uint64_t First, uint64_t Count) const {
  if (First <= size() && Count <= size() - First)
    return Error::success();
  return badInput("the buffer has {}, so {} from index {} do not fit; use fewer",
                  countOf(size(), "element"), Count, First);
}

Error ResidentArray::write(uint64_t First, const Array &Data) {
  VYRE_CHECK(checkRange(First, Data.size()));
  return Data.forEachPiece([&](uint64_t Offset, ArrayRef<std::byte> Piece) {
    return On.write(*Memory, Piece, First * Element.bytes() + Offset);
  });
}

Error ResidentArray::read(uint64_t First, MutableArrayRef<std::byte> Bytes) {
  VYRE_CHECK(checkRange(First, Bytes.size() / Element.bytes()));
  VYRE_CHECK(checkWriter());
  return On.read(*Memory, Bytes, First * Element.bytes());
}

Error ResidentArray::copyFrom(ResidentArray &Source) {
  if (&Source.On != &On)
    return badInput("the buffers are on different devices; read one and write the other");
  if (Source.Element != Element || Source.size() != size())
    return badInput("the source has {} of {}, and the target has {} of {}; copy between like "
                    "buffers",
                    countOf(Source.size(), "element"), Source.Element, size(), Element);
  VYRE_CHECK(Source.checkWriter());
  if (Source.Memory == Memory)
    return Error::success();
  return On.submit({CopyCommand{Memory.get(), Source.Memory.get()}});
}

Expected<std::shared_ptr<ResidentArray>> ResidentArray::extract(uint64_t Offset, Type As,
                                                                ArrayRef<uint64_t> Extents) {
  VYRE_TRY(auto Part, allocate(On, As, Extents));
  VYRE_CHECK(On.submit({CopyCommand{Part->Memory.get(), Memory.get(), 0, Offset}}));
  Part->Writer = Writer;
  return Part;
}

Error ResidentArray::alignTo(uint32_t Wanted) {
  if (Wanted <= Alignment)
    return Error::success();
  VYRE_TRY(std::shared_ptr<DeviceBuffer> Moved, On.allocateAligned(Memory->size(), Wanted));
  VYRE_CHECK(On.submit({CopyCommand{Moved.get(), Memory.get()}}));
  Memory = std::move(Moved);
  Alignment = Wanted;
  return Error::success();
}

Error ResidentArray::checkWriter() {
  const std::shared_ptr<StartedRun> Run = std::exchange(Writer, nullptr);
  return Run ? Run->finish() : Error::success();
}

} // namespace vyre
