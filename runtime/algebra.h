// ---- Vectors, matrices and rotations ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*)

struct Vec {
  Real x, y, z;
};
struct Mat {
  Vec x, y, z;  // rows
};
struct Sym {
  Real xx, yy, zz, xy, xz, yz;
};
struct Quat {
  Vec v;
  Real w;
};

BOUGH_INLINE Vec zero() { return {0.0F, 0.0F, 0.0F}; }
BOUGH_INLINE Vec vec(const float* a) { return {a[0], a[1], a[2]}; }
Vec given(const float* a, float limit) {
  return {finite(a[0], limit), finite(a[1], limit), finite(a[2], limit)};
}
BOUGH_INLINE void set_lane(Vec& to, int lane, const Vec& from, int own = 0) {
  to.x[lane] = from.x[own];
  to.y[lane] = from.y[own];
  to.z[lane] = from.z[own];
}
BOUGH_INLINE void get_lane(const Vec& from, int lane, float* to) {
  to[0] = from.x[lane];
  to[1] = from.y[lane];
  to[2] = from.z[lane];
}
BOUGH_INLINE Vec operator+(const Vec& a, const Vec& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BOUGH_INLINE Vec operator-(const Vec& a, const Vec& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
BOUGH_INLINE Vec operator*(Real s, const Vec& a) { return {s * a.x, s * a.y, s * a.z}; }
BOUGH_INLINE Real dot(const Vec& a, const Vec& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BOUGH_INLINE Vec cross(const Vec& a, const Vec& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
BOUGH_INLINE Real norm(const Vec& a) { return root(dot(a, a) + tiny); }
// Each part, so that NaN goes too.
BOUGH_INLINE Vec boxed(const Vec& a, Real limit) {
  const Real low = 0.0F - limit;
  return {within(a.x, low, limit), within(a.y, low, limit), within(a.z, low, limit)};
}
BOUGH_INLINE Vec shortened(const Vec& a, Real limit) { return limit / at_least(norm(a), limit) * a; }

BOUGH_INLINE Vec operator*(const Mat& m, const Vec& a) { return {dot(m.x, a), dot(m.y, a), dot(m.z, a)}; }
// The transpose's product.
BOUGH_INLINE Vec operator*(const Vec& a, const Mat& m) { return a.x * m.x + a.y * m.y + a.z * m.z; }
BOUGH_INLINE Mat operator*(const Mat& a, const Mat& b) { return {a.x * b, a.y * b, a.z * b}; }
BOUGH_INLINE Mat operator+(const Mat& a, const Mat& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BOUGH_INLINE Mat rows(const float* a) { return {vec(a), vec(a + 3), vec(a + 6)}; }
BOUGH_INLINE Mat transpose(const Mat& m) {
  return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}
// With [a] b = a x b, these are [a] m and m [a].
BOUGH_INLINE Mat cross(const Vec& a, const Mat& m) {
  return {a.y * m.z - a.z * m.y, a.z * m.x - a.x * m.z, a.x * m.y - a.y * m.x};
}
BOUGH_INLINE Mat cross(const Mat& m, const Vec& a) { return {cross(m.x, a), cross(m.y, a), cross(m.z, a)}; }
BOUGH_INLINE Mat skew(const Vec& a) {
  return {{0.0F, 0.0F - a.z, a.y}, {a.z, 0.0F, 0.0F - a.x}, {0.0F - a.y, a.x, 0.0F}};
}

BOUGH_INLINE Sym sym(const float* a) { return {a[0], a[1], a[2], a[3], a[4], a[5]}; }
BOUGH_INLINE Sym sym(const Mat& m) { return {m.x.x, m.y.y, m.z.z, m.x.y, m.x.z, m.y.z}; }
BOUGH_INLINE Sym diagonal(Real s) { return {s, s, s, 0.0F, 0.0F, 0.0F}; }
BOUGH_INLINE Mat full(const Sym& a) { return {{a.xx, a.xy, a.xz}, {a.xy, a.yy, a.yz}, {a.xz, a.yz, a.zz}}; }
BOUGH_INLINE Sym operator+(const Sym& a, const Sym& b) {
  return {a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}
BOUGH_INLINE Sym operator-(const Sym& a, const Sym& b) {
  return {a.xx - b.xx, a.yy - b.yy, a.zz - b.zz, a.xy - b.xy, a.xz - b.xz, a.yz - b.yz};
}
BOUGH_INLINE Sym operator+(const Sym& a, Real s) { return {a.xx + s, a.yy + s, a.zz + s, a.xy, a.xz, a.yz}; }
BOUGH_INLINE Sym operator*(Real s, const Sym& a) {
  return {s * a.xx, s * a.yy, s * a.zz, s * a.xy, s * a.xz, s * a.yz};
}
BOUGH_INLINE Sym mapped(const Mat& m, const Sym& a) { return sym(m * full(a) * transpose(m)); }
// It is scaled first, since a twig's determinant would underflow.
BOUGH_INLINE Sym inverse(const Sym& matrix) {
  const Real scale = 1.0F / (matrix.xx + matrix.yy + matrix.zz);
  const Sym a = scale * matrix;
  const Sym cofactor{a.yy * a.zz - a.yz * a.yz, a.xx * a.zz - a.xz * a.xz, a.xx * a.yy - a.xy * a.xy,
                     a.xz * a.yz - a.xy * a.zz, a.xy * a.yz - a.xz * a.yy, a.xy * a.xz - a.xx * a.yz};
  return scale / (a.xx * cofactor.xx + a.xy * cofactor.xy + a.xz * cofactor.xz) * cofactor;
}

BOUGH_INLINE Quat operator*(const Quat& a, const Quat& b) {
  return {a.w * b.v + b.w * a.v + cross(a.v, b.v), a.w * b.w - dot(a.v, b.v)};
}
BOUGH_INLINE Vec turned(const Quat& q, const Vec& a) {
  return a + 2.0F * cross(q.v, cross(q.v, a) + q.w * a);
}
BOUGH_INLINE Vec turned_back(const Quat& q, const Vec& a) {
  return a + 2.0F * cross(q.v, cross(q.v, a) - q.w * a);
}
BOUGH_INLINE Mat matrix_of(const Quat& q) {
  const Vec d = q.v + q.v;
  const Vec w = q.w * d;
  const Sym p{d.x * q.v.x, d.y * q.v.y, d.z * q.v.z, d.x * q.v.y, d.x * q.v.z, d.y * q.v.z};
  return {{1.0F - p.yy - p.zz, p.xy - w.z, p.xz + w.y},
          {p.xy + w.z, 1.0F - p.xx - p.zz, p.yz - w.x},
          {p.xz - w.y, p.yz + w.x, 1.0F - p.xx - p.yy}};
}
// By a rotation vector of up to half a turn.
BOUGH_INLINE Quat turn_by(const Vec& angle) {
  const Real s = dot(angle, angle);
  return {
      (0.5F + s * (-1 / 48.0F + s * (1 / 3840.0F + s * (-1 / 645120.0F + s * (1 / 185794560.0F))))) * angle,
      1.0F + s * (-1 / 8.0F + s * (1 / 384.0F + s * (-1 / 46080.0F + s * (1 / 10321920.0F))))};
}
// An angular velocity times this is the rate of the rotation vector, and it takes the derivative of an energy
// by that vector to a torque.
BOUGH_INLINE Mat torque_map(const Vec& angle) {
  const Real s = dot(angle, angle);
  const Vec a = 0.5F * angle;
  const Real second = 1 / 12.0F + s * (1 / 720.0F + s * (1 / 25000.0F));
  const Vec b = second * angle;
  const Real base = 1.0F - second * s;
  return {{base + b.x * angle.x, b.x * angle.y - a.z, b.x * angle.z + a.y},
          {b.x * angle.y + a.z, base + b.y * angle.y, b.y * angle.z - a.x},
          {b.x * angle.z - a.y, b.y * angle.z + a.x, base + b.z * angle.z}};
}

// NOLINTEND(modernize-*, misc-*-in-header*)
