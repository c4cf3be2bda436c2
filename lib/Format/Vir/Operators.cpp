#include "Operators.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace vyre::vir {

constexpr auto Operators = std::to_array<Operator>({
#define VIR_OP(Is, Tag, Ours, Note, Operands, Result, Sorted)                                      \
  {Form::Is, Tag, Op::Ours, Note, Accepts::Operands, Gives::Result, Sorts::Sorted},
#include "Operators.def"
});

const Operator *operatorOf(const Item &Node) {
  for (const Operator &Row : Operators)
    if (Row.Is == Node.Is && Row.Tag == Node.Numbers[0])
      return &Row;
  return nullptr;
}

const Operator *operatorFor(Op Ours, Type Operands, StringRef Note) {
  const Operator *First = nullptr;
  for (const Operator &Row : Operators)
    if (Row.Ours == Ours && Row.Note == Note &&
        (!First || (Operands.isBool() && Row.Operands == Accepts::Truths)))
      First = &Row;
  return First;
}

static bool isOneOf(Form Ty, std::initializer_list<Form> Set) {
  return llvm::is_contained(Set, Ty);
}

bool contains(Accepts Set, StaticType Ty) {
  if (!Ty)
    return true;
  switch (Set) {
  case Accepts::Any:
    return true;
  case Accepts::U32:
    return Ty == Form::U32;
  case Accepts::F32:
    return Ty == Form::F32;
  case Accepts::Words:
    return isOneOf(*Ty, {Form::U32, Form::I32});
  case Accepts::Truths:
    return isOneOf(*Ty, {Form::U32, Form::Bool});
  case Accepts::Negatable:
    return isOneOf(*Ty, {Form::U32, Form::F32});
  case Accepts::Patterns:
    return isOneOf(*Ty, {Form::U32, Form::I32, Form::U64});
  case Accepts::Arithmetic:
    return !isOneOf(*Ty, {Form::Bool, Form::U64, Form::I64});
  case Accepts::Unsigned:
    return Ty != Form::I32 && contains(Accepts::Arithmetic, Ty);
  }
  llvm_unreachable("unknown set");
}

bool isValidCast(Form From, Form To) {
  const auto IsInteger = [](Form Ty) {
    const Type Ours = typeOf(Ty).value_or(Type::Invalid);
    return !Ours.isVector() && (Ours.isInteger() || Ours.isBool());
  };
  const auto IsWord = [](Form Ty) { return isOneOf(Ty, {Form::U32, Form::I32, Form::Bool}); };
  const auto IsHalf = [](Form Ty) { return isOneOf(Ty, {Form::F16, Form::BF16}); };
  if (From == To || (IsInteger(From) && IsInteger(To)))
    return true;
  if (From == Form::F32 || To == Form::F32) {
    const Form Other = From == Form::F32 ? To : From;
    return IsWord(Other) || IsHalf(Other);
  }
  if (isOneOf(From, {Form::Vec2U32, Form::Vec4U32}))
    return IsWord(To) || isOneOf(To, {Form::U64, Form::Vec2U32});
  return (To == Form::Vec2U32 && From == Form::U64) ||
         (isOneOf(To, {Form::Vec2U32, Form::Vec4U32}) && IsWord(From));
}

bool isStorable(Form Stored, Form Element) {
  const auto Pairs = [](Form Unsigned, Form Other) {
    return (Unsigned == Form::U32 && isOneOf(Other, {Form::I32, Form::Bool, Form::Bytes})) ||
           (Unsigned == Form::U64 && Other == Form::I64);
  };
  return Stored == Element || Pairs(Stored, Element) || Pairs(Element, Stored);
}

} // namespace vyre::vir
