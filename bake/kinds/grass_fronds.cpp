#include "bake/kinds/grass_fronds.h"

#include <algorithm>

#include "bake/blades.h"
#include "bake/kinds/elements.h"

namespace bough {
namespace {

constexpr int deepest = 3;  // of fronds on fronds, as the shader has it

// Of each element: its segments from its root to the end that is furthest along it.
std::vector<std::vector<int>> spines_of(const Plant& plant) {
  const Skeleton& skeleton = plant.skeleton;
  const std::vector<int>& elements = plant.mesh.element_of_cylinder;
  const auto before = [&](int segment) {
    const int parent = skeleton[segment].parent;
    return parent >= 0 && elements[parent] == elements[segment] && !skeleton[parent].is_common_foot() ? parent
                                                                                                      : -1;
  };
  std::vector<double> along(skeleton.size());
  std::vector<int> tips(plant.mesh.elements.size(), -1);
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    along[n] = skeleton[n].length() + (before(n) < 0 ? 0 : along[before(n)]);
    if (int& tip = tips[elements[n]]; tip < 0 || along[n] > along[tip]) tip = n;
  }
  std::vector<std::vector<int>> spines(tips.size());
  for (std::size_t n = 0; n < tips.size(); ++n) {
    for (int segment = tips[n]; segment >= 0; segment = before(segment)) spines[n].push_back(segment);
    std::ranges::reverse(spines[n]);
  }
  return spines;
}

// Whether a bend by height would leave its tip too still. So it does if the tip comes back toward where the
// plant is held, by enough to move half as far as its highest part; if it mostly hangs; or if it is a stem
// that lies low. `height_of` is in m from there.
bool needs_own_bend(const Skeleton& skeleton, std::span<const int> spine, bool is_stem, double plant_height,
                    const std::function<double(const Vec3&)>& height_of) {
  double highest = height_of(skeleton[spine.front()].start);
  double length = 0;
  for (const int segment : spine) {
    highest = max(highest, height_of(skeleton[segment].end));
    length += skeleton[segment].length();
  }
  const double drop = highest - height_of(skeleton[spine.back()].end);
  return drop > max(min(0.3 * highest, 0.5 * length), 0.05 * plant_height) ||
         (is_stem && highest < 0.5 * length);
}

}  // namespace

GrassFronds::Frond::Frond(const Skeleton& skeleton, std::span<const int> spine)
    : first(spine.front()), last(spine.back()), points{skeleton[first].start}, shares{0} {
  for (const int segment : spine) {
    length += norm(skeleton[segment].end - points.back());
    points.push_back(skeleton[segment].end);
    shares.push_back(length);
  }
  for (double& share : shares) share /= length;
  const auto from_root = [&](double share) {
    const auto n = std::upper_bound(shares.begin(), shares.end() - 1, share) - shares.begin();
    const double part = (share - shares[n - 1]) / (shares[n] - shares[n - 1]);
    return points[n - 1] + part * (points[n] - points[n - 1]) - points.front();
  };
  // Through its thirds.
  const Vec3 a = from_root(1.0 / 3);
  const Vec3 b = from_root(2.0 / 3);
  const Vec3 c = points.back() - points.front();
  terms = {9.0 * a - 4.5 * b + c, 18.0 * b - 22.5 * a - 4.5 * c, 13.5 * (a - b) + 4.5 * c};
  bend = 2 * usual_blade_bend;
}

Vec3 GrassFronds::Frond::at(double share) const {
  return points.front() + share * (terms[0] + share * (terms[1] + share * terms[2]));
}

double GrassFronds::Frond::nearest_share(const Vec3& place) const {
  std::pair best(Bounds::far, 0.0);
  for (std::size_t n = 1; n < points.size(); ++n) {
    const Vec3 span = points[n] - points[n - 1];
    const double part = clamp(dot(place - points[n - 1], span) / dot(span, span), 0.0, 1.0);
    const Vec3 miss = points[n - 1] + part * span - place;
    best = std::min(best, {dot(miss, miss), std::lerp(shares[n - 1], shares[n], part)});
  }
  return best.second;
}

Vec3 GrassFronds::Frond::reach() const {
  return normalized(terms[0] / 2.0 + terms[1] / 3.0 + terms[2] / 4.0);
}

