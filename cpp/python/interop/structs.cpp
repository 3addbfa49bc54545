#include "interop/structs.hpp"

#include <map>
#include <unordered_map>

#include "interop/dtypes.hpp"
#include "interop/numpy.hpp"
#include "orochi_py/element_types.hpp"
#include "runtime/convert.hpp"

namespace oro::python {
namespace {

using Members = std::vector<Argument::Member>;

/// What is known of a type, or of a record's dtype.
struct Facts {
  const Members* members = nullptr;
  py::object field_names{};
  bool is_numpy_record = false;
};

template <class Learn>
Facts facts_of(py::handle subject, Learn learn) {
  using Known = std::unordered_map<PyObject*, std::pair<py::object, Facts>>;
  static auto& known = *new Known;
  std::optional<Facts> facts = exclusively(&known, [&] {
    const auto found = known.find(subject.ptr());
    return found != known.end() ? std::optional(found->second.second) : std::nullopt;
  });
  if (facts) return std::move(*facts);
  facts = learn();
  Known dropped;
  exclusively(&known, [&] {
    constexpr std::size_t most = 512;
    if (known.size() >= most) dropped.swap(known);
    known.try_emplace(subject.ptr(), py::reinterpret_borrow<py::object>(subject), *facts);
  });
  return std::move(*facts);
}

void add_member(Members& members, std::size_t offset, std::size_t size, std::size_t float_size) {
  const Argument::Member member{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size),
                                static_cast<std::uint32_t>(float_size)};
  const bool goes_on = !members.empty() && members.back().float_size == float_size &&
                       members.back().offset + members.back().size == offset;
  if (!goes_on) return members.push_back(member);
  members.back().size += member.size;
}

void list_numpy(py::handle dtype, std::size_t offset, Members& members) {
  const auto size = dtype.attr("itemsize").cast<std::size_t>();
  const py::object base = dtype.attr("base");
  if (const py::object names = base.attr("names"); !names.is_none()) {
    const auto each = std::max<std::size_t>(base.attr("itemsize").cast<std::size_t>(), 1);
    for (std::size_t at = offset; at < offset + size; at += each) {
      for (const py::handle name : names) {
        const py::tuple field = base.attr("fields")[name];
        list_numpy(field[0], at + field[1].cast<std::size_t>(), members);
      }
    }
  } else if (std::string_view("biufc").find(base.attr("kind").cast<char>()) != std::string_view::npos) {
    add_member(members, offset, size, host::float_size_of(to_dtype(base)));
  }
}

/// A union may hold either, and is left out.
void list_ctypes(py::handle type, std::size_t offset, Members& members) {
  const py::module_ ctypes = py::module_::import("ctypes");
  const auto is_a = [&](const char* base) {
    return PyObject_IsSubclass(type.ptr(), ctypes.attr(base).ptr()) == 1;
  };
  const auto size_of = [&](py::handle one) { return ctypes.attr("sizeof")(one).cast<std::size_t>(); };
  const std::size_t size = size_of(type);
  if (is_a("BigEndianStructure")) throw py::type_error("the structure is not in this machine's byte order");
  if (is_a("Structure")) {
    for (const py::handle base : py::handle(reinterpret_cast<PyTypeObject*>(type.ptr())->tp_mro)) {
      for (const py::handle field : base.attr("__dict__").attr("get")("_fields_", py::tuple())) {
        const py::object name = field[py::int_(0)], field_type = field[py::int_(1)];
        list_ctypes(field_type, offset + base.attr(name).attr("offset").cast<std::size_t>(), members);
      }
    }
  } else if (is_a("Array")) {
    const py::object element = type.attr("_type_");
    for (std::size_t at = 0, each = size_of(element); at < size; at += each)
      list_ctypes(element, offset + at, members);
  } else if (!is_a("Union")) {
    const py::object code = py::getattr(type, "_type_", py::none());
    const bool is_float = PyUnicode_Check(code.ptr()) && py::str("fdg").contains(code);
    add_member(members, offset, size, is_float ? size : 0);
  }
}

/// Launches on other threads read these without the GIL, so each different list is kept for good.
const Members* interned(Members members) {
  static auto& lists = *new std::map<std::string, Members>;
  std::sort(members.begin(), members.end(), [](const auto& a, const auto& b) { return a.offset < b.offset; });
  // Fields that overlap are a union.
  const auto overlap = [](const auto& a, const auto& b) { return a.offset + a.size > b.offset; };
  if (std::adjacent_find(members.begin(), members.end(), overlap) != members.end()) members.clear();
  const std::string key(reinterpret_cast<const char*>(members.data()),
                        members.size() * sizeof(Argument::Member));
  return exclusively(&lists, [&] { return &lists.emplace(key, std::move(members)).first->second; });
}

bool is_ctypes_structure(py::handle value) {
  PyObject* ctypes = PyDict_GetItemString(PyImport_GetModuleDict(), "ctypes");
  return ctypes && py::isinstance(value, py::getattr(ctypes, "Structure"));
}

Facts facts_of_type(py::handle value) {
  const py::handle type = py::type::handle_of(value);
  return facts_of(type, [&] {
    Facts facts;
    if (is_numpy_scalar(value)) {
      facts.is_numpy_record = py::isinstance(value, py::module_::import("numpy").attr("void"));
    } else if (is_ctypes_structure(value)) {
      Members members;
      list_ctypes(type, 0, members);
      facts.members = interned(std::move(members));
    } else if (py::hasattr(type, "__dataclass_fields__") && !py::hasattr(type, "__dlpack__") &&
               !py::hasattr(value, "__cuda_array_interface__")) {
      py::list names;
      for (const py::handle field : py::module_::import("dataclasses").attr("fields")(type))
        names.append(field.attr("name"));
      facts.field_names = py::tuple(names);
    }
    return facts;
  });
}

}  // namespace

const Members* members_of_record(py::handle value) {
  if (const Facts facts = facts_of_type(value); !facts.is_numpy_record) return facts.members;
  static Interned name("dtype");
  const py::object dtype = py::getattr(value, name.get());
  return facts_of(dtype,
                  [&] {
                    if (to_bool(dtype.attr("hasobject"))) return Facts{};
                    require_native_order(dtype);
                    Members members;
                    list_numpy(dtype, 0, members);
                    return Facts{interned(std::move(members))};
                  })
      .members;
}

py::object fields_of_dataclass(py::handle value) {
  const py::object names = facts_of_type(value).field_names;
  if (!names) return {};
  const Py_ssize_t count = PyTuple_GET_SIZE(names.ptr());
  py::tuple values(count);
  for (Py_ssize_t i = 0; i < count; ++i)
    PyTuple_SET_ITEM(values.ptr(), i, py::getattr(value, PyTuple_GET_ITEM(names.ptr(), i)).release().ptr());
  return values;
}

}  // namespace oro::python
