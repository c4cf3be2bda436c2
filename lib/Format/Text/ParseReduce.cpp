// The syntax and the types of `reduce`.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <array>

namespace vyre::text {

static std::optional<Op> reducingOperator(const Token &Written) {
  for (const Op Id : {Op::Add, Op::Mul, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor})
    if (Written.is(infoOf(Id).Symbol.empty() ? infoOf(Id).Name : infoOf(Id).Symbol))
      return Id;
  return std::nullopt;
}

Block Parser::parseBody() {
  const llvm::SaveAndRestore Inside(AllowsReduce, true);
  const Block Body = parseBlock();
  return In.isStuck() ? Body : Pending.expand(Body, B);
}

bool Parser::startsReduce() const {
  if (!In.peek().is("reduce") || !In.peek(1).is("("))
    return false;
  // No call has `j in` or `j:` for an argument, so a function of this name can stand beside it.
  return (!Own.Functions.contains("reduce") && !Own.Types.contains("reduce")) ||
         (In.peek(3).is(",") && (In.peek(5).is("in") || In.peek(5).is(":")));
}

const Expr *Parser::parseReduce() {
  const Location Loc = In.take().loc();
  In.take();
  if (!AllowsReduce)
    In.abandon(Loc, "'reduce' is a loop, so it cannot stand in a constant, a shape or a grid",
               "compute it with 'let' in a body; a pipeline can pass the result on as a size");
  const Token Operator = In.peek();
  const std::optional<Op> Combine = reducingOperator(Operator);
  if (!Combine) {
    In.abandon(Operator.loc(), "'reduce' starts with one of + * min max & | ^",
               "write it as in 'reduce(+, j in 0..n, x[j])'");
    return invalid(Loc);
  }
  In.take();
  In.expect(",", "after the operator");
  const Scope Loop(*this);
  const CountedRange Range =
      parseRange("the name of the counter, as in 'reduce(+, j in 0..n, x[j])'");
  In.expect(",", "and the term after the range");
  const Expr *Element = Typing.resolve(parseTerm());
  In.consume(",");
  In.expect(")", "after the term");
  if (In.isStuck() || !checkReduceRange(Range) || Element->type() == Type::Invalid)
    return invalid(Loc);

  const Type T = Element->type();
  if (const Domain Allowed = infoOf(*Combine).Operands; !T.isValue() || !contains(Allowed, T)) {
    Diags.error(Element->loc(), "'reduce' with '{}' takes {}, not {}", Operator.Text, Allowed, T)
        .fix("{}", T.isBool() ? "count with 'u32(...)', or use '&' for all and '|' for any"
                              : "convert the term, or choose another operator");
    return invalid(Loc);
  }
  return Pending.addReduction(*Combine, Range, Element, B.at(Loc));
}

/// The verifier would find these faults too, but again in each expression made from the bounds.
bool Parser::checkReduceRange(const CountedRange &Range) {
  const Type Counted = Range.Counter->Ty;
  if (Counted == Type::Invalid)
    return false;
  if (!Counted.isInteger() || Counted.isVector() || Counted.bits() > 32) {
    Diags
        .error(Range.Counter->Loc,
               "the counter is {}, but 'reduce' counts in an integer of at most 32 bits", Counted)
        .fix("convert the bounds with 'u32(...)' or 'i32(...)'");
    return false;
  }
  return llvm::all_of(std::array{Range.Begin, Range.End, Range.Step}, [&](const Expr *Bound) {
    if (Bound->type() != Counted && Bound->type() != Type::Invalid)
      Diags.error(Bound->loc(), "this is {}, but the counter is {}", Bound->type(), Counted)
          .fix("convert it with {}(...)", Counted);
    return Bound->type() == Counted;
  });
}

} // namespace vyre::text
