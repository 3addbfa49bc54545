// Each file here is one kernel, run by a block of 128 threads, in which every thread reports the same number
// of values.
#pragma once

struct Probe {
  __device__ void add(double value, int line, bool is_exact) {
    values[count * 128 + threadIdx.x] = value;
    if (threadIdx.x == 0) lines[count] = is_exact ? line : -line;
    ++count;
  }
  template <class... Values>
  __device__ void all(int line, bool is_exact, Values... each) {
    const double list[] = {static_cast<double>(each)...};
    for (const double value : list) add(value, line, is_exact);
  }
  double* values;
  int* lines;
  int count;
};

#define EXACT(...) probe.all(__LINE__, true, __VA_ARGS__)
#define NEAR(...) probe.all(__LINE__, false, __VA_ARGS__)
#define PROBE_KERNEL                                                               \
  __device__ void report(Probe& probe, int rank, int number);                      \
  extern "C" __global__ void run(double* values, int* lines, const int* numbers) { \
    Probe probe{values, lines, 0};                                                 \
    report(probe, threadIdx.x, numbers[threadIdx.x]);                              \
  }                                                                                \
  __device__ void report(Probe& probe, int rank, int number)