Vec3 GrassFronds::Frond::lever(const Vec3& place, double share) const {
  const Vec3 mean_pivot = share * (terms[0] / 2.0 + share * (terms[1] / 3.0 + share * terms[2] / 4.0));
  return share * (place - points.front() - mean_pivot);
}

GrassFronds::GrassFronds(const Plant& plant, std::optional<double> top, const OfVertex& unseen_at,
                         LeafFlutter& flutter)
    : riding_segments_(plant.skeleton.size()) {
  // A stem gives up its bend by height for its own, so one too stout to curve far is better left out.
  constexpr double least_worthwhile = 0.3;  // rad
  std::set<int> stout_stems;
  std::vector<int> groups;
  for (bool is_settled = false; !is_settled;) {
    find(plant, top, stout_stems);
    // Each needs two numbers at least.
    if (std::ssize(fronds_) > flutter.spare_numbers() / 2) fronds_.clear();
    if (fronds_.empty()) return;
    steps_ = min(flutter.spare_numbers() / static_cast<int>(fronds_.size()) - 1, 512);
    groups = hold_vertices(plant);
    for (Frond& frond : fronds_) frond.unseen = unseen_at(frond.vertex);
    limit_by_stretch(plant);
    const std::size_t known = stout_stems.size();
    for (const Frond& frond : fronds_) {
      if (frond.is_stem && frond.most < least_worthwhile) stout_stems.insert(frond.element);
    }
    is_settled = stout_stems.size() == known;
  }
  for (const int group : flutter.number_groups(groups)) number_holds_.push_back(hold_of(group));
  for (std::size_t n = 0; n < riding_segments_.size(); ++n) {
    const int frond = frond_of_element_[plant.mesh.element_of_cylinder[n]];
    riding_segments_[n] = frond >= 0 && !fronds_[frond].is_stem;
  }
  if (!top) limit_by_ground(plant);
}

void GrassFronds::find(const Plant& plant, std::optional<double> top, const std::set<int>& left_out) {
  fronds_.clear();
  frond_of_element_.clear();
  const Bounds bounds = bounds_of(plant.skeleton);
  const auto height_of = [&](const Vec3& point) { return top ? *top - point.z : point.z - bounds.low.z; };
  const std::vector<std::vector<int>> spines = spines_of(plant);
  std::vector<int> depths;  // of each frond
  for (int n = 0; n < std::ssize(spines); ++n) {
    const MeshElement& element = plant.mesh.elements[n];
    const int carrier = element.parent < 0 ? -1 : frond_of_element_[element.parent];
    const int depth = carrier < 0 ? 1 : depths[carrier] + 1;
    const bool is_frond = element.kind == ElementKind::frond;
    const bool bends =
        (is_frond || element.kind == ElementKind::wood) && !spines[n].empty() && depth <= deepest &&
        !left_out.contains(n) &&
        ((is_frond && element.parent >= 0) ||
         needs_own_bend(plant.skeleton, spines[n], element.parent < 0, bounds.size().z, height_of));
    frond_of_element_.push_back(bends ? static_cast<int>(fronds_.size()) : carrier);
    if (!bends) continue;
    Frond& frond = fronds_.emplace_back(plant.skeleton, spines[n]);
    frond.element = n;
    frond.is_stem = element.parent < 0;
    depths.push_back(depth);
  }
}

GrassFronds::Hold GrassFronds::hold_of(int group) const {
  if (group == 0) return {};
  return {(group - 1) / (steps_ + 1), 1.0 * ((group - 1) % (steps_ + 1)) / steps_};
}

