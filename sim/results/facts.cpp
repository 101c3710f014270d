#include "sim/results/facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "sim/record/layout.h"
#include "sim/results/scores.h"
#include "sim/step/tunnel.h"

namespace bough {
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

// What each element was taken for, and why.
Json pieces_as_json(const TreeMesh& mesh, std::span<const MeshElement> elements) {
  Json pieces = Json::array();
  for (const MeshElement& element : elements) {
    const auto [x, y, z] = element.pivot;
    pieces.push_back({{"object", object_of(element, mesh)},
                      {"kind", name_of(element.kind)},
                      {"why", words_for(element.kind_from)},
                      {"parent", element.parent},
                      {"why_parent", words_for(element.parent_from)},
                      {"pivot", {x, y, z}}});
  }
  return pieces;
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
                {"breaking_height", or_null(stress.breaking.height)},
                {"storm_duration", or_null(stress.storm_duration)},
                {"storm_turbulence_intensity", or_null(stress.storm_turbulence_intensity)}});
  for (const auto& [kind, first] :
       {std::pair<std::string, StressSummary::FirstToFail>{"breaking", stress.breaking},
        {"uprooting", stress.uprooting}}) {
    facts[kind + "_speed"] = or_null(first.speed);
    facts[kind + "_speed_error"] = or_null(first.error);
    facts[kind + "_note"] = first.note.empty() ? Json() : Json(first.note);
    if (stand.is_scattered) facts[kind + "_copy"] = first.speed ? Json(first.copy) : Json();
  }
  return facts;
}

bool has_direction(const MeasuredWind& measured, const WindFacts& facts) {
  return measured.kind != MeasuredWind::Kind::speed && facts.mean_speed > 0;
}

Json wind_record_as_json(const MeasuredWind& measured) {
  const WindFacts facts = facts_of(measured);
  const bool directed = has_direction(measured, facts);
  return {{"format", measured.format},
          {"kind", std::array{"components", "speed_and_direction", "speed"}.at(
                       static_cast<std::size_t>(measured.kind))},
          {"columns", measured.columns},
          {"rows", measured.rows},
          {"samples", measured.times.size()},
          {"rate", rate_of(measured)},
          {"duration", measured.duration()},
          {"start", measured.first_time.empty() ? Json() : Json(measured.first_time)},
          {"height", or_null(measured.height)},
          {"mean_speed", facts.mean_speed},
          {"mean_scalar_speed", facts.mean_scalar_speed},
          {"mean_vertical", facts.mean_vertical},
          {"direction_deg", directed ? Json(facts.bearing_deg()) : Json()},
          {"heading_deg", directed ? Json(facts.heading * 180 / pi) : Json()},
          {"deviations", {facts.deviations.x, facts.deviations.y, facts.deviations.z}},
          {"turbulence_intensity", or_null(facts.intensity())},
          {"reversed_share", facts.reversed_share},
          {"gust_speed", or_null(facts.gust_speed)},
          {"gust_time", or_null(facts.gust_time)},
          {"peak_speed", facts.peak_speed},
          {"peak_time", facts.peak_time},
          {"repairs", repairs_as_json(measured.repairs)},
          {"assumptions", measured.assumptions},
          {"warnings", record_warnings(measured, facts)}};
}

Json scene_as_json(const Scene& scene) {
  Json trees = trees_as_json(scene.stands, scene.origins);
  for (std::size_t n = 0; n < scene.stands.size(); ++n) {
    const auto& mesh = scene.stands[n].tree.mesh;
    if (!mesh) continue;
    trees[n]["mesh"]["pieces"] = pieces_as_json(*mesh, mesh->elements);
    trees[n]["mesh"]["still_pieces"] = pieces_as_json(*mesh, still_elements(*mesh));
  }
  return {{"trees", trees},
          {"cells", scene.cells()},
          {"fluid_bytes", fluid_bytes(scene)},
          {"frames", scene.timing.frames},
          {"warnings", scene.warnings}};
}

}  // namespace

FileKind kind_to_inspect(const Input& input) {
  const bool is_fit = is_fit_file(input.file);
  if (!is_fit && !Recording::looks_like_one(input.file))
    return input.is_wind_record() ? FileKind::wind_record : FileKind::experiment;
  if (!input.settings.empty())
    throw InputError(fmt::format("{}: --set cannot change a {}", input.file, is_fit ? "fit" : "recording"));
  return is_fit ? FileKind::fit : FileKind::recording;
}

Scene scene_to_inspect(const Input& input) {
  Scene scene = with_weather(make_planted(input.experiment()));
  try {
    settle_models(scene);
  } catch (const InputError& error) {
    scene.warnings.push_back(fmt::format("it cannot run yet: {}", error.what()));
  }
  return scene;
}

std::size_t fluid_bytes(const Scene& scene) {
  return scene.air.flow ? Tunnel::bytes_for(scene.air, scene.stands, Backend::cpu) : 0;
}

