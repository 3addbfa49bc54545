// How NVRTC differs: its releases and options, its second library, and the toolkit's own half types.
#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/strings.hpp"
#include "common/rtc.hpp"
#include "cuda/targets.hpp"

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

bool is_named_12(const fs::path& file) {
  std::error_code error;
  return fs::canonical(file, error).filename().string().find(".so.12") != std::string::npos;
}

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

/// If the request reaches the toolkit's own `header`, the prelude includes that in place of our types.
void prefer_toolkit(const CompileRequest& request, const std::string& header, const char* guard,
                    const std::string& macro, rtc::Job& job) {
  std::string found;
  for (const auto& [name, text] : request.headers) {
    if (fs::path(name).filename() == header && text.find(guard) != std::string::npos) found = name;
  }
  for (const std::string& folder : request.options.include_dirs) {
    std::error_code error;
    if (!found.empty() || !fs::exists(fs::path(folder) / header, error)) continue;
    found = header;
    job.headers.erase(header);
  }
  if (!found.empty()) job.text.insert(0, "#define " + macro + " <" + found + ">\n");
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
    if (!symbol.defined && symbol.type == STT_FUNC && symbol.binding == STB_GLOBAL && !is_drivers)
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
    CompileResult result = compile(request, plan.target, Output::cubin);
    const std::vector<ElfSymbol> symbols = rtc::symbols_of(result);
    if (const auto names = undefined_names(symbols); !names.empty())
      return rtc::failure("error: nothing defines " + joined(names));
    if (result.ok && plan.is_ptx) result = compile(request, plan.target, Output::ptx);
    for (const ElfSymbol& symbol : symbols) {
      // Each kernel has a bank of constants, for its parameters.
      constexpr std::string_view bank = ".nv.constant0.";
      if (symbol.type == STT_SECTION && starts_with(symbol.section, bank))
        result.defined.push_back(symbol.section.substr(bank.size()));
      const bool is_data = starts_with(symbol.section, ".nv.global") || symbol.section == ".nv.constant3";
      const bool is_nvrtcs_own = symbol.name.find("__nv_atomic") != std::string::npos ||
                                 starts_with(symbol.name, "__unnamed_") ||
                                 symbol.name.find("2nv6target") != std::string::npos;
      if (symbol.type == STT_OBJECT && is_data && !is_nvrtcs_own)
        result.variables.push_back({symbol.name, symbol.size});
    }
    return result;
  }

 private:
  enum class Output : std::uint8_t { quick_ptx, ptx, cubin };

  Plan plan_of(const CompileRequest& request) const {
    return plan_for(request.target, architectures(loaded().library), request.options.is_for_device)
        .value_or(Plan{request.target});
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
    const CompileOptions& wanted = request.options;
    for (const std::string& option : wanted.native) {
      if (starts_with(option, "-arch") || starts_with(option, "--gpu-architecture")) {
        return rtc::failure("error: the option " + option +
                            " is not allowed: the target is the architecture");
      }
    }
    const bool only_ptx = output != Output::cubin;
    const bool is_recent = version_of(loaded().api) >= std::pair(12, 9);

    rtc::Job job = rtc::make_job(request, cuda_prelude());
    prefer_toolkit(request, "cuda_fp16.h", "__CUDA_FP16_H__", "OROCHI_HAS_HALF", job);
    prefer_toolkit(request, "cuda_bf16.h", "__CUDA_BF16_H__", "OROCHI_HAS_BFLOAT16", job);
    job.wants_intermediate = only_ptx;
    auto& options = job.options;
    options.push_back((only_ptx ? "-arch=compute_" : "-arch=sm_") + target.substr(3));
    for (std::string& macro : warp_macros(wanted, warp_size)) options.push_back(std::move(macro));
    options.emplace_back("--device-as-default-execution-space");
    // This keeps NVRTC out of the working directory, but also out of the folder of a header that it reads
    // itself.
    if (wanted.include_dirs.empty()) options.emplace_back("--no-source-include");
    if (is_recent) options.emplace_back("--no-cache");  // Its own cache would start the driver.
    if (is_recent && output == Output::quick_ptx && wanted.native.empty())
      options.emplace_back("--Ofast-compile=max");
    if (wanted.fast_math) options.emplace_back("--use_fast_math");
    if (wanted.line_info) options.emplace_back("--generate-line-info");
    if (wanted.optimization) options.push_back("--ptxas-options=-O" + std::to_string(*wanted.optimization));
    options.insert(options.end(), wanted.native.begin(), wanted.native.end());
    return run(std::move(job));
  }

  const bool must_be_12_;
  base::Mutex<base::Rank::compiler_choice> choosing_;
  std::unique_ptr<Compiler> release_12_;
};

}  // namespace

Opened<Compiler> open_compiler() { return rtc::RtcCompiler::open(std::make_unique<Nvrtc>(false)); }

}  // namespace oro::backends::cuda
