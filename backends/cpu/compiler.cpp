// Compiles kernel source with the host's C++ compiler, behind the prelude, into a shared object.
#include <elf.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <stdexcept>

#include "base/strings.hpp"
#include "catalog.hpp"
#include "common/fingerprint.hpp"
#include "common/prelude.hpp"
#include "cpu/check/instrumentation.hpp"
#include "cpu/check/settings.hpp"
#include "cpu/image.hpp"
#include "cpu/limits.hpp"
#include "cpu/toolchain.hpp"
#include "cpu/warp_size.hpp"

namespace oro::backends::cpu {
namespace {

/// Part of the fingerprint. Raise it when a change to this file changes the images.
constexpr int recipe_version = 2;
constexpr std::uint64_t kernel_alignment = 512;
constexpr const char* source_file = "source/kernels.cu";

/// The prelude has what device code uses of these, and the real ones would collide with it.
constexpr const char* empty_headers[] = {"math.h", "cmath", "stdio.h", "cstdio"};

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

HiddenNames hidden_names(const CompileRequest& request) {
  return {request.facts.own_names, request.facts.own_functions};
}

/// Includes the prelude with the user's macros out of the way: -DT=float must not reach its templates.
std::string prelude_wrapper(const CompileRequest& request) {
  const CompileOptions& options = request.options;
  std::set<std::string> names;
  for (const auto& define : options.defines) names.insert(macro_of(define.first));
  std::string before, after;
  for (const std::string& name : names) {
    before.append("#pragma push_macro(\"").append(name).append("\")\n#undef ").append(name).append("\n");
    after.append("#pragma pop_macro(\"").append(name).append("\")\n");
  }
  return before + "#include \"orochi_cpu/prelude.h\"\n" + hidden_names(request).ending() +
         nvrtc_macros(options) + after + "#include \"assert.h\"\n";
}

/// A loop for each kernel to inline into, and the table through which the driver finds them.
std::string kernel_table(const CompileRequest& request) {
  std::string trampolines, rows;
  for (std::size_t i = 0; i < request.kernels.size(); ++i) {
    const std::string arguments = "(" + std::to_string(i) + ", " + request.kernels[i] + ")\n";
    trampolines += "OROCHI_CPU_TRAMPOLINE" + arguments;
    rows += "OROCHI_CPU_KERNEL" + arguments;
  }
  for (const std::string& probe : request.probes) rows += "OROCHI_CPU_PROBE(" + probe + ")\n";
  return "\n\n" + line_directive("<kernel table>") + trampolines + "OROCHI_CPU_BEGIN_TABLE\n" + rows +
         "OROCHI_CPU_END_TABLE\n";
}

/// Each `extern __shared__` array is an undefined thread-local symbol. This puts them all on one buffer.
std::string dynamic_shared_assembly(const std::vector<ElfSymbol>& symbols) {
  std::string labels;
  std::set<std::string> seen;
  for (const ElfSymbol& symbol : symbols) {
    if (symbol.defined || symbol.type != STT_TLS || !seen.insert(symbol.name).second) continue;
    labels += ".globl " + symbol.name + "\n.type " + symbol.name + ", %tls_object\n" + symbol.name + ":\n";
  }
  if (labels.empty()) return "";
  return ".section .note.GNU-stack, \"\", %progbits\n.section .tbss, \"awT\", %nobits\n.balign 1024\n" +
         labels + ".zero " +
         std::to_string(limits::shared_bytes_opt_in + (check::is_on() ? check::variable_gap : 0)) + "\n";
}

/// One request's files and commands. A step that fails throws, with the compiler's words in the log.
class Compilation {
 public:
  struct Failed : std::exception {};

