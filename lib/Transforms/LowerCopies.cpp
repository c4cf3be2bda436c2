// An async copy reads its source when it starts, and writes its destination at its wait. One loop
// can do both at the wait if nothing writes the source in between, or at the start if nothing
// touches the destination.
//   before: async_load(tile, x, offset, size, "t"); ... async_wait("t");
//   after:  let from = offset; let bytes = size; ... for element in 0..count { tile[element] = ...;
//   }

#include "Intrinsics.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

/// Offsets and sizes are `u32` counts of bytes, held where the copy can read them.
struct Copy {
  const IntrinsicStmt *Start;
  const Expr *Offset;
  const Expr *Size;

  const Buffer *destination() const { return asBuffer(Start->operand(0)); }
  const Buffer *source() const { return asBuffer(Start->operand(1)); }
};

Type bitsTypeOf(const Buffer *Memory) {
  return Type::integer(Memory->Ty.bits(), /*IsSigned=*/false);
}

const Expr *loadBits(const Buffer *Memory, const Expr *Index, Builder &B) {
  const Expr *Element = B.load({Memory}, Index);
  return Memory->Ty.isBool() ? B.cast(Type::U32, Element) : B.bitcast(bitsTypeOf(Memory), Element);
}

/// A byte of the source, or 0 past its end.
const Expr *loadByte(const Buffer *Source, const Expr *Position, Builder &B) {
  const Expr *Width = B.u32(Source->Ty.bytes());
  const Expr *Shift = B.op(Op::Mul, B.op(Op::Rem, Position, Width), B.u32(8));
  const Expr *Bits = loadBits(Source, B.op(Op::Div, Position, Width), B);
  return B.op(Op::And, B.op(Op::Shr, Bits, Shift), B.constant(Bits->type(), 0xFF));
}

/// Every invocation makes the whole copy, so each element is put together first and stored once.
void appendElement(const Copy &C, const Expr *Element, const Expr *To, const Expr *From,
                   Builder &B) {
  const Buffer *Destination = C.destination();
  const Type Bits = bitsTypeOf(Destination);
  const Variable *Merged = B.var("merged", loadBits(Destination, Element, B));
  for (unsigned Byte = 0; Byte < Bits.bytes(); ++Byte) {
    const Expr *Position = B.ref(
        B.let("position", B.op(Op::Add, B.op(Op::Mul, Element, B.u32(Bits.bytes())), B.u32(Byte))));
    const Expr *Distance = B.op(Op::Sub, Position, To);
    B.ifThen(B.op(Op::And, {B.op(Op::Ge, Position, To), B.op(Op::Lt, Distance, C.Size)}), [&] {
      const Expr *InSource = B.ref(B.let("source", B.op(Op::SaturatingAdd, From, Distance)));
      const Expr *Placed =
          B.op(Op::Shl, B.cast(Bits, loadByte(C.source(), InSource, B)), B.u32(8 * Byte));
      const Expr *Kept =
          B.op(Op::And, B.ref(Merged), B.constant(Bits, ~(Int128(0xFF) << 8 * Byte)));
      B.assign(Merged, B.op(Op::Or, Kept, Placed));
    });
  }
  B.store({Destination}, Element,
          Destination->Ty.isBool() ? B.cast(Type::Bool, B.ref(Merged))
                                   : B.bitcast(Destination->Ty, B.ref(Merged)));
}

void appendCopy(const Copy &C, Builder &B) {
  B.at(C.Start->loc());
  const bool IsStore = C.Start->id() == Intrinsic::AsyncStore;
  const Expr *To = IsStore ? C.Offset : B.u32(0);
  const Expr *From = IsStore ? B.u32(0) : C.Offset;
  const Expr *Width = B.u32(C.destination()->Ty.bytes());
  const Expr *RoundedEnd =
      B.op(Op::SaturatingAdd, B.op(Op::SaturatingAdd, To, C.Size), B.op(Op::Sub, Width, B.u32(1)));
  const Expr *First = B.ref(B.let("first", B.op(Op::Div, To, Width)));
  const Expr *End = B.ref(
      B.let("end", B.op(Op::Min, {B.op(Op::Div, RoundedEnd, Width), B.length(C.destination())})));

  const Variable *Step = B.variable("step", Type::U32, VariableKind::Counter);
  B.forLoop(Step, First, End, B.u32(1), B.block([&] {
    // A store moves bytes upwards, so within one buffer it must begin at the top.
    const Expr *Mirrored =
        B.op(Op::Sub, B.op(Op::Add, First, B.op(Op::Sub, End, B.u32(1))), B.ref(Step));
    appendElement(C, B.once("element", IsStore ? Mirrored : B.ref(Step)), To, From, B);
  }));
}

/// No buffer reaches past 2^32 bytes, so a larger or a negative count may as well be the largest.
const Expr *byteCount(const Expr *Count, Builder &B) {
  const Type T = Count->type();
  if (T == Type::U32)
    return Count;
  Count = B.once("count", Count);
  const Expr *Narrowed = B.cast(Type::U32, Count);
  const Expr *Fits = T.bits() > 32 ? B.op(Op::Eq, B.cast(T, Narrowed), Count)
                                   : B.op(Op::Ge, Count, B.constant(T, 0));
  return B.op(Op::Select, {Fits, Narrowed, B.u32(UINT32_MAX)});
}

