// The instructions by name. Each family adds its rows in a file of its own, with the meanings that AMD's
// "CDNA3" and "RDNA3" instruction set references give. A row may list several names, since the two
// generations spell many instructions differently; _e32, _e64, _dpp and _sdwa are left out.
#pragma once

#include <map>
#include <tuple>

#include "lanes.hpp"

namespace isa {

/// The modifiers that a row takes, and what the decoder must do for it. Any other modifier is refused.
enum Form : u32 {
  plain = 0,
  no_operands = 1 << 0,    ///< What follows the name does not matter here.
  memory_form = 1 << 1,    ///< offset, and the cache policies.
  pair_form = 1 << 2,      ///< offset0 and offset1.
  vector_form = 1 << 3,    ///< DPP, SDWA, and op_sel as a choice of halves.
  packed_form = 1 << 4,    ///< op_sel, op_sel_hi, neg_lo and neg_hi, left to the row.
  clamp_form = 1 << 5,     ///< clamp.
  scaled_form = 1 << 6,    ///< mul and div.
  accumulates = 1 << 7,    ///< The destination is also the last source.
  mixed_form = 1 << 8,     ///< op_sel_hi is 0 unless it is given, not 1.
  symbolic_form = 1 << 9,  ///< An operand such as hwreg(...).
};

struct Row {
  Meaning meaning;
  u32 form;
};

/// Runs `function` on each lane's sources, which follow the one destination.
template <class Signature>
struct Lanewise;

template <class Out, class... In>
struct Lanewise<Out(In...)> {
  static constexpr u32 form = vector_form | (is_float<Out> ? clamp_form | scaled_form : plain);

  template <class Function, std::size_t... position>
  static void run(Wave& wave, const Instruction& instruction, Function function,
                  std::index_sequence<position...>) {
    const Rounding rounding = rounding_for<Out>(wave);
    auto results = map_lanes<Out>(wave, function, read<In>(wave, instruction[1 + position])...);
    write_result<Out>(wave, instruction, instruction[0], results);
  }

  template <class Function>
  static void run(Wave& wave, const Instruction& instruction, Function function) {
    run(wave, instruction, function, std::index_sequence_for<In...>());
  }

  /// `function` gives the exact result, which clamp saturates instead of wrapping it.
  template <class Function>
  static auto saturated(Function function, bool clamps) {
    const i64 least = clamps ? std::numeric_limits<Out>::min() : std::numeric_limits<i64>::min();
    const i64 most = clamps ? std::numeric_limits<Out>::max() : std::numeric_limits<i64>::max();
    return [=](auto... x) { return std::clamp<i64>(function(i64{x}...), least, most); };
  }
};

class Table {
 public:
  /// `names` are separated by spaces.
  void add(const std::string& names, u32 form, const Meaning& meaning);
  const Row* find(const std::string& name) const;

  /// For instructions that order or speed up what the interpreter does at once and in order anyway.
  void ignore(const std::string& names) {
    add(names, no_operands, [](Wave&, const Instruction&) {});
  }

  template <class Signature, class Function>
  void vector(const std::string& names, Function function, u32 form = plain) {
    add(names, form | Lanewise<Signature>::form, [function](Wave& wave, const Instruction& instruction) {
      Lanewise<Signature>::run(wave, instruction, function);
    });
  }

  template <class Signature, class Function>
  void saturating(const std::string& names, Function function) {
    using Operation = Lanewise<Signature>;
    add(names, vector_form | clamp_form, [function](Wave& wave, const Instruction& instruction) {
      Operation::run(wave, instruction, Operation::saturated(function, instruction.clamps));
    });
  }

 private:
  std::map<std::string, Row> rows_;
};

/// How an instruction's name spells a type: u32, i16, f64.
template <class T>
std::string suffix() {
  return (is_float<T> ? "f" : std::is_signed_v<T> ? "i" : "u") + std::to_string(8 * sizeof(T));
}

const Table& table();

void add_scalar_arithmetic(Table& table);
void add_scalar_control(Table& table);
void add_vector_integers(Table& table);
void add_vector_floats(Table& table);
void add_division(Table& table);
void add_conversions(Table& table);
void add_comparisons(Table& table);
void add_packed(Table& table);
void add_cross_lane(Table& table);
void add_loads_and_stores(Table& table);
void add_atomics(Table& table);

}  // namespace isa
