// What orochi_py.jax is built on.
#include <deque>

#include "interop/dtypes.hpp"
#include "interop/numbers.hpp"
#include "interop/xla_call.hpp"
#include "interop/xla_handlers.hpp"
#include "runtime/convert.hpp"

namespace oro::python {
namespace {

/// Buffers that have shapes but no memory.
class TracedBuffers {
 public:
  std::size_t size() const { return items_.size(); }
  void add(Dims given) {
    constexpr Address well_aligned = 1 << 20;
    const Dims& shape = shapes_.emplace_back(std::move(given));
    items_.push_back(&buffers_.emplace_back(xla::Buffer{{},
                                                        0,
                                                        reinterpret_cast<void*>(well_aligned),
                                                        static_cast<std::int64_t>(shape.size()),
                                                        shape.begin()}));
  }
  xla::Buffers list() { return {{}, static_cast<std::int64_t>(size()), nullptr, items_.data()}; }

 private:
  std::deque<Dims> shapes_;
  std::deque<xla::Buffer> buffers_;
  std::vector<xla::Buffer*> items_;
};

struct TracedCall {
  explicit TracedCall(const Launcher& launcher)
      : writer(unlocked([&] { return xla::CallWriter(launcher); })) {}

  /// A tuple is a sequence, and an object with `is_result` an array.
  void add(py::handle value) {
    if (PyTuple_Check(value.ptr())) {
      writer.add_sequence(py::len(value));
      for (const py::handle item : value) add(item);
    } else if (Argument number; value.is_none() || read_number(value, number)) {
      writer.add_value(number);
    } else {
      add_array(value);
    }
  }

  void add_array(py::handle array) {
    const bool is_result = to_bool(array.attr("is_result"));
    const DType dtype = to_dtype(array.attr("dtype"));
    if (dtype.kind == DType::opaque)
      throw py::type_error(py::str("no kernel takes elements of {}").format(array.attr("dtype")));
    TracedBuffers& buffers = is_result ? results : operands;
    writer.add_array(is_result, buffers.size(), dtype);
    buffers.add(to_dims(array.attr("shape"), "shape"));
  }

  xla::CallWriter writer;
  TracedBuffers operands, results;
};

py::tuple describe_for_xla(py::handle given, const py::tuple& arguments, Device& device) {
  const Launcher& launcher = unbox<Launcher>(given);
  if (launcher.config().stream)
    throw py::value_error("under JAX a kernel runs on XLA's own stream, so its launcher must name none");
  TracedCall call(launcher);
  call.add(arguments);
  const std::vector<std::int64_t>& words = call.writer.words();
  const bool is_recordable = unlocked([&] {
    const xla::Buffers operands = call.operands.list(), results = call.results.list();
    xla::CallReader reader(words.data(), words.size(), operands, results, device, 0);
    const Launcher again = reader.read_launcher();
    const Argument::Sequence all = reader.read_arguments();
    again.check(all.items, all.size);
    return host::may_be_replayed(launcher.kernel(), device);
  });
  return py::make_tuple(words, is_recordable);
}

}  // namespace

void bind_jax(py::module_& module) {
  def(module, "_describe_for_xla",
      "{Launcher, tuple[object, ...], Device -> tuple[list[int], bool]} Checks a traced launch. Gives its "
      "attribute, and whether XLA's graphs may hold it.",
      describe_for_xla, py::arg("launcher"), py::arg("arguments"), py::arg("device"));
  def(
      module, "_xla_handler", "{str, bool, int -> CapsuleType} For `jax.ffi.register_ffi_target`.",
      [](const std::string& backend, bool is_recordable, int minor) {
        return py::capsule(reinterpret_cast<void*>(xla::handler_for(backend, is_recordable, minor)));
      },
      py::arg("backend"), py::arg("is_recordable"), py::arg("minor"));
}

}  // namespace oro::python
