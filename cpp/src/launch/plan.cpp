#include "launch/plan.hpp"

namespace oro {

LaunchPlan::LaunchPlan(const Function& function, const ContextImpl& context)
    : is_checked(context.backend.traits.checks_kernels), limits(function, context) {
  const compile::KernelEntry& kernel = *function.entry;
  std::uint64_t end = 0;
  steps.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) {
    end = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
    steps.push_back(step_for(parameter, static_cast<std::uint32_t>(end),
                             text("kernel '", kernel.name, "', argument ", steps.size() + 1)));
    end += parameter.size;
  }
  constexpr std::uint64_t most = 1 << 20;
  if (end > most)
    throw UnsupportedError(text("kernel '", kernel.name, "' has ", end, " bytes of parameters"));
  packed_size = static_cast<std::uint32_t>(end);
}

const Function::Plan& LaunchPlan::attach(Function& function, const ContextImpl& context) {
  auto made = std::make_unique<LaunchPlan>(function, context);
  const Function::Plan* first = nullptr;
  return function.plan.compare_exchange_strong(first, made.get()) ? *made.release() : *first;
}

}  // namespace oro
