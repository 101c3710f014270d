#include "app/viewer/actions.h"
#include "app/viewer/playing.h"
#include "core/cpu.h"
#include "render/window/viewer.h"

namespace bough::app {

Exit view(const Arguments& arguments) {
  const std::optional<render::Size> size = given_size(arguments);
  // The solver's threads wait for each other, so one that shared a core with the window would hold all up.
  if (arguments.threads == 0) cpu::set_thread_count(max(cpu::thread_count() - 1, 1));
  std::unique_ptr<render::Playback> playback = load_playback(arguments, 60);
  require_time_within(arguments, playback->source().end_time());
  render::Window window(size);
  note(arguments, "Press H in the window for help.");
  render::run_viewer(window, std::move(playback), arguments.time);
  return Exit::done;
}

}  // namespace bough::app
