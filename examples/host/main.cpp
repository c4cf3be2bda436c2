// Runs a module from vyre-translate with Vulkan and the ABI alone, as docs/abi.md describes. Data
// is a flat list, and a `persistent` parameter takes the path of a raw file.
//
//   vyre-translate matmul.vyre -o matmul.spv --abi=matmul.json
//   vyre-example-host matmul.spv matmul.json k=2 a=1,2,3,4 b=5,6

#include "Steps.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <stdexcept>
#include <utility>

using std::runtime_error;
using std::string;
using Words = std::vector<uint32_t>;
/// The text that follows each NAME= on the command line.
using Arguments = std::map<string, string>;

static std::ifstream openFile(const string &Path) {
  std::ifstream File(Path, std::ios::binary);
  if (!File)
    throw runtime_error("cannot open " + Path);
  return File;
}

static Words readSpirv(const string &Path) {
  std::ifstream File = openFile(Path);
  Words Module;
  for (uint32_t Word = 0; File.read(reinterpret_cast<char *>(&Word), sizeof(Word));)
    Module.push_back(Word);
  if (Module.empty() || Module[0] != 0x07230203)
    throw runtime_error(Path + " is not a SPIR-V module");
  return Module;
}

static Json readAbi(const string &Path) {
  Json Abi = Json::parse(openFile(Path));
  if (Abi.at("format") != "vyre-abi" || Abi.at("version") > 2)
    throw runtime_error(Path + " is not an ABI of version 1 or 2");
  return Abi;
}

static Arguments splitAssignments(std::span<const string> Assignments) {
  Arguments Given;
  for (const string &Assignment : Assignments) {
    const size_t Equals = Assignment.find('=');
    if (Equals == string::npos)
      throw runtime_error("expected NAME=VALUE, found '" + Assignment + "'");
    Given[Assignment.substr(0, Equals)] = Assignment.substr(Equals + 1);
  }
  return Given;
}

static Data parseSingle(const string &Name, const string &Type, const string &Text) {
  Data Single = Data::parse(Type, Text);
  if (Single.size() != 1)
    throw runtime_error("'" + Name + "' takes one value");
  return Single;
}

static Data readRawFile(const string &Type, const string &Path) {
  Data Whole = {Type, Bytes(std::filesystem::file_size(Path))};
  if (!openFile(Path).read(reinterpret_cast<char *>(Whole.Contents.data()),
                           std::ssize(Whole.Contents)) ||
      Whole.Contents.size() % bytesOf(Type) != 0)
    throw runtime_error("cannot read " + Path + " as elements of " + Type);
  return Whole;
}

static Data parseInput(const Json &Abi, const string &Name, const string &Text) {
  for (const Json &Size : Abi.value("sizes", Json::array()))
    if (Size == Name)
      return parseSingle(Name, "u32", Text);
  for (const Json &Param : Abi.at("parameters")) {
    if (Param.at("name") != Name || Param.at("kind") == "out")
      continue;
    if (Param["kind"] == "scalar")
      return parseSingle(Name, Param.at("type"), Text);
    return (Param["kind"] == "persistent" ? readRawFile : Data::parse)(Param.at("type"), Text);
  }
  throw runtime_error("there is no input named '" + Name + "'");
}

static Values readInputs(const Json &Abi, const Arguments &Given) {
  Values Known;
  for (const auto &[Name, Text] : Given)
    Known[Name] = parseInput(Abi, Name, Text);
  for (const Json &Param : Abi.at("parameters")) {
    if (Param.contains("default"))
      Known.try_emplace(Param.at("name"), Data::of(evaluate(Param["default"], Known)));
    if (Param.at("kind") != "out")
      lookUp(Known, Param.at("name"));
  }
  return Known;
}

/// Where one size is all that is unknown in the shape of an input, the length gives it.
static void inferSizes(const Json &Abi, Values &Known) {
  const auto IsUnknown = [&](const Json &Extent) {
    return Extent.is_string() && !Known.contains(Extent);
  };
  for (const Json &Param : Abi.at("parameters")) {
    Json Shape = Param.value("shape", Json::array());
    if (Param.at("kind") == "out" || std::count_if(Shape.begin(), Shape.end(), IsUnknown) != 1)
      continue;
    const string Size = std::exchange(*std::find_if(Shape.begin(), Shape.end(), IsUnknown), 1U);
    if (const size_t Others = evaluateLength(Shape, Known); Others != 0)
      Known[Size] = Data::of({"u32", Known.at(Param.at("name")).size() / Others});
  }
}

/// Checks the length of each input, and makes room for each result.
static void applyShapes(const Json &Abi, Values &Known) {
  for (const Json &Param : Abi.at("parameters")) {
    if (!Param.contains("shape"))
      continue;
    const string Name = Param.at("name");
    const size_t Length = evaluateLength(Param["shape"], Known);
    if (Param.at("kind") == "out")
      Known[Name] = Data::zeros(Param.at("type"), Length);
    else if (Known.at(Name).size() != Length)
      throw runtime_error("'" + Name + "' must have a length of " + std::to_string(Length));
  }
}

static Requirements requirementsOf(const Json &Abi) {
  Requirements Needs = {Abi.at("requires").at("features"), {}};
  for (const auto &[Name, Least] : Abi["requires"].at("limits").items())
    Needs.Limits[Name] = Least.is_array() ? Least.get<Words>() : Words{Least.get<uint32_t>()};
  return Needs;
}

static void updateRawFile(const string &Path, const Data &Whole) {
  if (readRawFile(Whole.Type, Path).Contents == Whole.Contents)
    return;
  std::fstream File(Path, std::ios::binary | std::ios::in | std::ios::out);
  File.write(reinterpret_cast<const char *>(Whole.Contents.data()), std::ssize(Whole.Contents));
  if (!File.flush())
    throw runtime_error("cannot write " + Path);
}

int main(int Count, char **Line) try {
  const std::vector<string> Args(Line, Line + Count);
  if (Args.size() < 3)
    throw runtime_error("usage: vyre-example-host MODULE.spv ABI.json [NAME=VALUE,...]...");
  const Json Abi = readAbi(Args[2]);
  const Arguments Given = splitAssignments(std::span(Args).subspan(3));
  Values Known = readInputs(Abi, Given);
  inferSizes(Abi, Known);
  applyShapes(Abi, Known);
  Gpu Device(readSpirv(Args[1]), requirementsOf(Abi));
  takeSteps(Abi, Device, Known);

  for (const Json &Param : Abi.at("parameters")) {
    const string Name = Param.at("name");
    if (Param.at("kind") == "out" || Param["kind"] == "inout")
      std::cout << Name << " = " << toString(Known.at(Name)) << '\n';
    if (Param["kind"] == "persistent")
      updateRawFile(Given.at(Name), Known.at(Name));
  }
  return 0;
} catch (const std::exception &Problem) {
  std::cerr << "vyre-example-host: error: " << Problem.what() << '\n';
  return 1;
}
