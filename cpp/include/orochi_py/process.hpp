// The library as a whole: what it holds, and how it fits into the process that hosts it.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "orochi_py/vocabulary.hpp"

namespace oro {

/// How many driver objects the library holds now for its callers, by kind.
OROCHI_API std::map<std::string, std::int64_t> live_handles();

/// For a host such as the Python interpreter. Not meant for applications.
namespace host {

enum class Warning : std::uint8_t {
  fallback,     ///< `auto` found no GPU. The handler may throw.
  release,      ///< A free failed, or a profiler is out of reach. The handler must not throw.
  portability,  ///< Source for 32 lanes was compiled for 64. The handler may throw.
  unchecked,    ///< OROCHI_CPU_CHECK cannot watch a saved program. The handler may throw.
};

enum class Wait : std::uint8_t {
  for_the_device,
  behind_others,  ///< Only if another thread is held up in the driver, as by a full queue.
  none,           ///< The hooks are not called for it.
};

struct Hooks {
  void (*warn)(Warning kind, const std::string& message) = nullptr;
  /// Called around whatever may block, so that the host can let its other threads run.
  void* (*before_blocking)(Wait wait) = nullptr;
  void (*after_blocking)(void* token) = nullptr;
};

/// `hooks` must last for the process.
OROCHI_API void install(const Hooks& hooks);

/// Adds a folder of installed Python packages to those in which vendor wheels are looked for.
OROCHI_API void add_package_root(const std::string& folder);

/// From now on nothing is freed and no callback runs: the driver may already be going down.
OROCHI_API void begin_exit() noexcept;

/// Whether `begin_exit` was called, or this is a forked child of a process that used a back end.
OROCHI_API bool is_abandoned() noexcept;

}  // namespace host
}  // namespace oro
