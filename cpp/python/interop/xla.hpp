// The part of XLA's foreign function interface that a handler needs, so that the build needs no JAX.
// tests/abi checks it against XLA's header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace oro::python::xla {

/// The minor versions, of major version 0, in which all of this holds.
inline constexpr int oldest_minor = 1, newest_minor = 4;

inline constexpr int metadata_extension = 1, execute_stage = 3, array_attribute = 1, int64_elements = 5;
inline constexpr int invalid_argument = 3, internal_error = 13;
inline constexpr std::uint32_t may_be_recorded = 1;

struct Error;

struct Extension {
  std::size_t struct_size;
  int type;
  Extension* next;
};

/// How nearly every structure begins.
struct Head {
  std::size_t struct_size;
  Extension* extensions;
};

struct Version {
  Head head;
  int major_number, minor_number;
};

struct Metadata {
  std::size_t struct_size;
  Version version;
  std::uint32_t traits;
};

struct MetadataExtension {
  Extension extension;
  Metadata* metadata;
};

struct Buffer {
  Head head;
  int element_type;
  void* data;
  std::int64_t rank;
  const std::int64_t* shape;
};

/// A call's operands, or its results.
struct Buffers {
  Head head;
  std::int64_t count;
  int* types;
  Buffer** items;
};

struct ArrayAttribute {
  int element_type;
  std::size_t count;
  void* data;
};

struct Attributes {
  Head head;
  std::int64_t count;
  int* types;
  void* names;
  void** values;
};

struct NewError {
  Head head;
  const char* message;
  int code;
};

struct StreamQuery {
  Head head;
  void* context;
  void* stream;
};

struct Api {
  Head head;
  Version version;
  void* internal;
  Error* (*new_error)(NewError*);
  std::array<void*, 3> unused;
  Error* (*get_stream)(StreamQuery*);
};

struct Frame {
  Head head;
  const Api* api;
  void* context;
  int stage;
  Buffers operands, results;
  Attributes attributes;
};

using Handler = Error*(Frame*);

}  // namespace oro::python::xla
