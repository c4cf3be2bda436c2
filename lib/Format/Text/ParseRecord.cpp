// The types of structs and tuples, and the expressions that make values of them.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace vyre::text {

/// Adds the leaves, and gives the one object for that type.
SourceType Parser::finishRecord(Record Draft, Location Loc) {
  std::string Contents = Draft.Arguments.empty() ? "" : spellArguments(Draft.Arguments);
  size_t LeafCount = 0;
  for (const Field &Member : Draft.Fields) {
    if (!Member.Ty.isValid())
      return {};
    Contents += compose(" {}", Member.Ty);
    LeafCount += Member.Ty.leafCount();
  }
  const std::pair Key(Draft.Defined.character(), Contents);
  if (const auto Known = File.Records.find(Key); Known != File.Records.end())
    return Known->second;
  if (LeafCount > limits::Parameters) {
    Diags.error(Loc, "this type holds more than {} scalars and vectors", limits::Parameters)
        .fix("keep that much data in a buffer");
    return {};
  }

  Context &Ctx = B.context();
  SmallVector<Leaf> Leaves;
  for (const Field &Member : Draft.Fields) {
    const Leaf Alone = {"", Member.Ty.plain()};
    for (const Leaf &Inner : Member.Ty.record() ? Member.Ty.record()->Leaves : ArrayRef(Alone)) {
      const std::string Path = compose(".{}{}", Member.Name, Inner.Path);
      if (Path.size() > limits::WordBytes || Draft.Name.size() > limits::WordBytes) {
        Diags.error(Loc, "a name in this type is longer than {} bytes", limits::WordBytes)
            .fix("nest fewer types");
        return {};
      }
      if (!spend(1 + Path.size() / sizeof(Node), Loc))
        return {};
      Leaves.push_back({Ctx.copy(Path), Inner.Ty});
    }
  }
  Draft.Name = Ctx.copy(Draft.Name);
  Draft.Fields = Ctx.copy(Draft.Fields);
  Draft.Leaves = Ctx.copy<Leaf>(Leaves);
  return File.Records[Key] = Ctx.create(Draft);
}

SourceType Parser::parseStruct(const Deferred &Item) {
  In.take();
  const Token Name = parseItemName(Item);
  refuseBuiltinTypeName(Name);
  In.expect("{", "before the fields");
  SmallVector<Field> Fields;
  llvm::StringSet<> Seen;
  In.parseList("}", [&] {
    const Token Member = In.expect(Token::Name, "a field such as 'mass: f32'");
    if (!Seen.insert(Member.value()).second)
      In.abandon(Member.loc(), compose("field '{}' is defined twice", Member.value()),
                 "rename one of them");
    In.expect(":", "after the name of the field");
    Fields.push_back({B.context().copy(Member.value()), parseSourceType()});
    if (In.peek().is("["))
      In.abandon(In.peek().loc(), "a field cannot be an array",
                 "use a vector, several fields, or a buffer of its own");
  });
  In.consume(";");
  if (Fields.empty())
    In.abandon(Name.loc(), compose("struct '{}' has no fields", Name.value()), "give it one");
  return In.isStuck()
             ? SourceType()
             : finishRecord({Item.UniqueName, Name.loc(), Item.Arguments, Fields, {}}, Name.loc());
}

SourceType Parser::tupleOf(ArrayRef<SourceType> Members, Location Loc) {
  SmallVector<Field> Fields;
  SmallVector<std::string> Spelt;
  for (auto [Index, Member] : llvm::enumerate(Members)) {
    if (Member == Type::Void)
      In.abandon(Loc, "a function in this list returns nothing", "call it as a statement");
    Fields.push_back({B.context().copy(std::to_string(Index)), Member});
    Spelt.push_back(toString(Member));
  }
  const std::string Name = compose("({})", llvm::join(Spelt, ", "));
  return In.isStuck() ? SourceType() : finishRecord({Name, {}, {}, Fields, {}}, Loc);
}

SourceType Parser::parseTupleType() {
  const Location Loc = In.take().loc();
  SmallVector<SourceType> Members = {parseSourceType()};
  if (In.consume(","))
    In.parseList(")", [&] { Members.push_back(parseSourceType()); });
  else
    In.expect(")", "after the type");
  return Members.size() == 1 ? Members.front() : tupleOf(Members, Loc);
}

