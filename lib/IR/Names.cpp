#include "vyre/IR/Names.h"

#include "vyre/IR/Walk.h"
#include "vyre/Support/Text.h"

#include "llvm/ADT/SetVector.h"

#include <vector>

namespace vyre {
namespace {

/// Walks a routine as a reader would resolve it, and finds the declarations that hide a used one.
class CaptureFinder {
public:
  explicit CaptureFinder(const Routine &R) {
    for (const Variable *Size : R.Sizes)
      bind(Size);
    for (const Decl *Param : R.Params)
      bind(Param);
    visit(R.Body);
  }

  llvm::SetVector<const Decl *> Capturing;
  /// For every name that the routine declares, the declarations in scope, innermost last.
  llvm::StringMap<SmallVector<const Decl *, 1>> Visible;

private:
  void bind(const Decl *D) {
    Visible[D->Name].push_back(D);
    InScope.push_back(D);
  }

  void use(const Decl *D) {
    if (Capturing.contains(D))
      return;
    SmallVector<const Decl *, 1> &Candidates = Visible[D->Name];
    while (!Candidates.empty() && Candidates.back() != D)
      Capturing.insert(Candidates.pop_back_val());
  }

  void visit(const Stmt *S) {
    forEachMention(S, [&](const Decl *Mentioned) { use(Mentioned); });
    if (const auto *Let = dyn_cast<LetStmt>(S))
      bind(Let->variable());
    else if (const auto *Declare = dyn_cast<DeclareStmt>(S))
      bind(Declare->buffer());
    const auto *Loop = dyn_cast<ForStmt>(S);
    for (const Block Body : S->blocks())
      visit(Body, Loop ? Loop->counter() : nullptr);
  }

  void visit(Block Body, const Variable *Counter = nullptr) {
    const size_t Mark = InScope.size();
    if (Counter)
      bind(Counter);
    for (const Stmt *S : Body)
      visit(S);
    for (; InScope.size() > Mark; InScope.pop_back())
      if (!Capturing.contains(InScope.back()))
        Visible[InScope.back()->Name].pop_back();
  }

  std::vector<const Decl *> InScope;
};

} // namespace

NameTable::NameTable(const Routine &R) {
  const CaptureFinder Finder(R);
  llvm::StringMap<unsigned> LastNumber;
  for (const Decl *D : Finder.Capturing) {
    std::string &Name = Renamed[D];
    do
      Name = compose("{}_{}", D->Name, ++LastNumber[D->Name]);
    while (Finder.Visible.contains(Name));
  }
}

StringRef NameTable::operator[](const Decl *D) const {
  const auto Found = Renamed.find(D);
  return Found == Renamed.end() ? D->Name : StringRef(Found->second);
}

std::string freshName(StringRef Base, function_ref<bool(StringRef)> IsTaken) {
  std::string Name = Base.str();
  for (unsigned Number = 1; IsTaken(Name); ++Number)
    Name = compose("{}_{}", Base, Number);
  return Name;
}

} // namespace vyre
