// A program with arguments by name. It keeps a plan for each set of shapes that it has run on, so a
// repeated run only fills in the scalars, lends the buffers to that plan, and takes its steps.

#ifndef VYRE_LIB_API_RESIDENTJOB_H
#define VYRE_LIB_API_RESIDENTJOB_H

#include "PlannedRun.h"
#include "ResidentArray.h"

#include "vyre/Support/Printable.h"

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace vyre {

/// Text that leaves the library, as a tool would show it: a terminal can act on none of it.
inline std::string shown(StringRef Lines) { return printable(Lines, "\n\t"); }

class ResidentJob {
public:
  using SharedArray = std::shared_ptr<ResidentArray>;

  explicit ResidentJob(std::shared_ptr<LoadedProgram> Program);

  /// Fails unless the caller may supply it.
  Expected<const Decl *> findInput(StringRef Name) const;

  Error share(StringRef Name, SharedArray Memory);
  /// Copies the data, as the type of the parameter.
  Error setData(StringRef Name, const Array &Data);
  Error setSource(StringRef Name, StringRef Source);
  Error setWorkgroups(const Dim3 &Counts);
  Error setWorkgroups(SharedArray Counts, uint64_t Offset);
  void clear();

  /// Infers the sizes, and finds or makes the code and the plan. It comes before each start().
  Error plan();
  Error start();
  Error finish() { return Last ? Last->finish() : Error::success(); }
  /// All three. Planning does not count towards the timeout.
  Error run(uint32_t TimeoutMilliseconds);

  /// These are for a job that is planned.
  Expected<ResultPart> resultPartOf(StringRef Name);
  Expected<SharedArray> findToRead(StringRef Name);
  Expected<SharedArray> findToWrite(StringRef Name);
  /// Of findToRead(), only the part that is the result.
  Expected<SharedArray> result(StringRef Name);
  /// Likewise, but a `@range` does not count, since the rest has values too.
  Expected<SharedArray> findToCopy(StringRef Name);

  ArrayRef<std::string> warnings() const;
  /// What the compiler has said since the run before the last, and the warnings.
  std::string messages() const;
  StringRef printed() const { return Current ? StringRef(Current->Printed) : ""; }

private:
  struct Argument {
    /// As the program was read.
    const Decl *Param = nullptr;
    /// Whether the shape of a buffer follows from its value.
    bool DecidesShapes = false;

    bool IsGiven = false;
    /// That of the data as it was given.
    ArrayShape Shape = {};
    ShapeLeeway Leeway = ShapeLeeway::None;
    /// A buffer is on the device, a file has a path, and all else is on the host.
    SharedArray Memory = nullptr;
    std::string Path = {};
    std::optional<Array> OnHost = std::nullopt;
    /// Whether `Memory` is the caller's.
    bool IsShared = false;
  };

  /// All that a plan depends on.
  using Signature = SmallVector<uint64_t, 32>;

  // ResidentJob.cpp
  void addParameters(const Abi &Interface);
  Error switchTo(LaunchMode Wanted);
  Error assign(Argument &To, const Array &Data);
  static void forget(Argument &Given);

  // ResidentJobRun.cpp
  Signature signature() const;
  Expected<Arguments> argumentsFor(const Abi &Interface) const;
  Expected<std::shared_ptr<PlannedRun>> makePlan();
  Error checkOverlaps() const;
  Error readyBuffer(const PlannedBuffer &Planned);
  void updateScalars();
  Expected<PlannedBuffer> findBuffer(StringRef Name) const;
  /// Calls `Work` while the current plan has the memory of the arguments.
  Error lendMemory(function_ref<Error()> Work);

  std::shared_ptr<LoadedProgram> Program;
  Device &Gpu;
  LaunchMode Mode = LaunchMode::AsWritten;
  llvm::StringMap<Argument> ByName;

  std::map<Signature, std::shared_ptr<PlannedRun>> Plans;
  std::shared_ptr<PlannedRun> Current;
  /// Whether `Current` is for the arguments as they are.
  bool IsPlanned = false;
  /// Whether `Last` is a run of those.
  bool HasStarted = false;
  std::shared_ptr<StartedRun> Last;
  /// What the compiler has said for the next run, and for the last.
  std::string Said, SaidBefore;
};

} // namespace vyre

#endif // VYRE_LIB_API_RESIDENTJOB_H
