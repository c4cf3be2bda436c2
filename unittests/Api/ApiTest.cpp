// libvyre as its users see it: one header, and the shared library.

#include "vyre/vyre.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>

#include <unistd.h>

using namespace vyre::api;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

constexpr const char *Kernels = R"(
const STEP = 1;
kernel add(inout x: u32[n]) { x[global_id.x] += STEP; }
kernel turn(in x: u32[h, w], out y: u32[w, h]) grid(w, h) {
  y[global_id.x, global_id.y] = x[global_id.y, global_id.x];
}
kernel halves(a: f64, inout x: f16[n]) { x[global_id.x] *= f16(a); }
kernel down(inout x: u32[1]) { x[0] -= 1; assert(x[0] != 0, "not zero"); }
kernel skips(out y: u32[1]) { trap(7, "skip"); y[0] = 1; resume("skip"); }
pipeline forever(inout x: u32[n]) { while x[0] < 4000000000 { add(x); } }
)";

Device openDevice() {
  const char *Chosen = std::getenv("VYRE_DEVICE");
  return Device(Chosen ? Chosen : "auto");
}

Program compile(const Device &On, const std::vector<std::string> &Options,
                const char *Text = Kernels) {
  const std::string Path = testing::TempDir() + "api-" + std::to_string(getpid()) + ".vyre";
  std::ofstream(Path) << Text;
  const auto Remove = [](const std::string *File) { std::remove(File->c_str()); };
  const std::unique_ptr<const std::string, decltype(Remove)> Remover(&Path);
  return {On, Path, Options};
}

/// "CODE: message".
std::string failureOf(const std::function<void()> &Call) {
  try {
    Call();
  } catch (const Error &Failure) {
    return std::to_string(Failure.code()) + ": " + Failure.what();
  }
  return "no failure";
}

#define EXPECT_FAILS(Call, Text) EXPECT_THAT(failureOf([&] { Call; }), HasSubstr(Text))

TEST(Api, RunsInTheOrderOfTheCalls) {
  const Device Gpu = openDevice();
  EXPECT_NE(Gpu.name(), "");
  Job Add(compile(Gpu, {"--entry=add", "-D", "STEP=10"}), {{"x", "iota:4"}});
  Add.start();
  Add.write("x", std::vector{100U, 200U}, 2);
  Add.start();
  EXPECT_THAT(Add.read<uint32_t>("x"), ElementsAre(20, 21, 110, 210));
  EXPECT_TRUE(Gpu.poll());
}

