#include "sim/import/mesh/cards.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/mat3.h"

namespace bough {
namespace {

const Vec3& furthest_from(std::span<const Vec3> points, const Vec3& place) {
  return *std::ranges::max_element(points, {},
                                   [&](const Vec3& point) { return dot(point - place, point - place); });
}

bool share_a_long_edge(const Piece& one, const Piece& other, double length) {
  constexpr std::size_t most_pairs = 4096;
  if (one.points.size() * other.points.size() > most_pairs) return false;
  Bounds shared;
  for (const Vec3& point : one.points) {
    const auto is_there = [&](const Vec3& own) { return norm(own - point) < 1e-4 * length; };
    if (std::ranges::any_of(other.points, is_there)) shared.include(point);
  }
  return shared.size().x >= 0 && norm(shared.size()) > 0.5 * length;
}

// Upright ones that are about as tall as each other may be set round a middle, as in a tuft of grass.
bool are_a_tuft(const Card& larger, const Card& other) {
  const Vec3 apart = other.centre - larger.centre;
  return !larger.is_slender() && max(std::abs(larger.normal.z), std::abs(other.normal.z)) < 0.1 &&
         std::abs(apart.z) < 0.12 * larger.length && std::abs(dot(larger.normal, other.normal)) < 0.9 &&
         norm(apart) < 0.4 * larger.length;
}

// Leaves in a dense crown cut through each other by chance. Cards that were crossed on purpose have one
// midrib, from end to end.
bool share_a_midrib(const Piece& one, const Card& larger, const Piece& another, const Card& other) {
  const Vec3 apart = other.centre - larger.centre;
  const Vec3 line = cross(larger.normal, other.normal);
  // A card with a back of its own.
  if (norm(line) < 0.02) return norm(apart) < 0.02 * larger.width();
  const Vec3 midrib = normalized(line);
  if (norm(cross(apart, midrib)) > 0.06 * larger.width() || norm(apart) > 0.03 * larger.length) return false;
  if (larger.is_slender() && std::abs(dot(larger.axis, midrib)) < 0.98) return false;
  const auto ends_of = [&](const Piece& piece) {
    return std::ranges::minmax(piece.points, {}, [&](const Vec3& point) { return dot(point, midrib); });
  };
  const auto [first, last] = ends_of(one);
  const auto [other_first, other_last] = ends_of(another);
  return max(std::abs(dot(first - other_first, midrib)), std::abs(dot(last - other_last, midrib))) <
         0.02 * larger.length;
}

// Corners are few and far apart on a card, and wood meets it between them.
std::vector<Vec3> samples_on(const Piece& piece) {
  constexpr std::size_t most_triangles_tried = 24;
  std::vector<Vec3> samples;
  for (std::size_t n = 0; n < piece.triangles.size();
       n += 1 + piece.triangles.size() / most_triangles_tried) {
    const Index3& triangle = piece.triangles[n];
    for (int corner = 0; corner < 3; ++corner) {
      const Vec3& from = piece.points[triangle[corner]];
      samples.insert(samples.end(), {from, 0.5 * (from + piece.points[triangle[(corner + 1) % 3]])});
    }
  }
  return samples;
}

// From 0 at the base to 1 at the tip, for each point.
std::vector<double> shares_along(const Piece& piece, const Card& card, const Hold& hold) {
  std::vector<double> shares;
  if (card.is_slender() && card.is_connected) {
    shares = Shell(piece).geodesics_from(hold.base.points).distance;
    // SpeedTree's sprigs are one piece, and yet not connected.
    if (!std::isfinite(std::ranges::max(shares))) shares.clear();
  }
  for (std::size_t n = shares.size(); n < piece.points.size(); ++n)
    shares.push_back(max(dot(piece.points[n] - hold.base.centre, hold.outward), 0.0));
  const double longest = max(std::ranges::max(shares), 1e-30);
  for (double& share : shares) share /= longest;
  return shares;
}

// The middle of the line along which the shares have some value, and its length (m).
std::pair<Vec3, double> cut_at(const Piece& piece, std::span<const double> shares, double level) {
  Vec3 moment;
  double length = 0;
  for (const Index3& triangle : piece.triangles) {
    std::array<Vec3, 2> ends;
    int found = 0;
    for (int corner = 0; corner < 3; ++corner) {
      const int from = triangle[corner];
      const int to = triangle[(corner + 1) % 3];
      if ((shares[from] < level) == (shares[to] < level)) continue;
      const double part = (level - shares[from]) / (shares[to] - shares[from]);
      ends.at(found++) = piece.points[from] + part * (piece.points[to] - piece.points[from]);
    }
    length += norm(ends[1] - ends[0]);
    moment += norm(ends[1] - ends[0]) / 2 * (ends[0] + ends[1]);
  }
  return {moment / max(length, 1e-30), length};
}

}  // namespace

Card::Card(const Piece& piece, double one_sided_area) : area(one_sided_area) {
  const Vec3& origin = piece.points.front();
  Sym3 spread;
  double total = 0;
  for (const Index3& triangle : piece.triangles) {
    const Vec3 facing = area_vector(piece.points, triangle);
    normal += dot(facing, normal) < 0 ? -facing : facing;
    total += norm(facing);
    // The middles of its sides give a triangle's second moments exactly.
    for (int corner = 0; corner < 3; ++corner) {
      const Vec3 middle =
          0.5 * (piece.points[triangle[corner]] + piece.points[triangle[(corner + 1) % 3]]) - origin;
      centre += norm(facing) / 3 * middle;
      spread = spread + norm(facing) / 3 * outer(middle);
    }
  }
  centre = centre / max(total, 1e-300);
  spread = spread - total * outer(centre);
  centre += origin;
  normal = normalized(normal);
  const Vec3& end = furthest_from(piece.points, centre);
  axis = furthest_from(piece.points, end) - end;
  length = norm(axis);
  axis = normalized(axis);
  for (int round = 0; round < 8 && total > 0; ++round)
    axis = normalized(spread * axis / (total * square(length)));
}

std::vector<std::vector<int>> crossed_cards(std::span<const Piece* const> pieces, std::span<const Card> cards,
                                            double mesh_height) {
  constexpr std::size_t most_in_a_set = 8;
  Skeleton centres;
  centres.reserve(cards.size());
  for (const Card& card : cards) centres.push_back({.start = card.centre, .end = card.centre});
  const WoodIndex near(std::move(centres));
  std::vector<int> order(cards.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int n) { return cards[n].area; });

