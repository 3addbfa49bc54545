#include "copy/transfer.hpp"

#include <cstdlib>

#include "base/pages.hpp"
#include "context/wait.hpp"
#include "copy/copy_plan.hpp"
#include "copy/device_copy.hpp"
#include "copy/kernels.hpp"
#include "copy/staging.hpp"
#include "memory/alloc/scratch.hpp"

namespace oro {
namespace {

using backends::Space;

bool is_pinned_for(const Queue& queue, const Buffer& host) {
  const Allocation& memory = memory_of(host);
  return memory.kind == MemoryKind::pinned && &memory.context->backend == &queue.context->backend;
}

/// A stream can order work on ordinary host memory too, but not on another back end's memory.
bool can_stay_queued(const Queue& queue, const Buffer& host) {
  return queue.chosen && (is_pinned_for(queue, host) || !memory_of(host).context);
}

/// Queues the boxes, and waits for them unless the caller chose a stream that can hold the host memory.
void move_boxes(const Queue& queue, const Boxes& boxes, const Buffer& host, Direction direction) {
  const bool stays_queued = can_stay_queued(queue, host);
  if (stays_queued) memory_of(host).use(queue);
  // The wait below cannot be given up, since the host memory may then go.
  if (!stays_queued) poll_stream(*queue.context, queue.stream);
  const bool up = direction == Direction::up;
  try {
    boxes.enqueue(queue, up ? Space::device : Space::host, up ? Space::host : Space::device);
  } catch (const Error&) {
    // The boxes before the one that failed still use the host memory, which may now be freed.
    if (!stays_queued) static_cast<void>(queue.context->driver.synchronize_stream(queue.stream));
    throw;
  }
  if (!stays_queued) queue.context->check(queue.context->driver.synchronize_stream(queue.stream));
}

/// Copies by a plan whose boxes suit the driver. Call it in a Scope of the queue's context.
void move(const Queue& queue, CopyPlan plan, const Buffer& device, const Buffer& host, Direction direction) {
  ContextImpl& context = *queue.context;
  const bool pinned = is_pinned_for(queue, host);
  if (!pinned) refuse_in_capture(queue, "the host memory is not pinned");
  memory_of(device).use(queue, direction == Direction::up ? Access::read_write : Access::read);
  if (!can_stay_queued(queue, host)) memory_of(host).wait_on_host();

  const bool up = direction == Direction::up;
  if (plan.is_flat()) {
    const Transfer transfer{direction, up ? plan.dst : plan.src, up ? plan.src : plan.dst, plan.width};
    if (!pinned && is_worth_staging(context, transfer.size)) {
      // Staging reads and writes the host memory at once, not when the stream gets there.
      memory_of(host).wait_on_host();
      if (try_staged(queue, transfer)) return;
    }
    if (!queue.chosen && !queue.stream)
      return context.check(transfer_and_wait(queue, transfer, pinned ? &memory_of(host) : nullptr));
  }
  move_boxes(queue, Boxes(std::move(plan), context.device.limits.pitch), host, direction);
}

bool overlap(const Buffer& a, const Buffer& b) {
  return extent_of(layout_of(a)).overlaps(extent_of(layout_of(b)));
}

/// False if the copy needs packing on the host.
bool try_direct(const Queue& queue, CopyPlan plan, const Buffer& device, const Buffer& host,
                Direction direction) {
  if (memory_of(device).is_on_host() && overlap(device, host)) return false;
  const bool pinned = is_pinned_for(queue, host);
  if (!plan.is_flat() && (!pinned || Boxes(plan, queue.context->device.limits.pitch).are_too_many()))
    return false;
  try {
    move(queue, std::move(plan), device, host, direction);
    return true;
  } catch (const DriverError& error) {
    // Drivers refuse a range that begins in registered memory and runs past its end.
    if (error.code != code::invalid_value || queue.is_being_captured()) throw;
    return false;
  }
}

/// Halves both until `guide` spans so few bytes that a temporary for them does not matter. Ends that overlap
/// must stay whole.
template <class Copy>
void in_slabs(const Buffer& guide, const Buffer& other, const Copy& copy) {
  constexpr std::size_t most_bytes = 64 << 20;
  if (guide.size() == 1 || extent_of(layout_of(guide)).size() <= most_bytes || overlap(guide, other))
    return copy(guide, other);
  const auto step = [&](std::size_t axis) {
    return guide.shape()[axis] > 1 ? std::abs(guide.strides()[axis]) : -1;
  };
  std::size_t outermost = 0;
  for (std::size_t axis = 1; axis < guide.shape().size(); ++axis) {
    if (step(axis) > step(outermost)) outermost = axis;
  }
  const std::int64_t count = guide.shape()[outermost], half = count / 2;
  for (const auto& [start, size] : {std::pair(std::int64_t{0}, half), std::pair(half, count - half)}) {
    in_slabs(guide.slice(outermost, start, size), other.slice(outermost, start, size), copy);
  }
}

/// New ordinary host memory with the given layout, whose address is ignored.
Buffer host_scratch(Layout layout) {
  constexpr Address far_from_zero = Address{1} << 62;
  layout.address = far_from_zero;
  if (layout.strides.empty()) layout.strides = contiguous_strides(layout.shape, layout.dtype);
  const Extent extent = extent_of(layout);
  void* block = base::allocate_block(extent.size(), 64);
  if (!block) throw std::bad_alloc();
  Owner owner(block, std::free);
  layout.address = as_address(block) + (far_from_zero - extent.begin);
  return host_view(std::move(layout), false, std::move(owner));
}

void download_and_unpack(const Queue& queue, const Buffer& host, const Buffer& device) {
  const Layout& layout = layout_of(device);
  const Extent extent = extent_of(layout);
  const Layout dense = dense_like(layout);
  // Fetching the gaps too is quicker than many or narrow boxes.
  constexpr std::size_t tolerated_waste = 4;
  const bool with_gaps =
      !queue.context->backend.traits.checks_kernels &&
      (extent.size() / tolerated_waste <= device.nbytes() ||
       Boxes({dense, layout}, queue.context->device.limits.pitch).cost_more_than(extent.size()));
  const Buffer fetched = host_scratch(with_gaps ? layout : dense);
  if (with_gaps) {
    const Layout all{extent.begin, {}, {static_cast<std::int64_t>(extent.size())}, {1}};
    const Layout all_on_host{extent_of(layout_of(fetched)).begin, {}, all.shape, {1}};
    move(queue, {all_on_host, all}, device, fetched, Direction::down);
  } else {
    move(queue, {layout_of(fetched), layout}, device, fetched, Direction::down);
  }
  copy_between_hosts(host, fetched);
}

/// Whether the device may be the quicker one to put the elements in the other end's order.
bool may_rearrange(const Queue& queue, const Buffer& device, const Buffer& host) {
  constexpr std::size_t fewest_bytes = 256 << 10, wide = 256;
  ContextImpl& context = *queue.context;
  if (device.nbytes() < fewest_bytes || memory_of(device).is_on_host() || !may_have_copy_kernels(context))
    return false;
  const CopyPlan plan(layout_of(device), layout_of(host));
  if (plan.is_flat() || plan.axes.size() > 8 || queue.is_being_captured()) return false;
  // Pinned memory in wide rows moves at the bus's rate as it is.
  return !is_pinned_for(queue, host) || plan.width < wide ||
         Boxes(plan, context.device.limits.pitch).are_too_many();
}

/// Laid out as `host` is, but for its gaps. None if `device` is too, or there is no room.
std::optional<Buffer> scratch_to_rearrange(const Queue& queue, const Buffer& device, const Buffer& host) try {
  const Layout dense = dense_like(layout_of(host));
  if (CopyPlan(layout_of(device), dense).is_flat()) return std::nullopt;
  return device_scratch(queue, dense);
} catch (const OutOfMemoryError&) {
  return std::nullopt;
}

void upload_as_it_lies(const Queue& queue, const Buffer& device, const Buffer& host) {
  if (try_direct(queue, {layout_of(device), layout_of(host)}, device, host, Direction::up)) return;
  refuse_in_capture(queue, "its strides need packing on the host");
  // The packing reads now what work queued earlier may still be writing.
  if (queue.chosen && memory_of(host).context) queue.wait_on_host();
  if (overlap(device, host)) memory_of(device).wait_on_host();
  in_slabs(device, host, [&](const Buffer& to, const Buffer& from) {
    // Packed in the device's own order, the host absorbs every transposition, reversal and broadcast.
    const Buffer packed = host_scratch(dense_like(layout_of(to)));
    copy_between_hosts(packed, from);
    move(queue, {layout_of(to), layout_of(packed)}, to, packed, Direction::up);
  });
}

void download_as_it_lies(const Queue& queue, const Buffer& host, const Buffer& device) {
  if (try_direct(queue, {layout_of(host), layout_of(device)}, device, host, Direction::down)) return;
  refuse_in_capture(queue, "its strides need unpacking on the host");
  in_slabs(device, host, [&](const Buffer& from, const Buffer& to) { download_and_unpack(queue, to, from); });
}

}  // namespace

void wait_for_host_work(const Queue& queue, const char* why) {
  refuse_in_capture(queue, why);
  queue.wait_on_host();
}

void refuse_in_capture(const Queue& queue, const char* why) {
  if (queue.is_being_captured())
    throw std::invalid_argument(text("this copy or fill cannot be captured in a graph: ", why));
}

void copy_between_hosts(const Buffer& dst, const Buffer& src) {
  memory_of(dst).wait_on_host();
  memory_of(src).wait_on_host();
  if (!overlap(dst, src)) return copy_on_host({layout_of(dst), layout_of(src)});
  const Buffer scratch = host_scratch(dense_like(layout_of(dst)));
  copy_on_host({layout_of(scratch), layout_of(src)});
  copy_on_host({layout_of(dst), layout_of(scratch)});
}

void upload(const Queue& queue, const Buffer& device, const Buffer& host) {
  const Scope scope(*queue.context);
  if (!may_rearrange(queue, device, host)) return upload_as_it_lies(queue, device, host);
  in_slabs(host, device, [&](const Buffer& from, const Buffer& to) {
    const auto scratch = scratch_to_rearrange(queue, to, from);
    upload_as_it_lies(queue, scratch.value_or(to), from);
    if (scratch) copy_on_device(queue, to, *scratch);
  });
}

void download(const Queue& queue, const Buffer& host, const Buffer& device) {
  const Scope scope(*queue.context);
  if (!may_rearrange(queue, device, host)) return download_as_it_lies(queue, host, device);
  in_slabs(host, device, [&](const Buffer& to, const Buffer& from) {
    const auto scratch = scratch_to_rearrange(queue, from, to);
    if (scratch) copy_on_device(queue, *scratch, from);
    download_as_it_lies(queue, to, scratch.value_or(from));
  });
}

void copy_by_way_of_host(const Queue& up, const Buffer& dst, const Queue& down, const Buffer& src) {
  in_slabs(dst, src, [&](const Buffer& to, const Buffer& from) {
    const Buffer staged = host_scratch(dense_like(layout_of(to)));
    {
      const Scope scope(*down.context);
      download_as_it_lies(down, staged, from);
    }
    staged.synchronize();
    const Scope scope(*up.context);
    upload_as_it_lies(up, to, staged);
  });
}

}  // namespace oro
