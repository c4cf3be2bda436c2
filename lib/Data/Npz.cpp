// NumPy's .npz format: a zip archive of .npy files.

#include "Element.h"
#include "Formats.h"
#include "Zip.h"

#include "llvm/ADT/StringExtras.h"

namespace vyre::data {

/// As NumPy shows it.
static StringRef arrayNameOf(const ZipMember &Member) {
  StringRef Name = Member.Name;
  Name.consume_back(".npy");
  return Name;
}

static std::string describeMembers(ArrayRef<ZipMember> Members) {
  constexpr size_t MostListed = 20;
  SmallVector<std::string> Names;
  for (const ZipMember &Member : Members.take_front(MostListed))
    Names.push_back(quoteName(arrayNameOf(Member)));
  if (Members.size() > MostListed)
    Names.push_back(compose("and {} more", Members.size() - MostListed));
  return llvm::join(Names, ", ");
}

static Expected<const ZipMember *> chooseMember(ArrayRef<ZipMember> Members, StringRef Name) {
  if (Members.empty())
    return badInput("the archive has no arrays; save it again, with some");
  if (Name.empty() && Members.size() == 1)
    return &Members.front();
  if (Name.empty())
    return badInput(
        "the archive has {} arrays; write FILE.npz:NAME or npz:FILE:NAME, with one of {}",
        Members.size(), describeMembers(Members));
  const auto IsNamed = [&](const ZipMember &Member) {
    return Member.Name == Name || arrayNameOf(Member) == Name;
  };
  const auto Count = llvm::count_if(Members, IsNamed);
  if (Count == 0)
    return badInput("the archive has no array {}; choose one of {}", quoteName(Name),
                    describeMembers(Members));
  if (Count > 1)
    return badInput("the archive has {} arrays named {}; save it again", Count, quoteName(Name));
  return llvm::find_if(Members, IsNamed);
}

static Expected<Array> readMember(StringRef Archive, const ZipMember &Member, Type Element) {
  VYRE_TRY(std::unique_ptr<llvm::MemoryBuffer> File, unpackZipMember(Archive, Member));
  if (!hasNpyMagic(File->getBuffer()))
    return badInput("it is not a .npy file; unpack the archive, and name the file");
  return readNpy(std::move(File), Element);
}

Expected<Array> readNpz(StringRef Contents, StringRef Name, Type Element) {
  if (!hasZipMagic(Contents))
    return notInFormat(".npz");
  VYRE_TRY(const std::vector<ZipMember> Members, listZipMembers(Contents));
  VYRE_TRY(const ZipMember *Member, chooseMember(Members, Name));
  return placed(compose("array {}", quoteName(arrayNameOf(*Member))),
                readMember(Contents, *Member, Element));
}

} // namespace vyre::data
