#include "Machine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace vyre::interp {

Machine::Machine(const Kernel &K, StringRef Name, Dim3 Workgroups,
                 const InterpreterOptions &Options, Observations &Seen)
    : K(K), Name(Name), Options(Options), Seen(Seen), Launch(Workgroups, K.Workgroup),
      Report(Launch, Options.Check, Seen.Findings), Stack(Launch.width(), Options.Check),
      Everyone(llvm::to_vector<8>(llvm::seq(Launch.width()))), GlobalIds(Stack.push(3)),
      LocalIds(Stack.push(3)), Lines(Workgroups, K.Workgroup) {
  if (Options.Check) {
    Check.emplace(K, Launch.width(), Report);
    Slips.emplace(Stack, Report);
  }
  if (K.Workgroup && Launch.invocations() > 0)
    Launch.writeGlobalIds(0, LocalIds);
}

void Machine::bind(const Variable *Scalar, ArrayRef<Value> Lanes) {
  const Register Bound = Variables[Scalar] = Stack.push(Lanes.size());
  for (const auto [Column, Lane] : llvm::zip(Bound, Lanes))
    fill(Column, Lane.bits(), Everyone);
}

void Machine::bind(std::unique_ptr<Memory> Param) {
  const Buffer *Declared = Param->declaration();
  Buffers[Declared] = Param.get();
  Storage[{{}, Declared}] = std::move(Param);
}

Error Machine::run() {
  for (; BatchStart < Launch.invocations() && !IsStopped; BatchStart += Launch.width())
    runBatch();
  if (Options.Printed)
    Lines.print(*Options.Printed, Name);
  for (auto &[List, Pending] : Appended)
    Pending.commit();
  if (Failed)
    return llvm::make_error<Failure>(Failed->Code, Failed->Message);
  if (!IsStopped)
    inspectResults();
  return Error::success();
}

void Machine::addCoverage(const Buffer *Result, Coverage &Total) const {
  if (Check)
    Check->addCoverage(*Buffers.at(Result), Total);
}

void Machine::runBatch() {
  for (const std::unique_ptr<Memory> &Each : llvm::make_second_range(Storage))
    if (Each->declaration()->Role == BufferKind::Shared)
      Each->reset();
  Launch.writeGlobalIds(BatchStart, GlobalIds);
  InKernel.Returned.clear();
  Copies.clear();
  if (Handoffs *Order = handoffs())
    Order->startBatch();
  MemberSet Active(Members(Everyone).take_front(Launch.invocations() - BatchStart));
  if (step(Active, K.Loc))
    execute(K.Body, Active);
}

void Machine::inspectResults() {
  for (const BoundBuffer &Bound : bindingsOf(K)) {
    if (!Bound.Target->isResult())
      continue;
    const Memory &Result = *Buffers.at(Bound.Target);
    for (Cell Position = 0; Result.tracksWrites() && Position < Result.length(); ++Position)
      if (!Result.isWritten(Position, 0))
        Report.unwrittenResult(Result, Position);
    if (const std::optional<Latitude> Why = Check ? Check->latitudeOf(Bound.Target) : std::nullopt)
      Seen.MayDiffer.emplace(Bound.Target->Name, *Why);
  }
}

bool Machine::step(Members Active, Location Loc) {
  // Reading the clock takes longer than a step.
  constexpr uint64_t StepsPerLook = 1 << 16;
  if (Seen.Steps % StepsPerLook + Active.size() >= StepsPerLook)
    if (Error Late = Options.FinishBy.check())
      fail(std::move(Late));
  Seen.Steps += Active.size();
  if (Seen.Steps > Options.MaxSteps && !IsStopped) {
    Report.outOfSteps(Loc, Options.MaxSteps);
    IsStopped = true;
  }
  return !IsStopped && !Active.empty();
}

void Machine::fail(Error Cause) {
  FailureReport Described = takeFailure(std::move(Cause));
  if (!IsStopped)
    Failed = std::move(Described);
  IsStopped = true;
}

} // namespace vyre::interp
