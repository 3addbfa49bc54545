// A pinned word that the default stream writes after a small copy. Watching it ends the wait sooner than the
// driver's own call does.
#pragma once

#include "context/context.hpp"

namespace oro {

class CompletionFlag final : public Attachment {
 public:
  explicit CompletionFlag(ContextImpl& /*context*/) {}

  /// Gives the context one, if that helps on its back end. Called in a Scope of it as the caller pins memory,
  /// since pinning may wait for the whole device and a copy must not.
  static void install(ContextImpl& entered);

  /// Whether the default stream's work so far was seen to end. It gives up soon: earlier work may be long,
  /// after a kernel's fault nothing is written, and another thread may have the flag.
  static bool sees_the_end(ContextImpl& entered);

 private:
  void release(ContextImpl& entered) override;
  bool is_written_soon() const;

  std::atomic<bool> was_tried_{false};
  std::atomic<bool> is_free_{false};  ///< Whoever clears it may use the rest.
  std::uint32_t writes_ = 0;
  Address on_host_ = 0, on_device_ = 0;
};

}  // namespace oro
