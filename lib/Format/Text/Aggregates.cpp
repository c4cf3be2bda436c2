// Lowers the uses of structs and tuples to their leaves.
//   before: p[i] = q;        after: `p.at`[i] = `q.at`; `p.mass`[i] = `q.mass`;

#include "Parser.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre::text {

Term Parser::aggregate(const Record *Ty, Block Prelude, ArrayRef<Term> Leaves, Location Loc) {
  Term Whole = invalid(Loc);
  if (spend(Leaves.size(), Loc))
    Whole.Parts = B.context().create(Aggregate{Ty, Prelude, B.context().copy(Leaves)});
  return Whole;
}

Term Parser::plain(Term Value) {
  if (!Value.Parts)
    return Value.Open || File.Tables.empty() ? Value
                                             : passTable(Value.Typed, /*IsReadAsBuffer=*/false);
  const Record &Ty = *Value.Parts->Ty;
  const bool IsBuffer = firstBufferOf(Value) != nullptr;
  Diags
      .error(Value.Loc, "this is a {}'{}', where one value is needed", IsBuffer ? "buffer of " : "",
             Ty.Name)
      .fix("{}", Ty.isTuple() && !IsBuffer
                     ? "name its parts with 'let (a, b) = ...'"
                     : compose("take a field, as in '{}'", Ty.Leaves.front().Path));
  return invalid(Value.Loc);
}

Term Parser::fieldOf(const Aggregate &Whole, const Field &Member, Location Loc) {
  const ArrayRef<Term> Leaves =
      Whole.Leaves.slice(Whole.Ty->firstLeafOf(Member), Member.Ty.leafCount());
  if (Member.Ty.record())
    return aggregate(Member.Ty.record(), Whole.Prelude, Leaves, Loc);
  return Whole.Prelude.empty() ? Leaves.front()
                               : after(Whole.Prelude, Typing.resolve(Leaves.front()));
}

const Expr *Parser::after(Block Prelude, const Expr *Result) {
  return Prelude.empty() ? Result : Pending.addSequence(Prelude, Result, B.at(Result->loc()));
}

const Expr *Parser::evaluated(StringRef Name, const Expr *E) {
  // What is computed before the body runs has no statements, and no effects either.
  if (isa<LiteralExpr, RefExpr, BuiltinExpr>(E) || !AllowsReduce)
    return E;
  return B.at(E->loc()).ref(B.let(Name, E));
}

bool Parser::hasEffects(ArrayRef<Term> Values) {
  return llvm::any_of(Values, [](const Term &Value) {
    return !preludeOf(Value).empty() || (Value.Typed && Value.Typed->has(Effect::Observable));
  });
}

Parser::Flattened Parser::flatten(ArrayRef<Term> Values, bool EvaluatesLeaves) {
  Flattened All;
  All.Prelude = B.block([&] {
    for (const Term &Value : Values) {
      B.append(preludeOf(Value));
      for (const Term &Part : leavesOf(Value))
        All.Leaves.push_back(EvaluatesLeaves && Part.Typed ? evaluated("part", Part.Typed) : Part);
    }
  });
  return All;
}

/// A tuple is of the wanted type once its untyped literals are.
static bool hasShapeOf(SourceType Given, SourceType Wanted) {
  const Record *From = Given.record(), *To = Wanted.record();
  if (!From || !To || !From->isTuple() || !To->isTuple())
    return From == To;
  return std::ranges::equal(From->Fields, To->Fields, hasShapeOf, &Field::Ty, &Field::Ty);
}

static void reportMismatch(const Term &Given, SourceType Wanted, StringRef What,
                           Diagnostics &Diags) {
  if (!typeOf(Given).isValid() || !Wanted.isValid())
    return;
  const bool Converts = !Given.Parts && !Wanted.record();
  Diags.error(Given.Loc, "{} must be {}, but this is {}", What, Wanted, typeOf(Given))
      .fix("{}",
           Converts ? compose("convert it with {}(...)", Wanted) : "give a value of that type");
}

Term Parser::coerce(Term Given, SourceType Wanted, StringRef What) {
  if (!Given.Parts && !Wanted.record())
    return Typing.resolve(Given, Wanted.plain());
  if (!hasShapeOf(typeOf(Given), Wanted)) {
    reportMismatch(Given, Wanted, What, Diags);
    return invalid(Given.Loc);
  }
  SmallVector<Term> Leaves;
  for (auto [Part, Place] : llvm::zip(Given.Parts->Leaves, Wanted.record()->Leaves)) {
    Leaves.push_back(coerceExactly(Part, Place.Ty, compose("part '{}' of {}", Place.Path, What)));
    if (!typeOf(Leaves.back()).isValid())
      return invalid(Given.Loc);
  }
  return aggregate(Wanted.record(), Given.Parts->Prelude, Leaves, Given.Loc);
}

