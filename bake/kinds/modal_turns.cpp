#include "bake/kinds/modal_turns.h"

#include <numeric>

#include "bake/armature.h"
#include "bake/float_texture.h"
#include "bake/shipped/bough_modal.h"
#include "core/cpu.h"
#include "sim/dynamics/stiffening.h"
#include "sim/fit/algebra.h"
#include "sim/models/modal.h"
#include "sim/tree/nearest.h"

namespace bough {
namespace {

using algebra::Matrix;
using Eigen::Index;

// m/s. Between two headings the model blends their poses, but only near ones mean anything.
std::vector<Vec3> weathers_of(const Parameters& parameters) {
  constexpr int steps = 8;  // from each heading to the next
  std::vector<double> speeds = parameters["speeds"];
  speeds.insert(speeds.begin(), speeds.front() / 2);
  speeds.push_back(min(1.2 * speeds.back(), max(speeds.back(), gale_speed)));
  const std::vector<double>& headings = parameters["headings_deg"];
  const int each = max(steps, 4 * steps / static_cast<int>(headings.size()));
  std::vector<Vec3> weathers;
  for (const double speed : speeds) {
    for (std::size_t n = 0; n < headings.size(); ++n) {
      const double gap = (n + 1 < headings.size() ? headings[n + 1] : headings.front() + 360) - headings[n];
      for (int step = 0; step < each; ++step) {
        const double heading =
            parameters.number("yaw_deg") + headings[n] + (gap <= 120 ? gap * step / each : 0);
        weathers.push_back(Yaw<double>::by(radians(heading))({speed, 0, 0}));
      }
    }
  }
  return weathers;
}

struct Samples {
  std::vector<Pose> shapes;
  Matrix amounts;       // a row for each moment, and a column for each shape
  Index as_fitted = 0;  // how many of the first rows
};

// The first rows are in the wind that was fitted, one for each weather. A game may know nothing of the
// ground's shelter, which is most of a low plant's wind, so the rest give the probes more.
Samples played(const Tree& tree, const Parameters& parameters, WindSettings gusts) {
  constexpr double dt = 3.7;  // s, in which the model forgets the last moment
  std::vector<int> segments(tree.skeleton.size());
  std::iota(segments.begin(), segments.end(), 0);
  const Stations stations(tree.skeleton, std::move(segments));
  const std::vector<double>& places = parameters["probes"];
  const auto yaw = Yaw<double>::by(radians(parameters.number("yaw_deg")));
  std::vector<int> probes;
  for (std::size_t n = 0; n < places.size(); n += 3)
    probes.push_back(stations.nearest(yaw({places[n], places[n + 1], places[n + 2]})));
  const std::unique_ptr<MotionModel> made = modal_kind.make({tree, stations}, parameters);
  auto& model = dynamic_cast<ShapeModel&>(*made);

  gusts.speed = gale_speed;
  WindSettings open = gusts;
  open.profile = Profile::uniform;
  WindSettings steady = open;
  steady.turbulence_intensity = 0;
  const std::array airs{Wind(gusts), Wind(open), Wind(steady)};
  const std::vector<Vec3> weathers = weathers_of(parameters);
  Samples samples{.shapes = model.shapes(), .as_fitted = std::ssize(weathers)};
  samples.amounts.setZero(std::ssize(airs) * samples.as_fitted, std::ssize(samples.shapes));
  std::vector<Vec3f> winds(stations.size());
  for (Index moment = 0; moment < samples.amounts.rows(); ++moment) {
    const Wind& wind = airs[moment / samples.as_fitted];
    const Vec3& weather = weathers[moment % samples.as_fitted];
    const double time = dt * static_cast<double>(moment);
    const auto heading = Yaw<double>::by(std::atan2(weather.y, weather.x));
    for (const int probe : probes) {
      const Vec3 own = wind.velocity(heading.inverse()(stations.places()[probe].as<double>()), time);
      winds[probe] = heading(norm(weather) / gusts.speed * own).as<float>();
    }
    model.advance({time, dt, winds, weather.as<float>()});
    for (const auto [shape, amount] : model.terms()) samples.amounts(moment, shape) += amount;
  }
  return samples;
}

// m/s, along +x: at each step of `dt` (s), a wind for each probe.
using Gusts = std::vector<std::vector<Vec3>>;

Gusts gusts_at(const bough_modal::Model& model, const Vec3& base, const WindSettings& settings, double dt) {
  constexpr std::size_t steps = 384;
  const Wind wind(settings);
  Gusts gusts(steps);
  in_parallel(steps, [&](std::size_t step) {
    for (const auto& [x, y, z] : model.probes)
      gusts[step].push_back(wind.velocity(from_unreal({x, y, z}) - base, dt * static_cast<double>(step)));
  });
  return gusts;
}

// The amounts as a game gets them, by its own header, while the strongest weather veers slowly round. The
// gust that strains a skin most is a rare one, so there are many. The first third are in the wind that was
// fitted, the next have no shelter from the ground, and the last give every probe the same.
Matrix played_in_a_gale(const Parameters& parameters, WindSettings settings, const ModalSkin& skin,
                        Index shapes) {
  constexpr Index steps_in_each = 32;  // weather
  constexpr float dt = 0.3F;           // s
  std::vector<Vec3> weathers = weathers_of(parameters);
  settings.speed = norm(weathers.back());
  std::erase_if(weathers, [&](const Vec3& weather) { return norm(weather) < 0.999 * settings.speed; });
  const bough_modal::Model model(skin.filters.data(), skin.filters.size());
  std::array<Gusts, 3> airs{gusts_at(model, skin.base, settings, dt)};
  settings.profile = Profile::uniform;
  airs[1] = airs[2] = gusts_at(model, skin.base, settings, dt);
  for (std::vector<Vec3>& winds : airs[2]) std::ranges::fill(winds, Vec3(winds.front()));

  const Index steps = steps_in_each * std::ssize(weathers);
  Matrix amounts = Matrix::Zero(std::ssize(airs) * steps, shapes);
  std::vector<bough_modal::Vector> winds(model.probes.size());
  for (Index row = 0; const Gusts& air : airs) {
    bough_modal::Sway sway(model);
    for (Index step = 0; step < steps; ++step, ++row) {
      const Vec3& weather = weathers[step / steps_in_each];
      const auto heading = Yaw<double>::by(std::atan2(weather.y, weather.x));
      const auto in_unreal_axes = [&](const Vec3& wind) {
        const auto [x, y, z] = heading(wind).as<float>();
        return bough_modal::Vector{x, -y, z};
      };
      std::ranges::transform(air[step % air.size()], winds.begin(), in_unreal_axes);
      sway.advance(dt, in_unreal_axes({settings.speed, 0, 0}), winds.data());
      for (std::size_t term = 0; term < sway.terms().size(); term += 2)
        amounts(row, std::lround(sway.terms()[term])) += sway.terms()[term + 1];
    }
  }
  return amounts;
}

// m, from each segment's start to its end.
std::vector<Vec3> spans_at(const Skeleton& skeleton, const Samples& samples, Index moment) {
  std::vector<Vec3> spans;
  spans.reserve(skeleton.size());
  for (const Cylinder& segment : skeleton) spans.push_back(segment.end - segment.start);
  for (Index shape = 0; shape < samples.amounts.cols(); ++shape) {
    const double amount = samples.amounts(moment, shape);
    const Pose& pose = samples.shapes[shape];
    for (std::size_t n = 0; amount != 0 && n < spans.size(); ++n)
      spans[n] += amount * (pose[n].end - pose[n].start).as<double>();
  }
  return spans;
}

// Loads act on the wood's axis, so of all the rolls that a pose allows, the tree has those of least elastic
// energy.
class RollFinder {
 public:
  explicit RollFinder(const Tree& tree) : skeleton_(tree.skeleton) {
    for (const Cylinder& segment : skeleton_) {
      const Sym3 compliance = half_compliance(segment, tree.wood);
      const Vec3 along = segment.direction();
      const Vec3 across = perpendicular(along);
      halves_.push_back({along, dot(along, compliance * along), dot(across, compliance * across)});
    }
  }

