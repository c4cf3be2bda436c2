#include "ResidentJob.h"

#include "vyre/Data/ArrayIO.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <algorithm>

namespace vyre {

static Error checkElements(StringRef TypeName, size_t Bytes, Type Element) {
  if (!TypeName.empty() && Type::fromName(TypeName) != Element)
    return badInput("it holds {}, not {}; use that type, or std::byte", Element, TypeName);
  if (Bytes % Element.bytes() != 0)
    return badInput("{} bytes split an element of {}; give whole ones", Bytes, Element);
  return Error::success();
}

Expected<Array> ResidentJob::elementsOf(const api::Input &Given, Type Element) {
  if (!Given.IsInMemory)
    return readArray(Given.Source, Element);
  VYRE_CHECK(checkElements(Given.TypeName, Given.Bytes.size(), Element));
  const uint64_t Count = Given.Bytes.size() / Element.bytes();
  const ArrayRef<uint64_t> Shape = Given.Shape.empty() ? ArrayRef(Count) : ArrayRef(Given.Shape);
  VYRE_TRY(const uint64_t Needed, countElements(Shape));
  if (Needed != Count)
    return badInput("the shape {} does not fit {}; change either", describeShape(Shape),
                    countOf(Count, "element"));
  const StringRef Bytes(reinterpret_cast<const char *>(Given.Bytes.data()), Given.Bytes.size());
  return Array::view(Element, Shape,
                     llvm::MemoryBuffer::getMemBuffer(Bytes, "", /*RequiresNullTerminator=*/false));
}

Expected<std::unique_ptr<ResidentJob>>
ResidentJob::prepare(std::shared_ptr<const LoadedProgram> Program, ArrayRef<api::Input> Inputs) {
  const auto Named = llvm::map_to_vector(
      Inputs, [](const api::Input &Each) { return NamedSource{Each.Name, Each.Source}; });
  const auto Read = [&](const Decl *Param, StringRef) {
    return elementsOf(*std::ranges::find(Inputs, Param->Name, &api::Input::Name),
                      Param->Ty.scalar());
  };
  const Executable &Code = Program->Code;
  VYRE_TRY(const Arguments Given, readArguments(Code.Interface, Named, Read));

  auto Self = std::make_unique<ResidentJob>();
  Self->Program = std::move(Program);
  VYRE_TRY(Self->Plan, planRun(Code.Interface, Given, Self->device().target()));
  VYRE_TRY(Self->Running, Execution::prepare(Self->device(), Code.Words, Self->Plan, Given));
  return Self;
}

Error ResidentJob::start() {
  VYRE_CHECK(finishIfFallible());
  Reached = Stage::NoResults;
  VYRE_CHECK(Running->start());
  Reached = Stage::Started;
  return Error::success();
}

Error ResidentJob::finish() {
  if (Reached != Stage::Started)
    return Error::success();
  Reached = Stage::NoResults;
  VYRE_CHECK(Running->finish());
  Reached = Stage::Finished;
  return Error::success();
}

Error ResidentJob::finishIfFallible() {
  const bool MayTrap = llvm::any_of(Plan.Interface->EntryPoints,
                                    [](const EntryPoint &Each) { return !Each.Failures.empty(); });
  return MayTrap || !Plan.Files.empty() ? finish() : Error::success();
}

Expected<const Buffer *> ResidentJob::find(StringRef Name) const {
  SmallVector<StringRef> Names;
  for (const PlannedBuffer &Planned : Plan.Buffers) {
    if (Planned.Param->Name == Name)
      return Planned.Param;
    Names.push_back(Planned.Param->Name);
  }
  return badInput("'{}' has no buffer named '{}' on the device; {}", Plan.Interface->Name, Name,
                  suggest(Name, Names, Names.empty() ? "declare one" : "use " + quotedList(Names)));
}

Expected<const Buffer *> ResidentJob::findToRead(StringRef Name) const {
  VYRE_TRY(const Buffer *Found, find(Name));
  if (!Found->isSupplied() && Reached == Stage::NoResults)
    return badInput("'{}' is a result, and no run has made it; run the job first", Name);
  return Found;
}

Expected<const Buffer *> ResidentJob::findToWrite(StringRef Name) const {
  VYRE_TRY(const Buffer *Found, find(Name));
  if (!Found->isSupplied())
    return badInput("'{}' is a result, which each run starts afresh; declare it as 'inout'", Name);
  return Found;
}

Expected<Array> ResidentJob::open(StringRef Name) {
  VYRE_TRY(const Buffer *Found, find(Name));
  return Running->open(Found);
}

Error ResidentJob::read(StringRef Name, StringRef TypeName, MutableArrayRef<std::byte> Bytes) {
  VYRE_CHECK(finish());
  VYRE_TRY(const Buffer *Source, findToRead(Name));
  VYRE_TRY(const Array Contents, Running->open(Source));
  VYRE_CHECK(withContext(compose("buffer '{}'", Name),
                         checkElements(TypeName, Bytes.size(), Contents.elementType())));
  return Contents.forEachPiece([&](uint64_t Offset, ArrayRef<std::byte> Piece) {
    llvm::copy(Piece, Bytes.begin() + Offset);
    return Error::success();
  });
}

Error ResidentJob::write(StringRef Name, StringRef TypeName, ArrayRef<std::byte> Bytes,
                         uint64_t First) {
  VYRE_TRY(const Buffer *Written, findToWrite(Name));
  const Type Element = Written->Ty.scalar();
  VYRE_CHECK(
      withContext(compose("buffer '{}'", Name), checkElements(TypeName, Bytes.size(), Element)));
  DeviceBuffer &Memory = Running->memoryOf(Written);
  const uint64_t Length = Memory.size() / Element.bytes();
  const uint64_t Count = Bytes.size() / Element.bytes();
  if (First > Length || Count > Length - First)
    return badInput("'{}' has {}, so {} from index {} do not fit; write fewer, or make a new job",
                    Name, countOf(Length, "element"), Count, First);
  return device().write(Memory, Bytes, First * Element.bytes());
}

Error ResidentJob::copy(StringRef Name, ResidentJob &From, StringRef SourceName) {
  if (&From.device() != &device())
    return badInput("the jobs are on different devices; read '{}' and write '{}'", SourceName,
                    Name);
  VYRE_CHECK(From.finishIfFallible());
  VYRE_TRY(const Buffer *Written, findToWrite(Name));
  VYRE_TRY(const Buffer *Source, From.findToRead(SourceName));
  DeviceBuffer &Into = Running->memoryOf(Written);
  const DeviceBuffer &Original = From.Running->memoryOf(Source);
  if (Written->Ty.scalar() != Source->Ty.scalar() || Into.size() != Original.size())
    return badInput("'{}' has {} bytes of {}, and '{}' has {} of {}; copy between like buffers",
                    Name, Into.size(), Written->Ty, SourceName, Original.size(), Source->Ty);
  return &Into == &Original ? Error::success() : device().submit({CopyCommand{&Into, &Original}});
}

} // namespace vyre
