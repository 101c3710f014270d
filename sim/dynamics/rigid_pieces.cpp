#include "sim/dynamics/rigid_pieces.h"

#include <queue>

namespace bough {
namespace {

// Again and again, the piece is cut whose two halves follow the motion most better than the whole. How much
// of a motion a small rigid turn explains follows from sums over the points, and the sums of all that lies
// beyond each segment come from one pass.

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
std::vector<Sums> sums_of_segments(const Skeleton& skeleton, const SampledMotion& motion) {
  std::vector<Sums> all(skeleton.size());
  for (std::size_t sample = 0; sample < sampled_frames; ++sample) {
    const Pose& pose = motion[sample];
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
  Cutter(const Skeleton& skeleton, const SampledMotion& motion)
      : skeleton_(skeleton),
        beyond_(sums_of_segments(skeleton, motion)),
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

}  // namespace

std::vector<int> rigid_pieces(const Skeleton& skeleton, const SampledMotion& motion, int most) {
  return Cutter(skeleton, motion).cut(most);
}

}  // namespace bough
