#include <algorithm>
#include <numeric>

#include "core/mat3.h"
#include "core/random.h"
#include "render/draw/tree_geometry.h"
#include "sim/tree/foliage.h"

namespace bough::render {
namespace {

// A crown is sampled by these, each with an equal share of its leaf area.
struct Sprig {
  Vec3 place;
  int segment = 0;
};
using Sprigs = std::vector<Sprig>;
constexpr int sprig_count = 2048;

// Calls visit(n) `count` times in all, in proportion to each share.
template <class Visit>
void deal_out(const std::vector<double>& shares, int count, const Visit& visit) {
  const double total = std::reduce(shares.begin(), shares.end());
  double owed = 0.5;
  for (std::size_t n = 0; n < shares.size() && total > 0; ++n) {
    owed += count * shares[n] / total;
    const auto due = static_cast<int>(owed);
    for (int turn = 0; turn < due; ++turn) visit(n);
    owed -= due;
  }
}

Vec3f random_corner_weights(Random& random) {
  const double reach = std::sqrt(random.uniform());
  const double side = random.uniform();
  return Vec3{1 - reach, reach * side, reach * (1 - side)}.as<float>();
}

template <class T>
T blend_of(const TreeGeometry& geometry, const Index3& triangle, const Vec3f& weights,
           T RestVertex::* field) {
  T sum{};
  for (int corner = 0; corner < 3; ++corner)
    sum += weights[corner] * (geometry.vertices[triangle[corner]].*field);
  return sum;
}

double area_of_facet(const TreeGeometry& geometry, const Index3& triangle) {
  const auto at = [&](int vertex) { return geometry.vertices[vertex].position.as<double>(); };
  return norm(cross(at(triangle.y) - at(triangle.x), at(triangle.z) - at(triangle.x))) / 2;
}

// A mesh's leaves may spread far beyond its wood.
Sprigs sprigs_of_mesh(const Tree& tree, Random& random) {
  const TreeGeometry whole = tree_geometry(tree, 0, detail_of(Quality::low));
  std::vector<double> areas(whole.triangles.size());
  for (const Part& part : whole.parts) {
    for (std::size_t n = part.first / 3; part.is_leaf && n < (part.first + part.count) / 3; ++n)
      areas[n] = area_of_facet(whole, whole.triangles[n]);
  }
  Sprigs sprigs;
  deal_out(areas, sprig_count, [&](std::size_t n) {
    const Index3& triangle = whole.triangles[n];
    sprigs.push_back(
        {blend_of(whole, triangle, random_corner_weights(random), &RestVertex::position).as<double>(),
         whole.vertices[triangle.x].binding.carriers.front()});
  });
  return sprigs;
}

Sprigs sprigs_of(const Tree& tree, Random& random) {
  Sprigs sprigs = tree.mesh && own_leaf_area(tree.skeleton) > 0 ? sprigs_of_mesh(tree, random) : Sprigs{};
  if (!sprigs.empty()) return sprigs;
  deal_out(tree.leaf_area, sprig_count, [&](std::size_t n) {
    const Cylinder& wood = tree.skeleton[n];
    sprigs.push_back({wood.start + random.uniform() * (wood.end - wood.start), static_cast<int>(n)});
  });
  return sprigs;
}

struct Cloud {
  Vec3 centre;
  Sym3 covariance;

  explicit Cloud(const Sprigs& sprigs) {
    const double share = 1.0 / static_cast<double>(sprigs.size());
    for (const Sprig& sprig : sprigs) centre += share * sprig.place;
    for (const Sprig& sprig : sprigs) covariance = covariance + share * outer(sprig.place - centre);
  }

