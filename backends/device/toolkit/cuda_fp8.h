// NVIDIA's 8-bit floats, in plain C++. gfx942's own have another bias.
#pragma once

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned int __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

// clang-format off
namespace orochi {
namespace detail {

OROCHI_INLINE unsigned char narrow_to_fp8(float value, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {
  const bool is_e4m3 = format == __NV_E4M3;
  const unsigned cut = is_e4m3 ? 20 : 21, bias = is_e4m3 ? 7 : 15, highest = is_e4m3 ? 0x7e : 0x7b;
  const unsigned bits = bits_of(value), magnitude = bits & 0x7fffffffu, sign = bits >> 24 & 0x80;
  if (magnitude > 0x7f800000u) return 0x7f;
  unsigned result;
  if (magnitude < (128 - bias) << 23) {
    // Beside this a float's last place is that of a subnormal, so the addition does the rounding.
    const unsigned large = (128 - bias + cut) << 23;
    result = bits_of(unfused(bit_cast<float>(magnitude)) + bit_cast<float>(large)) - large;
  } else {
    result = (magnitude - ((127 - bias) << 23) + (1u << (cut - 1)) - 1 + (magnitude >> cut & 1)) >> cut;
  }
  if (result <= highest) return (unsigned char)(sign | result);
  return (unsigned char)(sign | (highest + (saturation == __NV_NOSAT)));
}

OROCHI_INLINE unsigned short fp8_as_half(unsigned char bits, __nv_fp8_interpretation_t format) {
  const unsigned sign = (bits & 0x80u) << 8, magnitude = bits & 0x7fu;
  if (magnitude > (format == __NV_E4M3 ? 0x7eu : 0x7cu)) return 0x7fff;
  if (format == __NV_E5M2) return (unsigned short)(bits << 8);
  return (unsigned short)(sign | (magnitude >= 8 ? (magnitude << 7) + 0x2000 : portable_half::narrow(magnitude / 512.0f)));
}

OROCHI_INLINE float widen_fp8(unsigned bits, __nv_fp8_interpretation_t format) { return portable_half::widen(fp8_as_half((unsigned char)bits, format)); }

}  // namespace detail
}  // namespace orochi

#define OROCHI_EACH(name, One, widen)                                                                            \
  OROCHI_INLINE __nv_fp8_storage_t __nv_cvt_##name(One x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) { \
    return orochi::detail::narrow_to_fp8(widen, saturation, format);                                                  \
  }
#define OROCHI_PAIR(name, single, One, Two)                                                                           \
  OROCHI_INLINE __nv_fp8x2_storage_t __nv_cvt_##name(Two x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) { \
    struct Parts { One low, high; };                                                                                  \
    const Parts parts = orochi::detail::bit_cast<Parts>(x);                                                           \
    return __nv_fp8x2_storage_t(__nv_cvt_##single(parts.low, saturation, format) | __nv_cvt_##single(parts.high, saturation, format) << 8); \
  }
OROCHI_EACH(float_to_fp8, float, x)
OROCHI_EACH(double_to_fp8, double, orochi::detail::to_float(orochi::detail::Round::odd, x))
OROCHI_EACH(halfraw_to_fp8, __half_raw, orochi::detail::portable_half::widen(x.x))
OROCHI_EACH(bfloat16raw_to_fp8, __nv_bfloat16_raw, orochi::detail::portable_bfloat16::widen(x.x))
OROCHI_PAIR(float2_to_fp8x2, float_to_fp8, float, float2) OROCHI_PAIR(double2_to_fp8x2, double_to_fp8, double, double2)
OROCHI_PAIR(halfraw2_to_fp8x2, halfraw_to_fp8, __half_raw, __half2_raw)
OROCHI_PAIR(bfloat16raw2_to_fp8x2, bfloat16raw_to_fp8, __nv_bfloat16_raw, __nv_bfloat162_raw)
#undef OROCHI_PAIR
#undef OROCHI_EACH

OROCHI_INLINE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t format) {
  return orochi::detail::bit_cast<__half_raw>(orochi::detail::fp8_as_half(x, format));
}
OROCHI_INLINE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x, __nv_fp8_interpretation_t format) {
  const unsigned low = orochi::detail::fp8_as_half(x & 0xff, format), high = orochi::detail::fp8_as_half(x >> 8, format);
  return orochi::detail::bit_cast<__half2_raw>(low | high << 16);
}

#define OROCHI_TO_INTEGER(Integer) \
  OROCHI_INLINE explicit operator Integer() const { return orochi::detail::to_integer<Integer>(orochi::detail::Round::rz, float(*this)); }