  Compilation(const Command& compiler, bool is_clang, const CompileRequest& request, std::string& log)
      : compiler_(compiler), is_clang_(is_clang), request_(request), log_(log) {
    for (const char* name : empty_headers) scratch_.write(std::string("prelude/") + name, "");
    for (const Files* folder : {&portable_prelude(), &cpu_prelude()}) {
      for (const auto& [name, text] : *folder) scratch_.write("prelude/" + name, text);
    }
    if (needs_toolkit(request)) {
      // The host has the standard ones.
      for (const auto& [name, text] : toolkit_headers()) {
        if (name.find_first_of("./") != std::string::npos) scratch_.write("toolkit/" + name, text);
      }
    }
    scratch_.write("prelude/orochi_wrapper.h", prelude_wrapper(request));
    for (const auto& [name, text] : request.headers) scratch_.write("headers/" + name, text);
  }

  std::vector<ElfSymbol> compile(const std::string& text, const Command& step_flags) {
    scratch_.write(source_file, text);
    Command arguments = flags();
    if (check::is_on()) append(arguments, check::compile_flags(is_clang_, scratch_));
    append(arguments, step_flags);
    arguments.insert(arguments.end(), {"-c", "-x", "c++", scratch_.path(source_file)});
    if (check::is_on() && is_clang_) {
      scratch_.write("kernels.ll", check::mended_for_checks(run(arguments, "kernels.ll")));
      arguments = check::intermediate_flags();
      arguments.push_back(scratch_.path("kernels.ll"));
    }
    object_ = run(arguments, "kernels.o");
    auto symbols = read_elf_symbols(object_);
    if (!symbols) throw std::runtime_error(compiler_[0] + " did not make a 64-bit ELF object file");
    return std::move(*symbols);
  }

  /// Exporting only the table gives each load its own variables, and lets it be unloaded.
  std::string link(const std::vector<ElfSymbol>& symbols, const std::vector<std::string>& other_objects) {
    const std::string attach = check::is_on() ? check::attach_symbol + std::string("; ") : "";
    scratch_.write("exports", "{ global: " + attach + table_symbol + "; local: *; };\n");
    Command arguments{"-shared", scratch_.path("kernels.o"),
                      "-Wl,-z,defs,-z,norelro,-z,separate-code,--as-needed,--gc-sections", "-Xlinker",
                      "--version-script=" + scratch_.path("exports")};
    if (check::is_on()) {
      scratch_.write("kernels.o", check::with_gaps(object_));
      run(check::hook_flags(scratch_), "hooks.o");
      arguments.push_back(scratch_.path("hooks.o"));
      append(arguments, check::link_flags());
    }
    if (const std::string assembly = dynamic_shared_assembly(symbols); !assembly.empty()) {
      scratch_.write("shared.s", assembly);
      arguments.push_back(scratch_.path("shared.s"));
    }
    // Functions that nothing calls are dropped, with what they lack, as on a GPU. Variables are the host's to
    // use.
    for (const ElfSymbol& symbol : symbols) {
      if (is_user_variable(symbol) && symbol.binding != STB_LOCAL)
        arguments.push_back("-Wl,-u," + symbol.name);
    }
    for (const std::string& object : other_objects) {
      const std::string name = "linked" + std::to_string(arguments.size()) + ".o";
      scratch_.write(name, check::is_on() ? check::with_gaps(object) : object);
      arguments.push_back(scratch_.path(name));
    }
    const auto& native = request_.options.native;
    arguments.insert(arguments.end(), native.begin(), native.end());
    if (is_clang_) arguments.emplace_back("-Wno-unused-command-line-argument");
    return run(arguments, "kernels.so");
  }

  const std::string& object() const { return object_; }

