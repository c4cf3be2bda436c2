// The CUDA peers of dispatch.py. With no argument it is a minimal program: one tiny kernel.
// With LAUNCHES and RUNS it prints the seconds that each run of that many dependent launches takes.

#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void increment(unsigned *Data) { Data[threadIdx.x] += 1; }

int main(int Count, char **Arguments) {
  const int Launches = Count == 3 ? std::atoi(Arguments[1]) : 1;
  const int Runs = Count == 3 ? std::atoi(Arguments[2]) : 1;
  unsigned *Data = nullptr;
  cudaMalloc(&Data, 4 * sizeof(unsigned));
  for (int Run = 0; Run < Runs; ++Run) {
    const auto Start = std::chrono::steady_clock::now();
    unsigned Host[4] = {};
    cudaMemcpy(Data, Host, sizeof(Host), cudaMemcpyHostToDevice);
    for (int Launch = 0; Launch < Launches; ++Launch)
      increment<<<1, 4>>>(Data);
    cudaMemcpy(Host, Data, sizeof(Host), cudaMemcpyDeviceToHost);
    if (Host[3] != static_cast<unsigned>(Launches))
      return 1;
    const std::chrono::duration<double> Taken = std::chrono::steady_clock::now() - Start;
    std::printf("%.9f\n", Taken.count());
  }
  return 0;
}
