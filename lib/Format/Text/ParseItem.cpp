// The top level of a file: its items, and constants.

#include "Advice.h"
#include "Parser.h"

#include "vyre/Analysis/Limits.h"
#include "vyre/Analysis/Verifier.h"
#include "vyre/IR/Evaluate.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <array>

namespace vyre::text {

void Parser::parseFile() {
  // The lexer has refused a newer one.
  if (In.consume("version")) {
    In.expect(std::to_string(LanguageVersion), "after 'version'");
    In.expect(";", "after the version");
  }
  while (!In.atEnd()) {
    const size_t Start = In.position();
    parseItem();
    if (In.isStuck())
      In.skipFrom(Start);
  }
}

void Parser::parseItem() {
  const Token First = In.peek();
  if (const auto Item = File.Items.find(In.position()); Item != File.Items.end()) {
    Deferred &Defined = Item->second;
    const Token &Keyword = File.keywordOf(Defined);
    if (File.isGeneric(Defined) && !Keyword.is("const"))
      return skipGeneric(Defined);
    if (Keyword.is("pipeline"))
      return In.skipFrom(In.position());
    // An import brings definitions, not entry points.
    if (Keyword.is("kernel") && File.isInMainFile(Defined))
      requireCallee(Defined, First);
    else
      require(Defined, First);
    In.moveTo(Defined.End);
  } else if (First.is("@") && In.peek(1).is("lenient")) {
    In.moveTo(In.position() + 2);
    In.expect(";", "after '@lenient'");
  } else if (First.is("@") || First.is("kernel")) {
    Kernel Nameless;
    parseKernelAttributes(Nameless);
    In.expect("kernel", "after the attribute");
    In.expect(Token::Name, "the name of the kernel");
    In.abandon();
  } else if (First.is("const_assert")) {
    parseConstAssert();
  } else if (First.is("version")) {
    In.abandon(First.loc(), "'version' is not at the top of the file", "move it there");
  } else if (First.is("import")) {
    parseImport();
  } else if (In.consume("struct")) {
    In.expect(Token::Name, "the name of the struct");
    In.unexpected("'{' before the fields");
  } else if (In.consume("pipeline") || In.consume("fn") || In.consume("const") ||
             In.consume("type")) {
    In.expect(Token::Name, "a name");
    In.abandon();
  } else if (const StringRef Meant =
                 closestName(First.Text, {"kernel", "pipeline", "const", "type", "fn", "struct"});
             First.What == Token::Name && !Meant.empty() && !In.explainForeign(In.position())) {
    In.abandon(First.loc(), compose("unknown item '{}'", First.Text),
               compose("did you mean '{}'?", Meant));
  } else {
    In.unexpected(
        "'kernel', 'pipeline', 'fn', 'const', 'type', 'struct', 'import' or 'const_assert'");
  }
}

/// Only its instances are parsed, but it must end before the next item.
void Parser::skipGeneric(const Deferred &Item) {
  const Generic &List = genericOf(Item);
  if (List.Params.empty() || File.keywordOf(Item).is("type"))
    return In.abandon();
  In.moveTo(List.End);
  skipToBlock();
  skipBlock();
  if (File.keywordOf(Item).is("struct"))
    In.consume(";");
}

Meaning Parser::require(Deferred &Item, const Token &Use) {
  if (Item.State == Deferred::Parsing)
    reportCycle(Item, Use);
  const Nesting Level(*this);
  if (Item.State != Deferred::Waiting || In.isStuck())
    return Item.Result;

  Item.State = Deferred::Parsing;
  const llvm::SaveAndRestore Instance(Diags.Within, Item.Origin);
  Parser Inner(File, File.Tokens, Item.Begin);
  Item.Result = Inner.parseDefinition(Item);
  if (Inner.In.isStuck())
    Inner.In.skipFrom(Item.Begin);
  Item.End = Inner.In.position();
  File.InstanceTokens += Item.Origin ? Item.End - Item.Begin : 0;
  Item.State = Deferred::Done;
  return Item.Result;
}

void Parser::reportCycle(const Deferred &Item, const Token &Use) {
  const Token &Keyword = File.Tokens[Item.Begin];
  if (Keyword.is("fn"))
    Diags.error(Use.loc(), "function '{}' calls itself", Use.value())
        .fix("functions are inlined, so use a loop");
  else if (Keyword.is("pipeline"))
    Diags.error(Use.loc(), "pipeline '{}' calls itself", Use.value()).fix("use a loop");
  else
    Diags.error(Use.loc(), "'{}' depends on itself", Use.value()).fix("break the cycle");
}

Meaning Parser::parseDefinition(const Deferred &Item) {
  const Token &Keyword = File.keywordOf(Item);
  if (Keyword.is("fn")) {
    const Function *Parsed = parseFunction(Item);
    return Parsed ? Meaning(Parsed) : Meaning();
  }
  if (Keyword.startsRoutine()) {
    const Routine *Parsed = Keyword.is("kernel") ? static_cast<const Routine *>(parseKernel(Item))
                                                 : parsePipeline(Item);
    return Parsed ? Meaning(Parsed) : Meaning();
  }
  if (Keyword.is("const"))
    return parseConstant(/*IsOverridable=*/true);
  if (Keyword.is("struct"))
    return parseStruct(Item);

  In.take();
  const Token Name = parseItemName(Item);
  SourceType Aliased = parseAlias(Name);
  if (!Item.Origin)
    parseOverride(Name, [&](Parser &Override) { Aliased = Override.parseSourceType(); });
  return Aliased;
}

Meaning Parser::parseConstant(bool IsOverridable) {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, false);
  In.take();
  const Token Name = In.expect(Token::Name, "the name of the constant");
  std::optional<SourceType> Declared;
  if (In.consume(":"))
    Declared = parseSourceType();
  if (In.peek().is("[") || (In.peek().is("=") && In.peek(1).is("[")))
    return parseTable(Name, Declared, IsOverridable);
  In.expect("=", "after the name of the constant");
  Term Init = parseValue();
  In.expect(";", "after the constant");

