#include "stream/capture.hpp"

#include "base/strings.hpp"
#include "base/undo.hpp"
#include "stream/timeline.hpp"

namespace oro {

Capture::Capture() = default;
Capture::~Capture() = default;

std::atomic<const Capture::Note*>& Capture::slot_for(Note note) {
  constexpr std::uintptr_t golden_ratio = 0x9e3779b97f4a7c15U;
  const std::uintptr_t hash =
      (as_address(note.first) * golden_ratio + as_address(note.second)) * golden_ratio;
  return recent_notes_[(hash >> 56) % recent_notes_.size()];
}

bool Capture::has_noted(Note note) {
  const Note* recent = slot_for(note).load(std::memory_order_acquire);
  return recent && *recent == note;
}

void Capture::remember(Note note) {
  slot_for(note).store(&*notes_.insert(note).first, std::memory_order_release);
}

void Capture::keep(Object& object, Usage* usage) {
  if (has_noted({&object, usage})) return;
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  Kept& kept = kept_[&object];
  kept.object = &object;
  if (usage && !std::exchange(kept.is_ordered, true)) usages_.emplace_back(&object, usage);
  remember({&object, usage});
}

void Capture::before_launch(Object& object, Hook hook) {
  const Note note{&object, reinterpret_cast<const void*>(hook)};
  if (has_noted(note)) return;
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  kept_[&object].object = &object;
  if (notes_.count(note) == 0) hooks_.emplace_back(&object, hook);
  remember(note);
}

void Capture::add_kernel(const std::string& name) {
  if (has_noted({&name, nullptr})) return;
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  kernels_.insert(name);
  remember({&name, nullptr});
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
