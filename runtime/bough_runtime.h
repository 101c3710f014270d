// Bough's trees in a game: the articulated dynamics of a plant from `bough bake articulated`.
//
// The interface is C. In one C++ file (C++14 or later), define BOUGH_RUNTIME_IMPLEMENTATION before including
// this. It calls no library, throws nothing and allocates nothing. Trees step side by side in the widest
// vector lanes that the processor has: 16 with AVX-512, 8 with AVX2, and 4 with SSE2 or NEON. Define
// BOUGH_MOST_LANES for fewer.
//
// Units are SI. The world is right-handed with y up, as glTF is, and quaternions are (x, y, z, w). Values
// that are not finite count as zero. A stand belongs to one thread at a time.

// NOLINTBEGIN(misc-header-include-cycle)
// clang-format off
#ifndef BOUGH_RUNTIME_H
#define BOUGH_RUNTIME_H
#include "runtime/interface.h"
#ifdef __cplusplus
#include "runtime/format.h"
#endif
#endif

#if defined(BOUGH_RUNTIME_IMPLEMENTATION) && !defined(BOUGH_RUNTIME_IMPLEMENTED)
#define BOUGH_RUNTIME_IMPLEMENTED
#include "runtime/loading.h"
#include "runtime/dispatch.h"
#elif defined(BOUGH_RUNTIME_IN_LANES)
#include "runtime/lanes.h"
#include "runtime/algebra.h"
#include "runtime/stand.h"
#include "runtime/wind.h"
#include "runtime/pushes.h"
#include "runtime/step.h"
#include "runtime/frame.h"
#undef BOUGH_LANES
#undef BOUGH_X86
#endif
// clang-format on
// NOLINTEND(misc-header-include-cycle)
