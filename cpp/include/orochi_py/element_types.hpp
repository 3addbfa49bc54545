// The element types that have a name: one row each. For hosts and the library itself, not for applications.
#pragma once

#include <array>
#include <string_view>

#include "orochi_py/vocabulary.hpp"

namespace oro::host {

/// A float of 8 or 16 bits: all that writing a number as one takes.
struct SmallFloat {
  enum Style : std::uint8_t {
    ieee,
    finite,         ///< No infinity. All ones is NaN.
    unsigned_zero,  ///< No infinity. What would be -0 is NaN.
    power_of_two,   ///< An exponent alone. All ones is NaN.
  };
  int exponent_bits = 0;
  int bias = 0;
  Style style = ieee;
};

struct ElementType {
  std::string_view name;  ///< As NumPy, ml_dtypes and torch spell it.
  DType dtype;
  bool is_in_numpy = true;
  SmallFloat format = {};
  /// The classes of kernel source that hold one element. With a "2" after its name, or an "x2" or "x4"
  /// after its "fp8", each holds that many.
  std::array<std::string_view, 3> classes{};
  /// The scalars of kernel source that have vectors, each with its vectors' stem: "uchar", of uchar4.
  struct Scalar {
    std::string_view type, stem;
  };
  std::array<Scalar, 2> scalars{};
};

namespace rows {

constexpr ElementType scalar(std::string_view name, DType dtype, ElementType::Scalar first,
                             ElementType::Scalar second = {}) {
  return {name, dtype, true, {}, {}, {first, second}};
}

constexpr ElementType float8(std::string_view name, int dlpack_code, SmallFloat format,
                             std::array<std::string_view, 3> classes = {}) {
  return {name, {static_cast<DType::Kind>(dlpack_code), 1}, false, format, classes};
}

}  // namespace rows

inline constexpr std::array element_types{
    ElementType{"bool", {DType::boolean, 1}},
    rows::scalar("int8", {DType::integer, 1}, {"char", "char"}),
    rows::scalar("int16", {DType::integer, 2}, {"short", "short"}),
    rows::scalar("int32", {DType::integer, 4}, {"int", "int"}),
    rows::scalar("int64", {DType::integer, 8}, {"long", "long"}, {"long long", "longlong"}),
    rows::scalar("uint8", {DType::unsigned_integer, 1}, {"unsigned char", "uchar"}),
    rows::scalar("uint16", {DType::unsigned_integer, 2}, {"unsigned short", "ushort"}),
    rows::scalar("uint32", {DType::unsigned_integer, 4}, {"unsigned int", "uint"}),
    rows::scalar("uint64", {DType::unsigned_integer, 8}, {"unsigned long", "ulong"},
                 {"unsigned long long", "ulonglong"}),
    ElementType{"float16", {DType::real, 2}, true, {5, 15}, {"__half"}},
    rows::scalar("float32", {DType::real, 4}, {"float", "float"}),
    rows::scalar("float64", {DType::real, 8}, {"double", "double"}),
    ElementType{"complex64", {DType::complex, 8}, true, {}, {"complex<float>"}},
    ElementType{"complex128", {DType::complex, 16}, true, {}, {"complex<double>"}},
    ElementType{
        "bfloat16", {DType::bfloat, 2}, false, {8, 127}, {"__nv_bfloat16", "__hip_bfloat16", "hip_bfloat16"}},
    rows::float8("float8_e3m4", 7, {3, 3}),
    rows::float8("float8_e4m3", 8, {4, 7}),
    rows::float8("float8_e4m3b11fnuz", 9, {4, 11, SmallFloat::unsigned_zero}),
    rows::float8("float8_e4m3fn", 10, {4, 7, SmallFloat::finite}, {"__nv_fp8_e4m3", "__hip_fp8_e4m3"}),
    rows::float8("float8_e4m3fnuz", 11, {4, 8, SmallFloat::unsigned_zero}, {"__hip_fp8_e4m3_fnuz"}),
    rows::float8("float8_e5m2", 12, {5, 15}, {"__nv_fp8_e5m2", "__hip_fp8_e5m2"}),
    rows::float8("float8_e5m2fnuz", 13, {5, 16, SmallFloat::unsigned_zero}, {"__hip_fp8_e5m2_fnuz"}),
    rows::float8("float8_e8m0fnu", 14, {8, 127, SmallFloat::power_of_two}, {"__nv_fp8_e8m0"}),
};

/// That of a float, or of each part of a complex number; 0 for other types. The 8-bit floats have the last
/// kinds.
constexpr std::uint32_t float_size_of(DType dtype) {
  if (dtype.kind == DType::complex) return dtype.size / 2;
  return dtype.kind == DType::real || dtype.kind == DType::bfloat || dtype.kind > DType::boolean ? dtype.size
                                                                                                 : 0;
}

/// Null for a type that has no row, such as a record or `long double`.
constexpr const ElementType* find_element_type(DType dtype) {
  for (const ElementType& type : element_types) {
    if (type.dtype == dtype) return &type;
  }
  return nullptr;
}

constexpr const ElementType* find_element_type(std::string_view name) {
  for (const ElementType& type : element_types) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

}  // namespace oro::host
