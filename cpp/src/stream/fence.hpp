// An event of the core's own.
#pragma once

#include <algorithm>
#include "context/launch_log.hpp"
#include "context/scope.hpp"

namespace oro {

/// A point in a stream's work.
class Fence final : public Object {
 public:
  /// In a Scope of `context`. No capture may be able to begin on `stream` meanwhile: see Timeline::mark.
  Fence(ContextImpl& context, Handle stream);

  bool done();
  /// The same for the core's own housekeeping, whose questions the check of streams must not take for waits.
  bool seems_done();
  void wait_on_host();
  /// Makes `stream`, of the current context `context`, wait for this point.
  void hold_back(ContextImpl& context, Handle stream);

 private:
  bool dispose() noexcept override;

  WeakContext context_;
  const LaunchLog::Point recorded_at_;
  Handle event_ = nullptr;
};

/// A null fence stands for no work.
template <class Fences>
bool are_done(const Fences& fences) {
  return std::all_of(fences.begin(), fences.end(),
                     [](const auto& fence) { return !fence || fence->seems_done(); });
}

/// A new event at the end of `stream`, which the caller must destroy.
Handle record_new_event(ContextImpl& entered, Handle stream);

/// Runs `call` in the context, unless that has gone: then so has its work, and the answer is `if_gone`.
template <class Result, class Call>
Result unless_gone(const WeakContext& context, Result if_gone, Call&& call) {
  const Lease lease = context.lock();
  if (!lease) return if_gone;
  try {
    const Scope scope(*lease);
    return call(*lease);
  } catch (const ContextLostError&) {
    if (!lease->ask_if_lost()) throw;
    return if_gone;
  }
}

}  // namespace oro
