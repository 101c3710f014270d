// ---- The step is compiled once for each width of vector, and a stand takes one ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*, misc-header-include-cycle)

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

// The header includes its own last parts, which is why it must keep its name.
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

// NOLINTEND(modernize-*, misc-*-in-header*, misc-header-include-cycle)
