// The statements of Intrinsics.def.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre::text {

std::optional<Intrinsic> Parser::peekIntrinsic() const {
  const Token &Name = In.peek();
  if (Name.What != Token::Name || !In.peek(1).is("(") || findFunction(Name))
    return std::nullopt;
  const std::optional<Intrinsic> Id = fromSpelling<Intrinsic>(Name.Text);
  return Id == Intrinsic::GridBarrier ? std::nullopt : Id;
}

template <typename Enum>
std::optional<Enum> Parser::parseWord(StringRef What) {
  const Token Word = In.expect(Token::Name, What);
  const std::optional<Enum> Known = fromSpelling<Enum>(Word.Text);
  if (!Known)
    In.abandon(Word.loc(), compose("'{}' is not {}", Word.Text, What),
               suggest(Word.Text, spellings<Enum>(), "use " + quotedList(spellings<Enum>())));
  return Known;
}

template std::optional<Ordering> Parser::parseWord(StringRef);
template std::optional<LengthTest::Kind> Parser::parseWord(StringRef);

void Parser::appendIntrinsic(Intrinsic Id, MutableArrayRef<Term> Operands, StringRef Text,
                             Reduction Combine, Location Loc) {
  // What moves whole elements moves each leaf of a record by itself.
  const StringRef Letters = infoOf(Id).Parameters;
  const bool IsLeafwise = Letters == "wr" || Letters == "ww" || Letters == "wv";
  if (IsLeafwise)
    Operands[1] = coerce(Operands[1], typeOf(Operands[0]), "the second argument");
  for (auto [Index, Operand] : llvm::enumerate(Operands)) {
    if (!Operand.Parts)
      Operand = passTable(Typing.resolve(Operand), Id == Intrinsic::Copy && Index == 1);
    else if (!IsLeafwise && Id != Intrinsic::Print)
      Operand = plain(Operand);
  }
  if (IsLeafwise && Operands[0].Parts && !Operands[1].Parts)
    return;
  const bool HasParts = llvm::any_of(Operands, [](const Term &T) { return T.Parts; });
  const Flattened All = flatten(Operands, HasParts);
  B.append(All.Prelude);
  const auto Leaves =
      llvm::map_to_vector(All.Leaves, [&](const Term &Part) { return Typing.resolve(Part); });
  if (!IsLeafwise || !Operands[0].Parts)
    return B.at(Loc).intrinsic(Id, Leaves, Text, Combine);
  const size_t Count = Leaves.size() / 2;
  for (size_t Index = 0; Index < Count; ++Index)
    B.at(Loc).intrinsic(Id, {Leaves[Index], Leaves[Count + Index]}, Text, Combine);
}

void Parser::parseIntrinsic(Intrinsic Id, Location Loc) {
  SmallVector<Term> Operands;
  std::string Text;
  Reduction Combine = Reduction::Sum;
  In.expect("(", compose("after '{}'", spelling(Id)));
  for (auto [Position, Letter] : llvm::enumerate(infoOf(Id).Parameters)) {
    if (Letter == '*') {
      while (In.consume(",") && !In.peek().is(")"))
        Operands.push_back(parseValue());
      break;
    }
    if (Position > 0)
      In.expect(",", compose("and the next argument of '{}'", spelling(Id)));
    if (Letter == 't')
      Text = In.expect(Token::String, "a string in double quotes").value();
    else if (Letter == 'o')
      Combine = parseWord<Reduction>("a reduction").value_or(Combine);
    else if (Letter == 'v' && Id == Intrinsic::AppendCounted)
      Operands.push_back(parseExpr(Operands.front().defaultType()));
    else
      Operands.push_back(Letter == 'u' ? parseExpr(Type::U32) : parseValue());
  }
  In.consume(",");
  In.expect(")", "after the arguments");
  if (!In.isStuck())
    appendIntrinsic(Id, Operands, Text, Combine, Loc);
  In.expect(";", "after the statement");
}

} // namespace vyre::text
