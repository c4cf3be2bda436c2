// Statements.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::text {

void Parser::bind(const Token &Name, Meaning Is) {
  Locals.bind(Name.value(), {Is, Name.isQuoted()});
}

Block Parser::parseBlock() {
  const Nesting Level(*this);
  const Scope Inner(Locals);
  const Location Open = In.peek().loc();
  In.expect("{", "to open a block");
  return B.block([&] {
    while (!In.consume("}") && !In.isStuck()) {
      if (In.atEnd() || In.peek().startsRoutine())
        return In.abandon(Open, "this block never ends", "close it with '}'");
      const size_t Start = In.position();
      const Block Parsed = B.block([&] { parseStatement(); });
      if (!In.isStuck()) {
        B.append(Parsed);
        continue;
      }
      // What was built of it would only mislead the verifier.
      LacksStatement = true;
      In.skipFrom(Start);
      if (In.atEnd())
        In.abandon();
    }
  });
}

void Parser::parseStatement() {
  const Token First = In.peek();
  const Location Loc = First.loc();
  if (First.is("let") || First.is("var"))
    return parseLet();
  if (First.is("if"))
    return parseIf();
  if (First.is("for"))
    return parseFor(/*Unroll=*/false);
  if (First.is("return"))
    return parseReturn();
  if (First.is("@"))
    return parseAttributedStatement();
  if ((First.is("shared") || First.is("local") || First.is("temp")) &&
      In.peek(1).What == Token::Name)
    return parseStorage(Buffer("", Type::Invalid, BufferKind::Shared));
  if (First.is("const_assert") && In.peek(1).is("("))
    return parseConstAssert();
  if (startsLaunch())
    return parseLaunch();
  if (const std::optional<Intrinsic> Id = peekIntrinsic())
    return parseIntrinsic(*Id, In.take().loc());

  if (First.is("const")) {
    const Token Name = In.peek(1);
    bind(Name, parseConstant(/*IsOverridable=*/false));
  } else if (In.consume("while")) {
    const Expr *Condition = parseExpr(Type::Bool);
    const Block Body = parseBlock();
    B.at(Loc).whileLoop(Condition, Body);
  } else if (First.is("{") || (First.is("region") && In.peek(1).Text.starts_with("\""))) {
    const std::optional<std::string> Origin =
        In.consume("region") ? std::optional(In.expect(Token::String, "an origin").value())
                             : std::nullopt;
    std::optional<std::string> Source;
    if (Origin && In.consume("from"))
      Source = In.expect(Token::String, "a string in double quotes").value();
    const Block Body = parseBlock();
    B.at(Loc).nested(Body, Origin, Source);
  } else if (In.consume("break") || In.consume("continue")) {
    In.expect(";", compose("after '{}'", First.Text));
    First.is("break") ? B.at(Loc).breakLoop() : B.at(Loc).continueLoop();
  } else if (First.is("barrier") && In.peek(1).is("(")) {
    In.take();
    In.take();
    In.consume("grid") ? B.at(Loc).intrinsic(Intrinsic::GridBarrier, {}) : B.at(Loc).barrier();
    In.expect(")", "or 'grid)' after 'barrier('");
    In.expect(";", "after the barrier");
  } else if (!In.consume(";")) {
    parseAssignmentOrCall();
  }
}

void Parser::parseAttributedStatement() {
  if (In.peek(1).is("call") || (In.peek(1).is("opaque") && !startsAttributedStorage()))
    return parseAssignmentOrCall();
  if (startsAttributedStorage()) {
    Buffer Draft("", Type::Invalid, BufferKind::Shared);
    parseBufferAttributes(Draft);
    return parseStorage(Draft);
  }
  const Location Loc = In.take().loc();
  const Token Attribute = In.expect(Token::Name, "an attribute");
  if (Attribute.is("unroll"))
    return parseFor(/*Unroll=*/true);
  if (Attribute.is("exact") && In.peek().is("let"))
    return parseLet(/*IsExact=*/true);
  if (Attribute.is("vir")) {
    const Nesting Level(*this);
    const StringRef Note = parseNote();
    const size_t Mark = B.mark();
    if (!In.isStuck())
      parseStatement();
    if (B.mark() > Mark)
      B.noteLast(Note);
    return;
  }
  if (const std::optional<Intrinsic> Id = fromSpelling<Intrinsic>(compose("@{}", Attribute.Text)))
    return parseIntrinsic(*Id, Loc);
  In.abandon(Attribute.loc(), compose("a statement has no attribute '{}'", Attribute.Text),
             suggest(Attribute.Text, {"unroll"}, "only 'for' takes one, '@unroll'"));
}

