// Programs, and what they have loaded into contexts, from the inside.
#pragma once

#include <algorithm>
#include <map>

#include "compile/compile.hpp"
#include "context/scope.hpp"
#include "orochi_py/program.hpp"
#include "program/turns.hpp"
#include "stream/usage.hpp"

namespace oro {

using BinaryPtr = std::shared_ptr<const compile::Binary>;

class Module;

/// A kernel in one context.
struct Function {
  /// What the launch works out for itself, once.
  struct Plan {
    virtual ~Plan() = default;
  };
  ~Function() { delete plan.load(); }

  Module* module = nullptr;
  const compile::KernelEntry* entry = nullptr;
  Handle handle = nullptr;
  std::uint32_t max_threads = 0;
  std::uint32_t static_shared = 0;
  std::atomic<std::uint32_t> shared_allowed{0};  ///< The dynamic shared memory that it may be given now.
  std::atomic<const Plan*> plan{nullptr};
};

/// A binary loaded into a context. It does not hold the context: a long-lived Program would otherwise
/// keep every context that it ever ran in.
class Module final : public Object {
 public:
  /// This and the two lookups are called in a Scope of the context.
  Module(ContextImpl& context, BinaryPtr binary, bool is_counted);
  bool can_be_checked(ContextImpl& entered) const { return entered.driver.can_check(handle_); }
  Function& function(ContextImpl& entered, const std::string& name);
  void variable(ContextImpl& entered, const std::string& name, Address& address, std::size_t& size);
  /// Opts in to more dynamic shared memory than kernels get by default, or names the limit.
  void allow_shared(ContextImpl& entered, Function& function, std::size_t bytes);

  /// Makes this, the module of an instance that was compiled on demand, share the variables of `original`.
  void mirror(ContextImpl& entered, const Ref<Module>& original);
  /// Runs `launch`, which queues one of its kernels, in order with other uses of its variables.
  void launch_with_variables(const Queue& queue, const std::function<void()>& launch);

  const WeakContext context;
  const bool has_variables;
  /// Of its variables. Launches announce themselves here once one has been asked for as a buffer.
  Usage usage;
  std::atomic<bool> has_visible_variables{false};

 private:
  bool dispose() noexcept override;

  void variable_at(ContextImpl& entered, const std::string& name, Address& address, std::size_t& size);

  const BinaryPtr binary_;
  const bool is_counted_;
  Handle handle_ = nullptr;
  base::Mutex<base::Rank::module> mutex_;
  std::map<const compile::KernelEntry*, Function> functions_;

  struct Mirrored {
    Address own, original;
    std::size_t size;
  };
  void launch_mirrored(const Queue& queue, const std::function<void()>& launch);

  std::atomic<bool> is_in_mirror_{false};  ///< It is a mirror, or has one.
  std::atomic<int> unlocked_launches_{0};  ///< Under way, having seen that it is not.
  Ref<Module> original_;
  std::vector<Mirrored> mirrored_;
  base::Mutex<base::Rank::mirrors> mirrors_mutex_;
};

struct ProgramImpl final : Program {
  /// The binary that runs on `target`, compiled now if need be.
  BinaryPtr binary(const std::string& target);
  BinaryPtr binary(const DeviceImpl& device);
  /// The same for a question that any target can answer, so that a loaded program needs no device.
  BinaryPtr any_binary(const std::string& target);
  /// The same, but one that has the kernel: a saved program may have it for some of its targets only.
  BinaryPtr binary_with_kernel(const std::string& kernel, const std::string& target);
  /// Itself, or for a template instance that `own` lacks a program with the same source and that instance.
  Ref<ProgramImpl> defining(const std::string& kernel, const compile::Binary& own,
                            bool only_for_that_target = false);
  /// Itself, or one that also has the instances that were compiled on demand.
  Ref<ProgramImpl> with_all_instances();
  /// In a Scope of the context.
  Ref<Module> module(ContextImpl& entered);

  std::string name;
  std::optional<Source> source;
  std::optional<int> warp_size;
  bool is_ours = false;  ///< Then `live_handles` leaves its modules out: no caller could release them.

  base::Mutex<base::Rank::program_binaries> binaries_mutex;
  std::map<std::string, BinaryPtr> binaries;  ///< A loaded program's never change, and need no lock.

 private:
  BinaryPtr compiled_binary(const Source& text, const std::string& target);
  BinaryPtr saved_binary(const std::string& target) const;

  Ref<ProgramImpl> variant(std::vector<std::string> instantiate) const;

  /// By instance, and by target if they are for one alone. Under `binaries_mutex`.
  std::map<std::pair<std::string, std::string>, Ref<ProgramImpl>> instances_;
  Turns compiling_, loading_;
  std::atomic<bool> has_warned_{false};
  base::Mutex<base::Rank::program_modules> modules_mutex_;
  std::vector<Ref<Module>> modules_;
  std::vector<Ref<Module>> primary_modules_;  ///< Never dropped, so that kernels may point into them.
};

/// Takes the entries whose module's context has gone out of a list. The driver is asked, and they are
/// dropped, with `mutex` let go.
template <class Entry, class Mutex, class ModuleOf>
void drop_those_of_lost_contexts(std::vector<Entry>& entries, Mutex& mutex, ModuleOf module_of) {
  std::unique_lock lock(mutex);
  const std::vector<Entry> before = entries;
  lock.unlock();
  for (const Entry& entry : before) {
    if (const Lease lease = module_of(entry)->context.lock(); lease && !lease->ask_if_lost()) continue;
    const auto is_same = [&](const Entry& other) { return module_of(other) == module_of(entry); };
    const std::lock_guard erasing(mutex);
    entries.erase(std::remove_if(entries.begin(), entries.end(), is_same), entries.end());
  }
}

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
  std::atomic<const std::vector<Parameter>*> parameters{nullptr};
  std::atomic<Function*> recent{nullptr};

 private:
  BoundFunction find_or_bind(ContextImpl& context);

  base::Mutex<base::Rank::kernel_functions> mutex_;
  std::vector<BoundFunction> functions_;  ///< One for each context that it has been used in.
};

inline ProgramImpl& impl(Program& program) { return static_cast<ProgramImpl&>(program); }
inline KernelImpl& impl(Kernel& kernel) { return static_cast<KernelImpl&>(kernel); }

}  // namespace oro