  // Cholesky's factor, which takes a unit sphere to one standard deviation and keeps level rings level. It is
  // at least `least` (m) thick every way.
  Mat3 axes(double least) const {
    const Sym3 c = covariance + Sym3::diagonal(square(least));
    const double zz = std::sqrt(c.zz);
    const double xz = c.xz / zz;
    const double yz = c.yz / zz;
    const double yy = std::sqrt(c.yy - yz * yz);
    const double xy = (c.xy - xz * yz) / yy;
    return {{std::sqrt(c.xx - xz * xz - xy * xy), xy, xz}, {0, yy, yz}, {0, 0, zz}};
  }
};

// By Lloyd's k-means, from centres that are as far apart as can be.
std::vector<Sprigs> clumps_of(const Sprigs& sprigs, int count) {
  std::vector<Vec3> centres{Cloud(sprigs).centre};
  const auto nearest = [&](const Sprig& sprig) {
    return std::ranges::min_element(centres, {},
                                    [&](const Vec3& at) { return dot(at - sprig.place, at - sprig.place); });
  };
  while (std::ssize(centres) < count) {
    centres.push_back(std::ranges::max(sprigs, {}, [&](const Sprig& own) {
                        return norm(*nearest(own) - own.place);
                      }).place);
  }
  std::vector<Sprigs> clumps;
  for (int pass = 0; pass < 8; ++pass) {
    clumps.assign(centres.size(), {});
    for (const Sprig& sprig : sprigs) clumps[nearest(sprig) - centres.begin()].push_back(sprig);
    std::erase_if(clumps, [](const Sprigs& clump) { return clump.empty(); });
    centres.clear();
    for (const Sprigs& clump : clumps) centres.push_back(Cloud(clump).centre);
  }
  return clumps;
}

// The segment furthest from the root that carries more than half of them.
int carrier_of_most(const Skeleton& skeleton, const Sprigs& sprigs) {
  std::vector<std::size_t> carried(skeleton.size());
  for (const Sprig& sprig : sprigs) ++carried[sprig.segment];
  auto segment = static_cast<int>(skeleton.size()) - 1;
  for (; segment > 0 && 2 * carried[segment] <= sprigs.size(); --segment)
    carried[skeleton[segment].parent] += carried[segment];
  return segment;
}

class CrownMaker {
 public:
  CrownMaker(const Tree& tree, std::uint64_t seed, double grain, const Openness& openness,
             TreeGeometry& geometry)
      : tree_(tree),
        openness_(openness),
        geometry_(geometry),
        first_(geometry.triangles.size()),
        grain_(grain),
        random_(seed),
        sprigs_(sprigs_of(tree, random_)),
        whole_(sprigs_) {
    for (const Sprig& sprig : sprigs_) bounds_.include(sprig.place);
  }

  // Lobes would make a nearly bare tree look full, or shrink to a pillar.
  bool is_too_thin() const { return whole_cover() < 0.15; }

  void make(int triangles) {
    // A large crown shows its gaps, as a nearer copy with leaves does. They would only fray a small one.
    const double gaps = 0.7 * (1 - whole_cover()) * min(triangles / 1024.0, 1.0);
    lobe_.uv = {static_cast<float>(grain_), static_cast<float>(gaps)};
    // The more there is to spend, the more of it goes on the outline.
    const auto for_lobes = min(triangles, static_cast<int>(9 * std::sqrt(triangles)));
    const bool is_spire =
        tree_.foliage.aspect > 5 && whole_.covariance.zz > max(whole_.covariance.xx, whole_.covariance.yy);
    if (is_spire) {
      add_tiers(for_lobes);
    } else {
      add_clumps(for_lobes);
    }
    // A spray takes two of what is left, and a third is saved to pay for the pixels that lobes fill.
    add_sprays((triangles - static_cast<int>(geometry_.triangles.size() - first_)) / 3, is_spire);
    geometry_.parts.push_back({.first = 3 * first_,
                               .count = 3 * (geometry_.triangles.size() - first_),
                               .is_leaf = true,
                               .is_crown = true});
  }

 private:
  double leaf_area_of(const Sprigs& sprigs) const {
    return tree_.foliage.area * static_cast<double>(sprigs.size()) / static_cast<double>(sprigs_.size());
  }

  // The share of an outline (m^2) that they hide, by Beer's law. Leaves that face every way show half their
  // area.
  double cover_of(const Sprigs& sprigs, double outline) const {
    return -std::expm1(-0.5 * leaf_area_of(sprigs) / outline);
  }

  // From the side. An even ball reaches sqrt(5) standard deviations.
  double whole_cover() const {
    const Mat3 spread = whole_.axes(least_spread_of(sprigs_));
    return cover_of(sprigs_, 5 * pi * spread.z.z * std::sqrt(spread.x.x * spread.y.y));
  }

  // m: leaves on one straight twig still take up room.
  double least_spread_of(const Sprigs& sprigs) const { return std::sqrt(leaf_area_of(sprigs)) / 20; }

