// What is current on a thread. The driver is the truth; we only keep alive what we made current.
#include <algorithm>

#include "context/scope.hpp"

namespace oro {
namespace {

/// What `leave` must put back.
struct Frame {
  Lease entered;
  backends::ContextIdentity previous;
  Lease previously_held;
  BackendImpl* previous_backend;
};

struct ThreadContexts {
  std::array<Lease, backends::catalog.size()> held;
  std::vector<Frame> frames;
};

// Kept apart from the rest so that reading it runs no constructor.
thread_local BackendImpl* last_backend = nullptr;
thread_local ThreadContexts thread_contexts;

Frame switch_to(Context& context) {
  require_usable_process();
  Lease lease = Lease::open(context);
  ContextSwitch change(lease->backend);
  change.enter(*lease);
  change.keep();
  Lease previously_held = std::exchange(thread_contexts.held[lease->backend.index], lease);
  BackendImpl* previous_backend = std::exchange(last_backend, &lease->backend);
  return {std::move(lease), change.previous(), std::move(previously_held), previous_backend};
}

/// Its owner may have destroyed the earlier context since, and setting that one can crash the driver.
Handle restorable(BackendImpl& backend, backends::ContextIdentity previous) {
  if (!previous.handle || backend.registry.is_primary(previous.handle)) return previous.handle;
  bool gone = false;
  static_cast<void>(backend.ask_if_gone(previous, gone));
  return gone ? nullptr : previous.handle;
}

}  // namespace

void Context::make_current() { switch_to(*this); }

void Context::enter() {
  auto& frames = thread_contexts.frames;
  frames.reserve(frames.size() + 1);
  frames.push_back(switch_to(*this));
}

void Context::leave() {
  if (host::is_abandoned() && alarms != 0) return;
  auto& frames = thread_contexts.frames;
  const auto found = std::find_if(frames.rbegin(), frames.rend(),
                                  [&](const Frame& frame) { return frame.entered.get() == this; });
  if (found == frames.rend()) {
    throw std::invalid_argument(text(impl(*this), " was not entered on this thread"));
  }
  Frame frame = std::move(*found);
  const auto later = frames.erase(std::next(found).base());
  if (later != frames.end()) later->previous_backend = frame.previous_backend;
  if (later == frames.end()) last_backend = frame.previous_backend;

  // Generators and coroutines leave out of order. The scope that came next then inherits what to restore.
  BackendImpl& backend = impl(*this).backend;
  const auto next = std::find_if(later, frames.end(),
                                 [&](const Frame& other) { return &other.entered->backend == &backend; });
  if (next != frames.end()) {
    next->previous = frame.previous;
    std::swap(next->previously_held, frame.previously_held);
    return;
  }
  ContextSwitch::restore_current(backend, restorable(backend, frame.previous));
  std::swap(thread_contexts.held[backend.index], frame.previously_held);
}

BackendImpl& working_backend() { return last_backend ? *last_backend : impl(backend()); }

Ref<Context> current_context(Backend* backend) {
  require_usable_process();
  return (backend ? impl(*backend) : working_backend()).registry.current();
}

Lease working_context(Context* given) {
  require_usable_process();
  if (given) return Lease::open(*given);
  if (const auto current = working_backend().registry.current()) return Lease::open(*current);
  return Lease::open(*device().primary_context());
}

DeviceImpl& working_device() {
  const auto current = current_context();
  return impl(current ? current->device() : device());
}

Lease context_on(DeviceImpl& device) {
  require_usable_process();
  const auto current = device.backend.registry.current();
  return Lease::open(current && &current->device == &device ? *current
                                                            : device.backend.registry.primary(device));
}

}  // namespace oro
