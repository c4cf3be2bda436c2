// The files that programs came from, and places in them.

#ifndef VYRE_SUPPORT_SOURCE_H
#define VYRE_SUPPORT_SOURCE_H

#include "vyre/Support/LLVM.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class MemoryBuffer;
class SourceMgr;
} // namespace llvm

namespace vyre {

/// A character of source text, a path to a node of a structured file, or nowhere.
class Location {
public:
  Location() = default;

  /// A character of a buffer that a Sources owns.
  static Location inText(const char *Character) { return {Character, 0}; }

  bool isKnown() const { return Character || Path != 0; }
  const char *character() const { return Character; }
  bool operator==(const Location &) const = default;

private:
  friend class Sources;
  Location(const char *Character, uint32_t Path) : Character(Character), Path(Path) {}

  const char *Character = nullptr;
  uint32_t Path = 0;
};

/// A Location spelt out. `Line` is 0 where there is no source text.
struct Place {
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;
  StringRef LineText;
  std::string Path;
};

/// "file:line:column", "file: path", or the empty string.
std::string toString(const Place &Where);

class Sources {
public:
  Sources();
  ~Sources();

  /// Keeps a file alive for as long as locations may point into it, and returns its text.
  StringRef add(std::unique_ptr<llvm::MemoryBuffer> File);
  StringRef add(StringRef Name, StringRef Text);
  /// All that were added, in that order.
  std::vector<const llvm::MemoryBuffer *> files() const;

  /// The root of a file that has no useful lines, and the steps down from it: `kernels[0].body`.
  Location root(StringRef FileName);
  Location member(Location Parent, StringRef Key);
  Location element(Location Parent, size_t Index);

  Place resolve(Location Loc) const;

private:
  struct PathStep {
    uint32_t Parent;
    std::string Text;
  };

  Location addStep(uint32_t Parent, std::string Text);

  std::unique_ptr<llvm::SourceMgr> Files;
  std::vector<PathStep> Steps;
};

} // namespace vyre

#endif // VYRE_SUPPORT_SOURCE_H
