#include "sim/tree/tree.h"

#include <algorithm>

#include "core/cpu.h"
#include "sim/tree/foliage.h"
#include "sim/tree/modes.h"

namespace bough {
namespace {

Sway sway_of(const Tree& tree, const Mode& mode) {
  const std::optional<double>& roots = tree.wood.root_stiffness;
  Sway sway{mode.frequency, mode.elastic_share,
            mode.elastic_share - (roots ? square(mode.base_moment) / *roots : 0)};
  for (std::size_t n = 0; n < tree.skeleton.size() && mode.modal_mass > 0; ++n) {
    const int parent = tree.skeleton[n].parent;
    const Vec3 middle = 0.5 * (mode.displacement[n] + (parent < 0 ? Vec3{} : mode.displacement[parent]));
    sway.wood_area += tree.skeleton[n].drag_area() * dot(middle, middle) / mode.modal_mass;
    sway.leaf_area += tree.leaf_area[n] * dot(middle, middle) / mode.modal_mass;
  }
  return sway;
}

struct Candidate {
  int segment;
  Vec3 place;
  double clearance = Bounds::far;  // m^2 to the nearest one taken; negative once it is taken itself
};

// Takes the candidates at the indices `wanted`, and then always the one farthest from those taken.
std::vector<int> farthest_apart(std::vector<Candidate> candidates, const std::vector<std::size_t>& wanted,
                                int most) {
  std::vector<int> taken;
  const auto take = [&](Candidate& next) {
    if (next.clearance < 0 || std::ssize(taken) >= most) return false;
    taken.push_back(next.segment);
    next.clearance = -1;
    for (Candidate& other : candidates) {
      const Vec3 apart = other.place - next.place;
      other.clearance = min(other.clearance, dot(apart, apart));
    }
    return true;
  };
  for (const std::size_t index : wanted) take(candidates[index]);
  while (take(*std::ranges::max_element(candidates, {}, &Candidate::clearance))) {
  }
  return taken;
}

std::vector<int> in_order(std::vector<int> segments) {
  std::ranges::sort(segments);
  segments.erase(std::ranges::unique(segments).begin(), segments.end());
  return segments;
}

}  // namespace

double Tree::mass() const {
  return wood.density * wood_volume(skeleton) + foliage.mass_per_area * foliage.area;
}

double Tree::drag_area() const {
  double area = foliage.drag_coefficient * foliage.area;
  for (const Cylinder& segment : skeleton) area += wood.drag_coefficient * segment.drag_area();
  return area;
}

Tree make_tree(std::string name, Skeleton skeleton, const Wood& wood, const Foliage& foliage,
               double gravity) {
  Tree tree{std::move(name), std::move(skeleton), wood, foliage};
  tree.leaf_area = spread_leaf_area(tree.skeleton, foliage.area);
  std::vector<double> leaf_mass = tree.leaf_area;
  for (double& mass : leaf_mass) mass *= foliage.mass_per_area;
  tree.linkage = make_linkage(tree.skeleton, wood, leaf_mass, gravity);

  LowModes modes;
  in_parallel(2, [&](std::size_t job) {
    if (job == 0) {
      modes = low_modes(tree.linkage, bears(tree.linkage, 1));
    } else {
      tree.buckling_factor = buckling_factor(tree.linkage);
      tree.branching = find_branches(tree.skeleton);
    }
  });
  const auto& [first, sway] = modes;
  tree.frequency = first.frequency;
  tree.elastic_share = first.elastic_share;
  tree.sway = sway_of(tree, sway);
  return tree;
}

std::vector<int> stem_segments(const Tree& tree) {
  std::vector<int> stem;
  for (int n = 0; n < std::ssize(tree.skeleton); ++n) {
    if (tree.branching.branch_of_segment[n] == 0) stem.push_back(n);
  }
  return stem;
}

int top_of_bole(const Tree& tree) {
  int top = 0;
  for (const int segment : stem_segments(tree)) {
    if (tree.skeleton[segment].radius >= tree.skeleton.front().radius / 4) top = segment;
  }
  return top;
}

double stem_mass(const Tree& tree) {
  double volume = 0;
  for (const int segment : stem_segments(tree))
    volume += tree.skeleton[segment].volume() - tree.skeleton[segment].twig_volume;
  return tree.wood.density * volume;
}

std::optional<StemPoint> stem_at(const Tree& tree, double height) {
  for (const int segment : stem_segments(tree)) {
    const Cylinder& cylinder = tree.skeleton[segment];
    if (cylinder.end.z < height - 1e-9) continue;
    const double rise = cylinder.end.z - cylinder.start.z;
    return StemPoint{segment, rise > 0 ? clamp((height - cylinder.start.z) / rise, 0.0, 1.0) : 0};
  }
  return std::nullopt;
}

// Newton's method on the squared frequency, which gravity shifts but leaves nearly linear in the factor.
// Where a step would leave the bracket, as it may near buckling, the bracket is halved instead.
std::optional<Tree> calibrated(Tree tree, double frequency) {
  const Wood given = tree.wood;
  double too_soft = 1e-3;
  double too_stiff = 1e3;
  double factor = 1;
  for (int iteration = 0; iteration < 60 && too_stiff > too_soft * (1 + 1e-9); ++iteration) {
    const double shortfall = square(frequency / tree.sway.frequency) - 1;
    // A huge tree's frequency is found less finely.
    if (tree.is_stable() && std::abs(shortfall) < (iteration < 10 ? 1e-6 : 1e-4)) return tree;
    (!tree.is_stable() || shortfall > 0 ? too_soft : too_stiff) = factor;
    factor *= tree.is_stable() ? 1 + shortfall / tree.sway.wood_share : 1.1 / tree.buckling_factor;
    if (factor <= too_soft || factor >= too_stiff) factor = std::sqrt(too_soft * too_stiff);

    Wood wood = given;
    wood.youngs_modulus *= factor;
    wood.shear_modulus *= factor;
    tree = make_tree(tree.name, tree.skeleton, wood, tree.foliage, -tree.linkage.gravity.z);
  }
  return std::nullopt;
}

std::vector<int> spread_tips(const Tree& tree, int most) {
  const Skeleton& skeleton = tree.skeleton;
  std::vector<Candidate> tips;
  for (const Branch& branch : find_branches(skeleton, every_level).branches)
    tips.push_back({branch.last, branch.tip});
  const auto highest = std::ranges::max_element(tips, {}, [](const Candidate& tip) { return tip.place.z; });
  std::vector<std::size_t> wanted{static_cast<std::size_t>(highest - tips.begin())};
  for (int level = 0; level < branch_levels; ++level) {
    const auto found = std::ranges::find(
        tips, level, [&](const Candidate& tip) { return tree.branching.level_of(tip.segment); });
    if (found != tips.end()) wanted.push_back(found - tips.begin());
  }
  std::vector<int> taken = farthest_apart(std::move(tips), wanted, most);
  // Where a twig arches over, the top of the tree is not a tip.
  const auto top =
      std::ranges::max_element(skeleton, {}, [](const Cylinder& cylinder) { return cylinder.end.z; });
  taken.push_back(static_cast<int>(top - skeleton.begin()));
  return in_order(std::move(taken));
}

std::vector<int> spread_segments(const Skeleton& skeleton, int most) {
  std::vector<Candidate> middles;
  middles.reserve(skeleton.size());
  for (int n = 0; n < std::ssize(skeleton); ++n) middles.push_back({n, skeleton[n].middle()});
  return in_order(farthest_apart(std::move(middles), {}, most));
}

}  // namespace bough
