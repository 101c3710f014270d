#include "sim/models/modal.h"

#include <algorithm>

#include "core/cpu.h"
#include "sim/models/branch_swing.h"
#include "sim/models/mean_pose.h"
#include "sim/models/mixture.h"

namespace bough {
namespace {

using modal::width;
using Row = std::array<float, width>;

BOUGH_KERNEL void add_scaled(Row& sum, float scale, const Row& row) {
  for_lanes([&](int lane) BOUGH_LANE { sum[lane] += scale * row[lane]; });
}

// Whatever comes in, what goes out is finite and no longer than the limit.
BOUGH_KERNEL Vec3f limited(const Vec3f& wind, float limit) {
  const float square_speed = dot(wind, wind);
  if (square_speed <= square(limit)) return wind;
  return std::isfinite(square_speed) ? limit / std::sqrt(square_speed) * wind : Vec3f{};
}

// What was fitted in one wind.
struct Bank {
  float exponent, top_speed, reach;
  Row angular_frequency, damping_ratio;
  std::vector<Row> term_limits;  // of the positions, and of the rates
  std::vector<Vec3f> load_mean;
  std::vector<Row> filter_gains, direct_gains, mix;
  Pose mean;
  std::vector<Vec3f> all_means;  // every bank's load_mean in turn, as it would be with this one's exponent
};

// Reads one anchor's part of each parameter.
class BankReader {
 public:
  BankReader(const Parameters& parameters, std::size_t anchor, std::size_t anchors)
      : parameters_(parameters), anchor_(anchor), anchors_(anchors) {}

  std::span<const double> part(std::string_view name, std::size_t size) const {
    return parameters_.list(name, anchors_ * size).subspan(anchor_ * size, size);
  }
  float number(std::string_view name) const { return static_cast<float>(part(name, 1).front()); }
  std::vector<Row> rows(std::string_view name, std::size_t count) const {
    const std::span<const double> values = part(name, count * width);
    std::vector<Row> rows(count);
    for (std::size_t n = 0; n < values.size(); ++n)
      rows[n / width][n % width] = static_cast<float>(values[n]);
    return rows;
  }
  std::vector<Vec3f> vectors(std::string_view name, std::size_t count) const {
    const std::span<const double> values = part(name, 3 * count);
    std::vector<Vec3f> vectors(count);
    for (std::size_t n = 0; n < count; ++n)
      vectors[n] = Vec3{values[3 * n], values[3 * n + 1], values[3 * n + 2]}.as<float>();
    return vectors;
  }

  Bank bank(std::size_t probes, std::size_t segments) const {
    Bank bank{clamp(number("exponent"), 0.5F, 3.0F),
              number("top_speed"),
              number("reach"),
              rows("frequency", 1).front(),
              rows("damping_ratio", 1).front(),
              rows("term_limit", 2),
              vectors("load_mean", probes),
              rows("filter_gains", 3 * probes),
              rows("direct_gains", 3 * probes),
              rows("mix", modal::terms),
              pose_from(part("mean", 6 * segments))};
    for (float& frequency : bank.angular_frequency) frequency *= static_cast<float>(2 * pi);
    for (float& ratio : bank.damping_ratio) ratio = max(ratio, 1e-3F);
    return bank;
  }

 private:
  const Parameters& parameters_;
  std::size_t anchor_, anchors_;
};

// Carries the poses of the fitted tree over to one of the same height with another crown, such as a class of
// a stem map. Each point moves as the nearest of the fitted tree does, were the crowns equally wide.
class PoseTransfer {
 public:
  PoseTransfer(const Skeleton& skeleton, const Yaw<float>& to_world, const Parameters& parameters)
      : fitted_segments_(parameters.has("rest") ? parameters["rest"].size() / 6 : skeleton.size()) {
    if (!parameters.has("rest")) return;
    std::vector<Vec3f> fitted;
    std::vector<Vec3f> own;
    for (const auto& [start, end] : pose_from(parameters["rest"]))
      fitted.insert(fitted.end(), {to_world(start), to_world(end)});
    for (const Cylinder& cylinder : skeleton)
      own.insert(own.end(), {cylinder.start.as<float>(), cylinder.end.as<float>()});
    if (fitted.empty()) parameters.refuse("rest", "is empty");
    if (std::ranges::equal(own, fitted, [](const Vec3f& a, const Vec3f& b) { return norm(a - b) < 1e-3F; }))
      return;
    const float widening = reach_of(fitted) / reach_of(own);
    for (const auto& [x, y, z] : own) {
      const Vec3f place{widening * x, widening * y, z};
      const auto distance = [&](const Vec3f& point) { return dot(point - place, point - place); };
      nearest_.push_back(std::ranges::min_element(fitted, {}, distance) - fitted.begin());
    }
  }

  std::size_t fitted_segments() const { return fitted_segments_; }

