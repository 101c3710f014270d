#include "sim/models/bones.h"

#include <algorithm>

#include "core/random.h"
#include "sim/dynamics/rigid_pieces.h"

namespace bough {
namespace {

// 1/m, for each kg. Wood that was given no drag can still be pushed, and so needs its bones.
constexpr double least_drag = 1e-6;

double size_of(const Mat3& a) { return std::sqrt(dot(a.x, a.x) + dot(a.y, a.y) + dot(a.z, a.z)); }

// A gust from one side, with eddies from the plant's size down to a twentieth of it.
class TrialGust {
 public:
  TrialGust(int number, double size) {
    Random random(number);
    const auto any = [&] {
      return normalized(Vec3{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)});
    };
    const double heading = 2.4 * number;
    mean_ = {std::cos(heading), std::sin(heading), 0.6 * std::sin(1.7 * number)};
    for (std::size_t n = 0; n < eddies_.size(); ++n) {
      const double length = 2 * std::pow(0.8, n);
      eddies_[n] = {2 * pi / (length * size) * any(), 0.4 * std::cbrt(length) * any(),
                    random.uniform(0, 2 * pi)};
    }
  }

  Vec3 at(const Vec3& place) const {
    Vec3 sum = mean_;
    for (const auto& [number, amplitude, phase] : eddies_)
      sum += std::sin(dot(number, place) + phase) * amplitude;
    return sum;
  }

 private:
  struct Eddy {
    Vec3 number, amplitude;
    double phase;
  };
  Vec3 mean_;
  std::array<Eddy, 16> eddies_;
};

// How the trees bend in some gusts: all that the bones are chosen and sprung by.
struct Trials {
  static constexpr int count = 4 * sampled_frames;
  // What the inertia of each bend would add to it. Wood that this leaves rigid needs no bone, since the
  // twigs' own bend is right for it.
  SampledMotion swings;
  std::vector<std::array<Vec3, count>> moments;  // N m, of each joint
  std::vector<double> energies;                  // J

  explicit Trials(const JoinedTrees& whole) : moments(whole.size()), energies(whole.size()) {
    const std::vector<Link>& links = whole.linkage.links;
    const LinkFactors stiffness = whole.factors();
    const double size = bounds_of(whole.skeleton).longest_side();
    for (int trial = 0; trial < count; ++trial) {
      const TrialGust gust(trial, size);
      const std::vector<Bodies::Motion> bent = whole.bent(stiffness, [&](std::size_t n) {
        if (links[n].segment < 0) return Bodies::Load();
        const Vec3 wind = gust.at(links[n].pivot + links[n].span / 2);
        const Vec3 force = whole.drag(n, wind).force + least_drag * links[n].mass * wind;
        return Bodies::Load{force, cross(links[n].span / 2, force)};
      });
      for (std::size_t n = 0; n < links.size(); ++n) {
        moments[n][trial] = links[n].stiffness * bent[n].angle;
        energies[n] += dot(moments[n][trial], bent[n].angle);
      }
      if (trial >= std::ssize(swings)) continue;
      const std::vector<Bodies::Motion> swung = whole.bent(stiffness, [&](std::size_t n) {
        const Vec3 force = links[n].mass * bent[n].at(links[n].span / 2);
        return Bodies::Load{force, cross(links[n].span / 2, force)};
      });
      for (const int n : whole.linkage.link_of_segment)
        swings[trial].push_back({swung[n].shift.as<float>(), swung[n].at(links[n].span).as<float>()});
    }
  }

