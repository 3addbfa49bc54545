// The disassembler's text, cut into its name, operands and modifiers.
#pragma once

#include <map>
#include <optional>

#include "instruction.hpp"

namespace isa {

/// What follows the operands. Whoever gives one its meaning takes it out, so those left over are unknown.
class Modifiers {
 public:
  void add(const std::string& word);

  /// The text after the colon, which is empty for a flag.
  std::optional<std::string> take(const std::string& name);
  std::optional<i64> take_number(const std::string& name);
  /// For a list such as [0,1,1].
  std::optional<std::vector<int>> take_list(const std::string& name);
  void refuse_the_rest() const;

 private:
  std::map<std::string, std::string> values_;
};

struct Syntax {
  std::vector<Operand> operands;
  std::string symbol;
  Modifiers modifiers;
};

/// `text` is what follows the instruction's name.
Syntax parse(const std::string& text);

}  // namespace isa
