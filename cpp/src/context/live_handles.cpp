#include "context/backend.hpp"
#include "runtime/disposal.hpp"
#include "runtime/process.hpp"

namespace oro {

std::map<std::string, std::int64_t> live_handles() {
  require_usable_process();
  retry_postponed(Sweep::all);
  auto counts = counted_handles();
  std::int64_t& contexts = counts["context"];
  std::int64_t& modules = counts["module"];
  for (BackendImpl* backend : backends_in_use()) {
    if (backend) backend->registry.count(contexts, modules);
  }
  return counts;
}

}  // namespace oro
