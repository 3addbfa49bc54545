#include "compile/foreign.hpp"

#include <algorithm>
#include <set>

#include "base/bytes.hpp"
#include "catalog.hpp"
#include "compile/kernels.hpp"
#include "compile/lexer.hpp"
#include "compile/names.hpp"
#include "compile/signature.hpp"
#include "compile/text.hpp"
#include "orochi_py/element_types.hpp"
#include "orochi_py/errors.hpp"

namespace oro::compile {
namespace {

constexpr std::uint32_t pointer_size = 8;

/// A type as the demangler or a person writes it, perhaps with a name after it.
struct Spelled {
  explicit Spelled(const std::string& text) {
    Lexer lexer(text);
    int depth = 0;
    for (std::string_view token; !(token = lexer.next()).empty();) {
      if (depth == 0 && is_any(token, {"*", "&", "["})) {
        ++pointers;
      } else if (pointers == 0 && depth == 0 && is_any(token, {"const", "volatile", "struct"})) {
        is_const |= token == "const";
      } else if (pointers == 0) {
        const bool follows_word =
            !base.empty() && is_word_letter(token[0]) && (is_word_letter(base.back()) || base.back() == '>');
        if (follows_word && depth == 0 && !is_any(token, {"char", "short", "int", "long", "double"})) break;
        base.append(follows_word || (!base.empty() && base.back() == ',') ? " " : "").append(token);
        depth += (token == "<" ? 1 : 0) - (token == ">" ? 1 : 0);
      }
    }
    base = with_vector_names(base);
  }

  std::string base;
  bool is_const = false;
  int pointers = 0;
};

std::optional<Numbers> numbers_named(std::string name) {
  static const std::map<std::string, std::string> synonyms{
      {"unsigned", "uint32"},           {"uint", "uint32"},
      {"signed char", "int8"},          {"size_t", "uint64"},
      {"ptrdiff_t", "int64"},           {"half", "float16"},
      {"_Float16", "float16"},          {"half2", "__half2"},
      {"nv_bfloat16", "bfloat16"},      {"cuFloatComplex", "float2"},
      {"cuComplex", "float2"},          {"cuDoubleComplex", "double2"},
      {"cudaTextureObject_t", "uint64"}};
  if (starts_with(name, "std::") && ends_with(name, "_t")) name.erase(0, 5);
  if (ends_with(name, "long int") || ends_with(name, "short int")) name.resize(name.size() - 4);
  if (const auto found = synonyms.find(name); found != synonyms.end()) name = found->second;
  if (name.find("int") <= 1 && ends_with(name, "_t")) name.resize(name.size() - 2);
  for (const host::ElementType& type : host::element_types) {
    if (name == type.name || name == type.scalars[0].type || name == type.scalars[1].type)
      return Numbers{type.dtype, 1, false};
  }
  return numbers_in(name);
}

std::uint32_t alignment_for(std::uint32_t size) { return std::min<std::uint32_t>(size & (0 - size), 16); }

Parameter untyped(std::uint32_t size, std::string type = {}) {
  if (type.empty()) type = std::to_string(size) + " bytes";
  return {to_utf8(type), Parameter::Kind::untyped, size, alignment_for(size)};
}

/// `size` is what the binary says, and is all that is known of a struct or an enum.
Parameter parameter_for(const std::string& text, std::uint32_t size) {
  const std::string whole = readable_type(text);
  const auto viewed = element_of_view(Spelled(text).base);
  const Spelled type(viewed.value_or(text));
  std::optional<Numbers> numbers;
  if (type.pointers > 1) {
    numbers = Numbers{{DType::unsigned_integer, pointer_size}, 1, false};
  } else if (!type.base.empty()) {
    numbers = numbers_named(type.base);
  }
  Parameter p{to_utf8(whole), Parameter::Kind::pointer, pointer_size, pointer_size};
  if (numbers) {
    p.element = numbers->element;
    p.lanes = numbers->lanes;
  }
  const std::uint32_t bytes = p.element.size * p.lanes;
  if (type.pointers == 0 && !numbers) return untyped(size, whole);
  if (type.pointers == 0 && !viewed) {
    p.kind = numbers && numbers->is_vector ? Parameter::Kind::vector : Parameter::Kind::scalar;
    p.size = bytes;
    p.alignment = alignment_for(bytes);
    return p;
  }
  p.is_const = type.is_const && type.pointers < 2;
  p.pointee_alignment = numbers ? alignment_for(bytes) : 1;
  if (viewed) {
    p.kind = Parameter::Kind::view;
    p.count = static_cast<std::uint32_t>(std::strtoul(&whole[whole.rfind(',') + 1], nullptr, 10));
    p.size = pointer_size * (1 + 2 * std::max(p.count, 1U));
  }
  return p;
}

/// Nothing if the types do not have the sizes.
std::optional<std::vector<Parameter>> parameters_for(const std::vector<std::string>& types,
                                                     const std::vector<std::uint32_t>& sizes) {
  if (types.size() != sizes.size()) return std::nullopt;
  std::vector<Parameter> parameters;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (parameters.emplace_back(parameter_for(types[i], sizes[i])).size != sizes[i]) return std::nullopt;
  }
  return parameters;
}

KernelEntry describe(const std::string& symbol, const std::vector<std::uint32_t>& sizes,
                     const std::map<std::string, std::string>& signatures, std::set<std::string>& used) {
  const Declaration declared = split_declaration(demangle(symbol).value_or(symbol));
  KernelEntry kernel{to_utf8(with_vector_names(declared.name)), {}, symbol, {}};
  auto given = signatures.find(symbol);
  if (given == signatures.end()) given = signatures.find(kernel.name);
  std::optional<std::vector<Parameter>> parameters;
  if (given != signatures.end()) {
    used.insert(given->first);
    const auto types = split_declaration("k(" + given->second + ")").parameters;
    if (types) parameters = parameters_for(*types, sizes);
    if (!parameters) {
      std::vector<std::string> list;
      list.reserve(sizes.size());
      for (const std::uint32_t size : sizes) list.push_back(std::to_string(size));
      throw std::invalid_argument(to_utf8("the signature of '" + given->first +
                                          "' does not fit the binary, whose " + std::to_string(sizes.size()) +
                                          " parameters have these sizes: " + joined(list)));
    }
  } else if (declared.parameters) {
    parameters = parameters_for(*declared.parameters, sizes);
  }
  if (parameters) kernel.parameters = std::move(*parameters);
  for (std::size_t i = kernel.parameters.size(); i < sizes.size(); ++i)
    kernel.parameters.push_back(untyped(sizes[i]));
  if (symbol.empty() || to_utf8(symbol) != symbol || !is_sound(kernel.parameters))
    throw backends::Malformed{};
  return kernel;
}

}  // namespace

