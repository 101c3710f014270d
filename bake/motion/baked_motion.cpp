#include "bake/motion/baked_motion.h"

#include <utility>

#include "bake/shipped/bough_modal.h"
#include "core/error.h"
#include "core/units.h"
#include "sim/models/runtime.h"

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

struct BakedMotion::Runtime {
  explicit Runtime(std::string_view bytes) : stand(words_in(bytes)) {}

  RuntimeStand stand;
  std::vector<std::array<float, 3>> winds{static_cast<std::size_t>(stand.model().bones)};
  std::span<const BoughTransform> pose = stand.pose();
  bool has_begun = false;
};

void BakedMotion::open_runtime() {
  try {
    runtime_ = std::make_unique<Runtime>(asset_->files.at(asset_->runtime_file()));
  } catch (const InputError& error) {
    throw InputError(asset_->runtime_file() + ": " + error.what() + ". Bake it again");
  }
  if (runtime_->pose.size() != asset_->armature.value().joints.size())
    throw InputError(asset_->runtime_file() + ": it has other bones than the mesh. Bake it again");
  for (int bone = 0; bone < runtime_->stand.model().bones; ++bone) {
    std::array<float, 3> point{};
    bough_wind_point(&runtime_->stand.model(), bone, point.data());
    probes_.push_back(to_z_up({point[0], point[1], point[2]}, UpAxis::y));
  }
}

void BakedMotion::step_runtime(const MotionInput& input, bool starts_afresh) {
  auto& [stand, winds, pose, has_begun] = *runtime_;
  for (std::size_t n = 0; n < winds.size(); ++n) set_in_runtime(winds[n].data(), input.wind[n].as<double>());
  const BoughWind wind{.at_bones = reinterpret_cast<decltype(BoughWind::at_bones)>(winds.data())};
  if (!std::exchange(has_begun, true) || starts_afresh) {
    bough_settle(stand.get(), &wind);
  } else {
    bough_step(stand.get(), static_cast<float>(input.dt), &wind, nullptr, 0);
  }
  pose = stand.pose();
}

BakedMotion::BakedMotion(std::shared_ptr<const Asset> asset) : asset_(std::move(asset)) {
  if (asset_->has_runtime()) open_runtime();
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
  if (runtime_) step_runtime(input, goes_back);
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

std::vector<Rgba> BakedMotion::bends() const {
  if (!runtime_) return {};
  std::vector<Rgba> texels;
  texels.reserve(runtime_->pose.size());
  for (const BoughTransform& bone : runtime_->pose)
    texels.push_back({bone.bend[0], bone.bend[1], bone.bend[2], 0});
  return texels;
}

std::vector<Rgba> BakedMotion::joints() const {
  if (!asset_->armature) return {};
  const Armature& armature = *asset_->armature;
  std::vector<Rgba> records;
  const auto add = [&](const Quaternion& turn, const Vec3& pivot) {
    const Vec3& rest = armature.joints[records.size() / 2].pivot;
    records.insert(records.end(), {texel_of(turn.v.as<float>(), static_cast<float>(turn.w)),
                                   texel_of((pivot - turn(rest)).as<float>())});
  };
  if (runtime_) {
    const auto z_up = [](const float* v) { return to_z_up({v[0], v[1], v[2]}, UpAxis::y); };
    for (const BoughTransform& bone : runtime_->pose)
      add({z_up(bone.rotation), bone.rotation[3]}, z_up(bone.position));
    return records;
  }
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
  const std::vector<Vec3> pivots = armature.pivots_after(turns);
  for (std::size_t n = 0; n < turns.size(); ++n) add(turns[n], pivots[n]);
  return records;
}

}  // namespace bough
