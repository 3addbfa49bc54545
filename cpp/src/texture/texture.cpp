#include "texture/texture.hpp"

#include "copy/transfer.hpp"
#include "memory/alloc/pool.hpp"
#include "memory/alloc/scratch.hpp"

namespace oro {
namespace {

using backends::ArrayDescription;
using backends::BoxEnd;
using backends::Space;

TextureArrayImpl& impl(TextureArray& array) { return static_cast<TextureArrayImpl&>(array); }
const TextureArrayImpl& impl(const TextureArray& array) {
  return static_cast<const TextureArrayImpl&>(array);
}

bool is_integer(DType dtype) { return dtype.kind == DType::integer || dtype.kind == DType::unsigned_integer; }

ArrayDescription describe(const Device& device, const Dims& shape, DType dtype, unsigned channels) {
  if (shape.empty() || shape.size() > 3) {
    throw std::invalid_argument(text("a texture array has 1 to 3 dimensions, not shape ", shape_text(shape)));
  }
  if (dtype.size > 4 || (!is_integer(dtype) && dtype.kind != DType::real)) {
    throw TypeError(
        text("a texture array holds integers of up to 32 bits, float16 or float32, not ", dtype_name(dtype)));
  }
  if (channels != 1 && channels != 2 && channels != 4) {
    throw std::invalid_argument(text("a texture array has 1, 2 or 4 channels, not ", channels));
  }
  using A = DeviceAttribute;
  constexpr std::array<std::array<A, 3>, 3> limits{{
      {A::max_texture_1d_width},
      {A::max_texture_2d_width, A::max_texture_2d_height},
      {A::max_texture_3d_width, A::max_texture_3d_height, A::max_texture_3d_depth},
  }};
  std::array<std::size_t, 3> sizes{};
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::int64_t size = shape[shape.size() - 1 - i];
    const int limit = device.attribute(limits[shape.size() - 1][i]);
    if (size < 1 || size > limit) {
      throw std::invalid_argument(text("size ", size, " in texture shape ", shape_text(shape),
                                       " is outside 1 to ", limit, ", the limit of ", device.label()));
    }
    sizes[i] = size;
  }
  return {sizes[0], sizes[1], sizes[2], dtype, channels};
}

Queue queue_for(const StreamRef& stream, const TextureArrayImpl& array) {
  array.require_open();
  Queue queue = Queue::of(stream, array.context.get());
  array.context->require_same(*queue.context, "texture array");
  return queue;
}

void copy_whole(const Queue& queue, const ArrayDescription& array, BoxEnd dst, BoxEnd src) {
  backends::BoxCopy box{dst, src, array.width * array.channels * array.element.size,
                        std::max<std::size_t>(array.height, 1), std::max<std::size_t>(array.depth, 1)};
  box.dst.pitch = box.src.pitch = box.width;
  box.dst.rows = box.src.rows = box.height;
  queue.context->check(queue.context->driver.copy_box(box, queue.stream));
}

BoxEnd end_of(const Queue& queue, TextureArrayImpl& array) {
  array.usage.use(queue, array);
  return {Space::array, 0, array.handle};
}

BoxEnd end_of(const Queue& queue, const Buffer& buffer, Access needs) {
  memory_of(buffer).use(queue, needs);
  return {Space::device, buffer.address()};
}

/// Drivers copy an array to and from dense, aligned memory of its device. Everything else passes through
/// some, as does another library's array, whose work belongs on that library's stream.
bool is_direct(const TextureArrayImpl& array, const Buffer& buffer) {
  const Allocation& memory = memory_of(buffer);
  const std::size_t texel = std::size_t{array.description.channels} * array.description.element.size;
  return memory.kind == MemoryKind::device && &memory.context->device == &array.context->device &&
         !memory.home && buffer.is_contiguous() && buffer.address() % texel == 0;
}

Buffer scratch_for(const Queue& queue, const TextureArrayImpl& array) {
  return device_scratch(queue, {0, array.description.element, array.shape, {}});
}

/// The stream, if it is one that `array` can use.
StreamRef if_usable(const StreamRef& stream, const TextureArrayImpl& array) {
  return stream.own && &stream.own->context() != array.context.get() ? StreamRef{} : stream;
}

}  // namespace