  Mat3 covariance(int link, int other) const {
    Mat3 sum;
    for (int trial = 0; trial < count; ++trial)
      sum = sum + product_of(moments[link][trial], moments[other][trial]);
    return sum;
  }
};

// The links whose joints one bone stands for, rising, and the one at which it turns.
struct Cluster {
  std::vector<int> links;
  int hinge = 0;
};

// The hinge is a third of the way through the cluster's bending, but never beyond a fork that would leave
// much unhinged.
void place_hinge(const Trials& trials, std::span<const int> heir, std::span<const int> cluster_of,
                 Cluster& cluster) {
  std::vector<int> spine{cluster.links.front()};
  while (heir[spine.back()] >= 0 && cluster_of[heir[spine.back()]] == cluster_of[spine.front()])
    spine.push_back(heir[spine.back()]);
  double energy = 0;
  for (const int link : spine) energy += trials.energies[link];
  double passed = 0;
  for (const int link : spine) {
    cluster.hinge = link;
    passed += trials.energies[link];
    if (passed >= energy / 3) break;
  }
}

std::vector<Cluster> clusters_of(const JoinedTrees& whole, const Trials& trials, int most) {
  const std::vector<Link>& links = whole.linkage.links;
  const std::vector<int> piece_of = rigid_pieces(whole.skeleton, trials.swings, most);
  std::vector<Cluster> clusters(std::ranges::max(piece_of) + 1);
  std::vector<int> cluster_of;
  for (int n = 0; n < std::ssize(links); ++n) {
    cluster_of.push_back(piece_of[whole.segment_of(n)]);
    clusters[cluster_of.back()].links.push_back(n);
  }
  // A link's heir is the child that carries three quarters of its drag, if there is one.
  std::vector<double> carried(links.size());
  std::vector<int> heir(links.size(), -1);
  for (std::size_t n = links.size(); n-- > 0;) {
    carried[n] += whole.lumps[n].drag.total + least_drag * links[n].mass;
    if (links[n].parent >= 0) carried[links[n].parent] += carried[n];
  }
  for (int n = 0; n < std::ssize(links); ++n) {
    if (links[n].parent >= 0 && carried[n] > 0.75 * carried[links[n].parent]) heir[links[n].parent] = n;
  }
  for (Cluster& cluster : clusters) place_hinge(trials, heir, cluster_of, cluster);
  return clusters;
}

// The spring that stores as much energy as all the cluster's joints, so far as their moments go with the
// hinge's.
Sym3 stiffness_of(const JoinedTrees& whole, const Trials& trials, const Cluster& cluster) {
  const Sym3 own = Sym3::from(trials.covariance(cluster.hinge, cluster.hinge));
  Sym3 compliance = inverse(whole.linkage.links[cluster.hinge].stiffness);
  if (!(trace(own) > 1e-200)) return inverse(compliance);
  // A straight twig is never twisted, so the trials say nothing of that.
  const Mat3 per_moment = inverse(own + Sym3::diagonal(1e-5 * trace(own))).full();
  for (const int link : cluster.links) {
    if (link == cluster.hinge) continue;
    const Mat3 share = trials.covariance(link, cluster.hinge) * per_moment;
    compliance = compliance +
                 Sym3::from(transpose(share) * inverse(whole.linkage.links[link].stiffness).full() * share);
  }
  return inverse(compliance);
}

class Reduction {
 public:
  Reduction(std::span<const PlacedTree> trees, int most, double air_density) : whole_(trees, air_density) {
    const Trials trials(whole_);
    hinge_bones(trials, clusters_of(whole_, trials, most - 1));
    result_.foliage = trees.front().tree->foliage;
    result_.gravity = norm(whole_.linkage.gravity);
    result_.frequency = std::ranges::min(trees, {}, [](const PlacedTree& own) {
                          return own.tree->sway.frequency;
                        }).tree->sway.frequency;
    shape_bones();
    flex_segments();
    weigh_twigs();
  }

  Bones take() && { return std::move(result_); }

