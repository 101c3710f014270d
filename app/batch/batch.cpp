#include "app/batch/batch.h"

#include <fmt/format.h>

#include "app/common/results.h"
#include "app/common/workers.h"
#include "bake/files/bake_folder.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

Csv empty_summary() {
  return Csv({"name", "input", "kind", "status", "cause", "triangles", "elements", "bones", "wall_seconds",
              "warnings"});
}

// Nothing but an earlier summary is replaced.
Output summary_output(const fs::path& folder) {
  const Output output{folder / batch_summary_name, true};
  const std::string header = empty_summary().text();
  require_writable(output);
  if (fs::exists(output.path) && first_bytes(output.path, header.size()) != header) {
    throw InputError(output.path.string() +
                     ": no earlier bake wrote it, so it is not replaced. Choose another folder, or move it");
  }
  return output;
}

void require_batch_arguments(const Arguments& arguments) {
  if (!arguments.second_input.empty())
    throw InputError(arguments.second_input + ": a folder of plants takes no second input");
  if (is_bake(arguments.input))
    throw InputError(arguments.input +
                     ": this is a bake. Give the plant that it was made from, or a folder of plants");
  if (std::error_code ignored; fs::equivalent(arguments.input, arguments.output, ignored)) {
    throw InputError(fmt::format("{}: the bakes need a folder of their own, such as {}", arguments.output,
                                 (fs::path(arguments.input) / "baked").string()));
  }
  if (std::ranges::count(arguments.settings, "bake.name", key_set_by) > 0)
    throw InputError("--set bake.name would give every plant one name. Set it in a plant's own experiment");
}

// A setting that suits no plant is the command line's fault, and is told once.
void require_sound_settings(std::span<const PlantFile> plants, const Arguments& arguments) {
  std::string first_fault;
  for (const PlantFile& plant : plants) {
    try {
      if (!plant.experiment) continue;
      read_experiment(plant.file, arguments.settings);
      return;
    } catch (const InputError& error) {
      if (first_fault.empty()) first_fault = error.what();
    }
  }
  if (!first_fault.empty()) throw InputError(first_fault);
}

bool has_changed_since(const PlantFile& plant, const fs::path& bake) {
  std::vector<fs::path> files =
      plant.experiment ? files_named_in(*plant.experiment) : std::vector<fs::path>();
  files.push_back(plant.file);
  return std::ranges::any_of(files, [&](const fs::path& file) {
    std::error_code ignored;
    return fs::last_write_time(file, ignored) > fs::last_write_time(bake / manifest_name, ignored);
  });
}

class Batch {
 public:
  Batch(const BakeKind& kind, const Arguments& arguments, std::vector<PlantFile> plants)
      : kind_(kind), arguments_(arguments), plants_(std::move(plants)) {
    for (const PlantFile& plant : plants_) {
      Json& row = rows_.emplace_back(Json{{"name", plant.name},
                                          {"input", plant.file.string()},
                                          {"output", folder_of(plant).string()},
                                          {"status", "interrupted"},
                                          {"warnings", Json::array()}});
      if (arguments.force || !is_bake(folder_of(plant))) {
        due_.push_back(rows_.size() - 1);
      } else {
        keep(plant, row);
      }
    }
  }

  std::size_t due() const { return due_.size(); }
  const Json& rows() const { return rows_; }
  std::ptrdiff_t count(std::string_view status) const {
    return std::ranges::count_if(rows_, [&](const Json& row) { return row["status"] == status; });
  }

  void run(Backend backend) {
    std::map<std::size_t, Transcript> errors;
    const auto start = [&](std::size_t n, int threads) {
      return TickingProcess(words_for(plants_[due_[n]], threads), errors[n].descriptor());
    };
    const auto finish = [&](std::size_t n, const Ending& ending, const std::string& result) {
      const Remarks remarks(errors.extract(n).mapped().text());
      Json& row = rows_[due_[n]];
      if (ending.is_success()) return take_facts(Json::parse(result), "done", row);
      if (ending.signal == 0 || !is_interrupted())
        row.update({{"status", "failed"}, {"cause", cause_of_failure(ending, remarks)}});
    };
    ProgressBar bar(!arguments_.quiet);
    run_side_by_side({due(), start, finish}, arguments_, backend,
                     [&](double done) { bar.show(done / static_cast<double>(due())); });
  }

  std::string as_csv() const {
    Csv summary = empty_summary();
    for (Json row : rows_) {
      row["kind"] = kind_.name;
      row["input"] =
          stored_path(row["input"].get<std::string>(), full_path(fs::path(arguments_.output) / ".")).string();
      row["warnings"] =
          without_home(fmt::to_string(fmt::join(row["warnings"].get<std::vector<std::string>>(), "; ")));
      row["cause"] = without_home(row.value("cause", ""));
      summary.add({&row});
    }
    return summary.text();
  }

 private:
  fs::path folder_of(const PlantFile& plant) const { return fs::path(arguments_.output) / plant.name; }

  static void take_facts(const Json& facts, std::string_view status, Json& row) {
    row["status"] = status;
    for (const char* name : {"triangles", "elements", "bones", "wall_seconds", "warnings"}) {
      if (facts.contains(name)) row[name] = facts[name];
    }
  }

