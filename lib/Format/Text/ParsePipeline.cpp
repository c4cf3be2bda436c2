// Pipelines, and the statements that only they have.

#include "Parser.h"
#include "Words.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

namespace vyre::text {

const Pipeline *Parser::parsePipeline() {
  const Scope Whole(Locals);
  Pipeline Draft;
  Draft.Name = File.PipelineItems.at(In.position()).UniqueName;
  In.take();
  Draft.Loc = In.take().loc();
  Draft.IsStrict = isStrict();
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

/// Those that the fewest imports lead to, so a file's own comes before any other.
SmallVector<Deferred *, 1> Parser::findLaunchable(const Token &Name) const {
  SmallVector<Deferred *, 1> Nearest;
  const auto Namesakes = File.Launchable.find(Name.value());
  if (Namesakes == File.Launchable.end())
    return Nearest;
  unsigned Least = UINT32_MAX;
  for (Deferred *Item : Namesakes->second) {
    const std::optional<unsigned> Distance = File.Imports.distance(In.position(), Item->Begin);
    if (!Distance || *Distance > Least)
      continue;
    if (std::exchange(Least, *Distance) > *Distance)
      Nearest.clear();
    Nearest.push_back(Item);
  }
  return Nearest;
}

bool Parser::startsLaunch() const {
  const Token &Name = In.peek();
  if (Name.What != Token::Name || !In.peek(1).is("("))
    return false;
  const SmallVector<Deferred *, 1> Callees = findLaunchable(Name);
  const bool IsCall = File.Functions.contains(Name.value()) || isBuiltinFunction(Name.Text);
  if (!InPipeline)
    return !Callees.empty() && !IsCall;
  if (!Callees.empty())
    return Name.isQuoted() || !Callees[0]->Name.isQuoted() || !isBuiltinFunction(Name.Text);
  return !IsCall && !File.Types.contains(Name.value());
}

const Routine *Parser::requireCallee(const Token &Name) {
  const SmallVector<Deferred *, 1> Callees = findLaunchable(Name);
  if (Callees.size() > 1) {
    Diags.error(Name.loc(), "two imported files define '{}'", Name.value())
        .fix("rename one of them, or launch it from a pipeline in its own file")
        .note(Callees[0]->Name.loc(), "one is here")
        .note(Callees[1]->Name.loc(), "another is here");
    In.abandon();
    return nullptr;
  }
  if (Callees.empty()) {
    SmallVector<StringRef> Known(File.Launchable.keys());
    llvm::append_range(Known, File.Functions.keys());
    llvm::append_range(Known, spellings<Intrinsic>());
    In.abandon(Name.loc(), compose("there is no kernel or pipeline '{}'", Name.value()),
               File.Launchable.contains(Name.value()) ? "import the file that defines it here too"
                                                      : suggest(Name.value(), Known, "define it"));
    return nullptr;
  }
  Deferred *Item = Callees[0];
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

/// Takes the `reshape(` of `reshape(buffer)`. No function can mean that, since none gives a buffer.
bool Parser::consumeReshape() {
  if (!In.peek().is("reshape") || !In.peek(1).is("("))
    return false;
  const Local *Named = Locals.lookup(In.peek(2).value());
  const auto *const *Declared = Named ? std::get_if<const Decl *>(&Named->Is) : nullptr;
  // With an index it may be a call, which takes an element.
  if (!findFunction(In.peek()) && Declared && isa<Buffer>(*Declared) && In.peek(3).is("[")) {
    In.moveTo(In.position() + 2);
    return true;
  }
  if (findFunction(In.peek()) && !(Declared && isa<Buffer>(*Declared) && In.peek(3).is(")")))
    return false;
  if (!Declared || !isa<Buffer>(*Declared) || !In.peek(3).is(")"))
    In.abandon(In.peek().loc(), "'reshape' takes one buffer, and gives it the parameter's shape",
               "write 'reshape(x)', and pass any size by name, as in 'n = 64'");
  In.moveTo(In.position() + 2);
  return true;
}

static bool hasSeveralDimensions(const Decl *Named) {
  return llvm::isa_and_present<Buffer>(Named) && cast<Buffer>(Named)->rank() > 1;
}

void Parser::parseLaunch() {
  const Token Name = In.take();
  if (!InPipeline)
    return In.abandon(Name.loc(), compose("only a pipeline can launch '{}'", Name.value()),
                      "launch both from a pipeline, or make it a function with 'fn'");
  const Routine *Callee = requireCallee(Name);
  SmallVector<Term> Arguments;
  SmallVector<StringRef> Names;
  SmallVector<bool> IsReshaped;
  In.expect("(", "before the arguments");
  In.parseList(")", [&] {
    if (In.peek().What == Token::Name && In.peek(1).is("=")) {
      Names.push_back(B.context().copy(In.take().value()));
      In.take();
    } else if (!Names.empty()) {
      return In.abandon(In.peek().loc(), "an argument without a name follows one with a name",
                        "put the named ones last");
    }
    IsReshaped.push_back(consumeReshape());
    Arguments.push_back(parseTerm());
    if (IsReshaped.back())
      In.expect(")", "after the buffer");
  });
  if (In.isStuck() || !Callee || !spend(Callee->Params.size(), Name.loc()))
    return In.abandon();

  // A literal takes the type of its parameter. Whether there is one is the verifier's to say.
  SmallVector<Type> Types;
  llvm::StringMap<Type> NamedTypes;
  for (const StringRef Given : Names)
    NamedTypes.try_emplace(Given, Type::U32);
  SmallVector<uint32_t> SameShape;
  for (const Decl *Param : suppliedParameters(*Callee)) {
    if (NamedTypes.contains(Param->Name)) {
      NamedTypes[Param->Name] = Param->Ty;
      continue;
    }
    const size_t Position = Types.size();
    Types.push_back(Param->Ty);
    if (Position + Names.size() < Arguments.size() && !IsReshaped[Position] &&
        Arguments[Position].Typed && hasSeveralDimensions(Param) &&
        hasSeveralDimensions(declOf(Arguments[Position].Typed)))
      SameShape.push_back(Position);
  }
  Types.resize(Arguments.size() - Names.size(), Type::Invalid);
  for (const StringRef Given : Names)
    Types.push_back(NamedTypes.at(Given));
  ExprList Operands;
  for (auto [Argument, Wanted] : llvm::zip(Arguments, Types))
    Operands.push_back(
        Typing.resolve(Argument, Wanted.isValue() ? Wanted : Argument.defaultType()));
  B.at(Name.loc()).launch(Callee->Name, Operands, Names, SameShape);
  In.expect(";", "after the launch");
}

} // namespace vyre::text
