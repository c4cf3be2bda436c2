#include "vyre/IR/Describe.h"

#include "vyre/Support/Text.h"

namespace vyre {

std::string withArticle(Type T) {
  const std::string Name = toString(T);
  return compose("{} {}", Name.starts_with('f') || Name.starts_with('i') ? "an" : "a", Name);
}

std::string describeBuffer(Type Element) {
  return Element.isVector() ? compose("a buffer of vectors ({})", Element)
                            : withArticle(Element) + " buffer";
}

std::string describeOperand(const Expr *E) {
  const auto *Ref = dyn_cast<RefExpr>(E);
  return compose("{} is {}", Ref ? compose("'{}'", Ref->decl()->Name) : "this",
                 asBuffer(E) ? describeBuffer(E->type()) : withArticle(E->type()));
}

} // namespace vyre
