// What every driver call goes through: one lock, the counters, injected faults, and errors as exceptions.
// Everything else in this library runs with that lock held.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "../common/basics.hpp"
#include "api.hpp"

namespace cuda_standin {

using namespace standin;

struct Failure {
  CUresult code;
};

inline void require(bool condition, CUresult code = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure{code};
}

/// Where a call puts its result.
template <class T>
T& output(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// The environment, as it was when the library loaded.
struct Settings {
  Settings();
  int driver_version;
  int capability;
  int device_count;
  CUresult init_result;
  std::set<std::string> hidden;
};

struct CallCounter {
  std::string name;
  std::uint64_t count = 0;
};

struct PlannedFault {
  std::string name;  ///< Empty for any call.
  std::uint64_t countdown = 0;
  CUresult code = CUDA_SUCCESS;
  const char* fired_at = nullptr;
};

struct Calls {
  std::mutex mutex;
  bool initialized = false;
  bool forked = false;
  std::unordered_map<const char*, CallCounter> counters;  ///< By the address of `__func__`.
  PlannedFault fault;
  CUresult fault_at_next_wait = CUDA_SUCCESS;
  std::vector<std::string> violations;
};

/// "cuMemAlloc" for "cuMemAlloc_v2".
std::string unversioned(const std::string& name);
std::string hex(std::uint64_t value);

/// Records a mistake of the caller's that a real driver might let pass, or crash on.
void violation(const std::string& what);
/// The call that this thread is in.
const char* current_call();
/// From now on, this thread's driver calls are refused.
void mark_host_function_thread();

enum class Needs : std::uint8_t { nothing, init };

/// Counts the call, and throws if it must not run.
void admit(const char* function, Needs needs);

template <class Body>
CUresult locked(Body body) {
  const std::lock_guard lock(the<Calls>().mutex);
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

template <class Body>
CUresult serve(const char* function, Body body, Needs needs = Needs::init) {
  return locked([&] {
    admit(function, needs);
    body();
  });
}

}  // namespace cuda_standin
