// Which streams have work on which bytes, for memory that can be reached through more than one object: two
// imports of one array, a host array and its registration, or memory of ours that was exported and came back.
//
// The rule is that of Usage, kept by address for the whole process. Only work is recorded, so making a view
// costs the same however many there are.
#pragma once

#include <array>
#include <vector>

#include "stream/usage.hpp"
#include "types/layout.hpp"

namespace oro::aliases {

/// What keeps the record of a user's work.
enum class Keeper : std::uint8_t {
  holder,  ///< The user has called `hold`.
  age,     ///< Nothing stands for a borrowed array after the call. Its record goes some time after its work.
};

/// Records of work on `extent` last until the matching `let_go`.
void hold(Extent extent);
void let_go(Extent extent) noexcept;

/// Call before queueing work on the bytes, with the queue's context current. Makes the queue wait for the
/// work that it must come after, and records its own.
void use(const Queue& queue, Extent extent, Keeper keeper);
inline void use_borrowed(const Queue& queue, Extent extent) { use(queue, extent, Keeper::age); }

/// Records work that was queued on held bytes before they had an alias.
void add_earlier_work(Extent extent, const std::vector<Usage::Pending>& work);

enum class Work : std::uint8_t {
  pending,  ///< What an operation that names no stream would wait for.
  all,      ///< What a free must wait for; see Usage::timelines.
};
std::vector<Ref<Timeline>> timelines(Extent extent, Work work);
bool has_record(Extent extent);

namespace detail {

/// Counts the changes that could make a remembered use need a wait or a new record.
extern std::atomic<std::uint64_t> version;
extern std::atomic<std::size_t> segment_count;

struct alignas(32) RememberedUse {
  Address begin, end;
  std::uintptr_t how;
  std::uint64_t version;
};

inline std::uintptr_t how(const Timeline* timeline, bool chosen, Keeper keeper) {
  return as_address(timeline) | (chosen ? 1U : 0U) | (keeper == Keeper::age ? 2U : 0U);
}

inline RememberedUse& remembered(Extent extent) {
  constexpr unsigned bits = 8;
  thread_local std::array<RememberedUse, 1U << bits> uses{};
  return uses[hash_of(extent.begin, bits)];
}

}  // namespace detail

/// Whether `use` would do nothing, since this thread's last use of the bytes was the same. Takes no lock.
inline bool is_in_order(Extent extent, const Timeline* timeline, bool chosen, Keeper keeper = Keeper::age) {
  const detail::RememberedUse& last = detail::remembered(extent);
  return last.begin == extent.begin && last.end == extent.end &&
         last.how == detail::how(timeline, chosen, keeper) &&
         last.version == detail::version.load(std::memory_order_acquire);
}

}  // namespace oro::aliases
