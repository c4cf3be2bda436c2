// The text of lib/Std, which the build compiles in.

#include "vyre/Format/Text.h"

#include "llvm/ADT/StringSwitch.h"

namespace vyre {

std::optional<StringRef> standardModule(StringRef Name) {
  return llvm::StringSwitch<std::optional<StringRef>>(Name)
#define VYRE_STANDARD_MODULE(Name, Text) .Case(Name, StringRef(Text))
#include "StandardModules.inc"
#undef VYRE_STANDARD_MODULE
      .Default(std::nullopt);
}

SmallVector<StringRef> standardModuleNames() {
  return {
#define VYRE_STANDARD_MODULE(Name, Text) Name,
#include "StandardModules.inc"
#undef VYRE_STANDARD_MODULE
  };
}

} // namespace vyre
