#include <fmt/core.h>

#include "app/viewer/actions.h"
#include "app/viewer/playing.h"
#include "bake/files/bake_folder.h"
#include "core/cpu.h"
#include "core/error.h"
#include "render/window/viewer.h"
#include "sim/config/experiment_file.h"
#include "sim/record/recording.h"

namespace bough::app {
namespace {

bool is_bare_tree(const std::filesystem::path& file) {
  return !is_bake(file) && !Recording::looks_like_one(file) && !is_experiment_file(file);
}

}  // namespace

Exit view(const Arguments& arguments) {
  constexpr double least_rate = 60;  // frames a second
  const std::optional<render::Size> size = given_size(arguments);
  require_known_backend(arguments);
  // The solver's threads wait for each other, so one that shared a core with the window would hold all up.
  if (arguments.threads == 0) cpu::set_thread_count(max(cpu::thread_count() - 1, 1));

  // --set is for the first file that opens.
  std::vector<std::string> settings =
      arguments.input.empty() ? arguments.settings : std::vector<std::string>();
  const render::Host host{
      [&](const std::filesystem::path& file) {
        Arguments own = arguments;
        own.input = file.string();
        own.settings = settings;
        // It then moves as its bake would, and waits for no solver after each change.
        if (is_bare_tree(file))
          own.settings.insert(
              own.settings.begin(),
              {"fluid.coupling=off", fmt::format("tree.least_sway={}", least_sway_of_a_bake)});
        render::Opened opened = open_input(own, least_rate);
        settings.clear();
        return opened;
      },
      [&](Experiment experiment) { return open_experiment(arguments, std::move(experiment), least_rate); },
      [&](const Experiment& experiment, std::string_view kind, const std::filesystem::path& output) {
        return start_job(arguments, experiment, kind, output);
      }};
  render::Opened first;
  if (!arguments.input.empty()) {
    first = open_input(arguments, least_rate);
    require_time_within(arguments, first.playback->source().end_time());
  } else if (arguments.time) {
    throw InputError("--time needs a file to open. Name one, or leave it out");
  }
  render::Window window(size);
  if (first.playback) note(arguments, "Press H in the window for help.");
  render::run_viewer(window, host, std::move(first), arguments.time);
  return Exit::done;
}

}  // namespace bough::app
