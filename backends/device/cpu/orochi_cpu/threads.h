// The loop that runs a block's threads, and the way in which one of them waits for the others.
#pragma once

namespace orochi {
namespace cpu {

// These are static, and their addresses go nowhere, so that the compiler can keep them in registers
// through the loop, whatever the kernel stores. Sources that are linked must share them.
#ifdef OROCHI_CPU_LINKED
#define OROCHI_STATE __attribute__((weak)) __thread
#else
#define OROCHI_STATE static __thread
#endif
namespace builtins {
OROCHI_STATE uint3 threadIdx, blockIdx;
OROCHI_STATE dim3 blockDim, gridDim;
constexpr int warpSize = OROCHI_WARP_SIZE;
}  // namespace builtins
using namespace builtins;

alignas(64) OROCHI_STATE Block* running;
OROCHI_STATE bool has_waited;

OROCHI_UNWATCHED inline unsigned thread_rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline unsigned lane() { return thread_rank() % OROCHI_WARP_SIZE; }

/// As a default argument, this is the caller's place in the source.
inline Site here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
  return {file, line};
}
#define OROCHI_SITE ::orochi::cpu::Site site = ::orochi::cpu::here()

/// Lets the block's other threads run until the scheduler has an answer for this one.
OROCHI_UNWATCHED inline unsigned long long wait(Reason reason, Site site, unsigned long long value = 0,
                                                detail::Mask mask = 0, unsigned source_lane = 0) {
  Block* const block = running;
  const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  block->thread = thread_rank();
  block->request = Request{reason, static_cast<unsigned char>(source_lane), static_cast<unsigned>(mask.lanes),
                           value, site};
#if OROCHI_WARP_SIZE == 64
  block->upper_mask = static_cast<unsigned>(mask.lanes >> 32);
  block->mask_is_for_halves = mask.is_for_halves;
#endif
  block->switch_stacks(&block->kernel_stack, block->scheduler_stack);
  __asm__ __volatile__("" ::: "memory");
  threadIdx = uint3{x, y, z};
  has_waited = true;
  OROCHI_WHEN_CHECKED(orochi_check_thread(thread_rank());)
  return block->reply;
}

[[noreturn]] inline void fail(const char* complaint, Site site) {
  running->complaint = complaint;
  wait(Reason::fault, site);
  __builtin_unreachable();
}

/// An argument's value, wherever it lies and whatever its constructors.
template <class T>
union Argument {
  explicit Argument(const void* source) { __builtin_memcpy((void*)&value, source, sizeof(T)); }
  ~Argument() {}
  T value;
};

/// Runs threads one after another. One that has waited ends the loop: by then the scheduler has started
/// the threads after it in another.
template <class Kernel, class... A>
inline void run_threads(Block* block, Argument<A>&&... arguments) {
  const unsigned width = block->size[0], height = block->size[1], depth = block->size[2];
  running = block;
  has_waited = false;
  gridDim = dim3(block->grid_size[0], block->grid_size[1], block->grid_size[2]);
  blockDim = dim3(width, height, depth);
  blockIdx = uint3{block->index[0], block->index[1], block->index[2]};
  const unsigned row = block->thread / width;
  unsigned x = block->thread % width, y = row % height;
  for (unsigned z = row / height; z < depth; ++z, y = 0) {
    for (; y < height; ++y, x = 0) {
      for (; x < width; ++x) {
        threadIdx = uint3{x, y, z};
        OROCHI_WHEN_CHECKED(orochi_check_thread(x + width * (y + height * z));)
        Kernel::orochi_call(arguments.value...);
        if (has_waited) return;
      }
    }
  }
}

template <class... A>
struct Parameters {
  static constexpr unsigned orochi_count = sizeof...(A);

