#include "vyre/IR/Type.h"

#include "vyre/Support/Text.h"

#include "llvm/Support/ErrorHandling.h"

#include <array>

namespace vyre {
namespace {

struct KindInfo {
  const char *Name;
  unsigned Bits;
};

constexpr std::array<KindInfo, Type::Invalid + 1> Kinds = {{
    {"bool", 32},
    {"u8", 8},
    {"i8", 8},
    {"u16", 16},
    {"i16", 16},
    {"u32", 32},
    {"i32", 32},
    {"u64", 64},
    {"i64", 64},
    {"f16", 16},
    {"bf16", 16},
    {"f32", 32},
    {"f64", 64},
    {"nothing", 0},
    {"<invalid>", 0},
}};

} // namespace

ArrayRef<Type> Type::scalars() {
  static constexpr std::array<Type, Void> All = {Bool, U8,  I8,  U16,  I16, U32, I32,
                                                 U64,  I64, F16, BF16, F32, F64};
  return All;
}

std::optional<Type> Type::fromName(StringRef Name) {
  unsigned Count = 1;
  if (Name.consume_front("vec2<"))
    Count = 2;
  else if (Name.consume_front("vec3<"))
    Count = 3;
  else if (Name.consume_front("vec4<"))
    Count = 4;
  if (Count > 1 && !Name.consume_back(">"))
    return std::nullopt;
  for (const Type Scalar : scalars())
    if (Name == Kinds[Scalar.kind()].Name)
      return Scalar.withLanes(Count);
  return std::nullopt;
}

Type Type::integer(unsigned Bits, bool IsSigned) {
  for (const Type Scalar : scalars())
    if (Scalar.isInteger() && Scalar.bits() == Bits && Scalar.isSigned() == IsSigned)
      return Scalar;
  llvm_unreachable("no integer type has this width");
}

unsigned Type::bits() const { return Kinds[Element].Bits; }

Int128 Type::minimum() const { return isSigned() ? -(Int128(1) << (bits() - 1)) : 0; }

Int128 Type::maximum() const {
  return isBool() ? 1 : (Int128(1) << (isSigned() ? bits() - 1 : bits())) - 1;
}

std::string toString(Type T) {
  const char *Scalar = Kinds[T.kind()].Name;
  return T.isVector() ? compose("vec{}<{}>", T.lanes(), Scalar) : Scalar;
}

} // namespace vyre
