// The stack that kernels run on, one for each host thread, and the way out of a kernel that crashes or is
// interrupted.
//
// Every thread of a block runs on this one guarded stack. When one has to wait, the few hundred bytes that
// it has in use are copied away, and back when it resumes: that copy is its fiber. So a block of 1,024
// waiting threads costs no mapping, and, as on a GPU, no thread can reach another's local variables.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "base/signals.hpp"
#include "cpu/image.hpp"

extern "C" __attribute__((visibility("hidden"))) void orochi_switch_stacks(void** save, void* resume);

namespace oro::backends::cpu {

class KernelStack {
 public:
  using Fiber = std::vector<char>;

  /// For use by the thread that makes it. Throws std::bad_alloc.
  explicit KernelStack(abi::Block& block);
  KernelStack(const KernelStack&) = delete;
  KernelStack& operator=(const KernelStack&) = delete;
  ~KernelStack();

  /// Both run kernel code until it makes a request, or give false if a signal ended it.
  /// They are inline since, after a switch, the processor mispredicts every return.
  bool start(void (*run)(abi::Block*)) { return enter(first_frame(run)); }
  bool resume(const Fiber& fiber) {
    return enter(std::memcpy(top_ - fiber.size(), fiber.data(), fiber.size()));
  }
  /// Keeps the thread that has just made a request.
  void save(Fiber& fiber) const { fiber.assign(static_cast<char*>(block_.kernel_stack), top_); }
  /// For a wait within a launch that Ctrl-C may stop, on either stack: lets the host's handlers run.
  void answer_host();
  /// The lowest address of the stack, and the one above it.
  std::pair<Address, Address> bounds() const { return {mapping_, reinterpret_cast<Address>(top_)}; }
  /// What the signal says of the kernel; empty if it was stopped by an interruption.
  std::string crash() const;

 private:
  /// Why kernel code has given control back.
  enum class Exit : std::uint8_t { requested, paused, ended };

  static bool on_crash(base::StoppedThread thread, base::Crash crash, std::optional<Address> address);
  static void on_nudge(base::StoppedThread thread);
  void* first_frame(void (*run)(abi::Block*));
  [[gnu::cold]] bool go_on_after_signal();

  void switch_to(void* stack_pointer) {
    exit_ = Exit::requested;
    in_kernel_ = true;
    orochi_switch_stacks(&block_.scheduler_stack, stack_pointer);
    in_kernel_ = false;
  }
  bool enter(void* stack_pointer) {
    switch_to(stack_pointer);
    return exit_ == Exit::requested || go_on_after_signal();
  }

  abi::Block& block_;
  const Address mapping_;
  char* const top_;
  std::optional<base::SignalStack> signal_stack_;
  volatile bool in_kernel_ = false;
  volatile Exit exit_ = Exit::requested;
  base::Crash crash_ = base::Crash::none;
  std::optional<Address> fault_address_;
  void* paused_at_ = nullptr;
};

}  // namespace oro::backends::cpu
