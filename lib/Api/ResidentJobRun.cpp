// The plans, the runs and the results of a job.

#include "ResidentJob.h"

#include "vyre/Format/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

/// A plan takes a few kilobytes. A job that sees more sets of shapes than this starts again.
constexpr size_t MostKeptPlans = 256;

static ArrayShape shapeWithLanes(const PlannedBuffer &Planned) {
  ArrayShape Shape = Planned.Shape;
  if (Planned.Param->Ty.isVector())
    Shape.push_back(Planned.Param->Ty.lanes());
  return Shape;
}

static bool isOut(const Decl *Param) {
  return isa<Buffer>(Param) && !cast<Buffer>(Param)->isSupplied();
}

ResidentJob::Signature ResidentJob::signature() const {
  Signature Key = {static_cast<uint64_t>(Mode)};
  const auto Add = [&](const Decl *Named) {
    const Argument &Each = ByName.at(Named->Name);
    if (isOut(Named))
      return;
    Key.append({Each.IsGiven, static_cast<uint64_t>(Each.Leeway), Each.Shape.size()});
    Key.append(Each.Shape);
    if (Each.DecidesShapes && Each.OnHost && isa<Variable>(Named))
      for (uint64_t Lane = 0; Lane < Each.OnHost->size(); ++Lane)
        Key.push_back(Each.OnHost->at(Lane).bits());
  };
  const Abi &Interface = llvm::cantFail(Program->interfaceFor(Mode));
  llvm::for_each(Interface.Params, Add);
  llvm::for_each(Interface.Sizes, Add);
  return Key;
}

Expected<Arguments> ResidentJob::argumentsFor(const Abi &Interface) const {
  std::vector<NamedSource> Given;
  for (const Decl *Named : Interface.inputs())
    if (const auto Found = ByName.find(Named->Name);
        Found != ByName.end() && Found->second.IsGiven && !isOut(Named))
      Given.push_back({Named->Name.str(), Found->second.Path});
  return readArguments(Interface, Given, [&](const Decl *Named, StringRef) -> Expected<Array> {
    const Argument &Each = ByName.at(Named->Name);
    // Of what is on the device, only the shape is asked for.
    const auto Never = [](uint64_t, MutableArrayRef<std::byte>) { return Error::success(); };
    Array Data = Each.OnHost ? Each.OnHost->borrow()
                             : Array::deferred(Named->Ty.scalar(), Each.Shape, Never, 1);
    Data.allow(Each.Leeway);
    return Data;
  });
}

/// The schedule follows from the sizes, so the arguments are read before there is code, and again
/// for the declarations of that code.
Expected<std::shared_ptr<PlannedRun>> ResidentJob::makePlan() {
  VYRE_TRY(Arguments Given, argumentsFor(llvm::cantFail(Program->interfaceFor(Mode))));
  VYRE_TRY(LoadedProgram::SharedCode Code, Program->codeFor(Mode, Given, Said));
  VYRE_TRY(Given, argumentsFor(Code->Interface));
  VYRE_TRY(RunPlan Plan, planRun(Code->Interface, Given, Gpu.target()));
  auto Made = std::make_shared<PlannedRun>(Program, std::move(Code), std::move(Plan));
  VYRE_CHECK(Made->Steps.loadFirstKernels());
  return Made;
}

Error ResidentJob::plan() {
  if (IsPlanned)
    return Error::success();
  HasStarted = false;
  const Signature Key = signature();
  auto Found = Plans.find(Key);
  if (Found == Plans.end()) {
    VYRE_TRY(std::shared_ptr<PlannedRun> Made, makePlan());
    if (Plans.size() == MostKeptPlans)
      Plans.clear();
    Found = Plans.emplace(Key, std::move(Made)).first;
  }
  if (Current && Current != Found->second)
    Current->Steps.releaseTemporaries();
  Current = Found->second;
  VYRE_CHECK(checkOverlaps());
  updateScalars();
  IsPlanned = true;
  return Error::success();
}

Error ResidentJob::checkOverlaps() const {
  llvm::SmallDenseMap<const ResidentArray *, const Buffer *, 8> Users;
  for (const PlannedBuffer &Planned : Current->Plan.Buffers) {
    const Buffer *Param = Planned.Param;
    const Argument &Each = ByName.at(Param->Name);
    if (!Each.IsGiven)
      continue;
    const auto [Earlier, IsFirst] = Users.try_emplace(Each.Memory.get(), Param);
    if (!IsFirst && (Param->isWritable() || Earlier->second->isWritable()))
      return badInput("one buffer is given for '{}' and for '{}', and it is written; give one of "
                      "them a copy",
                      Earlier->second->Name, Param->Name);
  }
  return Error::success();
}

void ResidentJob::updateScalars() {
  RunPlan &Plan = Current->Plan;
  for (const Decl *Param : Plan.Interface->Params) {
    const std::optional<Array> &Data = ByName.at(Param->Name).OnHost;
    if (Data && isa<Variable>(Param) && !Param->Ty.isVector())
      Plan.Values.set(Param, Data->at(0));
    else if (Data)
      for (const auto [Lane, Known] : llvm::enumerate(Plan.Lanes[Param]))
        Known = Data->at(Lane);
  }
}

