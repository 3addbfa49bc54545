// The names and texts of the cpu driver's errors.
#include <algorithm>

#include "cpu/cpu_driver.hpp"

namespace oro::backends::cpu {
namespace {

struct KnownError {
  int code;
  const char* name;
  const char* text;
};

constexpr KnownError known_errors[] = {
    {code::success, "CPU_SUCCESS", "no error"},
    {code::invalid_value, "CPU_ERROR_INVALID_VALUE", "invalid argument"},
    {code::out_of_memory, "CPU_ERROR_OUT_OF_MEMORY", "out of memory"},
    {code::invalid_device, "CPU_ERROR_INVALID_DEVICE", "the only cpu device is number 0"},
    {code::invalid_image, "CPU_ERROR_INVALID_IMAGE", "the image cannot be loaded"},
    {code::invalid_context, "CPU_ERROR_INVALID_CONTEXT", "invalid context, or none is current"},
    {code::unsupported_limit, "CPU_ERROR_UNSUPPORTED_LIMIT", "no such limit"},
    {code::invalid_handle, "CPU_ERROR_INVALID_HANDLE", "the handle is not one of the cpu back end's"},
    {code::illegal_state, "CPU_ERROR_ILLEGAL_STATE", "the stream is not in the right state for that"},
    {code::not_found, "CPU_ERROR_NOT_FOUND", "the module has no such symbol"},
    {code::peer_access_unsupported, "CPU_ERROR_PEER_ACCESS_UNSUPPORTED", "a device is not its own peer"},
    {code::peer_access_not_enabled, "CPU_ERROR_PEER_ACCESS_NOT_ENABLED", "peer access is not enabled"},
    {code::context_is_destroyed, "CPU_ERROR_CONTEXT_IS_DESTROYED", "the context is destroyed"},
    {code::already_registered, "CPU_ERROR_HOST_MEMORY_ALREADY_REGISTERED",
     "part of the range is already registered"},
    {code::not_registered, "CPU_ERROR_HOST_MEMORY_NOT_REGISTERED", "the address is not registered"},
    {code::launch_failed, "CPU_ERROR_LAUNCH_FAILED", "a kernel failed"},
    {code::cooperative_launch_too_large, "CPU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", "too many blocks"},
    {code::not_supported, "CPU_ERROR_NOT_SUPPORTED", "the cpu back end does not support that"},
    {code::capture_unsupported, "CPU_ERROR_STREAM_CAPTURE_UNSUPPORTED",
     "not permitted during a stream capture"},
    {code::capture_invalidated, "CPU_ERROR_STREAM_CAPTURE_INVALIDATED", "an earlier error broke the capture"},
    {code::capture_merge, "CPU_ERROR_STREAM_CAPTURE_MERGE", "that would merge two captures"},
    {code::capture_unmatched, "CPU_ERROR_STREAM_CAPTURE_UNMATCHED", "the capture began on another stream"},
    {code::capture_unjoined, "CPU_ERROR_STREAM_CAPTURE_UNJOINED",
     "the capture has work that its stream never waited for"},
    {code::captured_event, "CPU_ERROR_CAPTURED_EVENT", "the event was last recorded in a capture"},
};

const KnownError* known(int code) {
  const auto* found = std::find_if(std::begin(known_errors), std::end(known_errors),
                                   [code](const KnownError& error) { return error.code == code; });
  return found != std::end(known_errors) ? found : nullptr;
}

// A plain array, since a thread-local must not have a destructor.
thread_local struct {
  int code;
  const char* check;
  char text[2048];
} last_failure;

}  // namespace

Status failure(int code, const char* call, std::string_view detail, const char* check) {
  last_failure.check = check;
  last_failure.code = code;
  last_failure.text[detail.copy(last_failure.text, sizeof last_failure.text - 1)] = '\0';
  return {code, call};
}

std::string CpuDriver::error_name(int code) const {
  return known(code) != nullptr ? known(code)->name : "CPU_ERROR_" + std::to_string(code);
}

const char* CpuDriver::failed_check(int code) const {
  return last_failure.code == code ? last_failure.check : nullptr;
}

std::string CpuDriver::error_text(int code) const {
  if (last_failure.code == code && last_failure.text[0] != '\0') return last_failure.text;
  return known(code) != nullptr ? known(code)->text : "unknown error";
}

}  // namespace oro::backends::cpu
