// The vector unit's floating-point arithmetic. What the hardware approximates, to one unit in the last place
// or worse, is rounded correctly here.
#include "table.hpp"

namespace isa {
namespace {

constexpr double pi = 3.14159265358979323846;

/// The angle is in turns. Folding it first keeps the zeros exact.
double sine(double turns) {
  const double near = std::remainder(turns, 1.0);
  return std::sin(2 * pi * (std::abs(near) > 0.25 ? std::copysign(0.5, near) - near : near));
}

double cosine(double turns) { return sine(0.25 - std::abs(std::remainder(turns, 1.0))); }

/// The float32 forms flush denormals, whatever the mode.
template <class T, class Function>
void add_approximation(Table& t, const std::string& names, Function function) {
  t.vector<T(T)>(names, [function](Value<T> x) {
    if constexpr (std::is_same_v<T, f32>) {
      return flushed(static_cast<f32>(function(f64{flushed(x)})));
    } else {
      return function(x);
    }
  });
}

template <class T>
void add_functions(Table& t) {
  const std::string type = suffix<T>();
  add_approximation<T>(t, "v_rcp_" + type + " v_rcp_iflag_" + type, [](f64 x) { return 1 / x; });
  add_approximation<T>(t, "v_rsq_" + type, [](f64 x) { return 1 / std::sqrt(x); });
  add_approximation<T>(t, "v_sqrt_" + type, [](f64 x) { return std::sqrt(x); });
  if constexpr (sizeof(T) < 8) {
    add_approximation<T>(t, "v_exp_" + type, [](f64 x) { return std::exp2(x); });
    add_approximation<T>(t, "v_log_" + type, [](f64 x) { return std::log2(x); });
    t.vector<T(T)>("v_sin_" + type, sine);
    t.vector<T(T)>("v_cos_" + type, cosine);
  }
}

template <class T>
void add_parts(Table& t) {
  using F = Value<T>;
  using Exponent = std::conditional_t<sizeof(T) == 2, i16, i32>;
  const std::string type = suffix<T>();
  t.vector<T(T)>("v_trunc_" + type, [](F x) { return std::trunc(x); });
  t.vector<T(T)>("v_ceil_" + type, [](F x) { return std::ceil(x); });
  t.vector<T(T)>("v_floor_" + type, [](F x) { return std::floor(x); });
  t.vector<T(T)>("v_rndne_" + type, [](F x) { return ::roundeven(x); });
  t.vector<T(T)>("v_fract_" + type, [](F x) {
    constexpr F below_one = 1 - (sizeof(T) == 2 ? 0x1p-11 : std::numeric_limits<F>::epsilon() / 2);
    return std::min(x - std::floor(x), below_one);
  });
  t.vector<T(T, Exponent)>("v_ldexp_" + type, [](F x, int by) { return std::ldexp(x, by); });
  t.vector<T(T)>("v_frexp_mant_" + type, [](F x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
  });
  t.vector<Exponent(T)>("v_frexp_exp_" + suffix<Exponent>() + "_" + type,
                        [](F x) { return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0; });
}

template <class T>
void add_arithmetic(Table& t) {
  using F = Value<T>;
  const std::string type = suffix<T>();
  const auto fused = [](F a, F b, F c) { return std::fma(a, b, c); };
  t.vector<T(T, T)>("v_add_" + type, std::plus());
  t.vector<T(T, T)>("v_mul_" + type, std::multiplies());
  t.vector<T(T, T, T)>("v_fma_" + type + " v_fmamk_" + type + " v_fmaak_" + type, fused);
  t.vector<T(T, T, T)>("v_fmac_" + type, fused, accumulates);
  t.vector<T(T, T)>("v_min_" + type, minimum<F>);
  t.vector<T(T, T)>("v_max_" + type, maximum<F>);
  if constexpr (sizeof(T) < 8) {
    t.vector<T(T, T)>("v_sub_" + type, std::minus());
    t.vector<T(T, T)>("v_subrev_" + type, [](F a, F b) { return b - a; });
    const auto least = [](F a, F b, F c) { return minimum(minimum(a, b), c); };
    t.vector<T(T, T, T)>("v_min3_" + type, least);
    t.vector<T(T, T, T)>("v_max3_" + type, [](F a, F b, F c) { return maximum(maximum(a, b), c); });
    t.vector<T(T, T, T)>("v_minmax_" + type, [](F a, F b, F c) { return maximum(minimum(a, b), c); });
    t.vector<T(T, T, T)>("v_maxmin_" + type, [](F a, F b, F c) { return minimum(maximum(a, b), c); });
    t.vector<T(T, T, T)>("v_med3_" + type, [least](F a, F b, F c) {
      if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return least(a, b, c);
      return maximum(minimum(a, b), minimum(maximum(a, b), c));
    });
  }
  add_functions<T>(t);
  add_parts<T>(t);
}

/// 53 bits of 2/pi, from where they start to matter for reducing the angle `x`.
double two_over_pi_segment(double x, u32 segment) {
  constexpr u64 fraction[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                              0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                              0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                              0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                              0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  constexpr int known_bits = 1201;
  const int first = static_cast<int>(segment % 32) * 53 + std::max(exponent_field(x) - 1077, 0);
  u64 bits = 0;
  for (int at = first; at < first + 53; ++at)
    bits = bits << 1 | (at < known_bits ? field(fraction[at / 64], 63 - at % 64, 1) : 0);
  return std::ldexp(static_cast<double>(bits), -53 - first + (exponent_field(x) >= 1968 ? 128 : 0));
}

}  // namespace

void add_vector_floats(Table& t) {
  add_arithmetic<f16>(t);
  add_arithmetic<f32>(t);
  add_arithmetic<f64>(t);
  t.vector<f64(f64, u32)>("v_trig_preop_f64", two_over_pi_segment);
}

}  // namespace isa
