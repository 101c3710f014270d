// The Python package leads a survey and draws it. It calls back for each tree, and to read a table.

#include <fmt/core.h>
#include <sys/prctl.h>

#include <csignal>

#include "app/common/python.h"
#include "app/common/results.h"
#include "core/error.h"
#include "sim/config/stock.h"
#include "sim/dynamics/damping.h"
#include "sim/results/risk_cases.h"

namespace bough::app {
namespace {

Exit survey(const Arguments& arguments) {
  if (arguments.names.empty()) throw InputError("SCANS is required: a folder, a pattern or some tree files");
  // A setting that suits no tree is told once, and not for each.
  given_input(arguments).wind_settings();
  std::vector<std::string> options;
  options.reserve(arguments.settings.size() + 2);
  for (const std::string& setting : arguments.settings) options.push_back("--set=" + setting);
  if (arguments.jobs > 0) options.push_back(fmt::format("--jobs={}", arguments.jobs));
  if (!arguments.second_input.empty()) options.push_back("--measured=" + arguments.second_input);
  become_python_command("survey", arguments, options, arguments.names);
}

// The tree.index of each tree. A grown one has a null.
Json indices_of_trees(const Experiment& experiment) {
  if (experiment.trees.size() != 1 || !experiment.scatters.empty() || experiment.has_sweep) {
    throw InputError(experiment.source.string() +
                     ": in a survey, an experiment must have one [[tree]], and no [[scatter]] or [sweep]");
  }
  const TreeSection& tree = experiment.trees.front();
  if (tree.index) return Json::array({*tree.index});
  return tree.file.empty() ? Json::array({nullptr})
                           : Json(TreeFile(tree.file, tree.reading).distinct_trees());
}

Json surveyed_tree(const Arguments& arguments) {
  const RiskCases checked(given_input(arguments));
  const Scene& scene = checked.studies().front().scene();
  const Tree& tree = scene.stands.front().tree;
  Json facts = trees_as_json(scene.stands, scene.origins).front();
  const std::vector<RiskCase> cases = checked.assess(choose_backend(arguments), [](double) {});
  facts.update(risk_as_json(cases, {})["trees"].front());
  facts.update({{"species", scene.experiment.trees.front().species},
                {"crown_radius", cases.front().map.trees.front().crown_radius},
                {"scanned_volume", scene.origins.front().facts.wood_volume},
                {"wood_volume", wood_volume(scene.origins.front().cylinders)},
                {"sway_damping_ratio", sway_damping_ratio(tree, scene.experiment.wind.air_density, 0)},
                {"warnings", scene.warnings}});
  return facts;
}

Exit survey_file(const Arguments& arguments) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  print_json(arguments.dry_run ? indices_of_trees(load_experiment(arguments)) : surveyed_tree(arguments));
  return Exit::done;
}

// With its number, or else the error to give if it must be one.
Json table_cell_as_json(const Table& table, int row, int column) {
  Json cell{{"text", table.text(row, column)}};
  try {
    cell["number"] = table.number(row, column);
  } catch (const InputError& error) {
    cell["fault"] = error.what();
  }
  return cell;
}

Exit read_table(const Arguments& arguments) {
  constexpr std::size_t most_bytes = 64 << 20;
  constexpr int most_rows = 100'000;
  const std::string text = read_text(arguments.input, most_bytes);
  std::vector<TableColumn> wanted;
  wanted.reserve(arguments.names.size());
  for (const std::string& spellings : arguments.names) wanted.push_back({spellings, true, spellings});
  TableHeader header = find_header(text, wanted);
  header.keeps_text_rows = true;
  Json json{{"line", header.line}, {"names", header.cells}, {"rows", Json::array()}};
  if (header.matches > 1) {
    std::vector<ColumnPlace> places(header.cells.size());
    for (int n = 0; n < std::ssize(places); ++n) places[n].place = n;
    const Table table(arguments.input, text, header, most_rows, places);
    const std::vector<int> species = places_named(header.cells, {arguments.kind, false, arguments.kind});
    for (int row = 0; row < table.rows(); ++row) {
      Json cells = Json::array();
      for (const ColumnPlace& column : places) cells.push_back(table_cell_as_json(table, row, column.place));
      json["rows"].push_back({{"line", table.line_of(row)}, {"cells", std::move(cells)}});
      for (const int column : species) {
        const std::string code(table.text(row, column));
        if (json["species"].contains(code)) continue;
        const auto [meant, is_stand_in] = species_meant_by(code);
        json["species"][code] = {{"species", meant}, {"is_stand_in", is_stand_in}};
      }
    }
  }
  print_json(json);
  return Exit::done;
}

}  // namespace

Command survey_command() {
  return {"survey",
          "Make one table of many scans, and plot it against what was measured on them",
          {{"SCANS", &Arguments::names, "Folders, patterns or tree files"},
           {"-o,--output", &Arguments::output, "The folder for trees.csv and index.html", true},
           {"--measured", &Arguments::second_input,
            "A table with a row for each tree. By default, a measured.csv or field.csv beside the scans"},
           {"-j,--jobs", &Arguments::jobs, "Trees at once; by default one for each core"},
           {"--force", &Arguments::force, "Replace a survey that is there"},
           set_option(),
           json_option(),
           quiet_option()},
          survey,
          {"bough survey scans -o survey --set tree.species=ash",
           "bough survey 'scans/*.mat' --measured field.csv -o survey"}};
}

Command survey_file_command() {
  return {"survey-file",
          "",
          {{"INPUT", &Arguments::input, "A file of which the settings leave one tree", true},
           {"--dry-run", &Arguments::dry_run, "Only list the file's trees"},
           set_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          survey_file};
}

Command read_table_command() {
  return {"read-table",
          "",
          {{"TABLE", &Arguments::input, "A text table, whose header has two or more of the columns", true},
           {"--column", &Arguments::names, "The spellings of a column, with spaces between. Repeatable"},
           {"--species", &Arguments::kind, "Likewise, of one whose codes are to be matched to species"},
           json_option(),
           quiet_option()},
          read_table};
}

}  // namespace bough::app
