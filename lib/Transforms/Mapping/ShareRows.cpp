// Gives each row to a team of invocations, from one to a workgroup according to its length. The
// team shares out each loop along the row and combines its reductions; one member does the other
// writes.
//   before: grid(rows) { var s = 0; for j in 0..cols { s += x[row, j]; } y[row] = s; }
//   after:  workgroup(256) { var s = 0; var part = 0;
//             for j in member..cols step team { part += x[row, j]; }
//             s += ... `part` combined over the team ...;
//             if member == 0 { y[row] = s; } }

#include "Bundle.h"
#include "Cleanup/Canonicalize.h"
#include "PassCloner.h"
#include "RowLoops.h"
#include "Teams.h"
#include "Utils/VariantList.h"

#include "vyre/Plan/ElementCount.h"

#include <bit>

namespace vyre {
namespace {

/// How a team moves through a row.
enum class Gait : uint8_t {
  /// In vectors, where the sizes make every row aligned.
  Aligned,
  /// In vectors, after the few elements that bring each row to alignment.
  Peeled,
  Singly,
};

struct RowPlan {
  Gait Step;
  uint32_t Invocations;
  /// Whether the team takes each row in one go, and keeps it in registers from loop to loop.
  bool HoldsRow;
};

class RowSharer : public Rewriter {
public:
  RowSharer(const Kernel *K, OpenKernel &Open, const RowLoops &Rows, RowPlan Plan,
            PassContext &Context)
      : Rewriter(Context.B), K(K), Open(Open), Rows(Rows), Plan(Plan), Context(Context),
        Lanes(Plan.Step == Gait::Singly ? 1 : VectorLanes),
        Share(Context.choose(Choice::RowShare,
                             Plan.Step == Gait::Peeled && Rows.SharesVectors ? 16 : 32)),
        Editor(K, B), Needs(B) {}

  std::optional<Candidate> run() {
    for (const auto &[Loop, Reductions] : Rows.Shared)
      if (Plan.Step == Gait::Aligned &&
          !Needs.require(Open.Known.of(Loop->operand(1)) - Open.Known.of(Loop->operand(0)),
                         Open.Known))
        return std::nullopt;
    if ((Plan.Step == Gait::Peeled && !Rows.Start.isValid()) ||
        (Plan.HoldsRow && (Share < Lanes || Share > 64)))
      return std::nullopt;
    Editor.Workgroup = {Plan.Invocations, 1, 1};
    const Block Body = canonicalize(B.block([&] { appendBody(); }), B);
    if (sharedBytesOf(Body) > Context.Device.MaxSharedBytes ||
        (Lanes > 1 && !Bundles.movesOnlyVectors()))
      return std::nullopt;
    const Formula Fits = Plan.HoldsRow ? Formula(B, Rows.Length) <= Plan.Invocations * Share
                                       : Formula::truth(B, true);
    return Candidate{Needs.condition() & Fits, Editor.finish(Body)};
  }

private:
  using PassAppender = function_ref<void(Formula Pass)>;

  /// The size of a team, and its base 2 logarithm. Its members take a few packs each, or fewer if
  /// there are too few rows to fill the device.
  std::pair<Formula, Formula> chooseTeam() {
    const Formula Count = invocationsInGrid(*K, B).atLeast(1);
    const Formula Length =
        Rows.Length ? Formula(B, Rows.Length) : Formula(B, lengthOf(Rows.Streamed, B)) / Count;
    const Formula Filling = Formula::of(B, invocationsToFill(Context)) / Count;
    const Formula Wanted(B, Editor.derive("members", Length.dividedRoundingUp(Share).atLeast(
                                                         (Length / Lanes).atMost(Filling))));
    // Each element that is peeled off needs a member.
    const uint32_t Least = Plan.Step == Gait::Peeled ? VectorLanes : 1;
    const auto Derive = [&](StringRef Name, function_ref<uint32_t(uint32_t Size)> Of) {
      Formula Chosen = Formula::of(B, Of(Least));
      for (uint32_t Size = Least; Size < Plan.Invocations; Size *= 2)
        Chosen = (Wanted > Size).select(Of(Size * 2), Chosen);
      return Formula(B, Editor.derive(Name, Chosen));
    };
    return {Derive("team", std::identity()), Derive("team_log", std::countr_zero<uint32_t>)};
  }

