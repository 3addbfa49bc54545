// One run of NVRTC or hiprtc: what it is given, and what is read back.
#include <array>

#include "base/strings.hpp"
#include "common/rtc.hpp"

namespace oro::backends::rtc {
namespace {

/// Neither compiler has a C library. What kernels use of these headers is in orochi/libc.h.
constexpr std::array c_headers{"assert.h",  "cassert",    "float.h",    "cfloat",   "limits.h", "climits",
                               "math.h",    "cmath",      "stddef.h",   "cstddef",  "stdint.h", "cstdint",
                               "stdio.h",   "cstdio",     "stdlib.h",   "cstdlib",  "string.h", "cstring",
                               "stdbool.h", "stdalign.h", "inttypes.h", "cinttypes"};

}  // namespace

Job make_job(const CompileRequest& request, const Files& vendor_prelude, const HiddenNames& hidden,
             const std::string& after_prelude) {
  Job job{request.name,  "#include <orochi/prelude.h>\n", request.headers, {}, request.kernels,
          request.probes};
  job.headers.insert(vendor_prelude.begin(), vendor_prelude.end());
  job.headers.insert(portable_prelude().begin(), portable_prelude().end());
  for (const char* name : c_headers) job.headers.emplace(name, "\n");

  // A define such as T or N would break the prelude, so only those that configure headers come before it.
  // The others have a file to themselves, whose end no comment or literal can run past.
  std::string& defines = job.headers["orochi/defines.h"] = line_directive("<defines>");
  for (const auto& [name, value] : request.options.defines) {
    const bool is_early = name[0] == '_' || name == "NDEBUG" || starts_with(name, "HIP_");
    if (is_early) {
      job.options.push_back(std::string("-D").append(name).append("=").append(value));
    } else {
      defines.append("#undef ").append(macro_of(name)).append("\n");
      defines.append("#define ").append(name).append(" ").append(value).append("\n");
    }
  }
  for (std::string& option : hidden.options()) job.options.push_back(std::move(option));
  job.text += hidden.ending() + after_prelude + "#include <orochi/defines.h>\n" +
              line_directive(request.name) + request.text + "\n";

  job.options.push_back("-std=c++" + std::to_string(request.options.standard));
  for (const std::string& folder : request.options.include_dirs) job.options.push_back("-I" + folder);
  return job;
}

std::vector<ElfSymbol> symbols_of(CompileResult& result) {
  if (!result.ok) return {};
  if (auto symbols = read_elf_symbols(result.image)) return std::move(*symbols);
  result = failure("error: the compiler gave no loadable image; leave out options that ask for other output");
  return {};
}

}  // namespace oro::backends::rtc
