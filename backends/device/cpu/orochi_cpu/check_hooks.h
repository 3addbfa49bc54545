// The functions that a kernel calls when it is compiled with -fsanitize=thread,alignment.
//
// This is compiled by itself, uninstrumented, into each checked image. The image keeps these names to itself,
// so they need no sanitizer's runtime, and meet none that the process has. With no Watch they do only the
// work.
#include "check_abi.h"

using orochi::cpu::Notice;
using orochi::cpu::Touch;
using Size = unsigned long;

extern "C" {
__thread orochi::cpu::Watch* orochi_watch;
void* __real_memcpy(void*, const void*, Size);
void* __real_memmove(void*, const void*, Size);
void* __real_memset(void*, int, Size);
void* __real_malloc(Size);
void __real_free(void*);
}

#define OROCHI_CALLER __builtin_return_address(0)

static inline void touch(const volatile void* address, Size size, Touch how, const void* code) {
  orochi::cpu::Watch* const watch = orochi_watch;
  if (watch && Size(address) - watch->stack >= watch->stack_size && size != 0)
    watch->touch(watch, Size(address), size, how, code);
}

static inline Size notice(Notice what, Size first = 0, Size second = 0, const void* code = nullptr) {
  orochi::cpu::Watch* const watch = orochi_watch;
  return watch ? watch->notice(watch, what, first, second, code) : 0;
}

/// An atomic that releases is a fence and then a relaxed one. The flags above the low bits are hints.
static inline void touch_atomic(const volatile void* address, Size size, Touch how, int order,
                                const void* code) {
  if ((order & 7) >= __ATOMIC_RELEASE && how != Touch::atomic_read) notice(Notice::device_fence);
  touch(address, size, how, code);
}

static inline void* allocate(Size size, const void* code) {
  return orochi_watch ? (void*)notice(Notice::allocate, size, 0, code) : __real_malloc(size);
}

static inline void release(void* block, const void* code) {
  if (!orochi_watch) return __real_free(block);
  if (block) notice(Notice::free, Size(block), 0, code);
}

struct TypeMismatch {
  const char* file;
  unsigned line, column;
  const void* type;
  unsigned char log_alignment;
};

// clang-format off
extern "C" {

__attribute__((visibility("default"))) void* OROCHI_CPU_ATTACH(orochi::cpu::Watch* watch) {
  orochi_watch = watch;
  return &orochi_watch;
}

void orochi_check_thread(unsigned rank) { notice(Notice::thread, rank); }
void orochi_check_block_fence() { notice(Notice::block_fence); }
void orochi_check_sum() { notice(Notice::sum); }
void orochi_check_futile() { notice(Notice::futile); }
void orochi_check_alignment(Size address, Size alignment) {
  if (address % alignment != 0) notice(Notice::misaligned, address, alignment, OROCHI_CALLER);
}

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_atomic_signal_fence(int) {}
void __tsan_atomic_thread_fence(int order) {
  if ((order & 7) >= __ATOMIC_RELEASE) notice(Notice::device_fence);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
void __tsan_vptr_read(void* address) { touch(address, sizeof address, Touch::read, OROCHI_CALLER); }
void __tsan_vptr_update(void* address, void*) { touch(address, sizeof address, Touch::write, OROCHI_CALLER); }
void __tsan_read_range(void* address, Size size) { touch(address, size, Touch::read, OROCHI_CALLER); }
void __tsan_write_range(void* address, Size size) { touch(address, size, Touch::write, OROCHI_CALLER); }

#define OROCHI_ACCESS(how, size)                                                                       \
  void __tsan_##how##size(void* address) { touch(address, size, Touch::how, OROCHI_CALLER); }          \
  void __tsan_unaligned_##how##size(void* address) { touch(address, size, Touch::how, OROCHI_CALLER); }
#define OROCHI_ACCESSES(how) \
  OROCHI_ACCESS(how, 1) OROCHI_ACCESS(how, 2) OROCHI_ACCESS(how, 4) OROCHI_ACCESS(how, 8) OROCHI_ACCESS(how, 16)
OROCHI_ACCESSES(read) OROCHI_ACCESSES(write) OROCHI_ACCESSES(volatile_read) OROCHI_ACCESSES(volatile_write)

#define OROCHI_UPDATE(bits, T, name, builtin, how)                     \
  T __tsan_atomic##bits##_##name(volatile T* address, T value, int order) { \
    touch_atomic(address, sizeof(T), Touch::how, order, OROCHI_CALLER); \
    return builtin(address, value, __ATOMIC_SEQ_CST);                  \
  }
#define OROCHI_COMPARE(bits, T, name)                                                                       \
  int __tsan_atomic##bits##_##name(volatile T* address, T* expected, T value, int order, int) {             \
    touch_atomic(address, sizeof(T), Touch::atomic_test, order, OROCHI_CALLER);                             \
    return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }
