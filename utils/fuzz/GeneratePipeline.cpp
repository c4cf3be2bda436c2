// Generates a pipeline: launches that pass temporaries on, among host loops, branches, swaps and
// copies. What matters here is the flow of data, so the kernels are small and written as text. Each
// stores only to its own element, and no launch has a written element twice, so nothing races.

#include "Sample.h"
#include "Values.h"

#include "vyre/Format/Text.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <algorithm>
#include <optional>

namespace vyre::fuzz {
namespace {

/// A buffer of the pipeline. Each letter of its shape is one of the sizes `h` and `w`.
struct Operand {
  std::string Name, Shape;
  bool IsWritable = true;
  bool IsRead = false;
};

class PipelineWriter {
public:
  PipelineWriter(Type Element, bool IsShort, Random &R)
      : Element(Element), IsShort(IsShort), R(R) {}

  std::string write();

private:
  using Filter = function_ref<bool(const Operand &)>;

  std::optional<Operand> find(Filter Suits);
  Operand source(Filter Suits);
  Operand anySource();
  Operand planeSource();
  std::string destination(StringRef Shape, ArrayRef<std::string> Sources);
  std::string scalar();
  std::string formula(ArrayRef<std::string> Leaves, unsigned Depth);
  std::string flatIndex();
  void launch(StringRef Params, StringRef Grid, StringRef Body, ArrayRef<std::string> Arguments);

  void map();
  void accumulate(const Operand &From, StringRef Into);
  void stencil();
  void reduceRows();
  void multiply();
  void scatter();
  void exchange();
  void byRows();
  void onHost();
  void nest(StringRef Head, unsigned Depth, StringRef Counter = "");
  void block(unsigned Depth);

