// Fills with elements of any size, on any view.
//
// Drivers set runs of 1, 2 or 4 bytes, and a kernel does the rest. Without one, a fill starts from one such
// run and doubles it by copies, which takes a number of calls that is logarithmic in the size.
#include <algorithm>
#include <cstring>

#include "copy/copy_plan.hpp"
#include "copy/kernels.hpp"
#include "copy/transfer.hpp"

namespace oro {
namespace {

using backends::Space;

/// The smallest of 1, 2 and 4 bytes that the element repeats; 0 if it repeats none.
unsigned repeated_unit(const char* element, std::size_t size) {
  for (const unsigned unit : {1U, 2U, 4U}) {
    if (size % unit == 0 && std::memcmp(element, element + unit, size - unit) == 0) return unit;
  }
  return 0;
}

void set_units(const Queue& queue, Address address, const char* value, unsigned unit, std::size_t count) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, value, unit);
  queue.context->check(queue.context->driver.fill(address, bits, unit, count, queue.stream));
}

/// `filled` describes what holds the value so far. Extends it by an axis of `count` entries.
void spread(const Queue& queue, Layout& filled, std::int64_t count, std::int64_t stride) {
  filled.shape.push_back(1);
  filled.strides.push_back(stride);
  std::int64_t& entries = filled.shape[filled.shape.size() - 1];
  for (std::int64_t done = 1; done < count; done += entries) {
    entries = std::min(done, count - done);
    Layout next = filled;
    next.address += done * stride;
    Boxes({next, filled}, queue.context->device.limits.pitch).enqueue(queue, Space::device, Space::device);
  }
  entries = count;
}

void fill_on_device(const Queue& queue, const Layout& layout, const char* element) {
  const CopyPlan plan(layout, layout);
  const std::size_t size = layout.dtype.size;
  const auto is_aligned = [&](unsigned unit) {
    return unit != 0 && plan.dst % unit == 0 && size % unit == 0;
  };
  const auto run = static_cast<std::int64_t>(plan.width / size);
  Layout filled{plan.dst, layout.dtype, {}, {}};
  if (const unsigned unit = repeated_unit(element, size); is_aligned(unit)) {
    set_units(queue, plan.dst, element, unit, plan.width / unit);
    filled = {plan.dst, layout.dtype, {run}, {layout.dtype.size}};
  } else {
    const unsigned piece = is_aligned(4) ? 4 : 1;
    for (std::size_t offset = 0; offset < size; offset += piece) {
      set_units(queue, plan.dst + offset, element + offset, piece, 1);
    }
    spread(queue, filled, run, layout.dtype.size);
  }
  for (auto axis = plan.axes.rbegin(); axis != plan.axes.rend(); ++axis) {
    spread(queue, filled, axis->count, axis->dst_stride);
  }
}

bool try_kernels(const Queue& queue, const Layout& layout, const char* element) {
  const CopyPlan plan(layout, layout);
  const std::size_t size = layout.dtype.size;
  const unsigned unit = repeated_unit(element, size);
  if (plan.is_flat() && unit != 0 && plan.dst % unit == 0) return false;
  Layout broadcast = layout;
  std::fill(broadcast.strides.begin(), broadcast.strides.end(), 0);
  const CopyPlan from_first(layout, broadcast);
  if (queue.context->backend.traits.checks_kernels || !is_worth_a_kernel(queue, from_first)) return false;
  // An element of another size is written once, and the rest are copied from it.
  return try_fill_by_kernel(queue, plan, element, unit != 0 ? unit : size) ||
         try_copy_by_kernel(queue, from_first,
                            [&] { fill_on_device(queue, {layout.address, layout.dtype, {}, {}}, element); });
}

void fill_on_host(const Layout& layout, const char* element) {
  const CopyPlan plan(layout, layout);
  if (plan.is_flat() && repeated_unit(element, layout.dtype.size) == 1) {
    std::memset(as_pointer(plan.dst), *element, plan.width);
    return;
  }
  Layout broadcast{as_address(element), layout.dtype, layout.shape, layout.strides};
  std::fill(broadcast.strides.begin(), broadcast.strides.end(), 0);
  copy_on_host({layout, broadcast});
}

}  // namespace

void Buffer::fill(const void* element, const StreamRef& stream) const {
  require_usable_process();
  Allocation& memory = memory_of(*this);
  require_writable(*this);
  if (memory.context) memory.context->require_open();
  if (nbytes_ == 0) return;
  const auto* bytes = static_cast<const char*>(element);

  // With no stream, what the host can see is filled before the call returns.
  if (!memory.context || (!stream && memory.kind == MemoryKind::pinned)) {
    if (stream) wait_for_host_work(Queue::of(stream, nullptr), "the host memory is not pinned");
    memory.wait_on_host();
    return fill_on_host(layout_, bytes);
  }
  const Queue queue = queue_for(stream, memory);
  if (memory.kind == MemoryKind::device && &queue.context->device != &memory.context->device)
    refuse_stream(queue, *memory.context);
  const Scope scope(*queue.context);
  memory.use(queue);
  const Layout on_device{device_address(), dtype(), shape(), strides()};
  if (!suits_kernels(*queue.context, memory) || !try_kernels(queue, on_device, bytes))
    fill_on_device(queue, on_device, bytes);
  if (!stream && memory.kind == MemoryKind::managed) queue.wait_on_host();
}

}  // namespace oro
