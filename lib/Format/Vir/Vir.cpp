// Ties the parts together: bytes to a Program to a Kernel, and back.

#include "vyre/Format/Vir.h"

#include "Convert.h"

#include "vyre/IR/Equality.h"
#include "vyre/IR/Walk.h"

namespace vyre {

using namespace vir;

bool looksLikeVir(StringRef Bytes) {
  // No program in text begins with either word.
  return Bytes.starts_with(Magic) || Bytes.starts_with("vyre_ir");
}

static Error report(const Refusal &Why, StringRef Prefix, Diagnostics &Diags) {
  Diags.error(Why.loc(), "{}{}", Prefix, Why.message());
  return diagnosed();
}

static Expected<Program> read(StringRef Bytes, Location Root, Context &Ctx, Sources &Files) {
  if (Bytes.starts_with(Magic))
    return decode(Bytes, Root, Ctx, Files);
  VYRE_TRY(const std::string Binary, openEnvelope(Bytes));
  return decode(Binary, Root, Ctx, Files);
}

Expected<Module> parseVir(StringRef Bytes, StringRef FileName, Context &Ctx, Diagnostics &Diags) {
  Expected<Program> Read = read(Bytes, Diags.sources().root(FileName), Ctx, Diags.sources());
  if (!Read)
    return withContext(FileName, Read.takeError());
  Refusal Why;
  const Kernel *K = importProgram(*Read, "main", Ctx, Why);
  if (Why)
    return report(Why, "", Diags);
  return Module{{}, {K}};
}

/// Writes a kernel and reads it back, so that only the reader needs to know the rules.
static const Kernel *exportAndReread(const Kernel &K, Spelling How, Program &Result, Context &Ctx,
                                     Refusal &Why) {
  Result = exportKernel(K, How, Ctx, Why);
  if (Why)
    return nullptr;
  Sources Scratch;
  if (Error Unreadable = decode(encode(Result), Scratch.root(""), Ctx, Scratch).takeError()) {
    const std::string Message = takeFailure(std::move(Unreadable)).Message;
    Why.refuse(K.Loc, "this kernel, where {}; keep it as text or JSON",
               StringRef(Message).split(": ").second.rsplit("; ").first);
    return nullptr;
  }
  Refusal Invalid;
  const Kernel *Reread = importProgram(Result, K.Name, Ctx, Invalid);
  if (Invalid)
    Why.refuse(Invalid.loc(), "this, since there {}", Invalid.message());
  return Reread;
}

/// Notes are believed only if following them gives a file that reads back as the same kernel.
static Program toProgram(const Kernel &K, Context &Ctx, Refusal &Why) {
  Program Result;
  if (K.VirNote == ImportedNote) {
    Refusal Stale;
    const Kernel *Reread = exportAndReread(K, Spelling::AsNoted, Result, Ctx, Stale);
    if (!Stale && summarize(Reread->Body).Size == summarize(K.Body).Size &&
        structurallyEqual(K, *Reread))
      return Result;
  }
  exportAndReread(K, Spelling::Explicit, Result, Ctx, Why);
  return Result;
}

static Expected<Program> toProgram(const Kernel &K, Context &Ctx, Diagnostics &Diags) {
  Refusal Why;
  Program Result = toProgram(K, Ctx, Why);
  if (Why)
    return report(Why, "VIR0 cannot hold ", Diags);
  return Result;
}

Expected<std::string> writeVir(const Kernel &K, Diagnostics &Diags) {
  Context Ctx;
  VYRE_TRY(const Program Result, toProgram(K, Ctx, Diags));
  return encode(Result);
}

std::string toVirHex(StringRef Bytes) { return putInEnvelope(Bytes); }

std::optional<VirIdentity> virIdentityOf(const Kernel &K) {
  Context Ctx;
  Refusal Why;
  const Program Result = toProgram(K, Ctx, Why);
  return Why ? std::nullopt : std::optional(VirIdentity{fingerprint(Result), cacheDigest(Result)});
}

Expected<const Kernel *> linkCalls(const Kernel *K, ArrayRef<const Kernel *> Callees, Context &Ctx,
                                   Diagnostics &Diags) {
  bool HasCall = false;
  forEachExpr(K->Body, [&](const Expr *E) {
    HasCall |= isa<OpaqueExpr>(E) && cast<OpaqueExpr>(E)->isCall();
  });
  if (!HasCall)
    return K;

  VYRE_TRY(Program Caller, toProgram(*K, Ctx, Diags));
  std::vector<Program> Library;
  for (const Kernel *Callee : Callees) {
    // A callee runs once for its caller, so it needs no guard.
    Kernel Unguarded = *Callee;
    Unguarded.Workgroup = Callee->Workgroup.value_or(Dim3{1, 1, 1});
    VYRE_TRY(Library.emplace_back(), toProgram(Unguarded, Ctx, Diags));
    Library.back().OpId = Callee->OpId.value_or(Callee->Name);
  }
  Refusal Why;
  link(Caller, Library, Ctx, Why);
  const Kernel *Linked = Why ? nullptr : importProgram(Caller, K->Name, Ctx, Why);
  if (Why)
    return report(Why, "", Diags);
  return Linked;
}

} // namespace vyre
