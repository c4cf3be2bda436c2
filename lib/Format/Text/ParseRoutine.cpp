// The headers of kernels and functions.

#include "ForeignWords.h"
#include "Parser.h"

#include "vyre/Analysis/Verifier.h"
#include "vyre/IR/Evaluate.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::text {

/// From the name to the end of the parameters.
void Parser::parseHeader(const Deferred &Item, Routine &Draft) {
  Draft.Name = Item.UniqueName;
  Draft.Loc = parseItemName(Item).loc();
  Draft.IsStrict = isStrict();
  Draft.Origin = Item.Origin;
  parseParameters(Draft);
}

/// A function of the IR has one result, so each leaf of a record goes to a buffer of one element.
void Parser::declareResults(Function &Draft) {
  SmallVector<const Decl *> Params(Draft.Params);
  const Expr *One = B.at(Draft.Loc).u32(1);
  for (const Leaf &Part : Written.Result.record()->Leaves) {
    const std::string Name = compose("return{}", Part.Path);
    Results.push_back(B.declare(Buffer(Name, Part.Ty, BufferKind::InOut, One, Draft.Loc)));
    Params.push_back(Results.back());
  }
  Draft.Params = B.context().copy<const Decl *>(Params);
}

const Function *Parser::parseFunction(const Deferred &Item) {
  const Scope Whole(*this);
  In.take();
  Function Draft;
  InFunction = true;
  parseHeader(Item, Draft);
  if (In.consume("->"))
    Written.Result = parseSourceType();
  if (Written.Result.record())
    declareResults(Draft);
  else
    Draft.Result = Written.Result.plain();
  Draft.Body = parseBody();
  if (In.isStuck() || LacksStatement)
    return nullptr;
  if (!Results.empty() && !neverFallsThrough(Draft.Body))
    Diags.error(Draft.Loc, "'{}' can reach its end without a result", Draft.Name)
        .fix("return {} on every path", Written.Result);
  const Function *Parsed = File.Result.Functions.emplace_back(B.finish(Draft));
  recordHeader(Parsed);
  return Parsed;
}

void Parser::parseKernelAttributes(Kernel &Draft) {
  while (In.consume("@")) {
    const Token Attribute = In.expect(Token::Name, "an attribute");
    if (Attribute.is("fast_math")) {
      Draft.FastMath = true;
    } else if (Attribute.is("op_id")) {
      Draft.OpId = B.context().copy(parseStringArgument());
    } else if (Attribute.is("non_composable")) {
      Draft.IsNonComposable = true;
    } else if (Attribute.is("vir")) {
      Draft.VirNote = parseNote();
    } else if (Attribute.is("subgroup_size")) {
      In.expect("(", "after '@subgroup_size'");
      Draft.SubgroupSize = parseCount("a subgroup size").value_or(0);
      In.expect(")", "after the size");
    } else {
      In.abandon(Attribute.loc(), compose("a kernel has no attribute '{}'", Attribute.Text),
                 explainForeignWord(compose("@{}", Attribute.Text))
                     .value_or(suggest(Attribute.Text,
                                       {"fast_math", "subgroup_size", "op_id", "non_composable"},
                                       "use '@fast_math' or '@subgroup_size(N)'")));
    }
  }
}

const Kernel *Parser::parseKernel(const Deferred &Item) {
  const Scope Whole(*this);
  // An attribute may use the generic parameters, which stand after it.
  In.moveTo(Item.NameAt);
  parseItemName(Item);
  In.moveTo(Item.Begin);
  Kernel Draft;
  parseKernelAttributes(Draft);
  In.expect("kernel", "after the attribute");
  parseHeader(Item, Draft);
  parseLaunchClauses(Draft);
  Draft.Body = parseBody();
  if (In.isStuck())
    return nullptr;
  const Kernel *Parsed = B.finish(Draft);
  recordHeader(Parsed);
  return Parsed;
}

void Parser::parseLaunchClauses(Kernel &Draft) {
  while (In.peek().What == Token::Name) {
    const Token Clause = In.take();
    if (!Clause.is("grid") && !Clause.is("workgroup"))
      return In.abandon(Clause.loc(), compose("unknown clause '{}'", Clause.Text),
                        suggest(Clause.Text, {"grid", "workgroup"}, "use 'grid' or 'workgroup'"));
    if (Clause.is("grid") ? !Draft.Grid.empty() : Draft.Workgroup.has_value())
      return In.abandon(Clause.loc(), compose("'{}' is given twice", Clause.Text), "keep one");

    In.expect("(", compose("after '{}'", Clause.Text));
    ExprList Extents;
    SmallVector<uint32_t, 3> Counts;
    In.parseList(")", [&] {
      if (Clause.is("grid"))
        Extents.push_back(parseExtent());
      else
        Counts.push_back(parseCount("a workgroup size").value_or(1));
    });
    if (const size_t Axes = Extents.size() + Counts.size(); Axes < 1 || Axes > 3)
      return In.abandon(Clause.loc(), compose("'{}' has {} axes", Clause.Text, Axes),
                        "give one, two or three");
    Counts.resize(3, 1);
    if (Clause.is("grid"))
      Draft.Grid = B.context().copy<const Expr *>(Extents);
    else
      Draft.Workgroup = {Counts[0], Counts[1], Counts[2]};
  }
}

