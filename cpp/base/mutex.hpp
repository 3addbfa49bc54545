// Every mutex has a rank, and a thread takes them in rising order, so no two threads can wait for each other.
// Builds without NDEBUG, the sanitizers' among them, check that. In a release a Mutex is a plain one.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

#include "base/interrupt.hpp"

namespace oro::base {

// Outermost first. A thread that holds one may take only those below it, and never two of one rank.
// clang-format off
#define OROCHI_RANKS(X)                                                                           \
  X(own_kernels)      /* The library's own kernels. */                                            \
  X(program_modules)  /* A program's loaded modules. */                                           \
  X(program_binaries) /* A program's compiled images. */                                          \
  X(program_turns)    /* Which threads are compiling or loading a program. */                     \
  X(kernel_functions) /* One kernel's function in each context. */                                \
  X(backend_slot)     /* Opening one back end or compiler. */                                     \
  X(compiler_choice)  /* Looking for a second release of a compiler. */                           \
  X(compiler_library) /* Loading a vendor's compiler. */                                          \
  X(compile_workers)  /* The idle processes of one compiler. */                                   \
  X(module)           /* A module's functions. */                                                 \
  X(virtual_memory)   /* The mappings of one reservation. */                                      \
  X(mirrors)          /* A launch that shares variables between modules, and its copies. */       \
  X(usage)            /* Which streams have work on one piece of memory. */                       \
  X(graph)            /* Ending one graph's capture. */                                           \
  X(event)            /* Where one event was last captured. */                                    \
  X(timeline)         /* One stream's state, and whatever must not meet the start of a capture. */\
  X(relay)            /* The streams that record events for others. */                            \
  X(capture)          /* What one capture has used. */                                            \
  X(staging)          /* A device's staging slots. */                                             \
  X(context_pool)     /* Making a context's pool. */                                              \
  X(asked_peers)      /* The peers that copies have asked access to. */                           \
  X(primary_context)  /* Retaining a device's primary context. */                                 \
  X(aliases)          /* Which streams have work on which bytes. */                               \
  X(registrations)    /* The registered ranges of host memory. */                                 \
  X(context_streams)  /* The last events of one context's destroyed streams. */                   \
  X(timeline_table)   /* Streams by handle. */                                                    \
  X(registry)         /* Contexts by handle. */                                                   \
  X(launch_log)       /* One shard of the launches that a fault would name. */                    \
  X(waiter)           /* Waking the thread that waits in the driver for another. */               \
  X(mailbox)          /* The notices that drivers have left for one notifier. */                  \
  X(block_cache)      /* One shard of a cache's idle blocks. */                                   \
  X(block_ledger)     /* Adding or removing a cached block. */                                    \
  X(postponed)        /* Objects that could not be freed yet. */                                  \
  X(hip_ledger)       /* One shard of the HIP back end's record of allocations. */                \
  X(hip_recording)    /* One call that adds to a HIP capture. */                                  \
  X(cpu_streams)      /* The cpu back end's streams, events and graphs. */                        \
  X(cpu_contexts)     /* Which cpu contexts exist. */                                             \
  X(cpu_module)       /* One cpu module's kernels and variables. */                               \
  X(cpu_allocations)  /* The cpu back end's memory. */                                            \
  X(cpu_tracked)      /* The allocations that the cpu back end's checks know. */                  \
  X(cpu_stream_order) /* What the checks know of streams' waits and work. */                      \
  X(cpu_check_turns)  /* Which block of a checked launch may run. */                              \
  X(cpu_context)      /* One cpu context's settings and fault. */                                 \
  X(cpu_grid_barrier) /* The blocks of one cooperative launch. */                                 \
  X(cpu_watchdog)     /* The cpu launches that Ctrl-C may stop. */                                \
  X(xla_kernels)      /* The kernels that JAX has traced. */                                      \
  X(package_roots)    /* The folders in which vendors' wheels are looked for. */                  \
  X(thread_pool)      /* The pool's queue. */                                                     \
  X(python_state)     /* What the GIL guards in the bindings, where Python has none. */
// clang-format on

enum class Rank : std::uint8_t {
#define OROCHI_RANK(name) name,
  OROCHI_RANKS(OROCHI_RANK)
#undef OROCHI_RANK
};

#ifdef NDEBUG
inline void note_lock(Rank /*rank*/) noexcept {}
inline void note_unlock(Rank /*rank*/) noexcept {}
inline void require_no_mutex(const char* /*doing*/) noexcept {}
#else
/// These end the process with a message if the order is broken.
void note_lock(Rank rank) noexcept;
void note_unlock(Rank rank) noexcept;
void require_no_mutex(const char* doing) noexcept;
#endif

template <Rank rank>
class Mutex {
 public:
  void lock() {
    note_lock(rank);
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    note_unlock(rank);
  }

 private:
  friend class Condition;
  std::mutex mutex_;
};

class Condition {
 public:
  void notify_one() noexcept { condition_.notify_one(); }
  void notify_all() noexcept { condition_.notify_all(); }

  template <Rank rank, class Ready>
  void wait(std::unique_lock<Mutex<rank>>& lock, Ready ready) {
    Adopted adopted(lock.mutex()->mutex_);
    condition_.wait(adopted, ready);
  }

  /// Gives `ready()`.
  template <Rank rank, class Ready>
  bool wait_for(std::unique_lock<Mutex<rank>>& lock, std::chrono::nanoseconds most, Ready ready) {
    Adopted adopted(lock.mutex()->mutex_);
    return condition_.wait_for(adopted, most, ready);
  }

  /// Calls `meanwhile`, if there is one, every few milliseconds, with `lock` let go.
  template <Rank rank, class Ready>
  void wait(std::unique_lock<Mutex<rank>>& lock, Ready ready, const std::function<void()>& meanwhile) {
    if (!meanwhile) return wait(lock, ready);
    while (!wait_for(lock, interrupt_interval / 5, ready)) {
      lock.unlock();
      meanwhile();
      lock.lock();
    }
  }

  /// May throw host::Interrupted, with `lock` let go. It must be the only one that the thread holds.
  template <Rank rank, class Ready>
  void wait_interruptibly(std::unique_lock<Mutex<rank>>& lock, Ready ready) {
    wait(lock, ready, throw_if_interrupted);
  }

 private:
  /// The caller's lock in the type that the standard library waits with.
  struct Adopted : std::unique_lock<std::mutex> {
    explicit Adopted(std::mutex& held) : unique_lock(held, std::adopt_lock) {}
    ~Adopted() { release(); }
  };

  std::condition_variable condition_;
};

}  // namespace oro::base
