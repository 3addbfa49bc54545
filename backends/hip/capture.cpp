// Where HIP's stream capture needs help: it does not end a capture that failed, nor record every copy.
#include <algorithm>
#include <new>

#include "base/undo.hpp"
#include "hip/vendor_driver.hpp"

namespace oro::backends::hip {

/// Makes the stream wait for every branch of its capture. True if there was one that it had not waited for.
bool HipDriver::join_branches(Handle stream) try {
  int state = gpu::capture_status_none;
  std::uint64_t id = 0;
  Handle graph = nullptr;
  const Handle* awaited = nullptr;
  std::size_t awaited_count = 0;
  std::size_t node_count = 0;
  std::size_t edge_count = 0;
  if (!own_.capture_info(stream, &state, &id, &graph, &awaited, &awaited_count).ok() ||
      state != capture_status_active || !own_.graph_nodes(graph, nullptr, &node_count).ok() ||
      node_count == 0 || !own_.graph_edges(graph, nullptr, nullptr, &edge_count).ok()) {
    return false;
  }
  std::vector<Handle> nodes(node_count);
  std::vector<Handle> followed(edge_count);
  std::vector<Handle> followers(edge_count);
  if (!own_.graph_nodes(graph, nodes.data(), &node_count).ok()) return false;
  if (edge_count > 0 && !own_.graph_edges(graph, followed.data(), followers.data(), &edge_count).ok())
    return false;
  followed.insert(followed.end(), awaited, awaited + awaited_count);
  std::sort(followed.begin(), followed.end());
  const bool joined = std::all_of(nodes.begin(), nodes.end(), [&](Handle node) {
    return std::binary_search(followed.begin(), followed.end(), node);
  });
  return !joined && own_.update_capture(stream, nodes.data(), nodes.size(), replace_dependencies).ok();
} catch (const std::bad_alloc&) {
  return false;
}

Status HipDriver::begin_capture(Handle stream) {
  const Status status = CommonDriver::begin_capture(stream);
  if (status.ok()) ++open_captures_;
  return status;
}

Status HipDriver::end_capture(Handle stream, Handle& out) {
  const Undo ended([&] { --open_captures_; });
  // HIP refuses a capture with a loose branch and leaves its streams capturing for good. So we tie the
  // branch in, end the capture, and refuse it ourselves.
  const bool had_loose_branch = join_branches(stream);
  const Status status = CommonDriver::end_capture(stream, out);
  if (status.ok() && had_loose_branch) {
    (void)destroy_graph(out);
    return {code::capture_unjoined, api().end_capture.name};
  }
  // A broken capture leaves its mark on the stream, which only an empty capture wipes off.
  bool still_marked = false;
  if (status.code == code::capture_invalidated && is_capturing(stream, still_marked).ok() && still_marked) {
    Handle empty = nullptr;
    if (CommonDriver::begin_capture(stream).ok() && api().end_capture(stream, &empty).ok()) {
      (void)api().destroy_graph_template(empty);
    }
  }
  return status;
}

// HIP's synchronous copies break every capture in the process, whatever its stream and mode.
Status HipDriver::copy_and_wait(Address dst, Address src, std::size_t size) {
  const Status status = own_.copy(dst, src, size, infer_direction, nullptr);
  return status.ok() ? synchronize_stream(nullptr) : status;
}

// HIP's 3D call runs at once on a stream that is being captured. Its 2D call is recorded, but takes no array.
Status HipDriver::submit_box(const BoxCopy& box, Handle stream) {
  bool capturing = false;
  Status status = is_capturing(stream, capturing);
  if (!status.ok()) return status;
  if (!capturing) {
    const auto copy = gpu::describe_box<Copy3D>(box, memory_array);
    return own_.copy_3d(&copy, stream);
  }
  if (box.dst.array || box.src.array) return {code::not_supported, own_.copy_3d.name};
  const Turn turn(recording_);
  for (std::size_t slice = 0; slice < box.depth && status.ok(); ++slice) {
    status = own_.copy_2d(box.dst.row_address(slice, 0), box.dst.pitch, box.src.row_address(slice, 0),
                          box.src.pitch, box.width, box.height, infer_direction, stream);
  }
  return status;
}

}  // namespace oro::backends::hip
