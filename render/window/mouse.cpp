#include "render/window/mouse.h"

#include <imgui.h>

#include "render/draw/palette.h"

namespace bough::render {
namespace {

Vec3 end_on_stage(const Controls& controls, const Staging& staging, const Grip& grip, const Pose& pose) {
  const Stand& stand = (*controls.frame().stands)[grip.stand];
  const Placement& copy = stand.copies[grip.copy];
  return staging.footing_at(copy.base, Body::physics)(copy.placed(
      stand.tree.skeleton[grip.segment].end + controls.view.magnify * pose[grip.segment].end.as<double>()));
}

Pose pose_of(const Frame& frame, const Grip& grip) {
  return frame.trees[grip.stand].pose((*frame.stands)[grip.stand].tree, grip.copy, Body::physics);
}

// A limb is preferred to the twigs that lie over it, since only a limb moves the tree. So is a near tree.
std::optional<Grip> wood_near(const Controls& controls, const Staging& staging, const Camera& camera,
                              Spot spot) {
  const Frame& frame = controls.frame();
  const double reach = camera.size().height / 14.0;  // pixels
  std::optional<Grip> best;
  double best_score = 0;
  for (Grip grip; grip.stand < frame.trees.size(); ++grip.stand) {
    const Stand& stand = (*frame.stands)[grip.stand];
    for (grip.copy = 0; grip.copy < stand.copies.size(); ++grip.copy) {
      const Pose pose = pose_of(frame, grip);
      const double nearness =
          stand.copies[grip.copy].scale /
          norm(staging.footing_at(stand.copies[grip.copy].base, Body::physics).shift - camera.eye());
      for (grip.segment = 0; grip.segment < std::ssize(pose); ++grip.segment) {
        const std::optional<Spot> own = camera.spot_of(end_on_stage(controls, staging, grip, pose));
        const double away = own ? std::hypot(own->x - spot.x, own->y - spot.y) / reach : Bounds::far;
        const double score = nearness * stand.tree.skeleton[grip.segment].radius / (away + 0.1);
        if (away > 1 || score <= best_score) continue;
        best = grip;
        best_score = score;
      }
    }
  }
  return best;
}

}  // namespace

void Mouse::follow(Controls& controls, const Staging& staging, Size size, Spot corner) {
  const ImGuiIO& io = ImGui::GetIO();
  ViewSection& view = controls.view;
  const Camera camera = staging.camera(view, size);
  const Spot spot{io.MousePos.x - corner.x, io.MousePos.y - corner.y};
  const Spot moved{io.MouseDelta.x, io.MouseDelta.y};
  if (!io.WantCaptureMouse && io.MouseWheel != 0) {
    const double span = staging.drawn().longest_side();
    view.distance =
        clamp(camera.distance() * std::pow(0.88, io.MouseWheel), 0.02 * staging.height(), 50 * span);
  }
  if (drag_ == Drag::none && !io.WantCaptureMouse) return start_drag(controls, staging, camera, spot);
  if (!ImGui::IsAnyMouseDown()) {
    if (std::exchange(drag_, Drag::none) == Drag::pull) controls.hold(std::nullopt);
    rope_.clear();
  }
  if (drag_ == Drag::pull) return pull(controls, staging, camera, spot);
  if (drag_ == Drag::none || (moved.x == 0 && moved.y == 0)) return;
  // Fitting the trees afresh at every angle would make the picture breathe.
  view.distance = camera.distance();
  if (drag_ == Drag::pan) {
    view.target = staging.to_world(camera.target() - camera.move_by(camera.target(), moved));
    return;
  }
  const double degrees = 180.0 / size.height;  // for each pixel
  view.azimuth_deg = std::remainder(view.azimuth_deg - degrees * moved.x, 360);
  view.elevation_deg = clamp(view.elevation_deg + degrees * moved.y, -20.0, 89.0);
}

void Mouse::start_drag(Controls& controls, const Staging& staging, const Camera& camera, Spot spot) {
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Right) || ImGui::IsMouseClicked(ImGuiMouseButton_Middle))
    drag_ = Drag::pan;
  if (!ImGui::IsMouseClicked(ImGuiMouseButton_Left)) return;
  if (!ImGui::GetIO().KeyCtrl) {
    drag_ = ImGui::GetIO().KeyShift ? Drag::pan : Drag::orbit;
    return;
  }
  if (!controls.is_live()) return controls.tell("A recording cannot be pulled. View its experiment instead");
  const std::optional<Grip> grip = wood_near(controls, staging, camera, spot);
  if (!grip || controls.view.layout == Layout::model)
    return controls.tell("To pull, start on a branch of the physical tree");
  drag_ = Drag::pull;
  grip_ = *grip;
  held_place_ = end_on_stage(controls, staging, grip_, pose_of(controls.frame(), grip_));
  held_spot_ = spot;
  if (controls.status().is_paused) controls.toggle_pause();
}

void Mouse::pull(Controls& controls, const Staging& staging, const Camera& camera, Spot spot) {
  const Vec3 move = camera.move_by(held_place_, {spot.x - held_spot_.x, spot.y - held_spot_.y});
  const Vec3 reach = controls.frame().site->to_tunnel.inverse()(move) / controls.view.magnify;
  if (std::exchange(grip_.reach, reach) != reach) controls.hold(grip_);
  const Vec3 branch = end_on_stage(controls, staging, grip_, pose_of(controls.frame(), grip_));
  const Vec3 hand = held_place_ + move;
  rope_ = {solid_stroke(branch, hand, 4, ink), solid_stroke(branch, hand, 2, paper),
           solid_stroke(branch, branch, 9, ink), solid_stroke(branch, branch, 6, paper)};
}

}  // namespace bough::render
