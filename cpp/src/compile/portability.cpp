// Looks at the tokens of the source, its defines and the headers that it reaches.
#include "compile/portability.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <utility>

#include "compile/lexer.hpp"
#include "compile/options.hpp"
#include "compile/text.hpp"

namespace oro::compile {
namespace {

bool is_warp_operation(std::string_view word) {
  constexpr std::array of_headers{"WarpReduce", "WarpScan",     "WarpLoad",
                                  "WarpStore",  "WarpExchange", "mma_sync"};
  if (std::find(of_headers.begin(), of_headers.end(), word) != of_headers.end()) return true;
  if (!starts_with(word, "__")) return false;
  word.remove_prefix(2);
  if (ends_with(word, "_sync")) word.remove_suffix(5);
  constexpr std::array names{"shfl",        "shfl_up",     "shfl_down",   "shfl_xor",   "ballot",
                             "any",         "all",         "uni",         "match_any",  "match_all",
                             "reduce_add",  "reduce_min",  "reduce_max",  "reduce_and", "reduce_or",
                             "reduce_xor",  "activemask",  "syncwarp",    "lane_id",    "lanemask_lt",
                             "lanemask_le", "lanemask_eq", "lanemask_ge", "lanemask_gt"};
  return std::find(names.begin(), names.end(), word) != names.end();
}

struct WarpUse {
  std::string first;  ///< "__shfl_sync at k.cu:12".
  bool allows_for_64 = false;

  /// `place(word)` says where a word of `text` is.
  template <class Place>
  void read(std::string_view text, const Place& place) {
    Lexer lexer(text);
    std::string_view last_word;
    for (std::string_view token; !(token = lexer.next()).empty();) {
      if (first.empty() && is_warp_operation(token)) first = std::string(token) + place(token);
      // A bare lane_mask is a common name for a variable of 32 bits.
      allows_for_64 |= token == "OROCHI_WARP_SIZE" || (token == "lane_mask" && last_word == "orochi");
      if (token != ":" && token != "\n") last_word = token;
    }
  }
};

WarpUse warp_use(const Source& source, const backends::CompileOptions& options) {
  WarpUse use;
  std::deque<std::pair<std::string, std::string_view>> unread{{source.name, source.text}};
  std::set<std::string> reached;
  const auto reach = [&](const std::string& name) {
    const auto header = source.headers.find(name);
    if (header != source.headers.end() && reached.insert(name).second) unread.emplace_back(*header);
  };
  bool has_computed = false;
  for (; !unread.empty(); unread.pop_front()) {
    const auto& file = unread.front();
    use.read(file.second,
             [&](std::string_view word) { return " at " + place_of(word, file.second, file.first).text(); });
    const Includes includes = find_includes(file.second);
    for (const Include& include : includes.named) reach(include.name);
    if (includes.has_computed && !std::exchange(has_computed, true)) {
      for (const auto& header : source.headers) reach(header.first);
    }
  }
  for (const auto& define : options.defines)
    use.read(define.second, [&](std::string_view) { return " in the define " + define.first; });
  return use;
}

}  // namespace

std::string portability_warning(const Source& source, const backends::Compiler& compiler,
                                const std::string& target) {
  const backends::CompileOptions options = parse_options(source, backend_of(target));
  if (options.warp_size || compiler.native_warp_size(target, options) != 64) return "";
  const WarpUse use = warp_use(source, options);
  if (use.first.empty() || use.allows_for_64) return "";
  return source.name + " uses warp operations (" + use.first + "), and warps have 64 lanes on " + target +
         ". If it was written for NVIDIA's 32, its results may be wrong: pass warp_size=32 (--warp-size 32 "
         "to "
         "`orochi-py build`). If it is meant for 64, pass warp_size=64; to serve both, write it with "
         "OROCHI_WARP_SIZE and orochi::lane_mask.";
}

std::string advice_on_macros(const Source& source, const std::string& target) {
  if (!source.written_for.empty() || backend_of(target) == "cuda") return "";
  std::string_view found;
  const auto look_in = [&](std::string_view text) {
    Lexer lexer(text);
    for (std::string_view token; found.empty() && !(token = lexer.next()).empty();) {
      if (starts_with(token, "__CUDA_ARCH") || starts_with(token, "__CUDACC") || token == "CUDA_VERSION" ||
          token == "CUDART_VERSION")
        found = token;
    }
  };
  look_in(source.text);
  for (const auto& header : source.headers) look_in(header.second);
  if (found.empty()) return "";
  return "\nThe source tests " + std::string(found) + ", which is not defined for " + target +
         ". If it was written for NVIDIA, pass written_for=\"sm_80\" or the like (--written-for to "
         "`orochi-py build`).";
}

}  // namespace oro::compile
