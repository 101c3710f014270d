#include "sim/config/sweep.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <glob.h>
#include <algorithm>
#include <set>
#include <sstream>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/config/keys.h"
#include "sim/config/named_files.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

constexpr std::string_view axis_prefix = "sweep.";

std::string_view last_word(std::string_view key) { return key.substr(key.find('.') + 1); }

// The keys of [sweep] itself.
struct DrawOptions {
  std::optional<std::int64_t> draws;
  std::int64_t seed = 1;

  std::array<Key, 2> keys() {
    return {Key{"draws", &draws, "", {2, most_sweep_cases}}, Key{"draw_seed", &seed, "", any_seed}};
  }
};

bool is_draw_option(std::string_view name) {
  return std::ranges::count(DrawOptions().keys(), name, &Key::name) > 0;
}

DrawOptions read_draw_options(const std::filesystem::path& file, std::span<const std::string> settings) {
  const toml::table document = is_experiment_file(file)
                                   ? parse_document(read_text(file, largest_experiment_file), file)
                                   : toml::table();
  DrawOptions options;
  for (const Key& key : options.keys()) {
    const std::string name = fmt::format("{}{}", axis_prefix, key.name);
    if (const toml::node* value = document.at_path(name).node())
      assign(key, *value, fmt::format("{}: {}", place_of(file, *value), name), {});
    for (const std::string_view setting : settings) {
      if (key_set_by(setting) == name) assign(key, setting.substr(setting.find('=') + 1), "--set " + name);
    }
  }
  return options;
}

bool is_drawn(const SweepAxis& axis) { return axis.distribution.has_value(); }

void set_axis(std::vector<SweepAxis>& axes, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos)
    throw InputError(fmt::format("--set {} must look like sweep.wind.speed=3,8,15", in_quotes(setting)));
  const std::string_view key = key_set_by(setting).substr(axis_prefix.size());
  if (is_draw_option(key)) return;
  const std::string_view list = setting.substr(equals + 1);
  const auto axis = std::ranges::find(axes, key == "variants" ? "variant" : key, &SweepAxis::name);
  if (key != "variants") {
    (axis == axes.end() ? axes.emplace_back() : *axis) = axis_from_setting(key, list);
    return;
  }
  if (axis == axes.end()) throw InputError("--set sweep.variants: the experiment has no [sweep.variants]");
  *axis = chosen_variants(*axis, list);
}

// Else one would silently undo the other.
void require_variants_apart_from_axes(const std::filesystem::path& file, const std::vector<SweepAxis>& axes) {
  if (axes.empty() || axes.front().name != "variant") return;
  for (const SweepValue& variant : axes.front().values) {
    for (const std::string& setting : variant.settings) {
      if (std::ranges::count(axes, key_set_by(setting), &SweepAxis::name) == 0) continue;
      throw InputError(fmt::format("{}: {} is swept, so the variant {} cannot set it. Keep one of the two",
                                   file.string(), key_set_by(setting), in_quotes(variant.text)));
    }
  }
}

namespace fs = std::filesystem;

// As TOML, or with `plain` as a table shows it.
std::string written(const toml::node& node, bool plain) {
  if (const auto* text = node.as_string()) return plain ? text->get() : toml_string(text->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* number = node.as_integer()) return fmt::to_string(number->get());
  if (!node.is_array()) {
    std::ostringstream shown;
    node.visit([&](const auto& value) { shown << value; });
    return shown.str();
  }
  std::string items;
  for (const toml::node& item : *node.as_array()) items += (items.empty() ? "" : ", ") + written(item, plain);
  return "[" + items + "]";
}

