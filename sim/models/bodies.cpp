#include "sim/models/bodies.h"

#include "sim/dynamics/air_load.h"

namespace bough {
namespace {

constexpr double usual_speed = 8;  // m/s, at which leaves and wood are weighed against each other

double usual_folding(const Foliage& leaves) {
  return std::pow(1 + square(usual_speed / leaves.streamlining_speed), leaves.vogel_exponent / 2);
}

Lump::Moments along_rod(double total, const Link& link, double radius) {
  const Vec3 centre = link.pivot + link.span / 2;
  return {total, total * centre,
          total * (outer(centre) +
                   axial_tensor(normalized(link.span), dot(link.span, link.span) / 12, square(radius) / 4))};
}

}  // namespace

Sym3 Lump::Moments::inertia_about(const Vec3& point) const {
  const Sym3 spread =
      second + total * outer(point) - Sym3::from(product_of(first, point) + product_of(point, first));
  return Sym3::diagonal(trace(spread)) - spread;
}

Lump& Lump::operator+=(const Lump& other) {
  const auto sum = [](const Moments& a, const Moments& b) {
    return Moments{a.total + b.total, a.first + b.first, a.second + b.second};
  };
  return *this = {sum(mass, other.mass), sum(drag, other.drag), wood + other.wood, leaves + other.leaves,
                  stirring + other.stirring};
}

Bodies::Load Bodies::drag(std::size_t link, const Vec3& bend) const {
  const Lump& lump = lumps[link];
  const Vec3& pivot = linkage.links[link].pivot;
  const Vec3 force = across_share * (lump.wood * bend) + folding * lump.leaves * bend;
  return {force, cross(lump.drag.centre_or(pivot) - pivot, force)};
}

// A tree that cannot stand has no static answer with its weight.
LinkFactors Bodies::factors() const {
  if (auto with_weight = LinkFactors::of(LinkStiffness(linkage, 1, 1))) return std::move(*with_weight);
  return LinkFactors::of(LinkStiffness(linkage, 1, 0)).value();
}

std::vector<Bodies::Motion> Bodies::bent(const LinkFactors& stiffness,
                                         const std::function<Load(std::size_t link)>& load_on) const {
  const std::vector<Link>& links = linkage.links;
  std::vector<double> turns(3 * size());
  std::vector<Load> beyond(size());
  for (std::size_t n = size(); n-- > 0;) {
    const Load own = load_on(n);
    set_part(turns, n, own.moment + beyond[n].moment);
    if (links[n].parent < 0) continue;
    const Vec3 force = own.force + beyond[n].force;
    beyond[links[n].parent].force += force;
    beyond[links[n].parent].moment += cross(linkage.offset(links[n]), force);
  }
  stiffness.solve_lower(turns);
  stiffness.solve_upper(turns);
  std::vector<Motion> motions;
  motions.reserve(size());
  for (const Link& link : links) {
    const Motion parent = link.parent < 0 ? Motion() : motions[link.parent];
    const Vec3 turn = part_of(turns, motions.size());
    motions.push_back({turn, parent.at(linkage.offset(link)), turn - parent.turn});
  }
  return motions;
}

std::array<std::vector<Bodies::Motion>, 3> Bodies::bent_evenly() const {
  const LinkFactors stiffness = factors();
  std::array<std::vector<Motion>, 3> all;
  for (int axis = 0; axis < 3; ++axis) {
    Vec3 bend;
    bend[axis] = 1;
    all[axis] = bent(stiffness, [&](std::size_t link) { return drag(link, bend); });
  }
  return all;
}

JoinedTrees::JoinedTrees(std::span<const PlacedTree> trees, double air_density) {
  linkage.gravity = trees.front().tree->linkage.gravity;
  folding = usual_folding(trees.front().tree->foliage);
  for (const auto& [tree, base] : trees) add(*tree, base, air_density);
}

void JoinedTrees::add(const Tree& tree, const Vec3& base, double air_density) {
  const auto first_link = static_cast<int>(size());
  const auto first_segment = static_cast<int>(skeleton.size());
  for (Cylinder segment : tree.skeleton) {
    segment.start += base;
    segment.end += base;
    if (segment.parent >= 0) segment.parent += first_segment;
    skeleton.push_back(segment);
  }
  for (const int link : tree.linkage.link_of_segment) linkage.link_of_segment.push_back(first_link + link);
  for (Link link : tree.linkage.links) {
    link.pivot += base;
    if (link.parent >= 0) link.parent += first_link;
    Lump& lump = lumps.emplace_back();
    if (link.segment >= 0) {
      const Cylinder& segment = tree.skeleton[link.segment];
      const auto [wood, leaves] =
          drag_factors(segment, tree.leaf_area[link.segment], tree.wood, tree.foliage, air_density);
      const double folded = leaves * usual_folding(tree.foliage);
      lump = {along_rod(link.mass, link, segment.radius),
              along_rod(square(across_share) * wood + folded, link, segment.radius),
              axial_tensor<double>(segment.direction(), 0, wood), folded / folding,
              leaves * stirring_speed(tree)};
      link.segment += first_segment;
    }
    linkage.links.push_back(link);
    tree_of_link.push_back(&tree);
  }
}

int JoinedTrees::segment_of(int link) const {
  const Link& own = linkage.links[link];
  return own.segment >= 0 ? own.segment : linkage.links[own.parent].segment;
}

}  // namespace bough
