#define BOUGH_RUNTIME_IMPLEMENTATION
#include "sim/models/runtime.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/error.h"
#include "core/units.h"

namespace bough {
namespace {

// The same map, for vectors with y up.
Mat3 in_runtime(const Mat3& m) { return {to_y_up(m.x), to_y_up(m.z), -to_y_up(m.y)}; }

void set_rows(float* values, const Mat3& matrix) {
  const auto [x, y, z] = in_runtime(matrix).as<float>();
  std::ranges::copy(std::array{x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z}, values);
}

void set_symmetric(float* values, const Sym3& matrix) {
  const Sym3f a = Sym3::from(in_runtime(matrix.full())).as<float>();
  std::ranges::copy(std::array{a.xx, a.yy, a.zz, a.xy, a.xz, a.yz}, values);
}

// The quartic through r^(-2 vogel_exponent), at Chebyshev's nodes for winds of up to 70 times the folding
// speed.
void set_folding(float* powers, double vogel_exponent) {
  constexpr int count = 5;
  const auto node = [](int n) { return 0.56 + 0.44 * std::cos(pi * (n + 0.5) / count); };
  std::array<double, count> sum{};
  for (int n = 0; n < count; ++n) {
    std::array<double, count> term{std::pow(node(n), -2 * vogel_exponent)};
    for (int other = 0; other < count; ++other) {
      for (int power = count; other != n && power-- > 0;)
        term[power] =
            ((power > 0 ? term[power - 1] : 0) - node(other) * term[power]) / (node(n) - node(other));
    }
    std::ranges::transform(sum, term, sum.begin(), std::plus());
  }
  std::ranges::copy(sum, powers);
}

// For each bone, how many details move it.
std::vector<int> details_of(std::span<const PlantBone> bones) {
  constexpr std::size_t fewest = 4;
  std::vector<int> order(bones.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int n) { return bones[n].importance; });
  std::vector<int> details(bones.size());
  for (std::size_t count = bones.size(); details.front() == 0 || count >= fewest; count /= 4) {
    for (const int n : std::span(order).first(count)) ++details[n];
  }
  // The root feels no wind that a stem could follow.
  for (std::size_t n = 1; n < bones.size(); ++n)
    details[n] = bones[n].parent == 0 ? details.front() : details[n];
  return details;
}

bough_runtime::Body body_of(const PlantBone& bone, const Lump& lump, const Vec3& weight_lever) {
  bough_runtime::Body body{.mass = static_cast<float>(lump.mass.total),
                           .leaves = static_cast<float>(lump.leaves),
                           .stirring = static_cast<float>(lump.stirring)};
  const Vec3 centre = lump.drag.centre_or(bone.pivot);
  const double per_drag = lump.drag.total > 0 ? 1 / lump.drag.total : 0;
  // With no inertia about its own axis, a twig that whips could spin away.
  const Sym3 inertia = lump.mass.inertia_about(bone.pivot);
  set_symmetric(body.inertia, inertia + Sym3::diagonal(2e-3 * (inertia.xx + inertia.yy + inertia.zz)));
  set_in_runtime(body.first_moment, lump.mass.first - lump.mass.total * bone.pivot);
  set_in_runtime(body.weight_lever, weight_lever);
  set_in_runtime(body.drag_centre, centre - bone.pivot);
  set_symmetric(body.wood, lump.wood);
  set_symmetric(body.spread, per_drag * lump.drag.inertia_about(centre));
  set_symmetric(body.pivot_spread, per_drag * lump.drag.inertia_about(bone.pivot));
  return body;
}

std::vector<bough_runtime::Body> bodies_at(int detail, std::span<const PlantBone> bones,
                                           std::span<const int> details, std::span<const Lump> carried) {
  std::vector<Lump> lumps(bones.size());
  std::vector<Vec3> hung(bones.size());  // kg m, of the children's mass at their pivots
  for (std::size_t n = 0; n < bones.size(); ++n) {
    lumps[n] += bones[n].lump;
    if (n == 0) continue;
    const int parent = bones[n].parent;
    if (details[n] > detail) {
      hung[parent] += carried[n].mass.total * (bones[n].pivot - bones[parent].pivot);
    } else {
      lumps[parent] += carried[n];
    }
  }
  std::vector<bough_runtime::Body> bodies;
  for (std::size_t n = 0; n < bones.size(); ++n) {
    const Lump::Moments& mass = lumps[n].mass;
    if (details[n] > detail)
      bodies.push_back(body_of(bones[n], lumps[n], hung[n] + mass.first - mass.total * bones[n].pivot));
  }
  return bodies;
}

bough_runtime::Bone bone_of(const PlantBone& own, const Vec3& parents_pivot, const Lump& carried) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  bough_runtime::Bone bone{.dashpot = narrow(own.damping.dashpot),
                           .weight = narrow(own.damping.weight),
                           .time = narrow(own.damping.time),
                           .radius = narrow(own.radius),
                           .bend_wood = narrow(own.bend_wood),
                           .bend_leaves = narrow(own.bend_leaves),
                           .bend_stirring = narrow(own.bend_stirring),
                           .bend_inertia = narrow(own.bend_inertia),
                           .bend_lag = narrow(own.bend_lag)};
  set_in_runtime(bone.pivot, own.pivot);
  set_in_runtime(bone.offset, own.pivot - parents_pivot);
  set_symmetric(bone.stiffness, own.stiffness);
  set_in_runtime(bone.carried_lever, carried.mass.first - carried.mass.total * own.pivot);
  set_in_runtime(bone.tip, own.tip - own.pivot);
  set_rows(bone.flex, own.flex.per_bend.as<double>());
  set_in_runtime(bone.flex_arm, own.flex.arm.as<double>());
  set_rows(bone.steady, own.steady);
  return bone;
}

