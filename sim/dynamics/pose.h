#pragma once

#include <span>
#include <vector>

#include "core/mat3.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// How far a segment's two ends are from rest, in m.
struct SegmentPose {
  Vec3f start, end;
};

// One for each segment.
using Pose = std::vector<SegmentPose>;

// What a storm has done to one copy by some moment, in its model's axes and lengths.
struct CopyDamage {
  // A segment that has left its parent, with all beyond it.
  struct Piece {
    int link;
    Mat3f turn;   // from rest, less the identity
    Vec3f shift;  // m, of its start from rest
  };

  Vec3f root_tilt;  // rad, a rotation vector
  std::vector<Piece> pieces;

  bool is_any() const { return root_tilt != Vec3f{} || !pieces.empty(); }
};

// The damage to each of a stand's copies, which may be left empty for none.
inline const CopyDamage& damage_to(std::span<const CopyDamage> stand, std::size_t copy) {
  static const CopyDamage none;
  return stand.empty() ? none : stand[copy];
}

// For a copy whose joints were not recorded: angles that curve its stem evenly, so that the end of its
// `top` segment moves sideways by `displacement`, in m along the world's axes.
std::vector<Vec3f> angles_for_top(const Tree& tree, const Placement& copy, int top, const Vec3f& displacement,
                                  const CopyDamage& damage);

// Turns joint angles into a pose, without allocating.
class Kinematics {
 public:
  explicit Kinematics(const Linkage& linkage);
  // Quicker, but it poses only these segments and those that carry them.
  Kinematics(const Linkage& linkage, std::span<const int> segments);

  // Valid until the next call.
  const Pose& pose(std::span<const Vec3f> joint_angles, const CopyDamage& damage = {});
  // A link's rotation in that pose, twist and all, less the identity.
  const Mat3f& turn_of(int link) const { return joints_[link + 1].turn; }
  // The first link of the piece that it has fallen with, or -1.
  int piece_of(int link) const { return joints_[link + 1].fallen_with; }
  bool has_fallen(int link) const { return piece_of(link) >= 0; }

 private:
  struct Joint {
    int parent, segment;
    Vec3f offset, span;
    Mat3f turn;
    Vec3f shift;
    bool is_wanted = true;
    int fallen_with = -1;
    const CopyDamage::Piece* piece = nullptr;  // that starts here, while it is posed
  };

  std::vector<Joint> joints_;  // the ground, then the links
  Pose pose_;
};

// A mesh on a simulated tree: binding it to the segments, and moving it with them.

// From a mesh where its file had it, bound to the file's cylinders, to one that is placed as the tree is and
// bound to its segments. Those know their cylinders by `source`.
TreeMesh planted(TreeMesh mesh, const MeshTransform& placement, const Skeleton& segments);

// A point p of a segment at rest moves to turn * p + shift.
struct RigidMotion {
  Mat3 turn = Mat3::diagonal(1);
  Vec3 shift;  // m
};

// For each segment. A pose does not say how a segment twists about its own axis, so each turns the least way
// from its parent.
std::vector<RigidMotion> segment_motions(const Skeleton& segments, const Pose& pose);

struct PosedMesh {
  std::vector<Vec3f> positions;  // m from the tree's base
  std::vector<Vec3f> normals;
};

// By linear blend skinning, as a vertex shader would with those motions.
PosedMesh posed(const TreeMesh& mesh, const Skeleton& segments, const Pose& pose);

}  // namespace bough
