#include "interop/dtypes.hpp"

#include <pybind11/numpy.h>

#include <unordered_map>

#include "orochi_py/element_types.hpp"

namespace oro::python {
namespace {

using host::ElementType;

constexpr std::string_view numpy_kinds = "iuf--cb";  // In the order of DType::Kind.

/// Never freed: no Python object may live in a static that has a destructor.
struct Tables {
  std::unordered_map<PyObject*, DType> recognized;  ///< Holds a reference to each key.
  py::dict tags;                                    ///< Of the opaque dtypes.
  py::list by_tag;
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
    tables().by_tag.append(own);
    // Copying lets other threads run, and one of them may have given the dtype its tag.
    tables().tags.attr("setdefault")(own, tables().by_tag.size());
  }
  return {DType::opaque, size, tables().tags[dtype].cast<std::uint32_t>()};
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
  static std::pair<PyObject*, DType> last;
  if (dtype.ptr() == last.first) return last.second;
  auto& recognized = tables().recognized;
  if (const auto known = recognized.find(dtype.ptr()); known != recognized.end()) {
    last = *known;
    return last.second;
  }
  const DType result = recognize(dtype);
  // Only what cannot change its meaning is remembered, and not without end.
  constexpr std::size_t most = 512;
  const bool is_constant =
      PyType_Check(dtype.ptr()) || PyUnicode_CheckExact(dtype.ptr()) || comes_from(dtype, "numpy");
  if (result.kind != DType::opaque && is_constant && recognized.size() < most)
    recognized[dtype.inc_ref().ptr()] = result;
  return result;
}

py::object from_dtype(DType dtype) {
  if (dtype.kind == DType::opaque) {
    const bool is_ours = dtype.tag != 0 && dtype.tag <= tables().by_tag.size();
    py::object record = is_ours ? py::object(tables().by_tag[dtype.tag - 1]) : py::none();
    if (is_ours && py::dtype(record).itemsize() == dtype.size)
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