 private:
  Command flags() const {
    const CompileOptions& options = request_.options;
    Command flags{"-std=c++" + std::to_string(options.standard),
                  "-O" + std::to_string(options.optimization.value_or(2)),
                  "-pipe",
                  "-fPIC",
                  "-fvisibility=hidden",
                  "-ffunction-sections",
                  "-fno-exceptions",
                  "-fno-strict-aliasing",
                  "-fno-math-errno",
                  "-fno-builtin-printf",
                  "-fno-stack-protector",
                  "-fstack-clash-protection",
                  "-U_FORTIFY_SOURCE",
                  "-fdiagnostics-color=never",
                  "-ffile-prefix-map=" + scratch_.path(source_file) + "=" + request_.name,
                  "-ffile-prefix-map=" + scratch_.path("headers/") + "=",
                  "-include",
                  scratch_.path("prelude/orochi_wrapper.h"),
                  "-I" + scratch_.path("headers"),
                  "-I" + scratch_.path("prelude")};
    if (is_clang_) {
      flags.insert(flags.end(), {"-Wno-undefined-internal", "-Wno-pass-failed", "-Wno-c++11-narrowing",
                                 "-Wno-unused-command-line-argument"});
    } else {
      flags.insert(flags.end(), {"-fno-extern-tls-init", "-fno-gnu-unique", "-fno-ipa-icf", "-Wno-psabi",
                                 "-Wno-builtin-declaration-mismatch"});
    }
    // Not -ffast-math: a GPU's fast maths still knows NaN and infinity, and keeps the order of sums.
    if (options.fast_math) flags.insert(flags.end(), {"-freciprocal-math", "-fno-trapping-math"});
    flags.push_back("-DOROCHI_CPU_KERNEL_ALIGNMENT=" + std::to_string(kernel_alignment));
    if (options.line_info) flags.emplace_back("-g1");
    for (std::string& macro : prelude_macros(request_, own_warp_size())) flags.push_back(std::move(macro));
    for (std::string& macro : hidden_names(request_).options()) flags.push_back(std::move(macro));
    for (const auto& [name, value] : options.defines)
      flags.push_back(("-D" + name).append("=").append(value));
    for (const std::string& folder : options.include_dirs) flags.insert(flags.end(), {"-I", folder});
    flags.push_back("-I" + scratch_.path("toolkit"));
    std::copy_if(options.native.begin(), options.native.end(), std::back_inserter(flags),
                 [](const std::string& option) { return !starts_with(option, "-l"); });
    return flags;
  }

  std::string run(const Command& arguments, const std::string& product) {
    Command command = compiler_;
    command.insert(command.end(), arguments.begin(), arguments.end());
    command.insert(command.end(), {"-o", scratch_.path(product)});
    const bool ok = run_in(scratch_, command, product, log_);
    replace_all(log_, scratch_.path(source_file), request_.name);
    replace_all(log_, scratch_.path("headers/"), "");
    replace_all(log_, scratch_.path(""), "");
    if (!ok) throw Failed{};
    return scratch_.read(product);
  }

  const Command& compiler_;
  bool is_clang_;
  const CompileRequest& request_;
  std::string& log_;
  Scratch scratch_;
  std::string object_;
};

class HostCompiler final : public Compiler {
 public:
  explicit HostCompiler(Command command) : command_(std::move(command)) {}
  ~HostCompiler() override { delete banner_.load(); }

  std::string version() const override { return banner().substr(0, banner().find('\n')); }

  std::string fingerprint() const override {
    return identify(command_) + prelude_identity(cpu_prelude()) + std::to_string(recipe_version) +
           (check::is_on() ? " checked" : "");
  }

  int native_warp_size(const std::string&, const CompileOptions&) const override { return own_warp_size(); }

  std::string refusal(const std::string& target, const CompileOptions&) override {
    return target == "cpu" ? ""
                           : "the host compiler builds only for the target 'cpu', not for '" + target + "'";
  }

  CompileResult survey(const CompileRequest& request) override {
    return attempt(request, [&](Compilation& compilation, CompileResult& result) {
      // Naming a template instance is what makes it exist.
      CompileRequest names;
      names.probes = request.kernels;
      const auto symbols = compilation.compile(request.text + kernel_table(names), {"-O0", "-g0"});
      result.kernels = named_kernels(compilation, symbols, request.kernels);
      result.defined = kernels_among(symbols);
    });
  }