void Parser::parseLet(bool IsExact) {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, !IsExact);
  const Token Keyword = In.take();
  if (Keyword.is("let") && In.peek().is("mut") && In.peek(1).What == Token::Name)
    Diags.error(In.take().loc(), "there is no 'let mut'").fix("declare the variable with 'var'");
  const Token Name = In.expect(Token::Name, "the name of the variable");
  const std::optional<Type> Declared = In.consume(":") ? std::optional(parseType()) : std::nullopt;

  if (In.peek().is("["))
    In.abandon(In.peek().loc(), "a variable cannot be an array",
               compose("declare it as memory, as in 'local {}: {}[4];'", Name.Text,
                       Declared.value_or(Type::F32)));

  const Expr *Init = nullptr;
  if (Keyword.is("var") && Declared && In.peek().is(";")) {
    Init = Declared->isValue() ? B.at(Name.loc()).constant(*Declared, 0) : invalid(Name.loc());
  } else {
    In.expect("=", "and a value for the variable");
    const Term Given = parseTerm();
    Init = Typing.resolve(Given, Declared.value_or(Given.defaultType()));
  }
  const VariableKind Role = Keyword.is("let") ? VariableKind::Let : VariableKind::Var;
  const std::string Spelt = Name.value();
  Variable Draft(Spelt, Declared.value_or(Init->type()), IsExact ? VariableKind::Derived : Role,
                 Name.loc());
  Draft.Init = IsExact ? Init : nullptr;
  const Variable *Bound = B.declare(Draft);
  B.at(Keyword.loc()).define(Bound, Init);
  In.expect(";", "after the declaration");
  bind(Name, In.isStuck() ? Meaning() : Bound);
}

void Parser::parseStorage(Buffer Draft) {
  const Token Keyword = In.peek();
  if (In.consume("local"))
    Draft.Role = BufferKind::Local;
  else if (In.consume("temp"))
    Draft.Role = BufferKind::Temp;
  else
    In.expect("shared", "or 'local'");
  const Token Name = In.peek();
  const Buffer *Declared = parseBuffer(Draft);
  In.expect(";", "after the declaration");
  if (In.isStuck())
    return bind(Name, {});
  B.at(Keyword.loc()).allocate(Declared);
  bind(Name, Declared);
}

void Parser::parseIf() {
  const Location Loc = In.take().loc();
  const Expr *Condition = parseExpr(Type::Bool);
  const Block Then = parseBlock();
  Block Else;
  if (In.consume("else")) {
    const Nesting Level(*this);
    Else = In.peek().is("if") ? B.block([&] { parseIf(); }) : parseBlock();
  }
  B.at(Loc).ifElse(Condition, Then, Else);
}

void Parser::parseFor(bool Unroll) {
  const Location Loc = In.peek().loc();
  In.expect("for", "after '@unroll'");
  if (In.peek().is("(") || In.peek(1).is("=") || In.peek(2).is("="))
    In.abandon(In.peek().loc(), "a 'for' loop counts over a range, with no parentheses",
               "write 'for i in 0..n' or 'for i in 0..n step 2', or use 'while'");
  const Scope Loop(Locals);
  const CountedRange Range = parseRange("the name of the counter, as in 'for i in 0..n'");
  const Block Body = parseBlock();
  B.at(Loc).forLoop(Range.Counter, Range.Begin, Range.End, Range.Step, Body, Unroll);
}

