// Prints expressions and declarations so that they parse back to the same nodes.

#ifndef VYRE_LIB_FORMAT_TEXT_EXPRPRINTER_H
#define VYRE_LIB_FORMAT_TEXT_EXPRPRINTER_H

#include "vyre/IR/Module.h"
#include "vyre/IR/Names.h"

#include "llvm/ADT/StringSet.h"

#include <optional>
#include <string>

namespace vyre::text {

class ExprPrinter {
public:
  /// Without a routine, every declaration goes by its own name.
  ExprPrinter(raw_ostream &OS, const Routine *Within);

  /// `IsTypeGiven` says that the place of the expression tells a reader its type.
  void print(const Expr *E, bool IsTypeGiven);
  /// In a place where an untyped literal takes its default type.
  void printAlone(const Expr *E);
  void printList(ArrayRef<const Expr *> Items);
  void printElement(const Access &Place, ArrayRef<const Expr *> Indices);
  void printDecl(const Decl *D);

  std::string nameOf(const Decl *D) const;
  static std::string nameOf(const Function *Callee);

  /// Whether a reader would not know the type of an expression that is printed with no suffix.
  static bool needsTypeAlone(const Expr *E);

private:
  void printWithoutNote(const Expr *E, bool IsTypeGiven);
  void printOpaque(const OpaqueExpr *E);
  void printLiteral(Value Constant, bool IsTypeGiven);
  void printOp(const OpExpr *E, bool IsTypeGiven);
  void printOperand(const Expr *E, unsigned MinPrecedence, bool IsTypeGiven);

  raw_ostream &OS;
  std::optional<NameTable> Names;
  /// The built-in values that the routine uses. A variable of such a name goes in backticks.
  llvm::StringSet<> UsedBuiltins;
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_EXPRPRINTER_H
