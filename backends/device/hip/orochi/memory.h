// The atomics and cache hints that hiprtc lacks. As templates they give way to those that it has.
#pragma once

#include <orochi/basics.h>

namespace orochi {
namespace detail {

template <class T>
using IfInteger = typename EnableIf<sizeof(IntegerSum<T>) != 0, T>::type;

/// A value as the widest words that its alignment allows, each of which one instruction moves.
template <class T>
struct Words {
  typedef typename WordOfSize<(alignof(T) < 8 ? alignof(T) : 8)>::type Plain;
  typedef Plain __attribute__((may_alias)) Each;
  static constexpr unsigned count = sizeof(T) / sizeof(Plain);
  Plain words[count];
};

}  // namespace detail
}  // namespace orochi

// clang-format off
#define OROCHI_ATOMIC(name, builtin, scope)                                                            \
  template <class T>                                                                                   \
  OROCHI_INLINE orochi::detail::IfInteger<T> name(T* address, orochi::detail::Exactly<T> value) {      \
    return __hip_atomic_##builtin(address, value, __ATOMIC_RELAXED, scope);                            \
  }
#define OROCHI_EACH(suffix, scope)                                                                     \
  OROCHI_ATOMIC(atomicAnd##suffix, fetch_and, scope) OROCHI_ATOMIC(atomicOr##suffix, fetch_or, scope)  \
  OROCHI_ATOMIC(atomicXor##suffix, fetch_xor, scope)                                                   \
  template <class T>                                                                                   \
  OROCHI_INLINE orochi::detail::IfInteger<T> atomicCAS##suffix(T* address, orochi::detail::Exactly<T> expected, orochi::detail::Exactly<T> value) { \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
    return expected;                                                                                   \
  }
OROCHI_EACH(, __HIP_MEMORY_SCOPE_AGENT) OROCHI_EACH(_system, __HIP_MEMORY_SCOPE_SYSTEM)
#undef OROCHI_EACH
#undef OROCHI_ATOMIC

#if __has_builtin(__builtin_amdgcn_atomic_inc32)
OROCHI_FALLBACK unsigned atomicInc_system(unsigned* address, unsigned top) { return __builtin_amdgcn_atomic_inc32(address, top, __ATOMIC_RELAXED, ""); }
OROCHI_FALLBACK unsigned atomicDec_system(unsigned* address, unsigned top) { return __builtin_amdgcn_atomic_dec32(address, top, __ATOMIC_RELAXED, ""); }
#endif

// What is atomic for the device is so for a block.
#define OROCHI_EACH(name) \
  template <class T> OROCHI_INLINE T name##_block(T* address, orochi::detail::Exactly<T> value) { return name(address, value); }
OROCHI_EACH(atomicAdd) OROCHI_EACH(atomicSub) OROCHI_EACH(atomicExch) OROCHI_EACH(atomicMin) OROCHI_EACH(atomicMax)
OROCHI_EACH(atomicAnd) OROCHI_EACH(atomicOr) OROCHI_EACH(atomicXor) OROCHI_EACH(atomicInc) OROCHI_EACH(atomicDec)
#undef OROCHI_EACH
template <class T>
OROCHI_INLINE T atomicCAS_block(T* address, orochi::detail::Exactly<T> expected, orochi::detail::Exactly<T> value) {
  return atomicCAS(address, expected, value);
}

template <class T> OROCHI_INLINE T __ldg(const T* address) { return *address; }
template <class T> OROCHI_INLINE T __ldca(const T* address) { return *address; }
template <class T> OROCHI_INLINE void __stwb(T* address, orochi::detail::Exactly<T> value) { *address = value; }
template <class T> OROCHI_INLINE void __stcg(T* address, orochi::detail::Exactly<T> value) { *address = value; }

// An atomic access passes by the caches that are private within its scope.
#define OROCHI_EACH(name, load)                                                                        \
  template <class T>                                                                                   \
  OROCHI_INLINE T name(const T* address) {                                                             \
    const auto* from = reinterpret_cast<const typename orochi::detail::Words<T>::Each*>(address);      \
    orochi::detail::Words<T> value;                                                                    \
    for (auto& word : value.words) word = load, ++from;                                                \
    return orochi::detail::bit_cast<T>(value);                                                         \
  }
OROCHI_EACH(__ldcs, __builtin_nontemporal_load(from)) OROCHI_EACH(__ldlu, __builtin_nontemporal_load(from))
OROCHI_EACH(__ldcg, __hip_atomic_load(from, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT))
OROCHI_EACH(__ldcv, __hip_atomic_load(from, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM))
#undef OROCHI_EACH

#define OROCHI_EACH(name, store)                                                                       \
  template <class T>                                                                                   \
  OROCHI_INLINE void name(T* address, orochi::detail::Exactly<T> value) {                              \
    auto* to = reinterpret_cast<typename orochi::detail::Words<T>::Each*>(address);                    \
    const auto parts = orochi::detail::bit_cast<orochi::detail::Words<T>>(value);                      \
    for (const auto word : parts.words) store, ++to;                                                   \
  }
OROCHI_EACH(__stcs, __builtin_nontemporal_store(word, to))
OROCHI_EACH(__stwt, __hip_atomic_store(to, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM))
#undef OROCHI_EACH
    // clang-format on
