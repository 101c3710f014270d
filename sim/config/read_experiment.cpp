#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/config/keys.h"
#include "sim/config/named_files.h"
#include "sim/config/stock.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

constexpr std::size_t most_repeats = 10'000;
constexpr std::size_t longest_name = 200;
constexpr std::string_view hdf5_signature = "\x89HDF";

struct Setting {
  std::string section, key, value;
};

Setting parse_setting(std::string_view text) {
  const std::string place = "--set " + in_quotes(text);
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) throw InputError(place + " must look like section.key=value");
  const auto [section, key] = find_dotted_key(key_set_by(text), place);
  const Section& found = known_sections()[section];
  return {std::string(found.name), std::string(found.keys[key].name), std::string(text.substr(equals + 1))};
}

void fill_from(const Section& section, const toml::table& table, const std::filesystem::path& file) {
  for (const auto& [name, value] : table) {
    const Key& key = find_key(section, name.str(), place_of(file, value));
    assign(key, value, fmt::format("{}: {}.{}", place_of(file, value), section.name, key.name),
           file.parent_path());
  }
}

class Reader {
 public:
  Reader(std::filesystem::path file, std::span<const std::string> settings) : file_(std::move(file)) {
    for (const std::string& setting : settings) settings_.push_back(parse_setting(setting));
  }

  Experiment read(const toml::table& document) const {
    check_outline(document);
    Experiment experiment{.source = file_, .has_sweep = document.contains("sweep")};
    for (const Section& section : sections_of(experiment)) fill(section, document[section.name].as_table());
    settle_defaults(document, experiment);
    for (const toml::table* table : tables_of(document, "tree"))
      add_each_file(read_tree(table, {}), experiment.trees);
    read_other_entries(document, experiment);
    return experiment;
  }

  Experiment read_bare_tree() const {
    Experiment experiment{.source = file_};
    for (const Section& section : sections_of(experiment)) fill(section, nullptr);
    settle_defaults({}, experiment);
    experiment.trees.push_back(read_tree(nullptr, {.file = file_}));
    read_other_entries({}, experiment);
    return experiment;
  }

 private:
  std::string place_of(const toml::node& node) const { return bough::place_of(file_, node); }

  void check_outline(const toml::table& document) const {
    const toml::node* format = document.get("format");
    if (format != nullptr && !format->is_number())
      throw InputError(
          fmt::format("{}: write format = {}, with no quotes", place_of(*format), experiment_format));
    if (format != nullptr && format->value<double>() != experiment_format) {
      throw InputError(
          fmt::format("{}: this Bough reads only format = {}. A later format needs a later Bough",
                      place_of(*format), experiment_format));
    }
    for (const auto& [name, node] : document) {
      if (name == "format" || name == "sweep") continue;
      const Section& section = find_section(name.str(), place_of(node));
      if (node.is_table() || (section.repeated && node.is_array_of_tables())) continue;
      throw InputError(
          fmt::format("{}: {} must be a section that starts with the line {}", place_of(node), section.name,
                      fmt::format(fmt::runtime(section.repeated ? "[[{}]]" : "[{}]"), section.name)));
    }
  }

  // The tables of a section that repeats. If the file has none but a setting names it, one null.
  std::vector<const toml::table*> tables_of(const toml::table& document, std::string_view name) const {
    const toml::node* node = document.get(name);
    if (node == nullptr)
      return std::vector<const toml::table*>(std::ranges::count(settings_, name, &Setting::section) > 0 ? 1
                                                                                                        : 0);
    if (node->is_table()) return {node->as_table()};
    std::vector<const toml::table*> tables;
    for (const toml::node& item : *node->as_array()) tables.push_back(item.as_table());
    if (tables.size() > most_repeats) {
      throw InputError(fmt::format("{} has {} of [[{}]], but the limit is {}", file_.string(), tables.size(),
                                   name, most_repeats));
    }
    return tables;
  }

  void fill(const Section& section, const toml::table* table) const {
    if (table != nullptr) fill_from(section, *table, file_);
    for (const auto& [name, key, value] : settings_) {
      if (name == section.name)
        assign(find_key(section, key, ""), value, fmt::format("--set {}.{}", name, key));
    }
  }

  bool is_set(std::string_view section, std::string_view key) const {
    return std::ranges::any_of(
        settings_, [&](const Setting& setting) { return setting.section == section && setting.key == key; });
  }

  bool is_given(const toml::table& document, std::string_view section, std::string_view key) const {
    return document[section][key] || is_set(section, key);
  }

