// Names the instances of the kernel templates in orochi/algorithms/, and keeps them.
#pragma once

#include <tuple>

#include "algorithms/shapes.hpp"
#include "orochi_py/algorithms.hpp"
#include "program/own_kernels.hpp"
#include "runtime/process.hpp"

namespace oro::algorithms {

/// An integer or float that the kernels know.
bool is_number(DType dtype);
/// Whether it has a zero and a sign.
bool has_arithmetic(DType dtype);

// Types of kernel source.
std::string word_type(std::uint32_t size);
std::string number_type(DType dtype);
std::string operation_type(Op op, DType dtype);
std::string bytes_type(std::uint32_t size, std::uint32_t alignment);

/// An instance of a template: "scan<A, 256>".
template <class First, class... Rest>
std::string instance(const char* name, const First& first, const Rest&... rest) {
  return text(name, "<", first, text(", ", rest)..., ">");
}

/// All that a program's instances depend on. `shapes` is null on the host.
struct Variant {
  const Shapes* shapes;
  DType dtype;
  std::uint32_t detail = 0, index_size = 0;
};

Kernels instantiate(const char* header, std::vector<std::string> instances);

/// One program, of the instances that `name` gives. Each place that calls this has programs of its own.
template <class Name>
const Kernels& kernels_of(const char* header, const Variant& variant, Name name) {
  const auto key = std::tuple(reinterpret_cast<Address>(variant.shapes), variant.dtype.kind,
                              variant.dtype.size, variant.detail, variant.index_size);
  static auto& known = *new OwnKernels<std::remove_const_t<decltype(key)>>;
  return known.get(key, [&] { return instantiate(header, name()); });
}

using Names = std::vector<std::string>;

}  // namespace oro::algorithms
