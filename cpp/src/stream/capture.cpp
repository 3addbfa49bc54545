#include "stream/capture.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "base/undo.hpp"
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

void Capture::add_kernel(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!ended_) kernels_.insert(name);
}

void Capture::add_stream(Timeline& timeline) {
  const std::lock_guard lock(mutex_);
  if (streams_.empty()) ++open_count;
  streams_.emplace_back(&timeline);
}

std::vector<Ref<Timeline>> Capture::streams() {
  const std::lock_guard lock(mutex_);
  return streams_;
}

void Capture::end(const std::function<void()>& end_in_driver) {
  // A stream joins under a pass of one that is in already, so none can while all their gates are closed.
  for (;;) {
    const auto known = streams();
    std::vector<CaptureGate*> gates;
    gates.reserve(known.size());
    for (const auto& timeline : known) gates.push_back(&timeline->gate);
    const CaptureGate::Closed closed(std::move(gates));
    if (streams().size() != known.size()) continue;
    const Undo ended([&] { let_streams_go(); });
    return end_in_driver();
  }
}

void Capture::let_streams_go() {
  std::vector<Ref<Timeline>> streams;
  {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(ended_, true) && !kernels_.empty())
      title_ = "a graph of [" + backends::joined(kernels_) + "]";
    streams.swap(streams_);
  }
  if (!streams.empty()) --open_count;
  for (const auto& timeline : streams) timeline->leave_capture();
}

}  // namespace oro
