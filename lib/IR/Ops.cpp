#include "vyre/IR/Ops.h"

#include "llvm/Support/ErrorHandling.h"

#include <array>

namespace vyre {

bool contains(Domain Allowed, Type T) {
  switch (Allowed) {
  case Domain::AnyType:
    return T.isValue();
  case Domain::Numbers:
    return T.isInteger() || T.isFloat();
  case Domain::Integers:
    return T.isInteger();
  case Domain::Floats:
    return T.isFloat();
  case Domain::Bools:
    return T.isBool();
  case Domain::Bits:
    return T.isInteger() || T.isBool();
  }
  llvm_unreachable("unknown domain");
}

StringRef toString(Domain Allowed) {
  static constexpr std::array<StringRef, 6> Names = {"values", "numbers", "integers",
                                                     "floats", "bools",   "integers or bools"};
  return Names[static_cast<size_t>(Allowed)];
}

ArrayRef<OpInfo> allOps() {
  static constexpr std::array Table = {
#define VYRE_OP(Id, Name, Symbol, Precedence, Arity, Form, Operands, Traits, ...)                  \
  OpInfo{Op::Id,          Name, Symbol, Precedence, Arity, Signature::Form, Domain::Operands,      \
         OpTraits::Traits},
#include "vyre/IR/Ops.def"
  };
  return Table;
}

StringRef toString(Op Id) {
  const OpInfo &Info = infoOf(Id);
  return Info.Symbol.empty() ? Info.Name : Info.Symbol;
}

unsigned operandCount(AtomicOp Id) {
  if (Id == AtomicOp::Load)
    return 0;
  return Id == AtomicOp::CompareExchange ? 2 : 1;
}

template <>
ArrayRef<StringRef> spellings<Op>() {
  static constexpr std::array Names = {
#define VYRE_OP(Id, Name, ...) StringRef(Name),
#include "vyre/IR/Ops.def"
  };
  return Names;
}

template <>
ArrayRef<StringRef> spellings<Builtin>() {
  static constexpr auto Names = std::to_array<StringRef>(
      {"global_id", "grid_size", "local_id", "group_id", "group_count", "lane_id", "subgroup_size",
       "subgroup_id", "subgroup_count", "rank", "rank_count"});
  return Names;
}

template <>
ArrayRef<StringRef> spellings<Ordering>() {
  static constexpr auto Names =
      std::to_array<StringRef>({"relaxed", "acquire", "release", "acq_rel", "seq_cst"});
  return Names;
}

template <>
ArrayRef<StringRef> spellings<AtomicOp>() {
  static constexpr auto Names = std::to_array<StringRef>(
      {"atomic_add", "atomic_min", "atomic_max", "atomic_and", "atomic_or", "atomic_xor",
       "atomic_nand", "atomic_exchange", "atomic_compare_exchange", "atomic_load", "atomic_store"});
  return Names;
}

} // namespace vyre
