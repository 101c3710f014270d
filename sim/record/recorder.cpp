#include "sim/record/recorder.h"

#include <fmt/core.h>

#include "sim/record/layout.h"

namespace bough {
namespace {

// As many as keep the frames that wait in memory to a few tens of MB.
std::size_t frames_per_chunk(const Scene& scene) {
  constexpr std::size_t segment_frames = 1 << 20;
  std::size_t frames = longest_chunk;
  while (frames > 1 && frames * scene.segments() > segment_frames) frames /= 2;
  return frames;
}

}  // namespace

Recorder::Recorder(hdf5::File file, Simulation& simulation, Backend backend)
    : simulation_(simulation),
      scene_(simulation.scene()),
      file_(std::move(file)),
      chunk_frames_(frames_per_chunk(scene_)),
      series_(file_, chunk_frames_),
      time_(series_.add<double>("time", {}, "s")),
      probe_wind_(
          series_.add<Vec3f>("wind/probes/velocity", {scene_.experiment.record.probes.size()}, "m/s")),
      winds_(scene_.experiment.record.probes.size()) {
  file_.set_integer(".", "format_version", recording_format);
  file_.set_text(".", "backend", std::string(name_of(backend)));
  file_.set_flag(".", "complete", false);
  file_.write("wind/probes/position", scene_.experiment.record.probes, "m");
  for (std::size_t n = 0; n < scene_.trees.size(); ++n) {
    trees_.emplace_back(file_, series_, scene_, n);
    loads_.emplace_back(file_, series_, scene_, simulation.tree(n));
  }
  file_.flush();
}

double Recorder::time_of(std::size_t frame) const {
  return static_cast<double>(frame) / scene_.experiment.record.rate;
}

void Recorder::capture() {
  if (simulation_.step() < 0) return;
  for (LoadRecorder& loads : loads_) loads.watch();
  if (simulation_.step() % scene_.timing.steps_per_frame != 0) return;
  for (std::size_t n = 0; n < trees_.size(); ++n) trees_[n].capture(simulation_.tree(n), simulation_.time());
  for (LoadRecorder& loads : loads_) loads.capture();
  ++captured_;
}

void Recorder::commit() {
  for (std::size_t frame = frames(); frame < captured_; ++frame) {
    simulation_.read_probes(time_of(frame), winds_);
    probe_wind_.append<Vec3f>(winds_);
    time_.append_one(time_of(frame));
  }
  series_.commit(captured_);
}

void Recorder::finish(const std::string& stopped_by) {
  series_.finish();
  for (std::size_t n = 0; n < trees_.size(); ++n) record_models(scene_.trees[n], trees_[n].static_bend());
  for (const LoadRecorder& loads : loads_) loads.finish(file_);
  if (!stopped_by.empty()) file_.set_text(".", "stopped_by", stopped_by);
  file_.set_flag(".", "complete", stopped_by.empty());
  file_.flush();
}

// The models read their wind back from the file, so that they can be played again later with the same result.
void Recorder::record_models(const Tree& tree, const StaticBend& bend) {
  std::vector<Vec3f> starts;
  std::vector<Vec3f> ends;
  for (const auto& [start, end] : bend.pose) {
    starts.push_back(start);
    ends.push_back(end);
  }
  file_.write(tree_path(tree.name) + "/mean_pose/start", starts, "m");
  file_.write(tree_path(tree.name) + "/mean_pose/end", ends, "m");

  TimeSeries series(file_, chunk_frames_);
  std::vector<std::pair<std::unique_ptr<MotionModel>, TimeSeries::Dataset*>> players;
  for (const std::string& name : scene_.experiment.compare.models) {
    if (name == reference_model) continue;
    const std::string path = model_path(tree.name, name);
    players.emplace_back(make_model(name, tree, bend),
                         &series.add<Vec3f>(path + "/displacement", {bend.tips.size()}, "m"));
    file_.set_flag(path, "fitted", false);
    for (const auto& [parameter, units, values] : players.back().first->parameters()) {
      file_.write(fmt::format("{}/{}", path, parameter), values, std::string(units));
    }
  }

  const std::size_t branches = bend.branch_wind.size();
  for (std::size_t first = 0; first < frames() && !players.empty(); first += chunk_frames_) {
    const std::size_t count = std::min(chunk_frames_, frames() - first);
    const auto winds = file_.read<Vec3f>(tree_path(tree.name) + "/branches/wind", first, count, {branches});
    for (const auto& [model, displacement] : players) {
      for (std::size_t n = 0; n < count; ++n) {
        model->advance({time_of(first + n), std::span(winds).subspan(n * branches, branches)});
        for (const int tip : bend.tips) displacement->append_one(model->pose(tip).end);
      }
    }
    series.commit(first + count);
  }
  series.finish();
}

}  // namespace bough
