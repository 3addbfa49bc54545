#include "memory/foreign/foreign.hpp"
#include "context/wait.hpp"
#include "orochi_py/foreign.hpp"
#include "runtime/held.hpp"

namespace oro {
namespace {

/// Keeps the owner until our work on the memory has run, without making anyone wait for that.
class ForeignAllocation final : public Allocation {
 public:
  ForeignAllocation(ForeignPlace place, Extent extent, Owner owner)
      : Allocation(std::move(place.context), place.kind, extent, std::move(place.ready_on)),
        owner_(std::move(owner)) {
    set(may_have_aliases);
    device_offset = place.device_offset;
    if (place.home) settle_on(*place.home);
    rejoin_ = place.rejoin && home;
  }

  const Owner* owner() const override { return &owner_; }
  bool shares_owner() const override { return owner_.use_count() > 1; }

 private:
  void settle_on(const Queue& queue) {
    home_keeper_ = queue.timeline->is_ours ? Ref<Object>(queue.timeline->own_stream().get()) : queue.borrow;
    if (home_keeper_ || !queue.timeline->is_ours) home = queue.timeline;
  }

  bool dispose() noexcept override {
    const Ref<Object> keeper = std::move(home_keeper_);
    try {
      if (was_used.exchange(false)) mark_last_work();
      while (!last_work_.empty() && last_work_.back()->seems_done()) last_work_.pop_back();
      return last_work_.empty();
    } catch (const std::exception&) {
      // The streams cannot be asked, as after a kernel's fault. This waits for whatever can still run.
      if (context) drain_quietly();
      return true;
    }
  }

  void mark_last_work() {
    const auto used = usage.timelines();
    for (const auto& timeline : used) {
      if (auto fence = timeline->mark()) last_work_.push_back(std::move(fence));
    }
    if (!rejoin_) return;
    const Queue queue = queue_for({}, *this);
    const Scope scope(*queue.context);
    for (const auto& timeline : used) order_after(queue, *timeline);
  }

  void drain_quietly() noexcept {
    try {
      const base::CallerScope nobody(base::Caller::absent);
      const Scope scope(*context);
      drain_context(*context);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then nothing runs there any more.
    }
  }

  const Owner owner_;
  Ref<Object> home_keeper_;  ///< Keeps the handle of `home` valid.
  bool rejoin_ = false;
  std::vector<Ref<Fence>> last_work_;
};

/// The same for an array that is only borrowed. It may go long after its work, when no fence is needed.
class Keeper final : public Allocation {
 public:
  explicit Keeper(Owner owner) : Allocation({}, MemoryKind::unregistered), owner_(std::move(owner)) {}

 private:
  bool dispose() noexcept override {
    try {
      if (was_used.exchange(false)) {
        for (const auto& timeline : usage.timelines())
          last_work_.push_back(timeline->mark(Timeline::unless_idle));
      }
      return are_done(last_work_);
    } catch (const std::exception&) {
      return true;  // A fault has ended all work there.
    }
  }

  const Owner owner_;
  std::vector<Ref<Fence>> last_work_;
};

}  // namespace

Buffer foreign_view(ForeignPlace place, Layout layout, bool read_only, Owner owner) {
  Buffer buffer = BufferAccess::make({}, std::move(layout), read_only);
  if (buffer.address() == 0 && buffer.nbytes() != 0) {
    throw InvalidPointerError("the array's address is null, though it has elements");
  }
  retry_postponed(Sweep::until_one_is_busy);
  const Extent extent = extent_of(layout_of(buffer));
  BufferAccess::set_memory(buffer, new ForeignAllocation(std::move(place), extent, std::move(owner)));
  return buffer;
}

void host::drop_later(Owner owner) { postpone(new Held(std::move(owner))); }

bool host::any_capture_is_open() { return Capture::any_is_open(); }

Ref<Object> host::make_keeper(Owner owner) {
  retry_postponed(Sweep::until_one_is_busy);
  return new Keeper(std::move(owner));
}

}  // namespace oro
