// The rules for the statements of Intrinsics.def.

#include "TypeChecker.h"

#include "vyre/IR/Describe.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

bool TypeChecker::checkBufferOperand(const IntrinsicStmt *S, const Expr *Operand, bool IsWritten) {
  const Buffer *Memory = asBuffer(Operand);
  const StringRef Name = spelling(S->id());
  if (Operand->type() == Type::Invalid)
    return false;
  if (Memory && S->has(Effect::UsesMatrices))
    return true;
  if (!Memory || (Memory->Ty.isVector() && !S->needsHost()))
    return fail(Operand->loc(),
                Memory ? "declare the lanes as a last dimension"
                       : "give the name of one, with no index",
                "'{}' takes a buffer{} here, but {}", Name, S->needsHost() ? "" : " of scalars",
                describeOperand(Operand));
  if (IsWritten && !Memory->isWritable() && Memory->Role != BufferKind::Persistent)
    return fail(Operand->loc(), "declare it 'inout' or 'out'",
                "'{}' writes to '{}', which is declared '{}'", Name, Memory->Name,
                spelling(Memory->Role));
  const bool IsPlain = Memory->Role <= BufferKind::InOut || Memory->Role == BufferKind::Temp ||
                       (Memory->Role == BufferKind::Uniform && S->id() == Intrinsic::Copy);
  if (!IsPlain && !S->isAsyncCopy() && S->id() != Intrinsic::RequireLength)
    return fail(Operand->loc(), "use an 'in', 'out' or 'inout' buffer",
                "'{}' does not work on '{}' memory", Name, spelling(Memory->Role));
  return true;
}

bool TypeChecker::checkIntrinsicOperand(const IntrinsicStmt *S, const Expr *Operand, char Letter) {
  if (Letter == 'r' || Letter == 'w')
    return checkBufferOperand(S, Operand, /*IsWritten=*/Letter == 'w');
  if (Letter == 'c')
    return check(Operand, Type::Bool, "the condition");
  if (Letter == 'u' ||
      (Letter == '*' && S->id() != Intrinsic::Print && S->id() != Intrinsic::LineForm))
    return check(Operand, Type::U32, "this argument");
  return Letter == 'i' ? checkInteger(Operand, "a count of bytes") : check(Operand);
}

bool TypeChecker::checkTreeStep(const IntrinsicStmt *S) {
  const Buffer *Partials = asBuffer(S->operand(0));
  if (S->operand(0)->type() == Type::Invalid)
    return false;
  if (!Partials || Partials->Role != BufferKind::Local || !Partials->Ty.isFloat() ||
      Partials->rank() != 1 || Partials->constantLength() != TreeLevels || Partials->IsOverwritten)
    return fail(S->operand(0)->loc(), "declare one as in 'local partials: f32[32];'",
                "'{}' takes a plain 'local' buffer of {} floats", spelling(S->id()), TreeLevels);
  if (S->reduction() != Reduction::Sum && S->reduction() != Reduction::Product)
    return fail(S->loc(), "use 'sum' or 'product'", "'{}' cannot take '{}'", spelling(S->id()),
                spelling(S->reduction()));
  return check(S->operand(1), Type::U32, "this argument") &&
         (S->id() == Intrinsic::TreeFinish || check(S->operand(2), Partials->Ty, "the term"));
}

bool TypeChecker::checkAppend(const IntrinsicStmt *S) {
  const Buffer *List = asBuffer(S->operand(0));
  const Location Loc = S->operand(0)->loc();
  if (S->operand(0)->type() == Type::Invalid)
    return false;
  if (S->id() == Intrinsic::AppendCounted) {
    const Buffer *Length = asBuffer(S->operand(1));
    if (!List || !List->isResult() || !Length || !Length->isResult() || Length == List ||
        Length->Ty != Type::U32 || Length->constantLength() != 1)
      return fail(Loc, "use 'append' on a list", "'@append' takes a result, and another of u32[1]");
  } else if (!List) {
    return fail(Loc, "give its name, and then the value", "'append' takes a list first");
  } else if (!List->IsList) {
    return fail(Loc, compose("declare it with a capacity, as in '{}[..n]'", List->Ty),
                "'append' takes a list, and '{}' has a fixed length", List->Name);
  }
  return check(S->operands().back(), List->Ty, compose("the value appended to '{}'", List->Name));
}

bool TypeChecker::checkIntrinsic(const IntrinsicStmt *S) {
  const std::string Letters = S->info().operandLetters();
  const size_t Count = S->operands().size();
  const bool IsReport = S->id() == Intrinsic::Fail || S->id() == Intrinsic::Warn;
  const bool IsPrintLines = S->id() == Intrinsic::PrintLines;
  if (IsReport       ? Count != 0 && Count != 4
      : IsPrintLines ? Count != Letters.size() && Count != Letters.size() + 3
                     : !S->info().isVariadic() && Count != Letters.size())
    return fail(S->loc(), "see the manual for its arguments", "'{}' cannot take {}",
                spelling(S->id()), countOf(Count, "value"));
  if (S->isTreeStep())
    return checkTreeStep(S);
  if (S->id() == Intrinsic::Append || S->id() == Intrinsic::AppendCounted)
    return checkAppend(S);
  if (S->reduction() == Reduction::Product)
    return fail(S->loc(), "choose another reduction", "'{}' cannot take 'product'",
                spelling(S->id()));
  bool IsSound = true;
  for (auto [Position, Operand] : llvm::enumerate(S->operands()))
    IsSound &=
        checkIntrinsicOperand(S, Operand, Position < Letters.size() ? Letters[Position] : '*');
  if (!IsSound)
    return false;

  if ((S->isAsyncCopy() || S->id() == Intrinsic::AsyncWait) && S->text().empty())
    return fail(S->loc(), "name the copy", "the tag of '{}' is empty", spelling(S->id()));
  if ((Letters == "wr" || Letters == "ww") && !S->has(Effect::UsesMatrices) &&
      S->operand(0)->type() != S->operand(1)->type())
    return fail(S->loc(), "use one element type", "the buffers of '{}' hold {} and {}",
                spelling(S->id()), S->operand(0)->type(), S->operand(1)->type());
  if (S->info().takesReduction()) {
    const Domain Allowed = S->reduction() >= Reduction::And ? Domain::Bits : Domain::Numbers;
    if (!contains(Allowed, S->operand(0)->type()))
      return fail(S->loc(), "choose another reduction", "'{}' takes {}, not {}",
                  spelling(S->reduction()), Allowed, S->operand(0)->type());
  }
  if (S->id() == Intrinsic::IndirectDispatch &&
      (S->operand(0)->type() != Type::U32 || !isHostExpr(S->operand(1)) ||
       asInteger(S->operand(1)).value_or(0) % 4 != 0))
    return fail(S->loc(), "give a buffer of u32, and a multiple of 4 that the host knows",
                "'indirect_dispatch' reads three whole words");
  return true;
}

} // namespace vyre
