// Buffers, in and out. Each of our kinds has a usual entry, and a note such as
// `@vir("kind=push access=read_only")` lists the fields in which a file departs from it.

#include "Convert.h"

#include "vyre/IR/Names.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace vyre::vir {

constexpr auto KindNames = std::to_array<StringRef>(
    {"global", "shared", "uniform", "local", "readonly", "push", "persistent"});
constexpr auto AccessNames =
    std::to_array<StringRef>({"read_only", "read_write", "uniform", "workgroup", "write_only"});
constexpr auto FlagNames = std::to_array<StringRef>({"no", "yes"});

/// Gives `Visit` the key, the names of the values and the value of each field that a note can set.
template <typename Visitor>
static void forEachNotedField(BufferEntry &Entry, const Visitor &Visit) {
  Visit("kind", ArrayRef(KindNames), Entry.Kind);
  Visit("access", ArrayRef(AccessNames), Entry.Mode);
  Visit("output", ArrayRef(FlagNames), Entry.IsOutput);
  Visit("live_out", ArrayRef(FlagNames), Entry.IsLiveOut);
  Visit("bytes_extraction", ArrayRef(FlagNames), Entry.ExtractsBytes);
}

static SmallVector<std::string> spellFields(BufferEntry Entry) {
  SmallVector<std::string> Fields;
  forEachNotedField(Entry, [&](StringRef Key, ArrayRef<StringRef> Names, auto Field) {
    Fields.push_back(compose("{}={}", Key, Names[static_cast<size_t>(Field)]));
  });
  return Fields;
}

/// The value of `Key=value` in a note, or the empty string.
static StringRef notedValue(StringRef Note, StringRef Key) {
  for (const StringRef Field : llvm::split(Note, ' '))
    if (Field.split('=').first == Key)
      return Field.split('=').second;
  return "";
}

namespace {

/// Follows the declarations in order, since only the first result is `is_output`.
class Conventions {
public:
  BufferEntry usualEntry(BufferKind Role, uint32_t Count) {
    BufferEntry Entry;
    const auto Set = [&](MemoryKind Kind, AccessMode Mode) {
      Entry.Kind = Kind;
      Entry.Mode = Mode;
      Entry.Count = Count;
      return Entry;
    };
    switch (Role) {
    case BufferKind::In:
      return Set(MemoryKind::Readonly, AccessMode::ReadOnly);
    case BufferKind::Uniform:
      return Set(MemoryKind::Uniform, AccessMode::Uniform);
    case BufferKind::Push:
      return Set(MemoryKind::Push, AccessMode::Uniform);
    case BufferKind::Persistent:
      return Set(MemoryKind::Persistent, AccessMode::ReadWrite);
    case BufferKind::Shared:
      return Set(MemoryKind::Shared, AccessMode::Workgroup);
    case BufferKind::Local:
      return Set(MemoryKind::Local, AccessMode::ReadWrite);
    default:
      break;
    }
    // A file may flag a result only if it has a count.
    if (Role == BufferKind::Out && Count == 0)
      return Set(MemoryKind::Global, AccessMode::WriteOnly);
    Entry.IsLiveOut = Role == BufferKind::Out;
    Entry.IsOutput = Entry.IsLiveOut && !std::exchange(HasOutput, true);
    return Set(MemoryKind::Global, AccessMode::ReadWrite);
  }

private:
  bool HasOutput = false;
};

} // namespace

static BufferKind roleOf(const BufferEntry &Entry, bool IsAccessed) {
  if (Entry.Mode == AccessMode::Workgroup || (Entry.Kind == MemoryKind::Shared && Entry.Count != 0))
    return BufferKind::Shared;
  if (Entry.IsOutput || (Entry.IsLiveOut && Entry.isInOutputSet()))
    return BufferKind::Out;
  if (Entry.Kind == MemoryKind::Persistent && !IsAccessed)
    return BufferKind::Persistent;
  if (Entry.Kind == MemoryKind::Local && Entry.Count != 0 && Entry.isInOutputSet())
    return BufferKind::Local;
  if (Entry.isInOutputSet())
    return Entry.Mode == AccessMode::WriteOnly ? BufferKind::Out : BufferKind::InOut;
  return Entry.Mode == AccessMode::Uniform ? BufferKind::Uniform : BufferKind::In;
}

