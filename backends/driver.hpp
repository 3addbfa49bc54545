// What a back end provides: raw handles in, status out.
//
// A driver owns nothing and validates nothing; the core answers for both. It throws nothing but
// std::bad_alloc. Any thread may call it. Unless a comment says otherwise, a call works in the thread's
// current context, which the core has set, and leaves it current. A null stream is that context's legacy
// default stream.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orochi_py/vocabulary.hpp"

namespace oro::backends {

/// A context, stream, event, pool, module, function, graph or array, as the vendor names it.
using Handle = void*;

/// The result codes that the core acts on or that back ends share. CUDA and HIP agree, and cpu follows.
namespace code {
inline constexpr int missing_symbol = -1;  // Ours: the library lacks the optional `Status::call`.
inline constexpr int success = 0;
inline constexpr int invalid_value = 1;
inline constexpr int out_of_memory = 2;
inline constexpr int not_initialized = 3;
inline constexpr int deinitialized = 4;
inline constexpr int invalid_device = 101;
inline constexpr int invalid_context = 201;
inline constexpr int unsupported_limit = 215;
inline constexpr int peer_access_unsupported = 217;
inline constexpr int not_found = 500;
inline constexpr int not_ready = 600;
inline constexpr int peer_access_already_enabled = 704;
inline constexpr int peer_access_not_enabled = 705;
inline constexpr int context_is_destroyed = 709;
inline constexpr int already_registered = 712;
inline constexpr int launch_failed = 719;
inline constexpr int not_supported = 801;
inline constexpr int capture_unsupported = 900;
inline constexpr int capture_invalidated = 901;
inline constexpr int capture_unjoined = 904;
}  // namespace code

struct [[nodiscard]] Status {
  int code = code::success;
  const char* call = "";  ///< The vendor's function; a string that lives for ever.
  bool ok() const { return code == code::success; }
};

/// The few facts about a back end that the core needs in place of its name.
struct Traits {
  /// Its kernels run on the host: its memory is host memory, and all is in reach.
  bool runs_on_host = false;
  /// Work is done when the call that queues it returns, and no other library has streams on it.
  bool streams_are_synchronous = false;
  /// A launch is refused if grid x block, in any one dimension, is above this.
  std::uint64_t max_threads_per_dimension = UINT64_MAX;
  /// A pool gives a block again to the stream that allocated it, without waiting for a free on another.
  bool pool_reuses_early = false;
  /// A pool's memory has been seen to lose its contents, so the cache takes plain allocations instead.
  bool pool_is_unsound = false;
  /// The host sees the result of `write_word` sooner than a wait for the stream returns.
  bool signals_sooner = false;
  /// `copy_peer` faults on virtual memory that the other device has not been given access to.
  bool peers_cannot_copy_virtual_memory = false;
  /// Asking about an event breaks a capture that has since begun on the stream which recorded it.
  bool events_follow_their_stream = false;
  /// While a thread waits for a stream or its context, other threads' calls on that stream block.
  bool waits_lock_streams = false;
  /// It looks for bugs, so it must see each allocation at its own size, each copy as the bytes that it moves,
  /// and each launch through `launch_checked`.
  bool checks_kernels = false;
};

/// A failure of earlier work. After one a GPU's driver fails every call in the context with the same code.
enum class Fault : std::uint8_t { none, of_a_kernel, of_the_context };

struct DeviceDescription {
  std::string name;
  std::string arch;   ///< "sm_90", "gfx942" (no feature suffix) or "cpu": a target of the compiler.
  std::string modes;  ///< That suffix, which a binary must not contradict: ":sramecc+:xnack-".
  std::size_t total_memory = 0;
};

/// An address alone does not identify a context: drivers reuse them. Ids never repeat.
struct ContextIdentity {
  Handle handle = nullptr;
  std::uint64_t id = 0;
};

/// What the driver knows of an address. Zero and null stand for what does not apply or is not known.
struct PointerDescription {
  MemoryKind kind = MemoryKind::unregistered;
  int ordinal = no_ordinal;
  Handle context = nullptr;  ///< Null for pool and virtual memory, which belong to a device.
  Address base = 0;
  std::size_t size = 0;
  Address device_address = 0;  ///< From the current context; 0 if there is none or it cannot reach.
  Address host_address = 0;
  std::optional<bool> from_pool;  ///< Empty where the vendor cannot tell.
};

/// Room for any pointer attribute, zero-extended from the width that the vendor writes.
using AttributeValue = std::array<std::uint64_t, 2>;

struct PinnedFlags {
  bool portable = false;
  bool write_combined = false;
};

struct RegisterFlags {
  bool portable = false;
  bool read_only = false;
  bool io_memory = false;
};

enum class PoolAttribute : int {
  reuse_follows_events = 1,
  release_threshold = 4,
  reserved = 5,
  reserved_peak = 6,
  used = 7,
  used_peak = 8,
};

/// `host` is any host address, pinned or not; `device` is device or managed memory.
enum class Space : std::uint8_t { host, device, array };

/// One end of a box copy.
struct BoxEnd {
  /// Not for an array.
  Address row_address(std::size_t slice, std::size_t row) const {
    return address + (slice * rows + row) * pitch;
  }

