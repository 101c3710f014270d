#include "sim/scene/rope.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

// An entry's name stands for all its classes of slenderness.
std::vector<Rope::Knot> pulled_copies(const Experiment& experiment, Stands stands) {
  const PullSection& pull = experiment.pull;
  const std::string name = pull.tree.empty() && !stands.empty() ? stands.front().entry : pull.tree;
  std::vector<Rope::Knot> knots;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    if (stands[n].entry != name && stands[n].tree.name != name) continue;
    for (std::size_t copy = 0; copy < stands[n].copies.size(); ++copy) knots.push_back({n, copy});
  }
  if (knots.empty()) {
    throw InputError(fmt::format("{}: there is no tree {}to pull. Give pull.tree the name of a [[tree]]",
                                 experiment.source.string(), name.empty() ? "" : in_quotes(name) + " "));
  }
  if (!pull.copy) return knots;
  if (*pull.copy < std::ssize(knots)) return {knots[*pull.copy]};
  throw InputError(fmt::format("{}: pull.copy is {}, but the copies of tree {} are numbered from 0 to {}",
                               experiment.source.string(), *pull.copy, in_quotes(name), knots.size() - 1));
}

double top_of_stem(const Tree& tree) {
  double top = 0;
  for (const int segment : stem_segments(tree)) top = max(top, tree.skeleton[segment].end.z);
  return top;
}

}  // namespace

void tie_rope(Scene& scene) {
  PullSection& pull = scene.experiment.pull;
  if (pull.force == 0) {
    if (pull.height || pull.copy || !pull.tree.empty())
      scene.warnings.emplace_back("[pull] has no force, so nothing is pulled");
    return;
  }
  scene.rope = {pulled_copies(scene.experiment, scene.stands), std::llround(pull.release / scene.timing.dt)};
  if (pull.tree.empty()) pull.tree = scene.stands.front().entry;
  double shortest = Bounds::far;
  double slowest = Bounds::far;
  for (const Rope::Knot& knot : scene.rope.knots) {
    const Stand& stand = scene.stands[knot.stand];
    shortest = min(shortest, stand.copies[knot.copy].scale * top_of_stem(stand.tree));
    slowest = min(slowest, stand.tree.sway.frequency / stand.copies[knot.copy].scale);
  }
  const double height = pull.height.value_or(shortest / 2);
  pull.height = height;
  const double incline = radians(pull.incline_deg);
  const Vec3 force =
      pull.force * Yaw<double>::by(radians(pull.heading_deg))(Vec3{std::cos(incline), 0, std::sin(incline)});
  for (auto& [index, copy, own] : scene.rope.knots) {
    const Stand& stand = scene.stands[index];
    const std::optional<StemPoint> point = stem_at(stand.tree, height / stand.copies[copy].scale);
    if (!point) {
      throw InputError(
          fmt::format("{}: pull.height is {:g} m, but the stem of tree {} ends at {:.3f} m. Lower it",
                      scene.experiment.source.string(), height, in_quotes(pull.tree), shortest));
    }
    own = {point->segment, force, point->along};
  }

  constexpr double swings_to_settle = 4;
  if (scene.timing.time_at(scene.timing.spin_up_steps) * slowest < swings_to_settle) {
    scene.warnings.push_back(
        fmt::format("the pull rises so fast that it sets the tree swinging. Raise run.spin_up to {:.0f} s",
                    std::ceil(swings_to_settle / slowest)));
  }
}

}  // namespace bough
