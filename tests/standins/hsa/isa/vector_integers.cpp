// The vector unit's moves, and its integer arithmetic and logic.
#include "bits.hpp"
#include "table.hpp"

namespace isa {
namespace {

using Binary = u32(u32, u32);
using Ternary = u32(u32, u32, u32);

void add_moves(Table& t) {
  const auto same = [](auto x) { return x; };
  const auto choose = [](auto no, auto yes, u32 condition) { return condition ? yes : no; };
  t.vector<u16(u16)>("v_mov_b16", same);
  t.vector<u32(u32)>("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", same);
  t.vector<u64(u64)>("v_mov_b64", same);
  t.vector<u16(u16, u16, bit)>("v_cndmask_b16", choose);
  t.vector<u32(u32, u32, bit)>("v_cndmask_b32", choose);
  t.add("v_swap_b32", plain, [](Wave& wave, const Instruction& i) {
    const auto first = read<u32>(wave, i[0]);
    write<u32>(wave, i[0], read<u32>(wave, i[1]));
    write<u32>(wave, i[1], first);
  });
  t.add("v_movrels_b32", plain, [](Wave& wave, const Instruction& i) {
    write<u32>(wave, i[0], read<u32>(wave, wave.indexed(i[1], wave.scalars[m0], Access::load)));
  });
  t.add("v_movreld_b32", plain, [](Wave& wave, const Instruction& i) {
    write<u32>(wave, wave.indexed(i[0], wave.scalars[m0], Access::store), read<u32>(wave, i[1]));
  });
}

/// Operands: the sum, the carry out, two sources, and perhaps a carry in. `function` gives the exact result.
template <class Function>
void add_carrying(Table& t, const std::string& names, Function function) {
  t.add(names, vector_form | clamp_form, [function](Wave& wave, const Instruction& i) {
    const Lanes<bit> carry = read<bit>(wave, i.operands.size() > 4 ? i[4] : Operand());
    const auto exact = map_lanes<i64>(wave, function, read<u32>(wave, i[2]), read<u32>(wave, i[3]), carry);
    write<u32>(wave, i[0],
               map_lanes<u32>(wave, Lanewise<u32()>::saturated([](i64 x) { return x; }, i.clamps), exact));
    write<bit>(wave, i[1], map_lanes<bit>(wave, [](i64 x) { return x >> 32 != 0; }, exact));
  });
}

/// The carry out is bit 64 of the exact result.
template <class Narrow, class Wide>
void add_wide_multiply(Table& t, const std::string& name) {
  t.add(name, plain, [](Wave& wave, const Instruction& i) {
    const auto products = map_lanes<Wide>(
        wave, [](Wide a, Wide b) { return a * b; }, read<Narrow>(wave, i[2]), read<Narrow>(wave, i[3]));
    const auto addends = read<Wide>(wave, i[4]);
    write<u64>(wave, i[0], map_lanes<u64>(wave, [](u64 a, u64 b) { return a + b; }, products, addends));
    if (i[1].kind == Operand::null) return;
    const auto carry = [](Wide a, Wide b) { return (__int128{a} + b) >> 64 & 1; };
    write<bit>(wave, i[1], map_lanes<bit>(wave, carry, products, addends));
  });
}

void add_sums_and_products(Table& t) {
  const auto sum = [](i64 a, i64 b) { return a + b; };
  const auto difference = [](i64 a, i64 b) { return a - b; };
  const auto reverse_difference = [](i64 a, i64 b) { return b - a; };
  const auto multiply_add = [](i64 a, i64 b, i64 c) { return a * b + c; };
  t.saturating<u16(u16, u16)>("v_add_u16 v_add_nc_u16", sum);
  t.saturating<i16(i16, i16)>("v_add_i16 v_add_nc_i16", sum);
  t.saturating<u32(u32, u32)>("v_add_u32 v_add_nc_u32", sum);
  t.saturating<i32(i32, i32)>("v_add_i32 v_add_nc_i32", sum);
  t.saturating<u16(u16, u16)>("v_sub_u16 v_sub_nc_u16", difference);
  t.saturating<i16(i16, i16)>("v_sub_i16 v_sub_nc_i16", difference);
  t.saturating<u32(u32, u32)>("v_sub_u32 v_sub_nc_u32", difference);
  t.saturating<i32(i32, i32)>("v_sub_i32 v_sub_nc_i32", difference);
  t.saturating<u16(u16, u16)>("v_subrev_u16", reverse_difference);
  t.saturating<u32(u32, u32)>("v_subrev_u32 v_subrev_nc_u32", reverse_difference);
  t.saturating<u16(u16, u16, u16)>("v_mad_u16 v_mad_legacy_u16", multiply_add);
  t.saturating<i16(i16, i16, i16)>("v_mad_i16 v_mad_legacy_i16", multiply_add);
  t.saturating<u32(u16, u16, u32)>("v_mad_u32_u16", multiply_add);
  t.saturating<i32(i16, i16, i32)>("v_mad_i32_i16", multiply_add);

  add_carrying(t, "v_add_co_u32 v_addc_co_u32 v_add_co_ci_u32",
               [](i64 a, i64 b, i64 c) { return a + b + c; });
  add_carrying(t, "v_sub_co_u32 v_subb_co_u32 v_sub_co_ci_u32",
               [](i64 a, i64 b, i64 c) { return a - b - c; });
  add_carrying(t, "v_subrev_co_u32 v_subbrev_co_u32 v_subrev_co_ci_u32",
               [](i64 a, i64 b, i64 c) { return b - a - c; });
  add_wide_multiply<u32, u64>(t, "v_mad_u64_u32");
  add_wide_multiply<i32, i64>(t, "v_mad_i64_i32");

  t.vector<u16(u16, u16)>("v_mul_lo_u16", [](u32 a, u32 b) { return a * b; });
  t.vector<Binary>("v_mul_lo_u32", [](u32 a, u32 b) { return a * b; });
  t.vector<Binary>("v_mul_hi_u32", [](u64 a, u64 b) { return a * b >> 32; });
  t.vector<u32(i32, i32)>("v_mul_hi_i32", [](i64 a, i64 b) { return a * b >> 32; });
  const auto u24 = [](u64 a, u64 b) { return field(a, 0, 24) * field(b, 0, 24); };
  const auto i24 = [](u64 a, u64 b) { return sign_extend(a, 24) * sign_extend(b, 24); };
  t.vector<Binary>("v_mul_u32_u24", u24);
  t.vector<Binary>("v_mul_i32_i24", i24);
  t.vector<Binary>("v_mul_hi_u32_u24", [=](u32 a, u32 b) { return u24(a, b) >> 32; });
  t.vector<Binary>("v_mul_hi_i32_i24", [=](u32 a, u32 b) { return i24(a, b) >> 32; });
  t.vector<Ternary>("v_mad_u32_u24", [=](u32 a, u32 b, u32 c) { return u24(a, b) + c; });
  t.vector<Ternary>("v_mad_i32_i24", [=](u32 a, u32 b, u32 c) { return i24(a, b) + c; });

  t.vector<Ternary>("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  t.vector<Ternary>("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  t.vector<Ternary>("v_add_lshl_u32", [](u32 a, u32 b, u32 by) { return (a + b) << by % 32; });
  t.vector<Ternary>("v_lshl_add_u32", [](u32 a, u32 by, u32 c) { return (a << by % 32) + c; });
  t.vector<u64(u64, u32, u64)>("v_lshl_add_u64", [](u64 a, u32 by, u64 c) { return (a << by % 8) + c; });
  for (const unsigned bits : {8, 16, 32}) {
    t.saturating<Ternary>("v_sad_u" + std::to_string(bits), [bits](u32 a, u32 b, i64 total) {
      for (unsigned at = 0; at < 32; at += bits)
        total += std::abs(i64(field(a, at, bits) - field(b, at, bits)));
      return total;
    });
  }
}

template <class T>
void add_extremes(Table& t) {
  const std::string type = suffix<T>();
  using std::max, std::min;
  t.vector<T(T, T)>("v_min_" + type, [](T a, T b) { return min(a, b); });
  t.vector<T(T, T)>("v_max_" + type, [](T a, T b) { return max(a, b); });
  t.vector<T(T, T, T)>("v_min3_" + type, [](T a, T b, T c) { return min(min(a, b), c); });
  t.vector<T(T, T, T)>("v_max3_" + type, [](T a, T b, T c) { return max(max(a, b), c); });
  t.vector<T(T, T, T)>("v_minmax_" + type, [](T a, T b, T c) { return max(min(a, b), c); });
  t.vector<T(T, T, T)>("v_maxmin_" + type, [](T a, T b, T c) { return min(max(a, b), c); });
  t.vector<T(T, T, T)>("v_med3_" + type, [](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); });
}

template <class T>
void add_shifts(Table& t) {
  using Signed = std::make_signed_t<T>;
  using Count = std::conditional_t<sizeof(T) == 2, u16, u32>;
  constexpr unsigned width = width_of<T>;
  const std::string n = std::to_string(width);
  t.vector<T(Count, T)>("v_lshlrev_b" + n, [](u32 by, T x) { return x << by % width; });
  t.vector<T(Count, T)>("v_lshrrev_b" + n, [](u32 by, T x) { return x >> by % width; });
  t.vector<T(Count, Signed)>("v_ashrrev_i" + n, [](u32 by, Signed x) { return x >> by % width; });
}

template <class T>
void add_logic(Table& t) {
  const std::string b = "_b" + std::to_string(width_of<T>);
  t.vector<T(T, T)>("v_and" + b, std::bit_and());
  t.vector<T(T, T)>("v_or" + b, std::bit_or());
  t.vector<T(T, T)>("v_xor" + b, std::bit_xor());
  t.vector<T(T)>("v_not" + b, std::bit_not());
}

/// Selectors 8 to 11 spread the sign of a 16-bit half, 12 is zero, and the rest are all ones.
u32 permute_bytes(u64 high, u32 low, u32 selectors) {
  const u64 bytes = high << 32 | low;
  u32 result = 0;
  for (unsigned at = 0; at < 32; at += 8) {
    const unsigned selector = field(selectors, at, 8);
    const bool ones =
        selector > 12 || (selector >= 8 && selector < 12 && field(bytes, 16 * selector - 113, 1));
    result |= (selector < 8 ? field(bytes, 8 * selector, 8) : ones ? 0xff : 0) << at;
  }
  return result;
}

void add_bit_fields(Table& t) {
  t.vector<Binary>("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  t.vector<Ternary>("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  t.vector<Ternary>("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  t.vector<Ternary>("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  t.vector<Ternary>("v_lshl_or_b32", [](u32 a, u32 by, u32 c) { return a << by % 32 | c; });
  t.vector<Ternary>("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  t.vector<Binary>("v_bfm_b32", [](u32 count, u32 by) { return low_bits(count % 32) << by % 32; });
  const auto take_field = [](auto x, u32 first, u32 count) { return extract(x, first, count % 32); };
  t.vector<Ternary>("v_bfe_u32", take_field);
  t.vector<u32(i32, u32, u32)>("v_bfe_i32", take_field);
  t.vector<Ternary>("v_alignbit_b32",
                    [](u64 high, u32 low, u32 by) { return (high << 32 | low) >> by % 32; });
  t.vector<Ternary>("v_alignbyte_b32",
                    [](u64 high, u32 low, u32 by) { return (high << 32 | low) >> by % 4 * 8; });
  t.vector<Ternary>("v_perm_b32", permute_bytes);
  t.vector<u32(u32)>("v_bfrev_b32", reversed<u32>);
  t.vector<Binary>("v_bcnt_u32_b32", [](u32 a, u32 b) { return __builtin_popcount(a) + b; });
  t.vector<u32(u32)>("v_ffbl_b32 v_ctz_i32_b32", trailing_zeros<u32>);
  t.vector<u32(u32)>("v_ffbh_u32 v_clz_i32_u32", leading_zeros<u32>);
  t.vector<u32(i32)>("v_ffbh_i32 v_cls_i32", leading_sign_bits<i32>);
}

}  // namespace

void add_vector_integers(Table& t) {
  add_moves(t);
  add_sums_and_products(t);
  add_extremes<u16>(t);
  add_extremes<i16>(t);
  add_extremes<u32>(t);
  add_extremes<i32>(t);
  add_shifts<u16>(t);
  add_shifts<u32>(t);
  add_shifts<u64>(t);
  add_logic<u16>(t);
  add_logic<u32>(t);
  add_bit_fields(t);
}

}  // namespace isa
