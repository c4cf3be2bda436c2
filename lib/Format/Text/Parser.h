// The recursive-descent parser. It builds the IR directly and resolves names; types are the
// verifier's to check. An item of a file may be used before its definition, and is then parsed on
// demand by a Parser of its own.

#ifndef VYRE_LIB_FORMAT_TEXT_PARSER_H
#define VYRE_LIB_FORMAT_TEXT_PARSER_H

#include "Imports.h"
#include "Reduce.h"
#include "Terms.h"
#include "TokenCursor.h"

#include "vyre/Format/Text.h"
#include "vyre/IR/Scope.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace vyre::text {

/// What a name stands for. The first alternative is a definition that failed.
using Meaning =
    std::variant<std::monostate, const Decl *, Term, Type, const Function *, const Routine *>;

/// A definition that is parsed at its first use: an item of the file, or a parameter.
struct Deferred {
  enum Progress : uint8_t { Waiting, Parsing, Done };

  Token Name;
  size_t Begin = 0;
  size_t End = 0;
  Progress State = Waiting;
  Meaning Result = std::monostate();
  /// The name of a kernel or a pipeline in the module, where no two may have the same.
  std::string UniqueName = {};
};

/// What the parsers of one file share.
struct SourceFile {
  SourceFile(StringRef Text, Context &Ctx, Diagnostics &Diags, MutableArrayRef<Definition> Defines);

  Diagnostics &Diags;
  Builder B;
  Terms Typing;
  /// Of the file, then of those that it imports.
  std::vector<Token> Tokens;
  size_t FirstImported;
  ImportGraph Imports;
  /// The files that say `@lenient;`.
  llvm::DenseSet<size_t> Lenient;
  MutableArrayRef<Definition> Definitions;
  /// `fn`, `const` and `type` items by the position of their first token, and by name.
  std::map<size_t, Deferred> Items;
  llvm::StringMap<Deferred *> Functions, Constants, Types;
  /// Kernels and pipelines by the position of their keyword, and by name. All kernels are parsed
  /// first.
  std::map<size_t, Deferred> KernelItems, PipelineItems;
  llvm::StringMap<SmallVector<Deferred *, 1>> Launchable;
  unsigned Depth = 0;
  /// See Parser::spend().
  size_t Spent = 0;
  Module Result;

private:
  void addLaunchable(size_t Position);
  void nameLaunchables();
};

class Parser {
public:
  Parser(SourceFile &File, MutableArrayRef<Token> Tokens, size_t Position)
      : File(File), Diags(File.Diags), B(File.B), Typing(File.Typing), In(Tokens, Position, Diags) {
  }

  void parseFile();
  /// After all files.
  void parsePipelines();

private:
  struct Local {
    Meaning Is;
    /// A name declared in backticks does not hide the built-in of the same spelling.
    bool IsQuoted;
  };
  using Scope = ScopeStack<Local>::Scope;

  /// Counts one level of recursion, and stops the parser where there are too many.
  class Nesting {
  public:
    explicit Nesting(Parser &P) : P(P) { P.checkDepth(++P.File.Depth); }
    Nesting(const Nesting &) = delete;
    Nesting &operator=(const Nesting &) = delete;
    ~Nesting() { --P.File.Depth; }

  private:
    Parser &P;
  };

  // ParseItem.cpp
  void parseItem();
  Meaning require(Deferred &Item, const Token &Use);
  void reportCycle(const Deferred &Item, const Token &Use);
  Meaning parseDefinition();
  Term parseConstant(bool IsOverridable);
  Term overrideLiteral(const Token &Name, Term Old, Term Given);
  void parseOverride(const Token &Name, function_ref<void(Parser &)> Parse);
  Term requireConstant(Term Candidate, StringRef What);
  void parseConstAssert();
  Type parseType();
  bool sees(const Deferred &Item) const;
  Deferred *findFunction(const Token &Name) const;
  bool isStrict() const;
  void checkDepth(unsigned Depth);
  /// Counts nodes that the parser is about to walk, and that the text may spell only by a name.
  /// Returns whether they are within the limit.
  bool spend(size_t Nodes, Location Loc);

