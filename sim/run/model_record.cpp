#include "sim/run/model_record.h"

#include <algorithm>

#include "core/cpu.h"
#include "sim/run/replay.h"
#include "sim/scene/steady_load.h"
#include "sim/step/observer.h"

namespace bough {
namespace {

// A frame's input, but for the winds of the copies.
struct FrameHeader {
  bool is_recorded;
  double time, dt;  // s
  Vec3f weather;    // m/s
};

// Frames wait in these, so that ranks and threads can share the copies a chunk at a time.
struct Chunk {
  std::vector<FrameHeader> frames;
  std::vector<Vec3f> winds;  // of every copy, frame by frame

  std::size_t recorded() const { return std::ranges::count(frames, true, &FrameHeader::is_recorded); }
};

// This rank's part in playing every model on one stand.
class StandModels {
 public:
  // All must outlive it. Only the first rank has the replay.
  StandModels(const Scene& scene, const Stand& stand, const Ranks& ranks, const Replay* replay)
      : ranks_(ranks),
        parts_(ranks.partition(std::array{Batches{stand.copies.size()}}).front()),
        copies_(stand.copies.size()),
        tracking_(tracking_for(stand, scene.experiment.record)),
        choices_(scene.experiment, scene.fit.get(), stand, tracking_.stations) {
    const StandBend bend = copies_ == 1 ? replay->bend() : own_bend(scene.experiment.wind, stand, replay);
    if (own().count == 0) return;
    for (const ModelKind* kind : models_named(scene.experiment.compare.models))
      players_.emplace_back(choices_, *kind, bend, false, own());
  }

  // The first rank's have the first copy's parameters.
  const std::vector<StandPlayer>& players() const { return players_; }

  // The first rank gives the chunk, and for each model the rows that get its tips' displacements. The others
  // call it until it returns false, which an empty chunk makes it do.
  bool play(Chunk& chunk, std::span<const std::span<Vec3f>> rows = {}) {
    ranks_.broadcast_list(chunk.frames);
    if (chunk.frames.empty()) return false;
    const std::size_t stations = tracking_.stations.size();
    const std::size_t tips = tracking_.tips.size();
    const std::vector<Vec3f> winds =
        ranks_.scatter<Vec3f>(parts_, chunk.frames.size() * stations, [&](const Portion& part) {
          std::vector<Vec3f> some;
          for (std::size_t frame = 0; frame < chunk.frames.size(); ++frame) {
            const auto row =
                Portion{frame * copies_ + part.first, part.count}.of(std::span(chunk.winds), stations);
            some.insert(some.end(), row.begin(), row.end());
          }
          return some;
        });
    const std::size_t recorded = chunk.recorded();
    ranks_.collect(own_ends(chunk, winds), parts_, rows.size() * recorded * tips,
                   [&](const Portion& part, std::span<const Vec3f> ends) {
                     for (std::size_t row = 0; row < rows.size() * recorded; ++row) {
                       std::ranges::copy(
                           Portion{row, 1}.of(ends, part.count * tips),
                           &rows[row / recorded][(row % recorded * copies_ + part.first) * tips]);
                     }
                   });
    return true;
  }

 private:
  const Portion& own() const { return parts_[ranks_.own()]; }

  StandBend own_bend(const WindSection& wind, const Stand& stand, const Replay* replay) const {
    Pose poses = ranks_.scatter<SegmentPose>(parts_, stand.tree.skeleton.size(),
                                             [&](const Portion& part) { return replay->mean_poses(part); });
    return {unsheltered_bend(wind, stand, tracking_.stations, tracking_.tips), std::move(poses)};
  }

  // Model by model, and then frame by frame.
  std::vector<Vec3f> own_ends(const Chunk& chunk, std::span<const Vec3f> winds) {
    if (players_.empty()) return {};
    const std::size_t row_size = own().count * tracking_.tips.size();
    const std::size_t recorded = chunk.recorded();
    const std::size_t parts = players_.front().parts();
    std::vector<Vec3f> ends(players_.size() * recorded * row_size);
    in_parallel(players_.size() * parts, [&](std::size_t job) {
      StandPlayer& player = players_[job / parts];
      Portion row{job / parts * recorded};
      for (std::size_t n = 0; n < chunk.frames.size(); ++n, row.first += row.count) {
        const auto& [is_recorded, time, dt, weather] = chunk.frames[n];
        row.count = is_recorded ? 1 : 0;
        if (!is_recorded && !player.has_state()) continue;
        player.play(job % parts,
                    {time, dt, Portion{n, 1}.of(winds, winds.size() / chunk.frames.size()), weather},
                    row.of(std::span(ends), row_size));
      }
    });
    return ends;
  }

  Ranks ranks_;
  Partition parts_;
  std::size_t copies_;
  Tracking tracking_;
  ModelChoices choices_;
  std::vector<StandPlayer> players_;
};

// The physics may be named among them, and is not one.
bool has_models(const Scene& scene) { return !models_named(scene.experiment.compare.models).empty(); }
bool is_shared(const Stand& stand) { return stand.copies.size() > 1; }

void record_stand(const Scene& scene, const Stand& stand, const Ranks& ranks, hdf5::File& file,
                  std::size_t chunk_frames) {
  const Replay replay(file, scene.experiment, stand);
  const StandGroup& group = replay.group();
  StandModels models(scene, stand, ranks, &replay);
  TimeSeries series(file, chunk_frames);
  std::vector<TimeSeries::Dataset*> datasets;
  for (const StandPlayer& player : models.players()) {
    const auto& [kind, parameters, fitted] = player.setup();
    datasets.push_back(&series.add<Vec3f>(
        group.model(kind->name) + "/displacement", group.shape({replay.tips().size()}), "m",
        group.is_scattered ? TimeSeries::Precision::rounded : TimeSeries::Precision::full));
    file.set_flag(group.model(kind->name), "fitted", fitted);
    write_parameters(file, group.model(kind->name) + "/parameters", parameters);
  }

  Chunk chunk;
  std::vector<std::span<Vec3f>> rows(datasets.size());
  replay.play([&](std::ptrdiff_t frame, const MotionInput& input) {
    chunk.frames.push_back({frame >= 0, input.time, input.dt, input.weather});
    chunk.winds.insert(chunk.winds.end(), input.wind.begin(), input.wind.end());
    if (chunk.frames.size() < chunk_frames && std::cmp_less(frame + 1, replay.frames())) return;
    for (std::size_t n = 0; n < rows.size(); ++n)
      rows[n] = datasets[n]->extend<Vec3f>(chunk.recorded() * group.copies * replay.tips().size());
    models.play(chunk, rows);
    chunk.frames.clear();
    chunk.winds.clear();
    if (frame >= 0) series.commit(frame + 1);
  });
  models.play(chunk);
  series.flush();
}

}  // namespace

void record_models(const Scene& scene, const Ranks& ranks, hdf5::File& file, std::size_t chunk_frames) {
  if (!has_models(scene)) return;
  for (const Stand& stand : scene.stands)
    record_stand(scene, stand, is_shared(stand) ? ranks : Ranks(), file, chunk_frames);
}

void help_record_models(const Scene& scene, const Ranks& ranks) {
  for (const Stand& stand : scene.stands) {
    if (!has_models(scene) || !is_shared(stand)) continue;
    StandModels models(scene, stand, ranks, nullptr);
    for (Chunk chunk; models.play(chunk);) continue;
  }
}

}  // namespace bough
