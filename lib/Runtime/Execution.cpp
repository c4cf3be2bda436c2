#include "vyre/Runtime/Execution.h"
#include "vyre/Plan/Status.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace vyre {

/// These let the driver finish compiling and the device's clocks rise.
constexpr unsigned WarmUpRuns = 3;

Expected<Execution> Execution::prepare(Device &On, ArrayRef<uint32_t> Spirv, const RunPlan &Plan,
                                       const Arguments &Given) {
  Execution Self(On, Plan);
  VYRE_CHECK(Self.upload(Given));
  for (const PlannedStep &Next : Plan.Steps) {
    if (const auto *Zero = std::get_if<ZeroStep>(&Next))
      Self.Commands.emplace_back(ZeroCommand{Self.Memory.at(Zero->Target).get()});
    else
      VYRE_CHECK(Self.addLaunch(std::get<PlannedLaunch>(Next), Spirv));
  }
  return Self;
}

Expected<std::unique_ptr<DeviceBuffer>> Execution::allocate(const PlannedBuffer &Planned) {
  Expected<std::unique_ptr<DeviceBuffer>> Allocated =
      On->allocateAligned(Planned.Bytes, std::max(Planned.Param->Attributes.Alignment, 1U));
  if (!Allocated)
    return withContext(compose("buffer '{}' of {} bytes", Planned.Param->Name, Planned.Bytes),
                       Allocated.takeError());
  return Allocated;
}

Error Execution::upload(const Arguments &Given) {
  for (const PlannedBuffer &Planned : Plan->Buffers) {
    std::unique_ptr<DeviceBuffer> &Slot = Memory[Planned.Param];
    VYRE_TRY(Slot, allocate(Planned));
    if (Planned.Param->isSupplied())
      VYRE_CHECK(On->write(*Slot, Given.Data.at(Planned.Param).bytes()));
  }
  return Error::success();
}

Error Execution::addLaunch(const PlannedLaunch &Launch, ArrayRef<uint32_t> Spirv) {
  std::unique_ptr<DeviceKernel> &Loaded = Kernels[Launch.Entry];
  if (!Loaded) {
    VYRE_TRY(Loaded, On->load(Spirv, *Launch.Entry));
  }
  DispatchCommand Dispatch = {
      Loaded.get(), {}, {Launch.Parameters.begin(), Launch.Parameters.end()}, Launch.Workgroups};
  size_t NextBuffer = 0;
  for (const Binding &Bound : Launch.Entry->Bindings) {
    if (Bound.Role == BindingRole::Buffer) {
      Dispatch.Buffers.push_back(Memory.at(Launch.Buffers[NextBuffer++]).get());
    } else if (Bound.Role == BindingRole::Status) {
      VYRE_TRY(Dispatch.Buffers.emplace_back(), addStatusWord(*Launch.Entry));
    }
  }
  Commands.emplace_back(std::move(Dispatch));
  return Error::success();
}

Expected<DeviceBuffer *> Execution::addStatusWord(const EntryPoint &Entry) {
  VYRE_TRY(std::unique_ptr<DeviceBuffer> Word, On->allocate(sizeof(Status)));
  Commands.emplace_back(ZeroCommand{Word.get()});
  StatusWords.push_back({&Entry, std::move(Word)});
  return StatusWords.back().Memory.get();
}

Error Execution::checkStatusWords() {
  Warnings.clear();
  for (const auto &[Entry, Words] : StatusWords) {
    Status Reported;
    VYRE_CHECK(On->read(*Words, {reinterpret_cast<std::byte *>(&Reported), sizeof(Reported)}));
    for (const StatusRecord *Record : {&Reported.Warning, &Reported.Failure}) {
      if (Record->Number > Entry->Failures.size())
        return cannotRun(
            "kernel '{}' failed with status {}, which its ABI does not list; compile it again",
            Entry->Name, Record->Number);
      if (Record->Number == 0)
        continue;
      const bool IsFailure = Record == &Reported.Failure;
      std::string Message =
          describeReport(Entry->Name, IsFailure, Entry->Failures[Record->Number - 1], *Record);
      if (IsFailure)
        return cannotRun("{}", Message);
      Warnings.push_back(std::move(Message));
    }
  }
  return Error::success();
}

Error Execution::run() {
  VYRE_CHECK(On->run(Commands));
  return checkStatusWords();
}

Expected<BenchmarkReport> Execution::benchmark(unsigned Runs) {
  std::vector<std::unique_ptr<DeviceBuffer>> Originals;
  std::vector<Command> Save;
  std::vector<Command> Restore;
  for (const PlannedBuffer &Planned : Plan->Buffers) {
    if (Planned.Param->Role != BufferKind::InOut)
      continue;
    VYRE_TRY(Originals.emplace_back(), allocate(Planned));
    DeviceBuffer *Working = Memory.at(Planned.Param).get();
    Save.emplace_back(CopyCommand{Originals.back().get(), Working});
    Restore.emplace_back(CopyCommand{Working, Originals.back().get()});
  }
  VYRE_CHECK(On->run(Save));

  std::vector<Timings> Measured;
  while (Measured.size() < size_t{WarmUpRuns} + Runs) {
    VYRE_TRY(Measured.emplace_back(), On->time(Restore, Commands));
    VYRE_CHECK(checkStatusWords());
  }
  return summarizeRuns(*Plan, Commands, ArrayRef(Measured).take_back(Runs));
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
  VYRE_CHECK(On->read(*Memory.at(Result), Contents.mutableBytes()));
  if (const std::optional<ByteRange> Range = Result->Attributes.Range)
    return cut(Contents, *Range);
  return Contents;
}

} // namespace vyre
