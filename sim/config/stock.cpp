#include "sim/config/stock.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/config/keys.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

constexpr std::int64_t usual_segment_budget = 200;

void require_among(const std::vector<std::string_view>& known, std::string_view name, std::string_view place,
                   std::string_view wanted) {
  if (std::ranges::count(known, name) > 0) return;
  throw InputError(fmt::format("{} names {}, which is not {}. {}", place, in_quotes(name), wanted,
                               known.empty() ? "There is none" : suggestion(name, known)));
}

constexpr std::size_t most_species_codes = 10'000;
constexpr std::size_t most_codes_listed = 8;  // in a message

struct NamedTree {
  std::string name;
  std::string species;  // a preset's name, a file's path, or empty
  Words latin;
};

NamedTree named_tree(std::string_view name, std::string_view species) {
  return {std::string(name), std::string(species),
          species.empty() ? Words() : words_of(species_facts(species).latin_name)};
}

// "Acer pseudoplatanus L.", "A. pseudoplatanus", "ACERPS", "ACEPSE" or "ACPS2".
bool spells_latin_name(std::string_view code, const Words& latin) {
  Words words = words_of(code);
  std::erase_if(words, [](const std::string& word) { return word.front() <= '9'; });
  if (words.empty() || latin.size() < 2) return false;
  const auto are_starts = [&](std::string_view genus, std::string_view epithet) {
    return epithet.size() >= 2 && latin[0].starts_with(genus) && latin[1].starts_with(epithet);
  };
  if (words.size() > 1) return are_starts(words[0], words[1]);
  for (std::size_t length = 2; length < words[0].size(); ++length) {
    if (are_starts(words[0].substr(0, length), words[0].substr(length))) return true;
  }
  return false;
}

// By the user's word, by a tree's name, or by its species if no other tree has that too.
std::optional<int> tree_for(const std::string& code, const ScatterSection& scatter,
                            const std::vector<NamedTree>& trees) {
  const auto given = scatter.reading.species_codes.find(code);
  const std::string& name = given == scatter.reading.species_codes.end() ? code : given->second;
  auto found = std::ranges::find(trees, name, &NamedTree::name);
  if (found == trees.end()) {
    found = std::ranges::find(trees, lower_case(name),
                              [](const NamedTree& tree) { return lower_case(tree.name); });
  }
  const auto is_of_species = [&](const NamedTree& tree) {
    return (!tree.species.empty() && bare_name(name) == bare_name(tree.species)) ||
           spells_latin_name(name, tree.latin);
  };
  if (found == trees.end() && std::ranges::count_if(trees, is_of_species) == 1)
    found = std::ranges::find_if(trees, is_of_species);
  return found == trees.end() ? std::nullopt : std::optional(static_cast<int>(found - trees.begin()));
}

// By its common name, its genus, the USDA's symbol or the US inventory's number, which is under 300.
std::optional<std::string> conifer_for(const Words& words) {
  if (words.empty()) return std::nullopt;
  const double number = words.size() == 1 ? parse_number(words.front()).value_or(0) : 0;
  if (number >= 100 && number < 150) return "pine";
  const bool is_conifer = (number >= 10 && number < 300) ||
                          holds(words,
                                "fir hemlock larch cedar cypress redwood yew juniper abies pseudotsuga tsuga "
                                "larix cedrus thuja cupressus chamaecyparis sequoia taxus juniperus "
                                "cryptomeria psme tshe tsca tsme thpl abam abba abco abgr abla");
  return is_conifer ? std::optional("spruce") : std::nullopt;
}

// Of the same genus, as for "ACERCA", or with the same common name, as for "Scots pine".
std::optional<std::string> relative_of(std::string_view code, const std::vector<NamedTree>& trees) {
  const Words words = words_of(code);
  std::optional<std::string> relative;
  for (const NamedTree& tree : trees) {
    if (words.empty() || tree.latin.empty()) continue;
    if (words.back() == tree.name || words.front().starts_with(tree.latin.front().substr(0, 4)))
      relative = tree.name;
  }
  return relative ? relative : conifer_for(words);
}