/// Notes where each parameter begins, because a shape may use one that comes later.
void Parser::findParameters() {
  const size_t Start = In.position();
  unsigned Brackets = 0;
  for (size_t Begin = Start; !In.atEnd() && !In.peek().is("{");) {
    const Token Next = In.take();
    if (Next.is("(") || Next.is("["))
      ++Brackets;
    else if ((Next.is(")") || Next.is("]")) && Brackets-- == 0)
      break;
    if (Brackets > 0)
      continue;
    if (Next.is(","))
      Begin = In.position();
    else if (In.peek().is(":") && (Parameters.empty() || Parameters.back().Begin != Begin)) {
      ParameterIndices.try_emplace(Next.value(), Parameters.size());
      Parameters.push_back({Next, Begin});
    }
  }
  In.moveTo(Start);
}

void Parser::parseParameters(Routine &Draft) {
  In.expect("(", "before the parameters");
  findParameters();
  SmallVector<const Decl *> Params;
  size_t Count = 0;
  In.parseList(")", [&] {
    if (Count == Parameters.size() || Parameters[Count].Begin != In.position())
      return In.unexpected("a parameter such as 'in x: f32[n]' or 'scale: f32'");
    Deferred &Param = Parameters[Count++];
    const bool IsSupplied = !In.peek().is("let");
    const Meaning Is = requireParameter(Param, Param.Name);
    const SmallVector<const Decl *, 1> Leaves = declsOf(Is);
    if (In.isStuck() || Leaves.empty())
      return In.abandon();
    llvm::append_range(Params, Leaves);
    if (const auto *Whole = std::get_if<Term>(&Is); IsSupplied)
      Written.Params.push_back(Whole ? Field{B.context().copy(Param.Name.value()), typeOf(*Whole)}
                                     : Field{Leaves[0]->Name, Leaves[0]->Ty});
    In.moveTo(Param.End);
  });
  Draft.Params = B.context().copy<const Decl *>(Params);
  Draft.Sizes = B.context().copy<const Variable *>(Sizes);
  Parameters.clear();
  ParameterIndices.clear();
  Sizes.clear();
}

Meaning Parser::requireParameter(Deferred &Param, const Token &Use) {
  if (Param.State == Deferred::Parsing)
    reportCycle(Param, Use);
  if (Param.State != Deferred::Waiting)
    return Param.Result;

  const Nesting Level(*this);
  const llvm::SaveAndRestore NotInShape(DeclaresSizes, false);
  const size_t Resume = In.position();
  In.moveTo(Param.Begin);
  Param.State = Deferred::Parsing;
  Param.Result = parseParameter();
  Param.State = Deferred::Done;
  Param.End = In.position();
  In.moveTo(Resume);
  bind(Param.Name, Param.Result);
  return Param.Result;
}

static ArrayRef<StringRef> parameterKinds() {
  return spellings<BufferKind>().take_front(static_cast<size_t>(BufferKind::Shared));
}

Meaning Parser::parseParameter() {
  const Token First = In.peek();
  Buffer Draft("", Type::Invalid, BufferKind::In);
  parseBufferAttributes(Draft);
  if (In.peek().is("let") || In.peek(1).is(":"))
    return parseScalar(First);

  const Token Keyword = In.expect(Token::Name, "'in', 'out', 'inout', 'uniform' or 'push'");
  const ArrayRef<StringRef> Kinds = parameterKinds();
  if (!llvm::is_contained(Kinds, Keyword.Text))
    In.abandon(Keyword.loc(), compose("'{}' is not a kind of parameter", Keyword.Text),
               In.explainForeign(In.position() - 1)
                   .value_or(suggest(Keyword.Text, Kinds, "use " + quotedList(Kinds))));
  Draft.Role = fromSpelling<BufferKind>(Keyword.Text).value_or(BufferKind::In);
  DeclaresSizes = true;
  return parseBuffer(Draft);
}

