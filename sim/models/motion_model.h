#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sim/dynamics/pose.h"
#include "sim/models/parameters.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/tree.h"

namespace bough {

// The points of a tree at which the cheap models can read the wind: the middles of some segments, at rest.
// Every model gets the same few hundred, which a recording can afford to keep.
class Stations {
 public:
  Stations(const Skeleton& skeleton, std::vector<int> segments);

  std::size_t size() const { return segments_.size(); }
  const std::vector<int>& segments() const { return segments_; }
  const std::vector<Vec3f>& places() const { return places_; }  // m from the tree's base
  int nearest(const Vec3& point) const;

 private:
  std::vector<int> segments_;
  std::vector<Vec3f> places_;
};

// What a game knows at one frame.
struct MotionInput {
  double time = 0;              // s
  double dt = 0;                // s since the last frame
  std::span<const Vec3f> wind;  // m/s, at each station
  Vec3f weather;                // m/s: the wind without its gusts, at the reference height
};

// What a model is built on. The tree and the stations must outlive it.
struct ModelContext {
  const Tree& tree;
  const Stations& stations;
  ModelOptions options;
  double air_density = 1.225;  // kg/m^3
  bool is_sheltered = false;   // whether the physical tree felt less wind than the models are told
};

// The physical tree's static bend, which is all that an unfitted model may learn from it.
struct StaticBend {
  Pose pose;                // the mean over time
  std::vector<Vec3f> wind;  // at each station: in its mean direction, at its root mean square speed
  Vec3f weather;            // its mean
  std::vector<int> tips;    // the segments whose ends are to match

  Vec3 typical_wind() const { return mean_of(wind); }

  static Vec3 mean_of(std::span<const Vec3f> winds) {
    Vec3 sum;
    for (const Vec3f& wind : winds) sum += wind.as<double>();
    return sum / static_cast<double>(winds.size());
  }
};

// A cheap stand-in for a tree's physics. Once it is made, it allocates nothing.
class MotionModel {
 public:
  MotionModel() = default;
  MotionModel(const MotionModel&) = delete;
  MotionModel& operator=(const MotionModel&) = delete;
  virtual ~MotionModel() = default;

  // What a game would do once a frame for each tree. The first frame finds the tree settled in its wind.
  virtual void advance(const MotionInput& input) = 0;
  // What it would leave to a vertex shader: all segments, or only the far ends of some.
  virtual void pose(std::span<SegmentPose> pose) = 0;
  virtual void ends(std::span<const int> segments, std::span<Vec3f> ends) = 0;
  // Promises that only the ends of these will be asked for, so that it may skip the rest.
  virtual void narrow_to(std::span<const int> /*segments*/) {}

  // Another like it and at rest, where that is quicker than making one; or else null.
  virtual std::unique_ptr<MotionModel> twin() const { return nullptr; }

  // What it must keep from one frame to the next, for each tree.
  virtual std::size_t state_bytes() const { return 0; }
};

// Declares a model. To add one, write a file with one of these and add a line to motion_model.cpp.
struct ModelKind {
  enum class Fitting : std::uint8_t {
    none,
    bend,        // it needs none, but may guess from the static bend
    frames,      // its parameters, to the motion frame by frame
    statistics,  // its parameters, to the mean, amplitude and spectrum
    modal,       // it is learned whole, and cannot play unfitted
  };

  std::string_view name;
  std::unique_ptr<MotionModel> (*make)(const ModelContext&, const Parameters&);
  Fitting fitting = Fitting::none;
  std::vector<ParameterSpec> (*declare)(const ModelOptions&) = nullptr;
  // Sets the defaults that depend on the tree and its wind.
  void (*guess)(const ModelContext&, const StaticBend&, Parameters&) = nullptr;
  // The model whose match to the static bend gives this one's unfitted gains, if not itself.
  const ModelKind* gains_from = nullptr;
  // Goes wherever this one does, and has a name of the form NAME/OTHER.
  const ModelKind* companion = nullptr;

  bool can_be_fitted() const { return fitting != Fitting::none && fitting != Fitting::bend; }
  std::vector<ParameterSpec> specs(const ModelOptions& options) const {
    return declare != nullptr ? declare(options) : std::vector<ParameterSpec>();
  }
};

template <class Model>
std::unique_ptr<MotionModel> make_as(const ModelContext& context, const Parameters& parameters) {
  return std::make_unique<Model>(context, parameters);
}

// The physical motion, against which the cheap models are scored.
inline constexpr std::string_view reference_model = "rigid_body";

// The cheap models that an experiment can name.
std::span<const ModelKind* const> model_kinds();
// The reference first, and then those.
std::vector<std::string_view> model_names();

// Finds companions too. Null for any other name, the reference's included.
const ModelKind* find_model(std::string_view name);
// The cheap ones among the names, each followed by its companion.
std::vector<const ModelKind*> models_named(std::span<const std::string> names);

// The idea at the heart of Pivot Painter. Each branch turns about normalize(cross(XVector, wind)) by its
// level's gain times speed^exponent, ramped from its pivot to its tip. A point takes the offsets of its
// branch and of that branch's ancestors, each worked out from rest, and adds them. There is no state.
// Each of ModelOptions' choices for it takes away one of these simplifications, to show what that one costs.
extern const ModelKind cross_product_kind;

// The models that turn every joint of the physical tree, without its dynamics.

// Each joint takes its static angle at once.
extern const ModelKind quasi_static_kind;
// Each joint is a damped oscillator of its own, drawn toward that angle at its branch's frequency.
extern const ModelKind spring_kind;

// The models that move a game's few bones.

// The real dynamics, by runtime/bough_runtime.h.
extern const ModelKind articulated_kind;
// A likeness of Unreal's Dynamic Wind: each bone is a damped spring that knows nothing of its neighbours.
extern const ModelKind dynamic_wind_kind;

}  // namespace bough
