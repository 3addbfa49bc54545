// Views, structs field by field, and the cache, from C++.
#include "check.hpp"

using namespace oro;
using namespace check;

TEST(a_struct_of_views_is_given_field_by_field) {
  const Ref<Program> program = Program::create(R"(
    template <class T> struct Job { orochi::view<T, 1> out; const T* in; int steps[2]; };
    template <class T> __global__ void pick(Job<T> job) {
      if (threadIdx.x < job.out.size()) job.out(threadIdx.x) = job.in[threadIdx.x * job.steps[1]];
    })");
  const DeviceSpan<int> in(std::vector<int>{1, 2, 3, 4, 5, 6});
  const Buffer evens = static_cast<const Buffer&>(in).slice(0, 1, 3, 2), out = zeros_like(evens);
  const Launcher pick =
      Launcher::over(program->kernel("pick<" + program->type_name(out.dtype()) + ">"), {3, 1, 1});
  pick(fields(out.slice(0, 2, 3, -1), strided(evens), fields(0, 2)));
  CHECK(item<int>(out.copy().select(0, 0)) == (kernels_run() ? 6 : 0));
}

TEST(threads_share_the_cache_and_its_ledger) {
  on_threads(8, [&](int index) {
    const Ref<Stream> stream = Stream::create();
    AllocationOptions options;
    options.stream = index % 2 == 0 ? stream : StreamRef();
    std::vector<Buffer> kept(300);
    for (int round = 0; round < 600; ++round) {
      const Buffer& made = kept[round % kept.size()] =
          full({1 + round}, {DType::integer, 4}, &index, options);
      CHECK(pointer_info(made.address()).size == made.nbytes());
      if (round % 200 == index) empty_cache();
    }
    for (const Buffer& each : kept) CHECK(item<int>(each.select(0, -1)) == index);
  });
  empty_cache();
  CHECK(memory_stats().used == 0 && memory_stats().reserved == 0);
}
