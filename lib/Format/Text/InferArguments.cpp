// Infers generic arguments by one-way unification: the tokens of each parameter's type are a
// pattern, which the type of its argument must match. What does not match infers nothing, and the
// instance then reports it.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::text {

struct Parser::Inference {
  const Generic &List;
  MutableArrayRef<Meaning> Arguments;
  /// What untyped literals suggest. It counts only where no typed argument speaks.
  SmallVector<std::optional<Type>> Guesses;
  bool IsGuessing = false;

  std::optional<size_t> indexOf(const Token &Name, bool IsConstant) const {
    for (auto [Index, Param] : llvm::enumerate(List.Params))
      if (Param.IsConstant == IsConstant && Param.Name.value() == Name.value())
        return Index;
    return std::nullopt;
  }

  void learn(size_t Index, const Meaning &Found) {
    if (IsGuessing) {
      const Type Default = std::get<SourceType>(Found).plain();
      if (Default.kind() >= Guesses[Index].value_or(Default).kind())
        Guesses[Index] = Default;
    } else if (std::holds_alternative<std::monostate>(Arguments[Index])) {
      Arguments[Index] = Found;
    }
  }
};

/// Matches a list of patterns, up to its closing bracket.
void Parser::unifyEach(Inference &State, ArrayRef<Meaning> Actual) {
  for (const Meaning &Next : Actual) {
    if (const auto *Named = std::get_if<SourceType>(&Next))
      unify(State, *Named);
    else if (const std::optional<size_t> Index = State.indexOf(In.peek(), /*IsConstant=*/true);
             Index && std::holds_alternative<Term>(Next) &&
             (In.peek(1).is(",") || In.peek(1).is("]") || In.peek(1).Text.starts_with(">")))
      State.learn(*Index, Next);
    skipGenericArgument();
    if (!In.consume(","))
      return;
  }
}

/// Stops anywhere within the pattern, but outside its brackets.
void Parser::unify(Inference &State, SourceType Actual) {
  const Nesting Level(*this);
  const size_t Start = In.position();
  const Path Named = peekPath();
  const Record *Compound = Actual.record();
  const bool HasArguments = In.peek(Named.Length).is("<");
  if (const std::optional<size_t> Index = State.indexOf(In.peek(), /*IsConstant=*/false)) {
    if (!In.peek(1).is("."))
      State.learn(*Index, Actual);
  } else if (In.peek().is("(") && Compound && Compound->isTuple()) {
    SmallVector<Meaning> Members;
    for (const Field &Member : Compound->Fields)
      Members.emplace_back(Member.Ty);
    In.take();
    unifyEach(State, Members);
  } else if (HasArguments && Named.Name.namesVector() && !Compound) {
    In.moveTo(Start + 2);
    unify(State, Actual.plain().scalar());
  } else if (const Deferred *Item = Named.Space->Types.lookup(Named.Name.value());
             HasArguments && Item && Compound && Compound->Defined == Item->Name.loc()) {
    In.moveTo(Start + Named.Length + 1);
    unifyEach(State, Compound->Arguments);
  }
  In.moveTo(Start);
}

/// Matches the `[N, 4]` that may follow the type here.
void Parser::unifyShape(Inference &State, const Term &Argument) {
  const Expr *First = leavesOf(Argument).front().Typed;
  const auto *Part = dyn_cast_if_present<LoadExpr>(First);
  const Buffer *Whole = Part ? Part->access().Target : firstBufferOf(Argument);
  if (!Whole || Whole->Shape.empty() || (Part && Part->indices().size() >= Whole->Shape.size()))
    return;
  unsigned Parentheses = 0;
  while (Parentheses > 0 || !In.consume("[")) {
    const Token Next = In.take();
    if (In.atEnd() || Next.is("{") || (Parentheses == 0 && (Next.is(":") || Next.is(")"))))
      return;
    Parentheses += int{Next.is("(")} - int{Next.is(")")};
  }

  SmallVector<Meaning> Extents;
  std::optional<Int128> Length = 1;
  for (const Expr *Extent : Whole->Shape.drop_front(Part ? Part->indices().size() : 0)) {
    const std::optional<Int128> Count = asInteger(Extent);
    Extents.push_back(Count ? Meaning(Typing.integer(*Count, Argument.Loc)) : Meaning());
    Length = Length && Count ? checkedMul(*Length, *Count) : std::nullopt;
  }
  // A parameter of one dimension takes any shape, as flat.
  if (In.peek(1).is("]"))
    Extents = {Length ? Meaning(Typing.integer(*Length, Argument.Loc)) : Meaning()};
  unifyEach(State, Extents);
}

void Parser::infer(const Generic &List, const ArgumentList &Values,
                   MutableArrayRef<Meaning> Arguments) {
  Inference State = {List, Arguments, SmallVector<std::optional<Type>>(Arguments.size())};
  llvm::StringMap<const Term *> ByName;
  for (auto [Name, Value] : llvm::zip(Values.Names, Values.named()))
    ByName.try_emplace(Name.value(), &Value);
  ArrayRef<Term> Positional = Values.positional();
  for (const Generic::Slot &Next : List.Slots) {
    const Term *Argument = ByName.lookup(Next.Name);
    if (!Argument && !Positional.empty()) {
      Argument = &Positional.front();
      Positional = Positional.drop_front();
    }
    if (!Argument || typeOf(*Argument) == Type::Void)
      continue;
    In.moveTo(Next.TypeAt);
    State.IsGuessing = Argument->Open != nullptr;
    unify(State, typeOf(*Argument));
    unifyShape(State, *Argument);
  }
  for (auto [Argument, Guess] : llvm::zip(Arguments, State.Guesses))
    if (Guess && std::holds_alternative<std::monostate>(Argument))
      Argument = SourceType(*Guess);
}

} // namespace vyre::text
