// The probe, and the reading of its name.
//
// The probe's template arguments are the kernel's function type, a marker, and then three lists of numbers,
// each with one for every parameter: its layout, its target's layout, and its traits. The target is what a
// pointer points to, or else the parameter itself. The numbers are read straight from the mangled name; only
// the type is demangled, for its spelling and to recognise the prelude's classes.
#include "compile/signature.hpp"

#include <algorithm>
#include <charconv>

#include "compile/names.hpp"
#include "compile/text.hpp"
#include "orochi_py/dims.hpp"
#include "orochi_py/element_types.hpp"

namespace oro::compile {
namespace {

// Every name has our prefix, since the user's macros are still defined here. Constants are enumerators, since
// NVRTC would put static members into the image.
constexpr std::string_view probe = R"probe(
#line 1 "<signature probe>"
typedef unsigned long long orochi_word;
template <orochi_word orochi_N> struct orochi_number { enum : orochi_word { orochi_value = orochi_N }; };

template <class orochi_T, class = void> struct orochi_layout : orochi_number<1> {};
template <> struct orochi_layout<void> : orochi_number<1> {};
template <class orochi_T> struct orochi_layout<orochi_T, decltype(void(sizeof(orochi_T)))>
    : orochi_number<(orochi_word(sizeof(orochi_T)) << 32 | alignof(orochi_T))> {};

template <class orochi_T, bool = __is_enum(orochi_T)> struct orochi_kind : orochi_number<3> {};
template <class orochi_T> struct orochi_kind<orochi_T, true> : orochi_kind<__underlying_type(orochi_T)> {};
template <class orochi_T> struct orochi_kind<orochi_T*, false> : orochi_number<1> {};
template <class orochi_T> struct orochi_kind<orochi_T* __restrict__, false> : orochi_number<1> {};
#define OROCHI_KIND(orochi_T, orochi_N) template <> struct orochi_kind<orochi_T> : orochi_number<orochi_N> {};
OROCHI_KIND(signed char, 0) OROCHI_KIND(short, 0) OROCHI_KIND(int, 0) OROCHI_KIND(long, 0) OROCHI_KIND(long long, 0)
OROCHI_KIND(unsigned char, 1) OROCHI_KIND(unsigned short, 1) OROCHI_KIND(unsigned, 1) OROCHI_KIND(unsigned long, 1)
OROCHI_KIND(unsigned long long, 1) OROCHI_KIND(char16_t, 1) OROCHI_KIND(char32_t, 1)
OROCHI_KIND(char, (char(-1) > 0)) OROCHI_KIND(wchar_t, (wchar_t(-1) > 0))
OROCHI_KIND(float, 2) OROCHI_KIND(double, 2) OROCHI_KIND(bool, 6)
#ifdef __cpp_char8_t
OROCHI_KIND(char8_t, 1)
#endif

template <class orochi_T, orochi_word orochi_N> struct orochi_target {
  enum : orochi_word {
    orochi_target_layout = orochi_layout<orochi_T>::orochi_value,
    orochi_traits = orochi_kind<orochi_T>::orochi_value | orochi_N
  };
};
template <class orochi_T, orochi_word orochi_N> struct orochi_bare : orochi_target<orochi_T, orochi_N> {};
template <class orochi_T, orochi_word orochi_N>
struct orochi_bare<const orochi_T, orochi_N> : orochi_target<orochi_T, (orochi_N | 0x200)> {};
template <class orochi_T, orochi_word orochi_N>
struct orochi_bare<volatile orochi_T, orochi_N> : orochi_target<orochi_T, orochi_N> {};
template <class orochi_T, orochi_word orochi_N>
struct orochi_bare<const volatile orochi_T, orochi_N> : orochi_target<orochi_T, (orochi_N | 0x200)> {};

template <class orochi_T> struct orochi_pointer : orochi_bare<orochi_T, 0x100>, orochi_layout<void*> {};
template <class orochi_T> struct orochi_pointer<orochi_T[]> : orochi_pointer<orochi_T> {};
template <class orochi_T, decltype(sizeof(0)) orochi_N>
struct orochi_pointer<orochi_T[orochi_N]> : orochi_pointer<orochi_T> {};
template <class orochi_R, class... orochi_T> struct orochi_pointer<orochi_R(orochi_T...)> : orochi_pointer<void> {};

template <class orochi_T> struct orochi_parameter : orochi_target<orochi_T, 0>, orochi_layout<orochi_T> {};
template <class orochi_T> struct orochi_parameter<orochi_T*> : orochi_pointer<orochi_T> {};
template <class orochi_T> struct orochi_parameter<orochi_T&> : orochi_pointer<orochi_T> {};
template <class orochi_T> struct orochi_parameter<orochi_T&&> : orochi_pointer<orochi_T> {};
template <class orochi_T, int orochi_N> struct orochi_parameter<orochi::view<orochi_T, orochi_N>>
    : orochi_bare<orochi_T, (0x400 | orochi_N << 16)>, orochi_layout<orochi::view<orochi_T, orochi_N>> {};

template <class, orochi_word...> struct orochi_facts {};
template <class... orochi_T>
__host__ __device__ orochi_facts<void(orochi_T...), 7777777, orochi_parameter<orochi_T>::orochi_value...,
                                 orochi_parameter<orochi_T>::orochi_target_layout...,
                                 orochi_parameter<orochi_T>::orochi_traits...>
orochi_describe(void (*)(orochi_T...)) { return {}; }
template <class> __global__ void orochi_signature() {}
)probe";

constexpr std::string_view marker = "Ly7777777E";

// A layout is size << 32 | alignment. Traits are a DType::Kind and these.
constexpr std::uint64_t pointer_trait = 0x100;
constexpr std::uint64_t const_trait = 0x200;
constexpr std::uint64_t view_trait = 0x400;
constexpr unsigned rank_shift = 16;

constexpr std::uint64_t most_argument_bytes = 1 << 20;
constexpr std::uint32_t pointer_size = 8;

bool is_power_of_two(std::uint32_t number) { return number != 0 && (number & (number - 1)) == 0; }

bool is_number(DType type) { return host::find_element_type(type) != nullptr; }

bool has_sound_fields(const Parameter& p);

bool is_sound(const Parameter& p) {
  if (!has_sound_fields(p)) return false;
  if (p.size == 0 || !is_power_of_two(p.alignment) || p.size % p.alignment != 0) return false;
  if (!is_power_of_two(p.pointee_alignment) || p.lanes < 1 || p.lanes > 4) return false;
  const bool has_sound_target = is_number(p.element) || (p.element.kind == DType::opaque && p.lanes == 1);
  switch (p.kind) {
    case Parameter::Kind::scalar:
      return is_number(p.element) && p.lanes == 1 && p.size == p.element.size;
    case Parameter::Kind::vector:
      return is_number(p.element) && p.size >= p.lanes * p.element.size;
    case Parameter::Kind::structure:
      return p.element == DType{DType::opaque, p.size} && p.lanes == 1;
    case Parameter::Kind::pointer:
    case Parameter::Kind::texture:
      return p.size == pointer_size && p.alignment == pointer_size && has_sound_target;
    case Parameter::Kind::untyped:
      return p.element == DType{DType::opaque, 0};
    case Parameter::Kind::view:
      return p.count <= Dims::max_size && p.size == pointer_size * (1 + 2 * std::max(p.count, 1U)) &&
             p.element.size != 0 && has_sound_target;
    case Parameter::Kind::array:
      return p.fields.size() == 1 && p.fields[0].offset == 0 &&
             std::uint64_t{p.count} * p.fields[0].size == p.size;
  }
  return false;
}

bool has_sound_fields(const Parameter& p) {
  if (p.kind != Parameter::Kind::structure && p.kind != Parameter::Kind::array) return p.fields.empty();
  std::uint64_t end = 0;
  for (const Parameter& field : p.fields) {
    if (field.offset < end || !is_sound(field)) return false;
    end = std::uint64_t{field.offset} + field.size;
  }
  return end <= p.size;
}

/// Takes "Ly<digits>E" from the front of `rest` for as long as it is there.
std::vector<std::uint64_t> take_numbers(std::string_view& rest) {
  std::vector<std::uint64_t> numbers;
  while (starts_with(rest, "Ly")) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest.data() + 2, rest.data() + rest.size(), number);
    const auto length = static_cast<std::size_t>(end - rest.data());
    if (error != std::errc() || rest.substr(length, 1) != "E") break;
    numbers.push_back(number);
    rest.remove_prefix(length + 1);
  }
  return numbers;
}