TEST(Api, PassesBuffersBetweenJobs) {
  const Device Gpu = openDevice();
  Job Add(compile(Gpu, {"--entry=add"}), {{"x", "iota:6"}});
  Job Turn(compile(Gpu, {"--entry=turn"}), {{"x", std::vector<uint32_t>(6), {2, 3}}});
  Add.start();
  Turn.copy("x", Add, "x");
  Turn.start();
  EXPECT_THAT(Turn.shape("y"), ElementsAre(3, 2));
  EXPECT_THAT(Turn.read<uint32_t>("y"), ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST(Api, AListIsAsLongAsWhatWasAppended) {
  const Device Gpu = openDevice();
  const char *Odd = "kernel odd(out y: u32[..4]) grid(4) {"
                    "  if global_id.x % 2 == 1 { append(y, global_id.x); } }";
  Job List(compile(Gpu, {}, Odd), {});
  List.start();
  EXPECT_THAT(List.read<uint32_t>("y"), ElementsAre(1, 3));
  Job Add(compile(Gpu, {"--entry=add"}), {{"x", "0,0"}});
  Add.copy("x", List, "y");
  EXPECT_THAT(Add.read<uint32_t>("x"), ElementsAre(1, 3));
}

TEST(Api, AJobKeepsItsProgramAndItsDevice) {
  const std::vector<uint16_t> One = {0x3C00};
  Job Halves(compile(openDevice(), {"--entry=halves"}),
             {{"a", 2.0}, {"x", std::as_bytes(std::span(One))}});
  Halves.run();
  EXPECT_THAT(Halves.read<std::byte>("x"), ElementsAre(std::byte{0}, std::byte{0x40}));
  // It may go while its work is under way.
  Halves.start();
}

TEST(Api, TakesEmptyData) {
  Job Add(compile(openDevice(), {"--entry=add"}), {{"x", std::vector<uint32_t>()}});
  Add.run();
  EXPECT_THAT(Add.read<uint32_t>("x"), ElementsAre());
}

TEST(Api, ExplainsABadProgram) {
  const Device Gpu = openDevice();
  EXPECT_FAILS(Device("no such device"), "no such device");
  EXPECT_FAILS(Program(Gpu, "absent.vyre"), "1: absent.vyre: cannot read");
  EXPECT_FAILS(compile(Gpu, {}, "kernel k() { x = 1; }"), ":1:14: error: unknown name 'x'");
  EXPECT_FAILS(compile(Gpu, {"--entri=add"}), "did you mean '--entry'?");
  EXPECT_THAT(compile(Gpu, {}, "const WIDTH = 1; kernel k(out y: f32[WIDHT]) { }").messages(),
              HasSubstr("warning: "));
}

TEST(Api, RefusesDataThatDoesNotFit) {
  const Device Gpu = openDevice();
  const Program Turn = compile(Gpu, {"--entry=turn"});
  const std::vector<uint32_t> Six(6);
  EXPECT_FAILS(Job(Turn, {}), "1: missing input");
  EXPECT_FAILS(Job(Turn, {{"x", std::vector<float>(6)}}), "input 'x': it holds u32, not f32");
  EXPECT_FAILS(Job(Turn, {{"x", Six, {2, 4}}}), "the shape [2, 4] does not fit 6 elements");
  EXPECT_FAILS(Job(Turn, {{"x", std::vector<std::byte>(6)}}), "6 bytes split an element");

  Job Work(Turn, {{"x", Six, {2, 3}}});
  EXPECT_FAILS(Work.read<uint32_t>("y"), "run the job first");
  EXPECT_FAILS(Work.read<int32_t>("x"), "it holds u32, not i32");
  EXPECT_FAILS(Work.shape("result"), "no buffer named 'result'");
  EXPECT_FAILS(Work.write("y", Six), "declare it as 'inout'");
  EXPECT_FAILS(Work.write("x", Six, 1), "6 from index 1 do not fit");
  EXPECT_FAILS(Work.write("x", Six, UINT64_MAX), "do not fit");

  Job Shorter(Turn, {{"x", "zeros:1x1"}});
  EXPECT_FAILS(Work.copy("x", Shorter, "x"), "copy between like buffers");
  Job Elsewhere(compile(openDevice(), {"--entry=add"}), {{"x", Six}});
  EXPECT_FAILS(Work.copy("x", Elsewhere, "x"), "different devices");
}

TEST(Api, LosesNoTrap) {
  const Device Gpu = openDevice();
  Job Down(compile(Gpu, {"--entry=down"}), {{"x", "1"}});
  Down.start();
  EXPECT_FAILS(Down.start(), "3: kernel 'down' failed: assert \"not zero\"");
  Down.write("x", std::vector{1U});
  Down.start();
  EXPECT_FAILS(Down.read<uint32_t>("x"), "not zero");

  Job Skips(compile(Gpu, {"--entry=skips"}), {});
  Skips.run();
  EXPECT_THAT(Skips.warnings(), ElementsAre(HasSubstr("skip")));
}

TEST(Api, GivesThePrintedLines) {
  const Device Gpu = openDevice();
  Job Speaks(compile(Gpu, {}, R"(kernel k() grid(2) { print("half", 7 * global_id.x); })"), {});
  Speaks.run();
  EXPECT_EQ(Speaks.output(), "invocation 0: half 0\ninvocation 1: half 7\n");
}

/// The driver may still be at work afterwards, so the process must end without its teardown.
[[noreturn]] void runPastATimeout() {
  Job Forever(compile(openDevice(), {}), {{"x", "0"}});
  std::fputs(failureOf([&] { Forever.run(50); }).c_str(), stderr);
  std::_Exit(0);
}

TEST(Api, StopsAtATimeout) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(runPastATimeout(), testing::ExitedWithCode(0), "3: .*within 50 ms");
}

} // namespace
