#include "memory/foreign/foreign.hpp"
#include "base/mutex.hpp"

#include <algorithm>
#include <list>
#include <map>

namespace oro {
namespace {

struct Held {
  Extent extent;
  std::vector<Ref<Timeline>> timelines;
  Ref<Timeline> unnamed;  ///< Where the operations that named no stream went, if there were any.
};

struct HeldList {
  base::Mutex<base::Rank::foreign_held> mutex;
  std::list<Held> entries;
};

HeldList& held() {
  static auto& list = *new HeldList;
  return list;
}

/// The views of device memory that are in use, by address, so that those which overlap learn of each other's
/// work.
class LiveViews {
 public:
  struct View {
    Extent extent;
    Allocation* memory;
  };
  using Place = std::multimap<Address, View>::iterator;

  Place add(View view) {
    const std::lock_guard lock(mutex_);
    widest_ = std::max(views_.empty() ? 0 : widest_, view.extent.size());
    return views_.emplace(view.extent.begin, view);
  }
  void remove(Place place) {
    const std::lock_guard lock(mutex_);
    views_.erase(place);
  }
  std::vector<Ref<Allocation>> overlapping(Extent extent) {
    std::vector<Ref<Allocation>> found;
    const std::lock_guard lock(mutex_);
    auto next = views_.lower_bound(extent.begin - std::min<Address>(extent.begin, widest_));
    for (; next != views_.end() && next->first < extent.end; ++next) {
      if (!next->second.extent.overlaps(extent)) continue;
      if (auto memory = ObjectAccess::try_retain(next->second.memory)) found.push_back(std::move(memory));
    }
    return found;
  }

 private:
  base::Mutex<base::Rank::foreign_views> mutex_;
  std::multimap<Address, View> views_;
  std::size_t widest_ = 0;
};

LiveViews& live_views() {
  static auto& views = *new LiveViews;
  return views;
}

void add_once(std::vector<Ref<Timeline>>& timelines, const Ref<Timeline>& timeline) {
  if (std::find(timelines.begin(), timelines.end(), timeline) == timelines.end())
    timelines.push_back(timeline);
}

/// Keeps the owner until our work on the memory has run, without making anyone wait for that.
struct ForeignAllocation final : Allocation {
  ForeignAllocation(ForeignPlace place, Owner owner)
      : Allocation(std::move(place.context), place.kind, std::move(place.ready_on)), owner(std::move(owner)) {
    device_offset = place.device_offset;
    if (place.home) settle_on(*place.home);
    rejoin = place.rejoin && home;
  }

  void cover(const Layout& layout) {
    extent = extent_of(layout);
    if (context) {
      for (const auto& other : live_views().overlapping(extent)) {
        if (!other->was_used) continue;
        for (const auto& timeline : other->usage.timelines()) usage.inherit(timeline);
      }
      listed = live_views().add({extent, this});
    }
    if (held_foreign_count.load(std::memory_order_relaxed) == 0) return;
    retry_postponed(Sweep::until_one_is_busy);
    for (const auto& timeline : timelines_holding(extent)) usage.inherit(timeline);
  }

  void settle_on(const Queue& queue) {
    home_keeper = queue.timeline->is_ours ? Ref<Object>(queue.timeline->own_stream().get()) : queue.loan;
    if (home_keeper || !queue.timeline->is_ours) home = queue.timeline;
  }

  bool dispose() noexcept override {
    const Ref<Object> keeper = std::move(home_keeper);
    if (const auto place = std::exchange(listed, std::nullopt)) live_views().remove(*place);
    try {
      if (!entry) return !was_used || begin_holding();
      if (!work_is_done()) return false;
    } catch (const std::exception&) {
      // The streams cannot be asked, as after a kernel's fault. This waits for whatever can still run.
      if (context) drain_quietly();
    }
    end_holding();
    return true;
  }

  bool begin_holding() {
    Held record{extent, usage.timelines(), {}};
    record.unnamed = unnamed_among(record.timelines);
    for (const auto& timeline : record.timelines) {
      if (auto fence = timeline->mark()) fences.push_back(std::move(fence));
    }
    if (rejoin) hold_back_home(record.timelines);
    if (work_is_done()) return true;
    for (const auto& other : live_views().overlapping(extent)) {
      for (const auto& timeline : record.timelines) other->usage.inherit(timeline);
    }
    const std::lock_guard lock(held().mutex);
    entry = held().entries.insert(held().entries.end(), std::move(record));
    ++held_foreign_count;
    return false;
  }

  Ref<Timeline> unnamed_among(const std::vector<Ref<Timeline>>& timelines) const {
    if (home) return rejoin ? home : nullptr;
    if (!context) return nullptr;
    const auto found = std::find(timelines.begin(), timelines.end(), &Timeline::of_default_stream(*context));
    return found == timelines.end() ? nullptr : *found;
  }

  void end_holding() {
    if (!entry) return;
    std::list<Held> finished;
    const std::lock_guard lock(held().mutex);
    finished.splice(finished.end(), held().entries, *entry);
    --held_foreign_count;
  }

  void hold_back_home(const std::vector<Ref<Timeline>>& timelines) {
    const Queue queue = queue_for({}, *this);
    const Scope scope(*queue.context);
    for (const auto& timeline : timelines) order_after(queue, *timeline);
  }

  bool work_is_done() {
    while (!fences.empty() && fences.back()->done()) fences.pop_back();
    return fences.empty();
  }

  void drain_quietly() noexcept {
    try {
      const Scope scope(*context);
      static_cast<void>(context->driver.drain_context());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then nothing runs there any more.
    }
  }

  const Owner owner;
  Ref<Object> home_keeper;  ///< A loan of the other library's stream, or our Stream if it works on that.
  bool rejoin = false;
  Extent extent;
  std::vector<Ref<Fence>> fences;
  std::optional<LiveViews::Place> listed;
  std::optional<std::list<Held>::iterator> entry;
};

}  // namespace

std::atomic<std::size_t> held_foreign_count{0};

std::vector<Ref<Timeline>> timelines_holding(Extent extent, HeldWork work) {
  std::vector<Ref<Timeline>> found;
  const std::lock_guard lock(held().mutex);
  for (const Held& record : held().entries) {
    if (!record.extent.overlaps(extent)) continue;
    if (work == HeldWork::all) {
      for (const auto& timeline : record.timelines) add_once(found, timeline);
    } else if (record.unnamed) {
      add_once(found, record.unnamed);
    }
  }
  return found;
}

Buffer foreign_view(ForeignPlace place, Layout layout, bool read_only, Owner owner) {
  const Ref<ForeignAllocation> memory = new ForeignAllocation(std::move(place), std::move(owner));
  Buffer buffer = BufferAccess::make(memory, std::move(layout), read_only);
  if (buffer.address() == 0 && buffer.nbytes() != 0) {
    throw InvalidPointerError("the array's address is null, though it has elements");
  }
  memory->cover(layout_of(buffer));
  return buffer;
}

}  // namespace oro
