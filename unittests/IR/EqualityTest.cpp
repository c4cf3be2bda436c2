// test/Format/digest.test covers what counts within a kernel.

#include "vyre/IR/Equality.h"
#include "vyre/IR/Builder.h"

#include <gtest/gtest.h>

namespace vyre::test {
namespace {

class Equality : public testing::Test {
protected:
  const Kernel *kernel(StringRef Name, Builder::BodyBuilder Fill) {
    Kernel Draft;
    Draft.Name = Name;
    Draft.Params = Params;
    Draft.Body = B.block(Fill);
    return B.finish(Draft);
  }

  const Kernel *storing(StringRef Name, const Expr *Stored) {
    return kernel(Name, [&] { B.store({Result}, B.u32(0), Stored); });
  }

  const Function *returning(StringRef Name, const Expr *Returned) {
    Function Draft;
    Draft.Name = Name;
    Draft.Result = Returned->type();
    Draft.Body = B.block([&] { B.ret(Returned); });
    return B.finish(Draft);
  }

  Context Ctx;
  Builder B{Ctx};
  const Buffer *Result = B.declare(Buffer("r", Type::U32, BufferKind::Out));
  std::vector<const Decl *> Params = {Result};
};

TEST_F(Equality, ModulesNeedTheSameKernelNamesInAnyOrder) {
  const Kernel *One = storing("one", B.u32(1));
  const Kernel *Two = storing("two", B.u32(2));
  const Kernel *Renamed = storing("uno", B.u32(1));
  EXPECT_TRUE(structurallyEqual(*One, *Renamed));
  EXPECT_TRUE(structurallyEqual(Module{{}, {One, Two}}, Module{{}, {Two, One}}));
  EXPECT_FALSE(structurallyEqual(Module{{}, {One}}, Module{{}, {Renamed}}));
  EXPECT_FALSE(structurallyEqual(Module{{}, {One}}, Module{{}, {One, Two}}));
}

TEST_F(Equality, ModulesCompareFunctionsThatNothingCalls) {
  const Module Base = {{returning("f", B.u32(1))}, {}};
  EXPECT_TRUE(structurallyEqual(Base, Module{{returning("g", B.u32(1))}, {}}));
  EXPECT_FALSE(structurallyEqual(Base, Module{{returning("f", B.u32(2))}, {}}));
}

TEST_F(Equality, EachFunctionIsWrittenOnce) {
  // Inlined, this would have 2^100 nodes.
  const Expr *Sum = B.u32(1);
  for (unsigned Level = 0; Level < 100; ++Level) {
    const Expr *Call = B.call(returning("f", Sum), {});
    Sum = B.op(Op::Add, Call, Call);
  }
  EXPECT_LT(canonicalForm(*storing("k", Sum)).size(), 100U * 100);
}

TEST_F(Equality, UsersTextCannotPassForNodes) {
  const Kernel *Two = kernel("k", [&] {
    B.intrinsic(Intrinsic::Fail, {}, "a");
    B.intrinsic(Intrinsic::Fail, {}, "b");
  });
  EXPECT_FALSE(structurallyEqual(
      *Two, *kernel("k", [&] { B.intrinsic(Intrinsic::Fail, {}, "a ( ) fail 1:b"); })));
}

} // namespace
} // namespace vyre::test
