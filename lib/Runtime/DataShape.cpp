#include "DataShape.h"

#include "vyre/Format/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

static bool isFlatFor(const Buffer &Param, ArrayRef<uint64_t> Extents) {
  const auto IsReal = [](uint64_t Extent) { return Extent != 1; };
  return Extents.size() <= 1 || (Param.rank() == 1 && llvm::count_if(Extents, IsReal) <= 1);
}

static Error wrongRank(const Buffer &Param, ArrayRef<uint64_t> Shape) {
  std::string Wanted = "flat data";
  if (Param.Ty.isVector())
    Wanted += compose(", or {} of which the last is {}", countOf(Param.rank() + 1, "dimension"),
                      Param.Ty.lanes());
  else if (Param.rank() > 1)
    Wanted += compose(", or {}", countOf(Param.rank(), "dimension"));
  return badInput("input '{}' has shape {}, which does not suit '{}'; supply {}", Param.Name,
                  describeShape(Shape), &Param, Wanted);
}

static Expected<DataShape> fitShape(const Buffer &Param, ArrayRef<uint64_t> Shape, uint64_t Size,
                                    bool IsLoose) {
  const unsigned Lanes = Param.Ty.lanes();
  const bool EndsInLanes = Lanes > 1 && Shape.size() > 1 && Shape.back() == Lanes;
  const ArrayRef<uint64_t> Extents = Shape.drop_back(EndsInLanes ? 1 : 0);
  const bool HasDeclaredRank = Extents.size() == Param.Shape.size() && (Lanes == 1 || EndsInLanes);
  const bool IsFlat = IsLoose || isFlatFor(Param, Extents);
  if (!IsFlat && !HasDeclaredRank)
    return wrongRank(Param, Shape);
  if (Size % Lanes != 0)
    return badInput("input '{}' has {}, which do not make whole vectors for '{}'; supply a "
                    "multiple of {}",
                    Param.Name, countOf(Size, "value"), &Param, Lanes);

  DataShape Found = {Size / Lanes, {}, IsFlat};
  if (HasDeclaredRank)
    Found.Extents.assign(Extents.begin(), Extents.end());
  else if (Found.Length == 0)
    Found.Extents.assign(Param.Shape.size(), 0);
  return Found;
}

Expected<DataShape> shapeFor(const Buffer &Param, const Array &Data) {
  return fitShape(Param, Data.shapeForRank(Param.rank()), Data.size(),
                  Data.leeway() == ShapeLeeway::Flat || Param.Attributes.TakesAnyShape);
}

Expected<DataShape> shapeFor(const Buffer &Param, const PersistentFile &File) {
  return fitShape(Param, File.shape(), File.size(), /*IsLoose=*/false);
}

} // namespace vyre
