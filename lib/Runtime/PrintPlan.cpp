#include "vyre/Runtime/RunPlan.h"

#include "vyre/Support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {

static Json toJson(const PlannedLaunch &Launch) {
  const EntryPoint &Entry = *Launch.Entry;
  return Json::object()
      .add("kernel", Entry.Name)
      .add("element_count", Launch.ElementCount)
      .add("param_words", Json::array(Launch.Words))
      .add("params", Json::object()
                         .add("delivery", spelling(Entry.Parameters.Via))
                         .add("bytes", Entry.Parameters.Bytes))
      .add("workgroup_size", Json::array(Entry.WorkgroupSize))
      .add("workgroups", Json::array(Launch.Workgroups))
      .add("shared_bytes", Entry.SharedBytes);
}

static Json toJson(const PlannedBuffer &Memory, ArrayRef<PlannedStep> Steps) {
  const bool IsZeroed = llvm::any_of(Steps, [&](const PlannedStep &Next) {
    const auto *Zero = std::get_if<ZeroStep>(&Next);
    return Zero && Zero->Target == Memory.Param;
  });
  return Json::object()
      .add("name", Memory.Param->Name)
      .add("kind", spelling(Memory.Param->Role))
      .add("type", toString(Memory.Param->Ty))
      .add("shape", Json::array(Memory.Shape))
      .add("bytes", Memory.Bytes)
      .add("zeroed", IsZeroed);
}

void printPlan(raw_ostream &OS, const RunPlan &Plan) {
  Json Sizes = Json::object();
  for (const auto &[Size, Count] : Plan.Sizes)
    Sizes.add(Size->Name, Count);
  Json Buffers = Json::array();
  for (const PlannedBuffer &Memory : Plan.Buffers)
    Buffers.push(toJson(Memory, Plan.Steps));
  Json Launches = Json::array();
  for (const PlannedStep &Next : Plan.Steps)
    if (const auto *Launch = std::get_if<PlannedLaunch>(&Next))
      Launches.push(toJson(*Launch));

  Json::object()
      .add("device", Plan.DeviceName)
      .add("sizes", std::move(Sizes))
      .add("buffers", std::move(Buffers))
      .add("launches", std::move(Launches))
      .print(OS, JsonStyle::Readable);
  OS << '\n';
}

} // namespace vyre
