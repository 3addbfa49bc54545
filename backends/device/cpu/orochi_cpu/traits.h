// The few type traits that the prelude needs, in place of <type_traits>.
#pragma once

namespace orochi {
namespace cpu {

using detail::EnableIf;

/// `promoted` is the type in which a number computes, and `real` the one in which a maths function takes it.
template <class T>
struct Number {};

#define OROCHI_NUMBER(T, Real)        \
  template <>                         \
  struct Number<T> {                  \
    using promoted = decltype(+(T)0); \
    using real = Real;                \
  };
// clang-format off
OROCHI_NUMBER(bool, double) OROCHI_NUMBER(char, double)
OROCHI_NUMBER(signed char, double) OROCHI_NUMBER(unsigned char, double)
OROCHI_NUMBER(short, double) OROCHI_NUMBER(unsigned short, double)
OROCHI_NUMBER(int, double) OROCHI_NUMBER(unsigned, double)
OROCHI_NUMBER(long, double) OROCHI_NUMBER(unsigned long, double)
OROCHI_NUMBER(long long, double) OROCHI_NUMBER(unsigned long long, double)
OROCHI_NUMBER(float, float) OROCHI_NUMBER(double, double)
#undef OROCHI_NUMBER

template <class T>
using Real = typename Number<T>::real;
template <class A, class B>
using CommonReal = decltype(Real<A>() + Real<B>());
// clang-format on

template <class T>
struct IsReal {
  static constexpr bool value = __is_same(T, float) || __is_same(T, double);
};

/// The type of `a + b`, for numbers and plain enumerators only.
template <class A, class B>
using Common =
    typename EnableIf<!__is_class(A) && !__is_class(B), typename Number<decltype(A() + B())>::promoted>::type;

template <unsigned... I>
struct Indices {};
template <unsigned N, unsigned... I>
struct CountTo : CountTo<N - 1, N - 1, I...> {};
template <unsigned... I>
struct CountTo<0, I...> {
  using type = Indices<I...>;
};

}  // namespace cpu
}  // namespace orochi
