// Runs a module from `vyre-translate --single-dispatch` with Vulkan and the ABI alone, as
// docs/abi.md describes. It handles 32-bit types and one-dimensional buffers.
//
//   vyre-translate saxpy.vyre --single-dispatch -o saxpy.spv --abi=saxpy.json
//   vyre-example-host saxpy.spv saxpy.json a=2 x=1,2,3 y=10,20,30

#include "Gpu.h"
#include "Values.h"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <span>
#include <stdexcept>

using std::runtime_error;
using std::string;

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
  if (Abi.at("format") != "vyre-abi" || Abi.at("version") != 1)
    throw runtime_error(Path + " is not an ABI of version 1");
  for (const Json &Param : Abi.at("parameters")) {
    const string Type = Param.at("type");
    const bool IsWord = Type == "u32" || Type == "i32" || Type == "f32" || Type == "bool";
    if (!IsWord || Param.value("shape", Json::array()).size() > 1)
      throw runtime_error("this host handles only 32-bit types in one dimension, so not " +
                          Param.at("name").dump() + "; use vyre-run");
  }
  return Abi;
}

static Data parseSingle(const string &Name, const string &Type, const string &Text) {
  Data Single = parse(Type, Text);
  if (Single.Elements.size() != 1)
    throw runtime_error("'" + Name + "' takes one value");
  return Single;
}

static Data parseInput(const Json &Abi, const string &Name, const string &Text) {
  for (const Json &Size : Abi.at("sizes"))
    if (Size == Name)
      return parseSingle(Name, "u32", Text);
  for (const Json &Param : Abi.at("parameters"))
    if (Param.at("name") == Name && Param.at("kind") != "out")
      return Param["kind"] == "scalar" ? parseSingle(Name, Param.at("type"), Text)
                                       : parse(Param.at("type"), Text);
  throw runtime_error("there is no input named '" + Name + "'");
}

static Data readLiteral(const string &Type, const Json &Literal) {
  const Json &Number = Literal.is_object() ? Literal.at("const") : Literal;
  return parse(Type, Number.is_string() ? Number.get<string>() : Number.dump());
}

static Data defaultOf(const Json &Param) {
  const string Name = Param.at("name");
  if (!Param.contains("default"))
    throw runtime_error("'" + Name + "' has no value; pass " + Name + "=VALUE");
  return readLiteral(Param.at("type"), Param["default"]);
}

static Values readInputs(const Json &Abi, std::span<const string> Assignments) {
  Values Known;
  for (const string &Assignment : Assignments) {
    const size_t Equals = Assignment.find('=');
    if (Equals == string::npos)
      throw runtime_error("expected NAME=VALUE, found '" + Assignment + "'");
    const string Name = Assignment.substr(0, Equals);
    Known[Name] = parseInput(Abi, Name, Assignment.substr(Equals + 1));
  }
  for (const Json &Param : Abi.at("parameters"))
    if (Param.at("kind") != "out" && !Known.contains(Param.at("name")))
      Known[Param.at("name")] = defaultOf(Param);
  return Known;
}

/// A size that stands alone in the shape of an input is that input's length.
static void inferSizes(const Json &Abi, Values &Known) {
  for (const Json &Param : Abi.at("parameters")) {
    if (Param.at("kind") == "out" || !Param.contains("shape") || !Param["shape"].at(0).is_string())
      continue;
    const auto Length = static_cast<uint32_t>(Known.at(Param.at("name")).Elements.size());
    Known.try_emplace(Param["shape"][0], Data{"u32", {Length}});
  }
}

/// Checks the length of each input, and makes room for each result.
static void applyShapes(const Json &Abi, Values &Known) {
  for (const Json &Param : Abi.at("parameters")) {
    if (!Param.contains("shape"))
      continue;
    const string Name = Param.at("name");
    const uint32_t Length = evaluate(Param["shape"].at(0), Known);
    if (Param.at("kind") == "out")
      Known[Name] = {Param.at("type"), Words(Length)};
    else if (Known.at(Name).Elements.size() != Length)
      throw runtime_error("'" + Name + "' must have a length of " + std::to_string(Length));
  }
}

static Requirements requirementsOf(const Json &Abi) {
  Requirements Needs = {Abi.at("requires").at("features"), {}};
  for (const auto &[Name, Least] : Abi["requires"].at("limits").items())
    Needs.Limits[Name] = Least.is_array() ? Least.get<Words>() : Words{Least.get<uint32_t>()};
  return Needs;
}