 private:
  void hinge_bones(const Trials& trials, std::span<const Cluster> clusters) {
    const std::vector<Link>& links = whole_.linkage.links;
    std::vector<const Cluster*> hinged(links.size());
    for (const Cluster& cluster : clusters) hinged[cluster.hinge] = &cluster;
    std::vector<std::vector<int>> children(links.size());
    std::vector<int> pending;
    for (auto n = static_cast<int>(links.size()); n-- > 0;)
      (links[n].parent < 0 ? pending : children[links[n].parent]).push_back(n);
    std::vector<PlantBone>& bones = result_.bones;
    bones.emplace_back();
    bone_of_link_.resize(links.size());
    while (!pending.empty()) {
      const int n = pending.back();
      pending.pop_back();
      pending.insert(pending.end(), children[n].begin(), children[n].end());
      bone_of_link_[n] = links[n].parent < 0 ? 0 : bone_of_link_[links[n].parent];
      if (hinged[n] != nullptr) {
        bones.push_back({.parent = bone_of_link_[n],
                         .segment = whole_.segment_of(n),
                         .pivot = links[n].pivot,
                         .stiffness = stiffness_of(whole_, trials, *hinged[n]),
                         .damping = damping_of(*whole_.tree_of_link[n])});
        bone_of_link_[n] = static_cast<int>(bones.size()) - 1;
        hinges_.push_back(n);
      }
      bones[bone_of_link_[n]].lump += whole_.lumps[n];
    }
  }

  // A bone's capsule runs to the furthest point of its wood.
  void shape_bones() {
    std::vector<PlantBone>& bones = result_.bones;
    for (PlantBone& bone : bones) bone.tip = bone.pivot;
    for (std::size_t n = 0; n < whole_.skeleton.size(); ++n) {
      const Cylinder& segment = whole_.skeleton[n];
      PlantBone& bone = bones[bone_of_link_[whole_.linkage.link_of_segment[n]]];
      if (norm(segment.end - bone.pivot) > norm(bone.tip - bone.pivot)) bone.tip = segment.end;
    }
    for (PlantBone& bone : bones) {
      const Vec3 axis = normalized(bone.tip - bone.pivot);
      const double spread =
          dot(axis, bone.lump.drag.inertia_about(bone.pivot) * axis) / max(bone.lump.drag.total, 1e-300);
      bone.radius = max(whole_.skeleton[bone.segment].radius, std::sqrt(max(spread, 0.0)) / 2);
    }
  }

  // Without the root, so bone n is link n - 1.
  Bodies bodies_of_bones() const {
    Bodies bodies{{.gravity = whole_.linkage.gravity}, {}, whole_.folding};
    for (const PlantBone& bone : std::span(result_.bones).subspan(1)) {
      bodies.linkage.links.push_back({.parent = bone.parent - 1,
                                      .pivot = bone.pivot,
                                      .span = 2 * (bone.lump.mass.centre_or(bone.pivot) - bone.pivot),
                                      .stiffness = bone.stiffness,
                                      .mass = bone.lump.mass.total});
      bodies.lumps.push_back(bone.lump);
    }
    hang_weight(bodies.linkage);
    return bodies;
  }

  // Each point gets the part of its steady bend that the bones miss, so that the sum is exact in a light,
  // even wind.
  void flex_segments() {
    const std::vector<Link>& links = whole_.linkage.links;
    const auto exact = whole_.bent_evenly();
    const auto boned = bodies_of_bones().bent_evenly();
    const auto by_axis = [](const auto& column) { return transpose(Mat3{column(0), column(1), column(2)}); };
    // The joints between a link and its bone's pivot, weighted by how far they turn.
    std::vector<Lump::Moments> turning(links.size());
    for (std::size_t n = 0; n < links.size(); ++n) {
      if (links[n].parent >= 0 && bone_of_link_[links[n].parent] == bone_of_link_[n])
        turning[n] = turning[links[n].parent];
      const double angle = size_of(by_axis([&](int axis) { return exact[axis][n].angle; }));
      turning[n].total += angle;
      turning[n].first += angle * links[n].pivot;
    }
    std::vector<PlantBone>& bones = result_.bones;
    // Of a point on a link, if it rode on that bone.
    const auto missed = [&](const Vec3& point, int link, int bone) {
      return by_axis([&](int axis) {
        return exact[axis][link].at(point - links[link].pivot) -
               (bone > 0 ? boned[axis][bone - 1].at(point - bones[bone].pivot) : Vec3{});
      });
    };
    // What a pivot misses is handed on with it, so that a bone stays joined to its parent whatever their
    // bends.
    std::vector<Mat3> handed_on(bones.size());
    const auto flex_at = [&](const Vec3& point, int link, int before, int bone) {
      const bool is_beyond_pivot = before >= 0 && bone_of_link_[before] == bone;
      const Vec3 centre = is_beyond_pivot ? turning[before].centre_or(bones[bone].pivot) : bones[bone].pivot;
      return Flex{(missed(point, link, bone) - handed_on[bone]).as<float>(), (point - centre).as<float>()};
    };
    for (int n = 1; n < std::ssize(bones); ++n) {
      const int hinge = hinges_[n - 1];
      handed_on[n] = missed(bones[n].pivot, hinge, n);
      bones[n].flex = flex_at(bones[n].pivot, hinge, links[hinge].parent, bones[n].parent);
      bones[n].steady = by_axis([&](int axis) { return boned[axis][n - 1].angle; });
    }
    for (const int link : whole_.linkage.link_of_segment) {
      const Cylinder& segment = whole_.skeleton[result_.segments.size()];
      const int bone = bone_of_link_[link];
      result_.segments.push_back({bone, flex_at(segment.start, link, links[link].parent, bone),
                                  flex_at(segment.end, link, link, bone)});
    }
  }

