#include "sim/scene/directing.h"

#include <algorithm>
#include <tuple>

#include "sim/tree/foliage.h"

namespace bough {
namespace {

constexpr double usual_gravity = 9.81;

constexpr double fresh_breeze = 8;              // m/s
constexpr double gale_gust = 0.4 * gale_speed;  // m/s: twice the usual deviation
constexpr double most_strain = 0.25;            // of a mesh's edge, in such a gust

// Herbs bend much further than trees.
double sway_for_size(const Skeleton& cylinders, double least_sway) {
  constexpr double smallest_tree = 6;  // m
  return least_sway * std::sqrt(clamp(smallest_tree / bounds_of(cylinders).longest_side(), 1.0, 36.0));
}

// N on each cylinder, in a wind (m/s) at 10 m over open ground. A gust (m/s) is as strong at any height.
std::vector<double> wind_loads(const Skeleton& cylinders, const Wood& wood, const Foliage& leaves,
                               double wind, double gust = 0) {
  constexpr double air_density = 1.225;
  constexpr double roughness = 0.03;  // m
  const Bounds bounds = bounds_of(cylinders);
  // What hangs or lies low is as limp as the rest.
  const double lowest = max(0.3 * bounds.size().z, 0.1 * bounds.longest_side());
  std::vector<double> loads = spread_leaf_area(cylinders, leaves.area);
  for (std::size_t n = 0; n < loads.size(); ++n) {
    const double speed = gust + wind * std::log1p(max(cylinders[n].middle().z, lowest) / roughness) /
                                    std::log1p(10 / roughness);
    const double streamlining = std::pow(max(speed / leaves.streamlining_speed, 1.0), leaves.vogel_exponent);
    loads[n] = air_density / 2 * square(speed) *
               (wood.drag_coefficient * cylinders[n].drag_area() +
                streamlining * leaves.drag_coefficient * loads[n]);
  }
  return loads;
}

// N, likewise.
std::vector<double> weights_of(const Skeleton& cylinders, const Wood& wood, const Foliage& leaves) {
  std::vector<double> loads = spread_leaf_area(cylinders, leaves.area);
  for (std::size_t n = 0; n < loads.size(); ++n)
    loads[n] = usual_gravity * (wood.density * cylinders[n].volume() + leaves.mass_per_area * loads[n]);
  return loads;
}

// N m at each cylinder's start, were those loads to come from the side that tells most.
std::vector<double> sideways_moments(const Skeleton& cylinders, std::span<const double> loads) {
  std::vector<double> force(cylinders.size());
  std::vector<double> along_wood(cylinders.size());
  std::vector<Vec3> lever(cylinders.size());
  std::vector<double> moments(cylinders.size());
  for (std::size_t n = cylinders.size(); n-- > 0;) {
    const Cylinder& own = cylinders[n];
    along_wood[n] += (force[n] + loads[n] / 2) * own.length();
    lever[n] += loads[n] * own.middle();
    force[n] += loads[n];
    // Loads on either side of a joint may cancel in a steady wind, but not in a gust.
    moments[n] = max(norm(lever[n] - force[n] * own.start), 0.4 * along_wood[n]);
    if (own.parent < 0) continue;
    force[own.parent] += force[n];
    lever[own.parent] += lever[n];
    along_wood[own.parent] += along_wood[n] + force[n] * norm(own.start - cylinders[own.parent].end);
  }
  return moments;
}

// N m about each cylinder's own axis, were those loads to be level and to come from the side that tells most.
std::vector<double> twisting_moments(const Skeleton& cylinders, std::span<const double> loads) {
  std::vector<double> force(cylinders.size());
  std::vector<Vec3> lever(cylinders.size());
  std::vector<double> moments(cylinders.size());
  for (std::size_t n = cylinders.size(); n-- > 0;) {
    const Cylinder& own = cylinders[n];
    const Vec3 per_heading = cross(own.direction(), lever[n] - force[n] * own.start);
    moments[n] = std::hypot(per_heading.x, per_heading.y);
    if (own.parent < 0) continue;
    force[own.parent] += force[n] + loads[n];
    lever[own.parent] += lever[n] + loads[n] * own.middle();
  }
  return moments;
}

// A limb or a spine.
struct Run {
  std::vector<int> cylinders;  // in order along it
  double length = 0;           // m
};

// Those of the fronds, or else all others. The foot that several stems share is no part of any.
std::vector<Run> runs_of(const Skeleton& cylinders, const TreeMesh& mesh, bool are_fronds) {
  std::vector<Run> runs(mesh.elements.size());
  for (int n = 0; n < std::ssize(cylinders); ++n) {
    const int element = mesh.element_of_cylinder.at(cylinders[n].source);
    const ElementKind kind = mesh.elements[element].kind;
    if ((kind == ElementKind::frond) != are_fronds || kind == ElementKind::rigid ||
        cylinders[n].is_common_foot())
      continue;
    runs[element].cylinders.push_back(n);
    runs[element].length += cylinders[n].length();
  }
  std::erase_if(runs, [](const Run& run) { return run.cylinders.empty(); });
  return runs;
}

// N m^2
double rigidity_of(const Cylinder& cylinder, const Wood& wood) {
  return wood.youngs_modulus * cylinder.second_moment() * cylinder.stiffness_factor;
}

void set_rigidity(Cylinder& cylinder, const Wood& wood, double rigidity) {
  cylinder.stiffness_factor = rigidity / (wood.youngs_modulus * cylinder.second_moment());
}

// rad. A joint takes half of its own segment's turn and half of its parent's.
struct HalfTurn {
  double bend;
  Vec3 twist;
};

// In its strong gusts, which near the ground are as fast as the mean wind.
std::vector<HalfTurn> half_turns_in_a_gale(const Skeleton& segments, const Growing& tree) {
  const std::vector<double> loads = wind_loads(segments, tree.wood, tree.foliage, gale_speed, gale_gust);
  const std::vector<double> bending = sideways_moments(segments, loads);
  const std::vector<double> twisting = twisting_moments(segments, loads);
  const double twist_per_bend = tree.wood.youngs_modulus / (2 * tree.wood.shear_modulus);
  std::vector<HalfTurn> halves;
  halves.reserve(segments.size());
  for (std::size_t n = 0; n < segments.size(); ++n) {
    const double compliance = segments[n].length() / (2 * rigidity_of(segments[n], tree.wood));
    halves.push_back(
        {compliance * bending[n], compliance * twist_per_bend * twisting[n] * segments[n].direction()});
  }
  return halves;
}

// The bakes add or blend turns as if they were small. That deforms a solid by about half the square of its
// turn from the ground, so this raises the factors of all that bears a crown until that is slight.
void steady_crowns(const Skeleton& segments, const TreeMesh& mesh, std::span<const HalfTurn> halves,
                   std::span<double> factors) {
  const double most_turn = std::sqrt(2 * most_strain);  // rad
  std::vector<double> turns(segments.size());
  for (std::size_t n = 0; n < segments.size(); ++n) {
    const int parent = segments[n].parent;
    turns[n] =
        (parent < 0 ? 0 : turns[parent]) + 2 * std::hypot(halves[n].bend, norm(halves[n].twist)) / factors[n];
  }
  std::vector<double> excess(segments.size(), 1);
  for (std::size_t n = segments.size(); n-- > 0;) {
    if (mesh.elements[mesh.element_of_cylinder.at(segments[n].source)].kind == ElementKind::crown)
      excess[n] = max(excess[n], turns[n] / most_turn);
    if (const int parent = segments[n].parent; parent >= 0) excess[parent] = max(excess[parent], excess[n]);
    factors[n] *= excess[n];
  }
}

// Whether little of its surface is leaves or fronds, which stir in any breeze.
bool is_solid(const TreeMesh& mesh) {
  const std::vector<Vec3>& places = mesh.surface.positions;
  double whole = 0;
  double loose = 0;
  for (const auto& [a, b, c] : mesh.surface.triangles) {
    const double area = norm(cross(places[b] - places[a], places[c] - places[a]));
    const ElementKind kind = mesh.elements[mesh.element_of_vertex[a]].kind;
    whole += area;
    loose += kind == ElementKind::leaf || kind == ElementKind::frond ? area : 0;
  }
  return loose < 0.1 * whole;
}

// m, of what lies within a twentieth of its height of the ground. Zero for a plant in a pot.
double foot_radius(const TreeMesh& mesh) {
  const double height = bounds_of(mesh.surface.positions).high.z;
  double radius = 0;
  for (const Vec3& place : mesh.surface.positions)
    radius = max(radius, place.z < 0.05 * height ? std::hypot(place.x, place.y) : 0);
  return radius;
}

// N m/rad, by which its weight would tip it further.
double toppling_stiffness(const Skeleton& segments, const Growing& tree) {
  const std::vector<double> weights = weights_of(segments, tree.wood, tree.foliage);
  double sum = 0;
  for (std::size_t n = 0; n < segments.size(); ++n) sum += weights[n] * segments[n].middle().z;
  return sum;
}

// m, of the segment that those loads move most, were each joint to turn the way that tells most.
double furthest_sway(const Skeleton& segments, const Wood& wood, std::span<const double> moments) {
  std::vector<double> turns(segments.size());
  std::vector<double> sways(segments.size());
  for (std::size_t n = 0; n < segments.size(); ++n) {
    const Cylinder& own = segments[n];
    const double turn = moments[n] * own.length() / rigidity_of(own, wood);
    turns[n] = (own.parent < 0 ? 0 : turns[own.parent]) + turn;
    sways[n] = (own.parent < 0 ? 0 : sways[own.parent]) + (turns[n] - turn / 2) * own.length();
  }
  return std::ranges::max(sways);
}

}  // namespace

void size_spines(Skeleton& cylinders, const TreeMesh& mesh) {
  constexpr double slender_turn = 0.4;    // rad, from base to tip
  constexpr double rib_over_blade = 0.3;  // by mass
  const std::vector<Run> spines = runs_of(cylinders, mesh, true);
  if (spines.empty()) return;
  const Wood wood;
  const Foliage leaves{.area = own_leaf_area(cylinders)};
  std::vector<double> widths;
  widths.reserve(spines.size());
  for (const auto& [run, length] : spines) {
    double area = 0;
    for (const int n : run) area += cylinders[n].leaf_area + cylinders[n].twig_area;
    const double width = widths.emplace_back(area / length);
    const double radius = std::sqrt(rib_over_blade * leaves.mass_per_area * width / (pi * wood.density));
    for (const int n : run) cylinders[n].radius = min(cylinders[n].radius, radius);
  }
  const std::vector<double> by_wind =
      sideways_moments(cylinders, wind_loads(cylinders, wood, leaves, fresh_breeze));
  const std::vector<double> by_weight = sideways_moments(cylinders, weights_of(cylinders, wood, leaves));
  for (std::size_t index = 0; index < spines.size(); ++index) {
    const auto& [run, length] = spines[index];
    // A card that curves in its own plane stretches along one edge, by the turn times half its width.
    const double turn = slender_turn / std::hypot(1, 3 * widths[index] / length);
    for (const int n : run)
      set_rigidity(cylinders[n], wood, length * max(by_wind[n] / turn, by_weight[n] / slender_turn));
  }
}

Stiffened thin_stout_limbs(Skeleton& cylinders, const TreeMesh& mesh, const Growing& tree,
                           double least_sway) {
  // rad along a limb, were it held level. At the first it sways at a tree's pace, about 2.5 Hz over the root
  // of its length in m; and at the second it still bears several times its weight.
  constexpr double usual_droop = 0.12;
  constexpr double most_droop = 0.25;
  least_sway = sway_for_size(cylinders, least_sway);
  const Wood& wood = tree.wood;
  const Skeleton drawn = cylinders;
  const std::vector<double> loads = wind_loads(drawn, wood, tree.foliage, fresh_breeze);
  const std::vector<double> by_wind = sideways_moments(drawn, loads);
  std::vector<Run> limbs = runs_of(drawn, mesh, false);
  std::erase_if(limbs, [&](const Run& limb) {
    double sway = 0;  // m
    for (const int n : limb.cylinders)
      sway += by_wind[n] * drawn[n].length() * norm(drawn[limb.cylinders.back()].end - drawn[n].middle()) /
              rigidity_of(drawn[n], wood);
    return sway >= least_sway * limb.length || !(sway > 0);
  });

  // Each is to curve evenly, or a slim neck would take all of the bend as a kink.
  const auto rigidity_for = [&](const Run& limb, int n) {
    return by_wind[n] * limb.length / (2 * least_sway);
  };
  for (const Run& limb : limbs) {
    for (const int n : limb.cylinders) {
      Cylinder& own = cylinders[n];
      const double for_bend = own.radius * std::pow(rigidity_for(limb, n) / rigidity_of(own, wood), 0.25);
      const double drag = loads[n] * min(1.0, own.drag_area() / max(own.leaf_area, 1e-30));
      const double weight = drag * usual_droop / (2 * least_sway);
      const double for_pace = std::sqrt(weight / (usual_gravity * wood.density * pi * own.length()));
      own.radius = min(own.radius, max(for_bend, for_pace));
      own.twig_area += drawn[n].drag_area() - own.drag_area();
    }
  }
  const std::vector<double> by_weight =
      sideways_moments(cylinders, weights_of(cylinders, wood, tree.foliage));
  Stiffened change{static_cast<int>(limbs.size())};
  for (const Run& limb : limbs) {
    for (const int n : limb.cylinders) {
      const double as_drawn = rigidity_of(drawn[n], wood);
      set_rigidity(cylinders[n], wood,
                   min(as_drawn, max(rigidity_for(limb, n), by_weight[n] * limb.length / most_droop)));
      change.largest_factor = max(change.largest_factor, as_drawn / rigidity_of(cylinders[n], wood));
    }
  }
  return change;
}

// A turn at a joint pulls an edge that lies across it by the distance from the joint to the edge's line.
Stiffened stiffen_against_stretch(Skeleton& segments, const TreeMesh& mesh, const Growing& tree) {
  const std::vector<HalfTurn> halves = half_turns_in_a_gale(segments, tree);
  const double unseen = unseen_length(bounds_of(segments).longest_side());
  const std::vector<Vec3>& places = mesh.surface.positions;
  std::vector<double> factors(segments.size(), 1);
  std::vector<int> joints;
  for (const Index3& triangle : mesh.surface.triangles) {
    for (int corner = 0; corner < 3; ++corner) {
      const std::array ends{triangle[corner], triangle[(corner + 1) % 3]};
      int one = mesh.bindings[ends[0]].carriers.front();
      int other = mesh.bindings[ends[1]].carriers.front();
      if (one == other) continue;
      const Vec3 edge = places[ends[1]] - places[ends[0]];
      const double length = norm(edge);
      double pull = 0;   // m^2: how far one end moves along the edge, times its length
      double shift = 0;  // m, in any direction
      for (joints.clear(); one != other; one = segments[one].parent) {
        if (one < other) std::swap(one, other);
        const HalfTurn& own = halves[one];
        const HalfTurn& below = halves[segments[one].parent];
        const Vec3 arm = places[ends[0]] - segments[one].start;
        const Vec3 lever = cross(arm, edge);
        pull += std::sqrt(square(own.bend + below.bend) * dot(lever, lever) +
                          square(std::abs(dot(own.twist, lever)) + std::abs(dot(below.twist, lever))));
        shift +=
            (own.bend + below.bend) * norm(arm) + norm(cross(own.twist, arm)) + norm(cross(below.twist, arm));
        joints.insert(joints.end(), {one, segments[one].parent});
      }
      // The square of its length grows by 2 pull + shift^2. The shear tells on a short edge far from the
      // joints.
      const double room = square(length + most_strain * (length + unseen)) - square(length);
      const double factor = (pull + std::sqrt(square(pull) + room * square(shift))) / room;
      for (const int joint : joints) factors[joint] = max(factors[joint], factor);
    }
  }
  steady_crowns(segments, mesh, halves, factors);
  Stiffened change;
  for (std::size_t n = 0; n < segments.size(); ++n) {
    segments[n].stiffness_factor *= factors[n];
    change = {change.count + (factors[n] > 1 ? 1 : 0), max(change.largest_factor, factors[n])};
  }
  return change;
}

bool put_bush_in_leaf(Skeleton& segments, const TreeMesh& mesh, Growing& tree) {
  constexpr double least_foot = 0.15;  // of its height
  const Bounds bounds = bounds_of(mesh.surface.positions);
  const bool is_squat = max(bounds.size().x, bounds.size().y) > 0.8 * bounds.high.z;
  if (!is_squat || foot_radius(mesh) < least_foot * bounds.high.z || !is_solid(mesh)) return false;
  const std::vector<double> leaves = spread_leaf_area(segments, tree.foliage.area);
  const std::vector<double> drags = wind_loads(segments, tree.wood, tree.foliage, fresh_breeze);
  for (Cylinder& segment : segments) std::tie(segment.leaf_area, segment.twig_area) = std::pair(1, 0);
  Foliage each = tree.foliage;
  each.area = 0;
  const std::vector<double> bare = wind_loads(segments, tree.wood, each, fresh_breeze);
  each.area = static_cast<double>(segments.size());
  const std::vector<double> leafy = wind_loads(segments, tree.wood, each, fresh_breeze);
  for (std::size_t n = 0; n < segments.size(); ++n)
    segments[n].leaf_area = leafy[n] > bare[n] ? (drags[n] - bare[n]) / (leafy[n] - bare[n]) : leaves[n];
  tree.foliage.area = own_leaf_area(segments);
  return true;
}

std::optional<double> roots_for_sway(const Skeleton& segments, const TreeMesh& mesh, const Growing& tree,
                                     double least_sway) {
  constexpr double most_lift = 0.025;       // of its height, at the rim of its foot in a gale's gust
  constexpr double most_tilt = 0.5;         // rad, then
  constexpr double spare_weight = 8;        // times its own, under which it would topple
  constexpr double for_want_of_leaves = 3;  // times the sway, since that is all that shows in a light wind
  const double foot = foot_radius(mesh);
  if (foot == 0 || tree.foliage.area == 0 || !is_solid(mesh)) return std::nullopt;
  const auto moments_in = [&](double wind, double gust) {
    return sideways_moments(segments, wind_loads(segments, tree.wood, tree.foliage, wind, gust));
  };
  const std::vector<double> moments = moments_in(fresh_breeze, 0);
  const double height = bounds_of(mesh.surface.positions).high.z;
  const double wanted = for_want_of_leaves * sway_for_size(segments, least_sway) * height;
  const double lacking = wanted - furthest_sway(segments, tree.wood, moments);
  if (lacking <= 0.25 * wanted || moments.front() <= 0) return std::nullopt;
  const double in_a_gale = moments_in(gale_speed, gale_gust).front();
  return std::max({moments.front() * height / lacking, in_a_gale * foot / (most_lift * height),
                   in_a_gale / most_tilt, spare_weight * toppling_stiffness(segments, tree)});
}

// Stiffness and mass over the same factor keep the frequency. Less mass alone quickens the sway, and with as
// much more gravity it is the same motion on a faster clock.
Growing directed(Growing tree, const TreeSection& section) {
  const double lighter = section.sway * square(section.tempo);
  tree.gravity *= square(section.tempo);
  tree.wood.youngs_modulus /= section.sway;
  tree.wood.shear_modulus /= section.sway;
  if (tree.wood.root_stiffness) *tree.wood.root_stiffness /= section.sway;
  tree.wood.density /= lighter;
  tree.foliage.mass_per_area /= lighter;
  tree.foliage.stirring_depth /= lighter;
  return tree;
}

Tree directed(Tree tree, const TreeMesh* mesh, const TreeSection& section) {
  const std::vector<double>& by_level = section.sway_by_level;
  if (section.sway == 1 && section.tempo == 1 && by_level.empty()) return tree;
  constexpr double least_factor = 1e-4;
  Growing growing = directed({tree.wood, tree.foliage, -tree.linkage.gravity.z,
                              2 * bounds_of(tree.skeleton).longest_side(), section.least_buckling_factor},
                             section);
  Skeleton segments = std::move(tree.skeleton);
  for (int n = 0; !by_level.empty() && n < std::ssize(segments); ++n) {
    const std::size_t level = mesh != nullptr
                                  ? mesh->elements[mesh->element_of_cylinder.at(segments[n].source)].level
                                  : tree.branching.level_of(n);
    segments[n].stiffness_factor /= max(by_level[min(level, by_level.size() - 1)], least_factor);
  }
  if (std::optional<double>& roots = growing.wood.root_stiffness; roots && !by_level.empty())
    roots = max(*roots / max(by_level.front(), least_factor),
                min(*roots, 2 * toppling_stiffness(segments, growing)));
  if (!by_level.empty() && std::ranges::max(by_level) > 1) stiffen_against_buckling(segments, growing);
  return make_tree(std::move(tree.name), std::move(segments), growing.wood, growing.foliage, growing.gravity);
}

}  // namespace bough
