// Cooperative groups: the grid, the block, tiles and coalesced groups, and what works on them.
#pragma once

#include <orochi/shuffles.h>

// clang-format off
namespace cooperative_groups {

/// Any group, where its kind is not known until run time.
class thread_group {
 public:
  OROCHI_INLINE unsigned long long thread_rank() const { return rank_; }
  OROCHI_INLINE unsigned long long num_threads() const { return size_; }
  OROCHI_INLINE unsigned long long size() const { return size_; }
  OROCHI_INLINE void sync(OROCHI_CALLER) const {
    if (is_grid_) orochi::grid_sync(OROCHI_CALLERS_SITE);
    else if (lanes_ == 0) __syncthreads(OROCHI_CALLERS_SITE);
    else __syncwarp(lanes_);
  }

 protected:
  OROCHI_INLINE thread_group(unsigned long long rank, unsigned long long size, orochi::lane_mask lanes, bool is_grid = false)
      : rank_(rank), size_(size), lanes_(lanes), is_grid_(is_grid) {}
  friend OROCHI_INLINE thread_group tiled_partition(const thread_group& parent, unsigned size);

  unsigned long long rank_, size_;
  orochi::lane_mask lanes_;  // 0 for more than a warp.
  bool is_grid_;
};

class thread_block : public thread_group {
 public:
  struct arrival_token {};
  OROCHI_INLINE thread_block() : thread_group(thread_rank(), size(), 0) {}
  static OROCHI_INLINE void sync(OROCHI_CALLER) { __syncthreads(OROCHI_CALLERS_SITE); }
  OROCHI_INLINE arrival_token barrier_arrive() const { return {}; }
  OROCHI_INLINE void barrier_wait(arrival_token&&) const { sync(); }
  static OROCHI_INLINE unsigned thread_rank() { return orochi::detail::rank_in_block(); }
  static OROCHI_INLINE unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static OROCHI_INLINE unsigned size() { return num_threads(); }
  static OROCHI_INLINE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static OROCHI_INLINE dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static OROCHI_INLINE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static OROCHI_INLINE dim3 group_dim() { return dim_threads(); }
};

class grid_group : public thread_group {
 public:
  struct arrival_token {};
  OROCHI_INLINE grid_group() : thread_group(thread_rank(), size(), 0, true) {}
  OROCHI_INLINE bool is_valid() const {
#if OROCHI_HIP
    return __ockl_grid_is_valid();
#else
    return true;
#endif
  }
  OROCHI_INLINE arrival_token barrier_arrive() const { return {}; }
  OROCHI_INLINE void barrier_wait(arrival_token&&) const { sync(); }
  static OROCHI_INLINE unsigned long long block_rank() { return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z); }
  static OROCHI_INLINE unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static OROCHI_INLINE unsigned long long thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static OROCHI_INLINE unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static OROCHI_INLINE unsigned long long size() { return num_threads(); }
  static OROCHI_INLINE dim3 block_index() { return thread_block::group_index(); }
  static OROCHI_INLINE dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static OROCHI_INLINE dim3 group_dim() { return dim_blocks(); }
  static OROCHI_INLINE dim3 dim_threads() { return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z); }
  static OROCHI_INLINE dim3 thread_index() {
    return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z * blockDim.z + threadIdx.z);
  }
};