  Pose operator()(Pose fitted) const {
    if (nearest_.empty()) return fitted;
    const auto at = [&](std::size_t point) {
      return point % 2 == 0 ? fitted[point / 2].start : fitted[point / 2].end;
    };
    Pose own(nearest_.size() / 2);
    for (std::size_t n = 0; n < own.size(); ++n) own[n] = {at(nearest_[2 * n]), at(nearest_[2 * n + 1])};
    return own;
  }

 private:
  static float reach_of(std::span<const Vec3f> points) {
    float farthest = 1e-3F;
    for (const Vec3f& point : points) farthest = max(farthest, std::hypot(point.x, point.y));
    return farthest;
  }

  std::size_t fitted_segments_;
  std::vector<std::size_t> nearest_;  // for each start and end in turn. Empty for the fitted tree itself
};

class Modal : public ShapeModel {
 public:
  Modal(const ModelContext& context, const Parameters& parameters)
      : grid_{parameters["speeds"], parameters["headings_deg"]},
        to_world_(Yaw<float>::by(radians(parameters.number("yaw_deg")))),
        calm_speed_(static_cast<float>(parameters.number("calm_speed"))),
        winds_(parameters["probes"].size() / 3),
        shapes_(context.tree.skeleton.size()) {
    if (!grid_.is_sound()) parameters.refuse("speeds", "and headings_deg must each rise");
    for (const Vec3f& probe : BankReader(parameters, 0, 1).vectors("probes", winds_.size()))
      stations_.push_back(context.stations.nearest(to_world_(probe).as<double>()));
    const PoseTransfer transfer(context.tree.skeleton, to_world_, parameters);
    const std::size_t segments = transfer.fitted_segments();
    for (std::size_t n = 0; n < grid_.anchors(); ++n)
      banks_.push_back(BankReader(parameters, n, grid_.anchors()).bank(winds_.size(), segments));
    for (Bank& bank : banks_) {
      bank.mean = transfer(std::move(bank.mean));
      for (const Bank& other : banks_) {
        for (const Vec3f& load : other.load_mean)
          bank.all_means.push_back(modal::load_of(load, bank.exponent / other.exponent));
      }
      top_speed_ = max(top_speed_, bank.top_speed);
    }

    const auto count = min<std::size_t>(parameters["shapes"].size() / (6 * segments), width);
    for (std::size_t shape = 0; shape < count; ++shape) {
      const Pose pose =
          transfer(pose_from(BankReader(parameters, shape, count).part("shapes", 6 * segments)));
      for (std::size_t n = 0; n < pose.size(); ++n) shapes_[n].set(static_cast<int>(shape), pose[n]);
    }
  }

  void advance(const MotionInput& input) override {
    const auto dt = static_cast<float>(input.dt > 0 ? min(input.dt, 1e6) : 0);
    follow_weather(input.weather, dt);
    for (std::size_t n = 0; n < winds_.size(); ++n)
      winds_[n] = limited(to_world_.inverse()(input.wind[stations_[n]]), top_speed_);
    cpu::vectorised([&] {
      amounts_ = {};
      for (Corner& corner : corners_) {
        if (corner.weight > 0) add_scaled(amounts_, corner.weight, advance_corner(corner, dt));
      }
    });
  }

  void pose(std::span<SegmentPose> pose) override {
    cpu::vectorised([&] {
      for (std::size_t n = 0; n < pose.size(); ++n) pose[n] = pose_of(n);
    });
  }

  void ends(std::span<const int> segments, std::span<Vec3f> ends) override {
    cpu::vectorised([&] {
      for (std::size_t n = 0; n < segments.size(); ++n) ends[n] = pose_of(segments[n]).end;
    });
  }

  std::vector<Pose> shapes() const override {
    std::vector<Pose> all(width);
    for (int shape = 0; shape < width; ++shape) {
      for (const Lanes<SegmentPose>& segment : shapes_) all[shape].push_back(segment.get(shape));
    }
    for (const Bank& bank : banks_) all.push_back(bank.mean);
    for (Pose& pose : all) {
      for (SegmentPose& segment : pose) segment = {to_world_(segment.start), to_world_(segment.end)};
    }
    return all;
  }

  std::vector<Term> terms() const override {
    std::vector<Term> all;
    for (int shape = 0; shape < width; ++shape) {
      if (amounts_[shape] != 0) all.push_back({shape, amounts_[shape]});
    }
    for (const Corner& corner : corners_) {
      if (corner.weight > 0) all.push_back({width + corner.anchor, corner.weight * corner.strength});
    }
    return all;
  }

  std::size_t state_bytes() const override {
    const std::size_t blended =
        min<std::size_t>(grid_.speeds.size(), 2) * min<std::size_t>(grid_.headings_deg.size(), 2);
    return blended * sizeof(Corner::filters) + sizeof weather_;
  }