Error ResidentJob::readyBuffer(const PlannedBuffer &Planned) {
  const Buffer *Param = Planned.Param;
  Argument &Each = ByName[Param->Name];
  const uint32_t Alignment = std::max(Param->Attributes.Alignment, 1U);
  if (isOut(Param)) {
    const ArrayShape Shape = shapeWithLanes(Planned);
    if (Each.IsGiven && Each.Shape != Shape &&
        (Each.Shape.size() > 1 || Each.Memory->Memory->size() != Planned.Bytes))
      return badInput("the buffer for '{}' has shape {}, but needs {}; give one of that shape",
                      Param, describeShape(Each.Shape), describeShape(Shape));
    // A result that the caller still holds is not overwritten.
    if (!Each.IsGiven && (Each.Memory.use_count() != 1 || Each.Memory->Shape != Shape)) {
      Each.Memory.reset();
      if (Error Refusal = ResidentArray::allocate(Gpu, Param->Ty.scalar(), Shape, Alignment)
                              .moveInto(Each.Memory))
        return withContext(compose("buffer '{}' of {} bytes", Param->Name, Planned.Bytes),
                           std::move(Refusal));
    }
  }
  VYRE_CHECK(Each.Memory->checkWriter());
  return Each.Memory->alignTo(Alignment);
}

Error ResidentJob::lendMemory(function_ref<Error()> Work) {
  for (const PlannedBuffer &Planned : Current->Plan.Buffers)
    Current->Steps.slotOf(Planned.Param) = ByName[Planned.Param->Name].Memory->Memory;
  Error Outcome = Work();
  // After a `swap` an array gets other memory back than it lent.
  for (const PlannedBuffer &Planned : Current->Plan.Buffers)
    ByName[Planned.Param->Name].Memory->Memory = std::move(Current->Steps.slotOf(Planned.Param));
  return Outcome;
}

Error ResidentJob::start() {
  assert(IsPlanned && "plan it first");
  HasStarted = false;
  // Only finish() finds a trap, which another start would wipe out.
  if (const std::shared_ptr<StartedRun> Earlier = std::exchange(Last, nullptr))
    VYRE_CHECK(Earlier->finishIfFallible());
  for (const PlannedBuffer &Planned : Current->Plan.Buffers)
    VYRE_CHECK(readyBuffer(Planned));
  SaidBefore = std::exchange(Said, {});
  Current->Printed.clear();
  VYRE_CHECK(lendMemory([&] { return Current->Steps.start(); }));

  Last = std::make_shared<StartedRun>(Current);
  HasStarted = true;
  for (const PlannedBuffer &Planned : Current->Plan.Buffers)
    if (Current->MayFailLate && Planned.Param->isWritable())
      ByName[Planned.Param->Name].Memory->Writer = Last;
  return Error::success();
}

Error ResidentJob::run(uint32_t TimeoutMilliseconds) {
  VYRE_CHECK(plan());
  return Program->On.within(TimeoutMilliseconds, [&]() -> Error {
    VYRE_CHECK(start());
    return finish();
  });
}

Expected<PlannedBuffer> ResidentJob::findBuffer(StringRef Name) const {
  if (!IsPlanned)
    return badInput("no run has had the present arguments; run the job first");
  SmallVector<StringRef> Names;
  for (const PlannedBuffer &Planned : Current->Plan.Buffers) {
    if (Planned.Param->Name == Name)
      return Planned;
    Names.push_back(Planned.Param->Name);
  }
  return badInput("'{}' has no buffer named '{}' on the device; {}", Current->Plan.Interface->Name,
                  Name,
                  suggest(Name, Names, Names.empty() ? "declare one" : "use " + quotedList(Names)));
}

Expected<ResidentJob::SharedArray> ResidentJob::findToRead(StringRef Name) {
  VYRE_TRY(const PlannedBuffer Planned, findBuffer(Name));
  if (isOut(Planned.Param) && (!HasStarted || Last->hasFailed()))
    return badInput("'{}' is a result, and no run has made it; run the job first", Name);
  return ByName[Name].Memory;
}

Expected<ResidentJob::SharedArray> ResidentJob::findToWrite(StringRef Name) {
  VYRE_TRY(const PlannedBuffer Planned, findBuffer(Name));
  if (isOut(Planned.Param))
    return badInput("'{}' is a result, which each run starts afresh; declare it as 'inout'", Name);
  return ByName[Name].Memory;
}

Expected<ResultPart> ResidentJob::resultPartOf(StringRef Name) {
  VYRE_TRY(const PlannedBuffer Planned, findBuffer(Name));
  return Current->Steps.partOf(Planned.Param);
}

Expected<ResidentJob::SharedArray> ResidentJob::result(StringRef Name) {
  VYRE_TRY(const SharedArray Whole, findToRead(Name));
  VYRE_TRY(const ResultPart Part, resultPartOf(Name));
  // The caller's own buffer keeps its shape, which may be flat.
  VYRE_TRY(const uint64_t Count, countElements(Part.Shape));
  if (Part.Element == Whole->Element &&
      (ByName[Name].IsShared ? Count == Whole->size() : Part.Shape == Whole->Shape))
    return Whole;
  return Whole->extract(Part.Offset, Part.Element, Part.Shape);
}

Expected<ResidentJob::SharedArray> ResidentJob::findToCopy(StringRef Name) {
  VYRE_TRY(const PlannedBuffer Planned, findBuffer(Name));
  return Planned.Param->Attributes.Range ? findToRead(Name) : result(Name);
}

ArrayRef<std::string> ResidentJob::warnings() const {
  return Last ? ArrayRef(Last->Warnings) : ArrayRef<std::string>();
}

std::string ResidentJob::messages() const {
  std::string Text = SaidBefore;
  for (const std::string &Warning : warnings())
    Text += compose("warning: {}\n", Warning);
  return Text;
}

} // namespace vyre
