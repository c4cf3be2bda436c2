// What stands behind api::Job: an Execution whose buffers go by name, and that checks each request.

#ifndef VYRE_LIB_API_RESIDENTJOB_H
#define VYRE_LIB_API_RESIDENTJOB_H

#include "LoadedProgram.h"

#include "vyre/Runtime/Execution.h"
#include "vyre/vyre.h"

#include <memory>
#include <optional>
#include <string>

namespace vyre {

class ResidentJob {
public:
  static Expected<std::unique_ptr<ResidentJob>>
  prepare(std::shared_ptr<const LoadedProgram> Program, ArrayRef<api::Input> Inputs);

  Device &device() const { return *Program->Gpu; }

  Error start();
  Error finish();
  ArrayRef<std::string> warnings() const { return Running->warnings(); }

  /// A deferred array, which tells the shape without reading.
  Expected<Array> open(StringRef Name);
  /// An empty `TypeName` stands for bytes.
  Error read(StringRef Name, StringRef TypeName, MutableArrayRef<std::byte> Bytes);
  Error write(StringRef Name, StringRef TypeName, ArrayRef<std::byte> Bytes, uint64_t First);
  Error copy(StringRef Name, ResidentJob &From, StringRef SourceName);

private:
  enum class Stage : uint8_t { NoResults, Started, Finished };

  static Expected<Array> elementsOf(const api::Input &Given, Type Element);

  Expected<const Buffer *> find(StringRef Name) const;
  Expected<const Buffer *> findToRead(StringRef Name) const;
  Expected<const Buffer *> findToWrite(StringRef Name) const;
  /// Only finish() finds a trap, which another start would wipe out.
  Error finishIfFallible();

  std::shared_ptr<const LoadedProgram> Program;
  RunPlan Plan = {};
  std::optional<Execution> Running;
  Stage Reached = Stage::NoResults;
};

} // namespace vyre

#endif // VYRE_LIB_API_RESIDENTJOB_H
