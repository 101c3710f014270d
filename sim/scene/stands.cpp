#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/checksum.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment.h"
#include "sim/dynamics/stiffening.h"
#include "sim/scene/planting.h"
#include "sim/scene/tree_loader.h"
#include "sim/tree/allometry.h"
#include "sim/tree/foliage.h"
#include "sim/tree/stand.h"
#include "sim/tree/tree.h"
#include "sim/tree/tree_mesh.h"

namespace bough {
namespace {

// A copy cannot change the shape of its crown. So stems that a survey gives both a height and a dbh are
// sorted into classes by that, each a stand with a tree of its own. A copy's girth then gives it its dbh.

struct SurveyedCopy {
  Placement copy;
  double stem = 1, crown = 1;  // as in Proportions
  int line = 0;
};

struct PlantedStand {
  Stand stand;
  TreeOrigin origin;
};

// A class costs a model and a batch of lanes, so there are more than this only to keep within that error.
constexpr std::size_t usual_most_classes = 16;
constexpr double most_width_error = 0.05;

using SurveyedCopies = std::span<const SurveyedCopy>;

// The fewest runs of sorted copies, each within `error` of one width.
std::vector<SurveyedCopies> runs_within(SurveyedCopies copies, double error) {
  std::vector<SurveyedCopies> runs;
  while (!copies.empty()) {
    const double widest = copies.front().crown * square(1 + error);
    const auto end = std::ranges::upper_bound(copies, widest, {}, &SurveyedCopy::crown);
    runs.emplace_back(copies.begin(), end);
    copies = {end, copies.end()};
  }
  return runs;
}

std::vector<SurveyedCopies> narrowest_runs(SurveyedCopies copies) {
  constexpr int steps = 20;
  for (int step = 0; step < steps; ++step) {
    std::vector<SurveyedCopies> runs = runs_within(copies, most_width_error * step / steps);
    if (runs.size() <= usual_most_classes) return runs;
  }
  return runs_within(copies, most_width_error);
}

Tree with_skeleton(const Tree& tree, Skeleton skeleton) {
  Tree made = make_tree(tree.name, std::move(skeleton), tree.wood, tree.foliage, -tree.linkage.gravity.z);
  made.mesh = tree.mesh;
  return made;
}

// With no copies.
Stand reshaped(const Stand& usual, const TreeSection& section, const std::string& name, double stem,
               double crown) {
  Tree open = usual.whole();
  auto [skeleton, leaf_factor] = reshaped(open.skeleton, {stem, crown, section.file.empty()});
  open.name = name;
  open.foliage.area *= leaf_factor;
  if (open.mesh) open.mesh = std::make_shared<const TreeMesh>(widened(*open.mesh, crown));
  Stand stand{
      with_skeleton(open, std::move(skeleton)), {}, true, usual.entry, usual.yaw_deg, usual.leaf_seed};
  if (!section.segment_budget || *section.segment_budget >= std::ssize(stand.tree.skeleton)) return stand;
  Coarsened coarse = coarsened(stand.tree, *section.segment_budget);
  // Little but drawing needs it from here on, and a plot has dozens of classes.
  stand.tree.linkage = {.gravity = stand.tree.linkage.gravity};
  stand.uncoarsened = std::make_shared<const Tree>(std::exchange(stand.tree, std::move(coarse.tree)));
  stand.carrier = std::move(coarse.carrier);
  return stand;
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
  keep_stem_strength(tree.skeleton, skeleton);
  tree = with_skeleton(tree, std::move(skeleton));
  planted.origin.repairs.push_back(
      {"buckling", change.count,
       fmt::format("made {} of the segments up to {:.3g} times as stiff, so that its tallest copy stands",
                   change.count, change.largest_factor)});
}

// The model takes the middle of the copies' proportions.
PlantedStand class_of(const PlantedStand& usual, const TreeSection& section, const std::string& name,
                      SurveyedCopies copies) {
  const auto middle = [&](double SurveyedCopy::* factor) {
    double sum = 0;
    for (const SurveyedCopy& own : copies) sum += std::log(own.*factor);
    return std::exp(sum / static_cast<double>(copies.size()));
  };
  PlantedStand planted{
      reshaped(usual.stand, section, name, middle(&SurveyedCopy::stem), middle(&SurveyedCopy::crown)),
      usual.origin};
  const double usual_dbh = dbh_of(usual.stand.whole().skeleton);
  const StemProfile profile(planted.stand.whole().skeleton);
  for (const auto& [copy, stem, crown, line] : copies) {
    planted.stand.copies.emplace_back(copy).girth = stem * copy.scale * usual_dbh / profile.dbh(copy.scale);
    planted.origin.lines.push_back(line);
  }
  make_it_stand(planted, section);
  return planted;
}

// From the narrowest crown to the widest, named by name_of_class().
std::vector<PlantedStand> classes_of(const PlantedStand& usual, const TreeSection& section,
                                     std::vector<SurveyedCopy> copies) {
  std::ranges::stable_sort(copies, {}, &SurveyedCopy::crown);
  const std::vector<SurveyedCopies> runs = narrowest_runs(copies);
  std::vector<PlantedStand> classes(runs.size());
  in_parallel(runs.size(), [&](std::size_t n) {
    classes[n] = class_of(usual, section, name_of_class(section.name, static_cast<int>(n) + 1), runs[n]);
  });
  return classes;
}

constexpr std::size_t most_scattered_trees = 2'000'000;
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
    std::vector own{sections[index]};
    if (std::exchange(own.front().position, {}) != Vec3{}) {
      scene_.warnings.push_back(
          fmt::format("tree {} is scattered, so its tree.position is not used. To stand it alone, leave it "
                      "out of scatter.trees",
                      in_quotes(name)));
    }
    Planting alone = plant_trees(scene_.experiment, own, {});
    if (alone.stands.size() > 1) {
      throw InputError(
          fmt::format("{}: tree {} is scattered, but {} holds {} trees. Pick one with tree.index",
                      scene_.experiment.source.string(), in_quotes(name), sections[index].file.string(),
                      alone.stands.size()));
    }
    sections[index] = std::move(alone.sections.front());
    scene_.inputs.insert(scene_.inputs.end(), alone.inputs.begin(), alone.inputs.end());
    scene_.warnings.insert(scene_.warnings.end(), alone.warnings.begin(), alone.warnings.end());
    stands_[index] = {std::move(alone.stands.front()), std::move(alone.origins.front())};
    stand.is_scattered = true;
    stand.copies.clear();
    return stand;
  }

