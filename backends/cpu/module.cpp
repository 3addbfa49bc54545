// Modules and their kernels: loading an image from memory, attributes, and the checks before a launch.
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "base/mutex.hpp"
#include "base/shared_library.hpp"
#include "cpu/allocations.hpp"
#include "cpu/check/checked_image.hpp"
#include "cpu/checked_work.hpp"
#include "cpu/cpu_driver.hpp"
#include "cpu/grid.hpp"
#include "cpu/host.hpp"
#include "cpu/limits.hpp"
#include "cpu/stream.hpp"

namespace oro::backends::cpu {
namespace {

struct Module {
  explicit Module(const std::vector<ElfSymbol>& all) : shared(all) {
    for (const ElfSymbol& symbol : all) {
      if (symbol.defined) symbols.emplace(symbol.name, symbol);
    }
  }

  const ElfSymbol* find(const char* name, int type) const {
    const auto found = symbols.find(name);
    return found != symbols.end() && found->second.type == type ? &found->second : nullptr;
  }

  base::SharedLibrary library;
  std::unordered_map<Address, const abi::Entry*> entries;  ///< By the kernel's address.
  Address load_address = 0;
  int warp_size = 0;
  Context* context = nullptr;
  std::unordered_map<std::string, ElfSymbol> symbols;
  const SharedVariables shared;
  std::unique_ptr<const check::CheckedImage> checked;
  base::Mutex<base::Rank::cpu_module> mutex;  ///< For the members below.
  std::map<std::string, Kernel> kernels;
  std::vector<Address> variables;  ///< Those that are in the table of allocations.
};

int blocks_per_core(const Kernel& kernel, std::uint64_t block_threads, std::size_t dynamic_shared_bytes) {
  if (block_threads == 0 || block_threads > static_cast<std::uint64_t>(kernel.max_threads) ||
      dynamic_shared_bytes > static_cast<std::size_t>(kernel.max_dynamic_shared_bytes)) {
    return 0;
  }
  const std::size_t shared = std::max<std::size_t>(kernel.static_shared_bytes + dynamic_shared_bytes, 1);
  return static_cast<int>(
      std::min<std::size_t>({limits::blocks_per_core, limits::shared_bytes_opt_in / shared,
                             limits::threads_per_core / round_up(block_threads, kernel.warp_size)}));
}

/// A launch that owns its arguments, for a graph.
template <class Run>
Operation keep_launch(const Launch& launch, const Run& run) {
  const auto* packed = static_cast<const char*>(launch.packed);
  std::vector<std::ptrdiff_t> offsets(static_cast<Kernel*>(launch.function)->entry->parameter_count);
  for (std::size_t i = 0; i < offsets.size(); ++i)
    offsets[i] = static_cast<char*>(launch.arguments[i]) - packed;
  return [launch, run, offsets,
          bytes = std::vector<char>(packed, packed + launch.packed_size)](Context& context) {
    std::vector<void*> arguments;
    arguments.reserve(offsets.size());
    for (const std::ptrdiff_t offset : offsets) arguments.push_back(const_cast<char*>(bytes.data()) + offset);
    Launch replay = launch;
    replay.arguments = arguments.data();
    replay.packed = const_cast<char*>(bytes.data());
    run(replay, context);
  };
}

Status admit(const Launch& launch) {
  const int resident =
      blocks_per_core(*static_cast<Kernel*>(launch.function), volume(launch.block), launch.shared_bytes);
  if (resident == 0 || volume(launch.grid) == 0) {
    return failure(code::invalid_value, "launch",
                   "the grid, block or shared size is outside the kernel's limits");
  }
  if (const int most = resident * core_count();
      launch.cooperative && volume(launch.grid) > static_cast<std::uint64_t>(most)) {
    return failure(code::cooperative_launch_too_large, "launch",
                   "a cooperative launch can have at most " + std::to_string(most) + " blocks of this size");
  }
  return {};
}

}  // namespace

Status CpuDriver::load_module(std::string_view image, Handle& out) {
  const auto symbols = read_elf_symbols(image).value_or(std::vector<ElfSymbol>());
  auto module = std::make_unique<Module>(symbols);
  module->context = current();
  if (module->context == nullptr) return failure(code::invalid_context, __func__);
  const ElfSymbol* table = module->find(table_symbol, STT_OBJECT);
  if (table == nullptr)
    return failure(code::invalid_image, __func__, "this release's cpu compiler did not make the image");

  std::string problem;
  module->library = base::SharedLibrary::open_image("orochi-kernels", image, problem);
  if (!module->library)
    return failure(code::invalid_image, __func__, "this machine cannot load the image: " + problem);
  const auto* entry = static_cast<const abi::Entry*>(module->library.symbol(table_symbol));
  if (entry == nullptr) {
    module->library.close();
    return failure(code::invalid_image, __func__, "the image does not export its kernels");
  }
  module->load_address = reinterpret_cast<Address>(entry) - table->value;
  for (; entry->kernel != nullptr; ++entry) {
    if (entry->run != nullptr) module->entries.emplace(reinterpret_cast<Address>(entry->kernel), entry);
  }
  if (check::is_on()) {
    module->checked = check::CheckedImage::of(image, symbols, module->library, module->load_address,
                                              limits::shared_bytes_opt_in);
  }
  module->warp_size = entry->parameter_count == 64 ? 64 : 32;
  const std::lock_guard lock(module->context->mutex);
  module->context->modules.push_back(module.get());
  out = module.release();
  return {};
}

Status CpuDriver::unload_module(Handle module) {
  const std::unique_ptr<Module> owned(static_cast<Module*>(module));
  for (const Address variable : owned->variables) Allocations()->ranges.erase(variable);
  owned->library.close();
  const std::lock_guard lock(owned->context->mutex);
  auto& modules = owned->context->modules;
  modules.erase(std::remove(modules.begin(), modules.end(), module), modules.end());
  return {};
}

Status CpuDriver::find_function(Handle module, const char* symbol, Handle& out) {
  auto& loaded = *static_cast<Module*>(module);
  const ElfSymbol* function = loaded.find(symbol, STT_FUNC);
  const auto entry = loaded.entries.find(function ? loaded.load_address + function->value : 0);
  if (entry != loaded.entries.end()) {
    const std::lock_guard lock(loaded.mutex);
    Kernel& kernel = loaded.kernels[symbol];
    if (kernel.entry == nullptr) {
      kernel.symbol = symbol;
      kernel.warp_size = loaded.warp_size;
      kernel.checked = loaded.checked.get();
      const ElfSymbol* bound = loaded.find((prefix_of_locals(symbol) + "12orochi_bound").c_str(), STT_OBJECT);
      kernel.max_threads = static_cast<int>(
          std::min<std::uint64_t>(bound ? bound->size : UINT32_MAX, limits::threads_per_block));
      kernel.entry = entry->second;
      kernel.static_shared_bytes = static_cast<int>(loaded.shared.bytes_in(symbol));
      kernel.max_dynamic_shared_bytes = limits::shared_bytes - kernel.static_shared_bytes;
    }
    out = &kernel;
    return {};
  }
  return failure(code::not_found, __func__, std::string("the module has no kernel ") + symbol);
}

Status CpuDriver::find_variable(Handle module, const char* symbol, Address& address, std::size_t& size) {
  auto& loaded = *static_cast<Module*>(module);
  const ElfSymbol* variable = loaded.find(symbol, STT_OBJECT);
  if (variable == nullptr || !is_user_variable(*variable)) {
    return failure(code::not_found, __func__, std::string("the module has no variable ") + symbol);
  }
  address = loaded.load_address + variable->value;
  size = variable->size;
  const std::lock_guard lock(loaded.mutex);
  if (std::find(loaded.variables.begin(), loaded.variables.end(), address) != loaded.variables.end())
    return {};
  // The host may write even a const variable. No code shares its pages: see the linker's flags.
  if (!base::protect_pages(address, size, Access::read_write)) {
    return failure(code::out_of_memory, __func__);
  }
  loaded.variables.push_back(address);
  Allocations().add(Origin::variable, address, size, loaded.context);
  return {};
}

Status CpuDriver::get_function_attribute(Handle function, KernelAttribute attribute, int& out) {
  const auto& kernel = *static_cast<Kernel*>(function);
  out = attribute == KernelAttribute::max_threads_per_block       ? kernel.max_threads
        : attribute == KernelAttribute::static_shared_bytes       ? kernel.static_shared_bytes
        : attribute == KernelAttribute::max_dynamic_shared_bytes  ? kernel.max_dynamic_shared_bytes.load()
        : attribute == KernelAttribute::preferred_shared_carveout ? kernel.preferred_shared_carveout.load()
                                                                  : 0;
  return {};
}

Status CpuDriver::set_function_attribute(Handle function, KernelAttribute attribute, int value) {
  auto& kernel = *static_cast<Kernel*>(function);
  if (attribute == KernelAttribute::max_dynamic_shared_bytes && value >= 0 &&
      value <= limits::shared_bytes_opt_in - kernel.static_shared_bytes) {
    kernel.max_dynamic_shared_bytes = value;
  } else if (attribute == KernelAttribute::preferred_shared_carveout && value >= -1 && value <= 100) {
    kernel.preferred_shared_carveout = value;
  } else {
    return failure(code::invalid_value, __func__, "the attribute cannot be set, or not to that value");
  }
  return {};
}

Status CpuDriver::occupancy(Handle function, int block_threads, std::size_t shared_bytes, int& blocks) {
  if (block_threads <= 0) return failure(code::invalid_value, __func__, "a block needs a thread");
  blocks = blocks_per_core(*static_cast<Kernel*>(function), block_threads, shared_bytes);
  return {};
}

Status CpuDriver::suggest_block(Handle function, std::size_t shared_bytes, int& grid, int& block) {
  // Enough threads to hide the cost of starting a block, and few enough for their stacks to stay in cache.
  block = std::min(256, static_cast<Kernel*>(function)->max_threads);
  grid = core_count() * blocks_per_core(*static_cast<Kernel*>(function), block, shared_bytes);
  return grid != 0 ? Status{}
                   : failure(code::invalid_value, __func__, "no block has that much shared memory");
}

Status CpuDriver::launch(const Launch& launch) {
  if (const Status status = admit(launch); !status.ok()) return status;
  return submit(
      launch.stream, __func__, [&](Context& context) { run_grid(launch, context); },
      [&] { return keep_launch(launch, &run_grid); });
}

Status CpuDriver::launch_checked(const Launch& launch, const LaunchArguments& arguments) {
  if (const Status status = admit(launch); !status.ok()) return status;
  return submit(
      launch.stream, "launch", [&](Context& context) { run_checked(launch, arguments, context); },
      [&] {
        return keep_launch(launch, [arguments](const Launch& replay, Context& context) {
          run_checked(replay, arguments, context);
        });
      });
}

bool CpuDriver::can_check(Handle module) { return static_cast<Module*>(module)->checked != nullptr; }

}  // namespace oro::backends::cpu
