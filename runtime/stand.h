// ---- A stand's memory ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*)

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
  Real lift;     // N/rad: how the air's force on those changes as they turn
  Real hold;     // N m s/rad, by which the pushes and that lift damp it
  Vec excess;    // N, of pulls that it cannot bear
  Real tension;  // N m: how stiffly the air and its weight can hold it
  Vec spring_impulse;
  Sym resistance;  // of the spring, to a change of the joint's rate
  Vec tally;       // for the sums that a stand makes as it starts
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
  Vec mean, gust;  // m/s in its own frame, for dropped bones: the reference wind, and all besides their share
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

// The offsets of its parts. Only batches and joints are state; all its trees share the rest.
struct Layout {
  uint64_t pushes, path, air, responses, batches, joints, exposures, end = alignment;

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
    exposures = take(static_cast<uint64_t>(header.details) * bones * sizeof(float));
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
  float stem_length;                   // m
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
  float* all_exposures;

  // Of each bone, with the dropped ones beyond it.
  float* exposures(int detail) const { return all_exposures + static_cast<ptrdiff_t>(detail) * header.bones; }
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
          part_at<Response>(stand, layout.responses),
          part_at<float>(stand, layout.exposures)};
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

// NOLINTEND(modernize-*, misc-*-in-header*)
