// How NVRTC differs: its releases and options, its second library, and the toolkit's headers.
#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/strings.hpp"
#include "common/fingerprint.hpp"
#include "common/rtc.hpp"
#include "cuda/images.hpp"
#include "cuda/targets.hpp"
#include "cuda/toolkit.hpp"

namespace oro::backends::cuda {
namespace {

namespace fs = std::filesystem;

constexpr int warp_size = 32;

/// A CUDA 12 driver cannot load what NVRTC 13 makes.
bool driver_is_12() {
  std::string ignored;
  const auto get_version = reinterpret_cast<int (*)(int*)>(
      Library::open_loaded("libcuda.so.1", ignored).symbol("cuDriverGetVersion"));
  int version = 0;
  return get_version && get_version(&version) == 0 && version < 13000;
}

/// torch built for CUDA 12 brings NVRTC 12.
bool process_uses_cuda_12() {
  std::string ignored;
  return Library::open_loaded("libcudart.so.12", ignored) || driver_is_12();
}

bool is_named_12(const std::string& file) { return major_release(file) == 12; }

rtc::Vendor vendor(bool wants_12) {
  LibrarySpec library{"OROCHI_NVRTC_LIBRARY",
                      "libnvrtc.so",
                      {"13", "12"},
                      {"torch/lib", "nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"},
                      {"CUDA_HOME", "CUDA_PATH"},
                      {"/usr/local/cuda"}};
  const std::string extra = wants_12 ? "cuda12" : "cuda";
  if (wants_12) {
    std::swap(library.majors[0], library.majors[1]);
    std::swap(library.wheel_folders[1], library.wheel_folders[2]);
  }
#define OROCHI_SHARED_NAME(ours, nvrtc, ...) #nvrtc,
#define OROCHI_OWN_NAME(name, ...) #name,
  // nvrtcGetLTOIR is never called. It came with 12.0, so it tells an older library without loading it.
  return {"NVRTC",
          library,
          {OROCHI_RTC_FUNCTIONS(OROCHI_SHARED_NAME) OROCHI_NVRTC_FUNCTIONS(OROCHI_OWN_NAME) "nvrtcGetLTOIR"},
          cuda_prelude(),
          "Install NVRTC 12 or later with `pip install 'orochi_py[" + extra +
              "]'`, or set OROCHI_NVRTC_LIBRARY."};
}

std::pair<int, int> version_of(const rtc::Api& api) {
  std::pair<int, int> version;
  api.version(&version.first, &version.second);
  return version;
}

std::vector<std::string> architectures(const Library& library) {
#define OROCHI_CALL(name) reinterpret_cast<rtc::signature::name>(library.symbol(#name))
  int count = 0;
  if (OROCHI_CALL(nvrtcGetNumSupportedArchs)(&count) != 0) return {};
  std::vector<int> numbers(static_cast<std::size_t>(count));
  if (OROCHI_CALL(nvrtcGetSupportedArchs)(numbers.data()) != 0) return {};
  std::vector<std::string> names;
  names.reserve(numbers.size());
  for (const int number : numbers) names.push_back("sm_" + std::to_string(number));
  return names;
}

/// The name by which the source reaches a copy of the toolkit's `header` that it brings itself; empty if it
/// has none.
std::string own_copy_of(const CompileRequest& request, const std::string& header, const char* guard) {
  for (const auto& [name, text] : request.headers) {
    if (fs::path(name).filename() == header && text.find(guard) != std::string::npos) return name;
  }
  return folder_with(request.options.include_dirs, header).empty() ? "" : header;
}

/// Whether the source includes one of the toolkit's headers. Those that the prelude stands in for do not
/// count.
bool uses_toolkit(const CompileRequest& request, const std::vector<std::string>& folders,
                  bool counts_halves) {
  const auto& includes = request.facts.includes;
  return request.facts.may_have_anything ||
         std::any_of(includes.begin(), includes.end(), [&](const std::string& name) {
           if (name == "cuda_fp16.h" || name == "cuda_bf16.h")
             return counts_halves && !folder_with(folders, name).empty();
           return portable_prelude().count(name) == 0 &&
                  (toolkit_headers().count(name) != 0 || !folder_with(folders, name).empty());
         });
}

/// The prelude's own half types give way to the toolkit's.
void add_headers(const CompileRequest& request, const std::vector<std::string>& folders, bool with_toolkit,
                 rtc::Job& job) {
  const auto prefer = [&](const std::string& header, const char* guard, const std::string& macro) {
    std::string found = own_copy_of(request, header, guard);
    if (found.empty() && with_toolkit && !folder_with(folders, header).empty()) found = header;
    if (found == header && request.headers.count(header) == 0) job.headers.erase(header);
    if (!found.empty()) job.text.insert(0, "#define " + macro + " <" + found + ">\n");
  };
  prefer("cuda_fp16.h", "__CUDA_FP16_H__", "OROCHI_HAS_HALF");
  prefer("cuda_bf16.h", "__CUDA_BF16_H__", "OROCHI_HAS_BFLOAT16");
  if (folder_with(folders, "cuda.h").empty()) job.headers.emplace("cuda.h", "\n");
  if (!with_toolkit) return;
  job.text.insert(0, "#define OROCHI_WITH_TOOLKIT\n");
  for (const std::string& folder : folders) job.options.push_back("-I" + folder);
  // NVRTC cannot read the toolkit's own of these.
  for (const char* name : {"type_traits", "limits", "utility", "tuple", "array", "functional", "algorithm",
                           "thrust/complex.h", "cupy/complex.cuh", "cub/cub.cuh"})
    job.headers.emplace(name, toolkit_headers().at(name));
}

void advise_on_missing_header(CompileResult& result, const CompileRequest& request,
                              const std::string& nvrtc) {
  const std::size_t at = result.log.find("open source file \"");
  if (at == std::string::npos) return;
  const std::size_t start = result.log.find('"', at) + 1;
  const std::string name = result.log.substr(start, result.log.find('"', start) - start);
  const bool is_toolkits = toolkit_headers().count(name) != 0 || starts_with(name, "cu") ||
                           starts_with(name, "crt/") || starts_with(name, "nv/") ||
                           starts_with(name, "thrust/");
  if (!is_toolkits || request.headers.count(name) != 0) return;
  const bool is_12 = is_named_12(nvrtc);
  result.log += "\nIf " + name + " is NVIDIA's: install the headers of CUDA " + (is_12 ? "12" : "13") +
                " with `pip install 'orochi_py[" + (is_12 ? "cuda12" : "cuda") +
                "]'`, or set CUDA_HOME to that toolkit.";
}

/// "sm_90a" of "-arch=sm_90a"; empty for another option.
std::string architecture_in(const std::string& option) {
  const bool names_one = starts_with(option, "-arch") || starts_with(option, "--gpu-architecture");
  return names_one ? option.substr(option.find_first_of("= ") + 1) : "";
}

std::vector<std::string> entries_in(const std::string& ptx) {
  std::vector<std::string> entries;
  std::istringstream lines(ptx);
  for (std::string line; std::getline(lines, line);) {
    for (const char* opening : {".entry ", ".visible .entry ", ".weak .entry "}) {
      if (!starts_with(line, opening)) continue;
      line.erase(0, std::string_view(opening).size());
      entries.push_back(line.substr(0, line.find_first_of("( ")));
    }
  }
  return entries;
}

/// With -rdc=true NVRTC leaves what the source does not define to a linker, and nothing links the image.
std::vector<std::string> undefined_names(const std::vector<ElfSymbol>& symbols) {
  std::vector<std::string> names;
  for (const ElfSymbol& symbol : symbols) {
    const std::string& name = symbol.name;
    const bool is_drivers = name == "vprintf" || name == "malloc" || name == "free" ||
                            starts_with(name, "__") || starts_with(name, "cuda") || starts_with(name, "cnp");
    if (!symbol.defined && symbol.binding == STB_GLOBAL && !is_drivers && name[0] != '.')
      names.push_back(demangled(name));
  }
  return names;
}

class Nvrtc final : public rtc::RtcCompiler {
 public:
  explicit Nvrtc(bool must_be_12)
      : RtcCompiler(vendor(must_be_12 || process_uses_cuda_12())), must_be_12_(must_be_12) {}