  // rad, before the least turn from rest to each of those unit vectors.
  std::vector<double> rolls(std::span<const Vec3> directions) const {
    std::vector<Quaternion> turns;
    turns.reserve(directions.size());
    for (std::size_t n = 0; n < directions.size(); ++n) {
      const Quaternion carried = skeleton_[n].parent < 0 ? Quaternion() : turns[skeleton_[n].parent];
      turns.push_back(Quaternion::between(carried(halves_[n].axis), directions[n]) * carried);
    }
    for (int round = 0; round < 2; ++round) relax(directions, turns);
    std::vector<double> rolls;
    rolls.reserve(turns.size());
    for (const Quaternion& turn : turns) {
      const Quaternion own = turn.unit();
      rolls.push_back(2 * std::atan2(dot(own.v, halves_[rolls.size()].axis), own.w));
    }
    return rolls;
  }

 private:
  struct Half {
    Vec3 axis;
    double twist, bend;  // rad/(N m)
  };

  // A step of Gauss and Newton, by one sweep toward the roots and one back.
  void relax(std::span<const Vec3> directions, std::span<Quaternion> turns) const {
    const auto compliance = [&](std::size_t n) {
      return axial_tensor(directions[n], halves_[n].twist, halves_[n].bend);
    };
    std::vector<double> diagonal(turns.size());
    std::vector<double> coupling(turns.size());
    std::vector<double> steps(turns.size());
    for (std::size_t n = turns.size(); n-- > 0;) {
      const int parent = skeleton_[n].parent;
      const Sym3 stiffness = inverse(parent < 0 ? compliance(n) : compliance(n) + compliance(parent));
      const Vec3 moment =
          stiffness * (2.0 * (parent < 0 ? turns[n] : turns[n] * turns[parent].inverse()).unit().v);
      diagonal[n] += dot(directions[n], stiffness * directions[n]);
      steps[n] -= dot(directions[n], moment);
      if (parent < 0) continue;
      const Vec3& below = directions[parent];
      coupling[n] = dot(directions[n], stiffness * below);
      diagonal[parent] += dot(below, stiffness * below) - square(coupling[n]) / diagonal[n];
      steps[parent] += dot(below, moment) + coupling[n] * steps[n] / diagonal[n];
    }
    for (std::size_t n = 0; n < turns.size(); ++n) {
      const int parent = skeleton_[n].parent;
      steps[n] = (steps[n] + (parent < 0 ? 0 : coupling[n] * steps[parent])) / diagonal[n];
      turns[n] = Quaternion{steps[n] / 2 * directions[n], 1}.unit() * turns[n];
    }
  }

