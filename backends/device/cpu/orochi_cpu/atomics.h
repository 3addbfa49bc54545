// Atomics. They are templates, so that a source's own overloads (atomicMax for float) can stand beside them.
#pragma once

namespace orochi {
namespace cpu {

/// Stores `change(old)` and gives `old`, for any type of 2, 4 or 8 bytes.
template <class T, class Change>
inline T atomic_update(T* address, Change change) {
  T old, next;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  do {
    next = change(old);
  } while (!__atomic_compare_exchange(address, &old, &next, true, OROCHI_ATOMIC_ORDER, __ATOMIC_RELAXED));
  return old;
}

template <class T>
using IfInteger = typename EnableIf<!IsReal<T>::value && sizeof(Real<T>) != 0, T>::type;

// The last argument prefers the first overload, where both apply.
template <class T>
inline IfInteger<T> atomic_add(T* address, T value, int) {
  return __atomic_fetch_add(address, value, OROCHI_ATOMIC_ORDER);
}
template <class T>
inline T atomic_add(T* address, T value, long) {
  OROCHI_WHEN_CHECKED(orochi_check_sum();)
  return orochi::cpu::atomic_update(address, [=](T old) { return old + value; });
}

}  // namespace cpu
}  // namespace orochi

// clang-format off
#define OROCHI_ATOMIC(name, Result, ...)                                                         \
  template <class T>                                                                             \
  inline Result name(T* address, orochi::detail::Exactly<T> value) { __VA_ARGS__; }
#define OROCHI_ATOMIC_BUILTIN(name, builtin) \
  OROCHI_ATOMIC(name, orochi::cpu::IfInteger<T>, return builtin(address, value, OROCHI_ATOMIC_ORDER))
#define OROCHI_ATOMIC_UPDATE(name, next)         \
  OROCHI_ATOMIC(name, orochi::cpu::IfInteger<T>, \
                return orochi::cpu::atomic_update(address, [=](T old) { return T(next); }))
// These a kernel may guard with a look at the value.
#define OROCHI_ATOMIC_GUARDED(name, is_futile, ...)                            \
  OROCHI_ATOMIC(name, orochi::cpu::IfInteger<T>, const T before = __VA_ARGS__; \
                OROCHI_WHEN_CHECKED(if (is_futile) orochi_check_futile();) return before)
#define OROCHI_ATOMIC_BITS(name, builtin, op, neutral)                                  \
  OROCHI_ATOMIC_GUARDED(name, value != T(neutral) && T(before op value) == before, \
                        builtin(address, value, OROCHI_ATOMIC_ORDER))
#define OROCHI_ATOMIC_EXTREME(name, beats)       \
  OROCHI_ATOMIC_GUARDED(name, before beats value, \
                        orochi::cpu::atomic_update(address, [=](T old) { return value beats old ? value : old; }))

#define OROCHI_ATOMICS(scope)                                                                    \
  OROCHI_ATOMIC(atomicAdd##scope, T, return orochi::cpu::atomic_add(address, value, 0))          \
  OROCHI_ATOMIC(atomicExch##scope, T, T old; __atomic_exchange(address, &value, &old, OROCHI_ATOMIC_ORDER); \
                return old)                                                                      \
  OROCHI_ATOMIC_BUILTIN(atomicSub##scope, __atomic_fetch_sub)                                    \
  OROCHI_ATOMIC_BITS(atomicAnd##scope, __atomic_fetch_and, &, -1)                                \
  OROCHI_ATOMIC_BITS(atomicOr##scope, __atomic_fetch_or, |, 0)                                   \
  OROCHI_ATOMIC_BUILTIN(atomicXor##scope, __atomic_fetch_xor)                                    \
  OROCHI_ATOMIC_EXTREME(atomicMin##scope, <)                                                     \
  OROCHI_ATOMIC_EXTREME(atomicMax##scope, >)                                                     \
  OROCHI_ATOMIC_UPDATE(atomicInc##scope, old >= value ? 0 : old + 1)                             \
  OROCHI_ATOMIC_UPDATE(atomicDec##scope, old == 0 || old > value ? value : old - 1)              \
  template <class T>                                                                             \
  inline orochi::cpu::IfInteger<T> atomicCAS##scope(T* address, orochi::detail::Exactly<T> expected, \
                                                    orochi::detail::Exactly<T> value) { \
    __atomic_compare_exchange_n(address, &expected, value, false, OROCHI_ATOMIC_ORDER, OROCHI_ATOMIC_FAILURE_ORDER); \
    return expected;                                                                             \
  }

OROCHI_ATOMICS()
OROCHI_ATOMICS(_block)
OROCHI_ATOMICS(_system)
// clang-format on
