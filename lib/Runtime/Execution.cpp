#include "vyre/Runtime/Execution.h"
#include "DeviceHost.h"
#include "WarmUp.h"

#include <algorithm>
#include <cassert>

namespace vyre {

Execution::Execution(Device &On, ArrayRef<uint32_t> Spirv, const RunPlan &Plan)
    : Plan(&Plan), Steps(std::make_unique<DeviceHost>(On, Spirv, Plan)) {}

Execution::Execution(Execution &&) noexcept = default;
Execution &Execution::operator=(Execution &&) noexcept = default;
Execution::~Execution() = default;

Expected<Execution> Execution::prepare(Device &On, ArrayRef<uint32_t> Spirv, const RunPlan &Plan,
                                       const Arguments &Given) {
  Execution Self(On, Spirv, Plan);
  VYRE_CHECK(Self.Steps->prepare(Given));
  return Self;
}

Error Execution::loadFirstKernels() { return Steps->loadFirstKernels(); }

void Execution::printTo(raw_ostream *OS) { Steps->Printed = OS; }

Error Execution::start() { return Steps->start(); }

Error Execution::finish() { return Steps->finish(); }

Error Execution::run() {
  VYRE_CHECK(start());
  return finish();
}

ArrayRef<std::string> Execution::warnings() const { return Steps->Warnings; }

const Expr *Execution::firstNanOnHost() const { return Steps->FirstNan; }

DeviceBuffer &Execution::memoryOf(const Buffer *Param) { return *Steps->memoryOf(Param); }

std::shared_ptr<DeviceBuffer> &Execution::slotOf(const Buffer *Param) {
  return Steps->slotOf(Param);
}

void Execution::releaseTemporaries() { Steps->releaseTemporaries(); }

Expected<BenchmarkReport> Execution::benchmark(unsigned Runs) {
  for (const auto &[Param, File] : Plan->Files)
    if (File->isWritten())
      return badInput(
          "a benchmark repeats the run, which writes '{}' in place; time one run with --trace",
          File->path());
  std::vector<std::pair<const Buffer *, std::unique_ptr<DeviceBuffer>>> Originals;
  for (const PlannedBuffer &Planned : Plan->Buffers) {
    if (Planned.Param->Role != BufferKind::InOut)
      continue;
    VYRE_TRY(std::unique_ptr<DeviceBuffer> Copy, Steps->allocateFor(Planned.Param, Planned.Bytes));
    VYRE_CHECK(Steps->On.run({CopyCommand{Copy.get(), &memoryOf(Planned.Param)}}));
    Originals.emplace_back(Planned.Param, std::move(Copy));
  }

  const auto TimeRun = [&] {
    std::vector<Command> Restore;
    for (const auto &[Param, Original] : Originals)
      Restore.emplace_back(CopyCommand{&memoryOf(Param), Original.get()});
    return Steps->time(std::move(Restore));
  };
  VYRE_CHECK(warmUp(Steps->On, [&]() -> Expected<double> {
    VYRE_TRY(const RunTimes Run, TimeRun());
    return Run.Total;
  }));
  std::vector<RunTimes> Measured(Runs);
  for (RunTimes &Run : Measured) {
    VYRE_TRY(Run, TimeRun());
  }
  return summarizeRuns(*Plan, Measured);
}

ResultPart Execution::partOf(const Buffer *Result) const {
  const auto Planned = std::ranges::find(Plan->Buffers, Result, &PlannedBuffer::Param);
  assert(Planned != Plan->Buffers.end() && "not a buffer of this plan");
  ArrayShape Shape = Planned->Shape;
  if (const std::optional<uint32_t> Length = Steps->listLength(Result))
    Shape = {*Length};
  if (Result->Ty.isVector())
    Shape.push_back(Result->Ty.lanes());
  Type Element = Result->Ty.scalar();
  uint64_t Start = 0;
  if (const std::optional<ByteRange> Range = Result->Attributes.Range) {
    // A range that splits an element gives bytes.
    if (Range->Begin % Element.bytes() != 0 || Range->End % Element.bytes() != 0)
      Element = Type::U8;
    Start = Range->Begin;
    Shape = {(Range->End - Range->Begin) / Element.bytes()};
  }
  return {Element, Shape, Start};
}

Expected<Array> Execution::open(const Buffer *Result) {
  const ResultPart Part = partOf(Result);
  VYRE_CHECK(countElements(Part.Shape).takeError());
  const auto ReadPiece = [&On = Steps->On, &Memory = memoryOf(Result),
                          Start = Part.Offset](uint64_t Offset, MutableArrayRef<std::byte> Piece) {
    return On.read(Memory, Piece, Start + Offset);
  };
  return Array::deferred(Part.Element, Part.Shape, ReadPiece, /*Threads=*/1);
}

Expected<Array> Execution::read(const Buffer *Result) {
  VYRE_TRY(const Array Deferred, open(Result));
  return Deferred.load();
}

} // namespace vyre
