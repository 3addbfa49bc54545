// How the preludes declare their functions, and the few templates that all of them use.
#pragma once

#if OROCHI_CPU
#define OROCHI_INLINE inline
#else
#define OROCHI_INLINE __device__ __forceinline__
#endif

// A template, so that it gives way to a function of the same signature: the source's own, or the compiler's.
#define OROCHI_FALLBACK   \
  template <class = void> \
  OROCHI_INLINE

// For a function that hiprtc has, with other answers than CUDA's. Of two overloads that are otherwise equal,
// clang takes the one that has a condition.
#if OROCHI_HIP
#define OROCHI_PREFERRED __attribute__((enable_if(true, ""))) OROCHI_INLINE
#else
#define OROCHI_PREFERRED OROCHI_INLINE
#endif

namespace orochi {
namespace detail {

template <bool Condition, class T>
struct EnableIf {};
template <class T>
struct EnableIf<true, T> {
  using type = T;
};

/// Keeps an argument out of template deduction, so that it converts as it would for a plain function.
template <class T>
using Exactly = typename EnableIf<sizeof(T) != 0, T>::type;

/// The type of `a + b`, for integers and plain enumerators only.
template <class A, class B = A>
using IntegerSum = typename EnableIf<!__is_class(A) && !__is_class(B), decltype(A() % B())>::type;

// clang-format off
template <unsigned Size> struct WordOfSize;
template <> struct WordOfSize<1> { using type = unsigned char; };
template <> struct WordOfSize<2> { using type = unsigned short; };
template <> struct WordOfSize<4> { using type = unsigned; };
template <> struct WordOfSize<8> { using type = unsigned long long; };
// clang-format on
template <class T>
using Word = typename WordOfSize<sizeof(T)>::type;

template <class Integer>
struct Limits {
  static constexpr bool is_signed = Integer(-1) < Integer(1);
  static constexpr Integer highest = Integer(~0ull >> (64 - 8 * sizeof(Integer) + is_signed));
  static constexpr Integer lowest = Integer(~highest);
};

template <class To, class From>
OROCHI_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes must be equal");
  To to;
#if OROCHI_CUDA
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
#else
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
#endif
  return to;
}

template <class T>
OROCHI_INLINE Word<T> bits_of(const T& value) {
  return detail::bit_cast<Word<T>>(value);
}

/// Keeps a product from being fused into the sum that follows it, whatever the compiler's options.
template <class T>
OROCHI_INLINE T unfused(T value) {
#if OROCHI_HIP
  Word<T> bits = detail::bits_of(value);
  asm("" : "+v"(bits));
  return detail::bit_cast<T>(bits);
#elif OROCHI_CPU && !defined(__x86_64__) || OROCHI_CPU && defined(__FMA__)
  const volatile Word<T> bits = detail::bits_of(value);
  return detail::bit_cast<T>(Word<T>(bits));
#else
  return value;  // The target fuses nothing that comes here.
#endif
}

}  // namespace detail
}  // namespace orochi
