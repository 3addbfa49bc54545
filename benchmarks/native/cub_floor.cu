// CUB's own algorithms, on the default stream, with their scratch memory allocated beforehand.
#include <algorithm>
#include <cub/cub.cuh>
#include <vector>

namespace {

cudaError_t run(int job, void* scratch, size_t& size, void* x, void* other, void* out, void* second,
                int count) {
  const auto ints = [](void* address) { return static_cast<int*>(address); };
  const auto longs = [](void* address) { return static_cast<long long*>(address); };
  switch (job) {  // In the order of JOBS in algorithms.py.
    case 0:
      return cub::DeviceRadixSort::SortKeys(scratch, size, ints(x), ints(out), count);
    case 1:
      return cub::DeviceRadixSort::SortPairs(scratch, size, ints(x), ints(out), ints(other), ints(second),
                                             count);
    case 2:
      return cub::DeviceRadixSort::SortKeys(scratch, size, longs(x), longs(out), count);
    case 3:
      return cub::DeviceScan::InclusiveSum(scratch, size, ints(x), ints(out), count);
    case 4:
      return cub::DeviceReduce::Sum(scratch, size, ints(x), ints(out), count);
    default:
      return cub::DeviceSelect::Flagged(scratch, size, ints(x), static_cast<bool*>(other), ints(out),
                                        ints(second), count);
  }
}

}  // namespace

/// The median nanoseconds between two events round one call; negative if one failed.
extern "C" double time_job(size_t calls, size_t job, void* x, void* other, void* out, void* second,
                           size_t count, void* scratch, size_t size) {
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  std::vector<float> times(calls);
  for (float& milliseconds : times) {
    cudaEventRecord(start);
    const cudaError_t status = run(job, scratch, size, x, other, out, second, count);
    cudaEventRecord(end);
    if (status != cudaSuccess || cudaEventSynchronize(end) != cudaSuccess) return -1;
    cudaEventElapsedTime(&milliseconds, start, end);
  }
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  std::sort(times.begin(), times.end());
  return times[calls / 2] * 1e6;
}
