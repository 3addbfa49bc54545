// The ELF64 reader.
#include "base/elf.hpp"
#include "base/bytes.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>

namespace oro::backends {
namespace {

template <class T>
T element(std::string_view table, std::uint64_t index) {
  if (index >= table.size() / sizeof(T)) throw Malformed{};
  return value_at<T>(table, index * sizeof(T));
}

std::string string_at(std::string_view table, std::uint64_t offset) {
  const std::size_t end = table.find('\0', offset);
  if (end == std::string_view::npos) throw Malformed{};
  return std::string(table.substr(offset, end - offset));
}

class Sections {
 public:
  explicit Sections(std::string_view image) : image_(image) {
    const auto file = element<Elf64_Ehdr>(image, 0);
    if (std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_ident[EI_DATA] != ELFDATA2LSB || file.e_shentsize != sizeof(Elf64_Shdr)) {
      throw Malformed{};
    }
    // Numbers too large for the file header are kept in the first section header.
    const std::string_view table = slice(image, file.e_shoff, image.size() - file.e_shoff);
    const auto first = element<Elf64_Shdr>(table, 0);
    const std::uint64_t count = file.e_shnum != 0 ? file.e_shnum : first.sh_size;
    for (std::uint64_t i = 0; i < count; ++i) headers_.push_back(element<Elf64_Shdr>(table, i));
    names_ = contents(at(file.e_shstrndx == SHN_XINDEX ? first.sh_link : file.e_shstrndx));
  }

  const Elf64_Shdr& at(std::uint64_t index) const {
    if (index >= headers_.size()) throw Malformed{};
    return headers_[index];
  }

  const Elf64_Shdr* find(std::uint32_t type, std::optional<std::uint32_t> info = {}) const {
    const auto found = std::find_if(headers_.begin(), headers_.end(), [&](const Elf64_Shdr& header) {
      return header.sh_type == type && (!info || header.sh_info == *info);
    });
    return found == headers_.end() ? nullptr : &*found;
  }

  std::string_view contents(const Elf64_Shdr& header) const {
    return slice(image_, header.sh_offset, header.sh_size);
  }

  std::size_t count() const { return headers_.size(); }
  std::string name(std::uint64_t index) const { return string_at(names_, at(index).sh_name); }

 private:
  std::string_view image_;
  std::vector<Elf64_Shdr> headers_;
  std::string_view names_;
};

std::vector<ElfSymbol> symbols_of(const Sections& sections) {
  std::vector<ElfSymbol> symbols;
  const Elf64_Shdr* header = sections.find(SHT_SYMTAB);
  if (header == nullptr) header = sections.find(SHT_DYNSYM);
  if (header == nullptr) return symbols;

  const std::string_view table = sections.contents(*header);
  const std::string_view names = sections.contents(sections.at(header->sh_link));
  for (std::size_t i = 0; i < table.size() / sizeof(Elf64_Sym); ++i) {
    const auto entry = element<Elf64_Sym>(table, i);
    ElfSymbol symbol;
    symbol.name = string_at(names, entry.st_name);
    if (symbol.name.empty()) continue;
    symbol.type = ELF64_ST_TYPE(entry.st_info);
    symbol.binding = ELF64_ST_BIND(entry.st_info);
    symbol.value = entry.st_value;
    symbol.size = entry.st_size;
    symbol.section_index = entry.st_shndx;
    symbol.defined = entry.st_shndx != SHN_UNDEF;
    if (symbol.defined && entry.st_shndx < SHN_LORESERVE) {
      symbol.section = sections.name(entry.st_shndx);
      symbol.section_alignment = sections.at(entry.st_shndx).sh_addralign;
    }
    symbols.push_back(std::move(symbol));
  }
  return symbols;
}

std::vector<ElfRelocation> relocations_of(const Sections& sections, std::uint32_t section_index) {
  std::vector<ElfRelocation> relocations;
  const Elf64_Shdr* header = sections.find(SHT_RELA, section_index);
  if (header == nullptr) return relocations;

  const std::string_view table = sections.contents(*header);
  const std::string_view symbols = sections.contents(sections.at(header->sh_link));
  for (std::size_t i = 0; i < table.size() / sizeof(Elf64_Rela); ++i) {
    const auto entry = element<Elf64_Rela>(table, i);
    const auto target = element<Elf64_Sym>(symbols, ELF64_R_SYM(entry.r_info));
    relocations.push_back({entry.r_offset, target.st_shndx, target.st_value + entry.r_addend});
  }
  return relocations;
}

}  // namespace

std::optional<std::vector<ElfSymbol>> read_elf_symbols(std::string_view image) {
  try {
    return symbols_of(Sections(image));
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

std::map<std::string, std::string_view> read_elf_sections(std::string_view image, std::string_view prefix) {
  const Sections sections(image);
  std::map<std::string, std::string_view> found;
  for (std::size_t i = 0; i < sections.count(); ++i) {
    const std::string name = sections.name(i);
    if (name.compare(0, prefix.size(), prefix) == 0) found[name] = sections.contents(sections.at(i));
  }
  return found;
}

std::string demangled(const std::string& symbol) {
  if (symbol.compare(0, 2, "_Z") != 0) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      ::abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

std::vector<ElfRelocation> read_elf_relocations(std::string_view object, std::uint32_t section_index) {
  try {
    return relocations_of(Sections(object), section_index);
  } catch (const Malformed&) {
    return {};
  }
}

}  // namespace oro::backends
