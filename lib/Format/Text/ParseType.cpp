// Types, and the constants that describe them: `T.bits`, `T == f32`.

#include "ForeignWords.h"
#include "Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

namespace vyre::text {

bool Parser::namesType(const Path &Named) const {
  const std::string Spelt = Named.Name.value();
  return Named.Space->Types.contains(Spelt) ||
         (!Named.isQualified() && (LocalTypes.lookup(Spelt) || Named.Name.namesVector() ||
                                   Type::fromName(Named.Name.Text)));
}

Type Parser::parseType() {
  const Location Loc = In.peek().loc();
  const SourceType Parsed = parseSourceType();
  if (Parsed.record())
    Diags.error(Loc, "'{}' has fields, so it cannot stand here", Parsed)
        .fix("use a scalar or a vector type");
  return Parsed.plain();
}

SourceType Parser::parseSourceType() {
  const Nesting Level(*this);
  if (In.peek().is("("))
    return parseTupleType();
  if (In.peek().is("select") && In.peek(1).is("(") && !namesType(peekPath()))
    return parseSelectedType();
  SourceType Parsed = parseNamedType();
  while (In.peek().is(".") && llvm::is_contained({"lane", "signed", "unsigned"}, In.peek(1).Text)) {
    In.take();
    const Token Member = In.take();
    const Type Of = Parsed.plain();
    if (Parsed.record())
      Diags.error(Member.loc(), "'{}' has no '{}' type", Parsed, Member.Text)
          .fix("ask this of a scalar or a vector");
    Parsed = !Of.isValue() ? Type(Type::Invalid)
             : Member.is("lane")
                 ? Of.scalar()
                 : Type::integer(Of.bits(), Member.is("signed")).withLanes(Of.lanes());
  }
  return Parsed;
}

/// `select(CONDITION, A, B)`
SourceType Parser::parseSelectedType() {
  In.take();
  In.take();
  const std::optional<bool> Holds = parseConstantCondition();
  In.expect(",", "and two types after the condition");
  const SourceType First = parseSourceType();
  In.expect(",", "and a second type");
  const SourceType Second = parseSourceType();
  In.expect(")", "after the types");
  return !Holds ? SourceType() : *Holds ? First : Second;
}

SourceType Parser::parseNamedType() {
  if (In.peek().What != Token::Name) {
    In.expect(Token::Name, "a type");
    return {};
  }
  const Path Named = takePath();
  const Token &Name = Named.Name;
  if (!Named.isQualified()) {
    if (Name.namesVector() && In.consume("<")) {
      const Type Lane = parseType();
      In.expectClosingAngle();
      if (Lane.isVector())
        Diags.error(Name.loc(), "a vector cannot hold vectors")
            .fix("use a scalar type for its lanes");
      return Lane.isValue() && !Lane.isVector() ? Lane.withLanes(Name.Text.back() - '0')
                                                : Type::Invalid;
    }
    if (const std::optional<Type> Scalar = Type::fromName(Name.Text))
      return *Scalar;
    if (const SourceType *Bound = LocalTypes.lookup(Name.value()))
      return *Bound;
  }
  if (Deferred *Item = Named.Space->Types.lookup(Name.value())) {
    if (File.isGeneric(*Item))
      Item = instantiate(*Item, Name, parseGenericArguments(*Item));
    return requireType(Item, Name);
  }
  reportUnknownType(Named);
  return {};
}

SourceType Parser::requireType(Deferred *Item, const Token &Use) {
  const Meaning Is = Item ? require(*Item, Use) : Meaning();
  return std::holds_alternative<SourceType>(Is) ? std::get<SourceType>(Is) : SourceType();
}

void Parser::reportUnknownType(const Path &Named) {
  const Token &Name = Named.Name;
  if (Name.namesVector())
    In.abandon(Name.loc(), compose("'{}' needs the type of its lanes", Name.Text),
               compose("write '{}<f32>'", Name.Text));
  const std::optional<std::string> Foreign = explainForeignWord(Name.Text);
  if (Foreign && In.peek().is("<"))
    In.abandon(Name.loc(), compose("unknown type '{}'", Name.Text), *Foreign);
  if (In.isStuck())
    return;
  const auto Spelt = llvm::map_to_vector(Type::scalars(), [](Type T) { return toString(T); });
  SmallVector<StringRef> Known(Spelt.begin(), Spelt.end());
  llvm::append_range(Known, Named.Space->Types.keys());
  llvm::append_range(Known, LocalTypes.names());
  Diags.error(Name.loc(), "unknown type '{}'", Name.value())
      .fix("{}", suggestImport(Name).value_or(Foreign.value_or(
                     suggest(Name.value(), Known, "use a type such as bool, u32, i32 or f32"))));
}

void Parser::refuseBuiltinTypeName(const Token &Name) {
  if (Type::fromName(Name.value()))
    Diags.error(Name.loc(), "'{}' is a built-in type", Name.value()).fix("choose another name");
}

/// What follows the name in `type NAME = TYPE;`.
SourceType Parser::parseAlias(const Token &Name) {
  refuseBuiltinTypeName(Name);
  In.expect("=", "after the name of the type");
  const SourceType Aliased = parseSourceType();
  In.expect(";", "after the type");
  return Aliased;
}

bool Parser::startsTypeExpr(const Path &Named) const {
  const Token &After = In.peek(Named.Length);
  if (!llvm::is_contained({".", "==", "!=", "<", "{"}, After.Text) || !namesType(Named))
    return false;
  if (!Named.isQualified() && namesValue(Named.Name))
    return false;
  return !After.is("<") || Named.Name.namesVector() ||
         Named.Space->Types.contains(Named.Name.value());
}

Term Parser::parseTypeExpr() {
  const Path Named = peekPath();
  const Token &Name = Named.Name;
  Deferred *Item = Named.Space->Types.lookup(Name.value());
  if (Item && File.isGeneric(*Item) && File.keywordOf(*Item).is("struct") &&
      (Named.isQualified() || !LocalTypes.lookup(Name.value()))) {
    takePath();
    SmallVector<Meaning> Given = parseGenericArguments(*Item);
    if (!In.peek().is("(") && !In.peek().is("{"))
      return parseTypeQuestion(requireType(instantiate(*Item, Name, Given), Name), Name.loc());
    const ArgumentList Values = parseFieldValues();
    return construct(requireType(instantiate(*Item, Name, Given, Values), Name), Name, Values);
  }

  const SourceType Parsed = parseSourceType();
  if (Parsed.record() && (In.peek().is("(") || In.peek().is("{")))
    return construct(Parsed, Name, parseFieldValues());
  if (In.peek().is("("))
    return parseConversion(Name, Parsed.plain());
  return parseTypeQuestion(Parsed, Name.loc());
}

/// The identities of `max` and `min`, so the infinities for a float.
static const Expr *extremeOf(Type T, bool IsHighest, Builder &B) {
  const Type Lane = T.scalar();
  const Expr *Extreme =
      B.literal(Lane.isFloat() ? Value::fromDouble(Lane, IsHighest ? HUGE_VAL : -HUGE_VAL)
                               : Value::fromInteger(Lane, IsHighest ? T.maximum() : T.minimum()));
  return T.isVector() ? B.vector(T, Extreme) : Extreme;
}

static unsigned bytesOf(SourceType T) {
  if (!T.record())
    return T.plain().bytes();
  unsigned Bytes = 0;
  for (const Leaf &Part : T.record()->Leaves)
    Bytes += Part.Ty.bytes();
  return Bytes;
}

Term Parser::parseTypeQuestion(SourceType Of, Location Loc) {
  if (In.peek().is("==") || In.peek().is("!=")) {
    const bool WantsSame = In.take().is("==");
    const SourceType Other = parseSourceType();
    return Of.isValid() && Other.isValid() ? B.at(Loc).boolean((Of == Other) == WantsSame)
                                           : invalid(Loc);
  }
  if (!Of.isValid())
    In.abandon();
  else if (!In.consume("."))
    In.abandon(Loc, compose("'{}' is a type, not a value", Of),
               compose("make a value with '{}(...)'", Of));
  const Token Member = In.expect(Token::Name, "a property of the type, such as 'bits'");
  if (In.isStuck())
    return invalid(Loc);

  const Type T = Of.plain();
  const std::pair<StringRef, bool> Tests[] = {
      {"is_float", T.isFloat()},   {"is_integer", T.isInteger()},
      {"is_signed", T.isSigned()}, {"is_bool", T.isBool()},
      {"is_vector", T.isVector()}, {"is_struct", Of.record() != nullptr}};
  SmallVector<StringRef> Known = {"bytes"};
  for (const auto &[Question, Answer] : Tests) {
    if (Member.is(Question))
      return B.at(Loc).boolean(Answer);
    Known.push_back(Question);
  }
  if (Member.is("bytes"))
    return Typing.integer(bytesOf(Of), Loc);
  if (!Of.record()) {
    if (Member.is("bits") || Member.is("lanes"))
      return Typing.integer(Member.is("bits") ? T.bits() : T.lanes(), Loc);
    if (Member.is("lowest") || Member.is("highest"))
      return extremeOf(T, Member.is("highest"), B.at(Loc));
    Known.append({"bits", "lanes", "lowest", "highest"});
  }
  Diags.error(Member.loc(), "the type '{}' has no property '{}'", Of, Member.Text)
      .fix("{}", suggest(Member.Text, Known, "use " + quotedList(Known)));
  return invalid(Loc);
}

} // namespace vyre::text
