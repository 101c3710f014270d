#include <algorithm>

#include "sim/models/bone_model.h"
#include "sim/models/probes.h"

namespace bough {
namespace {

// A game reads its wind where a bone now is, but the stations are at rest. By Taylor's hypothesis, a bone
// that has gone downwind meets the gusts of its place at rest so much later.
class LateWinds {
 public:
  explicit LateWinds(std::size_t bones) : bones_(bones), winds_(kept * bones) {}

  // The next frame's winds (m/s) at rest, to be filled.
  std::span<Vec3f> next() { return std::span(winds_).subspan(frames_++ % kept * bones_, bones_); }

  // So many frames before the last.
  Vec3f at(std::size_t bone, float frames) const {
    const float ago = clamp(frames, 0.0F, static_cast<float>(min(frames_, kept) - 1));
    const auto whole = static_cast<std::size_t>(ago);
    const auto wind = [&](std::size_t back) {
      return winds_[(frames_ + 2 * kept - 1 - back) % kept * bones_ + bone];
    };
    return wind(whole) + (ago - static_cast<float>(whole)) * (wind(whole + 1) - wind(whole));
  }

 private:
  static constexpr std::size_t kept = 24;

  std::size_t bones_, frames_ = 0;
  std::vector<Vec3f> winds_;
};

// It plays a game at 60 frames a second, whose wind changes evenly between the frames that it is given.
class Articulated : public BoneModel {
 public:
  using Triple = std::array<float, 3>;
  struct Setup {
    std::shared_ptr<const Rigging> rigging;
    std::shared_ptr<const std::vector<std::uint32_t>> data;
    std::vector<int> stations;  // if it is told the wind at only a few
    std::vector<Triple> places;
    float shelter = 1;
  };

  static Setup setup_for(const ModelContext& context, const Parameters& parameters) {
    Setup setup{std::make_shared<const Rigging>(context, context.options.bones)};
    setup.data = std::make_shared<const std::vector<std::uint32_t>>(
        runtime_data(setup.rigging->plant, [](double /*height*/) { return 1.0; }));
    setup.shelter = static_cast<float>(parameters.number("shelter"));
    if (!context.options.wind_points) return setup;
    setup.stations = place_probes(context, static_cast<int>(*context.options.wind_points));
    for (const int station : setup.stations)
      set_in_runtime(setup.places.emplace_back().data(), context.stations.places()[station].as<double>());
    return setup;
  }

  Articulated(const Skeleton& skeleton, Setup setup)
      : BoneModel(skeleton, setup.rigging),
        setup_(std::move(setup)),
        stand_(setup_.data),
        told_(setup_.stations.empty() ? bones().size() : setup_.stations.size()),
        winds_(told_.size()),
        delays_(told_.size()) {}

  void advance(const MotionInput& input) override {
    constexpr double frame_rate = 60;
    const std::span<Vec3f> winds = winds_.next();
    if (setup_.stations.empty()) rigging()->read_winds(input.wind, winds);
    std::ranges::transform(setup_.stations, winds.begin(), [&](int station) { return input.wind[station]; });
    if (!std::exchange(has_begun_, true)) {
      const BoughWind wind = wind_before(0);
      return bough_settle(stand_.get(), &wind);
    }
    if (setup_.stations.empty()) find_delays(input);
    const int frames = max(1, static_cast<int>(std::lround(input.dt * frame_rate)));
    for (int frame = 0; frame < frames; ++frame) {
      const BoughWind wind = wind_before(1 - (static_cast<float>(frame) + 0.5F) / static_cast<float>(frames));
      bough_step(stand_.get(), static_cast<float>(input.dt / frames), &wind, nullptr, 0);
    }
  }

  std::unique_ptr<MotionModel> twin() const override {
    return std::make_unique<Articulated>(skeleton(), setup_);
  }
  std::size_t state_bytes() const override { return bones().size() * BOUGH_BYTES_PER_BONE; }

 private:
  void find_delays(const MotionInput& input) {
    // The gusts go at the crown's mean wind of the last few seconds.
    constexpr double memory = 4;  // s
    carrying_ += input.dt / (input.dt + memory) * (StaticBend::mean_of(input.wind) - carrying_);
    const Vec3 crown = norm(carrying_) * normalized(input.weather.as<double>());
    const Vec3f per_metre = (crown / ((dot(crown, crown) + 1) * input.dt + 1e-9)).as<float>();
    const std::span<const BoughTransform> transforms = stand_.pose();
    for (std::size_t n = 0; n < delays_.size(); ++n) {
      const PlantBone& bone = bones()[n];
      const Vec3f lever = (bone.lump.drag.centre_or(bone.pivot) - bone.pivot).as<float>();
      delays_[n] = dot(per_metre, BonePose::of(transforms[n], bone.pivot).displacement(lever, {}));
    }
  }

  BoughWind wind_before(float frames) {
    for (std::size_t n = 0; n < told_.size(); ++n)
      set_in_runtime(told_[n].data(), (setup_.shelter * winds_.at(n, frames + delays_[n])).as<double>());
    const auto* told = reinterpret_cast<decltype(BoughWind::at_bones)>(told_.data());
    if (setup_.stations.empty()) return {.at_bones = told};
    return {.points = static_cast<int>(told_.size()),
            .positions = reinterpret_cast<decltype(told)>(setup_.places.data()),
            .velocities = told};
  }

  void pose_bones(std::span<BonePose> poses) override {
    const std::span<const BoughTransform> transforms = stand_.pose();
    for (std::size_t n = 0; n < poses.size(); ++n) poses[n] = BonePose::of(transforms[n], bones()[n].pivot);
  }

  Setup setup_;
  RuntimeStand stand_;
  std::vector<Triple> told_;
  LateWinds winds_;
  std::vector<float> delays_;  // frames
  Vec3 carrying_;              // m/s
  bool has_begun_ = false;
};

std::unique_ptr<MotionModel> make_articulated(const ModelContext& context, const Parameters& parameters) {
  return std::make_unique<Articulated>(context.tree.skeleton, Articulated::setup_for(context, parameters));
}

// clang-format off
std::vector<ParameterSpec> declare_articulated(const ModelOptions& /*options*/) {
  return {{"shelter", "1", {1}, 0, 2, ParameterSpec::Role::held,
           "The share of the wind that it feels. By default 1, or what matches the static bend if the physical tree sheltered itself."}};
}
// clang-format on

// The bend goes nearly as a power of the wind, so a few secants find it.
void guess_shelter(const ModelContext& context, const StaticBend& bend, Parameters& parameters) {
  if (!context.is_sheltered || bend.tips.empty()) return;
  Articulated::Setup setup = Articulated::setup_for(context, parameters);
  std::vector<Vec3f> ends(bend.tips.size());
  for (int pass = 0; pass < 4; ++pass) {
    Articulated model(context.tree.skeleton, setup);
    model.advance({.wind = bend.wind, .weather = bend.weather});
    model.ends(bend.tips, ends);
    double shared = 0;
    double own = 0;
    for (std::size_t n = 0; n < ends.size(); ++n) {
      shared += dot(ends[n], bend.pose[bend.tips[n]].end);
      own += dot(ends[n], ends[n]);
    }
    if (!(shared > 0)) return;
    setup.shelter = static_cast<float>(min(setup.shelter * std::pow(shared / own, 0.7), 2.0));
  }
  parameters["shelter"] = {setup.shelter};
}

}  // namespace

const ModelKind articulated_kind{"articulated", make_articulated, ModelKind::Fitting::bend,
                                 declare_articulated, guess_shelter};

}  // namespace bough
