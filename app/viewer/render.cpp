#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/common/command.h"
#include "app/viewer/actions.h"
#include "app/viewer/playing.h"
#include "bake/files/bake_folder.h"
#include "core/error.h"
#include "core/text.h"
#include "render/film.h"
#include "sim/record/output.h"

namespace bough::app {
namespace {

using render::FilmFormat;

FilmFormat format_of(const std::filesystem::path& output) {
  const std::string ending = lower_case(output.extension().string());
  if (ending == ".png") return FilmFormat::png;
  if (ending == ".mp4") return FilmFormat::mp4;
  if (ending == ".gif") return FilmFormat::gif;
  throw InputError(output.string() + ": the name must end in .png, .mp4 or .gif");
}

// All that can be refused before anything is loaded.
render::Film film_of(const Arguments& arguments) {
  const FilmFormat format = format_of(arguments.output);
  const render::Size usual = format == FilmFormat::png   ? render::Size{1920, 1080}
                             : format == FilmFormat::mp4 ? render::Size{1280, 720}
                                                         : render::Size{800, 450};
  const render::Size size = given_size(arguments).value_or(usual);
  if (format == FilmFormat::mp4 && (size.width % 2 != 0 || size.height % 2 != 0))
    throw InputError(
        fmt::format("--size cannot be {}: the sides of an MP4 must be even", in_quotes(arguments.size)));
  if (arguments.duration && format == FilmFormat::png)
    throw InputError("--duration is for an MP4 or a GIF. For a PNG, --time picks the moment");
  if (arguments.duration && !(*arguments.duration > 0))
    throw InputError(
        fmt::format("--duration cannot be {:g}. Give a time above zero, in seconds", *arguments.duration));
  if (format != FilmFormat::png) render::VideoWriter::require_ffmpeg();
  return {format, size};
}

void set_times(const Arguments& arguments, const render::Playback& playback, render::Film& film) {
  const Timing& timing = playback.source().scene()->timing;
  const double end =
      playback.live() == nullptr ? playback.source().end_time() : timing.time_at(timing.last_step);
  require_time_within(arguments, end);
  // By then the plots and the trails have a past.
  film.start = arguments.time.value_or(film.format == FilmFormat::png ? min(end, 5.0) : 0);
  if (film.format == FilmFormat::png) return;
  film.duration = arguments.duration.value_or(end - film.start);
  if (film.start + film.duration <= end + playback.source().frame_interval()) return;
  throw InputError(fmt::format("--duration cannot be {:g}: from {:g} s, {} has only {:g} s left",
                               film.duration, film.start, arguments.input, end - film.start));
}

}  // namespace

Exit render_to_file(const Arguments& arguments) {
  render::Film film = film_of(arguments);
  Output output = checked_output(arguments);
  const std::unique_ptr<render::Playback> playback = open_input(arguments).playback;
  output.inputs.add(*playback->source().scene());
  output.inputs.add(playback->source().experiment());
  if (is_bake(arguments.input)) add_bake(folder_of_bake(arguments.input), output.inputs);
  set_times(arguments, *playback, film);
  const gl::HeadlessContext context;
  note(arguments, "Drawing with " + gl::renderer_name());

  render::FilmReport report;
  write_whole(output, [&](const std::filesystem::path& file) {
    ProgressBar bar(!arguments.quiet);
    report = render::shoot(context, *playback, film, file, [&](double done) { bar.show(done); });
  });
  for (const std::string& warning : report.warnings) warn(warning);
  if (arguments.json) {
    print_json({{"output", arguments.output},
                {"width", film.size.width},
                {"height", film.size.height},
                {"time", report.start},
                {"frames", report.frames},
                {"rate", film.format == FilmFormat::png ? Json() : Json(report.rate)},
                {"model", playback->frame()->model_name()},
                {"renderer", gl::renderer_name()}});
  } else if (!arguments.quiet) {
    fmt::print("Wrote {}: {} x {} pixels, {} {:g} s.\n", arguments.output, film.size.width, film.size.height,
               film.format == FilmFormat::png ? "at" : fmt::format("{} frames from", report.frames),
               report.start);
  }
  return Exit::done;
}

}  // namespace bough::app
