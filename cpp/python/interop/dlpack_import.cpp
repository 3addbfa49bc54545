// Taking arrays through `__dlpack__`.
#include "interop/arrays.hpp"
#include "interop/dlpack_tensor.hpp"
#include "interop/lazy_tensors.hpp"

namespace oro::python {
namespace {

template <class Managed>
Managed* claim(py::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::used_name))
    throw py::value_error("the DLPack capsule has already been used");
  if (!PyCapsule_IsValid(capsule.ptr(), Managed::name)) return nullptr;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::name));
  PyCapsule_SetName(capsule.ptr(), Managed::used_name);
  return managed;
}

/// The stream to ask the producer to make safe.
StreamRef stream_to_ask_for(py::handle array, int ordinal, const StreamRef& stream) {
  // The core orders any stream after theirs, also those that they refuse or that are being captured.
  if (StreamRef theirs = current_stream_of(array, ordinal)) return theirs;
  // The producer would break a capture by making its stream wait. The graph waits at its launch instead.
  const bool can_wait = stream && !(stream.own && stream.own->is_capturing());
  return can_wait ? stream : ForeignStream{};
}

py::object call_dlpack(py::handle array, const py::object& stream) {
  const py::object method = array.attr("__dlpack__");
  try {
    const auto version = py::make_tuple(dlpack::our_version.major_number, dlpack::our_version.minor_number);
    return method(py::arg("stream") = stream, py::arg("max_version") = version);
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return method(py::arg("stream") = stream);
}

}  // namespace

Taken take_capsule(py::handle capsule) {
  if (auto* managed = claim<dlpack::Managed>(capsule)) return take_managed(managed);
  if (auto* old = claim<dlpack::OldManaged>(capsule)) return {&old->tensor, own(old), false};
  refuse_type("a capsule named dltensor_versioned or dltensor from __dlpack__", capsule);
}

std::uintptr_t stream_number(const StreamRef& stream, const dlpack::Vendor& vendor) {
  if (stream.own && &stream.own->context().backend() != &backend_of(vendor)) {
    throw py::value_error("the stream is on " + stream.own->context().device().label() +
                          ", but the array on " + vendor.backend);
  }
  const std::uintptr_t handle = stream.foreign ? stream.foreign->handle : stream.own->handle();
  const bool is_nameable = handle > dlpack::per_thread_stream ||
                           (handle == dlpack::per_thread_stream && vendor.has_per_thread_stream);
  return is_nameable ? handle : vendor.default_stream;
}

StreamRef current_stream_of(py::handle array, int ordinal) {
  const auto cuda_of = [](const char* package) { return py::module_::import(package).attr("cuda"); };
  if (comes_from(array, "cupy")) return to_stream(cuda_of("cupy").attr("get_current_stream")(ordinal));
  if (comes_from(array, "torch")) return to_stream(cuda_of("torch").attr("current_stream")(ordinal));
  return {};
}

Buffer import_by_dlpack(py::handle object, const StreamRef& stream) {
  auto array = py::reinterpret_borrow<py::object>(object);
  if (comes_from(array, "torch")) {
    if (to_bool(array.attr("is_neg")()) || to_bool(array.attr("is_conj")())) refuse_lazy_tensor();
    array = array.attr("detach")();
  }
  if (!py::hasattr(array, "__dlpack_device__"))
    refuse_type("an array that has __dlpack_device__ beside __dlpack__", array);
  const Dims place = to_dims(array.attr("__dlpack_device__")(), "__dlpack_device__");
  if (place.size() != 2) throw py::value_error("__dlpack_device__ must give a pair (device type, ordinal)");
  require_known_place(place[0]);
  const auto type = static_cast<std::int32_t>(place[0]);

  StreamRef ready_on;
  py::object number = py::none();
  if (const dlpack::Vendor* vendor = dlpack::vendor_of(type)) {
    ready_on = stream_to_ask_for(array, static_cast<int>(place[1]), stream);
    number = py::int_(stream_number(ready_on, *vendor));
  }
  Taken taken = take_capsule(call_dlpack(array, number));
  // The stream was chosen for the one, and would mean nothing on the other.
  if (dlpack::vendor_of(taken.tensor->place.type) != dlpack::vendor_of(type)) {
    throw py::value_error(py::str("the DLPack capsule is of device type {}, but __dlpack_device__ gave {}")
                              .format(taken.tensor->place.type, type));
  }
  // JAX arrays are immutable, but their capsules do not say so.
  taken.read_only |= comes_from(array, "jax") || comes_from(array, "jaxlib");
  return adopt_tensor(object, std::move(taken), std::move(ready_on), !stream);
}

}  // namespace oro::python
