// The work on an allocation, through itself and through its aliases.
#include "memory/allocation.hpp"

#include <algorithm>

#include "base/undo.hpp"
#include "context/wait.hpp"
#include "memory/registered_ranges.hpp"
#include "memory/tally.hpp"

namespace oro {
namespace {

template <Access needs>
void admit_graph(Object& memory, const Queue& queue) {
  static_cast<Allocation&>(memory).admit(queue, needs);
}

}  // namespace

Allocation::~Allocation() {
  if (has(holds_record)) aliases::let_go(extent);
  if (tallied_ != Tallied::no) add_to_tally(-static_cast<std::int64_t>(extent.size()));
}

void Allocation::tally(Tallied how) {
  tallied_ = how;
  add_to_tally(static_cast<std::int64_t>(extent.size()));
}

void Allocation::add_to_tally(std::int64_t bytes) {
  auto& counts = context->attached<MemoryTally>();
  counts.add_used(bytes);
  if (tallied_ == Tallied::as_used_and_reserved) counts.add_reserved(bytes);
}

void Allocation::admit(const Queue& queue, Access needs) {
  if (Capture* capture = queue.timeline->capture_under_pass()) {
    const bool writes = needs == Access::read_write && own_access == Access::read_write;
    capture->before_launch(*this, writes ? admit_graph<Access::read_write> : admit_graph<Access::read>);
    // The graph reaches a host array through its registration, which must not end before the graph does.
    if (has(may_have_aliases) && kind != MemoryKind::device) {
      for (const auto& registration : registered_ranges::over(extent)) capture->keep(*registration);
    }
    return;
  }
  if (has(may_be_denied)) claim_access(queue, needs);
  if (!has(may_have_aliases)) return;
  hold_record();
  aliases::use(queue, extent, aliases::Keeper::holder);
}

void Allocation::hold_record() {
  if (has(holds_record)) return;
  aliases::hold(extent);
  if ((flags_.fetch_or(holds_record) & holds_record) != 0) aliases::let_go(extent);
}

void Allocation::note_alias() {
  was_shown.store(true, std::memory_order_relaxed);
  if (context && context->backend.traits.checks_kernels)
    context->driver.note_exposed(extent.begin, extent.size());
  if (extent.size() == 0 || (flags_.fetch_or(may_have_aliases) & may_have_aliases) != 0) return;
  hold_record();
  if (was_used) aliases::add_earlier_work(extent, usage.pending());
}

std::vector<Ref<Timeline>> Allocation::timelines() {
  auto all = usage.timelines();
  if (!has(may_have_aliases)) return all;
  for (auto& timeline : aliases::timelines(extent, aliases::Work::all)) {
    if (std::find(all.begin(), all.end(), timeline) == all.end()) all.push_back(std::move(timeline));
  }
  return all;
}

void Allocation::wait_on_host() {
  if (context && context->is_lost()) context->refuse_lost();
  usage.wait_on_host();
  // Where the host and the device cannot use managed memory at once, any running kernel bars the host from
  // it.
  if (kind == MemoryKind::managed && !context->device.supports(Feature::managed_advice) &&
      !context->backend.traits.runs_on_host) {
    const Blocking blocking;
    const Scope scope(*context);
    drain_context(*context);
  }
  if (!has(may_have_aliases)) return;
  const auto others = aliases::timelines(extent, aliases::Work::pending);
  if (others.empty()) return;
  const Blocking blocking;
  for (const auto& timeline : others) timeline->wait_on_host();
}

void Allocation::prepare_for_free() {
  if (has(may_have_aliases)) {
    for (const auto& timeline : aliases::timelines(extent, aliases::Work::all)) usage.inherit(timeline);
  }
  if (!escaped || usage.is_being_captured()) return;
  drain_context(*context);
  escaped = false;
}

}  // namespace oro
