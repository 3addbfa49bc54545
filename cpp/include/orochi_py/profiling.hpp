// Timing device work, and naming ranges for a profiler.
#pragma once

#include <functional>

#include "orochi_py/stream.hpp"

namespace oro {

struct Timing {
  double median_ms = 0;
  double min_ms = 0;
  double spread = 0;  ///< The distance between the quartiles, as a share of the median.
  int runs = 0;
};

/// Times the work that `function` queues on `stream`, or on the default one, with the device's cache cold.
/// After a warm-up it is called for about a tenth of a second, and at least five times.
OROCHI_API Timing benchmark(const std::function<void()>& function, const StreamRef& stream = {});

// Ranges in Nsight (NVTX) and rocprof (ROCTX). Whether either listens is decided at the first one.

/// These nest, and each ends on the thread that began it.
OROCHI_API void push_range(const char* name);
OROCHI_API void pop_range() noexcept;

/// These may overlap, and end on any thread.
struct RangeId {
  std::uint64_t nvtx = 0, roctx = 0;
};
OROCHI_API RangeId start_range(const char* name);
OROCHI_API void end_range(RangeId range) noexcept;

/// A range for a scope.
class Annotation {
 public:
  explicit Annotation(const char* name) { push_range(name); }
  Annotation(const Annotation&) = delete;
  Annotation& operator=(const Annotation&) = delete;
  ~Annotation() { pop_range(); }
};

}  // namespace oro
