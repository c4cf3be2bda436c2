#include "vyre/IR/Module.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace vyre {

void Summary::merge(const Summary &Other) {
  Effects = Effects | Other.Effects;
  Depth = std::max(Depth, Other.Depth);
  Size = llvm::SaturatingAdd(Size, Other.Size);
}

Summary summarize(Block Body) {
  Summary Facts;
  for (const Stmt *S : Body)
    Facts.merge(S->summary());
  return Facts;
}

template <>
ArrayRef<StringRef> spellings<BufferKind>() {
  static constexpr auto Names = std::to_array<StringRef>(
      {"in", "out", "inout", "uniform", "persistent", "push", "shared", "local"});
  return Names;
}

std::optional<uint64_t> Buffer::constantLength() const {
  if (Shape.empty())
    return std::nullopt;
  uint64_t Length = 1;
  for (const Expr *Extent : Shape) {
    const std::optional<Int128> Count = asInteger(Extent);
    if (!Count || *Count < 0)
      return std::nullopt;
    Length = llvm::SaturatingMultiply(Length, static_cast<uint64_t>(*Count));
  }
  return Length;
}

uint32_t invocationsOf(const Kernel &K) {
  uint32_t Invocations = 1;
  for (const uint32_t Width : K.Workgroup.value_or(Dim3{1, 1, 1}))
    Invocations = llvm::SaturatingMultiply(Invocations, Width);
  return Invocations;
}

SmallVector<BoundBuffer> bindingsOf(const Kernel &K) {
  SmallVector<BoundBuffer> Bindings;
  uint64_t Next = 0;
  for (const Decl *Param : K.Params) {
    const auto *Bound = dyn_cast<Buffer>(Param);
    if (!Bound || !Bound->isBound())
      continue;
    if (Bound->Binding)
      Next = *Bound->Binding;
    Bindings.push_back({Bound, Next++});
  }
  return Bindings;
}

} // namespace vyre
