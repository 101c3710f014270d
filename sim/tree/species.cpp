#include "sim/tree/species.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "sim/tree/growth.h"

namespace bough {
namespace {

struct Preset {
  std::string_view name, text;
};

std::vector<Preset> presets() {
  return {
#include "species.inc"
  };
}

TreeForm form_of(std::string_view species) {
  const toml::table preset = toml::parse(species_preset(species));
  const auto number = [&](std::string_view key) {
    if (const auto value = preset["form"].at_path(key).value<double>()) return *value;
    throw InputError(fmt::format("data/species/{}.toml: form.{} needs a number", species, key));
  };
  const auto count = [&](std::string_view key) { return static_cast<int>(number(key)); };

  TreeForm form{.height = number("height"),
                .stem_radius = number("stem_radius"),
                .segment_length = number("segment_length"),
                .taper = number("taper")};
  if (!preset["form"]["crown"]) return form;
  form.crown = {.twigs = count("crown.twigs"),
                .base = number("crown.base"),
                .radius = number("crown.radius"),
                .widest_at = number("crown.widest_at"),
                .roundness = number("crown.roundness"),
                .unevenness = number("crown.unevenness")};
  if (preset["form"]["crown"]["whorls"]) {
    form.crown.whorls = count("crown.whorls");
    form.crown.limbs_per_whorl = count("crown.limbs_per_whorl");
  }
  form.shoots = {.fork_angle = radians(number("shoots.fork_angle_deg")),
                 .crookedness = radians(number("shoots.crookedness_deg")),
                 .light_seeking = radians(number("shoots.light_seeking_deg")),
                 .twig_length = number("shoots.twig_length")};
  return form;
}

}  // namespace

std::vector<std::string_view> species_names() {
  std::vector<std::string_view> names;
  for (const Preset& preset : presets()) names.push_back(preset.name);
  return names;
}

std::string_view species_preset(std::string_view name) {
  for (const Preset& preset : presets()) {
    if (preset.name == name) return preset.text;
  }
  const std::vector<std::string_view> names = species_names();
  const auto meant = nearest_word(name, names);
  throw InputError(fmt::format("there is no species {}; {}the species are {}", in_quotes(name),
                               meant ? fmt::format("did you mean {}? All ", in_quotes(*meant)) : "",
                               fmt::join(names, ", ")));
}

Skeleton grow_tree(std::string_view species, std::uint64_t seed, std::optional<double> height) {
  const TreeForm form = form_of(species);
  if (height && (!std::isfinite(*height) || *height <= 0)) {
    throw InputError(fmt::format("a tree's height must be a positive number of metres, not {}", *height));
  }
  return grow(form, seed, height.value_or(form.height));
}

}  // namespace bough
