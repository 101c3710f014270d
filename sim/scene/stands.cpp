#include "sim/scene/stands.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/scene/planting.h"
#include "sim/scene/slenderness.h"
#include "sim/tree/stem.h"

namespace bough {
namespace {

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