std::string_view name_of(UpAxis up) { return up_axis_names()[static_cast<std::size_t>(up)]; }

std::vector<std::string> material_names(const Surface& surface) {
  std::vector<std::string> names;
  names.reserve(surface.materials.size());
  for (const Material& material : surface.materials)
    names.push_back(material.name.empty() ? "unnamed" : material.name);
  return names;
}

std::string object_of(const MeshElement& element, const TreeMesh& mesh) {
  return element.object < 0 || !mesh.origin.objects ? "" : mesh.origin.objects->at(element.object);
}

std::vector<MeshElement> still_elements(const TreeMesh& mesh) {
  if (!mesh.origin.still) return {};
  std::vector<MeshElement> elements = mesh.origin.still->elements;
  for (MeshElement& element : elements) element.pivot = mesh.from_file(element.pivot);
  return elements;
}

std::vector<std::string> record_warnings(const MeasuredWind& measured, const WindFacts& facts) {
  std::vector<std::string> warnings = warnings_about(measured, facts);
  if (const auto gap = long_gap_between(measured, 0, measured.duration())) {
    warnings.push_back(fmt::format(
        "its longest gap lasts {:g} s, from {:g} s. Use wind.file_start to keep a run clear of it",
        gap->length, gap->start));
  }
  return warnings;
}

void add_mesh_facts(const Tree& tree, Json& facts) {
  if (!tree.mesh) return;
  const TreeMesh& mesh = *tree.mesh;
  facts["mesh"] = {{"vertices", mesh.surface.vertices()},
                   {"triangles", mesh.surface.triangles.size()},
                   {"uv_sets", mesh.surface.uv_sets.size()},
                   {"colour_sets", mesh.surface.colour_sets.size()},
                   {"materials", material_names(mesh.surface)},
                   {"elements", mesh.elements.size()},
                   {"elements_per_level", mesh.elements_per_level()},
                   {"leaf_cards", mesh.count(ElementKind::leaf)},
                   {"fronds", mesh.count(ElementKind::frond)},
                   {"bones", mesh.origin.bones},
                   {"unit", mesh.origin.unit},
                   {"up_axis", name_of(mesh.origin.up)}};
}

Json trees_as_json(Stands stands, std::span<const TreeOrigin> origins) {
  Json trees = Json::array();
  for (const Stand& stand : stands) {
    trees.push_back(tree_facts(stand.tree, origins[trees.size()]));
    if (stand.is_scattered) trees.back()["copies"] = stand.copies.size();
  }
  return trees;
}

std::vector<std::string> damage_warnings(const Recording& recording) {
  std::vector<std::string> warnings = recording.overloads();
  const FailureLog log = recording.failures(WithFalls::no);
  if (const auto early =
          std::ranges::count_if(log.failures(), [](const Failure& own) { return own.time < 0; })) {
    warnings.push_back(
        fmt::format("{} of the {} failures came as the wind rose in the spin-up, and have negative times. To "
                    "record them as "
                    "they happen, start from a lighter wind with wind.script = \"ramp\"",
                    early, log.failures().size()));
  }
  return warnings;
}

Json recording_as_json(const Recording& recording) {
  const std::vector<StandGroup> stands = recording.stands();
  Json trees = Json::array();
  for (const StandGroup& stand : stands) trees.push_back(recorded_facts(recording, stand));
  const FailureLog log = recording.failures(WithFalls::no);
  Json failures = Json::array();
  for (const Failure& failure : log.failures()) {
    failures.push_back({{"tree", stands[failure.stand].name},
                        {"copy", failure.copy},
                        {"time", failure.time},
                        {"kind", Failure::kind_names[failure.kind]},
                        {"height", failure.height},
                        {"x", failure.position.x},
                        {"y", failure.position.y},
                        {"z", failure.position.z},
                        {"segment", failure.segment},
                        {"mass", failure.mass},
                        {"twisted", failure.is_by_twist}});
  }
  std::vector<std::string> warnings = damage_warnings(recording);
  if (!recording.complete()) warnings.insert(warnings.begin(), recording.why_incomplete());
  return {{"format_version", recording.format_version()},
          {"bough_version", recording.attribute("bough_version")},
          {"backend", recording.attribute("backend")},
          {"complete", recording.complete()},
          {"frames", recording.frames()},
          {"duration", recording.duration()},
          {"probes", recording.probes()},
          {"trees", trees},
          {"failures", failures},
          {"warnings", warnings}};
}

Json facts_as_json(const Input& input) {
  const FileKind kind = kind_to_inspect(input);
  if (kind == FileKind::fit) return fit_as_json(read_fit(input.file));
  if (kind == FileKind::recording) return recording_as_json(Recording(input.file));
  if (kind == FileKind::experiment) return scene_as_json(scene_to_inspect(input));
  return wind_record_as_json(read_measured_wind(input.file, input.wind_settings().reading));
}

}  // namespace bough
