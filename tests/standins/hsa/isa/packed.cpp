// Two results from one instruction, arithmetic on mixed precisions, and dot products.
#include "bits.hpp"
#include "table.hpp"

namespace isa {
namespace {

/// One of the two elements in a register, or for 32-bit ones in a pair of registers.
template <class T>
Operand element(Operand whole, bool high) {
  if (sizeof(T) == 2) return whole.half(high);
  if (!high) return whole;
  if (whole.kind == Operand::scalar || whole.kind == Operand::vector) return ++whole.index, whole;
  return {Operand::integer, 0, whole.kind == Operand::integer ? whole.value >> 32 : 0};
}

/// What op_sel and its kin make of a source, for the low or the high result.
template <class T>
Lanes<T> read_element(Wave& wave, const Instruction& i, unsigned source, bool high) {
  Operand operand = element<T>(i[1 + source], field(high ? i.op_sel_hi : i.op_sel, source, 1));
  operand.negated = field(high ? i.neg_hi : i.neg_lo, source, 1);
  if (operand.negated && !is_float<T>) refuse("negating an integer");
  return read<T>(wave, operand);
}

template <class T, class Function, std::size_t... source>
void run_packed(Wave& wave, const Instruction& i, Function function, std::index_sequence<source...>) {
  const Rounding rounding = rounding_for<T>(wave);
  auto low = map_lanes<T>(wave, function, read_element<T>(wave, i, source, false)...);
  auto high = map_lanes<T>(wave, function, read_element<T>(wave, i, source, true)...);
  write_result<T>(wave, i, element<T>(i[0], false), low);
  write_result<T>(wave, i, element<T>(i[0], true), high);
}

template <class T, std::size_t sources = 2, class Function>
void packed(Table& t, const std::string& name, Function function, u32 form = plain) {
  t.add(name, form | packed_form | clamp_form, [function](Wave& wave, const Instruction& i) {
    if constexpr (is_float<T>) {
      run_packed<T>(wave, i, function, std::make_index_sequence<sources>());
    } else {
      run_packed<T>(wave, i, Lanewise<T()>::saturated(function, i.clamps),
                    std::make_index_sequence<sources>());
    }
  });
}

template <class T>
void add_integers(Table& t) {
  const std::string type = suffix<T>();
  packed<T>(t, "v_pk_add_" + type, std::plus());
  packed<T>(t, "v_pk_sub_" + type, std::minus());
  packed<T>(t, "v_pk_min_" + type, [](i64 a, i64 b) { return std::min(a, b); });
  packed<T>(t, "v_pk_max_" + type, [](i64 a, i64 b) { return std::max(a, b); });
  packed<T, 3>(t, "v_pk_mad_" + type, [](i64 a, i64 b, i64 c) { return a * b + c; });
  packed<T>(t, std::is_signed_v<T> ? "v_pk_ashrrev_i16" : "v_pk_lshrrev_b16",
            [](i64 by, i64 x) { return x >> (by & 15); });
}

template <class T>
void add_floats(Table& t) {
  using F = Value<T>;
  const std::string type = suffix<T>();
  const auto fused = [](F a, F b, F c) { return std::fma(a, b, c); };
  packed<T>(t, "v_pk_add_" + type, std::plus());
  packed<T>(t, "v_pk_mul_" + type, std::multiplies());
  packed<T, 3>(t, "v_pk_fma_" + type, fused);
  if constexpr (sizeof(T) == 2) {
    packed<T, 3>(t, "v_pk_fmac_f16", fused, accumulates);
    packed<T>(t, "v_pk_min_f16", minimum<F>);
    packed<T>(t, "v_pk_max_f16", maximum<F>);
  }
}

/// Here op_sel_hi says that a source is a half, and op_sel which.
Lanes<f32> read_mixed(Wave& wave, const Instruction& i, unsigned source) {
  if (!field(i.op_sel_hi, source, 1)) return read<f32>(wave, i[1 + source]);
  const Operand half = i[1 + source].half(field(i.op_sel, source, 1));
  return map_lanes<f32>(wave, [](f64 x) { return x; }, read<f16>(wave, half));
}

template <class T>
void add_mixed(Table& t, const std::string& name, bool high) {
  t.add(name, packed_form | mixed_form | clamp_form, [high](Wave& wave, const Instruction& i) {
    if (i.neg_lo || i.neg_hi) refuse("neg_lo or neg_hi here");
    const Rounding rounding = rounding_for<T>(wave);
    auto results = map_lanes<T>(
        wave, [](f32 a, f32 b, f32 c) { return std::fma(a, b, c); }, read_mixed(wave, i, 0),
        read_mixed(wave, i, 1), read_mixed(wave, i, 2));
    write_result<T>(wave, i, element<T>(i[0], high), results);
  });
}

i64 dot(u32 a, bool a_is_signed, u32 b, bool b_is_signed, unsigned bits) {
  const auto part = [bits](u32 word, bool is_signed, unsigned at) {
    return is_signed ? i64{extract<i32>(word, at, bits)} : i64{extract<u32>(word, at, bits)};
  };
  i64 total = 0;
  for (unsigned at = 0; at < 32; at += bits) total += part(a, a_is_signed, at) * part(b, b_is_signed, at);
  return total;
}

/// In the "iu" forms neg_lo says which sources are signed.
template <class Sum>
void add_integer_dot(Table& t, const std::string& names, unsigned bits, bool is_signed, u32 form = plain) {
  t.add(names, form | packed_form | clamp_form, [=](Wave& wave, const Instruction& i) {
    if (i.op_sel || field(~i.op_sel_hi, 0, 2) || i.neg_hi) refuse("op_sel or neg_hi here");
    const bool a_is_signed = is_signed || field(i.neg_lo, 0, 1),
               b_is_signed = is_signed || field(i.neg_lo, 1, 1);
    const auto exact = [=](u32 a, u32 b, i64 c) { return dot(a, a_is_signed, b, b_is_signed, bits) + c; };
    using Operation = Lanewise<Sum(u32, u32, Sum)>;
    Operation::run(wave, i, Operation::saturated(exact, i.clamps));
  });
}

void half_dot(Wave& wave, const Instruction& i) {
  auto sums = map_lanes<f32>(
      wave, [](f64 a, f64 b, f64 c, f64 d, f64 sum) { return a * b + c * d + sum; },
      read_element<f16>(wave, i, 0, false), read_element<f16>(wave, i, 1, false),
      read_element<f16>(wave, i, 0, true), read_element<f16>(wave, i, 1, true),
      read_element<f32>(wave, i, 2, false));
  write_result<f32>(wave, i, i[0], sums);
}

}  // namespace

void add_packed(Table& t) {
  add_integers<u16>(t);
  add_integers<i16>(t);
  packed<u16>(t, "v_pk_mul_lo_u16", std::multiplies());
  packed<u16>(t, "v_pk_lshlrev_b16", [](i64 by, i64 x) { return x << (by & 15); });
  add_floats<f16>(t);
  add_floats<f32>(t);
  t.add("v_pk_mov_b32", packed_form, [](Wave& wave, const Instruction& i) {
    const auto low = read_element<u32>(wave, i, 0, false), high = read_element<u32>(wave, i, 1, false);
    write<u32>(wave, element<u32>(i[0], false), low);
    write<u32>(wave, element<u32>(i[0], true), high);
  });

  add_mixed<f32>(t, "v_fma_mix_f32", false);
  add_mixed<f16>(t, "v_fma_mixlo_f16", false);
  add_mixed<f16>(t, "v_fma_mixhi_f16", true);

  t.add("v_dot2_f32_f16", packed_form | clamp_form, half_dot);
  t.add("v_dot2c_f32_f16 v_dot2acc_f32_f16", packed_form | accumulates, half_dot);
  add_integer_dot<u32>(t, "v_dot2_u32_u16", 16, false);
  add_integer_dot<i32>(t, "v_dot2_i32_i16", 16, true);
  add_integer_dot<i32>(t, "v_dot2c_i32_i16", 16, true, accumulates);
  add_integer_dot<u32>(t, "v_dot4_u32_u8", 8, false);
  add_integer_dot<i32>(t, "v_dot4_i32_iu8", 8, false);
  add_integer_dot<i32>(t, "v_dot4_i32_i8", 8, true);
  add_integer_dot<i32>(t, "v_dot4c_i32_i8", 8, true, accumulates);
  add_integer_dot<u32>(t, "v_dot8_u32_u4", 4, false);
  add_integer_dot<i32>(t, "v_dot8_i32_iu4", 4, false);
  add_integer_dot<i32>(t, "v_dot8_i32_i4", 4, true);
  add_integer_dot<i32>(t, "v_dot8c_i32_i4", 4, true, accumulates);
}

}  // namespace isa
