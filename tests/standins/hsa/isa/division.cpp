// The three helpers round the Newton iteration that the compiler makes of a float division.
#include "table.hpp"

namespace isa {
namespace {

#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;
#endif

template <class F>
constexpr int scale_exponent = sizeof(F) == 4 ? 64 : 128;

template <class F>
struct Scaled {
  F value;
  bool changes_quotient;
};

/// `x` is the denominator or the numerator. It is scaled so that no step of the iteration leaves the normal
/// range.
template <class F>
Scaled<F> scale(F x, F denominator, F numerator) {
  constexpr int by = scale_exponent<F>, near_overflow = sizeof(F) == 4 ? 96 : 768,
                tiny = sizeof(F) == 4 ? 23 : 53;
  const auto only = [x](F which, int exponent) {
    return Scaled<F>{x == which ? std::ldexp(x, exponent) : x, true};
  };
  if (numerator == 0 || denominator == 0) return {std::numeric_limits<F>::quiet_NaN(), false};
  if (exponent_field(numerator) - exponent_field(denominator) >= near_overflow) return only(denominator, by);
  if (is_denormal(denominator)) return {std::ldexp(x, by), false};
  const bool tiny_quotient = std::abs(numerator / denominator) < std::numeric_limits<F>::min();
  if (is_denormal(1 / denominator))
    return tiny_quotient ? only(denominator, -by) : Scaled<F>{std::ldexp(x, -by), false};
  if (tiny_quotient) return only(numerator, by);
  return {exponent_field(numerator) <= tiny ? std::ldexp(x, by) : x, false};
}

/// Takes back a scaling of the quotient `c`, with one rounding.
template <class F>
F last_step(F a, F b, F c, u32 is_scaled) {
  if (!is_scaled) return std::fma(a, b, c);
  const Quad factor = std::ldexp(1.0, std::abs(c) >= 1 ? scale_exponent<F> : -scale_exponent<F>);
  return static_cast<F>((Quad{a} * b + c) * factor);
}

template <class F>
F special_cases(F quotient, F denominator, F numerator) {
  const bool is_ordinary =
      std::isfinite(numerator) && std::isfinite(denominator) && numerator != 0 && denominator != 0;
  if (!is_ordinary) return numerator / denominator;
  constexpr int vanishing = sizeof(F) == 4 ? -150 : -1075;
  F size = std::isfinite(quotient) ? std::abs(quotient) : std::numeric_limits<F>::infinity();
  if (exponent_field(numerator) - exponent_field(denominator) < vanishing) size = 0;
  return std::signbit(numerator) == std::signbit(denominator) ? size : -size;
}

template <class F>
void add_steps(Table& t) {
  t.add("v_div_scale_" + suffix<F>(), plain, [](Wave& wave, const Instruction& i) {
    const auto x = read<F>(wave, i[2]), denominator = read<F>(wave, i[3]), numerator = read<F>(wave, i[4]);
    Lanes<F> values{};
    Lanes<bit> flags{};
    wave.for_active_lanes([&](unsigned lane) {
      const Scaled<F> scaled = scale(x[lane], denominator[lane], numerator[lane]);
      values[lane] = scaled.value;
      flags[lane] = scaled.changes_quotient;
    });
    write<F>(wave, i[0], values);
    write<bit>(wave, i[1], flags);
  });
  t.add("v_div_fmas_" + suffix<F>(), plain, [](Wave& wave, const Instruction& i) {
    // Its sources keep their denormals in every mode.
    const u32 mode = std::exchange(wave.mode, wave.mode | 1 << 4);
    const Rounding rounding = rounding_for<F>(wave);
    write<F>(wave, i[0],
             map_lanes<F>(wave, last_step<F>, read<F>(wave, i[1]), read<F>(wave, i[2]), read<F>(wave, i[3]),
                          read<bit>(wave, {Operand::scalar, vcc})));
    wave.mode = mode;
  });
  t.vector<F(F, F, F)>("v_div_fixup_" + suffix<F>(), special_cases<F>);
}

}  // namespace

void add_division(Table& t) {
  add_steps<f32>(t);
  add_steps<f64>(t);
  t.vector<f16(f16, f16, f16)>("v_div_fixup_f16", special_cases<f64>);
}

}  // namespace isa
