// The machine code of one loaded code object. AMD's own disassembler reads each instruction, once.
#pragma once

#include <memory>

#include "instruction.hpp"

namespace isa {

class Code {
 public:
  Code(std::string architecture, const char* start, std::size_t size)
      : architecture_(std::move(architecture)), start_(reinterpret_cast<u64>(start)), size_(size) {}

  /// Refuses one that has no interpreter.
  Architecture architecture() const;
  u64 offset_of(u64 address) const { return address - start_; }

  const Instruction& at(u64 address) {
    const u64 word = offset_of(address) / 4;
    return word < decoded_.size() && decoded_[word] ? *decoded_[word] : read(address);
  }

 private:
  const Instruction& read(u64 address);

  std::string architecture_;
  u64 start_, size_;
  std::vector<std::unique_ptr<Instruction>> decoded_;
};

}  // namespace isa
