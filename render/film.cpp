#include "render/film.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/error.h"
#include "render/draw/renderer.h"
#include "sim/record/output.h"

namespace bough::render {
namespace {

Process start_ffmpeg(std::vector<std::string> words, int input) {
  words.insert(words.begin(), "ffmpeg");
  try {
    return {std::move(words), {.input = input}};
  } catch (const std::system_error& error) {
    throw RunError(
        fmt::format("MP4 and GIF need ffmpeg, which could not be started ({}). Install it, or write a PNG",
                    error.code().message()));
  }
}

// clang-format off
std::vector<std::string> encoding(VideoWriter::Format format) {
  if (format == VideoWriter::Format::gif)
    return {"-vf", "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle", "-f", "gif"};
  // Players want even sides, and take untagged video of this size for BT.709.
  return {"-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:flags=accurate_rnd", "-colorspace", "bt709",
          "-pix_fmt", "yuv420p", "-crf", "18", "-movflags", "+faststart", "-f", "mp4"};
}
// clang-format on

// A GIF counts its delays in hundredths of a second, and browsers slow down the shortest.
int frames_to_a_picture(FilmFormat format, double frame_interval) {
  const double most_rate = format == FilmFormat::gif ? 20 : 60;
  return static_cast<int>(std::ceil(1 / (most_rate * frame_interval) - 1e-6));
}

}  // namespace

void VideoWriter::require_ffmpeg() {
  if (!start_ffmpeg({"-version"}, Streams::nowhere).wait().is_success())
    throw RunError("MP4 and GIF need ffmpeg, but `ffmpeg -version` fails. Install it again, or write a PNG");
}

VideoWriter::VideoWriter(const std::filesystem::path& file, Format format, int width, int height,
                         double rate) {
  // clang-format off
  std::vector<std::string> words{
    "-loglevel", "error", "-y", "-f", "rawvideo", "-pixel_format", "rgb0",
    "-video_size", fmt::format("{}x{}", width, height), "-framerate", fmt::format("{:.9g}", rate), "-i", "-"};
  // clang-format on
  for (std::string& word : encoding(format)) words.push_back(std::move(word));
  // Without the prefix, a name could be taken for an option or a protocol.
  words.push_back("file:" + file.string());

  // Unlike a pipe, a socket can be written without a SIGPIPE if ffmpeg has died.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw RunError(fmt::format("ffmpeg could not be given its frames: {}", std::strerror(errno)));
  socket_ = Descriptor(ends[0]);
  process_.emplace(start_ffmpeg(std::move(words), Descriptor(ends[1]).number()));
}

void VideoWriter::add(const Image& frame) {
  for (std::span<const std::byte> left = std::as_bytes(std::span(frame.pixels)); !left.empty();) {
    const ssize_t sent = send(socket_.number(), left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) {
      finish();
      throw RunError("ffmpeg stopped before the last frame");
    }
    if (sent > 0) left = left.subspan(sent);
  }
}

void VideoWriter::finish() {
  socket_ = Descriptor();
  if (process_ && !process_->wait().is_success())
    throw RunError("ffmpeg could not write the video; its own message is above");
}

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
