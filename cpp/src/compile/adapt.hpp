// Edits source so that the other compilers make of it what NVRTC would. Every line keeps its number.
#pragma once

#include "compiler.hpp"

namespace oro::compile {

class Adapter {
 public:
  /// Does nothing for NVIDIA's targets. The variables of a source that is only linked stay private.
  void adapt(backends::CompileRequest& request, bool is_only_linked);

  /// One message in place of the log, if inline PTX is why a compilation failed; else empty.
  std::string explain(const std::string& log, const std::string& target) const;

 private:
  std::vector<std::string> ptx_places_;
};

}  // namespace oro::compile
