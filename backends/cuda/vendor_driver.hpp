// The cuda back end's driver: what CUDA does otherwise than HIP.
#pragma once

#include "common/gpu_driver.hpp"
#include "cuda/symbols.hpp"

namespace oro::backends::cuda {

/// 12040 is "12.4".
std::string version_text(int version);

class CudaDriver final : public gpu::CommonDriver {
 public:
  CudaDriver(const gpu::Binding& binding, const OwnApi& own) : CommonDriver(binding), own_(own) {}

  Traits traits() const override {
    Traits traits;
    traits.signals_sooner = true;
    return traits;
  }
  std::string version() const override { return version_text(encoded_version()); }
  std::string error_name(int code) const override;
  std::string error_text(int code) const override;
  Fault fault_of(int code) const override {
    constexpr int contained = 226, tensor_memory_leak = 721, mps_client_ended = 810, external_device = 911;
    if (code == contained || code == tensor_memory_leak) return Fault::of_a_kernel;
    if (code == mps_client_ended || code == external_device) return Fault::of_the_context;
    return CommonDriver::fault_of(code);
  }

  Status current_context(ContextIdentity& out) override;
  Status set_current_context(Handle context) override { return own_.set_current(context); }
  Status context_id(Handle context, std::uint64_t& out) override { return own_.context_id(context, &out); }
  Status primary_is_active(int ordinal, bool& out) override;
  Status release_primary(int ordinal) override { return own_.release_primary(ordinal); }
  Status create_context(int ordinal, ContextFlags flags, Handle& out) override;
  Status destroy_context(Handle context) override;
  Status set_peer_access(Handle peer, int /*peer_ordinal*/, bool enabled) override {
    return enabled ? own_.enable_peer(peer, 0) : own_.disable_peer(peer);
  }

  Status launch(const Launch& launch) override;
  Status end_capture_over(Handle stream, Handle graph, Handle& out) override;

  Status describe_pointer(Address address, PointerDescription& out) override;
  Status pointer_attribute(Address address, PointerAttribute attribute, AttributeValue& out) override;

  Status allocate_pitched(std::size_t width, std::size_t rows, Address& out, std::size_t& pitch) override {
    constexpr unsigned widest_access = 16;
    return own_.allocate_pitched(&out, &pitch, width, rows, widest_access);
  }
  Status copy(Address dst, Address src, std::size_t size, Handle stream) override {
    return own_.copy(dst, src, size, stream);
  }
  Status copy_peer(Address dst, Handle dst_context, int, Address src, Handle src_context, int,
                   std::size_t size, Handle stream) override {
    return own_.copy_peer(dst, dst_context, src, src_context, size, stream);
  }
  // These wait until they are done with the host's memory, pinned or not.
  Status upload(Address device, Address host, std::size_t size) override {
    return own_.upload(device, host, size);
  }
  Status download(Address host, Address device, std::size_t size) override {
    return own_.download(host, device, size);
  }

  Status write_word(Address address, std::uint32_t value, Handle stream) override {
    constexpr unsigned with_memory_barrier = 0;
    return own_.write_word(stream, address, value, with_memory_barrier);
  }

  Status stream_context(Handle stream, Handle& out) override { return own_.stream_context(stream, &out); }
  Status set_function_attribute(Handle function, KernelAttribute attribute, int value) override {
    return own_.set_function_attribute(function, attribute, value);
  }
  Status suggest_block(Handle function, std::size_t shared_bytes, int& grid, int& block) override {
    return own_.suggest_block(&grid, &block, function, nullptr, shared_bytes, 0);
  }

 private:
  Status launch_clusters(const Launch& launch);
  int attribute_number(DeviceAttribute attribute) const override;
  Status device_arch(int ordinal, std::string& out) override;
  bool device_has(int ordinal, Feature feature) override;
  Status submit_box(const BoxCopy& box, Handle stream) override;

  const OwnApi own_;
};

}  // namespace oro::backends::cuda
