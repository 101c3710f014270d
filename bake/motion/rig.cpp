#include <fmt/core.h>

#include "bake/motion/clip.h"
#include "core/cpu.h"
#include "sim/dynamics/rigid_pieces.h"

namespace bough {
namespace {

// A point that a bone should carry to where the clip has it.
struct Mark {
  int segment;
  bool is_end;    // or else its start
  double weight;  // m of wood
};

// The ends of a bone's own segments; and the pivots of its children, for all the wood that they carry.
std::vector<std::vector<Mark>> marks_of(const Skeleton& skeleton, const std::vector<int>& piece_of,
                                        std::size_t pieces) {
  std::vector<std::vector<Mark>> marks(pieces);
  std::vector<double> carried(skeleton.size());
  for (auto n = static_cast<int>(skeleton.size()); n-- > 0;) {
    const int parent = skeleton[n].parent;
    marks[piece_of[n]].push_back({n, true, skeleton[n].length()});
    carried[n] += skeleton[n].length();
    if (parent < 0) continue;
    carried[parent] += carried[n];
    if (piece_of[parent] != piece_of[n]) marks[piece_of[parent]].push_back({n, false, carried[n]});
  }
  return marks;
}

// A bone runs to the end of the last of its segments on the branch where it starts.
void aim_bones(const Skeleton& skeleton, const std::vector<int>& piece_of, Rig& rig) {
  std::vector<int> last = rig.first_segment;
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    int& own = last[piece_of[n]];
    if (skeleton[n].parent == own && dot(skeleton[n].direction(), skeleton[own].direction()) > 0.8) own = n;
  }
  for (std::size_t bone = 0; bone < last.size(); ++bone) {
    Armature::Joint& joint = rig.armature.joints[bone];
    joint.direction = normalized(skeleton[last[bone]].end - joint.pivot);
  }
}

// By Gauss and Newton from the turn of its first segment, which also settles a straight bone's twist.
Quaternion best_turn(const Skeleton& skeleton, const TurnedPose& frame, int first,
                     const std::vector<Mark>& marks) {
  constexpr double small_turn = 1e-4;  // rad, which leaves a fiftieth of that
  Quaternion turn = frame.turns[first];
  for (int iteration = 0; iteration < 3; ++iteration) {
    Sym3 spread;
    Vec3 moment;
    for (const auto& [segment, is_end, weight] : marks) {
      const Vec3 arm = (is_end ? skeleton[segment].end : skeleton[segment].start) - skeleton[first].start;
      const Vec3f moved =
          (is_end ? frame.pose[segment].end : frame.pose[segment].start) - frame.pose[first].start;
      const Vec3 turned = turn(arm);
      spread = spread + weight * outer(turned);
      moment += weight * cross(turned, arm + moved.as<double>());
    }
    const Sym3 inertia = Sym3::diagonal(1.02 * (spread.xx + spread.yy + spread.zz)) - spread;
    const Vec3 change = inverse(inertia) * moment;
    turn = (Quaternion::by(change) * turn).unit();
    if (dot(change, change) < square(small_turn)) break;
  }
  return turn;
}

}  // namespace

Rig rig_for(const Plant& plant, const Clip& clip, int most_bones) {
  const Skeleton& skeleton = plant.skeleton;
  SampledMotion motion;
  for (std::size_t n = 0; n < motion.size(); ++n) motion[n] = clip.at(n * clip.frames() / motion.size()).pose;
  Rig rig{.armature = {.rate = clip.rate()}, .joint_of_segment = rigid_pieces(skeleton, motion, most_bones)};
  const std::vector<int>& piece_of = rig.joint_of_segment;
  Armature& armature = rig.armature;
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    if (piece_of[n] < std::ssize(armature.joints)) continue;
    const int parent = skeleton[n].parent;
    armature.joints.push_back(
        {fmt::format("bone_{:03}", piece_of[n]), parent < 0 ? -1 : piece_of[parent], skeleton[n].start});
    rig.first_segment.push_back(n);
  }
  aim_bones(skeleton, piece_of, rig);
  for (const auto& [segments, weights] : plant.mesh.bindings) {
    Binding& binding = armature.bindings.emplace_back();
    for (int n = 0; n < Binding::most; ++n) binding.add(piece_of[segments[n]], weights[n]);
    binding.normalise();
  }
  follow(skeleton, clip, rig);
  return rig;
}

void follow(const Skeleton& skeleton, const Clip& clip, Rig& rig) {
  const std::vector<int>& piece_of = rig.joint_of_segment;
  Armature& armature = rig.armature;
  const std::vector<std::vector<Mark>> marks = marks_of(skeleton, piece_of, armature.joints.size());
  armature.turns.assign(clip.frames(), {});
  rig.largest_error = 0;
  std::vector<Vec3> tallies(clip.frames());  // the two sums of squares, and the largest
  in_parallel(clip.frames(), [&](std::size_t index) {
    const TurnedPose frame = clip.at(index);
    std::vector<Quaternion>& turns = armature.turns[index];
    for (std::size_t bone = 0; bone < marks.size(); ++bone)
      turns.push_back(best_turn(skeleton, frame, rig.first_segment[bone], marks[bone]));
    const std::vector<Vec3> pivots = armature.pivots_after(turns);
    Vec3& tally = tallies[index];
    for (std::size_t n = 0; n < skeleton.size(); ++n) {
      const int bone = piece_of[n];
      const Vec3 moved = frame.pose[n].end.as<double>();
      const double miss = norm(pivots[bone] + turns[bone](skeleton[n].end - armature.joints[bone].pivot) -
                               skeleton[n].end - moved);
      tally = {tally.x + dot(moved, moved), tally.y + square(miss), max(tally.z, miss)};
    }
  });
  Vec3 mean;
  for (const Vec3& tally : tallies) {
    mean += tally / static_cast<double>(tallies.size() * skeleton.size());
    rig.largest_error = max(rig.largest_error, tally.z);
  }
  rig.rms_displacement = std::sqrt(mean.x);
  rig.rms_error = std::sqrt(mean.y);
}

}  // namespace bough
