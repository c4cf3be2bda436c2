// Generics, by monomorphization: each list of arguments parses the item's tokens once more, with
// the parameters bound. So only instances are checked, as with the templates of C++.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::text {

/// Moves to the `,` or the closing bracket that ends a type or a generic argument.
void Parser::skipGenericArgument() {
  unsigned Brackets = 0, Angles = 0;
  for (Token Last; !In.atEnd() && !llvm::is_contained({";", "{", "}"}, In.peek().Text);) {
    const Token Next = In.peek();
    const bool Closes = Next.is(")") || Next.is("]");
    const bool ClosesAngle = Brackets == 0 && Next.Text.starts_with(">");
    if (Brackets == 0 && (Closes || (Angles == 0 && (ClosesAngle || Next.is(",")))))
      return;
    if (ClosesAngle) {
      In.expectClosingAngle();
      --Angles;
    } else {
      In.take();
    }
    Brackets += int{Next.is("(") || Next.is("[")} - int{Closes};
    Angles += Brackets == 0 && Next.is("<") && Last.What == Token::Name ? 1 : 0;
    Last = Next;
  }
}

void Parser::parseGenericParameters(Generic &Draft) {
  In.take();
  llvm::StringMap<Location> Seen;
  do {
    Generic::Parameter Param;
    Param.IsConstant = In.consume("const");
    Param.Name = In.expect(Token::Name, "a parameter such as 'T' or 'const N'");
    refuseBuiltinTypeName(Param.Name);
    if (!Seen.try_emplace(Param.Name.value(), Param.Name.loc()).second)
      In.abandon(Param.Name.loc(), compose("'{}' is defined twice", Param.Name.value()),
                 "rename one of them");
    if (Seen.size() > limits::GenericParameters)
      In.abandon(Param.Name.loc(),
                 compose("this has more than {} generic parameters", limits::GenericParameters),
                 "group types in a struct");
    if (!Param.IsConstant && In.peek().is(":"))
      In.abandon(In.peek().loc(), "a type parameter has no bounds",
                 compose("write 'const {}' for a constant, or test the type with 'const_assert'",
                         Param.Name.Text));
    if (In.consume(":")) {
      Param.TypeAt = In.position();
      for (In.expect(Token::Name, "a scalar type"); In.consume(".");)
        In.expect(Token::Name, "a name");
    }
    if (In.consume("=")) {
      Param.DefaultAt = In.position();
      skipGenericArgument();
    }
    Draft.Params.push_back(Param);
  } while (In.consume(",") && !In.peek().is(">"));
  In.expect(">", "after the generic parameters");
  Draft.End = In.position();
}

void Parser::findSlots(Generic &Draft) {
  if (!In.consume("(") && !In.consume("{"))
    return;
  unsigned Brackets = 0;
  for (Token Last; !In.atEnd() && !In.peek().is("{") && !In.peek().is("}");) {
    const Token Next = In.take();
    if (Next.is("(") || Next.is("["))
      ++Brackets;
    else if ((Next.is(")") || Next.is("]")) && Brackets-- == 0)
      return;
    else if (Brackets == 0 && !Last.is("let") && In.peek().is(":"))
      Draft.Slots.push_back({Next.value(), In.position() + 1});
    Last = Next;
  }
}

Generic &Parser::genericOf(const Deferred &Item) {
  const auto [Entry, IsNew] = File.Generics.try_emplace(Item.Begin);
  if (IsNew) {
    Parser List(File, File.Tokens, Item.NameAt + 1);
    List.parseGenericParameters(Entry->second);
    List.findSlots(Entry->second);
    Entry->second.HeaderTokens = List.In.position() - Item.Begin;
    if (List.In.isStuck())
      Entry->second.Params.clear();
  }
  return Entry->second;
}

void Parser::bindGeneric(const Generic::Parameter &Param, const Meaning &Argument) {
  if (const auto *Named = std::get_if<SourceType>(&Argument))
    LocalTypes.bind(Param.Name.value(), *Named);
  else
    bind(Param.Name, Argument);
}

Token Parser::parseItemName(const Deferred &Item) {
  const Token Name = In.take();
  if (!Item.Arguments.empty()) {
    const Generic &List = genericOf(Item);
    for (auto [Param, Argument] : llvm::zip(List.Params, Item.Arguments))
      bindGeneric(Param, Argument);
    In.moveTo(List.End);
  }
  return Name;
}

