// Other libraries' arrays as buffers, and ours for them.
#pragma once

#include "interop/dlpack.hpp"
#include "runtime/convert.hpp"

namespace oro::python {

/// Whether it offers any of the protocols.
bool is_array(py::handle object);
/// A view of anything that `asbuffer` takes, ready for work on `stream`; empty if it is no array.
std::optional<Buffer> try_to_buffer(py::handle object, const StreamRef& stream);
Buffer to_buffer(py::handle object, const StreamRef& stream = {});

/// An Owner of the array, and of its memory even if the array is given other memory.
Owner keep_array_alive(py::handle array);

// The protocols, in the order that they are tried.
std::optional<Buffer> import_by_table(py::handle object, const StreamRef& stream);
Buffer import_by_dlpack(py::handle object, const StreamRef& stream);
Buffer import_by_array_interface(py::handle object, py::handle interface);

/// The stream that torch or CuPy would use now for its array; empty for another library's array.
StreamRef current_stream_of(py::handle array, int ordinal);

/// Describes a torch tensor until Python code runs, and gives its type's table. Null for anything else.
const dlpack::ExchangeTable* borrow_from_torch(py::handle object, dlpack::Tensor& out);
std::uintptr_t current_stream_by(const dlpack::ExchangeTable& table, dlpack::Place place);

py::tuple dlpack_device(const Buffer& buffer);
py::object export_dlpack(const Buffer& buffer, py::handle stream, py::handle max_version,
                         py::handle dl_device, py::handle copy);
py::dict export_array_interface(BufferState& state);

/// Whether the host may read it at its address, on every back end.
inline bool is_host_visible(const Buffer& buffer) { return buffer.kind() != MemoryKind::device; }

}  // namespace oro::python