/// Some lanes of one warp.
class coalesced_group : public thread_group {
 public:
  OROCHI_INLINE explicit coalesced_group(orochi::lane_mask lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
      : thread_group(__popcll(lanes & ((orochi::lane_mask(1) << orochi::detail::own_lane()) - 1)), __popcll(lanes), lanes),
        meta_rank_(meta_rank), meta_size_(meta_size) {}
  OROCHI_INLINE unsigned thread_rank() const { return unsigned(rank_); }
  OROCHI_INLINE unsigned num_threads() const { return unsigned(size_); }
  OROCHI_INLINE unsigned size() const { return unsigned(size_); }
  OROCHI_INLINE unsigned meta_group_rank() const { return meta_rank_; }
  OROCHI_INLINE unsigned meta_group_size() const { return meta_size_; }
  OROCHI_INLINE orochi::lane_mask lanes() const { return lanes_; }

  template <class Value> OROCHI_INLINE Value shfl(Value value, unsigned rank) const {
    orochi::lane_mask rest = lanes_;
    for (rank %= size(); rank != 0; --rank) rest &= rest - 1;
    return orochi::detail::from_lane(lanes_, value, __builtin_ctzll(rest));
  }
  template <class Value> OROCHI_INLINE Value shfl_up(Value value, unsigned by) const { return shfl(value, by <= rank_ ? rank_ - by : rank_); }
  template <class Value> OROCHI_INLINE Value shfl_down(Value value, unsigned by) const { return shfl(value, rank_ + by < size_ ? rank_ + by : rank_); }
  OROCHI_INLINE int any(int vote) const { return __any_sync(lanes_, vote); }
  OROCHI_INLINE int all(int vote) const { return __all_sync(lanes_, vote); }
  OROCHI_INLINE orochi::lane_mask ballot(int vote) const { return by_rank(__ballot_sync(lanes_, vote)); }
  template <class Value> OROCHI_INLINE orochi::lane_mask match_any(Value value) const { return by_rank(__match_any_sync(lanes_, value)); }
  template <class Value> OROCHI_INLINE orochi::lane_mask match_all(Value value, int& are_same) const {
    return by_rank(__match_all_sync(lanes_, value, &are_same));
  }

 private:
  OROCHI_INLINE orochi::lane_mask by_rank(orochi::lane_mask votes) const {
    const unsigned first = __builtin_ctzll(lanes_);
    if (lanes_ == orochi::detail::run_of_lanes(first, size())) return votes >> first;
    orochi::lane_mask packed = 0, bit = 1;
    for (orochi::lane_mask rest = lanes_; rest != 0; rest &= rest - 1, bit <<= 1) packed |= (votes & rest & ~(rest - 1)) != 0 ? bit : 0;
    return packed;
  }
  unsigned meta_rank_, meta_size_;
};

namespace details {

template <unsigned Size, bool IsInOneWarp = (Size <= OROCHI_WARP_SIZE)>
class tile : public coalesced_group {
 public:
  OROCHI_INLINE tile(unsigned meta_rank, unsigned meta_size)
      : coalesced_group(orochi::detail::run_of_lanes(start(), Size), meta_rank, meta_size) {}
  template <class Value> OROCHI_INLINE Value shfl(Value value, unsigned rank) const { return orochi::detail::from_lane(lanes_, value, start() + rank % Size); }

 private:
  static OROCHI_INLINE unsigned start() { return orochi::detail::own_lane() & ~(Size - 1); }
};

/// It waits with the block's barrier, so all of a block's tiles must make the same calls.
template <unsigned Size>
class tile<Size, false> : public thread_group {
 public:
  OROCHI_INLINE tile(unsigned meta_rank, unsigned meta_size)
      : thread_group(thread_block::thread_rank() % Size, Size, 0), meta_rank_(meta_rank), meta_size_(meta_size) {}
  OROCHI_INLINE unsigned meta_group_rank() const { return meta_rank_; }
  OROCHI_INLINE unsigned meta_group_size() const { return meta_size_; }
  /// All threads name the same rank.
  template <class Value> OROCHI_INLINE Value shfl(Value value, unsigned rank) const {
    __shared__ orochi::detail::Slots<Value, 1024 / Size> slots;
    const int own = thread_block::thread_rank() / Size;
    __syncthreads();
    if (rank_ == rank % Size) slots[own] = value;
    __syncthreads();
    return slots[own];
  }
  OROCHI_INLINE int any(int vote) const {
    vote = __any_sync(OROCHI_FULL_MASK, vote);
    int found = 0;
    for (unsigned rank = 0; rank < Size; rank += OROCHI_WARP_SIZE) found |= shfl(vote, rank);
    return found;
  }
  OROCHI_INLINE int all(int vote) const { return !any(!vote); }

