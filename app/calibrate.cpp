// It reads the inputs and writes the outputs. The fit and its plot are the Python package's: see
// docs/calibrating.md.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <variant>

#include "app/common/common.h"
#include "app/common/python.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/process.h"
#include "core/temporary_folder.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/import/wind/sensor_record.h"

namespace bough::app {
namespace {

// The entry to calibrate, in the experiment.
TreeSection& chosen_entry(Experiment& experiment, const std::string& name) {
  std::vector<TreeSection*> entries;
  std::vector<std::string> names;
  for (std::vector<TreeSection>* sections : {&experiment.trees, &experiment.stock}) {
    for (TreeSection& section : *sections) {
      names.push_back(in_quotes(section.name));
      if (name.empty() || section.name == name) entries.push_back(&section);
    }
  }
  if (entries.size() == 1) return *entries.front();
  throw InputError(fmt::format(
      "{}: {}", experiment.source.string(),
      names.empty()
          ? "it has no [[tree]] to calibrate"
          : fmt::format("a record is of one tree. Name one of {} with --tree", fmt::join(names, ", "))));
}

// That tree alone in the open, with no solver, and none of the experiment's records or scripts.
Experiment trial_of(const Experiment& experiment, TreeSection entry, const SensorRecord& record) {
  Experiment trial{.source = experiment.source, .run = experiment.run, .pull = experiment.pull};
  const WindSection& wind = experiment.wind;
  trial.wind = {.settings = wind.settings, .heading_deg = wind.heading_deg, .air_density = wind.air_density};
  if (record.has_wind && !wind.reading.height && !record.table.height &&
      wind.settings.profile != Profile::uniform)
    record.table.refuse(
        "it does not say how high its wind was measured. Set wind.reference_height to the anemometer's "
        "height, in m");
  if (record.has_wind)
    trial.wind.settings.reference_height =
        wind.reading.height.value_or(record.table.height.value_or(wind.settings.reference_height));
  trial.fluid.coupling = Coupling::off;
  trial.fluid.coupling_is_given = true;
  trial.pull.tree.clear();
  trial.pull.copy.reset();
  trial.compare.models.clear();
  trial.compare.models_are_given = true;
  entry.position = {};
  trial.trees = {std::move(entry)};
  return trial;
}

Json record_as_json(const SensorRecord& record) {
  Json json{{"file", record.table.file.string()}, {"times", record.table.times}, {"sensors", Json::array()}};
  for (const auto& [column, kind, axis, height, unit, scale, values] : record.sensors) {
    json["sensors"].push_back({{"column", column},
                               {"kind", kind},
                               {"axis", axis ? Json(*axis) : Json()},
                               {"height", or_null(height)},
                               {"unit", unit},
                               {"scale", or_null(scale)},
                               {"values", values}});
  }
  for (std::size_t n = 0; record.has_wind && n < record.table.velocities.size(); ++n)
    json["wind"].push_back(vector_as_json(record.table.velocities[n]));
  json["has_clock"] = record.has_clock;
  json["has_direction"] = record.has_wind && record.table.kind != MeasuredWind::Kind::speed;
  return json;
}

std::vector<std::string> doubts_about(const MeasuredWind& table) {
  std::vector<std::string> texts = table.warnings;
  for (const Repair& repair : table.repairs) texts.push_back(repair.description);
  for (const std::string& assumption : table.assumptions) texts.push_back("assumed that " + assumption);
  for (std::string& text : texts) text = fmt::format("{}: {}", table.file.string(), text);
  return texts;
}

// A measured frequency would undo the fit, so the moduli that it gave take its place.
void start_from(const Tree& tree, TreeSection& entry) {
  if (!std::exchange(entry.measured_frequency, std::nullopt)) return;
  entry.wood.youngs_modulus = entry.sway * tree.wood.youngs_modulus;
  entry.wood.shear_modulus = entry.sway * tree.wood.shear_modulus;
}

// A key that a record may tell. The fit takes its list from these.
struct FittedKey {
  const char* name;
  const char* unit;
  std::variant<double*, std::optional<double>*> value;
};

std::array<FittedKey, 5> fitted_keys(TreeSection& entry) {
  return {{{"youngs_modulus", " Pa", &entry.wood.youngs_modulus},
           {"damping_ratio", "", &entry.wood.damping_ratio},
           {"root_stiffness", " N m/rad", &entry.wood.root_stiffness},
           {"leaf_area", " m²", &entry.leaf_area},
           {"drag_coefficient", "", &entry.wood.drag_coefficient}}};
}

Json starting_values(TreeSection entry, const Tree& tree) {
  entry.leaf_area = tree.foliage.area;
  Json values;
  for (const FittedKey& key : fitted_keys(entry))
    values[key.name] =
        std::visit([](const auto* own) { return or_null(std::optional<double>(*own)); }, key.value);
  return values;
}

void take_values(const Json& fitted, TreeSection& entry) {
  const double modulus = entry.wood.youngs_modulus;
  for (const FittedKey& key : fitted_keys(entry)) {
    if (const Json& value = fitted.at(key.name); !value.is_null())
      std::visit([&](auto* own) { *own = value.get<double>(); }, key.value);
  }
  entry.wood.shear_modulus *= entry.wood.youngs_modulus / modulus;
}

Rows rows_of(const Json& fitted, std::span<const FittedKey> keys) {
  Rows rows;
  const auto add = [&](const std::string& key, const char* unit) {
    if (const Json& value = fitted.at(key); !value.is_null()) {
      rows.push_back({key, fmt::format("{:.4g} ± {:.2g}{}", value.get<double>(),
                                       fitted.at(key + "_error").get<double>(), unit)});
    } else if (const Json& untold = fitted.at("not_told"); untold.contains(key)) {
      rows.push_back({key, "not told: " + untold.at(key).get<std::string>()});
    }
  };
  for (const FittedKey& key : keys) add(key.name, key.unit);
  add("sway_frequency", " Hz");
  return rows;
}

Exit calibrate(const Arguments& arguments) {
  std::vector<std::string> words = python_module("bough.calibration");
  Experiment experiment = load_experiment(arguments);
  const Inputs inputs = Inputs::of(arguments.input, arguments.second_input, experiment);
  const Output output{arguments.output, arguments.force, inputs};
  const Output plot{std::filesystem::path(output.path).replace_extension(".png"), arguments.force, inputs};
  if (lower_case(output.path.extension().string()) != ".toml")
    throw InputError(arguments.output + ": the output is an experiment, so its name must end in .toml");
  require_writable(output);
  require_writable(plot);
  const SensorRecord record =
      read_sensor_record(arguments.second_input, experiment.wind.reading, arguments.names);
  TreeSection& entry = chosen_entry(experiment, arguments.tree);
  const Scene scene = make_trees_alone(trial_of(experiment, entry, record));
  if (scene.stands.size() != 1)
    throw InputError(fmt::format("{}: it holds {} trees, and a record is of one. Pick it with tree.index",
                                 entry.file.string(), scene.stands.size()));
  const Tree& tree = scene.stands.front().tree;
  start_from(tree, entry);
  std::vector<std::string> warnings = doubts_about(record.table);
  std::ranges::copy(warnings_of(scene), std::back_inserter(warnings));
  std::ranges::for_each(warnings, warn);

  const TemporaryFolder folder;
  write_bytes(folder.path() / "tree.toml", unsettled_experiment_as_toml(trial_of(experiment, entry, record)));
  write_bytes(
      folder.path() / "request.json",
      json_text({{"record", record_as_json(record)},
                 {"start", starting_values(entry, tree)},
                 {"shear_share", entry.wood.shear_modulus / entry.wood.youngs_modulus},
                 {"strain_height",
                  experiment.record.strain_heights.empty() ? 1.3 : experiment.record.strain_heights.front()},
                 {"fit", arguments.fitted},
                 {"calibrated", arguments.calibrated},
                 {"quiet", arguments.quiet},
                 {"threads", cpu::thread_count()}}));
  words.push_back(folder.path());
  catch_interruptions();  // Python gets them too, and then the folder is cleared
  const Answer answer = ask(words);
  if (!answer.ending.is_success()) throw RunError(is_interrupted() ? "it was interrupted" : "the fit failed");
  Json fitted{{"name", tree.name}};
  fitted.update(Json::parse(answer.output));
  if (fitted.contains("error")) throw InputError(fitted["error"].get<std::string>());
  for (const std::string text : fitted["warnings"]) warn(warnings.emplace_back(text));
  fitted.erase("warnings");

  take_values(fitted, entry);
  // Such drag is what the tree has with its own shelter, which a solver would count again.
  if (record.has_wind && !(fitted["leaf_area"].is_null() && fitted["drag_coefficient"].is_null()) &&
      experiment.fluid.coupling == Coupling::two_way) {
    experiment.fluid = {.coupling = Coupling::off, .coupling_is_given = true};
    warn(
        warnings.emplace_back("the fitted drag includes the tree's own shelter, so the new experiment has "
                              "fluid.coupling = \"off\""));
  }
  std::string text = fmt::format("# Calibrated to {}, with standard errors:\n",
                                 toml_string(record.table.file.filename().string()));
  const Rows rows = rows_of(fitted, fitted_keys(entry));
  for (const auto& row : rows) text += fmt::format("#   {} {}\n", row[0], row[1]);
  write_whole(plot, read_bytes(folder.path() / "plot.png", most_wind_bytes));
  write_whole(output, text + unsettled_experiment_as_toml(
                                 experiment, std::filesystem::absolute(output.path).parent_path()));
  if (arguments.json) {
    print_json({{"trees", {fitted}},
                {"output", arguments.output},
                {"plot", plot.path.string()},
                {"warnings", warnings}});
  } else {
    fmt::print("{}, from {}. The model explains {:.1f} % of it.\n", tree.name,
               fitted["record"].get<std::string>(), 100 * fitted["explained"].get<double>());
    print_table(rows, 2);
    fmt::print("Wrote {} and {}\n", arguments.output, plot.path.string());
  }
  return Exit::done;
}

}  // namespace

Command calibrate_command() {
  return {
      "calibrate",
      "Fit a tree's stiffness, damping, roots and drag to a record of a pull or of its sway",
      {{"INPUT", &Arguments::input, "An experiment file, or a tree file", true},
       {"RECORD", &Arguments::second_input,
        "A table of time and strain, displacement, tilt or acceleration, with any force or wind", true},
       {"-o,--output", &Arguments::output, "The experiment to write; a plot goes beside it, as a .png", true},
       {"--tree", &Arguments::tree, "Its name, if there are several"},
       {"--column", &Arguments::names,
        "What a column holds, as in \"SG1=strain x at 1.3 m (microstrain)\". Repeatable"},
       {"--calibrated", &Arguments::calibrated,
        "The sensors read true in their units. Otherwise only a static pull trusts their gain"},
       {"--fit", &Arguments::fitted,
        "The keys that may change, as in leaf_area,damping_ratio; by default all that the record can tell"},
       force_option(),
       set_option(),
       threads_option(),
       json_option(),
       quiet_option()},
      calibrate,
      {"bough calibrate scan.csv release.csv -o fitted.toml",
       "bough calibrate fitted.toml summer.csv -o in_leaf.toml --set tree.leaf_area=100 --fit "
       "leaf_area,damping_ratio"}};
}

}  // namespace bough::app
