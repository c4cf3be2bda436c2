// Reads statements, routines and whole programs.

#include "vyre/Format/Json.h"
#include "vyre/Format/JsonCodec.h"

namespace vyre {

using NameScope = ScopeStack<const Decl *>::Scope;

static Block readBlock(JsonDecoder &In, JsonNode Source);

namespace {

/// Reads one statement into the open block. `Tag` is the value of the key that names its kind.
struct StmtReader {
  JsonDecoder &In;
  JsonObject &Object;
  JsonNode Tag;

  /// Call it after reading the children, which move the builder's location.
  Builder &here() const { return In.B.at(Object.node().loc()); }

  const Variable *bindVariable(Type Ty, VariableKind Role) const {
    const Variable *Declared = here().variable(Tag.asString(), Ty, Role);
    In.Names.bind(Declared->Name, Declared);
    return Declared;
  }

  template <VariableKind Role>
  void define() const {
    const Expr *Init = In.expr(Object["value"]);
    here().define(bindVariable(Init->type(), Role), Init);
  }

  template <BufferKind Role>
  void allocate() const {
    Buffer Draft(Tag.asString(), readType(Object["type"]), Role, {}, Object.node().loc());
    In.bufferDetails(Object, Draft);
    const Buffer *Declared = In.B.declare(Draft);
    In.Names.bind(Declared->Name, Declared);
    here().allocate(Declared);
  }

  void assign() const {
    const Variable *Target = In.variable(Tag);
    const Expr *NewValue = In.expr(Object["value"]);
    here().assign(Target, NewValue);
  }

  void store() const {
    const auto [Place, Indices] = In.access(Tag, Object);
    const Expr *NewValue = In.expr(Object["value"]);
    here().store(Place, Indices, NewValue);
  }

  void eval() const {
    const Expr *Evaluated = In.expr(Tag);
    here().eval(Evaluated);
  }

  void ifElse() const {
    const Expr *Condition = In.expr(Tag);
    const Block Then = readBlock(In, Object["then"]);
    const Block Else = readBlock(In, Object.optional("else"));
    here().ifElse(Condition, Then, Else);
  }

  void forLoop() const {
    const Expr *Begin = In.expr(Object["begin"]);
    const Expr *End = In.expr(Object["end"]);
    const JsonNode Given = Object.optional("step");
    const Expr *Step = Given ? In.expr(Given) : here().constant(Begin->type(), 1);
    const NameScope Loop(In.Names);
    const Variable *Counter = bindVariable(Begin->type(), VariableKind::Counter);
    const Block Body = readBlock(In, Object["body"]);
    here().forLoop(Counter, Begin, End, Step, Body, Object.optional("unroll").asBool());
  }

  void whileLoop() const {
    const Expr *Condition = In.expr(Tag);
    const Block Body = readBlock(In, Object["body"]);
    here().whileLoop(Condition, Body);
  }

  void block() const {
    const Block Body = readBlock(In, Tag);
    here().nested(Body);
  }

  void region() const {
    const Block Body = readBlock(In, Object["body"]);
    const JsonNode Source = Object.optional("from");
    here().nested(Body, Tag.asString(), Source ? std::optional(Source.asString()) : std::nullopt);
  }

  template <void (Builder::*Append)()>
  void jump() const {
    if (Tag.expect(Json::Kind::Null))
      (here().*Append)();
  }

  void ret() const {
    const Expr *Result = Tag.is(Json::Kind::Null) ? nullptr : In.expr(Tag);
    here().ret(Result);
  }

  void barrier() const {
    if (Tag.asOneOf({"workgroup"}, "scope of a barrier"))
      here().barrier();
  }

