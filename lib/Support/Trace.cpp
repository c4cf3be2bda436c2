#include "vyre/Support/Trace.h"
#include "vyre/Support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {

void Trace::add(std::thread::id Thread, Event Happened) {
  const std::scoped_lock Lock(Guard);
  if (Events.size() == MaxEvents) {
    ++Dropped;
    return;
  }
  const size_t Track = llvm::find(Tracks, Thread) - Tracks.begin();
  if (Track == Tracks.size())
    Tracks.push_back(Thread);
  Events.emplace_back(Track, std::move(Happened));
}

static Json traceRecord(StringRef Kind, size_t Track, StringRef Name) {
  return Json::object().add("name", Name).add("ph", Kind).add("pid", 1).add("tid", Track + 1);
}

static double microsecondsIn(Trace::Clock::duration Span) {
  return std::chrono::duration<double, std::micro>(Span).count();
}

void Trace::print(raw_ostream &OS) const {
  const std::scoped_lock Lock(Guard);
  llvm::ListSeparator Comma(",\n");
  OS << "{\"traceEvents\": [\n";
  for (size_t Track = 0; Track < Tracks.size(); ++Track)
    traceRecord("M", Track, "thread_name")
        .add("args", Json::object().add("name", Track == 0 ? "device" : compose("host {}", Track)))
        .print(OS << Comma, JsonStyle::Line);
  for (const auto &[Track, Happened] : Events) {
    Json Record = traceRecord("X", Track, Happened.Name)
                      .add("cat", Track == 0 ? "device" : "host")
                      .add("ts", microsecondsIn(Happened.Start - Origin))
                      .add("dur", microsecondsIn(Happened.End - Happened.Start));
    if (!Happened.Label.empty())
      Record.add("args", Json::object().add("label", Happened.Label));
    Record.print(OS << Comma, JsonStyle::Line);
  }
  OS << "\n], \"otherData\": {\"dropped_events\": " << Dropped << "}}\n";
}

} // namespace vyre