  const Skeleton& skeleton_;
  std::vector<Half> halves_;
};

// What takes a value at each moment to one for each shape, by least squares. A breeze counts as much as a
// gale.
Matrix regression_on(const Matrix& amounts) {
  constexpr double ridge = 1e-3;
  const Eigen::VectorXd weights =
      (amounts.leftCols(modal::width).rowwise().squaredNorm().array() +
       0.1 * amounts.leftCols(modal::width).rowwise().squaredNorm().mean() + 1e-30)
          .inverse();
  const Matrix weighted = amounts.transpose() * (weights / weights.mean()).asDiagonal();
  Matrix normal = weighted.lazyProduct(amounts);
  for (auto part :
       {normal.diagonal().head(modal::width), normal.diagonal().tail(normal.rows() - modal::width)})
    part.array() += ridge * part.mean() + 1e-18;
  return algebra::solve(normal, weighted);
}

using Edge = std::pair<int, int>;

// Those from one segment to another, since each segment moves nearly whole. Of very many, a sample.
std::vector<Edge> edges_at_joints(const ModalSkin& skin) {
  constexpr std::size_t most = 5000;
  std::vector<Edge> edges;
  const std::vector<Index3>& triangles = skin.surface.triangles;
  for (std::size_t n = 0; n < triangles.size(); ++n) {
    for (int corner = 0; corner < 3 && skin.surface.purpose_of(n) == Purpose::plant; ++corner) {
      const Edge edge = std::minmax(triangles[n][corner], triangles[n][(corner + 1) % 3]);
      if (skin.segment_of_vertex[edge.first] != skin.segment_of_vertex[edge.second]) edges.push_back(edge);
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  for (std::size_t n = 0; n < most && edges.size() > most; ++n) edges[n] = edges[n * edges.size() / most];
  edges.resize(min(edges.size(), most));
  return edges;
}

// The greatest among those edges, as modal.glsl moves them.
double worst_strain(const ModalSkin& skin, std::span<const Edge> edges, std::span<const Pose> shapes,
                    const ModalTurns& turns, const Eigen::RowVectorXd& amounts, double unseen) {
  struct Moved {
    Vec3 start, end;  // m from rest
    Vec3 to_length;   // m, which is part of the end's
    Vec3 carried;     // m, by the lengths of those before it
    double roll = 0;
    Quaternion turn;
  };
  const Skeleton& skeleton = skin.skeleton;
  std::vector<Moved> moved(skeleton.size());
  for (Index shape = 0; shape < amounts.size(); ++shape) {
    for (std::size_t n = 0; amounts[shape] != 0 && n < moved.size(); ++n) {
      moved[n].start += amounts[shape] * shapes[shape][n].start.as<double>();
      moved[n].end += amounts[shape] * shapes[shape][n].end.as<double>();
      moved[n].roll += amounts[shape] * turns.rolls[shape][n];
    }
  }
  const auto along = [&](int segment, const Vec3& place) {
    return clamp(share_along(skeleton[segment], place), 0.0, 1.0);
  };
  for (std::size_t n = 0; n < moved.size(); ++n) {
    const Cylinder& rest = skeleton[n];
    Moved& own = moved[n];
    const Vec3 span = rest.end - rest.start + own.end - own.start;
    const Vec3 direction = norm(span) > 0 ? normalized(span) : rest.direction();
    if (turns.is_stretched[n]) own.to_length = rest.length() * direction - span;
    own.end += own.to_length;
    own.turn = Quaternion::between(rest.direction(), direction) *
               Quaternion{std::sin(own.roll / 2) * rest.direction(), std::cos(own.roll / 2)};
    if (rest.parent >= 0)
      own.carried =
          moved[rest.parent].carried + along(rest.parent, rest.start) * moved[rest.parent].to_length;
  }
  const std::vector<Vec3>& places = skin.surface.positions;
  const auto place_of = [&](int vertex) {
    const int segment = skin.segment_of_vertex[vertex];
    const Moved& own = moved[segment];
    const double share = along(segment, places[vertex]);
    const Vec3 on_axis = (1 - share) * skeleton[segment].start + share * skeleton[segment].end;
    return on_axis + own.carried + (1 - share) * own.start + share * own.end +
           own.turn(places[vertex] - on_axis);
  };
  double worst = 0;
  for (const auto& [from, to] : edges) {
    const double length = norm(places[to] - places[from]);
    worst = max(worst, std::abs(norm(place_of(to) - place_of(from)) - length) / (length + unseen));
  }
  return worst;
}

// What straight shapes cannot follow is cut short: first any mean pose in which even a gale's usual gust
// stretches the skin, as where a frond is blown right over, and then the gusts beyond that.
void limit_to_skin(const ModalSkin& skin, std::span<const Pose> shapes, const Matrix& in_gale,
                   double fitted_reach, double unseen, ModalTurns& turns) {
  constexpr double most_strain = 0.19;  // short of 20 %, for the gusts and the edges that the samples miss
  constexpr double step = 0.9;
  const std::vector<Edge> edges = edges_at_joints(skin);
  const Index moments = in_gale.rows();
  const double usual =
      min(std::sqrt(in_gale.topLeftCorner(moments / 3, modal::width).rowwise().squaredNorm().mean()),
          fitted_reach);
  const auto stretches = [&](Index moment, double reach) {
    Eigen::RowVectorXd amounts = in_gale.row(moment);
    amounts.head(modal::width) = reach * amounts.head(modal::width).normalized();
    for (Index shape = 0; shape < amounts.size(); ++shape) amounts[shape] *= turns.gains[shape];
    return worst_strain(skin, edges, shapes, turns, amounts, unseen) > most_strain;
  };

  std::vector<double> sizes(shapes.size());  // m, of the mean poses
  for (std::size_t shape = modal::width; shape < sizes.size(); ++shape) {
    for (const SegmentPose& segment : shapes[shape])
      sizes[shape] = max<double>(sizes[shape], norm(segment.end));
  }
  // Some skins stretch in any bend, and must still be seen to lean.
  constexpr double least_share = 0.5;
  const double largest = std::ranges::max(sizes);
  double share = 1;
  for (Index moment = 0; moment < moments; ++moment) {
    while (step * share > least_share && stretches(moment, share * usual)) {
      share *= step;
      for (std::size_t shape = modal::width; shape < sizes.size(); ++shape)
        turns.gains[shape] = sizes[shape] > share * largest ? share * largest / sizes[shape] : 1;
    }
  }
  const double least_reach = max(std::ranges::min(turns.gains) * usual, 0.01 * fitted_reach);
  turns.reach = fitted_reach;
  for (Index moment = 0; moment < moments; ++moment) {
    while (turns.reach > least_reach && stretches(moment, turns.reach))
      turns.reach = max(step * turns.reach, least_reach);
  }
}

}  // namespace

ModalTurns modal_turns(const Tree& tree, const Parameters& parameters, WindSettings gusts,
                       const ModalSkin& skin) {
  constexpr double most_strain = 0.06;
  const Skeleton& skeleton = tree.skeleton;
  const Samples samples = played(tree, parameters, gusts);
  const RollFinder finder(tree);
  const double unseen = unseen_length(bounds_of(skeleton).longest_side());
  algebra::Floats rolls(std::ssize(skeleton), samples.as_fitted);
  algebra::Floats strains(rolls.rows(), samples.amounts.rows());
  in_parallel(strains.cols(), [&](std::size_t index) {
    const auto moment = static_cast<Index>(index);
    std::vector<Vec3> spans = spans_at(skeleton, samples, moment);
    for (Index n = 0; n < rolls.rows(); ++n) {
      const double length = skeleton[n].length();
      strains(n, moment) = static_cast<float>(std::abs(norm(spans[n]) - length) / (length + unseen));
      spans[n] = norm(spans[n]) > 0 ? normalized(spans[n]) : skeleton[n].direction();
    }
    if (moment < samples.as_fitted) std::ranges::copy(finder.rolls(spans), rolls.col(moment).data());
  });

  ModalTurns turns;
  const Matrix per_shape =
      algebra::products(rolls, regression_on(samples.amounts.topRows(samples.as_fitted)).cast<float>());
  for (const auto shape : per_shape.colwise()) turns.rolls.emplace_back(shape.begin(), shape.end());
  for (const auto segment : strains.rowwise()) turns.is_stretched.push_back(segment.maxCoeff() > most_strain);
  turns.gains.assign(samples.shapes.size(), 1);
  if (skin.segment_of_vertex.empty()) return turns;
  limit_to_skin(skin, samples.shapes, played_in_a_gale(parameters, gusts, skin, samples.amounts.cols()),
                std::ranges::max(parameters["reach"]), unseen, turns);
  return turns;
}

}  // namespace bough
