#include <algorithm>

#include "sim/import/mesh/disjoint_sets.h"
#include "sim/import/mesh/limb.h"

namespace bough {
namespace {

constexpr double fewest_levels = 4;
constexpr double most_levels = 300;
constexpr double most_chords = 2e7;  // some 1 GB

// Level k lies at k - 1/2 spacings from the base, which keeps it off both ends. A crossing is where one level
// meets one edge.
class Slicer {
 public:
  Slicer(const Shell& shell, const End& base, double widest_spacing)
      : shell_(shell), piece_(shell.piece()), paths_(shell.geodesics_from(base.points)) {
    sets_.spacing = choose_spacing(widest_spacing);
    sets_.sections.push_back({.centre = base.centre});
  }

  LevelSets slice() && {
    number_crossings();
    make_sections();
    for (int triangle = 0; triangle < std::ssize(piece_.triangles); ++triangle) add_chords(triangle);
    for (CrossSection& section : std::span(sets_.sections).subspan(1)) find_centre(section);
    choose_parents();
    return std::move(sets_);
  }

 private:
  double choose_spacing(double widest) const {
    const double length = max(paths_.longest(), 1e-12);
    const double wanted = max(1.5 * std::sqrt(piece_.triangles.size()), length / widest);
    double climb = 0;  // m, summed over the triangles
    for (const auto& [a, b, c] : piece_.triangles) {
      const auto [low, high] = std::minmax({paths_.distance[a], paths_.distance[b], paths_.distance[c]});
      climb += high - low;
    }
    return max(length / std::ceil(clamp(wanted, fewest_levels, most_levels)), climb / most_chords);
  }

  int level_of(int point) const {
    return static_cast<int>(std::lround(paths_.distance[point] / sets_.spacing));
  }

  // Its nearer point first.
  std::pair<int, int> ends_of(int edge) const {
    const auto [from, to, faces] = shell_.edges()[edge];
    return paths_.distance[from] <= paths_.distance[to] ? std::pair(from, to) : std::pair(to, from);
  }

  int crossing(int edge, int level) const { return crossing_at_level_0_[edge] + level; }

  Vec3 place_of(int edge, int level) const {
    const auto [near, far] = ends_of(edge);
    const double share = ((level - 0.5) * sets_.spacing - paths_.distance[near]) /
                         (paths_.distance[far] - paths_.distance[near]);
    return piece_.points[near] + clamp(share, 0.0, 1.0) * (piece_.points[far] - piece_.points[near]);
  }

  // Calls visit(level, edge, other edge) for each level that passes through a triangle.
  template <class Visit>
  void for_each_chord(int triangle, const Visit& visit) const {
    const Index3& edges = shell_.edges_of(triangle);
    for (int side = 0; side < 3; ++side) {
      const int edge = edges[side];
      const int other = edges[(side + 1) % 3];
      const int last = std::min(crossed_[edge].second, crossed_[other].second);
      for (int level = std::max(crossed_[edge].first, crossed_[other].first); level <= last; ++level)
        visit(level, edge, other);
    }
  }

  void number_crossings() {
    for (int edge = 0; edge < std::ssize(shell_.edges()); ++edge) {
      const auto [near, far] = ends_of(edge);
      const auto [first, last] = crossed_.emplace_back(level_of(near) + 1, level_of(far));
      crossing_at_level_0_.push_back(static_cast<int>(level_of_crossing_.size()) - first);
      for (int level = first; level <= last; ++level) level_of_crossing_.push_back(level);
    }
  }

