#include "Arithmetic.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <spirv/unified1/GLSL.std.450.h>

namespace vyre::spirv {
namespace {

struct Encoding {
  enum Form : uint8_t {
    Missing,
    Plain,
    Extended,
    /// The second half of a pair that the instruction gives.
    HighHalf,
    /// 31 less what the extended instruction gives.
    CountedFromTop,
    AcrossSubgroup,
  };

  Form How = Missing;
  uint32_t Code = 0;
};

Encoding instructionFor(Op Operator, Type T) {
  // NOLINTBEGIN(readability-identifier-naming): these spell the columns of the table.
  constexpr Encoding None;
#define Core(Name)                                                                                 \
  Encoding { Encoding::Plain, static_cast<uint32_t>(spv::Op::Op##Name) }
#define High(Name)                                                                                 \
  Encoding { Encoding::HighHalf, static_cast<uint32_t>(spv::Op::Op##Name) }
#define Group(Name)                                                                                \
  Encoding { Encoding::AcrossSubgroup, static_cast<uint32_t>(spv::Op::OpGroupNonUniform##Name) }
#define Glsl(Name)                                                                                 \
  Encoding { Encoding::Extended, GLSLstd450##Name }
#define FromTop(Name)                                                                              \
  Encoding { Encoding::CountedFromTop, GLSLstd450##Name }
  static constexpr std::array Table = {
#define VYRE_OP(Id, Name, Symbol, Precedence, Arity, Form, Operands, Traits, ...)                  \
  std::array{__VA_ARGS__},
#include "vyre/IR/Ops.def"
  };
#undef Core
#undef High
#undef Glsl
#undef FromTop
#undef Group
  // NOLINTEND(readability-identifier-naming)
  return Table[static_cast<size_t>(Operator)][instructionColumn(T)];
}

Type unsignedTwin(Type T) {
  return Type::integer(T.bits(), /*IsSigned=*/false).withLanes(T.lanes());
}

} // namespace

/// NVIDIA's compiler takes a `u64` comparison beside a sum or a difference for saturating
/// arithmetic, and gets that wrong. It does not see through a comparison of halves.
Id Arithmetic::orderByHalves(Op Operator, Type T, Id Left, Id Right) {
  if (Operator == Op::Min || Operator == Op::Max)
    return apply(
        Op::Select, T,
        {orderByHalves(Operator == Op::Min ? Op::Lt : Op::Gt, T, Left, Right), Left, Right});
  const Type Half(Type::U32, T.lanes());
  const Type Truth(Type::Bool, T.lanes());
  const auto Low = [&](Id Whole) { return convert(Whole, T, Half); };
  const auto High = [&](Id Whole) { return Low(apply(Op::Shr, T, {Whole, constant(T, 32)})); };
  const std::array Highs = {High(Left), High(Right)};
  const Id ByHigh = apply(Operator, Half, Highs);
  const Id ByLow = apply(Operator, Half, {Low(Left), Low(Right)});
  return apply(Op::Select, Truth, {apply(Op::Eq, Half, Highs), ByLow, ByHigh});
}

Id Arithmetic::apply(Op Operator, Type T, ArrayRef<Id> Arguments) {
  if (T.scalar() == Type::U64 &&
      llvm::is_contained({Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Min, Op::Max}, Operator))
    return orderByHalves(Operator, T, Arguments[0], Arguments[1]);
  const bool IsPredicate = infoOf(Operator).Form == Signature::Predicate;
  const Id ResultType = Module.type(IsPredicate ? Type(Type::Bool, T.lanes()) : T);
  const Encoding Chosen = instructionFor(Operator, T);
  const auto Opcode = static_cast<spv::Op>(Chosen.Code);
  switch (Chosen.How) {
  case Encoding::Missing:
    break;
  case Encoding::Plain:
  case Encoding::Extended: {
    const Id Result = Chosen.How == Encoding::Plain
                          ? Code.compute(Opcode, ResultType, {Arguments})
                          : Code.compute(spv::Op::OpExtInst, ResultType,
                                         {Module.glslInstructions(), Chosen.Code, Arguments});
    const bool Rounds =
        llvm::is_contained({Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Neg, Op::Fma}, Operator);
    // Under `@fast_math` too: relax-floats knows which products it is safe to fuse, and no driver
    // does.
    if (T.isFloat() && Rounds)
      Module.decorate(Result, spv::Decoration::NoContraction);
    return Result;
  }
  case Encoding::AcrossSubgroup:
    return applyAcrossSubgroup(Operator, Opcode, T, Arguments);
  case Encoding::HighHalf: {
    const Id Pair = Code.compute(
        Opcode, Module.internType(spv::Op::OpTypeStruct, {ResultType, ResultType}), {Arguments});
    return Code.compute(spv::Op::OpCompositeExtract, ResultType, {Pair, 1});
  }
  case Encoding::CountedFromTop: {
    const Id Position = Code.compute(spv::Op::OpExtInst, ResultType,
                                     {Module.glslInstructions(), Chosen.Code, Arguments});
    return apply(Op::Sub, T, {constant(T, 31), Position});
  }
  }
  llvm_unreachable("expand-ops leaves no such operator");
}

Id Arithmetic::ballot(Id Condition) {
  Module.require(Feature::SubgroupBallot);
  return Code.compute(spv::Op::OpGroupNonUniformBallot, Module.type({Type::U32, 4}),
                      {Module.scope(spv::Scope::Subgroup), Condition});
}

Id Arithmetic::applyAcrossSubgroup(Op Operator, spv::Op Opcode, Type T, ArrayRef<Id> Arguments) {
  const Id Subgroup = Module.scope(spv::Scope::Subgroup);
  if (Operator == Op::SubgroupBallot) {
    const Id Words = ballot(Arguments[0]);
    const Id LowWords =
        Code.compute(spv::Op::OpVectorShuffle, Module.type({Type::U32, 2}), {Words, Words, 0, 1});
    return bitcast(LowWords, {Type::U32, 2}, Type::U64);
  }
  if (T.bits() != 32)
    Module.require(Feature::SubgroupExtendedTypes);
  if (Operator != Op::SubgroupShuffle) {
    Module.require(Feature::SubgroupArithmetic);
    const spv::GroupOperation How =
        Operator == Op::SubgroupInclusiveAdd   ? spv::GroupOperation::InclusiveScan
        : Operator == Op::SubgroupExclusiveAdd ? spv::GroupOperation::ExclusiveScan
                                               : spv::GroupOperation::Reduce;
    return Code.compute(Opcode, Module.type(T), {Subgroup, How, Arguments[0]});
  }

  // A lane that is absent or inactive gives zero. The third argument is the subgroup's size.
  Module.require(Feature::SubgroupShuffle);
  const Id Exists = apply(Op::Lt, Type::U32, {Arguments[1], Arguments[2]});
  const Id Lane = apply(Op::Select, Type::U32, {Exists, Arguments[1], Module.u32(0)});
  const Id IsActive =
      Code.compute(spv::Op::OpGroupNonUniformBallotBitExtract, Module.type(Type::Bool),
                   {Subgroup, ballot(constant(Type::Bool, 1)), Lane});
  return apply(Op::Select, T,
               {apply(Op::And, Type::Bool, {Exists, IsActive}),
                Code.compute(Opcode, Module.type(T), {Subgroup, Arguments[0], Lane}),
                constant(T, 0)});
}

Id Arithmetic::bitcast(Id From, Type FromType, Type To) {
  const Id Result = Module.type(To);
  return Module.type(FromType) == Result ? From : Code.compute(spv::Op::OpBitcast, Result, {From});
}

Id Arithmetic::convert(Id From, Type FromType, Type To) {
  const auto Emit = [&](spv::Op Opcode, Type Result) {
    const Id Converted = Code.compute(Opcode, Module.type(Result), {From});
    // Otherwise a driver may merge two conversions, and lose the rounding between them.
    if (Result.isFloat())
      Module.decorate(Converted, spv::Decoration::NoContraction);
    return Converted;
  };
  if (FromType == To)
    return From;
  if (FromType.isBool())
    return apply(Op::Select, To, {From, constant(To, 1), constant(To, 0)});
  if (To.isBool())
    return apply(Op::Ne, FromType, {From, constant(FromType, 0)});
  if (FromType.isFloat())
    return Emit(To.isFloat()    ? spv::Op::OpFConvert
                : To.isSigned() ? spv::Op::OpConvertFToS
                                : spv::Op::OpConvertFToU,
                To);
  if (To.isFloat())
    return Emit(FromType.isSigned() ? spv::Op::OpConvertSToF : spv::Op::OpConvertUToF, To);
  if (FromType.bits() == To.bits())
    return bitcast(From, FromType, To);
  if (FromType.isSigned())
    return Emit(spv::Op::OpSConvert, To);
  return bitcast(Emit(spv::Op::OpUConvert, unsignedTwin(To)), unsignedTwin(To), To);
}

Id Arithmetic::extendBySum(Id From, Type FromType, Type To) {
  const Type Bits = unsignedTwin(FromType);
  const Id Sign = constant(To, int64_t{1} << (FromType.bits() - 1));
  const Id Wide = convert(bitcast(From, FromType, Bits), Bits, To);
  return apply(Op::Sub, To, {apply(Op::Xor, To, {Wide, Sign}), Sign});
}

Id Arithmetic::fromStored(Id Stored, Type StoredType, Type To) {
  if (StoredType.lanes() != To.lanes())
    return bitcast(Stored, StoredType, To);
  if (StoredType == To || !To.isFloat())
    return convert(Stored, StoredType, To);
  return bitcast(convert(Stored, StoredType, unsignedTwin(To)), unsignedTwin(To), To);
}

Id Arithmetic::toStored(Id Plain, Type PlainType, Type StoredType) {
  return PlainType.isBool() ? convert(Plain, PlainType, StoredType)
                            : bitcast(Plain, PlainType, StoredType);
}

} // namespace vyre::spirv