  StemSize size_of(const std::string& name) {
    const Tree& tree = stand_of(name).whole();
    const double dbh = dbh_of(tree.skeleton);
    return {bounds_of(tree.skeleton).high.z, dbh,
            scene_.experiment.stock[index_of(name)].file.empty()
                ? std::sqrt(crown_plan_area(tree.skeleton) / pi)
                : 0,
            tallest_stem(dbh, tree.wood, scene_.experiment.run.gravity)};
  }

  void plant(const std::string& name, const Placement& copy, const ScatterPoint& point) {
    stand_of(name);
    surveyed_[index_of(name)].push_back(
        {copy, point.width_scale, point.width_scale * point.crown_scale, point.line});
  }

  // Copies of the tree's own slenderness keep its name, and share one crown.
  std::vector<PlantedStand> planted() && {
    std::vector<PlantedStand> all;
    for (std::size_t n = 0; n < stands_.size(); ++n) {
      const TreeSection& section = scene_.experiment.stock[n];
      std::vector<SurveyedCopy> usual;
      std::vector<SurveyedCopy> others;
      std::ranges::partition_copy(surveyed_[n], std::back_inserter(usual), std::back_inserter(others),
                                  [](const SurveyedCopy& own) { return own.stem == 1; });
      std::vector<PlantedStand> classes = classes_of(stands_[n], section, std::move(others));
      if (std::ranges::count(usual, 1, &SurveyedCopy::crown) < std::ssize(usual)) {
        stands_[n] = class_of(stands_[n], section, section.name, usual);
      } else {
        for (const SurveyedCopy& own : usual) {
          stands_[n].stand.copies.push_back(own.copy);
          stands_[n].origin.lines.push_back(own.line);
        }
      }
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
  std::vector<std::vector<SurveyedCopy>> surveyed_;  // for each of those, its copies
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
                  point);
    }
  }
  for (auto& [stand, origin] : std::move(stock).planted()) {
    warn_of_copies_too_large(stand, scene.warnings);
    scene.stands.push_back(std::move(stand));
    scene.origins.push_back(std::move(origin));
  }
}

}  // namespace bough
