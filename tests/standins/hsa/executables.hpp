// Loaded code objects and their symbols.
#pragma once

#include "../common/pages.hpp"
#include "isa/grid.hpp"
#include "runtime.hpp"

namespace hsa_standin {

struct Symbol {
  static constexpr std::size_t suffix_size = 3;
  bool is_kernel() const {
    return name.size() > suffix_size && name.substr(name.size() - suffix_size) == ".kd";
  }
  std::string kernel_name() const { return name.substr(0, name.size() - suffix_size); }
  const isa::KernelDescriptor& descriptor() const { return *as<const isa::KernelDescriptor*>(address); }

  std::string name;
  std::uint64_t address;
  std::uint64_t size;
  bool is_constant;
  std::shared_ptr<isa::Code> code;
};

struct Executable {
  std::vector<std::unique_ptr<Pages>> images;
  std::map<std::string, Symbol> symbols;
};

/// The kernel whose descriptor lies there, or null.
const Symbol* kernel_at(std::uint64_t address);

}  // namespace hsa_standin
