#include "common/prelude.hpp"

#include <algorithm>
#include <sstream>

#include "base/strings.hpp"

namespace oro::backends {

const Files& toolkit_headers() {
  static const auto& all = *[] {
    auto* files = new Files(toolkit_prelude());
    std::istringstream rows(files->extract("aliases.txt").mapped());
    for (std::string row; std::getline(rows, row);) {
      std::istringstream words(row);
      std::string header;
      if (!(words >> header) || header[0] == '#') continue;
      header.pop_back();
      for (std::string alias; words >> alias;) (*files)[alias] = "#include <" + header + ">\n";
    }
    return files;
  }();
  return all;
}

bool needs_toolkit(const CompileRequest& request) {
  const auto& includes = request.facts.includes;
  const auto is_toolkits = [](const std::string& name) { return toolkit_headers().count(name) != 0; };
  return request.facts.may_have_anything || request.facts.gives_way ||
         std::any_of(includes.begin(), includes.end(), is_toolkits);
}

std::vector<std::string> prelude_macros(const CompileRequest& request, int native_warp_size) {
  std::vector<std::string> macros{"-DOROCHI_NATIVE_WARP_SIZE=" + std::to_string(native_warp_size)};
  if (request.options.warp_size)
    macros.push_back("-DOROCHI_REQUESTED_WARP_SIZE=" + std::to_string(*request.options.warp_size));
  const SourceFacts& facts = request.facts;
  if (facts.has_half || facts.may_have_anything) macros.emplace_back("-DOROCHI_WANTS_HALF");
  if (facts.has_bfloat16 || facts.may_have_anything) macros.emplace_back("-DOROCHI_WANTS_BFLOAT16");
  if (facts.gives_way) macros.emplace_back("-DOROCHI_AS_NVRTC");
  return macros;
}

namespace {

/// A macro of the prelude's is only undefined: a second definition would be an error.
bool is_macro(const std::string& name) { return name[0] >= 'A' && name[0] <= 'Z'; }

}  // namespace

std::vector<std::string> HiddenNames::options() const {
  std::vector<std::string> defines;
  for (const auto* list : {&names, &functions}) {
    for (const std::string& name : *list) {
      if (!is_macro(name)) defines.push_back(("-D" + name).append("=orochi_hidden_").append(name));
    }
  }
  return defines;
}

std::string HiddenNames::ending() const {
  std::string text;
  for (const std::string& name : names) text.append("#undef ").append(name).append("\n");
  for (const std::string& name : functions) {
    std::string fallback = R"(#undef NAME
template <class... A> __device__ inline auto NAME(A&&... a) -> decltype(orochi_hidden_NAME(static_cast<A&&>(a)...)) {
  return orochi_hidden_NAME(static_cast<A&&>(a)...);
}
)";
    replace_all(fallback, "NAME", name);
    text += fallback;
  }
  return text;
}

std::string nvrtc_macros(const CompileOptions& options) {
  if (options.written_for == 0) return "";
  // The last release that knows the GPU.
  const int major = options.written_for < 75 ? 12 : 13, minor = major == 12 ? 9 : 0;
  const int arch = options.written_for * 10, version = major * 1000 + minor * 10;
  const std::pair<const char*, int> macros[] = {{"__CUDACC__", 1},
                                                {"__CUDACC_RTC__", 1},
                                                {"__CUDA_ARCH__", arch},
                                                {"__CUDA_ARCH_LIST__", arch},
                                                {"__CUDACC_VER_MAJOR__", major},
                                                {"__CUDACC_VER_MINOR__", minor},
                                                {"__CUDACC_VER_BUILD__", 0},
                                                {"__CUDA_API_VER_MAJOR__", major},
                                                {"__CUDA_API_VER_MINOR__", minor},
                                                {"CUDART_VERSION", version},
                                                {"OROCHI_CUDA_VERSION", version}};
  std::string text;
  for (const auto& [name, value] : macros) {
    if (options.defines.count(name) == 0)
      text.append("#define ").append(name).append(" ").append(std::to_string(value)).append("\n");
  }
  return text;
}

}  // namespace oro::backends
