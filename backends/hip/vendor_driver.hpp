// The hip back end's driver: what HIP does otherwise than CUDA.
//
// A context is a device. One is always current, and none is made, counted or destroyed. HIP's own context
// calls are avoided: they are deprecated, and most do not switch the device.
#pragma once

#include <atomic>
#include <vector>

#include "base/mutex.hpp"
#include "common/gpu_driver.hpp"
#include "hip/free_gate.hpp"
#include "hip/ledger.hpp"
#include "hip/symbols.hpp"

namespace oro::backends::hip {

/// 60342134 is "6.3.42134".
std::string version_text(int version);

class HipDriver final : public gpu::CommonDriver {
 public:
  HipDriver(const gpu::Binding& binding, const OwnApi& own);

  Traits traits() const override;
  std::string version() const override { return version_text(encoded_version()); }
  std::string error_name(int code) const override { return own_.error_name.function()(code); }
  std::string error_text(int code) const override { return own_.error_text.function()(code); }

  Status current_context(ContextIdentity& out) override;
  Status set_current_context(Handle context) override;
  Status context_id(Handle context, std::uint64_t& out) override;
  Status primary_is_active(int ordinal, bool& out) override;
  Status release_primary(int /*ordinal*/) override { return {}; }
  Status create_context(int, ContextFlags, Handle&) override { return {code::not_supported, "hipCtxCreate"}; }
  Status destroy_context(Handle) override { return {code::not_supported, "hipCtxDestroy"}; }
  Status get_limit(Limit limit, std::size_t& out) override;
  Status set_limit(Limit limit, std::size_t value) override;
  Status set_peer_access(Handle peer, int peer_ordinal, bool enabled) override;
  Status set_pool_access(Handle pool, int ordinal, Access access) override;

  Status describe_pointer(Address address, PointerDescription& out) override;
  Status pointer_attribute(Address address, PointerAttribute attribute, AttributeValue& out) override;
  Status set_pointer_attribute(Address address, PointerAttribute attribute, std::uint64_t value) override;

  // These keep the ledger.
  Status allocate(std::size_t size, Address& out) override;
  Status allocate_pitched(std::size_t width, std::size_t rows, Address& out, std::size_t& pitch) override;
  Status free(Address address) override;
  Status free_pinned(Address address) override;
  Status allocate_from_pool(Handle pool, std::size_t size, Handle stream, Address& out) override;
  Status free_to_pool(Address address, Handle stream) override;
  Status map_new_memory(Address address, std::size_t size, int ordinal) override;
  Status unmap(Address address, std::size_t size) override;

  // These take turns in a capture.
  Status copy(Address dst, Address src, std::size_t size, Handle stream) override;
  Status copy_peer(Address dst, Handle, int dst_ordinal, Address src, Handle, int src_ordinal,
                   std::size_t size, Handle stream) override;
  Status fill(Address address, std::uint32_t value, unsigned element_size, std::size_t count,
              Handle stream) override;
  Status launch(const Launch& launch) override;
  Status launch_graph(Handle graph, Handle stream) override;
  Status queue_callback(Handle stream, void (*callback)(void*), void* data) override;
  Status record_event(Handle event, Handle stream) override;
  Status wait_event(Handle stream, Handle event) override;

  Status upload(Address device, Address host, std::size_t size) override {
    return copy_and_wait(device, host, size);
  }
  Status download(Address host, Address device, std::size_t size) override {
    return copy_and_wait(host, device, size);
  }

  Status stream_context(Handle stream, Handle& out) override;
  Status begin_capture(Handle stream) override;
  Status end_capture(Handle stream, Handle& out) override;
  Status set_function_attribute(Handle function, KernelAttribute attribute, int value) override;
  Status suggest_block(Handle function, std::size_t shared_bytes, int& grid, int& block) override;

 private:
  /// HIP 7 puts a pool that has no handle type on a heap which is corrupted when it runs out of memory.
  int pool_handle_types() const override { return gpu::handle_file_descriptor; }
  int attribute_number(DeviceAttribute attribute) const override;
  Status device_arch(int ordinal, std::string& out) override;
  bool device_has(int ordinal, Feature feature) override;
  Status submit_box(const BoxCopy& box, Handle stream) override;

  Handle context_of(int ordinal) const;  ///< Null if there is no such device.
  int ordinal_of(Handle context) const;  ///< `no_ordinal` if it is none of HIP's.
  std::atomic<bool>& peer_access(int ordinal, int peer) {
    return peer_access_[ordinal * contexts_.size() + peer];
  }

  Status locate(Address address, PointerDescription& out, Block& block);
  bool reaches(int ordinal, const PointerDescription& memory, const Block& block);
  std::uint32_t block_id(Address base) const;  ///< 0 if HIP knows no such block.
  Status enter(Status obtained, Address base, const Block& block);
  template <class Release>
  Status give_up(Address base, const Block& after, const Release& release);

  using Turn = std::unique_lock<base::Mutex<base::Rank::hip_recording>>;
  /// Empty unless the stream is being captured, since only then is a call sure not to block.
  Turn turn_to_record(Handle stream);
  bool join_branches(Handle stream);
  Status copy_and_wait(Address dst, Address src, std::size_t size);

  const OwnApi own_;
  std::vector<Handle> contexts_;
  std::vector<std::atomic<bool>> peer_access_;  ///< What we have enabled: HIP has no call that tells.
  Ledger ledger_;
  FreeGate gate_;
  Turn::mutex_type recording_;
  std::atomic<int> open_captures_{0};
};

}  // namespace oro::backends::hip