Meaning Parser::parseScalar(const Token &First) {
  const bool IsDerived = In.consume("let");
  const Token Name = In.expect(Token::Name, "the name of a parameter");
  const std::string Spelt = Name.value();
  In.expect(":", "after the name of the parameter");
  if (llvm::is_contained(parameterKinds(), In.peek().Text) && In.peek(1).What == Token::Name)
    In.abandon(In.peek().loc(), compose("'{}' goes before the name", In.peek().Text),
               compose("write '{} {}: {}[n]'", In.peek().Text, Name.Text, In.peek(1).Text));
  const VariableKind Given = InFunction ? VariableKind::Argument : VariableKind::Scalar;
  const SourceType Ty = IsDerived ? parseType() : parseSourceType();
  if (In.peek().is("["))
    In.abandon(Name.loc(), compose("buffer '{}' has no direction", Spelt),
               "put 'in', 'out' or 'inout' before its name");
  if (First.is("@"))
    In.abandon(First.loc(),
               compose("'{}' is a scalar, which has no binding or other attribute", Spelt),
               compose("remove it, or make a buffer, as in 'uniform {}: {}[1]'", Name.Text, Ty));
  std::optional<Term> Init;
  if (In.consume("=")) {
    Init = coerce(parseValue(), Ty, "the default");
    if (!IsDerived)
      Init = requireConstant(*Init, "a default");
  }
  return declareLeaves(Name, Ty, Init, [&](StringRef Leaf, Type Part, const Expr *Value) {
    Variable Draft(Leaf, Part, IsDerived ? VariableKind::Derived : Given, Name.loc());
    Draft.Init = Value;
    return B.declare(Draft);
  });
}

Meaning Parser::declareBuffers(const Token &Name, SourceType Element,
                               const std::optional<Term> &Start, Buffer Draft) {
  Draft.Loc = Name.loc();
  return declareLeaves(Name, Element, Start, [&](StringRef Leaf, Type Part, const Expr *Value) {
    Draft.Name = Leaf;
    Draft.Ty = Part;
    Draft.Start = Value;
    const Buffer *Declared = B.declare(Draft);
    // The other leaves take the slots that follow.
    Draft.Binding.reset();
    return Declared;
  });
}

Meaning Parser::parseBuffer(Buffer Draft) {
  const Token Name = In.expect(Token::Name, "the name of the buffer");
  const std::string Spelt = Name.value();
  In.expect(":", "after the name of the buffer");
  const SourceType Element = parseSourceType();
  if (!In.consume("["))
    In.abandon(Name.loc(), compose("buffer '{}' has no shape", Spelt),
               compose("write one after the type, as in '{}[n]'", Element));
  Draft.IsList = In.consume("..");
  ExprList Shape;
  In.parseList("]", [&] { Shape.push_back(parseExtent()); });
  if (In.peek().is("["))
    In.abandon(In.peek().loc(), "a shape has one pair of brackets",
               compose("write '{}[rows, columns]'", Element));
  Draft.Shape = Shape;
  std::optional<Term> Start;
  if (In.consume("=")) {
    const llvm::SaveAndRestore NoLoops(AllowsReduce, false);
    const llvm::SaveAndRestore NotInShape(DeclaresSizes, false);
    Start = requireConstant(coerce(parseValue(), Element, "the start"), "a start");
  }
  return declareBuffers(Name, Element, Start, Draft);
}

/// An extent that needs no size or scalar becomes a literal.
const Expr *Parser::parseExtent() {
  const llvm::SaveAndRestore NoLoops(AllowsReduce, false);
  const Expr *Extent = parseExpr(Type::U32);
  if (!spend(Extent->summary().Size, Extent->loc()))
    return invalid(Extent->loc());
  bool IsConstant = isHostExpr(Extent);
  if (IsConstant)
    forEachExpr(Extent,
                [&](const Expr *E) { IsConstant &= !isa<RefExpr, LengthExpr, BuiltinExpr>(E); });
  if (!IsConstant || !Extent->type().isInteger())
    return Extent;
  if (!verifyHostExpr(Extent, Extent->type(), "an extent", Diags))
    return invalid(Extent->loc());

  Expected<Value> Count = evaluateOnHost(B.at(Extent->loc()).cast(Type::U32, Extent),
                                         [](const Decl *) { return Value(); });
  if (Count)
    return B.literal(*Count);
  Diags.error(Extent->loc(), "this extent {}", toString(Count.takeError()))
      .fix("use a number from 0 to {}", UINT32_MAX);
  return invalid(Extent->loc());
}

std::optional<uint32_t> Parser::parseCount(StringRef What) {
  const Expr *Count = parseExtent();
  if (const std::optional<Int128> Number = asInteger(Count))
    return static_cast<uint32_t>(*Number);
  if (Count->type() != Type::Invalid)
    Diags.error(Count->loc(), "{} must be a constant integer", What)
        .fix("use a literal or a 'const', which -D can change");
  return std::nullopt;
}

} // namespace vyre::text
