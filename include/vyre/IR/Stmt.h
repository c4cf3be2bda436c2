// Statements. Each keeps its expressions in operands() and its bodies in blocks().

#ifndef VYRE_IR_STMT_H
#define VYRE_IR_STMT_H

#include "vyre/IR/Expr.h"
#include "vyre/IR/Intrinsics.h"

#include <cstdint>

namespace vyre {

class Stmt;

/// Statements in order, and the scope of what they declare.
using Block = ArrayRef<const Stmt *>;

Summary summarize(Block Body);

enum class StmtKind : uint8_t {
  Let,
  Declare,
  Assign,
  Store,
  Eval,
  If,
  For,
  While,
  Block,
  Break,
  Continue,
  Return,
  Barrier,
  Intrinsic,
  Launch,
};

class Stmt : public Node {
public:
  StmtKind kind() const { return Kind; }
  ArrayRef<Block> blocks() const { return Blocks; }
  bool isLoop() const { return Kind == StmtKind::For || Kind == StmtKind::While; }

protected:
  explicit Stmt(StmtKind Kind) : Kind(Kind) {}

private:
  friend class Builder;

  StmtKind Kind;
  ArrayRef<Block> Blocks;
};

template <StmtKind TheKind>
class StmtOfKind : public Stmt {
public:
  StmtOfKind() : Stmt(TheKind) {}
  static bool classof(const Stmt *S) { return S->kind() == TheKind; }
};

/// `let` or `var`, as the variable's role says.
class LetStmt : public StmtOfKind<StmtKind::Let> {
public:
  explicit LetStmt(const Variable *Declared) : Declared(Declared) {}
  const Variable *variable() const { return Declared; }
  const Expr *value() const { return operand(0); }

private:
  const Variable *Declared;
};

/// `shared`, which is zero when the workgroup starts, or `local` or `temp`, which this statement
/// zeroes.
class DeclareStmt : public StmtOfKind<StmtKind::Declare> {
public:
  explicit DeclareStmt(const Buffer *Declared) : Declared(Declared) {}
  const Buffer *buffer() const { return Declared; }

private:
  const Buffer *Declared;
};

class AssignStmt : public StmtOfKind<StmtKind::Assign> {
public:
  explicit AssignStmt(const Variable *Target) : Target(Target) {}
  const Variable *variable() const { return Target; }
  const Expr *value() const { return operand(0); }

private:
  const Variable *Target;
};

class StoreStmt : public StmtOfKind<StmtKind::Store> {
public:
  explicit StoreStmt(Access Place) : Place(Place) {}
  const Access &access() const { return Place; }
  ArrayRef<const Expr *> indices() const { return operands().drop_back(); }
  const Expr *value() const { return operands().back(); }

private:
  Access Place;
};

/// An atomic or a call whose value is not used.
class EvalStmt : public StmtOfKind<StmtKind::Eval> {
public:
  const Expr *value() const { return operand(0); }
};

class IfStmt : public StmtOfKind<StmtKind::If> {
public:
  const Expr *condition() const { return operand(0); }
  Block thenBody() const { return blocks()[0]; }
  Block elseBody() const { return blocks()[1]; }
};

/// The counter never wraps, and a step that is not positive runs no pass.
class ForStmt : public StmtOfKind<StmtKind::For> {
public:
  ForStmt(const Variable *Counter, bool Unroll) : Counter(Counter), Unroll(Unroll) {}
  const Variable *counter() const { return Counter; }
  const Expr *begin() const { return operand(0); }
  const Expr *end() const { return operand(1); }
  const Expr *step() const { return operand(2); }
  Block body() const { return blocks()[0]; }
  /// `@unroll`.
  bool wantsUnrolling() const { return Unroll; }

private:
  const Variable *Counter;
  bool Unroll;
};

class WhileStmt : public StmtOfKind<StmtKind::While> {
public:
  const Expr *condition() const { return operand(0); }
  Block body() const { return blocks()[0]; }
};

/// `{ ... }`, or `region "origin" { ... }`, which also records where the code came from.
class BlockStmt : public StmtOfKind<StmtKind::Block> {
public:
  BlockStmt(std::optional<StringRef> Origin, std::optional<StringRef> Source)
      : Origin(Origin), Source(Source) {}
  std::optional<StringRef> origin() const { return Origin; }
  /// `region "origin" from "source"`: the region that this one was made from.
  std::optional<StringRef> source() const { return Source; }
  Block body() const { return blocks()[0]; }

private:
  std::optional<StringRef> Origin, Source;
};

using BreakStmt = StmtOfKind<StmtKind::Break>;
using ContinueStmt = StmtOfKind<StmtKind::Continue>;
using BarrierStmt = StmtOfKind<StmtKind::Barrier>;

class ReturnStmt : public StmtOfKind<StmtKind::Return> {
public:
  /// Null in a kernel, and in a function with no result.
  const Expr *value() const { return operands().empty() ? nullptr : operand(0); }
};

/// A row of Intrinsics.def. The operands are its arguments but for the string and the reduction.
class IntrinsicStmt : public StmtOfKind<StmtKind::Intrinsic> {
public:
  IntrinsicStmt(Intrinsic Id, StringRef Text, Reduction Combine)
      : Id(Id), Combine(Combine), Text(Text) {}
  Intrinsic id() const { return Id; }
  const IntrinsicInfo &info() const { return infoOf(Id); }
  /// A tag or a message.
  StringRef text() const { return Text; }
  Reduction reduction() const { return Combine; }
  bool isAsyncCopy() const { return Id == Intrinsic::AsyncLoad || Id == Intrinsic::AsyncStore; }
  bool isTrap() const { return Id == Intrinsic::Trap || Id == Intrinsic::Assert; }
  bool isTreeStep() const { return Id == Intrinsic::TreePush || Id == Intrinsic::TreeFinish; }
  bool needsHost() const { return Id >= Intrinsic::Copy && Id <= Intrinsic::RequireLength; }
  bool runsOnHost() const {
    return needsHost() || isTrap() || Id == Intrinsic::Fail ||
           (Id >= Intrinsic::Print && Id <= Intrinsic::Broadcast);
  }

private:
  Intrinsic Id;
  Reduction Combine;
  StringRef Text;
};

/// In a pipeline: a launch of a kernel, or a call of another pipeline. It names its callee, so that
/// a pass can replace a kernel without touching the launches.
class LaunchStmt : public StmtOfKind<StmtKind::Launch> {
public:
  LaunchStmt(StringRef Callee, ArrayRef<StringRef> Names, ArrayRef<uint32_t> SameShape)
      : Callee(Callee), Names(Names), SameShape(SameShape) {}
  StringRef callee() const { return Callee; }
  /// These go to the parameters that are not named, in their order.
  ArrayRef<const Expr *> positional() const { return operands().drop_back(Names.size()); }
  /// The scalars and sizes that are passed by name, and those names.
  ArrayRef<const Expr *> named() const { return operands().take_back(Names.size()); }
  ArrayRef<StringRef> names() const { return Names; }
  /// The positions of the buffers that must have the extents of their parameters. Any other needs
  /// only the length.
  ArrayRef<uint32_t> sameShape() const { return SameShape; }

private:
  StringRef Callee;
  ArrayRef<StringRef> Names;
  ArrayRef<uint32_t> SameShape;
};

inline const IntrinsicStmt *asIntrinsic(const Stmt *S, Intrinsic Id) {
  const auto *Found = dyn_cast<IntrinsicStmt>(S);
  return Found && Found->id() == Id ? Found : nullptr;
}

} // namespace vyre

#endif // VYRE_IR_STMT_H
