#pragma once

#include "render/play/playback.h"
#include "render/window/window.h"

namespace bough::render {

// What the window needs of the program that shows it.

struct Opened {
  std::unique_ptr<Playback> playback;
  // As it was written. A recording and a bake have none, since they cannot be changed.
  std::optional<Experiment> experiment;
};

// A fit or a bake that goes on in the background. Destroying it cancels it, and then it has written all or
// nothing.
class Job {
 public:
  struct Status {
    std::string step;  // what it is doing, in a few words
    double done = 0;   // from 0 to 1
    bool has_ended = false;
    std::string error;  // empty unless it failed
    std::vector<std::string> warnings;
  };

  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  // It never waits.
  virtual const Status& poll() = 0;
};

// Each throws an error that is fit to show. The first two take a while, and are called from another thread.
struct Host {
  std::function<Opened(const std::filesystem::path&)> open;
  std::function<Opened(Experiment)> play;
  // A bake of that kind, or with no kind a fit. It replaces no output.
  std::function<std::unique_ptr<Job>(const Experiment&, std::string_view kind,
                                     const std::filesystem::path& output)>
      start;
};

// Until the window is closed. With no playback it invites a file. Given a `start` (s), it opens paused there.
void run_viewer(Window& window, const Host& host, Opened first, std::optional<double> start);

}  // namespace bough::render
