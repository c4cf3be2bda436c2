// Finds an array of an archive by its name.

#include "Archive.h"

#include "Names.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::data {

std::string Archive::describe() const { return listNames(Names); }

/// The longest name wins, so a member `p.mass` comes before the field `mass` of a member `p`.
std::optional<Archive::Place> Archive::locate(StringRef Name) const {
  for (StringRef Member = Name;; Member = Member.rsplit('.').first) {
    if (const auto Found = llvm::find(Names, Member); Found != Names.end())
      return Place{static_cast<size_t>(Found - Names.begin()),
                   Name.substr(Member.size() + 1).str()};
    if (!Member.contains('.'))
      return std::nullopt;
  }
}

Expected<Archive::Place> Archive::choose(StringRef Member, const Request &Wanted) const {
  if (Names.empty())
    return badInput("the archive has no arrays; save it again, with some");
  // NumPy knows a member by the name of its file too.
  if (!llvm::is_contained(Names, Member))
    Member.consume_back(".npy");
  const std::string Name = joinPath(Member.empty() ? Wanted.Whole : Member, Wanted.Field);
  if (std::optional<Place> Found = Name.empty() ? std::nullopt : locate(Name))
    return *Found;
  if (Member.empty()) {
    if (std::optional<Place> Found = Wanted.Field.empty() ? std::nullopt : locate(Wanted.Field))
      return *Found;
    if (Names.size() == 1)
      return Place{0, Wanted.Field.str()};
  }
  if (Name.empty())
    return badInput("the archive has {} arrays; write FILE.{}:NAME or {}:FILE:NAME, with one of {}",
                    Names.size(), format(), format(), describe());
  return badInput("the archive has no array {}; {}", quoteName(Name), offerNames(Name, Names));
}

Expected<Array> Archive::read(StringRef Member, const Request &Wanted) {
  VYRE_TRY(const Place Found, choose(Member, Wanted));
  const std::string &Name = Names[Found.Index];
  if (const auto Count = llvm::count(Names, Name); Count > 1)
    return badInput("the archive has {} arrays named {}; save it again", Count, quoteName(Name));
  Request Inner = Wanted;
  Inner.Field = Found.Field;
  return placed(compose("array {}", quoteName(Name)), readMember(Found.Index, Inner));
}

} // namespace vyre::data
