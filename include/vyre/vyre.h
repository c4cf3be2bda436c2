// Compiles and runs vyre programs from C++. Later releases keep all that this header declares.
// vyre_c.h can also share buffers between jobs and change their arguments. See docs/library.md.
//
//   const vyre::api::Device Gpu;
//   const vyre::api::Program Saxpy(Gpu, "saxpy.vyre");
//   vyre::api::Job Work(Saxpy, {{"a", 2.0F}, {"x", X}, {"y", "y.npy"}});
//   Work.run();
//   const std::vector<float> Y = Work.read<float>("y");
//
// Each object keeps alive what it was made from. Calls on one device take turns, from any thread.

#ifndef VYRE_VYRE_H
#define VYRE_VYRE_H

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace vyre {
class ResidentJob;
class SharedDevice;
template <typename T>
class Handle;
} // namespace vyre

namespace vyre::api {

/// What every failure throws. Its text gives the place, the cause and the fix.
class Error : public std::runtime_error {
public:
  Error(int Code, const std::string &Message);
  ~Error() override;

  /// As the tools exit: 1 for a bad program or bad data, 3 where the device cannot serve.
  int code() const { return Code; }

private:
  int Code;
};

/// Numbers must have exactly the type that the program declares. `std::byte` fits any, and is the
/// way to `f16`, `bf16` and `bool`, which takes four bytes.
template <typename T>
concept Element = std::same_as<T, std::byte> || std::same_as<T, float> || std::same_as<T, double> ||
                  (std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>);

template <typename T>
concept Elements = std::ranges::contiguous_range<T> && Element<std::ranges::range_value_t<T>>;

namespace detail {

/// Empty for `std::byte`.
template <Element T>
std::string typeName() {
  const char Kind = std::floating_point<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
  return std::same_as<T, std::byte> ? "" : Kind + std::to_string(8 * sizeof(T));
}

} // namespace detail

/// A buffer, a scalar or a size, by its name in the program.
class Input {
public:
  /// A literal, a generator or a file, as after `vyre-run --in NAME=`.
  Input(std::string Name, std::string Source) : Name(std::move(Name)), Source(std::move(Source)) {}

  template <Element T>
  Input(std::string Name, T Scalar) : Input(std::move(Name), std::span(&Scalar, 1)) {}

  /// Copies the elements, which are in row-major order. Without a shape they are flat.
  template <Elements Range>
  Input(std::string Name, const Range &Data, std::vector<std::uint64_t> Shape = {})
      : Name(std::move(Name)), TypeName(detail::typeName<std::ranges::range_value_t<Range>>()),
        Shape(std::move(Shape)), IsInMemory(true) {
    const std::span<const std::byte> Given = std::as_bytes(std::span(Data));
    Bytes.assign(Given.begin(), Given.end());
  }

private:
  friend class Job;

  std::string Name, Source, TypeName;
  std::vector<std::uint64_t> Shape;
  std::vector<std::byte> Bytes;
  bool IsInMemory = false;
};

/// A Vulkan device, as one stream of work: what its jobs do takes effect in the order of the calls.
class Device {
public:
  /// `auto`, an index, or a part of a name, as for `vyre-run --device`.
  explicit Device(std::string_view Selector = "auto");

  std::string name() const;
  /// Whether all work that was started is complete. It does not wait.
  bool poll() const;

private:
  friend class Program;
  std::shared_ptr<SharedDevice> Self;
};

/// A kernel or a pipeline, compiled for a device.
class Program {
public:
  /// Reads a program in any form, or a module from vyre-translate. The options are the words that
  /// would tell that tool how to compile, such as `{"-D", "T=i32", "--entry=scan"}`.
  Program(const Device &On, const std::string &Path, const std::vector<std::string> &Options = {});

  /// The compiler's warnings and remarks, as the tools print them.
  std::string messages() const;

private:
  friend class Job;
  struct Compiled;
  std::shared_ptr<const Compiled> Self;
};

/// A program with its buffers on the device, where they stay from one run to the next.
class Job {
public:
  /// Infers the sizes, checks the shapes and uploads the data.
  Job(const Program &Code, const std::vector<Input> &Inputs);
  Job(Job &&) noexcept;
  Job &operator=(Job &&) noexcept;
  ~Job();

  /// Starts a run. It waits only for an element that a pipeline reads, and for an earlier run that
  /// may have trapped.
  void start();
  /// Waits for the runs that were started, at most that long unless it is 0, and throws on a trap.
  /// After a timeout the driver may still be busy, so end the process with std::_Exit.
  void finish(std::uint32_t TimeoutMilliseconds = 0);
  /// start() and finish(), within one timeout.
  void run(std::uint32_t TimeoutMilliseconds = 0);
  /// The traps of the last run that were resumed.
  std::vector<std::string> warnings() const;
  /// The lines of `print` from the last run.
  std::string output() const;

  /// The lanes of a vector are the last dimension.
  std::vector<std::uint64_t> shape(std::string_view Buffer) const;

  /// Finishes, and gives all of a buffer.
  template <Element T>
  std::vector<T> read(std::string_view Buffer) {
    std::vector<T> Result(byteCount(Buffer) / sizeof(T));
    readBytes(Buffer, detail::typeName<T>(), std::as_writable_bytes(std::span(Result)));
    return Result;
  }

  /// Replaces elements of a buffer that the caller supplies, from index `First` on.
  template <Elements Range>
  void write(std::string_view Buffer, const Range &Data, std::uint64_t First = 0) {
    writeBytes(Buffer, detail::typeName<std::ranges::range_value_t<Range>>(),
               std::as_bytes(std::span(Data)), First);
  }

  /// Replaces such a buffer with one of the same type and length, without leaving the device.
  void copy(std::string_view Buffer, Job &From, std::string_view Source);

private:
  std::size_t byteCount(std::string_view Buffer) const;
  void readBytes(std::string_view Buffer, std::string_view TypeName, std::span<std::byte> Bytes);
  void writeBytes(std::string_view Buffer, std::string_view TypeName,
                  std::span<const std::byte> Bytes, std::uint64_t First);

  std::unique_ptr<Handle<ResidentJob>> Self;
};

} // namespace vyre::api

#endif // VYRE_VYRE_H
