// A structured binding takes a struct apart, given how many fields it has. For an aggregate that is the
// number of initializers that it takes. For another struct the members that the lexer sees are counted, and
// the binding proves the count. Types, sizes and offsets are always the compiler's.
//
// The probe lists a struct and then all that is in it, depth first. Its fourth number for each is
// offset << 32 | is_array << 31 | count.
#include "compile/fields.hpp"

#include <algorithm>
#include <map>

#include "compile/members.hpp"
#include "compile/names.hpp"
#include "compile/signature.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

constexpr std::size_t most_fields = 64;
constexpr std::uint64_t array_mark = 1U << 31;

constexpr std::string_view probe = R"probe(
#line 1 "<field probe>"
template <class...> struct orochi_list {};
template <class... orochi_T> struct orochi_fields { orochi_word orochi_at[sizeof...(orochi_T) + 1]; };
template <orochi_word...> struct orochi_indices {};
template <orochi_word orochi_N, orochi_word... orochi_I>
struct orochi_up_to : orochi_up_to<orochi_N - 1, orochi_N - 1, orochi_I...> {};
template <orochi_word... orochi_I> struct orochi_up_to<0, orochi_I...> : orochi_indices<orochi_I...> {};

#if OROCHI_CUDA
#define OROCHI_OBJECT (*(orochi_T*)0)
#define OROCHI_AT(orochi_F) orochi_word(__INTADDR__(&orochi_F))
#else
template <class orochi_T> union orochi_overlay {
  char orochi_bytes[sizeof(orochi_T)];
  orochi_T orochi_object;
  constexpr orochi_overlay() : orochi_bytes{} {}
};
template <class orochi_T> constexpr orochi_overlay<orochi_T> orochi_sample{};
template <class orochi_T> constexpr orochi_word orochi_find(const volatile void* orochi_F) {
  orochi_word orochi_I = 0;
  while (orochi_F != &orochi_sample<orochi_T>.orochi_bytes[orochi_I]) ++orochi_I;
  return orochi_I;
}
#define OROCHI_OBJECT const_cast<orochi_T&>(orochi_sample<orochi_T>.orochi_object)
#define OROCHI_AT(orochi_F) orochi_find<orochi_T>((const volatile void*)&orochi_F)
#endif

template <class orochi_T> constexpr orochi_fields<> orochi_bind(orochi_T*, orochi_number<0>) { return {}; }
template <orochi_word orochi_N> struct orochi_rank : orochi_rank<orochi_N - 1> {};
template <> struct orochi_rank<0> {};
template <class orochi_T> constexpr orochi_number<0> orochi_fill(orochi_T*, orochi_rank<0>) { return {}; }
OROCHI_FOR_EACH_COUNT

template <class orochi_T, bool = __is_class(orochi_T)> struct orochi_count : orochi_number<0> {};
template <class orochi_T, bool> struct orochi_filled : orochi_number<0> {};
template <class orochi_T> struct orochi_filled<orochi_T, true>
    : orochi_number<decltype(orochi_fill((orochi_T*)0, orochi_rank<OROCHI_MOST + 1>()))::orochi_value % (OROCHI_MOST + 1)> {};
template <class orochi_T> struct orochi_count<orochi_T, true> : orochi_filled<orochi_T, __is_aggregate(orochi_T)> {};
OROCHI_COUNTS_SEEN

template <class orochi_T, orochi_word orochi_N> struct orochi_node {
  typedef orochi_T orochi_type;
  enum : orochi_word { orochi_place = orochi_N };
};
template <class... orochi_T, class... orochi_U>
constexpr orochi_list<orochi_T..., orochi_U...> operator+(orochi_list<orochi_T...>, orochi_list<orochi_U...>) { return {}; }

template <class orochi_T, orochi_word orochi_At> struct orochi_tree {
  enum : orochi_word { orochi_N = orochi_count<orochi_T>::orochi_value };
  template <class... orochi_F, orochi_word... orochi_I>
  static constexpr auto orochi_below(orochi_fields<orochi_F...>, orochi_indices<orochi_I...>) {
    return (orochi_list<orochi_node<orochi_T, (orochi_At << 32 | orochi_N)>>() + ... +
            orochi_tree<orochi_F, orochi_bind((orochi_T*)0, orochi_number<orochi_N>()).orochi_at[orochi_I]>::orochi_all());
  }
  static constexpr auto orochi_all() {
    return orochi_below(decltype(orochi_bind((orochi_T*)0, orochi_number<orochi_N>()))(), orochi_up_to<orochi_N>());
  }
};
template <class orochi_T, orochi_word orochi_At> struct orochi_tree<const orochi_T, orochi_At> : orochi_tree<orochi_T, orochi_At> {};
template <class orochi_T, orochi_word orochi_At> struct orochi_tree<volatile orochi_T, orochi_At> : orochi_tree<orochi_T, orochi_At> {};
template <class orochi_T, orochi_word orochi_At> struct orochi_tree<orochi_T* __restrict__, orochi_At> : orochi_tree<orochi_T*, orochi_At> {};
template <class orochi_T, decltype(sizeof(0)) orochi_N, orochi_word orochi_At> struct orochi_tree<orochi_T[orochi_N], orochi_At> {
  static constexpr auto orochi_all() {
    return orochi_list<orochi_node<char, (orochi_At << 32 | 1u << 31 | orochi_N)>>() + orochi_tree<orochi_T, 0>::orochi_all();
  }
};
template <class orochi_T, decltype(sizeof(0)) orochi_N, orochi_word orochi_At>
struct orochi_tree<const orochi_T[orochi_N], orochi_At> : orochi_tree<orochi_T[orochi_N], orochi_At> {};

