// Keeps the author's line breaks, and adds those that blocks and the width of a line ask for. A
// break that is added counts as the author's the next time, so each rule must hold of its own
// result.

#include "Pieces.h"

#include "vyre/IR/Ops.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <map>

namespace vyre::formatting {
namespace {

constexpr unsigned LineWidth = 100;
constexpr unsigned BlockIndent = 2;
constexpr unsigned ContinuationIndent = 4;

struct OutputLine {
  unsigned Indent = 0;
  std::string Code;
  /// The comment that ends the line, or null.
  const Piece *Trailing = nullptr;
  unsigned CommentColumn = 0;

  unsigned width() const {
    const size_t LastLine = Code.rfind('\n') + 1;
    return (LastLine > 0 ? 0 : Indent) + widthOf(StringRef(Code).drop_front(LastLine));
  }
};

/// A block or a bracket that is open.
struct Level {
  bool IsBlock = true;
  /// Of a line that starts with a statement or an element, with an operator, and with the closer.
  unsigned Inner = 0, Continued = ContinuationIndent, Closer = 0;
  size_t End = SIZE_MAX;
};

class LineBreaker {
public:
  explicit LineBreaker(Pieces Given) : All(std::move(Given)) {}

  std::vector<OutputLine> run() {
    join();
    expandBlocks();
    for (size_t Start = 0; Start < All.size();) {
      while (shorten(Start))
        ;
      Start = emitLine(Start);
    }
    return std::move(Lines);
  }

private:
  /// A brace that opens, a separator and the `else` of a tall `if` stay with what is before them.
  void join() {
    size_t LineStart = 0;
    for (size_t Index = 1; Index < All.size(); ++Index) {
      Piece &Next = All[Index];
      const Piece &Last = All[Index - 1];
      const bool IsEmptyBlock = Next.is("}") && Last.is("{") && Next.Breaks == 0;
      const bool Joins = (Next.is("{") && !Next.StartsStatement) || Next.What == Role::Separator ||
                         (Next.is("else") && Last.is("}")) || (Next.is("if") && Last.is("else"));
      if (Joins && !Last.isComment() && !(Next.is("else") && Last.Partner >= LineStart))
        Next.Breaks = 0;
      if (!IsEmptyBlock && (Last.is("{") || Next.is("}")))
        Next.Breaks = std::min<uint8_t>(Next.Breaks, 1);
      LineStart = Next.Breaks > 0 ? Index : LineStart;
    }
  }

  /// A comment that starts a line stays with what follows it.
  bool mayBreakBefore(size_t Index) const {
    return Index > 0 && All[Index].Breaks == 0 &&
           !(All[Index - 1].isComment() && All[Index - 1].Breaks > 0);
  }

  void breakBefore(size_t Index) {
    if (mayBreakBefore(Index))
      All[Index].Breaks = 1;
  }

  /// Gives each statement from `Begin` up to `End` a line of its own, but for those in inner
  /// blocks.
  void separateStatements(size_t Begin, size_t End) {
    for (size_t Index = Begin; Index < End; ++Index) {
      if (All[Index].StartsStatement)
        breakBefore(Index);
      if (All[Index].What == Role::OpenBlock)
        Index = All[Index].Partner;
    }
  }

  void expand(size_t Opener) {
    const size_t Closer = All[Opener].Partner;
    separateStatements(Opener + 1, Closer);
    breakBefore(Closer);
    if (Closer + 1 < All.size() && All[Closer + 1].is("else"))
      All[Closer + 1].Breaks = 0;
  }

  /// A block is on one line, or else has a line for each statement. On one line it may hold one
  /// block, or two plain statements.
  void expandBlocks() {
    struct Contents {
      bool IsTall = false, HasBlock = false;
      unsigned Statements = 0;
    };
    SmallVector<Contents> Open(1);
    for (const Piece &Next : All) {
      Open.back().IsTall |=
          Next.Breaks > 0 || Next.Written.Text.find_first_of("\r\n") != StringRef::npos;
      Open.back().Statements += Next.StartsStatement ? 1 : 0;
      if (Next.What == Role::OpenBlock) {
        Open.back().HasBlock = true;
        Open.emplace_back();
      } else if (Next.What == Role::CloseBlock) {
        const Contents Closed = Open.pop_back_val();
        const bool IsRoutine = Open.size() == 1;
        const unsigned Most = IsRoutine && Closed.HasBlock   ? 0
                              : IsRoutine || Closed.HasBlock ? 1
                                                             : 2;
        if (Closed.IsTall || Closed.Statements > Most) {
          expand(Next.Partner);
          Open.back().IsTall = true;
        }
      }
    }
    separateStatements(0, All.size());
  }

