// The statements of Intrinsics.def.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"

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

void Parser::parseIntrinsic(Intrinsic Id, Location Loc) {
  ExprList Operands;
  std::string Text;
  Reduction Combine = Reduction::Sum;
  In.expect("(", compose("after '{}'", spelling(Id)));
  for (auto [Position, Letter] : llvm::enumerate(infoOf(Id).Parameters)) {
    if (Letter == '*') {
      while (In.consume(",") && !In.peek().is(")"))
        Operands.push_back(Typing.resolve(parseTerm()));
      break;
    }
    if (Position > 0)
      In.expect(",", compose("and the next argument of '{}'", spelling(Id)));
    if (Letter == 't')
      Text = In.expect(Token::String, "a string in double quotes").value();
    else if (Letter == 'o')
      Combine = parseWord<Reduction>("a reduction").value_or(Combine);
    else if (Letter == 'v' && Id != Intrinsic::TreePush)
      Operands.push_back(parseExpr(Operands.front()->type()));
    else
      Operands.push_back(Letter == 'u' ? parseExpr(Type::U32) : Typing.resolve(parseTerm()));
  }
  In.consume(",");
  In.expect(")", "after the arguments");
  if (!In.isStuck())
    B.at(Loc).intrinsic(Id, Operands, Text, Combine);
  In.expect(";", "after the statement");
}

} // namespace vyre::text
