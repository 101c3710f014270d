#include "sim/run/run.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/timers.h"
#include "sim/fit/fit.h"
#include "sim/record/checkpoint.h"
#include "sim/record/layout.h"
#include "sim/record/output.h"
#include "sim/record/output_claim.h"
#include "sim/record/recorder.h"
#include "sim/run/model_record.h"
#include "sim/step/simulation.h"
#include "sim/version.h"

namespace bough {
namespace {

namespace fs = std::filesystem;
using Earlier = RunOptions::Earlier;

// The recording starts as a draft, and takes the output's name once it has all the frames of any that it
// resumes. So at every moment the output is the best that there has been.
class Run {
 public:
  Run(const Scene& scene, Backend backend, const fs::path& output, const OutputClaim& claim,
      const Checkpoint& checkpoint, const RunOptions& options)
      : scene_(scene),
        timing_(scene.timing),
        output_(output),
        draft_(claim.draft()),
        checkpoint_(checkpoint),
        options_(options),
        simulation_(lead(options.ranks, Order::start,
                         [&] { return recorded_simulation(scene, backend, options.ranks); })),
        recorder_(with_origin(hdf5::File::create_shareable(draft_), scene.experiment, scene.inputs), scene,
                  *simulation_, backend),
        record_seconds_(recorder_age_.seconds()) {}

  // Throws an InputError if the checkpoint cannot be used, which may leave this object half restored.
  void restore(const Recording& earlier) {
    checkpoint_.load([this](State& state) { save_and_load(state); });
    if (simulation_->step() > timing_.last_step) throw InputError("it is of a longer run");
    timed(record_seconds_, [&] { recorder_.copy_frames_of(earlier.file()); });
    is_restored_ = true;
  }

  std::string when() const {
    return simulation_->step() < 0 ? "in the spin-up" : fmt::format("at {:.2f} s", simulation_->time());
  }

  RunReport go(std::size_t earlier_frames) {
    earlier_frames_ = earlier_frames;
    try {
      return record();
    } catch (const RunError& error) {
      if (!is_published_) throw;
      throw RunError(
          fmt::format("{}. The frames in {} are safe: go on with --resume", error.what(), output_.string()));
    }
  }

 private:
  void save_and_load(State& state) {
    lead(options_.ranks, state.is_loading() ? Order::load : Order::save, [&] { state(*simulation_); });
    state(recorder_);
  }

  RunReport record() {
    const std::int64_t first_step = simulation_->step();
    const std::int64_t earlier_fluid_steps = simulation_->fluid_steps();
    RunReport report{.can_resume = options_.checkpoint_interval != 0};
    try {
      report.stopped_by = simulate();
    } catch (const Divergence& divergence) {
      report = {.stopped_by = fmt::format("the run diverged {}: {}", when(), divergence.what())};
    }
    if (report.stopped_by.empty()) publish();
    if (!is_published_) {
      throw RunError(fmt::format("{}, before it had caught up with {}, which is left as it was",
                                 report.stopped_by, output_.string()));
    }
    report.simulated_seconds = timing_.time_at(simulation_->step() - first_step);
    report.fluid_steps = simulation_->fluid_steps() - earlier_fluid_steps;
    report.costs = simulation_->costs();
    timed(record_seconds_, [&] {
      recorder_.finish(report.stopped_by, draft_, is_durable_, [&](hdf5::File& file) {
        simulation_.reset();  // the models take its room
        add_models(file);
      });
    });
    report.frames = recorder_.frames();
    report.costs.record = record_seconds_;
    return report;
  }

  void add_models(hdf5::File& file) const {
    const Fit* fit = scene_.fit.get();
    lead(options_.ranks, Order::play_models,
         [&] { record_models(scene_, options_.ranks, file, recorder_.chunk_frames()); });
    // Copies face every way, so one copy's parameters could not play them again.
    if (fit == nullptr || forest_among(scene_.stands).empty()) return;
    write_fit_into(file, "fit/", *fit);
    file.set_text("fit", "bough_version", fit->other_version.empty() ? version() : fit->other_version);
  }

