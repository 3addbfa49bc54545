// Our memory on its way to work that another library queues.
#include "memory/allocation.hpp"
#include "orochi_py/foreign.hpp"

namespace oro {

StreamRef stream_for(const Buffer& buffer) {
  const Timeline* home = memory_of(buffer).home;
  if (!home || !home->stream) return {};
  StreamRef stream(ForeignStream{as_address(home->stream), no_ordinal, {}});
  stream.is_implied = true;
  return stream;
}

void prepare(const Buffer& buffer, const StreamRef& stream) {
  Allocation& memory = memory_of(buffer);
  if (!memory.context) return;
  const Queue queue = queue_for(stream, memory);
  const Scope scope(*queue.context);
  memory.use(queue, memory.own_access);
}

void lend(const Buffer& buffer, std::optional<std::uintptr_t> consumer) {
  require_usable_process();
  Allocation& memory = memory_of(buffer);
  require_readable(memory);
  if (memory.own_access == Access::read && !buffer.is_read_only())
    throw std::invalid_argument(
        "the memory has become read-only since this view was made: export a new view");
  memory.note_alias();
  if (!memory.context || memory.context->backend.traits.runs_on_host) return memory.wait_on_host();
  ContextImpl& context = *memory.context;
  const Scope scope(context);
  if (!consumer) {
    memory.escaped = true;
    return;
  }
  Queue queue = Queue::of(ForeignStream{*consumer, no_ordinal, {}}, &context);
  const Entered entered(*queue.context);
  // A stream that we know only by its handle cannot be followed: its library may destroy it at any time.
  if (!queue.borrow) {
    queue.chosen = false;
    return memory.use(queue, buffer.is_read_only() ? Access::read : Access::read_write);
  }
  memory.escaped = true;
  for (const auto& timeline : memory.timelines()) order_after(queue, *timeline);
}

void host::note_alias(const Buffer& buffer) { memory_of(buffer).note_alias(); }

}  // namespace oro
