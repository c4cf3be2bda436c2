// The grid, the loops and the statements of a loop nest.

#include "NestWriter.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::fuzz {

/// Starts the name of each variable that makes a `while` end.
constexpr StringRef Cursor = "at";

constexpr StringRef Functions = R"(
fn larger(a: T, b: T) -> T { if key(a) > key(b) { return a; } else { return b; } }
fn logged(inout log: T[n], place: u32, term: T) -> T { log[place] += term; return term; }
)";

/// Usually a size that nothing around counts through.
std::optional<NestWriter::Extent> NestWriter::affordableExtent() {
  constexpr uint64_t MostRuns = 4000;
  SmallVector<Extent> Suiting;
  for (const Extent &Size : Sizes) {
    const auto Counts = [&](const Index &Each) { return Each.Below.Text == Size.Text; };
    if (Here.Runs * Size.Count <= MostRuns &&
        (llvm::none_of(Here.Indices, Counts) || R.percent(15)))
      Suiting.push_back(Size);
  }
  if (Suiting.empty())
    return std::nullopt;
  return R.percent(60) ? Suiting.front() : R.pick(Suiting);
}

void NestWriter::enter(const Index &Counter) {
  Here.Indices.push_back(Counter);
  Here.Runs *= std::max(Counter.Below.Count, 1U);
}

NestWriter::Bracket NestWriter::grid() {
  const size_t Rank = LoopsLeft == 0 ? R.between(1, 3) : R.pick({0, 1, 1, 1, 1, 1, 2, 2});
  for (size_t Axis = 0; Axis < Rank; ++Axis)
    enter({fresh("i"), Sizes[Axis], /*IsId=*/true});
  SmallVector<Index> Ids(llvm::reverse(Here.Indices));
  if (Rank > 1 && R.percent(25))
    std::swap(Ids.back(), Ids.front());

  Bracket Made;
  const bool IsPacked = R.percent(30), Strides = Rank > 0 && R.percent(10);
  const bool IsLarger = !IsPacked && R.percent(10);
  SmallVector<std::string> Extents;
  std::string Rest = "id";
  for (auto [Axis, Id] : llvm::enumerate(Ids)) {
    const std::string &Size = Id.Below.Text;
    Extents.push_back(IsLarger && !Strides ? Size + " + 2" : Size);
    const std::string Place = !IsPacked && !Strides ? compose("global_id.{}", AxisNames[Axis])
                              : Axis + 1 < Rank     ? compose("{} % {}", Rest, Size)
                                                    : Rest;
    Made.Before += compose("let {} = {};\n", Id.Name, Place);
    if (IsLarger)
      Made.Before += "if " + Id.Name + " >= " + Size + " { return; }\n";
    Rest += " / " + Size;
  }
  Grid = Rank == 0 ? "1" : llvm::join(Extents, IsPacked || Strides ? " * " : ", ");
  if (!Strides)
    return {"let id = global_id.x;\n" + Made.Before, ""};
  const std::string All = std::exchange(Grid, R.pick({"1", "3", "16", "s + 1"}));
  return {"for id in global_id.x.." + All + " step grid_size.x {\n" + Made.Before, "}\n"};
}

