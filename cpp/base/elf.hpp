// Reads the symbols and relocations of an ELF64 image: a cubin, an AMD code object or a host object or
// library.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oro::backends {

struct ElfSymbol {
  std::string name;
  std::uint8_t type = 0;     ///< STT_FUNC, STT_OBJECT, ...
  std::uint8_t binding = 0;  ///< STB_LOCAL, STB_GLOBAL, ...
  std::uint64_t value = 0;
  std::uint64_t size = 0;
  std::uint32_t section_index = 0;
  std::uint64_t section_alignment = 0;
  std::string section;  ///< Its name; empty for an undefined, absolute or common symbol.
  bool defined = false;
};

/// The contents of those whose names begin with `prefix`. Throws Malformed.
std::map<std::string, std::string_view> read_elf_sections(std::string_view image, std::string_view prefix);

/// The named symbols of the full symbol table, or of the dynamic one if the image is stripped. Nothing if
/// `image` is not a well-formed little-endian ELF64 file. Every offset is checked, so any bytes will do.
std::optional<std::vector<ElfSymbol>> read_elf_symbols(std::string_view image);

/// A symbol as the source spells it, for messages.
std::string demangled(const std::string& symbol);

/// A place in one section that is to hold the address of a place in another.
struct ElfRelocation {
  std::uint64_t offset = 0;
  std::uint32_t target_section = 0;
  std::uint64_t target_offset = 0;
};

/// Those that apply to one section of an object file. None if `object` is not well formed.
std::vector<ElfRelocation> read_elf_relocations(std::string_view object, std::uint32_t section_index);

}  // namespace oro::backends