bool mentions(Block Body, const Buffer *Memory) {
  bool Found = false;
  forEachStmt(Body, [&](const Stmt *S) {
    forEachMention(S, [&](const Decl *D) { Found |= D == Memory; });
  });
  return Found;
}

/// Leaves out the copy `Except`, which cannot be in its own way.
bool writes(Block Body, const Buffer *Memory, const Stmt *Except) {
  bool Found = false;
  forEachAccess(Body, [&](const MemoryAccess &Use) {
    Found |= Use.Place.Target == Memory && Use.How != MemoryAccess::Kind::Load;
  });
  forEachStmt(Body, [&](const Stmt *S) {
    const auto *Other = dyn_cast<IntrinsicStmt>(S);
    Found |= Other && S != Except && Other->isAsyncCopy() && asBuffer(S->operand(0)) == Memory;
  });
  return Found;
}

const IntrinsicStmt *asAsync(const Stmt *S) {
  const auto *Called = dyn_cast<IntrinsicStmt>(S);
  return Called && (Called->isAsyncCopy() || Called->id() == Intrinsic::AsyncWait) ? Called
                                                                                   : nullptr;
}

/// The statements from the start of a copy to its wait, if every path takes just those.
std::optional<Block> untilWait(const IntrinsicStmt *Start, Block Rest) {
  for (auto [Index, S] : llvm::enumerate(Rest)) {
    bool UsesTag = false;
    forEachStmt(S, [&](const Stmt *Inner) {
      UsesTag |= asAsync(Inner) && asAsync(Inner)->text() == Start->text();
    });
    if (UsesTag || S->has(Effect::Jumps | Effect::Fails))
      return UsesTag && asIntrinsic(S, Intrinsic::AsyncWait) ? std::optional(Rest.take_front(Index))
                                                             : std::nullopt;
  }
  return std::nullopt;
}

class CopyLowering : public Rewriter {
public:
  CopyLowering(Block Whole, PassContext &Context)
      : Rewriter(Context.B), Whole(Whole), Diags(Context.Diags) {}

  /// Decides when each copy happens, and declares what those at their waits must remember.
  void plan(Block Body) {
    for (auto [Index, S] : llvm::enumerate(Body)) {
      if (const IntrinsicStmt *Start = asAsync(S); Start && Start->isAsyncCopy())
        plan(Start, Body.drop_front(Index + 1));
      for (const Block Inner : S->blocks())
        plan(Inner);
    }
  }

  void rewriteStmt(const Stmt *S) override {
    const IntrinsicStmt *Async = asAsync(S);
    if (!Async)
      return rewriteChildren(S);
    if (!Async->isAsyncCopy())
      return completeAll(Async->text());

    const Expr *Offset = B.once("offset", byteCount(S->operand(2), B));
    const Expr *Size = B.once("size", byteCount(S->operand(3), B));
    // Starting a tag again completes its earlier copy.
    completeAll(Async->text());
    const auto *Later = AtWait.find(Async);
    if (Later == AtWait.end())
      return appendCopy({Async, Offset, Size}, B);
    B.assign(Later->second.Offset, Offset);
    B.assign(Later->second.Size, Size);
  }

private:
  /// A size of 0 says that the copy is not under way.
  struct Pending {
    const Variable *Offset;
    const Variable *Size;
  };

  void plan(const IntrinsicStmt *Start, Block Rest) {
    const Copy C{Start, nullptr, nullptr};
    const std::optional<Block> Between = untilWait(Start, Rest);
    if (Between && !mentions(*Between, C.destination()) && !mayOvertake(Start))
      return;
    if (writes(Between.value_or(Whole), C.source(), Start))
      Diags
          .error(Start->loc(), "'{}' may be written before this copy from it is complete",
                 C.source()->Name)
          .fix("wait for the copy in the same block, before '{}' is written or '{}' is used",
               C.source()->Name, C.destination()->Name);
    B.at(Start->loc());
    AtWait.insert({Start, {B.var("offset", B.u32(0)), B.var("pending", B.u32(0))}});
  }

  /// Whether a copy that may be under way uses this one's destination, so that it must go first.
  bool mayOvertake(const IntrinsicStmt *Start) const {
    return llvm::any_of(AtWait, [&](const auto &Other) {
      return mentions(Other.first, asBuffer(Start->operand(0)));
    });
  }

  void completeAll(StringRef Tag) {
    for (const auto &[Start, Remembered] : AtWait) {
      if (Start->text() != Tag)
        continue;
      const Copy C{Start, B.ref(Remembered.Offset), B.ref(Remembered.Size)};
      B.ifThen(B.op(Op::Ne, C.Size, B.u32(0)), [&] { appendCopy(C, B); });
      B.assign(Remembered.Size, B.u32(0));
    }
  }

  Block Whole;
  Diagnostics &Diags;
  llvm::MapVector<const IntrinsicStmt *, Pending> AtWait;
};

} // namespace

Block lowerCopies(Block Body, PassContext &Context) {
  CopyLowering Lowering(Body, Context);
  return Context.B.block([&] {
    Lowering.plan(Body);
    Lowering.rewriteStmts(Body);
  });
}

} // namespace vyre
