// HIP does not lock a capture's graph: threads that add to it at once split its chain, or corrupt the heap.
// So every call that a capture can record takes its turn.
#include "hip/vendor_driver.hpp"

namespace oro::backends::hip {

HipDriver::Turn HipDriver::turn_to_record(Handle stream) {
  bool capturing = false;
  return stream && is_capturing(stream, capturing).ok() && capturing ? Turn(recording_) : Turn();
}

Status HipDriver::copy(Address dst, Address src, std::size_t size, Handle stream) {
  const Turn turn = turn_to_record(stream);
  return own_.copy(dst, src, size, infer_direction, stream);
}

Status HipDriver::copy_peer(Address dst, Handle /*dst_context*/, int dst_ordinal, Address src,
                            Handle /*src_context*/, int src_ordinal, std::size_t size, Handle stream) {
  const Turn turn = turn_to_record(stream);
  return own_.copy_peer(dst, dst_ordinal, src, src_ordinal, size, stream);
}

Status HipDriver::fill(Address address, std::uint32_t value, unsigned element_size, std::size_t count,
                       Handle stream) {
  const Turn turn = turn_to_record(stream);
  return CommonDriver::fill(address, value, element_size, count, stream);
}

Status HipDriver::launch(const Launch& launch) {
  const Turn turn = turn_to_record(launch.stream);
  return CommonDriver::launch(launch);
}

Status HipDriver::launch_graph(Handle graph, Handle stream) {
  const Turn turn = turn_to_record(stream);
  return CommonDriver::launch_graph(graph, stream);
}

Status HipDriver::queue_callback(Handle stream, void (*callback)(void*), void* data) {
  const Turn turn = turn_to_record(stream);
  return CommonDriver::queue_callback(stream, callback, data);
}

Status HipDriver::record_event(Handle event, Handle stream) {
  const Turn turn = turn_to_record(stream);
  return CommonDriver::record_event(event, stream);
}

// This is how a stream joins a capture, so it may change one that the stream is not yet in.
Status HipDriver::wait_event(Handle stream, Handle event) {
  const Turn turn = open_captures_ > 0 ? Turn(recording_) : turn_to_record(stream);
  return CommonDriver::wait_event(stream, event);
}

}  // namespace oro::backends::hip
