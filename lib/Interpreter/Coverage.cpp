#include "Coverage.h"

#include "vyre/Data/Array.h"

namespace vyre::interp {

void Coverage::add(const llvm::BitVector &Positions) {
  // Launches that see elements of different sizes do not add up.
  IsExcused |= !Stored.empty() && !Positions.empty() && Stored.size() != Positions.size();
  Stored |= Positions;
}

std::optional<Finding> Coverage::findGap(const PlannedBuffer &Result) const {
  const Buffer &Param = *Result.Param;
  if (Param.Role != BufferKind::Out || Param.Attributes.Range || IsExcused || Stored.none() ||
      Stored.all())
    return std::nullopt;
  Diagnostic Report = {Severity::Warning,
                       Param.Loc,
                       compose("'{}' is only partly written: nothing is stored to {} of its {}, "
                               "the first of which is {}{}",
                               Param.Name, Stored.size() - Stored.count(),
                               countOf(Stored.size(), "element"), Param.Name,
                               describeIndex(Result.Shape, Stored.find_first_unset())),
                       {}};
  Report.fix("check the grid, the loops and the conditions, unless those are meant to stay 0");
  return Finding{FindingKind::PartlyWritten, std::move(Report)};
}

} // namespace vyre::interp
