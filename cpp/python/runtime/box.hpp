// The Python objects that hold the core's values.
//
// They are plain C-API types whose methods pybind11 dispatches. The hot calls can then make and read them
// directly, which a py::class_ allows only through its private layout, and none can exist unconstructed.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <new>
#include <type_traits>
#include <unordered_map>

#include "orochi_py/orochi_py.hpp"
#include "runtime/errors.hpp"
#include "runtime/exclusive.hpp"

namespace oro::python {

struct BoxHead {
  PyObject_HEAD;
  PyObject* weak_references;
  vectorcallfunc call;
};

template <class T>
struct Box : BoxHead {
  T value;
};

/// `kernel[grid, block]` is mostly written out with the same sizes again, and then gives the same launcher.
template <>
struct Box<Ref<Kernel>> : BoxHead {
  Ref<Kernel> value;
  py::object last_launcher{};
};

/// `program.kernel(name)` is often written out at each launch too.
template <>
struct Box<Ref<Program>> : BoxHead {
  Ref<Program> value;
  std::unordered_map<std::string, py::object> kernels{};
  const Device* kernels_device = nullptr;  ///< That of the current context when their names were checked.
};

/// Another library can join a stream's capture only once it has been given the handle.
template <>
struct Box<Ref<Stream>> : BoxHead {
  Ref<Stream> value;
  bool has_given_handle = false;
  py::object last_capture{};  ///< A weak reference, until then.
};

template <class T>
inline PyTypeObject* box_type = nullptr;

template <class T>
bool is_box(py::handle object) {
  return Py_TYPE(object.ptr()) == box_type<T>;
}

/// Unchecked.
template <class T>
T& content(py::handle object) {
  return static_cast<Box<T>*>(reinterpret_cast<BoxHead*>(object.ptr()))->value;
}

[[noreturn, gnu::cold]] void refuse_type(const std::string& expected, py::handle given);
[[noreturn, gnu::cold]] void refuse_closed(py::handle object);

template <class T>
T& unbox(py::handle object) {
  if (!is_box<T>(object)) refuse_type(box_type<T>->tp_name, object);
  return content<T>(object);
}

/// Makes the content in place, from what must not throw.
template <class T, class... Parts>
py::object box_of(vectorcallfunc call, Parts&&... parts) {
  void* memory = PyObject_Malloc(sizeof(Box<T>));
  if (!memory) throw std::bad_alloc();
  auto* made = new (memory) Box<T>{{{}, nullptr, call}, T{std::forward<Parts>(parts)...}};
  return py::reinterpret_steal<py::object>(PyObject_Init(&made->ob_base, box_type<T>));
}

template <class T>
py::object box(T value, vectorcallfunc call = nullptr) {
  return box_of<T>(call, std::move(value));
}

/// The Python object that stands for `object`. If there is none, that is `offered` from now on, which may be
/// null.
inline py::object find_wrapper(Object& object, py::handle offered = {}) {
  if (offered) allow_revival(offered.ptr());
  return exclusively(&object, [&] {
    auto* known = static_cast<PyObject*>(object.wrapper);
    if (known && try_to_revive(known)) return py::reinterpret_steal<py::object>(known);
    if (offered) object.wrapper = offered.ptr();
    return py::reinterpret_borrow<py::object>(offered);
  });
}

inline void forget_wrapper(Object& object, py::handle wrapper) {
  exclusively(&object, [&] {
    if (object.wrapper == wrapper.ptr()) object.wrapper = nullptr;
  });
}

/// The one Python object of a core object; None for null.
template <class T>
py::object wrap(T* object) {
  if (!object) return py::none();
  if (py::object known = find_wrapper(*object)) return known;
  py::object made = find_wrapper(*object, box(Ref<T>(object)));
  bool lasts_for_the_process = std::is_same_v<T, Backend> || std::is_same_v<T, Device>;
  if constexpr (std::is_same_v<T, Context>) lasts_for_the_process = object->is_primary();
  if (lasts_for_the_process) made.inc_ref();
  return made;
}

/// A reference of the caller's own, which a close() on another thread cannot take away. Null after one.
template <class T>
Ref<T> unwrap_if_open(py::handle object) {
  const Ref<T>& held = unbox<Ref<T>>(object);
  return exclusively(&held, [&] { return held; });
}

template <class T>
Ref<T> unwrap(py::handle object) {
  Ref<T> held = unwrap_if_open<T>(object);
  if (!held) refuse_closed(object);
  return held;
}

template <class T>
Ref<T> unwrap_optional(py::handle object) {
  return !object || object.is_none() ? nullptr : unwrap<T>(object);
}

/// Empties the Python object. Dropping the result may release the GIL.
template <class T>
Ref<T> take(py::handle object) {
  Ref<T>& held = unbox<Ref<T>>(object);
  Ref<T> taken = exclusively(&held, [&] { return std::move(held); });
  if (taken) forget_wrapper(*taken, object);
  return taken;
}

struct BufferState {
  /// Lets go of the memory, once no launch on another thread is using it. May release the GIL.
  void close();
  void end_call() {
    if (--calls == 0 && shown_for_calls) shown.reset();
  }
#ifdef Py_GIL_DISABLED
  Buffer get() const;
#else
  const Buffer& get() const { return buffer; }
#endif

  Buffer buffer;  ///< Read it through `get`.
  /// `__cuda_array_interface__` has no deleter, so memory shown through it lasts as long as this object.
  std::unique_ptr<Buffer> shown = nullptr;
  /// Launches under way. The GIL guards it, which is cheaper than a reference to the memory; 0 without one.
  std::uint32_t calls = 0;
  bool shown_for_calls = false;  ///< `shown` was set only by a close during those.
  /// Where the collector finds the memory's owner; null if that can be in no cycle. See owners.hpp.
  py::object owner_link{};
};

py::object wrap(Buffer buffer);

}  // namespace oro::python

// Specializing `type_caster` here is pybind11's documented way to add a conversion.
namespace pybind11::detail {

template <class T>
struct type_caster<T, std::enable_if_t<std::is_base_of_v<oro::Object, T>>> {
  static constexpr auto name = const_name("object");
  template <class As>
  using cast_op_type = std::conditional_t<std::is_pointer_v<std::remove_reference_t<As>>, T*, T&>;

  bool load(handle object, bool /*convert*/) {
    held = oro::python::unwrap_optional<T>(object);
    return true;
  }
  static handle cast(const T* object, return_value_policy /*policy*/, handle /*parent*/) {
    return oro::python::wrap(const_cast<T*>(object)).release();
  }
  static handle cast(const T& object, return_value_policy policy, handle parent) {
    return cast(&object, policy, parent);
  }

  operator T*() { return held; }
  operator T&() {
    if (!held) throw reference_cast_error();
    return *held;
  }

  oro::Ref<T> held;
};

template <class T>
struct type_caster<oro::Ref<T>> {
  static constexpr auto name = const_name("object");
  static handle cast(const oro::Ref<T>& object, return_value_policy /*policy*/, handle /*parent*/) {
    return oro::python::wrap(object.get()).release();
  }
};

template <>
struct type_caster<oro::Buffer> {
  PYBIND11_TYPE_CASTER(oro::Buffer, const_name("Buffer"));
  bool load(handle object, bool /*convert*/) {
    value = oro::python::unbox<oro::python::BufferState>(object).get();
    return true;
  }
  static handle cast(oro::Buffer buffer, return_value_policy /*policy*/, handle /*parent*/) {
    return oro::python::wrap(std::move(buffer)).release();
  }
};

}  // namespace pybind11::detail
