#include "app/common/common.h"
#include "app/viewer/actions.h"

namespace bough::app {
namespace {

Option input_option(bool is_required) {
  return {"INPUT", &Arguments::input,
          "An experiment or a tree file to simulate, or a recording or a bake's folder to play", is_required};
}

}  // namespace

Command view_command() {
  return {"view",
          "Open a window, to watch a plant or a recording, and to correct, fit and bake",
          {input_option(false),
           {"--time", &Arguments::time, "Open paused at this time, in seconds"},
           {"--size", &Arguments::size, "The window's, in pixels, such as 1280x800"},
           set_option(),
           backend_option(),
           threads_option(),
           quiet_option()},
          view,
          {"bough view", "bough view experiment.toml", "bough view run.h5 --time 20"}};
}

Command render_command() {
  return {
      "render",
      "Draw a picture or a video, with no display",
      {input_option(true),
       {"-o,--output", &Arguments::output, "The PNG, MP4 or GIF to write", true},
       {"--time", &Arguments::time, "Of a picture (5 s by default), or of a video's start (0 s)"},
       {"--duration", &Arguments::duration, "Of a video, in seconds. By default it runs to the end"},
       {"--size", &Arguments::size,
        "In pixels: by default 1920x1080 for PNG, 1280x720 for MP4, 800x450 for GIF"},
       force_option(),
       set_option(),
       backend_option(),
       threads_option(),
       json_option(),
       quiet_option()},
      render_to_file,
      {"bough render run.h5 -o run.png --time 20", "bough render experiment.toml -o sway.mp4 --duration 10"}};
}

}  // namespace bough::app
