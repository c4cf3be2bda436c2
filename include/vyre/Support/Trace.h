// Host phases and device work on one time line, in the format that Perfetto and Chrome open.

#ifndef VYRE_SUPPORT_TRACE_H
#define VYRE_SUPPORT_TRACE_H

#include "vyre/Support/LLVM.h"

#include <chrono>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace vyre {

/// Any thread may add to it.
class Trace {
public:
  using Clock = std::chrono::steady_clock;

  struct Event {
    std::string Name;
    std::string Label;
    Clock::time_point Start, End;
  };

  /// Past this many, events are only counted.
  static constexpr size_t MaxEvents = 1'000'000;

  /// On the track of the calling thread.
  void addHostPhase(Event Phase) { add(std::this_thread::get_id(), std::move(Phase)); }
  void addDeviceWork(Event Work) { add({}, std::move(Work)); }

  void print(raw_ostream &OS) const;

private:
  void add(std::thread::id Thread, Event Happened);

  const Clock::time_point Origin = Clock::now();
  mutable std::mutex Guard;
  /// The first is the device's.
  std::vector<std::thread::id> Tracks = {std::thread::id()};
  std::deque<std::pair<size_t, Event>> Events;
  uint64_t Dropped = 0;
};

/// Adds its own lifetime to a trace, if there is one. The strings must outlive it.
class TracedPhase {
public:
  TracedPhase(Trace *Timeline, StringRef Name, StringRef Label = "")
      : Timeline(Timeline), Name(Name), Label(Label),
        Start(Timeline ? Trace::Clock::now() : Trace::Clock::time_point()) {}
  TracedPhase(const TracedPhase &) = delete;
  TracedPhase &operator=(const TracedPhase &) = delete;

  ~TracedPhase() {
    if (Timeline)
      Timeline->addHostPhase({Name.str(), Label.str(), Start, Trace::Clock::now()});
  }

private:
  Trace *Timeline;
  StringRef Name, Label;
  Trace::Clock::time_point Start;
};

/// Calls `Work` as a phase.
template <typename Function>
auto traced(Trace *Timeline, StringRef Name, Function Work) {
  const TracedPhase Phase(Timeline, Name);
  return Work();
}

} // namespace vyre

#endif // VYRE_SUPPORT_TRACE_H
