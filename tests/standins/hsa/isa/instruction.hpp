// One decoded instruction.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "basics.hpp"

namespace isa {

struct Wave;
struct Instruction;

using Meaning = std::function<void(Wave&, const Instruction&)>;

/// Where the named scalar registers lie among the numbered ones.
constexpr unsigned vcc = 106, m0 = 124, exec = 126, scalar_registers = 128;
/// gfx942's accumulation registers, a0 and up, are numbered after the vector ones.
constexpr unsigned first_accumulator = 256;
/// Ours: holds the values that DPP has moved between lanes.
constexpr unsigned spare_register = 1024;

/// The high words of the flat addresses that stand for LDS and for scratch. No host address has them.
constexpr u64 shared_aperture = u64{0x1000'0000} << 32, private_aperture = u64{0x2000'0000} << 32;

struct Operand {
  enum Kind : u8 {
    null,     ///< Reads as zero, and drops what is written. Also `off`.
    scalar,   ///< A register, or the first of several.
    vector,   ///< Likewise.
    integer,  ///< An inline constant.
    real,     ///< An inline constant, which takes the float type of its place.
    literal,  ///< A word that follows the instruction.
  };
  /// What becomes of the destination's bits outside the part that is written.
  enum Rest : u8 { kept, zeroed, sign_filled };

  /// Takes one 16-bit half of the register.
  Operand half(bool high) const {
    Operand part = *this;
    part.first_bit = high ? 16 : 0;
    part.bits = 16;
    return part;
  }

  Kind kind = null;
  unsigned index = 0;
  i64 value = 0;
  double real_value = 0;
  u8 first_bit = 0, bits = 32;  ///< The part of the register that SDWA or op_sel chooses.
  bool negated = false, absolute = false, sign_extended = false;
  Rest rest = kept;
};

struct Instruction {
  const Operand& operator[](std::size_t position) const {
    if (position >= operands.size()) refuse("this number of operands");
    return operands[position];
  }

  std::string text;
  unsigned size = 0;
  Meaning meaning;
  std::vector<Operand> operands;
  std::string symbol;  ///< An operand such as hwreg(HW_REG_MODE, 4, 2), as it is written.

  i64 offset = 0;
  std::array<u32, 2> pair_offsets{};
  bool returns_old = false;  ///< An atomic's glc or sc0.
  bool clamps = false;
  double output_scale = 1;
  u32 op_sel = 0, op_sel_hi = 0, neg_lo = 0, neg_hi = 0;  ///< A bit for each source.
};

}  // namespace isa