  // Returns why it ended early, if it did.
  std::string simulate() {
    const Listener capture = [&](const Observed& observed) {
      timed(record_seconds_, [&] { recorder_.capture(observed); });
    };
    const auto catch_up = [&] {
      lead(options_.ranks, Order::flush, [&] { simulation_->flush(capture); });
      commit();
    };
    catch_up();
    while (simulation_->step() < timing_.last_step) {
      const bool would_go_on = options_.watcher(timing_.progress_at(simulation_->step()));
      const bool goes_on =
          lead(options_.ranks, Order::vote, [&] { return all_go_on(options_.ranks, would_go_on); });
      // The air's last step is cut short to end with the run, so a longer run must go on from before it.
      const bool is_last = simulation_->step() + simulation_->steps_ahead() >= timing_.last_step;
      const bool is_due = since_checkpoint_.seconds() >= checkpoint_interval();
      if (!goes_on || is_due || (is_last && options_.extendable)) {
        catch_up();
        if (const auto failure = save_checkpoint(is_due || !goes_on))
          return fmt::format("the run stopped {}, since {}", when(), *failure);
      }
      if (!goes_on) return "the run was interrupted " + when();
      lead(options_.ranks, Order::advance, [&] { simulation_->advance(timing_.last_step, capture); });
      commit();
    }
    catch_up();
    return "";
  }

  void commit() {
    timed(record_seconds_, [&] { recorder_.commit(); });
    if (recorder_.frames() >= earlier_frames_) publish();
  }

  void publish() {
    if (std::exchange(is_published_, true)) return;
    if (!is_restored_) checkpoint_.remove();
    timed(record_seconds_, [&] { recorder_.publish_as(output_, earlier_frames_ > 0); });
  }

  double checkpoint_interval() const {
    constexpr double usual = 10;  // s
    constexpr double greatest_share = 0.04;
    return options_.checkpoint_interval.value_or(max(usual, checkpoint_seconds_ / greatest_share));
  }

  // Returns the cause if it fails. A disk that has no room for it may yet have enough to close the recording.
  std::optional<std::string> save_checkpoint(bool durable) {
    if (options_.checkpoint_interval == 0 || !is_published_) return std::nullopt;
    const Stopwatch watch;
    try {
      checkpoint_.save([this](State& state) { save_and_load(state); }, draft_, durable);
    } catch (const RunError& error) {
      return error.what();
    }
    is_durable_ = is_durable_ || durable;
    checkpoint_seconds_ = watch.seconds();
    record_seconds_ += checkpoint_seconds_;
    since_checkpoint_ = {};
    return std::nullopt;
  }

