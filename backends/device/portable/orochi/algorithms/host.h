// The algorithms on the cpu back end. A block is one thread with one run of the elements: a first kernel
// counts each run, and in a second each learns from those counts where it begins.
#pragma once

#include <orochi/algorithms/arrays.h>

namespace orochi {
namespace algorithms {

struct Run {
  explicit Run(Count count) {
    const Count share = (count + gridDim.x - 1) / gridDim.x;
    first = least(share * blockIdx.x, count);
    end = least(first + share, count);
  }
  Count first, end;
};

/// A run is too long to be summed in a float.
template <class Value>
struct Widened {
  using type = Value;
};
template <>
struct Widened<float> {
  using type = double;
};
template <class Op>
using Total = typename Widened<typename Op::Value>::type;

template <class Op>
Total<Op> combine_runs(Total<Op> total, const void* of_runs, unsigned count) {
  for (unsigned i = 0; i < count; ++i) total = Op::combine(total, static_cast<const Total<Op>*>(of_runs)[i]);
  return total;
}

template <class Op>
__global__ void reduce_runs(const void* x, long long x_stride, Count count, void* of_runs) {
  const Line<typename Op::Number::Bits> from(x, x_stride);
  const auto add = [&](Total<Op>& total, Count i) {
    total = Op::combine(total, Total<Op>(Op::Number::decode(from[i])));
  };
  // Four totals, so that no addition waits for the one before.
  Total<Op> a = Op::identity(), b = a, c = a, d = a;
  const Run run(count);
  Count i = run.first;
  for (; i + 4 <= run.end; i += 4) add(a, i), add(b, i + 1), add(c, i + 2), add(d, i + 3);
  for (; i < run.end; ++i) add(a, i);
  static_cast<Total<Op>*>(of_runs)[blockIdx.x] = Op::combine(Op::combine(a, b), Op::combine(c, d));
}

template <class Op>
__global__ void reduce(const void* of_runs, unsigned count, void* out) {
  *static_cast<typename Op::Number::Bits*>(out) =
      Op::Number::encode(combine_runs<Op>(Op::start(), of_runs, count));
}

template <class Op>
__global__ void scan(const void* x, long long x_stride, void* out, long long out_stride, Count count,
                     bool exclusive, const Count* of_runs) {
  using Number = typename Op::Number;
  const Line<typename Number::Bits> from(x, x_stride), to(out, out_stride);
  Total<Op> running = combine_runs<Op>(exclusive ? Op::start() : Op::identity(), of_runs, blockIdx.x);
  const Run run(count);
  for (Count i = run.first; i < run.end; ++i) {
    const Total<Op> next = Op::combine(running, Total<Op>(Number::decode(from[i])));
    to[i] = Number::encode(exclusive ? running : next);
    running = next;
  }
}

template <class Flag>
__global__ void count_flags(const void* flags, long long flags_stride, Count count, Count* of_runs) {
  const Run run(count);
  Count set = 0;
  for (Count i = run.first; i < run.end; ++i) set += Line<Flag>(flags, flags_stride)[i] != 0;
  of_runs[blockIdx.x] = set;
}

template <class Bits>
__global__ void select(const void* x, long long x_stride, const void* flags, long long flags_stride, void* out,
                       long long out_stride, Count count, void* selected, const Count* of_runs) {
  Count place = combine_runs<Sum<Integer<Count, Count>>>(0, of_runs, blockIdx.x);
  const Count end = place + of_runs[blockIdx.x];
  if (blockIdx.x == gridDim.x - 1) *static_cast<Count*>(selected) = end;
  // Each element is written, and the next one replaces it unless it was chosen: no branch to mispredict.
  const Run run(count);
  for (Count i = run.first; place < end && i < run.end; ++i) {
    Line<Bits>(out, out_stride)[place] = Line<Bits>(x, x_stride)[i];
    place += Line<unsigned char>(flags, flags_stride)[i] != 0;
  }
}

template <class Key>
__global__ void count_digit(const void* keys, long long stride, Count count, unsigned pass, bool descending,
                            Count* table) {
  Count counts[radix] = {};
  const Run run(count);
  for (Count i = run.first; i < run.end; ++i)
    ++counts[digit_of<Key>(Line<typename Key::Bits>(keys, stride)[i], pass, descending)];
  for (unsigned digit = 0; digit < radix; ++digit) table[digit * gridDim.x + blockIdx.x] = counts[digit];
}

template <class Key, class Value>
__global__ void sort_pass(const void* keys, long long keys_stride, void* keys_out, long long keys_out_stride,
                          const void* values, long long values_stride, void* values_out,
                          long long values_out_stride, Count count, unsigned pass, bool descending,
                          const Count* table) {
  const Ends<typename Key::Bits, Value> ends{
      {keys, keys_stride}, {keys_out, keys_out_stride}, {values, values_stride}, {values_out, values_out_stride}};
  Count places[radix], before = 0;
  for (unsigned digit = 0; digit < radix; ++digit) {
    for (unsigned block = 0; block < gridDim.x; ++block) {
      if (block == blockIdx.x) places[digit] = before;
      before += *table++;
    }
  }
  const Run run(count);
  for (Count i = run.first; i < run.end; ++i) {
    Value value{};
    if constexpr (Carried<Value>::is_position) value.index = i;
    if (Carried<Value>::exists && values) value = ends.values[i];
    const typename Key::Bits key = ends.keys[i];
    ends.write(places[digit_of<Key>(key, pass, descending)]++, key, value);
  }
}

}  // namespace algorithms
}  // namespace orochi