  void appendBody() {
    Workgroup.emplace(Editor, Context.Device, B.at(K->Loc));
    const auto [Size, Log] = chooseTeam();
    Team = Size;
    const Formula PerGroup(
        B, Editor.derive("rows_per_group", Formula::of(B, Plan.Invocations) / Team));
    Editor.Grid[0] =
        invocationsIn(Editor.derive("groups", Formula(B, K->Grid[0]).dividedRoundingUp(PerGroup)),
                      Plan.Invocations, B);

    const Formula Row =
        (Formula(B, Builtin::GroupId) * PerGroup + (Workgroup->thread() >> Log)).named("row");
    Member = (Workgroup->thread() & (Team - 1)).named("member");
    HasRow = (Row < K->Grid[0]).named("has_row");
    const Formula IsLeader = HasRow & Member.equals(0);
    for (auto [Axis, Id] : llvm::enumerate(Open.Ids))
      substitute(Id, Axis == 0 ? Row : Formula(B, Builtin::GroupId, Axis));
    if (Plan.HoldsRow)
      Bundles.Kept.emplace();

    Block Rest = Open.Body;
    for (const Stmt *Last = nullptr; Last != Rows.Shared.back().first; Rest = Rest.drop_front()) {
      Last = Rest.front();
      B.at(Last->loc());
      if (const auto *const Found = Rows.Shared.find(Last); Found != Rows.Shared.end())
        appendSharedLoop(cast<ForStmt>(Last), Found->second);
      else
        appendIf(whoRuns(Last, IsLeader), B, [&] { appendLearning([&] { rewriteStmt(Last); }); });
    }
    B.ifThen(IsLeader, [&] { rewriteStmts(Rest); });
  }

  Formula whoRuns(const Stmt *S, Formula IsLeader) {
    if (RowLoops::isForOneMember(S))
      return IsLeader;
    // For a row past the grid a loop may never end.
    return S->has(Effect::Loops) ? HasRow : Formula::truth(B, true);
  }

  /// The bundles have to see through the `let`s before them.
  void appendLearning(function_ref<void()> Fill) {
    const Block Added = B.block(Fill);
    Known.learn(Added);
    B.append(Added);
  }

  /// Divides the passes into a head, packs and a tail. Loops with the same bounds share the parts.
  void appendParts(const ForStmt *Loop) {
    if (Loop != Rows.Shared.front().first && Rows.HaveSameBounds)
      return;
    appendLearning([&] { Begin = B.once("begin", rewriteExpr(Loop->begin())); });
    const Formula End = Formula(B, rewriteExpr(Loop->end())).named("end");
    const bool IsPlain = asInteger(Begin) == 0 && Begin->type() == Type::U32;
    const Formula Length =
        (IsPlain ? End : (End > Begin).select((End - Begin).as(Type::U32), 0)).named("length");
    if (Plan.Step == Gait::Peeled) {
      const Formula Start = Formula(B, rewriteExpr(Open.Known.spell(Rows.Start, Type::U32, B))) +
                            Formula(B, Begin).as(Type::U32);
      Head = ((Formula::of(B, 0) - Start) & (Lanes - 1)).atMost(Length).named("head");
      Needs.setAnchor(Known.of(Start + Head));
    }
    Packs = ((Length - Head) / Lanes).named("packs");
    if (Plan.Step == Gait::Peeled) {
      HasHead = (HasRow & (Member < Head)).named("has_head");
      HasTail = (HasRow & (Member < Length - Head - Packs * Lanes)).named("has_tail");
    }
    if (!Plan.HoldsRow)
      return;
    const Expr *Limit =
        Editor.derive("last_start", Formula(B, Rows.Length).atLeast(Lanes - 1) - (Lanes - 1));
    for (uint32_t Index = 0; Index < Share / Lanes; ++Index)
      HasPack.push_back(
          (HasRow & (Head + (Member + Team * Index) * Lanes < Limit)).named("has_pack"));
  }

  Formula counterAt(Formula Pass) { return Pass.as(Begin->type()) + Begin; }

  void appendSharedLoop(const ForStmt *Loop, const LoopReductions &AsWritten) {
    appendParts(Loop);
    const Block Body = rewrite(Loop->body());
    const LoopReductions Reductions(cast<ForStmt>(B.withChildren(Loop, Loop->operands(), Body)),
                                    /*FastMath=*/true);
    PartialResults Own;
    for (const auto &[Total, Combine] : AsWritten.Accumulators) {
      const bool MayRepeat = Combine == Op::Min || Combine == Op::Max;
      Own.Totals.push_back(B.var(compose("{}_part", Total->Name),
                                 MayRepeat ? B.ref(Total) : identityOf(Combine, Total->Ty, B)));
    }
    for (const Selection &Each : Reductions.Selections) {
      Own.Bests.push_back(B.var(compose("{}_part", Each.Best->Name), B.ref(Each.Best)));
      Own.Ranks.push_back(B.var("rank", B.u32(0)));
    }
    appendPasses(summarize(Body), [&](Formula Pass) {
      PassCloner Copy(B, Reductions, Own, Pass);
      Copy.substitute(Loop->counter(), B.once(Loop->counter()->Name, counterAt(Pass)));
      Copy.rewriteStmts(Body);
    });

    B.at(Loop->loc());
    for (auto [Each, Part] : llvm::zip(Reductions.Accumulators, Own.Totals))
      B.assign(Each.Total, B.op(Each.Combine, B.ref(Each.Total),
                                Workgroup->combine(Each.Combine, B.ref(Part), Team)));
    for (auto [Each, Part, Rank] : llvm::zip(Reductions.Selections, Own.Bests, Own.Ranks)) {
      const Formula IsBest =
          Formula(B, Part).equals(Workgroup->combine(Each.Combine, B.ref(Part), Team));
      const Formula Winner(B, Workgroup->combine(Op::Max, IsBest.select(B.ref(Rank), 0), Team));
      SmallVector<const Stmt *> Again(llvm::make_filter_range(Body, llvm::IsaPred<LetStmt>));
      Again.push_back(Each.Site);
      B.ifThen(Winner.differs(0), [&, &Each = Each] {
        appendCopy(Again, Loop->counter(), {counterAt(passOfRank(Each, Winner))}, B);
      });
    }
  }

