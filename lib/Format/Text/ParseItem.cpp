// The top level of a file: finding its items, constants and types.

#include "Parser.h"
#include "Words.h"

#include "vyre/Analysis/Limits.h"
#include "vyre/Analysis/Verifier.h"
#include "vyre/IR/Evaluate.h"
#include "vyre/IR/Names.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::text {

SourceFile::SourceFile(StringRef Text, Context &Ctx, Diagnostics &Diags,
                       MutableArrayRef<Definition> Defines)
    : Diags(Diags), B(Ctx), Typing(B, Diags),
      Tokens(tokenize(Text, Diags).value_or(std::vector{endOf(Text)})),
      FirstImported(Tokens.size()), Definitions(Defines) {
  if (!Imports.read(Text, Tokens, Diags))
    Tokens = {endOf(Text)};
  unsigned Braces = 0;
  for (size_t Index = 0; Index + 1 < Tokens.size(); ++Index) {
    const Token &First = Tokens[Index];
    const Token &Name = Tokens[Index + 1];
    if (First.What == Token::End || First.startsRoutine())
      Braces = 0;
    if (First.is("{") || First.is("}"))
      Braces = First.is("{") ? Braces + 1 : std::max(Braces, 1U) - 1;
    if (Braces == 0 && Name.What == Token::Name && (First.is("kernel") || First.is("pipeline")))
      addLaunchable(Index);
    if (First.is("@") && Name.is("lenient"))
      Lenient.insert(Imports.fileOf(Index));
    auto *Names = First.is("fn")      ? &Functions
                  : First.is("const") ? &Constants
                  : First.is("type")  ? &Types
                                      : nullptr;
    if (Braces > 0 || !Names || Name.What != Token::Name)
      continue;
    Deferred &Item = Items.emplace(Index, Deferred{Name, Index}).first->second;
    // The verifier reports a second function.
    if (const auto [Entry, IsNew] = Names->try_emplace(Name.value(), &Item);
        !IsNew && Names != &Functions)
      Diags.error(Name.loc(), "'{}' is defined twice", Name.value())
          .fix("rename one of them")
          .note(Entry->second->Name.loc(), "the first definition is here");
  }
  nameLaunchables();
}

void SourceFile::addLaunchable(size_t Position) {
  const Token &Name = Tokens[Position + 1];
  auto &Kind = Tokens[Position].is("kernel") ? KernelItems : PipelineItems;
  SmallVector<Deferred *, 1> &Namesakes = Launchable[Name.value()];
  Deferred &Item = Kind.emplace(Position, Deferred{Name, Position}).first->second;
  Item.UniqueName = Name.value();
  if (Namesakes.empty() || Imports.fileOf(Namesakes.back()->Begin) != Imports.fileOf(Position))
    Namesakes.push_back(&Item);
  // The verifier reports those of the main file, which all reach it.
  else if (Position >= FirstImported)
    Diags.error(Name.loc(), "kernel or pipeline '{}' is defined twice", Name.value())
        .fix("rename one of them")
        .note(Namesakes.back()->Name.loc(), "the first definition is here");
}

/// Of those that share a name, the one in the earliest file keeps it.
void SourceFile::nameLaunchables() {
  llvm::StringSet<> Given;
  for (auto &[Name, Namesakes] : Launchable)
    for (auto [Index, Item] : llvm::drop_begin(llvm::enumerate(Namesakes))) {
      Item->UniqueName = freshName(compose("{}_{}", Name, Index + 1), [&](StringRef Tried) {
        return Launchable.contains(Tried) || Given.contains(Tried);
      });
      Given.insert(Item->UniqueName);
    }
}

bool Parser::sees(const Deferred &Item) const {
  return File.Imports.distance(In.position(), Item.Begin).has_value();
}

/// A function hides a built-in only without backticks, and only from the files that see it.
Deferred *Parser::findFunction(const Token &Name) const {
  Deferred *Defined = File.Functions.lookup(Name.value());
  const bool MeansBuiltin =
      Defined && isBuiltinFunction(Name.Text) && (Defined->Name.isQuoted() || !sees(*Defined));
  return MeansBuiltin ? nullptr : Defined;
}

bool Parser::isStrict() const { return !File.Lenient.contains(File.Imports.fileOf(In.position())); }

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
    require(Item->second, First);
    In.moveTo(Item->second.End);
  } else if (First.is("@") && In.peek(1).is("lenient")) {
    In.moveTo(In.position() + 2);
    In.expect(";", "after '@lenient'");
  } else if (First.is("@") || First.is("kernel")) {
    parseKernel();
  } else if (First.is("const_assert")) {
    parseConstAssert();
  } else if (First.is("version")) {
    In.abandon(First.loc(), "'version' is not at the top of the file", "move it there");
  } else if (In.consume("import")) {
    In.expect(Token::String, "the path of a file in double quotes");
    In.expect(";", "after the path");
  } else if (File.PipelineItems.contains(In.position())) {
    In.skipFrom(In.position());
  } else if (In.consume("pipeline") || In.consume("fn") || In.consume("const") ||
             In.consume("type")) {
    In.expect(Token::Name, "a name");
    In.abandon();
  } else if (const StringRef Meant =
                 closestName(First.Text, {"kernel", "pipeline", "const", "type", "fn"});
             First.What == Token::Name && !Meant.empty()) {
    In.abandon(First.loc(), compose("unknown item '{}'", First.Text),
               compose("did you mean '{}'?", Meant));
  } else {
    In.unexpected("'kernel', 'pipeline', 'fn', 'const', 'type' or 'const_assert'");
  }
}

