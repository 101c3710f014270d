#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/common/common.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/tree/species.h"

namespace bough::app {
namespace {

Json species_as_json(const std::string& species) {
  const SpeciesFacts facts = species_facts(species);
  const TreeSection tree = tree_of_species(species);
  Json sources = Json::object();
  for (const auto& [subject, source] : facts.sources) sources[subject] = source;
  return {{"name", species},
          {"latin_name", facts.latin_name},
          {"description", facts.description},
          {"height", or_null(facts.height)},
          {"youngs_modulus", tree.wood.youngs_modulus},
          {"shear_modulus", tree.wood.shear_modulus},
          {"density", tree.wood.density},
          {"rupture_modulus", tree.wood.rupture_modulus},
          {"knot_factor", tree.wood.knot_factor},
          {"damping_ratio", tree.wood.damping_ratio},
          {"drag_coefficient", tree.wood.drag_coefficient},
          {"leaf_area_index", or_null(tree.leaf_area_index)},
          {"leaf_area_per_basal_area", tree.leaf_area_per_basal_area},
          {"leaf_mass_per_area", tree.foliage.mass_per_area},
          {"leaf_size", tree.foliage.size},
          {"leaf_drag_coefficient", tree.foliage.drag_coefficient},
          {"leaf_vogel_exponent", tree.foliage.vogel_exponent},
          {"sources", sources}};
}

void print_presets() {
  Rows rows{{"Species", "", "Height", "E", "Density", "Rupture", "Damping", "Leaf area", "Leaf mass", "Leaf"},
            {"", "", "m", "GPa", "kg/m³", "MPa", "", "m²/m² of stem", "kg/m²", "m"}};
  std::string notes;
  for (const std::string_view name : species_names()) {
    const SpeciesFacts facts = species_facts(name);
    const TreeSection tree = tree_of_species(name);
    auto& row = rows.emplace_back(std::vector{std::string(name), facts.latin_name});
    for (const double value : {facts.height.value_or(0), tree.wood.youngs_modulus / 1e9, tree.wood.density,
                               tree.wood.rupture_modulus / 1e6, tree.wood.damping_ratio})
      row.push_back(fmt::format("{:g}", value));
    for (const double value : {tree.leaf_area_per_basal_area, tree.foliage.mass_per_area, tree.foliage.size})
      row.push_back(tree.leaf_area_per_basal_area > 0 ? fmt::format("{:g}", value) : "-");
    notes += fmt::format("\n{}: {}\n", name, facts.description);
    for (const auto& [subject, source] : facts.sources)
      notes += wrapped(fmt::format("{}: {}", subject, source), "    ").substr(2) + '\n';
  }
  print_table(rows, 2);
  fmt::print("{}\n`bough species NAME > mine.toml` starts a species of your own, for tree.species.\n", notes);
}

Exit show_species(const Arguments& arguments) {
  const std::string species =
      is_species_file(arguments.input) ? arguments.input : lower_case(arguments.input);
  if (arguments.json) {
    Json all = Json::array();
    for (const std::string_view name :
         species.empty() ? species_names() : std::vector<std::string_view>{species})
      all.push_back(species_as_json(std::string(name)));
    print_json({{"species", all}});
  } else if (species.empty()) {
    print_presets();
  } else {
    tree_of_species(species);  // refuses a faulty file
    fmt::print("{}", species_text(species));
  }
  return Exit::done;
}

}  // namespace

Command species_command() {
  return {"species",
          "List the species, with their wood, leaves and sources, or print one's file",
          {{"NAME", &Arguments::input, "A species or a species file to print. By default, all are listed"},
           json_option()},
          show_species,
          {"bough species", "bough species birch"}};
}

}  // namespace bough::app