  bool endsLine(size_t Index) const { return Index + 1 == All.size() || All[Index + 1].Breaks > 0; }
  bool isTrailingComment(size_t Index) const { return All[Index].isComment() && endsLine(Index); }

  unsigned blanksBefore(size_t Index) const {
    return All[Index].StartsStatement && All[Index - 1].is(";") ? 2 : All[Index].IsSpaced ? 1 : 0;
  }

  unsigned indentOf(size_t Start) const {
    const Level &Around = Levels.back();
    const Piece &First = All[Start];
    if (Start == Around.End)
      return Around.Closer;
    if (!Around.IsBlock)
      return First.What == Role::Infix || LastCode->What == Role::Infix ? Around.Continued
                                                                        : Around.Inner;
    const bool IsBetween = !LastCode || LastCode->is(";") || LastCode->is("{") || LastCode->is("}");
    // An attribute may have a line of its own.
    const bool FollowsAttribute =
        IsAfterAttribute && (First.Written.startsRoutine() || First.is("for") || First.is("@"));
    return First.StartsStatement || First.is("else") || First.is("{") || FollowsAttribute ||
                   (First.isComment() && IsBetween)
               ? Around.Inner
               : Around.Continued;
  }

  /// Lower is better. Nothing where a line must not break.
  std::optional<unsigned> costOfBreakBefore(size_t Index) const {
    const Piece &Next = All[Index];
    const Piece &Last = All[Index - 1];
    if (Next.isComment() || Next.What == Role::Close || Next.What == Role::Separator ||
        Next.is("{") || Next.is("else"))
      return std::nullopt;
    if (Last.is(")") && (Next.is("grid") || Next.is("workgroup") || Next.is("->")))
      return Next.is("workgroup") && All[Last.Partner - (Last.Partner > 0)].is("grid") ? 1 : 0;
    if (Last.is(","))
      return 2;
    for (const OpInfo &Info : allOps())
      if (Next.What == Role::Infix && Next.is(Info.Symbol))
        return 2 + Info.Precedence;
    return std::nullopt;
  }

  /// Breaks the line at `Start` if it is too long and can be broken.
  bool shorten(size_t Start) {
    // More than any operator costs.
    constexpr int CostOfBracket = 16;
    unsigned Column = indentOf(Start);
    std::optional<size_t> Block, Best;
    int Depth = 0;
    int LeastCost = INT32_MAX;
    for (size_t Index = Start; !isTrailingComment(Index); ++Index) {
      const Piece &Next = All[Index];
      const std::optional<unsigned> Cost = Index > Start ? costOfBreakBefore(Index) : std::nullopt;
      if (const int Total = Depth * CostOfBracket + static_cast<int>(Cost.value_or(0));
          Cost && Total <= LeastCost) {
        LeastCost = Total;
        Best = Index;
      }
      Depth += Next.What == Role::Open ? 1 : Next.What == Role::Close ? -1 : 0;
      Column += (Index > Start ? blanksBefore(Index) : 0) + widthOf(Next.Written.Text);
      if (Column > LineWidth) {
        if (Block)
          expand(*Block);
        else if (Best)
          All[*Best].Breaks = 1;
        return Block || Best;
      }
      if (endsLine(Index))
        break;
      if (!Block && Next.What == Role::OpenBlock && mayBreakBefore(Next.Partner) &&
          Next.Partner > Index + 1)
        Block = Index;
    }
    return false;
  }

