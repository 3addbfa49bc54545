#include "memory/aliases.hpp"

#include <algorithm>
#include <map>

#include "base/mutex.hpp"

namespace oro::aliases {

std::atomic<std::uint64_t> detail::version{1};
std::atomic<std::size_t> detail::segment_count{0};

namespace {

using detail::segment_count;
using Timelines = std::vector<Ref<Timeline>>;

bool contains(const Timelines& timelines, const Timeline* timeline) {
  return std::find(timelines.begin(), timelines.end(), timeline) != timelines.end();
}

void add_once(Timelines& timelines, const Ref<Timeline>& timeline) {
  if (!contains(timelines, timeline)) timelines.push_back(timeline);
}

/// One stream's work on a segment.
struct Entry {
  enum Role : std::uint8_t {
    joined,   ///< The last operation that named no stream has waited for it.
    named,    ///< It holds operations that named it.
    unnamed,  ///< It holds the last operation that named no stream.
  };
  friend bool operator==(const Entry& a, const Entry& b) {
    return a.timeline == b.timeline && a.role == b.role && a.ordered == b.ordered;
  }

  Ref<Timeline> timeline;
  Role role;
  bool ordered;  ///< It comes after the last operation that named no stream.
};

/// A run of bytes that all have the same record.
struct Segment {
  enum Borrowed : std::uint8_t { no, before_the_last_sweep, lately };

  Entry* find(const Timeline* timeline) {
    const auto found = std::find_if(entries.begin(), entries.end(),
                                    [&](const Entry& entry) { return entry.timeline == timeline; });
    return found == entries.end() ? nullptr : &*found;
  }

  void list_waits(const Queue& queue, Timelines& waits) {
    const Entry* own = find(queue.timeline);
    if (queue.chosen && own && own->ordered) return;
    for (const Entry& entry : entries) {
      const bool comes_first = queue.chosen ? entry.role == Entry::unnamed : entry.role != Entry::joined;
      if (comes_first && &entry != own) add_once(waits, entry.timeline);
    }
  }

  /// True if that outdates what another user has remembered.
  bool record(const Queue& queue) {
    Entry* own = find(queue.timeline);
    const bool was_unused = entries.empty();
    if (!own) own = &entries.emplace_back(Entry{queue.timeline, Entry::joined, false});
    const Entry::Role role = queue.chosen && own->role != Entry::unnamed ? Entry::named : Entry::unnamed;
    bool changed = std::exchange(own->role, role) != role;
    own->ordered = true;
    for (Entry& entry : entries) {
      if (queue.chosen || &entry == own) continue;
      changed |= std::exchange(entry.role, Entry::joined) != Entry::joined;
      entry.ordered = false;
    }
    return changed && !was_unused;
  }

  Address end = 0;
  std::size_t holders = 0;
  Borrowed borrowed = no;
  std::vector<Entry> entries;
};

/// Disjoint segments by their first address. Whoever changes it moves the timelines that it lets go to
/// `dropped`, and drops them after the lock: one may own a Python object.
class Table {
 public:
  using Map = std::map<Address, Segment>;

  template <class Visit>
  void for_each_over(Extent extent, Visit visit) {
    for (auto next = first_over(extent.begin); next != map_.end() && next->first < extent.end; ++next)
      visit(next->second);
  }
  bool has_any_over(Extent extent) {
    const auto first = first_over(extent.begin);
    return first != map_.end() && first->first < extent.end;
  }

  /// Cuts and adds segments until some cover exactly `extent`.
  void cover(Extent extent) {
    cut_at(extent.begin);
    cut_at(extent.end);
    auto next = map_.lower_bound(extent.begin);
    for (Address at = extent.begin; at < extent.end; at = (next++)->second.end) {
      if (next != map_.end() && next->first == at) continue;
      const Address end = next == map_.end() ? extent.end : std::min(next->first, extent.end);
      next = map_.emplace_hint(next, at, Segment{end, 0, Segment::no, {}});
    }
    segment_count = map_.size();
  }

  /// Erases the segments that nothing keeps, and joins equal neighbours.
  void tidy(Extent extent, Timelines& dropped) {
    auto next = first_over(extent.begin == 0 ? 0 : extent.begin - 1);
    Segment* previous = nullptr;
    while (next != map_.end() && next->first <= extent.end) {
      Segment& segment = next->second;
      if (segment.holders == 0 && segment.borrowed == Segment::no) {
        if (!segment.entries.empty()) ++detail::version;
        for (Entry& entry : segment.entries) dropped.push_back(std::move(entry.timeline));
        next = map_.erase(next);
      } else if (previous && previous->end == next->first && previous->holders == segment.holders &&
                 previous->borrowed == segment.borrowed && previous->entries == segment.entries) {
        previous->end = segment.end;
        next = map_.erase(next);
      } else {
        previous = &(next++)->second;
      }
    }
    segment_count = map_.size();
  }

  base::Mutex<base::Rank::aliases> mutex;
  static constexpr std::size_t first_sweep = 1024;
  std::size_t sweep_at = first_sweep;
  /// The end, at the last sweep, of the work on borrowed arrays. Empty while a thread sweeps.
  std::optional<std::vector<Ref<Fence>>> swept_work{std::in_place};

 private:
  Map::iterator first_over(Address address) {
    const auto next = map_.upper_bound(address);
    return next != map_.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
  }

  void cut_at(Address address) {
    const auto found = first_over(address);
    if (found == map_.end() || found->first >= address) return;
    map_.emplace_hint(std::next(found), address, found->second);
    found->second.end = address;
  }

