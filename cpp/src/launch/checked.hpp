// A launch on a back end that checks its kernels, and so needs to know what the arguments are.
#pragma once

#include "launch/plan.hpp"

namespace oro {

[[gnu::cold]] Status launch_checked(ContextImpl& context, const backends::Launch& launch,
                                    const LaunchPlan& plan, const Argument* given);

}  // namespace oro
