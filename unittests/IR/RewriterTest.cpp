#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include <gtest/gtest.h>

namespace vyre {
namespace {

class RewriterTest : public testing::Test {
protected:
  Context Ctx;
  Builder B{Ctx};
  const Buffer *X = B.declare(Buffer("x", Type::U32, BufferKind::InOut));
  const Block Body = B.block([&] {
    const Variable *Total = B.var("total", B.load({X}, B.u32(0)));
    B.whileLoop(B.boolean(true), B.block([&] {
      B.assign(Total, B.atomic(AtomicOp::Add, {X}, B.u32(1), B.ref(Total)));
      B.breakLoop();
    }));
    B.store({X}, B.u32(7), B.ref(Total));
  });
};

TEST_F(RewriterTest, SummariesCoverTheSubtreeButNotJumpsThatStayInside) {
  EXPECT_FALSE(Body[0]->has(Effect::Observable));
  EXPECT_TRUE(Body[1]->has(Effect::Atomic));
  EXPECT_TRUE(Body[1]->has(Effect::MayNotEnd));
  EXPECT_FALSE(Body[1]->has(Effect::Jumps));
  EXPECT_EQ(Body[1]->summary().Depth, 4);
  EXPECT_EQ(Body[2]->summary().Size, 3U);
}

TEST_F(RewriterTest, SharesWhatDoesNotChange) {
  EXPECT_EQ(Rewriter(B).rewrite(Body).data(), Body.data());

  const Block Changed =
      rewriteExprs(Body, B, [&](const Expr *E) { return asInteger(E) == 7 ? B.u32(8) : E; });
  EXPECT_EQ(Changed[0], Body[0]);
  EXPECT_EQ(Changed[1], Body[1]);
  EXPECT_EQ(asInteger(Changed[2]->operand(0)), 8);
  EXPECT_EQ(Changed[2]->operand(1), Body[2]->operand(1));
}

TEST_F(RewriterTest, ACloneMentionsOnlyItsOwnVariables) {
  const Block Clone = Cloner(B).rewrite(Body);
  const Decl *Own = declaredBy(Clone[0]);
  EXPECT_NE(Own, declaredBy(Body[0]));
  unsigned Mentions = 0;
  forEachStmt(Clone, [&](const Stmt *S) {
    forEachMention(S, [&](const Decl *Mentioned) {
      EXPECT_TRUE(Mentioned == Own || Mentioned == X);
      Mentions += Mentioned == Own ? 1 : 0;
    });
  });
  EXPECT_EQ(Mentions, 3U);
}

} // namespace
} // namespace vyre