NestWriter::Bracket NestWriter::countedLoop(const Extent &Length, bool &MayContinue) {
  const std::string J = fresh("j"), N = Length.Text, At = fresh(Cursor);
  const std::string Outer = Here.Indices.empty() || R.percent(30)
                                ? compose("({} % 70)", R.pick(Here.Counts))
                                : R.pick(Here.Indices).Name;
  enter({J, Length});
  const auto For = [&](const std::string &Head, const std::string &Value = "") {
    return Bracket{
        "for " + Head + " {\n" + (Value.empty() ? "" : compose("let {} = {};\n", J, Value)), "}\n"};
  };
  const auto While = [&](const std::string &Start, const std::string &Test,
                         const std::string &Value, const std::string &Step) {
    MayContinue = false;
    return Bracket{compose("var {} = {};\nwhile {} {} ", At, Start, At, Test) + "{\n" +
                       compose("let {} = {};\n", J, Value),
                   compose("{} {};\n", At, Step) + "}\n"};
  };
  const auto Typed = [&] {
    const Type Counted = R.pick<Type>({Type::I32, Type::I32, Type::U64, Type::I64, Type::U16,
                                       Length.Count < 120 ? Type::I8 : Type::I16});
    const int Below = Counted.isSigned() ? R.pick({0, 0, 3}) : 0;
    return For(compose("q: {} in {}..{}({}) - {}", Counted, -Below, Counted, N, Below),
               compose("u32(q + {})", Below));
  };
  const auto Shifted = [&] {
    return For(compose("q in {} * {}..({} + 1) * {}", Outer, N, Outer, N),
               compose("q - {} * {}", Outer, N));
  };
  const std::string Step = R.pick({"2", "3", "s + 1"});
  return R.choose<Bracket>({
      {30, [&] { return For(compose("{} in 0..{}", J, N)); }},
      {3,
       [&] { return For(compose("{} in {}..{}", J, R.pick<std::string>({"1", "s", Outer}), N)); }},
      {2, [&] { return For(compose("{} in 0..min({} + 1, {})", J, Outer, N)); }},
      {3, [&] { return For(compose("{} in {}..{} step {}", J, R.below(2), N, Step)); }},
      {2, [&] { return For("q in 0.." + N, N + " - 1 - q"); }},
      {5, Typed},
      {2, Shifted},
      {2, [&] { return While("0", "< " + N, At, "+= " + (R.percent(60) ? "1" : Step)); }},
      {1, [&] { return While("1", "<= " + N, At + " - 1", "+= 1"); }},
      {1, [&] { return While("1", "< " + N, At, "*= 2"); }},
      {1, [&] { return While(N, "> 0", At + " - 1", "-= 1"); }},
      {1, [&] { return While(compose("i32({}) - 1", N), ">= 0", "u32(" + At + ")", "-= 2"); }},
  });
}

/// Counts at an end of its type, where a bound may wrap.
NestWriter::Bracket NestWriter::extremeLoop(const Extent &Length) {
  const Type Counted =
      R.pick<Type>({Type::U32, Type::U32, Type::I32, Type::I32, Type::U64, Type::I64, Type::U16});
  const std::string Edge = fresh("e"), J = fresh("j");
  const Int128 Limit =
      R.pick<Int128>({Counted.maximum(), Counted.maximum(), INT32_MAX, UINT32_MAX});
  Params.push_back(compose("{}: {}", Edge, Counted));
  Inputs.push_back(
      {Edge, toString(Value::fromInteger(Counted, Limit - Length.Count + R.between(-3, 2)))});
  const std::string Begin = Here.Indices.empty() || R.percent(60)
                                ? Edge
                                : compose("{} + {}({})", Edge, Counted, R.pick(Here.Indices).Name);
  enter({J, Length});
  return {compose("for q in {}..{} + {}({}) step {} ", Begin, Begin, Counted, Length.Text,
                  R.pick({1, 1, 2, 3})) +
              "{\n" + compose("let {} = u32(q - ({}));\n", J, Begin),
          "}\n"};
}

/// The rows of a sparse matrix. Many are empty, a few are long, and some end before they start.
NestWriter::Bracket NestWriter::raggedLoop(const Extent &Longest) {
  const Index Row = R.pick(Here.Indices);
  const std::string Starts = fresh("starts"), J = fresh("j"), Size = fresh("n");
  const bool IsSorted = R.percent(85);
  SmallVector<std::string> Offsets = {"0"};
  uint32_t End = 0;
  while (Offsets.size() <= Row.Below.Count) {
    End += R.pick({0U, 0U, 1U, R.below(6), R.below(Longest.Count + 1), Longest.Count});
    Offsets.push_back(std::to_string(IsSorted || R.percent(80) ? End : End - std::min(End, 3U)));
  }
  Params.push_back(compose("in {}: u32[{} + 1]", Starts, Row.Below.Text));
  Inputs.push_back({Starts, llvm::join(Offsets, ",")});
  const std::string Head = compose("{}[{}]..{}[{} + 1]", Starts, Row.Name, Starts, Row.Name);
  const std::string Terms = fresh("x"), Term = fresh("v");
  Params.push_back(compose("in {}: {}[{}]", Terms, Stored, Size));
  Inputs.push_back({Terms, randomData(End)});
  enter({J, Longest});
  Here.Values.insert(Here.Values.end(), 3, Term);
  return {"for q in " + Head + " {\n" + compose("let {} = {}({}[q]);\n", Term, T, Terms) +
              compose("let {} = min(q - {}[{}], {} - 1);\n", J, Starts, Row.Name, Longest.Text),
          "}\n"};
}