#define OROCHI_ATOMICS(bits, T)                                                                          \
  T __tsan_atomic##bits##_load(const volatile T* address, int order) {                                   \
    touch_atomic(address, sizeof(T), Touch::atomic_read, order, OROCHI_CALLER);                          \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                                   \
  }                                                                                                      \
  void __tsan_atomic##bits##_store(volatile T* address, T value, int order) {                            \
    touch_atomic(address, sizeof(T), Touch::atomic_write, order, OROCHI_CALLER);                         \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                                  \
  }                                                                                                      \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T value, int order, int) { \
    touch_atomic(address, sizeof(T), Touch::atomic_test, order, OROCHI_CALLER);                          \
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);   \
    return expected;                                                                                     \
  }                                                                                                      \
  OROCHI_COMPARE(bits, T, compare_exchange_strong) OROCHI_COMPARE(bits, T, compare_exchange_weak)        \
  OROCHI_UPDATE(bits, T, exchange, __atomic_exchange_n, atomic_exchange)                                 \
  OROCHI_UPDATE(bits, T, fetch_add, __atomic_fetch_add, atomic_update)                                   \
  OROCHI_UPDATE(bits, T, fetch_sub, __atomic_fetch_sub, atomic_update)                                   \
  OROCHI_UPDATE(bits, T, fetch_xor, __atomic_fetch_xor, atomic_update)                                   \
  OROCHI_UPDATE(bits, T, fetch_nand, __atomic_fetch_nand, atomic_update)                                 \
  OROCHI_UPDATE(bits, T, fetch_and, __atomic_fetch_and, atomic_test)                                     \
  OROCHI_UPDATE(bits, T, fetch_or, __atomic_fetch_or, atomic_test)
OROCHI_ATOMICS(8, unsigned char) OROCHI_ATOMICS(16, unsigned short)
OROCHI_ATOMICS(32, unsigned) OROCHI_ATOMICS(64, unsigned long)

void __ubsan_handle_type_mismatch_v1(const TypeMismatch* type, Size address) {
  const Size alignment = Size(1) << type->log_alignment;
  if (address % alignment != 0) notice(Notice::misaligned, address, alignment, OROCHI_CALLER);
}
void __ubsan_handle_alignment_assumption(const void*, Size address, Size alignment, Size) {
  notice(Notice::misaligned, address, alignment, OROCHI_CALLER);
}

// The linker's --wrap sends the C library's functions here. From clang 15 on, copies come by the other name.
#define OROCHI_COPY(name, real)                           \
  void* name(void* to, const void* from, Size size) {     \
    touch(from, size, Touch::read, OROCHI_CALLER);        \
    touch(to, size, Touch::write, OROCHI_CALLER);         \
    return real(to, from, size);                          \
  }
#define OROCHI_FILL(name)                          \
  void* name(void* to, int value, Size size) {     \
    touch(to, size, Touch::write, OROCHI_CALLER);  \
    return __real_memset(to, value, size);         \
  }
OROCHI_COPY(__wrap_memcpy, __real_memcpy) OROCHI_COPY(__tsan_memcpy, __real_memcpy)
OROCHI_COPY(__wrap_memmove, __real_memmove) OROCHI_COPY(__tsan_memmove, __real_memmove)
OROCHI_FILL(__wrap_memset) OROCHI_FILL(__tsan_memset)

#define OROCHI_WITH_OUTPUT(name, F, parameters, ...)       \
  F __real_##name parameters;                              \
  F __wrap_##name parameters {                             \
    touch(out, sizeof *out, Touch::write, OROCHI_CALLER);  \
    return __real_##name(__VA_ARGS__);                     \
  }
#define OROCHI_MATHS(f, F)                                   \
  OROCHI_WITH_OUTPUT(frexp##f, F, (F x, int* out), x, out)   \
  OROCHI_WITH_OUTPUT(modf##f, F, (F x, F* out), x, out)      \
  OROCHI_WITH_OUTPUT(remquo##f, F, (F x, F y, int* out), x, y, out)
OROCHI_MATHS(, double) OROCHI_MATHS(f, float)

#define OROCHI_NEW(name) void* __wrap_##name(Size size) { return allocate(size, OROCHI_CALLER); }
#define OROCHI_DELETE(name) void __wrap_##name(void* block) { release(block, OROCHI_CALLER); }
OROCHI_NEW(malloc) OROCHI_NEW(_Znwm) OROCHI_NEW(_Znam)
OROCHI_DELETE(free) OROCHI_DELETE(_ZdlPv) OROCHI_DELETE(_ZdaPv) OROCHI_DELETE(_ZdlPvm) OROCHI_DELETE(_ZdaPvm)

}  // extern "C"
// clang-format on
