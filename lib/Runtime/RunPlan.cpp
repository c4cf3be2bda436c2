#include "vyre/Runtime/RunPlan.h"

#include "vyre/Format/Text.h"
#include "vyre/Plan/Dispatch.h"
#include "vyre/Plan/Requirements.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace vyre {

namespace {

class Planner {
public:
  Planner(const Abi &Interface, const Arguments &Given, const Target &Limits)
      : Interface(Interface), Given(Given), Limits(Limits), Values(Given.Values) {}

  Expected<RunPlan> run();

private:
  Error add(const LetStep &Let);
  Error add(const ZeroStep &Zero);
  Error add(const LaunchStep &Launch);

  Error planGrid(const LaunchStep &Launch, PlannedLaunch &Planned) const;
  Error planBindings(PlannedLaunch &Planned) const;
  void planBlock(const LaunchStep &Launch, PlannedLaunch &Planned) const;
  void storeField(const ParameterField &Field, const Decl *Source,
                  MutableArrayRef<std::byte> Block) const;

  Expected<uint32_t> evaluateCount(const Expr *E) const;
  Error tooLarge(const Expr *E, Error Cause) const;
  uint32_t countFor(const Decl *Named) const { return Values.get(Named).bits(); }
  uint64_t bytesOf(const Buffer *Param) const {
    return uint64_t{countFor(Param)} * Param->Ty.bytes();
  }

  const Abi &Interface;
  const Arguments &Given;
  const Target &Limits;
  HostValues Values;
  RunPlan Plan;
};

} // namespace

Expected<RunPlan> Planner::run() {
  Plan.DeviceName = Limits.Name;
  for (const Variable *Size : Interface.Sizes)
    Plan.Sizes.push_back({Size, countFor(Size)});
  for (const Decl *Param : Interface.Params)
    if (const auto *Memory = dyn_cast<Buffer>(Param); Memory && Memory->isBound())
      Plan.Buffers.push_back({Memory, Given.Shapes.at(Memory), bytesOf(Memory)});
  for (const Step &Next : Interface.Steps)
    VYRE_CHECK(std::visit([&](const auto &One) { return add(One); }, Next));
  return std::move(Plan);
}

Error Planner::tooLarge(const Expr *E, Error Cause) const {
  return cannotRun("cannot plan '{}', because '{}' {}; keep the grid and the sizes in range",
                   Interface.Name, E, takeFailure(std::move(Cause)).Message);
}

Expected<uint32_t> Planner::evaluateCount(const Expr *E) const {
  Expected<uint32_t> Count = Values.evaluateCount(E);
  if (!Count)
    return tooLarge(E, Count.takeError());
  return Count;
}

Error Planner::add(const LetStep &Let) {
  Expected<Value> Result = Values.evaluate(Let.Derived->Init);
  if (!Result)
    return tooLarge(Let.Derived->Init, Result.takeError());
  Values.set(Let.Derived, *Result);
  return Error::success();
}

Error Planner::add(const ZeroStep &Zero) {
  Plan.Steps.emplace_back(Zero);
  return Error::success();
}

Error Planner::add(const LaunchStep &Launch) {
  PlannedLaunch Planned;
  Planned.Entry = &Interface.EntryPoints[Launch.Entry];
  Planned.Buffers = Launch.Buffers;
  VYRE_CHECK(planGrid(Launch, Planned));
  VYRE_CHECK(planBindings(Planned));
  planBlock(Launch, Planned);
  Plan.Steps.emplace_back(std::move(Planned));
  return Error::success();
}

Error Planner::planGrid(const LaunchStep &Launch, PlannedLaunch &Planned) const {
  VYRE_TRY(Planned.ElementCount, evaluateCount(Launch.ElementCount));
  for (const auto [Axis, Count] : llvm::enumerate(Launch.Workgroups)) {
    VYRE_TRY(Planned.Workgroups[Axis], evaluateCount(Count));
  }
  return checkWorkgroupCounts(*Planned.Entry, Planned.Workgroups, Limits);
}

Error Planner::planBindings(PlannedLaunch &Planned) const {
  SmallVector<SlotLength> Lengths;
  for (const Binding &Bound : Planned.Entry->Bindings) {
    if (Bound.Role != BindingRole::Buffer)
      continue;
    const Buffer *Param = Planned.Buffers[Lengths.size()];
    VYRE_CHECK(checkBufferSize(Bound, bytesOf(Param), Limits));
    Lengths.push_back({Bound.Slot, countFor(Param)});
  }
  VYRE_TRY(Planned.Words,
           parameterWords(Lengths, Planned.ElementCount, Limits.MaxUniformBufferBytes));
  // Shared buffers are not among the bindings here, but each may add a word of 0.
  assert(Planned.Words.size() <= Planned.Entry->Parameters.WordCount);
  Planned.Words.resize(Planned.Entry->Parameters.WordCount);
  return Error::success();
}

void Planner::planBlock(const LaunchStep &Launch, PlannedLaunch &Planned) const {
  const ParameterBlock &Layout = Planned.Entry->Parameters;
  Planned.Parameters.resize(Layout.Bytes);
  for (const auto [Index, Word] : llvm::enumerate(Planned.Words))
    Value::fromBits(Type::U32, Word).store(&Planned.Parameters[Index * sizeof(Word)]);
  for (const auto [Field, Source] : llvm::zip_equal(Layout.Fields, Launch.Fields))
    storeField(Field, Source, Planned.Parameters);
}

/// The block starts as zeros, which extends a narrow lane to its word.
void Planner::storeField(const ParameterField &Field, const Decl *Source,
                         MutableArrayRef<std::byte> Block) const {
  const MutableArrayRef<std::byte> Room = Block.slice(Field.Offset, Field.bytes());
  const auto Data = Given.Data.find(Source);
  for (size_t Lane = 0; Lane < Room.size() / Field.laneBytes(); ++Lane) {
    const Value Next = Data == Given.Data.end() ? Values.get(Source) : Data->second.at(Lane);
    Next.store(&Room[Lane * Field.laneBytes()]);
  }
}

Expected<RunPlan> planRun(const Abi &Interface, const Arguments &Given, const Target &Limits) {
  VYRE_CHECK(checkRequirements(Interface, Limits));
  return Planner(Interface, Given, Limits).run();
}

} // namespace vyre