/// The neighbours of an index, clamped at the edges or skipped there.
NestWriter::Bracket NestWriter::window() {
  const Index Centre = R.pick(Here.Indices);
  const std::string J = fresh("j"), Radius = R.pick({"1", "2", "i32(s)"});
  const std::string Place = compose("i32({}) + q", Centre.Name);
  const std::string Head = compose("for q: i32 in -{}..{} + 1 ", Radius, Radius) + "{\n";
  const std::string Last = compose("i32({}) - 1", Centre.Below.Text);
  const std::string Read = fresh("v");
  Here.Runs *= 4;
  const llvm::SaveAndRestore Moved(Here.Indices, Here.Indices);
  std::ranges::find(Here.Indices, Centre.Name, &Index::Name)->Name = J;
  const llvm::SaveAndRestore Unread(Results, {});
  const std::string Let = compose("let {} = {};\n", Read, load());
  Here.Values.insert(Here.Values.end(), 3, Read);
  if (R.percent(50))
    return {Head + compose("let {} = u32(clamp({}, 0, {}));\n", J, Place, Last) + Let, "}\n"};
  return {Head + compose("if {} >= 0 && {} <= {} ", Place, Place, Last) + "{\n" +
              compose("let {} = u32({});\n", J, Place) + Let,
          "}}\n"};
}

std::string NestWriter::observe(StringRef Value, Type Of) {
  const Tensor To = Of == T && R.percent(IsTame ? 3 : 35) ? anyResult() : newResult(Of);
  return compose("{} = {};\n", element(To, 4), Value);
}

std::string NestWriter::accumulation(Carried &Around) {
  if (R.percent(12)) {
    const std::string Flag = fresh("f"), Test = condition();
    const bool IsAll = R.percent(50);
    Around.Declarations += compose("var {} = {};\n", Flag, IsAll ? "true" : "false");
    Around.Counts.push_back(compose("u32({})", Flag));
    return R.percent(50) ? compose("{} = {} {} {};\n", Flag, Flag, IsAll ? "&&" : "||", Test)
                         : "if " + Test + " { " + Flag + (IsAll ? " = false; }\n" : " = true; }\n");
  }
  if (Here.Totals.empty() || R.percent(80)) {
    const std::string Name = fresh("t");
    Around.Declarations += compose("var {} = {}({});\n", Name, T, R.pick({0, 0, 1, 3}));
    Around.Values.push_back(Name);
    Here.Totals.emplace_back(Name, anyOperator());
  }
  const auto [Total, Usual] = R.percent(70) ? Here.Totals.back() : R.pick(Here.Totals);
  const std::string Term = value();
  const std::string Next = combine(R.percent(95) ? Usual : anyOperator(), Total, Term);
  std::string Update = R.choose<std::string>({
      {12, [&] { return compose("{} = {};\n", Total, Next); }},
      {3, [&] { return "if " + condition() + " { " + Total + " = " + Next + "; }\n"; }},
      {1, [&] { return compose("{} = select({}, {}, {});\n", Total, condition(), Next, Total); }},
      {1, [&] { return "{ let next = " + Next + "; " + Total + " = next; }\n"; }},
  });
  if (R.percent(72))
    return Update;
  // A scan, inclusive or not.
  if (R.percent(25))
    Here.Values.push_back(Total);
  const std::string Store = observe(Total, T);
  return R.percent(70) ? Update + Store : Store + Update;
}

/// An argmax or argmin, or the last iteration that meets a condition.
std::string NestWriter::selection(Carried &Around) {
  const std::string Best = fresh("t"), Place = fresh("p"), Key = fresh("v"), Term = value();
  const char *Start = T.isFloat() && !FastMath ? R.pick({"-inf", "inf", "0.0", "nan"}) : "1";
  Around.Declarations += compose("var {}: {} = {};\nvar {} = 7;\n", Best, T, Start, Place);
  Around.Values.push_back(Best);
  Around.Counts.push_back(Place);
  const std::string Let = compose("let {} = {};\n", Key, Term);
  const std::string Counter = Here.Indices.empty() ? "s" : Here.Indices.back().Name;
  std::string Take = compose("{} = {};", Best, Key);
  if (R.percent(80))
    Take += compose(" {} = {};", Place, Counter);
  if (R.percent(10))
    return Let + Take + "\n";
  const char *Relation = R.pick({"<", "<=", ">", ">="});
  if (R.percent(10))
    return Let +
           compose("{} = select({} {} {}, {}, {});\n", Place, Key, Relation, Best, Counter, Place) +
           compose("{} = {}({}, {});\n", Best, *Relation == '<' ? "min" : "max", Best, Key);
  std::string Test = R.percent(70) ? compose("{} {} {}", Key, Relation, Best)
                                   : compose("{} {} {}", Best, Relation, Key);
  if (R.percent(40))
    Test = R.percent(50) ? condition() : condition() + " && " + Test;
  const std::string Else = R.percent(8) ? " else { " + Place + " += 1; }" : "";
  return Let + "if " + Test + " { " + Take + " }" + Else + "\n" +
         (R.percent(6) ? observe(Best, T) : "");
}

