#include "sim/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/motion/model_kinds.h"

namespace bough {
namespace {

Parameters weighted_sum(const Parameters& all, std::span<const WeatherGrid::Share> shares,
                        std::size_t anchors) {
  Parameters result;
  for (const Parameter& parameter : all.all()) {
    const std::size_t size = parameter.values.size() / anchors;
    const std::span<const double> values = all.list(parameter.name, size * anchors);
    std::vector<double> sum(size);
    for (const auto [anchor, weight] : shares) {
      for (std::size_t n = 0; n < size; ++n) sum[n] += weight * values[anchor * size + n];
    }
    result.set({parameter.name, parameter.unit, std::move(sum)});
  }
  return result;
}

}  // namespace

Parameters traits_of(const Tree& tree) {
  const Skeleton& skeleton = tree.skeleton;
  double spread = 0;
  for (const Cylinder& cylinder : skeleton) spread += std::hypot(cylinder.end.x, cylinder.end.y);
  const bool leafy = tree.foliage.area > 0;
  Parameters traits;
  const auto add = [&](const char* name, const char* unit, double value) {
    traits.set({name, unit, {value}});
  };
  add("segments", "1", static_cast<double>(skeleton.size()));
  add("height", "m", bounds_of(skeleton).size().z);
  add("wood_volume", "m^3", wood_volume(skeleton));
  add("mean_reach", "m", spread / static_cast<double>(skeleton.size()));
  add("leaf_area", "m^2", tree.foliage.area);
  add("mass", "kg", tree.mass());
  add("first_frequency", "Hz", tree.frequency);
  add("damping_ratio", "1", tree.wood.damping_ratio);
  add("drag_coefficient", "1", tree.wood.drag_coefficient);
  add("leaf_drag_coefficient", "1", leafy ? tree.foliage.drag_coefficient : 0);
  add("leaf_vogel_exponent", "1", leafy ? tree.foliage.vogel_exponent : 0);
  add("leaf_streamlining_speed", "m/s", leafy ? tree.foliage.streamlining_speed : 0);
  return traits;
}

std::optional<std::string> difference_between(const Parameters& traits, const Parameters& fitted) {
  for (const Parameter& trait : traits.all()) {
    // Repairs and rounding may differ a little from one machine or heading to another.
    const double tolerance = trait.name == "segments" ? 0 : trait.name == "first_frequency" ? 1e-2 : 1e-3;
    const double own = trait.values.front();
    const double other = fitted.number(trait.name);
    if (std::abs(own - other) <= tolerance * std::abs(other) + 1e-9) continue;
    const std::string unit = trait.unit == "1" ? "" : " " + trait.unit;
    return fmt::format("{} = {:.6g}{}, where the fit's has {:.6g}{}", trait.name, own, unit, other, unit);
  }
  return std::nullopt;
}

const FittedModel* TreeFit::find(std::string_view model) const {
  const auto found = std::ranges::find(models, model, &FittedModel::name);
  return found == models.end() ? nullptr : &*found;
}

const TreeFit* Fit::find(std::string_view name, const Parameters& traits) const {
  const TreeFit* found = nullptr;
  for (const TreeFit& tree : trees) {
    if ((found == nullptr || tree.name == name) && !difference_between(traits, tree.traits)) found = &tree;
  }
  return found;
}

Parameters parameters_in(const Vec3f& weather, const WeatherGrid& grid, const FittedModel& model) {
  const ModelKind* kind = find_model(model.name);
  if (kind != nullptr && kind->fitting == ModelKind::Fitting::modal) return model.fitted.parameters;
  return weighted_sum(model.fitted.parameters, grid.blend(weather), grid.anchors());
}

Parameters anchor_of(const Parameters& all, std::size_t anchor, std::size_t anchors) {
  const WeatherGrid::Share whole{static_cast<int>(anchor), 1};
  return weighted_sum(all, {&whole, 1}, anchors);
}

}  // namespace bough
