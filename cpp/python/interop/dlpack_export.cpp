// Giving buffers through `__dlpack__`.
#include "interop/arrays.hpp"
#include "interop/numpy.hpp"

namespace oro::python {
namespace {

/// Null for host memory, and for the cpu back end's.
const dlpack::Vendor* vendor_of(const Buffer& buffer) {
  for (const dlpack::Vendor& vendor : dlpack::vendors) {
    if (buffer.context() && buffer.context()->backend().name() == vendor.backend) return &vendor;
  }
  return nullptr;
}

dlpack::Place place_of(const Buffer& buffer) {
  const dlpack::Vendor* vendor = vendor_of(buffer);
  if (!vendor) return {dlpack::cpu, 0};
  if (buffer.kind() == MemoryKind::pinned) return {vendor->pinned, 0};
  return {buffer.kind() == MemoryKind::managed ? vendor->managed : vendor->device,
          buffer.context()->device().ordinal()};
}

/// The consumer's stream as a handle; empty if it asked for no ordering.
std::optional<std::uintptr_t> consumer_stream(py::handle stream, const dlpack::Vendor* vendor) {
  if (stream.is_none()) return 0;
  const std::int64_t number = to_int64(stream, "stream");
  if (number == -1) return std::nullopt;
  if (!vendor) throw py::value_error("memory on the CPU takes only stream=None");
  const auto handle = static_cast<std::uintptr_t>(number);
  if (handle == vendor->default_stream) return 0;
  if (number > 2 || (handle == dlpack::per_thread_stream && vendor->has_per_thread_stream)) return handle;
  throw py::value_error(py::str("DLPack does not allow stream={} on {}; its default stream is {}")
                            .format(number, vendor->backend, vendor->default_stream));
}

bool has_whole_strides(const Buffer& buffer) {
  return std::all_of(buffer.strides().begin(), buffer.strides().end(),
                     [&](std::int64_t stride) { return stride % buffer.dtype().size == 0; });
}

Buffer device_copy_of(const Buffer& buffer, std::optional<std::uintptr_t> consumer) {
  const Unlocked released;
  AllocationOptions options;
  options.kind = buffer.kind();
  options.context = buffer.context();
  if (consumer) {
    lend(buffer, consumer);
    options.stream = ForeignStream{*consumer, no_ordinal, {}};
  }
  Buffer copied = to_device(buffer, options);
  // A consumer that does its own ordering cannot know where the copy runs.
  if (!consumer) copied.synchronize();
  return copied;
}

Buffer host_copy_of(const Buffer& buffer) {
  const auto bytes = static_cast<std::int64_t>(buffer.nbytes());
  const Buffer host = view_of_numpy(new_numpy({bytes}, {})).view(buffer.dtype()).reshape(buffer.shape());
  unlocked([&] { copy(host, buffer); });
  return host;
}

/// Its deleter needs no GIL, so any thread may call it, also during exit.
template <class Managed>
struct Export {
  Export(Buffer kept, dlpack::Place place)
      : buffer(std::move(kept)), shape(buffer.shape()), strides(buffer.strides()) {
    const DType dtype = buffer.dtype();
    for (std::int64_t& stride : strides) stride /= dtype.size;
    managed.tensor = {buffer.nbytes() == 0 ? nullptr : reinterpret_cast<void*>(buffer.address()),
                      place,
                      static_cast<std::int32_t>(shape.size()),
                      dtype.kind,
                      static_cast<std::uint8_t>(dtype.size * 8),
                      1,
                      shape.begin(),
                      strides.begin(),
                      0};
    managed.manager = this;
    managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager); };
  }

  static py::object into_capsule(std::unique_ptr<Export> exported) {
    py::object capsule = checked(PyCapsule_New(&exported->managed, Managed::name, [](PyObject* self) {
      if (!PyCapsule_IsValid(self, Managed::name)) return;
      auto* never_taken = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::name));
      never_taken->deleter(never_taken);
    }));
    static_cast<void>(exported.release());  // NOLINT(bugprone-unused-return-value): the capsule has it.
    return capsule;
  }

  Buffer buffer;
  Dims shape, strides;
  Managed managed{};
};

}  // namespace

py::tuple dlpack_device(const Buffer& buffer) {
  const dlpack::Place place = place_of(buffer);
  return py::make_tuple(place.type, place.ordinal);
}

py::object export_dlpack(const Buffer& given, py::handle stream, py::handle max_version, py::handle dl_device,
                         py::handle copy) {
  dlpack::Place place = place_of(given);
  const DType dtype = given.dtype();
  if (dtype.kind == DType::opaque || (dtype.kind == DType::real && dtype.size > 8) || dtype.size > 16) {
    throw py::buffer_error("DLPack has no type for " + dtype_name(dtype) +
                           ": export a view of another dtype");
  }
  const Dims version = max_version.is_none() ? Dims{0, 0} : to_dims(max_version, "max_version");
  if (version.size() != 2) throw py::value_error("max_version must be a pair (major, minor)");
  const bool versioned = version[0] >= dlpack::our_version.major_number;

  const Dims here{place.type, place.ordinal};
  const Dims wanted = dl_device.is_none() ? here : to_dims(dl_device, "dl_device");
  const bool to_host = wanted != here && wanted == Dims{dlpack::cpu, 0};
  if (wanted != here && !to_host) {
    throw py::buffer_error(
        py::str("the buffer is on DLPack device {}, and can go only there or to the CPU, not to {}")
            .format(to_tuple(here), dl_device));
  }
  if (to_host) place = {dlpack::cpu, 0};

  const dlpack::Vendor* vendor = to_host ? nullptr : vendor_of(given);
  const auto consumer = consumer_stream(stream, vendor);

  const bool must_copy = (to_host && !is_host_visible(given)) || !has_whole_strides(given);
  if (must_copy && !copy.is_none() && !to_bool(copy))
    throw py::buffer_error("this export needs a copy, but copy=False");
  const bool copied = must_copy || (!copy.is_none() && to_bool(copy));
  Buffer buffer = given;
  if (copied) buffer = to_host || !given.context() ? host_copy_of(given) : device_copy_of(given, consumer);
  const bool read_only = buffer.is_read_only();
  if (read_only && !versioned) throw py::buffer_error("a read-only buffer needs max_version=(1, 0) or later");
  // A consumer that names no stream may be the host, if the host can read the memory.
  const bool host_may_read = !vendor || (stream.is_none() && is_host_visible(buffer));
  unlocked([&] {
    if (vendor || !is_host_visible(buffer)) lend(buffer, consumer);
    if (host_may_read) buffer.synchronize();
  });

  using Old = Export<dlpack::OldManaged>;
  using New = Export<dlpack::Managed>;
  if (!versioned) return Old::into_capsule(std::make_unique<Old>(std::move(buffer), place));
  auto exported = std::make_unique<New>(std::move(buffer), place);
  exported->managed.version = dlpack::our_version;
  exported->managed.flags = (read_only ? dlpack::read_only_flag : 0) | (copied ? dlpack::copied_flag : 0);
  return New::into_capsule(std::move(exported));
}

}  // namespace oro::python
