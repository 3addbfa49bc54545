// What goes into a compilation, and what the compiler says of the kernels that come out.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "orochi_py/vocabulary.hpp"

namespace oro {

/// CUDA-style C++ and everything needed to compile it.
struct Source {
  std::string text;
  std::string name = "program.cu";  ///< Shown in compile errors.
  std::vector<std::string> options;
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_dirs;
  std::map<std::string, std::string> headers;  ///< Text by the name that an #include gives.
  std::vector<std::string> instantiate;        ///< Template kernels, as in "fill<double>".
  /// 32 or 64: the lanes of a warp, on every device that can have them. Without it, the device's own.
  std::optional<int> warp_size = std::nullopt;
  /// "sm_80": off NVIDIA the source sees the macros that NVRTC gives for that GPU, and `warp_size` defaults
  /// to 32.
  std::string written_for = {};
  /// Options for one compiler alone, by "cuda", "hip" or "cpu".
  std::map<std::string, std::vector<std::string>> backend_options = {};
  /// Those that define the __device__ functions and variables that this one declares `extern`.
  std::vector<Source> link = {};
};

/// One parameter of a compiled kernel, or one field of such a parameter.
struct Parameter {
  enum class Kind : std::uint8_t {
    scalar,     ///< A number, bool or enum of type `element`.
    vector,     ///< `lanes` numbers of type `element`, such as float4.
    structure,  ///< Any other type passed by value.
    pointer,
    texture,  ///< Only where the compiler tells a texture object from a 64-bit integer.
    view,     ///< An `orochi::view`. The members that describe a pointer's target describe its elements.
    array,    ///< Only of a field: `count` of `fields[0]`.
    untyped,  ///< Of a binary that tells only its size.
  };

  std::string type;  ///< As C++ spells it: "const float*".
  Kind kind = Kind::scalar;
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
  /// The value's type, a vector's component, or that of what a pointer points to. A struct is opaque
  /// with its size; void and incomplete types are opaque with size 0; a pointer to pointers has uint64.
  DType element{DType::opaque, 0};
  std::uint32_t lanes = 1;              ///< Of a vector, or of the vector that a pointer points to.
  std::uint32_t pointee_alignment = 1;  ///< What a pointer's address must be a multiple of.
  bool is_const = false;                ///< Whether a pointer points to const.
  std::uint32_t count = 0;              ///< Of a view's axes, or of an array's elements.

  /// Those of a structure, in order. Empty if they are not known: then it takes only bytes.
  std::vector<Parameter> fields = {};
  std::string name = {};     ///< Of a field, if it is known.
  std::uint32_t offset = 0;  ///< Of a field, in its structure.
};

/// What the disk cache of compiled kernels holds.
struct CacheInfo {
  std::string directory;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  std::uint64_t limit = 0;
  std::uint64_t hits = 0;          ///< In this process.
  std::uint64_t compilations = 0;  ///< In this process.
};

OROCHI_API CacheInfo cache_info();

/// Removes the cache's entries, and nothing else in its directory.
OROCHI_API void clear_cache();

/// The text of a source file as UTF-8, however it was saved.
OROCHI_API std::string read_source_file(const std::string& path);

}  // namespace oro
