#include "runtime/convert.hpp"

namespace oro::python {
namespace {

py::int_ to_index(py::handle value, const char* what) {
  if (PyBool_Check(value.ptr()) || !PyIndex_Check(value.ptr()))
    refuse_type(std::string("an integer for ") + what, value);
  return checked<py::int_>(PyNumber_Index(value.ptr()));
}

[[noreturn]] void refuse_magnitude(const char* what) {
  PyErr_Clear();
  throw std::overflow_error(std::string(what) + " is out of range: it does not fit in 64 bits");
}

/// Escapes what would not survive in an error message: a NUL, or half of a surrogate pair.
std::string to_name(py::handle text) {
  return py::bytes(text.attr("replace")(py::str("\0", 1), "\\0").attr("encode")("utf-8", "backslashreplace"));
}

std::uintptr_t handle_by_protocol(py::handle stream) {
  const py::object described = stream.attr("__cuda_stream__")();
  if (!py::isinstance<py::tuple>(described) || py::len(described) != 2) {
    refuse_type("a pair (version, handle) from __cuda_stream__", described);
  }
  const auto pair = described.cast<py::tuple>();
  if (const auto version = to_int64(pair[0], "the version of __cuda_stream__"); version != 0) {
    throw py::value_error("__cuda_stream__ has version " + std::to_string(version) + ", and only 0 is known");
  }
  return to_uint64(pair[1], "a stream's handle");
}

/// Arrays have a `ptr` too, and an address taken for a stream would crash the driver.
bool has_stream_ptr(py::handle stream) {
  return std::string_view(Py_TYPE(stream.ptr())->tp_name).find("Stream") != std::string_view::npos &&
         py::hasattr(stream, "ptr");
}

ForeignStream foreign_stream(py::handle stream) {
  ForeignStream foreign;
  if (py::hasattr(stream, "__cuda_stream__")) {
    foreign.handle = handle_by_protocol(stream);
  } else if (py::hasattr(stream, "cuda_stream")) {
    foreign.handle = to_uint64(stream.attr("cuda_stream"), "cuda_stream");
  } else if (has_stream_ptr(stream)) {
    foreign.handle = to_uint64(stream.attr("ptr"), "a stream's ptr");
  } else {
    refuse_type("a Stream, a torch or CuPy stream, an object with __cuda_stream__, or None", stream);
  }
  for (const char* name : {"device_index", "device_id"}) {
    const py::object ordinal = py::getattr(stream, name, py::none());
    if (PyLong_CheckExact(ordinal.ptr())) foreign.ordinal = to_integer<int>(ordinal, name);
  }
  foreign.owner = keep_alive(stream);
  return foreign;
}

}  // namespace

std::int64_t to_int64(py::handle value, const char* what) {
  const long long result =
      PyLong_AsLongLong(PyLong_CheckExact(value.ptr()) ? value.ptr() : to_index(value, what).ptr());
  if (result == -1 && PyErr_Occurred()) refuse_magnitude(what);
  return result;
}

std::uint64_t to_uint64(py::handle value, const char* what) {
  const auto index =
      PyLong_CheckExact(value.ptr()) ? py::reinterpret_borrow<py::int_>(value) : to_index(value, what);
  const unsigned long result = PyLong_AsUnsignedLong(index.ptr());
  if (result != static_cast<unsigned long>(-1) || !PyErr_Occurred()) return result;
  PyErr_Clear();
  if (index < py::int_(0)) throw py::value_error(std::string(what) + " must not be negative");
  refuse_magnitude(what);
}

bool to_bool(py::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) throw py::error_already_set();
  return truth != 0;
}

Dims to_dims(py::handle value, const char* what) {
  const bool is_sequence =
      !PyLong_Check(value.ptr()) && PySequence_Check(value.ptr()) && !PyUnicode_Check(value.ptr());
  if (!is_sequence) return {to_int64(value, what)};
  Dims dims;
  for (const py::handle size : py::tuple(py::reinterpret_borrow<py::object>(value)))
    dims.push_back(to_int64(size, what));
  return dims;
}

py::tuple to_tuple(const Dims& dims) {
  py::tuple result(dims.size());
  for (std::size_t axis = 0; axis < dims.size(); ++axis) result[axis] = dims[axis];
  return result;
}

