#include <fmt/core.h>

#include "app/common/results.h"
#include "app/risk_page.h"
#include "app/sweep/task.h"
#include "core/checksum.h"
#include "core/error.h"
#include "sim/config/sweep.h"
#include "sim/record/output_claim.h"
#include "sim/step/simulation.h"
#include "sim/version.h"

namespace bough::app {
namespace {

constexpr int risk_format = 1;
constexpr const char* risk_manifest = "risk.json";
constexpr std::size_t most_risk_cases = 100;

struct Assessment {
  RiskCase result;
  Experiment experiment;
};

std::vector<Assessment> assessments_of(const Arguments& arguments) {
  if (std::ranges::none_of(arguments.settings, is_sweep_axis)) {
    Experiment experiment = load_experiment(arguments);
    if (!experiment.has_sweep) return {{{}, std::move(experiment)}};
  }
  const Sweep sweep(arguments.input, arguments.settings);
  if (sweep.size() > most_risk_cases) {
    throw InputError(fmt::format(
        "{}: its sweep has {} cases, but one page takes {}. `bough sweep` records both speeds for any number",
        arguments.input, sweep.size(), most_risk_cases));
  }
  std::vector<Assessment> all;
  for (std::size_t n = 0; n < sweep.size(); ++n) {
    SweepCase own = sweep.at(n);
    RiskCase result{own.name};
    for (std::size_t axis = 0; axis < own.values.size(); ++axis)
      result.values.emplace_back(sweep.axes()[axis].name, own.values[axis]->text);
    all.push_back({std::move(result), std::move(own.experiment)});
  }
  return all;
}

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

void add_tables(const Json& trees, FileSet& files) {
  const auto columns_without = [&](std::string_view left_out) {
    std::vector<std::string> columns;
    for (const auto& column : trees.front().items()) {
      if (column.key() != "headings" && column.key() != left_out) columns.push_back(column.key());
    }
    return columns;
  };
  Csv worst(columns_without(""));
  Csv each(columns_without("annual_chance"));
  bool has_several = false;
  for (const Json& tree : trees) {
    worst.add({&tree});
    has_several = has_several || tree.contains("headings");
    for (const Json& heading : tree.value("headings", Json::array({tree}))) each.add({&heading, &tree});
  }
  files["risk.csv"] = worst.text();
  if (has_several) files["risk_by_heading.csv"] = each.text();
}

FileChecksums files_of_earlier_risk(const std::filesystem::path& folder) {
  OutputClaim::clear_abandoned_drafts(folder);
  Json manifest = read_json(folder / risk_manifest);
  if (!manifest.contains("risk_format_version")) return {};
  FileChecksums files{{risk_manifest, ""}};
  for (const auto& file : manifest["sha256"].items()) files[file.key()] = file.value();
  return files;
}

// Every case is checked before any is run.
std::vector<RiskCase> assess_all(const Arguments& arguments, FolderOutput& output, Json& json) {
  const std::vector<Assessment> assessments = assessments_of(arguments);
  const Backend backend = choose_backend(arguments);
  std::vector<RiskStudy> studies;
  std::vector<std::string> warnings;
  for (const Assessment& own : assessments) {
    const Scene& scene = studies.emplace_back(own.experiment).scene();
    require_memory(scene, backend);
    output.folder.inputs.add(own.experiment);
    output.folder.inputs.add(scene);
    for (const std::string& warning : warnings_of(scene)) {
      if (std::ranges::count(warnings, warning) == 0) warn(warnings.emplace_back(warning));
    }
  }
  for (const char* name : {"risk.csv", "index.html", risk_manifest}) require_writable(output, name);
  note(arguments, fmt::format("{} segments in {}", studies.front().scene().segments(),
                              describe_air(studies.front().scene().air)));

  ProgressBar bar(!arguments.quiet);
  std::vector<RiskCase> cases;
  for (const RiskStudy& study : studies) {
    const auto before = static_cast<double>(cases.size());
    RiskCase& own = cases.emplace_back(assessments[cases.size()].result);
    own.map = study.assess(
        backend, [&](double done) { bar.show((before + done) / static_cast<double>(studies.size())); });
    json["cases"].push_back(case_as_json(own));
  }
  json["warnings"] = warnings;
  return cases;
}

Exit risk(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.output;
  FolderOutput output{
      {folder, arguments.force, Inputs::of(arguments.input)}, "risk", files_of_earlier_risk(folder)};
  require_writable(output, "risk.csv");
  Json json{{"risk_format_version", risk_format}, {"bough_version", version()}};
  const std::vector<RiskCase> cases = assess_all(arguments, output, json);
  for (const RiskCase& own : cases) {
    for (const TreeRisk& tree : own.map.trees) json["trees"].push_back(tree_as_json(own, tree));
  }
  FileSet files{{"index.html", risk_page(std::filesystem::path(arguments.input).filename().string(), cases)}};
  add_tables(json["trees"], files);
  Json manifest = json;
  for (const auto& [name, bytes] : files) manifest["sha256"][name] = sha256_of_text(bytes);
  files[risk_manifest] = json_text(manifest);
  std::ranges::for_each(write_together(output, files), warn);

  if (arguments.json) {
    json["output"] = arguments.output;
    print_json(json);
  } else if (!arguments.quiet) {
    print_table(risk_summary(cases), 1);
    fmt::print("{}\nWrote {} and the map in {}\n", wrapped(describe_storm(cases.front().map), ""),
               (folder / "risk.csv").string(), (folder / "index.html").string());
  }
  return Exit::done;
}

}  // namespace

Command risk_command() {
  return {
      "risk",
      "Find the winds that would break and uproot each tree, and map them",
      {{"INPUT", &Arguments::input, "An experiment file, with or without a [sweep], or a tree file", true},
       {"-o,--output", &Arguments::output, "The folder for risk.csv and index.html", true},
       {"--force", &Arguments::force, "Replace an assessment that is there"},
       set_option(),
       backend_option(),
       threads_option(),
       json_option(),
       quiet_option()},
      risk,
      {"bough risk plot.toml -o risk --set risk.headings_deg=0,90,180,270 --set risk.weibull_scale=7",
       "bough risk plot.toml -o thinning --set sweep.scatter.density=1,0.7"}};
}

}  // namespace bough::app