Archive read_foreign(std::string_view file, const std::map<std::string, std::string>& signatures,
                     const std::string& origin) try {
  if (file.size() > largest_foreign)
    throw ProgramFileError(to_utf8(origin) + " is too large: 1 GiB is the limit");
  std::vector<backends::ForeignImage> images;
  for (const backends::CatalogEntry& entry : backends::catalog) {
    if (images.empty() && entry.read_images) images = entry.read_images(file);
  }
  // PTX is text, and may have been saved as any text is.
  if (starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff") || starts_with(file, "\xef\xbb\xbf"))
    images = backends::cuda::read_images(clean_text(file, origin));
  if (images.empty())
    throw ProgramFileError(
        to_utf8(origin) +
        " is not a cubin, a fatbin, PTX or an AMD code object. For a saved program use Program.load");
  Archive archive;
  std::set<std::string> used;
  for (backends::ForeignImage& image : images) {
    Binary& binary =
        archive.binaries.emplace_back(Binary{to_utf8(image.target), std::move(image.image), {}, {}, {}});
    for (const auto& [symbol, sizes] : image.kernels) {
      if (!is_probe(symbol)) binary.kernels.push_back(describe(symbol, sizes, signatures, used));
    }
    add_variables(image.variables, binary);
  }
  for (const auto& signature : signatures) {
    if (used.count(signature.first) == 0)
      throw std::invalid_argument(
          to_utf8("signatures names '" + signature.first + "', which is no kernel of " + origin));
  }
  return archive;
} catch (const backends::Malformed&) {
  throw ProgramFileError(to_utf8(origin) +
                         " is truncated or damaged, or of a version that this release cannot read");
}

}  // namespace oro::compile