// NVRTC takes no type without a name for a kernel's template.
struct orochi_unnamed {};
template <class orochi_T> constexpr bool orochi_has_name() {
  for (const char* orochi_at = __PRETTY_FUNCTION__; *orochi_at; ++orochi_at) {
    if (orochi_at[0] == '<' && orochi_at[1] == 'u' && orochi_at[2] == 'n' && orochi_at[3] == 'n') return false;
  }
  return true;
}
template <class orochi_T, bool = orochi_has_name<orochi_T>()> struct orochi_named { typedef orochi_T orochi_type; };
template <class orochi_T> struct orochi_named<orochi_T, false> { typedef orochi_unnamed orochi_type; };

template <class... orochi_T>
constexpr orochi_facts<void(typename orochi_named<typename orochi_T::orochi_type>::orochi_type...), 7777777,
                       orochi_parameter<typename orochi_T::orochi_type>::orochi_value...,
                       orochi_parameter<typename orochi_T::orochi_type>::orochi_target_layout...,
                       orochi_parameter<typename orochi_T::orochi_type>::orochi_traits..., orochi_T::orochi_place...>
orochi_spell(orochi_list<orochi_T...>) { return {}; }
template <orochi_word orochi_I, class orochi_T, class... orochi_U> struct orochi_nth : orochi_nth<orochi_I - 1, orochi_U...> {};
template <class orochi_T, class... orochi_U> struct orochi_nth<0, orochi_T, orochi_U...> : orochi_tree<orochi_T, 0> {};
template <orochi_word orochi_I, class... orochi_T> constexpr auto orochi_open(void (*)(orochi_T...)) {
  return orochi_spell(orochi_nth<orochi_I, orochi_T...>::orochi_all());
}
)probe";

/// The language has no pack of bindings, nor of empty braces.
std::string overloads_for_each_count() {
  std::string text, braces, names, types, offsets;
  for (std::size_t count = 1; count <= most_fields + 1; ++count) {
    const std::string number = std::to_string(count), name = "orochi_" + number,
                      comma = count == 1 ? "" : ",";
    braces.append("{},");
    names.append(comma).append(name);
    types.append(comma).append("decltype(").append(name).append(")");
    offsets.append("OROCHI_AT(").append(name).append("),");
    text.append("template <class orochi_T, class = decltype(orochi_T{")
        .append(braces)
        .append("})> constexpr orochi_number<");
    text.append(number)
        .append("> orochi_fill(orochi_T*, orochi_rank<")
        .append(number)
        .append(">) { return {}; }\n");
    text.append("template <class orochi_T> constexpr auto orochi_bind(orochi_T*, orochi_number<")
        .append(number);
    text.append(">) { auto& [")
        .append(names)
        .append("] = OROCHI_OBJECT; return orochi_fields<")
        .append(types);
    text.append(">{{").append(offsets).append("}}; }\n");
  }
  return text;
}

/// How many fields a struct has, by its type, where only the lexer can tell.
using Counts = std::map<std::string, std::size_t>;

/// The first use of a struct as a parameter.
struct Wanted {
  std::string probe;
  Parameter described;
};

class Finder {
 public:
  Finder(const backends::CompileRequest& request, backends::Compiler& compiler)
      : request_(request), compiler_(compiler) {
    find_members(request.text, members_);
    for (const auto& header : request.headers) find_members(header.second, members_);
  }

  void describe(const std::vector<Wanted*>& group) {
    Counts counts;
    for (const Wanted* one : group) add_counts(one->described, counts);
    // Each round can show structs within, which the next one opens.
    for (bool is_first = true;; is_first = false) {
      if (!attempt(group, counts)) {
        if (group.size() == 1 && is_first && !counts.empty()) attempt(group, {});
        if (group.size() == 1) return;
        const auto middle = group.begin() + static_cast<std::ptrdiff_t>(group.size() / 2);
        describe({group.begin(), middle});
        return describe({middle, group.end()});
      }
      const std::size_t before = counts.size();
      for (const Wanted* one : group) add_counts(one->described, counts);
      if (counts.size() == before) return;
    }
  }