  Space space = Space::device;
  Address address = 0;
  Handle array = nullptr;
  std::size_t pitch = 0;  ///< Bytes from row to row.
  std::size_t rows = 0;   ///< Rows from slice to slice.
};

struct BoxCopy {
  BoxEnd dst, src;
  std::size_t width = 0;  ///< In bytes.
  std::size_t height = 1;
  std::size_t depth = 1;
};

struct ArrayDescription {
  std::size_t width = 0;
  std::size_t height = 0;  ///< 0 in one dimension.
  std::size_t depth = 0;   ///< 0 in one or two.
  DType element;           ///< An integer of 1, 2 or 4 bytes, float16 or float32.
  unsigned channels = 1;   ///< 1, 2 or 4.
};

using IpcHandle = std::array<char, 64>;

struct EventFlags {
  bool timing = false;
  bool interprocess = false;
};

struct Launch {
  Handle function = nullptr;
  Dim3 grid, block;
  std::uint32_t shared_bytes = 0;
  Handle stream = nullptr;
  void** arguments = nullptr;  ///< One pointer a parameter, into `packed`.
  void* packed = nullptr;      ///< The same values in one block, each at its own alignment.
  std::size_t packed_size = 0;
  bool cooperative = false;
  const Dim3* cluster = nullptr;  ///< Only where the device has `Feature::clusters`.
};

/// An array that a kernel is given.
struct ArrayArgument {
  std::string name;                ///< "argument 2".
  Address first = 0;               ///< Its first element.
  Address begin = 0, end = 0;      ///< Around all its elements.
  bool holds_numbers = false;      ///< The kernel takes it for numbers or vectors, which have no padding.
  bool may_hold_pointers = false;  ///< By that type.
  std::size_t element_bytes = 0, element_alignment = 0;  ///< Of that type.
  /// If it has gaps: each axis's stride in bytes, without its sign, and its length. The widest is first.
  std::vector<std::pair<std::size_t, std::size_t>> axes = {};
};

struct LaunchArguments {
  std::vector<std::size_t> sizes;  ///< Of each parameter.
  std::vector<ArrayArgument> arrays;
};

class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  virtual Traits traits() const = 0;
  virtual std::string version() const = 0;  ///< As the vendor writes it: "13.0", "6.3.42134".
  virtual std::string error_name(int code) const = 0;
  /// Asked on the thread that failed, right after the failure.
  virtual std::string error_text(int code) const = 0;
  virtual Fault fault_of(int code) const {
    constexpr int illegal_address = 700, timeout = 702, failed_assert = 710, first_trap = 714;
    const bool is_fault = code == illegal_address || code == timeout || code == failed_assert ||
                          (code >= first_trap && code <= code::launch_failed);
    return is_fault ? Fault::of_a_kernel : Fault::none;
  }

