#include <fmt/core.h>

#include "app/common/launch.h"
#include "app/common/results.h"
#include "app/risk_page.h"
#include "app/sweep/summary.h"
#include "core/checksum.h"
#include "sim/record/output_claim.h"
#include "sim/run/following.h"

namespace bough::app {
namespace {

constexpr const char* risk_manifest = "risk.json";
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

std::vector<RiskCase> assess_all(const Arguments& arguments, const RiskCases& cases, FolderOutput& output,
                                 const Ranks& ranks) {
  const Backend backend = choose_backend(arguments);
  require_same_inputs(ranks, cases.identity(backend));
  for (const Experiment& experiment : cases.experiments()) output.folder.inputs.add(experiment);
  for (const RiskStudy& study : cases.studies()) output.folder.inputs.add(study.scene());
  const bool is_drawn =
      cases.studies().size() > 1 &&
      std::ranges::count(Sweep(arguments.input, arguments.settings).axes(), draw_axis, &SweepAxis::name) > 0;
  std::set<std::string> told;
  for (const std::string& warning : cases.warnings()) {
    if (told.insert(is_drawn ? without_figures(warning) : warning).second) warn(warning);
  }
  for (const char* name : {"risk.csv", "index.html", risk_manifest}) require_writable(output, name);
  const Scene& first = cases.studies().front().scene();
  note(arguments, fmt::format("{} segments in {}", first.segments(), describe_air(first.air)));
  ProgressBar bar(!arguments.quiet);
  return cases.assess(backend, [&](double done) { bar.show(done); }, ranks);
}

Exit help_assess(const Launch& launch) {
  std::optional<RiskCases> cases;
  Backend backend{};
  const auto read = [&](const Arguments& arguments) {
    backend = choose_backend(arguments);
    return cases.emplace(given_input(arguments)).identity(backend);
  };
  return launch.follow(read, [&] { cases.value().follow_assessment(backend, launch.ranks()); });
}

Exit risk(const Arguments& arguments) {
  const Launch launch(arguments);
  if (!launch.ranks().is_first()) return help_assess(launch);
  const std::filesystem::path folder = arguments.output;
  FolderOutput output{
      {folder, arguments.force, Inputs::of(arguments.input)}, "risk", files_of_earlier_risk(folder)};
  require_writable(output, "risk.csv");
  const RiskCases checked(given_input(arguments));
  const std::vector<RiskCase> cases = assess_all(arguments, checked, output, launch.ranks());
  Json json = risk_as_json(cases, checked.warnings());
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
    fmt::print("{}\nWrote {} and the map in {}\n",
               wrapped(describe_draws(cases) + describe_storm(cases.front().map), ""),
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
       alone_option(),
       json_option(),
       quiet_option()},
      risk,
      {"bough risk plot.toml -o risk --set risk.headings_deg=0,90,180,270 --set risk.weibull_scale=7",
       "bough risk plot.toml -o thinning --set sweep.scatter.density=1,0.7"}};
}

}  // namespace bough::app
