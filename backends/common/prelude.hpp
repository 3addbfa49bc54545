// The files that come before every source. The build embeds each folder of backends/device.
#pragma once

#include <map>
#include <string>

#include "compiler.hpp"

namespace oro::backends {

/// Texts, by the name that an #include gives.
using Files = std::map<std::string, std::string>;

const Files& portable_prelude();
const Files& toolkit_prelude();
const Files& cuda_prelude();
const Files& hip_prelude();
const Files& cpu_prelude();

/// Our own of the toolkit's and the standard headers, by all their names, for compilers that cannot read
/// those.
const Files& toolkit_headers();
/// Whether the source may include one of them.
bool needs_toolkit(const CompileRequest& request);

/// The options that tell the prelude what to make, and of which warps.
std::vector<std::string> prelude_macros(const CompileRequest& request, int native_warp_size);

/// Names that the source is to have for itself. Where they are declared before it, they are declared as
/// others.
struct HiddenNames {
  std::vector<std::string> options() const;
  /// Comes after the prelude. The hidden functions remain, as the last choice among overloads.
  std::string ending() const;

  std::set<std::string> names, functions;
};

/// The #defines of `CompileOptions::written_for`, which come after the prelude.
std::string nvrtc_macros(const CompileOptions& options);

}  // namespace oro::backends