std::vector<int> GrassFronds::hold_vertices(const Plant& plant) {
  const TreeMesh& mesh = plant.mesh;
  const auto group_at = [&](int frond, const Vec3& place) {
    return 1 + frond * (steps_ + 1) +
           static_cast<int>(std::lround(steps_ * fronds_[frond].nearest_share(place)));
  };
  const auto is_frond = [&](int element) {
    return frond_of_element_[element] >= 0 && fronds_[frond_of_element_[element]].element == element;
  };
  // What a frond carries is all in the group of its pivot.
  std::vector<int> group_of_pivot;
  group_of_pivot.reserve(mesh.elements.size());
  for (const MeshElement& element : mesh.elements) {
    group_of_pivot.push_back(element.parent < 0 ? 0
                             : is_frond(element.parent)
                                 ? group_at(frond_of_element_[element.parent], element.pivot)
                                 : group_of_pivot[element.parent]);
  }
  for (Frond& frond : fronds_) frond.hold = hold_of(group_of_pivot[frond.element]);

  std::vector<int> groups;
  groups.reserve(mesh.element_of_vertex.size());
  for (const int element : mesh.element_of_vertex) {
    groups.push_back(is_frond(element)
                         ? group_at(frond_of_element_[element], mesh.surface.positions[groups.size()])
                         : group_of_pivot[element]);
  }
  // A billboard is bound to a stem, but shows the whole plant.
  for (std::size_t n = 0; n < mesh.surface.triangles.size(); ++n) {
    if (mesh.surface.purpose_of(n) != Purpose::billboard) continue;
    for (int corner = 0; corner < 3; ++corner) groups[mesh.surface.triangles[n][corner]] = 0;
  }
  vertex_holds_.clear();
  for (int vertex = 0; vertex < std::ssize(groups); ++vertex) {
    vertex_holds_.push_back(hold_of(groups[vertex]));
    for (int frond = vertex_holds_.back().frond; frond >= 0; frond = fronds_[frond].hold.frond)
      fronds_[frond].vertex = vertex;
  }
  return groups;
}

double GrassFronds::share_on(int frond, int vertex) const {
  Hold hold = vertex_holds_[vertex];
  while (hold.frond >= 0 && hold.frond != frond) hold = fronds_[hold.frond].hold;
  return hold.share;
}

std::optional<Vec3> GrassFronds::root_of(int vertex) const {
  int frond = fronds_.empty() ? -1 : vertex_holds_[vertex].frond;
  if (frond < 0) return std::nullopt;
  while (fronds_[frond].hold.frond >= 0) frond = fronds_[frond].hold.frond;
  return fronds_[frond].is_stem ? std::nullopt : std::optional(fronds_[frond].points.front());
}

void GrassFronds::limit_by_stretch(const Plant& plant) {
  const Surface& surface = plant.mesh.surface;
  const auto limit = [&](int holder, int start, int end) {
    const std::array shares{share_on(holder, start), share_on(holder, end)};
    if (shares[0] == shares[1]) return;
    Frond& frond = fronds_[holder];
    const Vec3 edge = surface.positions[end] - surface.positions[start];
    // For each radian, beyond a turn of the whole edge. A long one also becomes the chord of an arc.
    const Vec3 lever = frond.lever(surface.positions[end], shares[1]) -
                       frond.lever(surface.positions[start], shares[0]) -
                       0.5 * (shares[0] + shares[1]) * edge;
    const double shear = norm(lever) + std::abs(shares[1] - shares[0]) * norm(edge) / std::sqrt(12.0);
    frond.most = min(frond.most, widest_turn(norm(edge), frond.unseen, norm(cross(lever, edge)), shear));
  };
  for (std::size_t n = 0; n < surface.triangles.size(); ++n) {
    if (surface.purpose_of(n) != Purpose::plant) continue;
    for (int corner = 0; corner < 3; ++corner) {
      const int from = surface.triangles[n][corner];
      const int to = surface.triangles[n][(corner + 1) % 3];
      for (const int vertex : {from, to}) {
        for (int frond = vertex_holds_[vertex].frond; frond >= 0; frond = fronds_[frond].hold.frond)
          limit(frond, from, to);
      }
    }
  }

  // With too few rings to curve, it would leave behind what it carries.
  const std::vector<double> sags =
      sags_at_children(plant.mesh, [&](const MeshElement& parent, const Vec3& place) {
        const int frond = frond_of_element_[&parent - plant.mesh.elements.data()];
        return frond < 0 ? 0 : fronds_[frond].length * fronds_[frond].nearest_share(place);
      });
  for (Frond& frond : fronds_) {
    if (const double sag = sags[frond.element]; sag > 0)
      frond.most = min(frond.most, 2 * frond.length * widest_gap_over_unseen * frond.unseen / sag);
  }
}