Meaning Parser::parseGenericArgument(const Generic::Parameter &Param) {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, false);
  const llvm::SaveAndRestore NotInShape(DeclaresSizes, false);
  if (!Param.IsConstant)
    return parseSourceType();
  // Looser operators would take the closing `>`.
  return requireConstant(parseTerm(infoOf(Op::Add).Precedence),
                         compose("the value of '{}'", Param.Name.value()));
}

SmallVector<Meaning> Parser::parseGenericArguments(const Deferred &Item) {
  SmallVector<Meaning> Given;
  if (!File.isGeneric(Item) || !In.consume("<"))
    return Given;
  const Generic &List = genericOf(Item);
  if (List.Params.empty())
    In.abandon();
  while (!In.isStuck() && !In.peek().Text.starts_with(">")) {
    if (Given.size() == List.Params.size())
      In.abandon(In.peek().loc(),
                 compose("'{}' takes {}", Item.Name.value(),
                         countOf(List.Params.size(), "generic argument")),
                 "remove the extra ones");
    else
      Given.push_back(parseGenericArgument(List.Params[Given.size()]));
    if (!In.consume(","))
      break;
  }
  In.expectClosingAngle();
  return Given;
}

/// A constant with no type becomes an untyped integer or a bool, so that equal values make one
/// instance. Gives nothing after an error.
std::optional<Term> Parser::normalizeConstant(const Generic::Parameter &Param, Term Given) {
  if (!Param.TypeAt && Given.exactInteger())
    return Typing.integer(*Given.exactInteger(), Given.Loc);
  Type Wanted = Given.defaultType();
  if (Param.TypeAt) {
    In.moveTo(Param.TypeAt);
    Wanted = parseType();
  }
  const Expr *Constant = requireConstant(Typing.resolve(Given, Wanted), "this argument").Typed;
  if (Constant->type() == Type::Invalid || Wanted == Type::Invalid)
    return std::nullopt;
  if (const std::optional<Int128> Number = asInteger(Constant); Number && !Param.TypeAt)
    return Typing.integer(*Number, Given.Loc);
  if (isa<LiteralExpr>(Constant) && Constant->type() == (Param.TypeAt ? Wanted : Type::Bool))
    return Constant;
  Diags
      .error(Given.Loc, "'{}' takes {}, but this is {}", Param.Name.value(),
             !Param.TypeAt       ? "an integer or a bool"
             : Wanted.isVector() ? "a scalar"
                                 : toString(Wanted),
             Constant->type())
      .fix("convert it, or declare the parameter as 'const {}: {}'", Param.Name.Text,
           Constant->type().scalar());
  return std::nullopt;
}

/// Runs in the generic's own file. Fills in defaults, and gives the first parameter that still has
/// no argument. One that was reported is left as nothing.
const Generic::Parameter *Parser::completeArguments(const Generic &List,
                                                    MutableArrayRef<Meaning> Arguments) {
  for (auto [Param, Argument] : llvm::zip(List.Params, Arguments)) {
    if (std::holds_alternative<std::monostate>(Argument)) {
      if (!Param.DefaultAt)
        return &Param;
      In.moveTo(Param.DefaultAt);
      Argument = parseGenericArgument(Param);
      if (!In.peek().is(",") && !In.peek().is(">"))
        In.unexpected("',' or '>'");
    }
    if (const auto *Constant = std::get_if<Term>(&Argument)) {
      const std::optional<Term> Normal = normalizeConstant(Param, *Constant);
      Argument = Normal ? Meaning(*Normal) : Meaning();
    } else if (!std::get<SourceType>(Argument).isValid()) {
      Argument = {};
    }
    if (In.isStuck() || std::holds_alternative<std::monostate>(Argument)) {
      Argument = {};
      break;
    }
    bindGeneric(Param, Argument);
  }
  return nullptr;
}

std::string spellArguments(ArrayRef<Meaning> Arguments) {
  SmallVector<std::string> Spelt;
  for (const Meaning &Argument : Arguments) {
    const auto *Constant = std::get_if<Term>(&Argument);
    Spelt.push_back(!Constant        ? toString(std::get<SourceType>(Argument))
                    : Constant->Open ? compose("{}", Constant->exactInteger().value_or(0))
                                     : toString(cast<LiteralExpr>(Constant->Typed)->value()));
  }
  return compose("<{}>", llvm::join(Spelt, ","));
}

