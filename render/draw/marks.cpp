#include "render/draw/marks.h"

#include "render/draw/palette.h"
#include "sim/models/branch_score.h"

namespace bough::render {
namespace {

Vec3f colour_of(Body body) { return body == Body::physics ? physics_colour : model_colour; }

void add_trails(const BodyFrame& body, const Footing& footing, double magnify, const Vec3f& colour,
                std::vector<Stroke>& strokes) {
  for (const Trail& own : body.trails) {
    const std::vector<Vec3f>& trail = own.displacements;
    if (trail.empty()) continue;
    const auto place = [&](std::size_t n) { return footing(own.rest + magnify * trail[n].as<double>()); };
    const auto opacity = [&](std::size_t n) {
      return std::sqrt((n + 1.0) / static_cast<double>(trail.size()));
    };
    for (std::size_t n = 1; n < trail.size(); ++n)
      strokes.push_back(fading_stroke(place(n - 1), place(n), 1.7F, colour, opacity(n - 1), opacity(n)));
    const Vec3 tip = place(trail.size() - 1);
    strokes.insert(strokes.end(), {solid_stroke(tip, tip, 6, paper), solid_stroke(tip, tip, 4, colour)});
  }
}

// Its head is a dot.
void add_arrow(const Vec3& from, const Vec3& span, const Vec3f& colour, std::vector<Stroke>& strokes) {
  strokes.insert(strokes.end(), {solid_stroke(from, from + span, 1.8F, colour),
                                 solid_stroke(from + span, from + span, 4, colour)});
}

void add_branches(const Frame& frame, const ViewSection& view, std::size_t tree, Body body,
                  const Staging& staging, std::vector<Stroke>& strokes) {
  const Stand& stand = (*frame.stands)[tree];
  const Placement& copy = stand.copies.front();
  const std::vector<Branch>& branches = stand.tree.branching.branches;
  const Footing footing = staging.footing_at(copy.base, body);
  const std::array poses{frame.trees[tree].pose(stand.tree, 0, Body::physics),
                         frame.trees[tree].pose(stand.tree, 0, Body::model)};
  const auto pose_of = [&](Body own) -> const Pose& { return poses[static_cast<std::size_t>(own)]; };
  for (std::size_t n = 0; n < branches.size(); ++n) {
    const Branch& branch = branches[n];
    if (branch.level >= view.levels) continue;
    const Vec3 pivot =
        footing(copy.placed(branch.pivot + view.magnify * pose_of(body)[branch.first].start.as<double>()));
    const Vec3 span = copy.placed(frame.shown->spans[tree][n]);
    if (view.xvectors) add_arrow(pivot, footing.yaw(span), xvector_colour, strokes);
    const double length = min(0.4 * norm(span), 0.12 * staging.height());
    for (const Body own : {Body::physics, Body::model}) {
      const Vec3 axis = copy.axes * rotation_of(branch, pose_of(own)).as<double>();
      // Of a smaller turn (rad), the axis is only rounding.
      if (view.axes && norm(axis) > 1e-6 && (!frame.bake || own == Body::physics))
        add_arrow(pivot, length * footing.yaw(normalized(axis)), colour_of(own), strokes);
    }
    const auto size = static_cast<float>(6 - branch.level);
    if (view.pivots)
      strokes.insert(strokes.end(),
                     {solid_stroke(pivot, pivot, size + 2, paper), solid_stroke(pivot, pivot, size, ink)});
  }
}

}  // namespace

std::vector<Stroke> marks(const Frame& frame, const ViewSection& view, const Staging& staging) {
  std::vector<Stroke> strokes;
  for (std::size_t tree = 0; tree < singles_among(*frame.stands).size(); ++tree) {
    for (const Body body : staging.bodies()) {
      if (frame.bake && body == Body::model) continue;
      if (view.trails)
        add_trails(frame.trees[tree].body(body), staging.footing_at((*frame.stands)[tree].base(), body),
                   view.magnify, colour_of(body), strokes);
      if (!is_ghost(body, view) && !frame.trees[tree].posture.joint_angles.empty() &&
          (view.pivots || view.xvectors || view.axes))
        add_branches(frame, view, tree, body, staging, strokes);
    }
  }
  return strokes;
}

}  // namespace bough::render
