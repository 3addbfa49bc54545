// How work reaches a stream: it runs at once, unless the stream is being captured.
#pragma once

#include <functional>

#include "cpu/check/settings.hpp"
#include "cpu/check/stream_order.hpp"
#include "cpu/context.hpp"

namespace oro::backends::cpu {

/// Runs in the context of the stream that it, or its graph, is launched on.
using Operation = std::function<void(Context&)>;

/// Adds the result of `make` to the stream's capture and sets `recorded`, if there is a capture.
Status record_if_capturing(Handle stream, const char* call, const std::function<Operation()>& make,
                           bool& recorded);

/// Runs it so that the check of streams knows whose work it is.
[[gnu::cold]] void run_in_turn(Handle stream, Context& context, const Operation& operation);

/// Calls `run` now, or records what `keep` gives: the same work, owning all that it needs.
template <class Run, class Keep>
Status submit(Handle stream, const char* call, const Run& run, const Keep& keep) {
  return in_context(call, [&](Context& context) {
    bool recorded = false;
    const Status status = record_if_capturing(stream, call, std::cref(keep), recorded);
    if (!status.ok() || recorded) return status;
    check::is_on(check::Kind::streams) ? run_in_turn(stream, context, std::cref(run)) : run(context);
    return status;
  });
}

template <class Run>
Status submit(Handle stream, const char* call, const Run& run) {
  return submit(stream, call, run, [&] { return Operation(run); });
}

}  // namespace oro::backends::cpu