  // Devices. None of these needs a context or makes one.
  virtual int device_count() const = 0;
  virtual Status describe_device(int ordinal, DeviceDescription& out) = 0;
  virtual Status device_attribute(int ordinal, DeviceAttribute attribute, int& out) = 0;
  virtual bool supports(int ordinal, Feature feature) = 0;
  /// A function that the feature needs and the vendor's library lacks; null if there is none.
  virtual const char* missing_symbol(Feature /*feature*/) const { return nullptr; }
  virtual Status can_access_peer(int ordinal, int peer, bool& out) = 0;

  // Contexts.
  /// A null handle if none is current. If the current one is destroyed or reset, gives its handle and
  /// `context_is_destroyed`. This is on every call's path: keep it short.
  virtual Status current_context(ContextIdentity& out) = 0;
  virtual Status set_current_context(Handle context) = 0;  ///< Null for none.
  /// Only for a handle that the driver has just returned, or a retained primary one. Needs no context.
  virtual Status context_id(Handle context, std::uint64_t& out) = 0;
  virtual Status context_device(int& ordinal) = 0;
  virtual Status primary_is_active(int ordinal, bool& out) = 0;
  virtual Status retain_primary(int ordinal, Handle& out) = 0;
  virtual Status release_primary(int ordinal) = 0;
  /// Both leave the thread's current context as it was.
  virtual Status create_context(int ordinal, ContextFlags flags, Handle& out) = 0;
  virtual Status destroy_context(Handle context) = 0;
  virtual Status synchronize_context() = 0;
  /// The nearest thing to `synchronize_context` that, in relaxed capture mode, leaves anyone's stream capture
  /// intact. CUDA does not promise that it waits, so the core needs it only for streams that it does not
  /// know.
  virtual Status drain_context() = 0;
  virtual Status memory_info(std::size_t& free, std::size_t& total) = 0;
  virtual Status get_limit(Limit limit, std::size_t& out) = 0;
  virtual Status set_limit(Limit limit, std::size_t value) = 0;
  virtual Status get_context_flags(ContextFlags& out) = 0;
  virtual Status set_context_flags(ContextFlags flags) = 0;
  virtual Status get_cache_config(CacheConfig& out) = 0;
  virtual Status set_cache_config(CacheConfig config) = 0;
  virtual Status set_peer_access(Handle peer, int peer_ordinal, bool enabled) = 0;

  // Pointers. These work on a thread that has no context, and make none.
  /// An address that the driver does not know is a success, of kind `unregistered`.
  virtual Status describe_pointer(Address address, PointerDescription& out) = 0;
  /// `memory_type` gives a MemoryKind, or the vendor's number if that is newer than we are. An attribute
  /// newer than we are is passed on. `invalid_value`: unknown address, or the attribute does not apply.
  virtual Status pointer_attribute(Address address, PointerAttribute attribute, AttributeValue& out) = 0;
  virtual Status set_pointer_attribute(Address address, PointerAttribute attribute, std::uint64_t value) = 0;
  /// Fills `out` at the size that it has: one entry, or for `accessed_by` one a device and one more.
  /// Unlike the three above, it needs a context.
  virtual Status range_attribute(Address address, std::size_t size, RangeAttribute attribute,
                                 std::vector<std::int32_t>& out) = 0;

  // Memory. No size is 0.
  virtual Status allocate(std::size_t size, Address& out) = 0;
  virtual Status allocate_pitched(std::size_t width, std::size_t rows, Address& out, std::size_t& pitch) = 0;
  virtual Status allocate_managed(std::size_t size, Attach attach, Address& out) = 0;
  virtual Status free(Address address) = 0;  ///< For the three above.
  virtual Status allocate_pinned(std::size_t size, PinnedFlags flags, Address& out) = 0;  ///< Mapped.
  virtual Status free_pinned(Address address) = 0;
  virtual Status register_host(Address address, std::size_t size, RegisterFlags flags) = 0;  ///< Mapped.
  virtual Status unregister_host(Address address) = 0;
  virtual Status mapped_address(Address host, Address& device) = 0;

