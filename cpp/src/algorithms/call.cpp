#include "algorithms/call.hpp"

#include "orochi_py/foreign.hpp"

namespace oro::algorithms {
namespace {

Ref<Context> context_for(const StreamRef& stream, std::initializer_list<Named> arrays) {
  if (stream.own) return &stream.own->context();
  Context* of_host_memory = nullptr;
  for (const Named array : arrays) {
    Context* context = array.buffer ? array.buffer->context() : nullptr;
    if (context && array.buffer->kind() == MemoryKind::device) return context;
    if (!of_host_memory) of_host_memory = context;
  }
  return of_host_memory ? of_host_memory : empty({0}, {}, {MemoryKind::device, nullptr, stream}).context();
}

/// As for a launch, borrowed arrays come first: work on another stream would not keep them.
StreamRef implied_stream(const Context& context, std::initializer_list<Named> arrays) {
  StreamRef stream;
  for (const Named array : arrays) {
    if (!array.buffer) continue;
    if (const Argument::Array* borrowed = borrowed_by(*array.buffer)) {
      if (borrowed->stream == 0 || array.buffer->context() != &context) return {};
      stream = ForeignStream{borrowed->stream, no_ordinal,
                             borrowed->stream_owner ? *borrowed->stream_owner : Owner()};
      stream.is_implied = true;
      return stream;
    }
    if (!stream && array.buffer->context() == &context) stream = stream_for(*array.buffer);
  }
  return stream;
}

std::uint32_t alignment_of(const Buffer& array) {
  return algorithms::alignment_of(array.dtype().size |
                                  static_cast<std::uint32_t>(array.address() | stride_of(array)));
}

bool is_aligned(const Buffer& array) {
  return array.size() == 0 || alignment_of(array) == algorithms::alignment_of(array.dtype().size);
}

}  // namespace

Call::Call(const Checks& checks, const StreamRef& stream, std::initializer_list<Named> arrays)
    : context_(context_for(stream, arrays)) {
  const Device& device = context_->device();
  place_.context = context_;
  for (const Named array : arrays) checks.within_reach(array, device);
  place_.stream = stream ? stream : implied_stream(*context_, arrays);
  if (!device.backend().runs_on_host()) shapes_ = &shapes_for(device.arch());
}

std::uint64_t Call::resident_blocks(const Shape& shape, std::uint64_t wanted) const {
  if (wanted <= shape.blocks) return wanted;
  const std::uint64_t processors = context_->device().attribute(DeviceAttribute::multiprocessor_count);
  return std::min(wanted, processors * shape.blocks);
}

Buffer Call::result(const std::optional<Buffer>& given, const Dims& shape, DType dtype) const {
  return given ? *given : empty(shape, dtype, place_);
}

Buffer Call::scratch(std::uint64_t count, DType dtype) const {
  return host::temporary({static_cast<std::int64_t>(count)}, dtype, *context_, place_.stream);
}

Buffer Call::cleared(std::uint64_t count, DType dtype) const {
  Buffer buffer = scratch(count, dtype);
  const std::uint64_t zero = 0;
  buffer.fill(&zero, place_.stream);
  return buffer;
}

Buffer Call::aligned(const Buffer& array) const { return is_aligned(array) ? array : copy_of(array); }

Buffer Call::aligned_output(const Buffer& array) const {
  return is_aligned(array) ? array : scratch(array.size(), array.dtype());
}

Buffer Call::copy_of(const Buffer& array) const {
  Buffer copy = scratch(array.size(), array.dtype());
  move(array, copy);
  return copy;
}

void Call::put_back(const Buffer& array, const Buffer& stand_in) const {
  if (array.address() != stand_in.address()) move(stand_in, array);
}

// Not `copy`, which waits for host memory.
void Call::move(const Buffer& from, const Buffer& to) const {
  const std::uint32_t size = from.dtype().size, alignment = std::min(alignment_of(from), alignment_of(to));
  const Kernels& kernels = kernels_of("arrays.h", {nullptr, word_dtype(size), alignment},
                                      [&] { return Names{instance("move", bytes_type(size, alignment))}; });
  const std::uint32_t threads = shapes_ ? 256 : 1, share = shapes_ ? 2048 : 1 << 16;
  launcher(kernels[0], blocks_over(from.size(), share), threads)(address(from), stride_of(from), address(to),
                                                                 stride_of(to), from.size(), share);
}

Launcher Call::launcher(const Ref<Kernel>& kernel, std::uint64_t blocks, std::uint32_t threads,
                        std::uint32_t shared_bytes) const {
  // Too many for any device stay too many.
  const auto grid = static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, UINT32_MAX));
  return {kernel, {grid, threads, place_.stream, shared_bytes}};
}

}  // namespace oro::algorithms
