#include "fluid/drive.h"

namespace bough {

namespace {

std::vector<float> profile_of(const Wind& wind, const Grid& grid) {
  std::vector<float> scales(grid.cells.nz);
  for (int k = 0; k < grid.cells.nz; ++k)
    scales[k] = static_cast<float>(wind.profile_scale(grid.face_position(0, {0, 0, k}).z));
  return scales;
}

// Within 63 degrees of +x. In a wind nearly along the outlet, a wake or an eddy would turn the flow inward.
bool leaves_by_outlet(const Vec3& wind) { return wind.x > std::abs(wind.y) / 2; }

}  // namespace

Drive::Drive(Backend backend, const Wind& wind, const Grid& grid, double ground_drag)
    : history_(wind.history()),
      grid_(grid),
      ground_drag_(ground_drag),
      ground_scale_(wind.profile_scale(grid.layer_height() / 2)),
      middle_scale_(wind.profile_scale(grid.bounds().centre().z)),
      top_scale_(wind.profile_scale(grid.bounds().high.z)),
      profile_(backend, profile_of(wind, grid)) {}

void Drive::begin_step(double time, double dt) {
  start_ = history_->horizontal_at(time);
  end_ = history_->horizontal_at(time + dt);
  dt_ = dt;
}

void Drive::apply(const PlaneBatch& batch, const Velocity& next, int stage) const {
  const auto add = [&](const PlaneBatch& planes, const Vec3& change) {
    const Vec3f weighted = runge_kutta_stages[stage].weight * change.as<float>();
    planes.run(grid_.cells.nx, grid_.cells.ny,
               DriveAir{next.view(), profile_.data(), weighted.x, weighted.y});
  };
  if (end_ != start_) add(batch, end_ - start_);
  if (ground_drag_ == 0) return;
  // The stress that sustains the profile must follow the wind, as the ground's own does.
  const double part = stage == 0 ? 0 : runge_kutta_stages[stage - 1].end_time;
  const Vec3 wind = start_ + part * (end_ - start_);
  add(batch.among(-grid_.layers_below, 1),
      dt_ / grid_.layer_height() * ground_drag_ * ground_scale_ * norm(wind) * wind);
}

bool Drive::blows_to_outlet() const { return leaves_by_outlet(start_) && leaves_by_outlet(end_); }

}  // namespace bough