Ref<TextureArray> TextureArray::create(const Dims& shape, DType dtype, unsigned channels, Context* context) {
  const Lease lease = working_context(context);
  lease->device.require(Feature::textures);
  const ArrayDescription description = describe(lease->device, shape, dtype, channels);
  Dims with_channels = shape;
  if (channels > 1) with_channels.push_back(channels);
  const Scope scope(*lease);
  Handle handle = nullptr;
  allocate_or_reclaim(*lease, nullptr, count_bytes(with_channels, dtype),
                      [&] { return lease->driver.create_array(description, handle); });
  return new TextureArrayImpl(lease, handle, description, std::move(with_channels));
}

bool TextureArrayImpl::dispose() noexcept {
  return release_when_idle(*context, usage, "a texture array",
                           [&] { context->check(context->driver.destroy_array(handle)); });
}

Context& TextureArray::context() const { return *impl(*this).context; }
const Dims& TextureArray::shape() const { return impl(*this).shape; }
DType TextureArray::dtype() const { return impl(*this).description.element; }
unsigned TextureArray::channels() const { return impl(*this).description.channels; }

Ref<Texture> Texture::create(TextureArray& given, const Sampling& sampling) {
  TextureArrayImpl& array = impl(given);
  array.require_open();
  const DType dtype = given.dtype();
  if (sampling.normalized_values && (!is_integer(dtype) || dtype.size > 2)) {
    throw std::invalid_argument(
        text("normalized_values needs integers of 8 or 16 bits, not ", dtype_name(dtype)));
  }
  if (sampling.filter_mode == FilterMode::linear && is_integer(dtype) && !sampling.normalized_values) {
    throw std::invalid_argument("linear filtering needs floats, or integers with normalized_values");
  }
  const bool repeats =
      sampling.address_mode == AddressMode::wrap || sampling.address_mode == AddressMode::mirror;
  if (repeats && !sampling.normalized_coordinates) {
    throw std::invalid_argument("the wrap and mirror address modes need normalized_coordinates");
  }
  std::uint64_t handle = 0;
  call_in(*array.context, [&](Driver& driver) {
    return driver.create_texture(array.handle, array.description, sampling, handle);
  });
  return new TextureImpl(array, handle);
}

bool TextureImpl::dispose() noexcept {
  ContextImpl& context = *array->context;
  return release_when_idle(context, usage, "a texture",
                           [&] { context.check(context.driver.destroy_texture(handle)); });
}

Context& Texture::context() const { return *static_cast<const TextureImpl&>(*this).array->context; }
std::uint64_t Texture::handle() const { return static_cast<const TextureImpl&>(*this).handle; }

void copy(TextureArray& dst, const Buffer& src, const StreamRef& stream) {
  TextureArrayImpl& array = impl(dst);
  const Queue queue = queue_for(stream, array);
  require_same_form(dst.shape(), dst.dtype(), src.shape(), src.dtype());
  require_readable(memory_of(src));
  const bool direct = is_direct(array, src);
  const Buffer dense = direct ? src : scratch_for(queue, array);
  if (!direct) copy(dense, src, stream);
  const Scope scope(*queue.context);
  copy_whole(queue, array.description, end_of(queue, array), end_of(queue, dense, Access::read));
}

void copy(const Buffer& dst, TextureArray& src, const StreamRef& stream) {
  TextureArrayImpl& array = impl(src);
  const Queue queue = queue_for(stream, array);
  require_same_form(dst.shape(), dst.dtype(), src.shape(), src.dtype());
  require_writable(dst);
  const bool direct = is_direct(array, dst);
  const Buffer dense = direct ? dst : scratch_for(queue, array);
  {
    const Scope scope(*queue.context);
    copy_whole(queue, array.description, end_of(queue, dense, Access::read_write), end_of(queue, array));
  }
  if (!direct) copy(dst, dense, stream);
}

void copy(TextureArray& dst, TextureArray& src, const StreamRef& stream) {
  TextureArrayImpl &to = impl(dst), &from = impl(src);
  to.require_open();
  from.require_open();
  require_same_form(dst.shape(), dst.dtype(), src.shape(), src.dtype());
  if (&to == &from) return;
  if (to.context.get() == from.context.get() && dst.channels() == src.channels()) {
    const Queue queue = queue_for(stream, to);
    const Scope scope(*queue.context);
    return copy_whole(queue, to.description, end_of(queue, to), end_of(queue, from));
  }
  const Buffer dense = scratch_for(queue_for(if_usable(stream, from), from), from);
  copy(dense, src, if_usable(stream, from));
  copy(dst, dense, if_usable(stream, to));
}

}  // namespace oro
