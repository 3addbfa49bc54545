// A vector instruction's operands as a value for each lane, with their modifiers applied.
#pragma once

#include <algorithm>
#include <type_traits>

#include "floats.hpp"
#include "wave.hpp"

namespace isa {

/// Operand types that C++ lacks. A half is computed as a double, and rounded once when it is written.
struct f16 {
  u16 bits;
};
using f32 = float;
using f64 = double;
/// One bit of a mask in scalar registers.
struct bit {};

template <class T>
using Value =
    std::conditional_t<std::is_same_v<T, f16>, f64, std::conditional_t<std::is_same_v<T, bit>, u32, T>>;

template <class T>
constexpr bool is_float = std::is_floating_point_v<Value<T>>;

/// Inactive lanes hold anything.
template <class T>
using Lanes = std::array<Value<T>, 64>;

template <class T>
Lanes<T> read(Wave& wave, const Operand& source);

/// Writes the active lanes. A mask gets 0 for the others.
template <class T>
void write(Wave& wave, const Operand& destination, const Lanes<T>& values);

/// The same, after the instruction's clamp and output scale, if `T` is a float.
template <class T>
void write_result(Wave& wave, const Instruction& instruction, const Operand& destination, Lanes<T>& values) {
  if constexpr (is_float<T>) {
    if (instruction.clamps || instruction.output_scale != 1) {
      for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        const Value<T> scaled = values[lane] * instruction.output_scale;
        values[lane] = !instruction.clamps ? scaled : scaled > 0 ? std::min<Value<T>>(scaled, 1) : 0;
      }
    }
  }
  write<T>(wave, destination, values);
}

/// The rounding mode for a result of type `T`.
template <class T>
Rounding rounding_for(const Wave& wave) {
  return Rounding(is_float<T> ? field(wave.mode, std::is_same_v<T, f32> ? 0 : 2, 2) : 0);
}

template <class Out, class Function, class... Sources>
Lanes<Out> map_lanes(const Wave& wave, Function function, const Sources&... sources) {
  Lanes<Out> results;
  for (unsigned lane = 0, count = wave.lanes; lane < count; ++lane)
    results[lane] = static_cast<Value<Out>>(function(sources[lane]...));
  return results;
}

}  // namespace isa
