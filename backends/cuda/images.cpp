#include "cuda/images.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdlib>

#include "base/bytes.hpp"
#include "base/strings.hpp"
#include "catalog.hpp"
#include "common/decompress.hpp"

namespace oro::backends::cuda {
namespace {

/// A kernel's section of attributes has one for each parameter, with its position and size.
std::vector<std::uint32_t> parameter_sizes(std::string_view attributes) {
  constexpr std::uint8_t has_length = 4, parameter = 0x17, large_parameter = 0x45;
  std::vector<std::uint32_t> sizes;
  for (std::size_t at = 0; at < attributes.size();) {
    const auto format = value_at<std::uint8_t>(attributes, at),
               kind = value_at<std::uint8_t>(attributes, at + 1);
    const std::string_view value =
        slice(attributes, at + 4, format == has_length ? value_at<std::uint16_t>(attributes, at + 2) : 0);
    at += 4 + value.size();
    if (kind != parameter && kind != large_parameter) continue;
    const std::size_t position = value_at<std::uint16_t>(value, 4);
    sizes.resize(std::max(sizes.size(), position + 1));
    sizes[position] =
        kind == parameter ? value_at<std::uint32_t>(value, 8) >> 18 : value_at<std::uint16_t>(value, 8);
  }
  return sizes;
}

ForeignImage read_cubin(std::string image) {
  const auto symbols = read_elf_symbols(image);
  if (!symbols) throw Malformed{};
  const auto header = value_at<Elf64_Ehdr>(image, 0);
  constexpr int first_with_wide_flags = 8;
  const unsigned number =
      (header.e_flags >> (header.e_ident[EI_ABIVERSION] >= first_with_wide_flags ? 8 : 0)) & 0xff;
  ForeignImage found{"sm_" + std::to_string(number), {}, {}, variables_among(*symbols)};
  auto attributes = read_elf_sections(image, ".nv.info.");
  for (const std::string& kernel : kernels_among(*symbols))
    found.kernels[kernel] = parameter_sizes(attributes[".nv.info." + kernel]);
  found.image = std::move(image);
  return found;
}

/// The words of PTX, without its comments. Each bracket, comma and semicolon is one.
std::vector<std::string> words_of(std::string_view ptx) {
  std::vector<std::string> words;
  for (std::size_t at = 0; (at = ptx.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
    const std::string_view rest = ptx.substr(at);
    if (starts_with(rest, "//") || starts_with(rest, "/*")) {
      const std::size_t end = ptx.find(rest[1] == '/' ? "\n" : "*/", at + 2);
      at = end == std::string_view::npos ? end : end + (rest[1] == '/' ? 1 : 2);
    } else {
      at +=
          words
              .emplace_back(rest.substr(0, std::max<std::size_t>(rest.find_first_of(" \t\r\n()[]{},;=/"), 1)))
              .size();
    }
  }
  return words;
}

using Word = std::vector<std::string>::const_iterator;

/// Of ".align 8 .b8 name[24]", which `at` is moved past.
Variable declared_at(Word& at, Word end) {
  Variable found;
  const auto number = [](const std::string& digits) { return std::strtoull(digits.c_str(), nullptr, 10); };
  for (; at != end && *at != "," && *at != ")" && *at != ";" && *at != "="; ++at) {
    const std::string& word = *at;
    const bool is_type = word.size() > 2 && word[0] == '.' &&
                         std::string_view("bsuf").find(word[1]) != std::string_view::npos &&
                         number(word.substr(2)) != 0;
    if (is_type) found.size = number(word.substr(2)) / 8;
    if (*(at - 1) == "[") found.size *= number(word);
    if (found.symbol.empty() && found.size != 0 && word[0] != '.' && number(word) == 0) found.symbol = word;
  }
  return found;
}

std::vector<ForeignImage> read_ptx(std::string_view file) {
  const std::string_view text = file.substr(0, file.find('\0'));
  if (text.find(".version") == std::string_view::npos) return {};
  const std::vector<std::string> words = words_of(text);
  ForeignImage found{{}, std::string(text) + '\0'};
  int depth = 0;
  for (auto at = words.begin(); at != words.end() && at + 1 != words.end();) {
    const std::string& word = *at++;
    depth += (word == "{" ? 1 : 0) - (word == "}" ? 1 : 0);
    if (word == ".target" && starts_with(*at, "sm_")) found.target = "compute_" + at->substr(3);
    if (depth == 0 && (word == ".global" || word == ".const"))
      found.variables.push_back(declared_at(at, words.end()));
    if (word != ".entry") continue;
    std::vector<std::uint32_t>& sizes = found.kernels[*at++];
    sizes.clear();
    while (words.end() - at > 2 && (*at == "(" || *at == ",") && *(at + 1) == ".param")
      sizes.push_back(static_cast<std::uint32_t>(declared_at(++at, words.end()).size));
  }
  const auto is_nameless = [](const Variable& variable) { return variable.symbol.empty(); };
  found.variables.erase(std::remove_if(found.variables.begin(), found.variables.end(), is_nameless),
                        found.variables.end());
  return found.target.empty() ? std::vector<ForeignImage>() : std::vector{std::move(found)};
}

std::vector<ForeignImage> read_fat_binary(std::string_view file) {
  constexpr std::uint16_t ptx = 1, cubin = 2;
  constexpr std::uint64_t by_lz4 = 0x2000, by_zstd = 0x8000;
  std::vector<ForeignImage> images;
  std::string_view rest = slice(file, value_at<std::uint16_t>(file, 6), value_at<std::uint64_t>(file, 8));
  while (!rest.empty()) {
    const auto kind = value_at<std::uint16_t>(rest, 0);
    const auto header = value_at<std::uint32_t>(rest, 4);
    const auto flags = value_at<std::uint64_t>(rest, 40);
    const std::string_view payload = slice(rest, header, value_at<std::uint64_t>(rest, 8));
    if (header == 0) throw Malformed{};
    std::string image = (flags & (by_lz4 | by_zstd)) == 0 || (kind != ptx && kind != cubin)
                            ? std::string(payload)
                            : decompress((flags & by_lz4) != 0 ? Compression::lz4 : Compression::zstd,
                                         slice(payload, 0, value_at<std::uint32_t>(rest, 16)),
                                         value_at<std::uint64_t>(rest, 56));
    rest.remove_prefix(header + payload.size());
    if (kind == ptx) {
      for (ForeignImage& one : read_ptx(image)) images.push_back(std::move(one));
    } else if (kind == cubin) {
      images.push_back(read_cubin(std::move(image)));
    }
  }
  return images;
}

}  // namespace

// Each kernel has a bank of constants, for its parameters.
std::vector<std::string> kernels_among(const std::vector<ElfSymbol>& symbols) {
  constexpr std::string_view bank = ".nv.constant0.";
  std::vector<std::string> names;
  for (const ElfSymbol& symbol : symbols) {
    if (symbol.type == STT_SECTION && starts_with(symbol.section, bank))
      names.push_back(symbol.section.substr(bank.size()));
  }
  return names;
}

std::vector<Variable> variables_among(const std::vector<ElfSymbol>& symbols) {
  std::vector<Variable> variables;
  for (const ElfSymbol& symbol : symbols) {
    const bool is_data = starts_with(symbol.section, ".nv.global") || symbol.section == ".nv.constant3";
    const auto has = [&](const char* part) { return symbol.name.find(part) != std::string::npos; };
    const bool is_nvidias = has("__nv_atomic") || starts_with(symbol.name, "__unnamed_") ||
                            has("2nv6target") || has("4cuda3std") || has("6thrust") ||
                            starts_with(symbol.name, "precalc_xorwow") ||
                            starts_with(symbol.name, "mrg32k3aM") || starts_with(symbol.name, "__cr_");
    if (symbol.type == STT_OBJECT && is_data && !is_nvidias) variables.push_back({symbol.name, symbol.size});
  }
  return variables;
}

std::vector<ForeignImage> read_images(std::string_view file) {
  constexpr std::uint16_t machine = 190;
  if (starts_with(file, "\x50\xed\x55\xba")) return read_fat_binary(file);
  if (!starts_with(file, ELFMAG)) return read_ptx(file);
  if (value_at<Elf64_Ehdr>(file, 0).e_machine != machine) return {};
  return {read_cubin(std::string(file))};
}

}  // namespace oro::backends::cuda
