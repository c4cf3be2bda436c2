// JSON and text tables.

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

TEST_F(Table, ReadsEveryDialect) {
  for (const StringRef Text :
       {"1,2\n3,4", "1\t2\r\n3\t4\r\n", "  1   2 \n3\t4\n", "1, 2\r3,\t4\r", "\uFEFF1,2\n3,4",
        "# about\n\n1 2\t# one\n  \n3 4\n", "\"1\",\"2\"\n3,\"4\"", "x pos,\"y, #\"\"\"\n1,2\n3,4",
        "x y\n1 2\n3 4"})
    EXPECT_EQ(loaded("a.txt", Text), "[[1, 2], [3, 4]]") << Text.str();
  EXPECT_EQ(loaded("a.csv", "nan,inf\n1,2"), "[[nan, inf], [1, 2]]");
  EXPECT_EQ(loaded("a.csv", "# nothing\n"), "[]");
}

TEST_F(Table, OneRowOrColumnHasALooseShape) {
  EXPECT_EQ(loaded("row.csv", "1,2\n"), "[[1, 2]]");
  EXPECT_TRUE(arrayOf(path("row.csv")).hasLooseShape());
  EXPECT_EQ(loaded("column.csv", "my value\n1\n2\n"), "[[1], [2]]");
  EXPECT_TRUE(arrayOf(path("column.csv")).hasLooseShape());
  EXPECT_FALSE(arrayOf(write("both.csv", "1,2\n3,4")).hasLooseShape());
}

TEST_F(Table, NamesTheCellAtFault) {
  EXPECT_THAT(loaded("a.csv", "1,2\r\n\r\n3,x"), HasSubstr("a.csv: line 3, column 2: 'x' is not"));
  EXPECT_THAT(loaded("a.csv", "1,,3"), HasSubstr("line 1, column 2: the cell is empty"));
  EXPECT_THAT(loaded("a.tsv", "1\t\t3"), HasSubstr("line 1, column 2: the cell is empty"));
  EXPECT_THAT(loaded("a.csv", "1,2\n3"), HasSubstr("line 2: this row has 1 cell"));
  EXPECT_THAT(loaded("a.csv", "a,b\n1,2,3"), HasSubstr("line 2: this row has 3 cells"));
  EXPECT_THAT(loaded("a.csv", "1\n-1", Type::U32), HasSubstr("line 2, column 1: u32 cannot hold"));
  EXPECT_THAT(loaded("a.csv", "1,\"2\n3,4"), HasSubstr("line 1, column 2"));
}

TEST_F(Table, SkipsNoDataAsAHeaderOrAComment) {
  for (const StringRef First : {"1x", "NA", "#N/A", "$5", "1e", "\u22125"})
    EXPECT_THAT(loaded("a.csv", compose("{}\n2\n", First)), HasSubstr("line 1, column 1"));
  EXPECT_THAT(loaded("a.csv", "x,2\n3,4"), HasSubstr("line 1, column 1"));
  EXPECT_THAT(loaded("a.txt", "hello"), HasSubstr("no numbers follow 'hello'"));
}

TEST_F(Table, RefusesDecimalCommasAndOtherEncodings) {
  for (const StringRef Text : {"1,5;2,5", "a;b\n1,5;2,5", "1;2", "1,5\t2,5", "\"1,5\"", "x\n1,5"})
    EXPECT_THAT(loaded("a.csv", Text), HasSubstr("write decimals with a point")) << Text.str();
  EXPECT_THAT(loaded("a.tsv", "1,5\n2,5"), HasSubstr("'1,5' is not one number"));
  EXPECT_THAT(loaded("a.csv", StringRef("\xFF\xFE\x31\0", 4)), HasSubstr("UTF-16"));
}

TEST_F(Table, WritesARowForEachInnermostList) {
  EXPECT_EQ(saved("a.csv", arrayOf("iota:2x1x2")), "0,1\n2,3\n");
  EXPECT_EQ(saved("a.tsv", arrayOf("iota:1x2")), "0\t1\n");
  EXPECT_EQ(saved("a", arrayOf("[[0.1,nan]]"), "text:"), "0.1 nan\n");
  EXPECT_EQ(saved("a.txt", arrayOf("1,2")), "1\n2\n");
  EXPECT_EQ(saved("a.txt", arrayOf("[[],[]]")), "");
}

} // namespace
