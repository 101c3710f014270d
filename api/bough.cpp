#include "api/bough.h"

#include <fmt/core.h>

#include "core/cuda.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/step/simulation.h"

namespace bough {
namespace {

Vector public_vector(const Vec3& vector) { return {vector.x, vector.y, vector.z}; }

// Our own exceptions are not exported, so a caller could not tell them apart.
template <class Work>
auto with_public_errors(const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

Backend fitting_backend(const Scene& scene) {
  const Backend backend = cuda::why_unavailable() ? Backend::cpu : Backend::cuda;
  require_memory(scene, backend);
  return backend;
}

std::vector<Segment> segments_of(const Tree& tree, const Placement& copy, const Pose& pose) {
  const auto place = [&](const Vec3& rest, const Vec3f& moved) {
    return public_vector(copy.base + copy.placed(rest + moved.as<double>()));
  };
  std::vector<Segment> segments;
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
  std::size_t index, copy;
};

}  // namespace

struct WindTunnel::Parts {
  explicit Parts(Scene made) : scene(std::move(made)), simulation(scene, fitting_backend(scene)) { go_to(0); }

  void go_to(double time) {
    const std::int64_t step = std::llround(time / scene.timing.dt);
    while (simulation.step() < step) simulation.advance(step);
    wanted_time = time;
  }

  Member tree(std::size_t index) const {
    for (std::size_t stand = 0, rest = index; stand < scene.stands.size();
         rest -= scene.stands[stand++].copies.size()) {
      if (rest < scene.stands[stand].copies.size()) return {simulation.stand(stand), stand, rest};
    }
    throw Error(fmt::format("there is no tree {}, since the experiment has {}", index,
                            bough::tree_count(scene.stands)));
  }

  Scene scene;
  Simulation simulation;
  double wanted_time = 0;  // s
};

WindTunnel::WindTunnel(const std::filesystem::path& input, const std::vector<std::string>& settings)
    : parts_(with_public_errors(
          [&] { return std::make_unique<Parts>(make_scene(read_experiment(input, settings))); })) {}

WindTunnel::WindTunnel(WindTunnel&& other) noexcept = default;
WindTunnel& WindTunnel::operator=(WindTunnel&& other) noexcept = default;
WindTunnel::~WindTunnel() = default;

std::vector<std::string> WindTunnel::warnings() const { return warnings_of(parts_->scene); }

void WindTunnel::advance(double seconds) {
  constexpr double longest = 1e6;  // s, as for run.duration
  if (std::isnan(seconds) || seconds < 0 || seconds > longest)
    throw Error(fmt::format("it cannot advance by {:g} s. Give a time from 0 to {:g}", seconds, longest));
  const Scene& scene = parts_->scene;
  const double time = parts_->wanted_time + seconds;
  if (!scene.experiment.wind.file.empty() && time > scene.experiment.run.duration + scene.timing.dt)
    throw Error(fmt::format("the measured wind ends at run.duration, {:g} s", scene.experiment.run.duration));
  with_public_errors([&] { parts_->go_to(time); });
}

double WindTunnel::time() const { return parts_->simulation.time(); }

std::size_t WindTunnel::tree_count() const { return parts_->scene.experiment.trees.size(); }
std::size_t WindTunnel::copy_count() const { return bough::tree_count(parts_->scene.stands) - tree_count(); }

std::string WindTunnel::name(std::size_t tree) const {
  const auto [stand, index, copy] = parts_->tree(tree);
  return parts_->scene.stands[index].is_scattered ? fmt::format("{}/{}", stand.tree().name, copy)
                                                  : stand.tree().name;
}

std::vector<Segment> WindTunnel::rest(std::size_t tree) const {
  const auto [stand, index, copy] = parts_->tree(tree);
  return segments_of(stand.tree(), stand.copies()[copy], Pose(stand.tree().skeleton.size()));
}

std::vector<Segment> WindTunnel::pose(std::size_t tree) const {
  const auto [stand, index, copy] = parts_->tree(tree);
  return segments_of(stand.tree(), stand.copies()[copy], parts_->simulation.pose(index, copy));
}

Vector WindTunnel::drag(std::size_t tree) const {
  const auto [stand, index, copy] = parts_->tree(tree);
  return public_vector(stand.drag(copy));
}

Vector WindTunnel::base_moment(std::size_t tree) const {
  const auto [stand, index, copy] = parts_->tree(tree);
  return public_vector(stand.base_moment(copy));
}

std::vector<double> WindTunnel::peak_stress_ratios(std::size_t tree) const {
  const auto [stand, index, copy] = parts_->tree(tree);
  std::vector<double> ratios;
  for (const StressRatios& own : stand.peak_stress_ratios(copy)) ratios.push_back(own.bend);
  return ratios;
}

std::vector<TreeFailure> WindTunnel::failures() const {
  std::vector<TreeFailure> all;
  for (const Failure& failure : parts_->simulation.failures().failures()) {
    all.push_back({bough::tree_count(Stands(parts_->scene.stands).first(failure.stand)) + failure.copy,
                   failure.time, static_cast<TreeFailure::Kind>(failure.kind),
                   static_cast<std::size_t>(failure.segment), public_vector(failure.position), failure.height,
                   failure.mass});
  }
  return all;
}

std::vector<Vector> WindTunnel::probe_winds() const {
  std::vector<Vec3f> winds(parts_->scene.experiment.record.probes.size());
  parts_->simulation.read_probes(time(), winds);
  std::vector<Vector> result(winds.size());
  for (std::size_t n = 0; n < winds.size(); ++n) result[n] = public_vector(winds[n].as<double>());
  return result;
}

}  // namespace bough
