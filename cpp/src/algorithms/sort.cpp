// Sorting: a pass for each byte of the keys, to and fro between two arrays.
#include "algorithms/call.hpp"
#include "orochi_py/errors.hpp"

namespace oro::algorithms {
namespace {

constexpr std::uint64_t radix = 256;

/// What a pass reads or writes. A closed buffer stands for none.
struct Arrays {
  Buffer keys, values;
};

struct Passes {
  Buffer table;
  std::optional<Launcher> count_digit;  ///< On the host, where each pass counts for itself.
  Launcher move_keys;
};

class Sorter {
 public:
  /// With `makes_positions` the values start as the keys' positions.
  Sorter(const Call& call, const Arrays& input, Order order, bool makes_positions)
      : call_(call),
        key_(input.keys.dtype()),
        count_(input.keys.size()),
        // A GPU's table keeps two bits of each word for itself.
        index_size_(count_ < 1 << 30 ? 4 : 8),
        value_size_(makes_positions         ? index_size_
                    : input.values.closed() ? 0
                                            : input.values.dtype().size),
        makes_positions_(makes_positions),
        descending_(order == Order::descending) {}

  void run(const Arrays& input, const Arrays& output) const {
    if (count_ == 0) return;
    const std::uint32_t passes = key_.size;
    // A lone pass cannot write where it reads.
    const auto source = [&](const Buffer& array, bool is_output) {
      return passes == 1 && is_output && !array.closed() ? call_.copy_of(array) : call_.aligned(array);
    };
    const Arrays first{source(input.keys, is_same(input.keys, output.keys)),
                       source(input.values, is_same(input.values, output.values))};
    const Arrays last{call_.aligned_output(output.keys), call_.aligned_output(output.values)};
    const Arrays odd = passes > 1 ? spare() : Arrays();
    // The output serves between passes too, unless it is of another type or slow to write.
    const bool can_reuse = !makes_positions_ && last.keys.is_contiguous() && last.values.is_contiguous();
    const Arrays even = passes > 2 && !can_reuse ? spare() : last;

    const auto [table, count_digit, move_keys] =
        call_.shapes() ? prepare_on_gpu(first.keys) : prepare_on_host();
    const Arrays* from = &first;
    for (std::uint32_t pass = 0; pass < passes; ++pass) {
      const Arrays* to = pass + 1 == passes ? &last : pass % 2 == 0 ? &odd : &even;
      if (count_digit)
        (*count_digit)(address(from->keys), stride_of(from->keys), count_, pass, descending_, table);
      move_keys(address(from->keys), stride_of(from->keys), address(to->keys), stride_of(to->keys),
                address(from->values), stride_of(from->values), address(to->values), stride_of(to->values),
                count_, pass, descending_, table);
      from = to;
    }
    call_.put_back(output.keys, last.keys);
    call_.put_back(output.values, last.values);
  }

 private:
  Arrays spare() const {
    return {call_.scratch(count_, key_),
            value_size_ != 0 ? call_.scratch(count_, {DType::opaque, value_size_}) : Buffer()};
  }

  Variant variant() const { return {call_.shapes(), key_, 2 * value_size_ + makes_positions_, index_size_}; }

  std::string value_type() const {
    if (makes_positions_) return instance("Position", word_type(index_size_));
    return value_size_ == 0 ? "Nothing" : bytes_type(value_size_, alignment_of(value_size_));
  }

  Passes prepare_on_host() const {
    const Kernels& kernels = kernels_of("host.h", variant(), [&] {
      return Names{instance("count_digit", number_type(key_)),
                   instance("sort_pass", number_type(key_), value_type())};
    });
    const std::uint64_t runs = runs_over(count_);
    return {call_.scratch(runs * radix, word_dtype(8)), call_.launcher(kernels[0], runs),
            call_.launcher(kernels[1], runs)};
  }

