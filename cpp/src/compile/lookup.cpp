// Picks a kernel or a variable by the name that a user gives, and a binary by a device's architecture.
#include <algorithm>
#include <stdexcept>

#include "catalog.hpp"
#include "compile/compile.hpp"
#include "compile/fragments.hpp"
#include "compile/kernels.hpp"
#include "compile/lexer.hpp"
#include "compile/names.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

std::string squeezed(std::string text) {
  text.erase(
      std::remove_if(text.begin(), text.end(), [](char letter) { return letter == ' ' || letter == '\t'; }),
      text.end());
  return text;
}

/// How well a name that was asked for fits. Only the best fits compete.
enum class Fit : std::uint8_t { none, without_arguments, without_namespace, whole, symbol };

Fit fit_of(const std::string& asked, const std::string& name) {
  const std::string whole = "::" + squeezed(name);
  const std::string ending = starts_with(asked, "::") ? asked : "::" + asked;
  if (whole == ending) return Fit::whole;
  if (starts_with(asked, "::")) return Fit::none;
  if (ends_with(whole, ending)) return Fit::without_namespace;
  return ends_with(whole.substr(0, whole.find('<')), ending) ? Fit::without_arguments : Fit::none;
}

bool takes(const KernelEntry& kernel, const std::vector<std::string>& types) {
  return std::equal(types.begin(), types.end(), kernel.parameters.begin(), kernel.parameters.end(),
                    [](const std::string& type, const Parameter& parameter) {
                      return squeezed(readable_type(type)) == squeezed(parameter.type);
                    });
}

Fit fit_of(const Declaration& asked, const KernelEntry& kernel) {
  if (asked.parameters && !takes(kernel, *asked.parameters)) return Fit::none;
  const std::string name = squeezed(asked.name);
  Fit best = fit_of(name, kernel.name);
  for (const std::string& alias : kernel.aliases) best = std::max(best, fit_of(name, alias));
  return best;
}

Fit fit_of(const Declaration& asked, const VariableEntry& variable) {
  return asked.parameters ? Fit::none : fit_of(squeezed(asked.name), variable.name);
}

std::string label(const KernelEntry& kernel) {
  std::vector<std::string> types;
  types.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) types.push_back(parameter.type);
  return kernel.name + "(" + joined(types) + ")";
}

std::string label(const VariableEntry& variable) { return variable.name; }

/// "ns::k<a::b, 2>" gives "k<a::b,2>".
std::string key_of(const std::string& name) {
  const std::string whole = squeezed(name);
  const std::size_t colons = whole.rfind("::", whole.find('<'));
  return colons == std::string::npos ? whole : whole.substr(colons + 2);
}

void add_key(NameIndex& index, const std::string& key, std::size_t position) {
  std::vector<std::size_t>& positions = index[key];
  if (positions.empty() || positions.back() != position) positions.push_back(position);
}

void add_name(NameIndex& index, const std::string& name, std::size_t position) {
  const std::string key = key_of(name);
  add_key(index, key, position);
  add_key(index, key.substr(0, key.find('<')), position);
}

/// The entries that fit best, or all of them for as long as none fits.
template <class Entry>
struct Contest {
  void enter(const Entry& entry) {
    const Fit fit = entry.symbol == name ? Fit::symbol : fit_of(asked, entry);
    if (fit > best) leaders.clear();
    best = std::max(best, fit);
    if (fit == best) leaders.push_back(&entry);
  }

  std::string labels() const {
    constexpr std::size_t most = 50;
    std::vector<std::string> all;
    for (std::size_t i = 0; i < std::min(leaders.size(), most); ++i) all.push_back(label(*leaders[i]));
    if (leaders.size() > most) all.push_back("and " + std::to_string(leaders.size() - most) + " more");
    return all.empty() ? "none" : joined(all, "; ");
  }

  const std::string& name;
  const Declaration asked = split_declaration(name);
  Fit best = Fit::none;
  std::vector<const Entry*> leaders = {};
};

template <class Entry>
Contest<Entry> contest_for(const std::vector<Entry>& entries, const NameIndex& index,
                           const std::string& name) {
  Contest<Entry> contest{name};
  if (const auto likely = index.find(key_of(contest.asked.name)); likely != index.end()) {
    for (const std::size_t position : likely->second) contest.enter(entries[position]);
  }
  if (contest.best == Fit::none) {
    contest.leaders.clear();
    for (const Entry& entry : entries) contest.enter(entry);
  }
  return contest;
}

template <class Entry, class Advice>
const Entry& pick(const std::vector<Entry>& entries, const NameIndex& index, const std::string& name,
                  const std::string& what, const Advice& advice) {
  const Contest<Entry> contest = contest_for(entries, index, name);
  if (contest.best == Fit::none) {
    throw std::invalid_argument("the program has no " + what + " '" + name + "'; it has " + contest.labels() +
                                ". " + advice());
  }
  if (contest.leaders.size() > 1) {
    throw std::invalid_argument("the " + what + " name '" + name +
                                "' is ambiguous; ask for one of: " + contest.labels());
  }
  return *contest.leaders.front();
}

}  // namespace

void index_names(Binary& binary) {
  for (std::size_t i = 0; i < binary.kernels.size(); ++i) {
    add_key(binary.kernel_index, binary.kernels[i].symbol, i);
    add_name(binary.kernel_index, binary.kernels[i].name, i);
    for (const std::string& alias : binary.kernels[i].aliases) add_name(binary.kernel_index, alias, i);
  }
  for (std::size_t i = 0; i < binary.variables.size(); ++i) {
    add_key(binary.variable_index, binary.variables[i].symbol, i);
    add_name(binary.variable_index, binary.variables[i].name, i);
  }
}

const KernelEntry& find_kernel(const Binary& binary, const std::string& name) {
  return pick(binary.kernels, binary.kernel_index, name, "kernel", [&] {
    const std::string example = name.find('<') == std::string::npos ? name + "<float>" : name;
    std::string advice =
        "A template kernel is asked for with its arguments, and a saved program has only the instances that "
        "it was made with, as in instantiate=[\"" +
        example + "\"].";
    if (const std::size_t note = binary.log.find(left_out_note); note != std::string::npos)
      advice += "\n" + binary.log.substr(note);
    return advice;
  });
}

std::optional<std::string> missing_instance(const Binary& binary, const Source& source,
                                            const std::string& name) {
  const std::size_t bracket = name.find('<');
  if (bracket == std::string::npos ||
      contest_for(binary.kernels, binary.kernel_index, name).best != Fit::none)
    return std::nullopt;
  const std::string stem = squeezed(name.substr(0, bracket));
  Scopes scopes{{key_of(stem), {}}};
  find_scopes(source.text, scopes);
  for (const auto& header : source.headers) find_scopes(header.second, scopes);
  const auto& [last_part, found] = *scopes.begin();
  if (found.empty()) return std::nullopt;
  check_instance(name);
  return stem == last_part ? found.front() + name : name;
}

const VariableEntry& find_variable(const Binary& binary, const std::string& name) {
  return pick(binary.variables, binary.variable_index, name, "variable",
              [] { return "A compiler may drop a variable that is static or const."; });
}

bool runs_on(const std::string& target, const std::string& arch) {
  for (const backends::CatalogEntry& entry : backends::catalog) {
    if (entry.has_target(target) && entry.has_target(arch)) return entry.runs_on(target, arch);
  }
  return target == arch;
}

}  // namespace oro::compile
