#include "render/draw/camera.h"

namespace bough::render {
namespace {

constexpr double half_height = 0.25;  // the tangent of half the field of view, which is 28 degrees

Vec3 toward_eye(double azimuth, double elevation) {
  return {std::sin(azimuth) * std::cos(elevation), -std::cos(azimuth) * std::cos(elevation),
          std::sin(elevation)};
}

Vec3 right_of(const Vec3& forward) { return normalized(cross(forward, Vec3{0, 0, 1})); }

struct Row {
  Vec3 slope;
  double offset = 0;
};

Matrix4 matrix_of(const std::array<Row, 4>& rows, const Vec3& origin) {
  Matrix4 matrix{};
  for (std::size_t n = 0; n < rows.size(); ++n) {
    for (int axis = 0; axis < 3; ++axis) matrix[4 * n + axis] = static_cast<float>(rows[n].slope[axis]);
    matrix[4 * n + 3] = static_cast<float>(rows[n].offset - dot(rows[n].slope, origin));
  }
  return matrix;
}

}  // namespace

Camera::Camera(const Vec3& target, double azimuth, double elevation, double distance, Size size,
               const std::function<double(const Vec3&)>& floor)
    : target_(target),
      eye_(target + distance * toward_eye(azimuth, elevation)),
      distance_(distance),
      size_(size) {
  eye_.z = max(eye_.z, floor(eye_) + 0.005 * distance);
  forward_ = normalized(target - eye_);
  right_ = right_of(forward_);
  up_ = cross(right_, forward_);
}

double Camera::distance_to_fit(const Bounds& box, const Vec3& target, double azimuth, double elevation,
                               Size size) {
  const Vec3 back = toward_eye(azimuth, elevation);
  const Vec3 right = right_of(-back);
  double distance = 0;
  for (const double x : {box.low.x, box.high.x}) {
    for (const double y : {box.low.y, box.high.y}) {
      for (const double z : {box.low.z, box.high.z}) {
        const Vec3 arm = Vec3{x, y, z} - target;
        const double aside =
            max(std::abs(dot(arm, right)) / size.aspect(), std::abs(dot(arm, cross(back, right))));
        distance = max(distance, dot(arm, back) + aside / half_height);
      }
    }
  }
  return distance;
}

Vec3 Camera::to_right_edge() const { return half_height * size_.aspect() * right_; }

Vec3 Camera::to_top_edge() const { return half_height * up_; }

Matrix4 Camera::view_projection() const {
  // Infinity falls just short of the far plane.
  const Row depth{(1 - 1e-5) * forward_, -2 * distance_ / 200};
  return matrix_of(
      {Row{right_ / (half_height * size_.aspect())}, Row{up_ / half_height}, depth, Row{forward_}}, eye_);
}

std::optional<Spot> Camera::spot_of(const Vec3& point) const {
  const Vec3 ray = point - eye_;
  if (dot(ray, forward_) <= 0) return std::nullopt;
  const double pixels = size_.height / (2 * half_height * dot(ray, forward_));
  return Spot{size_.width / 2.0 + pixels * dot(ray, right_), size_.height / 2.0 - pixels * dot(ray, up_)};
}

double Camera::pixels_per_metre(const Vec3& middle, double radius) const {
  const Vec3 ray = middle - eye_;
  const double ahead = dot(ray, forward_);
  const double reach = half_height * (ahead + radius);
  if (reach <= 0 || std::abs(dot(ray, up_)) > reach + radius ||
      std::abs(dot(ray, right_)) > size_.aspect() * reach + radius)
    return 0;
  return size_.height / (2 * half_height * max(ahead - radius / 2, radius / 2));
}

Vec3 Camera::move_by(const Vec3& point, Spot pixels) const {
  return 2 * half_height * dot(point - eye_, forward_) / size_.height * (pixels.x * right_ - pixels.y * up_);
}

Matrix4 parallel_projection(const Bounds& box, const Vec3& to_viewer) {
  const double radius = norm(box.size()) / 2;
  const Vec3 right = right_of(-to_viewer);
  return matrix_of(
      {Row{right / radius}, Row{cross(to_viewer, right) / radius}, Row{-to_viewer / radius}, Row{{}, 1}},
      box.centre());
}

}  // namespace bough::render
