#include "vyre/Support/File.h"
#include "vyre/Support/DiskCache.h"

#include "ScratchFolder.h"

#include "llvm/Support/raw_ostream.h"

#include <gmock/gmock.h>

#include <array>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace vyre;
using namespace vyre::test;
using testing::HasSubstr;
namespace fs = llvm::sys::fs;

namespace {

auto printing(StringRef Text) {
  return [Text](raw_ostream &OS) {
    OS << Text;
    return Error::success();
  };
}

std::string nameOf(int Descriptor) { return compose("/dev/fd/{}", Descriptor); }

class FileTest : public testing::Test, public ScratchFolder {
protected:
  int countFiles() const {
    int Count = 0;
    std::error_code Code;
    for (fs::directory_iterator Entry(path(""), Code), End; Entry != End; Entry.increment(Code))
      ++Count;
    return Count;
  }
};

TEST_F(FileTest, MapsLargeFilesOfWholePages) {
  const auto File = unwrap(readFile(write("big", std::string(LargeBytes, 'x'))));
  EXPECT_EQ(File->getBufferKind(), llvm::MemoryBuffer::MemoryBuffer_MMap);
  EXPECT_EQ(File->getBufferSize(), LargeBytes);
}

TEST_F(FileTest, ACacheKeepsToItsSizeAndSparesOtherFiles) {
  const DiskCache Cache(path(""), /*MaxBytes=*/16 * 3 * 4096);
  const auto KeyOf = [](int Number) { return compose("a{}", Number); };
  Cache.store(KeyOf(0), "zero");
  const std::string Foreign = write("a/mine", "text");
  for (int Number = 1; Number < 10; ++Number)
    Cache.store(KeyOf(Number), "other");
  int Kept = 0;
  for (int Number = 0; Number < 10; ++Number)
    Kept += Cache.find(KeyOf(Number)).has_value();
  EXPECT_EQ(Kept, 3);
  EXPECT_TRUE(fs::exists(Foreign));
}

TEST_F(FileTest, SaysWhyAPathIsUnusable) {
  EXPECT_THAT(messageOf(readFile(path("none"))), HasSubstr("none: cannot read: no such file"));
  EXPECT_THAT(messageOf(readFile(path(""))), HasSubstr("it is a directory"));
  EXPECT_THAT(messageOf(writeFile(path(""), printing("x"))), HasSubstr("it is a directory"));
  EXPECT_THAT(messageOf(writeFile(path("a/b"), printing("x"))), HasSubstr("b: cannot write: no"));
  EXPECT_THAT(messageOf(writeFile(path("a/"), printing("x"))), HasSubstr("cannot write: no"));
  EXPECT_THAT(messageOf(writeFile("", printing("x"))), HasSubstr("is empty"));
  EXPECT_EQ(countFiles(), 0);
}

TEST_F(FileTest, ReplacesFilesOnlyOnCommit) {
  OutputFiles Files;
  unwrap(Files.add(write("a", "old and longer"), printing("new")));
  unwrap(Files.add(path("b"), printing("fresh")));
  EXPECT_EQ(read("a"), "old and longer");
  EXPECT_FALSE(fs::exists(path("b")));
  unwrap(Files.commit());
  EXPECT_EQ(read("a"), "new");
  EXPECT_EQ(read("b"), "fresh");
  EXPECT_EQ(countFiles(), 2);
}

TEST_F(FileTest, AFailureLeavesEverythingAsItWas) {
  {
    OutputFiles Files;
    unwrap(Files.add(write("a", "old"), printing("new")));
    const auto Fail = [](raw_ostream &OS) {
      OS << "half";
      return badInput("stopped");
    };
    EXPECT_EQ(messageOf(Files.add(path("b"), Fail)), "stopped");
  }
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(countFiles(), 1);
}

TEST_F(FileTest, RefusesTwoNamesForOneOutput) {
  OutputFiles Files;
  unwrap(Files.add(path("a"), printing("1")));
  EXPECT_THAT(messageOf(Files.add(path("./a"), printing("2"))), HasSubstr("two outputs"));
}

TEST_F(FileTest, WritesThroughLinksEvenToNothing) {
  ASSERT_EQ(::symlink("target", path("link").c_str()), 0);
  for (const StringRef Text : {"created", "replaced"}) {
    unwrap(writeFile(path("link"), printing(Text)));
    EXPECT_EQ(read("target"), Text);
    EXPECT_TRUE(fs::is_symlink_file(path("link")));
  }
  ASSERT_EQ(::symlink("loop", path("loop").c_str()), 0);
  EXPECT_THAT(messageOf(writeFile(path("loop"), printing("x"))), HasSubstr("symbolic links"));
}

TEST_F(FileTest, KeepsTheMode) {
  ASSERT_EQ(::chmod(write("a", "old").c_str(), 0762), 0);
  unwrap(writeFile(path("a"), printing("new")));
  EXPECT_EQ(static_cast<int>(*fs::getPermissions(path("a"))), 0762);
}

TEST_F(FileTest, WritesIntoAFolderWithAPercentSign) {
  ASSERT_FALSE(fs::create_directory(path("100%")));
  unwrap(writeFile(path("100%/a"), printing("x")));
  EXPECT_EQ(read("100%/a"), "x");
}

TEST_F(FileTest, AMappedInputMayBeTheOutput) {
  const std::string Old(1 << 20, 'x');
  const auto Input = unwrap(readFile(write("a", Old)));
  unwrap(writeFile(path("a"), printing(Input->getBuffer().take_back(2))));
  EXPECT_EQ(read("a"), "xx");
  EXPECT_TRUE(Input->getBuffer() == Old);
}

TEST_F(FileTest, AppendsToAnOpenDescriptor) {
  const int Descriptor = ::open(write("log", "old ").c_str(), O_WRONLY | O_APPEND);
  unwrap(writeFile(nameOf(Descriptor), printing("new")));
  ::close(Descriptor);
  EXPECT_EQ(read("log"), "old new");
}

TEST_F(FileTest, WritesIntoAFifo) {
  ASSERT_EQ(::mkfifo(path("fifo").c_str(), 0600), 0);
  const int Reader = ::open(path("fifo").c_str(), O_RDONLY | O_NONBLOCK);
  unwrap(writeFile(path("fifo"), printing("ab")));
  std::array<char, 4> Received{};
  EXPECT_EQ(::read(Reader, Received.data(), 3), 2);
  EXPECT_STREQ(Received.data(), "ab");
  ::close(Reader);
}

TEST_F(FileTest, ReadsAndWritesPipes) {
  std::array<int, 2> Ends{};
  ASSERT_EQ(::pipe(Ends.data()), 0);
  unwrap(writeFile(nameOf(Ends[1]), printing("piped")));
  ::close(Ends[1]);
  EXPECT_EQ(unwrap(readFile(nameOf(Ends[0])))->getBuffer(), "piped");
  ::close(Ends[0]);
}

TEST_F(FileTest, AClosedPipeIsAnError) {
  std::array<int, 2> Ends{};
  ASSERT_EQ(::pipe(Ends.data()), 0);
  ::close(Ends[0]);
  const FailureReport Report = takeFailure(writeFile(nameOf(Ends[1]), printing("x")));
  EXPECT_EQ(Report.Code, ExitCode::CannotRun);
  EXPECT_NE(Report.Message.find("the pipe was closed"), std::string::npos);
  ::close(Ends[1]);
}

TEST_F(FileTest, AFullDiskIsAnError) {
  const int Full = ::open("/dev/full", O_WRONLY);
  ASSERT_GE(Full, 0);
  const FailureReport Report = takeFailure(writeFile(nameOf(Full), printing("x")));
  ::close(Full);
  EXPECT_EQ(Report.Code, ExitCode::CannotRun);
  EXPECT_THAT(Report.Message, HasSubstr("no space left"));
}

} // namespace
