// The words that the whole interpreter uses: integer types, and how it says no.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

namespace isa {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

enum class Architecture : u8 { gfx942, gfx1100 };

/// Ends a dispatch.
struct Fault {
  enum Kind : u8 { unsupported, memory, trap };
  Kind kind;
  std::string what;
};

[[noreturn]] inline void refuse(const std::string& what) {
  throw Fault{Fault::unsupported, what + " is not implemented"};
}

template <class To, class From>
To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr u64 field(u64 word, unsigned first, unsigned count) { return word >> first & low_bits(count); }

constexpr i64 sign_extend(u64 word, unsigned count) {
  return count == 0 ? 0 : static_cast<i64>(word << (64 - count)) >> (64 - count);
}

}  // namespace isa
