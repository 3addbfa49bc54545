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

template <class Op, class Elements>
Total<Op> fold(Elements from, Run run) {
  // Totals side by side, which the compiler makes vectors of.
  constexpr unsigned ways = 8;
  Total<Op> totals[ways];
  for (Total<Op>& total : totals) total = Op::identity();
  const auto add = [&](unsigned way, Count i) {
    totals[way] = Op::combine(totals[way], Total<Op>(Op::Number::decode(from[i])));
  };
  for (; run.first + ways <= run.end; run.first += ways) {
#pragma GCC unroll 8
    for (unsigned way = 0; way < ways; ++way) add(way, run.first + way);
  }
  for (; run.first < run.end; ++run.first) add(0, run.first);
  return combine_runs<Op>(Op::identity(), totals, ways);
}

template <class Op>
__global__ void reduce_runs(const void* x, long long x_stride, Count count, void* of_runs) {
  const Line<typename Op::Number::Bits> from(x, x_stride);
  static_cast<Total<Op>*>(of_runs)[blockIdx.x] =
      from.is_dense() ? fold<Op>(from.dense(), Run(count)) : fold<Op>(from, Run(count));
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
  const Run run(count);
  const auto scan_run = [&](auto source, auto target, bool is_exclusive) {
    Total<Op> running = combine_runs<Op>(is_exclusive ? Op::start() : Op::identity(), of_runs, blockIdx.x);
#pragma GCC unroll 4
    for (Count i = run.first; i < run.end; ++i) {
      const Total<Op> next = Op::combine(running, Total<Op>(Number::decode(source[i])));
      target[i] = Number::encode(is_exclusive ? running : next);
      running = next;
    }
  };
  if (!from.is_dense() || !to.is_dense()) return scan_run(from, to, exclusive);
  exclusive ? scan_run(from.dense(), to.dense(), true) : scan_run(from.dense(), to.dense(), false);
}

template <class Flag>
__global__ void count_flags(const void* flags, long long flags_stride, Count count, Count* of_runs) {
  const Run run(count);
  Count set = 0;
  for (Count i = run.first; i < run.end; ++i) set += Line<Flag>(flags, flags_stride)[i] != 0;
  of_runs[blockIdx.x] = set;
}

template <class Bits>
__global__ void select(const void* x, long long x_stride, const void* flags, long long flags_stride,
                       void* out, long long out_stride, Count count, void* selected, const Count* of_runs) {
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
  const Ends<typename Key::Bits, Value> ends{{keys, keys_stride},
                                             {keys_out, keys_out_stride},
                                             {values, values_stride},
                                             {values_out, values_out_stride}};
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
