#include "vyre/Tools/Mains.h"

int main(int Count, const char **Arguments) {
  return vyre::translateMain({Arguments, Arguments + Count});
}
