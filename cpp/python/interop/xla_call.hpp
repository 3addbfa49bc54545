// A launch as XLA keeps it: a list of integers, which is the one attribute of its custom call. The list says
// all but which memory the arrays are in, so that equal launches are equal to JAX's caches too.
#pragma once

#include <vector>

#include "interop/xla.hpp"
#include "orochi_py/launch.hpp"
#include "runtime/arena.hpp"

namespace oro::python::xla {

/// The launcher comes first, and then the arguments, each sequence before its items.
class CallWriter {
 public:
  /// Keeps the kernel for good, as nothing tells when JAX has dropped the last copy of the list.
  explicit CallWriter(const Launcher& launcher);

  void add_sequence(std::size_t count);
  void add_array(bool is_result, std::size_t index, DType dtype);
  /// A number, or null.
  void add_value(const Argument& value);

  const std::vector<std::int64_t>& words() const { return words_; }

 private:
  std::vector<std::int64_t> words_;
};

/// Needs no GIL. Throws std::invalid_argument if the list is not one of this process.
class CallReader {
 public:
  /// The arrays are in that device's memory, and their work goes on `stream`.
  CallReader(const std::int64_t* words, std::size_t count, const Buffers& operands, const Buffers& results,
             Device& device, std::uintptr_t stream)
      : next_(words),
        end_(words + count),
        operands_(operands),
        results_(results),
        device_(device),
        stream_(stream) {}

  /// Call these two once, in this order. The arguments last as long as the reader.
  Launcher read_launcher();
  Argument::Sequence read_arguments();

 private:
  template <class Record>
  Record read();
  Argument read_argument();
  Argument describe(const Buffers& buffers, std::int64_t index, DType dtype);

  const std::int64_t *next_, *end_;
  const Buffers &operands_, &results_;
  Device& device_;
  const std::uintptr_t stream_;
  Arena arena_;
};

}  // namespace oro::python::xla