  if (IsOverridable)
    parseOverride(Name, [&](Parser &Override) {
      // The new value is of the same kind as the one that it replaces.
      if (!Declared && Init.Typed)
        Declared = typeOf(Init);
      Init = Declared ? Override.parseValue() : overrideLiteral(Name, Init, Override.parseTerm());
    });
  const std::string What = compose("the value of '{}'", Name.value());
  Init = requireConstant(Declared ? coerce(Init, *Declared, What) : Init, What);
  if (Declared && Declared->plain().isValue() && Init.defaultType().isValue() &&
      Init.defaultType() != Declared->plain()) {
    Diags
        .error(Init.Loc, "'{}' is {}, but its value is {}", Name.value(), *Declared,
               Init.defaultType())
        .fix("convert it with {}(...)", *Declared);
    return invalid(Init.Loc);
  }
  return Init;
}

/// A constant with no type stays an integer, or a float.
Term Parser::overrideLiteral(const Token &Name, Term Old, Term Given) {
  const bool WasFloat = Old.defaultType().isFloat();
  const Term New = WasFloat ? Typing.asFloat(Given) : Given;
  const Type Is = New.defaultType();
  if (!Is.isValue() || (WasFloat ? Is.isFloat() : Is.isInteger()))
    return New;
  Diags
      .error(Given.Loc, "'{}' is {}, but this value is {}", Name.value(),
             WasFloat ? "a float" : "an integer", Is)
      .fix("give a value of the same kind, or change the constant in the file")
      .note(Name.loc(), "it is defined here");
  return invalid(Given.Loc);
}

void Parser::parseOverride(const Token &Name, function_ref<void(Parser &)> Parse) {
  if (Own.IsStandard || File.Options.Definitions.empty())
    return;
  // A file that the main one imports without `as` keeps its plain names in every namespace.
  const Namespace &Main = File.Imports.namespaces().front();
  const bool IsInMain = llvm::any_of(std::array{&Main.Constants, &Main.Types}, [&](auto *Table) {
    const Deferred *Namesake = Table->lookup(Name.value());
    return Namesake && Namesake->Name.loc() == Name.loc();
  });
  for (Definition &Given : File.Options.Definitions) {
    if (Given.Name != (IsInMain ? "" : Own.Prefix) + Name.value())
      continue;
    Given.IsUsed = true;
    const StringRef Text = Diags.sources().add("-D " + Given.Name, Given.Text);
    const std::vector<Token> Tokens = tokenize(Text, Diags).value_or(std::vector{endOf(Text)});
    Parser Override(File, Tokens, 0);
    Parse(Override);
    if (!Override.In.atEnd())
      Override.In.unexpected("the end of the definition");
  }
}

/// Folds what it can. A vector, or the bits of an unusual NaN, stay as they were written.
static const Expr *fold(const Expr *E, Builder &B) {
  const auto Operands =
      llvm::map_to_vector(E->operands(), [&](const Expr *O) { return fold(O, B); });
  E = B.withOperands(E, Operands);
  if (const auto *Lane = dyn_cast<LaneExpr>(E); Lane && isa<VectorExpr>(E->operand(0))) {
    const ArrayRef<const Expr *> Lanes = E->operand(0)->operands();
    if (const Expr *Picked = Lanes[Lanes.size() == 1 ? 0 : Lane->lane()];
        Picked->type() == E->type())
      return Picked;
  }
  const std::optional<Value> Folded = foldToLiteral(E);
  return Folded ? B.at(E->loc()).literal(*Folded) : E;
}

