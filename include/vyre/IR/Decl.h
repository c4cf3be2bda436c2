// Variables and buffers. A use points at its declaration; names are only for people.

#ifndef VYRE_IR_DECL_H
#define VYRE_IR_DECL_H

#include "vyre/IR/Attributes.h"
#include "vyre/IR/Ops.h"
#include "vyre/IR/Type.h"
#include "vyre/Support/Source.h"

#include <cstdint>
#include <optional>

namespace vyre {

class Expr;

/// Declarations are filled in as plain structs, then frozen by Builder::declare().
struct Decl {
  enum class Kind : uint8_t { Variable, Buffer };

  Kind DeclKind;
  StringRef Name;
  /// The type of a variable, or of a buffer's elements.
  Type Ty;
  Location Loc;

protected:
  Decl(Kind DeclKind, StringRef Name, Type Ty, Location Loc)
      : DeclKind(DeclKind), Name(Name), Ty(Ty), Loc(Loc) {}
};

enum class VariableKind : uint8_t {
  Let,
  Var,
  /// The counter of a `for`.
  Counter,
  /// A value that a function takes.
  Argument,
  /// A kernel parameter that the caller supplies.
  Scalar,
  /// A `u32` that the shapes of a kernel's parameters name.
  Size,
  /// Internal: a `let` among a kernel's parameters, or an `@exact let` in a pipeline. The host
  /// computes it without wrapping.
  Derived,
};

struct Variable : Decl {
  Variable(StringRef Name, Type Ty, VariableKind Role, Location Loc = {})
      : Decl(Kind::Variable, Name, Ty, Loc), Role(Role) {}

  VariableKind Role;
  /// The default of a Scalar (a literal, or null), or the definition of a Derived.
  const Expr *Init = nullptr;

  /// Whether the host knows the value before the launch.
  bool isHostValue() const { return Role >= VariableKind::Scalar; }

  static bool classof(const Decl *D) { return D->DeclKind == Kind::Variable; }
};

/// The keyword that declares a buffer. A function's buffers are In or InOut.
enum class BufferKind : uint8_t { In, Out, InOut, Uniform, Persistent, Push, Shared, Local, Temp };

template <>
ArrayRef<StringRef> spellings<BufferKind>();

struct Buffer : Decl {
  Buffer(StringRef Name, Type Element, BufferKind Role, ArrayRef<const Expr *> Shape = {},
         Location Loc = {})
      : Decl(Kind::Buffer, Name, Element, Loc), Role(Role), Shape(Shape) {}

  BufferKind Role;
  /// Row-major extents, which the host computes without wrapping. Empty for `T[]`.
  ArrayRef<const Expr *> Shape;
  /// The slot that `@binding` asks for. See bindingsOf() for the slots that result.
  std::optional<uint32_t> Binding;
  /// The literal that each element of an `out` or a `temp` starts as. Null stands for zero.
  const Expr *Start = nullptr;
  /// `T[..n]`: it grows by `append`, and its one extent is its capacity.
  bool IsList = false;
  /// Internal, `@overwritten`: the kernel stores to every element before it reads it, so nothing
  /// needs to zero the buffer.
  bool IsOverwritten = false;
  /// Internal, `@workgroups`: the launch reads its three workgroup counts from here, unchecked.
  bool HoldsWorkgroupCounts = false;
  BufferAttributes Attributes;

  size_t rank() const { return Shape.empty() ? 1 : Shape.size(); }
  /// The number of elements, if every extent is a literal. Saturates.
  std::optional<uint64_t> constantLength() const;

  /// An `out` of type `T[]`, which takes the element count as its length.
  bool lacksShape() const { return Role == BufferKind::Out && Shape.empty(); }
  bool isBound() const { return Role < BufferKind::Push; }
  bool isOnDevice() const { return isBound() || Role == BufferKind::Temp; }
  bool isResult() const { return Role == BufferKind::Out || Role == BufferKind::InOut; }
  bool isSupplied() const { return Role <= BufferKind::Push && Role != BufferKind::Out; }
  bool isWritable() const { return isResult() || Role >= BufferKind::Shared; }

  static bool classof(const Decl *D) { return D->DeclKind == Kind::Buffer; }
};

/// How a load, store or atomic reaches its element.
struct Access {
  const Buffer *Target = nullptr;
  /// Internal, `@unchecked`: bit N says that index N is known to be in bounds.
  uint16_t UncheckedMask = 0;
  /// Internal, `@vec4`: with more than one lane the access moves that many neighbours as a vector.
  /// Its one index then counts such vectors, and is unchecked. A load of 8 or 16 narrow elements
  /// gives their bytes, as a vector of `u32`.
  uint8_t Lanes = 1;

  static Access unchecked(const Buffer *Target, unsigned Lanes = 1) {
    return {Target, 1, static_cast<uint8_t>(Lanes)};
  }
  bool isUnchecked(size_t Index) const {
    return Index < MaxRank && (UncheckedMask >> Index & 1) != 0;
  }
  bool isWhollyUnchecked(size_t Indices) const { return UncheckedMask + 1U == 1U << Indices; }
  /// The type of what is moved.
  Type type() const {
    if (Lanes > 4)
      return {Type::U32, Lanes * Target->Ty.bytes() > 8 ? 4U : 2U};
    return Lanes > 1 ? Target->Ty.withLanes(Lanes) : Target->Ty;
  }
  bool operator==(const Access &) const = default;

  static constexpr size_t MaxRank = 16;
};

} // namespace vyre

#endif // VYRE_IR_DECL_H
