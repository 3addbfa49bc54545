// Makes a source self-contained: every header that it can reach becomes one of its own `headers`.
//
// Each directive is rewritten to `#include <unique name>`, so that all compilers resolve it alike, and each
// header begins with a #line, so that errors still show the user's own names.
#include <algorithm>
#include <deque>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "catalog.hpp"
#include "compile/compile.hpp"
#include "compile/fragments.hpp"
#include "compile/lexer.hpp"
#include "compile/options.hpp"
#include "compile/text.hpp"
#include "orochi_py/interrupt.hpp"

namespace oro::compile {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_headers = 20000;

std::string header_key(const std::string& name) {
  require_one_line(name, "a header's name");
  const fs::path path = fs::path(name).lexically_normal();
  if (path.is_absolute() || !path.has_filename() || path == "." || *path.begin() == ".." ||
      name.find_first_of("\"<>") != std::string::npos) {
    throw std::invalid_argument(
        "'" + name + "' cannot be a header's name: it must be a relative path that stays below its folder");
  }
  return path;
}

class Gatherer {
 public:
  Gatherer(const Source& source, bool reads_disk)
      : given_(source), result_(source), reads_disk_(reads_disk) {}

  /// Nothing if only the compiler can tell which files are included.
  std::optional<Source> run() {
    result_.text = rewritten(given_.text, {});
    for (auto& [name, text] : result_.headers) {
      if (!starts_with(text, "#line 1 \"")) text.insert(0, backends::line_directive(name));
      text = rewritten(text, fs::path(name).parent_path());
    }
    for (; !unread_.empty(); unread_.pop_front()) {
      const auto& [name, path] = unread_.front();
      result_.headers[name] = rewritten(contents(path), path.parent_path());
    }
    if (!reads_disk_) return std::move(result_);
    if (has_computed_) return std::nullopt;
    result_.include_dirs.clear();
    return std::move(result_);
  }

 private:
  /// The include may be under a false #if, so a file that cannot be read is an error only when it is reached.
  static std::string contents(const fs::path& path) {
    const std::string line = backends::line_directive(to_utf8(path.lexically_normal().string()));
    try {
      return line + read_source_file(path) + "\n";
    } catch (const host::Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      return line + "#error cannot read " + backends::string_literal(to_utf8(error.what())) + "\n";
    }
  }

  /// `folder` is where the text lies: absolute on disk, relative among the given headers.
  std::string rewritten(const std::string& text, const fs::path& folder) {
    require_source_size(size_ += text.size(), given_.name + " with its headers");
    if (++files_ > most_headers + 1) {
      throw std::invalid_argument(given_.name + " has more than " + std::to_string(most_headers) +
                                  " headers, which is the limit");
    }
    const Includes includes = find_includes(text);
    has_computed_ |= includes.has_computed;
    std::string result;
    std::size_t copied = 0;
    for (const Include& include : includes.named) {
      const auto name = resolve(include, folder);
      if (!name) continue;  // The prelude's, the compiler's, or an error for the compiler to report.
      result.append(text, copied, include.offset - copied).append("<").append(*name).append(">");
      copied = include.offset + include.name.size() + 2;
    }
    return result.append(text, copied);
  }

  std::optional<std::string> resolve(const Include& include, const fs::path& folder) {
    if (include.is_quoted) {
      if (auto name = look_up(folder / include.name)) return name;
    }
    if (auto name = look_up(include.name)) return name;
    for (const std::string& root : given_.include_dirs) {
      if (auto name = look_up(fs::path(root) / include.name)) return name;
    }
    return std::nullopt;
  }

  std::optional<std::string> look_up(const fs::path& path) {
    if (path.is_relative()) {
      const auto given = given_.headers.find(path.lexically_normal());
      return given == given_.headers.end() ? std::nullopt : std::optional(given->first);
    }
    std::error_code error;
    if (!reads_disk_ || !fs::is_regular_file(path, error)) return std::nullopt;
    const fs::path real = fs::canonical(path, error);
    const auto [known, is_new] = names_.try_emplace(error ? path : real);
    if (is_new) {
      known->second = new_name(path.filename());
      unread_.emplace_back(known->second, path);
    }
    return known->second;
  }

  std::string new_name(std::string file) {
    std::replace_if(
        file.begin(), file.end(), [](char letter) { return !is_word_letter(letter) && letter != '.'; }, '_');
    for (;;) {
      std::string name = "orochi_files/" + std::to_string(count_++) + "/" + file;
      if (given_.headers.count(name) == 0) return name;
    }
  }

  const Source& given_;
  Source result_;
  bool reads_disk_;
  bool has_computed_ = false;
  std::size_t count_ = 0;
  std::size_t files_ = 0, size_ = 0;       ///< Of the texts so far.
  std::map<fs::path, std::string> names_;  ///< By real path, so that #pragma once sees one file.
  std::deque<std::pair<std::string, fs::path>> unread_;
};

bool is_same(const Source& a, const Source& b) {
  const auto parts = [](const Source& s) {
    return std::tie(s.text, s.headers, s.options, s.defines, s.backend_options);
  };
  return parts(a) == parts(b);
}

/// Each source is linked once, however many others link it. All have the same warps.
void flatten_links(Source& source) {
  std::vector<Source> all;
  const auto add = [&](Source other) {
    if (other.warp_size && source.warp_size && other.warp_size != source.warp_size)
      throw std::invalid_argument(source.name + " and " + other.name +
                                  " cannot be linked: they ask for different warp sizes");
    if (other.warp_size) source.warp_size = other.warp_size;
    if (std::none_of(all.begin(), all.end(), [&](const Source& known) { return is_same(known, other); }))
      all.push_back(std::move(other));
  };
  for (Source& given : source.link) {
    Source other = gather(std::move(given));
    for (Source& further : std::exchange(other.link, {})) add(std::move(further));
    add(std::move(other));
  }
  for (Source& other : all) other.warp_size = source.warp_size;
  source.link = std::move(all);
}

}  // namespace

Source gather(Source source) {
  if (source.name.find('\0') != std::string::npos)
    throw std::invalid_argument("a program's name cannot hold a NUL byte");
  source.name = to_utf8(source.name);
  source.text = clean_text(source.text, source.name);

  std::map<std::string, std::string> headers;
  for (const auto& [name, text] : source.headers) {
    if (!headers.emplace(header_key(name), clean_text(text, name)).second) {
      throw std::invalid_argument("two headers have the name '" + header_key(name) + "'");
    }
  }
  source.headers = std::move(headers);

  move_include_options(source);
  for (std::string& folder : source.include_dirs) {
    require_one_line(folder, "an include folder");
    folder = fs::absolute(folder.empty() ? "." : folder);
  }
  for (const backends::CatalogEntry& entry : backends::catalog) parse_options(source, entry.name);
  if (!source.written_for.empty() && !source.warp_size) source.warp_size = 32;
  flatten_links(source);
  for (std::string& name : source.instantiate) {
    name = trimmed(name);
    check_instance(name);
  }

  if (auto whole = Gatherer(source, true).run()) return std::move(*whole);
  return Gatherer(source, false).run().value_or(source);
}

}  // namespace oro::compile
