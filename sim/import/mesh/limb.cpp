#include "sim/import/mesh/limb.h"

#include <algorithm>

namespace bough {
namespace {

// Wood does not swell to this many times its thinnest radius below. A low-poly crown does.
constexpr double crown_swelling = 2;
// Less will do near a tip, where the swelling cannot be a fork.
constexpr double knob_swelling = 1.4;
constexpr double knob_length = 4;      // of its own radii
constexpr double least_crown = 0.005;  // of the piece's surface; less is twigs that have grown together
// A grass blade 5 mm wide and 0.3 mm thick bends like a rod whose radius is this share of its width.
constexpr double ribbon_radius = 0.07;
// A cylinder may span sections while they keep so near its axis, and their radii so near each other.
constexpr double most_stray = 0.25;  // radii
constexpr double most_taper = 1.2;

// What is worked out for each section.
struct Node {
  int heir = -1;  // the child with the most surface beyond it
  int forks = 0;  // further children
  int levels_beyond = 0;
  double area_beyond = 0, leafy_beyond = 0;  // m^2, with its own
  bool is_bump = false;                      // too short a branch to count
  Vec3 centre, direction;
  double outer_radius = 0;        // m, of the surface
  double thinnest = Bounds::far;  // m, on the way here
  int crown_entry = -1;           // the first section of the crown that it is in
  double wood_radius = 0;         // m
  int cylinder = -1;
};

class Tracer {
 public:
  Tracer(const Shell& shell, const End& base, double longest)
      : shell_(shell),
        longest_(longest),
        sets_(level_sets(shell, base, longest / 2)),
        sections_(sets_.sections),
        nodes_(sections_.size()) {}

  Limb trace() && {
    find_heirs();
    measure();
    find_crowns();
    for (int section = 1; section < size(); ++section) straighten_below_fork(section);
    size_wood();
    find_tips();
    for (int section = 0; section < size(); ++section) {
      if (starts_branch(section) && !nodes_[section].is_bump) add_branch(section);
    }
    bind();
    return std::move(limb_);
  }

 private:
  int size() const { return static_cast<int>(nodes_.size()); }
  int parent_of(int section) const { return sections_[section].parent; }
  bool starts_branch(int section) const { return section == 0 || nodes_[parent_of(section)].heir != section; }
  // Along the same branch, staying put at its ends.
  int before(int section) const { return starts_branch(section) ? section : parent_of(section); }
  int after(int section) const { return nodes_[section].heir < 0 ? section : nodes_[section].heir; }
  // m, along the surface to the furthest section beyond.
  double reach_of(int section) const { return nodes_[section].levels_beyond * sets_.spacing; }
  bool is_in_crown(int section) const { return nodes_[section].crown_entry >= 0; }

  void find_heirs() {
    for (int section = size() - 1; section >= 0; --section) {
      Node& node = nodes_[section];
      node.area_beyond += sections_[section].area;
      node.leafy_beyond += sections_[section].leafy_area;
      if (section == 0) break;
      Node& parent = nodes_[parent_of(section)];
      parent.area_beyond += node.area_beyond;
      parent.leafy_beyond += node.leafy_beyond;
      parent.levels_beyond = std::max(parent.levels_beyond, node.levels_beyond + 1);
      if (parent.heir < 0 || node.area_beyond > nodes_[parent.heir].area_beyond) parent.heir = section;
    }
    for (int section = 1; section < size(); ++section) {
      Node& parent = nodes_[parent_of(section)];
      const double own_size = max(sections_[section].perimeter / (2 * pi), 1.5 * sets_.spacing);
      const bool is_short =
          reach_of(section) <= min(own_size, sections_[parent_of(section)].perimeter / (2 * pi));
      nodes_[section].is_bump = parent.is_bump || (starts_branch(section) && is_short);
      if (starts_branch(section) && !nodes_[section].is_bump) ++parent.forks;
    }
  }

  void measure() {
    constexpr double least = ribbon_radius / 2;  // a solid has two faces
    for (int index = 0; index < size(); ++index) {
      const CrossSection& section = sections_[index];
      Node& node = nodes_[index];
      node.centre = section.centre;
      const Vec3 along = sections_[after(after(index))].centre - sections_[before(before(index))].centre;
      // Contours on a cap or under a skirt spread without advancing.
      const bool advances = norm(along) > sets_.spacing / 2;
      node.direction = advances    ? normalized(along)
                       : index > 0 ? nodes_[section.parent].direction
                                   : Vec3{0, 0, 1};
      node.outer_radius = max(least * section.perimeter, section.radius_along(node.direction));
      if (section.perimeter > 1.5 * 2 * pi * node.outer_radius) limb_.flat_share += 1.0 / (size() - 1);
      limb_.widest = max(limb_.widest, node.outer_radius);
    }
    nodes_[0].outer_radius = nodes_[after(0)].outer_radius;
  }

