#include "AbiFormat.h"

#include "vyre/Format/JsonCodec.h"
#include "vyre/IR/Names.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>

namespace vyre {

template <>
ArrayRef<StringRef> spellings<DescriptorKind>() {
  static constexpr auto Names = std::to_array<StringRef>({"storage", "uniform"});
  return Names;
}

template <>
ArrayRef<StringRef> spellings<BindingRole>() {
  static constexpr auto Names = std::to_array<StringRef>({"buffer", "parameters", "status"});
  return Names;
}

template <>
ArrayRef<StringRef> spellings<Delivery>() {
  static constexpr auto Names = std::to_array<StringRef>({"push", "uniform"});
  return Names;
}

/// The largest value that `Measure` gives for any entry point.
static uint64_t most(const Abi &Interface, function_ref<uint64_t(const EntryPoint &)> Measure) {
  uint64_t Most = 0;
  for (const EntryPoint &Entry : Interface.EntryPoints)
    Most = std::max(Most, Measure(Entry));
  return Most;
}

static uint64_t mostBlockBytes(const Abi &Interface, Delivery Via) {
  return most(Interface, [&](const EntryPoint &Entry) {
    return Entry.Parameters.Via == Via ? Entry.Parameters.Bytes : 0;
  });
}

static uint64_t mostDescriptors(const Abi &Interface, DescriptorKind Kind) {
  return most(Interface, [&](const EntryPoint &Entry) {
    return std::ranges::count(Entry.Bindings, Kind, &Binding::Descriptor);
  });
}

static uint64_t mostUniformBytes(const Abi &Interface) {
  uint64_t Most = mostBlockBytes(Interface, Delivery::Uniform);
  for (const Step &Next : Interface.Steps) {
    const auto *Launch = std::get_if<LaunchStep>(&Next);
    if (!Launch)
      continue;
    for (const auto [Slot, Bound] :
         llvm::zip(bufferBindings(Interface.EntryPoints[Launch->Entry]), Launch->Buffers))
      if (Slot->Descriptor == DescriptorKind::Uniform)
        Most = std::max(Most, llvm::SaturatingMultiply<uint64_t>(
                                  Bound->constantLength().value_or(0), Bound->Ty.bytes()));
  }
  return Most;
}

static Json encodeLimits(const Abi &Interface) {
  Json Size = Json::array();
  for (size_t Axis = 0; Axis < 3; ++Axis)
    Size.push(most(Interface, [&](const EntryPoint &Entry) { return Entry.WorkgroupSize[Axis]; }));
  const auto Invocations = [](const EntryPoint &Entry) {
    return uint64_t{Entry.WorkgroupSize[0]} * Entry.WorkgroupSize[1] * Entry.WorkgroupSize[2];
  };
  const auto SharedBytes = [](const EntryPoint &Entry) { return Entry.SharedBytes; };
  return Json::object()
      .add("maxComputeWorkGroupInvocations", most(Interface, Invocations))
      .add("maxComputeWorkGroupSize", std::move(Size))
      .add("maxComputeSharedMemorySize", most(Interface, SharedBytes))
      .add("maxPushConstantsSize", mostBlockBytes(Interface, Delivery::Push))
      .add("maxUniformBufferRange", mostUniformBytes(Interface))
      .add("maxPerStageDescriptorStorageBuffers",
           mostDescriptors(Interface, DescriptorKind::Storage))
      .add("maxPerStageDescriptorUniformBuffers",
           mostDescriptors(Interface, DescriptorKind::Uniform));
}

static Json encodeRequirements(const Abi &Interface) {
  return Json::object()
      .add("vulkan", VulkanVersion)
      .add("features", Json::array(Interface.Features, spelling<Feature>))
      .add("limits", encodeLimits(Interface));
}

static Json encodeBinding(const Binding &Bound) {
  return Json::object()
      .add("name", Bound.Name)
      .add("role", spelling(Bound.Role))
      .add("set", Bound.Set)
      .add("binding", Bound.Slot)
      .add("descriptor", spelling(Bound.Descriptor))
      .add("access", AccessNames[Bound.IsWritten ? 1 : 0]);
}

static Json encodeField(const ParameterField &Field) {
  Json Object = Json::object().add("name", Field.Name).add("type", toString(Field.Ty));
  if (Field.Count)
    Object.add("count", *Field.Count);
  return std::move(Object).add("offset", Field.Offset);
}

static Json encodeBlock(const ParameterBlock &Parameters) {
  return Json::object()
      .add("delivery", spelling(Parameters.Via))
      .add("bytes", Parameters.Bytes)
      .add("words", Parameters.WordCount)
      .add("fields", Json::array(Parameters.Fields, encodeField));
}

static Json encodeEntryPoint(const EntryPoint &Entry) {
  return Json::object()
      .add("name", Entry.Name)
      .add("workgroup_size", Json::array(Entry.WorkgroupSize))
      .add("subgroup_size", Entry.SubgroupSize)
      .add("shared_bytes", Entry.SharedBytes)
      .add("bindings", Json::array(Entry.Bindings, encodeBinding))
      .add("params", encodeBlock(Entry.Parameters))
      .add("failures", Json::array(Entry.Failures));
}

namespace {

/// Gives each value a name of its own. The caller's names stay, and a `let` yields to them.
class StepEncoder {
public:
  explicit StepEncoder(const Abi &Interface) : Interface(Interface) {
    for (const Decl *Size : Interface.Sizes)
      Taken.insert(Size->Name);
    for (const Decl *Param : Interface.Params)
      Taken.insert(Param->Name);
  }

  Json operator()(const LetStep &Let) {
    const std::string Name =
        freshName(Let.Derived->Name, [&](StringRef Tried) { return Taken.contains(Tried); });
    LetNames[Let.Derived] = Taken.insert(Name).first->first();
    return Json::object()
        .add("let", Name)
        .add("type", toString(Let.Derived->Ty))
        .add("value", Out.expr(Let.Derived->Init));
  }

  Json operator()(const ZeroStep &Zero) const {
    return Json::object().add("zero", Out.name(Zero.Target));
  }

  Json operator()(const LaunchStep &Launch) const {
    const auto NameOf = [&](const Decl *D) { return Out.name(D); };
    return Json::object()
        .add("launch", Interface.EntryPoints[Launch.Entry].Name)
        .add("element_count", Out.expr(Launch.ElementCount))
        .add("workgroups", Out.exprs(Launch.Workgroups))
        .add("buffers", Json::array(Launch.Buffers, NameOf))
        .add("fields", Json::array(Launch.Fields, NameOf));
  }

private:
  const Abi &Interface;
  llvm::StringSet<> Taken;
  llvm::DenseMap<const Decl *, StringRef> LetNames;
  JsonEncoder Out{
      [this](const Decl *D) { return LetNames.contains(D) ? LetNames.at(D) : D->Name; }};
};

} // namespace

void printAbi(raw_ostream &OS, const Abi &Interface, bool Compact) {
  Json Head =
      AbiFormat.header().add("name", Interface.Name).add("requires", encodeRequirements(Interface));
  StepEncoder Steps(Interface);
  JsonEncoder([](const Decl *D) { return D->Name; })
      .signature(std::move(Head), Interface.Sizes, Interface.Params)
      .add("entry_points", Json::array(Interface.EntryPoints, encodeEntryPoint))
      .add("steps",
           Json::array(Interface.Steps, [&](const Step &Next) { return std::visit(Steps, Next); }))
      .print(OS, Compact ? JsonStyle::Minified : JsonStyle::Readable);
  OS << (Compact ? "" : "\n");
}

} // namespace vyre
