// Reads arrays from sources that may share a file: the members of an archive, the fields of a
// record array and the columns of a table. Such a file is opened once, so it may be a pipe.

#ifndef VYRE_DATA_DATAREADER_H
#define VYRE_DATA_DATAREADER_H

#include "vyre/Data/Array.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace vyre {

namespace data {
struct DataFile;
struct OpenData;
struct Request;
} // namespace data

/// Whether a large array that needs no conversion is left in its file until it is wanted.
enum class Loading : uint8_t { Eager, MayDefer };

/// What a source holds under a parameter's name, such as `p.mass`.
struct Part {
  /// The struct that the whole source stands for: `p`. Empty where it stands for all parameters.
  StringRef Whole;
  /// The rest of the name: `mass`.
  StringRef Path;
  /// Of the parameter. A vector wants a subarray, or a column for each lane.
  Type Ty;
  /// Among the fields of the struct. It gives each field its own random numbers.
  unsigned Position = 0;
};

/// The arrays may outlive the reader.
class DataReader {
public:
  /// As readArray() does.
  Expected<Array> read(StringRef Source, Type Element, Loading How);
  Expected<Array> readPart(StringRef Source, const Part &Wanted, Loading How);

  /// Whether an archive has an array of that name, or one that a name like `p.mass` is a field of.
  Expected<bool> holds(StringRef Archive, StringRef Name);
  Expected<std::vector<std::string>> namesIn(StringRef Archive);
  /// Likewise, for a message.
  Expected<std::string> describe(StringRef Archive);

private:
  Expected<std::shared_ptr<data::OpenData>> open(const data::DataFile &File, Type Element);
  Expected<Array> readFrom(const data::DataFile &File, const data::Request &Wanted);

  std::map<std::string, std::shared_ptr<data::OpenData>> Files;
};

} // namespace vyre

#endif // VYRE_DATA_DATAREADER_H
