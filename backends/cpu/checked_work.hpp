// Launches, copies and fills as they run under OROCHI_CPU_CHECK.
#pragma once

#include "cpu/context.hpp"

namespace oro::backends::cpu {

/// Runs the launch as `run_grid` does, and records a finding in `context`.
void run_checked(const Launch& launch, const LaunchArguments& arguments, Context& context);

/// After the rows of `box` have been copied in memory, or with no source address filled.
void check_transfer(const BoxCopy& box, Context& context);

}  // namespace oro::backends::cpu
