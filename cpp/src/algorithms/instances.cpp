#include "algorithms/instances.hpp"

#include "orochi_py/element_types.hpp"

namespace oro::algorithms {
namespace {

bool is_integer(DType dtype) { return dtype.kind == DType::integer || dtype.kind == DType::unsigned_integer; }

std::string signed_type(std::uint32_t size) {
  return size == 1 ? "signed char" : size == 2 ? "short" : size == 4 ? "int" : "long long";
}

}  // namespace

bool is_number(DType dtype) {
  return host::find_element_type(dtype) && dtype.kind != DType::boolean && dtype.kind != DType::complex;
}

bool has_arithmetic(DType dtype) {
  return host::find_element_type(dtype)->format.style != host::SmallFloat::power_of_two;
}

std::string word_type(std::uint32_t size) {
  return size == 1 ? "unsigned char" : "unsigned " + signed_type(size);
}

std::string number_type(DType dtype) {
  const std::uint32_t size = dtype.size;
  if (is_integer(dtype) || !has_arithmetic(dtype)) {
    const auto type = dtype.kind == DType::integer ? signed_type : word_type;
    return instance("Integer", type(size), type(std::max(size, 4U)));
  }
  if (size == 8) return instance("Float", word_type(size), "double", 52, 1023);
  if (size == 4) return instance("Float", word_type(size), "float", 23, 127);
  const host::SmallFloat format = host::find_element_type(dtype)->format;
  return instance("Float", word_type(size), "float", 8 * size - 1 - format.exponent_bits, format.bias,
                  static_cast<int>(format.style));
}

std::string operation_type(Op op, DType dtype) {
  if (op != Op::sum) return instance("Extreme", number_type(dtype), op == Op::min ? "true" : "false");
  // Only unsigned numbers may wrap.
  return instance("Sum", number_type(is_integer(dtype) ? DType{DType::unsigned_integer, dtype.size} : dtype));
}

std::string bytes_type(std::uint32_t size, std::uint32_t alignment) {
  const std::uint32_t word = std::min(alignment, 4U);
  return instance("Pack", word_type(word), size / word, alignment);
}

Kernels instantiate(const char* header, std::vector<std::string> instances) {
  for (std::string& name : instances) name.insert(0, "orochi::algorithms::");
  return own_kernels("orochi_algorithms.cu",
                     text("#include <orochi/algorithms/", header, ">\nusing namespace orochi::algorithms;\n"),
                     std::move(instances));
}

}  // namespace oro::algorithms
