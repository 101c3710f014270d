#pragma once

#include <cstdint>
#include <numbers>

#include "core/portable.h"

namespace bough {

// For kernels, where std::complex neither compiles for the GPU nor vectorises.
struct Complex {
  float re = 0, im = 0;

  BOUGH_KERNEL friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  BOUGH_KERNEL friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  BOUGH_KERNEL friend Complex operator*(float s, Complex a) { return {s * a.re, s * a.im}; }
  BOUGH_KERNEL friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  BOUGH_KERNEL Complex conjugate() const { return {re, -im}; }
  BOUGH_KERNEL Complex times_minus_i() const { return {im, -re}; }
};

// base^exponent for a positive, normal base and result, to about 1e-6. Unlike std::pow it vectorises.
BOUGH_KERNEL float fast_pow(float base, float exponent) {
  // base = 2^octave m with m in [0.71, 1.41), and ln m = 2 atanh((m - 1) / (m + 1)).
  constexpr std::int32_t root_half_bits = 0x3f3504f3;
  constexpr std::int32_t one_octave = 1 << 23;
  const auto bits = __builtin_bit_cast(std::int32_t, base);
  const std::int32_t octave = (bits - root_half_bits) >> 23;
  const auto m = __builtin_bit_cast(float, bits - octave * one_octave);
  const float s = (m - 1) / (m + 1);
  const float s2 = s * s;
  const float ln_m = 2 * s * (1 + s2 * (1.0F / 3 + s2 * (1.0F / 5 + s2 * (1.0F / 7))));

  constexpr float ln2 = std::numbers::ln2_v<float>;
  const float octaves = exponent * (static_cast<float>(octave) + ln_m * (1 / ln2));
  const std::int32_t whole = static_cast<std::int32_t>(octaves + 128.5F) - 128;
  const float x = (octaves - static_cast<float>(whole)) * ln2;
  const float rest =
      1 + x * (1 + x * (1.0F / 2 + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120 + x * (1.0F / 720))))));
  return rest * __builtin_bit_cast(float, (whole + 127) * one_octave);
}

// exp(2 pi i turns) for up to half a turn either way, to about 1e-6. Unlike std::sin it vectorises.
BOUGH_KERNEL Complex fast_turn(float turns) {
  // Taylor's series for a quarter of the angle, squared twice.
  const float x = 1.5707963F * turns;
  const float x2 = x * x;
  const Complex quarter{
      1 - x2 * (1.0F / 2 - x2 * (1.0F / 24 - x2 * (1.0F / 720 - x2 * (1.0F / 40320)))),
      x * (1 - x2 * (1.0F / 6 - x2 * (1.0F / 120 - x2 * (1.0F / 5040 - x2 * (1.0F / 362880)))))};
  const Complex half = quarter * quarter;
  return half * half;
}

}  // namespace bough
