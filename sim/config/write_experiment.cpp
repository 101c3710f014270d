#include <fmt/format.h>

#include <algorithm>

#include "sim/config/experiment_file.h"
#include "sim/config/keys.h"
#include "sim/config/named_files.h"

namespace bough {
namespace {

// A value as TOML; empty if it is not set.
std::string written(bool value) { return value ? "true" : "false"; }
std::string written(std::int64_t value) { return fmt::to_string(value); }

std::string written(double value) {
  if (std::abs(value) >= 1e6) {
    std::string brief = fmt::format("{:g}", value);
    if (std::stod(brief) == value) return brief;
  }
  const std::string shortest = fmt::to_string(value);
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

std::string written(const std::string& text) { return text.empty() ? "" : toml_string(text); }

std::string written(const std::filesystem::path& path) { return written(path.string()); }
std::string written(const Vec3& point) {
  return fmt::format("[{}, {}, {}]", written(point.x), written(point.y), written(point.z));
}

template <class T>
std::string written(const std::optional<T>& value) {
  return value ? written(*value) : "";
}

template <class T>
std::string written(const std::vector<T>& values) {
  std::string result;
  for (const T& value : values) result += (result.empty() ? "" : ", ") + written(value);
  return "[" + result + "]";
}

std::string written(const std::map<std::string, std::string>& names) {
  std::string result;
  for (const auto& [key, name] : names)
    result += fmt::format("{} {} = {}", result.empty() ? "{" : ",", toml_string(key), toml_string(name));
  return result.empty() ? "" : result + " }";
}

struct ValueOf {
  template <class T>
  std::string operator()(T* target) const {
    return written(*target);
  }
  std::string operator()(const Choice& target) const {
    return written(std::string(target.names[*target.index]));
  }
  std::string operator()(const Numbers& target) const {
    const std::vector<double>& values = *target.values;
    return values.size() > 1 ? written(values) : values.empty() ? "" : written(values.front());
  }
  std::string operator()(const Name& target) const { return written(*target.value); }
  std::string operator()(const NameList& target) const { return written(*target.values); }
};

std::string default_of(const Key& key) {
  if (const auto* number = std::get_if<double*>(&key.target)) return fmt::format("{:g}", **number);
  const auto* numbers = std::get_if<Numbers>(&key.target);
  if (numbers == nullptr) return std::visit(ValueOf{}, key.target);
  const std::vector<double>& usual = numbers->usual;
  if (usual.empty()) return "";
  if (std::ranges::count(usual, usual.front()) == std::ssize(usual))
    return fmt::format("{:g}", usual.front());
  return fmt::format("[{:g}]", fmt::join(usual, ", "));
}

std::string heading(const Section& section) {
  return fmt::format(fmt::runtime(section.repeated ? "[[{}]]" : "[{}]"), section.name);
}

std::string allowed_values(const Key& key) {
  const auto listed = [](const auto& names) { return fmt::format("`{}`", fmt::join(names, "`, `")); };
  if (const auto* choice = std::get_if<Choice>(&key.target)) return listed(choice->names);
  if (const auto* name = std::get_if<Name>(&key.target)) return listed(name->known);
  if (const auto* names = std::get_if<NameList>(&key.target))
    return names->known.empty() ? "" : listed(names->known);
  if (key.range.low == key.range.high) return "";
  return fmt::format("{:g} to {:g}{}{}", key.range.low, key.range.high, key.unit.empty() ? "" : " ",
                     key.unit);
}

template <class Wanted>
std::string as_toml(Experiment experiment, const std::filesystem::path& folder, const Wanted& is_wanted) {
  experiment = with_files_renamed(
      std::move(experiment), [&](const std::filesystem::path& file) { return stored_path(file, folder); });
  std::string text = fmt::format("format = {}\n", experiment_format);
  for (const Section& section : sections_of(experiment)) {
    std::string lines;
    for (const Key& key : section.keys) {
      const std::string value = std::visit(ValueOf{}, key.target);
      if (!value.empty() && is_wanted(section.name, key.name))
        lines += fmt::format("{} = {}\n", key.name, value);
    }
    if (!lines.empty()) text += fmt::format("\n{}\n{}", heading(section), lines);
  }
  return text;
}

}  // namespace

std::string toml_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte >= ' ' && byte != 0x7f && c != '"' && c != '\\';
    result += plain ? std::string(1, c) : fmt::format("\\u{:04x}", byte);
  }
  return result + '"';
}

std::string experiment_as_toml(Experiment experiment, const std::filesystem::path& folder) {
  return as_toml(std::move(experiment), folder, [](std::string_view, std::string_view) { return true; });
}

std::string unsettled_experiment_as_toml(const Experiment& experiment, const std::filesystem::path& folder) {
  const WindSection& wind = experiment.wind;
  const RecordSection& record = experiment.record;
  const std::map<std::string, bool> is_settled{
      {"run.duration", experiment.run.duration_is_given},
      {"wind.speed", wind.speed_is_given},
      {"wind.reference_height", wind.file.empty() || wind.reading.height},
      {"wind.turbulence_intensity", wind.file.empty() || wind.intensity_is_given},
      {"wind.mean_over", wind.file.empty() || wind.mean_over_is_given},
      {"compare.models", experiment.compare.models_are_given},
      // Given, these would hold for scattered trees too.
      {"record.tips", record.stand_tips || record.tips != RecordSection{}.tips},
      {"record.wind_points", record.stand_wind_points || record.wind_points != RecordSection{}.wind_points}};
  return as_toml(experiment, folder, [&](std::string_view section, std::string_view key) {
    const auto found = is_settled.find(fmt::format("{}.{}", section, key));
    return found == is_settled.end() || found->second;
  });
}

std::map<std::string, std::string> settings_in(Experiment experiment) {
  std::map<std::string, std::string> settings;
  std::map<std::string, int> counts;
  for (const Section& section : sections_of(experiment)) {
    const int count = ++counts[std::string(section.name)];
    const std::string place =
        count > 1 ? fmt::format("{}[{}]", section.name, count) : std::string(section.name);
    for (const Key& key : section.keys) {
      const std::string value = std::visit(ValueOf{}, key.target);
      if (!value.empty()) settings[fmt::format("{}.{}", place, key.name)] = value;
    }
  }
  return settings;
}

std::string key_reference() {
  std::string text =
      "# Experiment keys\n\n"
      "`bough keys` prints this page. Every key is optional, and `--set section.key=value` overrides any of "
      "them;\n"
      "`tree.KEY` sets every tree. Units are SI and z is up. A species changes the defaults of its wood and "
      "leaves.\n"
      "A model's parameter that is given is used as it is, fit or no fit. Where it has a value for each "
      "level of\n"
      "branch, give a list that starts with the stem's; a short one goes on with its last value.\n"
      "A file may start with `format = 1`, the version of its format, which is taken if it gives none.\n";
  Experiment defaults = specimen_experiment();
  for (const Section& section : sections_of(defaults)) {
    text += fmt::format("\n## `{}`\n\n| Key | Default | Values | Meaning |\n|---|---|---|---|\n",
                        heading(section));
    for (const Key& key : section.keys) {
      const std::string value = default_of(key);
      text += fmt::format("| `{}` | {} | {} | {} |\n", key.name, value.empty() ? "" : "`" + value + "`",
                          allowed_values(key), key.help);
    }
  }
  return text +
         "\n## `[sweep]`\n\nA list of values for any of these keys, or a distribution with `draws` and "
         "`draw_seed`. See "
         "[sweeps](sweeps.md) and [uncertainty](uncertainty.md).\n";
}

}  // namespace bough