  void find_crowns() {
    // A blade of grass is all leaf by name, and still a stem.
    const bool names_tell = nodes_[0].leafy_beyond < 0.999 * nodes_[0].area_beyond;
    for (int section = 1; section < size(); ++section) {
      Node& node = nodes_[section];
      const Node& parent = nodes_[parent_of(section)];
      node.thinnest = parent.thinnest;
      node.crown_entry = parent.crown_entry;
      if (is_in_crown(section) || node.is_bump) continue;
      const double next_radius = nodes_[after(section)].outer_radius;
      const double radius = min(node.outer_radius, next_radius);
      const bool is_knob = reach_of(section) < knob_length * radius;
      const bool swells = radius > (is_knob ? knob_swelling : crown_swelling) * parent.thinnest;
      const bool is_named = names_tell && std::isfinite(parent.thinnest) &&
                            sections_[section].leafy_area > sections_[section].area / 2 &&
                            node.leafy_beyond > 0.7 * node.area_beyond;
      const bool is_sizeable = node.area_beyond > least_crown * nodes_[0].area_beyond;
      if (is_named || (is_sizeable && (swells || is_lump(section)))) {
        start_crown(section);
      } else if (std::isfinite(node.thinnest) || next_radius < 1.05 * node.outer_radius) {
        // A pointed or rounded base widens at first, and is no measure of the wood.
        node.thinnest = min(node.thinnest, node.outer_radius);
      }
    }
  }

  // A side branch as thick as its parent and hardly longer than wide: a clump of leaves stuck to the trunk.
  bool is_lump(int first) const {
    if (!starts_branch(first)) return false;
    double widest = 0;
    for (int section = first; section >= 0; section = nodes_[section].heir)
      widest = max(widest, nodes_[section].outer_radius);
    return widest > 0.7 * nodes_[parent_of(first)].thinnest && reach_of(first) < knob_length * widest;
  }

  // It begins where the swelling does.
  void start_crown(int section) {
    int entry = section;
    while (!starts_branch(entry)) {
      const Node& below = nodes_[parent_of(entry)];
      if (below.forks > 0 || below.outer_radius < 1.2 * below.thinnest) break;
      entry = parent_of(entry);
    }
    for (int inside = section; inside != parent_of(entry); inside = parent_of(inside))
      nodes_[inside].crown_entry = entry;
  }

  // Just below a fork a contour takes in the side branch too, which swells it and pulls it off the axis of a
  // trunk that goes straight on.
  void straighten_below_fork(int fork) {
    if (nodes_[fork].forks == 0 || is_in_crown(fork)) return;
    const Node& above = nodes_[after(fork)];
    int sound = fork;
    int steps = 1;
    for (; nodes_[sound].outer_radius > 1.1 * nodes_[sound].thinnest && !starts_branch(sound); ++steps)
      sound = parent_of(sound);
    const Node& below = nodes_[sound];
    if (above.outer_radius < 0.75 * below.outer_radius || steps * sets_.spacing > 3 * below.outer_radius)
      return;
    for (int step = 1, section = fork; step < steps; ++step, section = parent_of(section)) {
      const double share = 1.0 * step / steps;
      nodes_[section].centre = above.centre + share * (below.centre - above.centre);
      nodes_[section].outer_radius = std::lerp(above.outer_radius, below.outer_radius, share);
    }
  }

  // Within a crown, the wood's section is in proportion to the leaves beyond it: the pipe model.
  void size_wood() {
    for (Node& node : nodes_) {
      node.wood_radius = node.outer_radius;
      if (node.crown_entry < 0) continue;
      const Node& below = nodes_[parent_of(node.crown_entry)];
      const double share = node.area_beyond / below.area_beyond;
      node.wood_radius = below.thinnest * max(std::sqrt(share), 0.15);
    }
  }

