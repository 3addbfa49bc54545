// Which checks OROCHI_CPU_CHECK turns on.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/environment.hpp"
#include "catalog.hpp"

namespace oro::backends::cpu::check {

enum class Kind : std::uint8_t { memory, races, init, streams };

const char* name_of(Kind kind);

inline std::atomic<unsigned> chosen_kinds{0};

inline bool is_on() { return chosen_kinds.load(std::memory_order_relaxed) != 0; }
inline bool is_on(Kind kind) {
  return (chosen_kinds.load(std::memory_order_relaxed) >> static_cast<unsigned>(kind) & 1U) != 0;
}

/// The first good value stays, so that the driver and the compiler agree. False while the variable is bad.
bool read_settings();

template <class T>
Opened<T> bad_settings() {
  Opened<T> opened;
  opened.problem = "OROCHI_CPU_CHECK is '" + base::environment("OROCHI_CPU_CHECK") + "'";
  opened.remedy = "Set it to 1 or all, or to some of memory,races,init,streams; or to 0, or unset it.";
  return opened;
}

}  // namespace oro::backends::cpu::check