/// An element that we lack becomes an unsigned integer of its size, or else a row of bytes.
static const Buffer *declare(Buffer Draft, const BufferEntry &Entry, Builder &B) {
  ExprList Shape;
  if (Entry.Count != 0)
    Shape.push_back(B.u32(Entry.Count));
  if (const std::optional<Type> Known = typeOf(Entry.Element.Is)) {
    Draft.Ty = *Known;
  } else {
    Draft.Attributes.OpaqueElement = B.context().copy(spellType(Entry.Element));
    const uint64_t Bytes = bytesOf(Entry.Element).value_or(0);
    const bool IsInteger = Bytes == 1 || Bytes == 2 || Bytes == 4;
    Draft.Ty = IsInteger ? Type::integer(8 * Bytes, /*IsSigned=*/false) : Type::U8;
    if (!IsInteger && Entry.Count != 0)
      Shape.push_back(B.u32(std::min<uint64_t>(Bytes, UINT32_MAX)));
  }
  Draft.Shape = Shape;
  return B.declare(Draft);
}

std::vector<const Buffer *> importBuffers(const Program &P, Builder &B, Refusal &Why) {
  llvm::StringSet<> Accessed;
  forEachItem(P.Entry, [&](const Item &Node) {
    if (Node.Is == Form::Load || Node.Is == Form::Store || Node.Is == Form::Atomic)
      Accessed.insert(Node.Strings[0]);
  });
  const auto RoleOf = [&](const BufferEntry &Entry) {
    return roleOf(Entry, Accessed.contains(Entry.Name));
  };
  size_t ParametersLeft = llvm::count_if(
      P.Buffers, [&](const BufferEntry &Entry) { return RoleOf(Entry) < BufferKind::Shared; });

  std::vector<const Buffer *> Declared;
  Conventions Usual;
  uint64_t NextSlot = 0;
  for (const BufferEntry &Entry : P.Buffers) {
    if (!holds(Entry.Attributes.Length, Entry.Count))
      Why.refuse(Entry.Loc, "the count of '{}' is {}, which breaks '{}' (V083); change one of them",
                 Entry.Name, Entry.Count, toString(Entry.Attributes.Length));
    Buffer Draft(Entry.Name, Type::Invalid, RoleOf(Entry), {}, Entry.Loc);
    SmallVector<std::string> Note = spellFields(Entry);
    for (const std::string &Field : spellFields(Usual.usualEntry(Draft.Role, Entry.Count)))
      llvm::erase(Note, Field);
    if (Draft.isBound()) {
      if (Entry.Binding != NextSlot)
        Draft.Binding = Entry.Binding;
      NextSlot = uint64_t{Entry.Binding} + 1;
      --ParametersLeft;
    } else {
      if (Entry.Binding != 0)
        Note.push_back(compose("binding={}", Entry.Binding));
      if (ParametersLeft > 0)
        Note.push_back(compose("index={}", Declared.size()));
    }
    Draft.Attributes = Entry.Attributes;
    Draft.Attributes.VirNote = B.context().copy(llvm::join(Note, " "));
    Declared.push_back(declare(Draft, Entry, B.at(Entry.Loc)));
  }
  return Declared;
}

static Item elementOf(const Decl *Source, Refusal &Why) {
  const auto *Memory = dyn_cast<Buffer>(Source);
  const StringRef Opaque = Memory ? Memory->Attributes.OpaqueElement : "";
  const std::string Name = Opaque.empty() ? vyre::toString(Source->Ty) : Opaque.str();
  const std::optional<Item> Element = parseType(Name);
  if (!Element)
    Why.refuse(Source->Loc, "elements of type '{}'; use scalars", Name);
  return Element.value_or(Item());
}

