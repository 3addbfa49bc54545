#include "cpu/check/instrumentation.hpp"

#include <elf.h>

#include <algorithm>
#include <set>

#include "base/bytes.hpp"
#include "base/strings.hpp"
#include "cpu/check/aligned_copies.hpp"
#include "cpu/check/bit_fields.hpp"
#include "cpu/check/inlined_library.hpp"

namespace oro::backends::cpu::check {

bool is_of_library(const std::string& place) {
  return place.find(library_folder) != std::string::npos || starts_with(place, "/usr/include/") ||
         starts_with(place, "/usr/lib/");
}

std::vector<std::string> compile_flags(bool is_clang, const Scratch& scratch) {
  std::vector<std::string> flags{"-DOROCHI_CPU_CHECKED",
                                 "-fsanitize=thread,alignment",
                                 "-gdwarf-4",
                                 "-g1",
                                 "-fno-lto",
                                 "-fdata-sections",
                                 "-fno-builtin-memcpy",
                                 "-fno-builtin-memmove",
                                 "-fno-builtin-memset",
                                 "-fno-builtin-malloc",
                                 "-fno-builtin-free",
                                 "-fdebug-prefix-map=" + scratch.path("prelude/") + "=" + library_folder,
                                 "-fdebug-prefix-map=" + scratch.path("toolkit/") + "=" + library_folder};
  // An optimizer would drop, merge and invent accesses. But g++ does not instrument the struct that a call
  // takes or gives, so it must inline, and -Og is the least level at which it does.
  if (is_clang) {
    flags.insert(flags.end(),
                 {"-O0", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names"});
    return flags;
  }
  flags.insert(flags.end(),
               {"-Og", "-fno-ipa-reference-addressable", "-fno-tree-dse", "-Wno-tsan",
                "--param=tsan-distinguish-volatile=1", "--param=tsan-instrument-func-entry-exit=0"});
  return flags;
}

std::string mended_for_checks(const std::string& intermediate) {
  return with_inlined_library(with_plain_bit_field_writes(with_aligned_copies(intermediate)));
}

std::vector<std::string> intermediate_flags() {
  return {"-O0",
          "-fPIC",
          "-ffunction-sections",
          "-fdata-sections",
          "-fsanitize=thread",
          "-w",
          "-mllvm",
          "-tsan-distinguish-volatile",
          "-mllvm",
          "-tsan-instrument-read-before-write",
          "-mllvm",
          "-tsan-instrument-func-entry-exit=0",
          "-c",
          "-x",
          "ir"};
}

std::vector<std::string> hook_flags(const Scratch& scratch) {
  return {"-std=c++11",
          "-O2",
          "-pipe",
          "-fPIC",
          "-fvisibility=hidden",
          "-ffunction-sections",
          "-fdata-sections",
          "-fno-exceptions",
          "-fno-stack-protector",
          "-w",
          "-c",
          "-x",
          "c++",
          scratch.path("prelude/orochi_cpu/check_hooks.h")};
}

std::vector<std::string> link_flags() {
  std::vector<std::string> flags;
  for (const char* name :
       {"memcpy", "memmove", "memset", "malloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm",
        "_ZdaPvm", "frexp", "frexpf", "modf", "modff", "remquo", "remquof"})
    flags.push_back(std::string("-Wl,--wrap=") + name);
  return flags;
}

bool is_watched_variable(const ElfSymbol& symbol) {
  if (!symbol.defined || (symbol.type != STT_TLS && (symbol.type != STT_OBJECT || symbol.size == 0)))
    return false;
  // Tables of classes, guards, the compiler's own, and the prelude's.
  constexpr std::string_view others[] = {"_ZT", "_ZG",          "_ZN6orochi3cpu", "_ZSt",     "_ZNSt",
                                         "__",  "_TLS_MODULE_", "_DYNAMIC",       "_GLOBAL_", "orochi_"};
  return symbol.name.find('.') == std::string::npos &&
         std::none_of(std::begin(others), std::end(others),
                      [&](std::string_view prefix) { return starts_with(symbol.name, prefix); });
}

// Each variable has a section to itself, which only has to grow.
std::string with_gaps(std::string object) {
  const auto file = value_at<Elf64_Ehdr>(object, 0);
  std::set<std::uint32_t> sections;
  for (const ElfSymbol& symbol : read_elf_symbols(object).value_or(std::vector<ElfSymbol>())) {
    if (!symbol.section.empty() && (symbol.type == STT_TLS || is_watched_variable(symbol)))
      sections.insert(symbol.section_index);
  }
  for (const std::uint32_t index : sections) {
    const std::uint64_t place = file.e_shoff + std::uint64_t{index} * sizeof(Elf64_Shdr);
    auto header = value_at<Elf64_Shdr>(object, place);
    if ((header.sh_flags & SHF_MERGE) != 0) continue;
    if (header.sh_type != SHT_NOBITS) {
      const std::string contents(slice(object, header.sh_offset, header.sh_size));
      header.sh_offset = object.size();
      object.append(contents).append(variable_gap, '\0');
    }
    // An overrun of shared memory is often by a whole array.
    const bool is_shared = (header.sh_flags & SHF_TLS) != 0;
    header.sh_size += variable_gap + (is_shared && header.sh_type == SHT_NOBITS ? header.sh_size : 0);
    if (is_shared) header.sh_addralign = std::max<std::uint64_t>(header.sh_addralign, shared_alignment);
    std::memcpy(&object[place], &header, sizeof header);
  }
  return object;
}

}  // namespace oro::backends::cpu::check