bool Parser::checkInstanceLimits(StringRef Name, Location Loc) {
  unsigned Depth = 0;
  for (const Instantiation *Link = Diags.Within; Link; Link = Link->Outer)
    ++Depth;
  if (Depth >= limits::InstanceDepth)
    Diags.error(Loc, "instances ask for one another more than {} deep", limits::InstanceDepth)
        .fix("end the recursion with 'if const'");
  else if (++File.Instances > limits::Instances || File.InstanceTokens > limits::Tokens)
    Diags
        .error(Loc, "the program has more than {} instances of generics, or {} tokens in them",
               limits::Instances, limits::Tokens)
        .fix("pass a constant as an ordinary argument");
  else if (Name.size() > limits::WordBytes)
    Diags.error(Loc, "the name of this instance is longer than {} bytes", limits::WordBytes)
        .fix("nest fewer generic types");
  else
    return true;
  File.HasTooManyInstances = true;
  return false;
}

Deferred *Parser::instanceOf(Deferred &Item, ArrayRef<Meaning> Arguments, Location Loc,
                             bool IsEntry) {
  if (File.HasTooManyInstances || llvm::any_of(Arguments, [](const Meaning &Argument) {
        return std::holds_alternative<std::monostate>(Argument);
      }))
    return nullptr;
  const std::string Spelt = spellArguments(Arguments);
  std::map<std::string, Deferred> &Instances = genericOf(Item).Instances;
  // The entry keeps its plain name, so it is an instance of its own.
  const std::string Key = IsEntry ? "" : Spelt;
  if (const auto Known = Instances.find(Key); Known != Instances.end())
    return &Known->second;
  const StringRef Name = B.context().copy(Item.UniqueName + Spelt);
  if (!checkInstanceLimits(Name, Loc))
    return nullptr;
  Deferred Instance = {Item.Name, Item.Begin, Item.NameAt};
  Instance.UniqueName = IsEntry ? Item.UniqueName : Name.str();
  Instance.Arguments = B.context().copy(Arguments);
  Instance.Origin = B.context().create(Instantiation{Name, Loc, Diags.Within});
  return &Instances.emplace(Key, std::move(Instance)).first->second;
}

Deferred *Parser::instantiate(Deferred &Item, const Token &Use, SmallVector<Meaning> Given,
                              const ArgumentList &Values) {
  if (!File.isGeneric(Item))
    return &Item;
  const Generic &List = genericOf(Item);
  const Nesting Level(*this);
  // A usual header costs about as much as the node of the call.
  constexpr size_t TokensPerNode = 32;
  if (List.Params.empty() || In.isStuck() || !spend(List.HeaderTokens / TokensPerNode, Use.loc()) ||
      llvm::any_of(Values.Values, [](const Term &Value) { return !typeOf(Value).isValid(); }))
    return nullptr;
  Given.resize(List.Params.size());
  Parser Inside(File, File.Tokens, Item.Begin);
  Inside.infer(List, Values, Given);
  if (const Generic::Parameter *Open = Inside.completeArguments(List, Given)) {
    Diags
        .error(Use.loc(), "nothing here tells '{}' its '{}'", Item.Name.value(), Open->Name.value())
        .fix("write it in '{}<...>'{}", Item.Name.Text,
             Open->IsConstant ? ", or pass a buffer of a constant shape" : "")
        .note(Open->Name.loc(), "it is declared here");
    return nullptr;
  }
  return instanceOf(Item, Given, Use.loc());
}

Deferred *Parser::instantiateEntry(Deferred &Item) {
  const Generic &List = genericOf(Item);
  if (List.Params.empty())
    return nullptr;
  SmallVector<Meaning> Given(List.Params.size());
  for (auto [Param, Argument] : llvm::zip(List.Params, Given))
    parseOverride(Param.Name, [&](Parser &Override) {
      Argument = Param.IsConstant ? Meaning(Override.parseTerm()) : Override.parseSourceType();
    });
  Parser Inside(File, File.Tokens, Item.Begin);
  const Generic::Parameter *Open = Inside.completeArguments(List, Given);
  if (!Open)
    return instanceOf(Item, Given, Item.Name.loc(), /*IsEntry=*/true);
  File.Result.Unchosen = {B.context().copy(Item.UniqueName), B.context().copy(Open->Name.value()),
                          !Open->IsConstant};
  return nullptr;
}

} // namespace vyre::text
