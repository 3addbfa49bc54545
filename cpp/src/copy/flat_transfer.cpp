#include "copy/flat_transfer.hpp"

#include "context/completion_flag.hpp"
#include "context/wait.hpp"

namespace oro {

namespace {

/// Pinned memory is ours to keep, so the wait for its copy can be given up.
void wait_for_pinned(const Queue& queue, Allocation& pinned) try {
  if (!CompletionFlag::sees_the_end(*queue.context)) wait_for_stream(*queue.context, nullptr);
} catch (const host::Interrupted&) {
  pinned.use(queue, Access::read);
  throw;
}

}  // namespace

[[gnu::hot]] Status transfer_and_wait(const Queue& queue, const Transfer& transfer, Allocation* pinned) {
  // Above this, the time that the flag saves is lost in that of the copy.
  constexpr std::size_t most_bytes_by_flag = 1 << 20;
  const auto& [direction, device, host, size] = transfer;
  const bool up = direction == Direction::up;
  ContextImpl& context = *queue.context;
  Driver& driver = context.driver;
  const auto start = LaunchLog::now(context, nullptr);
  Status status;
  if (pinned && size <= most_bytes_by_flag && context.backend.traits.signals_sooner) {
    status = driver.copy(up ? device : host, up ? host : device, size, nullptr);
    if (status.ok()) wait_for_pinned(queue, *pinned);
  } else {
    // Once this copy is queued it must be waited for to its end, since the caller's memory may then go.
    poll_stream(context, nullptr);
    status = up ? driver.upload(device, host, size) : driver.download(host, device, size);
  }
  // An upload may return once the driver has its own copy of the bytes.
  if (status.ok() && !up) LaunchLog::forget(context, start);
  return status;
}

}  // namespace oro
