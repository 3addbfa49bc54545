#include "syntax.hpp"

#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace isa {
namespace {

std::optional<i64> number_in(const std::string& text) {
  char* end = nullptr;
  const i64 value = std::strtoll(text.c_str(), &end, 0);
  return !text.empty() && *end == 0 ? std::optional(value) : std::nullopt;
}

bool strip(std::string& text, const std::string& before, const std::string& after) {
  const std::size_t both = before.size() + after.size();
  if (text.size() <= both || text.rfind(before, 0) != 0 || text.substr(text.size() - after.size()) != after)
    return false;
  text = text.substr(before.size(), text.size() - both);
  return true;
}

std::optional<Operand> constant_in(std::string text) {
  strip(text, "lit(", ")");  // Marks a literal that could have been inline.
  if (const auto value = number_in(text))
    return Operand{text.find("0x") == std::string::npos ? Operand::integer : Operand::literal, 0, *value};
  static const auto& reals =
      *new std::map<std::string, double>{{"0.5", 0.5},
                                         {"1.0", 1},
                                         {"2.0", 2},
                                         {"4.0", 4},
                                         {"-0.5", -0.5},
                                         {"-1.0", -1},
                                         {"-2.0", -2},
                                         {"-4.0", -4},
                                         // 1/(2 pi) as the hardware has it, which is not the nearest double.
                                         {"0.15915494", 0x1.45f306dc9c882p-3},
                                         {"0.15915494309189532", 0x1.45f306dc9c882p-3}};
  const auto found = reals.find(text);
  return found == reals.end() ? std::nullopt : std::optional(Operand{Operand::real, 0, 0, found->second});
}

Operand register_in(std::string text) {
  static const auto& named =
      *new std::map<std::string, Operand>{{"null", {}},
                                          {"off", {}},
                                          {"vcc", {Operand::scalar, vcc}},
                                          {"vcc_lo", {Operand::scalar, vcc}},
                                          {"vcc_hi", {Operand::scalar, vcc + 1}},
                                          {"exec", {Operand::scalar, exec}},
                                          {"exec_lo", {Operand::scalar, exec}},
                                          {"exec_hi", {Operand::scalar, exec + 1}},
                                          {"m0", {Operand::scalar, m0}},
                                          {"src_shared_base", {Operand::integer, 0, shared_aperture}},
                                          {"src_private_base", {Operand::integer, 0, private_aperture}}};
  if (named.count(text)) return named.at(text);

  const std::string whole = text;
  const bool is_high = strip(text, "", ".h"), is_half = is_high || strip(text, "", ".l");
  const char file = text.front();
  text.erase(0, 1);
  if (strip(text, "[", "]")) text.erase(text.find(':') == std::string::npos ? text.size() : text.find(':'));
  const auto number = number_in(text);
  if (!number || (file != 's' && file != 'v' && file != 'a')) refuse("the operand " + whole);
  const Operand operand{file == 's' ? Operand::scalar : Operand::vector,
                        static_cast<unsigned>(*number) + (file == 'a' ? first_accumulator : 0)};
  return is_half ? operand.half(is_high) : operand;
}

Operand operand_in(std::string text) {
  const bool negated = strip(text, "neg(", ")") || (!constant_in(text) && strip(text, "-", ""));
  const bool absolute = strip(text, "|", "|"), sign_extended = strip(text, "sext(", ")");
  const auto constant = constant_in(text);
  Operand operand = constant ? *constant : register_in(text);
  operand.negated = negated;
  operand.absolute = absolute;
  operand.sign_extended = sign_extended;
  return operand;
}

/// Cuts at the spaces outside parentheses.
std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words(1);
  int depth = 0;
  for (const char letter : text) {
    depth += (letter == '(') - (letter == ')');
    if (letter != ' ' || depth > 0) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// The number that the disassembler has spelled as swizzle(...).
i64 swizzle_pattern(const std::string& text) {
  const auto masks = [](int kept, int set, int flipped) { return kept | set << 5 | flipped << 10; };
  const char* chars = text.c_str();
  int a = 0, b = 0, c = 0, d = 0;
  char letters[6] = "";
  if (std::sscanf(chars, "swizzle(QUAD_PERM,%d,%d,%d,%d", &a, &b, &c, &d) == 4)
    return 0x8000 | a | b << 2 | c << 4 | d << 6;
  if (std::sscanf(chars, "swizzle(SWAP,%d", &a) == 1) return masks(31, 0, a);
  if (std::sscanf(chars, "swizzle(REVERSE,%d", &a) == 1) return masks(31, 0, a - 1);
  if (std::sscanf(chars, "swizzle(BROADCAST,%d,%d", &a, &b) == 2) return masks(32 - a, b, 0);
  if (std::sscanf(chars, "swizzle(BITMASK_PERM,\"%5[01pi]", letters) != 1) refuse(text);
  // A letter for each bit of the lane's number: it is cleared, set, preserved or inverted.
  for (const char letter : std::string(letters)) {
    a = a << 1 | (letter == 'p' || letter == 'i');
    b = b << 1 | (letter == '1');
    c = c << 1 | (letter == 'i');
  }
  return masks(a, b, c);
}

}  // namespace

void Modifiers::add(const std::string& word) {
  const std::size_t colon = word.find(':');
  values_[word.substr(0, colon)] = colon == std::string::npos ? "" : word.substr(colon + 1);
}

std::optional<std::string> Modifiers::take(const std::string& name) {
  auto taken = values_.extract(name);
  return taken ? std::optional(std::move(taken.mapped())) : std::nullopt;
}

std::optional<i64> Modifiers::take_number(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  if (text->rfind("swizzle(", 0) == 0) return swizzle_pattern(*text);
  if (!number_in(*text)) refuse("the modifier " + name + ":" + *text);
  return number_in(*text);
}

std::optional<std::vector<int>> Modifiers::take_list(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  std::istringstream stream(*text);
  std::vector<int> numbers;
  char punctuation = 0;
  for (int number = 0; stream >> punctuation >> number;) numbers.push_back(number);
  return numbers;
}

void Modifiers::refuse_the_rest() const {
  if (!values_.empty()) refuse("the modifier " + values_.begin()->first);
}

Syntax parse(const std::string& text) {
  Syntax syntax;
  bool is_operand = true;
  for (std::string& word : words_of(text)) {
    if (!is_operand) {
      syntax.modifiers.add(word);
      continue;
    }
    is_operand = strip(word, "", ",");
    const std::string function = word.substr(0, word.find('('));
    if (function == "hwreg" || function == "sendmsg" || function == "gpr_idx") {
      syntax.symbol = word;
    } else {
      syntax.operands.push_back(operand_in(word));
    }
  }
  return syntax;
}

}  // namespace isa
