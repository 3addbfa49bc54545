#include "cpu/check/checked_image.hpp"

#include <elf.h>

#include <algorithm>

#include "base/bytes.hpp"

namespace oro::backends::cpu::check {
namespace {

/// "tile" of "matmul(float*)::tile".
std::string short_name(const std::string& symbol) {
  const std::string name = demangled(symbol);
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos || name.back() == '>' ? name : name.substr(scope + 2);
}

void sort_by_offset(std::vector<CheckedImage::Variable>& variables) {
  std::sort(variables.begin(), variables.end(),
            [](const auto& a, const auto& b) { return a.offset < b.offset; });
}

}  // namespace

std::unique_ptr<CheckedImage> CheckedImage::of(std::string_view file, const std::vector<ElfSymbol>& symbols,
                                               const base::SharedLibrary& library, Address load_address,
                                               std::size_t most_dynamic_bytes) {
  const auto watch = std::find_if(symbols.begin(), symbols.end(),
                                  [](const ElfSymbol& symbol) { return symbol.name == watch_symbol; });
  void* attach = library.symbol(attach_symbol);
  if (attach == nullptr || watch == symbols.end()) return nullptr;
  auto image = std::make_unique<CheckedImage>();
  image->file = file;
  image->attach = reinterpret_cast<::orochi::cpu::Attach>(attach);
  image->load_address = load_address;
  image->watch_offset = watch->value;

  const auto header = value_at<Elf64_Ehdr>(file, 0);
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = value_at<Elf64_Phdr>(file, header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_LOAD) image->size = std::max(image->size, segment.p_vaddr + segment.p_memsz);
    if (segment.p_type == PT_TLS) image->shared_at.assign(segment.p_memsz / shared_alignment + 1, gap);
  }
  const auto mark = [&](std::size_t offset, std::size_t size, std::size_t what) {
    for (std::size_t at = offset; at < offset + size; at += shared_alignment)
      image->shared_at.at(at / shared_alignment) = static_cast<std::uint16_t>(what);
  };
  for (const ElfSymbol& symbol : symbols) {
    if (is_watched_variable(symbol)) {
      (symbol.type == STT_TLS ? image->shared : image->globals)
          .push_back({short_name(symbol.name), symbol.value, symbol.size});
    } else if (symbol.type == STT_TLS && symbol.defined) {
      mark(symbol.value, symbol.size, unwatched);
    }
  }
  sort_by_offset(image->globals);
  sort_by_offset(image->shared);
  for (std::size_t i = 0; i < image->shared.size(); ++i) {
    const Variable& variable = image->shared[i];
    // An array of no elements has no size either, and is not the last.
    const bool is_dynamic = variable.size == 0 && variable.offset == image->shared.back().offset;
    const std::size_t room = (image->shared_at.size() - 1) * shared_alignment - variable.offset;
    mark(variable.offset, is_dynamic ? std::min(most_dynamic_bytes, room) : variable.size, i);
  }
  return image;
}

}  // namespace oro::backends::cpu::check
