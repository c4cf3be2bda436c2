// Tells the roles of tokens from their neighbours, without a parser.

#include "Pieces.h"

#include "vyre/Support/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Unicode.h"

#include <algorithm>

namespace vyre::formatting {

using text::Token;

unsigned widthOf(StringRef Text) {
  const int Columns = llvm::sys::unicode::columnWidthUTF8(Text);
  return Columns < 0 ? Text.size() : Columns;
}

static bool isAnyOf(const Piece &P, std::initializer_list<StringRef> Spellings) {
  return llvm::is_contained(Spellings, P.Written.Text);
}

/// The lexer has seen that it ends.
static StringRef commentAt(StringRef Text) {
  if (Text.starts_with("//"))
    return Text.take_front(Text.find_first_of("\r\n")).rtrim();
  size_t End = 0;
  size_t Depth = 0;
  do {
    const StringRef Pair = Text.substr(End, 2);
    Depth = Pair == "/*" ? Depth + 1 : Pair == "*/" ? Depth - 1 : Depth;
    End += Pair == "/*" || Pair == "*/" ? 2 : 1;
  } while (Depth > 0);
  return Text.take_front(End);
}

/// Finds the comments, which are all that lies between tokens but for blanks.
static Pieces withComments(StringRef Rest, ArrayRef<Token> Tokens) {
  Pieces All;
  unsigned Column = 0;
  while (!Rest.ltrim().empty()) {
    const StringRef Blanks = Rest.drop_back(Rest.ltrim().size());
    Rest = Rest.ltrim();
    const bool IsToken = Rest.begin() == Tokens.front().Text.begin();
    Piece Next = {IsToken ? Tokens.front() : Token{Token::End, commentAt(Rest)},
                  IsToken ? Role::Operand : Role::Comment};
    Next.Breaks =
        std::min<size_t>(Blanks.count('\n') + Blanks.count('\r') - Blanks.count("\r\n"), 2);
    Next.Gap = Blanks.size() - (Blanks.find_last_of("\r\n") + 1);
    Next.Column = (Next.Breaks > 0 ? 0 : Column) + Next.Gap;
    const StringRef Text = Next.Written.Text;
    const size_t LastLine = Text.find_last_of("\r\n") + 1;
    Column = (LastLine > 0 ? 0 : Next.Column) + widthOf(Text.drop_front(LastLine));
    Rest = Rest.drop_front(Text.size());
    Tokens = Tokens.drop_front(IsToken ? 1 : 0);
    All.push_back(Next);
  }
  return All;
}

/// Whether two tokens would read as others with no blank between them.
static bool wouldMerge(const Piece &Left, const Piece &Right) {
  Diagnostics Unseen;
  const std::string Joined = (Left.Written.Text + Right.Written.Text).str();
  const std::optional<std::vector<Token>> Read = text::tokenize(Joined, Unseen);
  return !Read || Read->size() != 3 || Read->front().Text != Left.Written.Text;
}

namespace {

class Annotator {
public:
  Annotator(Pieces &All, Diagnostics &Diags) : All(All), Diags(Diags) {
    for (Piece &Each : All)
      if (!Each.isComment())
        Code.push_back(&Each);
  }

  Error run() {
    for (size_t Index = 0; Index < Code.size() && Diags.errorCount() == 0; ++Index) {
      Piece &Next = *Code[Index];
      Next.StartsStatement = startsStatement(Index);
      if (Next.StartsStatement)
        Statement = Index;
      Next.What = roleOf(Index);
      pair(Index);
      Next.IsSpaced = Index > 0 && isSpaced(Index);
    }
    if (!Open.empty() && Diags.errorCount() == 0)
      Diags
          .error(Open.back()->Written.loc(), "this '{}' is never closed", Open.back()->Written.Text)
          .fix("close it");
    for (size_t Index = 1; Index < All.size(); ++Index)
      All[Index].IsSpaced |= All[Index].isComment() || All[Index - 1].isComment();
    return Diags.status();
  }

private:
  /// Beyond either end is a `;`.
  const Piece &at(size_t Index) const {
    static const Piece Beyond = {{Token::Punctuation, ";"}, Role::Separator};
    return Index < Code.size() ? *Code[Index] : Beyond;
  }
  bool isInBrackets() const { return !Open.empty() && Open.back()->What == Role::Open; }
  bool endsOperand(size_t Index) const {
    return at(Index).What == Role::Operand || at(Index).What == Role::Close;
  }

