#include "sim/scene/slenderness.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "sim/dynamics/stiffening.h"
#include "sim/tree/calibration.h"
#include "sim/tree/tree_mesh.h"

namespace bough {
namespace {

// A class costs a model and a batch of lanes, so there are more than this only to keep within that error.
constexpr std::size_t usual_most_classes = 16;
constexpr double most_dbh_error = 0.05;

using SurveyedCopies = std::span<const SurveyedCopy>;

// The fewest runs of sorted copies, each within `error` of one width.
std::vector<SurveyedCopies> runs_within(SurveyedCopies copies, double error) {
  std::vector<SurveyedCopies> runs;
  while (!copies.empty()) {
    const double widest = copies.front().width_scale * square(1 + error);
    const auto end = std::ranges::upper_bound(copies, widest, {}, &SurveyedCopy::width_scale);
    runs.emplace_back(copies.begin(), end);
    copies = {end, copies.end()};
  }
  return runs;
}

std::vector<SurveyedCopies> narrowest_runs(SurveyedCopies copies) {
  constexpr int steps = 20;
  for (int step = 0; step < steps; ++step) {
    std::vector<SurveyedCopies> runs = runs_within(copies, most_dbh_error * step / steps);
    if (runs.size() <= usual_most_classes) return runs;
  }
  return runs_within(copies, most_dbh_error);
}

Vec3 widened(const Vec3& point, double factor) { return {factor * point.x, factor * point.y, point.z}; }

TreeMesh widened(TreeMesh mesh, double factor) {
  for (Vec3& position : mesh.surface.positions) position = widened(position, factor);
  for (Vec3f& normal : mesh.surface.normals)
    normal = normalized(widened(normal.as<double>(), 1 / factor)).as<float>();
  for (MeshElement& element : mesh.elements) {
    const Vec3 direction = widened(element.direction, factor);
    element.pivot = widened(element.pivot, factor);
    element.direction = normalized(direction);
    element.extent *= norm(direction);
  }
  return mesh;
}

Tree with_skeleton(const Tree& tree, Skeleton skeleton) {
  Tree made = make_tree(tree.name, std::move(skeleton), tree.wood, tree.foliage, -tree.linkage.gravity.z);
  made.mesh = tree.mesh;
  return made;
}

// The crown's width follows the stem's, and the leaf area its cross-section, as they do in a stand.
Tree widened(Tree tree, const std::string& name, double factor) {
  for (Cylinder& cylinder : tree.skeleton) {
    const double stretch = norm(widened(cylinder.direction(), factor));
    cylinder.start = widened(cylinder.start, factor);
    cylinder.end = widened(cylinder.end, factor);
    cylinder.radius *= factor;
    cylinder.leaf_area *= square(factor);
    cylinder.twig_area *= factor * stretch;
    cylinder.twig_volume *= square(factor) * stretch;
  }
  tree.name = name;
  tree.foliage.area *= square(factor);
  if (tree.mesh) tree.mesh = std::make_shared<const TreeMesh>(widened(*tree.mesh, factor));
  return with_skeleton(tree, tree.skeleton);
}

// As when it was first coarsened.
Tree swaying_as(const Tree& whole, const Tree& coarse) {
  const std::optional<Tree> tuned =
      whole.is_stable() ? calibrated(coarse, whole.sway.frequency) : std::nullopt;
  if (!tuned) return coarse;
  Skeleton skeleton = coarse.skeleton;
  for (Cylinder& piece : skeleton)
    piece.stiffness_factor *= tuned->wood.youngs_modulus / coarse.wood.youngs_modulus;
  return with_skeleton(coarse, std::move(skeleton));
}

// The surveyed trees stand, whatever the form of the one that is drawn out to their size.
void make_it_stand(PlantedStand& planted, const TreeSection& section) {
  const double wanted =
      section.least_buckling_factor * std::ranges::max(planted.stand.copies, {}, &Placement::burden).burden();
  Tree& tree = planted.stand.tree;
  if (section.repair != RepairLevel::automatic || tree.buckling_factor >= wanted) return;
  Skeleton skeleton = tree.skeleton;
  const double longest = std::ranges::max(skeleton, {}, &Cylinder::length).length();
  const Stiffened change = stiffen_against_buckling(
      skeleton, {tree.wood, tree.foliage, -tree.linkage.gravity.z, 2 * longest, wanted});
  if (change.count == 0) return;
  tree = with_skeleton(tree, std::move(skeleton));
  planted.origin.repairs.push_back(
      {"buckling", change.count,
       fmt::format("made {} of the segments up to {:.3g} times as stiff, so that its tallest copy stands",
                   change.count, change.largest_factor)});
}

PlantedStand class_of(PlantedStand planted, const TreeSection& section, const std::string& name,
                      SurveyedCopies copies) {
  const double factor = std::sqrt(copies.front().width_scale * copies.back().width_scale);
  Stand& stand = planted.stand;
  stand.tree = widened(stand.tree, name, factor);
  if (stand.uncoarsened) {
    stand.uncoarsened = std::make_shared<const Tree>(widened(stand.whole(), name, factor));
    stand.tree = swaying_as(stand.whole(), stand.tree);
  }
  stand.copies.clear();
  for (const auto& [copy, width_scale] : copies) stand.copies.emplace_back(copy).girth = width_scale / factor;
  make_it_stand(planted, section);
  return planted;
}

}  // namespace

std::vector<PlantedStand> classes_of(const PlantedStand& usual, const TreeSection& section,
                                     std::vector<SurveyedCopy> copies) {
  std::ranges::stable_sort(copies, {}, &SurveyedCopy::width_scale);
  const std::vector<SurveyedCopies> runs = narrowest_runs(copies);
  std::vector<PlantedStand> classes;
  classes.reserve(runs.size());
  for (const SurveyedCopies run : runs) {
    const int number = static_cast<int>(classes.size()) + 1;
    classes.push_back(class_of(usual, section, name_of_class(section.name, number), run));
  }
  return classes;
}

}  // namespace bough
