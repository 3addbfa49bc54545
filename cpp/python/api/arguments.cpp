#include "api/arguments.hpp"

#include "interop/arrays.hpp"
#include "interop/dtypes.hpp"
#include "interop/numbers.hpp"
#include "interop/numpy.hpp"

namespace oro::python {

Arguments::Arguments(PyObject* const* given, std::size_t count, const Launcher& launcher) {
  const auto place = [&] {
    return "kernel '" + launcher.kernel().name() + "', argument " + std::to_string(arguments_.size() + 1) +
           ": ";
  };
  arguments_.reserve(count);
  held_.reserve(count);
  try {
    for (std::size_t i = 0; i < count; ++i) arguments_.push_back(read(given[i], launcher.config().stream));
  } catch (const py::type_error& error) {
    throw py::type_error(place() + error.what());
  } catch (const py::value_error& error) {
    throw py::value_error(place() + error.what());
  } catch (const ClosedError& error) {
    throw ClosedError(place() + error.what());
  } catch (const std::overflow_error& error) {
    throw std::overflow_error(place() + error.what());
  }
}

Argument Arguments::read(py::handle value, const StreamRef& stream) {
  if (is_box<BufferState>(value)) return hold(Argument(content<BufferState>(value).buffer));
  Argument out;
  if (value.is_none() || read_number(value, out)) return out;
  if (is_box<Ref<Texture>>(value)) return hold(Argument(unwrap<Texture>(value)));
  if (PyTuple_Check(value.ptr()) || PyList_Check(value.ptr())) return read_sequence(value);
  if (PyBytes_Check(value.ptr())) return read_bytes(value);
  if (is_numpy_scalar(value)) {
    const py::object dtype = value.attr("dtype");
    const bool is_record = dtype.attr("kind").cast<char>() == 'V' && !dtype.attr("hasobject").cast<bool>();
    if (is_record) require_native_order(dtype);
    return is_record ? read_bytes(value.attr("tobytes")()) : unknown_argument(value);
  }
  const auto buffer = try_to_buffer(value, stream);
  return buffer ? hold(Argument(*buffer)) : unknown_argument(value);
}

Argument Arguments::read_bytes(py::handle bytes) {
  objects_.push_front(py::reinterpret_borrow<py::object>(bytes));
  Argument out;
  out.kind = Argument::Kind::bytes;
  out.bytes = {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
  return out;
}

Argument Arguments::read_sequence(py::handle sequence) {
  std::vector<Argument>& items = sequences_.emplace_front();
  for (const py::handle item :
       objects_.emplace_front(py::tuple(py::reinterpret_borrow<py::object>(sequence)))) {
    if (!read_number(item, items.emplace_back())) items.back() = unknown_argument(item);
  }
  Argument out;
  out.kind = Argument::Kind::sequence;
  out.sequence = {items.data(), items.size()};
  return out;
}

// Another thread may close the object while the GIL is released.
Argument Arguments::hold(const Argument& argument) {
  held_.emplace_back(argument.kind == Argument::Kind::texture ? argument.texture : argument.array.memory);
  return argument;
}

}  // namespace oro::python
