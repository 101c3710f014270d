// ---- Numbers in lanes, one for each tree ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*, portability-simd-intrinsics)

#ifdef BOUGH_X86
#define BOUGH_LANES(x86, neon, plain) BOUGH_X86(x86)
using Native = decltype(BOUGH_X86(setzero_ps)());
#elif defined(BOUGH_NEON)
#define BOUGH_LANES(x86, neon, plain) neon
using Native = float32x4_t;
#else
#define BOUGH_LANES(x86, neon, plain) plain
using Native = float;
#endif
constexpr int lanes = sizeof(Native) / sizeof(float);

struct Real {
  Native v;

  Real() = default;
  BOUGH_INLINE Real(float x) : v(BOUGH_LANES(set1_ps(x), vdupq_n_f32(x), x)) {}
  BOUGH_INLINE Real(Native all, bool /*unambiguous*/) : v(all) {}
  BOUGH_INLINE float& operator[](int lane) { return reinterpret_cast<float*>(&v)[lane]; }
  BOUGH_INLINE float operator[](int lane) const { return reinterpret_cast<const float*>(&v)[lane]; }
};

#define BOUGH_BINARY(name, x86, neon, plain) \
  BOUGH_INLINE Real name(Real a, Real b) { return {BOUGH_LANES(x86(a.v, b.v), neon(a.v, b.v), plain), true}; }
BOUGH_BINARY(operator+, add_ps, vaddq_f32, (a.v + b.v))
BOUGH_BINARY(operator-, sub_ps, vsubq_f32, (a.v - b.v))
BOUGH_BINARY(operator*, mul_ps, vmulq_f32, (a.v * b.v))
BOUGH_BINARY(operator/, div_ps, vdivq_f32, (a.v / b.v))
// If the first is NaN, these give the second.
BOUGH_BINARY(at_most, min_ps, vminnmq_f32, (a.v < b.v ? a.v : b.v))
BOUGH_BINARY(at_least, max_ps, vmaxnmq_f32, (a.v > b.v ? a.v : b.v))
#undef BOUGH_BINARY

BOUGH_INLINE Real root(Real a) {
  return {BOUGH_LANES(sqrt_ps(a.v), vsqrtq_f32(a.v), __builtin_sqrtf(a.v)), true};
}
BOUGH_INLINE Real rounded(Real a) {
  return {BOUGH_LANES(cvtepi32_ps(BOUGH_X86(cvtps_epi32)(a.v)), vrndnq_f32(a.v), __builtin_rintf(a.v)), true};
}
BOUGH_INLINE Real within(Real a, Real low, Real high) { return at_most(at_least(a, low), high); }

// Of an angle in turns, to 0.2 %.
BOUGH_INLINE Real sine(Real turns) {
  const Real x = turns - rounded(turns);
  const Real s = x * x;
  return x * (0.25F - s) * (25.13F + s * (-64.1F + s * 58.2F));
}

constexpr float tiny = 1e-18F;

// NOLINTEND(modernize-*, misc-*-in-header*, portability-simd-intrinsics)