 private:
  const std::vector<std::string>* names_of(const Parameter& p) const {
    const auto found = members_.find(unqualified(p.type));
    return found == members_.end() || found->second.empty() ? nullptr : &found->second;
  }

  void add_counts(const Parameter& p, Counts& counts) const {
    for (const Parameter& field : p.fields) add_counts(field, counts);
    if (p.kind != Parameter::Kind::structure || !p.fields.empty()) return;
    if (const auto* names = names_of(p); names && names->size() <= most_fields)
      counts[p.type] = names->size();
  }

  bool attempt(const std::vector<Wanted*>& group, const Counts& counts) {
    std::string seen, text(probe);
    for (const auto& [type, count] : counts) {
      seen.append("template <> struct orochi_count<").append(type).append(", true> : orochi_number<");
      seen.append(std::to_string(count)).append("> {};\n");
    }
    replace_all(text, "OROCHI_MOST", std::to_string(most_fields));
    replace_all(text, "OROCHI_FOR_EACH_COUNT", overloads_for_each_count());
    replace_all(text, "OROCHI_COUNTS_SEEN", seen);
    backends::CompileRequest request = request_;
    request.options.standard = std::max(request.options.standard, 17);
    request.text.append("\n").append(probe_text()).append(text);
    for (const Wanted* one : group) request.kernels.push_back(one->probe);
    const backends::CompileResult result = compiler_.survey(request);
    for (std::size_t i = 0; result.ok && i < group.size(); ++i)
      read(result.kernels.at(i), group[i]->described);
    return result.ok;
  }

  void read(const std::string& symbol, Parameter& described) const {
    std::vector<Fact> facts = read_facts(symbol, 4).value_or(std::vector<Fact>());
    std::reverse(facts.begin(), facts.end());
    const Parameter found = take_tree(facts);
    if (found.size == described.size && is_sound({found})) described.fields = found.fields;
  }

  /// From the back of `facts`. If they run out, the result is not sound.
  Parameter take_tree(std::vector<Fact>& facts) const {
    if (facts.empty()) return {};
    auto [p, place] = std::move(facts.back());
    facts.pop_back();
    p.offset = static_cast<std::uint32_t>(place >> 32);
    const auto count = static_cast<std::uint32_t>(place & (array_mark - 1));
    if ((place & array_mark) != 0) return array_of(take_tree(facts), count, p.offset);
    for (std::size_t i = 0; i < std::min<std::size_t>(count, most_fields); ++i)
      p.fields.push_back(take_tree(facts));
    if (p.kind != Parameter::Kind::structure) p.fields.clear();
    if (const auto* names = names_of(p); names && names->size() == p.fields.size()) {
      for (std::size_t i = 0; i < names->size(); ++i) p.fields[i].name = to_utf8((*names)[i]);
    }
    return p;
  }

  static Parameter array_of(Parameter element, std::uint32_t count, std::uint32_t offset) {
    Parameter array{element.type, Parameter::Kind::array, element.size * count, element.alignment};
    const bool is_nested = element.kind == Parameter::Kind::array;
    array.type.insert(is_nested ? array.type.find('[') : array.type.size(),
                      "[" + std::to_string(count) + "]");
    array.count = count;
    array.offset = offset;
    array.fields.push_back(std::move(element));
    return array;
  }

  const backends::CompileRequest& request_;
  backends::Compiler& compiler_;
  Members members_;
};

}  // namespace

std::string_view field_probe_text() { return probe; }

void find_fields(const backends::CompileRequest& request, backends::Compiler& compiler,
                 const std::vector<std::string>& addresses, std::vector<KernelEntry>& kernels) {
  std::map<std::string, Wanted> by_type;
  std::vector<Wanted*> wanted;
  std::vector<std::pair<Parameter*, const Wanted*>> uses;
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    for (std::size_t i = 0; i < kernels[k].parameters.size(); ++i) {
      Parameter& parameter = kernels[k].parameters[i];
      if (parameter.kind != Parameter::Kind::structure) continue;
      const std::string own =
          "&orochi_signature<decltype(orochi_open<" + std::to_string(i) + ">(" + addresses[k] + "))>";
      const auto [entry, is_new] =
          by_type.try_emplace(parameter.type == unnamed_type ? own : parameter.type, Wanted{own, parameter});
      if (is_new) wanted.push_back(&entry->second);
      uses.emplace_back(&parameter, &entry->second);
    }
  }
  if (wanted.empty()) return;
  Finder(request, compiler).describe(wanted);
  for (const auto& [parameter, found] : uses) parameter->fields = found->described.fields;
}

}  // namespace oro::compile
