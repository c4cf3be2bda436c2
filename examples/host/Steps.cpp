#include "Steps.h"

#include <algorithm>
#include <iostream>
#include <stdexcept>

using std::runtime_error;
using std::string;

namespace {

enum class Jump : uint8_t { None, Break, Continue, Return };

class Host {
public:
  Host(const Json &Abi, Gpu &Device, Values &Known) : Abi(Abi), Device(Device), Known(Known) {}

  Jump takeAll(const Json &Steps);
  /// Leaves in each result that is a list only the elements that were appended.
  void shortenLists();

private:
  Jump take(const Json &Step);
  Jump loop(const Json &Step);
  void copyBytes(const Json &Args, bool Loads);
  void callIntrinsic(const Json &Step);
  Bytes parameterBlock(const Json &Entry, const Json &Step) const;
  void launch(const Json &Step);

  const Json &Abi;
  Gpu &Device;
  Values &Known;
  std::map<string, size_t> ListLengths;
};

} // namespace

/// The element count, the length of each buffer, and then the fields.
Bytes Host::parameterBlock(const Json &Entry, const Json &Step) const {
  const Json &Params = Entry.at("params");
  Data Block = Data::zeros("u32", Params.at("bytes").get<size_t>() / 4);
  Block.set(0, {"u32", evaluateCount(Step.at("element_count"), Known)});
  size_t Next = 0;
  for (const Json &Bound : Entry.at("bindings"))
    if (Bound.at("role") == "buffer")
      Block.set(Bound.at("binding").get<size_t>() + 1,
                {"u32", lookUp(Known, Step.at("buffers").at(Next++)).size()});
  Next = 0;
  for (const Json &Field : Params.at("fields")) {
    const Json &Source = Step.at("fields").at(Next++);
    const Data Filling =
        Source.is_string() ? lookUp(Known, Source) : Data::of(evaluateExactly(Source, Known));
    const size_t Width = bytesOf(Filling.Type);
    const size_t Start = Field.at("offset");
    for (size_t Byte = 0; Byte < Filling.Contents.size(); ++Byte)
      Block.Contents.at(Start + Byte / Width * std::max<size_t>(Width, 4) + Byte % Width) =
          Filling.Contents[Byte];
  }
  return Block.Contents;
}

static void reportStatus(const Json &Entry, const Data &Status) {
  constexpr size_t FailureWord = 0, WarningWord = 6;
  const auto MessageAt = [&](size_t Word) {
    return Entry.at("failures").at(static_cast<size_t>(Status.at(Word).Whole) - 1).get<string>();
  };
  if (Status.at(WarningWord).Whole != 0)
    std::cerr << "vyre-example-host: warning: resumed after " << MessageAt(WarningWord) << '\n';
  if (Status.at(FailureWord).Whole != 0)
    throw runtime_error("the kernel failed: " + MessageAt(FailureWord));
}

void Host::launch(const Json &Step) {
  const Json &Entries = Abi.at("entry_points");
  const auto Entry = std::find_if(Entries.begin(), Entries.end(), [&](const Json &Each) {
    return Each.at("name") == Step["launch"];
  });
  if (Entry == Entries.end())
    throw runtime_error("there is no entry point " + Step["launch"].dump());
  Dispatch Work = {.EntryPoint = Entry->at("name"),
                   .WorkgroupSize = Entry->at("workgroup_size"),
                   .SubgroupSize = Entry->value("subgroup_size", 0U),
                   .MaxSubgroupSize = Entry->value("max_subgroup_size", 64U)};
  for (size_t Axis = 0; Axis < Work.Workgroups.size(); ++Axis)
    Work.Workgroups[Axis] =
        Step.contains("indirect")
            ? static_cast<uint32_t>(lookUp(Known, Step["indirect"]).at(Axis).Whole)
            : evaluateCount(Step.at("workgroups").at(Axis), Known);
  if (std::ranges::count(Work.Workgroups, 0) > 0)
    return;

  Bytes Block = parameterBlock(*Entry, Step);
  if (Entry->at("params").at("delivery") == "push")
    Work.PushConstants = Block;
  Data Status = Data::zeros("u32", 12);
  size_t Next = 0;
  for (const Json &Bound : Entry->at("bindings")) {
    if (Bound.at("descriptor") == "address")
      throw runtime_error("this host binds no buffer by its address; use vyre-run");
    Bytes *Contents = Bound.at("role") == "status" ? &Status.Contents : &Block;
    if (Bound["role"] == "buffer")
      Contents = &Known.at(Step.at("buffers").at(Next++)).Contents;
    Work.Bindings.push_back({Bound.at("set"), Bound.at("binding"),
                             Bound["descriptor"] == "uniform" ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                              : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                             Contents});
  }
  Device.run(Work);
  reportStatus(*Entry, Status);
}

/// Past the end of the source come zeros, and the end of the destination cuts the copy off.
void Host::copyBytes(const Json &Args, bool Loads) {
  const Bytes From = lookUp(Known, Args.at(1)).Contents;
  Bytes &To = Known.at(Args.at(0)).Contents;
  const Int128 Offset = evaluate(Args.at(2), Known).Whole;
  const Int128 Count = evaluate(Args.at(3), Known).Whole;
  if (Offset < 0 || Count < 0)
    throw runtime_error("an async copy has a negative offset or size");
  for (Int128 Done = 0; Done < Count && (Loads ? 0 : Offset) + Done < To.size(); ++Done) {
    const Int128 Source = (Loads ? Offset : 0) + Done;
    To[(Loads ? 0 : Offset) + Done] = Source < From.size() ? From[Source] : std::byte{0};
  }
}