  void intrinsic() const {
    const std::optional<Intrinsic> Id = readEnum<Intrinsic>(Tag, "intrinsic");
    if (!Id)
      return Object.abandon();
    const ExprList Operands = In.exprs(Object.optional("args"));
    const StringRef Text = infoOf(*Id).takesText() ? Object["text"].asString() : "";
    const std::optional<Reduction> Combine =
        infoOf(*Id).takesReduction() ? readEnum<Reduction>(Object["reduction"], "reduction")
                                     : std::nullopt;
    here().intrinsic(*Id, Operands, Text, Combine.value_or(Reduction::Sum));
  }
};

constexpr auto StmtForms = std::to_array<JsonForm<void (StmtReader::*)() const>>({
    {"let", &StmtReader::define<VariableKind::Let>},
    {"var", &StmtReader::define<VariableKind::Var>},
    {"shared", &StmtReader::allocate<BufferKind::Shared>},
    {"local", &StmtReader::allocate<BufferKind::Local>},
    {"assign", &StmtReader::assign},
    {"store", &StmtReader::store},
    {"eval", &StmtReader::eval},
    {"if", &StmtReader::ifElse},
    {"for", &StmtReader::forLoop},
    {"while", &StmtReader::whileLoop},
    {"block", &StmtReader::block},
    {"region", &StmtReader::region},
    {"break", &StmtReader::jump<&Builder::breakLoop>},
    {"continue", &StmtReader::jump<&Builder::continueLoop>},
    {"return", &StmtReader::ret},
    {"barrier", &StmtReader::barrier},
    {"intrinsic", &StmtReader::intrinsic},
});

} // namespace

static Block readBlock(JsonDecoder &In, JsonNode Source) {
  const NameScope Inner(In.Names);
  const size_t Mark = In.B.mark();
  for (const JsonNode &Element : Source.elements()) {
    JsonObject Object(Element);
    In.descend(Object, [&] {
      const size_t Before = In.B.mark();
      const auto *Form = formOf(Object, StmtForms, "statement");
      if (Form)
        (StmtReader{In, Object, Object[Form->Key]}.*Form->Read)();
      // The note beside `shared` and `local` is the buffer's.
      if (In.B.mark() > Before && !fromSpelling<BufferKind>(Form->Key))
        if (const JsonNode Note = Object.optional("vir"))
          In.B.noteLast(Note.asString());
    });
  }
  return In.B.takeSince(Mark);
}

/// Reads what functions and kernels share, and leaves the parameters in the open scope.
static void readRoutine(JsonDecoder &In, JsonObject &Object, VariableKind ScalarRole,
                        Routine &Draft) {
  Diagnostics &Diags = Object.node().diagnostics();
  const size_t ErrorsBefore = Diags.errorCount();
  Draft.Name = Object["name"].asString();
  Draft.Loc = Object.node().loc();
  const JsonDecoder::Signature Read = In.signature(Object, ScalarRole);
  Draft.Sizes = In.B.context().copy<const Variable *>(Read.Sizes);
  Draft.Params = In.B.context().copy<const Decl *>(Read.Params);
  Draft.Body = readBlock(In, Object["body"]);
  if (Diags.errorCount() == ErrorsBefore && summarize(Draft.Body).Depth > MaxDepth)
    Object.node().error("'{}' is nested more than {} levels deep, counting the functions that it "
                        "calls; flatten it",
                        Draft.Name, MaxDepth);
}

static const Function *readFunction(JsonDecoder &In, JsonObject Object) {
  const NameScope Parameters(In.Names);
  Function Draft;
  readRoutine(In, Object, VariableKind::Argument, Draft);
  if (const JsonNode Result = Object.optional("result"))
    Draft.Result = readType(Result);
  return In.B.finish(Draft);
}

static const Kernel *readKernel(JsonDecoder &In, JsonObject Object) {
  const NameScope Parameters(In.Names);
  Kernel Draft;
  readRoutine(In, Object, VariableKind::Scalar, Draft);
  const ExprList Grid = In.exprs(Object.optional("grid"), 1, 3);
  Draft.Grid = Grid;
  if (const JsonNode Size = Object.optional("workgroup"))
    Draft.Workgroup = readDim3(Size);
  Draft.SubgroupSize = Object.optional("subgroup_size").asUnsigned<uint32_t>();
  Draft.FastMath = Object.optional("fast_math").asBool();
  if (const JsonNode Name = Object.optional("op_id"))
    Draft.OpId = Name.asString();
  Draft.IsNonComposable = Object.optional("non_composable").asBool();
  Draft.VirNote = Object.optional("vir").asString();
  return In.B.finish(Draft);
}

Module parseJson(StringRef Text, StringRef FileName, Context &Ctx, Diagnostics &Diags) {
  const size_t ErrorsBefore = Diags.errorCount();
  Module M;
  ProgramFormat.read(Text, FileName, Diags, [&](JsonObject &Root) {
    JsonDecoder In(Ctx);
    for (const JsonNode &Source : Root.optional("functions").elements()) {
      M.Functions.push_back(readFunction(In, JsonObject(Source)));
      In.Functions.bind(M.Functions.back()->Name, M.Functions.back());
    }
    for (const JsonNode &Source : Root["kernels"].elements())
      M.Kernels.push_back(readKernel(In, JsonObject(Source)));
  });
  return Diags.errorCount() == ErrorsBefore ? M : Module();
}

} // namespace vyre