CountedRange Parser::parseRange(StringRef ExpectedName) {
  const Location Loc = In.peek().loc();
  const Token Name = In.expect(Token::Name, ExpectedName);
  const std::optional<Type> Declared = In.consume(":") ? std::optional(parseType()) : std::nullopt;
  In.expect("in", "after the counter");
  const Term Begin = parseTerm();
  In.expect("..", "between the bounds");
  if (In.peek().is("="))
    In.abandon(In.peek().loc(), "a range never includes its end", "write 'a..b + 1'");
  const Term End = parseTerm();
  const Term Step = In.consume("step") ? parseTerm() : Typing.integer(1, Loc);

  const Type Counted = Declared.value_or(Terms::commonType({Begin, End, Step}));
  const Variable *Counter = B.at(Name.loc()).variable(Name.value(), Counted, VariableKind::Counter);
  bind(Name, Counter);
  return {Counter, Typing.resolve(Begin, Counted), Typing.resolve(End, Counted),
          Typing.resolve(Step, Counted)};
}

void Parser::parseReturn() {
  const Location Loc = In.take().loc();
  const Expr *Result = In.peek().is(";") || In.peek().is("}") ? nullptr : parseExpr(ResultType);
  B.at(Loc).ret(Result);
  In.expect(";", "after 'return'");
}

/// The operator of `+=` and its kin.
static std::optional<Op> compoundOperator(StringRef Spelling) {
  for (const OpInfo &Info : allOps())
    if (Info.Arity == 2 && !Info.Symbol.empty() && Spelling.ends_with("=") &&
        Spelling.drop_back() == Info.Symbol)
      return Info.Id;
  return std::nullopt;
}

void Parser::parseAssignmentOrCall() {
  const Token First = In.peek();
  const Expr *Target = Typing.resolve(parseTerm());
  const std::optional<Op> Combine = compoundOperator(In.peek().Text);
  if (Combine || In.peek().is("=")) {
    In.take();
    assign(Target, Combine, First.loc());
  } else if (Target->type() == Type::Invalid) {
    In.abandon();
  } else if (isa<AtomicExpr, CallExpr, OpaqueExpr>(Target) && !Reductions.holds(Target)) {
    B.at(First.loc()).eval(Target);
  } else {
    In.abandon(First.loc(), "this value is not used",
               "assign it, name it with 'let', or give it back with 'return'");
  }
  In.expect(";", "after the statement");
}

void Parser::assign(const Expr *Target, std::optional<Op> Combine, Location Loc) {
  // The indices of `x[i] += v` are evaluated once, although the IR names them twice.
  if (Combine && isa<LoadExpr>(Target) && Target->has(Effect::Observable | Effect::Calls))
    Target = B.withOperands(Target, llvm::map_to_vector(Target->operands(), [&](const Expr *Index) {
                              return B.at(Index->loc()).once("index", Index);
                            }));
  const Term Given = parseTerm();
  const Expr *New = Typing.resolve(Combine ? Typing.apply(*Combine, {Target, Given}, Loc) : Given,
                                   Target->type());
  B.at(Loc);
  const auto *Lane = dyn_cast<LaneExpr>(Target);
  const Variable *Assigned = asVariable(Lane ? Lane->operand(0) : Target);
  if (const auto *Element = dyn_cast<LoadExpr>(Target)) {
    B.store(Element->access(), Element->indices(), New);
  } else if (Assigned && Lane && Assigned->Ty.isVector()) {
    ExprList Lanes;
    for (unsigned Index = 0; Index < Assigned->Ty.lanes(); ++Index)
      Lanes.push_back(Index == Lane->lane() ? New : B.lane(B.ref(Assigned), Index));
    if (Lane->lane() >= Lanes.size())
      Lanes.front() = Lane; // The verifier reports the lane.
    B.assign(Assigned, B.vector(Assigned->Ty, Lanes));
  } else if (Assigned && !Lane) {
    B.assign(Assigned, New);
  } else if (Lane && isa<LoadExpr>(Lane->operand(0))) {
    Diags.error(Loc, "a lane of an element cannot be assigned to")
        .fix("load the element into a 'var', assign to its lane, and store the whole");
  } else if (Target->type() != Type::Invalid) {
    Diags.error(Loc, "this cannot be assigned to")
        .fix("assign to a 'var', to a lane of one, or to a whole element such as 'x[i]'");
  }
}

} // namespace vyre::text