// Text that cannot be kept as it is gains a checksum, so that no two texts share a tag.
std::string tag_of(std::string_view text, std::string_view whole) {
  constexpr std::size_t longest = 32;
  std::string tag;
  for (const char c : text.substr(0, longest)) {
    const bool is_safe = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-' || c == '_';
    if (is_safe) tag += c;
    if (!is_safe && !tag.empty() && tag.back() != '_') tag += '_';
  }
  if (tag == whole && !tag.empty()) return tag;
  return fmt::format("{}{}{}", tag, tag.empty() || tag.back() == '_' ? "" : "_",
                     sha256_of_text(whole).substr(0, 8));
}

// Those of a pattern, sorted. A name with no wildcard, or that a file really has, stands for itself.
std::vector<std::string> files_matching(const fs::path& folder, std::string pattern,
                                        const std::string& place) {
  std::error_code ignored;
  if (pattern.find_first_of("*?[") == std::string::npos || fs::exists(folder / pattern, ignored))
    return {pattern};
  std::ranges::replace(pattern, '\\', '/');
  const std::string start = folder.empty() || pattern.starts_with('/') ? "" : (folder / "").string();
  std::string escaped;
  for (const char c : start) escaped += c == '/' ? std::string{c} : std::string{'\\', c};

  glob_t found{};
  glob((escaped + pattern).c_str(), GLOB_NOSORT | GLOB_MARK, nullptr, &found);
  std::vector<std::string> files;
  for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!path.ends_with('/')) files.emplace_back(path.substr(start.size()));
  }
  globfree(&found);
  if (files.empty()) {
    throw InputError(fmt::format("{}: no file matches {}, looking from {}", place, in_quotes(pattern),
                                 fs::absolute(folder / ".").lexically_normal().string()));
  }
  std::ranges::sort(files);
  return files;
}

// Checks the values of one key, and turns them into settings.
class KeyValues {
 public:
  KeyValues(std::string name, const std::string& place, fs::path folder)
      : name_(std::move(name)), place_(fmt::format("{}: {}", place, name_)), folder_(std::move(folder)) {
    if (name_.find('.') == std::string::npos && (name_.starts_with("draw") || is_among(name_, "n samples")))
      throw InputError(fmt::format("{} is not a key of [sweep]. Did you mean draws, or draw_seed?", place_));
    const auto [section, key] = find_dotted_key(name_, place);
    key_ = sections_of(specimen_)[section].keys[key];
  }
  KeyValues(const KeyValues&) = delete;
  KeyValues& operator=(const KeyValues&) = delete;
  ~KeyValues() = default;

  std::string setting(const toml::node& value) const {
    if (names_files(value)) return file_setting(text_of(value));
    if (value.is_table()) assign(key_, value, place_, folder_);
    assign(key_, written(value, false), place_);
    return fmt::format("{}={}", name_, written(value, false));
  }

  SweepAxis axis(const toml::node& values) const {
    SweepAxis axis{name_};
    if (const std::string_view text = values.value_or(std::string_view()); is_distribution(text)) {
      if (takes_whole_numbers())
        throw InputError(place_ + " takes whole numbers, so it cannot be drawn. Give it a list");
      axis.distribution.emplace(text, key_, place_);
      return axis;
    }
    if (values.is_table() && takes_numbers())
      throw InputError(place_ + R"*( takes a list, or a distribution in quotes, such as "normal(800, 50)")*");
    if (values.is_array()) {
      for (const toml::node& value : *values.as_array()) {
        if (is_distribution(value.value_or(std::string_view())))
          throw InputError(place_ + " has a distribution in a list. Give one, with no square brackets");
        add(value, axis.values);
      }
    } else {
      add(values, axis.values);
    }
    if (axis.values.empty()) throw InputError(place_ + " has no values. Give it a list, or take it out");
    std::set<std::string> texts;
    std::multiset<std::string> tags;
    for (const SweepValue& value : axis.values) {
      if (!texts.insert(value.text).second)
        throw InputError(fmt::format("{} has {} twice. Take one out", place_, in_quotes(value.text)));
      tags.insert(lower_case(value.tag));
    }
    for (SweepValue& value : axis.values) {
      if (tags.count(lower_case(value.tag)) > 1) value.tag = tag_of(value.tag, "/" + value.text);
    }
    return axis;
  }

