// Programs, and what they have loaded into contexts, from the inside.
#pragma once

#include <map>
#include <mutex>

#include "compile/compile.hpp"
#include "context/scope.hpp"
#include "launch/quick_launch.hpp"
#include "orochi_py/program.hpp"
#include "stream/usage.hpp"

namespace oro {

using BinaryPtr = std::shared_ptr<const compile::Binary>;

class Module;

/// A kernel in one context, with all that a launch needs worked out beforehand.
struct Function {
  Module* module = nullptr;
  const compile::KernelEntry* entry = nullptr;
  Handle handle = nullptr;
  std::vector<std::uint32_t> offsets;  ///< Of each parameter in the packed arguments.
  std::uint32_t packed_size = 0;
  std::uint32_t max_threads = 0;
  std::uint32_t static_shared = 0;
  std::atomic<std::uint32_t> shared_allowed{0};  ///< The dynamic shared memory that it may be given now.
  QuickLaunch quick;
};

[[noreturn, gnu::cold]] void refuse_launch(const Function& function, ContextImpl& context, Status status);

/// A binary loaded into a context. It does not hold the context: a long-lived Program would otherwise
/// keep every context that it ever ran in.
class Module final : public Object {
 public:
  /// This and the two lookups are called in a Scope of the context.
  Module(ContextImpl& context, BinaryPtr binary);
  Function& function(ContextImpl& entered, const std::string& name);
  void variable(ContextImpl& entered, const std::string& name, Address& address, std::size_t& size);
  /// Opts in to more dynamic shared memory than kernels get by default, or names the limit.
  void allow_shared(ContextImpl& entered, Function& function, std::size_t bytes);

  const WeakContext context;
  /// Of its variables. Launches announce themselves here once one has been asked for as a buffer.
  Usage usage;
  std::atomic<bool> has_visible_variables{false};

 private:
  bool dispose() noexcept override;

  const BinaryPtr binary_;
  Handle handle_ = nullptr;
  std::mutex mutex_;
  std::map<const compile::KernelEntry*, Function> functions_;
};

struct ProgramImpl final : Program {
  /// The binary that runs on `target`, compiled now if need be.
  BinaryPtr binary(const std::string& target);
  /// The same for a question that any target can answer, so that a loaded program needs no device.
  BinaryPtr any_binary(const std::string& target);
  /// The same, but one that has the kernel: a saved program may have it for some of its targets only.
  BinaryPtr binary_with_kernel(const std::string& kernel, const std::string& target);
  /// In a Scope of the context.
  Ref<Module> module(ContextImpl& entered);

  std::string name;
  std::optional<Source> source;
  std::optional<int> warp_size;

  std::mutex compiling;
  std::map<std::string, BinaryPtr> binaries;
  std::atomic<bool> has_warned{false};
  std::mutex loading;
  std::vector<Ref<Module>> modules;
  std::vector<Ref<Module>> primary_modules;  ///< Never dropped, so that kernels may point into them.
};

/// A Function, and whatever keeps it alive.
struct BoundFunction {
  Function* function;
  Ref<Module> keep;
};

struct KernelImpl final : Kernel {
  KernelImpl(ProgramImpl& program, std::string name) : program(&program), name(std::move(name)) {}

  BoundFunction in(ContextImpl& context) {
    // The function of the primary context last used is found with no lock and no count.
    Function* known = recent.load(std::memory_order_acquire);
    return known && known->module->context.is(context) ? BoundFunction{known, {}} : load(context);
  }
  BoundFunction load(ContextImpl& context);

  const Ref<ProgramImpl> program;
  const std::string name;
  std::string described_for;  ///< The target whose signature `parameters` gives; empty for the working one.
  std::atomic<Function*> recent{nullptr};
};

inline ProgramImpl& impl(Program& program) { return static_cast<ProgramImpl&>(program); }
inline KernelImpl& impl(Kernel& kernel) { return static_cast<KernelImpl&>(kernel); }

}  // namespace oro
