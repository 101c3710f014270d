#include "app/common/model_text.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/models/model_kinds.h"
#include "sim/models/pivot_painter.h"

namespace bough::app {
namespace {

double speed_of(const WeatherGrid& grid, std::size_t anchor) {
  return grid.speeds[anchor / grid.headings_deg.size()];
}
double heading_of(const WeatherGrid& grid, std::size_t anchor) {
  return grid.headings_deg[anchor % grid.headings_deg.size()];
}

std::string wind_name(const WeatherGrid& grid, std::size_t anchor) {
  return fmt::format("{:.3g} m/s, {:g}°", speed_of(grid, anchor), heading_of(grid, anchor));
}

// Of the modal model, which declares none, nothing.
Parameters declared_at(const FittedModel& model, std::size_t anchor, const WeatherGrid& grid) {
  const ModelKind* kind = find_model(model.name);
  return kind == nullptr || kind->declare == nullptr
             ? Parameters()
             : row_of(model.fitted.parameters, anchor, grid.anchors());
}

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

void print_errors(const TreeFit& tree, const WeatherGrid& grid) {
  Rows rows{{"wind"}};
  for (std::size_t anchor = 0; anchor < grid.anchors(); ++anchor) rows.push_back({wind_name(grid, anchor)});
  for (const auto& [name, fitted] : tree.models) {
    if (!fitted.scores.has("dynamic_error")) continue;
    rows.front().push_back(name);
    const std::span<const double> errors = fitted.scores.list("dynamic_error", grid.anchors());
    for (std::size_t anchor = 0; anchor < errors.size(); ++anchor)
      rows[anchor + 1].push_back(percent(errors[anchor]));
  }
  fmt::print("{}: dynamic_error on the motion that was fitted. `bough compare` gives it on other gusts.\n\n",
             tree.name);
  print_table(rows, 1);
  fmt::print("\n");
}

// A column for each speed, at the first heading.
void print_unreal_values(const FittedModel& model, const WeatherGrid& grid) {
  Rows rows{{"Unreal's parameter"}};
  for (std::size_t anchor = 0; anchor < grid.anchors(); anchor += grid.headings_deg.size()) {
    const Parameters scores = row_of(model.fitted.scores, anchor, grid.anchors());
    std::size_t row = 0;
    const auto put = [&](const std::string& name, std::string text) {
      if (row == rows.size()) rows.push_back({name});
      rows[row++].push_back(std::move(text));
    };
    put("", wind_name(grid, anchor));
    for (const auto& [name, value, is_switch] : unreal_values(declared_at(model, anchor, grid)))
      put(name, is_switch ? (value != 0 ? "on" : "off") : fmt::format("{:.5g}", value));
    put("", "");
    put("error of the mean bend", percent(scores.number("bend_error")));
    put("amplitude", percent(scores.number("amplitude_ratio")));
    put("spectral distance", percent(scores.number("spectral_distance")));
  }
  fmt::print("Pivot Painter on its own noise, matched to the mean bend, amplitude and spectrum:\n\n");
  print_table(rows, 1);
  fmt::print("\n");
}

}  // namespace

std::string shown(const std::optional<double>& value, const char* pattern) {
  return value ? fmt::format(fmt::runtime(pattern), *value) : "-";
}

std::string percent(const std::optional<double>& ratio) {
  return ratio ? fmt::format("{:.1f} %", 100 * *ratio) : "-";
}

std::string row_name(std::string_view model) {
  const std::size_t slash = model.find('/');
  return slash == std::string_view::npos ? std::string(model) : fmt::format("  {}", model.substr(slash + 1));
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

void print_fit(const Fit& fit) {
  for (const TreeFit& tree : fit.trees) {
    print_errors(tree, fit.grid);
    if (const FittedModel* model = tree.find(own_noise_kind.name)) print_unreal_values(*model, fit.grid);
  }
}

}  // namespace bough::app
