// The 8-bit floats, which are only ever converted.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace graft::detail {

struct Float8Format {
  int mantissa_bits;
  int bias;
  /// The code of the largest finite number.
  int largest;
  /// The code that larger numbers get, without their sign.
  int overflow;
  /// The code of -0 is the only NaN.
  bool unsigned_zero;
};

inline constexpr Float8Format e4m3fn{3, 7, 0x7e, 0x7e, false};
inline constexpr Float8Format e5m2{2, 15, 0x7b, 0x7c, false};
inline constexpr Float8Format e4m3fnuz{3, 8, 0x7f, 0x80, true};
inline constexpr Float8Format e5m2fnuz{2, 16, 0x7f, 0x80, true};

inline constexpr int float8_sign = 0x80;

[[gnu::noinline]] inline float decode_float8(const Float8Format& format, int code) {
  const int magnitude = code % float8_sign;
  const int exponent = magnitude >> format.mantissa_bits;
  const int unit = 1 << format.mantissa_bits;
  float value = std::ldexp(static_cast<float>(magnitude % unit + (exponent > 0 ? unit : 0)),
                           std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (magnitude > format.largest || (format.unsigned_zero && code == float8_sign)) {
    value = magnitude == format.overflow ? std::numeric_limits<float>::infinity() : std::nanf("");
  }
  return code >= float8_sign ? -value : value;
}

/// To the nearest, ties to even.
[[gnu::noinline]] inline int encode_float8(const Float8Format& format, float value) {
  const int sign = std::signbit(value) ? float8_sign : 0;
  if (std::isnan(value)) return format.unsigned_zero ? float8_sign : sign | 0x7f;
  if (std::isinf(value)) return sign | format.overflow;
  const int exponent = value == 0 ? 1 : std::max(std::ilogb(value) + format.bias, 1);
  const float units = std::nearbyint(std::ldexp(std::abs(value), format.mantissa_bits + format.bias - exponent));
  const int code = ((exponent - 1) << format.mantissa_bits) + static_cast<int>(units);
  if (code == 0 && format.unsigned_zero) return 0;
  return sign | (code > format.largest ? format.overflow : code);
}

template <Float8Format Format>
struct Float8 {
  std::uint8_t code = 0;

  Float8() = default;
  explicit Float8(float value) : code(static_cast<std::uint8_t>(encode_float8(Format, value))) {}
  explicit operator float() const { return decode_float8(Format, code); }
};

} // namespace graft::detail