  virtual Status create_pool(int ordinal, Handle& out) = 0;
  virtual Status destroy_pool(Handle pool) = 0;
  virtual Status get_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t& out) = 0;
  virtual Status set_pool_attribute(Handle pool, PoolAttribute attribute, std::uint64_t value) = 0;
  virtual Status set_pool_access(Handle pool, int ordinal, Access access) = 0;
  virtual Status trim_pool(Handle pool, std::size_t keep) = 0;
  /// On a GPU, a null pool stands for that of the stream's device.
  virtual Status allocate_from_pool(Handle pool, std::size_t size, Handle stream, Address& out) = 0;
  virtual Status free_to_pool(Address address, Handle stream) = 0;

  /// `ordinal` may be `host_ordinal`.
  virtual Status advise(Address address, std::size_t size, Advice advice, int ordinal) = 0;
  virtual Status prefetch(Address address, std::size_t size, int ordinal, Handle stream) = 0;
  virtual Status attach(Address address, Attach attach, Handle stream) = 0;  ///< The whole allocation.

  // Virtual memory. Sizes and offsets are multiples of the granularity.
  virtual Status virtual_granularity(int ordinal, std::size_t& out) = 0;
  virtual Status reserve_addresses(std::size_t size, Address& out) = 0;
  virtual Status free_addresses(Address address, std::size_t size) = 0;
  /// Backs the range with new memory of that device, which `unmap` of the same range frees.
  virtual Status map_new_memory(Address address, std::size_t size, int ordinal) = 0;
  virtual Status unmap(Address address, std::size_t size) = 0;
  virtual Status set_access(Address address, std::size_t size, int ordinal, Access access) = 0;

  // Sharing with another process.
  /// Bytes that name the device alike in every process, and tell the partitions of one card apart.
  virtual Status device_identity(int ordinal, std::string& out) = 0;
  virtual Status export_memory(Address base, IpcHandle& out) = 0;
  virtual Status import_memory(const IpcHandle& handle, Address& out) = 0;
  virtual Status close_imported_memory(Address base) = 0;
  virtual Status export_event(Handle event, IpcHandle& out) = 0;
  virtual Status import_event(const IpcHandle& handle, Handle& out) = 0;

  // Copies and fills, queued on `stream`. Host memory must stay as it is until they have run.
  virtual Status copy(Address dst, Address src, std::size_t size, Handle stream) = 0;
  virtual Status copy_box(const BoxCopy& box, Handle stream) = 0;
  /// Device memory of two contexts, with or without peer access.
  virtual Status copy_peer(Address dst, Handle dst_context, int dst_ordinal, Address src, Handle src_context,
                           int src_ordinal, std::size_t size, Handle stream) = 0;
  /// `count` aligned elements of 1, 2 or 4 bytes, at a device address.
  virtual Status fill(Address address, std::uint32_t value, unsigned element_size, std::size_t count,
                      Handle stream) = 0;
  /// These two use the default stream, and return when the host memory may be reused or read.
  virtual Status upload(Address device, Address host, std::size_t size) = 0;
  virtual Status download(Address host, Address device, std::size_t size) = 0;
  /// Writes to a device address once the stream's earlier writes can be seen. See `Traits::signals_sooner`.
  virtual Status write_word(Address /*address*/, std::uint32_t /*value*/, Handle /*stream*/) {
    return {code::not_supported, "write_word"};
  }

  // Textures.
  virtual Status create_array(const ArrayDescription& description, Handle& out) = 0;
  virtual Status destroy_array(Handle array) = 0;
  virtual Status create_texture(Handle array, const ArrayDescription& description, const Sampling& sampling,
                                std::uint64_t& out) = 0;
  virtual Status destroy_texture(std::uint64_t texture) = 0;

  // Streams and events. A query gives `not_ready` while work remains.
  /// It does not synchronize with the default stream. A lower number is a higher priority.
  virtual Status create_stream(int priority, Handle& out) = 0;
  virtual Status destroy_stream(Handle stream) = 0;
  virtual Status stream_priority_range(int& least, int& greatest) = 0;
  virtual Status stream_priority(Handle stream, int& out) = 0;
  virtual Status stream_context(Handle stream, Handle& out) = 0;  ///< Not a default stream. Needs no context.
  virtual Status query_stream(Handle stream) = 0;
  virtual Status synchronize_stream(Handle stream) = 0;
  virtual Status wait_event(Handle stream, Handle event) = 0;  ///< The event may be another context's.
  virtual Status queue_callback(Handle stream, void (*callback)(void*), void* data) = 0;
  /// Unlike a callback, it is called after a fault too, with its code. Not for a stream that is being
  /// captured, nor where streams are synchronous.
  using Notice = void (*)(Handle stream, int code, void* data);
  virtual Status queue_notice(Handle /*stream*/, Notice /*notice*/, void* /*data*/) {
    return {code::not_supported, "queue_notice"};
  }
  virtual Status create_event(EventFlags flags, Handle& out) = 0;
  virtual Status destroy_event(Handle event) = 0;
  virtual Status record_event(Handle event, Handle stream) = 0;
  virtual Status query_event(Handle event) = 0;
  virtual Status synchronize_event(Handle event) = 0;
  virtual Status elapsed_ms(Handle start, Handle end, float& out) = 0;

  // Graphs.
  virtual Status begin_capture(Handle stream) = 0;  ///< In relaxed mode.
  /// Ends the capture even if it fails, and gives a graph that is ready to launch.
  virtual Status end_capture(Handle stream, Handle& out) = 0;
  /// The same, but it may change `graph` to hold the captured work, and give that. Launches that are queued
  /// already stay as they were. HIP does not: its update leaks device memory, and can fail without a word.
  virtual Status end_capture_over(Handle stream, Handle /*graph*/, Handle& out) {
    return end_capture(stream, out);
  }
  /// Also true of a broken capture, and of a default stream whose use would break someone's capture.
  virtual Status is_capturing(Handle stream, bool& out) = 0;
  /// Swaps the thread's capture mode with `mode`. Needs no context.
  virtual Status exchange_capture_mode(int& mode) = 0;
  static constexpr int relaxed_capture_mode = 2;
  virtual Status launch_graph(Handle graph, Handle stream) = 0;
  virtual Status destroy_graph(Handle graph) = 0;

  // Modules and kernels. `image` and the symbols are what this back end's Compiler gave; the image
  // outlives the module. Each load has variables of its own.
  virtual Status load_module(std::string_view image, Handle& out) = 0;
  virtual Status unload_module(Handle module) = 0;
  virtual Status find_function(Handle module, const char* symbol, Handle& out) = 0;
  virtual Status find_variable(Handle module, const char* symbol, Address& address, std::size_t& size) = 0;
  virtual Status get_function_attribute(Handle function, KernelAttribute attribute, int& out) = 0;
  virtual Status set_function_attribute(Handle function, KernelAttribute attribute, int value) = 0;
  virtual Status occupancy(Handle function, int block_threads, std::size_t shared_bytes, int& blocks) = 0;
  virtual Status suggest_block(Handle function, std::size_t shared_bytes, int& grid, int& block) = 0;
  virtual Status launch(const Launch& launch) = 0;

  // Only with `Traits::checks_kernels`.
  virtual Status launch_checked(const Launch& plain, const LaunchArguments& /*arguments*/) {
    return launch(plain);
  }
  /// Whether the module's image was built for checks.
  virtual bool can_check(Handle /*module*/) { return false; }
  /// From now on, code that the driver does not see may write to the range.
  virtual void note_exposed(Address /*address*/, std::size_t /*size*/) {}
  /// Whether the host has waited, in any way, for the named streams' work that comes before the event.
  virtual bool was_waited_for(Handle /*event*/) { return true; }
  /// The check whose finding the failure is, or null. Asked as `error_text` is.
  virtual const char* failed_check(int /*code*/) const { return nullptr; }
};

}  // namespace oro::backends
