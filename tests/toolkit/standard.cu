#include <cuda/atomic>
#include <cuda/std/array>
#include <cuda/std/cmath>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <limits>
#include <type_traits>
#include <utility>

#include "probe.h"

namespace cs = cuda::std;

enum class Small : short {};
struct Base {};
struct Derived : Base {};

template <class T>
__device__ void describe(Probe& probe) {
  using Limits = cs::numeric_limits<T>;
  EXACT(Limits::min(), Limits::max(), Limits::lowest(), Limits::epsilon(), Limits::infinity(),
        Limits::quiet_NaN());
  EXACT(Limits::denorm_min(), Limits::digits, Limits::digits10, Limits::max_digits10, Limits::max_exponent);
  EXACT(Limits::min_exponent, Limits::is_signed, Limits::is_integer, Limits::has_infinity,
        std::numeric_limits<T>::max());
  EXACT(cs::is_integral_v<T>, cs::is_floating_point<T>::value, cs::is_signed_v<T>, std::is_unsigned_v<T>,
        std::is_arithmetic_v<T>);
  EXACT(sizeof(cs::common_type_t<T, short>), cs::is_convertible_v<T, int>,
        cs::is_same_v<cs::decay_t<const T&>, T>);
}

template <int... Index>
__device__ int sum(cs::integer_sequence<int, Index...>) {
  return (Index + ...);
}

PROBE_KERNEL {
  describe<bool>(probe), describe<signed char>(probe), describe<cs::uint16_t>(probe), describe<int>(probe);
  describe<cs::int64_t>(probe), describe<unsigned long>(probe), describe<float>(probe),
      describe<double>(probe);
  EXACT(cs::is_base_of_v<Base, Derived>, cs::is_enum_v<Small>, sizeof(cs::underlying_type_t<Small>),
        cs::is_pointer_v<int* const>);
  EXACT(cs::is_trivially_copyable_v<float4>, cs::make_unsigned_t<int>(-1),
        sizeof(std::conditional_t<false, char, long>), cs::extent_v<int[3]>);

  cs::array<int, 3> three{number, 2, rank};
  auto [first, second, third] = three;
  int total = 0;
  for (const int each : three) total += each;
  EXACT(total, three.size(), three.back(), cs::get<1>(three), first + second + third,
        sum(cs::make_integer_sequence<int, 5>()));
  auto tuple = cs::make_tuple(number, 0.5, 'a');
  double half_one;
  cs::tie(first, half_one, cs::ignore) = tuple;
  EXACT(first, half_one, cs::get<char>(tuple), cs::tuple_size<decltype(tuple)>::value,
        tuple < cs::make_tuple(0, 0.0, 'b'));
  EXACT(cs::apply([](int a, double b, char c) { return a * b + c; }, tuple),
        cs::get<3>(cs::tuple_cat(tuple, tuple)));
  auto pair = std::make_pair(number, rank);
  std::swap(pair.first, pair.second);
  EXACT(pair.first, cs::exchange(second, std::move(third)));
  EXACT(second, cs::pair<int, int>(number, 1) < cs::pair<int, int>(0, 0));
  const float x = number / 64.0f;
  NEAR(cs::sqrt(cs::abs(x)), cs::exp(x), cs::fmax(x, 1.0f), cs::floor(x), cs::isnan(x), cs::pow(x, 2),
       cs::atan2(x, 2.0f), cs::sqrt(rank));

  __shared__ int words[5];
  __shared__ float real;
  if (rank < 5) words[rank] = 0, real = 0;
  __syncthreads();
  using Ref = cuda::atomic_ref<int, cuda::thread_scope_block>;
  Ref{words[0]}.fetch_add(number, cuda::memory_order_relaxed);
  Ref{words[1]}.fetch_max(number);
  Ref{words[2]} ^= number;
  ++Ref{words[3]};
  for (int seen = Ref{words[4]}.load(); !Ref{words[4]}.compare_exchange_weak(seen, seen + 3);) {
  }
  cuda::atomic_ref<float, cuda::thread_scope_device>(real).fetch_sub(0.5f);
  cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_device);
  __syncthreads();
  cuda::atomic<unsigned long long> own(rank);
  EXACT(words[0], words[1], words[2], words[3], words[4], real, own.exchange(5));
  EXACT(own.load(cuda::memory_order_acquire));
}