static BufferEntry entryOf(const Buffer *Memory, Conventions &Usual, Refusal &Why) {
  const bool HasRows = !Memory->Attributes.OpaqueElement.empty() && Memory->rank() == 2;
  const uint64_t Count =
      HasRows ? asInteger(Memory->Shape[0]).value_or(0) : Memory->constantLength().value_or(0);
  BufferEntry Entry = Usual.usualEntry(Memory->Role, Count);
  Entry.Attributes = Memory->Attributes;
  forEachNotedField(Entry, [&]<typename T>(StringRef Key, ArrayRef<StringRef> Names, T &Field) {
    const auto *Name = llvm::find(Names, notedValue(Memory->Attributes.VirNote, Key));
    if (Name != Names.end())
      Field = static_cast<T>(Name - Names.begin());
  });
  llvm::to_integer(notedValue(Memory->Attributes.VirNote, "binding"), Entry.Binding, 10);
  if (Memory->Role != BufferKind::Push && roleOf(Entry, /*IsAccessed=*/false) != Memory->Role &&
      roleOf(Entry, /*IsAccessed=*/true) != Memory->Role)
    Why.refuse(Memory->Loc, "'{}' as its note describes it; remove '@vir'", Memory->Name);
  if (Memory->IsList)
    Why.refuse(Memory->Loc, "the list '{}'; store to a plain buffer, and count", Memory->Name);
  if (Memory->Start && asLiteral(Memory->Start).value_or(Value()).bits() != 0)
    Why.refuse(Memory->Loc, "the start of '{}'; declare it 'inout', and supply that", Memory->Name);
  if (Memory->Role == BufferKind::Out && Memory->constantLength() == 0 && !HasRows)
    Why.refuse(Memory->Loc, "the empty result '{}'; give it an element", Memory->Name);
  return Entry;
}

static BufferEntry entryOf(const Variable *Scalar, Conventions &Usual, Refusal &Why) {
  if (Scalar->Init)
    Why.refuse(Scalar->Loc, "the value that '{}' is declared with; pass it in, or use a 'const'",
               Scalar->Name);
  return Usual.usualEntry(BufferKind::Push, 1);
}

std::vector<ExportedBuffer> exportBuffers(const Kernel &K, Context &Ctx, Refusal &Why) {
  std::vector<const Decl *> Sources = K.Params;
  forEachStmt(K.Body, [&](const Stmt *S) {
    const auto *Declare = dyn_cast<DeclareStmt>(S);
    if (!Declare)
      return;
    if (Declare->buffer()->Role == BufferKind::Local && !llvm::is_contained(K.Body, S))
      Why.refuse(S->loc(), "'local' memory inside a block; declare it at the top of the kernel");
    size_t Index = Sources.size();
    llvm::to_integer(notedValue(Declare->buffer()->Attributes.VirNote, "index"), Index, 10);
    Sources.insert(Sources.begin() + static_cast<ptrdiff_t>(std::min(Index, Sources.size())),
                   Declare->buffer());
  });

  // What travels in our parameter block takes the slots after the last binding.
  llvm::DenseMap<const Decl *, uint64_t> Slots;
  uint64_t FreeSlot = 0;
  for (const auto [Bound, Slot] : bindingsOf(K)) {
    Slots[Bound] = Slot;
    FreeSlot = std::max(FreeSlot, Slot + 1);
  }
  llvm::StringSet<> Taken;
  for (const Decl *Param : K.Params)
    Taken.insert(Param->Name);

  std::vector<ExportedBuffer> Exported;
  Conventions Usual;
  for (const Decl *Source : Sources) {
    const auto *Memory = dyn_cast<Buffer>(Source);
    BufferEntry Entry =
        Memory ? entryOf(Memory, Usual, Why) : entryOf(cast<Variable>(Source), Usual, Why);
    Entry.Name = Source->Name;
    Entry.Loc = Source->Loc;
    Entry.Element = elementOf(Source, Why);
    if (!Memory || Memory->Role < BufferKind::Shared) {
      Entry.Binding = Slots.contains(Source) ? Slots.at(Source) : FreeSlot++;
    } else {
      Entry.Name = Ctx.copy(freshName(Entry.Name, [&](StringRef N) { return Taken.contains(N); }));
      Taken.insert(Entry.Name);
    }
    Exported.push_back({Source, std::move(Entry)});
  }
  return Exported;
}

} // namespace vyre::vir
