// Collects commands and how to run them, and then runs them as one.
//
//   VYRE_CHECK(Chain().zero(*Sums).dispatch(Add).dispatch(Scale).label("step").wait().submit(Gpu));

#ifndef VYRE_RUNTIME_CHAIN_H
#define VYRE_RUNTIME_CHAIN_H

#include "vyre/Runtime/Device.h"

#include <string>
#include <utility>
#include <vector>

namespace vyre {

class Chain {
public:
  Chain &zero(DeviceBuffer &Target) { return add(ZeroCommand{&Target}); }
  Chain &copy(DeviceBuffer &Target, const DeviceBuffer &Source) {
    return add(CopyCommand{&Target, &Source});
  }
  Chain &dispatch(DispatchCommand Launch) { return add(std::move(Launch)); }
  Chain &add(Command Next) {
    Commands.push_back(std::move(Next));
    return *this;
  }

  /// Shown in traces, errors and debug utilities.
  Chain &label(std::string Text) {
    Label = std::move(Text);
    return *this;
  }

  /// Makes submit() wait for the device, at most that long unless it is 0.
  Chain &wait(uint32_t TimeoutMilliseconds = 0) {
    Waits = true;
    Timeout = TimeoutMilliseconds;
    return *this;
  }

  /// A chain can be submitted any number of times.
  Error submit(Device &On) const {
    if (Timeout == 0)
      return Waits ? On.run(Commands, Label) : On.submit(Commands, Label);
    const Deadline Earlier = std::exchange(On.FinishBy, Deadline(Timeout));
    Error Outcome = On.run(Commands, Label);
    On.FinishBy = Earlier;
    return Outcome;
  }

  ArrayRef<Command> commands() const { return Commands; }

private:
  std::vector<Command> Commands;
  std::string Label;
  bool Waits = false;
  uint32_t Timeout = 0;
};

} // namespace vyre

#endif // VYRE_RUNTIME_CHAIN_H
