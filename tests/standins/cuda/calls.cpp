// Admission of calls, the environment, forks, and the calls that work before cuInit.
#include "calls.hpp"

#include <pthread.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace cuda_standin {
namespace {

constexpr std::size_t max_violations = 1000;

thread_local const char* this_call = "";
thread_local bool in_host_function = false;

[[gnu::constructor]] void on_load() {
  the<Settings>();
  // Holding the lock over a fork lets the child read the counters.
  pthread_atfork([] { the<Calls>().mutex.lock(); }, [] { the<Calls>().mutex.unlock(); },
                 [] {
                   the<Calls>().forked = the<Calls>().initialized;
                   the<Calls>().mutex.unlock();
                 });
}

struct ErrorWords {
  std::string name, text;
};

struct ErrorTable {
  ErrorTable() {
#define ERROR_NAME(name) add(name, #name);
#include "error_names.inc"
#undef ERROR_NAME
  }

  void add(CUresult code, const std::string& name) {
    std::string text = code == CUDA_SUCCESS ? "no error" : name.substr(sizeof "CUDA_ERROR");
    for (char& letter : text) letter = letter == '_' ? ' ' : static_cast<char>(std::tolower(letter));
    words[code] = {name, text};
  }

  std::map<int, ErrorWords> words;
};

// Neither counted nor failed on purpose: callers ask for these while they report another failure.
CUresult describe_error(int code, std::string ErrorWords::* field, const char** out) {
  return locked([&] {
    output(out) = nullptr;
    const auto found = the<ErrorTable>().words.find(code);
    require(found != the<ErrorTable>().words.end());
    *out = (found->second.*field).c_str();
  });
}

}  // namespace

Settings::Settings()
    : driver_version(number_from("CUDA_STANDIN_DRIVER_VERSION", 13000)),
      capability(number_from("CUDA_STANDIN_CAPABILITY", 90)),
      device_count(std::max(0, number_from("CUDA_STANDIN_DEVICES", 2))),
      init_result(static_cast<CUresult>(number_from("CUDA_STANDIN_INIT_RESULT", 0))) {
  std::istringstream names(text_from("CUDA_STANDIN_HIDE", ""));
  for (std::string name; std::getline(names, name, ',');) hidden.insert(unversioned(name));
}

std::string unversioned(const std::string& name) { return name.substr(0, name.find("_v")); }

std::string hex(std::uint64_t value) {
  std::ostringstream text;
  text << "0x" << std::hex << value;
  return text.str();
}

void violation(const std::string& what) {
  auto& violations = the<Calls>().violations;
  if (violations.size() < max_violations) violations.push_back(what);
}

const char* current_call() { return this_call; }

void mark_host_function_thread() { in_host_function = true; }

void admit(const char* function, Needs needs) {
  Calls& calls = the<Calls>();
  CallCounter& counter = calls.counters[function];
  if (counter.name.empty()) counter.name = unversioned(function);
  ++counter.count;
  this_call = counter.name.c_str();

  require(!calls.forked && (calls.initialized || needs == Needs::nothing), CUDA_ERROR_NOT_INITIALIZED);
  require(!in_host_function, CUDA_ERROR_NOT_PERMITTED);
  PlannedFault& fault = calls.fault;
  if (fault.countdown > 0 && (fault.name.empty() || fault.name == counter.name) && --fault.countdown == 0) {
    fault.fired_at = this_call;
    throw Failure{fault.code};
  }
}

}  // namespace cuda_standin

using namespace cuda_standin;

CUresult cuInit(unsigned flags) {
  const auto initialize = [&] {
    require(flags == 0);
    require(the<Settings>().init_result == CUDA_SUCCESS, the<Settings>().init_result);
    require(the<Settings>().device_count > 0, CUDA_ERROR_NO_DEVICE);
    the<Calls>().initialized = true;
  };
  return serve(__func__, initialize, Needs::nothing);
}

CUresult cuDriverGetVersion(int* out) {
  return serve(__func__, [&] { output(out) = the<Settings>().driver_version; }, Needs::nothing);
}

CUresult cuGetErrorName(CUresult code, const char** out) {
  return describe_error(code, &ErrorWords::name, out);
}

CUresult cuGetErrorString(CUresult code, const char** out) {
  return describe_error(code, &ErrorWords::text, out);
}

// NVRTC opens libcuda by name and calls this unchecked, for a private table that it can do without.
CUresult cuGetExportTable(const void** out, const CUuuid*) {
  if (out) *out = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}
