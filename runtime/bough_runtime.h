// Bough's trees in a game: the articulated dynamics of a plant from `bough bake articulated`.
//
// The interface is C. In one C++ file (C++14 or later), define BOUGH_RUNTIME_IMPLEMENTATION before including
// this. It calls no library, throws nothing and allocates nothing. Trees step side by side in the widest
// vector lanes that the processor has: 16 with AVX-512, 8 with AVX2, and 4 with SSE2 or NEON. Define
// BOUGH_MOST_LANES for fewer.
//
// Units are SI. The world is right-handed with y up, as glTF is, and quaternions are (x, y, z, w). Values
// that are not finite count as zero. A stand belongs to one thread at a time.

#ifndef BOUGH_RUNTIME_H
#define BOUGH_RUNTIME_H

// NOLINTBEGIN(modernize-*, performance-enum-size): it is C too.
#include <stddef.h>
#include <stdint.h>

// Such as __declspec(dllexport).
#ifndef BOUGH_API
#define BOUGH_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
  BOUGH_FORMAT_VERSION = 1,
  BOUGH_MOST_BONES = 65536,
  BOUGH_MOST_DETAILS = 8,
  BOUGH_ASLEEP = 255,
  BOUGH_BYTES_PER_BONE = 60  // of each tree's state
};

typedef enum BoughStatus {
  BOUGH_OK,
  BOUGH_NOT_A_TREE,
  BOUGH_NEWER_FORMAT,
  BOUGH_CUT_SHORT,
  BOUGH_DAMAGED,
  BOUGH_MISALIGNED
} BoughStatus;

// One kind of plant. Its bones are the GLB's joints, in their order; the first is the root, which stays
// still.
typedef struct BoughModel {
  const void* data;
  int bones;
  int details;  // 0 moves every bone, and each further one a quarter as many
} BoughModel;

// Copies of a model, and their motion.
typedef struct BoughStand BoughStand;

typedef struct BoughPlacement {
  float position[3];
  float rotation[4];  // zero counts as none
  float scale;        // zero counts as 1. A larger copy sways more slowly
  float velocity[3];  // of a plant that is carried, which then feels its own wind and jolts
} BoughPlacement;

// The air's velocity is the sum of all these.
typedef struct BoughWind {
  // Bough's own: a mean at the bake's reference height, with its profile, and gusts that the mean carries
  // along.
  float velocity[3];
  float turbulence;  // their deviation over the mean speed, such as 0.2
  // The game's own, blended by the inverse square of distance. Each costs time, and the first 64 count.
  int points;
  const float (*positions)[3];
  const float (*velocities)[3];
  // Or at every bone of every tree, tree by tree: see bough_wind_point(). It may be null.
  const float (*at_bones)[3];
} BoughWind;

typedef enum BoughPushKind {
  BOUGH_FORCE,    // `vector` in N, on the tip of `bone` of `tree`
  BOUGH_SPHERE,   // at `start`. It pushes each bone aside with up to `strength` in N
  BOUGH_CAPSULE,  // likewise, from `start` to `end`
  BOUGH_BLAST  // air at `vector`, plus `strength` in m/s away from `start`. It fades to nothing at `radius`
} BoughPushKind;

// It acts for one step, so give it again for as long as it lasts. A tree that it reaches wakes, and has all
// its bones for a while. Each tree feels up to 16 spheres and capsules.
typedef struct BoughPush {
  int kind;
  int tree, bone;
  float start[3], end[3], vector[3];
  float radius, strength;
} BoughPush;

// In the plant's own frame, before its placement. Bones are not turned at rest, so a vertex at p goes to
// position + rotation (p - the bone's position at rest).
typedef struct BoughTransform {
  float rotation[4];
  float position[3];
  float bend[3];  // the load on its twigs, for the bake's shader
} BoughTransform;

// Checks the bytes of NAME.bough, which must be aligned to 4 and outlive the model and its stands.
BOUGH_API BoughStatus bough_load(BoughModel* model, const void* data, size_t bytes);
BOUGH_API const char* bough_status_text(BoughStatus status);

// The memory for a stand, which the caller owns and may align as it likes. Zero if it cannot be had.
BOUGH_API size_t bough_stand_bytes(const BoughModel* model, int trees);
// All its trees stand at the origin, at rest. Null if the memory is too small.
BOUGH_API BoughStand* bough_stand_init(void* memory, size_t bytes, const BoughModel* model, int trees);

// How many trees with neighbouring numbers step as one.
BOUGH_API int bough_lanes(BoughStand* handle);

// A tree keeps its bend and its motion, however far it is moved.
BOUGH_API void bough_place(BoughStand* handle, int tree, const BoughPlacement* placement);
// Bones that a detail drops ease into their steady bend, and a tree that is BOUGH_ASLEEP slows to a halt. It
// keeps finer bones while the wind would bend the dropped ones far. Trees that share lanes get the finest
// that any needs, so give neighbours neighbouring numbers.
BOUGH_API void bough_set_detail(BoughStand* handle, int tree, int detail);

// Goes on by dt, or after a hitch by 0.1 s. `wind` and `pushes` may be null.
BOUGH_API void bough_step(BoughStand* handle, float dt, const BoughWind* wind, const BoughPush* pushes,
                          int count);
// Bends the trees as this wind would hold them, at the cost of a hundred steps.
BOUGH_API void bough_settle(BoughStand* handle, const BoughWind* wind);
// Writes the bones of `count` trees, tree by tree.
BOUGH_API void bough_pose(BoughStand* handle, int first, int count, BoughTransform* transforms);

// Where a bone feels the wind, at rest in the plant's frame. It moves with the bone, as a vertex does.
BOUGH_API void bough_wind_point(const BoughModel* model, int bone, float point[3]);
// The bone whose tip is now nearest to a point of the world.
BOUGH_API int bough_nearest_bone(BoughStand* handle, int tree, const float point[3]);

#ifdef __cplusplus
}

// NAME.bough is a Header, each Bone, and for each detail a Body for each bone that it moves. All are
// little-endian words, in the plant's frame at rest. A symmetric matrix is xx, yy, zz, xy, xz, yz.
namespace bough_runtime {

constexpr uint32_t magic = 0x48474F42;  // "BOGH"

struct Header {
  uint32_t magic, version, bytes;
  uint32_t checksum;  // of all the words after it
  int32_t bones, details;
  float gravity;               // m/s^2
  float inverse_square_speed;  // s^2/m^2, of that at which leaves begin to fold
  float folding[5];            // their drag coefficient's factor, in powers of (1 + u^2 / that)^(-1/4)
  float settling_step;         // s
  float reach;                 // m from the origin, which no bone passes
};

// Bones are in depth-first order.
struct Bone {
  int32_t depth;              // 0 for the root alone
  int32_t details;            // how many of them move it; no more than move its parent
  float pivot[3], offset[3];  // m, from the origin and from its parent's pivot
  float stiffness[6];         // N m/rad
  float carried_lever[3];     // kg m: the first moment of its mass and of all beyond it
  // The spring is multiplied by 1 + dashpot s + weight (s time / (1 + s time))^2, which damps all modes
  // alike.
  float dashpot, weight, time;
  float tip[3], radius;  // m: a capsule from its pivot
  float exposure;        // the mean wind at it, over that at the reference height
  // Its bend is r u - stirring v - inertia a, where r = |u| (wood + leaves folding), and it lags by lag r.
  float bend_wood, bend_leaves, bend_stirring, bend_inertia, bend_lag;
  // Its pivot moves with its parent's twigs: by this matrix's rows times that one's bend, swung round the
  // arm.
  float flex[9], flex_arm[3];
  float steady[9];  // rad for each unit of bend, by rows: the joint's turn once it is dropped
};

// A bone with the dropped ones that it carries. Vectors and moments are from its pivot.
struct Body {
  float mass, first_moment[3], inertia[6];
  float weight_lever[3];  // kg m, with its children's mass at their pivots
  float drag_centre[3];
  float wood[6];                     // kg/m: the sum of drag factors, each across its own axis
  float leaves, stirring;            // kg/m and kg/s
  float spread[6], pivot_spread[6];  // m^2: of the drag, as an inertia about its centre and about the pivot
};

// FNV-1a.
inline uint32_t checksum_of(const void* data, size_t size) {
  const auto* bytes = static_cast<const unsigned char*>(data);
  uint32_t sum = 2166136261U;
  for (size_t n = offsetof(Header, bones); n < size; ++n) sum = (sum ^ bytes[n]) * 16777619U;
  return sum;
}

}  // namespace bough_runtime
#endif
// NOLINTEND(modernize-*, performance-enum-size)
#endif

