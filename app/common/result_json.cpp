#include "app/common/result_json.h"

#include <nlohmann/json.hpp>

#include "app/common/inspect_mesh.h"
#include "app/common/model_text.h"
#include "core/cpu.h"
#include "sim/record/land_record.h"
#include "sim/record/layout.h"

namespace bough::app {
namespace {

Json tree_facts(const Tree& tree, const TreeOrigin& origin) {
  Json facts{{"name", tree.name},
             {"format", origin.format},
             {"index", origin.index},
             {"choices", origin.choices},
             {"cylinders", origin.facts.cylinders},
             {"height", origin.facts.height},
             {"wood_volume", origin.facts.wood_volume},
             {"repairs", repairs_as_json(origin.repairs)},
             {"segments", tree.skeleton.size()},
             {"branches", tree.branching.branches.size()},
             {"mass", tree.mass()},
             {"leaf_area", tree.foliage.area},
             {"youngs_modulus", tree.wood.youngs_modulus},
             {"first_frequency", tree.frequency},
             {"sway_frequency", tree.sway.frequency},
             {"buckling_factor", tree.buckling_factor}};
  if (origin.correction) facts["corrected_wood_volume"] = origin.correction->volume_after;
  add_mesh_facts(tree, facts);
  return facts;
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
          {"top_wind_speed", of([](const CopySummary& copy) { return copy.top_wind.speed; })},
          {"rms_displacement", list_of(stand.copy_references, &Score::displacement)},
          {"rms_sway", list_of(stand.copy_references, &Score::sway)}};
}

Json recorded_facts(const Recording& recording, const StandGroup& stand) {
  const auto [drag, moment] = recording.loads(stand);
  const StressSummary stress = recording.stress(stand);
  Json facts{{"name", stand.name}};
  if (stand.is_scattered) facts["copies"] = stand.copies;
  facts.update({{"segments", recording.segments(stand)},
                {"tips", recording.tips(stand)},
                {"models", recording.models(stand)},
                {"mean_drag", recording.frames() > 0 ? Json(drag.value) : Json()},
                {"mean_drag_error", or_null(drag.error)},
                {"peak_base_moment", recording.frames() > 0 ? Json(moment.value) : Json()},
                {"peak_base_moment_error", or_null(moment.error)},
                {"peak_stress_ratio", or_null(stress.peak_ratio)},
                {"breaking_speed", or_null(stress.breaking_speed)},
                {"breaking_speed_error", or_null(stress.breaking_speed_error)},
                {"breaking_height", or_null(stress.breaking_height)},
                {"breaking_note", stress.breaking_note.empty() ? Json() : Json(stress.breaking_note)},
                {"storm_duration", or_null(stress.storm_duration)},
                {"storm_turbulence_intensity", or_null(stress.storm_turbulence_intensity)}});
  if (stand.is_scattered)
    facts["breaking_copy"] = stress.breaking_speed ? Json(stress.breaking_copy) : Json();
  return facts;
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

Json trees_as_json(const Scene& scene) {
  Json trees = Json::array();
  for (const Stand& stand : scene.stands) {
    trees.push_back(tree_facts(stand.tree, scene.origins[trees.size()]));
    if (stand.is_scattered) trees.back()["copies"] = stand.copies.size();
  }
  return trees;
}

Json run_as_json(const Scene& scene, Backend backend, const RunReport& report, double wall_seconds) {
  const auto& [fluid, trees, coupling, record] = report.costs;
  return {{"complete", report.stopped_by.empty()},
          {"frames", report.frames},
          {"backend", name_of(backend)},
          {"cells", scene.cells()},
          {"segments", scene.segments()},
          {"fluid_steps", report.fluid_steps},
          {"simulated_seconds", report.simulated_seconds},
          {"wall_seconds", wall_seconds},
          {"peak_memory_bytes", cpu::peak_memory()},
          {"seconds", {{"fluid", fluid}, {"trees", trees}, {"coupling", coupling}, {"record", record}}}};
}

Json recording_as_json(const Recording& recording) {
  Json trees = Json::array();
  for (const StandGroup& stand : recording.stands()) trees.push_back(recorded_facts(recording, stand));
  return {{"format_version", recording.format_version()},
          {"bough_version", recording.attribute("bough_version")},
          {"backend", recording.attribute("backend")},
          {"complete", recording.complete()},
          {"frames", recording.frames()},
          {"duration", recording.duration()},
          {"probes", recording.probes()},
          {"trees", trees},
          {"warnings", recording.complete() ? Json::array() : Json::array({recording.why_incomplete()})}};
}

Json comparison_as_json(const Recording& recording, const Comparison& comparison) {
  Json trees = Json::array();
  for (const TreeReport& tree : comparison.trees) trees.push_back(as_json(tree));
  return {{"frames", recording.frames()},
          {"duration", recording.duration()},
          {"complete", recording.complete()},
          {"trees", trees}};
}

}  // namespace bough::app
