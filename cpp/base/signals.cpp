#include "base/signals.hpp"

#include <link.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace oro::base {
namespace {

std::array<struct sigaction, NSIG> earlier_actions;
CrashHandler crash_handler = nullptr;
NudgeHandler nudge_handler = nullptr;

void call_earlier_handler(int number, siginfo_t* info, void* machine) {
  const struct sigaction& earlier = earlier_actions[number];
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(number, info, machine);
  earlier.sa_handler(number);
}

bool had_handler(int number) {
  return earlier_actions[number].sa_handler != SIG_DFL && earlier_actions[number].sa_handler != SIG_IGN;
}

void on_crash(int number, siginfo_t* info, void* machine) {
  const bool was_sent = info->si_code <= 0;
  const Crash crash = number == SIGFPE                        ? Crash::arithmetic
                      : number == SIGILL || number == SIGTRAP ? Crash::trap
                                                              : Crash::memory;
  std::optional<Address> address;
  if (!was_sent && info->si_code != SI_KERNEL) address = reinterpret_cast<Address>(info->si_addr);
  // A handler that was installed after ours passes a fault on with raise(), which has no address.
  if ((!was_sent || info->si_code == SI_TKILL) && crash_handler(StoppedThread(machine), crash, address))
    return;
  if (had_handler(number)) return call_earlier_handler(number, info, machine);
  if (earlier_actions[number].sa_handler == SIG_IGN && was_sent) return;
  // A fault happens again when this returns; other signals have to be repeated.
  std::signal(number, SIG_DFL);
  if (was_sent || number == SIGTRAP) std::raise(number);
}

void on_nudge(int number, siginfo_t* info, void* machine) {
  const int error = errno;
  if (info->si_code == SI_TKILL && info->si_pid == getpid()) {
    nudge_handler(StoppedThread(machine));
  } else if (had_handler(number)) {
    call_earlier_handler(number, info, machine);
  }
  errno = error;
}

void install(int number, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | flags;
  sigaction(number, &action, &earlier_actions[number]);
}

}  // namespace

#if defined(__x86_64__)
Address StoppedThread::next_instruction() const {
  return static_cast<ucontext_t*>(machine_)->uc_mcontext.gregs[REG_RIP];
}

void StoppedThread::divert(void (*function)(void*, void*), void* second_argument) {
  mcontext_t& machine = static_cast<ucontext_t*>(machine_)->uc_mcontext;
  machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(function);
  machine.gregs[REG_RSI] = reinterpret_cast<greg_t>(second_argument);
}
#elif defined(__aarch64__)
Address StoppedThread::next_instruction() const { return static_cast<ucontext_t*>(machine_)->uc_mcontext.pc; }

void StoppedThread::divert(void (*function)(void*, void*), void* second_argument) {
  mcontext_t& machine = static_cast<ucontext_t*>(machine_)->uc_mcontext;
  machine.pc = reinterpret_cast<std::uintptr_t>(function);
  machine.regs[1] = reinterpret_cast<std::uintptr_t>(second_argument);
  machine.pstate &= ~(3ULL << 10);  // Forget a branch whose target was about to be checked.
}
#endif

void handle_crashes(CrashHandler handler) {
  crash_handler = handler;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) {
    install(number, on_crash, SA_ONSTACK | SA_NODEFER);
  }
}

void handle_nudges(NudgeHandler handler) {
  nudge_handler = handler;
  install(SIGURG, on_nudge, SA_RESTART);
}

ThreadId this_thread_id() { return pthread_self(); }

void nudge(ThreadId thread) { pthread_kill(thread, SIGURG); }

SignalStack::SignalStack(void* memory, std::size_t size) : memory_(memory) {
  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {memory, 0, size};
    sigaltstack(&stack, nullptr);
  }
}

SignalStack::~SignalStack() {
  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && stack.ss_sp == memory_) {
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, nullptr);
  }
}

CodeRange code_around(Address instruction) {
  struct Search {
    Address wanted;
    CodeRange found;
  } search{instruction, {}};
  const auto look_in = [](dl_phdr_info* library, std::size_t, void* data) {
    auto& [wanted, found] = *static_cast<Search*>(data);
    for (int i = 0; i < library->dlpi_phnum; ++i) {
      const auto& segment = library->dlpi_phdr[i];
      const Address begin = library->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD && wanted - begin < segment.p_memsz)
        found = {begin, begin + segment.p_memsz};
    }
    return found.end != 0 ? 1 : 0;
  };
  dl_iterate_phdr(look_in, &search);
  return search.found;
}

}  // namespace oro::base
