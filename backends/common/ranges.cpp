#include "common/ranges.hpp"

#include "base/environment.hpp"
#include "common/library.hpp"

namespace oro::backends {
namespace {

enum class Vendor : std::uint8_t { nvidia, amd };

RangeApi bind(const base::SharedLibrary& library, Vendor vendor) {
  RangeApi api;
#define OROCHI_BIND_RANGE(ours, signature, nvtx, roctx)                                                    \
  api.ours = reinterpret_cast<decltype(api.ours)>(library.symbol(vendor == Vendor::amd ? #roctx : #nvtx)); \
  if (!api.ours) return {};
  OROCHI_RANGE_FUNCTIONS(OROCHI_BIND_RANGE)
#undef OROCHI_BIND_RANGE
  return api;
}

bool is_set(const char* variable) { return !base::environment(variable).empty(); }

/// A profiler may have preloaded it, or attach to a copy that is there.
RangeApi bind_loaded(const std::vector<LibrarySpec>& specs, Vendor vendor) {
  for (const LibrarySpec& spec : specs) {
    for (const std::string& major : spec.majors) {
      std::string ignored;
      if (const auto library = base::SharedLibrary::open_loaded(spec.stem + "." + major, ignored))
        return bind(library, vendor);
    }
  }
  return {};
}

RangeApi open_first(const std::vector<LibrarySpec>& specs, Vendor vendor, bool is_heard, const char* remedy) {
  const char* variable = specs.front().variable;
  if (!is_heard && !is_set(variable)) return bind_loaded(specs, vendor);
  const auto objection = [&](const Library& library) {
    return bind(library, vendor).push ? "" : "it lacks the functions for ranges";
  };
  for (const LibrarySpec& spec : specs) {
    LibrarySearch search;
    if (const Library library = open_library(spec, objection, search)) return bind(library, vendor);
  }
  RangeApi none;
  none.problem =
      "ranges will not reach the profiler, as " +
      (is_set(variable) ? std::string(variable) + " names no library that has them"
                        : specs.front().stem + " was not found: " + remedy + ", or set " + variable);
  return none;
}

}  // namespace

RangeApi open_nvtx() {
  const auto spec = [](const char* stem) -> LibrarySpec {
    return {"OROCHI_NVTX_LIBRARY",
            stem,
            {"1"},
            {"nvidia/cu13/lib", "nvidia/nvtx/lib", "torch/lib"},
            {"CUDA_HOME", "CUDA_PATH"},
            {"/usr/local/cuda"}};
  };
  return open_first({spec("libnvtx3interop.so"), spec("libnvToolsExt.so")}, Vendor::nvidia,
                    is_set("NVTX_INJECTION64_PATH"), "pip install nvidia-nvtx");
}

RangeApi open_roctx() {
  const auto spec = [](const char* stem, std::vector<std::string> majors) -> LibrarySpec {
    return {"OROCHI_ROCTX_LIBRARY",    stem,         std::move(majors), {"torch/lib", "_rocm_sdk_core/lib"},
            {"ROCM_PATH", "HIP_PATH"}, {"/opt/rocm"}};
  };
  // rocprofv3 listens to the first, and the older profilers to the second.
  std::vector specs{spec("librocprofiler-sdk-roctx.so", {"1", "0"}), spec("libroctx64.so", {"4"})};
  const bool is_new = is_set("ROCP_TOOL_LIBRARIES");
  const bool is_old = !is_new && (is_set("ROCTRACER_DOMAIN") || is_set("ROCPROFILER_ROCTX_TRACE"));
  if (is_old) std::swap(specs[0], specs[1]);
  return open_first(specs, Vendor::amd, is_new || is_old, "install ROCm's ROCTX");
}

}  // namespace oro::backends
