// JSON, and the writing of text tables.

#include "DataTest.h"

using namespace vyre;
using namespace vyre::test;

namespace {

using Json = DataFileTest;
using Table = DataFileTest;

TEST_F(Json, ReadsNestedListsAndScalars) {
  EXPECT_EQ(loaded("a.json", R"([[1, "nan"], ["-inf", -0]])"), "[[1, nan], [-inf, -0]]");
  EXPECT_EQ(loaded("a.JSON", "\uFEFF 2.5\n"), "2.5");
  EXPECT_EQ(loaded("a.json", "[true, 0]", Type::Bool), "[true, false]");
  EXPECT_EQ(loaded("a.json", "[]"), "[]");
}

TEST_F(Json, NumbersDoNotPassThroughADouble) {
  EXPECT_EQ(loaded("a.json", "[18446744073709551615, 9007199254740993.0]", Type::U64),
            "[18446744073709551615, 9007199254740993]");
  // Just above the tie between two f32s, which the nearest double lies on.
  EXPECT_EQ(loaded("a.json", "16777217.0000000001"), "16777218");
}

TEST_F(Json, RefusesAllElse) {
  EXPECT_THAT(loaded("a.json", "[[1], [2, 3]]"), HasSubstr("a.json: element [1]: this list has 2"));
  EXPECT_THAT(loaded("a.json", "[1, null]"), HasSubstr("element [1]: found null"));
  EXPECT_THAT(loaded("a.json", R"(["1"])"), HasSubstr("found the string '1'"));
  EXPECT_THAT(loaded("a.json", R"({"x": [1]})"), HasSubstr("found an object"));
  EXPECT_THAT(loaded("a.json", "[1,\nNaN]"), HasSubstr("line 2, column 1"));
  EXPECT_THAT(loaded("a.json", "[1]\n[2]"), HasSubstr("expected end of input"));
  EXPECT_THAT(loaded("a.json", StringRef("[1]\0[2]", 7)), HasSubstr("null bytes"));
  EXPECT_THAT(loaded("a.json", "1e999"), HasSubstr("overflow near '1e999'"));
  EXPECT_THAT(loaded("a.json", ""), HasSubstr("unexpected end of input"));
  EXPECT_THAT(loaded("a.json", std::string(1000000, '[')), HasSubstr("nested too deeply"));
}

TEST_F(Json, WritesNonFiniteFloatsAsStrings) {
  EXPECT_EQ(saved("a.json", arrayOf("[[0.1,nan],[inf,-inf]]")),
            "[[0.1, \"nan\"], [\"inf\", \"-inf\"]]\n");
}

TEST_F(Table, WritesARowForEachInnermostList) {
  EXPECT_EQ(saved("a.csv", arrayOf("iota:2x1x2")), "0,1\n2,3\n");
  EXPECT_EQ(saved("a.tsv", arrayOf("iota:1x2")), "0\t1\n");
  EXPECT_EQ(saved("a", arrayOf("[[0.1,nan]]"), "text:"), "0.1 nan\n");
  EXPECT_EQ(saved("a.txt", arrayOf("1,2")), "1\n2\n");
  EXPECT_EQ(saved("a.txt", arrayOf("[[],[]]")), "");
}

} // namespace
