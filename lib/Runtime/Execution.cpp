#include "vyre/Runtime/Execution.h"
#include "DeviceHost.h"

#include <algorithm>
#include <cassert>

namespace vyre {

/// These let the driver finish compiling and the device's clocks rise.
constexpr unsigned WarmUpRuns = 3;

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

void Execution::printTo(raw_ostream *OS) { Steps->Printed = OS; }

Error Execution::start() { return Steps->start(); }

Error Execution::finish() { return Steps->finish(); }

Error Execution::run() {
  VYRE_CHECK(start());
  return finish();
}

ArrayRef<std::string> Execution::warnings() const { return Steps->Warnings; }

DeviceBuffer &Execution::memoryOf(const Buffer *Param) { return *Steps->memoryOf(Param); }

Expected<BenchmarkReport> Execution::benchmark(unsigned Runs) {
  std::vector<std::pair<const Buffer *, std::unique_ptr<DeviceBuffer>>> Originals;
  for (const PlannedBuffer &Planned : Plan->Buffers) {
    if (Planned.Param->Role != BufferKind::InOut)
      continue;
    VYRE_TRY(std::unique_ptr<DeviceBuffer> Copy, Steps->allocateFor(Planned.Param, Planned.Bytes));
    VYRE_CHECK(Steps->On.run({CopyCommand{Copy.get(), &memoryOf(Planned.Param)}}));
    Originals.emplace_back(Planned.Param, std::move(Copy));
  }

  std::vector<RunTimes> Measured;
  while (Measured.size() < size_t{WarmUpRuns} + Runs) {
    std::vector<Command> Restore;
    for (const auto &[Param, Original] : Originals)
      Restore.emplace_back(CopyCommand{&memoryOf(Param), Original.get()});
    VYRE_TRY(Measured.emplace_back(), Steps->time(std::move(Restore)));
  }
  return summarizeRuns(*Plan, ArrayRef(Measured).take_back(Runs));
}

/// A range that splits an element gives bytes.
static Expected<Array> cut(const Array &Whole, ByteRange Range) {
  const unsigned Width = Whole.elementType().bytes();
  const Type Element =
      Range.Begin % Width == 0 && Range.End % Width == 0 ? Whole.elementType() : Type::U8;
  const ArrayRef<std::byte> Bytes = Whole.bytes().slice(Range.Begin, Range.End - Range.Begin);
  VYRE_TRY(Array Part, Array::allocate(Element, {Bytes.size() / Element.bytes()}));
  std::ranges::copy(Bytes, Part.mutableBytes().begin());
  return Part;
}

Expected<Array> Execution::read(const Buffer *Result) {
  const auto Planned = std::ranges::find(Plan->Buffers, Result, &PlannedBuffer::Param);
  assert(Planned != Plan->Buffers.end() && "not a buffer of this plan");
  ArrayShape Shape = Planned->Shape;
  if (Result->Ty.isVector())
    Shape.push_back(Result->Ty.lanes());
  VYRE_TRY(Array Contents, Array::allocate(Result->Ty.scalar(), Shape));
  VYRE_CHECK(Steps->On.read(memoryOf(Result), Contents.mutableBytes()));
  if (const std::optional<ByteRange> Range = Result->Attributes.Range)
    return cut(Contents, *Range);
  return Contents;
}

} // namespace vyre
