// Builds nodes. The builder works out types and effects but checks nothing: verify() does.
//
//   Builder B(Ctx);
//   const Variable *N = B.variable("n", Type::U32, VariableKind::Size);
//   const Buffer *X = B.declare(Buffer("x", Type::F32, BufferKind::InOut, {B.ref(N)}));
//   Kernel Negate;
//   ...
//   Negate.Body = B.block([&] {
//     const Expr *I = B.ref(B.let("i", B.builtin(Builtin::GlobalId, 0)));
//     B.store({X}, {I}, B.op(Op::Neg, {B.load({X}, {I})}));
//   });

#ifndef VYRE_IR_BUILDER_H
#define VYRE_IR_BUILDER_H

#include "vyre/IR/Module.h"

#include <optional>
#include <utility>
#include <vector>

namespace vyre {

using ExprList = SmallVector<const Expr *, 4>;

class Builder {
public:
  explicit Builder(Context &Ctx) : Ctx(Ctx) {}

  Context &context() const { return Ctx; }

  /// The location of the nodes that follow.
  Builder &at(Location Where) {
    Loc = IsPinned ? Loc : Where;
    return *this;
  }
  Location loc() const { return Loc; }

  /// While it lives, every new node and every copy is at one location. Code from elsewhere then
  /// points at the place that it was brought in for.
  class PinnedLocation {
  public:
    PinnedLocation(Builder &B, Location Where)
        : B(B.at(Where)), WasPinned(std::exchange(B.IsPinned, true)) {}
    PinnedLocation(const PinnedLocation &) = delete;
    PinnedLocation &operator=(const PinnedLocation &) = delete;
    ~PinnedLocation() { B.IsPinned = WasPinned; }

  private:
    Builder &B;
    bool WasPinned;
  };

  // Declarations. Names and arrays are copied into the Context.

  const Variable *variable(StringRef Name, Type Ty, VariableKind Role);
  const Variable *declare(Variable Draft);
  const Buffer *declare(Buffer Draft);
  const Function *finish(Function Draft);
  const Kernel *finish(Kernel Draft);
  const Pipeline *finish(Pipeline Draft);

  // Expressions.

  const Expr *literal(Value Constant);
  /// A number of any type. A vector has it in every lane.
  const Expr *constant(Type Ty, Int128 Number);
  const Expr *u32(uint32_t Number) { return constant(Type::U32, Number); }
  const Expr *boolean(bool Truth) { return literal(Value::fromBool(Truth)); }
  /// Stands for an expression that a reader has reported.
  const Expr *invalid() { return literal(Value()); }
  const Expr *ref(const Decl *Target);
  const Expr *builtin(Builtin Id, unsigned Axis = 0);
  const Expr *length(const Buffer *Target);
  /// Takes as many operands as the operator's arity.
  const Expr *op(Op Id, ArrayRef<const Expr *> Operands);
  const Expr *op(Op Id, const Expr *Left, const Expr *Right) { return op(Id, {Left, Right}); }
  const Expr *cast(Type To, const Expr *From);
  const Expr *bitcast(Type To, const Expr *From);
  const Expr *vector(Type Ty, ArrayRef<const Expr *> Lanes);
  const Expr *lane(const Expr *Vector, unsigned Index);
  const Expr *load(Access Place, ArrayRef<const Expr *> Indices);
  /// Takes as many values as operandCount() says.
  const Expr *atomic(AtomicOp Id, Access Place, ArrayRef<const Expr *> Indices,
                     ArrayRef<const Expr *> Values, Ordering Order = Ordering::Relaxed);
  const Expr *call(const Function *Callee, ArrayRef<const Expr *> Arguments);
  const Expr *opaque(Type Result, StringRef Name, std::optional<StringRef> Payload,
                     ArrayRef<const Expr *> Operands);

  // Statements. Each is appended to the innermost open block.

  using BodyBuilder = function_ref<void()>;

  /// Collects the statements that `Fill` appends.
  Block block(BodyBuilder Fill);
  void append(const Stmt *S) { Open.push_back(S); }
  void append(Block Body) { Open.insert(Open.end(), Body.begin(), Body.end()); }

  void define(const Variable *Declared, const Expr *Init);
  const Variable *let(StringRef Name, const Expr *Init);
  const Variable *var(StringRef Name, const Expr *Init);
  /// An `@exact let`, which only a pipeline has.
  const Variable *exact(StringRef Name, const Expr *OnHost);
  void allocate(const Buffer *Memory);
  void assign(const Variable *Target, const Expr *NewValue);
  void store(Access Place, ArrayRef<const Expr *> Indices, const Expr *NewValue);
  void eval(const Expr *E);
  void ifElse(const Expr *Condition, Block Then, Block Else = {});
  void ifThen(const Expr *Condition, BodyBuilder Then);
  void forLoop(const Variable *Counter, const Expr *Begin, const Expr *End, const Expr *Step,
               Block Body, bool Unroll = false);
  void whileLoop(const Expr *Condition, Block Body);
  void nested(Block Body, std::optional<StringRef> Origin = std::nullopt,
              std::optional<StringRef> Source = std::nullopt);
  void breakLoop();
  void continueLoop();
  void ret(const Expr *Result = nullptr);
  void barrier();
  void intrinsic(Intrinsic Id, ArrayRef<const Expr *> Operands, StringRef Text = "",
                 Reduction Combine = Reduction::Sum);
  /// `Names` are those of the last arguments.
  void launch(StringRef Callee, ArrayRef<const Expr *> Arguments, ArrayRef<StringRef> Names = {},
              ArrayRef<uint32_t> SameShape = {});

  /// An expression that has E's present value wherever it is used: E itself if it is a plain
  /// leaf, else a new `let`.
  const Expr *once(StringRef Name, const Expr *E);
  /// In a pipeline, a leaf with the value of a host expression: itself, or a new `@exact let`.
  const Expr *exactOnce(StringRef Name, const Expr *OnHost);

  /// A copy of a node with other children, or the node itself if they are the same.
  const Expr *withOperands(const Expr *E, ArrayRef<const Expr *> Operands);
  /// A copy of a load or an atomic that reaches its element in another way.
  const Expr *withAccess(const Expr *E, Access Place, ArrayRef<const Expr *> Operands);
  const Stmt *withChildren(const Stmt *S, ArrayRef<const Expr *> Operands, ArrayRef<Block> Blocks);

  /// These give a note to a copy of an expression, and to the statement appended last.
  const Expr *withNote(const Expr *E, StringRef VirNote);
  void noteLast(StringRef VirNote);

  /// The number of statements in the open blocks, to which takeSince() can go back.
  size_t mark() const { return Open.size(); }
  Block takeSince(size_t Mark);

private:
  template <typename T>
  T *make(const T &Draft, Location Where, ArrayRef<const Expr *> Operands = {},
          ArrayRef<Block> Blocks = {});
  Expr *copyOf(const Expr *E, ArrayRef<const Expr *> Operands);
  Stmt *copyOf(const Stmt *S, ArrayRef<const Expr *> Operands, ArrayRef<Block> Blocks);
  std::optional<StringRef> keep(std::optional<StringRef> Text);
  void freeze(Routine &Draft);

  Context &Ctx;
  Location Loc;
  bool IsPinned = false;
  std::vector<const Stmt *> Open;
};

} // namespace vyre

#endif // VYRE_IR_BUILDER_H
