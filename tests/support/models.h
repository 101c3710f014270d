#pragma once

#include "sim/models/motion_model.h"

namespace bough::test {

// A cheap model with a station on every segment, in a wind that is the same at all of them.
class Played {
 public:
  // Parameters that are not given keep their declared defaults. The tree must outlive it.
  Played(std::string_view model, const Tree& tree, const std::vector<Parameter>& given,
         ModelOptions options = {});

  // The weather is that wind, unless it is given.
  const Pose& in(const Vec3f& wind, double dt = 0);
  const Pose& in(const Vec3f& wind, double dt, const Vec3f& weather);
  Vec3 end_in(const Vec3f& wind, int segment) { return in(wind)[segment].end.as<double>(); }

 private:
  Stations stations_;
  std::unique_ptr<MotionModel> model_;
  std::vector<Vec3f> winds_;
  Pose pose_;
  double time_ = 0;
};

Stations all_stations(const Tree& tree);

// rms |a - b| / rms |b|, of the far ends.
double pose_error(const Pose& a, const Pose& b);

}  // namespace bough::test
