#include "vyre/Tools/Tuning.h"

#include "vyre/Support/JsonReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {

static constexpr JsonFormat TuningFormat = {"vyre-tuning", 1};

std::string toString(const Settings &Chosen) {
  SmallVector<std::string> Parts;
  for (const auto &[Name, Text] : Chosen.Constants)
    Parts.push_back(compose("{}={}", Name, Text));
  for (const auto &[Which, Number] : Chosen.Fixed.fixed())
    Parts.push_back(compose("{}={}", spelling(Which), Number));
  return Parts.empty() ? "defaults" : llvm::join(Parts, " ");
}

void printTuning(raw_ostream &OS, const SavedTuning &Saved) {
  const auto PrintConstant = [](const auto &Constant) -> Json {
    return Json::object().add("name", Constant.first).add("value", Constant.second);
  };
  Json Fixed = Json::object();
  for (const auto &[Which, Number] : Saved.Winner.Fixed.fixed())
    Fixed.add(spelling(Which), Number);
  TuningFormat.header()
      .add("entry", Saved.EntryName)
      .add("device", Saved.DeviceName)
      .add("constants", Json::array(Saved.Winner.Constants, PrintConstant))
      .add("choices", std::move(Fixed))
      .print(OS, JsonStyle::Readable);
  OS << '\n';
}

static void readSettings(JsonObject &Root, Settings &Winner) {
  for (const JsonNode &Element : Root["constants"].elements()) {
    JsonObject Constant(Element);
    const StringRef Name = Constant["name"].asString();
    if (!Winner.Constants.emplace(Name, Constant["value"].asString()).second)
      Element.error("the constant '{}' is given twice; keep one", Name);
  }
  JsonObject Fixed(Root["choices"]);
  for (const StringRef Name : spellings<Choice>())
    if (const JsonNode Given = Fixed.optional(Name))
      if (Error Refusal = Winner.Fixed.fix(Name, Given.asUnsigned<uint32_t>()))
        Given.error("{}", takeFailure(std::move(Refusal)).Message);
}

Expected<SavedTuning> parseTuning(StringRef Text) {
  SavedTuning Saved;
  VYRE_CHECK(TuningFormat.read(Text, [&](JsonObject &Root) {
    Saved.EntryName = Root["entry"].asString();
    Saved.DeviceName = Root["device"].asString();
    readSettings(Root, Saved.Winner);
  }));
  return Saved;
}

} // namespace vyre
