// The expressions among the steps.

#include "Host.h"

#include "vyre/Format/Text.h"
#include "vyre/IR/Evaluate.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <array>
#include <cmath>

namespace vyre {

/// The largest element is a `vec4<f64>`.
using ElementBytes = std::array<std::byte, 32>;

static bool isNan(Value Number) { return Number.type().isFloat() && std::isnan(Number.asDouble()); }

Expected<Value> Host::evaluate(const Expr *E, unsigned Lane) {
  if (const auto *Picked = dyn_cast<LaneExpr>(E))
    return evaluate(E->operand(0), Picked->lane());
  if (isa<VectorExpr>(E))
    return evaluate(E->operand(E->operands().size() == 1 ? 0 : Lane));
  if (const auto *Load = dyn_cast<LoadExpr>(E))
    return load(Load, Lane);
  if (const Variable *Read = asVariable(E))
    return Read->Ty.isVector() ? Lanes.at(Read)[Lane] : Values.get(Read);
  if (const auto *Length =
          dyn_cast<LengthExpr>(isa<CastExpr>(E) && E->type().bits() == 64 ? E->operand(0) : E))
    return evaluateLength(E, Length->buffer());
  if (E->operands().empty())
    return Values.evaluate(E);

  const auto *Operation = dyn_cast<OpExpr>(E);
  const Expr *const NanBefore = FirstNan;
  SmallVector<Value, 3> Operands;
  for (const Expr *Operand : E->operands()) {
    VYRE_TRY(Operands.emplace_back(), evaluate(Operand, Lane));
    if (Operation && Operation->info().Traits == OpTraits::ShortCircuit &&
        Operands.back().asBool() == (Operation->op() == Op::LogicalOr))
      return Operands.back();
  }
  if (!Operation)
    return isa<CastExpr>(E) ? convert(Operands[0], E->type().scalar())
                            : Value::fromBits(E->type().scalar(), Operands[0].bits());
  const Value Result = vyre::evaluate(Operation->op(), Operands);
  // As in a kernel, a NaN that is only tested, or is not selected, does not count.
  if (!isNan(Result) && llvm::is_contained({Op::Select, Op::IsNan, Op::IsFinite}, Operation->op()))
    FirstNan = NanBefore;
  else if (!FirstNan && isNan(Result) && llvm::none_of(Operands, isNan))
    FirstNan = E;
  return Result;
}

/// `len(x)`, or a cast of it to 64 bits, which keeps the whole length of a file.
Expected<Value> Host::evaluateLength(const Expr *E, const Buffer *Memory) const {
  if (E->type() == Type::U32 && lengthOf(Memory) > UINT32_MAX)
    return cannotRun("'{}' has {} elements, which does not fit u32; write 'u64(len({}))', and "
                     "stream the file in a pipeline",
                     Memory->Name, lengthOf(Memory), Memory->Name);
  return Value::fromInteger(E->type(), lengthOf(Memory));
}

Expected<std::optional<uint64_t>> Host::locate(const Buffer *Memory,
                                               ArrayRef<const Expr *> Indices) {
  uint64_t Position = 0;
  for (const auto [Axis, Index] : llvm::enumerate(Indices)) {
    VYRE_TRY(const Value Given, evaluate(Index));
    const uint64_t Extent = Indices.size() == 1 ? lengthOf(Memory)
                            : Shapes.contains(Memory)
                                ? Shapes.at(Memory)[Axis]
                                : static_cast<uint64_t>(asInteger(Memory->Shape[Axis]).value_or(0));
    if (Given.asInteger() < 0 || Given.asInteger() >= Extent)
      return std::nullopt;
    Position = Position * Extent + Given.bits();
  }
  return Position;
}

Expected<Value> Host::load(const LoadExpr *E, unsigned Lane) {
  const Buffer *Source = E->access().Target;
  const Type Scalar = Source->Ty.scalar();
  VYRE_TRY(const std::optional<uint64_t> Position, locate(Source, E->indices()));
  if (!Position)
    return Value::fromBits(Scalar, 0);
  const uint64_t Flat = *Position * Source->Ty.lanes() + Lane;
  if (Source->Role == BufferKind::Push)
    return Lanes.at(Source)[Flat];
  ElementBytes Bytes = {};
  VYRE_CHECK(read(Source, Flat * Scalar.bytes(), {Bytes.data(), Scalar.bytes()}));
  return Value::load(Scalar, Bytes.data());
}

Error Host::store(const StoreStmt *S) {
  const Type Element = S->access().type();
  VYRE_TRY(const std::optional<uint64_t> Position, locate(S->access().Target, S->indices()));
  ElementBytes Bytes = {};
  for (size_t Lane = 0; Lane < Element.lanes(); ++Lane) {
    VYRE_TRY(const Value Stored, evaluate(S->value(), Lane));
    Stored.store(&Bytes[Lane * Element.scalar().bytes()]);
  }
  if (!Position)
    return Error::success();
  return write(S->access().Target, *Position * Element.bytes(), {Bytes.data(), Element.bytes()});
}

Error Host::assign(const Variable *Target, const Expr *E) {
  SmallVector<Value, 4> Result;
  for (unsigned Lane = 0; Lane < Target->Ty.lanes(); ++Lane) {
    VYRE_TRY(Result.emplace_back(), evaluate(E, Lane));
  }
  if (Target->Ty.isVector())
    Lanes[Target] = Result;
  else
    Values.set(Target, Result[0]);
  return Error::success();
}

Expected<Value> Host::evaluateExactly(const Expr *E) const {
  Expected<Value> Result = Values.evaluate(E);
  return Result ? std::move(Result) : explain(E, Result.takeError());
}

Expected<uint32_t> Host::evaluateCount(const Expr *E) const {
  Expected<uint32_t> Count = Values.evaluateCount(E);
  return Count ? std::move(Count) : explain(E, Count.takeError());
}

/// What the compiler adds can grow too large, but is never negative and never divides by zero. So
/// only in those cases is the expression one that the user wrote and would recognise.
Error Host::explain(const Expr *E, Error Cause) const {
  const FailureReport Why = takeFailure(std::move(Cause));
  SmallVector<std::string> Facts;
  for (const Decl *Named : Plan.Interface->inputs())
    if (isa<Variable>(Named) && Named->Ty.isInteger() && Values.knows(Named))
      Facts.push_back(compose("{} = {}", Named->Name, Values.get(Named)));
  const std::string Given = Facts.empty() ? "" : compose(" ({})", llvm::join(Facts, ", "));
  if (Why.Code == ExitCode::BadInput)
    return badInput("cannot compute a grid or a size of '{}': '{}' {}{}; use other sizes",
                    Plan.Interface->Name, E, Why.Message, Given);
  return cannotRun(
      "a grid of '{}' is too large{}: an axis has at most {} invocations, and a launch "
      "as many workgroups; use smaller sizes, or loop in the kernel",
      Plan.Interface->Name, Given, UINT32_MAX);
}

} // namespace vyre
