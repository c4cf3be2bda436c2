// Statements.

#include "Advice.h"
#include "Parser.h"

#include "vyre/IR/Evaluate.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::text {

void Parser::bind(const Token &Name, Meaning Is) {
  Locals.bind(Name.value(), {Is, Name.isQuoted()});
}

Block Parser::parseBlock() {
  const Nesting Level(*this);
  const Scope Inner(*this);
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

/// A struct's value has braces too, but before a block only inside parentheses.
void Parser::skipToBlock() {
  for (int Open = 0;
       !In.atEnd() && !In.peek().startsRoutine() && (Open > 0 || !In.peek().is("{"));) {
    const Token Skipped = In.take();
    Open += int{Skipped.is("(")} - int{Skipped.is(")")};
  }
}

void Parser::skipBlock() {
  const Location Open = In.peek().loc();
  In.expect("{", "to open a block");
  for (unsigned Depth = 1; Depth > 0 && !In.isStuck();) {
    if (In.atEnd() || In.peek().startsRoutine())
      return In.abandon(Open, "this block never ends", "close it with '}'");
    const Token Skipped = In.take();
    Depth += int{Skipped.is("{")} - int{Skipped.is("}")};
  }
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
  } else if (First.is("type") && In.peek(1).What == Token::Name) {
    In.take();
    const Token Name = In.take();
    LocalTypes.bind(Name.value(), parseAlias(Name));
  } else if (First.is("struct") && In.peek(1).What == Token::Name) {
    In.abandon(Loc, "a struct cannot be defined in a body", "move it to the top level of the file");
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
  } else if (const auto Fix =
                 In.peek(1).What == Token::Name ? In.explainForeign(In.position()) : std::nullopt) {
    // The uses of what it meant to declare are no further errors.
    bind(In.peek(In.peek(2).What == Token::Name ? 2 : 1), {});
    In.abandon(Loc, compose("'{}' does not start a statement", First.Text), *Fix);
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

/// Without a value, the variable starts as zero.
Meaning Parser::defineVariable(const Token &Keyword, const Token &Name, SourceType Ty,
                               const std::optional<Term> &Init, bool IsExact) {
  if (Init)
    B.append(preludeOf(*Init));
  const VariableKind Role = Keyword.is("let") ? VariableKind::Let : VariableKind::Var;
  return declareLeaves(Name, Ty, Init, [&](StringRef Leaf, Type Part, const Expr *Value) {
    if (!Value)
      Value = Part.isValue() ? B.at(Name.loc()).constant(Part, 0) : invalid(Name.loc());
    Value = passTable(Value, /*IsReadAsBuffer=*/false);
    Variable Draft(Leaf, Part, IsExact ? VariableKind::Derived : Role, Name.loc());
    Draft.Init = IsExact ? Value : nullptr;
    const Variable *Bound = B.declare(Draft);
    B.at(Keyword.loc()).define(Bound, Value);
    return Bound;
  });
}

/// What follows `let` in `let (a, b) = split(v);`.
void Parser::parseTupleLet(const Token &Keyword) {
  const Location Loc = In.take().loc();
  SmallVector<Token> Names;
  In.parseList(")", [&] { Names.push_back(In.expect(Token::Name, "the name of a variable")); });
  const std::optional<SourceType> Declared =
      In.consume(":") ? std::optional(parseSourceType()) : std::nullopt;
  In.expect("=", "and a value for the variables");
  const Term Given = parseValue();
  const Term Init = coerce(Given, Declared.value_or(typeOf(Given)), "the value");
  const Record *Tuple = typeOf(Init).record();
  const bool Fits = Tuple && Tuple->isTuple() && Tuple->Fields.size() == Names.size();
  if (!Fits && typeOf(Init).isValid())
    In.abandon(
        Loc,
        compose("this names {}, but the value is {}", countOf(Names.size(), "part"), typeOf(Init)),
        Tuple && Tuple->isTuple() ? "give each part a name"
                                  : "give it one name, with no parentheses");
  In.expect(";", "after the declaration");
  B.append(preludeOf(Init));
  for (auto [Index, Name] : llvm::enumerate(Names)) {
    if (!Fits || In.isStuck()) {
      bind(Name, {});
      continue;
    }
    const Field &Member = Tuple->Fields[Index];
    const Term Part = fieldOf({Tuple, {}, Init.Parts->Leaves}, Member, Name.loc());
    bind(Name, defineVariable(Keyword, Name, Member.Ty, Part));
  }
}

void Parser::parseLet(bool IsExact) {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, !IsExact);
  const Token Keyword = In.take();
  if (Keyword.is("let") && In.peek().is("mut") && In.peek(1).What == Token::Name)
    Diags.error(In.take().loc(), "there is no 'let mut'").fix("declare the variable with 'var'");
  if (In.peek().is("(") && !IsExact)
    return parseTupleLet(Keyword);
  const Token Name = In.expect(Token::Name, "the name of the variable");
  std::optional<SourceType> Declared;
  if (In.consume(":"))
    Declared = parseSourceType();

  if (In.peek().is("["))
    In.abandon(In.peek().loc(), "a variable cannot be an array",
               compose("declare it as memory, as in 'local {}: {}[4];'", Name.Text,
                       Declared.value_or(Type::F32)));

  const size_t ValueAt = In.position();
  std::optional<Term> Init, Inferred;
  if (!Keyword.is("var") || !Declared || !In.peek().is(";")) {
    In.expect("=", "and a value for the variable");
    const Term Given = parseValue();
    Init = coerce(Given, Declared.value_or(typeOf(Given)), "the value");
    if (!Declared)
      Inferred = Given;
    Declared = Declared.value_or(typeOf(*Init));
  }
  const Meaning Defined =
      defineVariable(Keyword, Name, Declared.value_or(SourceType()), Init, IsExact);
  if (const auto *Named = std::get_if<const Decl *>(&Defined); Named && Inferred)
    noteInferredType(*Named, *Inferred, In.since(ValueAt), File);
  In.expect(";", "after the declaration");
  bind(Name, In.isStuck() ? Meaning() : Defined);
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
  const Meaning Declared = parseBuffer(Draft);
  In.expect(";", "after the declaration");
  if (In.isStuck())
    return bind(Name, {});
  for (const Decl *Leaf : declsOf(Declared))
    B.at(Keyword.loc()).allocate(cast<Buffer>(Leaf));
  bind(Name, Declared);
}

/// What follows `if const`. Only the branch that is taken is parsed.
void Parser::parseConstantIf() {
  const std::optional<bool> Holds = parseConstantCondition();
  const auto TakeBlock = [&] {
    const Block Body = parseBlock();
    // A `resume` ends the traps of its own block only.
    summarize(Body).has(Effect::Resumes) ? B.nested(Body) : B.append(Body);
  };
  LacksStatement |= !Holds;
  Holds == true ? TakeBlock() : skipBlock();
  if (Holds == false && In.consume("else")) {
    const Nesting Level(*this);
    return In.peek().is("if") ? parseIf() : TakeBlock();
  }
  for (bool IsChained = true; IsChained && In.consume("else"); skipBlock()) {
    IsChained = In.peek().is("if");
    if (IsChained)
      skipToBlock();
  }
}

void Parser::parseIf() {
  const Location Loc = In.take().loc();
  if (In.consume("const"))
    return parseConstantIf();
  const Expr *Condition = parseExpr(Type::Bool);
  const Block Then = parseBlock();
  Block Else;
  if (In.consume("else")) {
    const Nesting Level(*this);
    Else = In.peek().is("if") ? B.block([&] { parseIf(); }) : parseBlock();
  }
  B.at(Loc).ifElse(Condition, Then, Else);
}

/// Appends what a loop needs to run its range backwards, and gives the value for each iteration. It
/// is right although the arithmetic may wrap, since the true result fits the counter's type.
static const Expr *reversedCounter(CountedRange &Range, Builder &B) {
  const Type T = Range.Counter->Ty, Unsigned = Type::integer(T.bits(), /*IsSigned=*/false);
  const auto Folded = [&](const Expr *E) {
    const std::optional<Value> Constant = foldToLiteral(E);
    return Constant ? B.literal(*Constant) : E;
  };
  const auto Apply = [&](Op Id, const Expr *Left, const Expr *Right) {
    return asInteger(Right) == 0 && Id != Op::Rem ? Left : Folded(B.op(Id, Left, Right));
  };
  const auto As = [&](Type To, const Expr *E) {
    return E->type() == To ? E : Folded(B.cast(To, E));
  };
  Range.Begin = B.once("begin", Range.Begin);
  Range.End = B.once("end", Range.End);
  Range.Step = B.once("stride", Range.Step);
  const Expr *Last = Apply(Op::Sub, Range.End, B.constant(T, 1));
  if (asInteger(Range.Step) != 1) {
    const Expr *Span = As(Unsigned, Apply(Op::Sub, Last, Range.Begin));
    const Expr *Beyond = Apply(Op::Rem, Span, As(Unsigned, Range.Step));
    Last = B.once("last", Apply(Op::Sub, Last, As(T, Beyond)));
  }
  return B.op(Op::Sub, Last, Apply(Op::Sub, B.ref(Range.Counter), Range.Begin));
}

void Parser::parseFor(bool Unroll) {
  const Location Loc = In.peek().loc();
  In.expect("for", "after '@unroll'");
  if (In.peek().is("(") || In.peek(1).is("=") || In.peek(2).is("="))
    In.abandon(In.peek().loc(), "a 'for' loop counts over a range, with no parentheses",
               "write 'for i in 0..n' or 'for i in 0..n step 2', or use 'while'");
  const Scope Loop(*this);
  const Token Name = In.peek();
  bool IsReversed = false;
  CountedRange Range = parseRange("the name of the counter, as in 'for i in 0..n'", &IsReversed);
  // The verifier reports a range of other types.
  const Type Counted = Range.Counter->Ty;
  IsReversed &= Counted.isInteger() && !Counted.isVector() && Range.Begin->type() == Counted &&
                Range.End->type() == Counted && Range.Step->type() == Counted;
  const Expr *Reversed = IsReversed ? reversedCounter(Range, B.at(Name.loc())) : nullptr;
  const Block Body = B.block([&] {
    if (Reversed)
      bind(Name, B.let(Name.value(), Reversed));
    B.append(parseBlock());
  });
  B.at(Loc).forLoop(Range.Counter, Range.Begin, Range.End, Range.Step, Body, Unroll);
}

/// No call has `..` between its own parentheses, so a function may be called `reverse` too.
bool Parser::startsReversedRange() const {
  if (!In.peek().is("reverse") || !In.peek(1).is("("))
    return false;
  int Open = 1;
  for (size_t Ahead = 2; Open > 0 && In.peek(Ahead).What != Token::End; ++Ahead) {
    const Token &Next = In.peek(Ahead);
    if (Next.is(";") || (Open == 1 && Next.is("..")))
      return Next.is("..");
    Open += int{Next.is("(")} - int{Next.is(")")};
  }
  return false;
}

CountedRange Parser::parseRange(StringRef ExpectedName, bool *IsReversed) {
  const Location Loc = In.peek().loc();
  const Token Name = In.expect(Token::Name, ExpectedName);
  const std::optional<Type> Declared = In.consume(":") ? std::optional(parseType()) : std::nullopt;
  In.expect("in", "after the counter");
  const bool Reverses = startsReversedRange();
  if (Reverses && !IsReversed)
    In.abandon(In.peek().loc(), "only a 'for' loop runs backwards", "index with 'n - 1 - j'");
  if (Reverses && IsReversed) {
    *IsReversed = true;
    In.moveTo(In.position() + 2);
  }
  const size_t BeginAt = In.position();
  const Term Begin = parseTerm();
  const ArrayRef<Token> BeginText = In.since(BeginAt);
  In.expect("..", "between the bounds");
  if (In.peek().is("="))
    In.abandon(In.peek().loc(), "a range never includes its end", "write 'a..b + 1'");
  const Term End = parseTerm();
  const Term Step = In.consume("step") ? parseTerm() : Typing.integer(1, Loc);
  if (Reverses)
    In.expect(")", "after the range");
  if (Reverses && In.peek().is("step"))
    In.abandon(In.peek().loc(), "the step belongs to the range", "write 'reverse(a..b step s)'");

  const Type Counted = Declared.value_or(Terms::commonType({Begin, End, Step}));
  const Variable *Counter = B.at(Name.loc()).variable(Name.value(), Counted, VariableKind::Counter);
  bind(Name, Counter);
  if (!Declared && End.Open)
    noteInferredType(Counter, Begin, BeginText, File);
  return {Counter, Typing.resolve(Begin, Counted), Typing.resolve(End, Counted),
          Typing.resolve(Step, Counted)};
}

void Parser::parseReturn() {
  const Location Loc = In.take().loc();
  const bool HasValue = !In.peek().is(";") && !In.peek().is("}");
  if (Results.empty()) {
    const Expr *Result = HasValue ? parseExpr(Written.Result.plain()) : nullptr;
    B.at(Loc).ret(Result);
  } else if (HasValue) {
    const Term Given = parseValue();
    if (In.peek().is(","))
      In.abandon(In.peek().loc(), "several results stand in parentheses", "write 'return (a, b);'");
    const Term Result = In.isStuck() ? invalid(Loc) : coerce(Given, Written.Result, "the result");
    B.append(preludeOf(Result));
    for (auto [Slot, Part] : llvm::zip(Results, Result.Parts ? leavesOf(Result) : ArrayRef<Term>()))
      B.at(Loc).store({Slot}, B.u32(0), Part.Typed);
    B.at(Loc).ret();
  } else {
    In.abandon(Loc, "this function has a result", compose("return {}", Written.Result));
  }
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

bool Parser::startsAssignment() const {
  return In.peek().is("=") || (In.peek().Text.ends_with("=") && compoundOperator(In.peek().Text));
}

void Parser::parseAssignmentOrCall() {
  const Token First = In.peek();
  const Term Whole = parseValue();
  const std::optional<Op> Combine = compoundOperator(In.peek().Text);
  const Expr *Target = Typing.resolve(Combine ? plain(Whole) : Whole);
  const Expr *Last = Pending.resultOf(Target);
  if (Whole.Parts && In.consume("=")) {
    assignAggregate(Whole, First.loc());
  } else if (Combine || In.peek().is("=")) {
    In.take();
    assign(Target, Combine, First.loc());
  } else if (const Block Prelude = preludeOf(Whole);
             !Prelude.empty() && isa<EvalStmt>(Prelude.back())) {
    B.append(Prelude);
  } else if (!typeOf(Whole).isValid()) {
    In.abandon();
  } else if (isa<AtomicExpr, CallExpr, OpaqueExpr>(Last) && !Pending.holds(Last)) {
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
  store(Target, New, Loc);
}

void Parser::store(const Expr *Target, const Expr *New, Location Loc) {
  B.at(Loc);
  if (const auto *Element = dyn_cast<LoadExpr>(Target))
    return B.store(Element->access(), Element->indices(), New);
  if (const Variable *Assigned = asVariable(Target))
    return B.assign(Assigned, New);
  if (!storeLanes(Target, New, Loc) && Target->type() != Type::Invalid)
    Diags.error(Loc, "this cannot be assigned to")
        .fix("assign to a 'var', to an element such as 'x[i]', or to a lane or a field of either");
}

} // namespace vyre::text
