// Launching a kernel, with each argument checked against the compiled signature.
#pragma once

#include <array>
#include <complex>
#include <optional>
#include <type_traits>

#include "orochi_py/program.hpp"
#include "orochi_py/texture.hpp"

namespace oro {

template <std::size_t Count>
struct Fields;

/// One argument as the caller gave it. It owns nothing, and must not outlive what it was made from.
struct Argument {
  enum class Kind : std::uint8_t {
    null,
    boolean,
    integer,
    real,
    complex,
    bytes,
    sequence,
    array,
    texture,
    unknown,  ///< Something that no parameter takes; `text` names it.
  };
  struct Integer {
    std::uint64_t magnitude;
    bool negative;
    bool beyond_64_bits;
    double rounded;
  };
  /// `size` bytes of a record that hold integers, or floats of `float_size` bytes each.
  struct Member {
    std::uint32_t offset, size, float_size;
  };
  struct Bytes {
    const void* data;
    std::size_t size;
    /// What they hold, in order, if that is known: a struct's own fields must agree.
    const Member* members = nullptr;
    std::size_t member_count = 0;
  };
  struct Sequence {
    const Argument* items;
    std::size_t size;
  };
  /// Either `memory` is that of a Buffer, or the array is another library's, which is borrowed for the call
  /// and orders its own use of it on `stream` of `device`.
  struct Array {
    Object* memory;
    Device* device;
    std::uintptr_t stream;
    Address address;
    std::size_t nbytes;
    std::int64_t last_axis;
    DType dtype;
    bool contiguous;
    bool read_only;
    bool may_be_strided = false;  ///< A plain pointer takes it whatever its strides.
    std::uint8_t rank = 0;
    /// `rank` of each, the strides in bytes. Without them the array has one axis.
    const std::int64_t* shape = nullptr;
    const std::int64_t* strides = nullptr;
    /// Of a borrowed array. If given, it is kept until the launch has run: see `host::make_keeper`.
    Object* keeper = nullptr;
    const Owner* stream_owner = nullptr;  ///< Keeps `stream` valid after the call, which makes it quicker.
  };

  Argument() : array{} {}
  Argument(std::nullptr_t) : Argument() {}
  Argument(const Buffer& buffer) : kind(Kind::array) {
    if (buffer.closed()) Buffer::refuse_closed();
    const Dims& shape = buffer.shape();
    const std::int64_t last_axis = shape.empty() ? 1 : shape[shape.size() - 1];
    array = {buffer.memory_,
             nullptr,
             0,
             buffer.address(),
             buffer.nbytes(),
             last_axis,
             buffer.dtype(),
             buffer.is_contiguous(),
             buffer.is_read_only(),
             false,
             static_cast<std::uint8_t>(shape.size()),
             shape.begin(),
             buffer.strides().begin()};
  }
  Argument(const Ref<Texture>& value) : kind(Kind::texture), texture(value) {}
  template <std::size_t Count>
  Argument(const Fields<Count>& values);