#if defined(BOUGH_RUNTIME_IMPLEMENTATION) && !defined(BOUGH_RUNTIME_IMPLEMENTED)
#define BOUGH_RUNTIME_IMPLEMENTED
// NOLINTBEGIN(modernize-*, misc-*-in-header*, misc-header-include-cycle): one C++14 file has it.

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define BOUGH_X86_64
#include <immintrin.h>
#elif defined(__aarch64__) || defined(_M_ARM64)
#define BOUGH_NEON
#include <arm_neon.h>
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define BOUGH_INLINE __forceinline
#define BOUGH_TARGET(names)
#define BOUGH_END_TARGET
#else
#define BOUGH_INLINE inline __attribute__((always_inline))
#define BOUGH_PRAGMA(words) _Pragma(#words)
#ifdef __clang__
#define BOUGH_TARGET(names) \
  BOUGH_PRAGMA(clang attribute push(__attribute__((target(names))), apply_to = function))
#define BOUGH_END_TARGET BOUGH_PRAGMA(clang attribute pop)
#else
#define BOUGH_TARGET(names) BOUGH_PRAGMA(GCC push_options) BOUGH_PRAGMA(GCC target(names))
#define BOUGH_END_TARGET BOUGH_PRAGMA(GCC pop_options)
#endif
#endif

#ifndef BOUGH_MOST_LANES
#define BOUGH_MOST_LANES 16
#endif

namespace bough_runtime {
namespace {

constexpr size_t alignment = 256;  // bytes, which also hold a stand's own members

// By its bits, which no fast-math flag can assume away.
float finite(float value, float limit) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  if ((bytes[3] & 0x7FU) == 0x7FU && (bytes[2] & 0x80U) != 0) return 0;
  return value < -limit ? -limit : value > limit ? limit : value;
}

const Bone* bones_of(const Header& header) { return reinterpret_cast<const Bone*>(&header + 1); }

size_t bodies_before(const Header& header, int detail) {
  size_t count = 0;
  for (int n = 0; n < header.bones; ++n) {
    const int own = bones_of(header)[n].details;
    count += static_cast<size_t>(own < detail ? own : detail);
  }
  return count;
}

const Body* bodies_of(const Header& header, int detail) {
  return reinterpret_cast<const Body*>(bones_of(header) + header.bones) + bodies_before(header, detail);
}

// ---- Checking the data ----

bool are_modest(const void* floats, size_t bytes) {
  const auto* values = static_cast<const float*>(floats);
  for (size_t n = 0; n < bytes / sizeof(float); ++n) {
    const auto* own = reinterpret_cast<const unsigned char*>(values + n);
    if ((own[3] & 0x7FU) >= 0x60U) return false;  // 2^65 or more, infinite or NaN
  }
  return true;
}

bool are_bones_sound(const Header& header) {
  const Bone* bones = bones_of(header);
  int deepest[BOUGH_MOST_DETAILS] = {};  // on the path to the last bone, among those that each detail moves
  if (bones[0].depth != 0 || bones[0].details != header.details) return false;
  for (int n = 0; n < header.bones; ++n) {
    const Bone& bone = bones[n];
    if (!are_modest(bone.pivot, sizeof(Bone) - offsetof(Bone, pivot)) || !(bone.time > 0)) return false;
    if (n == 0) continue;
    if (bone.depth < 1 || bone.details < 1 || bone.details > header.details) return false;
    for (int detail = 0; detail < header.details; ++detail) {
      if (detail < bone.details && deepest[detail] < bone.depth - 1) return false;
      if (detail < bone.details || deepest[detail] >= bone.depth)
        deepest[detail] = bone.depth - (detail < bone.details ? 0 : 1);
    }
  }
  return true;
}

bool is_sound(const Header& header) {
  if (header.bones < 1 || header.bones > BOUGH_MOST_BONES || header.details < 1 ||
      header.details > BOUGH_MOST_DETAILS)
    return false;
  const size_t bones_end = sizeof(Header) + static_cast<size_t>(header.bones) * sizeof(Bone);
  return header.bytes >= bones_end && checksum_of(&header, header.bytes) == header.checksum &&
         are_modest(&header.gravity, sizeof(Header) - offsetof(Header, gravity)) && are_bones_sound(header) &&
         header.bytes == bones_end + bodies_before(header, header.details) * sizeof(Body) &&
         are_modest(bodies_of(header, 0), header.bytes - bones_end);
}

// ---- The step, once for each width of vector ----

// A stand starts with a pointer to one of these.
struct Entries {
  int lanes;
  uint64_t (*bytes_for)(const Header&, int);
  void (*init)(BoughStand*, const Header&, int);
  decltype(&bough_place) place;
  decltype(&bough_set_detail) set_detail;
  decltype(&bough_step) step;
  decltype(&bough_settle) settle;
  decltype(&bough_pose) pose;
  decltype(&bough_nearest_bone) nearest_bone;
};

const Entries& entries_of(BoughStand* handle) { return **reinterpret_cast<const Entries**>(handle); }

// This file includes its own last part, which is why it must keep its name.
#define BOUGH_RUNTIME_IN_LANES
#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns of its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
namespace narrow {
#ifdef BOUGH_X86_64
#define BOUGH_X86(name) _mm_##name
#endif
#include "bough_runtime.h"
}  // namespace narrow

#ifdef BOUGH_X86_64
BOUGH_TARGET("avx2,fma")
namespace avx2 {
#define BOUGH_X86(name) _mm256_##name
#include "bough_runtime.h"
}  // namespace avx2
BOUGH_END_TARGET

BOUGH_TARGET("avx512f,avx2,fma")
namespace avx512 {
#define BOUGH_X86(name) _mm512_##name
#include "bough_runtime.h"
}  // namespace avx512
BOUGH_END_TARGET

// What both the processor and the system support.
int widest_lanes() {
  int first[4];
  int seventh[4];
  unsigned saved = 0;  // the kinds of register that the system saves
  const auto has = [](int flags, unsigned wanted) {
    return (static_cast<unsigned>(flags) & wanted) == wanted;
  };
  constexpr unsigned fma_xsave_avx = 0x18001000;
#if defined(_MSC_VER) && !defined(__clang__)
  __cpuidex(first, 1, 0);
  __cpuidex(seventh, 7, 0);
  if (has(first[2], fma_xsave_avx)) saved = static_cast<unsigned>(_xgetbv(0));
#else
  __asm__("cpuid" : "=a"(first[0]), "=b"(first[1]), "=c"(first[2]), "=d"(first[3]) : "a"(1), "c"(0));
  __asm__("cpuid" : "=a"(seventh[0]), "=b"(seventh[1]), "=c"(seventh[2]), "=d"(seventh[3]) : "a"(7), "c"(0));
  if (has(first[2], fma_xsave_avx)) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
#endif
  if ((saved & 0x6U) != 0x6U || !has(seventh[1], 0x20U)) return 4;
  return (saved & 0xE0U) == 0xE0U && has(seventh[1], 0x10000U) ? 16 : 8;
}
#endif
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
#undef BOUGH_RUNTIME_IN_LANES

// No wider than the trees can fill.
const Entries& entries_for(int trees) {
#ifdef BOUGH_X86_64
  const int widest = trees > 4 ? widest_lanes() : 4;
  if (trees > 8 && widest >= 16 && BOUGH_MOST_LANES >= 16) return avx512::entries;
  if (widest >= 8 && BOUGH_MOST_LANES >= 8) return avx2::entries;
#endif
  static_cast<void>(trees);
  return narrow::entries;
}

}  // namespace
}  // namespace bough_runtime

