// The core's enums as members of Python's own `enum` classes.
#include <cctype>

#include "runtime/convert.hpp"

namespace oro::python {
namespace {

std::array<py::handle, 5> kinds;

template <class Enum>
void define(py::module_& module, const char* name, const char* base, const char* doc,
            std::initializer_list<std::pair<std::string, Enum>> members) {
  py::list rows;
  for (auto [member, value] : members) {
    for (char& c : member) c = static_cast<char>(std::toupper(c));
    rows.append(py::make_tuple(member, static_cast<long>(value)));
  }
  py::object type = py::module_::import("enum").attr(base)(name, rows, py::arg("module") = "orochi_py");
  type.attr("__doc__") = doc;
  module.attr(name) = type;
  enum_class<Enum> = type.release();
}

}  // namespace

py::object from_kind(MemoryKind kind) {
  return py::reinterpret_borrow<py::object>(kinds.at(static_cast<std::size_t>(kind)));
}

#define MEMBER(name) {#name, E::name},
#define NUMBERED(name, number) MEMBER(name)
#define DEFINE(Name, base, doc, ...)                    \
  {                                                     \
    using E = Name;                                     \
    define<E>(module, #Name, base, doc, {__VA_ARGS__}); \
  }

void bind_enums(py::module_& module) {
  // clang-format off
  DEFINE(MemoryKind, "Enum", "Where memory lives. Registered host memory is PINNED.",
         MEMBER(unregistered) MEMBER(pinned) MEMBER(device) MEMBER(managed))
  DEFINE(Feature, "Enum", "What `Device.supports` can be asked.", OROCHI_FEATURES(MEMBER))
  DEFINE(DeviceAttribute, "Enum", "What `Device.attribute` can be asked.", OROCHI_DEVICE_ATTRIBUTES(MEMBER))
  DEFINE(PointerAttribute, "IntEnum", "What `pointer_attribute` can be asked.", OROCHI_POINTER_ATTRIBUTES(NUMBERED))
  DEFINE(RangeAttribute, "Enum", "What `range_attribute` can be asked.", OROCHI_RANGE_ATTRIBUTES(NUMBERED))
  DEFINE(Advice, "Enum", "How managed memory will be used.", OROCHI_ADVICE(NUMBERED))
  DEFINE(Limit, "Enum", "A context's resource limits.", OROCHI_LIMITS(NUMBERED))
  DEFINE(CacheConfig, "Enum", "How on-chip memory is split between cache and shared memory.", OROCHI_CACHE_CONFIGS(NUMBERED))
  DEFINE(ContextFlags, "IntFlag", "How a context waits, and what it keeps.", OROCHI_CONTEXT_FLAGS(NUMBERED))
  DEFINE(KernelAttribute, "Enum", "What `Kernel.attribute` can be asked.", OROCHI_KERNEL_ATTRIBUTES(NUMBERED))
  DEFINE(Attach, "Enum", "Who may touch managed memory.", MEMBER(global) MEMBER(host) MEMBER(single))
  DEFINE(Access, "Enum", "What a device may do with pool or virtual memory.", MEMBER(none) MEMBER(read) MEMBER(read_write))
  DEFINE(AddressMode, "Enum", "What a texture gives outside its array.",
         MEMBER(wrap) MEMBER(clamp) MEMBER(mirror) MEMBER(border))
  DEFINE(FilterMode, "Enum", "How a texture reads between its elements.", MEMBER(point) MEMBER(linear))
  // clang-format on
  for (const MemoryKind kind :
       {MemoryKind::unregistered, MemoryKind::pinned, MemoryKind::device, MemoryKind::managed}) {
    kinds.at(static_cast<std::size_t>(kind)) = from_enum(kind).release();
  }
}

}  // namespace oro::python
