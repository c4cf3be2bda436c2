#include "vyre/Support/Int128.h"

#include <algorithm>

namespace vyre {

std::string toString(Int128 Number) {
  UInt128 Magnitude = Number < 0 ? -static_cast<UInt128>(Number) : static_cast<UInt128>(Number);
  std::string Text;
  do {
    Text += static_cast<char>('0' + static_cast<int>(Magnitude % 10));
    Magnitude /= 10;
  } while (Magnitude != 0);
  if (Number < 0)
    Text += '-';
  std::ranges::reverse(Text);
  return Text;
}

} // namespace vyre
