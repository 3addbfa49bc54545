// Compiles a source for one target, by way of the disk cache.
#include <algorithm>

#include "base/sha256.hpp"
#include "compile/adapt.hpp"
#include "compile/cache.hpp"
#include "compile/compile.hpp"
#include "compile/facts.hpp"
#include "compile/fields.hpp"
#include "compile/fragments.hpp"
#include "compile/kernels.hpp"
#include "compile/lexer.hpp"
#include "compile/options.hpp"
#include "compile/portability.hpp"
#include "compile/redefinitions.hpp"
#include "compile/signature.hpp"
#include "compile/text.hpp"
#include "orochi_py/errors.hpp"
#include "orochi_py/version.hpp"

namespace oro::compile {
namespace {

/// Whether the request is all that the compiler will read, so that a key can stand for the result.
bool is_self_contained(const backends::CompileRequest& request) {
  const auto& native = request.options.native;
  return !request.facts.may_have_anything && std::none_of(native.begin(), native.end(), suits_this_machine) &&
         std::all_of(request.linked.begin(), request.linked.end(), is_self_contained);
}

backends::CompileRequest request_for(const Source& source, const std::string& target, bool is_for_device) {
  backends::CompileRequest request{target,
                                   source.name,
                                   source.text,
                                   source.headers,
                                   parse_options(source, backend_of(target)),
                                   source.instantiate,
                                   {}};
  request.options.is_for_device = is_for_device;
  find_facts(request);
  request.kernels.clear();
  for (const Source& other : source.link)
    request.linked.emplace_back(request_for(other, target, is_for_device)).options.is_relocatable = true;
  return request;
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
  add(std::to_string(compiler.native_warp_size(target, parse_options(source, backend_of(target)))));
  add(source.written_for);
  for (const Source& other : source.link) add(cache_key(other, compiler, target));
  for (const auto& [backend, options] : source.backend_options) {
    if (backend == backend_of(target)) add(joined(options, "\n"));
  }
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

std::size_t error_count(const std::string& log) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = log.find("error", at)) != std::string::npos; ++at) ++count;
  return count;
}

Binary compile(backends::CompileRequest& request, const Source& source, backends::Compiler& compiler) {
  Adapter adapter;
  const auto prepare = [&](backends::CompileRequest& one) {
    check_nesting(one);
    adapter.adapt(one, &one != &request);
    allow_redefinitions(one);
  };
  prepare(request);
  std::for_each(request.linked.begin(), request.linked.end(), prepare);
  cache::count_compilation();
  // A compiler stops after some errors, so one try may not show every name that is in the way.
  constexpr int most_tries = 4;
  std::optional<CompileError> clearest;
  for (int tries = 1;; ++tries) {
    try {
      return compile_kernels(request, source.instantiate, compiler);
    } catch (const CompileError& error) {
      if (const std::string message = adapter.explain(error.log, request.target); !message.empty())
        fail(request, message);
      bool has_changed = give_way(request, error.log);
      for (backends::CompileRequest& other : request.linked) has_changed |= give_way(other, error.log);
      if (!clearest || error_count(error.log) < error_count(clearest->log)) clearest = error;
      if (!has_changed || tries == most_tries)
        throw CompileError(clearest->what() + advice_on_macros(source, request.target), clearest->log);
    }
  }
}

}  // namespace

Binary build(const Source& source, backends::Compiler& compiler, const std::string& target,
             bool is_for_device) {
  require_one_line(target, "a target");
  backends::CompileRequest request = request_for(source, target, is_for_device);
  const bool uses_cache = is_self_contained(request);
  if (uses_cache) {
    if (auto cached = cache::load(cache_key(source, compiler, target))) return std::move(*cached);
  }
  if (const std::string refusal = compiler.refusal(target, request.options); !refusal.empty()) {
    throw UnsupportedError(compiler.version() + " cannot compile for '" + target + "': " + refusal);
  }
  Binary binary = compile(request, source, compiler);
  // What left a kernel out may pass: a compiler that was killed, or short of memory or disk.
  const bool is_whole = binary.log.find(left_out_note) == std::string::npos;
  // The key is made anew, as a compiler knows its fingerprint best once it has run.
  if (uses_cache && is_whole) cache::store(cache_key(source, compiler, target), binary);
  return binary;
}

}  // namespace oro::compile
