// The cpu back end's checks, as C++ callers have them, with blocks on several threads.
#include <cstdlib>

#include "check.hpp"

using namespace oro;
using namespace check;

CPU_TEST(a_race_between_blocks_is_a_kernel_check_error) {
  setenv("OROCHI_CPU_CHECK", "all", 1);
  const auto kernel = Program::create(R"(__global__ void sums(int* out, int* in, int writer) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    for (int i = 0; i < 256; ++i) atomicAdd(&total, in[(threadIdx.x + i) % 256]);
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = total;
    if (threadIdx.x == 0 && blockIdx.x == writer) in[3] = 1;
  })")
                          ->kernel("sums");
  const Launcher launch(kernel, {48, 32});
  const DeviceSpan<int> out(48), in(std::vector<int>(256, 1));
  launch(out, in, 40);
  std::string kind;
  try {
    out.to_vector();
  } catch (const KernelCheckError& error) {
    kind = error.kind;
    CHECK(std::string(error.what()).find("offset 12 of argument 2") != std::string::npos);
  }
  CHECK(kind == "races");
  launch(out, in, -1);
  CHECK(out.to_vector() == std::vector<int>(48, 32 * 256));
}
