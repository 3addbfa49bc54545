#include "runtime/process.hpp"

#include <cstdio>
#include <cstdlib>

#include "base/interrupt.hpp"
#include "base/threads.hpp"
#include "catalog.hpp"
#include "orochi_py/errors.hpp"
#include "orochi_py/version.hpp"

namespace oro {
namespace {

std::atomic<bool> forked{false};
std::atomic<bool> exiting{false};
std::atomic<const host::Hooks*> hooks{nullptr};
std::atomic<void (*)() noexcept> finish_work{nullptr};
thread_local int callback_depth = 0;

void mark_forked() {
  forked = true;
  ++alarms;
}

void mark_exiting() {
  exiting = true;
  if (const auto finish = finish_work.load(); finish && !forked) finish();
}

}  // namespace

std::atomic<int> alarms{0};

const char* version() noexcept { return OROCHI_VERSION; }

void refuse_if_forked_or_in_callback() {
  if (forked) {
    throw BackendUnavailableError(
        "orochi_py was in use before this process was forked, and a GPU driver does not survive a fork: "
        "start workers with the 'spawn' method, as in multiprocessing.get_context('spawn')");
  }
  if (callback_depth != 0) throw UnsupportedError("a stream callback must not call into orochi_py");
}

void watch_for_fork() {
  [[maybe_unused]] static const bool registered = (base::on_fork_in_child(mark_forked), true);
}

void watch_for_exit(void (*finish)() noexcept) {
  finish_work = finish;
  std::atexit(mark_exiting);
}

bool in_host_callback() noexcept {
  return alarms.load(std::memory_order_relaxed) != 0 && callback_depth != 0;
}

HostCallbackScope::HostCallbackScope() noexcept {
  ++callback_depth;
  ++alarms;
}

HostCallbackScope::~HostCallbackScope() {
  --alarms;
  --callback_depth;
}

Blocking::Blocking(host::Wait wait) noexcept {
  if (wait == host::Wait::none) return;
  const auto* installed = hooks.load(std::memory_order_acquire);
  if (installed && installed->before_blocking) token_ = installed->before_blocking(wait);
}

Blocking::~Blocking() {
  if (token_) hooks.load(std::memory_order_acquire)->after_blocking(token_);
}

void warn(host::Warning kind, const std::string& message) {
  if (const auto* installed = hooks.load(std::memory_order_acquire); installed && installed->warn) {
    installed->warn(kind, message);
  } else {
    std::fprintf(stderr, "orochi_py: %s\n", message.c_str());
  }
}

namespace host {

void install(const Hooks& installed) { hooks.store(&installed, std::memory_order_release); }
void install(const InterruptHooks& installed) { base::set_interrupt_hooks(installed); }
void add_package_root(const std::string& folder) { backends::add_package_root(folder); }

void begin_exit() noexcept {
  exiting = true;
  const Blocking blocking;
  mark_exiting();
}

bool is_abandoned() noexcept { return exiting || forked; }

}  // namespace host
}  // namespace oro
