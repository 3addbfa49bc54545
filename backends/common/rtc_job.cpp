// One run of NVRTC or hiprtc: what it is given, and what is read back.
#include <array>
#include <memory>

#include "base/strings.hpp"
#include "common/rtc.hpp"

namespace oro::backends::rtc {
namespace {

/// Neither compiler has a C library. What kernels use of these headers is in orochi/libc.h.
constexpr std::array c_headers{"assert.h", "cassert", "float.h",  "cfloat",  "limits.h", "climits",
                               "math.h",   "cmath",   "stddef.h", "cstddef", "stdint.h", "cstdint",
                               "stdio.h",  "cstdio",  "stdlib.h", "cstdlib", "string.h", "cstring"};

/// The user's name is given by #line instead: hiprtc makes a file of this one.
constexpr const char* program_name = "orochi_program.cu";

std::string fetch(Program program, decltype(Api::log_size) get_size, decltype(Api::log) get) {
  std::size_t size = 0;
  if (get_size(program, &size) != 0 || size == 0) return "";
  std::string bytes(size, '\0');
  return get(program, bytes.data()) == 0 ? bytes : "";
}

/// An expression that is not the address of a kernel may give an empty symbol.
std::vector<std::string> lower(const Api& api, Program program, const std::vector<std::string>& expressions) {
  std::vector<std::string> symbols;
  symbols.reserve(expressions.size());
  for (const std::string& expression : expressions) {
    const char* symbol = nullptr;
    const bool is_known = api.lowered_name(program, expression.c_str(), &symbol) == 0 && symbol;
    symbols.emplace_back(is_known ? symbol : "");
  }
  return symbols;
}

}  // namespace

Job make_job(const CompileRequest& request, const Files& vendor_prelude) {
  Job job{request.name,  "#include <orochi/prelude.h>\n", request.headers, {}, request.kernels,
          request.probes};
  job.headers.insert(vendor_prelude.begin(), vendor_prelude.end());
  job.headers.insert(portable_prelude().begin(), portable_prelude().end());
  for (const char* name : c_headers) job.headers.emplace(name, "\n");

  // A define such as T or N would break the prelude, so only those that configure headers come before it.
  job.text += line_directive("<defines>");
  for (const auto& [name, value] : request.options.defines) {
    const bool is_early = name[0] == '_' || name == "NDEBUG" || starts_with(name, "HIP_");
    if (is_early) {
      job.options.push_back(std::string("-D").append(name).append("=").append(value));
    } else {
      job.text.append("#define ").append(name).append(" ").append(value).append("\n");
    }
  }
  job.text += line_directive(request.name) + request.text + "\n";

  job.options.push_back("-std=c++" + std::to_string(request.options.standard));
  for (const std::string& folder : request.options.include_dirs) job.options.push_back("-I" + folder);
  return job;
}

CompileResult run(const Api& api, const Job& job) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : job.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.empty() ? "\n" : text.c_str());  // hiprtc refuses an empty header.
  }
  Program program = nullptr;
  int code = api.create(&program, job.text.c_str(), program_name, static_cast<int>(names.size()),
                        texts.data(), names.data());
  if (code != 0) return failure(api.error_string(code));
  const std::unique_ptr<Program, decltype(api.destroy)> owner(&program, api.destroy);

  for (const auto* expressions : {&job.kernels, &job.probes}) {
    for (const std::string& expression : *expressions) {
      if (code == 0) code = api.add_name(program, expression.c_str());
    }
  }
  if (code == 0)
    code = api.compile(program, static_cast<int>(job.options.size()), c_strings(job.options).data());

  CompileResult result;
  result.log = fetch(program, api.log_size, api.log);
  result.log.erase(result.log.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  if (const std::size_t at = result.log.rfind(std::string(1, '"') + program_name); at != std::string::npos) {
    result.log.replace(at + 1, std::string_view(program_name).size(), job.name);  // In NVRTC's last line.
  }
  if (code != 0) return failure(result.log.empty() ? api.error_string(code) : result.log);
  result.kernels = lower(api, program, job.kernels);
  result.probes = lower(api, program, job.probes);
  result.image = job.wants_intermediate ? fetch(program, api.intermediate_size, api.intermediate)
                                        : fetch(program, api.image_size, api.image);
  result.ok = true;
  return result;
}

CompileResult failure(std::string log) {
  CompileResult result;
  result.log = std::move(log);
  return result;
}

std::vector<ElfSymbol> symbols_of(CompileResult& result) {
  if (!result.ok) return {};
  if (auto symbols = read_elf_symbols(result.image)) return std::move(*symbols);
  result = failure("error: the compiler gave no loadable image; leave out options that ask for other output");
  return {};
}

}  // namespace oro::backends::rtc