BoughStatus bough_load(BoughModel* model, const void* data, size_t bytes) {
  using namespace bough_runtime;
  *model = {};
  if (reinterpret_cast<uintptr_t>(data) % alignof(Header) != 0) return BOUGH_MISALIGNED;
  const auto* header = static_cast<const Header*>(data);
  if (data == nullptr || bytes < sizeof header->magic || *static_cast<const uint32_t*>(data) != magic)
    return BOUGH_NOT_A_TREE;
  if (bytes < sizeof(Header)) return BOUGH_CUT_SHORT;
  if (header->version > BOUGH_FORMAT_VERSION) return BOUGH_NEWER_FORMAT;
  if (bytes < header->bytes) return BOUGH_CUT_SHORT;
  if (header->version < 1 || !is_sound(*header)) return BOUGH_DAMAGED;
  *model = {data, header->bones, header->details};
  return BOUGH_OK;
}

const char* bough_status_text(BoughStatus status) {
  switch (status) {
    case BOUGH_OK:
      return "it is sound";
    case BOUGH_NOT_A_TREE:
      return "it is not the data of an articulated bake";
    case BOUGH_NEWER_FORMAT:
      return "it is of a newer format; use the bough_runtime.h that was baked with it";
    case BOUGH_CUT_SHORT:
      return "it is cut short";
    case BOUGH_MISALIGNED:
      return "its address is not a multiple of 4";
    default:
      return "it is damaged";
  }
}

size_t bough_stand_bytes(const BoughModel* model, int trees) {
  using namespace bough_runtime;
  if (model == nullptr || model->data == nullptr || trees < 1) return 0;
  const uint64_t bytes =
      entries_for(trees).bytes_for(*static_cast<const Header*>(model->data), trees) + alignment;
  return bytes > SIZE_MAX / 2 ? 0 : static_cast<size_t>(bytes);
}

BoughStand* bough_stand_init(void* memory, size_t bytes, const BoughModel* model, int trees) {
  using namespace bough_runtime;
  const size_t needed = bough_stand_bytes(model, trees);
  if (memory == nullptr || needed == 0 || bytes < needed) return nullptr;
  const size_t skipped = (alignment - reinterpret_cast<uintptr_t>(memory) % alignment) % alignment;
  auto* handle = reinterpret_cast<BoughStand*>(static_cast<unsigned char*>(memory) + skipped);
  const Entries& entries = entries_for(trees);
  entries.init(handle, *static_cast<const Header*>(model->data), trees);
  *reinterpret_cast<const Entries**>(handle) = &entries;
  return handle;
}

int bough_lanes(BoughStand* handle) {
  return handle != nullptr ? bough_runtime::entries_of(handle).lanes : 0;
}

void bough_place(BoughStand* handle, int tree, const BoughPlacement* placement) {
  if (handle != nullptr) bough_runtime::entries_of(handle).place(handle, tree, placement);
}

void bough_set_detail(BoughStand* handle, int tree, int detail) {
  if (handle != nullptr) bough_runtime::entries_of(handle).set_detail(handle, tree, detail);
}

void bough_step(BoughStand* handle, float dt, const BoughWind* wind, const BoughPush* pushes, int count) {
  if (handle != nullptr) bough_runtime::entries_of(handle).step(handle, dt, wind, pushes, count);
}

void bough_settle(BoughStand* handle, const BoughWind* wind) {
  if (handle != nullptr) bough_runtime::entries_of(handle).settle(handle, wind);
}

void bough_pose(BoughStand* handle, int first, int count, BoughTransform* transforms) {
  if (handle != nullptr) bough_runtime::entries_of(handle).pose(handle, first, count, transforms);
}

int bough_nearest_bone(BoughStand* handle, int tree, const float point[3]) {
  return handle != nullptr ? bough_runtime::entries_of(handle).nearest_bone(handle, tree, point) : 0;
}

void bough_wind_point(const BoughModel* model, int bone, float point[3]) {
  using namespace bough_runtime;
  if (model == nullptr || bone < 0 || bone >= model->bones) return;
  const Header& header = *static_cast<const Header*>(model->data);
  const auto* finest = reinterpret_cast<const Body*>(bones_of(header) + header.bones);
  for (int axis = 0; axis < 3; ++axis)
    point[axis] = bones_of(header)[bone].pivot[axis] + finest[bone].drag_centre[axis];
}

// NOLINTEND(modernize-*, misc-*-in-header*, misc-header-include-cycle)

#elif defined(BOUGH_RUNTIME_IN_LANES)
// NOLINTBEGIN(modernize-*, misc-definitions-in-headers, portability-simd-intrinsics): likewise.

// ---- Numbers in lanes, one for each tree ----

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

// ---- Vectors, matrices and rotations ----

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
BOUGH_INLINE Real size_of_both(const Vec& a, const Vec& b) { return root(dot(a, a) * dot(b, b)); }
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

// ---- A stand's memory ----

// All that a bone keeps from step to step.
struct Joint {
  Vec angle, rate;            // rad and rad/s, in its parent's frame
  Vec first_arm, second_arm;  // rad, of the damping: one relaxes toward the angle, and one toward the rest
  Vec bend;
};
static_assert(sizeof(Joint) == size_t{lanes} * BOUGH_BYTES_PER_BONE, "The interface says so.");

// The trees in one set of lanes.
struct Batch {
  Vec position, velocity, last_velocity;
  Quat rotation;
  Real scale;
  Real pace;            // of its clock, which falls to zero as it goes to sleep
  Real unrest;          // from 0 in a sway to 1 in a whip or a collision
  int detail[lanes];    // that each asks for
  float roused[lanes];  // s for which each is still to have all its bones
  Real load;            // the square of the greatest bend of late
  int last_detail;
  float easing;  // s by which the twigs lag, just after a change of detail
};

struct Twist {
  Vec angular, linear;
};
BOUGH_INLINE Vec velocity_at(const Twist& twist, const Vec& lever) {
  return twist.linear + cross(twist.angular, lever);
}

// How a bone and all beyond it answer a change of twist at its pivot, with no help from its joint:
//   [inertia     coupling] [angular]   [angular_impulse]
//   [coupling^T  mass    ] [linear ] = [impulse        ]
struct Articulated {
  Sym inertia;
  Mat coupling;
  Sym mass;
  Vec angular_impulse, impulse;
};

// A bone on the path from the root to the one in hand.
struct Node {
  Quat turn;
  Mat rotation;
  Vec position;
  Twist twist;
  Articulated body;
  Vec force;     // N, of the air on it and all beyond it
  Real push;     // N, the sum of the sizes of the pushes on those
  Real grip;     // N m: those times their levers
  Vec excess;    // N, of pulls that it cannot bear
  Real tension;  // N m: how stiffly the air and its weight can hold it
  Vec spring_impulse;
  Sym resistance;  // of the spring, to a change of the joint's rate
  int bone;
};

// In its tree's frame.
struct Air {
  Vec place, velocity;
  Vec pull;  // N on its tip, if the batch has any
};

