// Arrays that need no file: literals, generators, printing and comparison.

#include "DataTest.h"
#include "vyre/Data/Compare.h"

using namespace vyre;
using namespace vyre::test;

namespace {

TEST(Array, RefusesShapesPastTheLimits) {
  EXPECT_EQ(unwrap(countElements({65535, 65537})), 4294967295U);
  EXPECT_THAT(messageOf(Array::allocate(Type::U8, {65536, 65536})), HasSubstr("too large"));
  EXPECT_THAT(messageOf(Array::allocate(Type::U8, {2, uint64_t{1} << 63})), HasSubstr("too large"));
  EXPECT_THAT(messageOf(Array::allocate(Type::U8, {0, UINT64_MAX})), HasSubstr("too large"));
  EXPECT_THAT(messageOf(Array::allocate(Type::U8, ArrayShape(33, 1))), HasSubstr("33 dimensions"));
}

TEST(Literal, TakesItsShapeFromItsNesting) {
  EXPECT_EQ(shown("2.5"), "2.5");
  EXPECT_EQ(shown("-1,2, +3"), "[-1, 2, 3]");
  EXPECT_EQ(shown(" [[1,2], [3,4]] "), "[[1, 2], [3, 4]]");
  EXPECT_EQ(describeShape(arrayOf("[]").shape()), "[0]");
  EXPECT_EQ(describeShape(arrayOf("[[],[]]").shape()), "[2, 0]");
}

TEST(Literal, ReadsEverySpelling) {
  EXPECT_EQ(shown("010,0x10,1e3,2.0,120e-1,-0", Type::U32), "[10, 16, 1000, 2, 12, 0]");
  EXPECT_EQ(shown("inf,-Infinity,NaN,.5,5.,-0,-0x10,1e-60"),
            "[inf, -inf, nan, 0.5, 5, -0, -16, 0]");
  EXPECT_EQ(shown("true,False,1,0", Type::Bool), "[true, false, true, false]");
}

TEST(Literal, ReadsIntegersExactly) {
  EXPECT_EQ(shown("18446744073709551615", Type::U64), "18446744073709551615");
  EXPECT_EQ(shown("-9223372036854775808", Type::I64), "-9223372036854775808");
  EXPECT_EQ(shown("9007199254740993.0", Type::I64), "9007199254740993");
  EXPECT_EQ(shown("0e99999999999", Type::U8), "0");
  EXPECT_EQ(shown("16777217"), "16777216");
}

TEST(Literal, NamesAValueThatDoesNotFit) {
  EXPECT_EQ(shown("[[0,1],[1.5,2]]", Type::U32),
            "error: element [1, 0]: u32 cannot hold 1.5; give a whole number from 0 to 4294967295");
  for (const StringRef Text : {"-1", "18446744073709551616", "1e20", "1e99999999999", "nan", "inf",
                               "1.00000000000000000001", "1e-99999999999"})
    EXPECT_THAT(shown(Text, Type::U64), HasSubstr(compose("u64 cannot hold {};", Text)));
  EXPECT_THAT(shown("1e39"), HasSubstr("f32 cannot hold 1e39"));
  EXPECT_THAT(shown("1e99999999999", Type::F64), HasSubstr("f64 cannot hold"));
  EXPECT_THAT(shown("65520", Type::F16), HasSubstr("f16 cannot hold 65520"));
  EXPECT_THAT(shown("2", Type::Bool), HasSubstr("bool cannot hold 2"));
  EXPECT_THAT(shown("true"), HasSubstr("'true' is not a number"));
}

TEST(Literal, RefusesIrregularLists) {
  EXPECT_THAT(shown("[[1,2],[3]]"), HasSubstr("element [1]: this list has 1 element, but"));
  EXPECT_THAT(shown("[1,[2]]"), HasSubstr("element [1]: found a list where a number"));
  EXPECT_THAT(shown("[[],1]"), HasSubstr("element [1]: found '1' where a list"));
  EXPECT_THAT(shown(std::string(100000, '[')), HasSubstr("nested too deeply"));
  for (const StringRef Text : {"", ",", "1,", "1,,2", "1 2", "[1", "1]", "[1,]", "[1],[2]"})
    EXPECT_THAT(shown(Text), HasSubstr("expected ")) << Text.str();
}

TEST(Source, ExplainsTypos) {
  EXPECT_THAT(shown("1,2,x"), HasSubstr("neither a file nor a literal, as 'x' is not a number"));
  EXPECT_THAT(shown("zeroes:4"), HasSubstr("did you mean 'zeros'?"));
  EXPECT_THAT(shown("iota"), HasSubstr("needs a shape"));
  EXPECT_THAT(shown("npy:"), HasSubstr("no file follows"));
  EXPECT_THAT(shown("absent.npy"), HasSubstr("absent.npy: cannot read: no such file"));
  EXPECT_THAT(shown("\x1b[2J"), HasSubstr("'\\x1B[2J'"));
}

TEST(Source, KnowsWhichReadStandardInput) {
  EXPECT_TRUE(readsStandardInput("-"));
  EXPECT_TRUE(readsStandardInput("json:-"));
  EXPECT_FALSE(readsStandardInput("-1"));
}

TEST(Generator, FillsAShape) {
  EXPECT_EQ(shown("zeros:2x1"), "[[0], [0]]");
  EXPECT_EQ(shown("iota:2x3", Type::BF16), "[[0, 1, 2], [3, 4, 5]]");
  EXPECT_EQ(shown("iota:0", Type::U8), "[]");
  EXPECT_EQ(shown("fill:2:-7", Type::I16), "[-7, -7]");
  EXPECT_EQ(shown("fill:1:true", Type::Bool), "[true]");
  EXPECT_EQ(describeShape(arrayOf("zeros:0x10").shape()), "[0, 10]");
}

TEST(Generator, RefusesBadArguments) {
  EXPECT_EQ(toString(arrayOf("iota:256", Type::U8).at(255)), "255");
  EXPECT_THAT(shown("iota:257", Type::U8), HasSubstr("u8 cannot hold the last element, 256"));
  EXPECT_THAT(shown("iota:70000", Type::F16), HasSubstr("f16 cannot hold"));
  EXPECT_THAT(shown("fill:2:300", Type::U8), HasSubstr("u8 cannot hold 300"));
  EXPECT_THAT(shown("zeros:2,3"), HasSubstr("'2,3' is not a shape"));
  EXPECT_THAT(shown("zeros:-1"), HasSubstr("'-1' is not a shape"));
  EXPECT_THAT(shown("zeros:4294967296"), HasSubstr("too large"));
  EXPECT_THAT(shown("random:2:x"), HasSubstr("'x' is not a seed"));
  for (const StringRef Text : {"fill:2", "zeros:", "zeros:2:1", "random:2:"})
    EXPECT_THAT(shown(Text), HasSubstr("wrong arguments")) << Text.str();
}

TEST(Generator, RandomIsTheTopBitsOfSplitMix64) {
  // The reference implementation's first outputs from the seeds 0 and 1234567.
  EXPECT_EQ(arrayOf("random:3", Type::U64).at(0).bits(), 0xE220A8397B1DCDAFU);
  EXPECT_EQ(arrayOf("random:3", Type::U64).at(1).bits(), 0x6E789E6AA1B965F4U);
  EXPECT_EQ(shown("random:2:1234567", Type::U64), "[6457827717110365317, 3203168211198807973]");
  EXPECT_EQ(shown("random:2", Type::I8), "[-30, 110]");
  EXPECT_EQ(shown("random:2", Type::Bool), "[true, false]");
  EXPECT_EQ(arrayOf("random:1", Type::F64).at(0).asDouble(), 0x0.E220A8397B1DC8p0);
  EXPECT_EQ(arrayOf("random:1", Type::F32).at(0).asDouble(), 0x0.E220A8p0);
  EXPECT_EQ(arrayOf("random:1", Type::F16).at(0).asDouble(), 0x0.E22p0);
  EXPECT_EQ(arrayOf("random:1", Type::BF16).at(0).asDouble(), 0x0.E2p0);
}

TEST(Print, ShortensOnlyPastTheLimit) {
  EXPECT_EQ(shown("iota:8", Type::U8, 8), "[0, 1, 2, 3, 4, 5, 6, 7]");
  EXPECT_EQ(shown("iota:2x7", Type::U8, 8),
            "[[0, 1, 2, ..., 4, 5, 6], [7, 8, 9, ..., 11, 12, 13]]");
  EXPECT_EQ(shown("iota:1000x0", Type::U8, 8), "[[], [], [], ..., [], [], []]");
}

std::string compared(StringRef Actual, StringRef Wanted, Type Element = Type::F32,
                     const Tolerance &Allowed = {}) {
  return compareArrays(arrayOf(Actual, Element), arrayOf(Wanted, Element), Allowed).value_or("ok");
}

TEST(Compare, CountsUnitsInTheLastPlace) {
  // Between 2^23 and 2^24 neighbouring f32s differ by 1, and the least subnormal is near 1e-45.
  EXPECT_EQ(compared("10000004", "10000000"), "ok");
  EXPECT_THAT(compared("10000005", "10000000"), HasSubstr("(off by 5, 5 ULP)"));
  EXPECT_EQ(compared("-0,-3e-45", "0,3e-45"), "ok");
  EXPECT_THAT(compared("-4e-45", "3e-45"), HasSubstr("5 ULP"));
  EXPECT_EQ(compared("1028", "1024", Type::F16), "ok");
  EXPECT_THAT(compared("1029", "1024", Type::F16), HasSubstr("5 ULP"));
}

TEST(Compare, ScalesRtolByTheExpectedValue) {
  const Tolerance Allowed{.Ulp = 0, .Atol = 1, .Rtol = 0.5};
  EXPECT_EQ(compared("4", "10", Type::F32, Allowed), "ok");
  EXPECT_NE(compared("10", "4", Type::F32, Allowed), "ok");
  EXPECT_NE(compared("4", "5", Type::U32, Allowed), "ok");
}

TEST(Compare, NoToleranceReachesWhatIsNotFinite) {
  const Tolerance Allowed{.Ulp = UINT64_MAX, .Atol = 1, .Rtol = 1};
  EXPECT_EQ(compared("nan,inf,1", "nan,inf,2", Type::F32, Allowed), "ok");
  EXPECT_THAT(compared("nan,1,3.4028235e38,-inf", "1,nan,inf,inf", Type::F32, Allowed),
              HasSubstr("4 of 4 elements differ"));
}

TEST(Compare, ReportsTheFirstFewAndTheWorst) {
  EXPECT_EQ(compared("iota:2x4", "zeros:8", Type::I32), "7 of 8 elements differ\n"
                                                        "  [0, 1]: got 1, expected 0\n"
                                                        "  [0, 2]: got 2, expected 0\n"
                                                        "  [0, 3]: got 3, expected 0\n"
                                                        "  [1, 0]: got 4, expected 0\n"
                                                        "  [1, 1]: got 5, expected 0\n"
                                                        "  ...\n"
                                                        "  the worst is [1, 3]: got 7, expected 0");
  EXPECT_NE(compared("18446744073709551615", "18446744073709551614", Type::U64), "ok");
}

TEST(Compare, AcceptsOnlyTheSameShapeOrFlatData) {
  EXPECT_EQ(compared("iota:2x3", "iota:6"), "ok");
  EXPECT_EQ(compared("[7]", "7"), "ok");
  EXPECT_EQ(compared("[]", "[]"), "ok");
  EXPECT_EQ(compared("iota:2x3", "iota:3x2"), "got shape [2, 3], expected shape [3, 2]");
  EXPECT_EQ(compared("iota:3", "iota:2"), "got shape [3], expected shape [2]");
}

} // namespace
