#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "sim/config/keys.h"
#include "sim/config/named_files.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

template <class Named>
std::vector<std::string_view> names_in(const std::vector<Named>& all) {
  std::vector<std::string_view> names(all.size());
  std::ranges::transform(all, names.begin(), &Named::name);
  return names;
}

// A hint if some section has a key of exactly this name.
std::optional<std::string> home_of(std::string_view key) {
  for (const Section& section : known_sections()) {
    if (std::ranges::count(section.keys, key, &Key::name) > 0)
      return fmt::format("Did you mean {}.{}?", section.name, key);
  }
  return std::nullopt;
}

constexpr std::size_t longest_list = 10'000;

// Visits a key's target with the value to store in it.
class Assignment {
 public:
  Assignment(const Key& key, const toml::node& value, const std::string& place,
             const std::filesystem::path& folder)
      : key_(key), value_(value), place_(place), folder_(folder) {}

  void operator()(bool* target) const {
    if (!value_.is_boolean()) refuse("true or false", value_);
    *target = value_.as_boolean()->get();
  }
  void operator()(std::int64_t* target) const {
    const double whole = number(value_);
    if (whole != std::floor(whole)) refuse("a whole number", value_);
    *target = value_.is_integer() ? value_.as_integer()->get() : static_cast<std::int64_t>(whole);
  }
  void operator()(std::optional<bool>* target) const { (*this)(&target->emplace()); }
  void operator()(std::optional<std::int64_t>* target) const { (*this)(&target->emplace()); }
  void operator()(double* target) const { *target = number(value_); }
  void operator()(std::optional<double>* target) const { *target = number(value_); }
  void operator()(std::string* target) const { *target = text(value_); }
  void operator()(std::filesystem::path* target) const {
    const std::string path = text(value_);
    *target = path.empty() ? std::filesystem::path() : find_file(folder_, path);
  }
  void operator()(Vec3* target) const { *target = point(value_); }
  void operator()(std::optional<Vec3>* target) const { *target = point(value_); }
  void operator()(std::vector<Vec3>* target) const {
    target->clear();
    const toml::array& points = list("a list of points, such as [[20, 0, 5]]");
    if (!points.empty() && points.front().is_number()) return target->push_back(point(points));
    for (const toml::node& item : points) target->push_back(point(item));
  }
  void operator()(std::vector<double>* target) const {
    target->clear();
    if (value_.is_number()) return target->push_back(number(value_));
    for (const toml::node& item : list("a list of numbers")) target->push_back(number(item));
  }
  void operator()(std::map<std::string, std::string>* target) const {
    if (!value_.is_table()) refuse(R"(a table of names, such as { QURO = "oak" })", value_);
    const toml::table& entries = *value_.as_table();
    require_few_enough(entries.size());
    target->clear();
    for (const auto& [name, item] : entries) target->emplace(name.str(), text(item));
  }
  void operator()(const Numbers& target) const {
    (*this)(target.values);
    if (target.values->size() <= target.most) return;
    refuse(target.most == 1 ? "one number" : fmt::format("at most {} numbers", target.most), value_);
  }
  void operator()(const Choice& target) const {
    *target.index = static_cast<std::uint8_t>(index_in(target.names, value_));
  }
  void operator()(const Name& target) const {
    const std::string name = text(value_);
    if (target.or_species_file && is_species_file(name)) {
      *target.value = find_file(folder_, name).string();
      return;
    }
    const std::string_view hint = target.or_species_file ? " (a species file's name ends in .toml)" : "";
    *target.value = name.empty() ? "" : target.known[index_in(target.known, value_, hint)];
  }
  void operator()(const NameList& target) const {
    target.values->clear();
    if (value_.is_string() && target.known.empty()) return target.values->push_back(text(value_));
    for (const toml::node& item : list("a list of names in quotes")) {
      const std::string name =
          target.known.empty() ? text(item) : std::string(target.known[index_in(target.known, item)]);
      if (std::ranges::count(*target.values, name) == 0) target.values->push_back(name);
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted, const toml::node& given) const {
    std::ostringstream shown;
    given.visit([&](const auto& node) { shown << node; });
    throw InputError(
        fmt::format("{} must be {}, not {}", place_, wanted,
                    given.is_string() ? "the text " + in_quotes(text(given)) : in_quotes(shown.str())));
  }

  double number(const toml::node& node) const {
    if (!node.is_number()) refuse("a number, such as 1.5", node);
    const double value =
        node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
    if (value >= key_.range.low && value <= key_.range.high) return value;
    throw InputError(fmt::format("{} is {:g}, but must be from {:g} to {:g}{}{}", place_, value,
                                 key_.range.low, key_.range.high, key_.unit.empty() ? "" : " ", key_.unit));
  }

  std::string text(const toml::node& node) const {
    if (!node.is_string()) refuse("text in quotes", node);
    return node.as_string()->get();
  }

  Vec3 point(const toml::node& node) const {
    const toml::array* items = node.as_array();
    if (items == nullptr || items->size() != 3) refuse("three numbers, [x, y, z]", node);
    return {number((*items)[0]), number((*items)[1]), number((*items)[2])};
  }

  const toml::array& list(std::string_view wanted) const {
    if (!value_.is_array()) refuse(wanted, value_);
    const toml::array& items = *value_.as_array();
    require_few_enough(items.size());
    return items;
  }

  void require_few_enough(std::size_t items) const {
    if (items > longest_list)
      throw InputError(fmt::format("{} has {} items, but the limit is {}", place_, items, longest_list));
  }

  std::size_t index_in(const std::vector<std::string_view>& names, const toml::node& node,
                       std::string_view hint = "") const {
    const std::string word = text(node);
    const auto found = std::ranges::find(names, lower_case(trimmed(word)));
    if (found != names.end()) return found - names.begin();
    throw InputError(
        fmt::format("{} cannot be {}. {}{}", place_, in_quotes(word), suggestion(word, names), hint));
  }

  const Key& key_;
  const toml::node& value_;
  const std::string& place_;
  const std::filesystem::path& folder_;
};

std::string_view line_of(std::string_view text, std::size_t line) {
  for (; line > 1 && text.find('\n') != std::string_view::npos; --line)
    text.remove_prefix(text.find('\n') + 1);
  return trimmed(text.substr(0, text.find('\n')));
}

toml::array words_in(std::string_view text) {
  toml::array words;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of("[], \"'"), text.size());
    if (length > 0) words.push_back(std::string(text.substr(0, length)));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

template <class... Types>
bool holds_any(const Key& key) {
  return (std::holds_alternative<Types>(key.target) || ...);
}

toml::table value_typed_for(const Key& key, std::string_view text) {
  std::optional<toml::table> parsed = parsed_as_value(text);
  if (holds_any<NameList>(key)) {
    toml::table given = parsed.value_or(toml::table());
    const toml::array* list = given["value"].as_array();
    return list != nullptr && list->is_homogeneous<std::string>() ? given
                                                                  : toml::table{{"value", words_in(text)}};
  }
  if (holds_any<std::string*, std::filesystem::path*, Choice, Name>(key)) {
    if (parsed && !(*parsed)["value"].is_string()) parsed.reset();
  } else if (!parsed && (text.find(',') != std::string_view::npos || !holds_any<Numbers>(key)) &&
             holds_any<Vec3*, std::optional<Vec3>*, std::vector<Vec3>*, std::vector<double>*, Numbers>(key)) {
    parsed = parsed_as_value(fmt::format("[{}]", text));
  } else if (!parsed) {
    // People write .5 and 5. where TOML wants a digit on both sides of the point.
    parsed = parsed_as_value(
        fmt::format("{}{}{}", text.starts_with('.') ? "0" : "", text, text.ends_with('.') ? "0" : ""));
  }
  return parsed ? *parsed : toml::table{{"value", std::string(text)}};
}

}  // namespace

