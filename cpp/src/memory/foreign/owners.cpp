// What a host's cycle collector must know before it may take the owner of some memory.
#include <map>

#include "memory/allocation.hpp"
#include "orochi_py/foreign.hpp"

namespace oro::host {
namespace {

using Clock = std::chrono::steady_clock;

/// A new event takes a moment to pass even on an idle stream.
bool has_run_by(Clock::time_point deadline, Timeline& timeline) try {
  const auto fence = timeline.mark();
  while (fence && !fence->seems_done()) {
    if (Clock::now() > deadline) return false;
  }
  return true;
} catch (const DriverError&) {
  return true;  // A fault has ended all work there.
}

}  // namespace

const Owner* owner_of(const Object& memory) { return static_cast<const Allocation&>(memory).owner(); }

bool is_held_only_by(const Object& memory, std::uint32_t references) {
  return ObjectAccess::references(memory) == references &&
         !static_cast<const Allocation&>(memory).shares_owner();
}

std::vector<bool> which_are_idle(const std::vector<Object*>& memories) {
  std::vector<bool> answers(memories.size());
  if (in_host_callback()) return answers;
  const base::CallerScope nobody(base::Caller::absent);
  const auto deadline = Clock::now() + std::chrono::milliseconds(1);
  std::map<Timeline*, std::pair<Ref<Timeline>, bool>> asked;
  const auto has_run = [&](const Ref<Timeline>& timeline) {
    const auto [entry, is_new] = asked.try_emplace(timeline, timeline, false);
    if (is_new) entry->second.second = has_run_by(deadline, *timeline);
    return entry->second.second;
  };
  for (std::size_t i = 0; i < memories.size(); ++i) {
    auto& memory = static_cast<Allocation&>(*memories[i]);
    const auto timelines = memory.was_used ? memory.usage.timelines() : std::vector<Ref<Timeline>>();
    answers[i] = std::all_of(timelines.begin(), timelines.end(), has_run);
  }
  return answers;
}

}  // namespace oro::host
