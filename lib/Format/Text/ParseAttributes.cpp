// The attributes of buffers, notes from VIR0, and opaque nodes.

#include "ForeignWords.h"
#include "Parser.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::text {

std::string Parser::parseStringArgument() {
  In.expect("(", "after the attribute");
  const std::string Text = In.expect(Token::String, "a string in double quotes").value();
  In.expect(")", "after the string");
  return Text;
}

StringRef Parser::parseNote() {
  In.expect("(", "after '@vir'");
  const Token Note =
      In.peek().What == Token::Name ? In.take() : In.expect(Token::String, "a word or a string");
  In.expect(")", "after the note");
  return B.context().copy(Note.value());
}

void Parser::parseNumbers(Type Ty, size_t Count, function_ref<void(Int128)> Take) {
  In.expect("(", "before the arguments");
  for (size_t Index = 0; Index < Count; ++Index) {
    if (Index > 0)
      In.expect(",", "and the next argument");
    const Expr *Given = requireConstant(parseExpr(Ty), "this argument").Typed;
    const std::optional<Int128> Number = asInteger(Given);
    if (Given->type() != Type::Invalid && !(Number && Ty.holds(*Number)))
      Diags.error(Given->loc(), "this argument must be an integer that fits {}", Ty)
          .fix("use a literal or a 'const'");
    Take(Number.value_or(0));
  }
  In.expect(")", "after the arguments");
}

void Parser::parseLengthRule(std::vector<LengthTest> &Rule) {
  const Nesting Level(*this);
  LengthTest Test{parseWord<LengthTest::Kind>("a test of a length").value_or(LengthTest::AtLeast)};
  if (Test.operandCount() == 0) {
    size_t Next = 0;
    parseNumbers(Test.numberType(), Test.numberCount(),
                 [&](Int128 Number) { Test.Numbers[Next++] = static_cast<int64_t>(Number); });
    return Rule.push_back(Test);
  }
  Rule.push_back(Test);
  for (unsigned Index = 0; Index < Test.operandCount(); ++Index) {
    In.expect(Index == 0 ? "(" : ",", "and a test");
    parseLengthRule(Rule);
  }
  In.expect(")", "after the tests");
}

bool Parser::parseClaim(const Token &Name, BufferAttributes &Claimed) {
  if (const std::optional<Locality> Reuse = fromSpelling<Locality>(Name.Text)) {
    Claimed.Reuse = *Reuse;
  } else if (const std::optional<Linearity> Use = fromSpelling<Linearity>(Name.Text)) {
    Claimed.Use = *Use;
  } else if (Name.is("align")) {
    parseNumbers(Type::U32, 1, [&](Int128 Bytes) { Claimed.Alignment = Bytes; });
  } else if (Name.is("coalesce")) {
    parseNumbers(Type::U8, 1, [&](Int128 Axis) { Claimed.CoalesceAxis = Axis; });
  } else if (Name.is("range")) {
    SmallVector<uint64_t, 2> Bounds;
    parseNumbers(Type::U64, 2, [&](Int128 Bound) { Bounds.push_back(Bound); });
    Claimed.Range = ByteRange{Bounds[0], Bounds[1]};
  } else if (Name.is("length")) {
    std::vector<LengthTest> Rule;
    In.expect("(", "after '@length'");
    parseLengthRule(Rule);
    In.expect(")", "after the test");
    Claimed.Length = B.context().copy<LengthTest>(Rule);
  } else if (Name.is("opaque")) {
    Claimed.OpaqueElement = B.context().copy(parseStringArgument());
  } else if (Name.is("vir")) {
    Claimed.VirNote = parseNote();
  } else {
    return false;
  }
  return true;
}

void Parser::parseBufferAttributes(Buffer &Draft) {
  SmallVector<StringRef> Seen;
  while (In.consume("@")) {
    const Token Name = In.expect(Token::Name, "an attribute");
    if (llvm::is_contained(Seen, Name.Text)) {
      In.abandon(Name.loc(), compose("attribute '{}' is given twice", Name.Text), "keep one");
    } else if (Name.is("overwritten")) {
      Draft.IsOverwritten = true;
    } else if (Name.is("workgroups")) {
      Draft.HoldsWorkgroupCounts = true;
    } else if (Name.is("binding")) {
      In.expect("(", "after '@binding'");
      Draft.Binding = parseCount("a binding");
      In.expect(")", "after the binding");
    } else if (!parseClaim(Name, Draft.Attributes)) {
      SmallVector<StringRef> Known = {"binding", "align", "coalesce", "length", "range"};
      llvm::append_range(Known, spellings<Locality>());
      llvm::append_range(Known, spellings<Linearity>());
      In.abandon(Name.loc(), compose("a buffer has no attribute '{}'", Name.Text),
                 explainForeignWord(compose("@{}", Name.Text))
                     .value_or(suggest(Name.Text, Known, "use " + quotedList(Known))));
    }
    Seen.push_back(Name.Text);
  }
}

/// Whether the attributes here are followed by `shared` or `local` and a name.
bool Parser::startsAttributedStorage() const {
  size_t Ahead = 0;
  while (In.peek(Ahead).is("@")) {
    Ahead += 2;
    for (int Open = 0; In.peek(Ahead).is("(") || Open > 0; ++Ahead) {
      if (In.peek(Ahead).What == Token::End)
        return false;
      Open += int{In.peek(Ahead).is("(")} - int{In.peek(Ahead).is(")")};
    }
  }
  return (In.peek(Ahead).is("shared") || In.peek(Ahead).is("local") || In.peek(Ahead).is("temp")) &&
         In.peek(Ahead + 1).What == Token::Name;
}

/// `@vir(note) e`, `@opaque<T>("kind", "payload", e, ...)` or `@call<T>("operation", e, ...)`.
const Expr *Parser::parseAttributedExpr() {
  const Location Loc = In.take().loc();
  if (In.consume("vir")) {
    const StringRef Note = parseNote();
    return B.withNote(Typing.resolve(plain(parseUnary())), Note);
  }
  const bool IsCall = In.consume("call");
  if (!IsCall)
    In.expect("opaque", "or 'call' or 'vir' after '@'");
  Type Result = Type::Void;
  if (In.consume("<")) {
    Result = parseType();
    In.expectClosingAngle();
  }
  In.expect("(", "before the arguments");
  const std::string Name = In.expect(Token::String, "a name in double quotes").value();
  std::optional<std::string> Payload;
  if (!IsCall) {
    In.expect(",", "and the payload");
    Payload = In.expect(Token::String, "hex digits in double quotes").value();
  }
  ExprList Operands;
  while (In.consume(",") && !In.peek().is(")"))
    Operands.push_back(Typing.resolve(parseTerm()));
  In.expect(")", "after the arguments");
  return In.isStuck() ? invalid(Loc) : B.at(Loc).opaque(Result, Name, Payload, Operands);
}

} // namespace vyre::text
