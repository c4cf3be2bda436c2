// Gives each row to a team of invocations, from one to a workgroup according to its length. The
// team shares out each loop along the row and combines its reductions; one member does the other
// writes.
//   before: grid(rows) { var s = 0; for j in 0..cols { s += x[global_id.x, j]; } y[global_id.x] =
//   s; } after:  workgroup(256) { var s = 0; var part = 0;
//             for j in member..cols step team { part += x[row, j]; }
//             s += ... `part` combined over the team ...;
//             if member == 0 { y[row] = s; } }

#include "Bundle.h"
#include "Canonicalize.h"
#include "RowLoops.h"
#include "Teams.h"
#include "VariantList.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/Plan/ElementCount.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace vyre {
namespace {

/// Copies the body of a loop for one pass, which works on the member's own partial results.
class PassCloner : public Cloner {
public:
  PassCloner(Builder &B, const LoopReductions &Loop, ArrayRef<const Variable *> Parts,
             ArrayRef<const Variable *> Ranks, Formula Pass)
      : Cloner(B), Loop(Loop), Ranks(Ranks), Pass(Pass) {
    for (auto [Each, Part] : llvm::zip(Loop.Accumulators, Parts))
      replace(Each.Total, Part);
    for (auto [Each, Part] : llvm::zip(Loop.Selections, Parts.take_back(Ranks.size())))
      replace(Each.Best, Part);
  }

  void rewriteStmt(const Stmt *S) override {
    const auto *Found =
        llvm::find_if(Loop.Selections, [&](const Selection &Each) { return Each.Site == S; });
    if (Found == Loop.Selections.end())
      return Cloner::rewriteStmt(S);
    B.ifThen(rewriteExpr(S->operand(0)), [&] {
      for (const Stmt *Inner : Found->Site->thenBody())
        if (cast<AssignStmt>(Inner)->variable() == Found->Best)
          rewriteChildren(Inner);
      B.assign(Ranks[Found - Loop.Selections.begin()], rankOf(*Found, Pass));
    });
  }

  /// Highest for the pass that wins a tie, and never 0.
  static Formula rankOf(const Selection &Chosen, Formula Pass) {
    return Chosen.PrefersFirst ? Pass ^ UINT32_MAX : Pass + 1;
  }
  static Formula passOf(const Selection &Chosen, Formula Rank) {
    return Chosen.PrefersFirst ? Rank ^ UINT32_MAX : Rank - 1;
  }

private:
  const LoopReductions &Loop;
  ArrayRef<const Variable *> Ranks;
  Formula Pass;
};

class RowSharer : public Rewriter {
public:
  RowSharer(const Kernel *K, OpenKernel &Open, const RowLoops &Rows, unsigned Lanes, bool HoldsRow,
            PassContext &Context)
      : Rewriter(Context.B), K(K), Open(Open), Rows(Rows), Lanes(Lanes), HoldsRow(HoldsRow),
        Share(Context.choose(Choice::RowShare, 32)), Context(Context),
        Invocations(chooseInvocations(HoldsRow ? 256 : 128, Context)), Editor(K, B), Needs(B) {}

  std::optional<Candidate> run() {
    for (const auto &[Loop, Reductions] : Rows.Shared)
      if (Lanes > 1 && !Needs.require(lengthFormOf(cast<ForStmt>(Loop)), Open.Known))
        return std::nullopt;
    if (HoldsRow && (Share < Lanes || Share > 64))
      return std::nullopt;
    Editor.Workgroup = {Invocations, 1, 1};
    const Block Body = canonicalize(B.block([&] { appendBody(); }), B);
    if (sharedBytesOf(Body) > Context.Device.MaxSharedBytes ||
        (Lanes > 1 && !Bundles.movesOnlyVectors()))
      return std::nullopt;
    const Formula Fits =
        HoldsRow ? Formula(B, Rows.Length) <= Invocations * Share : Formula::truth(B, true);
    return Candidate{Needs.condition() & Fits, Editor.finish(Body)};
  }

private:
  Polynomial lengthFormOf(const ForStmt *Loop) {
    return Open.Known.of(Loop->end()) - Open.Known.of(Loop->begin());
  }

  /// The base 2 logarithm of the size of a team. Its members take a few packs each, or fewer if
  /// there are too few rows to fill the device.
  Formula chooseTeam() {
    Formula Count = Formula::of(B, 1);
    for (const Expr *Extent : K->Grid)
      Count = Count * Extent;
    Count = Count.atLeast(1);
    const Formula Length =
        Rows.Length ? Formula(B, Rows.Length) : Formula(B, lengthOf(Rows.Streamed, B)) / Count;
    const Formula Filling = Formula::of(B, invocationsToFill(Context)) / Count;
    const Formula Wanted(B, Editor.derive("members", Length.dividedRoundingUp(Share).atLeast(
                                                         (Length / Lanes).atMost(Filling))));
    Formula Log = Formula::of(B, 0);
    for (uint32_t Size = 1; Size < Invocations; Size *= 2)
      Log = (Wanted > Size).select(std::countr_zero(Size) + 1, Log);
    return {B, Editor.derive("team_log", Log)};
  }