  bool startsStatement(size_t Index) const {
    const Piece &Last = at(Index - 1);
    const bool EndsStruct = Last.is("}") && at(Statement).is("struct");
    return !isInBrackets() && !isAnyOf(at(Index), {"else", "}", ";"}) &&
           (Last.is(";") || Last.What == Role::OpenBlock || Last.What == Role::CloseBlock ||
            EndsStruct);
  }

  /// Comparisons do not chain, so only `f(a < b, c > (d))` could be taken for generics.
  bool opensGenerics(size_t Index) const {
    const Piece &Name = at(Index - 1);
    if (Name.Written.What != Token::Name)
      return false;
    const bool IsCertain = Name.Written.namesVector() || Name.is("bitcast") ||
                           at(Index - 2).Written.startsRoutine() || at(Index - 2).is("struct");
    if (IsCertain && !at(Index - 2).is("."))
      return closerOf(Index, /*IsCertain=*/true).has_value();
    const std::optional<size_t> End = closerOf(Index, /*IsCertain=*/false);
    if (!End)
      return false;
    const auto IsComma = [](const Piece *P) { return P->is(","); };
    if (!isInBrackets() || llvm::none_of(ArrayRef(Code).slice(Index, *End - Index), IsComma))
      return true;
    const Piece &After = at(*End + 1);
    return isAnyOf(After, {")", "]", "}", "{", ",", "=", ">", ">>", "."}) ||
           (isAnyOf(After, {"(", "["}) && at(Index).Gap == 0 && at(Index).Breaks == 0);
  }

  std::optional<size_t> closerOf(size_t Index, bool IsCertain) const {
    // Keeps the time linear.
    constexpr size_t LongestGenerics = 256;
    const auto Outer = static_cast<int>(
        llvm::count_if(ArrayRef(Open).take_back(1), [](const Piece *P) { return P->is("<"); }));
    int Angles = 1;
    int Brackets = 0;
    for (size_t Next = Index + 1; Next < Index + LongestGenerics; ++Next) {
      const Piece &P = at(Next);
      Brackets += isAnyOf(P, {"(", "["}) ? 1 : isAnyOf(P, {")", "]"}) ? -1 : 0;
      if (Brackets < 0 || isAnyOf(P, {";", "{", "}"}))
        break;
      if (Brackets > 0)
        continue;
      if (isAnyOf(P, {"&&", "||", ".."}) || (!IsCertain && isAnyOf(P, {"=", ":"})))
        break;
      if (P.is("<"))
        ++Angles;
      else if (P.is(">") || (IsCertain && P.is(">=")))
        --Angles;
      else if (P.is(">>") && Angles + Outer > 1)
        Angles -= 2;
      if (Angles <= 0)
        return Next;
    }
    return std::nullopt;
  }

  Role roleOfWord(size_t Index) const {
    const Piece &P = at(Index);
    const bool IsMark =
        at(Index - 1).is("@") && (P.is("unchecked") || P.Written.Text.starts_with("vec"));
    const bool IsKeyword = P.Written.What == Token::Keyword && !isAnyOf(P, {"true", "false"});
    const bool JoinsLoop = isAnyOf(P, {"in", "step"}) && endsOperand(Index - 1) &&
                           !isAnyOf(at(Index + 1), {":", ",", ")"});
    return IsMark || IsKeyword || JoinsLoop ? Role::Word : Role::Operand;
  }

  Role roleOf(size_t Index) const {
    const Piece &P = at(Index);
    if (P.Written.What != Token::Punctuation)
      return roleOfWord(Index);
    if (P.is("{")) {
      const bool HasFields =
          at(Index + 1).Written.What == Token::Name && isAnyOf(at(Index + 2), {":", ",", "}"});
      return HasFields || isInBrackets() ? Role::Open : Role::OpenBlock;
    }
    if (P.is("}"))
      return isInBrackets() ? Role::Close : Role::CloseBlock;
    if (isAnyOf(P, {"(", "["}) || (P.is("<") && opensGenerics(Index)))
      return Role::Open;
    if (isAnyOf(P, {")", "]"}) || closesGenerics(P))
      return Role::Close;
    if (isAnyOf(P, {",", ":", ";"}))
      return Role::Separator;
    if (isAnyOf(P, {".", ".."}))
      return Role::Joint;
    return isAnyOf(P, {"@", "!", "~"}) || (P.is("-") && !endsOperand(Index - 1)) ? Role::Prefix
                                                                                 : Role::Infix;
  }

