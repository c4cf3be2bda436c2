// CUB's primitives behind a C interface, for peers.py. They run on the default stream.

#include <cub/cub.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

/// Asks a primitive for the scratch memory that it needs, and runs it. The memory is kept, so that
/// only the first run allocates.
template <typename Primitive>
int withScratch(Primitive Run) {
  static void *Scratch = nullptr;
  static size_t Capacity = 0;
  size_t Bytes = 0;
  Run(nullptr, Bytes);
  if (Bytes > Capacity) {
    cudaFree(Scratch);
    cudaMalloc(&Scratch, Capacity = Bytes);
  }
  return Run(Scratch, Bytes);
}

struct LowByte {
  __host__ __device__ int operator()(unsigned Value) const { return Value & 255; }
};

struct IsBelow {
  unsigned Limit;
  __host__ __device__ bool operator()(unsigned Value) const { return Value < Limit; }
};

struct IsAbove {
  float Limit;
  __host__ __device__ bool operator()(float Value) const { return Value > Limit; }
};

} // namespace

#define RUN(Primitive, ...)                                                                        \
  withScratch([&](void *Scratch, size_t &Bytes) { return cub::Primitive(Scratch, Bytes, __VA_ARGS__); })

extern "C" {

int sum(const unsigned *X, int Count, unsigned *Total) { return RUN(DeviceReduce::Sum, X, Total, Count); }

int histogram(const unsigned *X, int Count, unsigned *Bins) {
  return RUN(DeviceHistogram::HistogramEven, thrust::make_transform_iterator(X, LowByte()), Bins, 257, 0, 256, Count);
}

int levels(const float *X, int Count, unsigned *Bins, int Levels) {
  return RUN(DeviceHistogram::HistogramEven, X, Bins, Levels + 1, 0.0F, 1.0F, Count);
}

int compact(const unsigned *X, int Count, unsigned *Kept, unsigned *Found) {
  return RUN(DeviceSelect::If, X, Kept, Found, Count, IsBelow{1U << 31});
}

int positions(const float *X, int Count, unsigned *Kept, unsigned *Found) {
  return RUN(DeviceSelect::Flagged, thrust::make_counting_iterator(0U),
             thrust::make_transform_iterator(X, IsAbove{0.75F}), Kept, Found, Count);
}

int scan(const unsigned *X, int Count, unsigned *Sums) { return RUN(DeviceScan::InclusiveSum, X, Sums, Count); }

int sort(const unsigned *X, int Count, unsigned *Sorted) { return RUN(DeviceRadixSort::SortKeys, X, Sorted, Count); }

int sort_pairs(const unsigned *X, int Count, unsigned *Sorted, unsigned *Moved, const unsigned *Values) {
  return RUN(DeviceRadixSort::SortPairs, X, Sorted, Values, Moved, Count);
}
}
