// Launches: checked, queued and recorded. No kernel runs.
#include <algorithm>
#include <cstring>

#include "modules.hpp"
#include "textures.hpp"

using namespace cuda_standin;

namespace {

void check_shape(const Function& function, const LaunchRecord& launch) {
  const Device& owner = device(function.context->ordinal);
  const auto within = [&](unsigned extent, int first_limit, int axis) {
    const auto limit =
        static_cast<unsigned>(owner.attribute(static_cast<CUdevice_attribute>(first_limit + axis)));
    require(extent > 0 && extent <= limit);
    return extent;
  };
  std::int64_t blocks = 1;
  int threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    blocks *= within(launch.grid[axis], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, axis);
    threads *= static_cast<int>(within(launch.block[axis], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, axis));
  }
  require(threads <= function.info.max_threads);
  require(launch.shared_bytes <= static_cast<unsigned>(function.max_dynamic_shared_bytes));
  const std::int64_t resident = function.resident_blocks(threads, launch.shared_bytes);
  require(resident > 0, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  require(
      !launch.cooperative || blocks <= resident * owner.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

const unsigned char* packed_arguments(void** extra, std::size_t expected_size) {
  const unsigned char* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<unsigned char*>(extra[1]);
    } else {
      require(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
      size = static_cast<std::size_t*>(extra[1]);
    }
  }
  require(size && *size >= expected_size && (buffer || expected_size == 0));
  require(*size == expected_size, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  return buffer;
}

/// The parameter block, with zeros between the parameters.
std::vector<unsigned char> gather_arguments(const std::vector<Parameter>& parameters, void** each,
                                            void** extra) {
  require(!(each && extra) && (each || extra || parameters.empty()));
  std::vector<unsigned char> bytes(parameters.empty() ? 0
                                                      : parameters.back().offset + parameters.back().size);
  const unsigned char* packed = extra ? packed_arguments(extra, bytes.size()) : nullptr;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const void* value = each ? each[i] : packed + parameters[i].offset;
    require(value != nullptr);
    std::memcpy(&bytes[parameters[i].offset], value, parameters[i].size);
  }
  return bytes;
}

/// Takes every aligned word of the arguments that names live memory or a texture as a use of it.
void find_uses(const LaunchRecord& launch, const Context& context, Uses& uses) {
  std::uint64_t word = 0;
  for (std::size_t offset = 0; offset + sizeof word <= launch.arguments.size(); offset += sizeof word) {
    std::memcpy(&word, &launch.arguments[offset], sizeof word);
    if (const auto texture = find_or_null<Texture>(word)) uses.insert(uses.end(), {texture, texture->array});
    const auto memory = allocation_at(word);
    if (!memory) continue;
    uses.push_back(memory);
    if (!memory->has_device_address(word)) {
      violation("kernel " + launch.name + " was given the host address of " + memory->describe());
    } else if (memory->access_from(context) == CU_MEM_ACCESS_FLAGS_PROT_NONE) {
      violation("kernel " + launch.name + " cannot reach " + memory->describe());
    }
  }
}

void log_launch(LaunchRecord launch, const Stream& stream) {
  launch.stream = stream.is_default() ? nullptr : as<CUstream>(stream.handle);
  LaunchLog& log = the<LaunchLog>();
  if (log.newest.size() == LaunchLog::capacity) log.newest.pop_front();
  log.newest.push_back(std::move(launch));
  ++log.total;
}

void queue_launch(CUfunction handle, const std::array<unsigned, 3>& grid,
                  const std::array<unsigned, 3>& block, unsigned shared_bytes, CUstream stream_handle,
                  void** arguments, void** extra, bool cooperative) {
  const auto context = current_context();
  const auto function = find<Function>(handle);
  const auto stream = find_stream(stream_handle);
  require(function->context == context && stream->context == context, CUDA_ERROR_INVALID_HANDLE);
  LaunchRecord launch{function->name,  grid,
                      block,           shared_bytes,
                      cooperative,     nullptr,
                      context->handle, gather_arguments(function->info.parameters, arguments, extra)};
  check_shape(*function, launch);

  Work work;
  work.name = "kernel " + launch.name;
  work.uses.push_back(function);
  find_uses(launch, *context, work.uses);
  work.run = [launch = std::move(launch)](const Stream& on) { log_launch(launch, on); };
  submit(stream, std::move(work));
}

}  // namespace

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  return serve(__func__, [&] {
    queue_launch(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream,
                 arguments, extra, false);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  return serve(__func__, [&] {
    require(config != nullptr);
    bool cooperative = false;
    for (unsigned i = 0; i < config->numAttrs; ++i) {
      const auto& [id, padding, value] = config->attrs[i];
      cooperative |= id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value.cooperative != 0;
      if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) continue;
      const auto [x, y, z] = value.clusterDim;
      require(id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
      require(x * y * z != 0 && x * y * z <= 8 &&
                  config->gridDimX % x + config->gridDimY % y + config->gridDimZ % z == 0,
              CUDA_ERROR_INVALID_CLUSTER_SIZE);
    }
    queue_launch(function, {config->gridDimX, config->gridDimY, config->gridDimZ},
                 {config->blockDimX, config->blockDimY, config->blockDimZ}, config->sharedMemBytes,
                 config->hStream, arguments, extra, cooperative);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z,
                                   unsigned shared_bytes, CUstream stream, void** arguments) {
  return serve(__func__, [&] {
    queue_launch(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream,
                 arguments, nullptr, true);
  });
}
