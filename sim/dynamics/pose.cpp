#include "sim/dynamics/pose.h"

#include <algorithm>
#include <utility>

#include "core/cpu.h"
#include "sim/dynamics/joint_turn.h"
#include "sim/tree/nearest.h"

namespace bough {
namespace {

void place(TreeMesh& mesh, const MeshTransform& placement) {
  const auto yaw = Yaw<double>::by(placement.yaw);
  const auto move = [&](Vec3& point) { point = placement.scale * yaw(point - placement.base); };
  std::ranges::for_each(mesh.surface.positions, move);
  for (Vec3f& normal : mesh.surface.normals) normal = yaw(normal.as<double>()).as<float>();
  for (MeshElement& element : mesh.elements) {
    move(element.pivot);
    element.direction = yaw(element.direction);
    element.extent *= placement.scale;
  }
  mesh.placement = placement;
}

// Finds the segment that stands for a cylinder at a point.
class SegmentFinder {
 public:
  explicit SegmentFinder(const Skeleton& segments) : segments_(segments) {
    for (int segment = 0; segment < std::ssize(segments); ++segment) {
      const auto source = static_cast<std::size_t>(segments[segment].source);
      if (source >= cut_from_.size()) cut_from_.resize(source + 1);
      cut_from_[source].push_back(segment);
    }
  }

  int operator()(int cylinder, const Vec3& point) {
    if (cylinder < std::ssize(cut_from_) && !cut_from_[cylinder].empty()) {
      const std::vector<int>& row = cut_from_[cylinder];
      return *std::partition_point(row.begin(), row.end() - 1,
                                   [&](int segment) { return share_along(segments_[segment], point) > 1; });
    }
    // A repair has removed that cylinder.
    if (!index_) index_.emplace(segments_);
    return index_->nearest(point).cylinder;
  }