const std::vector<Section>& known_sections() {
  static Experiment specimen = specimen_experiment();
  static const std::vector<Section> sections = sections_of(specimen);
  return sections;
}

const Section& find_section(std::string_view name, const std::string& place) {
  const auto found = std::ranges::find(known_sections(), name, &Section::name);
  if (found != known_sections().end()) return *found;
  if (name == "sweep") throw InputError(place + ": only `bough sweep` takes the keys of [sweep]");
  std::vector<std::string_view> known = names_in(known_sections());
  known.insert(known.end(), {"sweep", "format"});
  throw InputError(fmt::format("{}: {} is not a section. {}", place, in_quotes(name),
                               home_of(name).value_or(suggestion(name, known))));
}

const Key& find_key(const Section& section, std::string_view name, const std::string& place) {
  const auto found = std::ranges::find(section.keys, name, &Key::name);
  if (found != section.keys.end()) return *found;
  throw InputError(fmt::format("{}: {} is not a key of [{}]. {}", place, in_quotes(name), section.name,
                               home_of(name).value_or(suggestion(name, names_in(section.keys)))));
}

KeyPlace find_dotted_key(std::string_view name, const std::string& place) {
  const std::size_t dot = name.find('.');
  const Section& section = find_section(name.substr(0, dot), place);
  const Key& key = find_key(section, dot == std::string_view::npos ? "" : name.substr(dot + 1), place);
  return {static_cast<std::size_t>(&section - known_sections().data()),
          static_cast<std::size_t>(&key - section.keys.data())};
}

toml::table parse_document(std::string_view text, const std::filesystem::path& file) {
  try {
    return toml::parse(with_literal_backslashes(text));
  } catch (const toml::parse_error& error) {
    const toml::source_position& at = error.source().begin;
    throw InputError(fmt::format(
        "{}, line {}, column {}: {} is not TOML ({}). Text needs quotes, decimals need a point, and paths "
        "are safest with /",
        file.string(), at.line, at.column, in_quotes(line_of(text, at.line)), error.description()));
  }
}

std::string place_of(const std::filesystem::path& file, const toml::node& node) {
  return fmt::format("{}, line {}", file.string(), node.source().begin.line);
}

std::optional<toml::table> parsed_as_value(std::string_view text) {
  try {
    toml::table table = toml::parse(fmt::format("value = {}", text));
    if (table.size() == 1) return table;
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

void assign(const Key& key, const toml::node& value, const std::string& place,
            const std::filesystem::path& folder) {
  std::visit(Assignment(key, value, place, folder), key.target);
}

void assign(const Key& key, std::string_view text, const std::string& place) {
  const toml::table holder = value_typed_for(key, trimmed(text));
  assign(key, *holder.get("value"), place, {});
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& known) {
  if (const auto meant = nearest_word(word, known)) return fmt::format("Did you mean {}?", in_quotes(*meant));
  return fmt::format("Use one of: {}", fmt::join(known, ", "));
}

}  // namespace bough
