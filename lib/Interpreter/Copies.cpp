// Async copies. Each member makes the whole copy: it reads at the start, and writes at the wait.

#include "Machine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace vyre::interp {

/// A negative count lies past the end of every buffer, like a negative index.
static uint64_t byteCount(const Expr *Count, Cell Bits) {
  const Int128 Number = Value::fromBits(Count->type(), Bits).asInteger();
  return Number < 0 || Number > UINT32_MAX ? UINT32_MAX : static_cast<uint64_t>(Number);
}

static MutableArrayRef<std::byte> clip(MutableArrayRef<std::byte> Bytes, uint64_t Offset,
                                       uint64_t Size) {
  return Bytes.drop_front(std::min<uint64_t>(Offset, Bytes.size())).take_front(Size);
}

/// The elements that hold some bytes of a buffer.
static Span elementsAt(const Memory &Target, uint64_t Offset, uint64_t Size) {
  const uint64_t Width = Target.declaration()->Ty.bytes();
  return Size == 0 ? Span{} : Span{Offset / Width, llvm::divideCeil(Offset + Size, Width)};
}

void Machine::startCopies(const IntrinsicStmt *S, const Cell *Offsets, const Cell *Sizes,
                          Members Active) {
  completeCopies(S->text(), Active);
  Memory &Destination = *Buffers.at(asBuffer(S->operand(0)));
  Memory &Source = *Buffers.at(asBuffer(S->operand(1)));
  Cell *Positions = Stack.pushColumn();
  for (const uint32_t Member : Active) {
    const uint64_t Offset = byteCount(S->operand(2), Offsets[Member]);
    const uint64_t To = S->id() == Intrinsic::AsyncStore ? Offset : 0;
    const uint64_t From = Offset - To;
    const size_t Size =
        clip(Destination.bytes(Member), To, byteCount(S->operand(3), Sizes[Member])).size();
    const ArrayRef<std::byte> Present = clip(Source.bytes(Member), From, Size);

    const Span Read = elementsAt(Source, From, Present.size());
    Positions[Member] = Read.Begin;
    const Reach Made = {S, Source, static_cast<unsigned>(Read.End - Read.Begin), Positions};
    requireWritten(Made, Member);
    observe(Made, Use::Read, Member);

    Copy &Started = Copies[{S->text(), Member}] = {S, &Destination, To, Present.vec()};
    Started.Bytes.resize(Size);
  }
}

void Machine::completeCopies(StringRef Tag, Members Active) {
  for (const uint32_t Member : Active)
    if (const auto Pending = Copies.extract({Tag, Member}))
      complete(Pending.mapped(), Member);
}

void Machine::complete(const Copy &Pending, uint32_t Member) {
  Memory &Target = *Pending.Destination;
  const Type Element = Target.declaration()->Ty;
  const Span Written = elementsAt(Target, Pending.Offset, Pending.Bytes.size());
  if (Check)
    Check->noteCopy(eventOf(Pending.Start, Member), Written);

  const RegisterStack::Scope Temporary(Stack);
  Cell *Positions = Stack.pushColumn();
  const Register Values = Stack.push(1);
  for (Cell Position = Written.Begin; Position < Written.End; ++Position) {
    std::array<std::byte, sizeof(Cell)> Merged = {};
    for (uint64_t Index = 0; Index < Element.bytes(); ++Index) {
      const uint64_t Byte = Position * Element.bytes() + Index;
      Merged[Index] = Byte - Pending.Offset < Pending.Bytes.size()
                          ? Pending.Bytes[Byte - Pending.Offset]
                          : Target.bytes(Member)[Byte];
    }
    Positions[Member] = Position;
    Values[0][Member] = Value::load(Element, Merged.data()).bits();
    observe({Pending.Start, Target, 1, Positions}, Use::Write, Member, Values);
    Target.store(Element, Positions, Values, Member);
  }
}

} // namespace vyre::interp
