#include "Values.h"

#include <algorithm>

namespace vyre::interp {

MemberSet takeZeros(MemberSet &From, const Cell *Column) {
  MemberSet Taken;
  uint32_t *Kept = From.begin();
  for (const uint32_t Member : From) {
    if (Column[Member] != 0)
      *Kept++ = Member;
    else
      Taken.push_back(Member);
  }
  From.erase(Kept, From.end());
  return Taken;
}

void moveAll(MemberSet &From, MemberSet &To) {
  if (To.empty()) {
    To.swap(From);
  } else if (!From.empty()) {
    MemberSet Both(From.size() + To.size());
    std::merge(From.begin(), From.end(), To.begin(), To.end(), Both.begin());
    To = std::move(Both);
    From.clear();
  }
}

void fill(Cell *Column, Cell Same, Members Active) {
  for (const uint32_t Member : Active)
    Column[Member] = Same;
}

void copy(const Register &To, const Register &From, unsigned Lanes, Members Active) {
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    for (const uint32_t Member : Active)
      To[Lane][Member] = From[Lane][Member];
}

Cell *RegisterStack::pushColumn() {
  if (Height == Columns.size())
    Columns.emplace_back(HasMarks ? 2 * Width : Width);
  Cell *Column = Columns[Height++].data();
  if (IsMarking)
    std::fill_n(marksOf(Column), Width, 0);
  return Column;
}

void RegisterStack::copyMarks(const Register &To, const Register &From, unsigned Lanes,
                              Members Active) const {
  for (unsigned Lane = 0; IsMarking && Lane < Lanes; ++Lane)
    copy({marksOf(To[Lane])}, {marksOf(From[Lane])}, 1, Active);
}

Register RegisterStack::push(unsigned Lanes) {
  Register Pushed = {};
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    Pushed[Lane] = pushColumn();
  return Pushed;
}

} // namespace vyre::interp
