// Constant arrays. A constant index gives the element itself, and any other calls a function that
// finds it by binary search, so the program needs no memory for them:
//   fn `W[u32]`(i: u32) -> u32 { return select(i < 2, select(i < 1, 1, 10), 0); }

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre::text {

void Parser::parseTableRow(TableLiteral &Parsed, size_t Axis) {
  const Nesting Level(*this);
  const Location Loc = In.peek().loc();
  In.expect("[", "before the elements");
  uint32_t Count = 0;
  const bool IsFirst = Parsed.Elements.empty();
  if (IsFirst)
    Parsed.Shape.push_back(0);
  const bool HasRows = IsFirst ? In.peek().is("[") : Axis + 1 < Parsed.Shape.size();
  In.parseList("]", [&] {
    if (HasRows)
      parseTableRow(Parsed, Axis + 1);
    else
      Parsed.Elements.push_back(parseValue());
    if (++Count == 1 && In.peek().is(";"))
      In.abandon(In.peek().loc(), "an array lists all its elements", "separate them with ','");
  });
  if (Count == 0)
    In.abandon(Loc, "this array is empty", "give it an element");
  else if (IsFirst)
    Parsed.Shape[Axis] = Count;
  else if (Count != Parsed.Shape[Axis])
    In.abandon(Loc,
               compose("this row has {}, but the first has {}", countOf(Count, "element"),
                       Parsed.Shape[Axis]),
               "give all rows one length");
}

static SourceType commonTypeOf(ArrayRef<Term> Elements) {
  return Elements.front().Parts ? typeOf(Elements.front()) : Terms::commonType(Elements);
}

static std::string spellShape(ArrayRef<uint32_t> Shape) {
  const auto Spelt = llvm::map_range(Shape, [](uint32_t Extent) { return std::to_string(Extent); });
  return compose("[{}]", llvm::join(llvm::to_vector(Spelt), ", "));
}

/// What follows `const NAME` or `const NAME: TYPE`.
Meaning Parser::parseTable(const Token &Name, std::optional<SourceType> Element,
                           bool IsOverridable) {
  SmallVector<uint32_t> Shape;
  if (In.consume("["))
    In.parseList("]", [&] {
      const std::optional<uint32_t> Extent = parseCount("an extent of a constant array");
      if (!Extent)
        In.abandon();
      Shape.push_back(Extent.value_or(0));
    });
  In.expect("=", "after the name of the constant");
  TableLiteral Parsed;
  Location Loc = In.peek().loc();
  parseTableRow(Parsed, 0);
  In.expect(";", "after the constant");
  if (In.isStuck())
    return {};
  const SourceType Ty = Element.value_or(commonTypeOf(Parsed.Elements));
  bool IsSound = true;
  if (IsOverridable)
    parseOverride(Name, [&](Parser &Override) {
      Parsed = {};
      Loc = Override.In.peek().loc();
      Override.parseTableRow(Parsed, 0);
      IsSound = !Override.In.isStuck();
    });
  if (!IsSound)
    return {};

  // A flat list fills any shape of its length.
  uint64_t Length = 1;
  for (const uint32_t Extent : Shape)
    Length = llvm::SaturatingMultiply<uint64_t>(Length, Extent);
  if (Shape.empty()) {
    Shape = Parsed.Shape;
  } else if (Shape != Parsed.Shape && (Parsed.Shape.size() > 1 || Length != Parsed.Shape[0])) {
    Diags
        .error(Loc, "'{}' has the shape {}, but its value has {}", Name.value(), spellShape(Shape),
               spellShape(Parsed.Shape))
        .fix("make them agree, or write '[]' to take the shape of the value");
    return {};
  }
  return declareTable(Name, Ty, Shape, Parsed.Elements);
}

Meaning Parser::declareTable(const Token &Name, SourceType Ty, ArrayRef<uint32_t> Shape,
                             MutableArrayRef<Term> Elements) {
  for (Term &Next : Elements) {
    const std::string What = compose("an element of '{}'", Name.value());
    Next = requireConstant(coerceExactly(Next, Ty, What), What);
    if (!typeOf(Next).isValid())
      return {};
  }
  const auto Extents =
      llvm::map_to_vector(Shape, [&](uint32_t Extent) { return B.at(Name.loc()).u32(Extent); });
  size_t NextLeaf = 0;
  return declareLeaves(Name, Ty, std::nullopt, [&](StringRef Spelt, Type Part, const Expr *) {
    const auto Column = llvm::map_to_vector(
        Elements, [&](const Term &Whole) { return leavesOf(Whole)[NextLeaf].Typed; });
    ++NextLeaf;
    const Buffer *Declared = B.declare(Buffer(Spelt, Part, BufferKind::In, Extents, Name.loc()));
    File.Tables[Declared] = {B.context().copy<const Expr *>(Column)};
    return Declared;
  });
}

namespace {

class ReaderBuilder {
public:
  ReaderBuilder(const Buffer *Array, ArrayRef<const Expr *> Elements, Builder &B, Terms &Typing)
      : Array(Array), Elements(Elements), B(B), Typing(Typing) {}

  Block build(ArrayRef<const Decl *> Indices) {
    return B.block([&] {
      const Expr *Inside = nullptr;
      for (auto [Param, Extent] : llvm::zip(Indices, extentsFor(*Array, Indices.size()))) {
        const Expr *Own = B.ref(Param);
        const Expr *Fits = B.op(Op::Lt, Own, B.constant(Param->Ty, Extent));
        Inside = Inside ? B.op(Op::And, Inside, Fits) : Fits;
        Index =
            Index ? B.op(Op::Add, B.op(Op::Mul, Index, B.constant(Param->Ty, Extent)), Own) : Own;
      }
      Index = B.once("flat", Index);
      const Expr *Zero = B.constant(Array->Ty, 0);
      if (Elements.size() <= MostSelected)
        return B.ret(select(Inside, selectAmong(0, Elements.size()), Zero));
      const Variable *Found = B.var("element", Zero);
      B.ifThen(Inside, [&] { branchAmong(Found, 0, Elements.size()); });
      B.ret(B.ref(Found));
    });
  }

  /// What each index is held against.
  static SmallVector<Int128> extentsFor(const Buffer &Array, size_t Indices) {
    if (Indices == 1)
      return {Array.constantLength().value_or(0)};
    return llvm::map_to_vector(Array.Shape, [](const Expr *E) { return asInteger(E).value_or(0); });
  }

private:
  /// Selects evaluate both arms, so a longer array branches first. This covers a 5 by 5 stencil,
  /// whose loops then hold no control flow.
  static constexpr size_t MostSelected = 32;

  const Expr *select(const Expr *Condition, const Expr *IfTrue, const Expr *IfFalse) {
    return Typing.apply(Op::Select, {Condition, IfTrue, IfFalse}, Array->Loc).Typed;
  }

  const Expr *isBelow(size_t Position) {
    return B.op(Op::Lt, Index, B.constant(Index->type(), Position));
  }

  const Expr *selectAmong(size_t Begin, size_t End) {
    const size_t Middle = (Begin + End) / 2;
    if (Middle == Begin)
      return Elements[Begin];
    return select(isBelow(Middle), selectAmong(Begin, Middle), selectAmong(Middle, End));
  }

  void branchAmong(const Variable *Found, size_t Begin, size_t End) {
    const size_t Middle = (Begin + End) / 2;
    if (End - Begin <= MostSelected / 4)
      return B.assign(Found, selectAmong(Begin, End));
    const Block Lower = B.block([&] { branchAmong(Found, Begin, Middle); });
    const Block Upper = B.block([&] { branchAmong(Found, Middle, End); });
    B.ifElse(isBelow(Middle), Lower, Upper);
  }

  const Buffer *Array;
  ArrayRef<const Expr *> Elements;
  Builder &B;
  Terms &Typing;
  const Expr *Index = nullptr;
};

} // namespace

const Function *Parser::readerOf(const Buffer *Array, size_t Indices, Type IndexType) {
  Table &Contents = File.Tables.at(Array);
  const Function *&Reader = Contents.Readers[{Indices, IndexType.bits()}];
  if (Reader)
    return Reader;
  B.at(Array->Loc);
  SmallVector<const Decl *> Params;
  for (size_t Axis = 0; Axis < Indices; ++Axis)
    Params.push_back(B.variable(compose("index{}", Axis), IndexType, VariableKind::Argument));
  const SmallVector<std::string> Types(Indices, toString(IndexType));
  std::string Name = compose("{}[{}]", Array->Name, llvm::join(Types, ","));
  if (const unsigned Count = ++File.ReaderNames[Name]; Count > 1)
    Name += compose("_{}", Count);

  Function Draft;
  Draft.Name = Name;
  Draft.Loc = Array->Loc;
  Draft.IsStrict = isStrict();
  Draft.Params = Params;
  Draft.Result = Array->Ty;
  Draft.Body = ReaderBuilder(Array, Contents.Elements, B, Typing).build(Params);
  spend(summarize(Draft.Body).Size, Array->Loc);
  return Reader = File.Result.Functions.emplace_back(B.finish(Draft));
}

const Expr *Parser::readTable(const Buffer *Array, ExprList Indices, Location Loc) {
  if (Indices.size() != 1 && Indices.size() != Array->Shape.size()) {
    Diags
        .error(Loc, "'{}' has {}, but is given {} indices", Array->Name,
               countOf(Array->Shape.size(), "dimension"), Indices.size())
        .fix("give one for each dimension, or one into the flat array");
    return invalid(Loc);
  }
  Type IndexType = Type::U32;
  std::optional<Int128> Flat = 0;
  bool IsInside = true;
  for (auto [Index, Extent] :
       llvm::zip(Indices, ReaderBuilder::extentsFor(*Array, Indices.size()))) {
    const Type Given = Index->type();
    if (!Given.isInteger() || Given.isVector()) {
      if (Given != Type::Invalid)
        Diags.error(Index->loc(), "an index must be an integer, not {}", Given)
            .fix("convert it with u32(...)");
      return invalid(Loc);
    }
    IndexType = Given.bits() > IndexType.bits() ? Type::U64 : IndexType;
    if (!AllowsReduce)
      Index = requireConstant(Index, "outside a body, an index of a constant array").Typed;
    const std::optional<Int128> Place = asInteger(Index);
    if (Index->type() == Type::Invalid)
      return invalid(Loc);
    IsInside &= Place.value_or(0) >= 0 && Place.value_or(0) < Extent;
    Flat = Flat && Place ? std::optional(IsInside ? *Flat * Extent + *Place : 0) : std::nullopt;
  }
  if (Flat && !IsInside)
    return B.at(Loc).constant(Array->Ty, 0);
  if (Flat) {
    const Expr *Element = File.Tables.at(Array).Elements[static_cast<size_t>(*Flat)];
    return isa<LiteralExpr>(Element) ? B.at(Loc).literal(cast<LiteralExpr>(Element)->value())
                                     : Element;
  }
  // A negative index becomes one past every extent.
  for (const Expr *&Index : Indices)
    Index = Index->type() == IndexType ? Index : B.at(Index->loc()).cast(IndexType, Index);
  const Function *Reader = readerOf(Array, Indices.size(), IndexType);
  return B.at(Loc).call(Reader, Indices);
}

const Expr *Parser::passTable(const Expr *Argument, bool IsReadAsBuffer) {
  const auto Contents = File.Tables.find(asBuffer(Argument));
  if (Contents == File.Tables.end())
    return Argument;
  if (!IsReadAsBuffer)
    Diags.error(Argument->loc(), "'{}' is a constant array", Contents->first->Name)
        .fix("take an element, or pass it for an 'in' buffer");
  if (!IsReadAsBuffer || !spend(Contents->second.Elements.size(), Argument->loc()))
    return invalid(Argument->loc());
  Buffer Draft = *Contents->first;
  Draft.Role = InPipeline ? BufferKind::Temp : BufferKind::Local;
  const Buffer *Copy = B.at(Argument->loc()).declare(Draft);
  B.allocate(Copy);
  for (auto [Index, Element] : llvm::enumerate(Contents->second.Elements))
    B.store({Copy}, B.u32(Index), Element);
  return B.ref(Copy);
}

} // namespace vyre::text
