#include "api/bough.h"

#include <fmt/core.h>

#include "core/cuda.h"
#include "core/error.h"
#include "sim/config/read_experiment.h"
#include "sim/scene/memory.h"
#include "sim/simulation.h"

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

std::vector<Segment> segments_of(const Tree& tree, const Pose& pose) {
  std::vector<Segment> segments;
  for (const Cylinder& cylinder : tree.skeleton) {
    const auto& [start, end] = pose[segments.size()];
    segments.push_back({cylinder.parent, public_vector(tree.base + cylinder.start + start.as<double>()),
                        public_vector(tree.base + cylinder.end + end.as<double>()), cylinder.radius});
  }
  return segments;
}

}  // namespace

struct WindTunnel::Parts {
  explicit Parts(Scene made) : scene(std::move(made)), simulation(scene, fitting_backend(scene)) { go_to(0); }

  void go_to(double time) {
    const std::int64_t step = std::llround(time / scene.timing.dt);
    while (simulation.step() < step) simulation.advance(step);
    wanted_time = time;
  }

  const TreeDynamics& tree(std::size_t index) const {
    if (index >= scene.trees.size())
      throw Error(fmt::format("there is no tree {}, since the experiment has {}", index, scene.trees.size()));
    return simulation.tree(index);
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

std::size_t WindTunnel::tree_count() const { return parts_->scene.trees.size(); }

std::string WindTunnel::name(std::size_t tree) const { return parts_->tree(tree).tree().name; }

std::vector<Segment> WindTunnel::rest(std::size_t tree) const {
  const Tree& own = parts_->tree(tree).tree();
  return segments_of(own, Pose(own.skeleton.size()));
}

std::vector<Segment> WindTunnel::pose(std::size_t tree) const {
  return segments_of(parts_->tree(tree).tree(), pose_of(parts_->tree(tree)));
}

Vector WindTunnel::drag(std::size_t tree) const { return public_vector(parts_->tree(tree).drag()); }

Vector WindTunnel::base_moment(std::size_t tree) const {
  return public_vector(parts_->tree(tree).base_moment());
}

std::vector<Vector> WindTunnel::probe_winds() const {
  std::vector<Vec3f> winds(parts_->scene.experiment.record.probes.size());
  parts_->simulation.read_probes(time(), winds);
  std::vector<Vector> result(winds.size());
  for (std::size_t n = 0; n < winds.size(); ++n) result[n] = public_vector(winds[n].as<double>());
  return result;
}

}  // namespace bough
