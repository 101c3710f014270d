#include <fmt/core.h>

#include "api/crossing.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/run/input.h"
#include "sim/run/live_run.h"
#ifdef BOUGH_CAN_DRAW
#include "render/snapshot.h"
#endif

namespace bough {
namespace {

std::vector<Segment> segments_of(const Tree& tree, const Placement& copy, const Pose& pose) {
  const auto place = [&](const Vec3& rest, const Vec3f& moved) {
    return public_vector(copy.base + copy.placed(rest + moved.as<double>()));
  };
  std::vector<Segment> segments;
  segments.reserve(pose.size());
  for (const Cylinder& cylinder : tree.skeleton) {
    const auto& [start, end] = pose[segments.size()];
    segments.push_back({cylinder.parent, place(cylinder.start, start), place(cylinder.end, end),
                        copy.scale * copy.girth * cylinder.radius});
  }
  return segments;
}

// One copy of a stand.
struct Member {
  const StandDynamics& stand;
  std::size_t index, copy, local;
};

}  // namespace

struct WindTunnel::Parts : LiveRun {
  using LiveRun::LiveRun;

  Member sound_tree(std::size_t index) const {
    with_public_errors([&] { require_sound(); });
    return tree(index);
  }

  Member tree(std::size_t index) const {
    const Stands stands = planted()->stands;
    for (std::size_t stand = 0, rest = index; stand < stands.size(); rest -= stands[stand++].copies.size()) {
      if (rest < stands[stand].copies.size())
        return {simulation().stand(stand), stand, rest, simulation().local_of(stand, rest)};
    }
    throw BadInput(
        fmt::format("there is no tree {}, since the experiment has {}", index, bough::tree_count(stands)));
  }
};

WindTunnel::WindTunnel(const std::filesystem::path& input, const std::vector<std::string>& settings)
    : WindTunnel(input, settings, {}) {}

WindTunnel::WindTunnel(const std::filesystem::path& input, const std::vector<std::string>& settings,
                       const TunnelOptions& options)
    : parts_(with_public_errors([&] {
        return std::make_unique<Parts>(Input{input, settings}.experiment(),
                                       options.may_use_gpu ? best_backend() : Backend::cpu);
      })) {
  if (options.spins_up) advance(-time());
}

WindTunnel::WindTunnel(WindTunnel&& other) noexcept = default;
WindTunnel& WindTunnel::operator=(WindTunnel&& other) noexcept = default;
WindTunnel::~WindTunnel() = default;

std::vector<std::string> WindTunnel::warnings() const { return warnings_of(*parts_->planted()); }

void WindTunnel::advance(double seconds) { advance(seconds, {}); }

void WindTunnel::advance(double seconds, const Progress& progress) {
  with_public_errors([&] { parts_->advance(seconds, progress); });
}

double WindTunnel::time() const { return parts_->simulation().time(); }

std::size_t WindTunnel::tree_count() const { return parts_->planted()->experiment.trees.size(); }
std::size_t WindTunnel::copy_count() const {
  return bough::tree_count(parts_->planted()->stands) - tree_count();
}

std::string WindTunnel::name(std::size_t tree) const {
  const auto [stand, index, copy, local] = parts_->tree(tree);
  return parts_->planted()->stands[index].is_scattered ? fmt::format("{}/{}", stand.tree().name, copy)
                                                       : stand.tree().name;
}

std::vector<Segment> WindTunnel::rest(std::size_t tree) const {
  const auto [stand, index, copy, local] = parts_->tree(tree);
  return segments_of(stand.tree(), stand.copies()[local], Pose(stand.tree().skeleton.size()));
}

std::vector<Segment> WindTunnel::pose(std::size_t tree) const {
  const auto [stand, index, copy, local] = parts_->sound_tree(tree);
  return segments_of(stand.tree(), stand.copies()[local], parts_->simulation().pose(index, copy));
}

Vector WindTunnel::drag(std::size_t tree) const {
  const auto [stand, index, copy, local] = parts_->sound_tree(tree);
  return public_vector(stand.drag(local));
}

Vector WindTunnel::base_moment(std::size_t tree) const {
  const auto [stand, index, copy, local] = parts_->sound_tree(tree);
  return public_vector(stand.base_moment(local));
}

Vector WindTunnel::strain(std::size_t tree, double height) const {
  const auto [stand, index, copy, local] = parts_->sound_tree(tree);
  if (!(height >= 0) || !stem_at(stand.tree(), height / stand.copies()[local].scale))
    throw BadInput(
        fmt::format("tree {} has no stem at {:g} m, to take the strain of", in_quotes(name(tree)), height));
  return public_vector(stand.strain(local, stand.gauge_at(local, height)).as<double>());
}

std::vector<double> WindTunnel::peak_stress_ratios(std::size_t tree) const {
  const auto [stand, index, copy, local] = parts_->sound_tree(tree);
  std::vector<double> ratios;
  for (const StressRatios& peak : stand.peak_stress_ratios(local)) ratios.push_back(peak.bend);
  return ratios;
}

std::vector<TreeFailure> WindTunnel::failures() const {
  std::vector<TreeFailure> all;
  for (const Failure& failure : parts_->simulation().failures().failures()) {
    all.push_back({bough::tree_count(Stands(parts_->planted()->stands).first(failure.stand)) + failure.copy,
                   failure.time, static_cast<TreeFailure::Kind>(failure.kind),
                   static_cast<std::size_t>(failure.segment), public_vector(failure.position), failure.height,
                   failure.mass});
  }
  return all;
}

std::vector<Vector> WindTunnel::probe_winds() const {
  std::vector<Vec3f> winds(parts_->planted()->experiment.record.probes.size());
  with_public_errors([&] { parts_->simulation().read_probes(time(), winds); });
  return public_vectors(winds);
}

std::vector<Vector> WindTunnel::wind(const std::vector<Vector>& points) const {
  return with_public_errors([&] { return public_vectors(parts_->wind_at(own_vectors(points))); });
}

void WindTunnel::set_wind(std::optional<double> speed, std::optional<double> heading_deg,
                          std::optional<double> turbulence_intensity) {
  with_public_errors([&] { parts_->change_wind({speed, heading_deg, turbulence_intensity}); });
}

void WindTunnel::follow_wind(const std::vector<double>& times, const std::vector<Vector>& velocities,
                             double turbulence_intensity) {
  with_public_errors([&] { parts_->follow_wind(times, own_vectors(velocities), turbulence_intensity); });
}

void WindTunnel::supply_wind(WindFunction wind) {
  with_public_errors([&] {
    parts_->supply_wind([wind = std::move(wind)](std::span<const Vec3> points, double time) {
      return own_vectors(wind(public_vectors(points), time));
    });
  });
}

void WindTunnel::push(std::size_t tree, std::size_t segment, const Vector& force) {
  const Member own = parts_->tree(tree);
  if (const std::size_t count = own.stand.tree().skeleton.size(); segment >= count)
    throw BadInput(fmt::format("tree {} has no segment {}: they run from 0 to {}", in_quotes(name(tree)),
                               segment, count - 1));
  with_public_errors(
      [&] { parts_->push(own.index, own.copy, {static_cast<int>(segment), own_vector(force)}); });
}

WindTunnel::State WindTunnel::save() const {
  return {with_public_errors([&] { return parts_->save(); })};
}

void WindTunnel::restore(const State& state) {
  if (!state.saved) throw BadInput("that state is empty");
  with_public_errors(
      [&] { parts_->restore(*std::static_pointer_cast<const LiveRun::Snapshot>(state.saved)); });
}

#ifdef BOUGH_CAN_DRAW
Picture WindTunnel::draw(int width, int height, const std::vector<std::string>& settings) const {
  constexpr int least = 64;
  constexpr int most = 8192;
  if (min(width, height) < least || max(width, height) > most)
    throw BadInput(fmt::format("a picture cannot be {} x {}: its sides are from {} to {} pixels", width,
                               height, least, most));
  for (const std::string& setting : settings) {
    if (!key_set_by(setting).starts_with("view."))
      throw BadInput(
          fmt::format("a picture takes only the keys of [view], and not {}", in_quotes(key_set_by(setting))));
  }
  const Image image = with_public_errors([&] {
    parts_->require_sound();
    const Experiment& experiment = parts_->planted()->experiment;
    const std::string view = experiment_as_toml({.view = experiment.view});
    return render::picture_of(*parts_, parse_experiment(view, experiment.source, settings).view,
                              {width, height});
  });
  Picture picture{width, height};
  picture.rgb.reserve(3 * image.pixels.size());
  for (const Pixel& pixel : image.pixels)
    picture.rgb.insert(picture.rgb.end(), pixel.begin(), pixel.begin() + 3);
  return picture;
}
#else
Picture WindTunnel::draw(int /*width*/, int /*height*/, const std::vector<std::string>& /*settings*/) const {
  throw Error("this Bough was built with no viewer, so it cannot draw. Build it with scripts/setup");
}
#endif

}  // namespace bough
