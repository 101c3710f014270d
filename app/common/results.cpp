#include "app/common/results.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>

#include "core/cpu.h"
#include "sim/models/motion_model.h"
#include "sim/models/pivot_painter.h"
#include "sim/record/land_record.h"
#include "sim/record/layout.h"
#include "sim/tree/tree_mesh.h"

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

std::string_view name_of(UpAxis up) { return up_axis_names()[static_cast<std::size_t>(up)]; }

// An FBX file may have any unit at all.
std::string describe_unit(double metres) {
  const std::string_view name = name_of_unit(metres);
  return std::abs(metres_in(name).value() / metres - 1) < 1e-4 ? std::string(name)
                                                               : fmt::format("units of {:g} m", metres);
}

std::vector<std::string> material_names(const Surface& surface) {
  std::vector<std::string> names;
  names.reserve(surface.materials.size());
  for (const Material& material : surface.materials)
    names.push_back(material.name.empty() ? "unnamed" : material.name);
  return names;
}

template <class Item>
std::string first_few(const std::vector<Item>& items) {
  constexpr std::size_t most = 8;
  return fmt::format("{}{}", fmt::join(std::span(items).first(std::min(items.size(), most)), ", "),
                     items.size() > most ? ", ..." : "");
}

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
          {"uprooting_speed", of([](const CopySummary& copy) { return or_null(copy.uprooting_speed); })},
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

namespace {

std::string object_of(const MeshElement& element, const TreeMesh& mesh) {
  return element.object < 0 || !mesh.origin.objects ? "" : mesh.origin.objects->at(element.object);
}

// One for all the elements that were taken alike, with their objects.
void add_reason_rows(const TreeMesh& mesh, Rows& rows) {
  std::map<std::tuple<ElementKind, KindFrom, ParentFrom>, std::pair<int, std::set<std::string>>> groups;
  for (const MeshElement& element : mesh.elements) {
    if (element.kind_from == KindFrom::unknown) continue;
    auto& [count, objects] = groups[{element.kind, element.kind_from, element.parent_from}];
    ++count;
    if (const std::string name = object_of(element, mesh); !name.empty()) objects.insert(name);
  }
  for (const auto& [reasons, members] : groups) {
    const auto& [kind, kind_from, parent_from] = reasons;
    const std::vector<std::string> objects(members.second.begin(), members.second.end());
    rows.push_back({fmt::format("{} as {}", members.first, name_of(kind)),
                    fmt::format("{}, and {}{}{}", words_for(kind_from), words_for(parent_from),
                                objects.empty() ? "" : "; in ", objects.empty() ? "" : first_few(objects))});
  }
}

}  // namespace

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

void add_mesh_rows(const Tree& tree, Rows& rows) {
  if (!tree.mesh) return;
  const TreeMesh& mesh = *tree.mesh;
  const Surface& surface = mesh.surface;
  const std::vector<std::string>& bones = mesh.origin.bones;
  rows.push_back(
      {"read in", fmt::format("{}, with {} up", describe_unit(mesh.origin.unit), name_of(mesh.origin.up))});
  rows.push_back(
      {"mesh", fmt::format("{} vertices, {} triangles; UV sets: {}, colour sets: {}", surface.vertices(),
                           surface.triangles.size(), surface.uv_sets.size(), surface.colour_sets.size())});
  rows.push_back({"materials", first_few(material_names(surface))});
  rows.push_back({"elements", fmt::format("{}; by level {}", mesh.elements.size(),
                                          first_few(mesh.elements_per_level()))});
  rows.push_back({"leaf cards", fmt::to_string(mesh.count(ElementKind::leaf))});
  rows.push_back({"bones", bones.empty() ? "none; the skeleton follows the mesh's shape"
                                         : fmt::format("{}: {}", bones.size(), first_few(bones))});
  add_reason_rows(mesh, rows);
}

Json pieces_as_json(const TreeMesh& mesh) {
  Json pieces = Json::array();
  for (const MeshElement& element : mesh.elements) {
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

Json trees_as_json(Stands stands, std::span<const TreeOrigin> origins) {
  Json trees = Json::array();
  for (const Stand& stand : stands) {
    trees.push_back(tree_facts(stand.tree, origins[trees.size()]));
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

std::string count_failures(std::span<const Failure> failures) {
  if (failures.empty()) return "nothing failed";
  const auto counted = [counts = count_by_kind(failures)](Failure::Kind kind, const char* one,
                                                          const char* many) {
    const int count = counts[kind];
    return fmt::format("{} {}", count, count == 1 ? one : many);
  };
  return fmt::format("{} and {} broke, and {} uprooted", counted(Failure::stem, "stem", "stems"),
                     counted(Failure::branch, "branch", "branches"),
                     counted(Failure::root, "tree was", "trees were"));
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

Json comparison_as_json(const Recording& recording, const Comparison& comparison) {
  Json trees = Json::array();
  for (const TreeReport& tree : comparison.trees) trees.push_back(as_json(tree));
  return {{"frames", recording.frames()},
          {"duration", recording.duration()},
          {"complete", recording.complete()},
          {"trees", trees}};
}

}  // namespace bough::app
