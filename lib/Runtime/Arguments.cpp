#include "vyre/Runtime/Arguments.h"
#include "ShapeInference.h"

#include "vyre/Analysis/Writes.h"
#include "vyre/Data/ArrayIO.h"
#include "vyre/Format/Text.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <vector>

namespace vyre {

/// The source of each parameter or size that the caller named, in the caller's order.
using SourceMap = llvm::MapVector<const Decl *, StringRef>;

static bool takesInput(const Decl *Named) {
  const auto *Memory = dyn_cast<Buffer>(Named);
  return !Memory || Memory->isSupplied();
}

static const Expr *defaultOf(const Decl *Param) {
  const auto *Scalar = dyn_cast<Variable>(Param);
  return Scalar ? Scalar->Init : nullptr;
}

static Expected<const Decl *> findInput(const Abi &Interface, StringRef Name) {
  SmallVector<StringRef> Accepted;
  for (const Decl *Named : Interface.inputs()) {
    if (Named->Name == Name && !takesInput(Named))
      return badInput("'{}' is a result, so it takes no input; remove --in {}, or declare it as "
                      "'inout'",
                      Named, Name);
    if (Named->Name == Name)
      return Named;
    if (takesInput(Named))
      Accepted.push_back(Named->Name);
  }
  const std::string Choices =
      Accepted.empty() ? "it takes none" : compose("it takes {}", quotedList(Accepted, "and"));
  return badInput("'{}' has no input named '{}'; {}", Interface.Name, Name,
                  suggest(Name, Accepted, Choices));
}

static Expected<SourceMap> matchNames(const Abi &Interface, ArrayRef<NamedSource> Inputs) {
  SourceMap Matched;
  const NamedSource *Piped = nullptr;
  for (const NamedSource &Input : Inputs) {
    VYRE_TRY(const Decl *Named, findInput(Interface, Input.Name));
    if (!Matched.insert({Named, Input.Source}).second)
      return badInput("input '{}' is given twice; keep one --in {}", Input.Name, Input.Name);
    if (!readsStandardInput(Input.Source))
      continue;
    if (Piped)
      return badInput("inputs '{}' and '{}' both read standard input; put one of them in a file",
                      Piped->Name, Input.Name);
    Piped = &Input;
  }
  return Matched;
}

static Error checkNoneMissing(const Abi &Interface, const SourceMap &Matched) {
  SmallVector<std::string> Declarations;
  std::string Options;
  for (const Decl *Param : Interface.Params) {
    if (!takesInput(Param) || defaultOf(Param) || Matched.contains(Param))
      continue;
    Declarations.push_back(toString(Param));
    Options += compose(" --in {}=...", Param->Name);
  }
  if (Declarations.empty())
    return Error::success();
  return badInput("missing input for {}; pass{}",
                  quotedList(llvm::to_vector_of<StringRef>(Declarations), "and"), Options);
}

static Error addInput(const Decl *Named, Expected<Array> Data, Arguments &Given) {
  if (!Data)
    return withContext(compose("input '{}'", Named->Name), Data.takeError());
  const bool IsVariable = isa<Variable>(Named);
  if (IsVariable && Data->size() != Named->Ty.lanes())
    return badInput("input '{}' has {}, but it is a single {}; supply {}", Named->Name,
                    countOf(Data->size(), "value"), Named->Ty, countOf(Named->Ty.lanes(), "value"));
  if (IsVariable && !Named->Ty.isVector())
    Given.Values.set(Named, Data->at(0));
  else
    Given.Data.emplace(Named, std::move(*Data));
  return Error::success();
}

static Error addFile(const Buffer *Param, StringRef Source, Block Steps, Arguments &Given) {
  PersistentFile::Use How = {.IsWritten = isCopiedInto(Param, Steps)};
  forEachStmt(Steps, [&](const Stmt *S) {
    const auto *Called = dyn_cast<IntrinsicStmt>(S);
    How.IsRead |= Called && Called->isAsyncCopy() && asBuffer(S->operand(1)) == Param;
  });
  return withContext(
      compose("input '{}'", Param->Name),
      PersistentFile::open(Source, Param->Ty.scalar(), How).moveInto(Given.Files[Param]));
}

Expected<Arguments> readArguments(const Abi &Interface, ArrayRef<NamedSource> Inputs) {
  return readArguments(Interface, Inputs, [](const Decl *Named, StringRef Source) {
    return readArray(Source, Named->Ty.scalar());
  });
}

Expected<Arguments> readArguments(const Abi &Interface, ArrayRef<NamedSource> Inputs,
                                  InputReader Read, RankGroup *Ranks) {
  VYRE_TRY(const SourceMap Matched, matchNames(Interface, Inputs));
  VYRE_CHECK(checkNoneMissing(Interface, Matched));

  Arguments Given;
  Given.Ranks = Ranks;
  Given.Values.Place = Ranks ? Ranks->place() : RankPlace();
  for (const Decl *Param : Interface.Params)
    if (const Expr *Default = defaultOf(Param))
      Given.Values.set(Param, cast<LiteralExpr>(Default)->value());
  for (const auto &[Named, Source] : Matched) {
    const auto *Memory = dyn_cast<Buffer>(Named);
    VYRE_CHECK(Memory && Memory->Role == BufferKind::Persistent
                   ? addFile(Memory, Source, Interface.Steps, Given)
                   : addInput(Named, Read(Named, Source), Given));
  }
  VYRE_CHECK(inferShapes(Interface, Given));
  return Given;
}

} // namespace vyre
