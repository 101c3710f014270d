#include "sim/dynamics/stand_dynamics.h"

#include <algorithm>

namespace bough {
namespace {

constexpr float narrowed(double value) { return static_cast<float>(value); }

// A copy sways faster in proportion to its girth.
StepConstants step_constants(const Tree& tree, const Placement& copy, const Damping& damping, double dt) {
  const double b = 2 * dt / 3;
  const double time = damping.time / copy.girth;
  return {narrowed(dt),
          narrowed(b),
          copy.felt(tree.linkage.gravity).as<float>(),
          narrowed(damping.dashpot / copy.girth),
          narrowed(damping.weight),
          narrowed(time / (time + b)),
          narrowed(copy.girth * stirring_speed(tree)),
          narrowed(square(copy.girth)),
          narrowed(1 / copy.girth)};
}

template <int Width>
Buffer<std::byte> in_rows(Backend backend, const Schedule& schedule, std::span<const LinkConstants> links) {
  Lanes<LinkConstants, Width> empty;
  for (int lane = 0; lane < Width; ++lane) empty.set(lane, {});
  std::vector rows(schedule.row_count(), empty);
  for (std::size_t n = 0; n < links.size(); ++n)
    rows[schedule.slots[n].row].set(schedule.slots[n].lane, links[n]);
  Buffer<std::byte> buffer(backend, std::span(rows).size_bytes());
  buffer.upload(std::as_bytes(std::span(rows)));
  return buffer;
}

std::vector<Placement> copies_in(std::span<const Placement> copies) { return {copies.begin(), copies.end()}; }

Vec3 middle_of(std::span<const Placement> copies) {
  Bounds bases;
  for (const Placement& copy : copies) bases.include(copy.base);
  return bases.centre();
}

}  // namespace

LinkConstants link_constants(const Tree& tree, const Link& link, const Vec3& carried_lever,
                             double air_density) {
  return {tree.linkage.offset(link).as<float>(),
          normalized(link.span).as<float>(),
          narrowed(norm(link.span) / 2),
          narrowed(link.mass),
          narrowed(link.inertia_along),
          narrowed(link.inertia_across),
          link.stiffness.as<float>(),
          link.weight_lever.as<float>(),
          carried_lever.as<float>(),
          link.segment < 0 ? DragFactors{}
                           : drag_factors(tree.skeleton[link.segment], tree.leaf_area[link.segment],
                                          tree.wood, tree.foliage, air_density),
          (link.pivot + 0.5 * link.span).as<float>(),
          link.segment < 0
              ? 0
              : narrowed(1 / (tree.wood.bending_strength() * tree.skeleton[link.segment].section_modulus()))};
}

Schedule StandDynamics::schedule_for(const Tree& tree, std::size_t copies, Backend backend,
                                     bool batches_singly) {
  return backend == Backend::cuda ? Schedule::for_gpu(tree.linkage, copies)
                                  : Schedule::for_copies(tree.linkage, batches_singly ? 1 : copies);
}

StandDynamics::StandDynamics(const Tree& tree, const DynamicsSettings& settings)
    : StandDynamics(tree, std::array{Placement{}}, settings) {}

StandDynamics::StandDynamics(const Tree& tree, std::span<const Placement> copies,
                             const DynamicsSettings& settings)
    : tree_(&tree),
      copies_(copies_in(settings.own_copies.value_or(Portion{0, copies.size()}).of(copies))),
      origin_(middle_of(copies)),
      backend_(settings.backend),
      schedule_(schedule_for(tree, copies.size(), backend_, settings.batches_singly)),
      part_starts_(backend_, schedule_.part_starts),
      rows_(backend_, schedule_.rows),
      starts_(backend_, schedule_.starts),
      forks_(backend_, schedule_.forks),
      cells_(backend_, schedule_.cells),
      link_slots_(backend_, schedule_.slots),
      copy_rows_(backend_, schedule_.batches_for(copies_.size())),
      joint_rows_(backend_, copy_rows_.size() * schedule_.row_count()),
      segment_rows_(backend_, copy_rows_.size() * schedule_.segment_rows),
      extremes_(backend_, copies_.size()),
      watches_strength_(settings.watches_strength),
      anchorage_(settings.anchorage) {
  if (watches_strength_ || anchorage_.moment > 0) damage_rows_ = {backend_, joint_rows_.size()};
  for (const int link : tree.linkage.link_of_segment)
    segment_slots_.push_back(
        {schedule_.rows[schedule_.slots[link].row].segment_row, schedule_.slots[link].lane});
  segment_slot_table_ = {backend_, segment_slots_};
  lay_out_links(settings.air_density);
  if (!settings.nodes.empty()) lay_out_nodes(settings.nodes);
  place_copies(settings);

  const std::size_t bytes = StandView::scratch_bytes(schedule_);
  if (backend_ == Backend::cuda || batches() <= 1 || !settings.workspace) {
    own_scratch_ = {backend_, bytes * batches()};
    return;
  }
  workspace_ = settings.workspace;
  if (bytes <= workspace_->bytes_each) return;
  workspace_->bytes_each = bytes;
  workspace_->memory = {Backend::cpu, bytes * workspace_->workers};
}

void StandDynamics::lay_out_links(double air_density) {
  const std::vector<Vec3> levers = tree_->linkage.carried_levers();
  std::vector<LinkConstants> links;
  links.reserve(levers.size());
  for (const Link& link : tree_->linkage.links)
    links.push_back(link_constants(*tree_, link, levers[links.size()], air_density));
  root_ = links.front();
  links_ = (schedule_.width == 1 ? in_rows<1> : in_rows<lane_count>)(backend_, schedule_, links);

  std::vector<SegmentRow> at_rest(schedule_.segment_rows);
  for (std::size_t n = 0; n < segment_slots_.size(); ++n) {
    const auto [row, first] = segment_slots_[n];
    for (int lane = 0; lane < lane_count / schedule_.width; ++lane)
      at_rest[row].position.set(first + lane, links[tree_->linkage.link_of_segment[n]].rest_centre);
  }
  for (int batch = 0; batch < batches(); ++batch) segment_rows_.upload(at_rest, batch * at_rest.size());
}

void StandDynamics::lay_out_nodes(std::span<const int> nodes) {
  std::vector<int> node_row_of(schedule_.row_count(), -1);
  for (const int segment : nodes) {
    const auto [row, lane] = schedule_.slots[tree_->linkage.link_of_segment[segment]];
    if (node_row_of[row] < 0) node_row_of[row] = node_rows_++;
    node_slots_.push_back({node_row_of[row], lane});
  }
  node_row_of_ = {backend_, node_row_of};
  forces_on_host_.resize(std::size_t{1} * batches() * node_rows_);
  node_forces_ = {backend_, forces_on_host_};
  std::vector<Lanes<NodeMotion>> at_rest(forces_on_host_.size());
  for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
    const auto [batch, first] = slot_of(copy);
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      at_rest[batch * node_rows_ + node_slots_[n].row].set(first + node_slots_[n].lane,
                                                           {tree_->skeleton[nodes[n]].end.as<float>()});
    }
  }
  node_motions_ = {backend_, at_rest};
}