// The number of stems with each.
std::map<std::string, int> codes_among(const std::vector<Stem>& stems) {
  std::map<std::string, int> counts;
  for (const Stem& stem : stems) {
    if (!stem.species.empty()) ++counts[stem.species];
  }
  return counts;
}

std::string first_few(std::vector<std::string> items) {
  if (items.size() > most_codes_listed) {
    items.resize(most_codes_listed);
    items.emplace_back("...");
  }
  return fmt::to_string(fmt::join(items, ", "));
}

void warn_of_stand_ins(const ScatterSection& scatter, const std::map<std::string, int>& counts,
                       std::vector<std::string>& warnings) {
  std::vector<std::string> choices;
  for (const std::string& code : scatter.reading.stand_ins) {
    if (!counts.contains(code)) continue;
    choices.push_back(fmt::format("{} of {} as {}", counts.at(code), in_quotes(code),
                                  scatter.reading.species_codes.at(code)));
  }
  if (choices.empty()) return;
  warnings.push_back(fmt::format(
      "{}: Bough lacks some of its species, and plants {}. Choose others with scatter.species_codes",
      scatter.stem_map.string(), first_few(choices)));
}

}  // namespace

std::string place_of(const Experiment& experiment, const ScatterSection& scatter) {
  return fmt::format("{}: [[scatter]] {}", experiment.source.string(), in_quotes(scatter.name));
}

void set_stock_aside(Experiment& experiment) {
  std::vector<std::string_view> trees;
  trees.reserve(experiment.trees.size());
  for (const TreeSection& tree : experiment.trees) trees.emplace_back(tree.name);
  std::vector<std::string_view> earlier;
  for (ScatterSection& scatter : experiment.scatters) {
    if (scatter.name.empty()) scatter.name = fmt::format("scatter{}", earlier.size());
    const std::string place = place_of(experiment, scatter);
    if (std::ranges::count(earlier, scatter.name) > 0)
      throw InputError(place + " has the name of an earlier one. Give each its own scatter.name");
    if (scatter.grass && !scatter.trees.empty())
      throw InputError(place + " cannot plant both grass and trees. Give each a [[scatter]] of its own");
    if (!scatter.grass && scatter.trees.empty()) scatter.trees.assign(trees.begin(), trees.end());
    for (const std::string& name : scatter.trees) require_among(trees, name, place, "a [[tree]]");
    const std::vector<std::string_view> own(scatter.trees.begin(), scatter.trees.end());
    for (const auto& [code, name] : scatter.reading.species_codes)
      require_among(own, name, place + ", in scatter.species_codes,", "among scatter.trees");
    for (const std::string& name : scatter.exclude)
      require_among(earlier, name, place, "an earlier [[scatter]]");
    earlier.emplace_back(scatter.name);
  }
  for (TreeSection& tree : std::exchange(experiment.trees, {})) {
    const bool is_scattered = std::ranges::any_of(experiment.scatters, [&](const ScatterSection& scatter) {
      return std::ranges::count(scatter.trees, tree.name) > 0;
    });
    if (is_scattered && !tree.segment_budget) tree.segment_budget = usual_segment_budget;
    (is_scattered ? experiment.stock : experiment.trees).push_back(std::move(tree));
  }
}

Experiment in_the_open(Experiment experiment) {
  experiment.damage = {};
  if (!experiment.has_land()) return experiment;
  constexpr double usual_height = 15;  // m
  for (TreeSection& tree : std::exchange(experiment.stock, {})) experiment.trees.push_back(std::move(tree));
  const auto to_world = Yaw<double>::by(radians(experiment.wind.heading_deg));
  double aside = 0;
  for (TreeSection& tree : experiment.trees) {
    tree.position = to_world({0, aside, 0});
    aside += 3 * tree.height.value_or(usual_height);
  }
  experiment.terrain = {};
  experiment.shapes.clear();
  experiment.scatters.clear();
  experiment.blocks.clear();
  experiment.record.probes.clear();
  experiment.record.volume_bounds.clear();
  experiment.fluid.size = experiment.fluid.origin = std::nullopt;
  experiment.fluid.sides = TunnelSides::open;
  return experiment;
}