  Compiler& release_for(const std::string& target) override {
    const bool needs_12 = needs_nvrtc_12(target) || (!needs_nvrtc_13(target) && driver_is_12());
    if (!needs_12 || is_named_12(path())) return *this;
    const std::lock_guard lock(choosing_);
    if (!release_12_) release_12_ = open(std::make_unique<Nvrtc>(true)).value;
    return release_12_ ? *release_12_ : *this;
  }

  std::string fingerprint() const override {
    std::string text = RtcCompiler::fingerprint();
    for (const std::string& folder : header_folders(path())) text += file_identity(folder);
    return text;
  }

  int native_warp_size(const std::string&, const CompileOptions&) const override { return warp_size; }

  std::string refusal(const std::string& target, const CompileOptions& options) override {
    if (options.warp_size.value_or(warp_size) != warp_size)
      return "the program asks for warp_size=64, and NVIDIA's warps have 32 lanes";
    const std::vector<std::string> known = architectures(loaded_to_compile().library);
    if (plan_for(target, known, options.is_for_device)) return "";
    return rtc::knows_only(known) +
           (needs_nvrtc_12(target) ? ". NVRTC 12 serves this GPU: `pip install 'orochi_py[cuda12]'`" : "");
  }

  /// Stops at PTX, which names the kernels.
  CompileResult survey(const CompileRequest& request) override {
    CompileResult result = compile(request, plan_of(request).target, Output::quick_ptx);
    result.defined = entries_in(result.image);
    result.image.clear();
    return result;
  }

