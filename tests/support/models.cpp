#include "tests/support/models.h"

#include <algorithm>
#include <numeric>

#include "sim/models/motion_model.h"

namespace bough::test {

Played::Played(std::string_view model, const Tree& tree, const std::vector<Parameter>& given,
               ModelOptions options)
    : stations_(all_stations(tree)), winds_(stations_.size()), pose_(tree.skeleton.size()) {
  const ModelKind& kind = *find_model(model);
  Parameters parameters = default_parameters(kind.specs(options));
  for (const Parameter& parameter : given) parameters.set(parameter);
  model_ = kind.make({tree, stations_, options}, parameters);
}

const Pose& Played::in(const Vec3f& wind, double dt) { return in(wind, dt, wind); }

const Pose& Played::in(const Vec3f& wind, double dt, const Vec3f& weather) {
  std::ranges::fill(winds_, wind);
  time_ += dt;
  model_->advance({time_, dt, winds_, weather});
  model_->pose(pose_);
  return pose_;
}

Stations all_stations(const Tree& tree) {
  std::vector<int> segments(tree.skeleton.size());
  std::iota(segments.begin(), segments.end(), 0);
  return {tree.skeleton, std::move(segments)};
}

double pose_error(const Pose& a, const Pose& b) {
  double difference = 0;
  double size = 0;
  for (std::size_t n = 0; n < a.size(); ++n) {
    difference += square(norm((a[n].end - b[n].end).as<double>()));
    size += square(norm(b[n].end.as<double>()));
  }
  return std::sqrt(difference / size);
}

}  // namespace bough::test