  void make_sections() {
    DisjointSets contours(level_of_crossing_.size());
    for (int triangle = 0; triangle < std::ssize(piece_.triangles); ++triangle) {
      for_each_chord(triangle, [&](int level, int edge, int other) {
        contours.join(crossing(edge, level), crossing(other, level));
      });
    }
    std::vector<std::pair<int, int>> leaders;
    for (int n = 0; n < std::ssize(level_of_crossing_); ++n) {
      if (contours.find(n) == n) leaders.emplace_back(level_of_crossing_[n], n);
    }
    std::ranges::sort(leaders);
    section_of_crossing_.resize(level_of_crossing_.size());
    for (const auto& [level, leader] : leaders) {
      section_of_crossing_[leader] = static_cast<int>(sets_.sections.size());
      sets_.sections.emplace_back();
    }
    for (int n = 0; n < std::ssize(level_of_crossing_); ++n)
      section_of_crossing_[n] = section_of_crossing_[contours.find(n)];

    sets_.section_of_point.resize(piece_.points.size());
    for (const int point : paths_.order) {
      if (const int edge = paths_.last_edge[point]; edge >= 0)
        sets_.section_of_point[point] = section_on(edge, level_of(point));
    }
  }

  // The section at a level that an edge crosses, or else the one behind its nearer end.
  int section_on(int edge, int level) const {
    return level >= crossed_[edge].first ? section_of_crossing_[crossing(edge, level)]
                                         : sets_.section_of_point[ends_of(edge).first];
  }

  // The triangle's area is shared among its chords, by their lengths.
  void add_chords(int triangle) {
    shares_.clear();
    double total = 0;
    for_each_chord(triangle, [&](int level, int edge, int other) {
      const int section = section_on(edge, level);
      const auto [from, to] =
          sets_.sections[section].chords.emplace_back(place_of(edge, level), place_of(other, level));
      total += shares_.emplace_back(section, norm(to - from)).second;
    });
    if (total == 0) shares_.emplace_back(sets_.section_of_point[piece_.triangles[triangle].x], total = 1);
    const double area = norm(area_vector(piece_.points, piece_.triangles[triangle]));
    for (const auto& [index, length] : shares_) {
      CrossSection& section = sets_.sections[index];
      section.area += area * length / total;
      if (piece_.tissue_of_triangle[triangle] == Tissue::leaf) section.leafy_area += area * length / total;
    }
  }

  static void find_centre(CrossSection& section) {
    Vec3 moment;
    for (const auto& [from, to] : section.chords) {
      section.perimeter += norm(to - from);
      moment += norm(to - from) / 2 * (from + to);
    }
    section.centre = section.perimeter > 0 ? moment / section.perimeter : section.chords.front().first;
  }

  // Where limbs grow together, the wood goes on from the wider.
  void choose_parents() {
    std::vector<CrossSection>& sections = sets_.sections;
    for (int edge = 0; edge < std::ssize(crossed_); ++edge) {
      for (int level = crossed_[edge].first; level <= crossed_[edge].second; ++level) {
        int& parent = sections[section_on(edge, level)].parent;
        const int behind = section_on(edge, level - 1);
        if (parent < 0 || sections[behind].perimeter > sections[parent].perimeter) parent = behind;
      }
    }
  }

  const Shell& shell_;
  const Piece& piece_;
  Geodesics paths_;
  LevelSets sets_;
  std::vector<std::pair<int, int>> crossed_;  // each edge's first and last level
  std::vector<int> crossing_at_level_0_;      // for each edge, as if it reached so far
  std::vector<int> level_of_crossing_, section_of_crossing_;
  std::vector<std::pair<int, double>> shares_;
};

}  // namespace

// A slanting cut across a cylinder still shows its true section from along the axis. Chords count whichever
// way they run, so faces may be flipped.
double CrossSection::radius_along(const Vec3& direction) const {
  double enclosed = 0;
  for (const auto& [from, to] : chords)
    enclosed += std::abs(dot(cross(from - centre, to - centre), direction)) / 2;
  return std::sqrt(enclosed / pi);
}

LevelSets level_sets(const Shell& shell, const End& base, double widest_spacing) {
  return Slicer(shell, base, widest_spacing).slice();
}

}  // namespace bough