/// What follows `(first,`.
Term Parser::parseTuple(Term First, Location Loc) {
  SmallVector<Term> Members = {First};
  In.parseList(")", [&] { Members.push_back(parseValue()); });
  if (Members.size() == 1)
    return First;
  // Only a constant waits for its type, since anything else may have effects to keep in order.
  for (Term &Member : Members)
    if (Member.Open && !Member.isUntypedConstant())
      Member = Typing.resolve(Member);
  const Record *Tuple = tupleOf(llvm::map_to_vector(Members, typeOf), Loc).record();
  if (!Tuple)
    return invalid(Loc);
  const Flattened Parts = flatten(Members, hasEffects(Members));
  return aggregate(Tuple, Parts.Prelude, Parts.Leaves, Loc);
}

/// `(a, b)` in the order of the fields, or `{ first: a, second }` in any.
Parser::ArgumentList Parser::parseFieldValues() {
  if (In.peek().is("("))
    return {parseArguments()};
  ArgumentList Given;
  In.take();
  In.parseList("}", [&] {
    Given.Names.push_back(In.peek());
    if (In.peek().What != Token::Name || (!In.peek(1).is(",") && !In.peek(1).is("}"))) {
      In.expect(Token::Name, "a field and its value, as in 'mass: 1.0'");
      In.expect(":", "after the name of the field");
    }
    Given.Values.push_back(parseValue());
  });
  return Given;
}

/// The field for each value. Empty after an error.
SmallVector<const Field *> Parser::matchFields(const Record &Made, const Token &Name,
                                               const ArgumentList &Given) {
  if (Given.Names.empty())
    return checkArity(Name, Given.Values, Made.Fields.size())
               ? llvm::to_vector(llvm::make_pointer_range(Made.Fields))
               : SmallVector<const Field *>();
  SmallVector<const Field *> Matched;
  for (const Token &Written : Given.Names) {
    const Field *Member = findField(Made, Written.value(), Written.loc());
    if (!Member)
      return {};
    if (llvm::is_contained(Matched, Member)) {
      Diags.error(Written.loc(), "'{}' is given twice", Member->Name).fix("keep one");
      return {};
    }
    Matched.push_back(Member);
  }
  for (const Field &Member : Made.Fields)
    if (!llvm::is_contained(Matched, &Member)) {
      Diags.error(Name.loc(), "'{}' is given nothing for '{}'", Made.Name, Member.Name)
          .fix("give every field a value");
      return {};
    }
  return Matched;
}

Term Parser::construct(SourceType Wanted, const Token &Name, const ArgumentList &Given) {
  const Record *Made = Wanted.record();
  if (!Made || In.isStuck())
    return invalid(Name.loc());
  // `T(x)` works for every type that T may be.
  if (Given.Names.empty() && Given.Values.size() == 1 && typeOf(Given.Values[0]) == Wanted)
    return Given.Values[0];
  const SmallVector<const Field *> Matched = matchFields(*Made, Name, Given);
  SmallVector<Term> Values;
  for (auto [Member, Value] : llvm::zip(Matched, Given.Values))
    Values.push_back(coerceExactly(Value, Member->Ty, compose("field '{}'", Member->Name)));
  if (Values.empty() || llvm::any_of(Values, [](const Term &T) { return !typeOf(T).isValid(); }))
    return invalid(Name.loc());

  const Flattened Written = flatten(Values, hasEffects(Values));
  SmallVector<Term> Leaves(Written.Leaves);
  const Term *Next = Written.Leaves.begin();
  for (const Field *Member : Matched) {
    std::copy_n(Next, Member->Ty.leafCount(), &Leaves[Made->firstLeafOf(*Member)]);
    Next += Member->Ty.leafCount();
  }
  return aggregate(Made, Written.Prelude, Leaves, Name.loc());
}

const Field *Parser::findField(const Record &Within, StringRef Name, Location Loc) {
  if (const Field *Found = Within.find(Name))
    return Found;
  const auto Known = llvm::map_to_vector(Within.Fields, [](const Field &F) { return F.Name; });
  In.abandon(Loc, compose("'{}' has no field '{}'", Within.Name, Name),
             suggest(Name, Known, "use " + quotedList(Known)));
  return nullptr;
}

/// The lexer takes the `.0` of a tuple for a number.
bool Parser::startsField(const Term &Whole) const {
  return Whole.Parts && In.peek().Text.starts_with(".") && !In.peek().is("..");
}

Term Parser::parseField(const Term &Whole) {
  const Token Dot = In.take();
  const Token Name = Dot.is(".") ? In.expect(Token::Name, "the name of a field")
                                 : Token{Token::Name, Dot.Text.drop_front()};
  const Field *Member = findField(*Whole.Parts->Ty, Name.value(), Name.loc());
  return Member ? fieldOf(*Whole.Parts, *Member, Whole.Loc) : invalid(Name.loc());
}

} // namespace vyre::text
