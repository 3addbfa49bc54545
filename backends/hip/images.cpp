#include "hip/images.hpp"

#include <elf.h>

#include "base/bytes.hpp"
#include "base/strings.hpp"
#include "catalog.hpp"
#include "common/decompress.hpp"

namespace oro::backends::hip {
namespace {

/// Each kernel has one, under the kernel's symbol and ".kd".
bool is_descriptor(const ElfSymbol& symbol) { return ends_with(symbol.name, ".kd"); }

/// The part of MessagePack that a code object's metadata uses. A map's keys and values take turns in `items`.
struct Node {
  const Node& operator[](std::string_view key) const {
    static const Node nothing;
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      if (items[i].text == key) return items[i + 1];
    }
    return nothing;
  }

  std::string_view text;
  std::uint64_t number = 0;
  std::vector<Node> items;
};

Node take_node(std::string_view& rest, int depth = 0) {
  const auto take = [&](std::uint64_t size) {
    const std::string_view bytes = slice(rest, 0, size);
    rest.remove_prefix(size);
    return bytes;
  };
  const auto number = [&](std::uint64_t size) {
    std::uint64_t value = 0;
    for (const char byte : take(size)) value = value << 8 | static_cast<std::uint8_t>(byte);
    return value;
  };
  const std::uint64_t code = number(1);
  Node node;
  std::uint64_t count = 0;
  if (code < 0x80 || code >= 0xe0 || code == 0xc0 || code == 0xc2 || code == 0xc3) {
    node.number = code;
  } else if (code < 0xa0) {
    count = (code & 15) * (code < 0x90 ? 2 : 1);
  } else if (code < 0xc0 || (code >= 0xd9 && code <= 0xdb)) {
    node.text = take(code < 0xc0 ? code & 31 : number(1U << (code - 0xd9)));
  } else if (code >= 0xcc && code <= 0xd3) {
    node.number = number(1U << (code & 3));
  } else if (code >= 0xdc) {
    count = number(2U << (code & 1)) * (code >= 0xde ? 2 : 1);
  } else {
    throw Malformed{};
  }
  constexpr int deepest = 16;
  if (depth > deepest) throw Malformed{};
  for (; count != 0; --count) node.items.push_back(take_node(rest, depth + 1));
  return node;
}

ForeignImage read_code_object(std::string_view image) {
  const auto symbols = read_elf_symbols(image);
  if (!symbols) throw Malformed{};
  ForeignImage found{{}, std::string(image), {}, variables_among(*symbols)};
  std::string_view notes = read_elf_sections(image, ".note")[".note"];
  while (!notes.empty()) {
    const auto note = value_at<Elf64_Nhdr>(notes, 0);
    const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
    const std::uint64_t start = sizeof note + padded(note.n_namesz);
    std::string_view body = slice(notes, start, note.n_descsz);
    notes.remove_prefix(std::min<std::uint64_t>(start + padded(note.n_descsz), notes.size()));
    constexpr std::uint32_t metadata = 32;
    if (note.n_type != metadata) continue;
    const Node all = take_node(body);
    const std::string_view target = all["amdhsa.target"].text;
    found.target = target.substr(std::min(target.find("gfx"), target.size()));
    for (const Node& kernel : all["amdhsa.kernels"].items) {
      std::vector<std::uint32_t>& sizes = found.kernels[std::string(kernel[".name"].text)];
      for (const Node& argument : kernel[".args"].items) {
        if (!starts_with(argument[".value_kind"].text, "hidden_"))
          sizes.push_back(static_cast<std::uint32_t>(argument[".size"].number));
      }
    }
  }
  if (found.target.empty()) throw Malformed{};
  return found;
}

constexpr std::string_view bundle_mark = "__CLANG_OFFLOAD_BUNDLE__";

std::vector<ForeignImage> read_bundle(std::string_view file) {
  std::vector<ForeignImage> images;
  std::uint64_t at = bundle_mark.size() + 8;
  for (auto left = value_at<std::uint64_t>(file, bundle_mark.size()); left != 0; --left) {
    const auto [offset, size, name_size] = value_at<std::array<std::uint64_t, 3>>(file, at);
    if (slice(file, at + 24, name_size).find("amdgcn") != std::string_view::npos)
      images.push_back(read_code_object(slice(file, offset, size)));
    at += 24 + name_size;
  }
  return images;
}

/// Version 2 has sizes of 32 bits, and version 3 of 64.
std::string unpack_bundle(std::string_view file) {
  const auto version = value_at<std::uint16_t>(file, 4), method = value_at<std::uint16_t>(file, 6);
  if ((version != 2 && version != 3) || method != 1) throw Malformed{};
  const auto size_at = [&](int index) -> std::uint64_t {
    return version == 2 ? value_at<std::uint32_t>(file, 8 + 4 * index)
                        : value_at<std::uint64_t>(file, 8 + 8 * index);
  };
  const std::uint64_t header = version == 2 ? 24 : 32;
  return decompress(Compression::zstd, slice(file, header, size_at(0) - header), size_at(1));
}

}  // namespace

std::vector<std::string> kernels_among(const std::vector<ElfSymbol>& symbols) {
  std::vector<std::string> names;
  for (const ElfSymbol& symbol : symbols) {
    if (is_descriptor(symbol)) names.push_back(symbol.name.substr(0, symbol.name.size() - 3));
  }
  return names;
}

std::vector<Variable> variables_among(const std::vector<ElfSymbol>& symbols) {
  std::vector<Variable> variables;
  for (const ElfSymbol& symbol : symbols) {
    const bool is_exported = symbol.type == STT_OBJECT && symbol.defined && symbol.binding != STB_LOCAL;
    const bool is_hips_own =
        starts_with(symbol.name, "__hip_") || symbol.name.find("__amdgcn_") != std::string::npos;
    if (is_exported && !is_hips_own && !is_descriptor(symbol))
      variables.push_back({symbol.name, symbol.size});
  }
  return variables;
}

std::vector<ForeignImage> read_images(std::string_view file) {
  constexpr std::uint16_t machine = 224;
  if (starts_with(file, "CCOB")) return read_bundle(unpack_bundle(file));
  if (starts_with(file, bundle_mark)) return read_bundle(file);
  if (!starts_with(file, ELFMAG) || value_at<Elf64_Ehdr>(file, 0).e_machine != machine) return {};
  return {read_code_object(file)};
}

}  // namespace oro::backends::hip
