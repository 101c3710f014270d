#pragma once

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

}  // namespace bough
