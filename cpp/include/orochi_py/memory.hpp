// Making buffers, and copying between them.
#pragma once

#include "orochi_py/buffer.hpp"

namespace oro {

struct PoolUsage {
  std::uint64_t used = 0;
  std::uint64_t used_peak = 0;
  std::uint64_t reserved = 0;
  std::uint64_t reserved_peak = 0;
};

/// A source of stream-ordered device memory.
class OROCHI_API MemoryPool : public Object {
 public:
  /// Bounded, so that other libraries in the process get back what we no longer use.
  static constexpr std::uint64_t default_release_threshold = 256ULL << 20;

  static Ref<MemoryPool> create(Context* context = nullptr,
                                std::uint64_t release_threshold = default_release_threshold);

  Context& context() const;
  std::uintptr_t handle() const;
  /// Above this many reserved bytes, idle memory goes back to the device at the next wait.
  std::uint64_t release_threshold();
  void set_release_threshold(std::uint64_t bytes);
  PoolUsage usage();
  /// Waits for queued frees, then gives back idle memory down to `keep` reserved bytes.
  void trim(std::size_t keep = 0);
  void set_access(const Device& device, Access access);
};

struct AllocationOptions {
  MemoryKind kind = MemoryKind::device;
  Context* context = nullptr;
  StreamRef stream;
  MemoryPool* pool = nullptr;      ///< Device memory: in place of the context's own pool.
  bool pooled = true;              ///< Device memory: false takes a plain allocation.
  bool pitched = false;            ///< Device memory: aligns each row of the last axis.
  bool portable = false;           ///< Pinned memory.
  bool write_combined = false;     ///< Pinned memory.
  Attach attach = Attach::global;  ///< Managed memory.
};

OROCHI_API Buffer empty(Dims shape, DType dtype, const AllocationOptions& options = {});
OROCHI_API Buffer zeros(Dims shape, DType dtype, const AllocationOptions& options = {});
/// Each element is the `dtype.size` bytes at `element`.
OROCHI_API Buffer full(Dims shape, DType dtype, const void* element, const AllocationOptions& options = {});
/// Adds the context of `other` if that is device memory and the options name no place.
OROCHI_API AllocationOptions placed_like(const Buffer& other, AllocationOptions options = {});
inline Buffer empty_like(const Buffer& other, const AllocationOptions& options = {}) {
  return empty(other.shape(), other.dtype(), placed_like(other, options));
}
inline Buffer zeros_like(const Buffer& other, const AllocationOptions& options = {}) {
  return zeros(other.shape(), other.dtype(), placed_like(other, options));
}
/// A new buffer with the contents of `source`.
OROCHI_API Buffer to_device(const Buffer& source, const AllocationOptions& options = {});

/// Of the device memory of a context's buffers. Idle blocks count as reserved.
OROCHI_API PoolUsage memory_stats(Context* context = nullptr);
/// Waits for the context's work, and gives its idle device and pinned memory back.
OROCHI_API void empty_cache(Context* context = nullptr);

/// Ordinary host memory as a Buffer. Without an owner, it must outlast the work queued on it.
OROCHI_API Buffer host_view(Layout layout, bool read_only = false, Owner owner = {});

struct RegisterOptions {
  Context* context = nullptr;
  bool portable = false;
  bool read_only = false;
  bool io_memory = false;
};

/// Pins and maps the memory of a host view until the result and its views have gone.
OROCHI_API Buffer register_host(const Buffer& host, const RegisterOptions& options = {});

/// Shapes and dtypes must be equal; strides and overlap are free. Without a stream it returns when a
/// host `dst` may be read and a host `src` reused.
OROCHI_API void copy(const Buffer& dst, const Buffer& src, const StreamRef& stream = {});

/// The one element of a buffer, whose bytes must be those of a `T`. It waits for the buffer's work.
template <class T>
T item(const Buffer& buffer) {
  if (buffer.size() != 1 || buffer.dtype().size != sizeof(T))
    throw std::invalid_argument("item needs a buffer of one element, of the size of its type");
  T value;
  copy(host_view({reinterpret_cast<Address>(&value), buffer.dtype(), buffer.shape(), {}}), buffer);
  return value;
}

/// The pinned memory that large copies of ordinary host memory now hold for a device.
OROCHI_API std::size_t staging_bytes(const Device& device);

namespace host {

/// Device memory for work on `stream`, safe in any library's graph. Drop it as soon as that work is queued.
OROCHI_API Buffer temporary(const Dims& shape, DType dtype, Context& context, const StreamRef& stream);

/// `copy` with a `host_view` at one end and no stream. A small flat copy does without making the view.
OROCHI_API void copy_from(const Buffer& dst, const Layout& src);
OROCHI_API void copy_to(const Layout& dst, const Buffer& src);

}  // namespace host

}  // namespace oro
