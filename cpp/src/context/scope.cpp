#include "context/scope.hpp"

namespace oro {

void ContextSwitch::previous_is_dead(Status status) {
  if (status.code != code::context_is_destroyed) backend_.fail(status, "");
  previous_.id = UINT64_MAX;
  // Being current is all that keeps a destroyed context's handle valid, so it cannot be set again. A
  // primary context that was reset keeps its handle.
  if (!backend_.registry.is_primary(previous_.handle)) previous_.handle = nullptr;
}

void ContextSwitch::switch_to(Handle context) {
  backend_.check(backend_.driver->set_current_context(context));
  switched_ = true;
}

void ContextSwitch::enter_other(ContextImpl& context) {
  // Asked first: the driver answers for the id of a destroyed context, but may crash if one is set.
  if (context.ask_if_lost()) context.refuse_lost();
  switch_to(context.identity.handle);
}

void ContextSwitch::restore_current(BackendImpl& backend, Handle previous) noexcept {
  // A second try, because the caller would otherwise go on in the wrong context.
  if (backend.driver->set_current_context(previous).ok()) return;
  Status status = backend.driver->set_current_context(previous);
  // A driver may refuse a primary context that has been reset. Ours must not stay current in its place.
  if (status.code == code::context_is_destroyed) status = backend.driver->set_current_context(nullptr);
  if (status.ok() || status.code == code::deinitialized) return;
  warn(host::Warning::release, text("could not restore the thread's context: ", status.call, " failed with ",
                                    backend.driver->error_name(status.code)));
}

void report_failed_release(const ContextImpl& context, const char* what) noexcept {
  try {
    throw;
  } catch (const ContextLostError&) {
    return;
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const DriverError*>(&error);
    if (failure && context.is_to_be_expected(*failure)) return;
    warn(host::Warning::release, text("could not free ", what, " in ", context, ": ", error.what()));
  }
}

}  // namespace oro
