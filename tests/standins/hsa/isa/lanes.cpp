#include "lanes.hpp"

#include <algorithm>

namespace isa {
namespace {

/// The registers that hold a `T`, as one integer.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
Word<T> uniform_word(const Wave& wave, const Operand& source) {
  if (std::is_same_v<T, f16> && source.kind == Operand::real) return half_bits(source.real_value);
  if (std::is_same_v<T, f64> && source.kind == Operand::literal) return static_cast<u64>(source.value) << 32;
  if (std::is_same_v<T, i64> && source.kind == Operand::literal) return sign_extend(source.value, 32);
  return wave.scalar(source, sizeof(Word<T>));
}

template <class T>
Lanes<Word<T>> read_words(Wave& wave, const Operand& source) {
  Lanes<Word<T>> words;
  const unsigned count = wave.lanes;
  if (source.kind != Operand::vector) {
    words.fill(uniform_word<T>(wave, source));
  } else if constexpr (sizeof(T) == 8) {
    const u32 *low = wave.vector(source.index), *high = wave.vector(source.index + 1);
    for (unsigned lane = 0; lane < count; ++lane) words[lane] = low[lane] | u64{high[lane]} << 32;
  } else {
    std::copy_n(wave.vector(source.index), count, words.begin());
  }
  if (source.bits != 32) {
    for (unsigned lane = 0; lane < count; ++lane) {
      const u64 part = field(words[lane], source.first_bit, source.bits);
      words[lane] = source.sign_extended ? sign_extend(part, source.bits) : part;
    }
  }
  if (source.absolute || source.negated) {
    constexpr Word<T> sign = Word<T>{1} << (8 * sizeof(T) - 1);
    const Word<T> kept = source.absolute ? ~sign : ~Word<T>{0}, flipped = source.negated ? sign : 0;
    for (unsigned lane = 0; lane < count; ++lane) words[lane] = (words[lane] & kept) ^ flipped;
  }
  return words;
}

void write_words(Wave& wave, unsigned index, const Lanes<u32>& words) {
  u32* target = wave.vector(index);
  if (wave.active() == low_bits(wave.lanes)) {
    std::copy_n(words.begin(), wave.lanes, target);
  } else {
    wave.for_active_lanes([&](unsigned lane) { target[lane] = words[lane]; });
  }
}

void write_part(Wave& wave, const Operand& destination, unsigned bits, const Lanes<u32>& words) {
  u32* target = wave.vector(destination.index);
  const unsigned first = destination.first_bit;
  const u32 kept = destination.rest == Operand::kept ? ~(low_bits(bits) << first) : 0;
  wave.for_active_lanes([&](unsigned lane) {
    const u64 part = field(words[lane], 0, bits);
    const u64 filled = destination.rest == Operand::sign_filled ? sign_extend(part, bits) : part;
    target[lane] = (target[lane] & kept) | filled << first;
  });
}

/// MODE has a bit each for keeping denormal float32 sources and results.
bool keeps_denormals(const Wave& wave, Access access) {
  return field(wave.mode, access == Access::load ? 4 : 5, 1);
}

}  // namespace

template <class T>
Lanes<T> read(Wave& wave, const Operand& source) {
  if constexpr (std::is_same_v<T, bit>) {
    const u64 mask = wave.scalar(source, wave.lanes / 8);
    Lanes<T> bits;
    for (unsigned lane = 0; lane < 64; ++lane) bits[lane] = mask >> lane & 1;
    return bits;
  } else if constexpr (std::is_same_v<T, Word<T>>) {
    return read_words<T>(wave, source);
  } else {
    const auto words = read_words<T>(wave, source);
    if constexpr (std::is_same_v<T, f16>) return map_lanes<T>(wave, half_value, words);
    if constexpr (std::is_same_v<T, f32>) {
      if (!keeps_denormals(wave, Access::load))
        return map_lanes<T>(wave, [](u32 word) { return flushed(bit_cast<f32>(word)); }, words);
    }
    if constexpr (std::is_floating_point_v<T>) {
      return map_lanes<T>(wave, [](Word<T> word) { return bit_cast<T>(word); }, words);
    } else {
      return map_lanes<T>(wave, [](Word<T> word) { return word; }, words);
    }
  }
}

template <class T>
void write(Wave& wave, const Operand& destination, const Lanes<T>& values) {
  if constexpr (std::is_same_v<T, bit>) {
    u64 mask = 0;
    for (unsigned lane = 0, count = wave.lanes; lane < count; ++lane) mask |= u64{values[lane] != 0} << lane;
    wave.set_scalar(destination, wave.lanes / 8, mask & wave.active());
  } else if constexpr (sizeof(T) == 8) {
    if (destination.kind != Operand::vector) refuse("this kind of destination");
    write_words(wave, destination.index, map_lanes<u32>(wave, [](T x) { return bit_cast<u64>(x); }, values));
    write_words(wave, destination.index + 1,
                map_lanes<u32>(wave, [](T x) { return bit_cast<u64>(x) >> 32; }, values));
  } else {
    if (destination.kind != Operand::vector) refuse("this kind of destination");
    const bool flushes = !keeps_denormals(wave, Access::store);
    const auto word_of = [flushes](Value<T> x) -> u32 {
      if constexpr (std::is_same_v<T, f16>) return half_bits(x);
      if constexpr (std::is_same_v<T, f32>) return bit_cast<u32>(flushes ? flushed(x) : x);
      return x;
    };
    const Lanes<u32> words = map_lanes<u32>(wave, word_of, values);
    const unsigned bits = std::min<unsigned>(destination.bits, 8 * sizeof(T));
    bits == 32 ? write_words(wave, destination.index, words) : write_part(wave, destination, bits, words);
  }
}

#define OPERAND_TYPE(T)                             \
  template Lanes<T> read<T>(Wave&, const Operand&); \
  template void write<T>(Wave&, const Operand&, const Lanes<T>&);
OPERAND_TYPE(bit)
OPERAND_TYPE(u16)
OPERAND_TYPE(i16)
OPERAND_TYPE(u32)
OPERAND_TYPE(i32)
OPERAND_TYPE(u64)
OPERAND_TYPE(i64)
OPERAND_TYPE(f16)
OPERAND_TYPE(f32)
OPERAND_TYPE(f64)

}  // namespace isa
