#include "vyre/Support/Source.h"

#include "vyre/Support/NamedPlaces.h"
#include "vyre/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/raw_ostream.h"

#include <climits>
#include <optional>
#include <tuple>
#include <utility>

namespace vyre {

std::string toString(const Place &Where) {
  if (Where.Column != 0)
    return compose("{}:{}:{}", Where.File, Where.Line, Where.Column);
  if (Where.Line != 0)
    return compose("{}:{}", Where.File, Where.Line);
  return Where.Path.empty() ? Where.File : compose("{}: {}", Where.File, Where.Path);
}

constexpr StringRef LocationOpening = "// loc(\"";

/// The name is escaped as in LLVM's IR, so it holds no quote and no line end.
std::string locationComment(const Place &Where) {
  std::string Comment = LocationOpening.str();
  llvm::raw_string_ostream OS(Comment);
  llvm::printEscapedString(Where.File, OS);
  OS << "\":" << Where.Line << ':' << Where.Column << ')';
  return Comment;
}

static std::string withoutEscapes(StringRef Text) {
  std::string Plain;
  while (!Text.empty()) {
    uint8_t Byte = Text.front();
    if (Text.size() >= 3 && Byte == '\\' && llvm::tryGetHexFromNibbles(Text[1], Text[2], Byte))
      Text = Text.drop_front(3);
    else
      Text = Text.drop_front(Text.starts_with("\\\\") ? 2 : 1);
    Plain += static_cast<char>(Byte);
  }
  return Plain;
}

static std::optional<Place> placeInComment(StringRef Line) {
  Line = Line.rtrim();
  const size_t Start = Line.consume_back(")") ? Line.rfind(LocationOpening) : StringRef::npos;
  if (Start == StringRef::npos)
    return std::nullopt;
  const auto [Name, Numbers] = Line.drop_front(Start + LocationOpening.size()).split("\":");
  const auto [LineNumber, Column] = Numbers.split(':');
  Place Where;
  Where.File = withoutEscapes(Name);
  if (!isFileName(Where.File) || LineNumber.getAsInteger(10, Where.Line) || Where.Line == 0 ||
      (!Column.empty() && Column.getAsInteger(10, Where.Column)))
    return std::nullopt;
  return Where;
}

bool isFileName(StringRef Name) {
  return !Name.empty() && Name.size() <= PATH_MAX && !Name.contains('\0');
}

Sources::Sources() : Files(std::make_unique<llvm::SourceMgr>()) {}
Sources::~Sources() = default;

StringRef Sources::add(std::unique_ptr<llvm::MemoryBuffer> File) {
  const StringRef Text = File->getBuffer();
  Files->AddNewSourceBuffer(std::move(File), {});
  return Text;
}

StringRef Sources::add(StringRef Name, StringRef Text) {
  return add(llvm::MemoryBuffer::getMemBufferCopy(Text, Name));
}

std::vector<const llvm::MemoryBuffer *> Sources::files() const {
  std::vector<const llvm::MemoryBuffer *> All;
  for (unsigned Id = 1; Id <= Files->getNumBuffers(); ++Id)
    All.push_back(Files->getMemoryBuffer(Id));
  return All;
}

Location Sources::addStep(uint32_t Parent, std::string Text) {
  Steps.push_back({Parent, std::move(Text)});
  return {nullptr, static_cast<uint32_t>(Steps.size())};
}

Location Sources::root(StringRef FileName) { return addStep(0, FileName.str()); }

Location Sources::member(Location Parent, StringRef Key) {
  return addStep(Parent.Path, "." + Key.str());
}

Location Sources::element(Location Parent, size_t Index) {
  return addStep(Parent.Path, compose("[{}]", Index));
}

/// The line ends that SourceMgr does not count: carriage returns with no line feed after them.
static unsigned countLoneReturns(StringRef Text, size_t End) {
  unsigned Count = 0;
  for (size_t At = Text.find('\r'); At < End; At = Text.find('\r', At + 1))
    Count += Text.substr(At + 1).starts_with("\n") ? 0 : 1;
  return Count;
}

Place Sources::resolve(Location Loc) const {
  Place Where;
  // A trial compilation has sources of its own, which know none of the program's places.
  for (uint32_t Id = Loc.Path; Id != 0 && Id <= Steps.size(); Id = Steps[Id - 1].Parent) {
    const PathStep &Step = Steps[Id - 1];
    (Step.Parent == 0 ? Where.File : Where.Path).insert(0, Step.Text);
  }
  if (Where.Path.starts_with('.'))
    Where.Path.erase(0, 1);

  const llvm::SMLoc InText = llvm::SMLoc::getFromPointer(Loc.Character);
  if (const unsigned FileId = Loc.Character ? Files->FindBufferContainingLoc(InText) : 0) {
    const llvm::MemoryBuffer &File = *Files->getMemoryBuffer(FileId);
    Where.File = File.getBufferIdentifier();
    std::tie(Where.Line, Where.Column) = Files->getLineAndColumn(InText, FileId);
    const size_t LineStart = Loc.Character - File.getBufferStart() - (Where.Column - 1);
    Where.Line += countLoneReturns(File.getBuffer(), LineStart);
    Where.LineText =
        File.getBuffer().slice(LineStart, File.getBuffer().find_first_of("\r\n", LineStart));
  }
  return placeInComment(Where.Line != 0 ? Where.LineText : StringRef(Where.File)).value_or(Where);
}

} // namespace vyre
