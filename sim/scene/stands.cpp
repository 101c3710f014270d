#include "sim/scene/stands.h"

#include <fmt/core.h>
#include <algorithm>
#include <span>
#include <utility>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment.h"
#include "sim/dynamics/stiffening.h"
#include "sim/scene/planting.h"
#include "sim/scene/tree_loader.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree.h"
#include "sim/tree/tree_mesh.h"

namespace bough {
namespace {

// A stem's width sets its crown's, which a copy cannot change. So stems that a survey gives both a height and
// a dbh are sorted into classes of slenderness, each a stand with a tree of its own. A copy's girth is the
// rest.

struct SurveyedCopy {
  Placement copy;
  double width_scale = 1;  // as in ScatterPoint
};

struct PlantedStand {
  Stand stand;
  TreeOrigin origin;
};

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
    Tree whole = widened(stand.whole(), name, factor);
    stand.tree = swaying_as(whole, stand.tree);
    // It is only drawn from here on, and a plot has dozens of classes.
    whole.linkage = {.gravity = whole.linkage.gravity};
    stand.uncoarsened = std::make_shared<const Tree>(std::move(whole));
  }
  stand.copies.clear();
  for (const auto& [copy, width_scale] : copies) stand.copies.emplace_back(copy).girth = width_scale / factor;
  make_it_stand(planted, section);
  return planted;
}

// From the slenderest to the stoutest, named by name_of_class(). Each has the segments of `usual`.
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

constexpr std::size_t most_scattered_trees = 100'000;
constexpr std::size_t most_tufts = 4'000'000;

// Makes each tree of the stock when it is first asked for.
class Stock {
 public:
  explicit Stock(Scene& scene)
      : scene_(scene), stands_(scene.experiment.stock.size()), surveyed_(stands_.size()) {}

  std::size_t index_of(const std::string& name) const {
    const std::vector<TreeSection>& sections = scene_.experiment.stock;
    return std::ranges::find(sections, name, &TreeSection::name) - sections.begin();
  }

  Stand& stand_of(const std::string& name) {
    std::vector<TreeSection>& sections = scene_.experiment.stock;
    const std::size_t index = index_of(name);
    Stand& stand = stands_[index].stand;
    if (!stand.tree.skeleton.empty()) return stand;
    Scene alone;
    alone.experiment.source = scene_.experiment.source;
    alone.experiment.run = scene_.experiment.run;
    alone.experiment.trees = {sections[index]};
    if (std::exchange(alone.experiment.trees.front().position, {}) != Vec3{}) {
      scene_.warnings.push_back(
          fmt::format("tree {} is scattered, so its tree.position is not used. To stand it alone, leave it "
                      "out of scatter.trees",
                      in_quotes(name)));
    }
    plant_trees(alone);
    if (alone.stands.size() > 1) {
      throw InputError(
          fmt::format("{}: tree {} is scattered, but {} holds {} trees. Pick one with tree.index",
                      scene_.experiment.source.string(), in_quotes(name), sections[index].file.string(),
                      alone.stands.size()));
    }
    sections[index] = std::move(alone.experiment.trees.front());
    scene_.inputs.insert(scene_.inputs.end(), alone.inputs.begin(), alone.inputs.end());
    scene_.warnings.insert(scene_.warnings.end(), alone.warnings.begin(), alone.warnings.end());
    stands_[index] = {std::move(alone.stands.front()), std::move(alone.origins.front())};
    stand.is_scattered = true;
    stand.copies.clear();
    return stand;
  }

  StemSize size_of(const std::string& name) {
    constexpr double breast_height = 1.3;  // m
    const Tree& tree = stand_of(name).whole();
    return {bounds_of(tree.skeleton).high.z,
            2 * tree.skeleton[stem_at(tree, breast_height).value_or(StemPoint{}).segment].radius};
  }

  void plant(const std::string& name, const Placement& copy, double width_scale) {
    Stand& stand = stand_of(name);
    width_scale == 1 ? stand.copies.push_back(copy)
                     : surveyed_[index_of(name)].push_back({copy, width_scale});
  }

