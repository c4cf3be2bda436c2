#include "Handoffs.h"

#include <algorithm>

namespace vyre::interp {

Handoffs::Id Handoffs::add(const Vertex &New) {
  Vertices.push_back(New);
  return Vertices.size() - 1;
}

Handoffs::Id Handoffs::join(Id Left, Id Right) {
  if (Left == 0 || Left == Right)
    return Right;
  return Right == 0 || Vertices[Left].Parents[0] == Right ? Left : add({{}, {Right, Left}});
}

void Handoffs::startBatch() {
  std::ranges::fill(Acquired, 0);
  InShared.clear();
}

void Handoffs::passBarrier() {
  Id All = 0;
  for (const Id Own : Acquired)
    All = join(All, Own);
  std::ranges::fill(Acquired, All);
}

void Handoffs::observe(const AtomicExpr *E, const Memory &Target, Cell Position, const Event &Now,
                       bool Writes) {
  auto &Offered = Target.declaration()->Role == BufferKind::Shared ? InShared : InGlobal;
  const Id Before = Offered.lookup({&Target, Position});
  Id &Own = Acquired[Now.Invocation % Width];
  const bool Reads = E->op() != AtomicOp::Store;
  if (Reads && acquires(E->ordering()))
    Own = join(Own, Before);

  // An update passes on the releases before it, whatever its own ordering. A store does not.
  if (Writes && releases(E->ordering()))
    Offered[{&Target, Position}] = add({Now, {Own, Reads ? Before : 0}});
  else if (!Reads)
    Offered.erase({&Target, Position});
}

void Handoffs::visitNext() {
  const auto &[Release, Parents] = Vertices[Last.Reached[Last.Next++]];
  if (Release.Site) {
    uint32_t &Epoch = Last.Epochs[Release.Invocation];
    uint32_t &Interval = Last.Intervals[Release.Invocation / Width];
    Epoch = std::max(Epoch, Release.Epoch + 1);
    Interval = std::max(Interval, Release.Interval);
  }
  for (const Id Parent : Parents)
    if (Parent != 0 && Last.Seen.insert(Parent).second)
      Last.Reached.push_back(Parent);
}

bool Handoffs::areOrdered(const Event &Earlier, const Event &Now) {
  const Id Root = Acquired[Now.Invocation % Width];
  if (Root == 0)
    return false;
  if (Last.Reached.empty() || Last.Reached.front() != Root) {
    Last = Search();
    Last.Reached = {Root};
  }
  while (Earlier.Epoch >= Last.Epochs.lookup(Earlier.Invocation) &&
         Earlier.Interval >= Last.Intervals.lookup(Earlier.Invocation / Width)) {
    if (Last.Next == Last.Reached.size())
      return false;
    visitNext();
  }
  return true;
}

} // namespace vyre::interp
