#include "render/draw/scenery.h"

#include <utility>

#include "render/draw/scales.h"
#include "sim/models/score.h"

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

struct Axes {
  int along, across, normal;
};

Axes axes_of(SlicePlane plane) {
  if (plane == SlicePlane::along) return {0, 2, 1};
  return plane == SlicePlane::across ? Axes{1, 2, 0} : Axes{0, 1, 2};
}

Vec3 middle_in_tunnel(const Staging& staging) { return staging.to_tunnel(staging.obstacles().centre()); }

Bounds seeded_box(const WindVolume& air, const Staging& staging) {
  Bounds box{staging.from_tunnel(air.grid.bounds().low), staging.from_tunnel(air.grid.bounds().high)};
  const double half_width = max(0.25 * staging.obstacles().size().y, 0.1 * staging.height());
  const double middle = clamp(0.0, box.low.y, box.high.y);
  box.low.y = max(box.low.y, middle - half_width);
  box.high.y = min(box.high.y, middle + half_width);
  return box;
}

// Such a slice would otherwise veil the far half of every tree.
bool is_backdrop(const ViewSection& view) { return view.slice_plane == SlicePlane::along; }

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

std::pair<double, double> slice_offsets(const WindVolume& air, SlicePlane plane, const Staging& staging) {
  const int axis = axes_of(plane).normal;
  const double middle = middle_in_tunnel(staging)[axis];
  const double half_cell = air.grid.cell_size / 2;
  return {air.grid.bounds().low[axis] + half_cell - middle,
          air.grid.bounds().high[axis] - half_cell - middle};
}

Slice slice_of(const WindVolume& air, const ViewSection& view, const Staging& staging) {
  const Axes axes = axes_of(view.slice_plane);
  const auto [least, most] = slice_offsets(air, view.slice_plane, staging);
  Sheet sheet{air.grid.origin};
  sheet.corner[axes.normal] = middle_in_tunnel(staging)[axes.normal] + clamp(view.slice_offset, least, most);
  sheet.along[axes.along] = air.grid.size()[axes.along];
  sheet.across[axes.across] = air.grid.size()[axes.across];

  Slice slice{sheet, air.grid.cells[axes.along], air.grid.cells[axes.across]};
  slice.sheet.corner = staging.from_tunnel(sheet.corner);
  for (int row = 0; row < slice.height; ++row) {
    for (int column = 0; column < slice.width; ++column) {
      const Vec3 place = sheet.corner + (column + 0.5) / slice.width * sheet.along +
                         (row + 0.5) / slice.height * sheet.across;
      slice.values.push_back(view.slice == SliceOf::speed ? norm(air.at(place)) : air.vorticity_at(place));
    }
  }
  return slice;
}

Tracers::Speck Tracers::new_speck(const Bounds& box, double age) {
  return {{random_.uniform(box.low.x, box.high.x), random_.uniform(box.low.y, box.high.y),
           random_.uniform(box.low.z, box.high.z)},
          age};
}

std::vector<Stroke> Tracers::streaks(const Frame& frame, const Staging& staging, const Detail& detail) {
  const WindVolume& air = *frame.air;
  const Bounds box = seeded_box(air, staging);
  const auto velocity = [&](const Vec3& place) {
    return frame.site->to_tunnel(air.at(staging.to_tunnel(place)).as<double>());
  };
  const auto drifted = [&](const Vec3& place, double dt) {
    return place + dt * velocity(place + dt / 2 * velocity(place));
  };
  // s: for the wind to cross a tree's height.
  const double crossing = staging.height() / max(usual_speed(frame.experiment->wind, staging.height()), 0.5);
  const double life = 1.5 * crossing;

  // After a jump in time they start afresh, and always alike.
  double dt = frame.time - std::exchange(time_, frame.time);
  if (dt < 0 || dt > life || std::ssize(specks_) != detail.tracers) {
    random_ = Random(1);
    specks_.resize(detail.tracers);
    for (Speck& speck : specks_) speck = new_speck(box, random_.uniform());
    dt = 0;
  }

  std::vector<Stroke> strokes;
  const int steps = detail.tracer_steps;
  for (Speck& speck : specks_) {
    speck = {drifted(speck.place, dt), speck.age + dt / life};
    if (speck.age >= 1) speck = new_speck(box, speck.age - 1);
    const double to_end =
        min(speck.place.x - box.low.x, box.high.x - speck.place.x) / (0.3 * staging.height());
    const double opacity = 0.85 * clamp(min(to_end, 4 * min(speck.age, 1 - speck.age)), 0.0, 1.0);
    Vec3 place = speck.place;
    for (int step = 0; step < steps && opacity > 0; ++step) {
      const Vec3 earlier = drifted(place, -0.3 * crossing / steps);
      strokes.push_back(fading_stroke(place, earlier, 1.1F, paper, opacity * (steps - step) / steps,
                                      opacity * (steps - step - 1) / steps));
      place = earlier;
    }
  }
  return strokes;
}