  /// The packs of a member lie a team apart.
  SmallVector<Pack> packsFrom(Formula First, ArrayRef<const Expr *> Exists,
                              PassAppender AppendPass) {
    SmallVector<Pack> Bundle;
    for (auto [Index, Guard] : llvm::enumerate(Exists)) {
      const Formula Start = Head + (First + Team * Index) * Lanes;
      Bundle.push_back({B.block([&] {
                          for (unsigned Lane = 0; Lane < Lanes; ++Lane)
                            AppendPass(Start + Lane);
                        }),
                        Guard});
    }
    return Bundle;
  }

  /// A member takes its passes in their order, which is what settles the ties of a selection.
  void appendPasses(const Summary &Facts, PassAppender AppendPass) {
    SmallVector<Pack> Before, After;
    if (Plan.Step == Gait::Peeled) {
      Before.push_back({B.block([&] { AppendPass(Member); }), HasHead, /*IsAlone=*/true});
      After.push_back(
          {B.block([&] { AppendPass(Head + Packs * Lanes + Member); }), HasTail, /*IsAlone=*/true});
    }
    if (Plan.HoldsRow) {
      Before.append(packsFrom(Member, HasPack, AppendPass));
      Before.append(After);
      return appendBundle(Before, Bundles, B);
    }
    // A light body needs more loads under way to keep memory busy.
    const uint32_t Proposed = (Lanes > 1 ? 4 : 8) / (Facts.Size > 200         ? 4
                                                     : Rows.Shared.size() > 1 ? 2
                                                                              : 1);
    const uint32_t Count =
        Facts.has(Effect::Loops) || Facts.Size > 1000 ? 1 : Context.choose(Choice::Packs, Proposed);
    appendBundle(Before, Bundles, B);
    B.ifThen(HasRow, [&] {
      appendLoop("pack", Member, Packs, Team * Count, B, [&](Formula First) {
        ExprList Exists = {nullptr};
        while (Exists.size() < Count)
          Exists.push_back(Team * Exists.size() < Packs - First);
        appendBundle(packsFrom(First, Exists, AppendPass), Bundles, B);
      });
    });
    appendBundle(After, Bundles, B);
  }

  const Kernel *K;
  OpenKernel &Open;
  const RowLoops &Rows;
  RowPlan Plan;
  PassContext &Context;
  unsigned Lanes;
  /// The elements for each member.
  uint32_t Share;
  KernelEditor Editor;
  Alignment Needs;
  Forms Known;
  BundleContext Bundles = {Known, Editor, Lanes > 1 ? &Needs : nullptr};
  std::optional<Teams> Workgroup;

  const Formula Zero = Formula::of(B, 0);
  Formula Team = Zero, Member = Zero, HasRow = Zero;
  const Expr *Begin = nullptr;
  Formula Head = Zero, Packs = Zero, HasHead = Zero, HasTail = Zero;
  ExprList HasPack;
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

  const auto Offer = [&](uint32_t Invocations, bool HoldsRow) {
    const auto OfferGait = [&](Gait Step, StringRef Name) {
      const RowPlan Plan{Step, chooseInvocations(Invocations, Context), HoldsRow};
      return Result.offer(compose("{}_{}", HoldsRow ? "held" : "teams", Name), Rows.Subject->loc(),
                          compose("share-rows: up to {} invocations share this loop, {}{}",
                                  Plan.Invocations, Name,
                                  HoldsRow ? ", and hold the row in registers" : ""),
                          [&] { return RowSharer(K, Open, Rows, Plan, Context).run(); });
    };
    // Peeling aligns the row, and so misaligns what all rows share.
    if (Rows.SharesVectors || !Rows.Start.isValid() || !Rows.Length || Rows.Shared.size() == 1)
      OfferGait(Gait::Aligned, "aligned");
    if (!OfferGait(Gait::Peeled, "peeled") && !HoldsRow)
      OfferGait(Gait::Singly, "singly");
  };
  // Registers pay where a row is walked again, on a device that is known to have many.
  if (Rows.Length && Rows.Shared.size() > 1 && summarize(Open.Body).Size < 300 &&
      !Context.Device.isPortable()) {
    Offer(256, /*HoldsRow=*/true);
    Offer(1024, /*HoldsRow=*/false);
  } else {
    Offer(256, /*HoldsRow=*/false);
  }
  return Result.finish();
}

} // namespace vyre
