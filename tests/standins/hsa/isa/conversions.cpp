// Conversions between number types.
#include "table.hpp"

namespace isa {
namespace {

template <class To, class From>
void add_conversion(Table& t) {
  t.vector<To(From)>("v_cvt_" + suffix<To>() + "_" + suffix<From>(), [](Value<From> x) {
    if constexpr (is_float<From> && !is_float<To>) {
      return to_integer<To>(x);
    } else {
      return x;
    }
  });
}

template <class A, class B>
void add_both_ways(Table& t) {
  add_conversion<A, B>(t);
  add_conversion<B, A>(t);
}

u32 pair(u16 low, u16 high) { return low | u32{high} << 16; }

}  // namespace

void add_conversions(Table& t) {
  add_both_ways<f16, f32>(t);
  add_both_ways<f32, f64>(t);
  add_both_ways<f16, i16>(t);
  add_both_ways<f16, u16>(t);
  add_both_ways<f32, i32>(t);
  add_both_ways<f32, u32>(t);
  add_both_ways<f64, i32>(t);
  add_both_ways<f64, u32>(t);
  add_conversion<i32, i16>(t);
  add_conversion<u32, u16>(t);
  for (const unsigned byte : {0, 1, 2, 3})
    t.vector<f32(u32)>("v_cvt_f32_ubyte" + std::to_string(byte),
                       [byte](u32 x) { return field(x, 8 * byte, 8); });
  t.vector<i32(f32)>("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
                     [](f64 x) { return to_integer<i32>(std::floor(x)); });
  t.vector<i32(f32)>("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
                     [](f64 x) { return to_integer<i32>(std::floor(x + 0.5)); });

  t.vector<u32(f16, f16)>("v_pack_b32_f16", [](f64 a, f64 b) { return pair(half_bits(a), half_bits(b)); });
  t.vector<u32(u32, u32)>("v_cvt_pk_u16_u32",
                          [](u32 a, u32 b) { return pair(to_integer<u16>(a), to_integer<u16>(b)); });
  t.vector<u32(i32, i32)>("v_cvt_pk_i16_i32",
                          [](i32 a, i32 b) { return pair(to_integer<i16>(a), to_integer<i16>(b)); });
  t.vector<u32(f32, f32)>("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", [](f32 a, f32 b) {
    const Rounding rounding(Rounding::towards_zero);
    return pair(half_bits(a), half_bits(b));
  });
}

}  // namespace isa
