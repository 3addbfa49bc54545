// The DLPack 1.3 structures, declared from the standard's description of their layout.
#pragma once

#include <array>
#include <cstdint>

#include "orochi_py/buffer.hpp"

namespace oro::python::dlpack {

enum DeviceType : std::int32_t {
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  rocm = 10,
  rocm_host = 11,
  cuda_managed = 13
};

inline constexpr std::uint64_t read_only_flag = 1;
inline constexpr std::uint64_t copied_flag = 2;

struct Version {
  std::uint32_t major_number;
  std::uint32_t minor_number;
};
inline constexpr Version our_version{1, 3};

struct Place {
  std::int32_t type;
  std::int32_t ordinal;
};

struct Tensor {
  void* data;
  Place place;
  std::int32_t rank;
  std::uint8_t type_code;
  std::uint8_t type_bits;
  std::uint16_t type_lanes;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In elements. Null means C order.
  std::uint64_t byte_offset;
};

struct OldManaged {
  static constexpr const char* name = "dltensor";
  static constexpr const char* used_name = "used_dltensor";

  Tensor tensor;
  void* manager;
  void (*deleter)(OldManaged*);
};

struct Managed {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr const char* used_name = "used_dltensor_versioned";

  Version version;
  void* manager;
  void (*deleter)(Managed*);
  std::uint64_t flags;
  Tensor tensor;
};

/// The table in a type's `__dlpack_c_exchange_api__`. Each function gives 0, or sets a Python exception.
struct ExchangeTable {
  Version version;
  const ExchangeTable* older;
  void* allocate;
  int (*take_managed)(void* object, Managed** out);
  void* make_object;
  int (*borrow)(void* object, Tensor* out);  ///< May be null.
  int (*current_stream)(std::int32_t type, std::int32_t ordinal, void** out);
};

/// How the standard numbers each vendor's devices and streams.
struct Vendor {
  const char* backend;
  DeviceType device, pinned, managed;
  std::uintptr_t default_stream;
  bool has_per_thread_stream;
};
inline constexpr std::array<Vendor, 2> vendors{{
    {"cuda", cuda, cuda_host, cuda_managed, 1, true},
    {"hip", rocm, rocm_host, rocm, 0, false},
}};

inline constexpr std::uintptr_t per_thread_stream = 2;

/// Null unless the type is a GPU's own or managed memory.
inline const Vendor* vendor_of(std::int64_t type) {
  for (const Vendor& vendor : vendors) {
    if (type == vendor.device || type == vendor.managed) return &vendor;
  }
  return nullptr;
}

}  // namespace oro::python::dlpack
