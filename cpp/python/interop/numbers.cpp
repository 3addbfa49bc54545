#include "interop/numbers.hpp"

#include <cmath>

#include "interop/dtypes.hpp"
#include "interop/numpy.hpp"
#include "interop/type_table.hpp"

namespace oro::python {
namespace {

Argument any_integer(py::handle value) {
  const py::int_ number(py::reinterpret_borrow<py::object>(value));
  if (long small = 0; read_small_int(number.ptr(), small)) return {small};
  Argument argument(0);
  Argument::Integer& integer = argument.integer;
  integer.negative = number < py::int_(0);
  integer.magnitude = PyLong_AsUnsignedLong(number.attr("__abs__")().ptr());
  integer.beyond_64_bits = PyErr_Occurred() != nullptr;
  PyErr_Clear();
  integer.rounded = PyLong_AsDouble(number.ptr());
  if (PyErr_Occurred()) integer.rounded = HUGE_VAL;
  PyErr_Clear();
  return argument;
}

/// NumPy makes infinity of a long double that is too large, and says nothing.
double to_double(const py::object& value) {
  const py::float_ number(value);
  if (std::isinf(static_cast<double>(number)) && !value.equal(number))
    throw std::overflow_error("the float " + std::string(py::str(value)) + " is out of range for float64");
  return number;
}

Argument any_complex(py::handle value) {
  return {std::complex<double>(to_double(value.attr("real")), to_double(value.attr("imag")))};
}

/// Empty for what is no number. Arrays of one element are not, though Python can convert them.
std::optional<DType::Kind> kind_of(py::handle value) {
  if (PyBool_Check(value.ptr())) return DType::boolean;
  if (PyLong_Check(value.ptr())) return DType::integer;
  if (PyFloat_Check(value.ptr())) return DType::real;
  if (PyComplex_Check(value.ptr())) return DType::complex;
  if (!is_numpy_scalar(value) || PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr()))
    return std::nullopt;
  // NumPy has few types of number, and none of them goes away.
  static auto& known = *new TypeTable<DType::Kind>;
  const py::handle type = py::type::handle_of(value);
  if (const DType::Kind* found = known.find(type)) return *found;
  const py::object dtype = value.attr("dtype");
  if (!dtype.attr("names").is_none()) return std::nullopt;
  const DType::Kind kind = to_dtype(dtype).kind;
  if (kind == DType::opaque) return std::nullopt;
  if (type.is(dtype.attr("type"))) known.add(type, kind);
  return kind;
}

}  // namespace

std::string element_bytes(py::handle value, DType dtype) {
  const std::uint32_t widest = dtype.kind == DType::complex ? 16 : 8;
  if (dtype.kind != DType::opaque && dtype.size <= widest) {
    Argument number;
    if (!read_number(value, number)) number = unknown_argument(value);
    std::string bytes(dtype.size, '\0');
    encode_number(number, dtype, bytes.data());
    return bytes;
  }
  const py::object element = py::module_::import("numpy").attr("asarray")(value, from_dtype(dtype));
  if (element.attr("size").cast<int>() != 1)
    throw py::value_error("a fill takes one element; for more use copy");
  return element.attr("tobytes")().cast<std::string>();
}

bool read_number(py::handle value, Argument& out) {
  if (long number = 0; read_small_int(value.ptr(), number)) {
    out = Argument(number);
    return true;
  }
  const auto kind = kind_of(value);
  if (!kind) return false;
  if (kind == DType::boolean) {
    out = Argument(to_bool(value));
  } else if (kind == DType::integer || kind == DType::unsigned_integer) {
    out = any_integer(value);
  } else if (kind == DType::complex) {
    out = any_complex(value);
  } else {
    out = Argument(to_double(py::reinterpret_borrow<py::object>(value)));
  }
  static Interned itemsize("itemsize");
  if (is_numpy_scalar(value)) out.width = py::getattr(value, itemsize.get()).cast<std::uint8_t>();
  return true;
}

}  // namespace oro::python
