// ---- The data's layout ----
// NOLINTBEGIN(modernize-*)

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

// NOLINTEND(modernize-*)