// What one pass of a step leaves for the next.
struct Response {
  Quat turn;
  Vec lever;  // m, from its parent's pivot
  // The change of the joint's rate, less these matrices times the change of twist that its parent brings.
  Vec unforced;
  Mat per_angular, per_linear;
  Vec bend;
  Real bend_lag;
};

// A sphere, a capsule or a blast, in each tree's frame.
struct LocalPush {
  Vec start, span, vector;
  Real radius, strength;
};
constexpr int most_pushes = 16;  // that touch one tree

// What acts on a batch's bones besides the air.
struct Pushes {
  int colliders = 0;
  bool has_pulls = false;
};

constexpr int most_points = 64;  // of the wind

int batches_for(int trees) { return trees / lanes + (trees % lanes > 0 ? 1 : 0); }

// The offsets of its parts. Only batches and joints are state; the rest is scratch, which all its trees
// share.
struct Layout {
  uint64_t pushes, path, air, responses, batches, joints, end = alignment;

  Layout(const Header& header, int trees) {
    int depth = 0;
    for (int n = 0; n < header.bones; ++n)
      depth = bones_of(header)[n].depth > depth ? bones_of(header)[n].depth : depth;
    const auto bones = static_cast<uint64_t>(header.bones);
    const auto count = static_cast<uint64_t>(batches_for(trees));
    pushes = take(most_pushes * sizeof(LocalPush));
    path = take((static_cast<uint64_t>(depth) + 1) * sizeof(Node));
    air = take(bones * sizeof(Air));
    responses = take(bones * sizeof(Response));
    batches = take(count * sizeof(Batch));
    joints = take(count * bones * sizeof(Joint));
  }

  uint64_t take(uint64_t bytes) { return (end += bytes) - bytes; }
};

struct Stand {
  const Entries* entries;
  const Header* header;
  int trees;
  double drift[3], travel;  // m that the mean wind has carried the gusts, and along its path
  Layout layout;
  float softness[BOUGH_MOST_DETAILS];  // rad for each unit of bend, by which a detail's dropped bones turn
};
static_assert(sizeof(Stand) <= alignment, "The other parts follow it.");

Stand* opened(BoughStand* stand) { return reinterpret_cast<Stand*>(stand); }

// One batch of a stand, with the scratch.
struct Trees {
  const Header& header;
  const Bone* bones;
  int first, count;  // among the stand's
  Batch& batch;
  Joint* joints;
  LocalPush* pushes;
  Node* path;
  Air* air;
  Response* responses;
};

template <class Part>
Part* part_at(Stand& stand, uint64_t offset) {
  return reinterpret_cast<Part*>(reinterpret_cast<unsigned char*>(&stand) + offset);
}

Trees trees_at(Stand& stand, int batch) {
  const Layout& layout = stand.layout;
  const int left = stand.trees - batch * lanes;
  return {*stand.header,
          bones_of(*stand.header),
          batch * lanes,
          left < lanes ? left : lanes,
          part_at<Batch>(stand, layout.batches)[batch],
          part_at<Joint>(stand, layout.joints) + static_cast<ptrdiff_t>(batch) * stand.header->bones,
          part_at<LocalPush>(stand, layout.pushes),
          part_at<Node>(stand, layout.path),
          part_at<Air>(stand, layout.air),
          part_at<Response>(stand, layout.responses)};
}

constexpr float farthest = 1e9F;  // m
constexpr float fastest = 300;    // m/s

Vec into_trees(const Batch& batch, const float* point) {
  return 1.0F / batch.scale * turned_back(batch.rotation, given(point, farthest) - batch.position);
}

// Calls body(bone, its turn, its position) for those that a detail moves.
template <class Do>
BOUGH_INLINE void for_poses(const Trees& trees, int detail, const Do& body) {
  trees.path[0].turn = {zero(), 1.0F};
  trees.path[0].position = zero();
  for (int n = 0; n < trees.header.bones; ++n) {
    if (trees.bones[n].details <= detail) continue;
    Node& node = trees.path[trees.bones[n].depth];
    node.bone = n;
    if (n > 0) {
      const Node& parent = (&node)[-1];
      const Bone& bone = trees.bones[n];
      const Vec straight = rows(bone.flex) * trees.joints[parent.bone].bend;
      const Vec arm = vec(bone.flex_arm);
      const Real square_arm = dot(arm, arm) + 1e-12F;
      const Vec flexed = root(square_arm / (square_arm + dot(straight, straight))) * (arm + straight) - arm;
      node.position = parent.position + turned(parent.turn, vec(bone.offset) + flexed);
      node.turn = parent.turn * turn_by(trees.joints[n].angle);
    }
    body(n, node.turn, node.position);
  }
}

// ---- The wind ----

// Plane waves of velocity, from 200 m long down to 1.5 m, with von Karman's spectrum for a scale of 30 m.
class Gusts {
 public:
  Gusts(const Stand& stand, const Batch& batch, Real deviation) {
    float waves = 1 / 200.0F;  // in a metre
    Real sum = 0.0F;
    for (int n = 0; n < count; ++n, waves *= 1.386F) {
      // Directions are spread by irrational steps.
      const auto spread = [n](float step, float shift) { return sine(static_cast<float>(n) * step + shift); };
      const Vec along = unit({spread(0.382F, 0.25F), 0.6F * spread(0.755F, 0.1F), spread(0.382F, 0)});
      const Vec across = unit(cross(along, Vec{0.6F * spread(0.57F, 0), spread(0.57F, 0.25F), 0.3F}));
      const Real scaled = 30 * waves * 8.4F;
      Real cube_root = root(root(1.0F + scaled * scaled));
      for (int pass = 0; pass < 4; ++pass) cube_root = root(root((1.0F + scaled * scaled) * cube_root));
      const Real power = scaled * root(cube_root) / (1.0F + scaled * scaled);
      sum = sum + power;
      amplitudes_[n] = root(power) * turned_back(batch.rotation, across);
      numbers_[n] = waves * batch.scale * turned_back(batch.rotation, along);
      for (int lane = 0; lane < lanes; ++lane) {
        // In doubles, so that they stay smooth for ever. Each also runs on by itself, as eddies turn over.
        const double turns = 0.618 * n + waves * (along.x[0] * (batch.position.x[lane] - stand.drift[0]) +
                                                  along.y[0] * (batch.position.y[lane] - stand.drift[1]) +
                                                  along.z[0] * (batch.position.z[lane] - stand.drift[2]) +
                                                  (n % 2 == 0 ? 0.2 : -0.2) * stand.travel);
        phases_[n][lane] = static_cast<float>(turns - static_cast<double>(static_cast<int64_t>(turns)));
      }
    }
    // A wave's mean square is half its amplitude's, and about a third of that is along the wind.
    for (Vec& amplitude : amplitudes_) amplitude = deviation * root(6.0F / sum) * amplitude;
  }

  BOUGH_INLINE Vec at(const Vec& point) const {
    Vec sum = zero();
    for (int n = 0; n < count; ++n) sum = sum + sine(phases_[n] + dot(numbers_[n], point)) * amplitudes_[n];
    return sum;
  }

 private:
  static constexpr int count = 16;
  static Vec unit(const Vec& a) { return 1.0F / norm(a) * a; }

  Vec numbers_[count], amplitudes_[count];
  Real phases_[count];
};

// Calls body(bone, its Air) for the bones that a detail moves.
template <class Do>
BOUGH_INLINE void for_wind_points(const Trees& trees, int detail, const Do& body) {
  for (int n = 0; n < trees.header.bones; ++n) {
    if (trees.bones[n].details > detail) body(n, trees.air[n]);
  }
}

