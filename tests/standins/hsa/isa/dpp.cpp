#include "dpp.hpp"

#include "lanes.hpp"

namespace isa {
namespace {

constexpr int none = -1;

/// The lane that `lane` reads, given the control's number. A row is 16 lanes.
using Pattern = int (*)(int lane, int n);

constexpr std::pair<const char*, Pattern> patterns[] = {
    {"row_shl", [](int lane, int n) { return lane % 16 + n < 16 ? lane + n : none; }},
    {"row_shr", [](int lane, int n) { return lane % 16 >= n ? lane - n : none; }},
    {"row_ror", [](int lane, int n) { return (lane & 48) | ((lane - n) & 15); }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_share", [](int lane, int n) { return (lane & 48) | n; }},
    {"row_newbcast", [](int lane, int n) { return (lane & 48) | n; }},
    {"row_xmask", [](int lane, int n) { return lane ^ n; }},
    {"row_bcast", [](int lane, int n) { return lane <= n ? none
                                               : n == 15 ? (lane & 48) - 1
                                                         : 31; }},
    {"wave_shl", [](int lane, int) { return lane < 63 ? lane + 1 : none; }},
    {"wave_shr", [](int lane, int) { return lane > 0 ? lane - 1 : none; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
    {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
};

std::array<int, 64> take_sources(Modifiers& modifiers) {
  std::array<int, 64> sources{};
  for (const char* name : {"quad_perm", "dpp8"}) {
    const auto places = modifiers.take_list(name);
    if (!places) continue;
    const int group = static_cast<int>(places->size());
    for (int lane = 0; lane < 64; ++lane) sources[lane] = lane - lane % group + (*places)[lane % group];
    return sources;
  }
  for (const auto& [name, pattern] : patterns) {
    const auto value = modifiers.take(name);
    if (!value) continue;
    for (int lane = 0; lane < 64; ++lane) sources[lane] = pattern(lane, std::atoi(value->c_str()));
    return sources;
  }
  refuse("this DPP control");
}

u64 take_enabled_lanes(Modifiers& modifiers) {
  const i64 rows = modifiers.take_number("row_mask").value_or(15),
            banks = modifiers.take_number("bank_mask").value_or(15);
  u64 enabled = 0;
  for (unsigned lane = 0; lane < 64; ++lane)
    enabled |= (field(rows, lane / 16, 1) & field(banks, lane / 4 % 4, 1)) << lane;
  return enabled;
}

}  // namespace

void apply_dpp(Instruction& instruction, Modifiers& modifiers) {
  const bool is_dpp8 = instruction.text.find("dpp8") != std::string::npos;
  const bool missing_is_zero = modifiers.take("bound_ctrl") || is_dpp8;
  const bool reads_inactive = modifiers.take_number("fi").value_or(0);
  const std::array<int, 64> sources = take_sources(modifiers);
  const u64 enabled = take_enabled_lanes(modifiers);
  if (instruction.text.find("v[") != std::string::npos) refuse("DPP on 64 bits");

  // A carry out may come between the destination and the first source.
  Operand& moved = instruction.operands.at(instruction[1].kind == Operand::vector ? 1 : 2);
  const unsigned index = std::exchange(moved.index, spare_register);
  instruction.meaning = [=, meaning = instruction.meaning](Wave& wave, const Instruction& i) {
    const u64 active = wave.active();
    const u32* values = wave.vector(index);
    u32* spare = wave.vector(spare_register);
    u64 written = active & enabled;
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
      const int from = sources[lane];
      const bool is_there = from != none && (reads_inactive || field(active, from, 1));
      spare[lane] = is_there ? values[from] : 0;
      if (!is_there && !missing_is_zero) written &= ~(u64{1} << lane);
    }
    wave.set_active(written);
    meaning(wave, i);
    wave.set_active(active);
  };
}

}  // namespace isa