  bool takes_numbers() const { return takes<double*, std::optional<double>*>() || takes_whole_numbers(); }
  bool is_distribution(std::string_view text) const {
    return (takes_numbers() || takes<std::vector<double>*, Numbers>()) && Distribution::is_meant_by(text);
  }

 private:
  template <class... Targets>
  bool takes() const {
    return (std::holds_alternative<Targets>(key_.target) || ...);
  }
  bool takes_whole_numbers() const { return takes<std::int64_t*, std::optional<std::int64_t>*>(); }

  bool names_files(const toml::node& value) const {
    if (const auto* name = std::get_if<Name>(&key_.target))
      return name->or_species_file && is_species_file(value.value_or(std::string_view()));
    return std::holds_alternative<fs::path*>(key_.target);
  }

  std::string text_of(const toml::node& value) const {
    assign(key_, value, place_, folder_);
    return value.as_string()->get();
  }

  std::string file_setting(const std::string& file) const {
    return fmt::format("{}={}", name_, file.empty() ? "" : toml_string(find_file(folder_, file).string()));
  }

  void add(const toml::node& value, std::vector<SweepValue>& values) const {
    if (!names_files(value)) {
      const std::string text = written(value, true);
      return values.push_back({text, value.is_number(), {setting(value)}, tag_of(text, text)});
    }
    for (const std::string& file : files_matching(folder_, with_home(text_of(value)), place_)) {
      const std::string stem = fs::path(file).stem().string();
      values.push_back({without_home(file), false, {file_setting(file)}, tag_of(stem, stem)});
    }
  }

  Experiment specimen_ = specimen_experiment();
  Key key_;
  std::string name_, place_;
  fs::path folder_;
};

struct Entry {
  std::string name;
  const toml::node* value;
};

void sort_as_written(std::vector<Entry>& entries) {
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return a.value->source().begin < b.value->source().begin;
  });
}

// Without quotes round it, TOML reads wind.speed as a table within a table.
std::vector<Entry> dotted_entries(const toml::table& table, std::string_view passed_over = "") {
  std::vector<Entry> entries;
  for (const auto& [name, node] : table) {
    if (name == passed_over) continue;
    if (!node.is_table() || name.str().find('.') != std::string_view::npos) {
      entries.push_back({std::string(name.str()), &node});
      continue;
    }
    for (const auto& [key, value] : *node.as_table())
      entries.push_back({fmt::format("{}.{}", name.str(), key.str()), &value});
  }
  sort_as_written(entries);
  return entries;
}

SweepAxis read_variants(const fs::path& file, const toml::node& node) {
  const auto refuse = [&](const toml::node& at) {
    throw InputError(place_of(file, at) +
                     R"(: under [sweep.variants], write each as in  bare = {"tree.leaf_area" = 0})");
  };
  if (!node.is_table() || node.as_table()->empty()) refuse(node);
  std::vector<Entry> variants;
  for (const auto& [name, keys] : *node.as_table()) variants.push_back({std::string(name.str()), &keys});
  sort_as_written(variants);

  SweepAxis axis{"variant"};
  for (const auto& [name, keys] : variants) {
    if (!keys->is_table()) refuse(*keys);
    SweepValue variant{.text = name, .tag = tag_of(name, name)};
    for (const auto& [key, value] : dotted_entries(*keys->as_table()))
      variant.settings.push_back(KeyValues(key, place_of(file, *value), file.parent_path()).setting(*value));
    axis.values.push_back(std::move(variant));
  }
  return axis;
}