void add_games_points(const Trees& trees, int detail, const BoughWind& wind) {
  Vec places[most_points];
  Vec velocities[most_points];
  const int count = wind.points < most_points ? wind.points : most_points;
  for (int n = 0; n < count; ++n) {
    places[n] = into_trees(trees.batch, wind.positions[n]);
    velocities[n] = turned_back(trees.batch.rotation, given(wind.velocities[n], fastest));
  }
  for_wind_points(trees, detail, [&](int /*bone*/, Air& air) {
    Vec sum = zero();
    Real weights = 0.0F;
    for (int n = 0; n < count; ++n) {
      const Vec apart = air.place - places[n];
      const Real weight = 1.0F / (dot(apart, apart) + 1e-4F);
      sum = sum + weight * velocities[n];
      weights = weights + weight;
    }
    air.velocity = air.velocity + 1.0F / weights * sum;
  });
}

void add_games_bones(const Trees& trees, int detail, const BoughWind& wind) {
  const ptrdiff_t bones = trees.header.bones;
  for_wind_points(trees, detail, [&](int n, Air& air) {
    Vec own = zero();
    for (int lane = 0; lane < trees.count; ++lane) {
      const float* told = wind.at_bones[(trees.first + lane) * bones + n];
      own.x[lane] = finite(told[0], fastest);
      own.y[lane] = finite(told[1], fastest);
      own.z[lane] = finite(told[2], fastest);
    }
    air.velocity = air.velocity + turned_back(trees.batch.rotation, own);
  });
}

void add_blast(const Trees& trees, int detail, const LocalPush& blast) {
  for_wind_points(trees, detail, [&](int /*bone*/, Air& air) {
    const Vec away = air.place - blast.start;
    const Real inside = at_least(1.0F - dot(away, away) / (blast.radius * blast.radius), 0.0F);
    air.velocity =
        air.velocity + inside * inside * (blast.vector + blast.strength / (norm(away) + 1e-3F) * away);
  });
}

void find_air(const Stand& stand, const Trees& trees, int detail, const BoughWind& wind) {
  const Vec mean = turned_back(trees.batch.rotation, given(wind.velocity, fastest));
  const Vec carried = turned_back(trees.batch.rotation, trees.batch.velocity);
  const Body* body = bodies_of(trees.header, detail);
  for_poses(trees, detail, [&](int n, const Quat& turn, const Vec& position) {
    trees.air[n].place = position + turned(turn, vec((body++)->drag_centre));
    trees.air[n].velocity = trees.bones[n].exposure * mean - carried;
  });
  if (finite(wind.turbulence, 1) > 0) {
    const Gusts gusts(stand, trees.batch, finite(wind.turbulence, 1) * norm(mean));
    for_wind_points(trees, detail,
                    [&](int /*bone*/, Air& air) { air.velocity = air.velocity + gusts.at(air.place); });
  }
  if (wind.points > 0 && wind.positions != nullptr && wind.velocities != nullptr)
    add_games_points(trees, detail, wind);
  if (wind.at_bones != nullptr) add_games_bones(trees, detail, wind);
}

// ---- Pushes ----

// From 0 to 1 along a span, the nearest to an offset from its start.
BOUGH_INLINE Real share_along(const Vec& span, const Vec& offset) {
  return within(dot(offset, span) / (dot(span, span) + tiny), 0.0F, 1.0F);
}

constexpr float strongest = 1e7F;  // N

LocalPush localised(const Batch& batch, const BoughPush& push) {
  const Vec start = into_trees(batch, push.start);
  const bool is_blast = push.kind == BOUGH_BLAST;
  // A force goes as the square of the scale.
  return {start, push.kind == BOUGH_CAPSULE ? into_trees(batch, push.end) - start : zero(),
          turned_back(batch.rotation, given(push.vector, fastest)),
          at_least(finite(push.radius, 1e6F), 1e-3F) / batch.scale,
          is_blast ? Real(finite(push.strength, fastest))
                   : finite(push.strength, strongest) / (batch.scale * batch.scale)};
}

// Calls body(push, the lane of a tree that it reaches).
template <class Do>
void for_pushes(const Trees& trees, const BoughPush* pushes, int count, const Do& body) {
  for (int n = 0; n < count; ++n) {
    const BoughPush& push = pushes[n];
    if (push.kind == BOUGH_FORCE && push.tree >= trees.first && push.tree - trees.first < trees.count &&
        push.bone > 0 && push.bone < trees.header.bones)
      body(push, push.tree - trees.first);
    if (push.kind <= BOUGH_FORCE || push.kind > BOUGH_BLAST) continue;
    const LocalPush local = localised(trees.batch, push);
    const Vec nearest = local.start + share_along(local.span, zero() - local.start) * local.span;
    const Real gap = norm(nearest) - local.radius - trees.header.reach;
    for (int lane = 0; lane < trees.count; ++lane) {
      if (gap[lane] < 0) body(push, lane);
    }
  }
}

// Each lane has colliders of its own. Blasts go into the air. All bones must be moving.
Pushes take_pushes(const Trees& trees, const BoughPush* pushes, int count) {
  Pushes taken;
  int colliders[lanes] = {};
  const BoughPush* last_blast = nullptr;
  for_pushes(trees, pushes, count, [&](const BoughPush& push, int lane) {
    const Batch& batch = trees.batch;
    if (push.kind == BOUGH_FORCE) {
      for (int n = 0; !taken.has_pulls && n < trees.header.bones; ++n) trees.air[n].pull = zero();
      taken.has_pulls = true;
      Real only = 0.0F;
      only[lane] = 1;
      Vec& pull = trees.air[push.bone].pull;
      pull = pull +
             only / (batch.scale * batch.scale) * turned_back(batch.rotation, given(push.vector, strongest));
    } else if (push.kind == BOUGH_BLAST) {
      if (last_blast != &push) add_blast(trees, 0, localised(batch, push));
      last_blast = &push;
    } else if (colliders[lane] < most_pushes) {
      if (colliders[lane] == taken.colliders)
        trees.pushes[taken.colliders++] = {zero(), zero(), zero(), 1.0F, 0.0F};
      const LocalPush own = localised(batch, push);
      LocalPush& slot = trees.pushes[colliders[lane]++];
      set_lane(slot.start, lane, own.start, lane);
      set_lane(slot.span, lane, own.span, lane);
      slot.radius[lane] = own.radius[lane];
      slot.strength[lane] = own.strength[lane];
    }
  });
  return taken;
}

// ---- The step ----

// One step of the theta method, in each tree's own frame and time: a tree s times as large moves as its model
// would if time ran 1 / s as fast under s times the gravity. It is an implicit Euler step of b = theta h,
// linearised about the prediction that the joints keep their rates, and then carried on to h. The
// articulated-body algorithm solves it: each bone is predicted on the way out and eliminated on the way back,
// and a second pass corrects them all. Coriolis and centrifugal forces are left out, since they go as the
// square of the sway.
class Step {
 public:
  Step(const Trees& trees, int detail, Pushes pushes, Real h, Real theta, const Vec& jolt)
      : trees_(trees),
        detail_(detail),
        pushes_(pushes),
        h_(h),
        b_(theta * h),
        per_theta_(1.0F / theta),
        gravity_(turned_back(trees.batch.rotation, {0.0F, -trees.header.gravity * trees.batch.scale, 0.0F})),
        jolt_(theta * jolt) {}

  // Returns how violent it was: 1 or more for a whip or a collision.
  Real take() {
    Node* const path = trees_.path;
    path[0].bone = 0;
    path[0].turn = {zero(), 1.0F};
    path[0].rotation = full(diagonal(1.0F));
    path[0].position = zero();
    path[0].twist = {zero(), zero()};
    const Body* body = bodies_of(trees_.header, detail_);
    feel_air(0, *body++, path[0]);
    int top = 0;
    for (int n = 1; n <= trees_.header.bones; ++n) {
      const bool is_last = n == trees_.header.bones;
      if (!is_last && trees_.bones[n].details <= detail_) continue;
      for (const int depth = is_last ? 1 : trees_.bones[n].depth; top >= depth; --top)
        eliminate(path[top], path[top - 1]);
      if (is_last) break;
      ++top;
      predict(n, path[top - 1], path[top]);
      feel_air(n, *body++, path[top]);
      for (int push = 0; push < pushes_.colliders; ++push) collide(trees_.pushes[push], n, path[top]);
      if (pushes_.has_pulls)
        pull(trees_.air[n].pull, path[top].rotation * vec(trees_.bones[n].tip), path[top]);
    }
    correct();
    return violence_;
  }

