#include "stream/launched.hpp"

#include "context/wait.hpp"

namespace oro {

void note_rare_launch(ContextImpl& entered, Handle stream, Timeline* timeline, const std::string& name) {
  if (Capture* capture = timeline ? timeline->capture_under_pass() : nullptr)
    return capture->add_kernel(name);
  const Blocking blocking;
  const Relaxed relaxed(entered);
  if (entered.is_capturing(stream)) return;
  entered.attached<LaunchLog>().add(stream, name);
  wait_for_stream(entered, stream);
}

}  // namespace oro