void Scenery::draw_behind_trees(const Shot& shot) const {
  gl::set_state(gl::Depth::tested, gl::Blend::opaque);
  const gl::Program& sky = shot.use("sky");
  sky.set("forward", shot.camera.forward());
  sky.set("to_right_edge", shot.camera.to_right_edge());
  sky.set("to_top_edge", shot.camera.to_top_edge());
  no_attributes_.draw_triangles(3);

  if (is_backdrop(shot.view)) draw_slice(shot);
}

void Scenery::draw_over_trees(const Shot& shot, Size size, std::span<const Stroke> extra) {
  if (!is_backdrop(shot.view)) draw_slice(shot);
  std::vector<Stroke> strokes;
  if (shot.view.tracers && shot.frame.air) strokes = tracers_.streaks(shot.frame, shot.staging, shot.detail);
  draw_blocks(shot, strokes);
  draw(shot, size, strokes, gl::Depth::tested);

  strokes = marks(shot.frame, shot.view, shot.staging);
  strokes.insert(strokes.end(), extra.begin(), extra.end());
  draw(shot, size, strokes, gl::Depth::ignored);
}

void Scenery::draw_slice(const Shot& shot) const {
  const std::optional<Scale> scale = slice_scale(shot.frame, shot.view, shot.staging);
  if (!scale) return;
  Slice slice = slice_of(*shot.frame.air, shot.view, shot.staging);
  for (float& value : slice.values) value /= static_cast<float>(scale->top);
  const gl::Texture values = gl::Texture::of(slice.values, slice.width, slice.height);

  const gl::Program& program = shot.use("sheet", {"VALUES"});
  program.set("values", values);
  give_ramp(program, scale->ramp);
  program.set("colour", with_opacity(paper, is_backdrop(shot.view) ? 0.96 : 0.75));
  const float near_side = shot.view.slice_plane == SlicePlane::level ? 0.06F : 0;
  program.set("fades", std::array{0.05F, near_side, 0.05F, is_backdrop(shot.view) ? 0.2F : 0.06F});
  draw(program, slice.sheet);
}

void Scenery::draw_blocks(const Shot& shot, std::vector<Stroke>& edges) const {
  constexpr Vec3f green = srgb(0x2f5d24);
  for (const PorousBlock& block : shot.frame.site->outline.blocks) {
    const gl::Program& program = shot.use("sheet");
    program.set("colour", with_opacity(green, 0.3));
    const std::array sides{block.yaw({block.size.x, 0, 0}), block.yaw({0, block.size.y, 0}),
                           Vec3{0, 0, block.size.z}};
    const Vec3 corner = shot.staging.from_tunnel(block.base) - 0.5 * (sides[0] + sides[1]);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Vec3& along = sides[(axis + 1) % 3];
      const Vec3& across = sides[(axis + 2) % 3];
      if (axis != 2) draw(program, {corner, along, across});
      draw(program, {corner + sides[axis], along, across});
      for (const Vec3& start : {corner, corner + along, corner + across, corner + along + across})
        edges.push_back(solid_stroke(start, start + sides[axis], 1.2F, green));
    }
  }
}

void Scenery::draw(const gl::Program& program, const Sheet& sheet) const {
  gl::set_state(gl::Depth::tested, gl::Blend::over);
  program.set("corner", sheet.corner);
  program.set("along", sheet.along);
  program.set("across", sheet.across);
  no_attributes_.draw_triangles(6);
}

void Scenery::draw(const Shot& shot, Size size, const std::vector<Stroke>& strokes, gl::Depth depth) {
  if (strokes.empty()) return;
  strokes_.fill(strokes, gl::Use::every_frame);
  gl::set_state(depth, gl::Blend::over);
  const gl::Program& program = shot.use("strokes");
  program.set("strokes", strokes_.texture());
  program.set("half_size",
              std::array{static_cast<float>(size.width) / 2, static_cast<float>(size.height) / 2});
  program.set("point", size.height / 540.0);
  no_attributes_.draw_triangles(6 * strokes.size());
}

}  // namespace bough::render
