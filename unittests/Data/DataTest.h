// What the tests of host arrays share.

#ifndef VYRE_UNITTESTS_DATA_DATATEST_H
#define VYRE_UNITTESTS_DATA_DATATEST_H

#include "ScratchFolder.h"
#include "vyre/Data/ArrayIO.h"
#include "vyre/Data/Print.h"

#include "llvm/Support/raw_ostream.h"

#include <gmock/gmock.h>

namespace vyre::test {

using testing::HasSubstr;

inline Array arrayOf(StringRef Source, Type Element = Type::F32) {
  return unwrap(readArray(Source, Element));
}

/// The array as it prints, or "error: " and the message.
inline std::string shown(StringRef Source, Type Element = Type::F32,
                         uint64_t Limit = Array::MaxElements) {
  Expected<Array> Data = readArray(Source, Element);
  if (!Data)
    return "error: " + messageOf(Data.takeError());
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  printArray(OS, *Data, Limit);
  return Text;
}

class DataFileTest : public testing::Test, public ScratchFolder {
protected:
  std::string loaded(StringRef Name, StringRef Contents, Type Element = Type::F32) const {
    return shown(write(Name, Contents), Element);
  }

  std::string saved(StringRef Name, const Array &Data, StringRef Prefix = "") const {
    OutputFiles Files;
    unwrap(writeArray(Files, Prefix.str() + path(Name), Data));
    unwrap(Files.commit());
    return read(Name);
  }
};

} // namespace vyre::test

#endif // VYRE_UNITTESTS_DATA_DATATEST_H