  // Each last section moves out to the furthest point beyond it.
  void find_tips() {
    overhang_.resize(nodes_.size());
    const std::vector<Vec3>& points = shell_.piece().points;
    for (std::size_t point = 0; point < points.size(); ++point) {
      const int section = sets_.section_of_point[point];
      if (nodes_[section].heir >= 0) continue;
      overhang_[section] =
          max(overhang_[section], dot(points[point] - sections_[section].centre, nodes_[section].direction));
    }
  }

  Vec3 place_of(int section) const {
    return nodes_[section].centre + overhang_[section] * nodes_[section].direction;
  }

  // Whether one cylinder from `start` can stand for a run of sections.
  bool is_one_cylinder(const Vec3& start, std::span<const int> run) const {
    const Vec3 span = place_of(run.back()) - start;
    if (norm(span) > longest_ || is_in_crown(run.front()) != is_in_crown(run.back())) return false;
    return std::ranges::all_of(run, [&](int section) {
      const Node& node = nodes_[section];
      const double taper = node.wood_radius / nodes_[run.front()].wood_radius;
      const double stray = norm(cross(place_of(section) - start, normalized(span)));
      return stray <= most_stray * node.outer_radius && taper < most_taper && taper > 1 / most_taper;
    });
  }

  // Keeps the run's volume. Sections that do not advance, as on a cap, count for nothing.
  double radius_of(const Vec3& start, std::span<const int> run) const {
    double length = 0;
    double sum = 0;
    for (std::size_t n = 0; n < run.size(); ++n) {
      const double step = norm(place_of(run[n]) - (n == 0 ? start : place_of(run[n - 1])));
      const bool enters_crown = nodes_[run[n]].crown_entry == run[n];
      const double behind = nodes_[enters_crown ? run[n] : before(run[n])].wood_radius;
      length += step;
      sum += step * (square(behind) + square(nodes_[run[n]].wood_radius)) / 2;
    }
    return length > 0 ? std::sqrt(sum / length) : nodes_[run.front()].wood_radius;
  }

  void add_branch(int first) {
    std::vector chain{first};
    while (nodes_[chain.back()].heir >= 0) chain.push_back(nodes_[chain.back()].heir);
    Vec3 start = nodes_[first == 0 ? 0 : parent_of(first)].centre;
    int parent = first == 0 ? -1 : nodes_[parent_of(first)].cylinder;
    const Vec3 tip = place_of(chain.back());
    for (std::span<const int> rest = chain; !rest.empty();) {
      // No cylinder is a sliver, neither this one nor what it leaves.
      const auto is_sliver = [&](int section) {
        const double shortest = max(sets_.spacing / 2, min(nodes_[section].wood_radius, longest_ / 2));
        return min(norm(place_of(section) - start), norm(tip - place_of(section))) < shortest;
      };
      std::size_t count = 1;
      while (count < rest.size() &&
             (is_sliver(rest[count - 1]) || is_one_cylinder(start, rest.first(count + 1))))
        ++count;
      const std::span<const int> run = rest.first(count);
      limb_.cylinders.push_back({parent, start, place_of(run.back()), radius_of(start, run)});
      limb_.roles.push_back({run.front() == first, is_in_crown(run.back())});
      parent = static_cast<int>(limb_.cylinders.size()) - 1;
      for (const int section : run) nodes_[section].cylinder = parent;
      start = place_of(run.back());
      rest = rest.subspan(count);
    }
  }

  void bind() {
    for (int section = 0; section < size(); ++section) {
      Node& node = nodes_[section];
      if (node.is_bump) {
        node.cylinder = nodes_[parent_of(section)].cylinder;
        node.crown_entry = nodes_[parent_of(section)].crown_entry;
      }
      if (is_in_crown(section)) limb_.cylinders[node.cylinder].leaf_area += sections_[section].area;
    }
    for (const int section : sets_.section_of_point)
      limb_.cylinder_of_point.push_back(nodes_[after(section)].cylinder);
  }

  const Shell& shell_;
  double longest_;
  LevelSets sets_;
  const std::vector<CrossSection>& sections_;
  std::vector<Node> nodes_;
  std::vector<double> overhang_;  // m
  Limb limb_;
};

}  // namespace

int Limb::crowns() const {
  int count = 0;
  for (std::size_t n = 0; n < roles.size(); ++n)
    count += roles[n].is_in_crown && (n == 0 || !roles[cylinders[n].parent].is_in_crown) ? 1 : 0;
  return count;
}

Limb trace_limb(const Shell& shell, const End& base, double longest) {
  return Tracer(shell, base, longest).trace();
}

}  // namespace bough
