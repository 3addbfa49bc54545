// Loading modules, and questions about their kernels.
#include "modules.hpp"

#include <algorithm>
#include <cstring>

#include "capture.hpp"

using namespace cuda_standin;

namespace {

struct Module : Object {
  void on_destroy() override {
    for (const auto& entry : functions) destroy(*entry.second);
    for (const auto& entry : variables) destroy(*entry.second);
  }

  std::map<std::string, std::shared_ptr<Function>> functions;
  std::map<std::string, std::shared_ptr<Allocation>> variables;
};

void load(CUmodule* out, const void* image) {
  const auto context = current_context();
  require(out && image);
  const Cubin cubin = read_cubin(static_cast<const char*>(image));
  const int capability = the<Settings>().capability;
  require(cubin.architecture <= capability && (cubin.is_ptx || cubin.architecture / 10 == capability / 10),
          CUDA_ERROR_NO_BINARY_FOR_GPU);

  // No kernel runs here, so the library must copy and fill without its own.
  for (const auto& kernel : cubin.kernels)
    require(kernel.first.rfind("_ZN6orochi4copy", 0) != 0, CUDA_ERROR_NO_BINARY_FOR_GPU);

  const auto module = create<Module>("module", context);
  const int shared_limit =
      device(context->ordinal).attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  for (const auto& [name, info] : cubin.kernels) {
    const auto function = module->functions[name] = create<Function>(nullptr, context);
    function->name = name;
    function->info = info;
    function->constant_bytes = cubin.constant_bytes;
    function->max_dynamic_shared_bytes = shared_limit - info.static_shared_bytes;
  }
  for (const auto& [name, info] : cubin.variables) {
    const auto memory = allocate_on_device(MemoryKind::variable, context, context->ordinal, info.size);
    std::memset(memory->bytes, 0, info.size);
    info.initial.copy(memory->bytes, info.size);
    module->variables[name] = memory;
  }
  *out = as<CUmodule>(module->handle);
}

template <class Map>
auto named(const Map& symbols, const char* name) {
  current_context();
  require(name != nullptr);
  const auto found = symbols.find(name);
  require(found != symbols.end(), CUDA_ERROR_NOT_FOUND);
  return found->second;
}

int attribute_of(const Function& function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return function.info.max_threads;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return function.info.static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return function.constant_bytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return function.info.local_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return function.info.registers;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return the<Settings>().capability;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return function.max_dynamic_shared_bytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return function.shared_carveout;
    default:
      require(static_cast<unsigned>(attribute) < CU_FUNC_ATTRIBUTE_MAX);
      return 0;
  }
}

}  // namespace

int Function::resident_blocks(int threads, std::size_t dynamic_shared_bytes) const {
  if (threads > info.max_threads || dynamic_shared_bytes > static_cast<std::size_t>(max_dynamic_shared_bytes))
    return 0;
  const Device& owner = device(context->ordinal);
  const auto lanes = static_cast<int>(round_up(threads, owner.attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)));
  const int shared = static_cast<int>(dynamic_shared_bytes) + info.static_shared_bytes +
                     owner.attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  return std::min({owner.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                   owner.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / lanes,
                   owner.attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) /
                       (lanes * std::max(info.registers, 1)),
                   owner.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared});
}

CUresult cuModuleLoadData(CUmodule* out, const void* image) {
  return serve(__func__, [&] { load(out, image); });
}

CUresult cuModuleUnload(CUmodule handle) {
  return serve(__func__, [&] {
    const auto module = find<Module>(handle);
    check_freeing_context(*module);
    refuse_if_unsafe_for_capture();
    destroy(*module);
  });
}

CUresult cuModuleGetFunction(CUfunction* out, CUmodule handle, const char* name) {
  return serve(__func__,
               [&] { output(out) = as<CUfunction>(named(find<Module>(handle)->functions, name)->handle); });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule handle, const char* name) {
  return serve(__func__, [&] {
    const auto variable = named(find<Module>(handle)->variables, name);
    if (address) *address = variable->device_base;
    if (size) *size = variable->size;
  });
}

CUresult cuFuncGetAttribute(int* out, CUfunction_attribute attribute, CUfunction handle) {
  return serve(__func__, [&] { output(out) = attribute_of(*find<Function>(handle), attribute); });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return serve(__func__, [&] {
    const auto function = find<Function>(handle);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      const int limit =
          device(function->context->ordinal).attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
      require(value >= 0 && value <= limit - function->info.static_shared_bytes);
      function->max_dynamic_shared_bytes = value;
    } else {
      require(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 && value <= 100);
      function->shared_carveout = value;
    }
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* out, CUfunction handle, int threads,
                                                     size_t shared_bytes) {
  return serve(__func__, [&] {
    current_context();
    require(threads > 0);
    output(out) = find<Function>(handle)->resident_blocks(threads, shared_bytes);
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction handle,
                                          CUoccupancyB2DSize shared_by_block, size_t shared_bytes,
                                          int block_limit) {
  return serve(__func__, [&] {
    const Device& owner = device(current_context()->ordinal);
    const auto function = find<Function>(handle);
    require(!shared_by_block, CUDA_ERROR_NOT_SUPPORTED);
    int best_blocks = output(block) = 0;
    int threads =
        block_limit > 0 ? std::min(block_limit, function->info.max_threads) : function->info.max_threads;
    for (; threads > 0; threads -= owner.attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)) {
      const int blocks = function->resident_blocks(threads, shared_bytes);
      if (blocks * threads <= best_blocks * *block) continue;
      best_blocks = blocks;
      *block = threads;
    }
    output(grid) = best_blocks * owner.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  });
}
