// Resolves names to what they stand for, through nested scopes with shadowing.

#ifndef VYRE_IR_SCOPE_H
#define VYRE_IR_SCOPE_H

#include "vyre/Support/LLVM.h"

#include "llvm/ADT/StringMap.h"

#include <utility>
#include <vector>

namespace vyre {

template <typename T>
class ScopeStack {
public:
  /// Open while it lives. When it closes, the names bound in it are forgotten.
  class Scope {
  public:
    explicit Scope(ScopeStack &Stack) : Stack(Stack), Mark(Stack.Bound.size()) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() {
      for (; Stack.Bound.size() > Mark; Stack.Bound.pop_back())
        Stack.Bound.back()->second.pop_back();
    }

  private:
    ScopeStack &Stack;
    size_t Mark;
  };

  void bind(StringRef Name, T Meaning) {
    auto &Entry = *Meanings.try_emplace(Name).first;
    Entry.second.push_back(std::move(Meaning));
    Bound.push_back(&Entry);
  }

  /// The innermost meaning of a name, or null.
  const T *lookup(StringRef Name) const {
    const auto Found = Meanings.find(Name);
    return Found == Meanings.end() || Found->second.empty() ? nullptr : &Found->second.back();
  }

  /// Every name in scope, innermost first.
  SmallVector<StringRef> names() const {
    SmallVector<StringRef> Names;
    for (const auto *Entry : llvm::reverse(Bound))
      Names.push_back(Entry->first());
    return Names;
  }

private:
  llvm::StringMap<SmallVector<T, 1>> Meanings;
  std::vector<llvm::StringMapEntry<SmallVector<T, 1>> *> Bound;
};

} // namespace vyre

#endif // VYRE_IR_SCOPE_H
