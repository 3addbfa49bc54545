#include "stream/usage.hpp"

#include <algorithm>

namespace oro {

void order_after(const Queue& queue, Timeline& earlier) {
  if (&earlier == queue.timeline) return;
  const auto fence = earlier.mark();
  if (!fence) return;
  // A stream that someone is capturing may not wait for work outside the capture, so the host does.
  if (queue.is_being_captured()) return fence->wait_on_host();
  fence->hold_back(*queue.context, queue.stream);
}

void Usage::use_slowly(const Queue& queue, Object& owner) {
  if (Capture* capture = queue.timeline->capture_under_pass()) return capture->keep(owner, this);
  const Blocking blocking;
  wait_for_other_backends(queue);
  const base::CallerScope uninterrupted(base::Caller::locked);
  // A timeline may own a Python object, so the last reference to one goes only after the lock.
  std::vector<Ref<Timeline>> dropped;
  const std::lock_guard lock(mutex_);
  if (queue.chosen) {
    use_chosen(queue, dropped);
  } else {
    use_after_all(queue, dropped);
  }
}

// Only the host can wait for those. Here that can be interrupted, and under the mutex it is then brief.
void Usage::wait_for_other_backends(const Queue& queue) {
  const BackendList used = backends_in_use();
  if (std::count_if(used.begin(), used.end(), [](const BackendImpl* one) { return one; }) == 1) return;
  for (const Pending& work : pending()) {
    const bool is_foreign = &work.timeline->context.backend != &queue.context->backend;
    if (is_foreign && !queue.chosen) work.timeline->wait_on_host();
  }
}

void Usage::use_chosen(const Queue& queue, std::vector<Ref<Timeline>>& dropped) {
  if (ready_on_ != queue.timeline) {
    Other& other = entry_for(queue.timeline, dropped);
    if (!other.ordered && ready_on_) order_after(queue, *ready_on_);
    other.ordered = other.ahead = true;
    sole_ = nullptr;
  }
  recent_.store(queue.timeline, std::memory_order_release);
}

void Usage::use_after_all(const Queue& queue, std::vector<Ref<Timeline>>& dropped) {
  // First, so that an operation which is not seen below announces itself again.
  sole_ = recent_ = nullptr;
  std::vector<Timeline*> still_queueing;
  const auto wait_for = [&](Timeline& earlier) {
    // Another thread may have announced work there and not yet queued it, which this wait then misses.
    if (&earlier != queue.timeline && earlier.gate.has_passes()) still_queueing.push_back(&earlier);
    order_after(queue, earlier);
  };
  if (ready_on_) wait_for(*ready_on_);
  for (const Other& other : others_) {
    if (other.ahead) wait_for(*other.timeline);
  }
  if (ready_on_ && ready_on_ != queue.timeline) entry_for(ready_on_, dropped);
  for (Other& other : others_) {
    other.ordered = false;
    other.ahead = std::count(still_queueing.begin(), still_queueing.end(), other.timeline) != 0;
  }
  dropped.push_back(std::exchange(ready_on_, queue.timeline));
  if (still_queueing.empty()) sole_.store(queue.timeline, std::memory_order_release);
}

Usage::Other& Usage::entry_for(Timeline* timeline, std::vector<Ref<Timeline>>& dropped) {
  const auto found = std::find_if(others_.begin(), others_.end(),
                                  [&](const Other& other) { return other.timeline == timeline; });
  if (found != others_.end()) return *found;
  // Long-lived memory meets many short-lived streams. Forget the spent ones before the list grows.
  constexpr std::size_t few = 4;
  if (others_.size() >= few && others_.size() == others_.capacity()) {
    recent_ = nullptr;
    const auto spent = std::partition(others_.begin(), others_.end(),
                                      [](const Other& other) { return !other.timeline->is_spent(); });
    for (auto other = spent; other != others_.end(); ++other) dropped.push_back(std::move(other->timeline));
    others_.erase(spent, others_.end());
  }
  return others_.emplace_back(Other{timeline, false, false});
}

void Usage::inherit(const Ref<Timeline>& timeline) {
  std::vector<Ref<Timeline>> dropped;
  const std::lock_guard lock(mutex_);
  if (timeline == ready_on_) return;
  entry_for(timeline, dropped).ahead = true;
  sole_ = nullptr;
}

bool Usage::is_idle() {
  const std::lock_guard lock(mutex_);
  return !ready_on_ && others_.empty();
}

std::vector<Usage::Pending> Usage::pending() {
  std::vector<Pending> found;
  const std::lock_guard lock(mutex_);
  if (ready_on_) found.push_back({ready_on_, true});
  for (const Other& other : others_) {
    if (other.ahead) found.push_back({other.timeline, false});
  }
  return found;
}

void Usage::wait_on_host() {
  const Blocking blocking;
  for (const Pending& work : pending()) work.timeline->wait_on_host();
}

std::vector<Ref<Timeline>> Usage::timelines() {
  std::vector<Ref<Timeline>> all;
  const std::lock_guard lock(mutex_);
  if (ready_on_) all.push_back(ready_on_);
  for (const Other& other : others_) {
    if (other.timeline != ready_on_) all.push_back(other.timeline);
  }
  return all;
}

bool Usage::is_being_captured() {
  const auto all = timelines();
  return std::any_of(all.begin(), all.end(),
                     [](const auto& timeline) { return timeline->is_being_captured(); });
}

}  // namespace oro
