#include "sim/tree/species.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "sim/tree/growth.h"

namespace bough {
namespace {

constexpr int species_format = 1;
constexpr std::size_t largest_species_file = 1 << 20;  // bytes

struct Preset {
  std::string_view name, text;
};

std::vector<Preset> presets() {
  return {
#include "species.inc"
  };
}

// One table of a species file. It knows which keys may stand in it, and refuses by file and line.
class SpeciesTable {
 public:
  SpeciesTable(std::string_view file, const toml::table& table, std::string prefix,
               const std::vector<std::string_view>& known)
      : file_(file), table_(table), prefix_(std::move(prefix)) {
    for (const auto& [key, value] : table) {
      if (known.empty() || std::ranges::count(known, key.str()) > 0) continue;
      const auto meant = nearest_word(key.str(), known);
      throw InputError(fmt::format("{}: {} is not a key of {}. {}", place_of(key.str()), in_quotes(key.str()),
                                   prefix_.empty() ? "a species file" : heading(),
                                   meant ? fmt::format("Did you mean {}?", in_quotes(*meant))
                                         : fmt::format("Use one of: {}", fmt::join(known, ", "))));
    }
  }

  bool has(std::string_view key) const { return table_.contains(key); }

  // With no `known` keys, any will do.
  SpeciesTable table(std::string_view key, const std::vector<std::string_view>& known = {}) const {
    const std::string name = prefix_ + std::string(key);
    if (!has(key)) throw InputError(fmt::format("{}: {} needs a [{}] too", place_of(key), heading(), name));
    const toml::table* inner = table_[key].as_table();
    if (inner == nullptr) refuse(key, fmt::format("must be a section that starts with the line [{}]", name));
    return {file_, *inner, name + ".", known};
  }

  double number(std::string_view key, double low, double high, std::optional<double> usual = {}) const {
    const std::string range = fmt::format("from {:g} to {:g}", low, high);
    if (!has(key) && usual) return *usual;
    if (!has(key)) refuse(key, "is missing. Give it a number " + range);
    const std::optional<double> value = table_[key].value<double>();
    if (!value) refuse(key, "must be a number " + range);
    if (*value >= low && *value <= high) return *value;
    refuse(key, fmt::format("is {:g}, but must be {}", *value, range));
  }

  int count(std::string_view key, int low, int high) const {
    const double value = number(key, low, high);
    if (value != std::floor(value)) refuse(key, fmt::format("is {:g}, but must be a whole number", value));
    return static_cast<int>(value);
  }

  std::string text(std::string_view key) const {
    if (has(key) && !table_[key].is_string()) refuse(key, "must be text in quotes");
    return table_[key].value_or(std::string());
  }

  std::vector<std::string> keys_as_written() const {
    std::vector<std::string> keys;
    for (const auto& [key, value] : table_) keys.emplace_back(key.str());
    std::ranges::sort(keys, {}, [&](const std::string& key) { return table_.at(key).source().begin.line; });
    return keys;
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}{} {}", place_of(key), prefix_, key, cause));
  }

 private:
  std::string heading() const { return fmt::format("[{}]", prefix_.substr(0, prefix_.size() - 1)); }

  // A missing key is placed at its table's heading.
  std::string place_of(std::string_view key) const {
    return fmt::format("{}, line {}", file_, (has(key) ? table_.at(key) : table_).source().begin.line);
  }