template <class Record>
void append(const Record& record, std::vector<std::uint32_t>& words) {
  const auto own = std::bit_cast<std::array<std::uint32_t, sizeof(Record) / sizeof(std::uint32_t)>>(record);
  words.insert(words.end(), own.begin(), own.end());
}

}  // namespace

void set_in_runtime(float* vector, const Vec3& value) {
  const Vec3f own = to_y_up(value).as<float>();
  std::ranges::copy(std::array{own.x, own.y, own.z}, vector);
}

std::vector<std::uint32_t> runtime_data(const Bones& plant, const std::function<double(double)>& exposure) {
  const std::vector<PlantBone>& bones = plant.bones;
  const std::vector<int> details = details_of(bones);
  const std::vector<Lump> carried = carried_lumps(bones);
  bough_runtime::Header header{
      .magic = bough_runtime::magic,
      .version = BOUGH_FORMAT_VERSION,
      .bones = static_cast<int>(bones.size()),
      .details = details.front(),
      .gravity = static_cast<float>(plant.gravity),
      .inverse_square_speed = static_cast<float>(1 / square(plant.foliage.streamlining_speed)),
      .settling_step = static_cast<float>(min(0.1 / plant.frequency, 0.2))};
  set_folding(header.folding, plant.foliage.vogel_exponent);
  std::vector<std::uint32_t> words(sizeof header / sizeof(std::uint32_t));
  std::vector<int> depths;
  std::vector<double> paths;  // m along the bones to each pivot
  for (const PlantBone& own : bones) {
    const bool is_root = own.parent < 0;
    const Vec3 above = is_root ? own.pivot : bones[own.parent].pivot;
    bough_runtime::Bone bone = bone_of(own, above, carried[depths.size()]);
    bone.details = details[depths.size()];
    bone.depth = depths.emplace_back(is_root ? 0 : depths[own.parent] + 1);
    bone.exposure = static_cast<float>(exposure(own.lump.drag.centre_or(own.pivot).z));
    paths.push_back(is_root ? 0 : paths[own.parent] + norm(own.pivot - above));
    header.reach =
        max(header.reach, static_cast<float>(paths.back() + norm(own.tip - own.pivot) + own.radius));
    append(bone, words);
  }
  for (int detail = 0; detail < header.details; ++detail) {
    for (const bough_runtime::Body& body : bodies_at(detail, bones, details, carried)) append(body, words);
  }
  header.bytes = static_cast<std::uint32_t>(std::span(words).size_bytes());
  std::memcpy(words.data(), &header, sizeof header);
  header.checksum = bough_runtime::checksum_of(words.data(), header.bytes);
  std::memcpy(words.data(), &header, sizeof header);
  return words;
}

std::shared_ptr<const std::vector<std::uint32_t>> words_in(std::string_view bytes) {
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::copy_n(bytes.begin(), std::span(words).size_bytes(), reinterpret_cast<char*>(words.data()));
  return std::make_shared<const std::vector<std::uint32_t>>(std::move(words));
}

RuntimeStand::RuntimeStand(std::shared_ptr<const std::vector<std::uint32_t>> data, int trees)
    : data_(std::move(data)) {
  if (const BoughStatus status = bough_load(&model_, data_->data(), std::span(*data_).size_bytes());
      status != BOUGH_OK)
    throw InputError(bough_status_text(status));
  memory_.resize(bough_stand_bytes(&model_, trees));
  stand_ = bough_stand_init(memory_.data(), memory_.size(), &model_, trees);
  transforms_.resize(static_cast<std::size_t>(trees) * model_.bones);
}

std::span<const BoughTransform> RuntimeStand::pose() {
  bough_pose(stand_, 0, static_cast<int>(transforms_.size()) / model_.bones, transforms_.data());
  return transforms_;
}

BonePose BonePose::of(const BoughTransform& transform, const Vec3& pivot) {
  const auto z_up = [](const float* v) { return Vec3f{v[0], -v[2], v[1]}; };
  const Vec3f v = z_up(transform.rotation);
  return {2 * (transform.rotation[3] * skew(v) + cross(v, skew(v))),
          z_up(transform.position) - pivot.as<float>(), z_up(transform.bend)};
}

}  // namespace bough