  void appendBody() {
    Workgroup.emplace(Editor, Context.Device, B.at(K->Loc));
    const Formula Log = chooseTeam();
    Team = Editor.derive("team", Formula::of(B, 1) << Log);
    const Formula PerGroup(B, Editor.derive("rows_per_group", Formula::of(B, Invocations) >> Log));
    Editor.Grid[0] =
        invocationsIn(Editor.derive("groups", Formula(B, K->Grid[0]).dividedRoundingUp(PerGroup)),
                      Invocations, B);

    const Formula Row =
        (Formula(B, Builtin::GroupId) * PerGroup + (Workgroup->thread() >> Log)).named("row");
    Member = (Workgroup->thread() & (Formula(B, Team) - 1)).named("member");
    HasRow = (Row < K->Grid[0]).named("has_row");
    const Formula IsLeader = Formula(B, HasRow) & Formula(B, Member).equals(0);
    for (auto [Axis, Id] : llvm::enumerate(Open.Ids))
      substitute(Id, Axis == 0 ? Row : Formula(B, Builtin::GroupId, Axis));

    Block Rest = Open.Body;
    for (const Stmt *Last = nullptr; Last != Rows.Shared.back().first; Rest = Rest.drop_front()) {
      Last = Rest.front();
      B.at(Last->loc());
      if (const auto *const Found = Rows.Shared.find(Last); Found != Rows.Shared.end())
        appendSharedLoop(cast<ForStmt>(Last), Found->second);
      else
        appendIf(RowLoops::isForOneMember(Last) ? IsLeader : Formula::truth(B, true), B,
                 [&] { appendLearning([&] { rewriteStmt(Last); }); });
    }
    B.ifThen(IsLeader, [&] { rewriteStmts(Rest); });
  }

  /// The bundles have to see through the `let`s before them.
  void appendLearning(function_ref<void()> Fill) {
    const Block Added = B.block(Fill);
    Known.learn(Added);
    B.append(Added);
  }

  void appendSharedLoop(const ForStmt *Loop, const LoopReductions &Reductions) {
    const Expr *Begin = nullptr;
    appendLearning([&] { Begin = B.once("begin", rewriteExpr(Loop->begin())); });
    const Formula End = Formula(B, rewriteExpr(Loop->end())).named("end");
    const bool IsPlain = asInteger(Begin) == 0 && Begin->type() == Type::U32;
    const Formula Length = IsPlain ? End : (End > Begin).select((End - Begin).as(Type::U32), 0);
    const auto CounterAt = [&](Formula Pass) { return Pass.as(Begin->type()) + Begin; };

    SmallVector<const Variable *> Parts, Ranks;
    for (const auto &[Total, Combine] : Reductions.Accumulators) {
      const bool MayRepeat = Combine == Op::Min || Combine == Op::Max;
      Parts.push_back(B.var(compose("{}_part", Total->Name),
                            MayRepeat ? B.ref(Total) : identityOf(Combine, Total->Ty, B)));
    }
    for (const Selection &Each : Reductions.Selections) {
      Parts.push_back(B.var(compose("{}_part", Each.Best->Name), B.ref(Each.Best)));
      Ranks.push_back(B.var("rank", B.u32(0)));
    }
    const Block Body = rewrite(Loop->body());
    const LoopReductions Rewritten(cast<ForStmt>(B.withChildren(Loop, Loop->operands(), Body)),
                                   true);
    appendPasses(Length, summarize(Body), [&](Formula Pass) {
      PassCloner Copy(B, Rewritten, Parts, Ranks, Pass);
      Copy.substitute(Loop->counter(), B.once(Loop->counter()->Name, CounterAt(Pass)));
      Copy.rewriteStmts(Body);
    });

    const Formula Size(B.at(Loop->loc()), Team);
    for (auto [Each, Part] : llvm::zip(Reductions.Accumulators, Parts))
      B.assign(Each.Total, B.op(Each.Combine, B.ref(Each.Total),
                                Workgroup->combine(Each.Combine, B.ref(Part), Size)));
    for (auto [Each, Part, Rank] :
         llvm::zip(Rewritten.Selections, ArrayRef(Parts).take_back(Ranks.size()), Ranks)) {
      const Formula IsBest =
          Formula(B, Part).equals(Workgroup->combine(Each.Combine, B.ref(Part), Size));
      const Formula Winner(B, Workgroup->combine(Op::Max, IsBest.select(B.ref(Rank), 0), Size));
      SmallVector<const Stmt *> Again(llvm::make_filter_range(Body, llvm::IsaPred<LetStmt>));
      Again.push_back(Each.Site);
      B.ifThen(Winner.differs(0), [&, &Each = Each] {
        appendCopy(Again, Loop->counter(), {CounterAt(PassCloner::passOf(Each, Winner))}, B);
      });
    }
  }

