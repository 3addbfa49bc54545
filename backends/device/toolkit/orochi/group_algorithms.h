// Reductions, scans and copies over cooperative groups. cooperative_groups.h reads this.
#pragma once

// clang-format off
namespace cooperative_groups {

#define OROCHI_EACH(name, result) \
  template <class Value> struct name { OROCHI_INLINE Value operator()(Value a, Value b) const { return result; } };
OROCHI_EACH(plus, a + b) OROCHI_EACH(less, b < a ? b : a) OROCHI_EACH(greater, a < b ? b : a)
OROCHI_EACH(bit_and, a & b) OROCHI_EACH(bit_or, a | b) OROCHI_EACH(bit_xor, a ^ b)
#undef OROCHI_EACH

namespace details {

template <class Group, class Value, class Combine>
OROCHI_INLINE Value scan_lanes(const Group& group, Value value, Combine& combine) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const Value before = group.shfl_up(value, step);
    if (group.thread_rank() >= step) value = combine(value, before);
  }
  return value;
}

template <class Value> struct Scanned { Value inclusive, exclusive, total; };

template <class Value, class Combine>
OROCHI_INLINE Scanned<Value> scan(const coalesced_group& group, Value value, Combine& combine) {
  value = details::scan_lanes(group, value, combine);
  const Value before = group.shfl_up(value, 1);
  return {value, group.thread_rank() == 0 ? Value() : before, group.shfl(value, group.size() - 1)};
}
template <unsigned Size, class Value, class Combine>
OROCHI_INLINE Scanned<Value> scan(const thread_block_tile<Size>& group, Value value, Combine& combine) {
  constexpr unsigned lanes = Size < OROCHI_WARP_SIZE ? Size : OROCHI_WARP_SIZE;
  const thread_block_tile<lanes> warp(0, 1);
  const Value own = details::scan_lanes(warp, value, combine), before = warp.shfl_up(own, 1);
  Scanned<Value> result{own, group.thread_rank() == 0 ? Value() : before, group.shfl(own, lanes - 1)};
  for (unsigned start = lanes; start < Size; start += lanes) {
    if (group.thread_rank() / lanes == start / lanes) {
      result.inclusive = combine(own, result.total);
      result.exclusive = warp.thread_rank() == 0 ? result.total : combine(before, result.total);
    }
    result.total = combine(result.total, group.shfl(own, start + lanes - 1));
  }
  return result;
}

}  // namespace details

template <class Value, class Combine>
OROCHI_INLINE auto reduce(const coalesced_group& group, Value value, Combine combine) -> decltype(combine(value, value)) {
  return details::scan<decltype(combine(value, value))>(group, value, combine).total;
}
template <unsigned Size, class Value, class Combine>
OROCHI_INLINE auto reduce(const thread_block_tile<Size>& group, Value given, Combine combine) -> decltype(combine(given, given)) {
  constexpr unsigned lanes = Size < OROCHI_WARP_SIZE ? Size : OROCHI_WARP_SIZE;
  decltype(combine(given, given)) value = given;
  for (unsigned step = lanes / 2; step != 0; step /= 2) value = combine(value, thread_block_tile<lanes>(0, 1).shfl_xor(value, step));
  if (Size == lanes) return value;
  auto total = group.shfl(value, 0);
  for (unsigned start = lanes; start < Size; start += lanes) total = combine(total, group.shfl(value, start));
  return total;
}

template <class Group, class Value, class Combine = plus<Value>>
OROCHI_INLINE Value inclusive_scan(const Group& group, Value value, Combine combine = {}) { return details::scan(group, value, combine).inclusive; }
template <class Group, class Value, class Combine = plus<Value>>
OROCHI_INLINE Value exclusive_scan(const Group& group, Value value, Combine combine = {}) { return details::scan(group, value, combine).exclusive; }

namespace details {

/// Gives what `target` held before.
template <class Atomic, class Value, class Combine>
OROCHI_INLINE Value update(Atomic& target, Value value, Combine& combine) {
  auto old = target.load();
  while (!target.compare_exchange_weak(old, combine(old, value))) {}
  return old;
}
template <bool IsInclusive, class Group, class Atomic, class Value, class Combine>
OROCHI_INLINE Value scan_update(const Group& group, Atomic& target, Value value, Combine& combine) {
  const Scanned<Value> own = details::scan(group, value, combine);
  const Value old = group.shfl(group.thread_rank() == 0 ? details::update(target, own.total, combine) : value, 0);
  return IsInclusive ? combine(old, own.inclusive) : group.thread_rank() == 0 ? old : combine(old, own.exclusive);
}

}  // namespace details

template <class Group, class Atomic, class Value, class Combine = plus<Value>>
OROCHI_INLINE Value inclusive_scan_update(const Group& group, Atomic&& target, Value value, Combine combine = {}) { return details::scan_update<true>(group, target, value, combine); }
template <class Group, class Atomic, class Value, class Combine = plus<Value>>
OROCHI_INLINE Value exclusive_scan_update(const Group& group, Atomic&& target, Value value, Combine combine = {}) { return details::scan_update<false>(group, target, value, combine); }
template <class Group, class Atomic, class Value, class Combine>
OROCHI_INLINE void reduce_update_async(const Group& group, Atomic&& target, Value value, Combine combine) {
  value = cooperative_groups::reduce(group, value, combine);
  if (group.thread_rank() == 0) details::update(target, value, combine);
}
template <class Group, class Target, class Value, class Combine>
OROCHI_INLINE void reduce_store_async(const Group& group, Target* target, Value value, Combine combine) {
  value = cooperative_groups::reduce(group, value, combine);
  if (group.thread_rank() == 0) *target = value;
}
template <class Group, class Atomic, class Value, class Combine>
OROCHI_INLINE auto reduce_store_async(const Group& group, Atomic&& target, Value value, Combine combine) -> decltype(target.store(value)) {
  value = cooperative_groups::reduce(group, value, combine);
  if (group.thread_rank() == 0) target.store(value);
}

template <class Group, class Function, class... Arguments>
OROCHI_INLINE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
OROCHI_INLINE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) -> decltype(function(arguments...)) {
  decltype(function(arguments...)) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

template <class Group, class Element>
OROCHI_INLINE void memcpy_async(const Group& group, Element* to, const Element* from, size_t bytes) {
  orochi::detail::copy_together(group.thread_rank(), group.size(), to, from, bytes);
}
template <class Group, class Element>
OROCHI_INLINE void memcpy_async(const Group& group, Element* to, size_t room, const Element* from, size_t count) {
  cooperative_groups::memcpy_async(group, to, from, sizeof(Element) * (room < count ? room : count));
}
template <class Group> OROCHI_INLINE void wait(const Group& group) { group.sync(); }
template <unsigned Stages, class Group> OROCHI_INLINE void wait_prior(const Group& group) { group.sync(); }

}  // namespace cooperative_groups
// clang-format on
