// The edge of libvyre, where the failures of the libraries become exceptions.

#include "ResidentJob.h"

#include "vyre/Vulkan/Vulkan.h"

#include "llvm/Support/SaveAndRestore.h"

namespace vyre::api {

static void orThrow(llvm::Error Outcome) {
  const FailureReport Report = takeFailure(std::move(Outcome));
  if (Report.Code != ExitCode::Success)
    throw Error(static_cast<int>(Report.Code), Report.Message);
}

template <typename T>
static T orThrow(Expected<T> Outcome) {
  orThrow(Outcome.takeError());
  return std::move(*Outcome);
}

Error::Error(int Code, const std::string &Message) : std::runtime_error(Message), Code(Code) {}

Error::~Error() = default;

Device::Device(std::string_view Selector)
    : Self(orThrow(openVulkanDevice({.Selector = std::string(Selector)}))) {}

std::string Device::name() const { return Self->target().Name; }

bool Device::poll() const { return orThrow(Self->poll()); }

Program::Program(const Device &On, const std::string &Path, const std::vector<std::string> &Options)
    : Self(orThrow(LoadedProgram::load(On.Self, Path, Options))) {}

std::string Program::messages() const { return Self->Messages; }

Job::Job(const Program &Code, const std::vector<Input> &Inputs)
    : Self(orThrow(ResidentJob::prepare(Code.Self, Inputs))) {}

Job::Job(Job &&) noexcept = default;
Job &Job::operator=(Job &&) noexcept = default;
Job::~Job() = default;

void Job::start() { orThrow(Self->start()); }

void Job::finish(std::uint32_t TimeoutMilliseconds) {
  const llvm::SaveAndRestore Bound(Self->device().FinishBy, Deadline(TimeoutMilliseconds));
  orThrow(Self->finish());
}

void Job::run(std::uint32_t TimeoutMilliseconds) {
  const llvm::SaveAndRestore Bound(Self->device().FinishBy, Deadline(TimeoutMilliseconds));
  orThrow(Self->start());
  orThrow(Self->finish());
}

std::vector<std::string> Job::warnings() const { return Self->warnings(); }

std::vector<std::uint64_t> Job::shape(std::string_view Buffer) const {
  return orThrow(Self->open(Buffer)).shape();
}

std::size_t Job::byteCount(std::string_view Buffer) const {
  const Array Contents = orThrow(Self->open(Buffer));
  return Contents.size() * Contents.elementType().bytes();
}

void Job::readBytes(std::string_view Buffer, std::string_view TypeName,
                    std::span<std::byte> Bytes) {
  orThrow(Self->read(Buffer, TypeName, {Bytes.data(), Bytes.size()}));
}

void Job::writeBytes(std::string_view Buffer, std::string_view TypeName,
                     std::span<const std::byte> Bytes, std::uint64_t First) {
  orThrow(Self->write(Buffer, TypeName, {Bytes.data(), Bytes.size()}, First));
}

void Job::copy(std::string_view Buffer, Job &From, std::string_view Source) {
  orThrow(Self->copy(Buffer, *From.Self, Source));
}

} // namespace vyre::api
