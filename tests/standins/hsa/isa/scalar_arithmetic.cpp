// The scalar unit's arithmetic, logic, moves and comparisons.
#include "bits.hpp"
#include "table.hpp"

namespace isa {
namespace {

template <class T>
T source(const Wave& wave, const Operand& operand) {
  if (std::is_same_v<T, i64> && operand.kind == Operand::literal) return sign_extend(operand.value, 32);
  return wave.scalar(operand, sizeof(T));
}

/// What becomes of SCC. With `own`, the function takes it first, as a reference.
enum class Scc : u8 { kept, nonzero, own };

template <class Signature>
struct Scalar;

template <class Out, class... In>
struct Scalar<Out(In...)> {
  template <Scc scc, class Function, std::size_t... position>
  static void run(Wave& wave, const Instruction& instruction, Function function,
                  std::index_sequence<position...>) {
    Out result;
    if constexpr (scc == Scc::own) {
      result = function(wave.scc, source<In>(wave, instruction[1 + position])...);
    } else {
      result = function(source<In>(wave, instruction[1 + position])...);
    }
    if (scc == Scc::nonzero) wave.scc = result != 0;
    wave.set_scalar(instruction[0], sizeof(Out), result);
  }
  using Positions = std::index_sequence_for<In...>;
};

template <class Signature, Scc scc = Scc::kept, class Function>
void scalar(Table& table, const std::string& names, Function function, u32 form = plain) {
  table.add(names, form, [function](Wave& wave, const Instruction& instruction) {
    using Operation = Scalar<Signature>;
    Operation::template run<scc>(wave, instruction, function, typename Operation::Positions());
  });
}

u32 with_carry(bool& scc, u64 exact) {
  scc = exact >> 32;
  return exact;
}

u32 with_overflow(bool& scc, i64 exact) {
  scc = exact != static_cast<i32>(exact);
  return exact;
}

void add_sums(Table& t) {
  using U = u32(u32, u32);
  using I = u32(i32, i32);
  constexpr Scc own = Scc::own;
  scalar<U, own>(t, "s_add_u32", [](bool& scc, u64 a, u64 b) { return with_carry(scc, a + b); });
  scalar<U, own>(t, "s_sub_u32", [](bool& scc, u64 a, u64 b) { return with_carry(scc, a - b); });
  scalar<U, own>(t, "s_addc_u32", [](bool& scc, u64 a, u64 b) { return with_carry(scc, a + b + scc); });
  scalar<U, own>(t, "s_subb_u32", [](bool& scc, u64 a, u64 b) { return with_carry(scc, a - b - scc); });
  scalar<I, own>(t, "s_add_i32", [](bool& scc, i64 a, i64 b) { return with_overflow(scc, a + b); });
  scalar<I, own>(t, "s_sub_i32", [](bool& scc, i64 a, i64 b) { return with_overflow(scc, a - b); });
  for (int shift = 1; shift <= 4; ++shift) {
    scalar<U, own>(t, "s_lshl" + std::to_string(shift) + "_add_u32",
                   [shift](bool& scc, u64 a, u64 b) { return with_carry(scc, (a << shift) + b); });
  }
  const auto least = [](bool& scc, auto a, auto b) { return (scc = a < b) ? a : b; };
  const auto most = [](bool& scc, auto a, auto b) { return (scc = a > b) ? a : b; };
  scalar<U, own>(t, "s_min_u32", least);
  scalar<I, own>(t, "s_min_i32", least);
  scalar<U, own>(t, "s_max_u32", most);
  scalar<I, own>(t, "s_max_i32", most);
  scalar<U>(t, "s_mul_i32", [](u32 a, u32 b) { return a * b; });
  scalar<U>(t, "s_mul_hi_u32", [](u64 a, u64 b) { return a * b >> 32; });
  scalar<I>(t, "s_mul_hi_i32", [](i64 a, i64 b) { return a * b >> 32; });
  scalar<u32(i32), Scc::nonzero>(t, "s_abs_i32", [](i64 a) { return std::abs(a); });
  scalar<U, Scc::nonzero>(t, "s_absdiff_i32", [](u32 a, u32 b) { return std::abs(sign_extend(a - b, 32)); });

  // These have a 16-bit constant, which is printed without its sign.
  scalar<u32(i16)>(t, "s_movk_i32 s_sext_i32_i16", [](i16 k) { return k; });
  scalar<u32(i16, u32), own>(
      t, "s_cmovk_i32", [](bool scc, i32 k, u32 old) { return scc ? k : old; }, accumulates);
  scalar<u32(i16, u32)>(t, "s_mulk_i32", [](i32 k, u32 old) { return old * k; }, accumulates);
  scalar<u32(i16, i32), own>(
      t, "s_addk_i32", [](bool& scc, i64 k, i64 old) { return with_overflow(scc, old + k); }, accumulates);

  scalar<u32(i8)>(t, "s_sext_i32_i8", [](i8 a) { return a; });
  scalar<U>(t, "s_pack_ll_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | b << 16; });
  scalar<U>(t, "s_pack_lh_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff0000); });
  scalar<U>(t, "s_pack_hl_b32_b16", [](u32 a, u32 b) { return a >> 16 | b << 16; });
  scalar<U>(t, "s_pack_hh_b32_b16", [](u32 a, u32 b) { return a >> 16 | (b & 0xffff0000); });
}

/// The operation itself, and the form that applies it to EXEC and saves the old mask.
template <class T, class Function>
void add_logic(Table& t, std::initializer_list<std::string> operations, Function function) {
  const std::string bits = "_b" + std::to_string(width_of<T>);
  for (const std::string& operation : operations) {
    scalar<T(T, T), Scc::nonzero>(t, "s_" + operation + bits, function);
    t.add("s_" + operation + "_saveexec" + bits, plain,
          [function](Wave& wave, const Instruction& instruction) {
            const Operand mask{Operand::scalar, exec};
            const T old = source<T>(wave, mask), fresh = function(source<T>(wave, instruction[1]), old);
            wave.set_scalar(instruction[0], sizeof(T), old);
            wave.set_scalar(mask, sizeof(T), fresh);
            wave.scc = fresh != 0;
          });
  }
}

template <class T>
void add_bitwise(Table& t) {
  using Signed = std::make_signed_t<T>;
  constexpr Scc nonzero = Scc::nonzero;
  constexpr unsigned width = width_of<T>;
  const std::string n = std::to_string(width), b = "_b" + n;

  add_logic<T>(t, {"and"}, [](T x, T y) { return x & y; });
  add_logic<T>(t, {"or"}, [](T x, T y) { return x | y; });
  add_logic<T>(t, {"xor"}, [](T x, T y) { return x ^ y; });
  add_logic<T>(t, {"nand"}, [](T x, T y) { return ~(x & y); });
  add_logic<T>(t, {"nor"}, [](T x, T y) { return ~(x | y); });
  add_logic<T>(t, {"xnor"}, [](T x, T y) { return ~(x ^ y); });
  add_logic<T>(t, {"andn2", "and_not1"}, [](T x, T y) { return x & ~y; });
  add_logic<T>(t, {"orn2", "or_not1"}, [](T x, T y) { return x | ~y; });
  add_logic<T>(t, {"andn1", "and_not0"}, [](T x, T y) { return ~x & y; });
  add_logic<T>(t, {"orn1", "or_not0"}, [](T x, T y) { return ~x | y; });

  scalar<T(T)>(t, "s_mov" + b, [](T x) { return x; });
  scalar<T(T, T), Scc::own>(t, "s_cselect" + b, [](bool scc, T x, T y) { return scc ? x : y; });
  scalar<T(T, T), Scc::own>(t, "s_cmov" + b, [](bool scc, T x, T old) { return scc ? x : old; }, accumulates);
  scalar<T(T), nonzero>(t, "s_not" + b, [](T x) { return ~x; });
  scalar<T(T, u32), nonzero>(t, "s_lshl" + b, [](T x, u32 by) { return x << by % width; });
  scalar<T(T, u32), nonzero>(t, "s_lshr" + b, [](T x, u32 by) { return x >> by % width; });
  scalar<T(Signed, u32), nonzero>(t, "s_ashr_i" + n, [](Signed x, u32 by) { return x >> by % width; });
  const auto take_field = [](auto x, u32 place) { return extract(x, place, field(place, 16, 7)); };
  scalar<T(T, u32), nonzero>(t, "s_bfe_u" + n, take_field);
  scalar<T(Signed, u32), nonzero>(t, "s_bfe_i" + n, take_field);
  scalar<T(u32, u32)>(t, "s_bfm" + b,
                      [](u32 count, u32 by) { return low_bits(count % width) << by % width; });
  scalar<T(u32, T)>(
      t, "s_bitset0" + b, [](u32 at, T old) { return old & ~(T{1} << at % width); }, accumulates);
  scalar<T(u32, T)>(t, "s_bitset1" + b, [](u32 at, T old) { return old | T{1} << at % width; }, accumulates);
  scalar<T(T)>(t, "s_brev" + b, reversed<T>);
  scalar<u32(T), nonzero>(t, "s_bcnt1_i32" + b, [](T x) { return __builtin_popcountll(x); });
  scalar<u32(T), nonzero>(t, "s_bcnt0_i32" + b, [](T x) { return width - __builtin_popcountll(x); });
  scalar<u32(T)>(t, "s_ff0_i32" + b, [](T x) { return trailing_zeros<T>(~x); });
  scalar<u32(T)>(t, "s_ff1_i32" + b + " s_ctz_i32" + b, trailing_zeros<T>);
  scalar<u32(T)>(t, "s_flbit_i32" + b + " s_clz_i32_u" + n, leading_zeros<T>);
  scalar<u32(Signed)>(t, width == 32 ? "s_flbit_i32 s_cls_i32" : "s_flbit_i32_i64 s_cls_i32_i64",
                      leading_sign_bits<Signed>);

  // M0 is added to the source's or the destination's number. Out of range, the source is s0.
  t.add("s_movrels" + b, plain, [](Wave& wave, const Instruction& instruction) {
    const u64 index = u64{instruction[1].index} + wave.scalars[m0];
    const Operand from{Operand::scalar, index < vcc ? static_cast<unsigned>(index) : 0};
    wave.set_scalar(instruction[0], sizeof(T), source<T>(wave, from));
  });
  t.add("s_movreld" + b, plain, [](Wave& wave, const Instruction& instruction) {
    const u64 index = u64{instruction[0].index} + wave.scalars[m0];
    const Operand to{index < vcc ? Operand::scalar : Operand::null, static_cast<unsigned>(index)};
    wave.set_scalar(to, sizeof(T), source<T>(wave, instruction[1]));
  });
}

template <class A, class B, class Function>
void add_test(Table& t, const std::string& name, Function function) {
  t.add(name, plain, [function](Wave& wave, const Instruction& instruction) {
    wave.scc = function(source<A>(wave, instruction[0]), source<B>(wave, instruction[1]));
  });
}

template <class Function>
void add_comparison(Table& t, const std::string& relation, Function function) {
  add_test<i32, i32>(t, "s_cmp_" + relation + "_i32", function);
  add_test<u32, u32>(t, "s_cmp_" + relation + "_u32", function);
  add_test<u64, u64>(t, "s_cmp_" + relation + "_u64", function);
  add_test<i32, i16>(t, "s_cmpk_" + relation + "_i32", function);
  add_test<u32, u16>(t, "s_cmpk_" + relation + "_u32", function);
}

}  // namespace

void add_scalar_arithmetic(Table& t) {
  add_sums(t);
  add_bitwise<u32>(t);
  add_bitwise<u64>(t);
  add_comparison(t, "eq", std::equal_to());
  add_comparison(t, "lg", std::not_equal_to());
  add_comparison(t, "lt", std::less());
  add_comparison(t, "le", std::less_equal());
  add_comparison(t, "gt", std::greater());
  add_comparison(t, "ge", std::greater_equal());
  add_test<u32, u32>(t, "s_bitcmp0_b32", [](u32 x, u32 at) { return !field(x, at % 32, 1); });
  add_test<u32, u32>(t, "s_bitcmp1_b32", [](u32 x, u32 at) { return field(x, at % 32, 1); });
  add_test<u64, u32>(t, "s_bitcmp0_b64", [](u64 x, u32 at) { return !field(x, at % 64, 1); });
  add_test<u64, u32>(t, "s_bitcmp1_b64", [](u64 x, u32 at) { return field(x, at % 64, 1); });
}

}  // namespace isa