std::string to_text(py::handle value, const char* what) {
  if (!PyUnicode_Check(value.ptr()) && !PyBytes_Check(value.ptr()))
    refuse_type(std::string("a str for ") + what, value);
  if (PyBytes_Check(value.ptr())) return value.cast<std::string>();
  return checked<py::bytes>(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape"));
}

std::string to_path(py::handle value) {
  PyObject* encoded = nullptr;
  if (!PyUnicode_FSConverter(value.ptr(), static_cast<void*>(&encoded))) throw py::error_already_set();
  return py::reinterpret_steal<py::bytes>(encoded);
}

Backend* to_backend(py::handle value) {
  if (!value || value.is_none()) return nullptr;
  if (PyUnicode_Check(value.ptr())) return &backend(to_name(value));
  if (!is_box<Ref<Backend>>(value)) refuse_type("a Backend, its name or None", value);
  return content<Ref<Backend>>(value);
}

Device* to_device_or_none(py::handle value) { return value.is_none() ? nullptr : &to_required_device(value); }

Device& to_required_device(py::handle value) {
  if (is_box<Ref<Device>>(value)) return *content<Ref<Device>>(value);
  if (PyUnicode_Check(value.ptr())) return device(to_name(value));
  if (!PyIndex_Check(value.ptr())) refuse_type("a Device, an ordinal, or a label such as 'hip:1'", value);
  return device(to_int64(value, "a device's ordinal"));
}

bool is_stream(py::handle value) {
  return is_box<Ref<Stream>>(value) || py::hasattr(value, "__cuda_stream__") ||
         py::hasattr(value, "cuda_stream") || has_stream_ptr(value);
}

StreamRef to_stream(py::handle value) {
  if (!value || value.is_none()) return {};
  if (is_box<Ref<Stream>>(value)) return unwrap<Stream>(value);
  return foreign_stream(value);
}

bool comes_from(py::handle object, std::string_view package) {
  for (const py::handle type : py::handle(Py_TYPE(object.ptr())->tp_mro)) {
    const std::string module = py::str(py::getattr(type, "__module__", py::none()));
    if (std::string_view(module).substr(0, module.find('.')) == package) return true;
  }
  return false;
}

namespace {

long look_up_enum(py::handle type, py::handle value, const char* what) {
  if (py::isinstance(value, type)) {
    const py::object number = value.attr("value");
    // A flag class makes a member of any integer.
    if (number > py::int_(INT32_MAX))
      throw py::value_error(py::str("{!r} is not a choice for {}").format(value, what));
    return number.cast<long>();
  }
  const py::object members = type.attr("__members__");
  if (!PyUnicode_Check(value.ptr())) {
    refuse_type("a " + std::string(py::str(type.attr("__name__"))) + " or its name for " + what, value);
  }
  const py::object name = value.attr("upper")();
  if (members.contains(name)) return members[name].attr("value").cast<long>();
  throw py::value_error(py::str("{!r} is not a choice for {}; the choices are {}")
                            .format(value, what, py::str(", ").attr("join")(members).attr("lower")()));
}

}  // namespace

long enum_value(py::handle type, py::handle value, const char* what) {
  // A member, or a name that is written out in a call, is the same object each time.
  struct Known {
    py::handle type, value;
    long number = 0;
  };
  static std::array<Known, 64> known;
  Known& slot = known[reinterpret_cast<std::uintptr_t>(value.ptr()) / sizeof(PyObject) % known.size()];
  if (const Known seen = exclusively(&slot, [&] { return slot; }); seen.value.is(value) && seen.type.is(type))
    return seen.number;
  const long number = look_up_enum(type, value, what);
  if (PyUnicode_CheckExact(value.ptr()) || py::type::handle_of(value).is(type))
    exclusively(&slot, [&] { return std::exchange(slot, {type, value.inc_ref(), number}); }).value.dec_ref();
  return number;
}

void Signature::bind_slowly(PyObject* const* given, std::size_t count, PyObject* keywords,
                            py::handle* out) const {
  const auto refuse = [&](const std::string& why) {
    throw py::type_error(std::string(function) + "() " + why);
  };
  if (count > positional) {
    refuse("takes at most " + std::to_string(positional) + " positional arguments, got " +
           std::to_string(count));
  }
  std::copy_n(given, count, out);
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, i);
    const auto* name = std::find_if(names.begin(), names.end(), [&](const char* known) {
      return PyUnicode_CompareWithASCIIString(keyword, known) == 0;
    });
    if (name == names.end()) refuse("got an unexpected keyword argument " + std::string(py::repr(keyword)));
    if (out[name - names.begin()]) refuse(std::string("got two values for '") + *name + "'");
    out[name - names.begin()] = given[count + i];
  }
  for (std::size_t i = 0; i < required; ++i) {
    if (!out[i]) refuse(std::string("needs the argument '") + names.begin()[i] + "'");
  }
}

}  // namespace oro::python
