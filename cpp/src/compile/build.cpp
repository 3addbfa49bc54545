// Compiles a source for one target, by way of the disk cache.
#include <algorithm>

#include "base/sha256.hpp"
#include "compile/cache.hpp"
#include "compile/compile.hpp"
#include "compile/fields.hpp"
#include "compile/fragments.hpp"
#include "compile/kernels.hpp"
#include "compile/lexer.hpp"
#include "compile/options.hpp"
#include "compile/redefinitions.hpp"
#include "compile/signature.hpp"
#include "compile/text.hpp"
#include "orochi_py/errors.hpp"
#include "orochi_py/version.hpp"

namespace oro::compile {
namespace {

bool has_unseen_includes(const std::string& text) {
  const Includes includes = find_includes(text);
  return includes.has_computed ||
         std::any_of(includes.named.begin(), includes.named.end(),
                     [](const Include& include) { return starts_with(include.name, "/"); });
}

/// Whether the request is all that the compiler will read, so that a key can stand for the result.
bool is_self_contained(const backends::CompileRequest& request) {
  const backends::CompileOptions& options = request.options;
  return options.include_dirs.empty() &&
         std::none_of(options.native.begin(), options.native.end(), reads_files) &&
         std::none_of(options.native.begin(), options.native.end(), suits_this_machine) &&
         !has_unseen_includes(request.text) &&
         std::none_of(request.headers.begin(), request.headers.end(),
                      [](const auto& header) { return has_unseen_includes(header.second); });
}

/// Far above what clang takes, which is 256. Beyond it the other compilers take minutes, or all their stack.
void check_nesting(const backends::CompileRequest& request) {
  constexpr std::size_t most = 4096;
  const auto check = [&](const std::string& text, const std::string& name) {
    const std::string_view bracket = bracket_deeper_than(text, most);
    if (bracket.empty()) return;
    fail(request, place_of(bracket, text, name).text() + ": error: brackets nest more than " +
                      std::to_string(most) + " deep, which is the limit");
  };
  check(request.text, request.name);
  for (const auto& [name, text] : request.headers) check(text, name);
  for (const auto& [name, value] : request.options.defines) check(value, "<the define " + name + ">");
}

std::string cache_key(const Source& source, const backends::Compiler& compiler, const std::string& target) {
  std::string all;
  const auto add = [&all](std::string_view field) {
    all.append(std::to_string(field.size())).append(":").append(field);
  };
  for (const std::string& field : {std::string(OROCHI_VERSION), compiler.fingerprint(), target, source.name})
    add(field);
  add(std::to_string(source.warp_size.value_or(0)));
  add(std::to_string(compiler.native_warp_size(target, parse_options(source))));
  add(probe_text());
  add(field_probe_text());
  add(source.text);
  for (const auto* list : {&source.options, &source.instantiate}) {
    all += '|';
    for (const std::string& item : *list) add(item);
  }
  for (const auto* map : {&source.defines, &source.headers}) {
    all += '|';
    for (const auto& [name, value] : *map) {
      add(name);
      add(value);
    }
  }
  return to_hex(sha256(all));
}

}  // namespace

Binary build(const Source& source, backends::Compiler& compiler, const std::string& target,
             bool is_for_device) {
  require_one_line(target, "a target");
  backends::CompileRequest request{target, source.name, source.text, source.headers, parse_options(source),
                                   {},     {}};
  request.options.is_for_device = is_for_device;
  const bool uses_cache = is_self_contained(request);
  if (uses_cache) {
    if (auto cached = cache::load(cache_key(source, compiler, target))) return std::move(*cached);
  }
  if (const std::string refusal = compiler.refusal(target, request.options); !refusal.empty()) {
    throw UnsupportedError(compiler.version() + " cannot compile for '" + target + "': " + refusal);
  }
  check_nesting(request);
  allow_redefinitions(request);
  cache::count_compilation();
  Binary binary = compile_kernels(request, source.instantiate, compiler);
  // What left a kernel out may pass: a compiler that was killed, or short of memory or disk.
  const bool is_whole = binary.log.find(left_out_note) == std::string::npos;
  // The key is made anew, as a compiler knows its fingerprint best once it has run.
  if (uses_cache && is_whole) cache::store(cache_key(source, compiler, target), binary);
  return binary;
}

}  // namespace oro::compile
