#include "sim/results/scores.h"

#include <nlohmann/json.hpp>

#include "sim/models/motion_model.h"
#include "sim/models/pivot_painter.h"

namespace bough {
namespace {

Json wind_as_json(const TreeFit& tree, const WeatherGrid& grid, std::size_t anchor) {
  Json models = Json::object();
  for (const FittedModel& model : tree.models) {
    Json& entry = model_entry(models, model.name);
    const Parameters scores = row_of(model.fitted.scores, anchor, grid.anchors());
    for (const Parameter& score : scores.all()) entry[score.name] = scores.number(score.name);
    const Parameters parameters = declared_at(model, anchor, grid);
    entry["parameters"] = declared_as_json(model.name, parameters);
    if (model.name != own_noise_kind.name) continue;
    for (const auto& [name, value, is_switch] : unreal_values(parameters))
      entry["unreal"][name] = is_switch ? Json(value != 0) : Json(value);
  }
  return {{"speed", speed_of(grid, anchor)}, {"heading_deg", heading_of(grid, anchor)}, {"models", models}};
}

Json as_json(const Scores& scores, bool frame_by_frame) {
  const auto& [tips, branches] = scores;
  Json json = Json::object();
  if (frame_by_frame) {
    json = {{"error", or_null(tips.error)},
            {"dynamic_error", or_null(tips.dynamic_error)},
            {"error_error", or_null(tips.error_error)},
            {"dynamic_error_error", or_null(tips.dynamic_error_error)},
            {"error_metres", tips.tips > 0 ? Json(tips.error_metres) : Json()},
            {"lag", or_null(tips.lag)},
            {"axis_angle_deg", or_null(branches.axis_angle_deg)},
            {"dynamic_axis_angle_deg", or_null(branches.dynamic_axis_angle_deg)}};
  }
  json.update({{"bend_error", or_null(tips.bend_error)},
               {"amplitude_ratio", or_null(tips.amplitude_ratio)},
               {"amplitude_ratio_error", or_null(tips.amplitude_ratio_error)},
               {"spectral_distance", or_null(tips.spectral_distance)},
               {"peak_frequency", or_null(tips.peak_frequency)},
               {"stretch", or_null(branches.stretch)},
               {"peak_stretch", or_null(branches.peak_stretch)}});
  return json;
}

template <class Item, class Getter>
Json list_of(const std::vector<Item>& items, const Getter& getter) {
  Json column = Json::array();
  for (const Item& item : items) column.push_back(std::invoke(getter, item));
  return column;
}

// One value for each copy of a stand.
Json each_copy(const std::vector<Score>& scores) {
  const auto of = [&](std::optional<double> Score::* member) {
    return list_of(scores, [&](const Score& score) { return or_null(score.*member); });
  };
  return {{"error", of(&Score::error)},
          {"dynamic_error", of(&Score::dynamic_error)},
          {"amplitude_ratio", of(&Score::amplitude_ratio)},
          {"error_metres", list_of(scores, &Score::error_metres)}};
}

Json each_copy(const TreeReport& stand) {
  const auto of = [&](const auto& getter) { return list_of(stand.copies, getter); };
  return {{"x", of([](const CopySummary& copy) { return copy.position.x; })},
          {"y", of([](const CopySummary& copy) { return copy.position.y; })},
          {"z", of([](const CopySummary& copy) { return copy.position.z; })},
          {"scale", of(&CopySummary::scale)},
          {"mean_drag", of(&CopySummary::mean_drag)},
          {"peak_base_moment", of(&CopySummary::peak_moment)},
          {"peak_stress_ratio", of([](const CopySummary& copy) { return or_null(copy.peak_stress_ratio); })},
          {"breaking_speed", of([](const CopySummary& copy) { return or_null(copy.breaking_speed); })},
          {"uprooting_speed", of([](const CopySummary& copy) { return or_null(copy.uprooting_speed); })},
          {"top_wind_speed", of([](const CopySummary& copy) { return copy.top_wind.speed; })},
          {"rms_displacement", list_of(stand.copy_references, &Score::displacement)},
          {"rms_sway", list_of(stand.copy_references, &Score::sway)}};
}

Json as_json(const ModelReport& model) {
  Json json = as_json(model.whole, !is_companion(model));
  const std::optional<ModelCost>& cost = model.cost;
  json.update({{"fitted", model.fitted},
               {"state_bytes", cost ? Json(cost->state_bytes) : Json()},
               {"update_seconds", cost ? Json(cost->update_seconds) : Json()},
               {"pose_seconds", cost ? Json(cost->pose_seconds) : Json()},
               {"parameters", declared_as_json(model.name, model.parameters)},
               {"levels", Json::array()}});
  for (const Scores& level : model.levels) {
    Json entry{{"level", json["levels"].size()}, {"tips", level.tips.tips}};
    entry.update(as_json(level, !is_companion(model)));
    json["levels"].push_back(entry);
  }
  if (!model.copies.empty()) json["each"] = each_copy(model.copies);
  return json;
}

Json as_json(const TreeReport& tree) {
  Json models = Json::object();
  for (const ModelReport& model : tree.models) model_entry(models, model.name) = as_json(model);
  Json json{{"name", tree.name},
            {"tips", tree.reference.tips},
            {"rms_displacement", tree.reference.displacement},
            {"rms_sway", tree.reference.sway},
            {"peak_frequency", or_null(tree.reference.reference_peak_frequency)},
            {"top_wind", {{"speed", tree.top_wind.speed}, {"deviation", tree.top_wind.deviation}}},
            {"models", models}};
  if (tree.is_scattered) json.update({{"copies", tree.copies.size()}, {"each", each_copy(tree)}});
  return json;
}

}  // namespace

double speed_of(const WeatherGrid& grid, std::size_t anchor) {
  return grid.speeds[anchor / grid.headings_deg.size()];
}
double heading_of(const WeatherGrid& grid, std::size_t anchor) {
  return grid.headings_deg[anchor % grid.headings_deg.size()];
}

Parameters declared_at(const FittedModel& model, std::size_t anchor, const WeatherGrid& grid) {
  const ModelKind* kind = find_model(model.name);
  return kind == nullptr || kind->declare == nullptr
             ? Parameters()
             : row_of(model.fitted.parameters, anchor, grid.anchors());
}

Json& model_entry(Json& models, std::string_view model) {
  const std::size_t slash = model.find('/');
  Json& entry = models[std::string(model.substr(0, slash))];
  return slash == std::string_view::npos ? entry : entry[std::string(model.substr(slash + 1))];
}

Json declared_as_json(std::string_view model, const Parameters& parameters) {
  Json json = Json::object();
  const ModelKind* kind = find_model(model);
  if (kind == nullptr || kind->declare == nullptr) return json;
  for (const Parameter& parameter : parameters.all())
    json[parameter.name] =
        parameter.values.size() == 1 ? Json(parameter.values.front()) : Json(parameter.values);
  return json;
}

Json fit_as_json(const Fit& fit) {
  Json trees = Json::array();
  for (const TreeFit& tree : fit.trees) {
    Json winds = Json::array();
    for (std::size_t anchor = 0; anchor < fit.grid.anchors(); ++anchor)
      winds.push_back(wind_as_json(tree, fit.grid, anchor));
    trees.push_back({{"name", tree.name}, {"winds", winds}});
  }
  return {{"speeds", fit.grid.speeds}, {"headings_deg", fit.grid.headings_deg}, {"trees", trees}};
}

Json comparison_as_json(const Recording& recording, const Comparison& comparison) {
  Json trees = Json::array();
  for (const TreeReport& tree : comparison.trees) trees.push_back(as_json(tree));
  return {{"frames", recording.frames()},
          {"duration", recording.duration()},
          {"complete", recording.complete()},
          {"trees", trees}};
}

}  // namespace bough
