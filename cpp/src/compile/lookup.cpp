// Picks a kernel or a variable by the name that a user gives, and a binary by a device's architecture.
#include <algorithm>
#include <stdexcept>

#include "catalog.hpp"
#include "compile/compile.hpp"
#include "compile/kernels.hpp"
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

template <class Entry>
const Entry& pick(const std::vector<Entry>& entries, const std::string& name, const std::string& what,
                  const std::string& advice) {
  const Declaration asked = split_declaration(name);
  Fit best = Fit::none;
  std::vector<const Entry*> fitting;  // Every entry, for as long as none fits.
  for (const Entry& entry : entries) {
    const Fit fit = entry.symbol == name ? Fit::symbol : fit_of(asked, entry);
    if (fit > best) fitting.clear();
    best = std::max(best, fit);
    if (fit == best) fitting.push_back(&entry);
  }
  if (best != Fit::none && fitting.size() == 1) return *fitting.front();

  std::vector<std::string> labels;
  labels.reserve(fitting.size());
  for (const Entry* entry : fitting) labels.push_back(label(*entry));
  if (best != Fit::none) {
    throw std::invalid_argument("the " + what + " name '" + name +
                                "' is ambiguous; ask for one of: " + joined(labels, "; "));
  }
  throw std::invalid_argument("the program has no " + what + " '" + name + "'; it has " +
                              (labels.empty() ? "none" : joined(labels, "; ")) + ". " + advice);
}

}  // namespace

const KernelEntry& find_kernel(const Binary& binary, const std::string& name) {
  const std::string example = name.find('<') == std::string::npos ? name + "<float>" : name;
  std::string advice =
      "A template kernel must be named when the program is made, as in instantiate=[\"" + example + "\"].";
  if (const std::size_t note = binary.log.find(left_out_note); note != std::string::npos)
    advice += "\n" + binary.log.substr(note);
  return pick(binary.kernels, name, "kernel", advice);
}

const VariableEntry& find_variable(const Binary& binary, const std::string& name) {
  return pick(binary.variables, name, "variable", "A compiler may drop a variable that is static or const.");
}

bool runs_on(const std::string& target, const std::string& arch) {
  for (const backends::CatalogEntry& entry : backends::catalog) {
    if (starts_with(target, entry.target_prefix) && starts_with(arch, entry.target_prefix))
      return entry.runs_on(target, arch);
  }
  return target == arch;
}

}  // namespace oro::compile
