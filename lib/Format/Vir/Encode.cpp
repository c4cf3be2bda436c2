// Writes a VIR0 file, in the order held. Whether it keeps the limits is for decode() to say.

#include "Bytes.h"
#include "Wire.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cmath>

namespace vyre::vir {
namespace {

/// The format has one NaN, and no negative zero or subnormal.
uint32_t canonicalFloat(uint32_t Bits) {
  const auto Number = std::bit_cast<float>(Bits);
  return std::isnan(Number) ? 0x7FC00000 : std::isnormal(Number) || std::isinf(Number) ? Bits : 0;
}

template <typename T>
const T &takeFirst(ArrayRef<T> &List) {
  const T &First = List.front();
  List = List.drop_front();
  return First;
}

struct Encoder : ByteWriter {
  template <typename Enum>
  void choice(Enum Chosen) {
    number(static_cast<uint64_t>(Chosen), 1);
  }

  void numberField(char Letter, uint64_t Number) {
    if (Letter == 'f')
      return number(canonicalFloat(Number), 4);
    if (Letter == 'p') {
      number(8, 4);
      return number(Number, 8);
    }
    if (StringRef("BUA").contains(Letter) && Number >= FirstExtensionId) {
      number(ExtensionTag, 1);
      return number(Number, 4);
    }
    number(Number, Letter == '4' || Letter == '8' ? Letter - '0' : 1);
  }

  void list(ArrayRef<Item> Nodes) {
    number(Nodes.size(), 4);
    for (const Item &Node : Nodes)
      item(Node);
  }

  void item(const Item &Node) {
    ArrayRef<uint64_t> Numbers = Node.Numbers;
    ArrayRef<StringRef> Strings = Node.Strings;
    ArrayRef<Item> Operands = Node.Operands;
    ArrayRef<Items> Bodies = Node.Bodies;
    number(infoOf(Node.Is).Tag, 1);
    for (const char Letter : infoOf(Node.Is).Payload) {
      if (Letter == 'o' || Letter == 'x') {
        // An optional string is the last one, and an optional operand the last but one.
        const bool IsPresent = Letter == 'o' ? !Strings.empty() : Operands.size() > 1;
        flag(IsPresent);
        if (!IsPresent)
          continue;
      }
      if (Letter == 's' || Letter == 'o') {
        string(takeFirst(Strings));
      } else if (Letter == 'e' || Letter == 'x' || Letter == 't') {
        item(takeFirst(Operands));
      } else if (Letter == 'E' || Letter == 'b') {
        list(Letter == 'E' ? Operands : ArrayRef(takeFirst(Bodies)));
      } else if (Letter == 'L') {
        number(Numbers.size(), 4);
        for (const uint64_t Number : Numbers)
          number(Number, 4);
      } else {
        numberField(Letter, takeFirst(Numbers));
      }
    }
  }

  void hints(const BufferAttributes &Attributes) {
    flag(Attributes.CoalesceAxis.has_value());
    if (Attributes.CoalesceAxis)
      number(*Attributes.CoalesceAxis, 1);
    number(Attributes.Alignment, 4);
    choice(Attributes.Reuse);
  }

  void predicate(LengthRule Rule) {
    if (Rule.empty())
      number(0, 1);
    for (const LengthTest &Test : Rule) {
      number(Test.What + 1, 1);
      for (const uint64_t Number : ArrayRef(Test.Numbers).take_front(Test.numberCount()))
        Test.numberType() == Type::I64 ? leb(Number) : number(Number, 4);
    }
  }

  void bufferEntry(const BufferEntry &Entry) {
    const BufferAttributes &Attributes = Entry.Attributes;
    string(Entry.Name);
    number(Entry.Binding, 4);
    number(Entry.Count, 4);
    flag(Entry.IsOutput);
    flag(Entry.IsLiveOut);
    flag(Attributes.Range.has_value());
    if (Attributes.Range) {
      leb(Attributes.Range->Begin);
      leb(Attributes.Range->End);
    }
    hints(Attributes);
    choice(Attributes.Use);
    flag(Entry.ExtractsBytes);
    predicate(Attributes.Length);
  }

  void metadata(const Program &P) {
    Bytes += MetadataMarker;
    flag(P.OpId.has_value());
    if (P.OpId)
      string(*P.OpId);
    for (const uint32_t Size : P.Workgroup)
      number(Size, 4);
    flag(P.IsNonComposable);
    leb(P.Buffers.size());
    for (const BufferEntry &Entry : P.Buffers)
      bufferEntry(Entry);
  }

  void record(StringRef Id, function_ref<void()> Write) {
    blob([&] { Bytes += Id; });
    blob(Write);
    leb(0);
  }

  void region(const BufferEntry &Entry) {
    choice(Entry.Kind);
    choice(Entry.Mode);
    number(infoOf(Entry.Element.Is).Tag, 1);
    number(0, 1);
    blob([&] {
      leb(Entry.Count);
      for (const Item &Storage : Entry.Element.Operands)
        leb(infoOf(Storage.Is).Tag);
      for (const uint64_t Number : Entry.Element.Numbers)
        leb(Number);
    });
    blob([&] { hints(Entry.Attributes); });
  }

  void body(const Program &P) {
    leb(1 + P.Entry.size());
    record(MetadataId, [&] { metadata(P); });
    for (const Item &Statement : P.Entry)
      record(compose("{}{}", RecordIdPrefix, Statement.Is), [&] { item(Statement); });
    leb(P.Buffers.size());
    for (const auto &[Index, Entry] : llvm::enumerate(P.Buffers)) {
      leb(Index);
      region(Entry);
    }
    leb(llvm::count_if(P.Buffers, std::mem_fn(&BufferEntry::isInOutputSet)));
    for (const auto &[Index, Entry] : llvm::enumerate(P.Buffers))
      if (Entry.isInOutputSet())
        leb(Index);
  }
};

} // namespace

std::string encode(const Item &Node) {
  Encoder Out;
  Out.item(Node);
  return Out.Bytes;
}

std::string encode(const Program &P) {
  Encoder Body;
  Body.body(P);
  ByteWriter Header{Magic.str()};
  Header.number(NewestVersion, 2);
  Header.number(HeaderFlags, 2);
  return Header.Bytes + hashOf(Body.Bytes) + Body.Bytes;
}

} // namespace vyre::vir