  Map map_;
};

Table& table() {
  static auto& instance = *new Table;
  return instance;
}

constexpr Extent everything{0, UINTPTR_MAX};

/// Forgets the borrowed arrays that have not been used since the last sweep, if that work has run.
void sweep_borrowed(const std::vector<Ref<Fence>>& earlier) {
  Table& all = table();
  std::vector<Ref<Fence>> fences;
  Timelines timelines, dropped;
  try {
    const bool has_run = are_done(earlier);
    {
      const std::lock_guard lock(all.mutex);
      ++detail::version;
      all.for_each_over(everything, [&](Segment& segment) {
        if (segment.borrowed == Segment::no) return;
        const bool goes = has_run && segment.borrowed == Segment::before_the_last_sweep;
        segment.borrowed = goes ? Segment::no : Segment::before_the_last_sweep;
        if (goes) return;
        for (const Entry& entry : segment.entries) add_once(timelines, entry.timeline);
      });
      all.tidy(everything, dropped);
    }
    for (const auto& timeline : timelines) fences.push_back(timeline->mark());
  } catch (const DriverError&) {  // NOLINT(bugprone-empty-catch): that context's next wait raises it.
  }
  const std::lock_guard lock(all.mutex);
  all.sweep_at = std::max(Table::first_sweep, 2 * segment_count);
  all.swept_work = std::move(fences);
}

/// Long-lived memory meets many short-lived streams.
void forget_spent(Extent extent) {
  Timelines spent = timelines(extent, Work::all);
  spent.erase(std::remove_if(spent.begin(), spent.end(), [](const auto& one) { return !one->is_spent(); }),
              spent.end());
  const std::lock_guard lock(table().mutex);
  ++detail::version;
  table().for_each_over(extent, [&](Segment& segment) {
    auto& entries = segment.entries;
    const auto is_spent = [&](const Entry& entry) { return contains(spent, entry.timeline); };
    entries.erase(std::remove_if(entries.begin(), entries.end(), is_spent), entries.end());
  });
}

struct Chores {
  bool is_crowded = false;
  std::optional<std::vector<Ref<Fence>>> sweep;
};

/// With the lock held, once the queue has waited for all that it must.
Chores record(const Queue& queue, Extent extent, Keeper keeper) {
  Table& all = table();
  Chores chores;
  bool outdates = false;
  all.cover(extent);
  all.for_each_over(extent, [&](Segment& segment) {
    const std::size_t before = segment.entries.size();
    outdates |= segment.record(queue);
    if (keeper == Keeper::age) segment.borrowed = Segment::lately;
    const std::size_t count = segment.entries.size();
    constexpr std::size_t few = 8;
    chores.is_crowded |= count > before && count >= few && (count & (count - 1)) == 0;
  });
  if (outdates) ++detail::version;
  detail::remembered(extent) = {extent.begin, extent.end, detail::how(queue.timeline, queue.chosen, keeper),
                                detail::version};
  if (keeper == Keeper::age && segment_count >= all.sweep_at) std::swap(chores.sweep, all.swept_work);
  return chores;
}

}  // namespace

void hold(Extent extent) {
  const std::lock_guard lock(table().mutex);
  table().cover(extent);
  table().for_each_over(extent, [](Segment& segment) { ++segment.holders; });
}

void let_go(Extent extent) noexcept {
  Timelines dropped;
  const std::lock_guard lock(table().mutex);
  table().cover(extent);
  table().for_each_over(extent, [](Segment& segment) { --segment.holders; });
  table().tidy(extent, dropped);
}

void use(const Queue& queue, Extent extent, Keeper keeper) {
  if (extent.size() == 0 || is_in_order(extent, queue.timeline, queue.chosen, keeper)) return;
  Chores chores;
  // The waits are queued with the lock let go, so another thread may add work meanwhile.
  Timelines waits;
  for (std::size_t done = 0;;) {
    {
      const std::lock_guard lock(table().mutex);
      table().for_each_over(extent, [&](Segment& segment) { segment.list_waits(queue, waits); });
      if (done == waits.size()) {
        chores = record(queue, extent, keeper);
        break;
      }
    }
    const Blocking blocking;
    const Scope scope(*queue.context);
    for (; done < waits.size(); ++done) order_after(queue, *waits[done]);
  }
  if (chores.is_crowded) forget_spent(extent);
  if (chores.sweep) sweep_borrowed(*chores.sweep);
}

void add_earlier_work(Extent extent, const std::vector<Usage::Pending>& work) {
  const std::lock_guard lock(table().mutex);
  table().cover(extent);
  ++detail::version;
  table().for_each_over(extent, [&](Segment& segment) {
    for (Entry& entry : segment.entries) entry.ordered = false;
    for (const auto& [timeline, is_unnamed] : work) {
      Entry* entry = segment.find(timeline);
      if (!entry) entry = &segment.entries.emplace_back(Entry{timeline, Entry::joined, false});
      entry->role = std::max(entry->role, is_unnamed ? Entry::unnamed : Entry::named);
    }
  });
}

std::vector<Ref<Timeline>> timelines(Extent extent, Work work) {
  Timelines found;
  if (segment_count == 0 || extent.size() == 0) return found;
  const std::lock_guard lock(table().mutex);
  table().for_each_over(extent, [&](const Segment& segment) {
    for (const Entry& entry : segment.entries) {
      if (work == Work::all || entry.role != Entry::joined) add_once(found, entry.timeline);
    }
  });
  return found;
}

bool has_record(Extent extent) {
  if (segment_count == 0) return false;
  const std::lock_guard lock(table().mutex);
  return table().has_any_over(extent);
}

}  // namespace oro::aliases
