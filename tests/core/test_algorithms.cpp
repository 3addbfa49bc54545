// The algorithms, as C++ callers have them.
#include "check.hpp"

using namespace oro;
using namespace check;

CPU_TEST(the_algorithms_take_spans) {
  using Ints = std::vector<int>;
  const auto read = [](const Buffer& buffer) { return DeviceSpan<int>(buffer).to_vector(); };
  const DeviceSpan<int> keys(Ints{3, 1, 2, 1}), values(Ints{0, 1, 2, 3});
  CHECK(read(algorithms::exclusive_scan(keys)) == Ints{0, 3, 4, 6});
  CHECK(item<int>(algorithms::reduce(keys, algorithms::Op::max)) == 3);
  const auto [sorted, order] =
      algorithms::sort_pairs(keys, values, algorithms::Order::descending, {{}, {}, values});
  CHECK(read(sorted) == Ints{3, 2, 1, 1});
  CHECK(order.address() == values.address() && read(values) == Ints{0, 2, 1, 3});
}

TEST(the_algorithms_refuse_what_only_cpp_can_give_them) {
  const DeviceSpan<int> keys(4);
  CHECK_THROWS(ClosedError, "keys is closed", algorithms::sort(Buffer()));
  CHECK_THROWS(std::invalid_argument, "one result",
               algorithms::scan(keys, algorithms::Op::sum, {{}, {}, keys}));
}