  // ParseRoutine.cpp
  const Function *parseFunction();
  void parseKernel();
  void parseKernelAttributes(Kernel &Draft);
  void parseLaunchClauses(Kernel &Draft);
  void parseParameters(Routine &Draft);
  void findParameters();
  Meaning requireParameter(Deferred &Param, const Token &Use);
  const Decl *parseParameter();
  const Decl *parseScalar(const Token &First);
  const Buffer *parseBuffer(Buffer Draft);
  const Expr *parseExtent();
  std::optional<uint32_t> parseCount(StringRef What);

  // ParseAttributes.cpp
  void parseBufferAttributes(Buffer &Draft);
  bool parseClaim(const Token &Name, BufferAttributes &Claimed);
  void parseLengthRule(std::vector<LengthTest> &Rule);
  void parseNumbers(Type Ty, size_t Count, function_ref<void(Int128)> Take);
  std::string parseStringArgument();
  StringRef parseNote();
  bool startsAttributedStorage() const;
  const Expr *parseAttributedExpr();

  // ParsePipeline.cpp
  const Pipeline *parsePipeline();
  SmallVector<Deferred *, 1> findLaunchable(const Token &Name) const;
  bool startsLaunch() const;
  bool consumeReshape();
  const Routine *requireCallee(const Token &Name);
  void parseLaunch();

  // ParseStmt.cpp
  Block parseBlock();
  void parseStatement();
  void parseAttributedStatement();
  void parseLet(bool IsExact = false);
  void parseStorage(Buffer Draft);
  void parseIf();
  void parseFor(bool Unroll);
  /// Binds the counter in the current scope.
  CountedRange parseRange(StringRef ExpectedName);
  void parseReturn();
  void parseAssignmentOrCall();
  void assign(const Expr *Target, std::optional<Op> Combine, Location Loc);
  void bind(const Token &Name, Meaning Is);

  // ParseIntrinsic.cpp
  std::optional<Intrinsic> peekIntrinsic() const;
  void parseIntrinsic(Intrinsic Id, Location Loc);
  template <typename Enum>
  std::optional<Enum> parseWord(StringRef What);

  // ParseExpr.cpp
  const Expr *parseExpr(Type Wanted) { return Typing.resolve(parseTerm(), Wanted); }
  Term parseTerm(unsigned MinPrecedence = 1);
  void refuseForeignOperator();
  Term parseUnary();
  Term parsePrimary();
  Term parseNumber(bool IsNegative, Location Loc);
  Term parseName();
  Meaning lookUp(const Token &Name);
  Meaning declareSize(const Token &Name);
  StringRef misspeltConstant(StringRef Name) const;
  Term parseBuiltinValue(const Token &Name);
  const Expr *parseElement(const Token &Name, const Buffer *Target);
  unsigned parseAxis(unsigned Count);
  const Expr *invalid(Location Loc) { return B.at(Loc).invalid(); }

  // ParseReduce.cpp
  /// The outermost block of a routine.
  Block parseBody();
  bool startsReduce() const;
  const Expr *parseReduce();
  bool checkReduceRange(const CountedRange &Range);

  // ParseCall.cpp
  bool startsCall() const;
  Term parseCall();
  SmallVector<Term, 4> parseArguments();
  bool checkArity(const Token &Name, ArrayRef<Term> Arguments, size_t Arity);
  const Expr *parseConversion();
  const Expr *parseBitcast();
  const Expr *callFunction(const Token &Name, const Function *Callee, ArrayRef<Term> Arguments);
  const Expr *parseAtomic(const Token &Name, AtomicOp Id);
  Term callBuiltin(const Token &Name, ArrayRef<Term> Arguments);

  SourceFile &File;
  Diagnostics &Diags;
  Builder &B;
  Terms &Typing;
  TokenCursor In;
  ScopeStack<Local> Locals;

  /// The parameters of the routine, while its list is being parsed.
  std::vector<Deferred> Parameters;
  llvm::StringMap<size_t> ParameterIndices;
  SmallVector<const Variable *> Sizes;
  /// In the shape of a parameter, an unknown name declares a size.
  bool DeclaresSizes = false;
  /// A statement of the routine was left out for a syntax error.
  bool LacksStatement = false;
  PendingReductions Reductions;
  /// False in what is computed before the body runs: constants, shapes and grids.
  bool AllowsReduce = false;
  bool InFunction = false;
  bool InPipeline = false;
  Type ResultType = Type::Void;
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_PARSER_H