  Type Element;
  bool IsShort;
  Random &R;
  std::vector<Operand> Buffers = {{"a", "hw", false}, {"b", "hw"}, {"c", "hw"}, {"r", "h"}};
  std::vector<std::string> Counters;
  std::string Kernels, Steps;
  unsigned Names = 0;
};

} // namespace

/// The latest buffer is the likeliest, which makes chains.
std::optional<Operand> PipelineWriter::find(Filter Suits) {
  SmallVector<Operand *> Suiting;
  for (Operand &Each : Buffers)
    if (Suits(Each))
      Suiting.push_back(&Each);
  if (Suiting.empty())
    return std::nullopt;
  return *(R.percent(60) ? Suiting.back() : R.pick(Suiting));
}

/// Some parameter must suit.
Operand PipelineWriter::source(Filter Suits) {
  Operand Found = find(Suits).value_or(Buffers.front());
  std::ranges::find(Buffers, Found.Name, &Operand::Name)->IsRead = true;
  return Found;
}

Operand PipelineWriter::anySource() {
  return source([](const Operand &) { return true; });
}

Operand PipelineWriter::planeSource() {
  return source([](const Operand &Each) { return Each.Shape.size() == 2; });
}

std::string PipelineWriter::destination(StringRef Shape, ArrayRef<std::string> Sources) {
  const auto IsFree = [&](const Operand &Each) {
    return Each.IsWritable && Each.Shape == Shape && !llvm::is_contained(Sources, Each.Name);
  };
  if (const std::optional<Operand> Old = R.percent(30) ? find(IsFree) : std::nullopt)
    return Old->Name;
  Buffers.push_back({compose("t{}", Names++), Shape.str()});
  Steps += compose("temp {}: T[{}{}];\n", Buffers.back().Name, Shape.take_front(),
                   Shape.size() == 2 ? compose(", {}", Shape.drop_front()) : "");
  return Buffers.back().Name;
}

/// An argument that the host computes, now and then from the device's memory.
std::string PipelineWriter::scalar() {
  return R.choose<std::string>({
      {4, [&] { return "s"; }},
      {2, [&] { return compose("{}({})", Element, R.below(5)); }},
      {when(!Counters.empty(), 6), [&] { return compose("{}({})", Element, R.pick(Counters)); }},
      {1, [&] { return compose("r[{}]", R.below(2)); }},
  });
}

/// Of operators that give the same bits on every device. It uses every leaf.
std::string PipelineWriter::formula(ArrayRef<std::string> Leaves, unsigned Depth) {
  if (Leaves.size() == 1 && (Depth == 0 || R.percent(40)))
    return Leaves.front();
  const size_t Half = (Leaves.size() + 1) / 2;
  const std::string Left = formula(Leaves.take_front(Half), Depth / 2);
  const std::string Right = formula(Leaves.take_back(Half), Depth / 2);
  if (R.percent(10))
    return compose("select({} < s, {}, s)", Left, Right);
  const char *Operator = R.pick({"+", "+", "-", "*", Element.isFloat() ? "+" : "^"});
  return compose("({} {} {})", Left, Operator, Right);
}

std::string PipelineWriter::flatIndex() {
  return R.pick({"i", "i", "i", "i", "i + 1", "i - 1", "n - 1 - i", "i / 2", "2 * i", "i * 7 % n"});
}

/// The kernel's last parameter is the scalar `s`.
void PipelineWriter::launch(StringRef Params, StringRef Grid, StringRef Body,
                            ArrayRef<std::string> Arguments) {
  const std::string Name = compose("k{}", Names++);
  Kernels += "kernel " + Name + compose("({}, s: T) grid({}) ", Params, Grid) +
             "{ let i = global_id.x; " + Body.str() + " }\n";
  Steps += compose("{}({}, {});\n", Name, llvm::join(Arguments, ", "), scalar());
}

/// What fusion looks for, and some writers that leave part of their result at zero.
void PipelineWriter::map() {
  const Operand From = anySource();
  const Operand Other = anySource();
  SmallVector<std::string> Leaves = {compose("x[{}]", flatIndex()), "s"};
  if (R.percent(50))
    Leaves.push_back(compose("z[{}]", R.pick({"i", "i", "i + 2", "0"})));
  std::string Body = compose("y[i] = {};", formula(Leaves, 2));
  if (R.percent(15))
    Body = "if i % 3 != 1 { " + Body + " }";
  const std::string To = destination(From.Shape, {From.Name, Other.Name});
  launch("in x: T[n], in z: T[m], out y: T[n]", R.pick({"n", "n", "n", "n", "n / 2", "n + 3"}),
         Body, {From.Name, Other.Name, To});
}

void PipelineWriter::accumulate(const Operand &From, StringRef Into) {
  if (From.Name == Into)
    return;
  const std::string Body = compose("y[i] = y[i] + x[{}];", R.pick({"i", "i", "i + 1", "i % m"}));
  launch("in x: T[m], inout y: T[n]", "n", Body, {From.Name, Into.str()});
}

void PipelineWriter::stencil() {
  const Operand From = planeSource();
  const bool Transposes = R.percent(35);
  SmallVector<std::string> Leaves = {"x[j, i]"};
  for (unsigned More = R.below(3); More > 0; --More)
    Leaves.push_back(R.pick({"x[j, i + 1]", "x[j, i - 1]", "x[j + 1, i]", "x[j - 1, i]", "s"}));
  const std::string Body =
      compose("let j = global_id.y; y[{}] = {};", Transposes ? "i, j" : "j, i", formula(Leaves, 1));
  const std::string To = destination(
      Transposes ? std::string(From.Shape.rbegin(), From.Shape.rend()) : From.Shape, From.Name);
  launch(compose("in x: T[m, n], out y: T[{}]", Transposes ? "n, m" : "m, n"), "n, m", Body,
         {From.Name, To});
}

void PipelineWriter::reduceRows() {
  const Operand From = planeSource();
  const std::string Body =
      "var sum = s; for j in 0..n { sum += " + formula(std::string("x[i, j]"), 1) +
      "; } y[i] = sum;";
  const std::string To = destination(From.Shape.substr(0, 1), From.Name);
  launch("in x: T[m, n], out y: T[m]", "m", Body, {From.Name, To});
}

/// By the transpose of a second plane, whose rows are as long.
void PipelineWriter::multiply() {
  const Operand Left = planeSource();
  const Operand Right = source([&](const Operand &Each) {
    return Each.Shape.size() == 2 && Each.Shape[1] == Left.Shape[1];
  });
  const std::string To =
      destination(std::string{Left.Shape[0], Right.Shape[0]}, {Left.Name, Right.Name});
  launch("in x: T[m, k], in z: T[n, k], out y: T[m, n]", "n, m",
         "var sum = s; for p in 0..k { sum += x[global_id.y, p] * z[i, p]; } "
         "y[global_id.y, i] = sum;",
         {Left.Name, Right.Name, To});
}

void PipelineWriter::scatter() {
  const Operand From = anySource();
  const std::string To = destination("h", From.Name);
  const StringRef Place = R.pick({"0", "i % m", "u32(x[i]) % m"});
  launch(compose("in x: T[n], {} y: T[m]", R.pick({"out", "inout"})), "n",
         compose("atomic_add(y[{}], x[i] + s);", Place), {From.Name, To});
}

/// A kernel that is cut into two launches.
void PipelineWriter::exchange() {
  const Operand From = anySource();
  const std::string Between = destination(From.Shape, From.Name);
  const std::string To = destination(From.Shape, {From.Name, Between});
  launch("in x: T[n], out z: T[n], out y: T[n]", "n",
         compose("let v = x[i]; z[i] = v + s; barrier(grid); y[i] = v - z[{}];", flatIndex()),
         {From.Name, Between, To});
}

/// Launches on parts: the rows of two planes, or two rows of one.
void PipelineWriter::byRows() {
  const Operand From = planeSource();
  const bool IsInPlace = From.IsWritable && R.percent(40);
  const std::string To = IsInPlace ? From.Name : destination(From.Shape, From.Name);
  const std::string Row = compose("j{}", Names++);
  const std::string Leaf = compose("x[{}]", flatIndex());
  Steps += compose("for {} in 1..{}", Row, From.Shape.substr(0, 1)) + " {\n";
  launch(compose("in x: T[n], {} y: T[n]", R.pick({"out", "out", "inout"})),
         R.pick({"n", "n", "n / 2", "n + 3"}), compose("y[i] = {};", formula({Leaf, "s"}, 1)),
         {compose("{}[{} - 1]", From.Name, Row), compose("{}[{}]", To, Row)});
  Steps += "}\n";
}

/// What changes a buffer between two launches, behind the back of fusion.
void PipelineWriter::onHost() {
  const Operand First = source([](const Operand &Each) { return Each.IsWritable; });
  if (R.percent(25)) {
    Steps +=
        compose("{}[{}] = {};\n", First.Name, First.Shape.size() == 2 ? "0, 1" : "1", scalar());
    return;
  }
  const std::optional<Operand> Second = find([&](const Operand &Each) {
    return Each.IsWritable && Each.Shape == First.Shape && Each.Name != First.Name;
  });
  if (Second)
    Steps += compose("{}({}, {});\n", R.pick({"swap", "swap", "copy"}), Second->Name, First.Name);
}

void PipelineWriter::nest(StringRef Head, unsigned Depth, StringRef Counter) {
  Steps += Head.str() + " {\n";
  if (!Counter.empty())
    Counters.push_back(Counter.str());
  block(Depth + 1);
  if (!Counter.empty() && R.percent(20))
    Steps += "if r[0] < s { break; }\n";
  if (!Counter.empty())
    Counters.pop_back();
  Steps += "}\n";
}

void PipelineWriter::block(unsigned Depth) {
  const size_t Outer = Buffers.size();
  const unsigned Nesting = when(Depth < (IsShort ? 1 : 2), 2);
  const auto Loop = [&] {
    const std::string Counter = compose("j{}", Names++);
    nest(compose("for {} in 0..{}", Counter, R.pick({"rounds", "2"})), Depth, Counter);
  };
  for (int Left = R.between(2, IsShort || Depth > 0 ? 3 : 6); Left > 0; --Left)
    R.choose<void>({
        {10, [&] { map(); }},
        {2, [&] { accumulate(anySource(), "b"); }},
        {3, [&] { stencil(); }},
        {2, [&] { reduceRows(); }},
        {when(!IsShort, 1), [&] { multiply(); }},
        {when(Element.isInteger() && Element.bits() == 32, 2), [&] { scatter(); }},
        {1, [&] { exchange(); }},
        {3, [&] { byRows(); }},
        {4, [&] { onHost(); }},
        {Nesting, Loop},
        {Nesting / 2,
         [&] { nest(R.pick({"if h < w", "if b[0, 0] < s", "if rounds > 1"}), Depth); }},
    });
  // A temporary that nothing reads would show no fault.
  for (; Buffers.size() > Outer; Buffers.pop_back())
    if (!Buffers.back().IsRead)
      accumulate(Buffers.back(), R.pick({"b", "c"}));
}

std::string PipelineWriter::write() {
  block(0);
  return compose("type T = {};\n", Element) + Kernels +
         "pipeline p(in a: T[h, w], inout b: T[h, w], out c: T[h, w], out r: T[h], s: T, "
         "rounds: u32) {\n" +
         Steps + "}\n";
}

Sample parseSample(const std::string &Text, Context &Ctx) {
  const auto Origin = std::make_shared<Diagnostics>();
  Diagnostics &Diags = *Origin;
  Sample Made = {parseText(Diags.sources().add("generated", Text), Ctx, Diags), {}, {}, {}, Origin};
  if (llvm::errorToBool(Diags.status()))
    llvm::report_fatal_error(llvm::Twine(Diags.take().front().Message) + " in\n" + Text);
  return Made;
}

Sample generatePipeline(uint64_t Seed, bool IsShort, Context &Ctx) {
  Random R(Seed);
  const auto Element = R.pick<Type>({Type::U32, Type::I32, Type::F32, Type::F32, Type::U8});
  Sample Made = parseSample(PipelineWriter(Element, IsShort, R).write(), Ctx);
  forEachStmt(Made.Program.Pipelines[0]->Body, [&](const Stmt *S) { Made.Arbitrary.insert(S); });

  const int Height = R.pick({0, 1, 2, 3, 4, 4, 5, 8, 9, 17});
  const int Width = R.pick({1, 2, 3, 4, 7, 8, 16, 33});
  const auto Count = static_cast<uint64_t>(Height) * Width;
  Made.Inputs = {{"h", compose("{}", Height)},           {"w", compose("{}", Width)},
                 {"a", randomSource(Element, Count, R)}, {"b", randomSource(Element, Count, R)},
                 {"s", randomSource(Element, 1, R)},     {"rounds", compose("{}", R.below(4))}};
  return Made;
}

} // namespace vyre::fuzz
