#include "copy/device_copy.hpp"

#include <set>

#include "copy/copy_plan.hpp"
#include "copy/kernels.hpp"
#include "copy/transfer.hpp"
#include "memory/alloc/scratch.hpp"

namespace oro {
namespace {

using backends::Space;

Layout as_device_sees(const Buffer& buffer) {
  Layout layout = layout_of(buffer);
  layout.address = buffer.device_address();
  return layout;
}

/// Without peer access the driver goes through the host. It is asked for once for each pair of contexts, so
/// that a caller who turns it off afterwards is obeyed.
class AskedPeers final : public Attachment {
 public:
  explicit AskedPeers(ContextImpl& /*context*/) {}
  bool insert(const ContextImpl& peer) {
    const std::lock_guard lock(mutex_);
    return ids_.insert(peer.identity.id).second;
  }

 private:
  base::Mutex<base::Rank::asked_peers> mutex_;
  std::set<std::uint64_t> ids_;
};

void try_peer_access(ContextImpl& context, ContextImpl& peer) {
  if (!context.attached<AskedPeers>().insert(peer)) return;
  try {
    if (context.device.can_access_peer(peer.device)) context.set_peer_access(peer, true);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the copy works without it, only slower.
  }
}

void announce(const Queue& queue, const Buffer& dst, const Buffer& src) {
  const Scope scope(*queue.context);
  memory_of(dst).use(queue);
  memory_of(src).use(queue, Access::read);
}

/// The leg that is not on `queue` names no stream, so `announce` orders it after the queue's earlier work.
Queue leg_at(const Buffer& end, const Queue& queue) {
  const Lease& context = memory_of(end).context;
  return &context->device == &queue.context->device ? queue : Queue(context);
}

void copy_flat_between_peers(const Queue& queue, const Buffer& dst, const Buffer& src) {
  ContextImpl &to = *memory_of(dst).context, &from = *memory_of(src).context;
  const CopyPlan plan(layout_of(dst), layout_of(src));
  try_peer_access(*queue.context, &to.device == &queue.context->device ? from : to);
  const Scope scope(*queue.context);
  announce(queue, dst, src);
  queue.context->check(queue.context->driver.copy_peer(plan.dst, to.identity.handle, to.device.ordinal,
                                                       plan.src, from.identity.handle, from.device.ordinal,
                                                       plan.width, queue.stream));
}

}  // namespace

void copy_on_device(const Queue& queue, const Buffer& dst, const Buffer& src) {
  const Scope scope(*queue.context);
  const Layout to = as_device_sees(dst), from = as_device_sees(src);
  const CopyPlan plan(to, from);
  const bool overlaps = extent_of(to).overlaps(extent_of(from));
  const auto by_way_of_scratch = [&] {
    const Buffer scratch = device_scratch(queue, dense_like(to));
    copy_on_device(queue, scratch, src);
    copy_on_device(queue, dst, scratch);
  };
  ContextImpl& context = *queue.context;
  if (!plan.is_flat() && suits_kernels(context, memory_of(dst)) && suits_kernels(context, memory_of(src)) &&
      may_have_copy_kernels(context) && is_worth_a_kernel(queue, plan)) {
    if (overlaps) return by_way_of_scratch();
    if (try_copy_by_kernel(queue, plan, [&] { announce(queue, dst, src); })) return;
  }
  const Boxes boxes(plan, context.device.limits.pitch);
  const bool are_too_many = boxes.are_too_many() && !context.backend.traits.checks_kernels;
  if (are_too_many && !queue.is_being_captured()) {
    if (memory_of(dst).kind != MemoryKind::pinned) return copy_by_way_of_host(queue, dst, queue, src);
    queue.wait_on_host();
    return copy_between_hosts(dst, src);
  }
  constexpr std::size_t most_graph_nodes = 4096;
  if (are_too_many && boxes.count() > most_graph_nodes)
    refuse_in_capture(queue, "its strides need too many driver calls");
  if (overlaps) return by_way_of_scratch();
  memory_of(dst).use(queue);
  memory_of(src).use(queue, Access::read);
  boxes.enqueue(queue, Space::device, Space::device);
}

void copy_between_peers(const Queue& queue, const Buffer& dst, const Buffer& src) {
  if (CopyPlan(layout_of(dst), layout_of(src)).is_flat()) return copy_flat_between_peers(queue, dst, src);
  // Packed on the one device and unpacked on the other.
  refuse_in_capture(queue, "it is strided and between two devices");
  announce(queue, dst, src);
  const Queue packing = leg_at(src, queue), unpacking = leg_at(dst, queue);
  const Layout dense = dense_like(layout_of(dst));
  const Buffer packed = device_scratch(packing, dense), arrived = device_scratch(unpacking, dense);
  copy_on_device(packing, packed, src);
  copy_flat_between_peers(queue, arrived, packed);
  copy_on_device(unpacking, dst, arrived);
  const Scope scope(*queue.context);
  order_after(queue, *unpacking.timeline);
}

void copy_between_devices_by_host(const Queue& queue, const Buffer& dst, const Buffer& src) {
  refuse_in_capture(queue, "it goes through the host");
  announce(queue, dst, src);
  const Queue up = leg_at(dst, queue);
  copy_by_way_of_host(up, dst, leg_at(src, queue), src);
  const Scope scope(*queue.context);
  order_after(queue, *up.timeline);
}

}  // namespace oro