 private:
  // One of the banks that are blended.
  struct Corner {
    int anchor = 0;
    float weight = 0;
    float strength = 1;  // of the mean load: it fades to nothing below the lightest wind of the fit
    bool running = false;
    Lanes<Oscillator<float>> filters;
  };

  void follow_weather(const Vec3f& weather, float dt) {
    constexpr float settling = 2;  // s: a jump in the weather must not jump from bank to bank
    constexpr float fastest = 1000;
    const Vec3f next = to_world_.inverse()(limited(weather, fastest));
    weather_ += (started_ ? dt / (dt + settling) : 1) * (next - weather_);
    started_ = true;
    const float calm = norm(weather_) < calm_speed_ ? norm(weather_) / calm_speed_ : 1;

    const std::array<WeatherGrid::Share, 4> shares = grid_.blend(weather_);
    const auto is_wanted = [&](const Corner& corner) {
      return std::ranges::any_of(
          shares, [&](const auto& share) { return share.weight > 0 && share.anchor == corner.anchor; });
    };
    for (Corner& corner : corners_) {
      corner.running = corner.running && is_wanted(corner);
      corner.weight = 0;
    }
    for (const auto [anchor, weight] : shares) {
      if (weight <= 0) continue;
      auto* corner = std::ranges::find_if(
          corners_, [&, wanted = anchor](const Corner& c) { return c.running && c.anchor == wanted; });
      if (corner == corners_.end())
        corner = std::ranges::find_if(corners_, [](const Corner& c) { return !c.running && c.weight == 0; });
      corner->anchor = anchor;
      corner->weight = weight;
      corner->strength = calm > 1e-6F ? fast_pow(calm, banks_[anchor].exponent) : 0;
    }
  }

  Row advance_corner(Corner& corner, float dt) const {
    const Bank& bank = banks_[corner.anchor];
    Row targets{};
    Row amounts{};
    for (std::size_t n = 0; n < winds_.size(); ++n) {
      // The mean poses are blended, so the load that they stand for is blended alike.
      Vec3f load = modal::load_of(winds_[n], bank.exponent);
      for (const Corner& other : corners_)
        load -= other.weight * other.strength * bank.all_means[other.anchor * winds_.size() + n];
      for (int axis = 0; axis < 3; ++axis) {
        add_scaled(targets, load[axis], bank.filter_gains[3 * n + axis]);
        add_scaled(amounts, load[axis], bank.direct_gains[3 * n + axis]);
      }
    }
    if (!std::exchange(corner.running, true)) {
      for (int lane = 0; lane < width; ++lane) corner.filters.set(lane, {targets[lane]});
    }

    std::array<float, modal::terms> terms;
    for_lanes([&](int lane) BOUGH_LANE {
      const auto step =
          OscillatorStep<float>::over(bank.angular_frequency[lane] * dt, bank.damping_ratio[lane]);
      const Oscillator<float> filter = corner.filters.get(lane).following(targets[lane], step);
      corner.filters.set(lane, filter);
      terms[lane] = filter.position();
      terms[width + lane] = filter.rate;
    });
    // A product is not trusted beyond the range in which it was fitted.
    const auto bounded = [&](int term) {
      const float limit = bank.term_limits[term / width][term % width];
      return clamp(terms[term], -limit, limit);
    };
    int term = 2 * width;
    for (const auto [first, second] : modal::products) terms[term++] = bounded(first) * bounded(second);
    terms.back() = corner.strength;
    for (std::size_t n = 0; n < terms.size(); ++n) add_scaled(amounts, terms[n], bank.mix[n]);

    float size = 0;
    for (const float amount : amounts) size += square(amount);
    if (size <= square(bank.reach)) return amounts;
    Row shortened{};
    add_scaled(shortened, bank.reach / std::sqrt(size), amounts);
    return shortened;
  }

  SegmentPose pose_of(std::size_t segment) const {
    SegmentPose sum;
    const auto add = [&](float scale, const SegmentPose& pose) {
      sum = {sum.start + scale * pose.start, sum.end + scale * pose.end};
    };
    for (int shape = 0; shape < width; ++shape) add(amounts_[shape], shapes_[segment].get(shape));
    for (const Corner& corner : corners_) {
      if (corner.weight > 0) add(corner.weight * corner.strength, banks_[corner.anchor].mean[segment]);
    }
    return {to_world_(sum.start), to_world_(sum.end)};
  }

  // All but the stations are in the axes in which the tree was fitted.
  WeatherGrid grid_;
  Yaw<float> to_world_;
  float calm_speed_;
  std::vector<int> stations_;
  std::vector<Vec3f> winds_;
  std::vector<Lanes<SegmentPose>> shapes_;
  std::vector<Bank> banks_;
  float top_speed_ = 0;

  bool started_ = false;
  Vec3f weather_;
  std::array<Corner, 4> corners_;
  Row amounts_{};  // m
};

}  // namespace

const ModelKind modal_kind{"modal", make_as<Modal>, ModelKind::Fitting::modal};

}  // namespace bough