void GrassFronds::limit_by_ground(const Plant& plant) {
  const std::vector<Vec3>& places = plant.mesh.surface.positions;
  const double ground = bounds_of(places).low.z;
  for (int vertex = 0; vertex < plant.finest_vertices; ++vertex) {
    const Vec3& place = places[vertex];
    for (Hold hold = vertex_holds_[vertex]; hold.frond >= 0; hold = fronds_[hold.frond].hold) {
      Frond& frond = fronds_[hold.frond];
      const double room = most_blade_dip * (place.z - ground) + frond.unseen;
      // It can do no more than hang straight down.
      const double lowest =
          frond.points.front().z - hold.share * frond.length - norm(place - frond.at(hold.share));
      const Vec3 reach = frond.reach();
      const double dip = dot(frond.lever(place, hold.share), normalized(Vec3{reach.x, reach.y, 0}));  // m/rad
      if (lowest < place.z - room && dip > 0) frond.most_lowering = min(frond.most_lowering, room / dip);
    }
  }
}

void GrassFronds::fit(const Plant& plant, std::span<const SteadyPose> poses) {
  for (Frond& frond : fronds_) {
    // The shader does not bend the boughs between, so it takes on their turn too.
    int carrier = plant.skeleton[frond.first].parent;
    for (; carrier >= 0; carrier = plant.skeleton[carrier].parent) {
      const int element = plant.mesh.element_of_cylinder[carrier];
      if (plant.mesh.elements[element].parent < 0 ||
          (frond.hold.frond >= 0 && element == fronds_[frond.hold.frond].element))
        break;
    }
    const Vec3 chord = frond.points.back() - frond.points.front();
    double travel = 0;          // m, of its tip
    double per_radian = 1e-30;  // likewise
    for (const auto& [downwind, steady] : poses) {
      const auto& [pose, turns] = steady;
      const Vec3 bent = chord + (pose[frond.last].end - pose[frond.first].start).as<double>();
      travel += norm(bent - (carrier < 0 ? chord : turns[carrier](chord)));
      per_radian += norm(cross(cross(frond.reach(), downwind), frond.lever(frond.points.back(), 1)));
    }
    frond.bend = travel / per_radian;
  }
}

void GrassFronds::add_to(Asset& asset, std::vector<Uniform>& constants, double tempo,
                         const std::function<float(int, const Vec3&)>& ramp_at) const {
  asset.facts.push_back({"fronds", std::ssize(fronds_)});
  if (fronds_.empty()) return;
  constexpr double gust_rate = 0.25;  // Hz
  constexpr double metre_pace = 1.2;  // Hz, of a frond 1 m long: twice a hanging chain's, for its stiffness
  const auto hold_texel = [&](const Hold& hold, double alpha) {
    constexpr int whole_halves = 2048;
    const int first = hold.frond < 0 ? 0 : static_cast<int>(number_holds_.size()) + 5 * hold.frond;
    const int high = first / whole_halves;
    return texel_of(Vec3{1.0 * (first % whole_halves), 1.0 * high, hold.share}.as<float>(),
                    static_cast<float>(alpha));
  };
  const auto place_texel = [](const Vec3& place, double alpha) {
    return texel_of(to_unreal(place).as<float>(), static_cast<float>(alpha));
  };
  std::vector<Rgba> texels;
  texels.reserve(number_holds_.size() + 5 * fronds_.size());
  for (const Hold& hold : number_holds_) texels.push_back(hold_texel(hold, 0));
  for (const Frond& frond : fronds_) {
    // A weight that was lowered for the stem's sake does not stiffen it.
    const double weight = max(2.0 * asset.surface.colour_sets.front()[frond.vertex][1], 1e-3);
    // Past half of the most it falls short of the fit, or it would have nothing left for a gale.
    const double share = min(frond.bend / frond.most, 1.0);
    const Vec3& root = frond.points.front();
    texels.insert(texels.end(),
                  {place_texel(root, frond.is_stem ? 0 : ramp_at(frond.vertex, root)),
                   place_texel(frond.terms[0], share / max(1 - share, 0.5) / weight),
                   place_texel(frond.terms[1], frond.most), place_texel(frond.terms[2], frond.most_lowering),
                   hold_texel(frond.hold, tempo * metre_pace / std::sqrt(frond.length))});
  }
  asset.textures.push_back({asset.name + "_fronds.exr", in_rows(frond_sampler, std::move(texels))});
  constants.insert(constants.end(),
                   {constant("frond_speed", fitted_speed), constant("frond_gust_rate", tempo * gust_rate)});
}

}  // namespace bough
