// Large copies of ordinary host memory, which worker threads move through pinned slots.
#include <cuda.h>

#include <cstring>

#include "check.hpp"
#include "cuda/control.h"

using namespace oro;
using namespace check;

namespace {

/// No two pages are alike, so a piece that lands in the wrong place shows.
std::vector<char> marked_bytes(std::size_t size, std::size_t seed) {
  std::vector<char> bytes(size, static_cast<char>(seed));
  for (std::size_t at = 0; at + sizeof at <= size; at += 4093) std::memcpy(&bytes[at], &at, sizeof at);
  return bytes;
}

void round_trip(std::size_t size, std::size_t seed, Context* context = nullptr) {
  const std::vector<char> bytes = marked_bytes(size, seed);
  CHECK(DeviceSpan<char>(bytes, in(context)).to_vector() == bytes);
}

}  // namespace

CUDA_TEST(staged_copies_arrive_whole_at_awkward_sizes) {
  round_trip((2 << 20) - 1, 1);
  CHECK(staging_bytes(device()) == 0);
  for (const std::size_t size : {2 << 20, (2 << 20) + 1, (9 << 20) - 77}) round_trip(size, size);
  CHECK(staging_bytes(device()) > 0);
}

CUDA_TEST(threads_contend_for_the_workers_and_move_the_slots_between_contexts) {
  on_threads(4, [&](int index) {
    for (int round = 0; round < 2; ++round) {
      round_trip((3 << 20) + index, index, device(index % 2).create_context());
    }
  });
  CHECK(staging_bytes(device(0)) + staging_bytes(device(1)) == 0);
  CHECK(cuda_standin_live_count("pinned_memory") == 0);
}

CUDA_TEST(a_failure_in_mid_transfer_stops_the_workers_before_the_memory_goes) {
  const DeviceSpan<char> target(5 << 20);
  for (const int nth : {1, 4, 9}) {
    std::vector<char> bytes = marked_bytes(target.size(), nth);
    cuda_standin_fail_call("cuEventRecord", nth, CUDA_ERROR_UNKNOWN);
    CHECK_THROWS(DriverError, "cuEventRecord", copy(target, host_view_of(bytes)));
    cuda_standin_fail_call("cuEventRecord", nth, CUDA_ERROR_UNKNOWN);
    CHECK_THROWS(DriverError, "cuEventRecord", copy(host_view_of(bytes), target));
  }
  round_trip(target.size(), 0);
}
