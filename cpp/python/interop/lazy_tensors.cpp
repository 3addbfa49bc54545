#include "interop/lazy_tensors.hpp"

#include "base/shared_library.hpp"
#include "runtime/errors.hpp"

namespace oro::python {
namespace {

bool ask(py::handle method, py::handle tensor) {
  PyObject* argument = tensor.ptr();
  return checked(PyObject_Vectorcall(method.ptr(), &argument, 1, nullptr)).ptr() != Py_False;
}

void* word_of(py::handle object, std::size_t word) { return reinterpret_cast<void**>(object.ptr())[word]; }

}  // namespace

LazyTensorCheck::LazyTensorCheck(py::handle type)
    : is_neg_(py::getattr(type, "is_neg").release()), is_conj_(py::getattr(type, "is_conj").release()) {
  try {
    try_direct_call(type);
  } catch (const py::error_already_set&) {
    native_is_neg_ = nullptr;
  }
}

// An at::Tensor is one pointer, which Python sees as `_cdata` and which the tensor's object holds. Nothing
// is assumed of where: it is looked for, and the call is tried on a plain and on a negated tensor.
void LazyTensorCheck::try_direct_call(py::handle type) {
  std::string problem;
  const auto library = base::SharedLibrary::open_loaded("libtorch_cpu.so", problem);
  if (!library) return;
  const py::module_ torch = py::module_::import("torch");
  const py::object plain_type = torch.attr("Tensor");
  // Other subclasses may answer `is_neg` for a tensor that they wrap.
  if (!type.is(plain_type) && !type.is(torch.attr("nn").attr("Parameter"))) return;
  const py::object numbers =
      torch.attr("empty")(1, py::arg("dtype") = torch.attr("complex64"), py::arg("device") = "cpu");
  const py::object plain = numbers.attr("imag"), negated = numbers.attr("conj")().attr("imag");
  const auto holds_it = [&](py::handle tensor) {
    return py::type::handle_of(tensor).is(plain_type) &&
           py::int_(reinterpret_cast<std::uintptr_t>(word_of(tensor, word_))).equal(tensor.attr("_cdata"));
  };
  const auto words = plain_type.attr("__basicsize__").cast<std::size_t>() / sizeof(void*);
  while (word_ < words && !(holds_it(plain) && holds_it(negated))) ++word_;
  if (word_ == words) return;
  native_is_neg_ =
      reinterpret_cast<decltype(native_is_neg_)>(library.symbol("_ZN2at6native6is_negERKNS_6TensorE"));
  if (is_negated(plain) || !is_negated(negated)) native_is_neg_ = nullptr;
}

bool LazyTensorCheck::is_negated(py::handle tensor) const {
  return native_is_neg_ ? native_is_neg_(word_of(tensor, word_)) : ask(is_neg_, tensor);
}

void LazyTensorCheck::operator()(py::handle tensor, bool is_complex) const {
  if (is_negated(tensor) || (is_complex && ask(is_conj_, tensor))) refuse_lazy_tensor();
}

void refuse_lazy_tensor() {
  throw py::value_error(
      "the tensor is a lazily negated or conjugated view, whose memory holds other values: "
      "pass tensor.resolve_neg().resolve_conj()");
}

}  // namespace oro::python