  void settle_defaults(const toml::table& document, Experiment& experiment) const {
    WindSection& wind = experiment.wind;
    experiment.run.duration_is_given = is_given(document, "run", "duration");
    experiment.compare.models_are_given = is_given(document, "compare", "models");
    experiment.fluid.coupling_is_given = is_given(document, "fluid", "coupling");
    const bool scatters = document.contains("scatter");
    if (scatters && is_given(document, "record", "tips") && !is_given(document, "record", "stand_tips"))
      experiment.record.stand_tips = experiment.record.tips;
    if (scatters && is_given(document, "record", "wind_points") &&
        !is_given(document, "record", "stand_wind_points"))
      experiment.record.stand_wind_points = experiment.record.wind_points;
    // There is no room for a second tree in a stand.
    if (scatters && !is_given(document, "view", "layout")) experiment.view.layout = Layout::physics;
    if (scatters && !is_given(document, "view", "elevation_deg"))
      experiment.view.elevation_deg = elevation_over_stands;
    wind.speed_is_given = is_given(document, "wind", "speed");
    wind.intensity_is_given = is_given(document, "wind", "turbulence_intensity");
    wind.mean_over_is_given = is_given(document, "wind", "mean_over");
    if (is_given(document, "wind", "reference_height")) wind.reading.height = wind.settings.reference_height;
    // A fast record holds its own gusts, and synthetic ones would bury a script.
    const bool changes = !wind.file.empty() || wind.script != Script::steady;
    if (changes && !wind.intensity_is_given) wind.settings.turbulence_intensity = 0;
  }

  // Reads it twice: once to learn the species, and again on top of that species' defaults.
  TreeSection read_tree(const toml::table* table, const TreeSection& start) const {
    TreeSection given = start;
    fill(section_of(given), table);
    if (given.species.empty() && !given.file.empty()) return given;
    const std::string species = given.species.empty() ? "oak" : given.species;
    if (is_species_file(species)) {
      // A recording or a fit holds every value itself, and must open where that file is gone or changed.
      if (first_bytes(file_, hdf5_signature.size()) == hdf5_signature) return given;
      require_species_file(species, table);
    }
    TreeSection tree = tree_of_species(species);
    tree.file = start.file;
    fill(section_of(tree), table);
    tree.species = species;
    return tree;
  }

  // A name with a star stands for a plot of scans.
  void add_each_file(TreeSection tree, std::vector<TreeSection>& trees) const {
    const std::string pattern = tree.file.filename().string();
    if (std::error_code ignored;
        pattern.find('*') == std::string::npos || std::filesystem::exists(tree.file, ignored))
      return trees.push_back(std::move(tree));
    const std::vector<std::filesystem::path> files = files_like(tree.file);
    if (files.empty() || files.size() > most_repeats) {
      throw InputError(fmt::format("{}: tree.file matches {} files like {}, but needs from 1 to {}",
                                   file_.string(), files.size(), tree.file.string(), most_repeats));
    }
    const std::string prefix = tree.name.empty() ? "" : tree.name + "_";
    tree.plot = static_cast<int>(trees.size());
    for (const std::filesystem::path& file : files) {
      tree.file = file;
      tree.name = prefix + file.stem().string();
      trees.push_back(tree);
    }
  }

  void require_species_file(const std::string& file, const toml::table* table) const {
    if (std::error_code ignored; std::filesystem::exists(file, ignored)) return;
    const toml::node* key = table != nullptr ? table->get("species") : nullptr;
    const std::string place = is_set("tree", "species") ? "--set tree.species"
                              : key != nullptr          ? place_of(*key)
                                                        : file_.string();
    throw InputError(fmt::format(
        "{}: there is no species file {}. A path starts from the experiment's folder, or with --set from the "
        "working one",
        place, file));
  }

  void read_other_entries(const toml::table& document, Experiment& experiment) const {
    const auto read_each = [&](std::string_view name, auto& entries) {
      for (const toml::table* table : tables_of(document, name))
        fill(section_of(entries.emplace_back()), table);
    };
    read_each("block", experiment.blocks);
    read_each("shape", experiment.shapes);
    read_each("scatter", experiment.scatters);
    if (!document.contains("tree")) take_species_from_stem_maps(experiment);
    for (ScatterSection& scatter : experiment.scatters) {
      add_species_of(scatter, experiment.trees);
      add_species_files_of(scatter, experiment.trees);
    }
    name_trees(experiment.trees);
    set_stock_aside(experiment);
  }

