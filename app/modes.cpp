#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "app/common/common.h"
#include "sim/record/output.h"
#include "sim/record/tree_description.h"
#include "sim/results/modes.h"

namespace bough::app {
namespace {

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
  require_mode_count(arguments.count);
  Output output = arguments.output.empty() ? Output() : checked_output(arguments);
  const Scene scene = load_trees(arguments, output.inputs);
  output.inputs.refuse_as_output(output.path);
  std::vector<std::string> warnings = warnings_of(scene);
  const auto modes = modes_of(scene, arguments.count, warnings);
  std::ranges::for_each(warnings, warn);
  for (std::size_t n = 0; n < modes.size() && !arguments.json; ++n)
    print_tree(scene.stands[n].tree, modes[n]);
  if (!arguments.output.empty())
    write_whole(output, [&](const std::filesystem::path& draft) {
      write_modes(draft, scene.experiment, scene.inputs, scene.stands, modes);
    });
  if (arguments.json) {
    print_json(modes_as_json(scene.stands, modes));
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
           {"-n,--count", &Arguments::count, fmt::format("How many modes; by default {}", usual_mode_count)},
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
