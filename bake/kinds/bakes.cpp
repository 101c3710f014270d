#include "bake/bakes.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "bake/engine/godot_files.h"
#include "bake/kinds/kinds.h"
#include "bake/shader_inputs.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/stock.h"

namespace bough {
namespace {

// Of ASCII, Unreal's names take only letters, digits and underscores. They take any other script.
std::string asset_name(const Experiment& experiment) {
  using nlohmann::json;
  constexpr std::size_t longest = 64;  // bytes
  const auto whole_letters = [](const std::string& bytes) {
    return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::ignore)).get<std::string>();
  };
  std::string name;
  for (const unsigned char byte : whole_letters(
           experiment.bake.name.empty() ? experiment.source.stem().string() : experiment.bake.name)) {
    const bool is_kept = std::isalnum(byte) != 0 || byte >= 0x80;
    if (is_kept) name += static_cast<char>(byte);
    if (!is_kept && !name.empty() && name.back() != '_') name += '_';
  }
  name = whole_letters(name.substr(0, min(name.find_last_not_of('_') + 1, longest)));
  return name.empty() ? "plant" : name;
}

// Empty if it has none.
std::string material_table(const Asset& asset) {
  constexpr std::string_view group = "material/";
  std::string rows;
  for (const auto& [name, value] : asset.facts) {
    if (!name.starts_with(group)) continue;
    const bool* is_on = std::get_if<bool>(&value);
    rows += fmt::format(
        "| `{}` | {} |\n", name.substr(group.size()),
        is_on != nullptr ? (*is_on ? "on" : "off") : fmt::format("{:.4g}", std::get<double>(value)));
  }
  return rows.empty() ? "" : "\n| Unreal's parameter | Value |\n|---|---|\n" + rows;
}

// Likewise.
std::string strengths_table(const Asset& asset) {
  constexpr std::string_view group = "strengths/";
  std::string rows;
  for (const auto& [name, value] : asset.facts) {
    if (!name.starts_with(group)) continue;
    const auto& values = std::get<std::vector<double>>(value);
    if (!rows.empty()) {
      rows += fmt::format("| `{}` | {:.4g} |\n", name.substr(group.size()), fmt::join(values, " | "));
      continue;
    }
    rows = fmt::format("\n| For a wind of, m/s | {:g} |\n|---|{}|\n", fmt::join(values, " | "),
                       fmt::join(std::vector<std::string>(values.size(), "---"), "|"));
  }
  return rows;
}

std::string how_to(const Asset& asset) {
  const std::string leaves =
      asset.leaf_uv_set ? fmt::format(fmt::runtime(shipped_file("leaves")), *asset.leaf_uv_set) : "";
  std::string text =
      fmt::format("{}{}{}{}{}\n{}", shipped_file(asset.kind), material_table(asset), strengths_table(asset),
                  leaves, asset.has_fronds() ? shipped_file("fronds") : "",
                  shipped_file(asset.has_runtime() ? "importing_runtime"
                               : asset.armature    ? "importing_bones"
                                                   : "importing"));
  for (std::size_t at = text.find("NAME"); at != std::string::npos;
       at = text.find("NAME", at + asset.name.size()))
    text.replace(at, 4, asset.name);
  return text;
}

}  // namespace

std::span<const BakeKind> bake_kinds() {
  static constexpr std::array kinds{BakeKind{"pivot-painter", bake_pivot_painter},
                                    BakeKind{"grass", bake_grass},
                                    BakeKind{"morph", bake_morph},
                                    BakeKind{"modal", bake_modal},
                                    BakeKind{"vat", bake_vat},
                                    BakeKind{"skeleton", bake_skeleton},
                                    BakeKind{"articulated", bake_articulated}};
  return kinds;
}

const BakeKind& bake_kind_named(std::string_view name) {
  std::string wanted = lower_case(name);
  std::ranges::replace(wanted, '_', '-');
  std::vector<std::string_view> names;
  for (const BakeKind& kind : bake_kinds()) {
    if (kind.name == wanted) return kind;
    names.push_back(kind.name);
  }
  throw InputError(
      fmt::format("{} is not a kind of bake. The kinds are {}", in_quotes(name), fmt::join(names, ", ")));
}

Asset bake(const BakeKind& kind, BakeJob& job) {
  Experiment& experiment = job.experiment;
  // A bake has budgets of its own.
  for (TreeSection& tree : experiment.stock) tree.segment_budget.reset();
  experiment = in_the_open(std::move(experiment));
  if (experiment.trees.empty()) throw InputError(experiment.source.string() + ": it has no [[tree]] to bake");
  if (!job.bent.empty() && kind.bake != bake_morph)
    throw InputError(fmt::format("{}: only a morph takes a second mesh", job.bent.string()));
  // A game knows only the wind that is blown in, and a solver would take many times as long.
  if (!experiment.fluid.coupling_is_given && experiment.compare.fit.empty())
    experiment.fluid.coupling = Coupling::off;

  for (TreeSection& tree : experiment.trees) {
    // Artists draw wood thicker than it grows. A fit holds only for the wood that it was made of.
    if (!tree.least_sway && !tree.measured_frequency && !tree.file.empty() && experiment.compare.fit.empty())
      tree.least_sway = least_sway_of_a_bake;
  }

  Asset asset{std::string(kind.name), asset_name(experiment)};
  kind.bake(job, asset);
  const Vec3 wind =
      to_unreal((job.scene.stands.empty() ? experiment : job.scene.experiment).wind.mean()) / 100;
  asset.facts.push_back({"wind_velocity", std::vector{wind.x, wind.y + 0, 0.0}});
  if (!asset.has_runtime()) add_godot_files(from_unreal(100 * wind), asset);
  asset.files["HOWTO.md"] = how_to(asset);
  asset.files["unreal_import.py"] = shipped_file("unreal_import");
  return asset;
}

}  // namespace bough
