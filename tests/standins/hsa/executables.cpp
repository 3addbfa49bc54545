// Loading code objects: their segments are laid out in memory, and relocated.
#include "executables.hpp"

#include <elf.h>

#include <algorithm>

#include "reach.hpp"

namespace hsa_standin {
namespace {

struct CodeObjectReader {
  template <class T>
  std::vector<T> table(std::size_t offset, std::size_t count) const {
    std::vector<T> entries(count);
    copy_out(entries.data(), offset, count * sizeof(T));
    return entries;
  }

  void copy_out(void* to, std::size_t offset, std::size_t size) const {
    require(offset <= bytes.size() && size <= bytes.size() - offset, HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
    bytes.copy(static_cast<char*>(to), size, offset);
  }

  std::string bytes;
};

struct LoadedKernels {
  std::map<std::uint64_t, const Symbol*> by_address;
  std::map<std::uint64_t, const Pages*> images;
};

std::unique_ptr<Pages> load_segments(const CodeObjectReader& file, const Elf64_Ehdr& header) {
  const auto segments = file.table<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  std::uint64_t size = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD) size = std::max(size, segment.p_vaddr + segment.p_memsz);
  }
  auto image = std::make_unique<Pages>(size);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD)
      file.copy_out(image->data() + segment.p_vaddr, segment.p_offset, segment.p_filesz);
  }
  return image;
}

/// Pointers in a code object's data, to its functions and variables.
void relocate(const CodeObjectReader& file, const std::vector<Elf64_Shdr>& sections, const Pages& image) {
  constexpr std::uint32_t absolute64 = 3, relative64 = 13;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_RELA || !(section.sh_flags & SHF_ALLOC)) continue;
    for (const auto& entry :
         file.table<Elf64_Rela>(section.sh_offset, section.sh_size / sizeof(Elf64_Rela))) {
      const std::uint32_t type = ELF64_R_TYPE(entry.r_info);
      const std::size_t place =
          sections.at(section.sh_link).sh_offset + ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym);
      const Elf64_Sym symbol = file.table<Elf64_Sym>(place, 1).front();
      const bool is_known = type == relative64 || (type == absolute64 && symbol.st_shndx != SHN_UNDEF);
      if (!is_known) complain("relocation " + std::to_string(type) + " of an undefined or unknown kind");
      require(is_known && entry.r_offset + 8 <= image.size(), HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
      answer<char*>(image.data() + entry.r_offset, image.data() + symbol.st_value + entry.r_addend);
    }
  }
}

void load(Executable& executable, const CodeObjectReader& file) {
  const Elf64_Ehdr header = file.table<Elf64_Ehdr>(0, 1).front();
  const Pages& image = *executable.images.emplace_back(load_segments(file, header));
  const auto base = as<std::uint64_t>(image.data());
  const auto sections = file.table<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  relocate(file, sections, image);
  the<LoadedKernels>().images[base] = &image;
  const auto code = std::make_shared<isa::Code>(the<Agents>().architecture, image.data(), image.size());
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM) continue;
    for (const Elf64_Sym& entry :
         file.table<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(entry.st_info) != STT_OBJECT) continue;
      const std::string name = &file.bytes.at(sections.at(section.sh_link).sh_offset + entry.st_name);
      const bool writable =
          entry.st_shndx < sections.size() && (sections[entry.st_shndx].sh_flags & SHF_WRITE);
      const Symbol& symbol =
          executable.symbols[name] = {name, base + entry.st_value, entry.st_size, !writable, code};
      if (symbol.is_kernel()) the<LoadedKernels>().by_address[symbol.address] = &symbol;
    }
  }
}

Executable& executable_of(hsa_executable_t handle) { return the<Registry<Executable>>().find(handle.handle); }

void describe_symbol(const Symbol& symbol, hsa_executable_symbol_info_t attribute, void* out) {
  switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
      return answer<hsa_symbol_kind_t>(
          out, symbol.is_kernel() ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
    case HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH:
      return answer<std::uint32_t>(out, symbol.name.size());
    case HSA_EXECUTABLE_SYMBOL_INFO_NAME:
      symbol.name.copy(static_cast<char*>(out), symbol.name.size());
      return;
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
      return answer<std::uint32_t>(out, symbol.size);
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST:
      return answer<bool>(out, symbol.is_constant);
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
      return answer<std::uint64_t>(out, symbol.address);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
      return answer<bool>(out, symbol.descriptor().has_dynamic_stack());
    default:
      refuse_attribute("symbol", attribute);
  }
}

}  // namespace

const Symbol* kernel_at(std::uint64_t address) {
  const auto& kernels = the<LoadedKernels>().by_address;
  return kernels.count(address) ? kernels.at(address) : nullptr;
}

MaybeRegion loaded_region(std::uint64_t address) {
  const auto* image = last_at_or_before(the<LoadedKernels>().images, address);
  return image ? region_if_it_holds(address, image->second->data(), image->second->size()) : std::nullopt;
}

}  // namespace hsa_standin

using namespace hsa_standin;

hsa_status_t hsa_code_object_reader_create_from_memory(const void* bytes, size_t size,
                                                       hsa_code_object_reader_t* out) {
  return serve([&] {
    CodeObjectReader& reader = the<Registry<CodeObjectReader>>().add();
    reader.bytes.assign(static_cast<const char*>(bytes), size);
    out->handle = as<std::uint64_t>(&reader);
  });
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) {
  return serve([&] { the<Registry<CodeObjectReader>>().remove(reader.handle); });
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t, const char*,
                                       hsa_executable_t* out) {
  return serve([&] { out->handle = as<std::uint64_t>(&the<Registry<Executable>>().add()); });
}

hsa_status_t hsa_executable_destroy(hsa_executable_t executable) {
  return serve([&] {
    for (const auto& entry : executable_of(executable).symbols)
      the<LoadedKernels>().by_address.erase(entry.second.address);
    for (const auto& image : executable_of(executable).images)
      the<LoadedKernels>().images.erase(as<std::uint64_t>(image->data()));
    the<Registry<Executable>>().remove(executable.handle);
  });
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t,
                                                   hsa_code_object_reader_t reader, const char*,
                                                   hsa_loaded_code_object_t*) {
  return serve(
      [&] { load(executable_of(executable), the<Registry<CodeObjectReader>>().find(reader.handle)); });
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char* name,
                                               const hsa_agent_t*, hsa_executable_symbol_t* out) {
  return serve([&] {
    const auto& symbols = executable_of(executable).symbols;
    require(symbols.count(name) == 1, HSA_STATUS_ERROR_INVALID_SYMBOL_NAME);
    out->handle = as<std::uint64_t>(&symbols.at(name));
  });
}

// Without the lock, since the callback calls back in. A loaded executable does not change.
hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t executable,
                                            hsa_status_t (*visit)(hsa_executable_t, hsa_executable_symbol_t,
                                                                  void*),
                                            void* data) {
  for (const auto& entry : as<Executable*>(executable.handle)->symbols) {
    if (const hsa_status_t status = visit(executable, {as<std::uint64_t>(&entry.second)}, data))
      return status;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
                                            hsa_executable_symbol_info_t attribute, void* out) {
  return serve([&] { describe_symbol(*as<const Symbol*>(symbol.handle), attribute, out); });
}
