#include "sim/models/motion_model.h"

#include <array>

#include "sim/models/mean_pose.h"
#include "sim/models/modal.h"
#include "sim/models/pivot_painter.h"

namespace bough {

Stations::Stations(const Skeleton& skeleton, std::vector<int> segments) : segments_(std::move(segments)) {
  for (const int segment : segments_) places_.push_back(skeleton.at(segment).middle().as<float>());
}

int Stations::nearest(const Vec3& point) const {
  const Vec3f from = point.as<float>();
  int best = 0;
  float least = std::numeric_limits<float>::infinity();
  for (int n = 0; n < std::ssize(places_); ++n) {
    const float distance = dot(places_[n] - from, places_[n] - from);
    if (distance >= least) continue;
    least = distance;
    best = n;
  }
  return best;
}

std::span<const ModelKind* const> model_kinds() {
  static constexpr std::array kinds{&cross_product_kind, &pivot_painter_kind, &quasi_static_kind,
                                    &spring_kind,        &modal_kind,         &dynamic_wind_kind,
                                    &articulated_kind,   &mean_pose_kind};
  return kinds;
}

std::vector<std::string_view> model_names() {
  std::vector<std::string_view> names{reference_model};
  for (const ModelKind* kind : model_kinds()) names.push_back(kind->name);
  return names;
}

const ModelKind* find_model(std::string_view name) {
  for (const ModelKind* kind : model_kinds()) {
    for (; kind != nullptr; kind = kind->companion) {
      if (kind->name == name) return kind;
    }
  }
  return nullptr;
}

std::vector<const ModelKind*> models_named(std::span<const std::string> names) {
  std::vector<const ModelKind*> kinds;
  for (const std::string& name : names) {
    for (const ModelKind* kind = find_model(name); kind != nullptr; kind = kind->companion)
      kinds.push_back(kind);
  }
  return kinds;
}

}  // namespace bough