  // A broadleaf's rounded masses.
  void add_clumps(int triangles) {
    constexpr int icosahedron = 20;
    const int count = max(triangles / icosahedron, 1);
    const int rings = triangles / count >= 30 ? 3 : 2;
    const int sides = triangles / count / (2 * rings);
    // Thin foliage makes a slimmer crown. Smaller lobes would part company.
    const double slim = std::sqrt(whole_cover());
    const Mat3 spread = whole_.axes(least_spread_of(sprigs_));
    for (const Sprigs& clump : clumps_of(sprigs_, count)) {
      const Cloud cloud(clump);
      const Vec3 axis = whole_.centre + (cloud.centre.z - whole_.centre.z) / spread.z.z * transpose(spread).z;
      const Vec3 centre = axis + slim * (cloud.centre - axis);
      // In standard deviations. Several must overlap.
      const double reach = count == 1 ? 2.3 : 2.55;
      const Mat3 axes =
          reach * cloud.axes(least_spread_of(clump)) * Mat3{{slim, 0, 0}, {0, slim, 0}, {0, 0, 1}};
      begin_lobe(clump);
      const auto add = [&](const Vec3& way) {
        const Vec3 place = centre + random_.uniform(0.88, 1.12) * (axes * way);
        add_vertex(place, normalized(way + normalized(place - whole_.centre)), 0.8 + 0.2 * way.z);
      };
      const double turn = random_.uniform(0, 2 * pi);
      add({0, 0, -0.8});
      for (int ring = 1; ring <= rings; ++ring) {
        const double polar = pi * ring / (rings + 1);
        for (int side = 0; side < sides; ++side)
          add(Yaw<double>::by(turn + pi * (2 * side + ring) / sides)({std::sin(polar), 0, -std::cos(polar)}));
      }
      add({0, 0, 0.9});
      close_lobe(rings, sides);
    }
  }

  // A conifer's skirts, each of which rises into the next.
  void add_tiers(int triangles) {
    const double width = 4 * std::sqrt((whole_.covariance.xx + whole_.covariance.yy) / 2);
    const int most = max(triangles / 2 / max(static_cast<int>(std::sqrt(triangles / 2.0)), 5), 1);
    // A short crown has fewer, or they would be plates.
    const int count = clamp(static_cast<int>(min(5 * bounds_.size().z / width, 1.0 * most)), 1, most);
    const int sides = triangles / 2 / count;
    const double step = bounds_.size().z / (count + 0.3);
    std::vector<Sprigs> tiers(count);
    for (const Sprig& sprig : sprigs_)
      tiers[min(static_cast<int>((sprig.place.z - bounds_.low.z) / step), count - 1)].push_back(sprig);
    for (int n = 0; n < count; ++n) {
      if (tiers[n].empty()) continue;
      const Cloud cloud(tiers[n]);
      // An even disc reaches two standard deviations.
      const double full =
          2 * std::sqrt((cloud.covariance.xx + cloud.covariance.yy) / 2 + square(least_spread_of(tiers[n])));
      // Skirts fill about two thirds of their outline.
      const double radius = full * clamp(1.5 * cover_of(tiers[n], 2 * full * step), 0.8, 1.2);
      const double hem = bounds_.low.z + (n + 0.15) * step;
      const double peak = min(hem + 2.2 * step, bounds_.high.z);
      begin_lobe(tiers[n]);
      add_vertex(on_stem(cloud.centre, hem), {0, 0, -1}, 0.3);
      const double turn = random_.uniform(0, 2 * pi);
      for (int side = 0; side < sides; ++side) {
        const Vec3 way = Yaw<double>::by(turn + 2 * pi * side / sides)({1, 0, 0});
        const bool is_notch = sides >= 8 && side % 2 == 1;
        const double reach = radius * random_.uniform(0.85, 1.15) * (is_notch ? 0.7 : 1.1);
        const double lift = step * (random_.uniform(-0.2, 0.2) + (is_notch ? 0.25 : 0));
        add_vertex(Vec3{cloud.centre.x, cloud.centre.y, hem + lift} + reach * way,
                   normalized(way + Vec3{0, 0, 0.5}), is_notch ? 0.8 : 1);
      }
      add_vertex(on_stem(cloud.centre, peak), {0, 0, 1}, n + 1 == count ? 1 : 0.45);
      close_lobe(1, sides);
    }
  }

  // At a height (m), or else straight above or below `otherwise`.
  Vec3 on_stem(const Vec3& otherwise, double height) const {
    const std::optional<StemPoint> point = stem_at(tree_, height);
    if (!point) return {otherwise.x, otherwise.y, height};
    const Cylinder& wood = tree_.skeleton[point->segment];
    return wood.start + point->along * (wood.end - wood.start);
  }

  void begin_lobe(const Sprigs& sprigs) {
    const int carrier = carrier_of_most(tree_.skeleton, sprigs);
    lobe_.element = static_cast<float>(tree_.branching.branch_of_segment[carrier]);
    lobe_.level = static_cast<float>(tree_.branching.level_of(carrier));
    lobe_.binding = Binding::to(carrier);
  }

