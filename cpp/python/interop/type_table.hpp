// What has been learned of Python objects that keep their meaning, such as types.
#pragma once

#include <unordered_map>

#include "runtime/exclusive.hpp"

namespace oro::python {

/// It keeps its keys and values for good, so a pointer to either may be remembered.
template <class Value>
class TypeTable {
 public:
  explicit TypeTable(std::size_t most = 512) : most_(most) {}

  const Value* find(pybind11::handle key) const {
    return exclusively(this, [&] {
      const auto found = values_.find(key.ptr());
      return found != values_.end() ? &found->second : nullptr;
    });
  }

  /// Null if it is full.
  const Value* add(pybind11::handle key, const Value& value) {
    return exclusively(this, [&]() -> const Value* {
      if (values_.size() >= most_) return nullptr;
      const auto [entry, is_new] = values_.try_emplace(key.ptr(), value);
      if (is_new) key.inc_ref();
      return &entry->second;
    });
  }

 private:
  const std::size_t most_;
  std::unordered_map<PyObject*, Value> values_;
};

}  // namespace oro::python
