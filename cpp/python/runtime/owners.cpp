#include "runtime/owners.hpp"
#include "runtime/keepers.hpp"

#include <unordered_set>

namespace oro::python {
namespace {

struct Link {
  PyObject_HEAD;
  Object* memory;                ///< A reference.
  std::atomic<PyObject*> shown;  ///< The owner, during a collection that may take it.
  /// Since the collector last looked. Only without a GIL, where other threads go on while it does.
  std::atomic<bool> was_used;
};

PyTypeObject* link_type = nullptr;

std::unordered_set<Link*>& all_links() {
  static auto& links = *new std::unordered_set<Link*>;
  return links;
}

Link& as_link(py::handle object) { return *reinterpret_cast<Link*>(object.ptr()); }

int traverse_link(PyObject* self, visitproc visit, void* arg) {
  PyObject* shown = as_link(self).shown;
  Py_VISIT(shown);
  return 0;
}

void deallocate_link(PyObject* self) {
  PyObject_GC_UnTrack(self);
  exclusively(&all_links(), [&] { all_links().erase(&as_link(self)); });
  Object* memory = as_link(self).memory;
  forget_wrapper(*memory, self);
  PyObject_GC_Del(self);
  Py_DECREF(link_type);
  memory->release();
}

py::object link_to_owner(Object& memory) {
  const Owner* owner = host::owner_of(memory);
  PyObject* kept = owner ? kept_by(*owner) : nullptr;
  if (!kept || !PyObject_IS_GC(kept)) return {};
  if (py::object known = find_wrapper(memory)) return known;
  py::object made = checked(reinterpret_cast<PyObject*>(PyObject_GC_New(Link, link_type)));
  Link& link = as_link(made);
  link.memory = Ref<Object>(&memory).detach();
  new (&link.shown) std::atomic<PyObject*>(nullptr);
  new (&link.was_used) std::atomic<bool>(false);
  py::object first = find_wrapper(memory, made);
  exclusively(&all_links(), [&] { all_links().insert(&link); });
  PyObject_GC_Track(made.ptr());
  return first;
}

std::vector<py::object> living_links() {
  std::vector<py::object> links;
  exclusively(&all_links(), [&] {
    links.reserve(all_links().size());
    for (Link* link : all_links()) {
      if (try_to_revive(&link->ob_base)) links.push_back(py::reinterpret_steal<py::object>(&link->ob_base));
    }
  });
  return links;
}

/// Each reference to the link, but for the caller's, is a Buffer object with a reference to the memory.
PyObject* owner_if_held_by_buffers_alone(const py::object& link) {
  const Object& memory = *as_link(link).memory;
  const Py_ssize_t references = Py_REFCNT(link.ptr());
  // Asked again, since without a GIL one of those objects may have gone meanwhile.
  const bool is_so = host::is_held_only_by(memory, static_cast<std::uint32_t>(references)) &&
                     Py_REFCNT(link.ptr()) == references;
  return is_so ? kept_by(*host::owner_of(memory)) : nullptr;
}

void show_owners() {
  std::vector<py::object> links;
  std::vector<Object*> memories;
  for (const py::object& link : living_links()) {
    as_link(link).was_used = false;
    if (!owner_if_held_by_buffers_alone(link)) continue;
    links.push_back(link);
    memories.push_back(as_link(link).memory);
  }
  if (links.empty()) return;
  const std::vector<bool> is_idle = unlocked([&] { return host::which_are_idle(memories); });
  // Dropping a link that nothing else holds lets other threads run, so those go first.
  for (py::object& link : links) {
    if (link.ref_count() == 1) link = py::object();
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (!links[i] || !is_idle[i]) continue;
    Link& link = as_link(links[i]);
    link.shown = owner_if_held_by_buffers_alone(links[i]);
    if (link.was_used) link.shown = nullptr;
  }
}

void around_collection(const std::string& phase, const py::dict& details) {
  // Without a GIL every collection is a full one.
  constexpr int oldest_generation = 2;
  if (has_gil && details["generation"].cast<int>() != oldest_generation) return;
  if (phase == "start" && !host::is_abandoned()) forget_all_kept();
  exclusively(&all_links(), [] {
    for (Link* link : all_links()) link->shown = nullptr;
  });
  if (phase == "start" && !host::is_abandoned()) show_owners();
}

int traverse_buffer(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(content<BufferState>(self).owner_link.ptr());
  return 0;
}

}  // namespace

#ifdef Py_GIL_DISABLED
Buffer BufferState::get() const {
  return exclusively(this, [&] {
    Buffer copy = buffer;
    if (!owner_link) return copy;
    as_link(owner_link).was_used = true;
    as_link(owner_link).shown = nullptr;
    return copy;
  });
}
#endif

[[gnu::hot]] py::object wrap(Buffer buffer) {
  Object* memory = buffer.closed() ? nullptr : Argument(buffer).array.memory;
  py::object link = memory ? link_to_owner(*memory) : py::object();
  py::object made = checked(PyObject_GC_New(PyObject, box_type<BufferState>));
  auto* head = reinterpret_cast<BoxHead*>(made.ptr());
  head->weak_references = nullptr;
  auto* state = new (&content<BufferState>(made)) BufferState{std::move(buffer)};
  state->owner_link = std::move(link);
  if (state->owner_link) PyObject_GC_Track(made.ptr());
  return made;
}

std::vector<PyType_Slot> collector_slots() {
  return {{Py_tp_traverse, reinterpret_cast<void*>(traverse_buffer)}};
}

void join_collector() {
  std::vector<PyType_Slot> slots{{Py_tp_traverse, reinterpret_cast<void*>(traverse_link)},
                                 {Py_tp_dealloc, reinterpret_cast<void*>(deallocate_link)},
                                 {0, nullptr}};
  PyType_Spec spec{
      "orochi_py._OwnerLink", sizeof(Link), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
      slots.data()};
  link_type = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
  py::module_::import("gc").attr("callbacks").attr("append")(py::cpp_function(around_collection));
}

}  // namespace oro::python
