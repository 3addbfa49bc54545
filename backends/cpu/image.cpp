// The table of kernels in an image, and the naming rules of compiled kernels.
#include "cpu/image.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/strings.hpp"

namespace oro::backends::cpu {

std::vector<std::string> table_kernels(std::string_view object, const std::vector<ElfSymbol>& symbols) {
  const auto table = std::find_if(symbols.begin(), symbols.end(),
                                  [](const ElfSymbol& symbol) { return symbol.name == table_symbol; });
  if (table == symbols.end() || table->size < sizeof(abi::Entry)) return {};
  std::vector<std::string> kernels(table->size / sizeof(abi::Entry) - 1);
  for (const ElfRelocation& relocation : read_elf_relocations(object, table->section_index)) {
    const std::uint64_t offset = relocation.offset - table->value;
    if (offset % sizeof(abi::Entry) != 0 || offset / sizeof(abi::Entry) >= kernels.size()) continue;
    // A static function is given as a place in its section, so look every one up by its place.
    const auto kernel = std::find_if(symbols.begin(), symbols.end(), [&](const ElfSymbol& symbol) {
      return symbol.type == STT_FUNC && symbol.section_index == relocation.target_section &&
             symbol.value == relocation.target_offset && symbol.name.find('.') == std::string::npos;
    });
    if (kernel != symbols.end()) kernels[offset / sizeof(abi::Entry)] = kernel->name;
  }
  return kernels;
}

std::string demangled(const std::string& symbol) {
  if (!starts_with(symbol, "_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      ::abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

bool is_user_variable(const ElfSymbol& symbol) {
  if (symbol.type != STT_OBJECT || !symbol.defined || symbol.size == 0) return false;
  if (symbol.name == table_symbol || symbol.name.find('.') != std::string::npos) return false;
  // Locals, tables of classes, guards, and what belongs to the prelude or the standard library.
  constexpr std::string_view others[] = {"_ZZ", "_ZT", "_ZG", "_ZN6orochi", "_ZSt", "_ZNSt"};
  return std::none_of(std::begin(others), std::end(others),
                      [&](std::string_view prefix) { return starts_with(symbol.name, prefix); });
}

std::size_t static_shared_bytes(const std::vector<ElfSymbol>& symbols, const std::string& kernel) {
  const std::string scope =
      starts_with(kernel, "_Z") ? kernel.substr(2) : std::to_string(kernel.size()) + kernel;
  const std::string prefix = "_ZZ" + scope + "E";
  std::size_t bytes = 0;
  for (const ElfSymbol& symbol : symbols) {
    if (symbol.type == STT_TLS && starts_with(symbol.name, prefix)) bytes += symbol.size;
  }
  return bytes;
}

}  // namespace oro::backends::cpu
