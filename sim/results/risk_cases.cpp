#include "sim/results/risk_cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "sim/config/sweep.h"
#include "sim/run/following.h"
#include "sim/version.h"

namespace bough {
namespace {

constexpr int risk_format = 1;
constexpr std::size_t most_risk_cases = 100;

Json winds_as_json(const CriticalWinds& winds, double heading_deg) {
  const auto error_of = [](const CriticalWind& wind) { return wind.speed ? Json(wind.error) : Json(); };
  const CriticalWind& first = winds.first();
  std::string note;
  for (const auto& [kind, text] :
       {std::pair{"breaking", winds.breaking.note}, {"uprooting", winds.uprooting.note}}) {
    if (!text.empty()) note += fmt::format("{}{}: {}", note.empty() ? "" : "; ", kind, text);
  }
  return {{"breaking_speed", or_null(winds.breaking.speed)},
          {"breaking_speed_error", error_of(winds.breaking)},
          {"breaking_height", winds.breaking.speed ? Json(winds.breaking.height) : Json()},
          {"uprooting_speed", or_null(winds.uprooting.speed)},
          {"uprooting_speed_error", error_of(winds.uprooting)},
          {"fails_at", first.speed ? Json(&first == &winds.breaking ? "stem" : "root") : Json()},
          {"heading_deg", heading_deg},
          {"note", note.empty() ? Json() : Json(note)}};
}

// A survey's sizes have passed through floats.
double rounded_size(double metres) { return std::round(1e5 * metres) / 1e5; }

// Each speed is that of its own worst heading.
Json tree_as_json(const RiskCase& own, const TreeRisk& tree) {
  Json json = Json::object();
  if (!own.values.empty()) json["case"] = own.name;
  for (const auto& [key, value] : own.values) json[key] = value;
  json.update({{"name", tree.name},
               {"copy", tree.copy},
               {"tree", tree.entry},
               {"line", tree.line > 0 ? Json(tree.line) : Json()},
               {"x", tree.position.x},
               {"y", tree.position.y},
               {"z", tree.position.z},
               {"height", rounded_size(tree.height)},
               {"dbh", rounded_size(tree.dbh)}});
  json.update(winds_as_json({tree.winds[tree.worst_for(&CriticalWinds::breaking)].breaking,
                             tree.winds[tree.worst_for(&CriticalWinds::uprooting)].uprooting},
                            own.map.headings_deg[tree.worst()]));
  json["annual_chance"] = or_null(tree.annual_chance);
  for (std::size_t n = 0; n < tree.winds.size() && tree.winds.size() > 1; ++n)
    json["headings"].push_back(winds_as_json(tree.winds[n], own.map.headings_deg[n]));
  return json;
}

Json case_as_json(const RiskCase& own) {
  const RiskMap& map = own.map;
  Json climate = Json::array();
  for (const auto& [frequency, scale, shape] : map.climate)
    climate.push_back({{"frequency", frequency}, {"weibull_scale", scale}, {"weibull_shape", shape}});
  return {{"name", own.name},
          {"storm_duration", map.storm.duration},
          {"storm_turbulence_intensity", map.storm.wind.turbulence_intensity},
          {"reference_height", map.storm.wind.reference_height},
          {"headings_deg", map.headings_deg},
          {"contact", map.has_contact},
          {"climate", climate}};
}

}  // namespace

RiskCases::RiskCases(const Input& input) {
  if (std::ranges::none_of(input.settings, is_sweep_axis)) {
    if (Experiment experiment = input.experiment(); !experiment.has_sweep) {
      add({}, std::move(experiment));
      return;
    }
  }
  const Sweep sweep(input.file, input.settings);
  if (sweep.size() > most_risk_cases) {
    throw InputError(fmt::format(
        "{}: its sweep has {} cases, but one page takes {}. `bough sweep` records both speeds for any number",
        input.file, sweep.size(), most_risk_cases));
  }
  for (std::size_t n = 0; n < sweep.size(); ++n) {
    SweepCase own = sweep.at(n);
    RiskCase result{own.name};
    for (std::size_t axis = 0; axis < own.values.size(); ++axis)
      result.values.emplace_back(sweep.axes()[axis].name, own.values[axis]->text);
    add(std::move(result), std::move(own.experiment));
  }
}

void RiskCases::add(RiskCase own, Experiment experiment) {
  cases_.push_back(std::move(own));
  const Scene& scene = studies_.emplace_back(experiments_.emplace_back(std::move(experiment))).scene();
  for (const std::string& warning : warnings_of(scene)) {
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  }
}

std::vector<RiskCase> RiskCases::assess(Backend backend, const std::function<void(double)>& progress,
                                        const Ranks& ranks) const {
  for (const RiskStudy& study : studies_) require_memory(study.scene(), backend, ranks);
  return lead(ranks, Order::assess, [&] { return assess_each(backend, progress, ranks); });
}

void RiskCases::follow_assessment(Backend backend, const Ranks& ranks) const {
  follow(ranks, [&](Order /*order*/) { assess_each(backend, [](double /*done*/) {}, ranks); });
}

std::string RiskCases::identity(Backend backend) const {
  std::vector<const Scene*> scenes;
  scenes.reserve(studies_.size());
  std::string headings;
  for (const RiskStudy& study : studies_) {
    scenes.push_back(&study.scene());
    headings += fmt::format("; risk toward {}", fmt::join(study.headings_deg(), " "));
  }
  return identity_on_ranks(scenes, backend) + headings;
}

std::vector<RiskCase> RiskCases::assess_each(Backend backend, const std::function<void(double)>& progress,
                                             const Ranks& ranks) const {
  std::vector<RiskCase> cases = cases_;
  for (std::size_t n = 0; n < cases.size(); ++n) {
    cases[n].map = studies_[n].assess(
        backend,
        [&](double done) { progress((static_cast<double>(n) + done) / static_cast<double>(cases.size())); },
        ranks);
  }
  return cases;
}

Json risk_as_json(std::span<const RiskCase> cases, std::span<const std::string> warnings) {
  Json json{{"risk_format_version", risk_format}, {"bough_version", version()}};
  for (const RiskCase& own : cases) json["cases"].push_back(case_as_json(own));
  json["warnings"] = std::vector(warnings.begin(), warnings.end());
  for (const RiskCase& own : cases) {
    for (const TreeRisk& tree : own.map.trees) json["trees"].push_back(tree_as_json(own, tree));
  }
  return json;
}

}  // namespace bough