#define OROCHI_EACH(One, Two, Four, format)                                                                           \
  struct One {                                                                                                        \
    __nv_fp8_storage_t __x;                                                                                           \
    One() = default;                                                                                                  \
    OROCHI_INLINE explicit One(float x) : __x(__nv_cvt_float_to_fp8(x, __NV_SATFINITE, format)) {}                    \
    OROCHI_INLINE explicit One(double x) : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, format)) {}                  \
    OROCHI_INLINE explicit One(__half x) : One(__half2float(x)) {}                                                    \
    OROCHI_INLINE explicit One(__nv_bfloat16 x) : One(__bfloat162float(x)) {}                                         \
    template <class Integer, class = orochi::detail::IntegerSum<Integer>> OROCHI_INLINE explicit One(Integer x) : One(float(x)) {} \
    OROCHI_INLINE explicit operator float() const { return orochi::detail::widen_fp8(__x, format); }                  \
    OROCHI_INLINE explicit operator double() const { return float(*this); }                                           \
    OROCHI_INLINE explicit operator __half() const { return __half(__nv_cvt_fp8_to_halfraw(__x, format)); }           \
    OROCHI_INLINE explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); }                  \
    OROCHI_INLINE explicit operator bool() const { return (__x & 0x7f) != 0; }                                        \
    OROCHI_TO_INTEGER(char) OROCHI_TO_INTEGER(signed char) OROCHI_TO_INTEGER(unsigned char) OROCHI_TO_INTEGER(short)  \
    OROCHI_TO_INTEGER(unsigned short) OROCHI_TO_INTEGER(int) OROCHI_TO_INTEGER(unsigned) OROCHI_TO_INTEGER(long)      \
    OROCHI_TO_INTEGER(unsigned long) OROCHI_TO_INTEGER(long long) OROCHI_TO_INTEGER(unsigned long long)               \
  };                                                                                                                  \
  struct Two {                                                                                                        \
    __nv_fp8x2_storage_t __x;                                                                                         \
    Two() = default;                                                                                                  \
    OROCHI_INLINE explicit Two(float2 x) : __x(__nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, format)) {}                \
    OROCHI_INLINE explicit Two(double2 x) : __x(__nv_cvt_double2_to_fp8x2(x, __NV_SATFINITE, format)) {}              \
    OROCHI_INLINE explicit Two(__half2 x) : Two(make_float2(__low2float(x), __high2float(x))) {}                      \
    OROCHI_INLINE explicit Two(__nv_bfloat162 x) : Two(make_float2(__low2float(x), __high2float(x))) {}               \
    OROCHI_INLINE explicit operator __half2() const { return __half2(__nv_cvt_fp8x2_to_halfraw2(__x, format)); }      \
    OROCHI_INLINE explicit operator float2() const { return make_float2(orochi::detail::widen_fp8(__x, format), orochi::detail::widen_fp8(__x >> 8, format)); } \
  };                                                                                                                  \
  struct Four {                                                                                                       \
    __nv_fp8x4_storage_t __x;                                                                                         \
    Four() = default;                                                                                                 \
    OROCHI_INLINE explicit Four(float4 x) : Four(Two(make_float2(x.x, x.y)), Two(make_float2(x.z, x.w))) {}           \
    template <class Wide, class = decltype(Wide().w), class = typename orochi::detail::EnableIf<sizeof(Wide) == 32, int>::type> \
    OROCHI_INLINE explicit Four(const Wide& x) : Four(Two(make_double2(x.x, x.y)), Two(make_double2(x.z, x.w))) {}    \
    OROCHI_INLINE explicit Four(__half2 low, __half2 high) : Four(Two(low), Two(high)) {}                             \
    OROCHI_INLINE explicit Four(__nv_bfloat162 low, __nv_bfloat162 high) : Four(Two(low), Two(high)) {}               \
    OROCHI_INLINE explicit operator float4() const {                                                                  \
      using orochi::detail::widen_fp8;                                                                                \
      return make_float4(widen_fp8(__x, format), widen_fp8(__x >> 8, format), widen_fp8(__x >> 16, format), widen_fp8(__x >> 24, format)); \
    }                                                                                                                 \
   private:                                                                                                           \
    OROCHI_INLINE Four(Two low, Two high) : __x(low.__x | unsigned(high.__x) << 16) {}                                \
  };
OROCHI_EACH(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
OROCHI_EACH(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)
#undef OROCHI_EACH
#undef OROCHI_TO_INTEGER

/// A power of two, for the scale of a block of numbers. A number is rounded up to one.
struct __nv_fp8_e8m0 {
  __nv_fp8_storage_t __x;
  __nv_fp8_e8m0() = default;
  OROCHI_INLINE explicit __nv_fp8_e8m0(float x) {
    const unsigned bits = orochi::detail::bits_of(x) & 0x7fffffffu, power = bits <= 0x400000u ? 0 : (bits + 0x7fffffu) >> 23;
    __x = __nv_fp8_storage_t(x != x ? 0xff : power > 0xfe ? 0xfe : power);
  }
  OROCHI_INLINE explicit operator float() const { return orochi::detail::bit_cast<float>(__x == 0 ? 0x400000u : __x == 0xff ? 0x7fffffffu : unsigned(__x) << 23); }
};
// clang-format on
