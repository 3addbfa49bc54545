#include "api/kernel_lookup.hpp"

#include "interop/dtypes.hpp"
#include "interop/numbers.hpp"
#include "runtime/convert.hpp"

namespace oro::python {
namespace {

std::string spell(const Program& program, py::handle value) {
  if (PyUnicode_Check(value.ptr())) return to_text(value, "a template argument");
  Argument number;
  if (!read_number(value, number)) return program.type_name(to_dtype(value));
  if (number.kind == Argument::Kind::boolean) return number.integer.magnitude != 0 ? "true" : "false";
  if (number.kind != Argument::Kind::integer)
    refuse_type("a dtype, an integer, a bool or C++ text as a template argument", value);
  const auto [magnitude, negative, beyond_64_bits, rounded] = number.integer;
  if (beyond_64_bits || (negative && magnitude - 1 > INT64_MAX))
    throw std::overflow_error("a template argument is out of range: it does not fit in 64 bits");
  if (magnitude <= INT64_MAX) return (negative ? "-" : "") + std::to_string(magnitude);
  return negative ? "(-9223372036854775807 - 1)" : std::to_string(magnitude) + "ull";
}

}  // namespace

[[gnu::hot]] PyObject* call_kernel(PyObject* program, PyObject* const* arguments, Py_ssize_t count,
                                   PyObject* keywords) {
  return guarded([&] {
    static const Signature signature{"kernel", {"name", "target"}, 1, 1};
    std::array<py::handle, 2> given;
    // The template's arguments are left out, and the keywords' values follow the last of them.
    const Py_ssize_t leading = std::min<Py_ssize_t>(count, 1);
    signature.bind(arguments + count - leading, leading, keywords, given.data());
    auto& self = *static_cast<Box<Ref<Program>>*>(reinterpret_cast<BoxHead*>(program));
    std::string name = to_text(count != 0 ? arguments[0] : given[0], "name");
    for (Py_ssize_t i = 1; i < count; ++i)
      name.append(i == 1 ? "<" : ", ").append(spell(*self.value, arguments[i]));
    if (count > 1) name += '>';
    if (given[1] && !given[1].is_none())
      return wrap(self.value->kernel(name, to_text(given[1], "target")).get());

    // A loaded program needs no device, so none may be opened for it.
    const Ref<Context> current = self.value->source() ? current_context() : nullptr;
    const Device* device = current ? &current->device() : nullptr;
    py::object found = exclusively(&self.kernels, [&] {
      const auto known = self.kernels_device == device ? self.kernels.find(name) : self.kernels.end();
      return known != self.kernels.end() ? known->second : py::object();
    });
    if (found) return found;
    found = wrap(self.value->kernel(name).get());
    decltype(self.kernels) of_another_device;
    exclusively(&self.kernels, [&] {
      if (std::exchange(self.kernels_device, device) != device) of_another_device.swap(self.kernels);
      self.kernels.try_emplace(name, found);
    });
    return found;
  });
}

}  // namespace oro::python