 private:
  unsigned meta_rank_, meta_size_;
};

}  // namespace details

template <unsigned Size, class Parent = void>
class thread_block_tile : public thread_block_tile<Size, void> {
 public:
  OROCHI_INLINE thread_block_tile(unsigned meta_rank, unsigned meta_size) : thread_block_tile<Size, void>(meta_rank, meta_size) {}
};

template <unsigned Size>
class thread_block_tile<Size, void> : public details::tile<Size> {
  static_assert(Size != 0 && (Size & (Size - 1)) == 0 && Size <= 1024, "a tile's size is a power of two");

 public:
  OROCHI_INLINE thread_block_tile(unsigned meta_rank, unsigned meta_size) : details::tile<Size>(meta_rank, meta_size) {}
  static OROCHI_INLINE unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  static OROCHI_INLINE constexpr unsigned num_threads() { return Size; }
  static OROCHI_INLINE constexpr unsigned size() { return Size; }
  template <class Value> OROCHI_INLINE Value shfl_up(Value value, unsigned by) const { return this->shfl(value, thread_rank() - (by <= thread_rank() ? by : 0)); }
  template <class Value> OROCHI_INLINE Value shfl_down(Value value, unsigned by) const { return this->shfl(value, thread_rank() + (thread_rank() + by < Size ? by : 0)); }
  template <class Value> OROCHI_INLINE Value shfl_xor(Value value, unsigned bits) const { return this->shfl(value, thread_rank() ^ bits); }
};

template <unsigned MostThreads = 1024> struct block_tile_memory {};

OROCHI_INLINE grid_group this_grid() { return {}; }
OROCHI_INLINE thread_block this_thread_block() { return {}; }
template <unsigned MostThreads> OROCHI_INLINE thread_block this_thread_block(block_tile_memory<MostThreads>&) { return {}; }
OROCHI_INLINE thread_block_tile<1> this_thread() { return {0, 1}; }
OROCHI_INLINE coalesced_group coalesced_threads(OROCHI_CALLER) { return coalesced_group(__activemask(OROCHI_CALLERS_SITE)); }

template <unsigned Size, class Parent>
OROCHI_INLINE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}
OROCHI_INLINE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  const unsigned index = parent.thread_rank() / size;
  return coalesced_group(__match_any_sync(parent.lanes(), index), index, (parent.size() + size - 1) / size);
}
OROCHI_INLINE thread_group tiled_partition(const thread_group& parent, unsigned size) {
  if (parent.lanes_ != 0) return tiled_partition(coalesced_group(parent.lanes_), size);
  const unsigned rank = unsigned(parent.rank_ % size), left = unsigned(parent.size_ - parent.rank_ + rank);
  return coalesced_group(orochi::detail::run_of_lanes(orochi::detail::own_lane() - rank, left < size ? left : size));
}
template <class Label> OROCHI_INLINE coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  const orochi::lane_mask lanes = __match_any_sync(parent.lanes(), label), first = lanes & ~(lanes - 1);
  const orochi::lane_mask firsts = __ballot_sync(parent.lanes(), first >> orochi::detail::own_lane() == 1);
  return coalesced_group(lanes, __popcll(firsts & (first - 1)), __popcll(firsts));
}
OROCHI_INLINE coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  const orochi::lane_mask votes = __ballot_sync(parent.lanes(), side);
  const bool has_both = votes != 0 && votes != parent.lanes();
  return coalesced_group(side ? votes : parent.lanes() & ~votes, has_both && side, 1 + has_both);
}

template <class Group> OROCHI_INLINE void sync(const Group& group) { group.sync(); }
template <class Group> OROCHI_INLINE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) { return group.thread_rank(); }
template <class Group> OROCHI_INLINE auto group_size(const Group& group) -> decltype(group.size()) { return group.size(); }

}  // namespace cooperative_groups

#include <orochi/group_algorithms.h>
// clang-format on
