// Pipelines, and the statements that only they have.

#include "Parser.h"
#include "Words.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

namespace vyre::text {

const Pipeline *Parser::parsePipeline() {
  const Scope Whole(Locals);
  In.take();
  const Token Name = In.take();
  const std::string Spelt = Name.value();
  Pipeline Draft;
  Draft.Name = Spelt;
  Draft.Loc = Name.loc();
  InPipeline = true;
  parseParameters(Draft);
  Draft.Body = parseBody();
  return In.isStuck() ? nullptr : B.finish(Draft);
}

void Parser::parsePipelines() {
  for (auto &[Position, Item] : File.PipelineItems)
    if (Position < File.FirstImported)
      require(Item, Item.Name);
  // The file's own come last, since the last is the default entry.
  for (const bool IsImported : {true, false})
    for (const auto &[Position, Item] : File.PipelineItems)
      if (const auto *const *Parsed = std::get_if<const Routine *>(&Item.Result);
          Parsed && (Position >= File.FirstImported) == IsImported)
        File.Result.Pipelines.push_back(static_cast<const Pipeline *>(*Parsed));
}

bool Parser::startsLaunch() const {
  const Token &Name = In.peek();
  if (Name.What != Token::Name || !In.peek(1).is("("))
    return false;
  const Deferred *Callee = File.Launchable.lookup(Name.value());
  if (!InPipeline)
    return Callee && !File.Functions.contains(Name.value()) && !isBuiltinFunction(Name.Text);
  if (Callee)
    return Name.isQuoted() || !Callee->Name.isQuoted() || !isBuiltinFunction(Name.Text);
  return !File.Functions.contains(Name.value()) && !isBuiltinFunction(Name.Text) &&
         !File.Types.contains(Name.value());
}

const Routine *Parser::requireCallee(const Token &Name) {
  Deferred *Item = File.Launchable.lookup(Name.value());
  if (!Item) {
    SmallVector<StringRef> Known(File.Launchable.keys());
    llvm::append_range(Known, File.Functions.keys());
    llvm::append_range(Known, spellings<Intrinsic>());
    In.abandon(Name.loc(), compose("there is no kernel or pipeline '{}'", Name.value()),
               suggest(Name.value(), Known, "define it"));
    return nullptr;
  }
  const bool IsKernel = File.Tokens[Item->Begin].is("kernel");
  const Meaning Is = IsKernel ? Item->Result : require(*Item, Name);
  const auto *const *Callee = std::get_if<const Routine *>(&Is);
  if (!Callee) {
    In.abandon();
    return nullptr;
  }
  // An import brings only the kernels that are launched.
  if (IsKernel && Item->Begin >= File.FirstImported &&
      std::exchange(Item->State, Deferred::Done) != Deferred::Done)
    File.Result.Kernels.push_back(static_cast<const Kernel *>(*Callee));
  return *Callee;
}

void Parser::parseLaunch() {
  const Token Name = In.take();
  if (!InPipeline)
    return In.abandon(Name.loc(), compose("only a pipeline can launch '{}'", Name.value()),
                      "launch both from a pipeline, or make it a function with 'fn'");
  const Routine *Callee = requireCallee(Name);
  SmallVector<Term> Arguments;
  SmallVector<StringRef> Names;
  In.expect("(", "before the arguments");
  In.parseList(")", [&] {
    if (In.peek().What == Token::Name && In.peek(1).is("=")) {
      Names.push_back(B.context().copy(In.take().value()));
      In.take();
    } else if (!Names.empty()) {
      return In.abandon(In.peek().loc(), "an argument without a name follows one with a name",
                        "put the named ones last");
    }
    Arguments.push_back(parseTerm());
  });
  if (In.isStuck() || !Callee || !spend(Callee->Params.size(), Name.loc()))
    return In.abandon();

  // A literal takes the type of its parameter. Whether there is one is the verifier's to say.
  SmallVector<Type> Types;
  llvm::StringMap<Type> NamedTypes;
  for (const StringRef Given : Names)
    NamedTypes.try_emplace(Given, Type::U32);
  for (const Decl *Param : suppliedParameters(*Callee))
    if (NamedTypes.contains(Param->Name))
      NamedTypes[Param->Name] = Param->Ty;
    else
      Types.push_back(Param->Ty);
  Types.resize(Arguments.size() - Names.size(), Type::Invalid);
  for (const StringRef Given : Names)
    Types.push_back(NamedTypes.at(Given));
  ExprList Operands;
  for (auto [Argument, Wanted] : llvm::zip(Arguments, Types))
    Operands.push_back(
        Typing.resolve(Argument, Wanted.isValue() ? Wanted : Argument.defaultType()));
  B.at(Name.loc()).launch(Callee->Name, Operands, Names);
  In.expect(";", "after the launch");
}

} // namespace vyre::text
