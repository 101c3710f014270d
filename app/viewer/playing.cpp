#include "app/viewer/playing.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "app/common/workers.h"
#include "bake/files/bake_folder.h"
#include "core/error.h"
#include "core/temporary_folder.h"
#include "core/text.h"
#include "render/play/recorded_source.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"

namespace bough::app {

namespace {

std::unique_ptr<render::Source> recorded_source(const Arguments& arguments) {
  auto source = std::make_unique<render::RecordedSource>(arguments.input, arguments.settings);
  for (const std::string& warning : source->scene()->warnings) warn(warning);
  if (source->air()) return source;
  const std::string why =
      arguments.input + " holds no volumes of the wind, so none is drawn. Run it with record.volume_rate = 5";
  source->experiment().view.slice == SliceOf::none ? note(arguments, why) : warn(why);
  return source;
}

std::unique_ptr<render::Source> live_source(const Arguments& arguments, const Experiment& experiment,
                                            double least_rate) {
  Scene scene = make_scene(experiment);
  const Backend backend = choose_backend(arguments);
  warn_about(scene);
  note(arguments, fmt::format("{} segments in {}", scene.segments(), describe_air(scene.air)));
  return std::make_unique<render::LiveSource>(std::move(scene), experiment.fluid, backend, least_rate);
}

// It needs only its folder. The physics beside it needs the files that it was baked from.
std::unique_ptr<render::Playback> bake_playback(Arguments arguments, double least_rate) {
  const std::filesystem::path folder = folder_of_bake(arguments.input);
  auto asset = std::make_shared<const Asset>(read_bake(folder));
  arguments.input = (folder / experiment_file_name).string();
  Experiment experiment = load_experiment(arguments);
  experiment.compare = {};
  std::unique_ptr<render::Source> source;
  try {
    source = live_source(arguments, experiment, least_rate);
  } catch (const InputError& error) {
    warn(fmt::format("the bake plays with no physics beside it. {}", error.what()));
    Experiment alone{.source = experiment.source,
                     .wind = {experiment.wind.settings, experiment.wind.heading_deg},
                     .fluid = {Coupling::off},
                     .view = experiment.view};
    source = live_source(arguments, alone, least_rate);
  }
  auto playback = std::make_unique<render::Playback>(std::move(source));
  playback->show_bake(std::move(asset));
  return playback;
}

}  // namespace

render::Opened open_input(const Arguments& arguments, double least_rate) {
  if (is_bake(arguments.input)) return {bake_playback(arguments, least_rate)};
  if (std::error_code ignored; std::filesystem::is_directory(arguments.input, ignored))
    throw InputError(fmt::format("{}: this folder has no {}, so it is no bake. Open one of its files",
                                 arguments.input, manifest_name));
  if (Recording::looks_like_one(arguments.input))
    return {std::make_unique<render::Playback>(recorded_source(arguments))};
  return open_experiment(arguments, load_experiment(arguments), least_rate);
}

render::Opened open_experiment(const Arguments& arguments, Experiment experiment, double least_rate) {
  auto playback = std::make_unique<render::Playback>(live_source(arguments, experiment, least_rate));
  return {std::move(playback), std::move(experiment)};
}

std::optional<render::Size> given_size(const Arguments& arguments) {
  if (arguments.size.empty()) return std::nullopt;
  constexpr int least = 64;
  constexpr int most = 8192;
  const std::string text = lower_case(arguments.size);
  const auto side = [](std::string_view digits) {
    int pixels = 0;
    digits = trimmed(digits);
    return std::from_chars(digits.begin(), digits.end(), pixels).ptr == digits.end() ? pixels : 0;
  };
  const std::size_t times = text.find('x');
  const render::Size size{side(text.substr(0, times)),
                          times == std::string::npos ? 0 : side(text.substr(times + 1))};
  if (min(size.width, size.height) >= least && max(size.width, size.height) <= most) return size;
  throw InputError(fmt::format("--size cannot be {}. Write it as 1920x1080, with sides from {} to {} pixels",
                               in_quotes(arguments.size), least, most));
}

void require_time_within(const Arguments& arguments, double end) {
  if (!arguments.time || (*arguments.time >= 0 && *arguments.time <= end + 1e-6)) return;
  throw InputError(
      fmt::format("--time cannot be {:g}: {} runs from 0 to {:g} s", *arguments.time, arguments.input, end));
}

namespace {

namespace fs = std::filesystem;

// An experiment in a file for as long as this lives. That has its source's name, from which a bake takes its
// own.
class PassingExperiment {
 public:
  explicit PassingExperiment(const Experiment& experiment)
      : source_(experiment.source), file_(folder_.path() / (source_.stem().string() + ".toml")) {
    write_bytes(file_, unsettled_experiment_as_toml(experiment));
  }

  const fs::path& file() const { return file_; }
  // The file means nothing to the user.
  std::string with_source_named(std::string message) const {
    if (message.starts_with(file_.string())) message.replace(0, file_.string().size(), source_.string());
    return message;
  }

 private:
  TemporaryFolder folder_;
  fs::path source_, file_;
};

class ChildJob final : public render::Job {
 public:
  // The experiment's file follows the words.
  ChildJob(const Experiment& experiment, std::vector<std::string> words)
      : experiment_(experiment),
        process_(ending_in(std::move(words), experiment_.file()), errors_.descriptor()) {}
  ~ChildJob() override {
    if (!status_.has_ended) process_.stop();
  }

  const Status& poll() override {
    if (status_.has_ended) return status_;
    const std::optional<Ending> ending = process_.listen();
    const Remarks remarks(errors_.text());
    status_ = {remarks.notes.empty() ? "Reading the plant" : remarks.notes.back(), process_.fraction_done(),
               ending.has_value(), "", remarks.warnings};
    if (ending && !ending->is_success())
      status_.error = experiment_.with_source_named(cause_of_failure(*ending, remarks));
    return status_;
  }

 private:
  static std::vector<std::string> ending_in(std::vector<std::string> words, std::string last) {
    words.push_back(std::move(last));
    return words;
  }

  PassingExperiment experiment_;
  Transcript errors_;
  TickingProcess process_;
  Status status_;
};

}  // namespace

std::unique_ptr<render::Job> start_job(const Arguments& arguments, const Experiment& experiment,
                                       std::string_view kind, const fs::path& output) {
  std::vector<std::string> words{own_program().string(), kind.empty() ? "fit-task" : "bake-task",
                                 "--output=" + output.string(), "--backend=" + arguments.backend};
  if (arguments.threads > 0) words.push_back(fmt::format("--threads={}", arguments.threads));
  // A bake runs no solver unless it is asked to, and a file would not show that it was not.
  if (!kind.empty() && !experiment.fluid.coupling_is_given && experiment.compare.fit.empty())
    words.emplace_back("--set=fluid.coupling=off");
  if (!kind.empty()) words.emplace_back(kind);
  return std::make_unique<ChildJob>(experiment, std::move(words));
}

}  // namespace bough::app
