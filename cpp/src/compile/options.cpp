// Takes NVRTC's and clang's spellings of the common options.
#include "compile/options.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <set>
#include <stdexcept>

#include "catalog.hpp"
#include "compile/fragments.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

using Spellings = std::initializer_list<std::string_view>;

/// The value of options[at], if it is one of `spellings`. The value may be the next option, and then `at`
/// moves.
std::optional<std::string> value_of(const std::vector<std::string>& options, std::size_t& at,
                                    Spellings spellings) {
  const std::string option = trimmed(options[at]);
  for (const std::string_view spelling : spellings) {
    if (!starts_with(option, spelling)) continue;
    std::string rest = option.substr(spelling.size());
    if (rest.empty()) {
      if (++at == options.size()) throw std::invalid_argument("the option " + option + " needs a value");
      return options[at];
    }
    if (rest[0] == '=' || rest[0] == ' ') return trimmed(rest.substr(1));
    if (spelling.size() == 2 || rest[0] == '/') return rest;
  }
  return std::nullopt;
}

/// Whether the next option is for another tool, as in "-Xptxas -O1", and so is none of ours.
bool passes_on_next(const std::vector<std::string>& options, std::size_t at) {
  const std::string option = trimmed(options[at]);
  const bool names_a_tool = starts_with(option, "-X") && option.find_first_of("= ") == std::string::npos;
  return at + 1 < options.size() && (names_a_tool || option == "--ptxas-options");
}

int standard_named(const std::string& name) {
  for (const int year : {11, 14, 17, 20, 23}) {
    if (name == "c++" + std::to_string(year)) return year;
  }
  throw std::invalid_argument("unknown C++ standard '" + name + "': use c++11, c++14, c++17, c++20 or c++23");
}

/// Also in the form with parameters.
void forget_define(std::map<std::string, std::string>& defines, const std::string& macro) {
  defines.erase(macro);
  defines.erase(defines.lower_bound(macro + "("), defines.lower_bound(macro + ")"));
}

int number_of_gpu(const std::string& written_for) {
  if (written_for.empty()) return 0;
  const std::size_t end = written_for.find_first_not_of("0123456789", 3);
  const std::string digits = starts_with(written_for, "sm_") ? written_for.substr(3, end - 3) : "";
  const std::string suffix = end == std::string::npos ? "" : written_for.substr(end);
  if (digits.size() < 2 || digits.size() > 3 || digits[0] == '0' || !is_any(suffix, {"", "a", "f"}))
    throw std::invalid_argument("written_for names an NVIDIA GPU, as in 'sm_80', not '" +
                                to_utf8(written_for) + "'");
  return std::stoi(digits);
}

}  // namespace

std::string_view backend_of(const std::string& target) {
  for (const backends::CatalogEntry& entry : backends::catalog) {
    if (entry.has_target(target)) return entry.name;
  }
  return {};
}

void move_include_options(Source& source) {
  std::vector<std::string> others;
  for (std::size_t at = 0; at < source.options.size(); ++at) {
    if (auto folder = value_of(source.options, at, {"-I", "--include-path", "-isystem"})) {
      source.include_dirs.push_back(std::move(*folder));
    } else {
      if (passes_on_next(source.options, at)) others.push_back(source.options[at++]);
      others.push_back(source.options[at]);
    }
  }
  source.options = std::move(others);
}

backends::CompileOptions parse_options(const Source& source, std::string_view backend) {
  std::vector<std::string> options = source.options;
  for (const auto& [name, own] : source.backend_options) {
    const auto has_name = [&key = name](const backends::CatalogEntry& entry) { return entry.name == key; };
    if (std::none_of(backends::catalog.begin(), backends::catalog.end(), has_name))
      throw std::invalid_argument("backend_options has the key '" + to_utf8(name) +
                                  "', and takes only cuda, hip and cpu");
    if (name == backend) options.insert(options.end(), own.begin(), own.end());
  }
  backends::CompileOptions parsed;
  parsed.include_dirs = source.include_dirs;
  parsed.warp_size = source.warp_size;
  parsed.written_for = number_of_gpu(source.written_for);
  parsed.is_relocatable = !source.link.empty();
  if (source.warp_size && *source.warp_size != 32 && *source.warp_size != 64)
    throw std::invalid_argument("warp_size must be 32 or 64, not " + std::to_string(*source.warp_size));
  for (const std::string& option : options) require_one_line(option, "an option");
  std::set<std::string> undefined;
  const auto define = [&](const std::string& name, const std::string& value) {
    check_define(name, value);
    undefined.erase(backends::macro_of(name));
    forget_define(parsed.defines, backends::macro_of(name));
    parsed.defines[name] = value;
  };
  for (std::size_t at = 0; at < options.size(); ++at) {
    const std::string option = trimmed(options[at]);
    if (is_any(option, {"--use_fast_math", "-use_fast_math", "-ffast-math", "--fast-math"})) {
      parsed.fast_math = true;
    } else if (is_any(option, {"-lineinfo", "--line-info", "--generate-line-info"})) {
      parsed.line_info = true;
    } else if (is_any(option, {"-rdc=true", "--relocatable-device-code=true", "-dc", "--device-c"})) {
      parsed.is_relocatable = true;
    } else if (is_any(option, {"-O0", "-O1", "-O2", "-O3"})) {
      parsed.optimization = option[2] - '0';
    } else if (const auto standard = value_of(options, at, {"-std", "--std"})) {
      parsed.standard = standard_named(*standard);
    } else if (const auto text = value_of(options, at, {"-D", "--define-macro"})) {
      const std::size_t equals = text->find('=');
      define(text->substr(0, equals), equals == std::string::npos ? "1" : text->substr(equals + 1));
    } else if (const auto macro = value_of(options, at, {"-U", "--undefine-macro"})) {
      check_undefine(*macro);
      forget_define(parsed.defines, *macro);
      undefined.insert(*macro);
    } else if (!option.empty()) {
      parsed.native.push_back(option);
      if (passes_on_next(options, at)) parsed.native.push_back(trimmed(options[++at]));
    }
  }
  for (const auto& [name, value] : source.defines) define(name, value);
  for (const std::string& macro : undefined)
    parsed.native.push_back("-U" + macro);  // It may be the compiler's.
  return parsed;
}

bool reads_files(const std::string& option) {
  const Spellings prefixes{"@",     "-i",   "-I", "--include", "--pre-include", "--imacros", "--options-file",
                           "-optf", "-Wp,", "-l", "-L"};
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return starts_with(option, prefix); }) ||
         option.find('/') != std::string::npos;
}

bool suits_this_machine(const std::string& option) { return option.find("=native") != std::string::npos; }

}  // namespace oro::compile