  std::vector<bool> is_taken(cards.size());
  std::vector<std::vector<int>> sets;
  for (const int first : order) {
    if (is_taken[first]) continue;
    is_taken[first] = true;
    const Card& card = cards[first];
    std::vector set{first};
    for (const auto [other, gap] : near.within(card.centre, 1.5 * card.width())) {
      if (is_taken[other] || cards[other].area < 0.45 * card.area || set.size() == most_in_a_set) continue;
      const bool is_tuft = card.length > 0.3 * mesh_height && are_a_tuft(card, cards[other]);
      if (!is_tuft && !share_a_midrib(*pieces[first], card, *pieces[other], cards[other]) &&
          !share_a_long_edge(*pieces[first], *pieces[other], card.length))
        continue;
      is_taken[other] = true;
      set.push_back(other);
    }
    if (set.size() > 1) sets.push_back(std::move(set));
  }
  return sets;
}

Piece joined(std::span<const Piece* const> pieces) {
  Piece whole{.node = pieces.front()->node};
  for (const Piece* piece : pieces) {
    const auto first = static_cast<int>(whole.points.size());
    std::ranges::copy(piece->points, std::back_inserter(whole.points));
    std::ranges::copy(piece->tissue_of_triangle, std::back_inserter(whole.tissue_of_triangle));
    for (const Index3& triangle : piece->triangles)
      whole.triangles.push_back(triangle + Index3{first, first, first});
    for (const auto& [vertex, point] : piece->vertices) whole.vertices.emplace_back(vertex, first + point);
  }
  return whole;
}

Hold hold_along(const Piece& piece, const Vec3& outward) {
  const auto along = [&](const Vec3& point) { return dot(point, outward); };
  const auto [first, last] = std::ranges::minmax(piece.points, {}, along);
  Hold hold{{.is_open = true}, outward};
  for (int point = 0; point < std::ssize(piece.points); ++point) {
    if (along(piece.points[point] - first) <= 0.05 * along(last - first)) hold.base.points.push_back(point);
  }
  // Of their box, since the points of a rim are seldom spread evenly.
  hold.base.centre = bounds_of(gathered(piece.points, hold.base.points)).centre();
  return hold;
}

