#include "sim/scene/planting.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/dynamics/pose.h"
#include "sim/dynamics/stiffening.h"
#include "sim/scene/directing.h"
#include "sim/scene/land.h"
#include "sim/scene/tree_loader.h"
#include "sim/tree/allometry.h"
#include "sim/tree/foliage.h"
#include "sim/tree/modes.h"
#include "sim/tree/pipe_model.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/tree.h"

namespace bough {
namespace {

// A rod of so many has its first frequency to within 1 %.
constexpr double fewest_segments_across = 8;
constexpr double most_segments = 5e6;  // in all trees together

// Moves the stem's base to the origin, then scales and turns the tree about it.
void place(Skeleton& skeleton, double scale, double yaw_deg) {
  const Vec3 base = skeleton.front().start;
  const auto yaw = Yaw<double>::by(radians(yaw_deg));
  for (Cylinder& cylinder : skeleton) {
    cylinder.start = scale * yaw(cylinder.start - base);
    cylinder.end = scale * yaw(cylinder.end - base);
    cylinder.radius *= scale;
    cylinder.leaf_area *= square(scale);
    cylinder.twig_area *= square(scale);
  }
}

void scale_radii(Skeleton& skeleton, double factor) {
  for (Cylinder& cylinder : skeleton) {
    cylinder.radius *= factor;
    cylinder.twig_area *= factor;
  }
}

double leaf_area_of(const TreeSection& section, const Skeleton& skeleton, double share_fed) {
  if (section.leaf_area) return *section.leaf_area;
  const std::optional<double>& index = section.leaf_area_index;
  if (index && *index > 0) return *index * crown_plan_area(skeleton);
  if (!index && section.leaf_area_per_basal_area > 0)
    return leaf_area_fed_by(skeleton, share_fed * section.leaf_area_per_basal_area);
  return own_leaf_area(skeleton);
}

bool is_repaired(const TreeSection& section) {
  return !section.file.empty() && section.repair == RepairLevel::automatic;
}

void correct_scan(TreeOrigin& origin) {
  origin.correction = correct_radii(origin.cylinders);
  if (!origin.correction) return;
  const auto& [thinned, thickened, before, after, tip_radius, exponent] = *origin.correction;
  origin.repairs.push_back(
      {"radii", thinned + thickened,
       fmt::format("thinned {} of the cylinders and thickened {}, toward a pipe model with tips of {:.1f} mm "
                   "radius. The wood went from {:.4g} to {:.4g} m³ ({:+.1f} %); its drag is still the scan's",
                   thinned, thickened, 1000 * tip_radius, before, after, 100 * (after / before - 1))});
}

bool is_an_uncorrected_export(const TreeOrigin& origin) {
  if (!origin.is_as_meant || origin.mesh) return false;
  Skeleton copy = origin.cylinders;
  return std::ranges::max(copy, {}, &Cylinder::twig_area).twig_area == 0 && correct_radii(copy);
}

// Hz, of the bare wood without gravity, which a tree has whether it stands or not.
double wood_frequency(const Skeleton& cylinders, const Growing& tree) {
  const Skeleton segments = subdivided(cylinders, tree.longest_segment);
  return natural_modes(make_linkage(segments, tree.wood, std::vector<double>(segments.size()), 0), 1)
      .front()
      .frequency;
}

void stiffen(TreeOrigin& origin, const Growing& tree, std::vector<std::string>& warnings) {
  constexpr std::size_t most_to_compare = 50'000;  // cylinders: two more eigensolves would double the wait
  constexpr double firm = 3;  // a buckling factor at which a tall scan's limbs no longer flop
  const Skeleton given = origin.cylinders.size() <= most_to_compare ? origin.cylinders : Skeleton();
  const std::size_t earlier_repairs = origin.repairs.size();
  const auto report = [&](const char* kind, const Stiffened& change, const std::string& purpose) {
    if (change.count == 0) return;
    origin.repairs.push_back({kind, change.count,
                              fmt::format("made {} of the cylinders up to {:.3g} times as stiff, {}",
                                          change.count, change.largest_factor, purpose)});
  };
  report("weak_wood", stiffen_against_gale(origin.cylinders, tree),
         fmt::format("where wood is too thin to bear a wind of {:g} m/s", gale_speed));
  report("buckling", stiffen_against_buckling(origin.cylinders, tree),
         fmt::format("so that the tree stands under {:g} times its weight", tree.least_buckling_factor));
  if (origin.repairs.size() > earlier_repairs && origin.repairs.back().kind == "buckling" &&
      tree.least_buckling_factor < firm) {
    warnings.push_back(
        fmt::format("some of it only just stands, and may flop over in a breeze. tree.least_buckling_factor "
                    "= {:g} prevents that, but makes the tree seem stronger",
                    firm));
  }
  // A mesh's stiffness was never measured.
  if (given.empty() || origin.mesh || origin.repairs.size() == earlier_repairs) return;
  const double rise = wood_frequency(origin.cylinders, tree) / wood_frequency(given, tree) - 1;
  if (rise < 0.01) return;
  warnings.push_back(
      fmt::format("stiffening raised its wood's first frequency by {:.0f} %; set tree.measured_frequency if "
                  "you know it, or tree.repair = \"minimal\" to keep the file's stiffness",
                  100 * rise));
}

void thin_for_sway(TreeOrigin& origin, const Growing& tree, double least_sway) {
  const auto [count, factor] = thin_stout_limbs(origin.cylinders, *origin.mesh, tree, least_sway);
  if (count == 0) return;
  origin.repairs.push_back(
      {"stout_wood", count,
       fmt::format(
           "took {} of the limbs to be up to {:.3g} times thinner than they are drawn, so that they sway",
           count, std::pow(factor, 0.25))});
}

// Makes a mesh move as much as its skin allows.
void suit_to_skin(Skeleton& segments, const TreeMesh& mesh, const TreeSection& section, Growing& tree,
                  std::vector<Repair>& repairs) {
  if (!section.leaf_area && put_bush_in_leaf(segments, mesh, tree))
    repairs.push_back({"solid_bush", 1, "took it for a bush in leaf, since it is a squat solid"});
  if (const auto [count, factor] = stiffen_against_stretch(segments, mesh, tree); count > 0) {
    repairs.push_back(
        {"taut_skin", count,
         fmt::format(
             "made {} of the segments up to {:.3g} times as stiff, where a gale would stretch the mesh",
             count, factor)});
  }
  if (tree.wood.root_stiffness) return;
  tree.wood.root_stiffness = roots_for_sway(segments, mesh, tree, section.least_sway.value_or(0));
  if (tree.wood.root_stiffness)
    repairs.push_back({"loose_roots", 1, "let it rock on its roots, since it cannot bend far"});
}

Tree jointed(TreeOrigin& origin, const MeshTransform& placement, Growing growing,
             const TreeSection& section) {
  Skeleton segments = subdivided(origin.cylinders, growing.longest_segment);
  std::shared_ptr<const TreeMesh> mesh;
  if (origin.mesh)
    mesh =
        std::make_shared<const TreeMesh>(planted(*std::exchange(origin.mesh, nullptr), placement, segments));
  if (mesh && section.least_sway > 0) suit_to_skin(segments, *mesh, section, growing, origin.repairs);
  Tree tree = make_tree(section.name, std::move(segments), growing.wood, growing.foliage, growing.gravity);
  tree.mesh = std::move(mesh);
  return tree;
}

void calibrate(Tree& tree, std::vector<std::string>& warnings, TreeOrigin& origin, Growing growing,
               const TreeSection& section, const std::string& place_in_file) {
  const double frequency = section.measured_frequency.value();
  const double given_modulus = growing.wood.youngs_modulus;
  std::optional<Tree> matched = calibrated(tree, frequency);
  // In softer wood a scan's thinnest limb may buckle before the whole tree sways so slowly.
  if (const double factor = square(frequency / tree.sway.frequency);
      !matched && factor < 1 && factor > 1e-3 && is_repaired(section)) {
    growing.wood.youngs_modulus *= factor;
    growing.wood.shear_modulus *= factor;
    std::vector<std::string> unheard;
    stiffen(origin, growing, unheard);
    matched = calibrated(make_tree(tree.name, subdivided(origin.cylinders, growing.longest_segment),
                                   growing.wood, growing.foliage, growing.gravity),
                         frequency);
  }
  if (!matched) {
    throw InputError(
        fmt::format("{} sways at {:.3g} Hz, and no wood from a thousandth to a thousand times as stiff makes "
                    "that {:g} Hz. Check tree.measured_frequency{}",
                    place_in_file, tree.sway.frequency, frequency,
                    tree.wood.root_stiffness ? ", or raise tree.root_stiffness" : ""));
  }
  const double factor = matched->wood.youngs_modulus / given_modulus;
  tree = std::move(*matched);
  if (factor > 0.5 && factor < 2) return;
  warnings.push_back(
      fmt::format("tree {} needs wood {:.3g} times as stiff as was given ({:.3g} GPa) to sway at {:g} Hz. "
                  "Unless that is meant, check its radii, its leaf area and its roots",
                  in_quotes(tree.name), factor, tree.wood.youngs_modulus / 1e9, frequency));
}

double longest_segment(const TreeSection& section, const Skeleton& placed) {
  return section.max_segment_length.value_or(
      clamp(bounds_of(placed).longest_side() / fewest_segments_across, 1e-4, 1e3));
}

// Adds a tree's segments to `total`. Counting takes far less than building, so all are counted first.
void count_segments(const Experiment& experiment, const LoadedTree& loaded, double& total) {
  const TreeSection& section = loaded.section;
  Skeleton cylinders = loaded.origin.cylinders;
  place(cylinders, loaded.scale, section.yaw_deg);
  const double longest = longest_segment(section, cylinders);
  double count = subdivided_count(cylinders, longest);
  // Side branches add cuts.
  if (total + count <= most_segments) count = static_cast<double>(subdivided(cylinders, longest).size());
  if (total + count > most_segments) {
    throw InputError(fmt::format(
        "{}: tree {} takes the experiment past the limit of {:.0f} segments. Use fewer trees or a larger "
        "tree.max_segment_length",
        experiment.source.string(), in_quotes(section.name), most_segments));
  }
  total += section.segment_budget ? min(count, static_cast<double>(*section.segment_budget)) : count;
}

// Returns the share of the leaves that a stem of its dbh would feed in the open.
double give_dbh(TreeOrigin& origin, const MeshTransform& placement, const TreeSection& section, double dbh) {
  const double width = dbh / dbh_of(origin.cylinders);
  if (origin.mesh)
    origin.mesh = std::make_shared<const TreeMesh>(widened(*origin.mesh, width, placement.base));
  auto [skeleton, leaf_factor] = reshaped(origin.cylinders, {width, width, section.file.empty()});
  const double rest = dbh / dbh_of(skeleton);
  origin.cylinders = reshaped(skeleton, {rest}).skeleton;
  if (section.file.empty())
    origin.facts = {static_cast<int>(skeleton.size()), origin.facts.height, wood_volume(origin.cylinders)};
  return leaf_factor / square(width) * square(rest);
}

void require_stem_to_stand(const std::string& place_in_file, const Skeleton& cylinders, const Growing& tree,
                           double dbh) {
  const double height = bounds_of(cylinders).high.z;
  if (dbh > height / 2) {
    throw InputError(fmt::format("{} would be {:g} m thick, and only {:.3g} m tall. Give tree.dbh in m",
                                 place_in_file, dbh, height));
  }
  if (const double most = tallest_stem(dbh, tree.wood, tree.gravity); height > most) {
    throw InputError(
        fmt::format("{} cannot stand: a dbh of {:g} m carries at most {:.1f} m, not {:.1f}. Raise tree.dbh, "
                    "which is in m, or lower tree.height",
                    place_in_file, dbh, most, height));
  }
}

// On a map of the land where they were scanned they keep their places, and otherwise their middle moves to
// tree.position.
void arrange_plots(std::vector<LoadedTree>& trees, const Experiment& experiment, const Landscape& land) {
  for (auto first = trees.begin(); first != trees.end();) {
    const std::optional<int> plot = first->section.plot;
    const auto end =
        std::find_if(first, trees.end(), [&](const LoadedTree& own) { return own.section.plot != plot; });
    const std::span<LoadedTree> all(std::exchange(first, end), end);
    if (!plot) continue;
    const Vec3 middle = middle_of(all);
    const bool is_on_map = land.terrain && land.terrain->map() && land.terrain->is_surveyed(middle);
    for (LoadedTree& own : all) {
      if (is_on_map && own.section.position == Vec3{}) own.section.position = {middle.x, middle.y, 0};
    }
    arrange(all);
    if (land.terrain)
      require_near_map(experiment, *land.terrain, all.front().section.position, "a plot of scans");
  }
}

void plant(LoadedTree loaded, const Experiment& experiment, const Landscape& land, Planting& planting) {
  auto& [section, origin, scale, warnings] = loaded;
  const std::string place_in_file =
      fmt::format("{}: tree {}", experiment.source.string(), in_quotes(section.name));
  if (!land.terrain && section.position.z < 0) {
    throw InputError(fmt::format(
        "{} is outside the box: its base is {:g} m under the ground, which is z = 0. Raise tree.position",
        place_in_file, -section.position.z));
  }
  Skeleton& cylinders = origin.cylinders;
  const MeshTransform placement{cylinders.front().start, scale, radians(section.yaw_deg)};
  if (is_repaired(section) && !origin.is_as_meant) correct_scan(origin);
  if (is_repaired(section) && is_an_uncorrected_export(origin)) {
    warnings.emplace_back(
        "its radii show a cylinder fitter's errors, but its stiffness_factor column marks it as repaired. "
        "Give the scan itself, or remove that column");
  }
  place(cylinders, scale, section.yaw_deg);
  const double leaf_share = section.dbh ? give_dbh(origin, placement, section, *section.dbh) : 1;

  const double longest = longest_segment(section, cylinders);
  section.max_segment_length = longest;
  Growing growing{section.wood, section.foliage, experiment.run.gravity, longest,
                  section.least_buckling_factor};
  growing.foliage.area = leaf_area_of(section, cylinders, leaf_share);
  if (origin.mesh) size_spines(cylinders, *origin.mesh);
  scale_radii(cylinders, section.radius_scale);
  if (origin.mesh && section.least_sway > 0) thin_for_sway(origin, growing, section.least_sway.value_or(0));
  if (section.dbh) require_stem_to_stand(place_in_file, cylinders, growing, *section.dbh);
  const Skeleton measured = section.dbh ? cylinders : Skeleton();
  if (is_repaired(section)) stiffen(origin, growing, warnings);
  if (section.dbh) keep_stem_strength(measured, cylinders);
  for (const std::string& warning : warnings)
    planting.warnings.push_back(fmt::format("tree {}: {}", in_quotes(section.name), warning));

  const Vec3 base = land.standing_at(section.position);
  Stand& stand = planting.stands.emplace_back(Stand{jointed(origin, placement, growing, section),
                                                    {{base, min(land.ground_at(base), base.z)}},
                                                    false,
                                                    section.name,
                                                    section.yaw_deg,
                                                    static_cast<std::uint64_t>(section.seed)});
  Tree& tree = stand.tree;
  // What makes the tree again keeps its segments.
  const std::shared_ptr<const TreeMesh> mesh = tree.mesh;
  if (section.measured_frequency) calibrate(tree, planting.warnings, origin, growing, section, place_in_file);
  if (section.dbh && section.file.empty() && !tree.is_stable()) {
    throw InputError(
        fmt::format("{} cannot stand: with a dbh of {:g} m it buckles under {:.0f} % of its own weight. "
                    "Raise tree.dbh, which is in m, or lower tree.height",
                    place_in_file, *section.dbh, 100 * tree.buckling_factor));
  }
  const Stiffened stronger = is_repaired(section) ? strengthen_thin_branches(tree) : Stiffened{};
  if (stronger.count > 0 && experiment.damage.breaking) {
    origin.repairs.push_back({"weak_branches", stronger.count,
                              fmt::format("made {} of the segments up to {:.3g} times as strong, where a "
                                          "branch is too thin to bear its weight and a wind of {:g} m/s",
                                          stronger.count, stronger.largest_factor, gale_speed)});
  }
  tree = directed(std::move(tree), mesh.get(), section);
  tree.mesh = mesh;
  if (section.segment_budget && *section.segment_budget < std::ssize(tree.skeleton)) {
    Coarsened coarse = coarsened(tree, *section.segment_budget);
    stand.uncoarsened = std::make_shared<const Tree>(std::exchange(tree, std::move(coarse.tree)));
    stand.carrier = std::move(coarse.carrier);
  }
  planting.origins.push_back(std::move(origin));
  planting.sections.push_back(std::move(section));
}

}  // namespace

Planting plant_trees(const Experiment& experiment, const std::vector<TreeSection>& sections,
                     const Landscape& land) {
  TreeLoader loader(experiment.source, sections);
  std::vector<LoadedTree> loaded_trees;
  double segments = 0;
  for (const TreeSection& section : sections) {
    for (LoadedTree& loaded : loader.load(section))
      count_segments(experiment, loaded_trees.emplace_back(std::move(loaded)), segments);
  }
  arrange_plots(loaded_trees, experiment, land);
  Planting planting;
  for (LoadedTree& loaded : loaded_trees) plant(std::move(loaded), experiment, land, planting);
  planting.warnings.insert(planting.warnings.end(), loader.warnings().begin(), loader.warnings().end());
  for (const std::filesystem::path& file : loader.files()) planting.inputs.push_back({file, sha256_of(file)});
  return planting;
}

}  // namespace bough
