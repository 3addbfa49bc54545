// How hiprtc differs: it crashes on what it does not know, so targets and options are checked first.
#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

#include "base/strings.hpp"
#include "common/fingerprint.hpp"
#include "common/rtc.hpp"
#include "common/scratch.hpp"
#include "hip/images.hpp"
#include "hip/rocm.hpp"

namespace oro::backends::hip {
namespace {

namespace fs = std::filesystem;

/// The library in which the compiler proper lives.
constexpr std::array comgr_names{"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"};

/// hiprtc 7 makes version 6, which ROCm before 6.3 cannot load.
constexpr const char* code_object_option = "-mcode-object-version=5";

rtc::Vendor vendor() {
#define OROCHI_SHARED_NAME(ours, nvrtc, hiprtc, ...) #hiprtc,
  return {"hiprtc",
          rocm_library("OROCHI_HIPRTC_LIBRARY", "libhiprtc.so"),
          {OROCHI_RTC_FUNCTIONS(OROCHI_SHARED_NAME)},
          hip_prelude(),
          "Install ROCm 6 or later, or torch for ROCm, or set OROCHI_HIPRTC_LIBRARY."};
}

/// What hiprtc adds to the options of every compilation.
std::string appended_options() { return environment("HIPRTC_COMPILE_OPTIONS_APPEND"); }

/// What comgr knows of architectures, so that no list of ours goes stale.
class Architectures {
 public:
  explicit Architectures(const Library& comgr) {
#define OROCHI_FIND(name, ...)                                        \
  name = reinterpret_cast<rtc::signature::name>(comgr.symbol(#name)); \
  if (!(name)) return;
    OROCHI_COMGR_FUNCTIONS(OROCHI_FIND)
    std::size_t count = 0;
    if (amd_comgr_get_isa_count(&count) != 0) return;
    for (std::size_t i = 0; i < count; ++i) {
      const char* isa = nullptr;
      if (amd_comgr_get_isa_name(i, &isa) != 0 || !isa) continue;
      // No device is a "gfx9-generic", and LLVM ends the process on one unless it is given more options.
      const std::string name = isa;
      if (starts_with(name, triple) && name.find("generic") == std::string::npos)
        processors_.insert(name.substr(triple.size()));
    }
  }

  std::string refusal(const std::string& target) const {
    if (processors_.empty()) return "its library libamd_comgr lists no architecture";
    const std::string processor = target.substr(0, target.find(':'));
    if (processors_.count(processor) == 0) return rtc::knows_only({processors_.begin(), processors_.end()});
    if (!are_features(target.substr(processor.size())))
      return "only :sramecc and :xnack, with + or -, may follow the name";
    rtc::Metadata metadata{};
    if (amd_comgr_get_isa_metadata((std::string(triple) + target).c_str(), &metadata) != 0)
      return processor + " lacks that feature";
    amd_comgr_destroy_metadata(metadata);
    return "";
  }

 private:
  static constexpr std::string_view triple = "amdgcn-amd-amdhsa--";

  static bool are_features(const std::string& text) {
    for (const std::string ecc : {"", ":sramecc+", ":sramecc-"}) {
      for (const std::string replay : {"", ":xnack+", ":xnack-"}) {
        if (text == ecc + replay || text == replay + ecc) return true;
      }
    }
    return false;
  }

#define OROCHI_MEMBER(name, ...) rtc::signature::name name = nullptr;
  OROCHI_COMGR_FUNCTIONS(OROCHI_MEMBER)
  std::set<std::string> processors_;
};

/// Why an option must not reach hiprtc; empty if it may.
std::string objection_to(const std::string& option) {
  for (const char* part : {"-arch", "-march", "-mcpu", "-target", "-triple"}) {
    if (option.find(part) != std::string::npos) return "the target is the architecture";
  }
  if (starts_with(option, "@")) return "options in a file cannot be checked";
  if (option.find("-mllvm") != std::string::npos) return "LLVM ends the process on an option that it lacks";
  return "";
}

/// The options that the user gives hiprtc, in the order in which it reads them.
std::vector<std::string> users_options(const CompileOptions& options) {
  std::vector<std::string> all = options.native;
  std::istringstream appended(appended_options());
  for (std::string option; appended >> option;) all.push_back(option);
  return all;
}

/// hiprtc edits the text of a name expression, which breaks casts, and it fails on two equal ones. So each
/// is given a plain name of its own.
void name_plainly(std::vector<std::string>& expressions, const std::string& stem, std::string& text) {
  text += line_directive("<" + stem + "s>");
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    const std::string name = "orochi_" + stem + "_" + std::to_string(i);
    text.append("static constexpr auto& ").append(name).append(" = *(").append(expressions[i]).append(");\n");
    expressions[i] = "&" + name;
  }
}

/// hiprtc's own declarations come before every source. Those that would be in the way are hidden, and the
/// prelude has CUDA's in their place.
rtc::Job job_for(const CompileRequest& request) {
  const SourceFacts& facts = request.facts;
  HiddenNames hidden{facts.own_names, facts.own_functions};
  std::set<std::string> replaced;
  for (const std::string stem : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                                 "longlong", "ulonglong", "float", "double"}) {
    const bool is_wide = stem.find("long") != std::string::npos || stem == "double";
    for (const char lanes : {'1', '2', '3', '4'}) {
      if (facts.gives_way || (is_wide && lanes == '4' && facts.has_wide_vectors))
        replaced.insert({stem + lanes, "make_" + stem + lanes});
    }
  }
  if (facts.gives_way)
    replaced.insert({"__half", "__half2", "half", "half2", "__half_raw", "__half2_raw", "__float2half",
                     "__short_as_half", "__ushort_as_half", "__bfloat1622float2", "std", "dim3", "threadIdx",
                     "blockIdx", "blockDim", "gridDim"});
  for (const std::string& name : facts.includes) {
    if (starts_with(name, "cooperative_groups")) replaced.insert("cooperative_groups");
    if (toolkit_headers().count(name) != 0 && name.find_first_of("./") == std::string::npos)
      replaced.insert("std");
  }
  std::string after_prelude = nvrtc_macros(request.options);
  if (facts.gives_way) after_prelude += "#pragma clang force_cuda_host_device begin\n";
  rtc::Job job = rtc::make_job(request, hip_prelude(), hidden, after_prelude);
  if (facts.gives_way) job.text += "#pragma clang force_cuda_host_device end\n";
  const HiddenNames hips{replaced, {}};
  for (std::string& option : hips.options()) job.options.push_back(std::move(option));
  for (const std::string& name : facts.own_names) {
    if (replaced.count(name) != 0)
      job.text.insert(0, ("#define " + name).append(" orochi_unused_").append(name).append("\n"));
  }
  job.text.insert(0, hips.ending());
  if (facts.has_wide_vectors) job.options.emplace_back("-DOROCHI_WIDE_VECTORS");
  if (needs_toolkit(request)) job.headers.insert(toolkit_headers().begin(), toolkit_headers().end());
  return job;
}

class Hiprtc final : public rtc::RtcCompiler {
 public:
  Hiprtc() : RtcCompiler(vendor()) {}