 private:
  static constexpr float widest_turn = 2.4F;    // rad, of a joint
  static constexpr float widest_sweep = 0.6F;   // rad in a step
  static constexpr float violent_sweep = 0.1F;  // likewise

  bool is_pushed() const { return pushes_.colliders > 0 || pushes_.has_pulls; }

  BOUGH_INLINE void predict(int n, const Node& parent, Node& node) const {
    const Bone& bone = trees_.bones[n];
    const Joint& joint = trees_.joints[n];
    const Vec drift = joint.rate - 0.5F * cross(joint.angle, joint.rate);
    const Vec angle = joint.angle + b_ * drift;
    const Vec lever = parent.rotation * vec(bone.offset);
    node.bone = n;
    node.turn = trees_.responses[n].turn = parent.turn * turn_by(angle);
    node.rotation = matrix_of(node.turn);
    node.position = parent.position + lever;
    node.twist = {parent.twist.angular + parent.rotation * joint.rate, velocity_at(parent.twist, lever)};
    trees_.responses[n].lever = lever;

    const Real lag = bone.time / (bone.time + b_);
    const Vec stretch = lag * (lag * (angle - joint.first_arm) - joint.second_arm);
    const Sym stiffness = sym(bone.stiffness);
    // The shape at rest has sagged already, and this holds it there.
    const Vec holding = cross(gravity_, vec(bone.carried_lever));
    const Mat map = parent.rotation * torque_map(angle);
    const Vec torque =
        map * (holding - full(stiffness) * (angle + bone.dashpot * drift + bone.weight * stretch)) - holding;
    node.spring_impulse = b_ * torque;
    // A torque turns with its joint, which couples bend to twist about as stiffly as it is large.
    node.resistance = b_ * (bone.dashpot + b_ * (1.0F + bone.weight * lag * lag)) * mapped(map, stiffness) +
                      b_ * b_ * norm(torque);
  }

  // Sets the node's body to the bone's own mass, weight and drag. The drag's slope acts as more mass.
  BOUGH_INLINE void feel_air(int n, const Body& body, Node& node) const {
    const Header& header = trees_.header;
    const Bone& bone = trees_.bones[n];
    const Mat& rotation = node.rotation;
    const Vec centre = vec(body.drag_centre);
    const Vec spin = node.twist.angular * rotation;
    const Vec velocity = node.twist.linear * rotation + cross(spin, centre);
    const Vec wind = trees_.air[n].velocity * rotation - velocity;
    const Real square_speed = dot(wind, wind) + tiny;
    const Real speed = root(square_speed);
    const Real r = 1.0F / root(root(1.0F + header.inverse_square_speed * square_speed));
    const float* f = header.folding;
    const Real folded = speed * at_least(f[0] + r * (f[1] + r * (f[2] + r * (f[3] + r * f[4]))), 0.0F);
    // Wood feels only the wind across it.
    const float wood = (body.wood[0] + body.wood[1] + body.wood[2]) / 2;
    const Vec across = full(sym(body.wood)) * wind;
    const Real across_speed = root(at_least(dot(wind, across), tiny) * (1 / (wood + tiny)));
    const Vec force = across_speed * across + body.leaves * folded * wind - body.stirring * velocity;
    const Real slope = wood * across_speed + body.leaves * folded + body.stirring;
    const Vec torque = cross(centre, force) - slope * (full(sym(body.spread)) * spin);

    const Real resistance = bone.bend_wood * speed + bone.bend_leaves * folded;
    trees_.responses[n].bend = resistance * wind - bone.bend_stirring * velocity;
    trees_.responses[n].bend_lag = bone.bend_lag * (resistance + bone.bend_stirring);

    const Real more_mass = b_ * slope;
    const Vec first_moment = rotation * vec(body.first_moment);
    const Vec drag_lever = rotation * centre;
    const Vec weight_lever = rotation * vec(body.weight_lever);
    node.force = rotation * force;
    node.push = node.grip = 0.0F;
    node.excess = zero();
    node.tension = size_of_both(drag_lever, node.force) + dot(weight_lever, gravity_);
    node.body = {mapped(rotation, sym(body.inertia) + more_mass * sym(body.pivot_spread)),
                 skew(first_moment + more_mass * drag_lever), diagonal(body.mass + more_mass),
                 b_ * (rotation * torque + cross(weight_lever - vec(body.weight_lever), gravity_)) -
                     cross(first_moment, jolt_),
                 b_ * node.force - body.mass * jolt_};
  }

  void collide(const LocalPush& push, int n, Node& node) {
    const Bone& bone = trees_.bones[n];
    const Vec span = node.rotation * vec(bone.tip);
    // The nearest points of two segments, by going from one to the other and back.
    const Vec apart = push.start - node.position;
    Vec lever = 0.5F * span;
    Vec away = zero();
    for (int pass = 0; pass < 2; ++pass) {
      const Vec nearest = apart + share_along(push.span, lever - apart) * push.span;
      lever = share_along(span, nearest) * span;
      away = lever - nearest;
    }
    const Real distance = norm(away);
    const Real depth = at_least(push.radius + bone.radius - distance, 0.0F);
    // It has its whole strength at a quarter of its radius. More than a twig can bear would only shake it,
    // since the wood below is pushed by itself. The spring is implicit, and starts softly.
    const Real strength = within(push.strength, 0.0F, 0.5F * bearable(n, span));
    const Real full_depth = 0.25F * push.radius;
    const Real stiffness = at_most(depth / full_depth, 1.0F) * strength / at_least(depth, full_depth);
    apply(stiffness * depth / (distance + 0.2F * push.radius) * away, lever, 2.0F * b_ * b_ * stiffness,
          node);
  }

  // N at a lever, which would turn a bone's joint by a radian.
  BOUGH_INLINE Real bearable(int n, const Vec& lever) const {
    const float* stiffness = trees_.bones[n].stiffness;
    return (stiffness[0] + stiffness[1] + stiffness[2]) / 2 / norm(lever);
  }

  // A bone that points along a pull bends no further, so the rest goes straight to its parent.
  void pull(const Vec& force, const Vec& lever, Node& node) {
    const Vec taken = shortened(force, at_least(2.0F * bearable(node.bone, lever) - node.push, tiny));
    apply(taken, lever, 0.0F, node);
    node.excess = node.excess + (force - taken);
  }

  // A force, and a mass at its point.
  BOUGH_INLINE void apply(const Vec& force, const Vec& lever, Real mass, Node& node) {
    const Mat coupling = skew(mass * lever);
    Articulated& body = node.body;
    body = {body.inertia - sym(cross(coupling, lever)), body.coupling + coupling, body.mass + mass,
            body.angular_impulse + b_ * cross(lever, force), body.impulse + b_ * force};
    node.push = node.push + norm(force);
    node.grip = node.grip + norm(lever) * norm(force);
    violence_ = at_least(violence_, at_most(1e6F * dot(force, force), 1.0F));
  }

