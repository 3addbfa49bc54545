// All that a launch of one kernel in one context needs, worked out at its first launch.
//
// The driver's launch pushes us out of the first-level caches and the branch predictor, so each line that we
// touch between two launches costs several times what it would in a loop of its own. What can be decided
// beforehand is therefore decided here, and the one path in launch.cpp only follows it.
#pragma once

#include "launch/arguments.hpp"
#include "launch/shape.hpp"

namespace oro {

struct LaunchPlan final : Function::Plan {
  /// Made at the first call for that function, and kept with it.
  static const LaunchPlan& of(Function& function, const ContextImpl& context) {
    const Function::Plan* known = function.plan.load(std::memory_order_acquire);
    return static_cast<const LaunchPlan&>(known ? *known : attach(function, context));
  }

  LaunchPlan(const Function& function, const ContextImpl& context);

  std::vector<Step> steps;  ///< One for each parameter.
  std::uint32_t packed_size = 0;
  bool is_checked;
  ShapeLimits limits;

 private:
  [[gnu::cold]] static const Function::Plan& attach(Function& function, const ContextImpl& context);
};

}  // namespace oro
