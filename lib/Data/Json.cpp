// A JSON number or nested lists of them, streamed so that no number passes through a double.

#include "ArrayBuilder.h"
#include "Element.h"
#include "Formats.h"

#include <nlohmann/json.hpp>

namespace vyre::data {
namespace {

class JsonReader final : public nlohmann::json::json_sax_t {
public:
  explicit JsonReader(Type Element) : Builder(Element) {}

  Expected<Array> read(StringRef Text) {
    if (!nlohmann::json::sax_parse(Text.begin(), Text.end(), this))
      return badInput("{}", Problem);
    return Builder.finish();
  }

  bool start_array(size_t /*Size*/) override { return check(Builder.openList()); }
  bool end_array() override { return check(Builder.closeList()); }
  bool boolean(bool Truth) override { return append(Truth ? "true" : "false"); }
  bool number_unsigned(uint64_t Number) override { return append(std::to_string(Number)); }
  bool number_float(double /*Rounded*/, const std::string &Text) override { return append(Text); }

  /// Only numbers with a minus sign come here, so a zero was -0.
  bool number_integer(int64_t Number) override {
    return append(Number == 0 ? "-0" : std::to_string(Number));
  }

  bool string(std::string &Text) override {
    if (Text == "nan" || Text == "inf" || Text == "-inf")
      return append(Text);
    return refuse(compose("the string {}", quote(Text)),
                  R"(the only strings allowed are "nan", "inf" and "-inf")");
  }

  bool null() override { return refuse("null", R"(write a number, or "nan")"); }
  bool start_object(size_t /*Size*/) override {
    return refuse("an object", "pick the array out of it, as with jq");
  }

  // JSON text has no binary values, and objects are refused at their start.
  bool binary(binary_t & /*Bytes*/) override { return false; }
  bool key(std::string & /*Name*/) override { return false; }
  bool end_object() override { return false; }

  bool parse_error(size_t /*Offset*/, const std::string &Token,
                   const nlohmann::json::exception &Cause) override {
    // The library's message starts with an identifier in brackets, and may end with raw input.
    const StringRef Message = StringRef(Cause.what()).split("] ").second;
    Problem = compose(R"({} near {}; write lists of numbers, with "nan" and "inf" in quotes)",
                      Message.split("; last read").first.split(" parsing '").first,
                      quote(StringRef(Token).take_back(20)));
    return false;
  }

private:
  bool check(Error Result) {
    if (!Result)
      return true;
    Problem = takeFailure(std::move(Result)).Message;
    return false;
  }

  bool append(StringRef Text) { return check(Builder.append(Text)); }

  bool refuse(StringRef Found, StringRef Fix) {
    return check(Builder.locate(badInput("found {} where a number belongs; {}", Found, Fix)));
  }

  NestedListBuilder Builder;
  std::string Problem;
};

} // namespace

Expected<Array> readJson(StringRef Text, Type Element) { return JsonReader(Element).read(Text); }

} // namespace vyre::data