  // Passes what is left on to the parent. The products do not cancel at a soft joint, as the textbook's
  // differences do.
  BOUGH_INLINE void eliminate(Node& node, Node& parent) {
    if (is_pushed()) {
      // A push that is strong for its twig would overshoot in every step, so it damps that twig.
      constexpr float slowness = 0.5F;  // s
      const Real grip = b_ * at_least(10.0F * b_, slowness) * node.grip;
      node.body.inertia = node.body.inertia + grip;
      node.body.angular_impulse = node.body.angular_impulse - grip * node.twist.angular;
    }
    Response& response = trees_.responses[node.bone];
    const Articulated& body = node.body;
    // A twig that streams or hangs is held by its tension, more stiffly than by its wood. The air counts
    // whichever way it blows, since its load turns with the twig.
    const Sym inertia = body.inertia + b_ * b_ * at_least(node.tension, 0.0F);
    const Mat yield = full(inverse(inertia + node.resistance));
    const Vec unforced = response.unforced = yield * (body.angular_impulse + node.spring_impulse);
    const Mat per_angular = response.per_angular = yield * full(inertia);
    const Mat per_linear = response.per_linear = yield * body.coupling;

    const Mat resistance = full(node.resistance);
    const Vec lever = response.lever;
    const Mat coupling = resistance * per_linear;
    const Sym mass = body.mass - sym(transpose(body.coupling) * per_linear);
    const Vec impulse = body.impulse - unforced * body.coupling;
    const Mat moved = coupling + cross(lever, full(mass));
    Articulated& sum = parent.body;
    sum.inertia = sum.inertia + sym(resistance * per_angular) + sym(cross(lever, transpose(coupling))) -
                  sym(cross(moved, lever));
    sum.coupling = sum.coupling + moved;
    sum.mass = sum.mass + mass;
    sum.angular_impulse =
        sum.angular_impulse + resistance * unforced - node.spring_impulse + cross(lever, impulse);
    sum.impulse = sum.impulse + impulse;
    parent.force = parent.force + node.force;
    parent.tension = parent.tension + size_of_both(lever, node.force);
    if (!is_pushed()) return;
    parent.push = parent.push + node.push;
    parent.grip = parent.grip + norm(lever) * node.push;
    pull(node.excess, lever, parent);
  }

  // Here a node's twist is the change of it.
  void correct() {
    Node* const path = trees_.path;
    const Body* body = bodies_of(trees_.header, detail_) + 1;
    const Real per_b = 1.0F / (b_ + 1e-9F);
    const Real most_rate = widest_sweep / at_least(h_, 1e-3F);
    Real sweep = 0.0F;
    move_bend(0, zero());
    for (int n = 1; n < trees_.header.bones; ++n) {
      const Bone& bone = trees_.bones[n];
      const Node& parent = path[bone.depth - 1];
      Node& node = path[bone.depth];
      node.bone = n;
      if (bone.details <= detail_) {
        // A load goes nearly as the square of the wind.
        const float more_wind = (bone.exposure + 0.01F) / (trees_.bones[parent.bone].exposure + 0.01F);
        follow(n, at_most(more_wind * more_wind, 4.0F) * trees_.joints[parent.bone].bend);
        continue;
      }
      const Response& response = trees_.responses[n];
      const Vec linear = velocity_at(parent.twist, response.lever);
      const Vec own =
          response.unforced - response.per_angular * parent.twist.angular - response.per_linear * linear;
      node.twist = {parent.twist.angular + own, linear};
      node.turn = response.turn;
      const Vec centre = turned(node.turn, vec((body++)->drag_centre));
      move_bend(n, per_b * turned_back(node.turn, velocity_at(node.twist, centre) + jolt_));

      Joint& joint = trees_.joints[n];
      const Vec change = turned_back(parent.turn, own);
      const Vec rate = boxed(joint.rate + change, most_rate);
      const Vec drift = rate * torque_map(joint.angle + b_ * rate);
      const Vec angle = joint.angle + b_ * drift;
      const Real lag = bone.time / (bone.time + b_);
      const Vec stretch = lag * (angle - joint.first_arm);
      joint.first_arm = joint.first_arm + per_theta_ * (angle - stretch - joint.first_arm);
      joint.second_arm = joint.second_arm + per_theta_ * (1.0F - lag) * (stretch - joint.second_arm);
      joint.angle = shortened(joint.angle + h_ * drift, widest_turn);
      joint.rate = boxed(joint.rate + per_theta_ * change, most_rate);
      sweep = at_least(dot(rate, rate), sweep);
    }
    violence_ = at_least(sweep * h_ * h_ * (1 / (violent_sweep * violent_sweep)), violence_);
  }

  // Twigs feel the bone's acceleration as a load.
  BOUGH_INLINE void move_bend(int n, const Vec& acceleration) const {
    const Response& response = trees_.responses[n];
    const Vec target = boxed(response.bend - trees_.bones[n].bend_inertia * acceleration, fastest * fastest);
    Vec& bend = trees_.joints[n].bend;
    bend = bend +
           h_ / (at_least(response.bend_lag + 0.5F * h_, h_) + trees_.batch.easing + tiny) * (target - bend);
    trees_.batch.load = at_least(dot(bend, bend), trees_.batch.load);
  }

  BOUGH_INLINE void follow(int n, const Vec& load) const {
    constexpr float easing = 0.15F;  // s
    Joint& joint = trees_.joints[n];
    const Real share = h_ / (h_ + easing);
    joint.bend = joint.bend + h_ / (h_ + trees_.batch.easing + 0.02F) * (load - joint.bend);
    const Vec linear = rows(trees_.bones[n].steady) * joint.bend;
    // Wood turns out of the wind as it bends. What motion it had dies away.
    const Vec target = 1.0F / root(1.0F + 2.0F * dot(linear, linear)) * linear;
    joint.rate = (1.0F - share) * joint.rate;
    joint.angle = joint.first_arm =
        shortened(joint.angle + share * (target - joint.angle) + h_ * joint.rate, widest_turn);
    joint.second_arm = zero();
  }

  const Trees trees_;
  int detail_;
  Pushes pushes_;
  Real h_, b_, per_theta_;
  Vec gravity_;
  Vec jolt_;  // m/s, by which the ground's velocity changes in b
  Real violence_ = 0.0F;
};

// The finest that any needs, or -1 if all are fast asleep.
int pace_and_detail(const Stand& stand, const Trees& trees, float dt) {
  constexpr float drowsing = 0.5F;             // s
  constexpr float forgetting = 5;              // s, of a gust's load
  constexpr float widest_dropped_turn = 0.2F;  // rad
  Batch& batch = trees.batch;
  const Real bend = root(batch.load);
  int detail = trees.header.details - 1;
  bool is_awake = false;
  for (int lane = 0; lane < trees.count; ++lane) {
    const int wanted = batch.roused[lane] > 0 ? 0 : batch.detail[lane];
    batch.roused[lane] = at_least(batch.roused[lane] - dt, 0.0F)[0];
    batch.pace[lane] =
        within(batch.pace[lane] + (wanted == BOUGH_ASLEEP ? -dt : dt) / drowsing, 0.0F, 1.0F)[0];
    if (batch.pace[lane] == 0) continue;
    is_awake = true;
    detail = wanted < detail ? wanted : detail;
    // It goes back only once the wind has dropped further, so that it does not flicker.
    while (detail > 0 && stand.softness[detail] * bend[lane] >
                             (detail > batch.last_detail ? 0.7F : 1) * widest_dropped_turn)
      --detail;
  }
  if (!is_awake) return -1;
  batch.load = forgetting / (forgetting + dt) * batch.load;
  batch.easing = detail != batch.last_detail ? drowsing : batch.easing > dt ? batch.easing - dt : 0;
  batch.last_detail = detail;
  return detail;
}

