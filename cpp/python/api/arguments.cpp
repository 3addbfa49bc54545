#include "api/arguments.hpp"

#include "interop/arrays.hpp"
#include "interop/numpy.hpp"
#include "interop/structs.hpp"

namespace oro::python {

[[gnu::hot]] void ArgumentReader::read_other(py::handle value, Argument& out) {
  if (value.is_none()) return;
  if (PyTuple_Check(value.ptr())) return read_items(value, out);
  if (!borrower_.try_borrow(value, out.array)) return read_rare(value, out);
  out.kind = Argument::Kind::array;
}

void ArgumentReader::read_rare(py::handle value, Argument& out) {
  if (const auto* members = members_of_record(value); members && !is_for_pointer(value))
    return read_record(value, *members, out);
  if (const py::object fields = fields_of_dataclass(value)) return read_items(arena_.keep(fields), out);
  if (read_number(value, out)) return;
  if (PyList_Check(value.ptr())) return read_items(arena_.keep(checked(PyList_AsTuple(value.ptr()))), out);
  if (is_box<Strided>(value)) {
    read(content<Strided>(value).array.ptr(), &out);
    if (out.kind == Argument::Kind::array) out.array.may_be_strided = true;
  } else if (is_box<Ref<Texture>>(value)) {
    out = Argument(arena_.keep(unwrap<Texture>(value)));
  } else if (PyBytes_Check(value.ptr())) {
    out.kind = Argument::Kind::bytes;
    out.bytes = {PyBytes_AS_STRING(value.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(value.ptr()))};
  } else if (auto buffer =
                 is_numpy_scalar(value) ? std::nullopt : try_to_buffer(value, launcher_.config().stream)) {
    out = Argument(arena_.keep(std::move(*buffer)));
    // The launch goes to the stream of the first array that has one.
    if (!is_numpy_array(value)) borrower_.begin_no_more();
  } else {
    out = unknown_argument(value);
  }
}

void ArgumentReader::read_items(py::handle tuple, Argument& out) {
  constexpr std::size_t most_items = 1 << 20;
  const auto count = static_cast<std::size_t>(PyTuple_GET_SIZE(tuple.ptr()));
  items_ += count;
  if (depth_ + 1 == path_.size() || items_ > most_items) {
    depth_ = 0;
    throw py::value_error("its sequences nest more than 31 deep, or hold more than 1,048,576 values");
  }
  auto* items = arena_.take<Argument>(count);
  std::size_t& position = path_[++depth_];
  for (position = 0; position < count; ++position)
    read(PyTuple_GET_ITEM(tuple.ptr(), position), &items[position]);
  --depth_;
  out.kind = Argument::Kind::sequence;
  out.sequence = {items, count};
}

void ArgumentReader::read_record(py::handle value, const std::vector<Argument::Member>& members,
                                 Argument& out) {
  struct View : Py_buffer {
    ~View() { PyBuffer_Release(this); }
  } view{};
  if (PyObject_GetBuffer(value.ptr(), &view, PyBUF_SIMPLE) != 0) throw py::error_already_set();
  const auto size = static_cast<std::size_t>(view.len);
  out.kind = Argument::Kind::bytes;
  out.bytes = {std::memcpy(arena_.take<char>(size), view.buf, size), size, members.data(), members.size()};
}

const Parameter* ArgumentReader::parameter(std::string* field_names) const {
  const std::vector<Parameter>& all = launcher_.kernel().parameters();
  const Parameter* within = path_[0] < all.size() ? &all[path_[0]] : nullptr;
  for (std::size_t depth = 1; depth <= depth_ && within; ++depth) {
    const bool is_element = within->kind == Parameter::Kind::array;
    const std::size_t index = is_element ? 0 : path_[depth];
    within = index < within->fields.size() ? &within->fields[index] : nullptr;
    if (!within || is_element || !field_names) continue;
    field_names->append(field_names->empty() ? "" : ".")
        .append(within->name.empty() ? std::to_string(index + 1) : within->name);
  }
  return within;
}

// A ctypes.Structure is also an array of one element in host memory.
bool ArgumentReader::is_for_pointer(py::handle record) const {
  const Parameter* wanted = is_numpy_scalar(record) ? nullptr : parameter();
  return wanted && wanted->kind == Parameter::Kind::pointer;
}

std::string ArgumentReader::place() const {
  std::string fields;
  if (depth_ != 0) parameter(&fields);
  return "kernel '" + launcher_.kernel().name() + "', argument " + std::to_string(path_[0] + 1) +
         (fields.empty() ? ": " : ", field '" + fields + "': ");
}

void ArgumentReader::refuse_with_place() const try { throw; } catch (const py::type_error& error) {
  throw py::type_error(place() + error.what());
} catch (const py::value_error& error) {
  throw py::value_error(place() + error.what());
} catch (const ClosedError& error) {
  throw ClosedError(place() + error.what());
} catch (const std::overflow_error& error) {
  throw std::overflow_error(place() + error.what());
}

}  // namespace oro::python
