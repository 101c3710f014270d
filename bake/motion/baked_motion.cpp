#include "bake/motion/baked_motion.h"

#include <utility>

#include "bake/shipped/bough_modal.h"
#include "core/error.h"

namespace bough {
namespace {

bough_modal::Vector in_unreal_axes(const Vec3f& v) { return {v.x, -v.y, v.z}; }

}  // namespace

struct BakedMotion::Filters {
  explicit Filters(const std::string& bytes) : floats(floats_in(bytes)) {}

  std::vector<float> floats;
  bough_modal::Model model{floats.data(), floats.size()};
  bough_modal::Sway sway{model};
  std::vector<bough_modal::Vector> winds{model.probes.size()};
};

BakedMotion::BakedMotion(std::shared_ptr<const Asset> asset) : asset_(std::move(asset)) {
  if (asset_->kind != "modal") return;
  filters_ = std::make_unique<Filters>(asset_->files.at(asset_->filters_file()));
  if (filters_->model.banks.empty())
    throw InputError(asset_->filters_file() + ": it is damaged or cut short. Bake it again");
  for (const auto& [x, y, z] : filters_->model.probes) probes_.push_back(from_unreal({x, y, z}));
}

BakedMotion::~BakedMotion() = default;

void BakedMotion::advance(const MotionInput& input) {
  const bool goes_back = input.time < std::exchange(time_, input.time);
  weather_ = input.weather;
  if (!filters_) return;
  if (goes_back) filters_->sway = bough_modal::Sway(filters_->model);
  std::ranges::transform(input.wind, filters_->winds.begin(), in_unreal_axes);
  filters_->sway.advance(static_cast<float>(input.dt), in_unreal_axes(weather_), filters_->winds.data());
}

std::vector<Uniform> BakedMotion::uniforms() const {
  std::vector<Uniform> all{{"time", {static_cast<float>(time_)}},
                           {"wind_velocity", {weather_.x, -weather_.y, weather_.z}}};
  if (filters_)
    all.push_back({"shape_terms", {filters_->sway.terms().begin(), filters_->sway.terms().end()}});
  return all;
}

std::vector<Rgba> BakedMotion::joints() const {
  if (!asset_->armature) return {};
  const Armature& armature = *asset_->armature;
  const std::size_t frames = armature.turns.size();
  const double loops = time_ * armature.rate / static_cast<double>(frames);
  const double frame = (loops - std::floor(loops)) * static_cast<double>(frames);
  const std::vector<Quaternion>& before = armature.turns[static_cast<std::size_t>(frame) % frames];
  const std::vector<Quaternion>& after = armature.turns[(static_cast<std::size_t>(frame) + 1) % frames];
  const double part = frame - std::floor(frame);
  std::vector<Quaternion> turns;
  turns.reserve(before.size());
  for (std::size_t n = 0; n < before.size(); ++n)
    turns.push_back(
        Quaternion{(1 - part) * before[n].v + part * after[n].v, std::lerp(before[n].w, after[n].w, part)}
            .unit());
  std::vector<Rgba> records;
  const std::vector<Vec3> pivots = armature.pivots_after(turns);
  for (std::size_t n = 0; n < turns.size(); ++n) {
    records.push_back(texel_of(turns[n].v.as<float>(), static_cast<float>(turns[n].w)));
    records.push_back(texel_of((pivots[n] - turns[n](armature.joints[n].pivot)).as<float>()));
  }
  return records;
}

}  // namespace bough