  std::vector<PlantedStand> planted() && {
    std::vector<PlantedStand> all;
    for (std::size_t n = 0; n < stands_.size(); ++n) {
      std::vector<PlantedStand> classes =
          classes_of(stands_[n], scene_.experiment.stock[n], std::move(surveyed_[n]));
      if (!stands_[n].stand.copies.empty()) all.push_back(std::move(stands_[n]));
      for (PlantedStand& own : classes) {
        require_free(own.stand.tree.name);
        all.push_back(std::move(own));
      }
    }
    return all;
  }

 private:
  void require_free(const std::string& name) const {
    const Experiment& experiment = scene_.experiment;
    if (std::ranges::count(experiment.stock, name, &TreeSection::name) == 0 &&
        std::ranges::count(experiment.trees, name, &TreeSection::name) == 0)
      return;
    throw InputError(
        fmt::format("{}: a class of a stem map's trees needs the name {}. Rename the tree that has it",
                    experiment.source.string(), in_quotes(name)));
  }

  Scene& scene_;
  std::vector<PlantedStand> stands_;
  std::vector<std::vector<SurveyedCopy>> surveyed_;  // for each of those, the copies of another slenderness
};

std::vector<Scattered> scatter_with(Scene& scene, Stock& stock) {
  const Terrain plain;
  std::vector<Scattered> all = scatter_all(
      scene.experiment, scene.land.terrain ? *scene.land.terrain : plain,
      [&](const std::string& name) { return stock.size_of(name); }, scene.warnings);
  for (const ScatterSection& scatter : scene.experiment.scatters) {
    for (const std::filesystem::path& file : {scatter.stem_map, scatter.density_image}) {
      if (!file.empty()) scene.inputs.push_back({file, sha256_of(file)});
    }
  }
  return all;
}

void require_few_enough_plants(const Experiment& experiment, const std::vector<Scattered>& all) {
  std::size_t trees = 0;
  std::size_t tufts = 0;
  for (std::size_t n = 0; n < all.size(); ++n) {
    const ScatterSection& scatter = experiment.scatters[n];
    const std::size_t count = (scatter.grass ? tufts : trees) += all[n].points.size();
    const std::size_t limit = scatter.grass ? most_tufts : most_scattered_trees;
    if (count <= limit) continue;
    throw InputError(fmt::format(
        "{} makes it {} {} in all, but the limit is {}. Raise scatter.cell_size, or shrink scatter.bounds",
        place_of(experiment, scatter), count, scatter.grass ? "tufts" : "trees", limit));
  }
}

// Weight grows faster than strength.
void warn_of_copies_too_large(const Stand& stand, std::vector<std::string>& warnings) {
  const auto count = std::ranges::count_if(
      stand.copies, [&](const Placement& copy) { return copy.burden() >= stand.tree.buckling_factor; });
  if (count == 0) return;
  warnings.push_back(fmt::format(
      "{} of the copies of tree {} cannot hold their own weight, and will sag far: it buckles at a scale of "
      "{:.2f}. Lower scatter.scale, or raise tree.youngs_modulus or tree.least_buckling_factor",
      count, in_quotes(stand.tree.name), stand.tree.buckling_factor));
}

}  // namespace

std::vector<Scattered> scatter_over(Scene& scene) {
  Stock stock(scene);
  return scatter_with(scene, stock);
}

void plant_forest(Scene& scene) {
  if (scene.experiment.scatters.empty()) return;
  Stock stock(scene);
  std::vector<Scattered> all = scatter_with(scene, stock);
  require_few_enough_plants(scene.experiment, all);
  for (std::size_t n = 0; n < all.size(); ++n) {
    const ScatterSection& scatter = scene.experiment.scatters[n];
    if (scatter.grass) {
      scene.land.meadows.push_back(
          std::make_shared<const Meadow>(Meadow{scatter.grass_height, std::move(all[n].points)}));
      continue;
    }
    scene.land.plots.include(all[n].bounds);
    for (const ScatterPoint& point : all[n].points) {
      stock.plant(scatter.trees[point.tree],
                  {point.position, min(scene.land.ground_at(point.position), point.position.z),
                   axes_of(point), point.scale},
                  point.width_scale);
    }
  }
  for (auto& [stand, origin] : std::move(stock).planted()) {
    warn_of_copies_too_large(stand, scene.warnings);
    scene.stands.push_back(std::move(stand));
    scene.origins.push_back(std::move(origin));
  }
}

}  // namespace bough
