// The launch that nearly all launches are, in as little code and data as it can be.
//
// The driver's launch pushes us out of the first-level caches and the branch predictor, so each line that
// we touch between two launches costs several times what it would in a loop of its own. This path only
// recognizes the plain case. It refuses nothing: all else goes to launch.cpp, which decides and explains.
#pragma once

#include <array>

#include "context/scope.hpp"
#include "orochi_py/launch.hpp"

namespace oro {

struct Function;

class QuickLaunch {
 public:
  /// Stays unusable for a function with parameters other than pointers and common numbers.
  void prepare(const Function& function, ContextImpl& context);

  /// False, with nothing done, unless every argument is exactly of its parameter's type and in range, and
  /// all memory is in the function's context and needs no wait.
  bool try_launch(const Function& function, const LaunchConfig& config, const Argument* arguments,
                  std::size_t count) const;

 private:
  struct Slot {
    Argument::Kind takes;  ///< `array`, `real` or `integer`.
    bool is_const;
    DType::Kind kind;  ///< With `size`, the element's type.
    std::uint8_t size;
    std::uint32_t offset;
  };
  static constexpr std::size_t most = 24;

  static bool write_number(Slot slot, const Argument& argument, char* out);
  bool is_within_limits(const LaunchConfig& config) const;

  ContextImpl* context_ = nullptr;  ///< A primary one, which needs no lease.
  std::size_t count_ = SIZE_MAX;
  /// Any grid and block within these is allowed. Some that are not, are too.
  Dim3 grid_, block_;
  std::uint32_t threads_ = 0;
  std::array<Slot, most> slots_{};
};

}  // namespace oro
