#include "stream/launched.hpp"

#include "context/wait.hpp"

namespace oro {

void note_rare_launch(ContextImpl& entered, Handle stream, Timeline* timeline, const std::string& name) {
  const Blocking blocking;
  if (const auto capture = timeline ? timeline->capture() : nullptr) return capture->add_kernel(name);
  const Relaxed relaxed(entered);
  if (entered.is_capturing(stream)) return;
  entered.attached<LaunchLog>().add(stream, name);
  wait_for_stream(entered, stream);
}

}  // namespace oro
