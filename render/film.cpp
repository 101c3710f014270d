#include "render/film.h"

#include "render/draw/renderer.h"
#include "render/video.h"
#include "sim/record/output.h"

namespace bough::render {
namespace {

// A GIF counts its delays in hundredths of a second, and browsers slow down the shortest.
int frames_to_a_picture(FilmFormat format, double frame_interval) {
  const double most_rate = format == FilmFormat::gif ? 20 : 60;
  return static_cast<int>(std::ceil(1 / (most_rate * frame_interval) - 1e-6));
}

}  // namespace

FilmReport shoot(const gl::HeadlessContext& /*context*/, Playback& playback, const Film& film,
                 const std::filesystem::path& file, const std::function<void(double)>& watcher) {
  const bool is_still = film.format == FilmFormat::png;
  const double lead_in = is_still ? 1 : 0.1;  // of the work
  playback.go_to(film.start, [&](double done) { watcher(lead_in * done); });

  Renderer renderer(Quality::high);
  const ViewSection& view = playback.source().experiment().view;
  const auto picture = [&] {
    Image image = renderer.draw(*playback.frame(), view, film.size).read();
    gl::finish();
    return image;
  };
  FilmReport report{.frames = 1, .start = playback.time()};
  if (is_still) {
    write_bytes(file, as_png(picture()));
  } else {
    const double interval = playback.source().frame_interval();
    const int stride = frames_to_a_picture(film.format, interval);
    report.rate = 1 / (stride * interval);
    report.frames = max(1, static_cast<int>(std::lround(film.duration * report.rate)));
    VideoWriter video(file,
                      film.format == FilmFormat::gif ? VideoWriter::Format::gif : VideoWriter::Format::mp4,
                      film.size.width, film.size.height, report.rate);
    for (int n = 0; n < report.frames; ++n) {
      for (int step = 0; n > 0 && step < stride; ++step) playback.next();
      video.add(picture());
      watcher(std::lerp(lead_in, 1, (n + 1.0) / report.frames));
    }
    video.finish();
  }
  report.warnings = renderer.take_warnings();
  return report;
}

}  // namespace bough::render