  CompileResult build(const CompileRequest& request) override {
    return attempt(request, [&](Compilation& compilation, CompileResult& result) {
      const Command linking = request.linked.empty() ? Command{} : Command{"-DOROCHI_CPU_LINKED"};
      auto symbols = compilation.compile(request.text + kernel_table(request), linking);
      std::vector<std::string> expressions = request.kernels;
      expressions.insert(expressions.end(), request.probes.begin(), request.probes.end());
      const auto names = named_kernels(compilation, symbols, expressions);
      const auto first_probe = names.begin() + static_cast<std::ptrdiff_t>(request.kernels.size());
      result.kernels.assign(names.begin(), first_probe);
      result.probes.assign(first_probe, names.end());
      const SharedVariables shared(symbols);
      for (const std::string& kernel : result.kernels) check_shared_memory(shared, kernel);
      result.defined = kernels_among(symbols);
      std::vector<std::string> objects;
      for (const CompileRequest& other : request.linked) {
        Compilation part(command_, is_clang(), other, result.log);
        for (ElfSymbol& symbol : part.compile(other.text, linking)) {
          if (symbol.binding != STB_LOCAL) symbols.push_back(std::move(symbol));
        }
        objects.push_back(part.object());
      }
      for (const ElfSymbol& symbol : symbols) {
        if (is_user_variable(symbol)) result.variables.push_back({symbol.name, symbol.size});
      }
      result.image = compilation.link(symbols, objects);
    });
  }

 private:
  static std::vector<std::string> kernels_among(const std::vector<ElfSymbol>& symbols) {
    std::vector<std::string> names;
    for (const ElfSymbol& symbol : symbols) {
      if (symbol.type == STT_FUNC && symbol.section_alignment == kernel_alignment &&
          symbol.name.find('.') == std::string::npos)
        names.push_back(symbol.name);
    }
    return names;
  }

  static std::vector<std::string> named_kernels(const Compilation& compilation,
                                                const std::vector<ElfSymbol>& symbols,
                                                const std::vector<std::string>& expressions) {
    std::vector<std::string> names = table_kernels(compilation.object(), symbols);
    names.resize(expressions.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i].empty())
        throw std::runtime_error("'" + expressions[i] + "' is not a kernel that the source defines");
    }
    return names;
  }

  static void check_shared_memory(const SharedVariables& shared, const std::string& kernel) {
    if (const std::size_t bytes = shared.bytes_in(kernel); bytes > limits::shared_bytes) {
      throw std::runtime_error("kernel " + demangled(kernel) + " has " + std::to_string(bytes) +
                               " bytes of static shared memory, and the limit is " +
                               std::to_string(limits::shared_bytes));
    }
  }

  template <class Step>
  CompileResult attempt(const CompileRequest& request, Step step) const {
    CompileResult result;
    try {
      Compilation compilation(command_, is_clang(), request, result.log);
      step(compilation, result);
      result.ok = true;
    } catch (const Compilation::Failed&) {
      result.ok = false;
    } catch (const std::runtime_error& error) {
      result.log += request.name + ": error: " + error.what() + "\n";
    }
    return result;
  }

  bool is_clang() const { return banner().find("clang") != std::string::npos; }

  /// What the compiler says of itself. It takes a process, so it is asked for once and only when needed.
  const std::string& banner() const {
    if (const std::string* known = banner_) return *known;
    // With no lock, since the wait runs the host's signal handlers. Threads that race each ask.
    auto said = std::make_unique<std::string>();
    Command command = command_;
    command.emplace_back("--version");
    try {
      if (!run_in(Scratch(), command, "", *said)) *said = command_[0];
    } catch (const std::runtime_error&) {
      *said = command_[0];
    }
    const std::string* earlier = nullptr;
    return banner_.compare_exchange_strong(earlier, said.get()) ? *said.release() : *earlier;
  }

  Command command_;
  mutable std::atomic<const std::string*> banner_{nullptr};
};

}  // namespace

Opened<Compiler> open_compiler() {
  if (own_warp_size() == 0) return bad_warp_size<Compiler>();
  if (!check::read_settings()) return check::bad_settings<Compiler>();
  Opened<Compiler> opened;
  if (Command command = find_host_compiler(opened.search); !command.empty()) {
    opened.value = std::make_unique<HostCompiler>(std::move(command));
  } else {
    opened.problem = "no host C++ compiler was found";
    opened.remedy = "Install g++ or clang++, or set OROCHI_CXX to the absolute path of one.";
  }
  return opened;
}

bool runs_on(std::string_view target, std::string_view arch) { return target == arch; }

}  // namespace oro::backends::cpu