  bool closesGenerics(const Piece &P) const {
    return !Open.empty() && Open.back()->is("<") && isAnyOf(P, {">", ">>", ">="});
  }

  void pair(size_t Index) {
    Piece &P = *Code[Index];
    if (P.What == Role::Open || P.What == Role::OpenBlock) {
      Open.push_back(&P);
      if (Open.size() > limits::Depth)
        Diags.error(P.Written.loc(), "brackets nest more than {} deep", limits::Depth)
            .fix("split the code up");
    } else if (P.What == Role::Close || P.What == Role::CloseBlock) {
      if (P.is(">>") && Open.size() > 1 && Open.end()[-2]->is("<"))
        close(P);
      // A `<` that is still open was a comparison after all.
      while (!closesGenerics(P) && !Open.empty() && Open.back()->is("<"))
        Open.pop_back_val()->What = Role::Infix;
      close(P);
    }
  }

  void close(Piece &Closer) {
    const size_t Kind = StringRef(")]}>").find(Closer.Written.Text[0]);
    if (Open.empty() || Open.back()->Written.Text[0] != "([{<"[Kind]) {
      Diagnostic &Stray =
          Diags.error(Closer.Written.loc(), "this '{}' closes nothing", Closer.Written.Text)
              .fix("pair the brackets up");
      if (!Open.empty())
        Stray.note(Open.back()->Written.loc(), "this '{}' is open", Open.back()->Written.Text);
      return;
    }
    Piece &Opener = *Open.pop_back_val();
    Closer.What = Opener.What == Role::Open ? Role::Close : Role::CloseBlock;
    Opener.Partner = &Closer - All.data();
    Closer.Partner = &Opener - All.data();
  }

  static bool wantsBlank(const Piece &Left, const Piece &Right) {
    if (Right.What == Role::Separator)
      return false;
    if (Left.is("{") || Right.is("}") || Left.What == Role::Separator)
      return Right.What != Role::Close || Right.is("}");
    if (Left.What == Role::Open || Left.What == Role::Prefix || Left.What == Role::Joint ||
        Right.What == Role::Close)
      return false;
    if (Right.What == Role::Joint)
      return Left.What == Role::Word || Left.What == Role::Infix;
    if (Right.What == Role::Open && !Right.is("{"))
      return Left.What != Role::Operand &&
             (Left.What != Role::Close || Left.is(">=") || (Left.is(")") && Right.is("(")));
    return true;
  }

  bool isSpaced(size_t Index) const {
    const Piece &Left = at(Index - 1);
    const Piece &Right = at(Index);
    // The lexer reads the field of `t.0` as a number.
    const bool AreAdjacent = Left.Written.Text.end() == Right.Written.Text.begin();
    const bool EndsOperand = Left.is(")") || Left.is("]") || Left.Written.What == Token::Number ||
                             Left.Written.What == Token::Name;
    if (AreAdjacent && EndsOperand && Right.Written.What == Token::Number &&
        Right.Written.Text.starts_with("."))
      return false;
    // A number takes in a dot after it, unless a name or another dot follows that.
    const bool MayGrowNumber = Left.Written.What == Token::Number && Right.is(".");
    if (wantsBlank(Left, Right) || MayGrowNumber || (Left.is("-") && Right.is("-")))
      return true;
    return !AreAdjacent && wouldMerge(Left, Right);
  }

  Pieces &All;
  Diagnostics &Diags;
  /// The pieces that are no comments.
  std::vector<Piece *> Code;
  SmallVector<Piece *> Open;
  /// Where the latest statement starts, in Code.
  size_t Statement = 0;
};

} // namespace

Expected<Pieces> readPieces(StringRef Text, Diagnostics &Diags) {
  const std::optional<std::vector<Token>> Tokens = text::tokenize(Text, Diags);
  if (!Tokens || Diags.errorCount() > 0)
    return diagnosed();
  Pieces All = withComments(Text, *Tokens);
  VYRE_CHECK(Annotator(All, Diags).run());
  return All;
}

} // namespace vyre::formatting