void Host::callIntrinsic(const Json &Step) {
  const string Name = Step["intrinsic"];
  const Json Args = Step.value("args", Json::array());
  if (Name == "@fail")
    throw runtime_error(Step.at("text"));
  if (Name == "@require_length") {
    if (lookUp(Known, Args.at(0)).size() != evaluateCount(Args.at(1), Known))
      throw runtime_error(Args[0].dump() + " has the wrong length for " + Step.value("text", ""));
  } else if (Name == "@require_extent") {
    if (evaluateCount(Args.at(0), Known) != evaluateCount(Args.at(1), Known))
      throw runtime_error(Step.at("text"));
  } else if (Name == "@set_length") {
    if ((ListLengths[Args.at(0)] = evaluateCount(Args.at(1), Known)) >
        lookUp(Known, Args[0]).size())
      throw runtime_error(Args[0].dump() + " is too short for " + Step.value("text", ""));
  } else if (Name == "@copy_front") {
    Bytes &To = Known.at(Args.at(0)).Contents;
    const Bytes &From = lookUp(Known, Args.at(1)).Contents;
    std::copy_n(From.begin(), std::min(To.size(), From.size()), To.begin());
  } else if (Name == "print" || Name == "@print_lines") {
    std::cerr << "vyre-example-host: warning: this host leaves out what is printed\n";
  } else if (Name == "swap") {
    std::swap(Known.at(Args.at(0)), Known.at(Args.at(1)));
  } else if (Name == "copy" || Name == "all_gather" || Name == "reduce_scatter") {
    // With one rank a collective copies, or does nothing.
    Known.at(Args.at(0)) = lookUp(Known, Args.at(1));
  } else if (Name == "async_load" || Name == "async_store") {
    copyBytes(Args, Name == "async_load");
  } else if (Name != "@line_form" && Name != "async_wait" && Name != "all_reduce" &&
             Name != "broadcast") {
    throw runtime_error("this host does not know the step " + Step.dump());
  }
}

Jump Host::loop(const Json &Step) {
  const bool Counts = Step.contains("for");
  Number Counter = evaluate(Step.value("begin", Json(0U)), Known);
  const Int128 End = evaluate(Step.value("end", Json(0U)), Known).Whole;
  const Int128 Stride = evaluate(Step.value("step", Json(1U)), Known).Whole;
  while (Counts ? Counter.Whole < End : evaluate(Step["while"], Known).Whole != 0) {
    if (Counts)
      Known[Step["for"]] = Data::of(Counter);
    const Jump Taken = takeAll(Step.at("body"));
    if (Taken == Jump::Break || Taken == Jump::Return)
      return Taken == Jump::Break ? Jump::None : Taken;
    Counter.Whole += Stride;
  }
  return Jump::None;
}

Jump Host::take(const Json &Step) {
  if (Step.contains("if"))
    return takeAll(
        Step.value(evaluate(Step["if"], Known).Whole != 0 ? "then" : "else", Json::array()));
  if (Step.contains("for") || Step.contains("while"))
    return loop(Step);
  if (Step.contains("block") || Step.contains("region"))
    return takeAll(Step.at(Step.contains("block") ? "block" : "body"));
  if (Step.contains("break") || Step.contains("continue"))
    return Step.contains("break") ? Jump::Break : Jump::Continue;
  if (Step.contains("return"))
    return Jump::Return;

  if (Step.contains("let"))
    Known[Step["let"]] = Data::of(evaluateExactly(Step.at("value"), Known));
  else if (const char *Key = Step.contains("var") ? "var" : "assign"; Step.contains(Key))
    Known[Step[Key]] = Data::of(evaluate(Step.at("value"), Known));
  else if (Step.contains("store") && Step.at("index").size() == 1)
    Known.at(Step["store"])
        .set(evaluate(Step["index"][0], Known).Whole, evaluate(Step.at("value"), Known));
  else if (Step.contains("temp"))
    Known[Step["temp"]] = Data::zeros(Step.at("type"), evaluateLength(Step.at("shape"), Known));
  else if (Step.contains("zero"))
    std::ranges::fill(Known.at(Step["zero"]).Contents, std::byte{0});
  else if (Step.contains("launch"))
    launch(Step);
  else if (Step.contains("intrinsic"))
    callIntrinsic(Step);
  else if (!Step.contains("free"))
    throw runtime_error("this host does not know the step " + Step.dump());
  return Jump::None;
}

Jump Host::takeAll(const Json &Steps) {
  for (const Json &Step : Steps)
    if (const Jump Taken = take(Step); Taken != Jump::None)
      return Taken;
  return Jump::None;
}

void Host::shortenLists() {
  for (const auto &[Name, Length] : ListLengths)
    Known.at(Name).Contents.resize(Length * bytesOf(Known.at(Name).Type));
}

void takeSteps(const Json &Abi, Gpu &Device, Values &Known) {
  Host Running(Abi, Device, Known);
  Running.takeAll(Abi.at("steps"));
  Running.shortenLists();
}