  template <class Kernel, unsigned... I>
  static void run(Block* block, Indices<I...>) {
    run_threads<Kernel, A...>(block, Argument<A>(block->arguments[I])...);
  }
};

template <class... A>
Parameters<A...> parameters_of(void (*)(A...));

template <class Kernel>
__attribute__((flatten)) void run_block(Block* block) {
  Kernel::template run<Kernel>(block, typename CountTo<Kernel::orochi_count>::type());
  block->request.reason = Reason::finished;
  block->switch_stacks(&block->kernel_stack, block->scheduler_stack);
}

}  // namespace cpu

inline void grid_sync(OROCHI_SITE) { cpu::wait(cpu::Reason::grid_barrier, site); }

}  // namespace orochi

using namespace orochi::cpu::builtins;

// The compiler appends these to the source. They expand after the user's own macros are defined, so every
// name in them is one of ours.
namespace orochi_cpu {
using orochi_entry = orochi::cpu::Entry;
template <class F>
using orochi_parameters = decltype(orochi::cpu::parameters_of(F()));
template <class Kernel>
struct orochi_runner {
  static constexpr void (*orochi_run)(orochi::cpu::Block*) = &orochi::cpu::run_block<Kernel>;
};
}  // namespace orochi_cpu

#define OROCHI_CPU_TRAMPOLINE(n, ...)                                                  \
  namespace {                                                                          \
  struct orochi_kernel_##n : orochi_cpu::orochi_parameters<decltype(+(__VA_ARGS__))> { \
    template <class... orochi_types>                                                   \
    static void orochi_call(orochi_types&... orochi_values) {                          \
      (__VA_ARGS__)(orochi_values...);                                                 \
    }                                                                                  \
  };                                                                                   \
  }
#define OROCHI_CPU_BEGIN_TABLE                                                             \
  extern "C" __attribute__((__visibility__("default"), __section__(".data.orochi_table"))) \
  const orochi_cpu::orochi_entry OROCHI_CPU_TABLE[] = {
#define OROCHI_CPU_KERNEL(n, ...)                                                        \
  {(const void*)(__VA_ARGS__), orochi_cpu::orochi_runner<orochi_kernel_##n>::orochi_run, \
   orochi_kernel_##n::orochi_count},
#define OROCHI_CPU_PROBE(...) {(const void*)(__VA_ARGS__), nullptr, 0},
// clang-format off
#define OROCHI_CPU_END_TABLE {nullptr, nullptr, OROCHI_WARP_SIZE}};
// clang-format on

// The library puts this into the body of a kernel that has __launch_bounds__, and reads the size of its
// symbol.
#define OROCHI_CPU_BOUND(...) OROCHI_CPU_FIRST(__VA_ARGS__, )
#define OROCHI_CPU_FIRST(threads, ...) \
  static const char orochi_bound[(threads) > 0 ? (threads) : 1024] __attribute__((used, retain)) = {};

inline int __syncthreads_count(int predicate, OROCHI_SITE) {
  return static_cast<int>(orochi::cpu::wait(orochi::cpu::Reason::block_barrier, site, predicate != 0));
}
inline void __syncthreads(OROCHI_SITE) { __syncthreads_count(0, site); }
inline int __syncthreads_or(int predicate, OROCHI_SITE) { return __syncthreads_count(predicate, site) != 0; }
inline int __syncthreads_and(int predicate, OROCHI_SITE) {
  return __syncthreads_count(!predicate, site) == 0;
}

inline void __threadfence_block() {
  OROCHI_WHEN_CHECKED(orochi_check_block_fence();)
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }

inline long long clock64() { return orochi::cpu::running->nanoseconds(); }

/// Gives way to the block's other threads, which is what a loop that polls needs.
inline void __nanosleep(unsigned nanoseconds, OROCHI_SITE) {
  const long long end = clock64() + (nanoseconds < 1000000 ? nanoseconds : 1000000);
  do {
    orochi::cpu::wait(orochi::cpu::Reason::sleep, site);
  } while (clock64() < end);
}

[[noreturn]] inline void __trap(OROCHI_SITE) { orochi::cpu::fail("__trap() was called", site); }
