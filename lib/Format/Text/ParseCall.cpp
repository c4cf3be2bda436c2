// Everything that looks like a call: functions, built-ins, atomics and conversions.

#include "Parser.h"
#include "Words.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre::text {

bool Parser::startsCall() const {
  // Comparisons do not chain, so `name < type >` cannot be one.
  const Token &Name = In.peek();
  const bool TakesType = Name.is("bitcast") || Name.namesVector();
  return In.peek(1).is("(") || (TakesType && In.peek(1).is("<") && In.peek(2).What == Token::Name &&
                                (In.peek(3).is(">") || In.peek(3).is("<")));
}

Term Parser::parseCall() {
  const Token Name = In.peek();
  if (In.peek(1).is("<"))
    return Name.is("bitcast") ? parseBitcast() : parseConversion();

  Deferred *Defined = findFunction(Name);
  if (!Defined &&
      (Type::fromName(Name.Text) || Name.namesVector() || File.Types.contains(Name.value())))
    return parseConversion();

  In.take();
  if (const std::optional<AtomicOp> Id = fromSpelling<AtomicOp>(Name.Text); Id && !Defined)
    return parseAtomic(Name, *Id);
  const Meaning Callee = Defined ? require(*Defined, Name) : Meaning();
  const SmallVector<Term, 4> Arguments = parseArguments();
  if (In.isStuck())
    return invalid(Name.loc());
  if (const auto *const *Called = std::get_if<const Function *>(&Callee))
    return callFunction(Name, *Called, Arguments);
  return Defined ? invalid(Name.loc()) : callBuiltin(Name, Arguments);
}

SmallVector<Term, 4> Parser::parseArguments() {
  SmallVector<Term, 4> Arguments;
  In.expect("(", "before the arguments");
  In.parseList(")", [&] { Arguments.push_back(parseTerm()); });
  return Arguments;
}

bool Parser::checkArity(const Token &Name, ArrayRef<Term> Arguments, size_t Arity) {
  if (Arguments.size() != Arity && !In.isStuck())
    Diags
        .error(Name.loc(), "'{}' takes {}, but is given {}", Name.value(),
               countOf(Arity, "argument"), Arguments.size())
        .fix(Arguments.size() < Arity ? "add the missing ones" : "remove the extra ones");
  return Arguments.size() == Arity && !In.isStuck();
}

const Expr *Parser::parseConversion() {
  const Token Name = In.peek();
  const Type To = parseType();
  const SmallVector<Term, 4> Arguments = parseArguments();
  if (!To.isValue() || In.isStuck())
    return invalid(Name.loc());
  if (To.isVector() && !(Arguments.size() == 1 && Arguments[0].defaultType().isVector())) {
    const auto Lanes = llvm::map_to_vector(
        Arguments, [&](const Term &T) { return Typing.resolve(T, To.scalar()); });
    return B.at(Name.loc()).vector(To, Lanes);
  }
  return checkArity(Name, Arguments, 1) ? Typing.cast(To, Arguments[0], Name.loc())
                                        : invalid(Name.loc());
}

const Expr *Parser::parseBitcast() {
  const Token Name = In.take();
  In.take();
  const Type To = parseType();
  In.expectClosingAngle();
  const SmallVector<Term, 4> Arguments = parseArguments();
  if (!checkArity(Name, Arguments, 1) || !To.isValue())
    return invalid(Name.loc());
  if (const Type Default = Arguments[0].defaultType(); Arguments[0].isUntypedConstant() &&
                                                       !To.isBool() && !To.isVector() &&
                                                       Default.bits() != To.bits()) {
    Diags
        .error(Arguments[0].Loc, "this literal is {} by default, but {} has {} bits", Default, To,
               To.bits())
        .fix("give it a suffix of that width, as in '{}{}'",
             Default.isFloat() && To.bits() > 8 ? "1.0f" : "1u", To.bits());
    return invalid(Name.loc());
  }
  const Expr *From = Typing.resolve(Arguments[0]);
  return B.at(Name.loc()).bitcast(To, From);
}

const Expr *Parser::callFunction(const Token &Name, const Function *Callee,
                                 ArrayRef<Term> Arguments) {
  if (!checkArity(Name, Arguments, Callee->Params.size()))
    return invalid(Name.loc());
  ExprList Operands;
  for (auto [Argument, Param] : llvm::zip(Arguments, Callee->Params))
    Operands.push_back(Typing.resolve(Argument, Param->Ty));
  return B.at(Name.loc()).call(Callee, Operands);
}

const Expr *Parser::parseAtomic(const Token &Name, AtomicOp Id) {
  SmallVector<Term, 4> Arguments;
  Ordering Order = Ordering::Relaxed;
  In.take();
  In.parseList(")", [&] {
    if (Arguments.size() == 1 + operandCount(Id) && In.peek().What == Token::Name)
      Order = parseWord<Ordering>("an ordering").value_or(Order);
    else
      Arguments.push_back(parseTerm());
  });
  if (!checkArity(Name, Arguments, 1 + operandCount(Id)))
    return invalid(Name.loc());
  const auto *Element = dyn_cast_if_present<LoadExpr>(Arguments[0].Typed);
  if (!Element) {
    if (Arguments[0].defaultType() != Type::Invalid)
      Diags.error(Arguments[0].Loc, "'{}' works on an element of a buffer", Name.Text)
          .fix("name one, as in 'counts[i]'");
    return invalid(Name.loc());
  }
  const auto Values = llvm::map_to_vector(ArrayRef(Arguments).drop_front(), [&](const Term &T) {
    return Typing.resolve(T, Element->type());
  });
  return B.at(Name.loc()).atomic(Id, Element->access(), Element->indices(), Values, Order);
}

Term Parser::callBuiltin(const Token &Name, ArrayRef<Term> Arguments) {

  if (const std::optional<Op> Id = fromSpelling<Op>(Name.Text); Id && infoOf(*Id).Symbol.empty()) {
    if (checkArity(Name, Arguments, infoOf(*Id).Arity))
      return Typing.apply(*Id, Arguments, Name.loc());
  } else if (!Name.is("len") && isBuiltinFunction(Name.Text)) {
    Diags.error(Name.loc(), "'{}' has no value", Name.Text).fix("write it as a statement");
  } else if (!Name.is("len")) {
    SmallVector<StringRef> Known = builtinFunctions();
    llvm::append_range(Known, File.Functions.keys());
    Diags.error(Name.loc(), "unknown function '{}'", Name.value())
        .fix("{}", suggest(Name.value(), Known, "define it with 'fn'"));
  } else if (checkArity(Name, Arguments, 1)) {
    const Expr *Measured = Typing.resolve(Arguments[0]);
    if (const Buffer *Target = asBuffer(Measured))
      return B.at(Name.loc()).length(Target);
    if (Measured->type() != Type::Invalid)
      Diags.error(Measured->loc(), "'len' takes a buffer")
          .fix("give the name of one, with no index");
  }
  return invalid(Name.loc());
}

} // namespace vyre::text
