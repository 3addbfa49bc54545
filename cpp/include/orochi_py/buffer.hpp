// A typed, strided view of memory, which it keeps alive.
#pragma once

#include <string>

#include "orochi_py/dims.hpp"
#include "orochi_py/stream.hpp"

namespace oro {

/// Where the elements of an array lie.
struct Layout {  // NOLINT(bugprone-exception-escape): its move moves each Dims, and copies none.
  Address address = 0;
  DType dtype;
  Dims shape;
  Dims strides;  ///< In bytes. Left empty, it means C order.
};

/// "float32". An opaque type is named by its size.
OROCHI_API std::string dtype_name(DType dtype);

/// Copies of a Buffer share its memory. It is freed after the last of them has gone and the work that
/// this library queued on it has run.
class OROCHI_API Buffer {
 public:
  Buffer() = default;

  Address address() const { return layout_.address; }
  DType dtype() const { return layout_.dtype; }
  const Dims& shape() const { return layout_.shape; }
  const Dims& strides() const { return layout_.strides; }
  std::size_t nbytes() const { return nbytes_; }
  std::size_t size() const { return nbytes_ / layout_.dtype.size; }
  bool is_contiguous() const { return contiguous_; }  ///< In C order.
  bool is_read_only() const { return read_only_; }

  MemoryKind kind() const;
  Context* context() const;  ///< Null for ordinary host memory.
  /// What a kernel must use; differs from `address` for some registered memory.
  Address device_address() const;

  /// Lets go of the memory. Other views of it keep theirs.
  void close() { memory_ = {}; }
  bool closed() const { return !memory_; }

  /// `count` entries of an axis, `step` apart, from `start`.
  Buffer slice(std::size_t axis, std::int64_t start, std::int64_t count, std::int64_t step = 1) const;
  Buffer select(std::size_t axis, std::int64_t index) const;  ///< Drops the axis; may count from the end.
  Buffer insert_axis(std::size_t axis) const;
  Buffer transpose(const Dims& axes) const;
  Buffer reshape(Dims shape) const;  ///< One size may be -1. Never copies.
  Buffer view(DType dtype) const;

  /// Sets every element to the `dtype().size` bytes at `element`.
  void fill(const void* element, const StreamRef& stream = {}) const;
  /// Contiguous, in the same context and of the same kind of memory.
  Buffer copy(const StreamRef& stream = {}) const;
  /// Waits for the work that this library queued on the memory.
  void synchronize() const;

  // Managed memory. A null device is the host.
  void advise(Advice advice, const Device* device = nullptr) const;
  void prefetch(const Device* device, const StreamRef& stream = {}) const;
  /// Attaches the whole allocation; `Attach::single` needs a stream.
  void attach(Attach scope, const StreamRef& stream = {}) const;

 private:
  friend struct Argument;
  friend struct BufferAccess;
  [[noreturn]] static void refuse_closed();

  Ref<Object> memory_;
  Layout layout_;
  std::size_t nbytes_ = 0;
  bool contiguous_ = true;
  bool read_only_ = false;
};

}  // namespace oro