  Passes prepare_on_gpu(const Buffer& keys) const {
    // Each word of a value takes a register, however short.
    const std::uint32_t words = value_size_ == 0 ? 0 : value_size_ / std::min(alignment_of(value_size_), 4U);
    const std::uint32_t held = std::max(key_.size, 4U) + 4 * words;
    const Shape &counting = call_.shapes()->count_digits,
                &shape = held > 4 ? call_.shapes()->sort_wide : call_.shapes()->sort;
    // A key of two words needs more registers on its way than a pair does.
    const std::uint32_t items = std::max(shape.items(held + key_.size / 8), 1U), tile = shape.threads * items;
    const Kernels& kernels = kernels_of("sort.h", variant(), [&] {
      const std::string key = number_type(key_), index = word_type(index_size_);
      return Names{instance("count_digits", key, index, counting.threads, counting.items(key_.size)),
                   instance("sort_pass", key, value_type(), index, shape.threads, items, shape.blocks)};
    });
    const std::uint64_t tiles = blocks_over(count_, tile);
    const Buffer table = call_.cleared((1 + key_.size + tiles) * radix, word_dtype(index_size_));
    const std::uint64_t counters =
        blocks_over(count_, std::uint64_t{counting.threads} * counting.items(key_.size));
    call_.launcher(kernels[0], call_.resident_blocks(counting, counters), counting.threads)(
        address(keys), stride_of(keys), count_, descending_, table);
    return {table, {}, call_.launcher(kernels[1], tiles, shape.threads, tile * (key_.size + value_size_))};
  }

  const Call& call_;
  const DType key_;
  const std::uint64_t count_;
  const std::uint32_t index_size_, value_size_;
  const bool makes_positions_, descending_;
};

Buffer sort_alone(const Checks& checks, const Buffer& keys, Order order, const Options& options,
                  bool gives_positions) {
  const Named input("keys", keys), out("out", options.out);
  const DType dtype = gives_positions ? int64 : keys.dtype();
  checks.numbers(input);
  checks.output(out, keys.shape(), dtype, input);
  checks.no_second_output(options.second_out);
  const Call call(checks, options.stream, {input, out});
  Buffer result = call.result(options.out, keys.shape(), dtype);
  const Arrays given{keys, {}};
  Sorter(call, given, order, gives_positions)
      .run(given, gives_positions ? Arrays{{}, result} : Arrays{result, {}});
  return result;
}

}  // namespace

Buffer sort(const Buffer& keys, Order order, const Options& options) {
  return sort_alone({"sort"}, keys, order, options, false);
}

Buffer argsort(const Buffer& keys, Order order, const Options& options) {
  return sort_alone({"argsort"}, keys, order, options, true);
}

std::pair<Buffer, Buffer> sort_pairs(const Buffer& keys, const Buffer& values, Order order,
                                     const Options& options) {
  const Checks checks{"sort_pairs"};
  const Named of_keys("keys", keys), of_values("values", values);
  const Named keys_out("out[0]", options.out), values_out("out[1]", options.second_out);
  checks.numbers(of_keys);
  checks.as_long(of_values, of_keys);
  if (values.dtype().size > 16) {
    throw TypeError(text("sort_pairs: values has a dtype of ", values.dtype().size,
                         " bytes, but the most is 16: use argsort, and gather them"));
  }
  checks.output(keys_out, keys.shape(), keys.dtype(), of_keys, {of_values});
  checks.output(values_out, keys.shape(), values.dtype(), of_values, {of_keys, keys_out});
  const Call call(checks, options.stream, {of_keys, of_values, keys_out, values_out});
  const Arrays input{keys, values};
  Arrays output{call.result(options.out, keys.shape(), keys.dtype()),
                call.result(options.second_out, keys.shape(), values.dtype())};
  Sorter(call, input, order, false).run(input, output);
  return {std::move(output.keys), std::move(output.values)};
}

}  // namespace oro::algorithms