  void open(size_t Index, const OutputLine &Line) {
    const Piece &Opener = All[Index];
    const Level &Around = Levels.back();
    Level Opened = {.IsBlock = Opener.What == Role::OpenBlock, .End = Opener.Partner};
    if (Opened.IsBlock) {
      Opened.Closer = Around.Inner;
      Opened.Inner = Around.Inner + BlockIndent;
      Opened.Continued = Opened.Inner + ContinuationIndent;
    } else if (endsLine(Index) || isTrailingComment(Index + 1)) {
      Opened.Closer = Line.Indent;
      Opened.Inner = Line.Indent + (Opener.is("(") ? ContinuationIndent : BlockIndent);
      Opened.Continued = Opened.Inner + ContinuationIndent;
    } else {
      // Elements stand under the first, unless that leaves them too little room.
      const unsigned First = Column + (Opener.is("{") ? 1 : 0);
      Opened.Closer = Line.Indent;
      Opened.Continued = std::max(Around.Continued, Line.Indent);
      Opened.Inner = First <= LineWidth * 3 / 4 ? First : Opened.Continued;
    }
    Levels.push_back(Opened);
  }

  /// Gives the start of the next line.
  size_t emitLine(size_t Start) {
    if (All[Start].Breaks > 1 && !Lines.empty())
      Lines.emplace_back();
    const Piece *Above = Lines.empty() ? nullptr : Lines.back().Trailing;
    OutputLine &Line = Lines.emplace_back();
    Column = Line.Indent = indentOf(Start);
    for (size_t Index = Start;; ++Index) {
      const Piece &Next = All[Index];
      // A comment under another that ends a line goes on with it.
      if (isTrailingComment(Index) && (Index > Start || (Above && Above->Column == Next.Column))) {
        Line.Trailing = &Next;
        return Index + 1;
      }
      const unsigned Blanks = Index > Start ? blanksBefore(Index) : 0;
      Line.Code.append(Blanks, ' ').append(Next.Written.Text);
      Column += Blanks + widthOf(Next.Written.Text);
      while (Levels.back().End == Index)
        Levels.pop_back();
      if (Next.What == Role::Open || Next.What == Role::OpenBlock)
        open(Index, Line);
      if (Next.StartsStatement)
        IsAfterAttribute = Next.is("@");
      LastCode = Next.isComment() ? LastCode : &Next;
      if (endsLine(Index))
        return Index + 1;
    }
  }

  Pieces All;
  std::vector<OutputLine> Lines;
  SmallVector<Level> Levels = {Level()};
  unsigned Column = 0;
  const Piece *LastCode = nullptr;
  bool IsAfterAttribute = false;
};

} // namespace

/// Comments that stood in one column of a paragraph still do, as near to the code as before.
static void alignComments(MutableArrayRef<OutputLine> Paragraph) {
  struct Group {
    unsigned Widest = 0, Gap = UINT32_MAX;
  };
  std::map<unsigned, Group> Groups;
  for (const OutputLine &Line : Paragraph)
    if (Line.Trailing && !Line.Code.empty()) {
      Group &Own = Groups[Line.Trailing->Column];
      Own.Widest = std::max(Own.Widest, Line.width());
      Own.Gap = std::min({Own.Gap, std::max(Line.Trailing->Gap, 1U), LineWidth});
    }
  for (OutputLine &Line : Paragraph)
    if (Line.Trailing)
      Line.CommentColumn = Groups[Line.Trailing->Column].Widest + Groups[Line.Trailing->Column].Gap;
}

/// With a line feed for each line end, which a comment may hold.
static void appendLines(std::string &Text, StringRef Lines) {
  for (const auto [Index, Character] : llvm::enumerate(Lines))
    if (Character != '\r')
      Text += Character;
    else if (!Lines.substr(Index + 1).starts_with("\n"))
      Text += '\n';
}

std::string layOut(Pieces All) {
  LineBreaker Breaker(std::move(All));
  std::vector<OutputLine> Lines = Breaker.run();
  const auto IsEmpty = [](const OutputLine &Line) { return Line.Code.empty() && !Line.Trailing; };
  for (MutableArrayRef<OutputLine> Rest = Lines; !Rest.empty();) {
    const MutableArrayRef<OutputLine> Paragraph = Rest.take_until(IsEmpty);
    alignComments(Paragraph);
    Rest = Rest.drop_front(std::min(Paragraph.size() + 1, Rest.size()));
  }
  std::string Text;
  for (const OutputLine &Line : Lines) {
    appendLines(Text.append(Line.Indent, ' '), Line.Code);
    if (Line.Trailing)
      appendLines(Text.append(Line.CommentColumn - std::min(Line.width(), Line.CommentColumn), ' '),
                  Line.Trailing->Written.Text);
    Text += '\n';
  }
  return Text;
}

} // namespace vyre::formatting
