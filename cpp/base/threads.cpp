#include "base/threads.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <new>
#include <thread>

#include "base/undo.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace oro::base {

void start_thread(const char* name, std::function<void()> body) {
  // A new thread inherits the mask, so there is no moment at which it could take a signal.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGURG}) sigdelset(&blocked, own);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const Undo unblock([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  std::thread([name, body = std::move(body)] {
    name_this_thread(name);
    body();
  }).detach();
}

void name_this_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

void sleep_for(std::chrono::nanoseconds time) { std::this_thread::sleep_for(time); }

void sleep_for_ever() {
  for (;;) pause();
}

int process_id() { return getpid(); }

void on_fork_in_child(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

ThreadKey::ThreadKey(void (*destroy)(void*)) {
  if (pthread_key_create(&key_, destroy) != 0) throw std::bad_alloc();
}

void* ThreadKey::get() const { return pthread_getspecific(key_); }

void ThreadKey::set(void* value) const {
  if (pthread_setspecific(key_, value) != 0) throw std::bad_alloc();
}

void Backoff::pause() {
  constexpr unsigned patience = 256;
  if (++spins_ > patience) return std::this_thread::yield();
#if defined(__x86_64__)
  _mm_pause();
#endif
}

}  // namespace oro::base
