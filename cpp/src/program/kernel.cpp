#include "program/program.hpp"

namespace oro {
namespace {

/// Runs `call` on the kernel's function in `context`, or in the working one.
template <class Call>
void with_function(Kernel& kernel, Context* context, Call&& call) {
  const Lease lease = working_context(context);
  const Scope scope(*lease);
  const BoundFunction bound = impl(kernel).in(*lease);
  call(*lease, *bound.function);
}

}  // namespace

BoundFunction KernelImpl::find_or_bind(ContextImpl& context) {
  require_usable_process();
  {
    const std::lock_guard lock(mutex_);
    for (const BoundFunction& bound : functions_) {
      if (bound.keep->context.is(context)) return bound;
    }
  }
  const Blocking blocking;
  const Scope scope(context);
  const BinaryPtr own = program->binary(context.device);
  const bool has_suffix =
      described_for.size() == own->target.size() + 1 && compile::runs_on(described_for, own->target);
  const Ref<ProgramImpl> holder = program->defining(
      name, *(has_suffix && program->source ? program->binary(described_for) : own), has_suffix);
  const Ref<Module> module = holder->module(context);
  if (holder != program && !own->variables.empty()) module->mirror(context, program->module(context));
  BoundFunction made{&module->function(context, name), module};
  drop_those_of_lost_contexts(functions_, mutex_, [](const BoundFunction& bound) { return &*bound.keep; });
  const std::lock_guard lock(mutex_);
  functions_.push_back(made);
  return made;
}

BoundFunction KernelImpl::load(ContextImpl& context) {
  BoundFunction bound = find_or_bind(context);
  if (context.ownership == Ownership::primary) recent.store(bound.function, std::memory_order_release);
  return bound;
}

Program& Kernel::program() const { return *static_cast<const KernelImpl&>(*this).program; }
const std::string& Kernel::name() const { return static_cast<const KernelImpl&>(*this).name; }

const std::vector<Parameter>& Kernel::parameters() {
  KernelImpl& self = impl(*this);
  if (const auto* known = self.parameters.load(std::memory_order_acquire)) return *known;
  const Blocking blocking;
  const BinaryPtr binary = self.program->binary_with_kernel(self.name, self.described_for);
  const auto& found = compile::find_kernel(*binary, self.name).parameters;
  if (!self.described_for.empty()) self.parameters.store(&found, std::memory_order_release);
  return found;
}

int Kernel::attribute(KernelAttribute attribute, Context* context) {
  int value = 0;
  with_function(*this, context, [&](ContextImpl& in, Function& function) {
    in.check(in.driver.get_function_attribute(function.handle, attribute, value));
  });
  return value;
}

void Kernel::set_attribute(KernelAttribute attribute, int value, Context* context) {
  const bool is_carveout = attribute == KernelAttribute::preferred_shared_carveout;
  if (!is_carveout && attribute != KernelAttribute::max_dynamic_shared_bytes) {
    throw std::invalid_argument("only MAX_DYNAMIC_SHARED_BYTES and PREFERRED_SHARED_CARVEOUT can be set");
  }
  if (is_carveout ? value < -1 || value > 100 : value < 0) {
    throw std::invalid_argument(
        text(value, " is not ", is_carveout ? "a percentage, or -1 for none" : "a size"));
  }
  with_function(*this, context, [&](ContextImpl& in, Function& function) {
    if (!is_carveout) return function.module->allow_shared(in, function, value);
    in.check(in.driver.set_function_attribute(function.handle, attribute, value));
  });
}

int Kernel::occupancy(int block_threads, std::size_t shared_bytes, Context* context) {
  int blocks = 0;
  with_function(*this, context, [&](ContextImpl& in, Function& function) {
    if (block_threads < 1 || static_cast<std::uint32_t>(block_threads) > function.max_threads) {
      throw std::invalid_argument(text("kernel '", name(), "' takes blocks of 1 to ", function.max_threads,
                                       " threads, not ", block_threads));
    }
    function.module->allow_shared(in, function, shared_bytes);
    in.check(in.driver.occupancy(function.handle, block_threads, shared_bytes, blocks));
  });
  return blocks;
}

LaunchShape Kernel::suggest_block(std::size_t shared_bytes, Context* context) {
  LaunchShape shape;
  with_function(*this, context, [&](ContextImpl& in, Function& function) {
    function.module->allow_shared(in, function, shared_bytes);
    in.check(in.driver.suggest_block(function.handle, shared_bytes, shape.grid, shape.block));
    // HIP's own figure counts another unit on gfx11 than its occupancy does.
    int resident = 0;
    in.check(in.driver.occupancy(function.handle, shape.block, shared_bytes, resident));
    shape.grid = resident * static_cast<int>(in.device.attribute(DeviceAttribute::multiprocessor_count));
  });
  return shape;
}

}  // namespace oro
