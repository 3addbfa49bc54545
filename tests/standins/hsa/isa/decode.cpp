#include "decode.hpp"

#include "dpp.hpp"
#include "table.hpp"

namespace isa {
namespace {

bool strip_suffix(std::string& name, const std::string& ending) {
  const bool has = name.size() > ending.size() && name.substr(name.size() - ending.size()) == ending;
  if (has) name.resize(name.size() - ending.size());
  return has;
}

u32 take_bits(Modifiers& modifiers, const std::string& name, u32 otherwise) {
  const auto list = modifiers.take_list(name);
  if (!list) return otherwise;
  u32 bits = 0;
  for (std::size_t at = 0; at < list->size(); ++at) bits |= (*list)[at] << at;
  return bits;
}

void take_part(Modifiers& modifiers, const std::string& name, Operand& operand) {
  const std::string part = modifiers.take(name).value_or("DWORD");
  if (part == "DWORD") return;
  operand.bits = part.front() == 'B' ? 8 : 16;  // BYTE_0 to BYTE_3, WORD_0 or WORD_1.
  operand.first_bit = operand.bits * (part.back() - '0');
}

/// Sub-dword addressing: each operand may be a byte or a half of its register.
void apply_sdwa(Instruction& instruction, Modifiers& modifiers, bool has_carry) {
  std::vector<Operand>& operands = instruction.operands;
  take_part(modifiers, "dst_sel", operands.at(0));
  const std::string rest = modifiers.take("dst_unused").value_or("UNUSED_PAD");
  operands[0].rest = rest == "UNUSED_PAD"    ? Operand::zeroed
                     : rest == "UNUSED_SEXT" ? Operand::sign_filled
                                             : Operand::kept;
  const std::size_t first = has_carry ? 2 : 1;
  take_part(modifiers, "src0_sel", operands.at(first));
  if (first + 1 < operands.size()) take_part(modifiers, "src1_sel", operands[first + 1]);
}

/// The list has the sources, and then the destination.
void choose_halves(Instruction& instruction, Modifiers& modifiers) {
  const std::vector<int> is_high = modifiers.take_list("op_sel").value_or(std::vector<int>());
  for (std::size_t at = 0; at < is_high.size(); ++at) {
    if (!is_high[at]) continue;
    Operand& operand = instruction.operands.at(at + 1 == is_high.size() ? 0 : at + 1);
    operand = operand.half(true);
  }
}

void take_modifiers(Instruction& instruction, Modifiers& modifiers, u32 form) {
  if (form & memory_form) {
    instruction.offset = modifiers.take_number("offset").value_or(0);
    instruction.returns_old = modifiers.take("glc") || modifiers.take("sc0");
    for (const char* cache_policy : {"slc", "dlc", "sc1", "nt"}) modifiers.take(cache_policy);
  }
  if (form & pair_form) {
    instruction.pair_offsets[0] = modifiers.take_number("offset0").value_or(0);
    instruction.pair_offsets[1] = modifiers.take_number("offset1").value_or(0);
  }
  if (form & packed_form) {
    instruction.op_sel = take_bits(modifiers, "op_sel", 0);
    instruction.op_sel_hi = take_bits(modifiers, "op_sel_hi", form & mixed_form ? 0 : 7);
    instruction.neg_lo = take_bits(modifiers, "neg_lo", 0);
    instruction.neg_hi = take_bits(modifiers, "neg_hi", 0);
  }
  if (form & vector_form) choose_halves(instruction, modifiers);
  if (form & clamp_form) instruction.clamps = modifiers.take("clamp").has_value();
  if (form & scaled_form) {
    instruction.output_scale = static_cast<double>(modifiers.take_number("mul").value_or(1)) /
                               static_cast<double>(modifiers.take_number("div").value_or(1));
  }
}

/// Spells out the operands that the text leaves implicit.
void complete_operands(std::vector<Operand>& operands, const std::string& name, u32 form) {
  if (form & accumulates) operands.push_back(operands.at(0));
  if (name == "v_cndmask_b32" && operands.size() == 3) operands.push_back({Operand::scalar, vcc});
  if (name.rfind("v_cmpx_", 0) == 0 && operands.size() == 2)
    operands.insert(operands.begin(), {Operand::scalar, exec});
}

Instruction decode_one(const std::string& text, Architecture architecture) {
  std::string name = text.substr(0, text.find(' '));
  const std::string rest = text.substr(name.size());
  const bool has_dpp = strip_suffix(name, "_dpp"), has_sdwa = strip_suffix(name, "_sdwa");
  const bool has_short_form = strip_suffix(name, "_e32") || strip_suffix(name, "_e64") || has_dpp;
  const Row* row = table().find(name);
  if (!row) refuse("the instruction " + name);

  Instruction instruction;
  instruction.text = text;
  instruction.meaning = row->meaning;
  if (row->form & no_operands) return instruction;
  auto [operands, symbol, modifiers] = parse(rest);
  if (!symbol.empty() && !(row->form & symbolic_form)) refuse("the operand " + symbol);
  instruction.operands = std::move(operands);
  instruction.symbol = std::move(symbol);
  take_modifiers(instruction, modifiers, row->form);
  if (row->form & vector_form) {
    // On gfx942 the 16-bit instructions that are older than op_sel clear the high half.
    const bool is_old = has_short_form || name.find("_legacy_") != std::string::npos;
    if (architecture == Architecture::gfx942 && is_old) instruction.operands.at(0).rest = Operand::zeroed;
    if (has_sdwa) apply_sdwa(instruction, modifiers, name.find("_co_") != std::string::npos);
  }
  complete_operands(instruction.operands, name, row->form);
  if (has_dpp && row->form & vector_form) apply_dpp(instruction, modifiers);
  modifiers.refuse_the_rest();
  return instruction;
}

/// Two instructions in one, of which both read before either writes.
Meaning dual(Instruction x, Instruction y) {
  return [x = std::move(x), y = std::move(y)](Wave& wave, const Instruction&) {
    u32* destination = wave.vector(x[0].index);
    Lanes<u32> other;
    std::copy_n(destination, wave.lanes, other.begin());
    x.meaning(wave, x);
    std::swap_ranges(destination, destination + wave.lanes, other.begin());
    y.meaning(wave, y);
    std::copy_n(other.begin(), wave.lanes, destination);
  };
}

}  // namespace

Instruction decode(const std::string& text, Architecture architecture) {
  const std::string prefix = "v_dual_", joint = " :: " + prefix;
  const std::size_t middle = text.find(joint);
  if (middle == std::string::npos) return decode_one(text, architecture);
  Instruction both;
  both.text = text;
  both.meaning = dual(decode_one("v_" + text.substr(prefix.size(), middle - prefix.size()), architecture),
                      decode_one("v_" + text.substr(middle + joint.size()), architecture));
  return both;
}

}  // namespace isa
