// Switching to and from the kernel stack, and the signal handler that turns a kernel's crash into a fault.
#include "cpu/kernel_stack.hpp"

#include <cstddef>
#include <new>
#include <sstream>

#include "base/pages.hpp"
#include "base/threads.hpp"
#include "cpu/preemption.hpp"

// orochi_switch_stacks pushes the callee-saved registers, stores the stack pointer in *save, and goes on as
// orochi_resume_stack, which pops them from `resume`. A new stack "returns" to orochi_enter_kernel, which
// calls the function in its first saved register with the argument in its second.
// Kernels call orochi_leave_kernel, which reads `resume` again from the word after *save: a pause for Ctrl-C
// between the kernel's reading it and the call moves the scheduler's stack.
// Only kernel code is ever suspended, and the scheduler sees plain calls, so sanitizers need no notice.
extern "C" {
__attribute__((visibility("hidden"))) void orochi_leave_kernel(void** save, void* stale);
__attribute__((visibility("hidden"))) void orochi_resume_stack(void* unused, void* resume);
__attribute__((visibility("hidden"))) void orochi_enter_kernel();
}

#define OROCHI_FUNCTION(name) ".globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name ":\n"

namespace oro::backends::cpu {
namespace {

// clang-format off
#if defined(__x86_64__)
asm(".pushsection .text\n.balign 16\n"
    OROCHI_FUNCTION(orochi_leave_kernel)
    "endbr64; mov 8(%rdi), %rsi\n"
    OROCHI_FUNCTION(orochi_switch_stacks)
    "push %rbp; push %rbx; push %r15; push %r14; push %r13; push %r12; mov %rsp, (%rdi)\n"
    OROCHI_FUNCTION(orochi_resume_stack)
    "mov %rsi, %rsp; pop %r12; pop %r13; pop %r14; pop %r15; pop %rbx; pop %rbp\n"
    "pop %rax; jmp *%rax\n"  // A `ret` here would always be mispredicted.
    OROCHI_FUNCTION(orochi_enter_kernel)
    "mov %r13, %rdi; call *%r12; ud2\n"
    ".popsection\n");
constexpr std::size_t frame_words = 7;
constexpr std::size_t return_word = 6;
#elif defined(__aarch64__)
asm(".pushsection .text\n.balign 16\n"
    OROCHI_FUNCTION(orochi_leave_kernel)
    "hint 34; ldr x1, [x0, 8]\n"
    OROCHI_FUNCTION(orochi_switch_stacks)
    "sub sp, sp, 160\n"
    "stp x19, x20, [sp]; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]; stp x25, x26, [sp, 48]\n"
    "stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
    "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
    "mov x2, sp; str x2, [x0]\n"
    OROCHI_FUNCTION(orochi_resume_stack)
    "mov sp, x1\n"
    "ldp x19, x20, [sp]; ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]; ldp x25, x26, [sp, 48]\n"
    "ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]\n"
    "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
    "add sp, sp, 160; ret\n"
    OROCHI_FUNCTION(orochi_enter_kernel)
    "mov x0, x20; blr x19; brk 0\n"
    ".popsection\n");
constexpr std::size_t frame_words = 20;
constexpr std::size_t return_word = 11;
#else
#error "the cpu back end runs on x86-64 and aarch64"
#endif
// clang-format on

// From low addresses to high: guard, kernel stack, guard, signal stack. A GPU thread may have 512 KiB.
constexpr std::size_t guard_size = 128 << 10;
constexpr std::size_t stack_size = 1 << 20;
constexpr std::size_t signal_stack_size = 256 << 10;
constexpr std::size_t mapping_size = guard_size + stack_size + guard_size + signal_stack_size;

const base::ThreadKey& stack_of_thread() {
  static const auto& key = *new base::ThreadKey;
  return key;
}

Address map_stacks() {
  const Address mapping = base::reserve_pages(mapping_size);
  if (mapping == 0) throw std::bad_alloc();
  if (base::protect_pages(mapping + guard_size, stack_size, Access::read_write) &&
      base::protect_pages(mapping + mapping_size - signal_stack_size, signal_stack_size,
                          Access::read_write)) {
    return mapping;
  }
  base::release_pages(mapping, mapping_size);
  throw std::bad_alloc();
}

}  // namespace

KernelStack::KernelStack(abi::Block& block)
    : block_(block),
      mapping_(map_stacks()),
      top_(reinterpret_cast<char*>(mapping_ + guard_size + stack_size)) {
  stack_of_thread().set(this);
  // A handler must not be the first to use a key.
  [[maybe_unused]] static const bool installed =
      (Preemption::of_this_thread(), base::handle_crashes(on_crash), base::handle_nudges(on_nudge), true);
  // The handler needs a stack of its own when the kernel's is the one that overflowed.
  signal_stack_.emplace(top_ + guard_size, signal_stack_size);
  static_assert(offsetof(abi::Block, scheduler_stack) == offsetof(abi::Block, kernel_stack) + 8);
  block_.switch_stacks = orochi_leave_kernel;
}

KernelStack::~KernelStack() {
  stack_of_thread().set(nullptr);
  signal_stack_.reset();
  base::release_pages(mapping_, mapping_size);
}

void* KernelStack::first_frame(void (*run)(abi::Block*)) {
  void** frame = reinterpret_cast<void**>(top_) - frame_words;
  frame[0] = reinterpret_cast<void*>(run);
  frame[1] = &block_;
  frame[return_word - 1] = nullptr;  // The frame pointer, where a backtrace ends.
  frame[return_word] = reinterpret_cast<void*>(&orochi_enter_kernel);
  return static_cast<void*>(frame);
}

bool KernelStack::on_crash(base::StoppedThread thread, base::Crash crash, std::optional<Address> address) {
  auto* stack = static_cast<KernelStack*>(stack_of_thread().get());
  if (stack == nullptr || !stack->in_kernel_) return false;
  stack->crash_ = crash;
  stack->fault_address_ = address;
  stack->exit_ = Exit::ended;
  thread.divert(orochi_resume_stack, stack->block_.scheduler_stack);
  return true;
}

void KernelStack::on_nudge(base::StoppedThread thread) {
  auto* stack = static_cast<KernelStack*>(stack_of_thread().get());
  const Preemption* launch = Preemption::of_this_thread();
  if (stack == nullptr || !stack->in_kernel_ || !launch || !launch->may_pause_at(thread.next_instruction()))
    return;
  stack->answer_host();
  if (!launch->is_stopped()) return;
  stack->crash_ = base::Crash::none;
  stack->exit_ = Exit::ended;
  thread.divert(orochi_resume_stack, stack->block_.scheduler_stack);
}

// They run on the thread's own stack, while the caller waits on the kernel's.
void KernelStack::answer_host() {
  if (!in_kernel_) return static_cast<void>(Preemption::of_this_thread()->should_stop());
  exit_ = Exit::paused;
  orochi_switch_stacks(&paused_at_, block_.scheduler_stack);
}

bool KernelStack::go_on_after_signal() {
  while (exit_ == Exit::paused) {
    Preemption::of_this_thread()->should_stop();
    switch_to(paused_at_);
  }
  return exit_ == Exit::requested;
}

std::string KernelStack::crash() const {
  if (crash_ == base::Crash::none) return "";
  if (crash_ == base::Crash::arithmetic) return "an integer was divided by zero, or the quotient overflowed";
  if (crash_ == base::Crash::trap)
    return "it reached a trap that the compiler put in for undefined behaviour";
  if (!fault_address_) return "illegal memory access, at a misaligned or invalid address";
  if (*fault_address_ - mapping_ < guard_size) return "a thread overflowed its stack of 1 MiB";
  std::ostringstream text;
  text << "illegal memory access at address 0x" << std::hex << *fault_address_;
  return text.str();
}

}  // namespace oro::backends::cpu
