// Chooses the route of a copy between two buffers.
#include <algorithm>

#include "copy/copy_plan.hpp"
#include "copy/staging.hpp"
#include "copy/transfer.hpp"
#include "memory/foreign/foreign.hpp"

namespace oro {
namespace {

using backends::Space;

/// Device or managed memory, which its own driver should move.
bool is_resident(const Allocation& memory) {
  return memory.kind == MemoryKind::device || memory.kind == MemoryKind::managed;
}

bool is_of(const Allocation& memory, const BackendImpl& backend) {
  return memory.context && &memory.context->backend == &backend;
}

bool is_stream_of(const StreamRef& stream, const Allocation& memory) {
  return stream.own && is_of(memory, impl(stream.own->context().backend()));
}

Layout as_device_sees(const Buffer& buffer) {
  Layout layout = layout_of(buffer);
  layout.address = buffer.device_address();
  return layout;
}

/// Both are memory that the queue's device reaches.
void copy_on_device(const Queue& queue, const Buffer& dst, const Buffer& src) {
  const Scope scope(*queue.context);
  const Layout to = as_device_sees(dst), from = as_device_sees(src);
  const Boxes boxes({to, from}, queue.context->device.limits.pitch);
  if (boxes.are_too_many() && !queue.is_being_captured()) {
    if (is_resident(memory_of(dst))) return copy_by_way_of_host(queue, dst, queue, src);
    queue.wait_on_host();
    return copy_between_hosts(dst, src);
  }
  constexpr std::size_t most_graph_nodes = 4096;
  if (boxes.are_too_many() && boxes.count() > most_graph_nodes)
    refuse_in_capture(queue, "its strides need too many driver calls");
  if (extent_of(to).overlaps(extent_of(from))) {
    const Buffer scratch = device_scratch(queue, dense_like(to));
    copy_on_device(queue, scratch, src);
    return copy_on_device(queue, dst, scratch);
  }
  memory_of(dst).use(queue);
  memory_of(src).use(queue, Access::read);
  boxes.enqueue(queue, Space::device, Space::device);
}

/// Without peer access the driver goes through the host. Asked once for each pair of contexts, so that a
/// caller who turns it off afterwards is obeyed.
void try_peer_access(ContextImpl& context, ContextImpl& peer) {
  {
    const std::lock_guard lock(context.mutex);
    auto& tried = context.peers_tried;
    if (std::find(tried.begin(), tried.end(), peer.identity.id) != tried.end()) return;
    tried.push_back(peer.identity.id);
  }
  try {
    if (context.device.can_access_peer(peer.device)) context.set_peer_access(peer, true);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the copy works without it, only slower.
  }
}

void copy_between_devices(const Queue& queue, const Buffer& dst, const Buffer& src) {
  Allocation &to = memory_of(dst), &from = memory_of(src);
  const CopyPlan plan(layout_of(dst), layout_of(src));
  if (plan.is_flat()) {
    try_peer_access(*queue.context,
                    &to.context->device == &queue.context->device ? *from.context : *to.context);
    const Scope scope(*queue.context);
    to.use(queue);
    from.use(queue, Access::read);
    return queue.context->check(queue.context->driver.copy_peer(
        plan.dst, to.context->identity.handle, to.context->device.ordinal, plan.src,
        from.context->identity.handle, from.context->device.ordinal, plan.width, queue.stream));
  }
  // Packed on the one device and unpacked on the other. The leg that is not on `queue` names no stream,
  // so announcing the queue's use of both orders it after the queue's earlier work.
  refuse_in_capture(queue, "it is strided and between two devices");
  {
    const Scope scope(*queue.context);
    to.use(queue);
    from.use(queue, Access::read);
  }
  const auto leg = [&](const Allocation& end) {
    return &end.context->device == &queue.context->device ? queue : Queue(end.context);
  };
  const Queue packing = leg(from), unpacking = leg(to);
  const Layout dense = dense_like(layout_of(dst));
  const Buffer packed = device_scratch(packing, dense), arrived = device_scratch(unpacking, dense);
  copy_on_device(packing, packed, src);
  copy_between_devices(queue, arrived, packed);
  copy_on_device(unpacking, dst, arrived);
  const Scope scope(*queue.context);
  order_after(queue, *unpacking.timeline);
}

void copy_between_vendors(const StreamRef& stream, const Buffer& dst, const Buffer& src) {
  if (stream.foreign) {
    throw std::invalid_argument("a copy between two vendors cannot tell whose another library's stream is");
  }
  const auto leg = [&](const Allocation& end) {
    return queue_for(is_stream_of(stream, end) ? stream : StreamRef{}, end);
  };
  const Queue up = leg(memory_of(dst)), down = leg(memory_of(src));
  if (stream && !up.chosen && !down.chosen)
    throw std::invalid_argument("the stream is of neither end's back end");
  refuse_in_capture(up, "it goes through the host");
  copy_by_way_of_host(up, dst, down, src);
}

/// The end whose driver does the work; null if the processor does.
const Allocation* leading_end(const Allocation& to, const Allocation& from, const StreamRef& stream) {
  const auto rank = [&](const Allocation& end) {
    if (!end.is_on_host()) return end.home ? 5 : 4;
    if (stream.own && !is_stream_of(stream, end)) return 0;
    if (is_resident(end)) return end.context->backend.traits.runs_on_host ? 2 : 3;
    return stream && to.context && from.context ? 1 : 0;
  };
  if (rank(to) == 0 && rank(from) == 0) return nullptr;
  return rank(from) > rank(to) ? &from : &to;
}

void copy_with_driver(const Queue& queue, const Buffer& dst, const Buffer& src) {
  const Allocation &to = memory_of(dst), &from = memory_of(src);
  const BackendImpl& backend = queue.context->backend;
  const auto is_elsewhere = [&](const Allocation& end) {
    return is_of(end, backend) && end.kind == MemoryKind::device &&
           &end.context->device != &queue.context->device;
  };
  const bool dst_resident = is_resident(to) && is_of(to, backend);
  const bool src_resident = is_resident(from) && is_of(from, backend);
  if (is_elsewhere(to) || is_elsewhere(from)) {
    if (!dst_resident || !src_resident || (is_elsewhere(to) && is_elsewhere(from))) {
      refuse_stream(queue, is_elsewhere(to) ? *to.context : *from.context);
    }
    copy_between_devices(queue, dst, src);
  } else if (dst_resident != src_resident) {
    (dst_resident ? upload : download)(queue, dst, src);
  } else if (is_of(to, backend) && is_of(from, backend)) {
    copy_on_device(queue, dst, src);
  } else {
    wait_for_host_work(queue, "its ends belong to two back ends");
    return copy_between_hosts(dst, src);
  }
  // The host reaches managed memory too, so the promise made for host memory holds for it.
  if (!queue.chosen && (to.kind == MemoryKind::managed || from.kind == MemoryKind::managed))
    queue.wait_on_host();
}

/// A flat copy between a GPU and idle host memory takes microseconds, and all that we add shows beside it.
/// False, with nothing written, for any other copy.
[[gnu::hot]] bool try_small_transfer(Direction direction, const Buffer& device, Address host, bool pinned) {
  Allocation& memory = memory_of(device);
  if (!device.is_contiguous() || memory.is_on_host() || memory.home) return false;
  ContextImpl& context = *memory.context;
  if (!pinned && is_worth_staging(context, device.nbytes())) return false;
  const Scope scope(context);
  const Queue queue(memory.context);
  memory.use(queue, direction == Direction::up ? Access::read_write : Access::read);
  const Status status =
      transfer_and_wait(context, {direction, device.address(), host, device.nbytes()}, pinned);
  // The longer way also copes with a range that is only partly registered.
  if (status.code == code::invalid_value) return false;
  context.check(status);
  retry_postponed(Sweep::until_one_is_busy);
  return true;
}

bool try_small_transfer(const Buffer& dst, const Buffer& src) {
  const bool up = !memory_of(dst).is_on_host();
  const Buffer &device = up ? dst : src, &host = up ? src : dst;
  Allocation& memory = memory_of(host);
  const bool pinned =
      memory.kind == MemoryKind::pinned && memory.context.get() == memory_of(device).context.get();
  if (!host.is_contiguous() || (memory.context && !pinned) || !memory.is_idle()) return false;
  return try_small_transfer(up ? Direction::up : Direction::down, device, host.address(), pinned);
}

/// Whether a view of `host` would be laid out as `buffer` is, and have no earlier work to wait for.
bool is_idle_twin(const Layout& host, const Buffer& buffer) {
  return host.address != 0 && buffer.nbytes() != 0 && host.dtype == buffer.dtype() &&
         host.shape == buffer.shape() && host.strides == buffer.strides() &&
         buffer.is_contiguous() && !aliases::has_record({host.address, host.address + buffer.nbytes()});
}

}  // namespace

void copy(const Buffer& dst, const Buffer& src, const StreamRef& stream) {
  require_usable_process();
  const Allocation &to = memory_of(dst), &from = memory_of(src);
  require_same_form(dst.shape(), dst.dtype(), src.shape(), src.dtype());
  require_writable(dst);
  require_readable(from);
  if (dst.nbytes() == 0 || (!stream && try_small_transfer(dst, src))) return;

  if (!to.is_on_host() && !from.is_on_host() && !is_of(to, from.context->backend)) {
    copy_between_vendors(stream, dst, src);
  } else if (const Allocation* leader = leading_end(to, from, stream)) {
    const Allocation& other = leader == &to ? from : to;
    const bool leads_on_stream = !is_stream_of(stream, other) || is_stream_of(stream, *leader);
    // The host memory of another back end is done with by the time that the copy returns.
    if (!leads_on_stream) wait_for_host_work(queue_for(stream, other), "its ends belong to two back ends");
    copy_with_driver(queue_for(leads_on_stream ? stream : StreamRef{}, *leader), dst, src);
  } else {
    if (stream) {
      wait_for_host_work(Queue::of(stream, to.context ? to.context.get() : from.context.get()),
                         "the host memory is not pinned");
    }
    copy_between_hosts(dst, src);
  }
  if (!stream) retry_postponed(Sweep::until_one_is_busy);
}

void host::copy_from(const Buffer& dst, const Layout& src) {
  require_usable_process();
  if (is_idle_twin(src, dst)) {
    require_writable(dst);
    if (try_small_transfer(Direction::up, dst, src.address, false)) return;
  }
  copy(dst, host_view(src, true));
}

void host::copy_to(const Layout& dst, const Buffer& src) {
  require_usable_process();
  if (is_idle_twin(dst, src)) {
    require_readable(memory_of(src));
    if (try_small_transfer(Direction::down, src, dst.address, false)) return;
  }
  copy(host_view(dst), src);
}

}  // namespace oro