/// The element count, the length of each buffer, and then the fields.
static Words parameterBlock(const Json &Entry, const Json &Step, const Values &Known) {
  const Json &Params = Entry.at("params");
  Words Block(Params.at("bytes").get<size_t>() / 4);
  Block.at(0) = evaluate(Step.at("element_count"), Known);
  size_t Next = 0;
  for (const Json &Bound : Entry.at("bindings"))
    if (Bound.at("role") == "buffer")
      Block.at(Bound.at("binding").get<size_t>() + 1) =
          lookUp(Known, Step.at("buffers").at(Next++)).Elements.size();
  Next = 0;
  for (const Json &Field : Params.at("fields")) {
    size_t Place = Field.at("offset").get<size_t>() / 4;
    const Json &Source = Step.at("fields").at(Next++);
    const Data Filling = Source.is_string()       ? lookUp(Known, Source)
                         : Source.contains("len") ? Data{"u32", {evaluate(Source, Known)}}
                                                  : readLiteral(Field.at("type"), Source);
    for (const uint32_t Word : Filling.Elements)
      Block.at(Place++) = Word;
  }
  return Block;
}

static void launch(const Json &Abi, const Json &Step, const Words &Spirv, Values &Known) {
  if (Abi.at("entry_points").size() != 1)
    throw runtime_error("the module has several entry points; translate it with --single-dispatch");
  const Json &Entry = Abi["entry_points"][0];
  Dispatch Work = {.Spirv = Spirv, .EntryPoint = Entry.at("name")};
  for (size_t Axis = 0; Axis < Work.Workgroups.size(); ++Axis)
    Work.Workgroups[Axis] = evaluate(Step.at("workgroups").at(Axis), Known);
  if (std::ranges::count(Work.Workgroups, 0) > 0)
    return;

  Words Block = parameterBlock(Entry, Step, Known);
  if (Entry.at("params").at("delivery") == "push")
    Work.PushConstants = Block;
  Words Status(12, 0);
  size_t Next = 0;
  for (const Json &Bound : Entry.at("bindings")) {
    Words *Contents = Bound.at("role") == "status" ? &Status : &Block;
    if (Bound["role"] == "buffer")
      Contents = &Known.at(Step.at("buffers").at(Next++)).Elements;
    const bool IsUniform = Bound.at("descriptor") == "uniform";
    Work.Bindings.push_back(
        {Bound.at("set"), Bound.at("binding"),
         IsUniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
         Contents});
  }
  runOnGpu(Work, requirementsOf(Abi));
  if (Status[0] != 0)
    throw runtime_error("the kernel failed: " +
                        Entry.at("failures").at(Status[0] - 1).get<string>());
}

static void takeSteps(const Json &Abi, const Words &Spirv, Values &Known) {
  for (const Json &Step : Abi.at("steps")) {
    if (Step.contains("let"))
      Known[Step["let"]] = {Step.at("type"), {evaluate(Step.at("value"), Known, Step.at("type"))}};
    else if (Step.contains("zero"))
      std::ranges::fill(Known.at(Step["zero"]).Elements, 0);
    else if (Step.contains("launch"))
      launch(Abi, Step, Spirv, Known);
    else
      throw runtime_error("this host does not know the step " + Step.dump());
  }
}

int main(int Count, char **Arguments) try {
  const std::vector<string> Args(Arguments, Arguments + Count);
  if (Args.size() < 3)
    throw runtime_error("usage: vyre-example-host MODULE.spv ABI.json [NAME=VALUE,...]...");
  const Json Abi = readAbi(Args[2]);
  Values Known = readInputs(Abi, std::span(Args).subspan(3));
  inferSizes(Abi, Known);
  applyShapes(Abi, Known);
  takeSteps(Abi, readSpirv(Args[1]), Known);

  for (const Json &Param : Abi.at("parameters")) {
    const string Name = Param.at("name");
    if (Param.at("kind") == "out" || Param["kind"] == "inout")
      std::cout << Name << " = " << toString(Known.at(Name)) << '\n';
  }
  return 0;
} catch (const std::exception &Problem) {
  std::cerr << "vyre-example-host: error: " << Problem.what() << '\n';
  return 1;
}