  // `exposure` is less than 1 where the lobe itself or the next one shades it.
  void add_vertex(const Vec3& place, const Vec3& normal, double exposure) {
    const double height = clamp((place.z - bounds_.low.z) / max(bounds_.size().z, grain_), 0.0, 1.0);
    RestVertex& vertex = geometry_.vertices.emplace_back(lobe_);
    vertex.position = place.as<float>();
    vertex.normal = normal.as<float>();
    vertex.openness = static_cast<float>(exposure * (0.55 + 0.45 * height)) * openness_.at(place);
    vertex.chance = static_cast<float>(random_.uniform());
  }

  // Joins the last vertices: a lower pole, the rings from below, and an upper pole.
  void close_lobe(int rings, int sides) {
    const int top = static_cast<int>(geometry_.vertices.size()) - 1;
    const int bottom = top - rings * sides - 1;
    const auto at = [&](int ring, int side) {
      return ring < 0 ? bottom : ring == rings ? top : bottom + 1 + ring * sides + side % sides;
    };
    for (int ring = 0; ring < rings; ++ring) {
      for (int side = 0; side < sides; ++side) {
        geometry_.triangles.push_back({at(ring, side), at(ring, side + 1), at(ring + 1, side)});
        geometry_.triangles.push_back({at(ring, side + 1), at(ring, side), at(ring - 1, side + 1)});
      }
    }
  }

  // Each is rooted in a lobe and lit as it is there, so that it reads as part of the mass.
  void add_sprays(int count, bool droop) {
    std::vector<double> shares;
    for (std::size_t n = first_; n < geometry_.triangles.size(); ++n) {
      const Index3 facet = geometry_.triangles[n];
      // Few are spent where they would be buried.
      const float open = blend_of(geometry_, facet, Vec3f{1, 1, 1} / 3, &RestVertex::openness);
      shares.push_back(area_of_facet(geometry_, facet) * square(open));
    }
    deal_out(shares, count, [&](std::size_t n) { add_spray(geometry_.triangles[first_ + n], droop); });
  }

  void add_spray(Index3 facet, bool droops) {
    const Vec3f weights = random_corner_weights(random_);
    RestVertex root = geometry_.vertices[facet.x];
    root.pivot = blend_of(geometry_, facet, weights, &RestVertex::position);
    root.normal = normalized(blend_of(geometry_, facet, weights, &RestVertex::normal));
    root.openness = blend_of(geometry_, facet, weights, &RestVertex::openness);
    root.chance = static_cast<float>(random_.uniform());
    const auto any_way = [&] {
      return Vec3{random_.uniform(-1, 1), random_.uniform(-1, 1), random_.uniform(-1, 1)}.as<float>();
    };
    const Vec3f outward = droops ? Vec3f{root.normal.x, root.normal.y, -0.15F} : root.normal;
    root.midrib = normalized(normalized(outward) + (droops ? 0.3F : 0.7F) * any_way());
    // It turns less than one of its leaves would.
    root.flutter_scale = static_cast<float>(std::sqrt(tree_.foliage.size / max(grain_, tree_.foliage.size)));
    const auto size = static_cast<float>(grain_ * random_.uniform(0.7, 1.1));
    const Vec3f along = (droops ? 1.3F : 0.8F) * size * root.midrib;
    const Vec3f across = 0.6F * size * normalized(cross(root.midrib, any_way()));
    const auto first = static_cast<int>(geometry_.vertices.size());
    for (const Vec3f& corner : {across - 0.2F * along, -across - 0.2F * along, along})
      geometry_.vertices.emplace_back(root).position = root.pivot + corner;
    // One for each face, since backs are culled.
    geometry_.triangles.push_back({first, first + 1, first + 2});
    geometry_.triangles.push_back({first, first + 2, first + 1});
  }

  const Tree& tree_;
  const Openness& openness_;
  TreeGeometry& geometry_;
  std::size_t first_;  // of the crown's triangles
  double grain_;
  Random random_;
  Sprigs sprigs_;
  Cloud whole_;
  Bounds bounds_;
  RestVertex lobe_;  // what the vertices of the latest lobe share
};

}  // namespace

bool add_crown(const Tree& tree, std::uint64_t seed, int triangles, double grain, const Openness& openness,
               TreeGeometry& geometry) {
  if (tree.foliage.area == 0) return false;
  CrownMaker maker(tree, seed, grain, openness, geometry);
  if (maker.is_too_thin()) return false;
  maker.make(triangles);
  return true;
}

}  // namespace bough::render
