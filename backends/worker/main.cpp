// The process in which NVRTC or hiprtc runs. Its argument is the library, which it loads while it waits.
#include <filesystem>
#include <memory>

#include "base/environment.hpp"
#include "base/shared_library.hpp"
#include "base/strings.hpp"
#include "common/rtc_api.hpp"
#include "common/rtc_job.hpp"

namespace oro::backends::rtc {
namespace {

/// Both compilers recurse once for each term of a long expression.
constexpr std::size_t stack_size = std::size_t{256} << 20;

/// The user's name is given by #line instead: hiprtc makes a file of this one.
constexpr const char* program_name = "orochi_program.cu";

template <class Get>
std::string fetch(Program program, decltype(Api::log_size) get_size, Get get) {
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

CompileResult link(const base::SharedLibrary& library, const Job& job) {
#define OROCHI_FIND(name, ...)                                                \
  const auto name = reinterpret_cast<signature::name>(library.symbol(#name)); \
  if (!(name)) return failure("error: nvJitLink is too old: it lacks " #name);
  OROCHI_NVJITLINK_FUNCTIONS(OROCHI_FIND)
  Program linker = nullptr;
  int code = nvJitLinkCreate(&linker, static_cast<std::uint32_t>(job.options.size()),
                             const_cast<const char**>(c_strings(job.options).data()));
  if (!linker) return failure("error: nvJitLink gave error " + std::to_string(code));
  const std::unique_ptr<Program, decltype(nvJitLinkDestroy)> owner(&linker, nvJitLinkDestroy);
  for (const auto& [name, cubin] : job.objects) {
    if (code == 0) code = nvJitLinkAddData(linker, nvjitlink_cubin, cubin.data(), cubin.size(), name.c_str());
  }
  if (code == 0) code = nvJitLinkComplete(linker);
  CompileResult result = failure(fetch(linker, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog).c_str());
  // A name that is defined twice is only logged.
  result.ok = code == 0 && result.log.empty();
  if (result.ok) result.image = fetch(linker, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
  return result;
}

CompileResult carry_out(const Order& order) {
  std::string problem;
  base::SharedLibrary library;
  for (const std::string& file : order.libraries) {
    library = base::SharedLibrary::open(file, problem);
    if (!library) return failure("error: the compiler's process cannot load " + problem);
  }
  if (!order.job.objects.empty())
    return link(base::SharedLibrary::open(order.libraries.front(), problem), order.job);
  base::replace_all_variables(order.variables);
  std::error_code ignored;
  std::filesystem::current_path(order.working_folder, ignored);
  CompileResult result = run(bind_api(library, order.functions), order.job);
  std::filesystem::current_path("/", ignored);
  return result;
}

void serve(const base::Channel& channel, const char* library) {
  std::string ignored;  // The first order reports it.
  base::SharedLibrary::open(library, ignored);
  while (channel.has_news(longest_idle)) {
    auto message = channel.receive();
    if (!message || !channel.send({}) || !channel.send(to_message(carry_out(to_order(std::move(*message))))))
      return;
  }
}

}  // namespace
}  // namespace oro::backends::rtc

int main(int count, char** arguments) {
  using namespace oro;
  if (count != 2) return 2;
  const base::Channel channel(base::File(backends::rtc::channel_descriptor, "the channel"));
  base::live_as_helper("orochi-compiler", channel, backends::rtc::stack_size,
                       [&] { backends::rtc::serve(channel, arguments[1]); });
}
