// The files that come before every source. The build embeds each folder of backends/device.
#pragma once

#include <map>
#include <string>

namespace oro::backends {

/// Texts, by the name that an #include gives.
using Files = std::map<std::string, std::string>;

const Files& portable_prelude();
const Files& cuda_prelude();
const Files& hip_prelude();
const Files& cpu_prelude();

}  // namespace oro::backends
