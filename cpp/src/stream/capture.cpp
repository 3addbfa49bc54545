#include "stream/capture.hpp"

#include <algorithm>

#include "stream/timeline.hpp"

namespace oro {

Capture::Capture() = default;
Capture::~Capture() = default;

void Capture::keep(Object& object, Usage* usage) {
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  Kept& kept = kept_[&object];
  kept.object = &object;
  if (usage && !std::exchange(kept.is_ordered, true)) usages_.emplace_back(&object, usage);
}

void Capture::before_launch(Object& object, Hook hook) {
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  Kept& kept = kept_[&object];
  kept.object = &object;
  if (std::find(kept.hooks.begin(), kept.hooks.end(), hook) != kept.hooks.end()) return;
  kept.hooks.push_back(hook);
  hooks_.emplace_back(&object, hook);
}

bool Capture::add_stream(Timeline& timeline) {
  const std::lock_guard lock(mutex_);
  if (ended_) return false;
  if (streams_.empty()) ++open_count;
  streams_.emplace_back(&timeline);
  return true;
}

void Capture::end() {
  std::vector<Ref<Timeline>> streams;
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
    streams.swap(streams_);
  }
  if (!streams.empty()) --open_count;
  for (const auto& timeline : streams) timeline->leave_capture();
}

}  // namespace oro
