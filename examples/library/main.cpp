// Runs two kernels through libvyre: one that the build has compiled, and one from its source.

#include <vyre/vyre.h>

#include <iostream>
#include <vector>

using namespace vyre::api;

static void print(const char *Name, Job &Work) {
  std::cout << Name << " =";
  for (const float Each : Work.read<float>(Name))
    std::cout << ' ' << Each;
  std::cout << '\n';
}

int main(int Count, const char **Arguments) try {
  if (Count != 3)
    throw Error(1, "usage: vyre-example-library SAXPY.spv MATMUL.vyre");
  const Device Gpu;

  const std::vector<float> X = {1, 2, 3};
  Job Saxpy(Program(Gpu, Arguments[1]), {{"a", 2.0F}, {"x", X}, {"y", "10,20,30"}});
  Saxpy.run();
  print("y", Saxpy);

  // The result becomes a row of the next job, without leaving the device.
  Job Matmul(Program(Gpu, Arguments[2]), {{"a", "zeros:1x3"}, {"b", X, {3, 1}}});
  Matmul.copy("a", Saxpy, "y");
  Matmul.run();
  print("c", Matmul);
  return 0;
} catch (const Error &Failure) {
  std::cerr << Failure.what() << '\n';
  return Failure.code();
}
