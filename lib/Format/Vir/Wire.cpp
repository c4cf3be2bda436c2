#include "Wire.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace vyre::vir {

ArrayRef<FormInfo> allForms() {
  static constexpr auto Table = std::to_array<FormInfo>({
#define VIR_STMT(Id, Tag, Name, Payload) {Form::Id, Sort::Statement, Tag, Name, Payload, 0},
#define VIR_EXPR(Id, Tag, Name, Payload) {Form::Id, Sort::Expression, Tag, Name, Payload, 0},
#define VIR_TYPE(Id, Tag, Name, Payload, Bytes) {Form::Id, Sort::Type, Tag, Name, Payload, Bytes},
#include "Forms.def"
  });
  return Table;
}

void forEachItem(ArrayRef<Item> Roots, function_ref<void(const Item &)> Visit) {
  for (const Item &Root : Roots) {
    Visit(Root);
    forEachItem(Root.Operands, Visit);
    for (const Items &Body : Root.Bodies)
      forEachItem(Body, Visit);
  }
}

ArrayRef<StringRef> buffersOf(const Item &Node) {
  const bool NamesBuffers =
      isCollective(Node.Is) ||
      llvm::is_contained({Form::Load, Form::Store, Form::Atomic, Form::BufLen, Form::BufferRef,
                          Form::AsyncLoad, Form::AsyncStore, Form::IndirectDispatch},
                         Node.Is);
  return ArrayRef(Node.Strings).take_front(NamesBuffers ? 2 : 0);
}

bool isLiteral(const Item &Node) {
  return llvm::is_contained({Form::LitU32, Form::LitI32, Form::LitBool, Form::LitF32}, Node.Is);
}

Type typeOfLiteral(const Item &Node) {
  if (Node.Is == Form::WideLiteral)
    return Type::fromName(Node.Strings[0].drop_front(WideLiteralPrefix.size())).value_or(Type::U64);
  return Node.Is == Form::LitBool  ? Type::Bool
         : Node.Is == Form::LitF32 ? Type::F32
                                   : Type::integer(32, Node.Is == Form::LitI32);
}

std::string spellType(const Item &Ty) {
  SmallVector<std::string> Fields;
  for (const Item &Inner : Ty.Operands)
    Fields.push_back(spellType(Inner));
  for (const uint64_t Number : Ty.Numbers)
    Fields.push_back(vyre::toString(Number));
  return Fields.empty() ? toString(Ty.Is).str()
                        : compose("{}({})", Ty.Is, llvm::join(Fields, ", "));
}

std::optional<Form> formNamed(Sort Wanted, StringRef Name) {
  for (const FormInfo &Info : allForms())
    if (Info.Is == Wanted && Info.Name == Name)
      return Info.Id;
  return std::nullopt;
}

static std::optional<Item> consumeType(StringRef &Text, unsigned Depth) {
  const StringRef Name = Text.take_front(Text.find_first_of("(,)"));
  const std::optional<Form> Named = formNamed(Sort::Type, Name);
  if (!Named || Depth > limits::Depth)
    return std::nullopt;
  Text = Text.drop_front(Name.size());
  Item Ty{*Named};
  StringRef Payload = infoOf(Ty.Is).Payload;
  const bool HasFields = Text.consume_front("(");
  if (Payload.consume_front("t")) {
    std::optional<Item> Inner = consumeType(Text, Depth + 1);
    if (!Inner)
      return std::nullopt;
    Ty.Operands.push_back(std::move(*Inner));
  }
  while (HasFields && !Text.consume_front(")")) {
    Text.consume_front(", ");
    if (Text.consumeInteger(10, Ty.Numbers.emplace_back()))
      return std::nullopt;
  }
  return Payload == "L" || Payload.size() == Ty.Numbers.size() ? std::optional(Ty) : std::nullopt;
}

std::optional<Item> parseType(StringRef Text) {
  std::optional<Item> Ty = consumeType(Text, 0);
  return Text.empty() ? Ty : std::nullopt;
}

std::optional<uint64_t> bytesOf(const Item &Ty) {
  if (Ty.Is == Form::Array)
    return Ty.Numbers[0];
  if (Ty.Is == Form::Quantized)
    return bytesOf(Ty.Operands[0]);
  return infoOf(Ty.Is).Bytes == 0 ? std::nullopt : std::optional(infoOf(Ty.Is).Bytes);
}

std::optional<Type> typeOf(Form Ty) { return Type::fromName(toString(Ty)); }

std::optional<Form> formOf(Type Ty) { return formNamed(Sort::Type, vyre::toString(Ty)); }

std::string hashOf(StringRef Bytes) {
  return llvm::toStringRef(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(Bytes))).str();
}

} // namespace vyre::vir