// On a command line a list needs no brackets, and its words no quotes.
toml::array items_of(std::string_view list, bool of_numbers = false) {
  list = trimmed(list);
  for (const std::string& text : {std::string(list), fmt::format("[{}]", list)}) {
    const std::optional<toml::table> parsed = parsed_as_value(text);
    if (parsed && (*parsed)["value"].is_array()) return *(*parsed)["value"].as_array();
  }
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  toml::array words;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    const std::string word(trimmed(list.substr(start, end - start)));
    // So that the error names the word that is no number, and not the first.
    const std::optional<toml::table> number = of_numbers ? parsed_as_value(word) : std::nullopt;
    number ? words.push_back(*number->get("value")) : words.push_back(word);
    start = end + 1;
  }
  return words;
}

}  // namespace

bool is_sweep_axis(std::string_view setting) { return key_set_by(setting).starts_with(axis_prefix); }

Sweep::Sweep(std::filesystem::path file, std::span<const std::string> settings) : file_(std::move(file)) {
  std::vector<std::string> replaced;
  for (const std::string& setting : settings) {
    const bool is_axis = is_sweep_axis(setting);
    replaced.emplace_back(key_set_by(setting).substr(is_axis ? axis_prefix.size() : 0));
    if (!is_axis) settings_.push_back(setting);
  }
  axes_ = read_axes(file_, replaced);
  const bool may_have_drawn =
      std::ranges::any_of(axes_, [](const SweepAxis& axis) { return axis.values.empty(); });
  for (const std::string& setting : settings) {
    if (is_sweep_axis(setting)) set_axis(axes_, setting);
  }
  const bool has_axes = !axes_.empty();
  const DrawOptions options = read_draw_options(file_, settings);
  if (options.draws && std::ranges::none_of(axes_, is_drawn) && !may_have_drawn) {
    throw InputError(file_.string() +
                     R"*(: sweep.draws needs a key to draw, as in "tree.density" = "normal(800, 50)")*");
  }
  for (const std::string& setting : settings_)
    std::erase_if(axes_, [&](const SweepAxis& axis) { return axis.name == key_set_by(setting); });
  read_experiment(file_, settings_);
  if (!has_axes) {
    throw InputError(file_.string() + R"(: it has nothing to sweep. Add a [sweep] with a line such as )"
                                      R"("wind.speed" = [3, 8, 15], or give --set sweep.wind.speed=3,8,15)");
  }
  require_variants_apart_from_axes(file_, axes_);
  constexpr std::int64_t usual_draws = 64;
  if (std::ranges::any_of(axes_, is_drawn)) draw(options.draws.value_or(usual_draws), options.seed);
  double cases = 1;
  for (const SweepAxis& axis : axes_) cases *= is_drawn(axis) ? 1 : static_cast<double>(axis.values.size());
  if (cases > most_sweep_cases) {
    throw InputError(fmt::format("{}: [sweep] makes {:.0f} cases, but the limit is {}. Split it",
                                 file_.string(), cases, most_sweep_cases));
  }
}

void Sweep::draw(std::size_t draws, std::uint64_t seed) {
  const auto drawn = std::ranges::stable_partition(axes_, std::not_fn(is_drawn));
  if (drawn.size() > most_drawn_keys) {
    throw InputError(fmt::format("{}: [sweep] draws {} keys, but the limit is {}", file_.string(),
                                 drawn.size(), most_drawn_keys));
  }
  for (SweepAxis& axis : drawn) {
    axis.shares = sobol_coordinate(&axis - drawn.data(), draws, seed);
    for (const double share : axis.shares) {
      const std::string text = fmt::to_string(axis.distribution.value().quantile(share));
      axis.values.push_back({text, true, {fmt::format("{}={}", axis.name, text)}});
    }
  }
  SweepAxis& counter = *axes_.insert(drawn.begin(), {std::string(draw_axis)});
  for (std::size_t n = 0; n < draws; ++n)
    counter.values.push_back({.text = fmt::to_string(n), .is_number = true, .tag = fmt::to_string(n)});
}

std::size_t Sweep::size() const {
  std::size_t cases = 1;
  for (const SweepAxis& axis : axes_) cases *= is_drawn(axis) ? 1 : axis.values.size();
  return cases;
}