/// From "void orochi_signature<orochi_facts<void (float*, int), 7777777ull> >()".
std::vector<std::string> type_names(const std::string& symbol) {
  const std::string text = demangle(symbol).value_or("");
  const std::size_t start = text.find("<void (");
  if (start == std::string::npos) return {};
  return split_declaration(std::string_view(text).substr(start + 1))
      .parameters.value_or(std::vector<std::string>());
}

Parameter describe(const std::string& type, std::uint64_t layout, std::uint64_t target_layout,
                   std::uint64_t traits) {
  Parameter parameter;
  parameter.type = to_utf8(readable_type(type));
  parameter.size = static_cast<std::uint32_t>(layout >> 32);
  parameter.alignment = static_cast<std::uint32_t>(layout);
  parameter.element = {static_cast<DType::Kind>(traits & 0xff),
                       static_cast<std::uint32_t>(target_layout >> 32)};
  const bool is_class = parameter.element.kind == DType::opaque;
  parameter.kind = is_class ? Parameter::Kind::structure : Parameter::Kind::scalar;

  const bool is_view = (traits & view_trait) != 0;
  if (is_view) parameter.count = static_cast<std::uint32_t>(traits >> rank_shift);
  const auto viewed = is_view ? element_of_view(parameter.type) : std::nullopt;
  if (viewed) parameter.type = "orochi::view<" + *viewed + ", " + std::to_string(parameter.count) + ">";

  const auto numbers = is_class ? numbers_in(viewed.value_or(parameter.type)) : std::nullopt;
  if (numbers && parameter.element.size >= numbers->lanes * numbers->element.size) {
    parameter.kind = numbers->is_vector ? Parameter::Kind::vector : Parameter::Kind::scalar;
    parameter.element = numbers->element;
    parameter.lanes = numbers->lanes;
  }
  if (parameter.type == "__hip_texture*") {
    parameter.kind = Parameter::Kind::texture;
    parameter.type = "hipTextureObject_t";
  } else if (is_view || (traits & pointer_trait) != 0) {
    parameter.kind = is_view ? Parameter::Kind::view : Parameter::Kind::pointer;
    parameter.pointee_alignment = static_cast<std::uint32_t>(target_layout);
    parameter.is_const = (traits & const_trait) != 0;
  }
  return parameter;
}

}  // namespace

