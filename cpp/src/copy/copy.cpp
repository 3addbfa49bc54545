// A copy between two buffers: checks it, has its route chosen, and sends it that way.
#include "copy/device_copy.hpp"
#include "copy/route.hpp"
#include "copy/staging.hpp"
#include "copy/transfer.hpp"
#include "orochi_py/foreign.hpp"

namespace oro {
namespace {

using route::Leader;
using route::Route;

int number_of(const BackendImpl& backend) { return static_cast<int>(backend.index); }

route::End describe(const Buffer& buffer) {
  const Allocation& memory = memory_of(buffer);
  if (!memory.context) return {};
  const BackendImpl& backend = memory.context->backend;
  return {memory.kind,
          number_of(backend),
          memory.context->device.ordinal,
          backend.traits.runs_on_host,
          memory.home != nullptr,
          memory.is_virtual && backend.traits.peers_cannot_copy_virtual_memory};
}

route::Stream describe(const StreamRef& stream) {
  return {static_cast<bool>(stream),
          stream.own ? number_of(impl(stream.own->context().backend())) : route::none};
}

bool is_stream_of(const StreamRef& stream, const Buffer& end) {
  return describe(stream).is_of(describe(end));
}

void copy_between_vendors(const StreamRef& stream, const Buffer& dst, const Buffer& src) {
  if (stream.foreign) {
    throw std::invalid_argument("a copy between two vendors cannot tell whose another library's stream is");
  }
  const auto leg = [&](const Buffer& end) {
    return queue_for(is_stream_of(stream, end) ? stream : StreamRef{}, memory_of(end));
  };
  const Queue up = leg(dst), down = leg(src);
  if (stream && !up.chosen && !down.chosen)
    throw std::invalid_argument("the stream is of neither end's back end");
  refuse_in_capture(up, "it goes through the host");
  copy_by_way_of_host(up, dst, down, src);
}

void copy_by_processor(const StreamRef& stream, const Buffer& dst, const Buffer& src) {
  if (stream) {
    const Lease& context = memory_of(dst).context ? memory_of(dst).context : memory_of(src).context;
    wait_for_host_work(Queue::of(stream, context.get()), "the host memory is not pinned");
  }
  copy_between_hosts(dst, src);
}

Queue queue_of_leader(const StreamRef& stream, const Buffer& leader, const Buffer& other) {
  if (!is_stream_of(stream, other) || is_stream_of(stream, leader))
    return queue_for(stream, memory_of(leader));
  // The host memory of another back end is done with by the time that the copy returns.
  wait_for_host_work(queue_for(stream, memory_of(other)), "its ends belong to two back ends");
  return queue_for({}, memory_of(leader));
}

void copy_with_driver(const Queue& queue, const Buffer& dst, const Buffer& src) {
  const route::End to = describe(dst), from = describe(src);
  switch (route::choose_route(to, from, number_of(queue.context->backend), queue.context->device.ordinal)) {
    case Route::upload:
      upload(queue, dst, src);
      break;
    case Route::download:
      download(queue, dst, src);
      break;
    case Route::on_device:
      copy_on_device(queue, dst, src);
      break;
    case Route::between_peers:
      copy_between_peers(queue, dst, src);
      break;
    case Route::between_devices_by_host:
      copy_between_devices_by_host(queue, dst, src);
      break;
    case Route::by_processor:
      wait_for_host_work(queue, "its ends belong to two back ends");
      return copy_between_hosts(dst, src);
    case Route::dst_is_out_of_reach:
      refuse_stream(queue, *memory_of(dst).context);
    case Route::src_is_out_of_reach:
      refuse_stream(queue, *memory_of(src).context);
  }
  // The host reaches managed memory too, so the promise made for host memory holds for it.
  if (!queue.chosen && (to.kind == MemoryKind::managed || from.kind == MemoryKind::managed))
    queue.wait_on_host();
}

/// A flat copy between a GPU and idle host memory takes microseconds, and all that we add shows beside it.
/// False, with nothing written, for any other copy.
[[gnu::hot]] bool try_small_transfer(Direction direction, const Buffer& device, Address host,
                                     Allocation* pinned) {
  Allocation& memory = memory_of(device);
  if (!device.is_contiguous() || memory.is_on_host() || memory.home) return false;
  ContextImpl& context = *memory.context;
  if (!pinned && is_worth_staging(context, device.nbytes())) return false;
  const Scope scope(context);
  const Queue queue(memory.context);
  memory.use(queue, direction == Direction::up ? Access::read_write : Access::read);
  const Status status =
      transfer_and_wait(queue, {direction, device.address(), host, device.nbytes()}, pinned);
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
  return try_small_transfer(up ? Direction::up : Direction::down, device, host.address(),
                            pinned ? &memory : nullptr);
}

/// Whether a view of `host` would be laid out as `buffer` is, and have no earlier work to wait for.
bool is_idle_twin(const Layout& host, const Buffer& buffer) {
  return host.address != 0 && buffer.nbytes() != 0 && host.dtype == buffer.dtype() &&
         host.shape == buffer.shape() && host.strides == buffer.strides() && buffer.is_contiguous() &&
         !aliases::has_record({host.address, host.address + buffer.nbytes()});
}

}  // namespace

void copy(const Buffer& dst, const Buffer& src, const StreamRef& stream) {
  require_usable_process();
  const Allocation& from = memory_of(src);
  require_same_form(dst.shape(), dst.dtype(), src.shape(), src.dtype());
  require_writable(dst);
  require_readable(from);
  if (dst.nbytes() == 0 || (!stream && try_small_transfer(dst, src))) return;

  switch (route::choose_leader(describe(dst), describe(src), describe(stream))) {
    case Leader::processor:
      copy_by_processor(stream, dst, src);
      break;
    case Leader::dst:
      copy_with_driver(queue_of_leader(stream, dst, src), dst, src);
      break;
    case Leader::src:
      copy_with_driver(queue_of_leader(stream, src, dst), dst, src);
      break;
    case Leader::both_vendors:
      copy_between_vendors(stream, dst, src);
      break;
  }
  if (!stream) retry_postponed(Sweep::until_one_is_busy);
}

void host::copy_from(const Buffer& dst, const Layout& src) {
  require_usable_process();
  if (is_idle_twin(src, dst)) {
    require_writable(dst);
    if (try_small_transfer(Direction::up, dst, src.address, nullptr)) return;
  }
  copy(dst, host_view(src, true));
}

void host::copy_to(const Layout& dst, const Buffer& src) {
  require_usable_process();
  if (is_idle_twin(dst, src)) {
    require_readable(memory_of(src));
    if (try_small_transfer(Direction::down, src, dst.address, nullptr)) return;
  }
  copy(host_view(dst), src);
}

}  // namespace oro
