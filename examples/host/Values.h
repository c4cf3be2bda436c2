// The values of a run by name, and the host expressions of the ABI over them.

#ifndef VYRE_EXAMPLES_HOST_VALUES_H
#define VYRE_EXAMPLES_HOST_VALUES_H

#include <nlohmann/json.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

using Json = nlohmann::json;
using Words = std::vector<uint32_t>;

/// A buffer, or a single word for a size, a scalar or a `let`. Its type is u32, i32, f32 or bool.
struct Data {
  std::string Type;
  Words Elements;
};

using Values = std::map<std::string, Data>;

/// Throws where the name has no value yet.
const Data &lookUp(const Values &Known, const std::string &Name);

/// Reads "1,2,3".
Data parse(const std::string &Type, const std::string &Text);
/// Gives "[1, 2, 3]".
std::string toString(const Data &List);

/// Computes without wrapping, and then checks that the result fits the type.
uint32_t evaluate(const Json &Expression, const Values &Known, const std::string &Type = "u32");

#endif // VYRE_EXAMPLES_HOST_VALUES_H
