// The arguments of a job.

#include "ResidentJob.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Format/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

static bool isFile(const Decl *Param) {
  return isa<Buffer>(Param) && cast<Buffer>(Param)->Role == BufferKind::Persistent;
}

static bool livesOnDevice(const Decl *Param) {
  return isa<Buffer>(Param) && cast<Buffer>(Param)->isBound() && !isFile(Param);
}

static Error ofInput(const Decl *Param, Error Outcome) {
  return Outcome ? withContext(compose("input '{}'", Param->Name), std::move(Outcome))
                 : Error::success();
}

ResidentJob::ResidentJob(std::shared_ptr<LoadedProgram> Program)
    : Program(std::move(Program)), Gpu(this->Program->On.gpu()) {
  addParameters(this->Program->interface());
}

void ResidentJob::addParameters(const Abi &Interface) {
  for (const Decl *Named : Interface.inputs())
    ByName.try_emplace(Named->Name, Argument{Named});
  for (const Decl *Param : Interface.Params)
    if (const auto *Memory = dyn_cast<Buffer>(Param))
      for (const Decl *Named : mentionedIn(Memory->Shape))
        ByName[Named->Name].DecidesShapes = true;
  for (const Variable *Size : Interface.Sizes)
    ByName[Size->Name].DecidesShapes = true;
}

Expected<const Decl *> ResidentJob::findInput(StringRef Name) const {
  const auto Found = ByName.find(Name);
  const Decl *Param = Found == ByName.end() ? nullptr : Found->second.Param;
  if (Param && (!isa<Buffer>(Param) || cast<Buffer>(Param)->isSupplied()))
    return Param;
  // The tools' reader refuses the name before it reads anything.
  return readArguments(Program->interface(), NamedSource{Name.str(), ""}).takeError();
}

void ResidentJob::forget(Argument &Given) { Given = {Given.Param, Given.DecidesShapes}; }

Error ResidentJob::share(StringRef Name, SharedArray Memory) {
  if (!ByName.contains(Name))
    return findInput(Name).takeError();
  Argument &To = ByName[Name];
  if (!livesOnDevice(To.Param))
    return badInput("'{}' takes {}, not a buffer on the device; read the buffer first", To.Param,
                    isFile(To.Param) ? "a file" : "data from the host");
  if (&Memory->On != &Gpu)
    return badInput("input '{}' is on another device than the program; read it, and make a buffer "
                    "on this one",
                    Name);
  if (Memory->Element != To.Param->Ty.scalar())
    return badInput("input '{}' holds {} on the device, which does not suit '{}'; make it as {}",
                    Name, Memory->Element, To.Param, To.Param->Ty.scalar());
  forget(To);
  To.IsGiven = To.IsShared = true;
  To.Shape = Memory->Shape;
  To.Memory = std::move(Memory);
  IsPlanned = false;
  return Error::success();
}

Error ResidentJob::assign(Argument &To, const Array &Data) {
  Argument Next = {To.Param, To.DecidesShapes, true, ArrayShape(Data.shape()), Data.leeway()};
  if (livesOnDevice(To.Param)) {
    VYRE_TRY(Next.Memory, ResidentArray::upload(Gpu, Data));
  } else {
    VYRE_TRY(Array Copy, Array::allocate(Data.elementType(), Data.shape()));
    llvm::copy(Data.bytes(), Copy.mutableBytes().begin());
    Next.OnHost = std::move(Copy);
  }
  To = std::move(Next);
  IsPlanned = false;
  return Error::success();
}

Error ResidentJob::setData(StringRef Name, const Array &Data) {
  VYRE_TRY(const Decl *Param, findInput(Name));
  if (isFile(Param))
    return badInput("'{}' takes a file, not data in memory; give its path", Param);
  Expected<Array> Converted = convertedTo(Param->Ty.scalar(), Data);
  return ofInput(Param, Converted ? assign(ByName[Name], *Converted) : Converted.takeError());
}

Error ResidentJob::setSource(StringRef Name, StringRef Source) {
  VYRE_TRY(const Decl *Param, findInput(Name));
  Argument &To = ByName[Name];
  if (!isFile(Param)) {
    Expected<Array> Data =
        (livesOnDevice(Param) ? openArray : readArray)(Source, Param->Ty.scalar());
    return ofInput(Param, Data ? assign(To, *Data) : Data.takeError());
  }
  To.IsGiven = true;
  To.Path = Source;
  // A plan holds its files open.
  Plans.clear();
  IsPlanned = false;
  return Error::success();
}

Error ResidentJob::switchTo(LaunchMode Wanted) {
  if (Wanted == Mode)
    return Error::success();
  Expected<const Abi &> Interface = Program->interfaceFor(Wanted);
  if (!Interface)
    return Interface.takeError();
  const ArrayRef Added = ArrayRef(llvm::cantFail(Program->interfaceFor(Mode)).Params)
                             .drop_front(Program->interface().Params.size());
  for (const Decl *Param : Added)
    ByName.erase(Param->Name);
  addParameters(*Interface);
  Mode = Wanted;
  return Error::success();
}

Error ResidentJob::setWorkgroups(const Dim3 &Counts) {
  VYRE_CHECK(switchTo(LaunchMode::Direct));
  for (const auto [Name, Count] : llvm::zip(WorkgroupCountNames, Counts))
    VYRE_CHECK(setData(Name, llvm::cantFail(viewOfMemory(Type::U32, {}, &Count))));
  return Error::success();
}

Error ResidentJob::setWorkgroups(SharedArray Counts, uint64_t Offset) {
  if (&Counts->On != &Gpu || Counts->Element != Type::U32 || Counts->Shape.size() != 1)
    return badInput("the counts of workgroups must be in a flat buffer of u32 on the job's device");
  if (Offset % sizeof(uint32_t) != 0)
    return badInput("the counts of workgroups start at byte {}; give a multiple of 4", Offset);
  VYRE_CHECK(
      withContext("the counts of workgroups", Counts->checkRange(Offset / sizeof(uint32_t), 3)));
  VYRE_CHECK(switchTo(LaunchMode::Indirect));
  VYRE_CHECK(share(CountsBufferName, std::move(Counts)));
  return setData(CountsOffsetName, llvm::cantFail(viewOfMemory(Type::U64, {}, &Offset)));
}

void ResidentJob::clear() {
  llvm::cantFail(switchTo(LaunchMode::AsWritten));
  for (auto &Named : ByName)
    forget(Named.second);
  if (Current)
    Current->Printed.clear();
  if (Current && !Current->Plan.Files.empty()) {
    Plans.clear();
    Current.reset();
  }
  IsPlanned = false;
}

} // namespace vyre