// Lanes beyond the last copy repeat it.
void StandDynamics::place_copies(const DynamicsSettings& settings) {
  const Damping damping = settings.damping.value_or(damping_of(*tree_));
  std::vector<CopyRow> rows(batches());
  for (std::size_t n = 0; n < rows.size() * lane_count; ++n) {
    const Placement& copy = copies_[min(n / schedule_.width, copies_.size() - 1)];
    const auto lane = static_cast<int>(n % lane_count);
    CopyRow& row = rows[n / lane_count];
    row.constants.set(
        lane, step_constants(*tree_, copy, damping, settings.dt / (settings.in_own_time ? 1 : copy.scale)));
    row.siting.set(lane,
                   {copy.axes.as<float>(), narrowed(copy.scale), narrowed(square(copy.scale * copy.girth)),
                    (copy.base - origin_).as<float>(), narrowed(copy.base.z - copy.ground)});
  }
  copy_rows_.upload(rows);
}

StandView StandDynamics::view(const BatchRange& range) const {
  return {
      schedule_.width,
      schedule_.row_count(),
      schedule_.segment_rows,
      schedule_.places,
      static_cast<int>(copies_.size()),
      static_cast<int>(segment_slots_.size()),
      static_cast<int>(part_starts_.size()) - 1,
      part_starts_.data(),
      rows_.data(),
      starts_.data(),
      forks_.data(),
      cells_.data(),
      link_slots_.data(),
      segment_slot_table_.data(),
      links_.data(),
      leaf_response(tree_->foliage),
      copy_rows_.data(),
      joint_rows_.data(),
      segment_rows_.data(),
      tugs_.data(),
      workspace_ ? workspace_->memory.data() + range.worker * workspace_->bytes_each : own_scratch_.data(),
      own_scratch_.size() / max(batches(), 1),
      damage_rows_.data(),
      watches_strength_ ? narrowed(square(tree_->wood.bend_per_twist())) : 0,
      anchorage_,
      node_row_of_.data(),
      node_rows_,
      node_motions_.data(),
      node_forces_.data()};
}

Slot StandDynamics::slot_of(std::size_t copy) const {
  const std::size_t lane = copy * schedule_.width;
  return {static_cast<int>(lane / lane_count), static_cast<int>(lane % lane_count)};
}

void StandDynamics::set_wind(std::size_t copy, std::span<const Vec3f> earlier, std::span<const Vec3f> later) {
  const auto [batch, first] = slot_of(copy);
  const Mat3f axes = copies_[copy].axes.as<float>();
  SegmentRow* rows = view({}).segments_of(batch);
  for (std::size_t n = 0; n < later.size(); ++n) {
    rows[segment_slots_[n].row].wind.set(first + segment_slots_[n].lane,
                                         {{}, 1, earlier[n] * axes, later[n] * axes});
  }
}