std::string Sweep::word_for(const SweepAxis& axis) const {
  const auto sharing = std::ranges::count(axes_, last_word(axis.name),
                                          [](const SweepAxis& other) { return last_word(other.name); });
  return sharing > 1 ? axis.name : std::string(last_word(axis.name));
}

SweepCase Sweep::make_case(std::size_t index, std::string_view left_out) const {
  SweepCase made;
  std::vector<std::string> settings;
  std::size_t stride = size();
  for (const SweepAxis& axis : axes_) {
    if (!is_drawn(axis)) stride /= axis.values.size();
    if (axis.name == left_out) continue;
    const SweepValue& value = axis.values[index / stride % axis.values.size()];
    made.values.push_back(&value);
    if (!is_drawn(axis))
      made.name += fmt::format("{}{}-{}", made.name.empty() ? "" : "+", word_for(axis), value.tag);
    settings.insert(settings.end(), value.settings.begin(), value.settings.end());
  }
  constexpr std::size_t longest_folder_name = 160;  // a file system takes 255 bytes
  if (made.name.size() > longest_folder_name)
    made.name = made.name.substr(0, longest_folder_name) + "_" + sha256_of_text(made.name).substr(0, 16);
  if (made.name.empty()) made.name = "all";
  settings.insert(settings.end(), settings_.begin(), settings_.end());
  made.experiment = read_experiment(file_, settings);
  return made;
}

std::vector<SweepAxis> read_axes(const fs::path& file, std::span<const std::string> replaced) {
  if (!is_experiment_file(file)) return {};
  const toml::table document = parse_document(read_text(file, largest_experiment_file), file);
  const toml::node* sweep = document.get("sweep");
  if (sweep == nullptr) return {};
  if (!sweep->is_table())
    throw InputError(place_of(file, *sweep) + ": sweep must be a section that starts with the line [sweep]");

  std::vector<SweepAxis> axes;
  if (const toml::node* variants = sweep->as_table()->get("variants"))
    axes.push_back(read_variants(file, *variants));
  for (const auto& [name, values] : dotted_entries(*sweep->as_table(), "variants")) {
    if (is_draw_option(name)) continue;
    const std::string place = place_of(file, *values);
    if (std::ranges::count(axes, name, &SweepAxis::name) > 0)
      throw InputError(fmt::format("{}: {} is swept twice. Join the two lists", place, name));
    axes.push_back(std::ranges::count(replaced, name) > 0
                       ? SweepAxis{name}
                       : KeyValues(name, place, file.parent_path()).axis(*values));
  }
  return axes;
}

SweepAxis axis_from_setting(std::string_view key, std::string_view list) {
  const KeyValues values(std::string(key), "--set sweep", {});
  // The Python package puts text in quotes.
  const toml::table given = parsed_as_value(list).value_or(toml::table{{"value", std::string(list)}});
  if (values.is_distribution(given["value"].value_or(std::string_view())))
    return values.axis(*given.get("value"));
  return values.axis(items_of(list, values.takes_numbers()));
}

SweepAxis chosen_variants(const SweepAxis& all, std::string_view list) {
  std::vector<std::string_view> names;
  names.reserve(all.values.size());
  for (const SweepValue& variant : all.values) names.emplace_back(variant.text);
  std::set<std::string> chosen;
  for (const toml::node& item : items_of(list)) {
    const std::string name = written(item, true);
    if (std::ranges::count(names, name) == 0) {
      throw InputError(
          fmt::format("--set sweep.variants: there is no {}. {}", in_quotes(name), suggestion(name, names)));
    }
    chosen.insert(name);
  }
  if (chosen.empty()) throw InputError("--set sweep.variants names none. " + suggestion("", names));
  SweepAxis axis = all;
  std::erase_if(axis.values, [&](const SweepValue& variant) { return !chosen.contains(variant.text); });
  return axis;
}

}  // namespace bough
