// ---- The interface, in C ----
// NOLINTBEGIN(modernize-*, performance-enum-size)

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
// its bones for a while. Each tree feels the first 16 spheres and capsules that are near its wood.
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
#endif

// NOLINTEND(modernize-*, performance-enum-size)
