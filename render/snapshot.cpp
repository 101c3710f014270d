#include "render/snapshot.h"

#include <unistd.h>

#include <mutex>

#include "core/error.h"
#include "render/draw/renderer.h"
#include "render/gl/context.h"
#include "render/play/playback.h"
#include "sim/scene/steady_load.h"

namespace bough::render {
namespace {

// One moment, with no past for a cheap model to play.
class StillSource final : public Source {
 public:
  StillSource(const LiveRun& run, bool shows_air) : run_(run), shows_air_(shows_air && !scene()->air.field) {
    const Scene& own = *run.scene();
    const double time = run.simulation().time();
    readings_ = {time, own.timing.dt, weather_at(own.experiment, own.air.wind, time)};
    std::vector<StandBend> bends;
    for (const Stand& stand : own.stands) {
      const Tracking& tracking = trackings_.emplace_back(tracking_for(
          stand,
          {.tips = 1, .wind_points = 1, .stand_tips = 1, .stand_wind_points = 1, .stand_poses = true}));
      bends.push_back({unsheltered_bend(own.experiment.wind, stand, tracking.stations, tracking.tips)});
      readings_.stands.push_back(
          {std::vector(stand.copies.size() * tracking.stations.size(), readings_.weather),
           std::vector<Vec3f>(stand.copies.size() * tracking.tips.size())});
    }
    bends_ = std::make_shared<const std::vector<StandBend>>(std::move(bends));
  }

  std::shared_ptr<const Scene> scene() const override { return run_.scene(); }
  std::shared_ptr<const std::vector<Stand>> stands() const override {
    return {run_.planted(), &run_.planted()->stands};
  }
  const FailureLog& failures() const override { return run_.simulation().failures(); }
  const Experiment& experiment() const override { return run_.scene()->experiment; }
  const Tracking& tracking(std::size_t stand) const override { return trackings_[stand]; }
  std::shared_ptr<const std::vector<StandBend>> bends() const override { return bends_; }
  double end_time() const override { return readings_.time; }
  double frame_interval() const override { return readings_.dt; }
  bool next() override { return false; }
  bool approach(double /*time*/) override { return false; }
  const Readings& readings() const override { return readings_; }

  Posture posture(std::size_t index) override {
    const StandDynamics& stand = run_.simulation().stand(index);
    const std::size_t links = stand.tree().linkage.links.size();
    const std::size_t copies = stand.copies().size();
    Posture posture{std::vector(copies, readings_.weather), std::vector<Vec3f>(copies * links)};
    std::vector<Vec3f> tilts;
    for (std::size_t copy = 0; copy < copies; ++copy) {
      const std::size_t local = run_.simulation().local_of(index, copy);
      stand.joint_angles(local, std::span(posture.joint_angles).subspan(copy * links, links));
      tilts.push_back(stand.copies()[local].axes.as<float>() * stand.root_tilt(local));
    }
    if (experiment().damage.can_fail())
      posture.damage = failures().damage_at(index, scene()->stands[index], readings_.time, tilts);
    return posture;
  }

  std::shared_ptr<const WindVolume> air() override {
    if (!shows_air_) return nullptr;
    return std::make_shared<const WindVolume>(
        sampler_of_wake(*scene(), run_.backend()).at(readings_.time, run_.simulation().flow()));
  }

 private:
  const LiveRun& run_;
  bool shows_air_;
  Readings readings_;
  std::vector<Tracking> trackings_;
  std::shared_ptr<const std::vector<StandBend>> bends_;
};

// Its shaders take far longer to compile than a picture does to draw, so a process keeps one.
struct Studio {
  gl::HeadlessContext context;
  Renderer renderer{Quality::high};
  pid_t process = getpid();
};

}  // namespace

Image picture_of(const LiveRun& run, ViewSection view, Size size) {
  if (view.colour == ColourBy::error)
    throw InputError(
        "view.colour cannot be error here, since no cheap model is played. `bough render` plays one");
  view.layout = Layout::physics;
  view.labels = view.trails = false;
  const std::shared_ptr<const Frame> frame =
      Playback(std::make_unique<StillSource>(run, view.tracers || view.slice != SliceOf::none)).frame();

  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  // Never destroyed, since the driver may be gone by then.
  static Studio& studio = *new Studio;
  if (studio.process != getpid())
    throw RunError("OpenGL does not survive a fork. Start processes that draw by spawning them");
  const gl::HeadlessContext::Current current(studio.context);
  Image image = studio.renderer.draw(*frame, view, size).read();
  gl::finish();
  return image;
}

}  // namespace bough::render
