// Creating queues, and reading their packets.
#include "queues.hpp"

#include <condition_variable>
#include <thread>

#include "engine.hpp"
#include "kernels.hpp"
#include "reach.hpp"

namespace hsa_standin {
namespace {

union Packet {
  std::uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
  hsa_amd_barrier_value_packet_t value_barrier;
};
static_assert(sizeof(Packet) == 64);

amd_queue_t& shared_part(const hsa_queue_t* queue) { return as<Queue*>(queue)->shared; }

/// False if the packet must wait, or has not been written yet.
bool run_packet(const Packet& packet, Queue& queue) {
  const int type =
      __atomic_load_n(&packet.header, __ATOMIC_ACQUIRE) & ((1 << HSA_PACKET_HEADER_WIDTH_TYPE) - 1);
  if (type == HSA_PACKET_TYPE_INVALID) return false;
  if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) return run_kernel(queue, packet.dispatch);
  if (type == HSA_PACKET_TYPE_BARRIER_AND)
    return all_done(packet.barrier.dep_signal, std::size(packet.barrier.dep_signal));
  if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
      packet.value_barrier.header.AmdFormat == HSA_AMD_PACKET_TYPE_BARRIER_VALUE) {
    const auto& barrier = packet.value_barrier;
    return signal_meets(barrier.signal, static_cast<hsa_signal_condition_t>(barrier.cond), barrier.value,
                        barrier.mask);
  }
  complain("packet type " + std::to_string(type) + " is not implemented");
  return true;
}

bool run_next_packet(Queue& queue) {
  amd_queue_t& shared = queue.shared;
  Packet& packet = as<Packet*>(queue.ring->data())[shared.read_dispatch_id % shared.hsa_queue.size];
  if (!queue.running) queue.packet_start_time = now();
  if (!run_packet(packet, queue)) return false;
  queue.running.reset();
  const hsa_signal_t completion = packet.dispatch.completion_signal;  // At one place in every type of packet.
  __atomic_store_n(&packet.header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
  __atomic_fetch_add(&shared.read_dispatch_id, 1, __ATOMIC_ACQ_REL);
  complete(completion, queue.packet_start_time);
  return true;
}

struct DeviceThread {
  bool has_started = false;
  std::condition_variable_any has_work;
};

[[noreturn]] void run_long_kernels() {
  std::unique_lock lock(the<Runtime>().mutex);
  for (;;) {
    bool any_runs = false, any_is_busy = false, any_ended = false;
    for (const auto& [handle, queue] : the<Registry<Queue>>().all()) {
      if (!queue->running) continue;
      any_runs = true;
      any_ended |= run_next_packet(*queue);
      any_is_busy |= queue->running && queue->running->progress == isa::Grid::Progress::busy;
    }
    // A kernel that sleeps has perhaps rung a signal for the host, as printf does.
    if (any_runs && (any_ended || !any_is_busy)) advance();
    if (!any_runs) {
      the<DeviceThread>().has_work.wait(lock);
    } else if (any_is_busy || any_ended) {
      the<Runtime>().mutex.give_way();
    } else {
      the<DeviceThread>().has_work.wait_for(lock, std::chrono::microseconds(100));
    }
  }
}

void wake_device_thread() {
  if (the<Runtime>().forked) return;
  DeviceThread& device = the<DeviceThread>();
  if (!std::exchange(device.has_started, true)) std::thread(run_long_kernels).detach();
  device.has_work.notify_one();
}

}  // namespace

bool run_packets() {
  bool moved = false;
  for (const auto& [handle, queue] : the<Registry<Queue>>().all()) {
    if (queue->running) continue;
    while (run_next_packet(*queue)) moved = true;
    if (queue->running) wake_device_thread();
  }
  return moved;
}

MaybeRegion control_region(std::uint64_t address) {
  for (const auto& [handle, queue] : the<Registry<Queue>>().all()) {
    if (auto region = region_if_it_holds(address, &queue->shared, sizeof queue->shared)) return region;
    if (auto region = region_if_it_holds(address, queue->ring->data(), queue->ring->size())) return region;
  }
  const auto* signal = last_at_or_before(the<Registry<Signal>>().all(), address);
  return signal ? region_if_it_holds(address, signal->second.get(), sizeof(Signal)) : std::nullopt;
}

}  // namespace hsa_standin

using namespace hsa_standin;

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t*, void*), void* error_data, uint32_t,
                              uint32_t, hsa_queue_t** out) {
  return serve([&] {
    auto ring = std::make_unique<Pages>(size * sizeof(Packet));
    for (std::uint32_t i = 0; i < size; ++i) as<Packet*>(ring->data())[i].header = HSA_PACKET_TYPE_INVALID;
    Queue& queue = the<Registry<Queue>>().add();
    queue.agent = &agent_of(agent);
    queue.ring = std::move(ring);
    queue.on_error = on_error;
    queue.error_data = error_data;
    queue.shared.group_segment_aperture_base_hi = isa::shared_aperture >> 32;
    queue.shared.private_segment_aperture_base_hi = isa::private_aperture >> 32;
    hsa_queue_t& visible = queue.shared.hsa_queue;
    visible.type = type;
    visible.features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH;
    visible.base_address = queue.ring->data();
    visible.size = size;
    visible.doorbell_signal = create_signal(0);  // An ordinary signal: every store looks for packets.
    *out = &visible;
  });
}

hsa_status_t hsa_queue_destroy(hsa_queue_t* queue) {
  return serve([&] {
    const auto handle = as<std::uint64_t>(queue);
    the<Registry<Signal>>().remove(
        the<Registry<Queue>>().find(handle).shared.hsa_queue.doorbell_signal.handle);
    the<Registry<Queue>>().remove(handle);
  });
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t* queue, uint64_t count) {
  return __atomic_fetch_add(&shared_part(queue).write_dispatch_id, count, __ATOMIC_ACQ_REL);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t* queue) {
  return __atomic_load_n(&shared_part(queue).write_dispatch_id, __ATOMIC_RELAXED);
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t* queue) {
  return __atomic_load_n(&shared_part(queue).read_dispatch_id, __ATOMIC_RELAXED);
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t* queue) {
  return __atomic_load_n(&shared_part(queue).read_dispatch_id, __ATOMIC_ACQUIRE);
}