 private:
  const Skeleton& segments_;
  std::vector<std::vector<int>> cut_from_;  // each cylinder's segments, in order along it
  std::optional<WoodIndex> index_;
};

// Skin at a segment's start follows the parent, so that it does not tear at the joint. The further it lies
// from the axis, the longer is the stretch over which it changes hands.
double share_of_parent(const Cylinder& segment, const Vec3& point) {
  if (segment.parent < 0) return 0;
  const double along = share_along(segment, point);
  const double off_axis = norm(cross(point - segment.start, segment.direction()));
  const double stretch = clamp(2 * off_axis / segment.length(), 1e-6, 1.0);
  return clamp(1 - along / stretch, 0.0, 1.0);
}

// The least rotation that takes one unit vector to another.
Mat3 turn_between(const Vec3& from, const Vec3& to) {
  const double cosine = dot(from, to);
  if (cosine < -1 + 1e-9) return 2.0 * outer(perpendicular(from)).full() - Mat3::diagonal(1);
  const Mat3 swing = skew(cross(from, to));
  return Mat3::diagonal(1) + swing + 1 / (1 + cosine) * (swing * swing);
}

}  // namespace

Kinematics::Kinematics(const Linkage& linkage) : joints_(1), pose_(linkage.link_of_segment.size()) {
  for (const Link& link : linkage.links) {
    joints_.push_back(
        {link.parent + 1, link.segment, linkage.offset(link).as<float>(), link.span.as<float>()});
  }
}

Kinematics::Kinematics(const Linkage& linkage, std::span<const int> segments) : Kinematics(linkage) {
  for (Joint& joint : joints_) joint.is_wanted = false;
  for (const int segment : segments) {
    for (int n = linkage.link_of_segment[segment] + 1; n > 0; n = joints_[n].parent)
      joints_[n].is_wanted = true;
  }
}

const Pose& Kinematics::pose(std::span<const Vec3f> joint_angles, const CopyDamage& damage) {
  const cpu::FlushDenormals flush;
  joints_.front().turn = JointTurn(damage.root_tilt).turn();
  for (const CopyDamage::Piece& piece : damage.pieces) joints_[piece.link + 1].piece = &piece;
  for (std::size_t n = 1; n < joints_.size(); ++n) {
    Joint& joint = joints_[n];
    const CopyDamage::Piece* piece = std::exchange(joint.piece, nullptr);
    if (!joint.is_wanted) continue;
    const Joint& parent = joints_[joint.parent];
    joint.fallen_with = piece != nullptr ? piece->link : parent.fallen_with;
    joint.turn =
        piece != nullptr ? piece->turn : then_turned(parent.turn, JointTurn(joint_angles[n - 1]).turn());
    joint.shift = piece != nullptr ? piece->shift : parent.shift + parent.turn * joint.offset;
    if (joint.segment >= 0) pose_[joint.segment] = {joint.shift, joint.shift + joint.turn * joint.span};
  }
  return pose_;
}

std::vector<Vec3f> angles_for_top(const Tree& tree, const Placement& copy, int top, const Vec3f& displacement,
                                  const CopyDamage& damage) {
  std::vector<Vec3f> angles(tree.linkage.links.size());
  Kinematics kinematics(tree.linkage, {&top, 1});
  const Vec3 bend = displacement.as<double>() * copy.axes / copy.scale -
                    kinematics.pose(angles, damage)[top].end.as<double>();
  const double height = tree.skeleton[top].end.z;
  if (kinematics.has_fallen(tree.linkage.link_of_segment[top]) || height <= 0) return angles;
  const Vec3 curvature = 2 / square(height) * cross(Vec3{0, 0, 1}, bend);
  for (const int segment : stem_segments(tree))
    angles[tree.linkage.link_of_segment[segment]] = (tree.skeleton[segment].length() * curvature).as<float>();
  return angles;
}

TreeMesh planted(TreeMesh mesh, const MeshTransform& placement, const Skeleton& segments) {
  place(mesh, placement);
  SegmentFinder segment_at(segments);
  for (int vertex = 0; vertex < mesh.surface.vertices(); ++vertex) {
    const MeshElement& element = mesh.elements[mesh.element_of_vertex[vertex]];
    const bool is_rigid = element.kind == ElementKind::leaf || element.kind == ElementKind::rigid;
    const Vec3& point = is_rigid ? element.pivot : mesh.surface.positions[vertex];
    const auto [cylinders, weights] = std::exchange(mesh.bindings[vertex], {});
    Binding& binding = mesh.bindings[vertex];
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) {
      const int segment = segment_at(cylinders[n], point);
      // A card is not joined to its wood, and turns on it as on a hinge.
      const bool is_hinge = element.kind == ElementKind::frond &&
                            norm(segments[segment].start - element.pivot) < 1e-6 * element.extent;
      const auto handed_on =
          static_cast<float>(is_rigid || is_hinge ? 0 : share_of_parent(segments[segment], point));
      binding.add(segment, weights[n] * (1 - handed_on));
      binding.add(segments[segment].parent, weights[n] * handed_on);
    }
    binding.normalise();
  }
  return mesh;
}

std::vector<RigidMotion> segment_motions(const Skeleton& segments, const Pose& pose) {
  std::vector<RigidMotion> motions;
  motions.reserve(segments.size());
  for (const Cylinder& segment : segments) {
    const SegmentPose& moved = pose[motions.size()];
    const Vec3 start = segment.start + moved.start.as<double>();
    const Vec3 end = segment.end + moved.end.as<double>();
    const Mat3 carried = segment.parent < 0 ? Mat3::diagonal(1) : motions[segment.parent].turn;
    const Mat3 turn =
        turn_between(normalized(carried * segment.direction()), normalized(end - start)) * carried;
    motions.push_back({turn, start - turn * segment.start});
  }
  return motions;
}

PosedMesh posed(const TreeMesh& mesh, const Skeleton& segments, const Pose& pose) {
  const std::vector<RigidMotion> motions = segment_motions(segments, pose);
  PosedMesh result;
  result.positions.reserve(mesh.bindings.size());
  result.normals.reserve(mesh.bindings.size());
  for (int vertex = 0; vertex < mesh.surface.vertices(); ++vertex) {
    const auto& [carriers, weights] = mesh.bindings[vertex];
    Vec3 position;
    Vec3 normal;
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) {
      const auto& [turn, shift] = motions[carriers[n]];
      position += weights[n] * (turn * mesh.surface.positions[vertex] + shift);
      normal += weights[n] * (turn * mesh.surface.normals[vertex].as<double>());
    }
    result.positions.push_back(position.as<float>());
    result.normals.push_back(normalized(normal).as<float>());
  }
  return result;
}

}  // namespace bough