  using PassAppender = function_ref<void(Formula Pass)>;

  /// The packs of a member lie a team apart.
  void appendPacks(Formula First, ArrayRef<const Expr *> Exists, PassAppender AppendPass) {
    SmallVector<Pack> Packs;
    for (auto [Index, Guard] : llvm::enumerate(Exists)) {
      const Formula Start = (First + Formula(B, Team) * Index) * Lanes;
      Packs.push_back({B.block([&] {
                         for (unsigned Lane = 0; Lane < Lanes; ++Lane)
                           AppendPass(Start + Lane);
                       }),
                       Guard});
    }
    appendBundle(Packs, Bundles, B);
  }

  void appendPasses(Formula Length, const Summary &Facts, PassAppender AppendPass) {
    const Formula Packs = (Length / Lanes).named("packs");
    const Formula Size(B, Team);
    if (HoldsRow) {
      if (!Bundles.Kept)
        Bundles.Kept.emplace();
      while (Guards.size() < Share / Lanes)
        Guards.push_back(
            (Formula(B, HasRow) & (Size * Guards.size() + Member < Packs)).named("exists"));
      return appendPacks({B, Member}, Guards, AppendPass);
    }
    // A light body needs more loads under way to keep memory busy.
    const uint32_t Proposed = (Lanes > 1 ? 4 : 8) / (Facts.Size > 200         ? 4
                                                     : Rows.Shared.size() > 1 ? 2
                                                                              : 1);
    const uint32_t Count =
        Facts.has(Effect::Loops) || Facts.Size > 1000 ? 1 : Context.choose(Choice::Packs, Proposed);
    B.ifThen(HasRow, [&] {
      appendLoop("pack", {B, Member}, Packs, Size * Count, B, [&](Formula First) {
        ExprList Exists = {nullptr};
        while (Exists.size() < Count)
          Exists.push_back(Size * Exists.size() < Packs - First);
        appendPacks(First, Exists, AppendPass);
      });
    });
  }

  const Kernel *K;
  OpenKernel &Open;
  const RowLoops &Rows;
  unsigned Lanes;
  /// Whether the team takes each row in one go, and keeps it in registers from loop to loop.
  bool HoldsRow;
  /// The elements for each member.
  uint32_t Share;
  PassContext &Context;
  uint32_t Invocations;
  KernelEditor Editor;
  Alignment Needs;
  Forms Known;
  BundleContext Bundles = {Known, Editor, Lanes > 1 ? &Needs : nullptr};
  /// With HoldsRow, whether each of the packs of a member exists.
  ExprList Guards;
  std::optional<Teams> Workgroup;
  const Expr *Team = nullptr;
  const Expr *Member = nullptr;
  const Expr *HasRow = nullptr;
};

} // namespace

Variants shareRows(const Kernel *K, PassContext &Context) {
  VariantList Result(K, Context);
  if (!summarize(K->Body).has(Effect::Loops) || findFixedMapping(*K))
    return Result.finish();
  OpenKernel Open(*K, Context.B);
  const RowLoops Rows(*K, Open, Context.B);
  if (!Rows.Subject)
    return Result.finish();
  if (const Obstacle Against = Rows.Against ? Rows.Against : findSlowWorkgroups(Context)) {
    Context.Diags.remark(Rows.Subject->loc(), "share-rows: this loop is not shared out, because {}",
                         *Against);
    return Result.finish();
  }
  // Registers pay where a row is walked again, on a device that is known to have many.
  const bool MayHoldRow = Rows.Length && Rows.Shared.size() > 1 &&
                          summarize(Open.Body).Size < 300 && !Context.Device.isPortable();
  for (const bool HoldsRow : {true, false})
    for (const unsigned Lanes : {VectorLanes, 1U})
      if (MayHoldRow || !HoldsRow)
        Result.offer(compose("{}{}", HoldsRow ? "held" : "teams", Lanes > 1 ? "_wide" : ""),
                     Rows.Subject->loc(),
                     compose("share-rows: a team shares this loop out{}{}",
                             Lanes > 1 ? ", as vectors" : "",
                             HoldsRow ? ", and holds the row in registers" : ""),
                     [&] { return RowSharer(K, Open, Rows, Lanes, HoldsRow, Context).run(); });
  return Result.finish();
}

} // namespace vyre