  CompileResult build(const CompileRequest& request) override {
    const Plan plan = plan_of(request);
    if (plan.is_ptx && !request.linked.empty())
      return rtc::failure("error: a program with link= cannot be built as PTX");
    CompileResult result = compile(request, plan.target, Output::cubin);
    std::vector<ElfSymbol> symbols = rtc::symbols_of(result);
    result.defined = kernels_among(symbols);
    if (result.ok && !request.linked.empty()) {
      link_into(result, request, plan.target);
      symbols = rtc::symbols_of(result);
    }
    if (const auto names = undefined_names(symbols); !names.empty())
      return rtc::failure("error: nothing defines " + joined(names));
    if (result.ok && plan.is_ptx) result.image = compile(request, plan.target, Output::ptx).image;
    result.variables = variables_among(symbols);
    return result;
  }

 private:
  enum class Output : std::uint8_t { quick_ptx, ptx, cubin };

  Plan plan_of(const CompileRequest& request) const {
    Plan plan = plan_for(request.target, architectures(loaded().library), request.options.is_for_device)
                    .value_or(Plan{request.target});
    for (const std::string& option : request.options.native) {
      const std::string named = architecture_in(option);
      if (is_same_gpu(named, plan.target) && has_suffix(named))
        plan.target = "sm_" + named.substr(named.find('_') + 1);
    }
    return plan;
  }

  void link_into(CompileResult& result, const CompileRequest& request, const std::string& target) {
    const std::string linker = find_linker(path());
    if (linker.empty()) {
      result = rtc::failure(std::string("error: link= needs nvJitLink: `pip install 'orochi_py[") +
                            (is_named_12(path()) ? "cuda12" : "cuda") + "]'`");
      return;
    }
    rtc::Job job;
    job.options = {"-arch=" + target};
    job.objects[request.name] = result.image;
    for (const CompileRequest& other : request.linked) {
      CompileResult part = compile(other, target, Output::cubin);
      if (!part.ok) return std::swap(result, part);
      job.objects[other.name + " (linked source " + std::to_string(job.objects.size()) + ")"] = part.image;
    }
    const CompileResult linked = link(linker, std::move(job));
    result.ok = linked.ok;
    result.image = linked.image;
    result.log += linked.log;
  }

