// The two hashes by which upstream knows a program.

#include "Bytes.h"
#include "Operators.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre::vir {

static std::string hexHashOf(StringRef Bytes) {
  return llvm::toHex(hashOf(Bytes), /*LowerCase=*/true);
}

static void orderOperands(Item &Node) {
  for (Item &Operand : Node.Operands)
    orderOperands(Operand);
  const Operator *Row = Node.Is == Form::BinOp ? operatorOf(Node) : nullptr;
  if (!Row || Row->Sorted == Sorts::None)
    return;
  Item &Left = Node.Operands[0];
  Item &Right = Node.Operands[1];
  const bool AreCompared = isLiteral(Left) || Row->Sorted == Sorts::All;
  if (isLiteral(Left) != isLiteral(Right) ? isLiteral(Left)
                                          : AreCompared && encode(Left) > encode(Right))
    std::swap(Left, Right);
}

static Items canonicalBody(Items Body) {
  Items Result;
  for (Item &Statement : Body) {
    orderOperands(Statement);
    for (Items &Inner : Statement.Bodies)
      Inner = canonicalBody(std::move(Inner));
    if (Statement.Is == Form::Block &&
        llvm::none_of(Statement.Bodies[0], [](const Item &S) { return S.Is == Form::Let; }))
      llvm::move(Statement.Bodies[0], std::back_inserter(Result));
    else
      Result.push_back(std::move(Statement));
  }
  return Result;
}

std::string fingerprint(Program P) {
  const auto KeyOf = [](const BufferEntry &Entry) {
    ByteWriter Key;
    Key.string(Entry.Name);
    return Key.Bytes;
  };
  llvm::stable_sort(P.Buffers, [&](const auto &L, const auto &R) { return KeyOf(L) < KeyOf(R); });
  P.Entry = canonicalBody(std::move(P.Entry));
  return hexHashOf(encode(P));
}

static void addToDigest(ByteWriter &Out, const BufferEntry &Entry) {
  // The digest numbers these two kinds the other way round from the file.
  const MemoryKind Numbered = Entry.Kind == MemoryKind::Push         ? MemoryKind::Persistent
                              : Entry.Kind == MemoryKind::Persistent ? MemoryKind::Push
                                                                     : Entry.Kind;
  const bool IsSizedInCode =
      Entry.Kind == MemoryKind::Shared || Entry.Kind == MemoryKind::Local ||
      (Entry.Mode == AccessMode::Workgroup && Entry.Kind != MemoryKind::Persistent);
  Out.string(Entry.Name);
  Out.number(static_cast<uint64_t>(Numbered), 1);
  Out.number(static_cast<uint64_t>(Entry.Mode), 1);
  Out.number(Entry.Binding, 4);
  Out.Bytes += encode(Entry.Element);
  Out.number(IsSizedInCode ? Entry.Count : 0, 4);
}

std::string cacheDigest(const Program &P) {
  ByteWriter Out{"vyre-pipeline-cache-norm-v3"};
  const auto Section = [&](StringRef Name) { Out.Bytes += '\0' + Name.str() + '\0'; };
  Section("wg");
  for (const uint32_t Size : P.Workgroup)
    Out.number(Size, 4);
  Section("op");
  Out.string(P.OpId.value_or(""));
  Section("bufs");
  for (const BufferEntry &Entry : P.Buffers)
    addToDigest(Out, Entry);
  Section("body");
  Out.number(P.Entry.size(), 4);
  for (const Item &Statement : P.Entry)
    Out.Bytes += encode(Statement);
  return hexHashOf(Out.Bytes);
}

} // namespace vyre::vir
