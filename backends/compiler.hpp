// What a back end's compiler provides. It needs no driver and no device, and any thread may call it.
//
// The core compiles in two steps: `survey` finds the kernels that a source defines, and `build` makes
// the image and lowers the name expressions from which the core reads their signatures.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace oro::backends {

/// The options that are spelled once for every back end, and the rest as the user gave them.
struct CompileOptions {
  int standard = 17;
  bool fast_math = false;
  bool line_info = false;
  std::optional<int> optimization;  ///< -O0 to -O3.
  std::optional<int> warp_size;     ///< 32 or 64, if the program asks for one.
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> native;
  bool is_for_device = false;  ///< A device here has the target, so it is real even if the compiler is older.
  int written_for = 0;  ///< 80 for "sm_80": the source is to see the macros that NVRTC gives for that GPU.
  bool is_relocatable = false;  ///< -rdc=true, which only NVRTC is told of.
};

/// What the lexer has seen in a source and its headers, so that the prelude has only what is wanted.
struct SourceFacts {
  std::set<std::string> includes;  ///< But for the source's own headers.
  bool may_have_anything = false;  ///< It includes files that only the compiler can find.
  bool has_half = false, has_bfloat16 = false, has_wide_vectors = false;

  /// For a second try: the prelude and the compiler are to give way as far as NVRTC's would.
  bool gives_way = false;
  std::set<std::string> own_names, own_functions;  ///< What the source may declare for itself.

  bool may_include(const std::string& name) const { return may_have_anything || includes.count(name) != 0; }
};

struct CompileRequest {
  std::string target;
  std::string name;  ///< The file name that errors in `text` show.
  std::string text;  ///< UTF-8. The compiler puts its prelude in front, and keeps the line numbers.
  std::map<std::string, std::string> headers;  ///< By the name that an #include gives: relative, no "..".
  CompileOptions options;
  /// C++ expressions, each the address of a kernel that must be in the image and launchable.
  std::vector<std::string> kernels;
  /// Expressions like those, of kernels that are wanted only for their mangled names.
  std::vector<std::string> probes;
  SourceFacts facts = {};
  std::vector<CompileRequest> linked = {};  ///< For `build`: sources that define what this one only declares.
};

struct Variable {
  std::string symbol;
  std::uint64_t size = 0;
};

/// Code for one target that another tool made.
struct ForeignImage {
  std::string target, image;
  std::map<std::string, std::vector<std::uint32_t>> kernels =
      {};  ///< The sizes of the parameters, by symbol.
  std::vector<Variable> variables = {};
};

struct CompileResult {
  bool ok = false;
  bool crashed = false;  ///< If so, the log does not say what is wrong with the source.
  std::string log;
  /// The symbol of each of the request's `kernels`, as `Driver::find_function` takes it: its mangled
  /// name, or the plain one of an extern "C" kernel.
  std::vector<std::string> kernels;
  std::vector<std::string> probes;   ///< From `build`: the mangled name of each probe.
  std::vector<std::string> defined;  ///< The symbol of every kernel, in any order.
  std::vector<Variable> variables;   ///< From `build`: the __device__ and __constant__ variables.
  std::string image;                 ///< From `build`.
};

/// `text` as a string literal on one line, in which no trigraph forms.
inline std::string string_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || (letter == '?' && literal.back() == '?')) literal += '\\';
    literal += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  return literal + '"';
}

/// The line that makes a compiler report the lines after it as those of the file `name`.
inline std::string line_directive(const std::string& name) {
  return "#line 1 " + string_literal(name) + "\n";
}

/// "F" of "F(a, b)".
inline std::string macro_of(const std::string& define) { return define.substr(0, define.find('(')); }

class Compiler {
 public:
  Compiler() = default;
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  virtual ~Compiler() = default;

  /// This one, or another release that is installed and suits `target` where this one does not.
  virtual Compiler& release_for(const std::string& /*target*/) { return *this; }

  virtual std::string version() const = 0;  ///< For people: "NVRTC 13.0".
  /// Changes whenever the same request could give another image: the compiler's build, our prelude.
  /// Cheap, since a process that only reads the cache asks for it too.
  virtual std::string fingerprint() const = 0;
  /// The lanes that run together on `target`, whatever warps the prelude makes of them. As cheap.
  virtual int native_warp_size(const std::string& target, const CompileOptions& options) const = 0;
  /// Why this compiler cannot build for `target`; empty if it can. Asked before either step.
  virtual std::string refusal(const std::string& target, const CompileOptions& options) = 0;
  /// Both may throw host::Interrupted, so the caller holds no mutex.
  virtual CompileResult survey(const CompileRequest& request) = 0;
  virtual CompileResult build(const CompileRequest& request) = 0;
};

}  // namespace oro::backends
