#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/common/command.h"
#include "app/common/common.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/fit/fit.h"
#include "sim/record/output.h"
#include "sim/record/volume_record.h"
#include "sim/run/export.h"
#include "sim/run/replay.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

std::string ending_of(const fs::path& file) { return lower_case(file.extension().string()); }

bool is_table(const fs::path& file) { return ending_of(file) == ".csv" || ending_of(file) == ".txt"; }

Exit export_trees(const Arguments& arguments) {
  if (!is_table(arguments.output)) {
    throw InputError(
        arguments.output +
        ": a tree is exported as a table, so the name must end in .csv. For ParaView, export a recording");
  }
  if (arguments.count > 0 || arguments.top) throw InputError("--every and --top are only for a recording");
  Output output = checked_output(arguments);
  const Scene scene = load_trees(arguments, output.inputs);
  if (scene.stands.empty()) throw InputError(arguments.input + ": it has no [[tree]] to export");
  warn_about(scene);
  write_whole(output, tree_table(scene.experiment.trees, scene.stands, scene.origins));

  std::size_t cylinders = 0;
  for (const TreeOrigin& origin : scene.origins) cylinders += origin.cylinders.size();
  if (arguments.json) {
    print_json({{"output", arguments.output}, {"trees", scene.stands.size()}, {"cylinders", cylinders}});
  } else {
    fmt::print("Wrote {} cylinders{} to {}\n", cylinders,
               scene.stands.size() > 1 ? fmt::format(" of {} trees", scene.stands.size()) : "",
               arguments.output);
  }
  return Exit::done;
}

void export_trajectories(const Arguments& arguments, const Output& output, const Recording& recording,
                         const Scene& scene) {
  if (scene.segments() == 0) throw InputError(arguments.input + ": it has no trees, and so no trajectories");
  std::size_t rows = 0;
  write_whole(output, [&](const fs::path& file) {
    ProgressBar bar(!arguments.quiet);
    rows = write_trajectories(file, recording, max(arguments.count, 1), arguments.top,
                              [&](double done) { bar.show(done); });
  });
  if (arguments.json) return print_json({{"output", arguments.output}, {"rows", rows}});
  fmt::print("Wrote {} rows to {}\n", rows, arguments.output);
  constexpr std::size_t spreadsheet_rows = 1 << 20;
  if (rows >= spreadsheet_rows)
    note(arguments, "That is more than a spreadsheet opens. --top and --every give fewer");
}

// VTKHDF holds one kind of data and one list of times, so trees and wind need a file each.
void export_for_paraview(const Arguments& arguments, const Output& output, const Recording& recording,
                         const Scene& scene) {
  if (arguments.top) throw InputError("--top is only for a CSV");
  const bool has_wind = !VolumeReader(recording.file()).times().empty();
  const auto posed = [&](const StandGroup& stand) { return is_in_vtk(recording, stand); };
  const std::vector<StandGroup> stands = recording.stands();
  const bool has_trees = std::ranges::any_of(stands, posed);
  if (!has_wind && !has_trees) {
    throw InputError(
        fmt::format("{}: it holds no poses or volumes to export. Run it with record.{}poses = true or "
                    "record.volume_rate = 5",
                    arguments.input, stands.empty() || !stands.back().is_scattered ? "" : "stand_"));
  }
  fs::path wind = arguments.output;
  if (has_trees) wind.replace_filename(wind.stem().string() + "_wind" + wind.extension().string());
  if (has_wind) require_writable({wind, output.replace, output.inputs});
  if (!has_wind)
    note(arguments, "It holds no volumes of the wind. For those, run it with record.volume_rate = 5");
  if (!stands.empty() && !stands.front().is_scattered && !posed(stands.front()))
    warn("the trees are left out, since it was run with record.poses = false");
  if (!stands.empty() && stands.back().is_scattered && !posed(stands.back()))
    warn("the stands are left out, since it was run without record.stand_poses = true");

  const std::size_t stride = max(arguments.count, 1);
  std::size_t frames = 0;
  std::size_t volumes = 0;
  const auto write_wind = [&] {
    if (!has_wind) return;
    write_whole({wind, output.replace, output.inputs}, [&](const fs::path& file) {
      ProgressBar bar(!arguments.quiet);
      volumes = write_vtk_wind(file, recording, stride, [&](double done) { bar.show(done); });
    });
  };
  // The trees' file appears only once the wind's has.
  const auto write_both = [&](const fs::path& file) {
    ProgressBar bar(!arguments.quiet);
    frames = write_vtk_trees(file, recording, scene.stands, stride, [&](double done) { bar.show(done); });
    write_wind();
  };
  has_trees ? write_whole(output, write_both) : write_wind();

  if (arguments.json) {
    return print_json({{"output", arguments.output},
                       {"frames", frames},
                       {"wind", has_wind ? Json(wind.string()) : Json()},
                       {"volumes", volumes}});
  }
  if (has_trees) fmt::print("Wrote {} frames of the trees to {}\n", frames, arguments.output);
  if (has_wind) fmt::print("Wrote {} volumes of the wind to {}\n", volumes, wind.string());
}

Exit export_recording(const Arguments& arguments) {
  if (!arguments.settings.empty()) throw InputError(arguments.input + ": --set cannot change a recording");
  const std::string ending = ending_of(arguments.output);
  if (!is_table(arguments.output) && ending != ".vtkhdf" && ending != ".hdf")
    throw InputError(arguments.output +
                     ": the name must end in .vtkhdf for ParaView, or in .csv for trajectories");
  Output output = checked_output(arguments);
  const Recording recording(arguments.input);
  if (recording.frames() == 0)
    throw InputError(arguments.input + ": it has no frames. " + recording.why_incomplete());
  if (!recording.complete()) warn(fmt::format("{}: {}", arguments.input, recording.why_incomplete()));
  const Scene scene = recorded_scene(recording);
  output.inputs.add(scene);
  (is_table(arguments.output) ? export_trajectories : export_for_paraview)(arguments, output, recording,
                                                                           scene);
  return Exit::done;
}

Exit export_any(const Arguments& arguments) {
  const bool is_recording = Recording::looks_like_one(arguments.input) && !is_fit_file(arguments.input);
  return is_recording ? export_recording(arguments) : export_trees(arguments);
}

}  // namespace

Command export_command() {
  return {"export",
          "Write a recording for ParaView or as CSV, or repaired trees as Bough's own table",
          {{"INPUT", &Arguments::input, "A recording, a tree file or an experiment file", true},
           {"-o,--output", &Arguments::output, "A .csv; or of a recording, a .vtkhdf", true},
           {"--every", &Arguments::count, "Of a recording: take only every Nth frame and volume"},
           {"--top", &Arguments::top, "Of a recording as CSV: take only each tree's highest tip"},
           force_option(),
           set_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          export_any,
          {"bough export run.h5 -o run.vtkhdf", "bough export run.h5 -o top.csv --top"}};
}

}  // namespace bough::app