  bool may_suit(const std::string& path) const override { return !must_be_12_ || is_named_12(path); }

  std::string release(const rtc::Loaded& loaded) const override {
    const auto [major, minor] = version_of(loaded.api);
    return std::to_string(major) + "." + std::to_string(minor);
  }

  /// NVRTC asks the loader for its second library by name, and a wheel's folder is not on the loader's path.
  std::string prepare(rtc::Loaded& loaded) const override {
    if (must_be_12_ && version_of(loaded.api).first != 12) return "it is not NVRTC 12";
    for (const fs::path folder : loaded.library.own_folders()) {
      const std::string file = folder / ("libnvrtc-builtins.so." + release(loaded));
      std::string ignored;
      if (!loaded.companion) loaded.companion = {Library::open(file, ignored), file};
    }
    return "";
  }

  CompileResult compile(const CompileRequest& request, const std::string& target, Output output) {
    const bool names_others = request.facts.may_have_anything || !request.facts.includes.empty();
    const auto folders = names_others ? header_folders(path()) : std::vector<std::string>();
    const bool with_toolkit = uses_toolkit(request, folders, true);
    CompileResult result = compile(request, target, output, folders, with_toolkit);
    // Our half types allow more conversions than the toolkit's, and source may have been written for them.
    if (!result.ok && with_toolkit && !uses_toolkit(request, folders, false)) {
      if (CompileResult other = compile(request, target, output, folders, false); other.ok) return other;
    }
    advise_on_missing_header(result, request, path());
    return result;
  }

  CompileResult compile(const CompileRequest& request, const std::string& target, Output output,
                        const std::vector<std::string>& folders, bool with_toolkit) {
    const CompileOptions& wanted = request.options;
    std::vector<std::string> native;
    for (const std::string& option : wanted.native) {
      const std::string named = architecture_in(option);
      if (named.empty()) native.push_back(option);
      if (named.empty() || is_same_gpu(named, target)) continue;
      return rtc::failure("error: the option " + option + " is not allowed: the target is the architecture");
    }
    const bool only_ptx = output != Output::cubin;
    const bool is_recent = version_of(loaded().api) >= std::pair(12, 9);

    rtc::Job job = rtc::make_job(request, cuda_prelude(), {request.facts.own_names, {}}, "");
    add_headers(request, folders, with_toolkit, job);
    job.wants_intermediate = only_ptx;
    auto& options = job.options;
    options.push_back((only_ptx ? "-arch=compute_" : "-arch=sm_") + target.substr(3));
    for (std::string& macro : prelude_macros(request, warp_size)) options.push_back(std::move(macro));
    options.emplace_back("--device-as-default-execution-space");
    // This keeps NVRTC out of the working directory, but also out of the folder of a header that it reads
    // itself.
    if (wanted.include_dirs.empty() && !with_toolkit) options.emplace_back("--no-source-include");
    if (is_recent) options.emplace_back("--no-cache");  // Its own cache would start the driver.
    if (is_recent && output == Output::quick_ptx && native.empty() && !wanted.is_relocatable)
      options.emplace_back("--Ofast-compile=max");
    if (wanted.fast_math) options.emplace_back("--use_fast_math");
    if (wanted.line_info) options.emplace_back("--generate-line-info");
    if (wanted.optimization) options.push_back("--ptxas-options=-O" + std::to_string(*wanted.optimization));
    if (wanted.is_relocatable) options.emplace_back("-rdc=true");
    options.insert(options.end(), native.begin(), native.end());
    return run(std::move(job));
  }

  const bool must_be_12_;
  base::Mutex<base::Rank::compiler_choice> choosing_;
  std::unique_ptr<Compiler> release_12_;
};

}  // namespace

Opened<Compiler> open_compiler() { return rtc::RtcCompiler::open(std::make_unique<Nvrtc>(false)); }

}  // namespace oro::backends::cuda