/// Each iteration needs the one before.
std::string NestWriter::recurrence(Carried &Around) {
  const std::string State = fresh("t"), Term = value();
  Around.Declarations += compose("var {} = {}(1);\n", State, T);
  Around.Values.push_back(State);
  const std::string Old = reusable(State);
  const std::string Update = R.choose<std::string>({
      {3, [&] { return compose("{} = {} * {} + {};\n", State, Old, T.isFloat() ? -1 : 3, Term); }},
      {2, [&] { return compose("{} = max({} + {}, {}(1));\n", State, Old, Term, T); }},
      {1, [&] { return observe(Term + " - " + Old, T) + compose("{} = {};\n", State, Term); }},
      {1,
       [&] {
         return "if " + firstLane(Old) + " < " + firstLane(Term) + " { " + State +
                " += " + value(0) + "; }\n";
       }},
  });
  if (R.percent(30))
    Here.Values.push_back(State);
  return R.percent(50) ? Update + observe(State, T) : Update;
}

/// A place that moves on in each iteration, or in some as an append does.
std::string NestWriter::walk(Carried &Around) {
  const std::string Place = fresh("p"), Term = value();
  Around.Declarations += compose("var {} = {};\n", Place, R.pick({"0", "0", "s"}));
  Around.Counts.push_back(Place);
  std::string Step = compose("{} += {};\n", Place, R.pick({"1", "1", "2", "s"}));
  Here.Counts.push_back(Place);
  const Tensor To = newResult(T);
  std::string Store;
  if (!To.IsFlat && !Here.Indices.empty() && !Here.Indices.back().IsId) {
    const llvm::SaveAndRestore Moved(Here.Indices.back().Name, Place);
    Store = compose("{} = {};\n", element(To, 0), Term);
  }
  Step = R.percent(70) ? Store + Step : Step + Store;
  return R.percent(50) ? Step : "if " + condition() + " {\n" + Step + "}\n";
}

/// Into a table of all invocations, or with its result into the invocation's own element.
std::string NestWriter::atomic() {
  const std::string Term = value();
  if (R.percent(25)) {
    const std::string Place = element(anyResult(), 20);
    return compose("let {} = atomic_add({}, {});\n", Here.Values.emplace_back(fresh("v")), Place,
                   Term);
  }
  const std::string Bins = fresh("bins"), Key = load();
  Params.push_back(compose("out {}: {}[5]", Bins, T));
  return compose("atomic_add({}[u32({}) % {}], {});\n", Bins, Key, R.pick({1, 5}), Term);
}

/// A map, an update in place, a total or a recurrence, as the indices fall.
std::string NestWriter::inMemory() {
  const std::string Term = value(R.pick({1, 1, 2}));
  if (!Here.Locals.empty() && R.percent(50)) {
    const std::string Place = Here.Indices.empty() || R.percent(40)
                                  ? std::to_string(R.below(4))
                                  : R.pick(Here.Indices).Name + " % 4";
    return compose("{}[{}] += {};\n", R.pick(Here.Locals), Place, Term);
  }
  if ((T == Type::U32 || T == Type::I32) && R.percent(10))
    return atomic();
  if (R.percent(45))
    return Stored == T ? observe(Term, T) : observe(compose("{}({})", Stored, Term), Stored);
  Tensor To = anyResult();
  const std::string Place = element(To, 8);
  if (!Here.Indices.empty() && !Here.Indices.back().IsId && !To.IsFlat && R.percent(30)) {
    const llvm::SaveAndRestore Same(Here.Indices.back().Name, Here.Indices.back().Name + " - 1");
    return compose("{} = {} + {};\n", Place, reusable(element(To, 0)), Term);
  }
  const std::string Old = reusable(element(To, 8));
  return compose("{} = {};\n", Place, combine(anyOperator(), Old, Term));
}

