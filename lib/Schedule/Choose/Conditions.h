// The `where` of a schedule: which conditions a mapping needs, and what they mean for a nest.

#ifndef VYRE_LIB_SCHEDULE_CHOOSE_CONDITIONS_H
#define VYRE_LIB_SCHEDULE_CHOOSE_CONDITIONS_H

#include "Choose/CostModel.h"
#include "Choose/Samples.h"
#include "Lower/Lowering.h"

namespace vyre {

/// Those that hold at the sample and let lowering move vectors and keep rows in registers. A
/// sample that only `IsTypical` of the sizes leaves room for longer loops.
std::vector<SizeCondition> conditionsFor(const Kernel &K, LoopNest &Nest, const Mapping &Plan,
                                         const Profile &Sample, const CostModel &Model,
                                         bool IsTypical, Builder &B);

/// Those under which a mapping that was chosen for one shape also suits another. `IsGeneral` says
/// that there is no variant for longer loops.
std::vector<SizeCondition> rangeOf(const LoopNest &Nest, const Mapping &Plan,
                                   const CostModel &Model, TypicalShape Shape, bool IsGeneral);

/// The sizes and scalars that the conditions make constant.
SizeSample constantsOf(const Kernel &K, ArrayRef<SizeCondition> Where);

/// Those of the grid, for a schedule that has no nest.
std::vector<Axis> axesAsWritten(const Kernel &K);

struct ResolvedConditions {
  /// Host expressions.
  ExprList Tests;
  SizeFacts Facts;
};

/// `K` is the kernel before its constants were put in. Reports a name that means nothing.
ResolvedConditions resolveConditions(const Kernel &K, ArrayRef<Axis> Axes,
                                     ArrayRef<SizeCondition> Where, PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CHOOSE_CONDITIONS_H
