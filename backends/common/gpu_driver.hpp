// The part of Driver that CUDA and HIP answer alike. Each vendor's folder adds what differs.
#pragma once

#include "common/gpu_memory.hpp"

namespace oro::backends::gpu {

/// What opening a vendor's library has found out.
struct Binding {
  Api api;
  Binder binder;
  int version = 0;  ///< As the vendor encodes it.
  int device_count = 0;
};

class CommonDriver : public MemoryCalls {
 public:
  int device_count() const final { return device_count_; }
  Status describe_device(int ordinal, DeviceDescription& out) final;
  Status device_attribute(int ordinal, DeviceAttribute attribute, int& out) final {
    return api().device_attribute(&out, attribute_number(attribute), ordinal);
  }
  bool supports(int ordinal, Feature feature) final;
  const char* missing_symbol(Feature feature) const final;
  Status can_access_peer(int ordinal, int peer, bool& out) final;

  Status context_device(int& ordinal) final { return api().context_device(&ordinal); }
  Status retain_primary(int ordinal, Handle& out) final { return api().retain_primary(&out, ordinal); }
  Status synchronize_context() final { return api().synchronize_context(); }
  Status drain_context() final;
  Status memory_info(std::size_t& free, std::size_t& total) final { return api().memory_info(&free, &total); }
  Status get_limit(Limit limit, std::size_t& out) override { return api().get_limit(&out, limit); }
  Status set_limit(Limit limit, std::size_t value) override { return api().set_limit(limit, value); }
  Status get_context_flags(ContextFlags& out) final;
  Status set_context_flags(ContextFlags flags) final { return api().set_context_flags(flags); }
  Status get_cache_config(CacheConfig& out) final { return api().get_cache_config(&out); }
  Status set_cache_config(CacheConfig config) final { return api().set_cache_config(config); }

  Status create_stream(int priority, Handle& out) final {
    return api().create_stream(&out, stream_non_blocking, priority);
  }
  Status destroy_stream(Handle stream) final { return api().destroy_stream(stream); }
  Status stream_priority_range(int& least, int& greatest) final {
    return api().stream_priority_range(&least, &greatest);
  }
  Status stream_priority(Handle stream, int& out) final { return api().stream_priority(stream, &out); }
  Status query_stream(Handle stream) final { return api().query_stream(stream); }
  Status synchronize_stream(Handle stream) final { return api().synchronize_stream(stream); }
  Status wait_event(Handle stream, Handle event) override { return api().wait_event(stream, event, 0); }
  Status queue_callback(Handle stream, void (*callback)(void*), void* data) override {
    return api().queue_callback(stream, callback, data);
  }
  Status queue_notice(Handle stream, Notice notice, void* data) final {
    return api().queue_notice(stream, notice, data, 0);
  }

  Status create_event(EventFlags flags, Handle& out) final {
    return api().create_event(
        &out, (flags.timing ? 0 : event_disable_timing) | (flags.interprocess ? event_interprocess : 0));
  }
  Status destroy_event(Handle event) final { return api().destroy_event(event); }
  Status record_event(Handle event, Handle stream) override { return api().record_event(event, stream); }
  Status query_event(Handle event) final { return api().query_event(event); }
  Status synchronize_event(Handle event) final { return api().synchronize_event(event); }
  Status elapsed_ms(Handle start, Handle end, float& out) final { return api().elapsed_ms(&out, start, end); }
  Status export_event(Handle event, IpcHandle& out) final { return api().export_event(&out, event); }
  Status import_event(const IpcHandle& handle, Handle& out) final { return api().import_event(&out, handle); }

  Status begin_capture(Handle stream) override { return api().begin_capture(stream, relaxed_capture_mode); }
  Status end_capture(Handle stream, Handle& out) override;
  Status is_capturing(Handle stream, bool& out) final;
  Status exchange_capture_mode(int& mode) final { return api().exchange_capture_mode(&mode); }
  Status launch_graph(Handle graph, Handle stream) override { return api().launch_graph(graph, stream); }
  Status destroy_graph(Handle graph) final { return api().destroy_graph(graph); }

  Status load_module(std::string_view image, Handle& out) final {
    return api().load_module(&out, image.data());
  }
  Status unload_module(Handle module) final { return api().unload_module(module); }
  Status find_function(Handle module, const char* symbol, Handle& out) final {
    return api().find_function(&out, module, symbol);
  }
  Status find_variable(Handle module, const char* symbol, Address& address, std::size_t& size) final {
    return api().find_variable(&address, &size, module, symbol);
  }
  Status get_function_attribute(Handle function, KernelAttribute attribute, int& out) final {
    return api().get_function_attribute(&out, attribute, function);
  }
  Status occupancy(Handle function, int block_threads, std::size_t shared_bytes, int& blocks) final {
    return api().occupancy(&blocks, function, block_threads, shared_bytes);
  }
  Status launch(const Launch& launch) override;

 protected:
  explicit CommonDriver(const Binding& binding)
      : MemoryCalls(binding.api),
        binder_(binding.binder),
        version_(binding.version),
        device_count_(binding.device_count) {}

  int encoded_version() const { return version_; }
  /// Whether the device has a non-zero attribute of this vendor's number.
  bool has(int ordinal, int attribute) const;
  /// The two halves of `end_capture`. The second destroys `recorded`.
  Status end_recording(Handle stream, Handle& recorded);
  Status instantiate(Handle recorded, Handle& out);

  virtual int attribute_number(DeviceAttribute attribute) const = 0;
  virtual Status device_arch(int ordinal, std::string& out) = 0;
  /// For the features that the vendors announce in different ways. The library has their functions.
  virtual bool device_has(int ordinal, Feature feature) = 0;

 private:
  const Binder binder_;
  const int version_;
  const int device_count_;
};

}  // namespace oro::backends::gpu

/// Makes a `case` of a row of a vendor's device attributes.
#define OROCHI_ATTRIBUTE_CASE(name, number, theirs) \
  case DeviceAttribute::name:                       \
    return number;