void StandDynamics::set_uniform_wind(const Vec3& wind) {
  for (std::size_t n = 0; n < segment_rows_.size(); ++n) {
    const Lanes<Siting>& sitings = copy_rows_.data()[n / schedule_.segment_rows].siting;
    Lanes<SegmentWind>& winds = segment_rows_.data()[n].wind;
    for_lanes([&](int lane) BOUGH_LANE { winds.set(lane, {wind.as<float>() * sitings.get(lane).axes}); });
  }
}

void StandDynamics::set_pull(std::size_t copy, const Pull& pull) {
  if (tugs_.size() == 0) tugs_ = {backend_, segment_rows_.size()};
  const auto [batch, first] = slot_of(copy);
  const auto [row, lane] = segment_slots_[pull.segment];
  const std::size_t index = std::size_t{1} * batch * schedule_.segment_rows + row;
  const Placement& own = copies_[copy];
  Lanes<Tug> tugs;
  tugs_.download({&tugs, 1}, index);
  tugs.set(first + lane, {(pull.force * own.axes / square(own.scale * own.girth)).as<float>(),
                          narrowed(pull.along * tree_->skeleton[pull.segment].length())});
  tugs_.upload({&tugs, 1}, index);
}

void StandDynamics::take_motion_of(const StandDynamics& other) {
  if (copies_.size() != other.copies_.size() || schedule_.width != other.schedule_.width ||
      !std::ranges::equal(tree_->linkage.links, other.tree_->linkage.links, {}, &Link::parent, &Link::parent))
    return;
  joint_rows_.upload(other.joint_rows_.to_host());
  std::vector<SegmentRow> rows = other.segment_rows_.to_host();
  // Unless the other pushed back, its sums hold the drag of its whole run.
  for (SegmentRow& row : rows) row.sum = {};
  segment_rows_.upload(rows);
  const std::vector<CopyRow> earlier = other.copy_rows_.to_host();
  copy_rows_.edit(0, earlier.size(), [&](std::span<CopyRow> own) {
    for (std::size_t n = 0; n < own.size(); ++n) own[n].roots = earlier[n].roots;
  });
  if (node_slots_ == other.node_slots_ && node_rows_ > 0) node_motions_.upload(other.node_motions_.to_host());
}

void StandDynamics::step(const BatchRange& range, std::span<const StepLoad> loads) const {
  StepStand kernel{view(range), {}, static_cast<int>(loads.size())};
  std::ranges::copy(loads, kernel.loads.begin());
  range.run(kernel);
}

void StandDynamics::step(int steps) const {
  const std::array<StepLoad, StepStand::most_steps> steady;
  for (; steps > 0; steps -= StepStand::most_steps)
    step(all_batches(), std::span(steady).first(min(steps, StepStand::most_steps)));
}

void StandDynamics::observe(const BatchRange& range, ObserveStand kernel) const {
  kernel.stand = view(range);
  kernel.root = root_;
  kernel.link_count = static_cast<int>(schedule_.slots.size());
  range.run(kernel);
}

// The holding torques stay, so wood that has lost weight springs up.
void StandDynamics::set_gone(std::size_t copy, const std::vector<bool>& is_gone) {
  const Linkage& linkage = tree_->linkage;
  const auto has_gone = [&](const Link& link) {
    return is_gone[link.segment >= 0 ? link.segment : linkage.links[link.parent].segment];
  };
  std::vector<double> lost(linkage.links.size());  // kg, of each link and all beyond it
  std::vector<Vec3> levers(lost.size());
  std::vector<Vec3> held(lost.size());
  const std::vector<Vec3> carried = linkage.carried_levers();
  for (std::size_t n = lost.size(); n-- > 1;) {
    const Link& link = linkage.links[n];
    if (has_gone(link)) {
      lost[n] += link.mass;
      held[link.parent] += carried[n];
    }
    lost[link.parent] += lost[n];
    levers[link.parent] += lost[n] * linkage.offset(link);
  }
  const Slot own = slot_of(copy);
  const std::size_t count = schedule_.row_count();
  damage_rows_.edit(own.row * count, count, [&](std::span<DamageRow> damage) {
    joint_rows_.edit(own.row * count, count, [&](std::span<JointRow> joints) {
      for (std::size_t n = 0; n < lost.size(); ++n) {
        const bool gone = has_gone(linkage.links[n]);
        if (!gone && lost[n] == 0) continue;
        const int row = schedule_.slots[n].row;
        const int lane = own.lane + schedule_.slots[n].lane;
        damage[row].has_losses = true;
        damage[row].lost_lever.set(lane, levers[n].as<float>());
        damage[row].relief.set(lane, (levers[n] + held[n]).as<float>());
        if (!gone) continue;
        damage[row].gone.set(lane, 1);
        joints[row].rate.set(lane, {});
        joints[row].base.set(lane, joints[row].now.get(lane));
      }
    });
  });
  copy_rows_.edit(own.row, 1, [](std::span<CopyRow> row) { row.front().has_losses = true; });
}

}  // namespace bough
