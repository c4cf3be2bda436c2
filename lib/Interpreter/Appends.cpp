#include "Appends.h"

#include <algorithm>

namespace vyre::interp {

void PendingAppends::add(Dim3 GlobalId, const Register &Lanes, uint32_t Member) {
  if (Count++ >= Elements->length())
    return;
  const Type Element = Elements->declaration()->Ty;
  const size_t Offset = Bytes.size();
  Kept.push_back({{GlobalId[2], GlobalId[1], GlobalId[0]}, Offset});
  Bytes.resize(Offset + Element.bytes());
  for (size_t Lane = 0; Lane < Element.lanes(); ++Lane)
    Value::fromBits(Element.scalar(), Lanes[Lane][Member])
        .store(&Bytes[Offset + Lane * Element.scalar().bytes()]);
}

void PendingAppends::commit() {
  if (Length->length() == 0)
    return;
  const size_t ElementBytes = Elements->declaration()->Ty.bytes();
  const uint64_t Start = Value::load(Type::U32, Length->bytes().data()).bits();
  std::ranges::stable_sort(Kept, {}, &Appended::Invocation);
  for (uint64_t Next = 0; Next < Kept.size() && Start + Next < Elements->length(); ++Next)
    std::copy_n(&Bytes[Kept[Next].Offset], ElementBytes,
                &Elements->bytes()[(Start + Next) * ElementBytes]);
  Value::fromBits(Type::U32, std::min<uint64_t>(Start + Count, UINT32_MAX))
      .store(Length->bytes().data());
}

} // namespace vyre::interp
