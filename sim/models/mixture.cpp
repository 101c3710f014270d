#include "sim/models/mixture.h"

#include <algorithm>

namespace bough {
namespace {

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
