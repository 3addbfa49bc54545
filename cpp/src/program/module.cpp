#include <algorithm>

#include "base/undo.hpp"
#include "context/wait.hpp"
#include "program/program.hpp"

namespace oro {

Module::Module(ContextImpl& entered, BinaryPtr binary, bool is_counted)
    : context(entered),
      has_variables(!binary->variables.empty()),
      binary_(std::move(binary)),
      is_counted_(is_counted) {
  const Status status = entered.driver.load_module(binary_->image, handle_);
  if (!status.ok()) {
    const auto advise = backends::catalog[entered.device.backend.index].load_advice;
    const std::string advice = advise ? advise(binary_->image, entered.driver.version()) : "";
    entered.fail(status,
                 text("loading the binary for ", binary_->target, advice.empty() ? "" : " (" + advice + ")"));
  }
  note_module_image(entered, binary_->image);
  if (is_counted_) ++entered.modules;
}

bool Module::dispose() noexcept {
  const Lease lease = context.lock();
  if (!lease) return true;
  const bool has_ended = try_release_in(*lease, "a module", [&] {
    try {
      // Launches do not note which streams hold a module's kernels, so wait for them all.
      drain_context(*lease);
    } catch (const DriverError&) {  // NOLINT(bugprone-empty-catch): after a fault nothing runs any more.
    }
    lease->check(lease->driver.unload_module(handle_));
  });
  if (!has_ended) return false;
  if (is_counted_) --lease->modules;
  return true;
}

Function& Module::function(ContextImpl& entered, const std::string& name) {
  const compile::KernelEntry& entry = compile::find_kernel(*binary_, name);
  const std::lock_guard lock(mutex_);
  Function& function = functions_[&entry];
  if (function.module) return function;

  entered.check(entered.driver.find_function(handle_, entry.symbol.c_str(), function.handle),
                entry.name.c_str());
  const auto read = [&](KernelAttribute attribute) {
    int value = 0;
    entered.check(entered.driver.get_function_attribute(function.handle, attribute, value));
    return static_cast<std::uint32_t>(value);
  };
  function.max_threads = read(KernelAttribute::max_threads_per_block);
  function.static_shared = read(KernelAttribute::static_shared_bytes);
  function.shared_allowed = read(KernelAttribute::max_dynamic_shared_bytes);
  function.entry = &entry;
  function.module = this;
  return function;
}

void Module::variable_at(ContextImpl& entered, const std::string& name, Address& address, std::size_t& size) {
  const compile::VariableEntry& entry = compile::find_variable(*binary_, name);
  entered.check(entered.driver.find_variable(handle_, entry.symbol.c_str(), address, size),
                entry.name.c_str());
}

void Module::variable(ContextImpl& entered, const std::string& name, Address& address, std::size_t& size) {
  variable_at(entered, name, address, size);
  // Nothing knows which streams hold the launches made so far.
  if (has_visible_variables.exchange(true)) return;
  Undo interrupted([&] { has_visible_variables = false; });
  drain_context(entered);
  interrupted.cancel();
}

void Module::allow_shared(ContextImpl& entered, Function& function, std::size_t bytes) {
  const std::uint32_t limit = entered.device.limits.shared_bytes;
  if (bytes > limit || bytes + function.static_shared > limit) {
    throw std::invalid_argument(text("kernel '", function.entry->name, "': ", bytes, " bytes of dynamic and ",
                                     function.static_shared,
                                     " of static shared memory are above the limit of ", limit, " on ",
                                     entered.device.label(), " (MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)"));
  }
  const std::lock_guard lock(mutex_);
  if (bytes <= function.shared_allowed) return;
  entered.check(entered.driver.set_function_attribute(
      function.handle, KernelAttribute::max_dynamic_shared_bytes, static_cast<int>(bytes)));
  function.shared_allowed = static_cast<std::uint32_t>(bytes);
}

}  // namespace oro
