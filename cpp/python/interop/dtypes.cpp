#include "interop/dtypes.hpp"

#include <pybind11/numpy.h>

#include "interop/type_table.hpp"
#include "orochi_py/element_types.hpp"

namespace oro::python {
namespace {

using host::ElementType;

constexpr std::string_view numpy_kinds = "iuf--cb";  // In the order of DType::Kind.

/// Never freed: no Python object may live in a static that has a destructor.
struct Tables {
  TypeTable<DType> recognized;
  py::dict tags;  ///< Of the opaque dtypes.
  py::dict by_tag;
  std::atomic<std::uint32_t> last_tag{0};
};

Tables& tables() {
  static auto& instance = *new Tables;
  return instance;
}

std::optional<DType> extra_type_named(const std::string& name) {
  const ElementType* type = host::find_element_type(name);
  return type && !type->is_in_numpy ? std::optional(type->dtype) : std::nullopt;
}

/// A type that NumPy lacks is that of ml_dtypes, or without that package this record of one field.
py::object record_for(const ElementType& type) {
  py::list fields;
  fields.append(py::make_tuple(type.name, "u" + std::to_string(type.dtype.size)));
  return py::dtype::from_args(fields);
}

DType recognize_numpy(const py::dtype& dtype) {
  const auto refuse = [&](const char* why) {
    throw py::type_error("dtype " + std::string(py::str(py::handle(dtype))) + why);
  };
  if (to_bool(dtype.attr("hasobject"))) refuse(" holds Python objects, which cannot leave the host");
  require_native_order(dtype);
  if (!dtype.attr("subdtype").is_none()) refuse(" has a shape of its own: give that as part of the shape");
  if (dtype.itemsize() == 0) refuse(" has no size");
  if (const auto extra = extra_type_named(py::str(dtype.attr("name")))) return *extra;
  const auto size = static_cast<std::uint32_t>(dtype.itemsize());
  if (const std::size_t kind = numpy_kinds.find(dtype.kind()); kind != std::string_view::npos) {
    return {static_cast<DType::Kind>(kind), size};
  }
  for (const ElementType& type : host::element_types) {
    if (!type.is_in_numpy && size == type.dtype.size && dtype.equal(record_for(type))) return type.dtype;
  }
  if (!tables().tags.contains(dtype)) {
    // A copy, because a dtype's field names can be changed in place.
    const py::object own = py::module_::import("copy").attr("deepcopy")(dtype);
    const py::int_ tag(++tables().last_tag);
    tables().by_tag[tag] = own;
    // Another thread may have given the dtype its tag meanwhile.
    tables().tags.attr("setdefault")(own, tag);
  }
  return {DType::opaque, size, tables().tags.attr("get")(dtype).cast<std::uint32_t>()};
}

DType recognize(py::handle given) {
  if (given.is_none()) refuse_type("a dtype", given);
  auto spelled = py::reinterpret_borrow<py::object>(given);
  if (comes_from(given, "torch")) spelled = py::str(given).attr("removeprefix")("torch.");
  if (PyUnicode_Check(spelled.ptr())) {
    if (const auto extra = extra_type_named(spelled.cast<std::string>())) return *extra;
  }
  return recognize_numpy(py::dtype::from_args(spelled));
}

}  // namespace

void require_native_order(py::handle dtype) {
  // Not `isnative`, which overlooks fields that are arrays.
  if (dtype.equal(dtype.attr("newbyteorder")("="))) return;
  throw py::type_error(
      py::str("dtype {} is not in this machine's byte order: convert it with astype").format(dtype));
}

DType to_dtype(py::handle dtype) {
  // A lookup in the table costs a division, and programs mostly ask for the same dtype again.
  OROCHI_MEMO std::pair<PyObject*, DType> last;
  if (dtype.ptr() == last.first) return last.second;
  auto& recognized = tables().recognized;
  if (const DType* known = recognized.find(dtype)) {
    last = {dtype.ptr(), *known};
    return last.second;
  }
  const DType result = recognize(dtype);
  // Only what cannot change its meaning is remembered.
  const bool is_constant =
      PyType_Check(dtype.ptr()) || PyUnicode_CheckExact(dtype.ptr()) || comes_from(dtype, "numpy");
  if (result.kind != DType::opaque && is_constant) recognized.add(dtype, result);
  return result;
}

py::object from_dtype(DType dtype) {
  if (dtype.kind == DType::opaque) {
    const py::object record = tables().by_tag.attr("get")(dtype.tag);
    if (!record.is_none() && py::dtype(record).itemsize() == dtype.size)
      return py::module_::import("copy").attr("deepcopy")(record);
    return py::dtype("V" + std::to_string(dtype.size));
  }
  if (const ElementType* type = host::find_element_type(dtype); type && !type->is_in_numpy) {
    const bool installed = !py::module_::import("importlib.util").attr("find_spec")("ml_dtypes").is_none();
    const py::object scalar =
        installed ? py::getattr(py::module_::import("ml_dtypes"), py::str(type->name), py::none())
                  : py::none();
    return scalar.is_none() ? record_for(*type) : py::dtype::from_args(scalar);
  }
  if (dtype.kind >= numpy_kinds.size() || dtype.kind == DType::bfloat ||
      (dtype.kind == DType::complex && dtype.size < 8)) {
    throw py::type_error("NumPy has no dtype for " + dtype_name(dtype) + ": take a view of another dtype");
  }
  return py::dtype(numpy_kinds[dtype.kind] + std::to_string(dtype.size));
}

}  // namespace oro::python
