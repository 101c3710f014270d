#include "sim/results/modes.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"

namespace bough {
namespace {

Json tree_modes_as_json(const Stand& stand, const std::vector<Mode>& modes) {
  const Tree& tree = stand.tree;
  Json frequencies = Json::array();
  Json summaries = Json::array();
  for (const Mode& mode : modes) {
    const int segment = moving_most(mode);
    frequencies.push_back(mode.frequency);
    summaries.push_back({{"frequency", mode.frequency},
                         {"mass_share", vector_as_json(mode.effective_mass / tree.mass())},
                         {"moment_share", mode.moment_share},
                         {"largest_at", vector_as_json(stand.base() + tree.skeleton[segment].end)},
                         {"largest_toward", vector_as_json(mode.displacement[segment])}});
  }
  return {{"name", tree.name},
          {"frequencies", frequencies},
          {"sway_frequency", tree.sway.frequency},
          {"buckling_factor", tree.buckling_factor},
          {"stands", tree.is_stable()},
          {"youngs_modulus", tree.wood.youngs_modulus},
          {"modes", summaries}};
}

}  // namespace

void require_mode_count(int count) {
  constexpr int most = 200;
  if (count < 0 || count > most)
    throw InputError(fmt::format("--count is {}, but the limit is {}", count, most));
}

std::vector<std::vector<Mode>> modes_of(const Scene& scene, int count, std::vector<std::string>& warnings) {
  if (scene.stands.empty())
    throw InputError(scene.experiment.source.string() + ": it has no [[tree]], so there are no modes");
  std::vector<std::vector<Mode>> modes;
  for (const Stand& stand : scene.stands) {
    const Tree& tree = stand.tree;
    if (!tree.is_stable())
      warnings.push_back(fmt::format("the modes of {} are those without gravity", tree.name));
    modes.push_back(natural_modes(tree.linkage, count > 0 ? count : usual_mode_count, tree.is_stable()));
  }
  return modes;
}

int moving_most(const Mode& mode) {
  const auto largest =
      std::ranges::max_element(mode.displacement, {}, [](const Vec3& d) { return dot(d, d); });
  return static_cast<int>(largest - mode.displacement.begin());
}

Json modes_as_json(Stands stands, std::span<const std::vector<Mode>> modes) {
  Json trees = Json::array();
  for (const Stand& stand : stands) trees.push_back(tree_modes_as_json(stand, modes[trees.size()]));
  return {{"trees", trees}};
}

}  // namespace bough