  std::string fingerprint() const override {
    std::string text = RtcCompiler::fingerprint() + code_object_option + appended_options();
    for (const char* name : comgr_names) text += file_identity(fs::path(path()).parent_path() / name);
    return text;
  }

  /// From gfx10 on a processor has both sizes, and the last option about them decides.
  int native_warp_size(const std::string& target, const CompileOptions& options) const override {
    if (!starts_with(target, "gfx1")) return 64;
    int size = options.warp_size.value_or(32);
    for (const std::string& option : users_options(options)) {
      if (option == "-mwavefrontsize64") size = 64;
      if (option == "-mno-wavefrontsize64") size = 32;
    }
    return size;
  }

  std::string refusal(const std::string& target, const CompileOptions& options) override {
    if (options.warp_size > native_warp_size(target, options))
      return "the option -mno-wavefrontsize64 contradicts warp_size=64";
    return Architectures(loaded_to_compile().companion).refusal(target);
  }

  CompileResult survey(const CompileRequest& request) override {
    CompileResult result = compile(request, Output::quick_image);
    result.defined = kernels_among(rtc::symbols_of(result));
    result.image.clear();
    return result;
  }

  CompileResult build(const CompileRequest& request) override {
    CompileResult result = compile(request, Output::image);
    const std::vector<ElfSymbol> symbols = rtc::symbols_of(result);
    result.defined = kernels_among(symbols);
    result.variables = variables_among(symbols);
    return result;
  }

 private:
  enum class Output : std::uint8_t { quick_image, image, bitcode };

  /// From the file's name, as hiprtcVersion gives 9.0 in every release.
  std::string release(const rtc::Loaded& loaded) const override {
    std::error_code error;
    const std::string name = fs::canonical(loaded.library.path(), error).filename();
    const std::size_t start = name.find(".so.");
    return start == std::string::npos ? "(release unknown)"
                                      : name.substr(start + 4, name.find('-', start) - start - 4);
  }

  /// 0 if it is not known.
  long major_release(const rtc::Loaded& loaded) const {
    return std::strtol(release(loaded).c_str(), nullptr, 10);
  }

