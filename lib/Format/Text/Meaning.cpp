#include "Meaning.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::text {

size_t SourceType::leafCount() const { return Compound ? Compound->Leaves.size() : 1; }

std::string SourceType::name() const { return Compound ? Compound->Name.str() : toString(Plain); }

const Field *Record::find(StringRef FieldName) const {
  const auto *Found = std::ranges::find(Fields, FieldName, &Field::Name);
  return Found == Fields.end() ? nullptr : Found;
}

size_t Record::firstLeafOf(const Field &Member) const {
  size_t First = 0;
  for (const Field &Earlier : ArrayRef(Fields.begin(), &Member))
    First += Earlier.Ty.leafCount();
  return First;
}

SourceType typeOf(const Term &T) { return T.Parts ? SourceType(T.Parts->Ty) : T.defaultType(); }

ArrayRef<Term> leavesOf(const Term &T) { return T.Parts ? T.Parts->Leaves : ArrayRef(T); }

const Buffer *firstBufferOf(const Term &T) {
  const Expr *First = leavesOf(T).front().Typed;
  return First ? asBuffer(First) : nullptr;
}

SmallVector<const Decl *, 1> declsOf(const Meaning &Is) {
  if (const auto *const *Single = std::get_if<const Decl *>(&Is))
    return {*Single};
  SmallVector<const Decl *, 1> Decls;
  if (const auto *Whole = std::get_if<Term>(&Is); Whole && Whole->Parts)
    for (const Term &Part : Whole->Parts->Leaves)
      if (const Decl *Named = declOf(Part.Typed))
        Decls.push_back(Named);
  return Decls;
}

} // namespace vyre::text
