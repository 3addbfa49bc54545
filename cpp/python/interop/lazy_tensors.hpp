// torch's lazily negated and conjugated views, whose DLPack table hands over the unresolved data.
#pragma once

#include "runtime/gil.hpp"

namespace oro::python {

class LazyTensorCheck {
 public:
  /// `type` is torch's Tensor or a subclass. What this keeps of it lasts for the process.
  explicit LazyTensorCheck(py::handle type);

  /// Throws ValueError for such a view. Only complex tensors can be conjugated.
  void operator()(py::handle tensor, bool is_complex) const;

 private:
  bool is_negated(py::handle tensor) const;
  void try_direct_call(py::handle type);

  py::handle is_neg_, is_conj_;
  /// `Tensor.is_neg` gives up the GIL and takes it back, which costs more than the rest of our launch.
  /// This is the function behind it; null where it could not be shown to work.
  bool (*native_is_neg_)(void* const& implementation) = nullptr;
  std::size_t word_ = 0;  ///< Of a tensor's object, the one that is its argument.
};

[[noreturn]] void refuse_lazy_tensor();

}  // namespace oro::python
