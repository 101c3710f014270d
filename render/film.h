#pragma once

#include <filesystem>
#include <optional>

#include "bake/files/texture_file.h"
#include "core/process.h"
#include "render/draw/camera.h"
#include "render/gl/context.h"
#include "render/play/playback.h"

namespace bough::render {

// Pipes frames to ffmpeg. Every failure is a RunError.
class VideoWriter {
 public:
  enum class Format : std::uint8_t { mp4, gif };

  // `rate` is in frames a second.
  VideoWriter(const std::filesystem::path& file, Format format, int width, int height, double rate);

  // So that a user learns of it before any work is done.
  static void require_ffmpeg();

  void add(const Image& frame);
  void finish();

 private:
  Descriptor socket_;
  std::optional<Process> process_;
};

enum class FilmFormat : std::uint8_t { png, mp4, gif };

// What to make of a playback, with no display.
struct Film {
  FilmFormat format = FilmFormat::png;
  Size size;
  double start = 0, duration = 0;  // s; a still has no duration
};

struct FilmReport {
  int frames = 0;
  double rate = 0;   // of those, a second
  double start = 0;  // s, of the first
  std::vector<std::string> warnings;
};

// `watcher` is told the part that is done.
FilmReport shoot(const gl::HeadlessContext& context, Playback& playback, const Film& film,
                 const std::filesystem::path& file, const std::function<void(double)>& watcher);

}  // namespace bough::render