Term Parser::coerceExactly(Term Given, SourceType Wanted, StringRef What) {
  const Term Result = coerce(Given, Wanted, What);
  if (typeOf(Result) == Wanted)
    return Result;
  reportMismatch(Result, Wanted, What, Diags);
  return invalid(Given.Loc);
}

Meaning Parser::declareLeaves(const Token &Name, SourceType Ty, const std::optional<Term> &Init,
                              LeafDeclarer Declare) {
  const std::string Spelt = Name.value();
  if (!Ty.record())
    return Declare(Spelt, Ty.plain(), Init ? Init->Typed : nullptr);
  SmallVector<Term> Refs;
  for (auto [Index, Part] : llvm::enumerate(Ty.record()->Leaves)) {
    const Expr *Value = !Init         ? nullptr
                        : Init->Parts ? Init->Parts->Leaves[Index].Typed
                                      : Init->Typed;
    const Decl *Declared = Declare(Spelt + Part.Path.str(), Part.Ty, Value);
    Refs.emplace_back(B.at(Name.loc()).ref(Declared));
  }
  return aggregate(Ty.record(), {}, Refs, Name.loc());
}

Term Parser::useAggregate(const Aggregate &Declared, Location Loc) {
  const auto Leaves = llvm::map_to_vector(Declared.Leaves, [&](const Term &Part) -> Term {
    const Decl *Named = declOf(Part.Typed);
    return Named ? B.at(Loc).ref(Named) : Part.Typed;
  });
  return aggregate(Declared.Ty, {}, Leaves, Loc);
}

Term Parser::loadElement(const Term &Whole, Access Place, ExprList Indices, Location Loc) {
  const auto Load = [&](const Term &Part) -> Term {
    Place.Target = firstBufferOf(Part);
    if (!Place.Target)
      return invalid(Loc);
    return File.Tables.contains(Place.Target) ? readTable(Place.Target, Indices, Loc)
                                              : B.at(Loc).load(Place, Indices);
  };
  if (!Whole.Parts)
    return Load(Whole);
  // A store to one leaf must not change the index of the next.
  const bool MayChange = llvm::any_of(Indices, [](const Expr *Index) {
    return Index->has(Effect::Observable | Effect::ReadsMemory | Effect::Calls);
  });
  const Block Prelude = B.block([&] {
    for (const Expr *&Index : Indices)
      Index = MayChange ? evaluated("index", Index) : Index;
  });
  return aggregate(Whole.Parts->Ty, Prelude, llvm::map_to_vector(Whole.Parts->Leaves, Load), Loc);
}

void Parser::assignAggregate(const Term &Target, Location Loc) {
  const Term New = coerce(parseValue(), Target.Parts->Ty, "the assigned value");
  if (!New.Parts)
    return;
  B.append(Target.Parts->Prelude);
  B.append(New.Parts->Prelude);
  // All leaves are read before any is written, so `(a, b) = (b, a)` swaps.
  const auto Values = llvm::map_to_vector(
      New.Parts->Leaves, [&](const Term &Part) { return B.at(Part.Loc).once("part", Part.Typed); });
  const size_t ErrorsBefore = Diags.errorCount();
  for (auto [Place, Value] : llvm::zip(Target.Parts->Leaves, Values))
    if (Diags.errorCount() == ErrorsBefore)
      store(Typing.resolve(Place), Value, Loc);
}

Term Parser::selectAggregate(ArrayRef<Term> Arguments, Location Loc) {
  const SourceType Ty = typeOf(Arguments[Arguments[1].Parts ? 1 : 2]);
  const Term Operands[] = {coerceExactly(Arguments[0], Type::Bool, "the condition"),
                           coerce(Arguments[1], Ty, "each arm"),
                           coerce(Arguments[2], Ty, "each arm")};
  if (llvm::any_of(Operands, [](const Term &T) { return !typeOf(T).isValid(); }))
    return invalid(Loc);
  const Flattened All = flatten(Operands, /*EvaluatesLeaves=*/true);
  SmallVector<Term> Leaves;
  for (size_t Index = 1; Index <= Ty.leafCount(); ++Index)
    Leaves.push_back(Typing.apply(
        Op::Select, {All.Leaves[0], All.Leaves[Index], All.Leaves[Index + Ty.leafCount()]}, Loc));
  return aggregate(Ty.record(), All.Prelude, Leaves, Loc);
}

Header Parser::headerOf(const Routine &Callee, Type Result) const {
  if (const auto Known = File.Headers.find(&Callee); Known != File.Headers.end())
    return Known->second;
  Header Plain = {{}, Result};
  for (const Decl *Param : suppliedParameters(Callee))
    Plain.Params.push_back({Param->Name, Param->Ty});
  return Plain;
}

void Parser::recordHeader(const Routine *Parsed) {
  if (Written.Result.record() ||
      llvm::any_of(Written.Params, [](const Field &Param) { return Param.Ty.record(); }))
    File.Headers[Parsed] = Written;
}

} // namespace vyre::text
