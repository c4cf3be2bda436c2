// Reads the members of a zip archive that lies in memory.

#ifndef VYRE_LIB_DATA_ZIP_H
#define VYRE_LIB_DATA_ZIP_H

#include "vyre/Support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <vector>

namespace vyre::data {

/// What the central directory claims.
struct ZipMember {
  StringRef Name;
  uint16_t Flags = 0;
  uint16_t Method = 0;
  uint32_t Checksum = 0;
  uint64_t Size = 0;
  uint64_t PackedSize = 0;
  uint64_t Offset = 0;
};

bool hasZipMagic(StringRef Contents);
Expected<std::vector<ZipMember>> listZipMembers(StringRef Archive);
Expected<std::unique_ptr<llvm::MemoryBuffer>> unpackZipMember(StringRef Archive,
                                                              const ZipMember &Member);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_ZIP_H
