#include "sim/tree/allometry.h"

#include <algorithm>
#include <numeric>

#include "core/cpu.h"
#include "sim/tree/skeleton.h"

namespace bough {

namespace {

constexpr double least_crown_depth = 0.3;  // of the height
constexpr double interleaving = 1.25;      // how far a crown reaches, over its share of the gap
constexpr double least_room = 1.0 / 3;

Vec3 widened(const Vec3& point, double factor) { return {factor * point.x, factor * point.y, point.z}; }

void move(Cylinder& cylinder, const Vec3& start, const Vec3& end, double radii) {
  const double stretch = norm(end - start) / cylinder.length();
  cylinder.start = start;
  cylinder.end = end;
  cylinder.radius *= radii;
  cylinder.leaf_area *= square(radii);
  cylinder.twig_area *= radii * stretch;
  cylinder.twig_volume *= square(radii) * stretch;
  cylinder.given_section_modulus *= radii * square(radii);
}

// How many segments from the base have one child each, and then the first that has more. Zero with no fork.
std::size_t bole_of(const Skeleton& skeleton) {
  std::vector<int> children(skeleton.size());
  for (std::size_t n = 1; n < skeleton.size(); ++n) ++children[skeleton[n].parent];
  const auto fork = std::ranges::find_if(children, [](int count) { return count > 1; });
  return fork == children.end() ? 0 : fork - children.begin() + 1;
}

// The crown keeps its top and loses depth, and the bole grows to meet it. That tapers so that the wind on the
// crown stresses it as evenly as it did, and the crown's wood and leaves follow its top.
Reshaped with_short_crown(const Skeleton& open, std::size_t bole, double width) {
  const double height = bounds_of(open).high.z;
  const double old_base = open[bole - 1].end.z;
  const double depth = clamp(std::cbrt(square(width)) * (height - old_base),
                             min(least_crown_depth * height, height - old_base), height - old_base);
  const double base = height - depth;
  const auto taper = [&](double share, double crown_base) {
    return std::cbrt(1 - share * crown_base / (0.5 * (crown_base + height)));
  };
  const auto thinning = [&](double share) { return taper(share, base) / taper(share, old_base); };

  Skeleton skeleton;
  const double stretch = base / old_base;
  const auto pieces = static_cast<int>(std::ceil(stretch - 0.25));
  for (const Cylinder& whole : std::span(open).first(bole)) {
    const auto at = [&](double piece) { return whole.start + piece / pieces * (whole.end - whole.start); };
    const auto raised = [&](const Vec3& point) { return Vec3{point.x, point.y, stretch * point.z}; };
    for (int n = 0; n < pieces; ++n) {
      Cylinder& piece = skeleton.emplace_back(whole);
      piece.parent = static_cast<int>(skeleton.size()) - 2;
      move(piece, raised(at(n)), raised(at(n + 1)), thinning(at(n + 0.5).z / old_base));
    }
  }
  const auto added = static_cast<int>(skeleton.size() - bole);
  const auto raised = [&](const Vec3& point) {
    return Vec3{point.x, point.y, base + (point.z - old_base) * depth / (height - old_base)};
  };
  for (const Cylinder& whole : std::span(open).subspan(bole)) {
    Cylinder& own = skeleton.emplace_back(whole);
    own.parent += added;
    move(own, raised(whole.start), raised(whole.end), thinning(1));
  }
  return {std::move(skeleton), square(thinning(1))};
}

}  // namespace

StemProfile::StemProfile(const Skeleton& skeleton)
    : height_(bounds_of(skeleton).high.z - skeleton.front().start.z) {
  const std::vector<int> branches = find_branches(skeleton).branch_of_segment;
  for (std::size_t n = 0; n < skeleton.size(); ++n) {
    if (branches[n] == 0) stem_.push_back(skeleton[n]);
  }
}

double StemProfile::dbh(double scale) const {
  constexpr double breast_height = 1.3;  // m
  const double level = stem_.front().start.z + min(breast_height / scale, height_ / 4);
  const auto found =
      std::ranges::find_if(stem_, [&](const Cylinder& own) { return own.end.z >= level - 1e-9; });
  return 2 * scale * (found == stem_.end() ? stem_.front() : *found).radius;
}

// Greenhill's result for a cone.
double tallest_stem(double diameter, const Wood& wood, double gravity) {
  return 1.24 * std::cbrt(wood.youngs_modulus * square(diameter) / (wood.density * gravity));
}

Reshaped reshaped(const Skeleton& skeleton, const Proportions& proportions) {
  const auto [stem, crown, is_grown] = proportions;
  const std::size_t bole = is_grown && crown < 1 ? bole_of(skeleton) : 0;
  Reshaped result =
      bole > 0 && skeleton[bole - 1].end.z > 0 ? with_short_crown(skeleton, bole, crown) : Reshaped{skeleton};
  for (Cylinder& cylinder : result.skeleton)
    move(cylinder, widened(cylinder.start, crown), widened(cylinder.end, crown), stem);
  result.leaf_factor *= square(stem);
  return result;
}

TreeMesh widened(TreeMesh mesh, double factor, const Vec3& about) {
  for (Vec3& position : mesh.surface.positions) position = about + widened(position - about, factor);
  for (Vec3f& normal : mesh.surface.normals)
    normal = normalized(widened(normal.as<double>(), 1 / factor)).as<float>();
  for (MeshElement& element : mesh.elements) {
    const Vec3 direction = widened(element.direction, factor);
    element.pivot = about + widened(element.pivot - about, factor);
    element.direction = normalized(direction);
    element.extent *= norm(direction);
  }
  mesh.widening *= factor;
  return mesh;
}

// Two crowns share the gap between their stems by their radii, unless one stands under the other. The room
// that is left is that of a disc of the same area.
std::vector<double> room_among(std::span<const OpenCrown> crowns) {
  constexpr int directions = 12;
  std::array<Vec3, directions> ways;
  for (int n = 0; n < directions; ++n) ways[n] = Yaw<double>::by(2 * pi * n / directions)({1, 0, 0});
  std::vector<OpenCrown> sorted(crowns.begin(), crowns.end());
  const auto x_of = [](const OpenCrown& crown) { return crown.base.x; };
  std::ranges::stable_sort(sorted, {}, x_of);
  const double widest = crowns.empty() ? 0 : std::ranges::max(crowns, {}, &OpenCrown::radius).radius;

  std::vector<double> rooms(crowns.size(), 1);
  in_parallel(crowns.size(), [&](std::size_t index) {
    const OpenCrown& own = crowns[index];
    if (own.radius == 0) return;
    std::array<double, directions> reaches{};
    reaches.fill(1);
    const double range = own.radius + widest;
    for (auto other = std::ranges::lower_bound(sorted, own.base.x - range, {}, x_of);
         other != sorted.end() && other->base.x < own.base.x + range; ++other) {
      const Vec3 gap{other->base.x - own.base.x, other->base.y - own.base.y, 0};
      if (std::abs(gap.y) > range || other->height < 0.7 * own.height || other->height > 2 * own.height)
        continue;
      for (int n = 0; n < directions; ++n) {
        if (const double ahead = dot(gap, ways[n]); ahead > 0)
          reaches[n] = min(reaches[n], interleaving * dot(gap, gap) / (ahead * (own.radius + other->radius)));
      }
    }
    rooms[index] =
        max(std::sqrt(std::inner_product(reaches.begin(), reaches.end(), reaches.begin(), 0.0) / directions),
            least_room);
  });
  return rooms;
}

double room_at_spacing(double radius, double spacing) {
  return clamp(interleaving * spacing / (std::sqrt(pi) * radius), least_room, 1.0);
}

namespace {

// Of the model's radius. Resolved wood scatters about the model by a quarter, so this is two deviations
// below.
constexpr double thinnest_credible = 0.6;
// A scan measures over bark, which is at least a tenth of most trees' volume (Brack and Wood 1998, Forest
// Mensuration) and so a twentieth of their radius. It is counted as half as stiff as wood.
constexpr double under_bark = 0.975;

double quantile(std::vector<double> values, double part) {
  const auto at = values.begin() + std::lround(part * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

struct Tips {
  std::size_t count = 0;
  double thinnest = 0, usual_radius = 0, usual_length = 0;  // m
  double square_radii = 0;                                  // m^2, summed
};

Tips tips_of(const Skeleton& scan) {
  std::vector<bool> is_parent(scan.size());
  for (std::size_t n = 1; n < scan.size(); ++n) is_parent[scan[n].parent] = true;
  std::vector<double> radii;
  std::vector<double> lengths;
  double square_radii = 0;
  for (std::size_t n = 0; n < scan.size(); ++n) {
    if (is_parent[n]) continue;
    radii.push_back(scan[n].radius);
    lengths.push_back(scan[n].length());
    square_radii += square(scan[n].radius);
  }
  // A twig's error is nearly always outward, so the thinnest have their true size. But those far under the
  // lower quartile are failed fits, however many they are.
  const double quartile = quantile(radii, 0.25);
  std::vector<double> credible = radii;
  std::erase_if(credible, [&](double radius) { return radius < quartile / 3; });
  const double thinnest = max(quantile(credible, 0.02), quartile / 2);
  return {radii.size(), thinnest, quantile(radii, 0.5), quantile(lengths, 0.5), square_radii};
}

// Wood does not swell toward its tip, so where it often does the radii are a fitter's. One that forces a
// taper is told by its tips: most are far thicker than the thinnest, and together they outdo the stem.
bool shows_fitting_errors(const Skeleton& scan, const Tips& tips, double stem_radius) {
  constexpr std::size_t fewest_tips = 20;  // to tell errors from a shape that is meant
  constexpr double often = 0.05;
  if (tips.count < fewest_tips) return false;
  const auto swellings = std::ranges::count_if(scan, [&](const Cylinder& cylinder) {
    return cylinder.parent >= 0 && cylinder.radius > 1.02 * scan[cylinder.parent].radius;
  });
  return static_cast<double>(swellings) > often * static_cast<double>(scan.size()) ||
         (tips.usual_radius > 2 * tips.thinnest && tips.square_radii > square(stem_radius));
}

// The logarithm of the length of wood that each cylinder carries, over a tip's.
std::vector<double> log_lengths_carried(const Skeleton& scan, double tip_length) {
  std::vector<double> carried(scan.size());
  for (auto n = scan.size(); n-- > 0;) {
    carried[n] += scan[n].length();
    if (n > 0) carried[scan[n].parent] += carried[n];
    carried[n] = std::log(max(carried[n] / tip_length, 1.0));
  }
  return carried;
}

// The median, by volume, of the exponents that lead from a tip to each cylinder of at least `least_radius`.
double fitted_exponent(const Skeleton& scan, const std::vector<double>& log_lengths, double tip_radius,
                       double least_radius) {
  std::vector<std::pair<double, double>> exponent_and_volume;
  double remaining = 0;
  for (std::size_t n = 0; n < scan.size(); ++n) {
    if (scan[n].radius < least_radius || log_lengths[n] == 0) continue;
    exponent_and_volume.emplace_back(std::log(under_bark * scan[n].radius / tip_radius) / log_lengths[n],
                                     scan[n].volume());
    remaining += scan[n].volume() / 2;
  }
  std::ranges::sort(exponent_and_volume);
  for (const auto& [exponent, volume] : exponent_and_volume) {
    remaining -= volume;
    if (remaining <= 0) return exponent;
  }
  return 0;
}

}  // namespace

std::optional<RadiusCorrection> correct_radii(Skeleton& scan) {
  const Tips tips = tips_of(scan);
  const double stem_radius = std::ranges::max(scan, {}, &Cylinder::radius).radius;
  if (!shows_fitting_errors(scan, tips, stem_radius)) return std::nullopt;
  const std::vector<double> log_lengths = log_lengths_carried(scan, tips.usual_length);
  // A small tree was scanned from nearer, and its stem is the best wood that it has.
  const double resolved = min(resolved_radius, stem_radius / 2);
  RadiusCorrection correction{.volume_before = wood_volume(scan),
                              .tip_radius = tips.thinnest,
                              .exponent = fitted_exponent(scan, log_lengths, tips.thinnest, resolved)};
  if (correction.exponent <= 0) return std::nullopt;

  for (std::size_t n = 0; n < scan.size(); ++n) {
    const double scanned = scan[n].radius;
    const double model = tips.thinnest * std::exp(correction.exponent * log_lengths[n]);
    const double trust = square(model) / (square(model) + square(resolved_radius));
    const double radius = max(trust * under_bark * scanned + (1 - trust) * model, thinnest_credible * model);
    // A scanned twig's excess stands for the finer twigs that were missed, which weigh little.
    scan[n].twig_area += 2 * max(scanned - radius, 0.0) * scan[n].length();
    scan[n].radius = radius;
    correction.thinned += radius < 0.9 * scanned ? 1 : 0;
    correction.thickened += radius > 1.1 * scanned ? 1 : 0;
  }
  correction.volume_after = wood_volume(scan);
  return correction;
}

}  // namespace bough
