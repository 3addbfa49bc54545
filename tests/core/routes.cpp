// The choice of a copy's route. It needs no driver.
#include <cstdio>
#include <cstdlib>

#include "copy/route.hpp"

using namespace oro;
using namespace oro::route;

namespace {

constexpr int cuda = 0, hip = 1, cpu = 2;
constexpr End host{};
constexpr End gpu0{MemoryKind::device, cuda, 0}, gpu1{MemoryKind::device, cuda, 1};
constexpr End pinned{MemoryKind::pinned, cuda, 0}, managed{MemoryKind::managed, cuda, 0};
constexpr End tensor1{MemoryKind::device, cuda, 1, false, true};
constexpr End amd0{MemoryKind::device, hip, 0}, amd_pinned{MemoryKind::pinned, hip, 0};
constexpr End amd_virtual1{MemoryKind::device, hip, 1, false, false, true};
constexpr End on_cpu{MemoryKind::device, cpu, 0, true};
constexpr route::Stream no_stream{}, of_cuda{true, cuda}, of_hip{true, hip}, foreign{true, none};

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::exit(1);
}

}  // namespace

#define CHECK(...) require(__VA_ARGS__, #__VA_ARGS__)

int main() {
  CHECK(choose_leader(host, host, no_stream) == Leader::processor);
  CHECK(choose_leader(host, pinned, of_cuda) == Leader::processor);
  CHECK(choose_leader(pinned, pinned, no_stream) == Leader::processor);
  CHECK(choose_leader(pinned, pinned, foreign) == Leader::dst);
  CHECK(choose_leader(pinned, amd_pinned, of_hip) == Leader::src);
  CHECK(choose_leader(gpu0, host, no_stream) == Leader::dst);
  CHECK(choose_leader(managed, gpu1, no_stream) == Leader::src);
  CHECK(choose_leader(gpu0, gpu1, no_stream) == Leader::dst);
  CHECK(choose_leader(gpu0, tensor1, no_stream) == Leader::src);
  CHECK(choose_leader(on_cpu, managed, no_stream) == Leader::src);
  CHECK(choose_leader(on_cpu, gpu0, no_stream) == Leader::src);
  CHECK(choose_leader(managed, host, of_hip) == Leader::processor);
  CHECK(choose_leader(gpu0, amd0, of_cuda) == Leader::both_vendors);

  CHECK(choose_route(gpu0, host, cuda, 0) == Route::upload);
  CHECK(choose_route(gpu0, on_cpu, cuda, 0) == Route::upload);
  CHECK(choose_route(pinned, managed, cuda, 0) == Route::download);
  CHECK(choose_route(gpu0, managed, cuda, 0) == Route::on_device);
  CHECK(choose_route(pinned, pinned, cuda, 1) == Route::on_device);
  CHECK(choose_route(pinned, amd_pinned, cuda, 0) == Route::by_processor);
  CHECK(choose_route(gpu0, gpu1, cuda, 1) == Route::between_peers);
  CHECK(choose_route(amd0, amd_virtual1, hip, 0) == Route::between_devices_by_host);
  CHECK(choose_route(gpu1, host, cuda, 0) == Route::dst_is_out_of_reach);
  CHECK(choose_route(pinned, gpu1, cuda, 0) == Route::src_is_out_of_reach);
  CHECK(choose_route(gpu1, gpu1, cuda, 0) == Route::dst_is_out_of_reach);
}
