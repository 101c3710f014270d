#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "app/common/common.h"
#include "core/error.h"
#include "sim/record/output.h"
#include "sim/record/tree_description.h"
#include "sim/tree/modes.h"

namespace bough::app {
namespace {

constexpr int default_count = 10;
constexpr int most_modes = 200;

Json as_json(const Vec3& vector) { return {vector.x, vector.y, vector.z}; }

int moving_most(const Mode& mode) {
  const auto largest =
      std::ranges::max_element(mode.displacement, {}, [](const Vec3& d) { return dot(d, d); });
  return static_cast<int>(largest - mode.displacement.begin());
}

Json tree_as_json(const Stand& stand, const std::vector<Mode>& modes) {
  const Tree& tree = stand.tree;
  Json frequencies = Json::array();
  Json summaries = Json::array();
  for (const Mode& mode : modes) {
    const int segment = moving_most(mode);
    frequencies.push_back(mode.frequency);
    summaries.push_back({{"frequency", mode.frequency},
                         {"mass_share", as_json(mode.effective_mass / tree.mass())},
                         {"moment_share", mode.moment_share},
                         {"largest_at", as_json(stand.base() + tree.skeleton[segment].end)},
                         {"largest_toward", as_json(mode.displacement[segment])}});
  }
  return {{"name", tree.name},
          {"frequencies", frequencies},
          {"sway_frequency", tree.sway.frequency},
          {"buckling_factor", tree.buckling_factor},
          {"stands", tree.is_stable()},
          {"youngs_modulus", tree.wood.youngs_modulus},
          {"modes", summaries}};
}

void print_tree(const Tree& tree, const std::vector<Mode>& modes) {
  fmt::print(
      "{}: {} segments, {}, {:.4g} GPa. {}\nThe whole tree sways at {:.4f} Hz. Where limbs share that "
      "motion, it is a blend of several modes.\n\n",
      tree.name, tree.skeleton.size(),
      tree.foliage.area > 0 ? fmt::format("{:.4g} m² of leaf", tree.foliage.area) : "bare",
      tree.wood.youngs_modulus / 1e9,
      std::isinf(tree.buckling_factor) ? "No weight buckles it."
                                       : fmt::format("Buckling factor {:.3g}.", tree.buckling_factor),
      tree.sway.frequency);
  Rows rows{{"mode", "Hz", "period, s", "mass along x", "along y", "along z", "moves most at, m"}};
  for (const Mode& mode : modes) {
    const Vec3 share = 100 / tree.mass() * mode.effective_mass;
    const int segment = moving_most(mode);
    const Vec3& at = tree.skeleton[segment].end;
    rows.push_back({std::to_string(rows.size()), fmt::format("{:.4f}", mode.frequency),
                    fmt::format("{:.4f}", 1 / mode.frequency), fmt::format("{:.1f} %", share.x),
                    fmt::format("{:.1f} %", share.y), fmt::format("{:.1f} %", share.z),
                    mode.displacement[segment] == Vec3{}
                        ? "twists in place"
                        : fmt::format("{:5.1f} {:5.1f} {:5.1f}", at.x, at.y, at.z)});
  }
  print_table(rows, 0);
  fmt::print("\n");
}

Exit modes(const Arguments& arguments) {
  if (arguments.count > most_modes)
    throw InputError(fmt::format("--count is {}, but the limit is {}", arguments.count, most_modes));
  Output output = arguments.output.empty() ? Output() : checked_output(arguments);
  const Scene scene = load_trees(arguments, output.inputs);
  output.inputs.refuse_as_output(output.path);
  if (scene.stands.empty()) throw InputError(arguments.input + ": it has no [[tree]], so there are no modes");
  warn_about(scene);

  std::vector<std::vector<Mode>> modes;
  Json trees = Json::array();
  for (const Stand& stand : scene.stands) {
    const Tree& tree = stand.tree;
    if (!tree.is_stable()) warn(fmt::format("the modes of {} are those without gravity", tree.name));
    modes.push_back(
        natural_modes(tree.linkage, arguments.count > 0 ? arguments.count : default_count, tree.is_stable()));
    trees.push_back(tree_as_json(stand, modes.back()));
    if (!arguments.json) print_tree(tree, modes.back());
  }
  if (!arguments.output.empty())
    write_whole(output, [&](const std::filesystem::path& draft) {
      write_modes(draft, scene.experiment, scene.inputs, scene.stands, modes);
    });
  if (arguments.json) {
    print_json({{"trees", trees}});
  } else {
    fmt::print(
        "Undamped, in a vacuum. A mode with much of the mass sways the whole tree; one with little, a "
        "limb.\n{}\n",
        arguments.output.empty() ? "Add -o MODES.h5 to save the shapes."
                                 : fmt::format("The shapes are in {}.", arguments.output));
  }
  return Exit::done;
}

}  // namespace

Command modes_command() {
  return {"modes",
          "Find natural frequencies, mode shapes and the buckling factor",
          {{"INPUT", &Arguments::input, "An experiment file, or a tree file", true},
           {"-n,--count", &Arguments::count, fmt::format("How many modes; by default {}", default_count)},
           {"-o,--output", &Arguments::output, "An HDF5 file to write the shapes to"},
           force_option(),
           set_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          modes,
          {"bough modes scan.csv -n 12 -o modes.h5"}};
}

}  // namespace bough::app
