#include "ForeignWords.h"

#include "vyre/IR/Ops.h"
#include "vyre/IR/Type.h"
#include "vyre/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <array>

namespace vyre::text {
namespace {

struct Translation {
  /// Set apart by blanks.
  StringRef Foreign;
  StringRef Ours;
};

// clang-format off
constexpr auto ForeignIds = std::to_array<Translation>({
    {"gl_GlobalInvocationID global_invocation_id SV_DispatchThreadID thread_position_in_grid get_global_id", "global_id"},
    {"threadIdx gl_LocalInvocationID gl_LocalInvocationIndex local_invocation_id local_invocation_index SV_GroupThreadID SV_GroupIndex thread_position_in_threadgroup thread_index_in_threadgroup get_local_id", "local_id"},
    {"blockIdx gl_WorkGroupID workgroup_id SV_GroupID threadgroup_position_in_grid get_group_id", "group_id"},
    {"gridDim gl_NumWorkGroups num_workgroups threadgroups_per_grid get_num_groups", "group_count"},
    {"threads_per_grid get_global_size", "grid_size"},
});

constexpr auto ForeignScalars = std::to_array<Translation>({
    {"float", "f32"}, {"double float64_t", "f64"}, {"half __half float16_t min16float", "f16"},
    {"bfloat bfloat16_t __nv_bfloat16 nv_bfloat16", "bf16"},
    {"int int32_t atomic_int", "i32"}, {"uint unsigned uint32_t size_t usize atomic_uint", "u32"},
    {"long int64_t", "i64"}, {"ulong uint64_t", "u64"}, {"short int16_t", "i16"}, {"ushort uint16_t", "u16"},
    {"char int8_t", "i8"}, {"uchar uint8_t", "u8"}, {"bool", "bool"},
});

constexpr auto ForeignNames = std::to_array<Translation>({
    {"warpSize gl_SubgroupSize WaveGetLaneCount threads_per_simdgroup get_sub_group_size", "subgroup_size"},
    {"gl_SubgroupInvocationID subgroup_invocation_id WaveGetLaneIndex thread_index_in_simdgroup get_sub_group_local_id", "lane_id"},
    {"gl_SubgroupID simdgroup_index_in_threadgroup get_sub_group_id", "subgroup_id"},
    {"gl_NumSubgroups simdgroups_per_threadgroup get_num_sub_groups", "subgroup_count"},
    {"INFINITY HUGE_VALF", "inf"}, {"NAN", "nan"},
    {"FLT_MAX", "3.4028235e38"}, {"INT_MAX", "i32.highest"}, {"INT_MIN", "i32.lowest"}, {"UINT_MAX", "u32.highest"},

    {"__syncthreads workgroupBarrier storageBarrier memoryBarrierShared groupMemoryBarrier GroupMemoryBarrierWithGroupSync threadgroup_barrier work_group_barrier CLK_LOCAL_MEM_FENCE", "barrier()"},
    {"atomicAdd InterlockedAdd atomic_fetch_add atomic_fetch_add_explicit", "atomic_add(x[i], v)"},
    {"atomicSub atomic_sub atomic_fetch_sub atomic_fetch_sub_explicit", "atomic_add(x[i], -v)"},
    {"atomic_inc", "atomic_add(x[i], 1)"},
    {"atomicMin InterlockedMin atomic_fetch_min atomic_fetch_min_explicit", "atomic_min(x[i], v)"},
    {"atomicMax InterlockedMax atomic_fetch_max atomic_fetch_max_explicit", "atomic_max(x[i], v)"},
    {"atomicAnd InterlockedAnd atomic_fetch_and atomic_fetch_and_explicit", "atomic_and(x[i], v)"},
    {"atomicOr InterlockedOr atomic_fetch_or atomic_fetch_or_explicit", "atomic_or(x[i], v)"},
    {"atomicXor InterlockedXor atomic_fetch_xor atomic_fetch_xor_explicit", "atomic_xor(x[i], v)"},
    {"atomicExch atomicExchange InterlockedExchange atomic_xchg atomic_exchange_explicit", "atomic_exchange(x[i], v)"},
    {"atomicCAS atomicCompSwap atomicCompareExchangeWeak InterlockedCompareExchange atomic_cmpxchg atomic_compare_exchange_weak_explicit", "atomic_compare_exchange(x[i], expected, v)"},
    {"atomicLoad atomic_load_explicit", "atomic_load(x[i])"},
    {"atomicStore atomic_store_explicit", "atomic_store(x[i], v)"},

    {"subgroupAdd WaveActiveSum simd_sum sub_group_reduce_add __reduce_add_sync", "subgroup_add(v)"},
    {"subgroupMin WaveActiveMin simd_min sub_group_reduce_min __reduce_min_sync", "subgroup_min(v)"},
    {"subgroupMax WaveActiveMax simd_max sub_group_reduce_max __reduce_max_sync", "subgroup_max(v)"},
    {"subgroupAll WaveActiveAllTrue simd_all __all_sync", "subgroup_and(c)"},
    {"subgroupAny WaveActiveAnyTrue simd_any __any_sync", "subgroup_or(c)"},
    {"subgroupInclusiveAdd simd_prefix_inclusive_sum", "subgroup_inclusive_add(v)"},
    {"subgroupExclusiveAdd WavePrefixSum simd_prefix_exclusive_sum", "subgroup_exclusive_add(v)"},
    {"subgroupBallot WaveActiveBallot simd_ballot __ballot_sync", "subgroup_ballot(c)"},
    {"subgroupShuffle subgroupBroadcast WaveReadLaneAt simd_shuffle sub_group_shuffle __shfl_sync", "subgroup_shuffle(v, lane)"},
    {"subgroupShuffleDown simd_shuffle_down __shfl_down_sync", "subgroup_shuffle(v, lane_id + delta)"},
    {"subgroupShuffleUp simd_shuffle_up __shfl_up_sync", "subgroup_shuffle(v, lane_id - delta)"},
    {"subgroupShuffleXor simd_shuffle_xor __shfl_xor_sync", "subgroup_shuffle(v, lane_id ^ mask)"},

    {"fabs fabsf", "abs"}, {"fmin fminf", "min"}, {"fmax fmaxf", "max"}, {"mad", "fma"}, {"lerp", "mix"},
    {"inversesqrt inverseSqrt", "rsqrt"}, {"isnan", "is_nan"}, {"isinf", "is_inf"}, {"isfinite", "is_finite"},
    {"fmod fmodf", "x % y"}, {"fract frac", "x - floor(x)"}, {"saturate __saturatef", "clamp(x, 0.0, 1.0)"},
    {"__popc __popcll bitCount countOneBits countbits", "popcount"}, {"__clz countLeadingZeros", "clz"},
    {"countTrailingZeros", "ctz"}, {"__brev bitfieldReverse reverseBits reversebits", "reverse_bits"},
    {"__umulhi __mulhi mul_hi mulhi", "mul_high"},
    {"__float_as_uint floatBitsToUint asuint as_uint", "bitcast<u32>(x)"},
    {"__float_as_int floatBitsToInt asint as_int", "bitcast<i32>(x)"},
    {"__uint_as_float __int_as_float uintBitsToFloat intBitsToFloat asfloat as_float", "bitcast<f32>(x)"},
    {"__half2float static_cast convert_float", "f32(x)"}, {"__float2half", "f16(x)"},
    {"arrayLength", "len(x)"}, {"printf", "print(\"text\", value)"}, {"auto", "let"},
});

constexpr auto ForeignConstructs = std::to_array<Translation>({
    {"blockDim gl_WorkGroupSize threads_per_threadgroup get_local_size", "use the constant of the kernel's 'workgroup(...)'; 'blockIdx.x * blockDim.x + threadIdx.x' is 'global_id.x'"},
    {"__global__ __kernel void @compute extern", "write a kernel as 'kernel k(in x: f32[n], out y: f32[n]) { ... }', and a function as 'fn f(x: f32) -> f32 { ... }'"},
    {"__device__ __forceinline__ inline static def function", "write a function as 'fn f(x: f32) -> f32 { ... }'"},
    {"@builtin", "use an id such as 'global_id.x' in the body; it needs no parameter"},
    {"template", "write a generic function as 'fn f<T>(x: T) -> T { ... }'"},
    {"numthreads @workgroup_size local_size_x __launch_bounds__", "put 'workgroup(64)' after the kernel's parameters, or leave the choice to the compiler"},
    {"layout", "declare buffers and the workgroup in the kernel's header, as in 'kernel k(in x: f32[n]) workgroup(64)'"},
    {"__global device array ptr @group StructuredBuffer RWStructuredBuffer RWBuffer cbuffer __restrict__", "make a buffer a parameter of the kernel, as in 'in x: f32[n]' or 'out y: f32[n]'"},
    {"__shared__ __local groupshared threadgroup", "write 'shared tile: f32[64];' in the body"},
    {"atomic", "use the plain type, since atomics work on any writable buffer"},
    {"__threadfence memoryBarrier", "give an atomic an ordering, as in 'atomic_store(x[i], v, release)'"},
    {"switch", "write 'if a { ... } else if b { ... }'"},
    {"loop do", "write 'while true { ... }', and leave it with 'break'"},
});
// clang-format on

} // namespace

static std::optional<StringRef> translate(ArrayRef<Translation> Table, StringRef Word) {
  for (const Translation &Row : Table)
    if (llvm::is_contained(llvm::split(Row.Foreign, ' '), Word))
      return Row.Ours;
  return std::nullopt;
}

/// `float`, `float4`, `make_float4`, GLSL's `uvec3` and WGSL's `vec3u`.
static std::optional<std::string> translateType(StringRef Word) {
  if (const std::optional<StringRef> Scalar = translate(ForeignScalars, Word))
    return Scalar->str();
  Word.consume_front("make_");
  const size_t Digit = Word.find_first_of("234");
  if (Digit == StringRef::npos)
    return std::nullopt;
  const StringRef Before = Word.take_front(Digit), After = Word.drop_front(Digit + 1);
  constexpr auto Vectors = std::to_array<Translation>({{"vecf", "f32"},
                                                       {"vech f16vec", "f16"},
                                                       {"dvec", "f64"},
                                                       {"ivec veci", "i32"},
                                                       {"uvec vecu", "u32"},
                                                       {"bvec", "bool"}});
  std::optional<StringRef> Lane = translate(Vectors, (Before + After).str());
  if (!Lane && After.empty())
    Lane = translate(ForeignScalars, Before);
  return Lane ? std::optional(compose("vec{}<{}>", Word[Digit], *Lane)) : std::nullopt;
}

/// `sqrtf`, `__expf` and `native_exp`.
static std::optional<StringRef> translateMathFunction(StringRef Word) {
  StringRef Plain = Word;
  if (!Plain.consume_front("native_")) {
    Plain.consume_front("__");
    Plain.consume_back("f");
  }
  const auto IsMeant = [&](const OpInfo &Info) {
    return Info.Name == Plain && Info.Symbol.empty() && Info.Operands == Domain::Floats;
  };
  return Plain != Word && llvm::any_of(allOps(), IsMeant) ? std::optional(Plain) : std::nullopt;
}

std::optional<std::string> explainForeignWord(StringRef Word, StringRef Member) {
  if (const std::optional<StringRef> Id = translate(ForeignIds, Word))
    return compose("write '{}.{}'", *Id, Member.empty() ? "x" : Member);
  if (const std::optional<StringRef> Advice = translate(ForeignConstructs, Word))
    return Advice->str();
  std::optional<std::string> Ours = translateType(Word);
  for (const std::optional<StringRef> Name :
       {translate(ForeignNames, Word), translateMathFunction(Word)})
    Ours = Name ? Name->str() : Ours;
  return Ours && Ours != Word ? std::optional(compose("write '{}'", *Ours)) : std::nullopt;
}

std::optional<std::string> explainForeignDeclaration(StringRef TypeName, StringRef Name) {
  const std::optional<std::string> Ours =
      Type::fromName(TypeName) ? TypeName.str() : translateType(TypeName);
  if (!Ours)
    return std::nullopt;
  return compose(
      "write '{}: {}' after 'let' or 'var' or as a parameter, and 'in {}: {}[n]' for a buffer",
      Name, *Ours, Name, *Ours);
}

} // namespace vyre::text
