// Functions. Each is made at its first call, for the way in which its buffers are shared there.

#include "Generator.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::fuzz {

bool Generator::mayCall() const {
  return !Here.MustBeUniform && (FunctionsLeft > 0 || !Here.Callables.empty());
}

Memory Generator::parameterFor(const Memory &Given, bool MayBarrier, llvm::StringSet<> &Names) {
  // A flat parameter would change which elements an invocation owns.
  const bool KeepsRank = Given.Target->rank() > 1 && Given.Use == Sharing::Owned;
  ExprList Shape(KeepsRank || R.percent(50) ? Given.Target->rank() : 0);
  for (const Expr *&Extent : Shape)
    Extent = B.ref(B.variable(uniqueName(Names), Type::U32, VariableKind::Size));
  const bool IsWritten = Given.Use != Sharing::ReadOnly || (Given.IsTile && MayBarrier);
  Memory Param = Given;
  Param.Target = B.declare(Buffer(uniqueName(Names), Given.Target->Ty,
                                  IsWritten ? BufferKind::InOut : BufferKind::In, Shape));
  return Param;
}

Callable Generator::function(Type Result, bool MayBarrier) {
  --FunctionsLeft;
  Surroundings Inside;
  Inside.Result = Result;
  Inside.MayBarrier = MayBarrier;
  Inside.Returns = MayBarrier ? Jump::Uniformly : Jump::Freely;
  Inside.Loops = Here.Loops;
  Inside.Tags = Here.Tags;

  llvm::StringSet<> Names;
  SmallVector<const Decl *> Parameters;
  SmallVector<const Buffer *, 2> Buffers;
  for (const Memory &Given : Here.Memories) {
    if (!R.percent(Given.Use == Sharing::Owned || Given.IsTile ? 75 : 35))
      continue;
    Inside.Memories.push_back(parameterFor(Given, MayBarrier, Names));
    Parameters.push_back(Inside.Memories.back().Target);
    Buffers.push_back(Given.Target);
  }
  const SmallVector<const Variable *> Sizes = sizesOf(Parameters);
  Inside.Readable = Inside.Uniform = Sizes;
  for (int Count = R.between(0, 2); Count > 0; --Count) {
    const Type T = anyType();
    Inside.Readable.push_back(B.variable(uniqueName(Names), T, VariableKind::Argument));
    Parameters.insert(Parameters.begin() + R.below(Parameters.size() + 1), Inside.Readable.back());
  }

  const std::string Name = uniqueName(FunctionNames);
  const llvm::SaveAndRestore Outer(Here, Inside);
  Function Draft;
  Draft.Name = Name;
  Draft.Params = Parameters;
  Draft.Sizes = Sizes;
  Draft.Result = Result;
  Draft.Body = B.block([&] {
    statements(R.between(Result.isValue() ? 0 : 1, 2));
    if (MayBarrier)
      arbitrary([&] { exchange(/*WasRead=*/true); });
    if (R.percent(40))
      arbitrary([&] { jump(expr(Type::Bool, 2)); });
    statements(R.between(0, 1));
    if (Result.isValue())
      B.ret(expr(Result, 2));
  });
  Made.Program.Functions.push_back(B.finish(Draft));
  return {Made.Program.Functions.back(), Buffers};
}

const Expr *Generator::call(const Callable &Target, unsigned Depth) {
  ExprList Arguments;
  const auto *NextBuffer = Target.Buffers.begin();
  for (const Decl *Param : Target.Callee->Params)
    Arguments.push_back(isa<Buffer>(Param) ? B.ref(*NextBuffer++) : expr(Param->Ty, Depth));
  return B.call(Target.Callee, Arguments);
}

const Expr *Generator::callForValue(Type T, unsigned Depth) {
  if (Here.Callables.empty() || (FunctionsLeft > 0 && R.percent(50))) {
    const Callable New = function(T, /*MayBarrier=*/false);
    Here.Callables.push_back(New);
    return call(New, Depth);
  }
  return convert(call(R.pick(Here.Callables), Depth), T);
}

void Generator::callForEffect() {
  if (FunctionsLeft > 0)
    B.eval(call(function(Type::Void, Here.MayBarrier && R.percent(60)), 2));
  else
    B.eval(call(R.pick(Here.Callables), 2));
}

} // namespace vyre::fuzz