  void keep(const PlantFile& plant, Json& row) const {
    const fs::path folder = folder_of(plant);
    try {
      if (const std::string kind = read_manifest(folder).kind; kind != kind_.name)
        throw InputError(fmt::format("{}: it holds a {} bake", folder.string(), kind));
      take_facts(Json::parse(read_text(folder / manifest_name, 1U << 26U)), "kept", row);
      if (has_changed_since(plant, folder))
        row["warnings"].push_back("it has changed since it was baked. --force bakes it again");
    } catch (const InputError& error) {
      row.update({{"status", "failed"}, {"cause", fmt::format("{}. --force replaces it", error.what())}});
    }
  }

  std::vector<std::string> words_for(const PlantFile& plant, int threads) const {
    std::vector<std::string> words{own_program().string(),
                                   "bake-task",
                                   "--json",
                                   "--output=" + folder_of(plant).string(),
                                   "--backend=" + arguments_.backend,
                                   fmt::format("--threads={}", threads)};
    if (arguments_.force) words.emplace_back("--force");
    // An engine files each asset under its name.
    if (plant.name != plant.file.stem() && plant.experiment && plant.experiment->bake.name.empty())
      words.push_back("--set=bake.name=" + toml_string(plant.name));
    for (const std::string& setting : arguments_.settings) words.push_back("--set=" + setting);
    const std::string file = plant.file.string();
    words.insert(words.end(), {std::string(kind_.name), file.starts_with('-') ? "./" + file : file});
    return words;
  }

  const BakeKind& kind_;
  const Arguments& arguments_;
  std::vector<PlantFile> plants_;
  Json rows_ = Json::array();     // one for each of those
  std::vector<std::size_t> due_;  // those to bake
};

void report_trouble(const Json& rows) {
  for (const Json& row : rows) {
    const std::string name = row["name"];
    for (const Json& warning : row["warnings"]) warn(name + ": " + warning.get<std::string>());
  }
  for (const Json& row : rows) {
    if (row.contains("cause"))
      fmt::print(stderr, "error: {}: {}\n", row.value("name", ""), row.value("cause", ""));
  }
}

void print_plants(const Json& rows) {
  Rows table{{"plant", "status", "triangles", "parts", "warnings", "seconds"}};
  for (const Json& row : rows) {
    const auto cell = [&](const char* name) { return row.contains(name) ? row[name].dump() : ""; };
    table.push_back(
        {row["name"], row["status"], cell("triangles"), cell(row.contains("bones") ? "bones" : "elements"),
         row["warnings"].empty() ? "" : fmt::to_string(row["warnings"].size()),
         row.contains("wall_seconds") ? fmt::format("{:.1f}", row.value("wall_seconds", 0.0)) : ""});
  }
  print_table(table, 2);
}

}  // namespace

bool is_folder_of_plants(const fs::path& input) {
  std::error_code ignored;
  return fs::is_directory(input, ignored);
}

Exit bake_each_in_folder(const BakeKind& kind, const Arguments& arguments) {
  const Stopwatch watch;
  require_batch_arguments(arguments);
  const Output summary = summary_output(arguments.output);
  auto [plants, warnings] = find_plants(arguments.input, arguments.output);
  std::ranges::for_each(warnings, warn);
  if (plants.empty()) {
    throw InputError(
        arguments.input +
        ": it holds no mesh (glTF, FBX, OBJ, PLY or SpeedTree XML), and no experiment with a [[tree]]");
  }
  require_sound_settings(plants, arguments);
  const Backend backend =
      lower_case(arguments.backend) == "auto" ? Backend::cpu : choose_backend_for_tasks(arguments);

  Batch batch(kind, arguments, std::move(plants));
  note(arguments,
       fmt::format("Baking {} of the {} plants in {}", batch.due(), batch.rows().size(), arguments.input));
  catch_interruptions();
  batch.run(backend);
  report_trouble(batch.rows());
  write_whole(summary, batch.as_csv());

  const auto done = batch.count("done");
  const auto kept = batch.count("kept");
  if (arguments.json) {
    print_json({{"output", arguments.output},
                {"summary", summary.path.string()},
                {"kind", kind.name},
                {"done", done},
                {"kept", kept},
                {"failed", batch.count("failed")},
                {"interrupted", batch.count("interrupted")},
                {"plants", batch.rows()},
                {"warnings", warnings},
                {"wall_seconds", watch.seconds()}});
  } else if (!arguments.quiet) {
    print_plants(batch.rows());
    fmt::print("\nBaked {} of {} as {}, in {:.1f} s. {} lists them.\n", done, batch.rows().size(), kind.name,
               watch.seconds(), summary.path.string());
    if (kept > 0) fmt::print("What was baked before is kept as it was. --force bakes it again.\n");
  }
  if (batch.count("interrupted") > 0)
    throw RunError(
        "it was interrupted. The same command, without --force, bakes those that are not there yet");
  return batch.count("failed") == 0 ? Exit::done : Exit::failed;
}

}  // namespace bough::app
