#include "sim/run/following.h"

#include <fmt/core.h>

#include "core/cpu.h"
#include "sim/record/checkpoint.h"
#include "sim/record/volume_record.h"
#include "sim/run/model_record.h"
#include "sim/step/summary.h"

namespace bough {
namespace {

// Empty if all is well.
std::string first_complaint(const Ranks& ranks, const RankInputs& inputs) {
  std::string first = inputs.identity;
  ranks.broadcast_list(first);
  std::string complaint = inputs.failure;
  if (complaint.empty() && inputs.identity != first) {
    complaint =
        "it has other inputs, another back end or version, or another kind of processor than rank 0. "
        "--backend and BOUGH_ISA can make unlike machines agree";
  }
  const auto [rank, said] = ranks.first_said(complaint);
  return said.empty() ? "" : fmt::format("rank {}: {}", rank, said);
}

class Follower {
 public:
  Follower(const Scene& scene, Backend backend, const Ranks& ranks, std::function<bool()> is_interrupted)
      : scene_(scene), backend_(backend), ranks_(ranks), is_interrupted_(std::move(is_interrupted)) {}

  void obey(Order order) {
    const auto own_state = [&](State& state) { state(*simulation_); };
    switch (order) {
      case Order::start:
        simulation_.reset();
        simulation_ = recorded_simulation(scene_, backend_, ranks_);
        if (scene_.experiment.record.volume_rate > 0 && scene_.air.flow)
          air_ = recorded_air(scene_, backend_);
        return;
      case Order::vote:
        all_go_on(ranks_, !is_interrupted_());
        return;
      case Order::advance:
        return simulation_->advance(scene_.timing.last_step);
      case Order::flush:
        return simulation_->flush({});
      case Order::take_volume:
        air_.value().at(simulation_->time(), simulation_->flow());
        return;
      case Order::save:
        return Checkpoint::help_save(own_state);
      case Order::load:
        return Checkpoint::help_load(own_state);
      case Order::summarise:
        summarise(*simulation_, scene_);
        return simulation_.reset();  // the models take its room
      case Order::play_models:
        return help_record_models(scene_, ranks_);
      case Order::report:
        report_of_each(ranks_);
        return;
      default:
        throw std::logic_error("the first rank is not making a run");
    }
  }

 private:
  const Scene& scene_;
  Backend backend_;
  Ranks ranks_;
  std::function<bool()> is_interrupted_;
  std::unique_ptr<Simulation> simulation_;
  std::optional<AirSampler> air_;
};

}  // namespace

std::vector<RankReport> report_of_each(const Ranks& ranks) {
  return ranks.all_gather(RankReport{ranks.sent(), cpu::peak_memory()});
}

std::unique_ptr<Simulation> recorded_simulation(const Scene& scene, Backend backend, const Ranks& ranks) {
  auto simulation = std::make_unique<Simulation>(
      scene, backend, observation_for(scene.stands, scene.experiment.record), nullptr, ranks);
  simulation->measure_exposure();
  return simulation;
}

std::string identity_on_ranks(std::span<const Scene* const> scenes, Backend backend) {
  std::string identity(cpu::name_of(cpu::instruction_set()));
  for (const Scene* scene : scenes)
    identity += fmt::format(" {} {}", run_identity(*scene, backend), scene->timing.last_step);
  return identity;
}

void require_same_inputs(const Ranks& ranks, const std::string& identity) {
  const std::string complaint =
      lead(ranks, Order::compare_inputs, [&] { return first_complaint(ranks, {identity}); });
  if (!complaint.empty()) throw InputError(complaint);
}

bool compare_inputs(const Ranks& ranks, const RankInputs& inputs) {
  if (next_order(ranks) == Order::quit) return false;
  if (first_complaint(ranks, inputs).empty()) return true;
  next_order(ranks);
  return false;
}

void follow_run(const Scene& scene, Backend backend, const Ranks& ranks,
                std::function<bool()> is_interrupted) {
  Follower follower(scene, backend, ranks, std::move(is_interrupted));
  follow(ranks, [&](Order order) { follower.obey(order); });
}

}  // namespace bough
