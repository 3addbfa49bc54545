#include "context/wait.hpp"

namespace oro {

void wait_for_stream(ContextImpl& entered, Handle stream) {
  entered.check(entered.driver.synchronize_stream(stream));
}

void wait_for_event(ContextImpl& entered, Handle event) {
  entered.check(entered.driver.synchronize_event(event));
}

void wait_for_context(ContextImpl& entered) { entered.check(entered.driver.synchronize_context()); }

void drain_context(ContextImpl& entered) { entered.check(entered.driver.drain_context()); }

}  // namespace oro