Meaning Parser::require(Deferred &Item, const Token &Use) {
  if (Item.State == Deferred::Parsing)
    reportCycle(Item, Use);
  const Nesting Level(*this);
  if (Item.State != Deferred::Waiting || In.isStuck())
    return Item.Result;

  Item.State = Deferred::Parsing;
  Parser Own(File, File.Tokens, Item.Begin);
  Item.Result = Own.parseDefinition();
  if (Own.In.isStuck())
    Own.In.skipFrom(Item.Begin);
  Item.End = Own.In.position();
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

Meaning Parser::parseDefinition() {
  if (In.peek().is("fn")) {
    const Function *Parsed = parseFunction();
    return Parsed ? Meaning(Parsed) : Meaning();
  }
  if (In.peek().is("pipeline")) {
    const Routine *Parsed = parsePipeline();
    return Parsed ? Meaning(Parsed) : Meaning();
  }
  if (In.peek().is("const"))
    return parseConstant(/*IsOverridable=*/true);

  In.take();
  const Token Name = In.take();
  if (Type::fromName(Name.value()))
    Diags.error(Name.loc(), "'{}' is a built-in type", Name.value()).fix("choose another name");
  In.expect("=", "after the name of the type");
  Type Aliased = parseType();
  In.expect(";", "after the type");
  parseOverride(Name, [&](Parser &Override) { Aliased = Override.parseType(); });
  return Aliased;
}

Term Parser::parseConstant(bool IsOverridable) {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, false);
  In.take();
  const Token Name = In.expect(Token::Name, "the name of the constant");
  std::optional<Type> Declared;
  if (In.consume(":"))
    Declared = parseType();
  In.expect("=", "after the name of the constant");
  Term Init = parseTerm();
  In.expect(";", "after the constant");

  if (IsOverridable)
    parseOverride(Name, [&](Parser &Override) {
      // The new value is of the same kind as the one that it replaces.
      if (!Declared && Init.Typed)
        Declared = Init.Typed->type();
      const Term Given = Override.parseTerm();
      Init = Declared ? Given : overrideLiteral(Name, Init, Given);
    });
  if (Declared)
    Init = Typing.resolve(Init, *Declared);
  Init = requireConstant(Init, compose("the value of '{}'", Name.value()));
  if (Declared && Declared->isValue() && Init.defaultType().isValue() &&
      Init.defaultType() != *Declared) {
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
  for (Definition &Given : File.Definitions) {
    if (Given.Name != Name.value())
      continue;
    Given.IsUsed = true;
    const StringRef Text = Diags.sources().add("-D " + Given.Name, Given.Text);
    std::vector<Token> Tokens = tokenize(Text, Diags).value_or(std::vector{endOf(Text)});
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
  const std::optional<Value> Folded = foldToLiteral(E);
  return Folded ? B.at(E->loc()).literal(*Folded) : E;
}

Term Parser::requireConstant(Term Candidate, StringRef What) {
  if (Candidate.isUntypedConstant())
    return Candidate;
  const Expr *E = Typing.resolve(Candidate);
  if (!spend(E->summary().Size, E->loc()) || !verifyConstant(E, What, Diags))
    return invalid(E->loc());
  return fold(E, B);
}

void Parser::parseConstAssert() {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, false);
  const Location Loc = In.take().loc();
  In.expect("(", "after 'const_assert'");
  const Expr *Condition = requireConstant(parseExpr(Type::Bool), "this condition").Typed;
  In.expect(")", "after the condition");
  In.expect(";", "after the assertion");
  if (Condition->type() != Type::Invalid && asLiteral(Condition) != Value::fromBool(true))
    Diags.error(Loc, "this constant assertion does not hold")
        .fix("change the constants, in the file or with -D NAME=VALUE");
}

Type Parser::parseType() {
  const Nesting Level(*this);
  const Token Name = In.expect(Token::Name, "a type");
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
  if (Deferred *Alias = File.Types.lookup(Name.value())) {
    const Meaning Is = require(*Alias, Name);
    return std::holds_alternative<Type>(Is) ? std::get<Type>(Is) : Type::Invalid;
  }
  if (Name.namesVector())
    In.abandon(Name.loc(), compose("'{}' needs the type of its lanes", Name.Text),
               compose("write '{}<f32>'", Name.Text));
  if (!In.isStuck()) {
    const auto Spelt = llvm::map_to_vector(Type::scalars(), [](Type T) { return toString(T); });
    SmallVector<StringRef> Known(Spelt.begin(), Spelt.end());
    llvm::append_range(Known, File.Types.keys());
    Diags.error(Name.loc(), "unknown type '{}'", Name.value())
        .fix("{}", suggest(Name.value(), Known, "use a type such as bool, u32, i32 or f32"));
  }
  return Type::Invalid;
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

} // namespace vyre::text

vyre::Module vyre::parseText(StringRef Text, Context &Ctx, Diagnostics &Diags,
                             MutableArrayRef<Definition> Definitions) {
  text::SourceFile File(Text, Ctx, Diags, Definitions);
  for (size_t Start = 0; Start < File.Tokens.size(); ++Start)
    if (Start == 0 || File.Tokens[Start - 1].What == text::Token::End)
      text::Parser(File, File.Tokens, Start).parseFile();
  text::Parser(File, File.Tokens, 0).parsePipelines();
  SmallVector<StringRef> Overridable(File.Constants.keys());
  llvm::append_range(Overridable, File.Types.keys());
  for (Definition &Given : Definitions)
    if (!Given.IsUsed && Given.Closest.empty())
      Given.Closest = closestName(Given.Name, Overridable);
  // The verifier would only report the size again.
  return File.Spent <= limits::Nodes ? std::move(File.Result) : Module();
}
