// An array on a device, which any number of jobs may share.

#ifndef VYRE_LIB_API_RESIDENTARRAY_H
#define VYRE_LIB_API_RESIDENTARRAY_H

#include "vyre/Data/Array.h"
#include "vyre/Runtime/Device.h"

#include <memory>

namespace vyre {

class StartedRun;

/// A read-only array over the caller's memory.
Expected<Array> viewOfMemory(Type Element, ArrayRef<uint64_t> Shape, const void *Data);

/// The same elements as another type, where they have not got it. It must not outlive `Data`.
Expected<Array> convertedTo(Type Element, const Array &Data);

struct ResidentArray {
  /// The contents are unspecified.
  static Expected<std::shared_ptr<ResidentArray>>
  allocate(Device &On, Type Element, ArrayRef<uint64_t> Shape, uint32_t Alignment = 1);
  static Expected<std::shared_ptr<ResidentArray>> upload(Device &On, const Array &Data);

  uint64_t size() const { return Memory->size() / Element.bytes(); }
  /// Fails unless that many elements from `First` on are inside the array.
  Error checkRange(uint64_t First, uint64_t Count) const;

  /// `Data` has the element type.
  Error write(uint64_t First, const Array &Data);
  /// Fills `Bytes` with whole elements.
  Error read(uint64_t First, MutableArrayRef<std::byte> Bytes);
  Error copyFrom(ResidentArray &Source);
  /// A copy of the bytes from `Offset` on, as an array of that type and shape.
  Expected<std::shared_ptr<ResidentArray>> extract(uint64_t Offset, Type As,
                                                   ArrayRef<uint64_t> Extents);

  /// Moves the contents, unless they lie at such a multiple already.
  Error alignTo(uint32_t Wanted);
  /// Fails if the last run to write the array has trapped, and nobody has heard of that.
  Error checkWriter();

  Device &On;
  const Type Element;
  const ArrayShape Shape;
  /// A pipeline's `swap` replaces it.
  std::shared_ptr<DeviceBuffer> Memory;
  uint32_t Alignment;
  /// Null unless that run could trap.
  std::shared_ptr<StartedRun> Writer = nullptr;
};

} // namespace vyre

#endif // VYRE_LIB_API_RESIDENTARRAY_H