  std::string prepare(rtc::Loaded& loaded) const override {
    const long major = major_release(loaded);
    if (major > 0 && major < 6) return "it is too old: release " + release(loaded) + ", and 6 is needed";
    loaded.companion = load_comgr(loaded.library);
    return loaded.companion ? "" : "its library libamd_comgr is missing, or does not load";
  }

  CompileResult compile(const CompileRequest& request, Output output) {
    const bool quickly = output == Output::quick_image;
    const CompileOptions& wanted = request.options;
    for (const std::string& option : users_options(wanted)) {
      const std::string reason = objection_to(option);
      if (!reason.empty()) {
        return rtc::failure(
            std::string("error: the option ").append(option).append(" is not allowed: ").append(reason));
      }
    }

    rtc::Job job = job_for(request);
    name_plainly(job.kernels, "kernel", job.text);
    name_plainly(job.probes, "probe", job.text);
    auto& options = job.options;
    options.push_back("--offload-arch=" + request.target);
    options.emplace_back(code_object_option);
    const int lanes = native_warp_size(request.target, wanted);
    for (std::string& macro : prelude_macros(request, lanes)) options.push_back(std::move(macro));
    if (wanted.warp_size == 64) options.emplace_back("-mwavefrontsize64");
    options.push_back("-O" + std::to_string(wanted.optimization.value_or(3)));
    if (quickly) options.emplace_back("-O1");
    if (wanted.fast_math) options.emplace_back("-ffast-math");
    if (wanted.line_info) options.emplace_back("-gline-tables-only");
    options.insert(options.end(), wanted.native.begin(), wanted.native.end());
    if (output == Output::bitcode) {
      options.emplace_back("-fgpu-rdc");
      job.wants_intermediate = true;
      return run(std::move(job));
    }
    // hiprtc's own linker asks a device for the architecture, so clang is given the other sources' bitcode.
    std::optional<Scratch> scratch;
    for (const CompileRequest& other : request.linked) {
      CompileResult part = compile(other, Output::bitcode);
      if (!part.ok) return part;
      const std::string name = std::to_string(options.size()) + ".bc";
      (scratch ? *scratch : scratch.emplace()).write(name, part.image);
      options.insert(options.end(), {"-Xclang", "-mlink-bitcode-file", "-Xclang", scratch->path(name)});
    }
    CompileResult result = run(job);
    return quickly || !loses_dynamic_shared_memory(result) ? result : compile_round_the_loss(std::move(job));
  }

  /// Before ROCm 7, a function that is not inlined finds `extern __shared__` memory through a table, at an
  /// index that its optimized kernel never gives it (llvm/llvm-project#107092).
  bool loses_dynamic_shared_memory(CompileResult& result) {
    if (major_release(loaded()) >= 7) return false;
    const std::vector<ElfSymbol> symbols = rtc::symbols_of(result);
    return std::any_of(symbols.begin(), symbols.end(), [](const ElfSymbol& symbol) {
      return symbol.name == "llvm.amdgcn.dynlds.offset.table";
    });
  }

  /// Has such functions inlined. One that is left may be recursive, and then only unoptimized code is right.
  CompileResult compile_round_the_loss(rtc::Job job) {
    rtc::Job inlining = job;
    inlining.options.insert(inlining.options.end(), {"-mllvm", "-amdgpu-enable-lower-module-lds=false"});
    CompileResult result = run(std::move(inlining));
    const std::vector<ElfSymbol> symbols = rtc::symbols_of(result);
    const auto is_function = [](const ElfSymbol& symbol) {
      return symbol.type == STT_FUNC && !starts_with(symbol.name, "__");
    };
    const auto functions =
        static_cast<std::size_t>(std::count_if(symbols.begin(), symbols.end(), is_function));
    if (result.ok && functions <= kernels_among(symbols).size()) return result;
    job.options.emplace_back("-O0");
    return run(std::move(job));
  }
};

}  // namespace

Opened<Compiler> open_compiler() { return rtc::RtcCompiler::open(std::make_unique<Hiprtc>()); }

// "gfx90a:xnack-" needs that processor, in any mode but the opposite one.
bool runs_on(std::string_view target, std::string_view arch) {
  const std::size_t first = target.find(':');
  if (target.substr(0, first) != arch.substr(0, arch.find(':'))) return false;
  for (std::size_t at = first; at != std::string_view::npos;) {
    const std::size_t next = target.find(':', at + 1);
    std::string opposite(target.substr(at, next - at));
    opposite.back() = opposite.back() == '+' ? '-' : '+';
    if (arch.find(opposite) != std::string_view::npos) return false;
    at = next;
  }
  return true;
}

}  // namespace oro::backends::hip