SpeciesMeant species_meant_by(const std::string& code) {
  std::vector<NamedTree> presets;
  for (const std::string_view name : species_names()) presets.push_back(named_tree(name, name));
  if (const std::optional<int> found = tree_for(code, {}, presets)) return {presets[*found].name};
  return {relative_of(code, presets).value_or(""), true};
}

void choose_species(ScatterSection& scatter) {
  std::vector<NamedTree> presets;
  ScatterSection trial = scatter;
  for (const std::string_view name : species_names()) {
    presets.push_back(named_tree(name, name));
    trial.trees.emplace_back(name);
  }
  std::map<std::string, int> codes;
  try {
    std::vector<std::string> unheard;
    codes = codes_among(read_stem_map(trial, unheard).stems);
  } catch (const InputError&) {
    return;  // Planting refuses it, and a command that plants nothing has no need of it.
  }
  if (codes.size() > most_species_codes) return;

  std::map<std::string, int> stems_of;
  std::vector<std::string> unknown;
  for (const auto& [code, count] : codes) {
    if (const std::optional<int> tree = tree_for(code, scatter, presets)) {
      stems_of[presets[*tree].name] += count;
    } else if (!scatter.reading.species_codes.contains(code)) {
      unknown.push_back(code);
    }
  }
  const auto count_of = [](const auto& entry) { return entry.second; };
  const std::string commonest =
      stems_of.empty() ? "oak" : std::ranges::max_element(stems_of, {}, count_of)->first;
  for (const std::string& code : unknown)
    scatter.reading.species_codes[code] = relative_of(code, presets).value_or(commonest);
  scatter.reading.stand_ins = unknown;
  for (const auto& [code, tree] : scatter.reading.species_codes) stems_of.try_emplace(tree);
  for (const auto& [tree, count] : stems_of) scatter.trees.push_back(tree);
}

void match_species(const ScatterSection& scatter, const std::vector<TreeSection>& stock,
                   std::vector<Stem>& stems, std::vector<std::string>& warnings) {
  const std::string file = scatter.stem_map.string();
  const std::map<std::string, int> codes = codes_among(stems);
  warn_of_stand_ins(scatter, codes, warnings);
  if (scatter.trees.size() < 2) return;
  std::vector<NamedTree> trees;
  trees.reserve(scatter.trees.size());
  for (const std::string& name : scatter.trees)
    trees.push_back(named_tree(name, std::ranges::find(stock, name, &TreeSection::name)->species));

  std::map<std::string, std::optional<int>> tree_of;
  std::vector<std::string> unknown;
  const Stem* first_unknown = nullptr;
  for (Stem& stem : stems) {
    if (stem.species.empty()) continue;
    const auto [entry, is_new] = tree_of.try_emplace(stem.species);
    if (is_new) entry->second = tree_for(stem.species, scatter, trees);
    stem.tree = entry->second;
    if (stem.tree || !is_new) continue;
    unknown.push_back(in_quotes(stem.species));
    if (first_unknown == nullptr) first_unknown = &stem;
  }
  if (first_unknown != nullptr) {
    throw InputError(fmt::format(
        "{}: from line {}, it has species that pick none of scatter.trees ({}): {}. Add a [[tree]] of each "
        "name, or say which tree each is, as in scatter.species_codes = {{ {} = {} }}",
        file, first_unknown->line, fmt::join(scatter.trees, ", "), first_few(unknown),
        toml_string(first_unknown->species), toml_string(scatter.trees.front())));
  }
  const auto unnamed = std::ranges::count_if(stems, [](const Stem& stem) { return !stem.tree; });
  if (unnamed == 0) return;
  warnings.push_back(fmt::format(
      "{}: {} of its {} stems name no species, so theirs is drawn at random. A column `species`, or "
      "scatter.species_column, may hold {}",
      file, unnamed, stems.size(), fmt::join(scatter.trees, " or ")));
}

}  // namespace bough