void step_batch(const Stand& stand, const Trees& trees, float dt, const BoughWind& wind,
                const BoughPush* pushes, int count) {
  constexpr float steps_per_second = 45;  // at least
  constexpr float hardest_jolt = 20;      // m/s
  // At a half it adds no damping, and at one it is at its most stable.
  constexpr float calm_theta = 0.55F;
  constexpr float calming = 0.3F;  // s
  Batch& batch = trees.batch;
  const Vec jolt = shortened(turned_back(batch.rotation, batch.velocity - batch.last_velocity), hardest_jolt);
  batch.last_velocity = batch.velocity;
  for_pushes(trees, pushes, count, [&](const BoughPush& /*push*/, int lane) {
    constexpr float ringing = 4;  // s
    batch.roused[lane] = ringing;
    batch.pace[lane] = 1;
  });
  const int detail = pace_and_detail(stand, trees, dt);
  if (detail < 0) return;
  find_air(stand, trees, detail, wind);
  const Pushes taken = take_pushes(trees, pushes, count);
  const int steps = 1 + static_cast<int>(dt * steps_per_second);
  const float share = 1 / static_cast<float>(steps);
  for (int n = 0; n < steps; ++n) {
    const Real theta = calm_theta + (1 - calm_theta) * batch.unrest;
    const Real violence =
        Step(trees, detail, taken, dt * share * batch.pace / batch.scale, theta, share * batch.pace * jolt)
            .take();
    batch.unrest = within(violence, calming / (calming + dt * share) * batch.unrest, 1.0F);
  }
}

Batch* batch_with(Stand* stand, int tree) {
  if (tree < 0 || tree >= stand->trees) return nullptr;
  return part_at<Batch>(*stand, stand->layout.batches) + tree / lanes;
}

// The root mean square, over the drag, of the turns that are added up beyond the last bone that it moves.
float softness_of(const Trees& trees, int detail) {
  const Body* bodies = bodies_of(trees.header, 0);
  float squares = 0;
  float weights = tiny;
  for (int n = 0; n < trees.header.bones; ++n) {
    const Bone& bone = trees.bones[n];
    const Mat steady = rows(bone.steady);
    const Real own =
        root(0.5F * (dot(steady.x, steady.x) + dot(steady.y, steady.y) + dot(steady.z, steady.z)));
    Real& turn = trees.path[bone.depth].tension;
    turn = bone.details > detail ? Real(0.0F) : trees.path[bone.depth - 1].tension + own;
    const float weight = bodies[n].leaves + bodies[n].wood[0] + bodies[n].wood[1] + bodies[n].wood[2];
    squares += weight * turn[0] * turn[0];
    weights += weight;
  }
  return root(at_least(squares / weights, 0.0F))[0];
}

uint64_t bytes_for(const Header& header, int trees) { return Layout(header, trees).end; }

void init(BoughStand* handle, const Header& header, int trees) {
  Stand& stand = *opened(handle) = {nullptr, &header, trees, {}, 0, Layout(header, trees), {}};
  for (int detail = 1; detail < header.details; ++detail)
    stand.softness[detail] = softness_of(trees_at(stand, 0), detail);
  for (int n = 0; n < batches_for(trees); ++n) {
    const Trees own = trees_at(stand, n);
    own.batch = Batch{zero(), zero(), zero(), {zero(), 1.0F}, 1.0F, 1.0F, 0.0F, {}, {}, 0.0F, 0, 0};
    for (int bone = 0; bone < header.bones; ++bone)
      own.joints[bone] = {zero(), zero(), zero(), zero(), zero()};
  }
}

void place(BoughStand* handle, int tree, const BoughPlacement* placement) {
  Stand* stand = opened(handle);
  Batch* batch = batch_with(stand, tree);
  if (batch == nullptr || placement == nullptr) return;
  const int lane = tree % lanes;
  const Quat turn{given(placement->rotation, 1e6F), finite(placement->rotation[3], 1e6F)};
  const Real size = root(dot(turn.v, turn.v) + turn.w * turn.w);
  const bool is_turned = size[0] > 1e-6F;
  const float scale = finite(placement->scale, 1e3F);
  set_lane(batch->position, lane, given(placement->position, farthest));
  set_lane(batch->velocity, lane, given(placement->velocity, fastest));
  set_lane(batch->rotation.v, lane, is_turned ? 1.0F / size * turn.v : zero());
  batch->rotation.w[lane] = is_turned ? turn.w[0] / size[0] : 1;
  batch->scale[lane] = scale > 0 ? at_least(scale, 1e-2F)[0] : 1;
}

void set_detail(BoughStand* handle, int tree, int detail) {
  Stand* stand = opened(handle);
  if (Batch* batch = batch_with(stand, tree)) batch->detail[tree % lanes] = detail < 0 ? 0 : detail;
}

void step(BoughStand* handle, float dt, const BoughWind* wind, const BoughPush* pushes, int count) {
  Stand* stand = opened(handle);
  constexpr float longest_frame = 0.1F;  // s
  dt = finite(dt, longest_frame);
  if (dt <= 0) return;
  const BoughWind air = wind != nullptr ? *wind : BoughWind{};
  // The step feels the gusts of its middle.
  const auto carry_gusts = [&] {
    for (int axis = 0; axis < 3; ++axis) stand->drift[axis] += 0.5 * dt * finite(air.velocity[axis], fastest);
    stand->travel += 0.5 * dt * norm(given(air.velocity, fastest))[0];
  };
  carry_gusts();
  for (int n = 0; n < batches_for(stand->trees); ++n)
    step_batch(*stand, trees_at(*stand, n), dt, air, pushes, pushes != nullptr ? count : 0);
  carry_gusts();
}

void settle(BoughStand* handle, const BoughWind* wind) {
  Stand* stand = opened(handle);
  for (int n = 0; n < batches_for(stand->trees); ++n) {
    const Trees trees = trees_at(*stand, n);
    trees.batch.last_velocity = trees.batch.velocity;
    find_air(*stand, trees, 0, wind != nullptr ? *wind : BoughWind{});
    for (int step = 0; step < 100; ++step)
      Step(trees, 0, {}, trees.header.settling_step, 1.0F, zero()).take();
  }
}

void pose(BoughStand* handle, int first, int count, BoughTransform* transforms) {
  Stand* stand = opened(handle);
  if (first < 0 || count < 1 || count > stand->trees - first) return;
  const ptrdiff_t bones = stand->header->bones;
  for (int batch = first / lanes; batch < batches_for(first + count); ++batch) {
    const Trees trees = trees_at(*stand, batch);
    const int begin = first > trees.first ? first - trees.first : 0;
    const int end = first + count - trees.first < lanes ? first + count - trees.first : lanes;
    for_poses(trees, 0, [&](int n, const Quat& turn, const Vec& position) {
      for (int lane = begin; lane < end; ++lane) {
        BoughTransform& own = transforms[(trees.first + lane - first) * bones + n];
        get_lane(turn.v, lane, own.rotation);
        own.rotation[3] = turn.w[lane];
        get_lane(position, lane, own.position);
        get_lane(trees.joints[n].bend, lane, own.bend);
      }
    });
  }
}

int nearest_bone(BoughStand* handle, int tree, const float point[3]) {
  Stand* stand = opened(handle);
  if (batch_with(stand, tree) == nullptr) return 0;
  const Trees trees = trees_at(*stand, tree / lanes);
  const Vec place = into_trees(trees.batch, point);
  int nearest = 0;
  float least = 0;
  for_poses(trees, 0, [&](int n, const Quat& turn, const Vec& position) {
    const float distance = norm(position + turned(turn, vec(trees.bones[n].tip)) - place)[tree % lanes];
    if (n > 1 && distance >= least) return;
    nearest = n;
    least = distance;
  });
  return nearest;
}

const Entries entries{lanes, bytes_for, init, place, set_detail, step, settle, pose, nearest_bone};

#undef BOUGH_LANES
#undef BOUGH_X86
// NOLINTEND(modernize-*, misc-definitions-in-headers, portability-simd-intrinsics)
#endif