  std::string_view file_;
  const toml::table& table_;
  std::string prefix_;
};

CrownForm read_crown(const SpeciesTable& form, double height) {
  const SpeciesTable table = form.table(
      "crown", {"twigs", "base", "radius", "widest_at", "roundness", "unevenness", "whorls",
                "limbs_per_whorl", "sag", "limbs", "leader", "lowest_limb_deg", "highest_limb_deg"});
  CrownForm crown{.twigs = table.count("twigs", 1, 20'000),
                  .base = table.number("base", 0.001, 200),
                  .radius = table.number("radius", 0.001, 100),
                  .widest_at = table.number("widest_at", 0, 1),
                  .roundness = table.number("roundness", 0.5, 10),
                  .unevenness = table.number("unevenness", 0, 0.9)};
  if (crown.base > 0.99 * height) {
    table.refuse("base", fmt::format("is {:g} m, which leaves no crown under a form.height of {:g} m",
                                     crown.base, height));
  }
  if (table.has("whorls") || table.has("limbs_per_whorl")) {
    crown.whorls = table.count("whorls", 1, 200);
    crown.limbs_per_whorl = table.count("limbs_per_whorl", 1, 20);
  }
  if (table.has("limbs") || table.has("leader")) {
    if (crown.whorls > 0)
      table.refuse("whorls", "make a conifer, and limbs with a leader a broadleaf. Keep one of the two");
    crown.limbs = table.count("limbs", 1, 200);
    crown.leader = table.number("leader", 0.05, 0.95);
  }
  if (table.has("sag") && crown.whorls == 0) table.refuse("sag", "does nothing without whorls");
  crown.sag = table.number("sag", 0, 1, crown.sag);
  for (const auto& [key, angle] : {std::pair("lowest_limb_deg", &crown.lowest_limb_deg),
                                   std::pair("highest_limb_deg", &crown.highest_limb_deg)}) {
    if (table.has(key) && crown.whorls + crown.limbs == 0)
      table.refuse(key, "does nothing without whorls or limbs");
    *angle = table.number(key, -60, 75, *angle);
  }
  return crown;
}

ShootForm read_shoots(const SpeciesTable& form) {
  const SpeciesTable table = form.table(
      "shoots", {"fork_angle_deg", "crookedness_deg", "light_seeking_deg", "droop_deg", "twig_length"});
  return {.fork_angle = radians(table.number("fork_angle_deg", 5, 85)),
          .crookedness = radians(table.number("crookedness_deg", 0, 45)),
          .light_seeking = radians(table.number("light_seeking_deg", 0, 60)),
          .droop = radians(table.number("droop_deg", 0, 90, 0)),
          .twig_length = table.number("twig_length", 0.001, 20)};
}

TreeForm read_form(const SpeciesTable& document) {
  const SpeciesTable table =
      document.table("form", {"height", "stem_radius", "segment_length", "taper", "crown", "shoots"});
  TreeForm form{.height = table.number("height", 0.01, 200),
                .stem_radius = table.number("stem_radius", 1e-4, 10),
                .segment_length = table.number("segment_length", 1e-4, 200),
                .taper = table.number("taper", 0, 1)};
  if (2 * form.stem_radius > form.height) {
    table.refuse("stem_radius", fmt::format("is {:g} m, so the stem is wider than its height of {:g} m",
                                            form.stem_radius, form.height));
  }
  if (table.has("crown") || table.has("shoots")) {
    form.crown = read_crown(table, form.height);
    form.shoots = read_shoots(table);
  }
  // Each step of a limb visits all of its twigs, so this also bounds the time.
  constexpr double most_steps = 2000;
  const double span = max(form.height, form.crown.radius);
  if (span > most_steps * form.segment_length) {
    table.refuse("segment_length", fmt::format("is {:g} m, too short to finish a tree of {:g} m. Make it at "
                                               "least {:g} m",
                                               form.segment_length, span, span / most_steps));
  }
  return form;
}

struct SpeciesFile {
  SpeciesFacts facts;
  std::optional<TreeForm> form;
  std::size_t form_line = 0;
};

toml::table parse_species(std::string_view species) try {
  return toml::parse(species_text(species));
} catch (const toml::parse_error& error) {
  throw InputError(fmt::format(
      "{}, line {}, column {}: this is not TOML ({}). Text needs quotes, and decimals need a point", species,
      error.source().begin.line, error.source().begin.column, error.description()));
}

SpeciesFile read_species(std::string_view species) {
  const toml::table parsed = parse_species(species);
  // Before the keys, which a later format may have more of.
  if (parsed.contains("format") && parsed["format"].value<double>() != species_format) {
    SpeciesTable(species, parsed, "", {})
        .refuse("format", fmt::format("must be {}, with no quotes. A later format needs a later Bough",
                                      species_format));
  }
  const SpeciesTable document(species, parsed, "",
                              {"format", "latin_name", "description", "form", "tree", "sources"});
  SpeciesFile read{{document.text("latin_name"), document.text("description")}};
  if (!document.has("form") && !document.has("tree")) {
    throw InputError(fmt::format(
        "{}: it has neither a [form] nor a [tree]. `bough species oak` prints a file to start from",
        species));
  }
  if (document.has("tree")) {
    const SpeciesTable tree = document.table("tree");
    for (const std::string_view key : {"name", "species", "file", "index", "position"}) {
      if (tree.has(key)) tree.refuse(key, "belongs to one tree, not to a species. Set it in the experiment");
    }
  }
  if (document.has("sources")) {
    const SpeciesTable sources = document.table("sources");
    for (const std::string& subject : sources.keys_as_written())
      read.facts.sources.emplace_back(subject, sources.text(subject));
  }
  if (document.has("form")) {
    read.facts.height = read.form.emplace(read_form(document)).height;
    read.form_line = parsed.at("form").source().begin.line;
  }
  return read;
}

}  // namespace

std::vector<std::string_view> species_names() {
  std::vector<std::string_view> names;
  for (const Preset& preset : presets()) names.push_back(preset.name);
  return names;
}

bool is_species_file(std::string_view species) {
  return lower_case(species).ends_with(".toml") || species.find_first_of("/\\") != std::string_view::npos;
}

std::string species_text(std::string_view species) {
  if (is_species_file(species)) return read_text(species, largest_species_file);
  for (const Preset& preset : presets()) {
    if (preset.name == species) return std::string(preset.text);
  }
  const std::vector<std::string_view> names = species_names();
  const auto meant = nearest_word(species, names);
  throw InputError(fmt::format("there is no species {}; {}the species are {}", in_quotes(species),
                               meant ? fmt::format("did you mean {}? All ", in_quotes(*meant)) : "",
                               fmt::join(names, ", ")));
}

SpeciesFacts species_facts(std::string_view species) { return read_species(species).facts; }

Skeleton grow_tree(std::string_view species, std::uint64_t seed, std::optional<double> height) {
  const auto [facts, form, form_line] = read_species(species);
  if (!form) {
    throw InputError(fmt::format(
        "{}: it has no [form], so no tree can be grown from it. Give the tree a tree.file, or add a [form]",
        species));
  }
  if (height && (!std::isfinite(*height) || *height <= 0)) {
    throw InputError(fmt::format("a tree's height must be a positive number of metres, not {}", *height));
  }
  try {
    return grow(*form, seed, height.value_or(form->height));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, line {}: with seed {}, {}", species, form_line, seed, error.what()));
  }
}

}  // namespace bough