Term Parser::requireConstant(Term Candidate, StringRef What) {
  if (Candidate.isUntypedConstant())
    return Candidate;
  if (const Aggregate *Whole = Candidate.Parts) {
    SmallVector<Term> Leaves;
    for (const Term &Part : Whole->Leaves) {
      Leaves.push_back(requireConstant(Typing.resolve(Part), What));
      if (!typeOf(Leaves.back()).isValid())
        return Leaves.back();
    }
    return aggregate(Whole->Ty, {}, Leaves, Candidate.Loc);
  }
  const Expr *E = Typing.resolve(Candidate);
  if (!spend(E->summary().Size, E->loc()) || !verifyConstant(E, What, Diags))
    return invalid(E->loc());
  return fold(E, B);
}

std::optional<bool> Parser::parseConstantCondition() {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, false);
  const llvm::SaveAndRestore NotInShape(DeclaresSizes, false);
  const Term Given = requireConstant(parseExpr(Type::Bool), "this condition");
  const Expr *Condition = coerceExactly(Given, Type::Bool, "this condition").Typed;
  if (Condition->type() == Type::Invalid)
    return std::nullopt;
  if (const std::optional<Value> Truth = asLiteral(Condition))
    return Truth->asBool();
  Diags.error(Condition->loc(), "this condition cannot be computed before the program runs")
      .fix("use constants that are scalars");
  return std::nullopt;
}

void Parser::parseConstAssert() {
  const Location Loc = In.take().loc();
  In.expect("(", "after 'const_assert'");
  const std::optional<bool> Holds = parseConstantCondition();
  std::optional<std::string> Message;
  if (In.consume(",") && !In.peek().is(")"))
    Message = In.expect(Token::String, "a message in double quotes").value();
  In.expect(")", "after the condition");
  In.expect(";", "after the assertion");
  if (Holds == false)
    Diags.error(Loc, "this constant assertion does not hold")
        .fix("{}", Message.value_or("change the constants, in the file or with -D NAME=VALUE"));
}

void Parser::checkDepth(unsigned Depth) {
  if (Depth <= limits::Depth || In.isStuck())
    return;
  reportTooDeep(In.peek().loc(), Diags);
  In.abandon();
}

bool Parser::spend(size_t Nodes, Location Loc) {
  if (File.Spent <= limits::Nodes && (File.Spent += Nodes) > limits::Nodes)
    reportTooLarge(Loc, Diags);
  return File.Spent <= limits::Nodes;
}

static void suggestDefinitions(SourceFile &File) {
  std::vector<std::string> Overridable;
  for (const Namespace &Space : File.Imports.namespaces())
    for (const auto *Table : {&Space.Constants, &Space.Types})
      for (const StringRef Name : Table->keys())
        if (!Space.IsStandard)
          Overridable.push_back(Space.Prefix + Name.str());
  for (const auto &[Position, List] : File.Generics)
    if (Position < File.FirstImported && !File.keywordOf(File.Items.at(Position)).is("fn"))
      for (const Generic::Parameter &Param : List.Params)
        Overridable.push_back(Param.Name.value());
  const SmallVector<StringRef> Known(Overridable.begin(), Overridable.end());
  for (Definition &Given : File.Options.Definitions) {
    if (Given.IsUsed || !Given.Closest.empty())
      continue;
    const auto *Qualified =
        llvm::find_if(Known, [&](StringRef Name) { return Name.ends_with("." + Given.Name); });
    const StringRef Closest =
        Qualified != Known.end() ? *Qualified : closestName(Given.Name, Known);
    Given.Closest = Closest == Given.Name ? "" : Closest;
  }
}

} // namespace vyre::text

vyre::Module vyre::parseText(StringRef Text, Context &Ctx, Diagnostics &Diags,
                             const TextOptions &Options) {
  text::SourceFile File(Text, Ctx, Diags, Options);
  // Of the standard library, only what is used is parsed.
  for (size_t Start = 0; Start < File.Tokens.size(); ++Start)
    if ((Start == 0 || File.Tokens[Start - 1].What == text::Token::End) &&
        !File.Imports.namespaceOf(File.Imports.fileOf(Start)).IsStandard)
      text::Parser(File, File.Tokens, Start).parseFile();
  text::Parser(File, File.Tokens, 0).parseEntries();
  if (Options.Advice && Diags.errorCount() == 0)
    text::adviseOnParameters(File);
  if (!Options.Definitions.empty())
    text::suggestDefinitions(File);
  // The verifier would only report the size again.
  return File.Spent <= limits::Nodes ? std::move(File.Result) : Module();
}