  template <class T, std::enable_if_t<std::is_trivially_copyable_v<T>, int> = 0>
  Argument(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      set_integer(value, Kind::boolean);
    } else if constexpr (std::is_integral_v<T>) {
      set_integer(value);
    } else if constexpr (std::is_enum_v<T>) {
      set_integer(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_pointer_v<T>) {
      set_integer(reinterpret_cast<Address>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      kind = Kind::real;
      real = {static_cast<double>(value), 0};
    } else if constexpr (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) {
      kind = Kind::complex;
      real = {value.real(), value.imag()};
    } else {
      kind = Kind::bytes;
      bytes = {&value, sizeof value};
    }
  }

  Kind kind = Kind::null;
  std::uint8_t width =
      0;  ///< The size of a number that has one of its own, for a parameter of which only that is known.
  union {
    Integer integer;             ///< Also for `boolean`.
    std::array<double, 2> real;  ///< The second is the imaginary part.
    Bytes bytes;
    Sequence sequence;
    Array array;
    Texture* texture;
    const char* text;
  };

 private:
  template <class T>
  void set_integer(T value, Kind as = Kind::integer) {
    kind = as;
    integer = {static_cast<std::uint64_t>(value), false, false, static_cast<double>(value)};
    if constexpr (std::is_signed_v<T>) {
      integer.negative = value < 0;
      if (value < 0) integer.magnitude = 0 - integer.magnitude;
    }
  }
};

/// Passes an array that is not contiguous for a plain pointer. It is still checked, ordered and kept alive.
inline Argument strided(const Buffer& buffer) {
  Argument argument(buffer);
  argument.array.may_be_strided = true;
  return argument;
}

/// What `fields` gives. Like an Argument, it is for use within the expression that makes it.
template <std::size_t Count>
struct Fields {
  std::array<Argument, Count> items;
};

template <std::size_t Count>
Argument::Argument(const Fields<Count>& values)
    : kind(Kind::sequence), sequence{values.items.data(), Count} {}

/// A value for each field of a struct, or each element of an array or vector: `launch(fields(buffer, 2.5))`.
template <class... Values>
Fields<sizeof...(Values)> fields(const Values&... values) {
  return {{{Argument(values)...}}};
}

struct LaunchConfig {
  Dim3 grid, block;
  StreamRef stream = {};
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  std::optional<Dim3> cluster = std::nullopt;  ///< In blocks. It needs `Feature::clusters`.
};

/// A kernel and a launch configuration. It may be kept, and called from many threads.
class OROCHI_API Launcher {
 public:
  Launcher(Ref<Kernel> kernel, LaunchConfig config);

  /// With at least that many threads in x, y and z. A block that is not given is chosen, and made smaller at
  /// the launch if the kernel needs that. With a 0 among `threads`, a call checks its arguments and launches
  /// nothing.
  using Threads = std::array<std::uint64_t, 3>;
  static Launcher over(Ref<Kernel> kernel, Threads threads, std::optional<Dim3> block = std::nullopt,
                       StreamRef stream = {}, std::uint32_t shared_bytes = 0);

  Kernel& kernel() const { return *kernel_; }
  const LaunchConfig& config() const { return config_; }
  /// What `over` was given, if the block is the library's to choose.
  const std::optional<Threads>& threads() const { return threads_; }
  bool is_empty() const { return is_empty_; }

  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> converted{{Argument(arguments)...}};
    launch(converted.data(), converted.size());
  }

  /// Arrays may be borrowed only if all of them name the same stream. If the launch names one, they need
  /// keepers.
  void launch(const Argument* arguments, std::size_t count) const;
  /// Throws what `launch` would of the arguments and the shape, but queues nothing and reads no array.
  void check(const Argument* arguments, std::size_t count) const;
  /// For a framework that orders and keeps all the arrays itself. They must be borrowed.
  void launch_unordered(const Argument* arguments, std::size_t count) const;

 private:
  enum class Purpose : std::uint8_t { launch, launch_unordered, check };
  Launcher with_purpose(Purpose purpose) const;

  Ref<Kernel> kernel_;
  LaunchConfig config_;
  bool is_empty_ = false;
  Purpose purpose_ = Purpose::launch;
  std::optional<Threads> threads_;  ///< If the block is ours to choose.
};

/// Writes `value` as a number of type `dtype`, by the rules that kernel arguments follow.
OROCHI_API void encode_number(const Argument& value, DType dtype, void* out);

namespace host {

/// float16, bfloat16 and the 8-bit floats, most of which a host cannot read by itself.
OROCHI_API bool is_small_float(DType dtype);
OROCHI_API double decode_small_float(const void* element, DType dtype);

// For a framework that launches our kernels on its own streams.

/// Whether another library's graph may hold the kernel's launches: those of a program with variables have an
/// order to keep.
OROCHI_API bool may_be_replayed(Kernel& kernel, Device& device);
OROCHI_API Device& device_of_stream(Backend& backend, std::uintptr_t stream);
/// Where streams are synchronous, throws the fault of a launch on the device's default stream.
OROCHI_API void raise_fault_if_synchronous(Device& device);

}  // namespace host

}  // namespace oro
