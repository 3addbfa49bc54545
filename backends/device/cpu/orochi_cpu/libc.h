// The part of the C library that device code has, and the std:: spellings of its types.
#pragma once

extern "C" {
void* malloc(size_t) noexcept;
void free(void*) noexcept;
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}

namespace orochi {
namespace cpu {

// Under names of our own, so that a source may still include the real <wchar.h> or <stdio.h>.
int format(char*, size_t, const char*, __builtin_va_list) __asm__("vsnprintf");
int print(const char*, __builtin_va_list) __asm__("vprintf");
int flush(void*) __asm__("fflush");
extern void* standard_output __asm__("stdout");

}  // namespace cpu
}  // namespace orochi

extern "C" __attribute__((format(printf, 1, 2))) OROCHI_UNWATCHED inline int printf(const char* format, ...) {
  __builtin_va_list arguments;
  // A dry run first: a bad pointer must fault before the lock of stdout is taken.
  __builtin_va_start(arguments, format);
  orochi::cpu::format(nullptr, 0, format, arguments);
  __builtin_va_end(arguments);
  __builtin_va_start(arguments, format);
  const int written = orochi::cpu::print(format, arguments);
  __builtin_va_end(arguments);
  orochi::cpu::flush(orochi::cpu::standard_output);
  return written;
}

/// The image's own, so that it counts what clock64() counts.
extern "C" inline long clock() noexcept { return clock64(); }
using clock_t = long;
using uint = unsigned;
using ushort = unsigned short;
using ulong = unsigned long;

[[noreturn]] inline void orochi_assertion_failed(const char* text, OROCHI_SITE) {
  orochi::cpu::fail(text, site);
}

// clang-format off
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;
using ::int_least8_t; using ::int_least16_t; using ::int_least32_t; using ::int_least64_t;
using ::uint_least8_t; using ::uint_least16_t; using ::uint_least32_t; using ::uint_least64_t;
using ::int_fast8_t; using ::int_fast16_t; using ::int_fast32_t; using ::int_fast64_t;
using ::uint_fast8_t; using ::uint_fast16_t; using ::uint_fast32_t; using ::uint_fast64_t;
using ::intptr_t; using ::uintptr_t; using ::intmax_t; using ::uintmax_t;
using nullptr_t = decltype(nullptr);
using ::size_t; using ::ptrdiff_t;
using ::printf; using ::malloc; using ::free; using ::memcpy; using ::memset;
}  // namespace std
// clang-format on