  // A bone's bend is the load on those of its twigs that flex the most.
  void weigh_twigs() {
    struct Sums {
      double wood = 0, leaves = 0, stirring = 0, mass = 0, flex = 0;
    };
    std::vector<PlantBone>& bones = result_.bones;
    std::vector<Sums> sums(bones.size());
    for (std::size_t n = 0; n < result_.segments.size(); ++n) {
      const Lump& lump = whole_.lumps[whole_.linkage.link_of_segment[n]];
      const double flex = size_of(result_.segments[n].end.per_bend.as<double>()) / std::numbers::sqrt2;
      const double weight = flex + 1e-15;
      Sums& own = sums[result_.segments[n].bone];
      own = {own.wood + weight * square(across_share) * trace(lump.wood) / 2,
             own.leaves + weight * lump.leaves, own.stirring + weight * lump.stirring,
             own.mass + weight * lump.mass.total, own.flex + weight * lump.drag.total * flex};
    }
    for (std::size_t n = 0; n < bones.size(); ++n) {
      const auto [wood, leaves, stirring, mass, flex] = sums[n];
      const double drag = wood + whole_.folding * leaves;
      PlantBone& bone = bones[n];
      bone.bend_wood = drag > 0 ? wood / drag : 1;
      if (!(drag > 0)) continue;
      bone.bend_leaves = leaves / drag;
      bone.bend_stirring = stirring / drag;
      bone.bend_inertia = mass / drag;
      bone.bend_lag = flex / drag;
    }
    // By the motion that its joint gives to all the drag beyond it.
    const std::vector<Lump> beyond = carried_lumps(bones);
    for (std::size_t n = bones.size(); n-- > 1;) {
      PlantBone& bone = bones[n];
      const Mat3 inertia = beyond[n].drag.inertia_about(bone.pivot).full();
      bone.importance =
          max(bone.importance, trace(Sym3::from(transpose(bone.steady) * inertia * bone.steady)));
      bones[bone.parent].importance = max(bones[bone.parent].importance, bone.importance);
    }
  }

  JoinedTrees whole_;
  Bones result_;
  std::vector<int> bone_of_link_;
  std::vector<int> hinges_;  // the link of each bone but the root
};

}  // namespace

std::vector<Lump> carried_lumps(std::span<const PlantBone> bones) {
  std::vector<Lump> carried(bones.size());
  for (std::size_t n = bones.size(); n-- > 0;) {
    carried[n] += bones[n].lump;
    if (n > 0) carried[bones[n].parent] += carried[n];
  }
  return carried;
}

Bones bones_for(std::span<const PlacedTree> trees, int most, double air_density) {
  return Reduction(trees, most, air_density).take();
}

}  // namespace bough