  // Unless a setting picks a tree. Those that only describe one, such as tree.leaf_area, go to each species.
  void take_species_from_stem_maps(Experiment& experiment) const {
    const bool has_file = !experiment.trees.empty() && !experiment.trees.front().file.empty();
    if (has_file || is_set("tree", "species") || is_set("tree", "name")) return;
    for (ScatterSection& scatter : experiment.scatters) {
      if (scatter.stem_map.empty() || scatter.grass || !scatter.trees.empty()) continue;
      choose_species(scatter);
      if (!scatter.trees.empty()) experiment.trees.clear();
    }
  }

  // A scatter may name a species, which then stands for an unnamed entry of it, or else for a new one.
  void add_species_of(const ScatterSection& scatter, std::vector<TreeSection>& trees) const {
    const bool has_none = !scatter.grass && scatter.trees.empty() && trees.empty();
    for (const std::string& name : has_none ? std::vector<std::string>{"oak"} : scatter.trees) {
      if (std::ranges::count(trees, name, &TreeSection::name) > 0 ||
          std::ranges::count(species_names(), name) == 0)
        continue;
      const auto unnamed = std::ranges::find_if(
          trees, [&](const TreeSection& tree) { return tree.name.empty() && tree.species == name; });
      (unnamed != trees.end() ? *unnamed : trees.emplace_back(read_tree(nullptr, {.species = name}))).name =
          name;
    }
  }

  // The same for a species file, whose entry takes the name of the file without its ending.
  void add_species_files_of(ScatterSection& scatter, std::vector<TreeSection>& trees) const {
    for (std::string& name : scatter.trees) {
      if (!is_species_file(name) || std::ranges::count(trees, name, &TreeSection::name) > 0) continue;
      std::error_code ignored;
      // A sweep's values come as settings too, but with paths from the experiment's folder.
      const bool is_here = is_set("scatter", "trees") && std::filesystem::exists(name, ignored);
      const std::filesystem::path file = find_file(is_here ? "" : file_.parent_path(), name);
      name = file.stem().string();
      const auto entry = std::ranges::find_if(trees, [&](const TreeSection& tree) {
        return (tree.name.empty() || tree.name == name) &&
               std::filesystem::equivalent(tree.species, file, ignored);
      });
      if (entry == trees.end() && std::ranges::count(trees, name, &TreeSection::name) > 0) {
        throw InputError(fmt::format("{}: scatter.trees has {}, but another tree is named {}. Rename one",
                                     file_.string(), file.string(), in_quotes(name)));
      }
      (entry != trees.end() ? *entry : trees.emplace_back(read_tree(nullptr, {.species = file.string()})))
          .name = name;
    }
  }

  // Names become groups of the recording.
  void name_trees(std::vector<TreeSection>& trees) const {
    std::set<std::string> taken;
    for (std::size_t n = 0; n < trees.size(); ++n) {
      std::string& name = trees[n].name;
      if (name.empty()) name = fmt::format("tree{}", n);
      const bool awkward = std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == '/'; });
      if (awkward || name == "." || name.size() > longest_name) {
        throw InputError(
            fmt::format("{}: tree.name cannot be {}. Use up to {} bytes, with no slash or control character",
                        file_.string(), in_quotes(name), longest_name));
      }
      if (!taken.insert(name).second) {
        throw InputError(fmt::format("{}: two trees are named {}. Give each its own tree.name",
                                     file_.string(), in_quotes(name)));
      }
    }
  }

  std::filesystem::path file_;
  std::vector<Setting> settings_;
};

}  // namespace

bool is_experiment_file(const std::filesystem::path& file) {
  if (lower_case(file.extension().string()) == ".toml") return true;
  const std::string start = first_bytes(file, 4096);
  if (start.find("[sweep]") != std::string::npos) return true;
  return std::ranges::any_of(known_sections(), [&](const Section& section) {
    return start.find(fmt::format("[{}]", section.name)) != std::string::npos;
  });
}

std::string_view key_set_by(std::string_view setting) {
  return trimmed(setting.substr(0, setting.find('=')));
}

TreeSection tree_of_species(std::string_view species) {
  species_facts(species);  // a faulty form is refused with the experiment, before any work
  const toml::table document = parse_document(species_text(species), species);
  TreeSection tree{.species = std::string(species)};
  if (const toml::table* defaults = document["tree"].as_table())
    fill_from(section_of(tree), *defaults, species);
  return tree;
}

Experiment read_experiment(const std::filesystem::path& file, std::span<const std::string> settings) {
  if (!is_experiment_file(file)) return Reader(file, settings).read_bare_tree();
  return parse_experiment(read_text(file, largest_experiment_file), file, settings);
}

Experiment parse_experiment(std::string_view text, const std::filesystem::path& file,
                            std::span<const std::string> settings) {
  return Reader(file, settings).read(parse_document(text, file));
}

}  // namespace bough