std::string NestWriter::loop() {
  --LoopsLeft;
  const Scope Outside = Here;
  Bracket Levels;
  Carried Around;
  bool MayContinue = true;
  for (int Left = R.pick({1, 1, 1, 1, 2, 2, 3}); Left > 0; --Left) {
    const std::optional<Extent> Length = affordableExtent();
    const bool IsInside = !Here.Indices.empty();
    if (!Length && (!Levels.Before.empty() || !IsInside))
      break;
    const Bracket Next = !Length || (IsInside && R.percent(5))            ? window()
                         : IsInside && Length->Count > 0 && R.percent(14) ? raggedLoop(*Length)
                         : R.percent(7)                                   ? extremeLoop(*Length)
                                        : countedLoop(*Length, MayContinue);
    Levels = {Levels.Before + Next.Before, Next.After + Levels.After};
  }
  ++Here.Loops;
  std::string Body;
  if (MayContinue && !Levels.Before.empty() && R.percent(10))
    Body = "if " + condition() + (R.percent(80) ? " { continue; }\n" : " { break; }\n");
  for (int Left = R.pick({1, 1, 1, 2, 2, 3}); Left > 0; --Left)
    Body += R.choose<std::string>({
        {8, [&] { return accumulation(Around); }},
        {when(!T.isVector(), 3), [&] { return selection(Around); }},
        {when(!IsTame, 3), [&] { return recurrence(Around); }},
        {1, [&] { return walk(Around); }},
        {8, [&] { return statement(); }},
    });
  Here = Outside;

  std::string After;
  for (const std::string &Name : Around.Values)
    After += observe(Here.Values.emplace_back(Name), T);
  for (const std::string &Name : Around.Counts)
    After += observe(Here.Counts.emplace_back(Name), Type::U32);
  return Around.Declarations + Levels.Before + Body + Levels.After + After;
}

std::string NestWriter::reduction() {
  const std::optional<Extent> Length = affordableExtent();
  if (!Length)
    return inMemory();
  --LoopsLeft;
  const Scope Outside = Here;
  const std::string J = fresh("j"), Name = fresh("v");
  const std::string End = Here.Indices.empty() || R.percent(80)
                              ? Length->Text
                              : compose("min({}, {})", Here.Indices.back().Name, Length->Text);
  enter({J, *Length});
  ++Here.Loops;
  StringRef Operator = anyOperator();
  std::string Term = value();
  if (T == Type::F32 && !FastMath && R.percent(10)) {
    Operator = "*";
    Term = compose("select({}, 1.01, -0.99)", condition());
  } else if (const std::optional<Extent> Inner =
                 R.percent(12) ? affordableExtent() : std::nullopt) {
    enter({fresh("j"), *Inner});
    Term = compose("reduce(+, {} in 0..{}, {})", Here.Indices.back().Name, Inner->Text, value());
  }
  Here = Outside;
  if (R.percent(6)) {
    const Tensor Log = newResult(T);
    Term = Log.IsFlat || Log.Dimensions.size() > 1
               ? Term
               : compose("logged({}, {}, {})", Log.Name, Log.Dimensions[0].Name, Term);
  }
  Here.Values.push_back(Name);
  const char *Start = R.pick({"0", "0", "0", "1"}), *Step = R.percent(10) ? " step 2" : "";
  return compose("let {} = reduce({}, {} in {}..{}{}, {});\n", Name,
                 Operator == "-" ? "+" : Operator, J, Start, End, Step, Term) +
         observe(Name, T);
}

