// Expressions. Each keeps all of its children in operands(), so a walk needs no case per kind.

#ifndef VYRE_IR_EXPR_H
#define VYRE_IR_EXPR_H

#include "vyre/IR/Decl.h"
#include "vyre/IR/Node.h"
#include "vyre/IR/Ops.h"
#include "vyre/IR/Value.h"

#include <cstdint>
#include <optional>

namespace vyre {

struct Function;

enum class ExprKind : uint8_t {
  Literal,
  Ref,
  Builtin,
  Length,
  Op,
  Cast,
  Bitcast,
  Vector,
  Lane,
  Load,
  Atomic,
  Call,
  Opaque,
};

class Expr : public Node {
public:
  ExprKind kind() const { return Kind; }
  Type type() const { return Ty; }

protected:
  Expr(ExprKind Kind, Type Ty) : Kind(Kind), Ty(Ty) {}

private:
  ExprKind Kind;
  Type Ty;
};

template <ExprKind TheKind>
class ExprOfKind : public Expr {
public:
  explicit ExprOfKind(Type Ty) : Expr(TheKind, Ty) {}
  static bool classof(const Expr *E) { return E->kind() == TheKind; }
};

/// A scalar constant. A NaN is always its type's quiet NaN.
class LiteralExpr : public ExprOfKind<ExprKind::Literal> {
public:
  explicit LiteralExpr(Value Constant) : ExprOfKind(Constant.type()), Constant(Constant) {}
  Value value() const { return Constant; }

private:
  Value Constant;
};

/// The value of a variable or, as an argument of a call, a buffer.
class RefExpr : public ExprOfKind<ExprKind::Ref> {
public:
  explicit RefExpr(const Decl *Target) : ExprOfKind(Target->Ty), Target(Target) {}
  const Decl *decl() const { return Target; }

private:
  const Decl *Target;
};

class BuiltinExpr : public ExprOfKind<ExprKind::Builtin> {
public:
  BuiltinExpr(Builtin Id, unsigned Axis) : ExprOfKind(Type::U32), Id(Id), Axis(Axis) {}
  Builtin id() const { return Id; }
  unsigned axis() const { return Axis; }

private:
  Builtin Id;
  unsigned Axis;
};

/// `len(buffer)`: the flat number of elements.
class LengthExpr : public ExprOfKind<ExprKind::Length> {
public:
  explicit LengthExpr(const Buffer *Target) : ExprOfKind(Type::U32), Target(Target) {}
  const Buffer *buffer() const { return Target; }

private:
  const Buffer *Target;
};

/// Any operator of the table.
class OpExpr : public ExprOfKind<ExprKind::Op> {
public:
  OpExpr(Op Id, Type Result) : ExprOfKind(Result), Id(Id) {}
  Op op() const { return Id; }
  const OpInfo &info() const { return infoOf(Id); }
  /// The type T of the operator's signature.
  Type operandType() const { return operand(info().typedOperand())->type(); }

private:
  Op Id;
};

/// `f32(x)` converts the number; `bitcast<f32>(x)` keeps the bits.
using CastExpr = ExprOfKind<ExprKind::Cast>;
using BitcastExpr = ExprOfKind<ExprKind::Bitcast>;
/// `vec4<f32>(a, b, c, d)`, or `vec4<f32>(a)` for one value in every lane.
using VectorExpr = ExprOfKind<ExprKind::Vector>;

class LaneExpr : public ExprOfKind<ExprKind::Lane> {
public:
  LaneExpr(Type Result, unsigned Index) : ExprOfKind(Result), Index(Index) {}
  unsigned lane() const { return Index; }

private:
  unsigned Index;
};

/// The operands are one index per dimension, or one into the flat buffer.
class LoadExpr : public ExprOfKind<ExprKind::Load> {
public:
  explicit LoadExpr(Access Place) : ExprOfKind(Place.type()), Place(Place) {}
  const Access &access() const { return Place; }
  ArrayRef<const Expr *> indices() const { return operands(); }

private:
  Access Place;
};

/// Gives the old value of the element. The operands are the indices, then the values.
class AtomicExpr : public ExprOfKind<ExprKind::Atomic> {
public:
  AtomicExpr(AtomicOp Id, Access Place, Ordering Order)
      : ExprOfKind(Place.type()), Id(Id), Order(Order), Place(Place) {}
  Ordering ordering() const { return Order; }
  AtomicOp op() const { return Id; }
  const Access &access() const { return Place; }
  ArrayRef<const Expr *> indices() const { return operands().drop_back(operandCount(Id)); }
  ArrayRef<const Expr *> values() const { return operands().take_back(operandCount(Id)); }

private:
  AtomicOp Id;
  Ordering Order;
  Access Place;
};

class CallExpr : public ExprOfKind<ExprKind::Call> {
public:
  CallExpr(const Function *Callee, Type Result) : ExprOfKind(Result), Callee(Callee) {}
  const Function *callee() const { return Callee; }

private:
  const Function *Callee;
};

/// A node of unknown meaning, or a call of an operation that the program does not carry. Formats
/// and passes keep it, and nothing runs it. Its operands are values or whole buffers, and without a
/// result it is a statement.
class OpaqueExpr : public ExprOfKind<ExprKind::Opaque> {
public:
  OpaqueExpr(Type Result, StringRef Name, std::optional<StringRef> Payload)
      : ExprOfKind(Result), Name(Name), Payload(Payload) {}
  /// The kind of node, or the operation that is called.
  StringRef name() const { return Name; }
  /// Bytes as hex digits. A call has none.
  std::optional<StringRef> payload() const { return Payload; }
  bool isCall() const { return !Payload; }

private:
  StringRef Name;
  std::optional<StringRef> Payload;
};

/// Small matchers. Each gives nothing where the expression has another form.
inline std::optional<Value> asLiteral(const Expr *E) {
  const auto *Literal = dyn_cast<LiteralExpr>(E);
  return Literal ? std::optional(Literal->value()) : std::nullopt;
}

inline std::optional<Int128> asInteger(const Expr *E) {
  const std::optional<Value> Constant = asLiteral(E);
  return Constant && E->type().isInteger() ? std::optional(Constant->asInteger()) : std::nullopt;
}

inline const OpExpr *asOp(const Expr *E, Op Id) {
  const auto *Operation = dyn_cast<OpExpr>(E);
  return Operation && Operation->op() == Id ? Operation : nullptr;
}

inline const Variable *asVariable(const Expr *E) {
  const auto *Ref = dyn_cast<RefExpr>(E);
  return Ref ? dyn_cast<Variable>(Ref->decl()) : nullptr;
}

inline const Buffer *asBuffer(const Expr *E) {
  const auto *Ref = dyn_cast<RefExpr>(E);
  return Ref ? dyn_cast<Buffer>(Ref->decl()) : nullptr;
}

} // namespace vyre

#endif // VYRE_IR_EXPR_H
