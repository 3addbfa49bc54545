#include "copy/flat_transfer.hpp"

#include "context/completion_flag.hpp"
#include "context/wait.hpp"

namespace oro {

[[gnu::hot]] Status transfer_and_wait(ContextImpl& context, const Transfer& transfer, bool is_pinned) {
  // Above this, the time that the flag saves is lost in that of the copy.
  constexpr std::size_t most_bytes_by_flag = 1 << 20;
  const auto& [direction, device, host, size] = transfer;
  const bool up = direction == Direction::up;
  Driver& driver = context.driver;
  // Once the copy is queued it must be waited for to its end, since the caller's memory may then go.
  poll_stream(context, nullptr);
  const auto start = LaunchLog::now(context, nullptr);
  Status status;
  if (is_pinned && size <= most_bytes_by_flag && context.backend.traits.signals_sooner) {
    status = driver.copy(up ? device : host, up ? host : device, size, nullptr);
    if (status.ok() && !CompletionFlag::sees_the_end(context)) status = driver.synchronize_stream(nullptr);
  } else {
    status = up ? driver.upload(device, host, size) : driver.download(host, device, size);
  }
  // An upload may return once the driver has its own copy of the bytes.
  if (status.ok() && !up) LaunchLog::forget(context, start);
  return status;
}

}  // namespace oro
