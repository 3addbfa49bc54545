// What the cpu back end reads from the object files and shared objects that the host compiler makes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/elf.hpp"
#include "device/cpu/orochi_cpu/abi.h"

#define OROCHI_SPELLING(text) #text
#define OROCHI_EXPANDED_SPELLING(macro) OROCHI_SPELLING(macro)

namespace oro::backends::cpu {

namespace abi = ::orochi::cpu;

/// The one symbol that an image exports: an array of `abi::Entry` that ends with a null kernel.
inline constexpr const char* table_symbol = OROCHI_EXPANDED_SPELLING(OROCHI_CPU_TABLE);

/// The symbol of the kernel in each row of an object file's table, read from its relocations.
std::vector<std::string> table_kernels(std::string_view object, const std::vector<ElfSymbol>& symbols);

/// Whether this is a __device__ or __constant__ variable of the source's own.
bool is_user_variable(const ElfSymbol& symbol);

/// What the name of each static variable in the body of `kernel` begins with.
std::string prefix_of_locals(const std::string& kernel);

class SharedVariables {
 public:
  explicit SharedVariables(const std::vector<ElfSymbol>& symbols);

  /// The bytes of the __shared__ variables that are declared in the body of `kernel`.
  std::size_t bytes_in(const std::string& kernel) const;

 private:
  std::map<std::string, std::size_t> sizes_;
};

}  // namespace oro::backends::cpu