std::string_view probe_text() { return probe; }

std::string probe_for(const std::string& kernel) {
  return "&orochi_signature<decltype(orochi_describe(" + kernel + "))>";
}

std::optional<std::vector<Fact>> read_facts(const std::string& symbol, std::size_t lists) {
  const std::size_t found = symbol.rfind(marker);
  if (found == std::string::npos) return std::nullopt;
  std::string_view rest = std::string_view(symbol).substr(found + marker.size());
  const std::vector<std::uint64_t> numbers = take_numbers(rest);
  if (numbers.size() % lists != 0 || !starts_with(rest, "E")) return std::nullopt;
  const std::size_t count = numbers.size() / lists;

  // The demangler refuses very long names, so it is not shown the numbers; if it still fails, they suffice.
  std::vector<std::string> types = type_names(symbol.substr(0, found + marker.size()).append(rest));
  if (types.size() != count) types.assign(count, std::string(unnamed_type));

  std::vector<Fact> facts;
  facts.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    facts.push_back({describe(types[i], numbers[i], numbers[count + i], numbers[2 * count + i]),
                     lists > 3 ? numbers[3 * count + i] : 0});
  }
  return facts;
}

std::optional<std::vector<Parameter>> read_probe(const std::string& symbol) {
  auto facts = read_facts(symbol, 3);
  if (!facts) return std::nullopt;
  std::vector<Parameter> parameters;
  for (Fact& fact : *facts) parameters.push_back(std::move(fact.parameter));
  return is_sound(parameters) ? std::optional(std::move(parameters)) : std::nullopt;
}

bool is_sound(const std::vector<Parameter>& parameters) {
  std::uint64_t end = 0;
  for (const Parameter& parameter : parameters) {
    if (!is_sound(parameter) || parameter.kind == Parameter::Kind::array) return false;
    end = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment + parameter.size;
    if (end > most_argument_bytes) return false;
  }
  return true;
}

}  // namespace oro::compile