  const Scene& scene_;
  const Timing& timing_;
  const fs::path &output_, &draft_;
  const Checkpoint& checkpoint_;
  const RunOptions& options_;
  std::unique_ptr<Simulation> simulation_;
  Stopwatch recorder_age_;
  Recorder recorder_;
  double record_seconds_, checkpoint_seconds_ = 0;
  Stopwatch since_checkpoint_;
  std::size_t earlier_frames_ = 0;
  bool is_restored_ = false, is_published_ = false;
  bool is_durable_ = false;  // it has been on the disk itself, and must stay so
};

Recording unchanged_recording(const fs::path& output, const Scene& scene, Backend backend) {
  constexpr std::size_t most_named = 6;
  Recording recording(output);
  std::vector<std::string> changes = changes_since(recording, scene, backend);
  if (changes.empty()) return recording;
  if (const std::size_t count = changes.size(); count > most_named) {
    changes.resize(most_named);
    changes.back() = fmt::format("and {} more", count - most_named + 1);
  }
  throw InputError(
      fmt::format("{}: it cannot be resumed, since the experiment has changed: {}. Undo that, or start again "
                  "with --force",
                  output.string(), fmt::join(changes, "; ")));
}

// Of the two, a replacement is the later wish. If neither can be resumed, its changes are the ones to name.
std::optional<Recording> recording_to_resume(const fs::path& output, const Scene& scene, Backend backend,
                                             Earlier wish) {
  if (wish == Earlier::refuse || wish == Earlier::replace) return std::nullopt;
  std::exception_ptr refusal;
  for (const fs::path& file : {replacement_of(output), output}) {
    if (!fs::exists(file)) continue;
    try {
      Recording recording = unchanged_recording(file, scene, backend);
      if (wish == Earlier::resume || !recording.complete()) return recording;
    } catch (const InputError&) {
      if (!refusal) refusal = std::current_exception();
    }
  }
  if (refusal && wish == Earlier::resume) std::rethrow_exception(refusal);
  return std::nullopt;
}

bool is_whole(const Recording& recording, const Scene& scene) {
  return recording.complete() && std::cmp_equal(recording.frames(), scene.timing.frames);
}

bool is_of_another_version(const fs::path& file) try {
  return Recording(file).attribute("bough_version") != version();
} catch (const InputError&) {
  return false;
}

RunReport record_at(const fs::path& file, const OutputClaim& claim, std::optional<Recording> earlier,
                    const Scene& scene, Backend backend, const RunOptions& options) {
  const Checkpoint checkpoint(file, run_identity(scene, backend));
  const std::size_t earlier_frames = earlier ? earlier->frames() : 0;
  if (earlier && is_whole(*earlier, scene))
    return {
        .frames = earlier_frames, .ranks = std::vector<RankReport>(options.ranks.count()), .recording = file};

  auto run = std::make_unique<Run>(scene, backend, file, claim, checkpoint, options);
  try {
    if (earlier && is_other_length_of_measured_wind(*earlier, scene))
      throw InputError("a measured wind's peak and running mean depend on the run's length");
    if (earlier) run->restore(*earlier);
    if (earlier) options.note(fmt::format("Resuming {}.", run->when()));
  } catch (const InputError& error) {
    options.warn(fmt::format("{} cannot be used: {}. So the run starts from the beginning{}",
                             checkpoint.path().string(), error.what(),
                             earlier_frames > 0 ? ", and keeps the recording until it has caught up" : ""));
    run.reset();
    claim.clear_draft();
    run = std::make_unique<Run>(scene, backend, file, claim, checkpoint, options);
  }
  earlier.reset();
  RunReport report = run->go(earlier_frames);
  report.ranks = lead(options.ranks, Order::report, [&] { return report_of_each(options.ranks); });
  if (report.stopped_by.empty() && !options.extendable) checkpoint.remove();
  report.recording = file;
  return report;
}

// The recording moves last, so that --resume finishes this if it is cut short.
void replace_output(const fs::path& output, const RunOptions& options, RunReport& report) {
  const fs::path checkpoint = checkpoint_of(output);
  wait_for_disk(report.recording);
  if (options.earlier == Earlier::resume && is_of_another_version(output)) {
    report.superseded = keep_as_superseded(output);
    if (fs::exists(checkpoint)) fs::rename(checkpoint, checkpoint_of(report.superseded));
    options.warn(fmt::format("the recording that another version of Bough made is kept as {}",
                             report.superseded.string()));
  }
  if (fs::exists(checkpoint_of(report.recording))) {
    fs::rename(checkpoint_of(report.recording), checkpoint);
  } else if (report.simulated_seconds > 0) {
    fs::remove(checkpoint);
  }
  fs::rename(report.recording, output);
  report.recording = output;
}

}  // namespace

fs::path replacement_of(const fs::path& output) { return past_link(output).string() + ".unfinished"; }

RunReport run_and_record(const Scene& scene, Backend backend, const fs::path& named,
                         const RunOptions& options) {
  const fs::path output = past_link(named);
  const fs::path replacement = replacement_of(output);
  require_memory(scene, backend, options.ranks);
  const Inputs inputs = Inputs::of(scene);
  for (const fs::path& file : {output, replacement}) {
    require_writable({file, options.earlier != Earlier::refuse, inputs});
    require_room_for_checkpoint(file);
  }
  if (fs::exists(replacement) && !hdf5::File::is_one(replacement))
    throw InputError(replacement.string() +
                     ": the run needs this name. Move the file, or choose another output");
  const OutputClaim claim(output);
  // Another run may have ended since that was checked.
  if (options.earlier == Earlier::refuse) refuse_if_there(output);

  std::optional<Recording> earlier = recording_to_resume(output, scene, backend, options.earlier);
  if (earlier && !is_whole(*earlier, scene) && earlier->path() == output && is_of_another_version(output)) {
    options.warn(output.string() + " is from another version of Bough. So the run starts from the beginning");
    earlier.reset();
  }
  if (earlier ? earlier->path() == output : !fs::exists(output) && !fs::exists(replacement))
    return record_at(output, claim, std::move(earlier), scene, backend, options);

  options.note(fmt::format("Recording to {}, which becomes {} once it is complete.", replacement.string(),
                           output.string()));
  RunReport report =
      record_at(replacement, OutputClaim(replacement), std::move(earlier), scene, backend, options);
  if (report.stopped_by.empty()) replace_output(output, options, report);
  return report;
}

}  // namespace bough
