// The vector unit's comparisons, which give a mask.
#include "table.hpp"

namespace isa {
namespace {

/// v_cmp, and v_cmpx, which also leaves only the lanes that passed active.
template <class A, class B, class Function>
void add_test(Table& t, const std::string& name, Function function) {
  const auto compare = [function](Wave& wave, const Instruction& i) {
    Lanewise<bit(A, B)>::run(wave, i, function);
  };
  t.add("v_cmp_" + name, vector_form, compare);
  t.add("v_cmpx_" + name, plain, [compare](Wave& wave, const Instruction& i) {
    compare(wave, i);
    wave.set_active(wave.mask(i[0].index));
  });
}

/// A relation is the set of outcomes for which it holds.
enum Outcome : u8 { less = 1, equal = 2, greater = 4, unordered = 8 };

template <class T>
void add_relations(Table& t, std::initializer_list<const char*> names) {
  u32 outcomes = 0;
  for (const char* name : names) {
    add_test<T, T>(t, name + ("_" + suffix<T>()), [outcomes](Value<T> a, Value<T> b) {
      return outcomes & (a < b ? less : a == b ? equal : a > b ? greater : unordered);
    });
    ++outcomes;
  }
}

/// The bits of the mask: the two NaNs, then infinity, normal, denormal and zero, negative first and mirrored.
template <class Bits, unsigned fraction_bits>
bool is_of_class(Bits x, u32 classes) {
  constexpr unsigned exponent_bits = 8 * sizeof(Bits) - 1 - fraction_bits;
  const u64 fraction = field(x, 0, fraction_bits), exponent = field(x, fraction_bits, exponent_bits);
  const bool is_special = exponent == low_bits(exponent_bits);
  if (is_special && fraction) return field(classes, fraction >> (fraction_bits - 1), 1);
  const unsigned size = is_special ? 3 : exponent ? 2 : fraction ? 1 : 0;
  return field(classes, x >> (8 * sizeof(Bits) - 1) ? 5 - size : 6 + size, 1);
}

template <class... T>
void add_integers(Table& t) {
  (add_relations<T>(t, {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"}), ...);
}

template <class... T>
void add_floats(Table& t) {
  (add_relations<T>(
       t, {"f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt"}),
   ...);
}

}  // namespace

void add_comparisons(Table& t) {
  add_integers<u16, i16, u32, i32, u64, i64>(t);
  add_floats<f16, f32, f64>(t);
  add_test<u16, u32>(t, "class_f16", is_of_class<u16, 10>);
  add_test<u32, u32>(t, "class_f32", is_of_class<u32, 23>);
  add_test<u64, u32>(t, "class_f64", is_of_class<u64, 52>);
}

}  // namespace isa
