#include "vyre/Support/Error.h"

#include "llvm/Support/raw_ostream.h"

#include <algorithm>

namespace vyre {

char Failure::ID;

void Failure::log(raw_ostream &OS) const { OS << Message; }

std::error_code Failure::convertToErrorCode() const { return llvm::inconvertibleErrorCode(); }

Error diagnosed(ExitCode Code) { return llvm::make_error<Failure>(Code, ""); }

FailureReport takeFailure(Error Result) {
  FailureReport Report;
  llvm::handleAllErrors(std::move(Result), [&](const llvm::ErrorInfoBase &Info) {
    const ExitCode Code =
        Info.isA<Failure>() ? static_cast<const Failure &>(Info).code() : ExitCode::BadInput;
    Report.Code = std::max(Report.Code, Code);
    const std::string Message = Info.message();
    Report.Message += Report.Message.empty() || Message.empty() ? Message : "\n  " + Message;
  });
  return Report;
}

Error withContext(StringRef Place, Error Result) {
  if (!Result)
    return Error::success();
  const FailureReport Report = takeFailure(std::move(Result));
  if (Report.Message.empty())
    return diagnosed(Report.Code);
  return llvm::make_error<Failure>(Report.Code, compose("{}: {}", Place, Report.Message));
}

} // namespace vyre
