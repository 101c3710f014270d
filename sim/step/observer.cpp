#include "sim/step/observer.h"

#include <algorithm>

#include "sim/step/damage.h"
#include "sim/tree/tree.h"

namespace bough {
namespace {

std::vector<std::size_t> stations_of_each(std::span<const Tracking> stands) {
  std::vector<std::size_t> counts;
  for (const Tracking& stand : stands) counts.push_back(stand.stations.size());
  return counts;
}

// place(copy, m from its base) for each copy's stations.
template <class Place>
std::vector<Vec3f> station_places(const StandDynamics& stand, const Stations& stations, const Place& place) {
  std::vector<Vec3f> places;
  for (const Placement& copy : stand.copies()) {
    for (const Vec3f& own : stations.places())
      places.push_back(place(copy, copy.placed(own.as<double>())).template as<float>());
  }
  return places;
}

}  // namespace

std::size_t Tracking::top(const Tree& tree) const {
  return std::ranges::max_element(tips, {}, [&](int tip) { return tree.skeleton[tip].end.z; }) - tips.begin();
}

Tracking tracking_for(const Stand& stand, const RecordSection& record) {
  const auto count = [&](std::int64_t usual, const std::optional<std::int64_t>& if_scattered) {
    return static_cast<int>(stand.is_scattered ? if_scattered.value_or(usual) : usual);
  };
  const Tree& tree = stand.tree;
  Tracking tracking{
      spread_tips(tree, count(record.tips, record.stand_tips)),
      {tree.skeleton, spread_segments(tree.skeleton, count(record.wind_points, record.stand_wind_points))},
      record.strain_heights,
      stand.is_scattered ? record.stand_poses.value_or(false) : record.poses};
  const double largest = std::ranges::max(stand.copies, {}, &Placement::scale).scale;
  std::erase_if(tracking.strain_heights, [&](double height) { return !stem_at(tree, height / largest); });
  return tracking;
}

Observation observation_for(Stands stands, const RecordSection& record) {
  Observation observation{record.rate};
  for (const Stand& stand : stands) observation.stands.push_back(tracking_for(stand, record));
  return observation;
}

EmptyTunnel::EmptyTunnel(const Air& air, Stands stands, const Trees& trees, const Flow& flow,
                         const AmbientWind& gusts, double gust_interval)
    : own_(air.empty_flow ? std::make_unique<Solver>(flow.backend(), *air.empty_flow, air.wind, flow.time(),
                                                     flow.ranks())
                          : nullptr),
      flow_(own_ ? own_->flow() : flow),
      trees_gusts_(gusts) {
  if (flow_.grid().cell_size != flow.grid().cell_size)
    own_gusts_.emplace(air, stands, trees, flow.backend(), &flow_.grid(), gust_interval);
}

const AmbientWind& EmptyTunnel::gusts_at(double time) {
  if (!own_gusts_) return trees_gusts_;
  own_gusts_->move_to(time);
  return *own_gusts_;
}

void EmptyTunnel::advance(double interval) {
  if (own_) own_->advance(interval);
}

void EmptyTunnel::require_sound() const {
  if (own_) own_->stable_step();
}

Observer::Observer(Observation observation, const Air& air, const Trees& trees, const Damage* damage,
                   const AmbientWind& ambient, EmptyTunnel* empty_tunnel, double dt, std::int64_t first_step)
    : observation_(std::move(observation)),
      air_(air),
      trees_(trees),
      damage_(damage),
      trees_ambient_(ambient),
      dt_(dt),
      empty_tunnel_(empty_tunnel),
      readings_(trees.size()),
      next_frame_(std::llround(std::ceil(static_cast<double>(first_step) * dt * observation_.rate - 1e-6))),
      pending_frame_(next_frame_),
      step_(first_step - 1) {
  if (empty_tunnel != nullptr) place_stations(empty_tunnel->flow());
  for (std::size_t n = 0; n < trees.size(); ++n) {
    stands_.push_back(watch(n));
    is_deferred_ = is_deferred_ || trees[n].backend() == Backend::cuda;
  }
}

void Observer::place_stations(const Flow& flow) {
  const StandPoints& points =
      stations_.emplace(air_, flow, Region{{}, {1, 1, 1}}, trees_, stations_of_each(observation_.stands));
  for (std::size_t n = 0; n < trees_.size(); ++n) {
    const std::vector<Vec3f> places = station_places(
        trees_[n], observation_.stands[n].stations, [&](const Placement& copy, const Vec3& offset) {
          return flow.grid().in_cells(air_.to_tunnel(copy.base + offset));
        });
    if (trees_[n].backend() == Backend::cpu) {
      std::ranges::copy(places, points.of(n).places);
    } else if (!places.empty()) {
      cuda::upload(points.of(n).places, places.data(), std::span(places).size_bytes());
    }
  }
  sample();
}

void Observer::sample() {
  if (stations_) stations_->exchange().sample();
}

std::array<Portion, 10> Observer::Layout::lists() const {
  const std::array starts{std::size_t{0}, drag,         base_moment, root_tilt, strain,     top_wind,
                          local_wind,     ambient_wind, joint_angle, flutter,   widest_turn};
  std::array<Portion, 10> all;
  for (std::size_t n = 0; n < all.size(); ++n) all[n] = {starts[n], starts[n + 1] - starts[n]};
  return all;
}

StandReading Observer::Layout::reading(std::span<const Vec3f> values) const {
  return std::apply([&](auto... list) { return StandReading{list.of(values)...}; }, lists());
}

Observer::Layout Observer::layout_of(std::size_t stand, std::size_t copies) const {
  const Tree& tree = trees_[stand].tree();
  const Tracking& tracking = observation_.stands[stand];
  std::size_t end = 0;
  const auto after = [&](std::size_t each) { return end += each * copies; };
  return {after(tracking.tips.size()),
          after(1),
          after(1),
          after(1),
          after(tracking.strain_heights.size()),
          after(1),
          after(tracking.stations.size()),
          after(observation_.ambient_winds ? tracking.stations.size() : 0),
          after(tracking.poses ? tree.linkage.links.size() : 0),
          after(tracking.poses ? tree.skeleton.size() : 0),
          after(1)};
}

Observer::Watched Observer::watch(std::size_t index) const {
  const StandDynamics& stand = trees_[index];
  const Tracking& tracking = observation_.stands[index];
  const Tree& tree = stand.tree();
  const Backend backend = stand.backend();
  const Layout layout = layout_of(index, stand.copies().size());
  std::vector<StrainGauge> gauges;
  for (std::size_t copy = 0; copy < stand.copies().size(); ++copy) {
    for (const double height : tracking.strain_heights) gauges.push_back(stand.gauge_at(copy, height));
  }
  const auto over_ground = [&](const Placement& copy, const Vec3& offset) {
    return copy.base + offset - Vec3{stand.origin().x, stand.origin().y, copy.ground};
  };
  const std::size_t copies = trees_.partition(index).order.size();
  const Ranks& ranks = trees_.ranks();
  const bool gathers = observation_.is_gathered && ranks.is_first() && (copies > 1 || !ranks.is_alone());
  const std::size_t between = place_of(1) == std::floor(place_of(1)) ? 0 : layout.end;
  return {
      layout,
      tracking.tips.empty() ? 0 : tracking.tips[tracking.top(tree)],
      {backend, tracking.tips},
      {backend, tracking.stations.segments()},
      {backend, station_places(stand, tracking.stations, over_ground)},
      {backend, gauges},
      {backend, observation_.mean_poses ? std::size_t{1} * stand.batches() * stand.view({}).segment_rows : 0},
      {backend, layout.widest_turn - layout.flutter},
      {backend, layout.end},
      std::vector<Vec3f>(between),
      std::vector<Vec3f>(between),
      std::vector<Vec3f>(gathers ? layout_of(index, copies).end : 0)};
}

double Observer::place_of(std::int64_t frame) const {
  const auto whole_if_near = [](double steps) {
    return std::abs(steps - std::round(steps)) < 1e-6 ? std::round(steps) : steps;
  };
  return whole_if_near(static_cast<double>(frame) * whole_if_near(1 / (observation_.rate * dt_)));
}

std::int64_t Observer::next_step() const {
  return max<std::int64_t>(std::llround(std::floor(place_of(next_frame_))), step_ + 1);
}

void Observer::stir_leaves(std::size_t stand, const BatchRange& range, const StepLoad& load,
                           double interval) const {
  if (!observation_.stands[stand].poses) return;
  Vec3f* flutter = stands_[stand].flutter.data();
  range.run(FlutterLeaves{trees_[stand].view(range), load, static_cast<float>(interval), flutter, flutter});
}

void Observer::begin(std::int64_t step, const StepLoad& load, double since_stir, const Listener& listener) {
  is_looking_ = step == next_step();
  if (!is_looking_) return;
  flush(listener);
  step_ = step;
  since_stir_ = static_cast<float>(since_stir);
  load_ = load;
  if (step >= 0) ++looks_in_mean_;
}

void Observer::look(std::size_t stand, const BatchRange& range) const {
  if (!is_looking_) return;
  const Watched& own = stands_[stand];
  const Tracking& tracking = observation_.stands[stand];
  const Layout& at = own.layout;
  Vec3f* values = own.values.buffer().data();
  trees_[stand].observe(range,
                        {.load = load_,
                         .tip_count = static_cast<int>(own.tips.size()),
                         .point_count = static_cast<int>(own.stations.size()),
                         .gauge_count = static_cast<int>(tracking.strain_heights.size()),
                         .top = own.top,
                         .tips = own.tips.data(),
                         .points = own.stations.data(),
                         .gauges = own.gauges.data(),
                         .mean_pose = step_ >= 0 && observation_.mean_poses ? own.mean_pose.data() : nullptr,
                         .mean_share = static_cast<float>(1 / max(looks_in_mean_, 1.0)),
                         .displacement = values,
                         .drag = values + at.drag,
                         .base_moment = values + at.base_moment,
                         .root_tilt = values + at.root_tilt,
                         .strain = values + at.strain,
                         .top_wind = values + at.top_wind,
                         .local_wind = values + at.local_wind,
                         .widest_turn = values + at.widest_turn,
                         .joint_angle = tracking.poses ? values + at.joint_angle : nullptr});
  if (tracking.poses)
    range.run(FlutterLeaves{trees_[stand].view(range), load_, since_stir_, own.flutter.data(),
                            values + at.flutter});
}

void Observer::end(double gust_time, const Vec3& carried, const Listener& listener) {
  if (!std::exchange(is_looking_, false)) return;
  if (observation_.ambient_winds) read_ambient_winds(gust_time, carried);
  for (Watched& stand : stands_) stand.values.begin();
  is_pending_ = true;
  while (place_of(next_frame_) <= static_cast<double>(step_)) ++next_frame_;
  if (!is_deferred_) flush(listener);
}

void Observer::read_ambient_winds(double gust_time, const Vec3& carried) {
  const AmbientWind& ambient = stations_ ? empty_tunnel_->gusts_at(gust_time) : trees_ambient_;
  const GustGain gain = stations_ ? gust_gain(air_.wind, empty_tunnel_->flow().grid(), carried) : GustGain{};
  for (std::size_t n = 0; n < stands_.size(); ++n) {
    const Watched& own = stands_[n];
    const auto count = static_cast<int>(own.station_positions.size());
    if (count == 0) continue;
    BatchRange{trees_[n].backend(), 0, (count + lane_count - 1) / lane_count}.run(ReadAmbientWind{
        ambient.reader(n, trees_[n].origin(), dt_ * static_cast<double>(step_)), own.station_positions.data(),
        stations_ ? stations_->of(n).values : nullptr, gain, load_.mean_wind, load_.wind_strength, count,
        own.values.buffer().data() + own.layout.ambient_wind});
  }
}

void Observer::flush(const Listener& listener) {
  if (!std::exchange(is_pending_, false)) return;
  trees_.ranks().agree([&] {
    for (std::size_t n = 0; n < stands_.size(); ++n) {
      const std::span<const Vec3f> turns = stands_[n].values.finish().subspan(stands_[n].layout.widest_turn);
      for (std::size_t copy = 0; copy < turns.size(); ++copy) trees_[n].require_sound(copy, turns[copy].x);
    }
  });
  for (; pending_frame_ < next_frame_; ++pending_frame_) {
    const double time = static_cast<double>(pending_frame_) / observation_.rate;
    const auto back = static_cast<float>(static_cast<double>(step_) - place_of(pending_frame_));
    for (std::size_t n = 0; n < stands_.size(); ++n) {
      Watched& own = stands_[n];
      own.frame = own.values.host();
      if (back > 0) {
        std::ranges::copy(own.frame, own.blended.begin());
        for (std::size_t m = 0; m < own.layout.flutter; ++m)
          own.blended[m] += back * (own.earlier[m] - own.frame[m]);
        own.frame = own.blended;
      }
      move_fallen_tips(n, time);
      readings_[n] = own.layout.reading(own.frame);
    }
    if (observation_.is_gathered) gather_frame();
    if (listener) listener({pending_frame_, time, readings_});
  }
  for (Watched& own : stands_)
    std::copy_n(own.values.host().begin(), own.earlier.size(), own.earlier.begin());
}

void Observer::move_fallen_tips(std::size_t stand, double time) {
  const std::vector<int>& tips = observation_.stands[stand].tips;
  if (damage_ == nullptr || !damage_->has_lost_wood(stand) || tips.empty()) return;
  Watched& own = stands_[stand];
  own.fallen.assign(own.frame.begin(), own.frame.end());
  damage_->move_fallen_tips(stand, tips, time, std::span(own.fallen).first(own.layout.drag));
  own.frame = own.fallen;
}

void Observer::gather_frame() {
  const Ranks& ranks = trees_.ranks();
  for (std::size_t n = 0; n < stands_.size(); ++n) {
    Watched& own = stands_[n];
    const StandPartition& partition = trees_.partition(n);
    if (!ranks.is_first()) ranks.send(0, std::as_bytes(own.frame));
    if (own.gathered.empty()) continue;
    const Layout whole = layout_of(n, partition.order.size());
    for (int rank = 0; rank < ranks.count(); ++rank) {
      const std::span<const std::size_t> copies = partition.parts[rank].of(std::span(partition.order));
      const Layout layout = layout_of(n, copies.size());
      arrivals_.resize(rank > 0 ? layout.end : 0);
      ranks.receive(rank, std::as_writable_bytes(std::span(arrivals_)));
      const Vec3f* next = rank > 0 ? arrivals_.data() : own.frame.data();
      for (const Portion& list : whole.lists()) {
        const std::size_t each = list.count / partition.order.size();
        for (const std::size_t copy : copies)
          std::copy_n(std::exchange(next, next + each), each, own.gathered.data() + list.first + copy * each);
      }
    }
    readings_[n] = whole.reading(own.gathered);
  }
}

Pose Observer::mean_poses(std::size_t stand) const {
  const Buffer<Lanes<SegmentPose>>& means = stands_[stand].mean_pose;
  std::vector<Lanes<SegmentPose>> room;
  const std::span<const Lanes<SegmentPose>> rows = means.read(0, means.size(), room);
  Pose poses;
  for (std::size_t copy = 0; copy < trees_[stand].copies().size(); ++copy) {
    const Pose own = trees_[stand].pose_in(rows, copy);
    poses.insert(poses.end(), own.begin(), own.end());
  }
  return poses;
}

void Observer::save_and_load(State& state) {
  state(next_frame_, pending_frame_, step_, looks_in_mean_);
  state(stations_);
  for (Watched& stand : stands_) {
    state.parts(stand.mean_pose, stand.flutter);
    if (place_of(1) == std::floor(place_of(1))) continue;
    for (const Portion& list : stand.layout.lists()) state.parts(list.of(std::span(stand.earlier)));
  }
}

}  // namespace bough
