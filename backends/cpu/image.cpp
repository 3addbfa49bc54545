// The table of kernels in an image, and the naming rules of compiled kernels.
#include "cpu/image.hpp"

#include <elf.h>

#include <algorithm>
#include <map>

#include "base/strings.hpp"

namespace oro::backends::cpu {

std::vector<std::string> table_kernels(std::string_view object, const std::vector<ElfSymbol>& symbols) {
  const auto table = std::find_if(symbols.begin(), symbols.end(),
                                  [](const ElfSymbol& symbol) { return symbol.name == table_symbol; });
  if (table == symbols.end() || table->size < sizeof(abi::Entry)) return {};
  std::vector<std::string> kernels(table->size / sizeof(abi::Entry) - 1);
  // A static function is given as a place in its section, so every one is looked up by its place.
  std::map<std::pair<std::uint32_t, std::uint64_t>, const ElfSymbol*> functions;
  for (const ElfSymbol& symbol : symbols) {
    if (symbol.type == STT_FUNC && symbol.name.find('.') == std::string::npos)
      functions.emplace(std::pair(symbol.section_index, symbol.value), &symbol);
  }
  for (const ElfRelocation& relocation : read_elf_relocations(object, table->section_index)) {
    const std::uint64_t offset = relocation.offset - table->value;
    if (offset % sizeof(abi::Entry) != 0 || offset / sizeof(abi::Entry) >= kernels.size()) continue;
    const auto kernel = functions.find({relocation.target_section, relocation.target_offset});
    if (kernel != functions.end()) kernels[offset / sizeof(abi::Entry)] = kernel->second->name;
  }
  return kernels;
}

bool is_user_variable(const ElfSymbol& symbol) {
  if (symbol.type != STT_OBJECT || !symbol.defined || symbol.size == 0) return false;
  if (symbol.name == table_symbol || symbol.name.find('.') != std::string::npos) return false;
  // Locals, tables of classes, guards, and what belongs to the prelude or the standard library.
  constexpr std::string_view others[] = {"_ZZ", "_ZT", "_ZG", "_ZN6orochi", "_ZSt", "_ZNSt"};
  return std::none_of(std::begin(others), std::end(others),
                      [&](std::string_view prefix) { return starts_with(symbol.name, prefix); });
}

std::string prefix_of_locals(const std::string& kernel) {
  return "_ZZ" + (starts_with(kernel, "_Z") ? kernel.substr(2) : std::to_string(kernel.size()) + kernel) +
         "E";
}

SharedVariables::SharedVariables(const std::vector<ElfSymbol>& symbols) {
  for (const ElfSymbol& symbol : symbols) {
    if (symbol.type == STT_TLS) sizes_[symbol.name] += symbol.size;
  }
}

std::size_t SharedVariables::bytes_in(const std::string& kernel) const {
  const std::string prefix = prefix_of_locals(kernel);
  std::size_t bytes = 0;
  for (auto at = sizes_.lower_bound(prefix); at != sizes_.end() && starts_with(at->first, prefix); ++at)
    bytes += at->second;
  return bytes;
}

}  // namespace oro::backends::cpu