/// Each iteration of a loop sweeps over a row again, so threads that share the sweep must meet.
std::string NestWriter::sweeps() {
  const llvm::SaveAndRestore Inside(Here, Here);
  const std::optional<Extent> Rounds = affordableExtent();
  if (!Rounds)
    return inMemory();
  --LoopsLeft;
  SmallVector<Index, 4> Dimensions = Here.Indices;
  const std::string Round = fresh("j"), Factor = fresh("v");
  enter({Round, *Rounds});
  const std::string Head = compose("for {} in 0..{} ", Round, Rounds->Text) + "{\n" +
                           compose("let {} = {};\n", Factor, load());
  Here.Values.push_back(Factor);
  bool MayContinue = false;
  const Bracket Sweep = countedLoop(affordableExtent().value_or(Extent{"5", 5}), MayContinue);
  Dimensions.push_back(Here.Indices.back());
  const Tensor Row = declare("out", T, Dimensions);
  const std::string Term = compose("{} * {}", load(), reusable(Factor));
  if (!Row.IsFlat && R.percent(40))
    Here.Indices.back().Name += " + " + Round;
  const std::string Place = element(Row, 0);
  return Head + Sweep.Before + compose("{} = {} + {};\n", Place, reusable(Place), Term) +
         Sweep.After + "}\n";
}

std::string NestWriter::branch() {
  const auto Arm = [&] {
    const llvm::SaveAndRestore Inside(Here, Here);
    return " {\n" + statement() + "}";
  };
  const std::string Test = condition(), Then = Arm();
  return "if " + Test + Then + (R.percent(35) ? " else" + Arm() : "") + "\n";
}

std::string NestWriter::statement() {
  const auto Let = [&] {
    const std::string Term = value();
    return compose("let {} = {};\n", Here.Values.emplace_back(fresh("v")), Term);
  };
  const auto Gather = [&] {
    const std::string Key = firstLane(load());
    return compose("let {} = u32({});\n", Here.Counts.emplace_back(fresh("p")), Key);
  };
  const auto Local = [&] {
    const std::string Name = Here.Locals.emplace_back(fresh("l")), Use = statement();
    return compose("local {}: {}[4];\n", Name, T) + Use +
           observe(compose("{}[{}]", Name, R.pick({"0", "1", "s"})), T);
  };
  const unsigned Looping = when(LoopsLeft > 0, Here.Loops == 0 ? 20 : 4);
  return R.choose<std::string>({
      {Looping, [&] { return loop(); }},
      {Looping / 4, [&] { return reduction(); }},
      {Looping / 8, [&] { return sweeps(); }},
      {8, [&] { return inMemory(); }},
      {2 + Looping / 8, [&] { return branch(); }},
      {2, Let},
      {1, Gather},
      {1, Local},
  });
}

std::string NestWriter::write() {
  LoopsLeft = R.pick({0, 1, 1, 1, 2, 2, 3});
  const Bracket Around = grid();
  std::string Body;
  for (int Left = R.between(1, 2); Left > 0 || (LoopsLeft > 0 && R.percent(80)); --Left)
    Body += statement();
  if (R.percent(25) || Body.find('y') == std::string::npos)
    Body += inMemory();

  // This declares the sizes that no other shape has.
  SmallVector<std::string> Shape;
  for (const Extent &Size : Sizes) {
    Shape.push_back(Size.Text);
    if (!llvm::isDigit(Size.Text.front()))
      Inputs.push_back({Size.Text, std::to_string(Size.Count)});
  }
  Params.push_back(compose("out sizes: u32[{}], s: u32", llvm::join(Shape, " + ")));
  Inputs.push_back({"s", std::to_string(R.below(4))});
  return compose("type T = {};\nfn key(a: T) -> {} ", T, T.scalar()) + "{ return " +
         firstLane("a") + "; }" + Functions.str() +
         compose("{}kernel k({}) grid({}) ", FastMath ? "@fast_math " : "",
                 llvm::join(Params, ", "), Grid) +
         "{\n" + Around.Before + Body + Around.After + "}\n";
}

Sample generateNest(uint64_t Seed, Context &Ctx) {
  NestWriter Writer(Seed);
  Sample Made = parseSample(Writer.write(), Ctx);
  Made.Inputs = std::move(Writer.Inputs);
  // A smaller program that races fails as it is written, and so is not taken.
  forEachStmt(Made.Program.Kernels[0]->Body, [&](const Stmt *S) {
    const auto *Assign = dyn_cast<AssignStmt>(S);
    if (isa<IntrinsicStmt>(S) || (Assign && Assign->variable()->Name.starts_with(Cursor)))
      return;
    Made.Arbitrary.insert(S);
    if (isa<AssignStmt, StoreStmt, IfStmt>(S))
      forEachExpr(S->operands().back(), [&](const Expr *E) { Made.Arbitrary.insert(E); });
  });
  return Made;
}

} // namespace vyre::fuzz
