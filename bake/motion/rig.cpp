#include <fmt/core.h>

#include <queue>

#include "bake/motion/clip.h"
#include "core/cpu.h"

namespace bough {
namespace {

// Again and again, the piece is cut whose two halves follow the motion most better than the whole. How much
// of a motion a small rigid turn explains follows from sums over the points, and the sums of all that lies
// beyond each segment come from one pass.

constexpr std::size_t sampled_frames = 12;

// Of points p with displacements d, weighted by the length of wood that each stands for.
struct Sums {
  double weight = 0;
  Vec3 first;
  Sym3 second;
  std::array<Vec3, sampled_frames> shift, swirl;  // of d, and of cross(p, d)

  void add(const Sums& other, double sign) {
    weight += sign * other.weight;
    first += sign * other.first;
    second = second + sign * other.second;
    for (std::size_t n = 0; n < sampled_frames; ++n) {
      shift[n] += sign * other.shift[n];
      swirl[n] += sign * other.swirl[n];
    }
  }

  // The part of the sum of the squares of d that the best rigid motion has.
  double explained() const {
    const Vec3 centre = first / weight;
    const Sym3 spread = second - weight * outer(centre);
    // A straight piece has no inertia about its own axis.
    const double trace = max(spread.xx + spread.yy + spread.zz, 1e-12 * weight);
    const Sym3 mobility = inverse(Sym3::diagonal(1.001 * trace) - spread);
    double sum = 0;
    for (std::size_t n = 0; n < sampled_frames; ++n) {
      const Vec3 moment = swirl[n] - cross(centre, shift[n]);
      sum += dot(shift[n], shift[n]) / weight + dot(moment, mobility * moment);
    }
    return sum;
  }
};

// Gauss's two points on each segment.
std::vector<Sums> sums_of_segments(const Skeleton& skeleton, const Clip& clip) {
  std::vector<Sums> all(skeleton.size());
  for (std::size_t sample = 0; sample < sampled_frames; ++sample) {
    const Pose pose = clip.at(sample * clip.frames() / sampled_frames).pose;
    for (std::size_t n = 0; n < skeleton.size(); ++n) {
      const double weight = skeleton[n].length() / 2;
      for (const double along : {0.2113, 0.7887}) {
        const Vec3 point = skeleton[n].start + along * (skeleton[n].end - skeleton[n].start);
        const Vec3 moved = (1 - along) * pose[n].start.as<double>() + along * pose[n].end.as<double>();
        all[n].shift[sample] += weight * moved;
        all[n].swirl[sample] += weight * cross(point, moved);
        if (sample == 0) all[n].add({weight, weight * point, weight * outer(point)}, 1);
      }
    }
  }
  return all;
}

class Cutter {
 public:
  Cutter(const Skeleton& skeleton, const Clip& clip)
      : skeleton_(skeleton),
        beyond_(sums_of_segments(skeleton, clip)),
        starts_piece_(skeleton.size()),
        is_cut_off_(skeleton.size()) {
    for (std::size_t n = skeleton.size(); n-- > 0;) {
      if (skeleton[n].parent >= 0) beyond_[skeleton[n].parent].add(beyond_[n], 1);
    }
    std::vector<std::vector<int>> trees;
    for (int n = 0; n < std::ssize(skeleton); ++n)
      (skeleton[n].parent < 0 ? trees.emplace_back() : trees.back()).push_back(n);
    for (std::vector<int>& tree : trees) add(std::move(tree));
  }

  std::vector<int> cut(std::size_t most) {
    while (pieces_.size() < most && pieces_.top().gain > 0) cut_the_best();
    std::vector<int> piece_of;
    piece_of.reserve(skeleton_.size());
    int count = 0;
    for (std::size_t n = 0; n < skeleton_.size(); ++n)
      piece_of.push_back(starts_piece_[n] ? count++ : piece_of[skeleton_[n].parent]);
    return piece_of;
  }

 private:
  struct Piece {
    std::vector<int> segments;  // rising
    int best_cut = 0;
    double gain = 0;

    bool operator<(const Piece& other) const { return gain < other.gain; }
  };

  void add(std::vector<int> segments) {
    starts_piece_[segments.front()] = true;
    Piece piece{std::move(segments)};
    const Sums& whole = beyond_[piece.segments.front()];
    const double as_one = whole.explained();
    for (const int segment : std::span(piece.segments).subspan(1)) {
      Sums rest = whole;
      rest.add(beyond_[segment], -1);
      const double gain = beyond_[segment].explained() + rest.explained() - as_one;
      if (gain > piece.gain) std::tie(piece.best_cut, piece.gain) = std::pair(segment, gain);
    }
    pieces_.push(std::move(piece));
  }

  void cut_the_best() {
    const Piece piece = pieces_.top();
    pieces_.pop();
    for (int n = piece.best_cut; !starts_piece_[n];) {
      n = skeleton_[n].parent;
      beyond_[n].add(beyond_[piece.best_cut], -1);
    }
    std::array<std::vector<int>, 2> halves;
    for (const int n : piece.segments) {
      is_cut_off_[n] = n == piece.best_cut || (!starts_piece_[n] && is_cut_off_[skeleton_[n].parent]);
      halves[is_cut_off_[n] ? 1 : 0].push_back(n);
    }
    for (std::vector<int>& half : halves) add(std::move(half));
  }

  const Skeleton& skeleton_;
  std::vector<Sums> beyond_;  // of each segment and all that it carries within its piece
  std::vector<bool> starts_piece_, is_cut_off_;
  std::priority_queue<Piece> pieces_;
};

// Cuts the wood into at most so many connected pieces, each as nearly rigid through the clip as can be. Every
// tree has one at least. Returns each segment's piece; they are numbered in the order of their first
// segments.
std::vector<int> rigid_pieces(const Skeleton& skeleton, const Clip& clip, int most) {
  return Cutter(skeleton, clip).cut(most);
}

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
  Rig rig{.armature = {.rate = clip.rate()}, .joint_of_segment = rigid_pieces(skeleton, clip, most_bones)};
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