Hold hold_on_ground(const Piece& piece, const Card& card, const Vec3& hub) {
  if (!card.is_slender()) {
    const Vec3 away{card.centre.x - hub.x, card.centre.y - hub.y, 0};
    if (bounds_of(piece.points).size().z > 0.3 * card.length) return hold_along(piece, {0, 0, 1});
    return hold_along(piece, norm(away) > 0.05 * card.length ? normalized(away) : card.axis);
  }
  const auto remoteness = [&](const Hold& hold) {
    const Vec3 offset = hold.base.centre - hub;
    return offset.z + 0.6 * std::hypot(offset.x, offset.y);
  };
  return std::ranges::min({hold_along(piece, card.axis), hold_along(piece, -card.axis)}, {}, remoteness);
}

bool is_pointed(const Piece& piece, const Card& card, const Hold& hold) {
  const std::vector<double> shares = shares_along(piece, card, hold);
  return cut_at(piece, shares, 0.97).second < 0.5 * cut_at(piece, shares, 0.1).second;
}

Grip grip_of(const Piece& piece, const Card& card, const WoodIndex& wood,
             const std::function<bool(int)>& accepts) {
  const double reach = min(0.1 * card.length, card.width());
  const bool is_by_middle = wood.nearest(card.centre, accepts, min(reach, 0.25 * card.width())).cylinder >= 0;
  Grip best;
  const auto offer = [&](const Vec3& place, const auto& hold_there) {
    const auto [cylinder, gap] = wood.nearest(place, accepts, max(best.gap, 0.0));
    // Of two places within the wood, the first.
    if (cylinder >= 0 && max(gap, 0.0) < best.gap)
      best = {hold_there(), cylinder, max(gap, 0.0), gap < reach, is_by_middle};
  };
  if (card.is_slender()) {
    const Vec3 downward = card.axis.z > 0 ? -card.axis : card.axis;
    for (const Vec3& outward : {downward, -downward}) {
      Hold hold = hold_along(piece, outward);
      offer(hold.base.centre, [&] { return hold; });
      for (const int point : {hold.base.points.front(), hold.base.points.back()})
        offer(piece.points[point], [&] { return hold; });
      if (best.touches) return best;
    }
    // A pair of leaves may be one strip, folded at the stem.
    const auto touches = [&](const Vec3& place) {
      return wood.nearest(place, accepts, min(reach, 0.3 * best.gap)).cylinder >= 0;
    };
    best.is_by_middle = is_by_middle || std::ranges::any_of(samples_on(piece), touches);
    return best;
  }
  for (const Vec3& place : samples_on(piece))
    offer(place, [&] { return Hold{{.centre = place, .is_open = true}, normalized(card.centre - place)}; });
  best.is_by_middle = is_by_middle || norm(best.hold.base.centre - card.centre) < 0.25 * card.length;
  if (best.cylinder >= 0 && !best.is_by_middle)
    best.hold.base.points = hold_along(piece, best.hold.outward).base.points;
  return best;
}

Limb spine_of(const Piece& piece, const Card& card, const Hold& hold, double leaf_area) {
  constexpr double radius_in_widths = 0.02;
  const int count = card.is_slender() ? 6 : 3;
  const std::vector<double> shares = shares_along(piece, card, hold);
  const double radius = radius_in_widths * max(card.width(), 1e-3 * card.length);
  Limb limb{.widest = card.width() / 2};
  Vec3 start = hold.base.centre;
  double all_widths = 0;
  for (int n = 0; n < count; ++n) {
    // The very tip may be one corner.
    const auto [middle, girth] = cut_at(piece, shares, min((n + 1.0) / count, 0.96));
    const double least = 0.02 * card.length;
    const Vec3 end = girth > 0 && norm(middle - start) > least ? middle : start + least * hold.outward;
    const double width = max(cut_at(piece, shares, (n + 0.5) / count).second, 1e-9 * card.length);
    limb.cylinders.push_back({n - 1, std::exchange(start, end), end, radius, 1, width});
    limb.roles.push_back({n == 0});
    all_widths += width;
  }
  for (Cylinder& cylinder : limb.cylinders) cylinder.leaf_area *= leaf_area / all_widths;
  limb.cylinder_of_point.reserve(shares.size());
  for (const double share : shares)
    limb.cylinder_of_point.push_back(min(static_cast<int>(share * count), count - 1));
  return limb;
}

}  // namespace bough
