#include "sim/models/mixture.h"

#include <algorithm>

namespace bough {
namespace {

struct Between {
  int low = 0, high = 0;
  double past = 0, gap = 1;  // from the low one: to the value, and to the high one

  double part() const { return low == high ? 0 : past / gap; }
};

Between between_speeds(const std::vector<double>& speeds, double speed) {
  const auto above = static_cast<int>(std::ranges::upper_bound(speeds, speed) - speeds.begin());
  const int low = max(above - 1, 0);
  const int high = min(above, static_cast<int>(speeds.size()) - 1);
  return {low, high, speed - speeds[low], speeds[high] - speeds[low]};
}

Between between_headings(const std::vector<double>& headings, const Vec3f& weather) {
  const double turn = (std::atan2(weather.y, weather.x) * 180 / pi - headings.front()) / 360;
  const double heading = headings.front() + 360 * (turn - std::floor(turn));
  const auto above = static_cast<int>(std::ranges::upper_bound(headings, heading) - headings.begin());
  const bool wraps = above == std::ssize(headings);
  return {above - 1, wraps ? 0 : above, heading - headings[above - 1],
          (wraps ? headings.front() + 360 : headings[above]) - headings[above - 1]};
}

constexpr const char* weights_name = "weights";

class Mixture : public MotionModel {
 public:
  Mixture(const ModelKind& kind, const ModelContext& context, const Parameters& parameters)
      : pose_(context.tree.skeleton.size()), ends_(pose_.size()) {
    const std::vector<double>& weights = parameters[weights_name];
    for (std::size_t n = 0; n < weights.size(); ++n)
      copies_.push_back(
          {kind.make(context, row_of(parameters, n, weights.size())), static_cast<float>(weights[n])});
  }

  void advance(const MotionInput& input) override {
    for (const Copy& copy : copies_) copy.model->advance(input);
  }

  void pose(std::span<SegmentPose> pose) override {
    std::ranges::fill(pose, SegmentPose{});
    for (const auto& [model, weight] : copies_) {
      model->pose(pose_);
      for (std::size_t n = 0; n < pose.size(); ++n)
        pose[n] = {pose[n].start + weight * pose_[n].start, pose[n].end + weight * pose_[n].end};
    }
  }

  void ends(std::span<const int> segments, std::span<Vec3f> ends) override {
    std::ranges::fill(ends, Vec3f{});
    ends_.resize(ends.size());
    for (const auto& [model, weight] : copies_) {
      model->ends(segments, ends_);
      for (std::size_t n = 0; n < ends.size(); ++n) ends[n] += weight * ends_[n];
    }
  }

  std::size_t state_bytes() const override {
    return copies_.empty() ? 0 : copies_.size() * copies_.front().model->state_bytes();
  }

  void narrow_to(std::span<const int> segments) override {
    for (const Copy& copy : copies_) copy.model->narrow_to(segments);
  }

 private:
  struct Copy {
    std::unique_ptr<MotionModel> model;
    float weight;
  };

  std::vector<Copy> copies_;
  Pose pose_;
  std::vector<Vec3f> ends_;
};

}  // namespace

bool WeatherGrid::is_sound() const {
  const auto rises = [](const std::vector<double>& values) {
    return !values.empty() && std::ranges::adjacent_find(values, std::greater_equal{}) == values.end();
  };
  return rises(speeds) && rises(headings_deg) && speeds.front() >= 0 &&
         headings_deg.back() - headings_deg.front() < 360;
}

std::array<WeatherGrid::Share, 4> WeatherGrid::blend(const Vec3f& weather) const {
  const Between speed = between_speeds(speeds, norm(weather));
  const Between heading = between_headings(headings_deg, weather);
  const auto share = [&](int row, int column, double weight) {
    return Share{row * static_cast<int>(headings_deg.size()) + column, static_cast<float>(weight)};
  };
  const double faster = speed.part();
  const double further = heading.part();
  return {share(speed.low, heading.low, (1 - faster) * (1 - further)),
          share(speed.low, heading.high, (1 - faster) * further),
          share(speed.high, heading.low, faster * (1 - further)),
          share(speed.high, heading.high, faster * further)};
}

bool WeatherGrid::covers(const Vec3f& weather) const {
  constexpr double speed_margin = 1.15;
  constexpr double near_deg = 15;
  constexpr double widest_gap_deg = 90.5;
  const double speed = norm(weather);
  const Between heading = between_headings(headings_deg, weather);
  return speed * speed_margin >= speeds.front() && speed <= speeds.back() * speed_margin &&
         (heading.gap < widest_gap_deg || min(heading.past, heading.gap - heading.past) < near_deg);
}

void add_to_mixture(Parameters copy, double weight, Parameters& mixture) {
  copy.set({weights_name, "1", {weight}});
  append_row(copy, mixture);
}

std::vector<WeatherGrid::Share> mixture_shares(const Parameters& mixture) {
  std::vector<WeatherGrid::Share> shares;
  for (int n = 0; mixture.has(weights_name) && n < std::ssize(mixture[weights_name]); ++n)
    shares.push_back({n, static_cast<float>(mixture[weights_name][n])});
  return shares;
}

std::unique_ptr<MotionModel> make_model(const ModelKind& kind, const ModelContext& context,
                                        const Parameters& parameters) {
  if (parameters.has(weights_name)) return std::make_unique<Mixture>(kind, context, parameters);
  return kind.make(context, parameters);
}

}  // namespace bough
