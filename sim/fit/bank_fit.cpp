#include "sim/fit/filter_fit.h"
#include "sim/fit/optimisers.h"

namespace bough {
namespace {

using algebra::Floats;
using algebra::Matrix;
using Eigen::Index;
using Eigen::VectorXd;

// How hard a fit is held back from following chance. A wind that explains the motion well needs little, and
// one that has changed on its way to the tree needs much.
struct Restraint {
  double ridge;
  double load_floor;  // of the loads' mean variance: patterns of wind much weaker than this count for little
};
constexpr std::array<Restraint, 4> restraints{{{1e-3, 3e-3}, {5e-3, 0.3}, {2e-2, 3}, {8e-2, 10}}};

constexpr double usual_exponent = 1.5;

// Takes winds to the filters' inputs: whitening (load - mean).
struct InputMap {
  double exponent = 0;
  VectorXd mean;
  Matrix whitening;
};

VectorXd mean_after(const std::vector<Floats>& episodes, Index lead_in) {
  VectorXd sum = VectorXd::Zero(episodes.front().rows());
  for (const Floats& episode : episodes)
    sum += episode.rightCols(episode.cols() - lead_in).cast<double>().rowwise().mean();
  return sum / static_cast<double>(episodes.size());
}

// The whitening is the symmetric one, which hardly changes with the exponent, so gains carry over.
InputMap map_inputs(const BankData& training, double exponent, const Restraint& restraint, FilterData& data) {
  data.ridge = restraint.ridge;
  std::vector<Floats>& inputs = data.inputs;
  inputs = training.winds;
  for (Floats& episode : inputs) {
    for (Index n = 0; n < episode.size(); n += 3) {
      const Vec3f load =
          modal::load_of({episode(n), episode(n + 1), episode(n + 2)}, static_cast<float>(exponent));
      for (int axis = 0; axis < 3; ++axis) episode(n + axis) = load[axis];
    }
  }
  InputMap map{exponent, mean_after(inputs, training.lead_in)};
  for (Floats& episode : inputs) episode.colwise() -= map.mean.cast<float>();
  const auto [variances, patterns] = algebra::eigenpairs(mean_gram_after(inputs, training.lead_in));
  // The second part is for a wind with no gusts.
  const double floor = restraint.load_floor * variances.mean() + 1e-8 * map.mean.squaredNorm() + 1e-30;
  map.whitening =
      patterns * (variances.array().max(0) + floor).rsqrt().matrix().asDiagonal() * patterns.transpose();
  for (Floats& episode : inputs) episode = algebra::times(map.whitening.cast<float>(), episode);
  return map;
}

double best_exponent(const BankData& training, const Restraint& restraint, FilterData data,
                     const Filters& filters, double start) {
  const auto misfit = [&](std::span<const double> exponent) {
    map_inputs(training, exponent.front(), restraint, data);
    return FilterLoss(data).evaluate(filters);
  };
  const Unknown range{0.5, 2.5, 0.25};
  search(misfit, {&range, 1}, {&start, 1}, 10);
  return start;
}

// The first beyond which more does no good.
std::pair<Restraint, Caution> choose_restraint(const BankData& training, FilterData data) {
  std::pair<Restraint, Caution> best;
  for (const Restraint& restraint : restraints) {
    map_inputs(training, usual_exponent, restraint, data);
    Caution caution = cross_validate(data, training.first_frequency);
    if (&restraint != restraints.data() && !caution.beats(best.second)) break;
    best = {restraint, std::move(caution)};
  }
  return best;
}

// A column becomes a row, padded to modal's width.
Parameter rows_of(std::string name, std::string unit, const Matrix& matrix) {
  Matrix padded = Matrix::Zero(modal::width, matrix.cols());
  padded.topRows(matrix.rows()) = matrix;
  std::vector<std::size_t> shape{static_cast<std::size_t>(matrix.cols()), modal::width};
  if (matrix.cols() == 1) shape.erase(shape.begin());
  return {std::move(name), std::move(unit), {padded.data(), padded.data() + padded.size()}, std::move(shape)};
}

Parameter vectors_of(std::string name, std::string unit, const VectorXd& values) {
  return {std::move(name),
          std::move(unit),
          {values.begin(), values.end()},
          {static_cast<std::size_t>(values.size() / 3), 3}};
}

}  // namespace

FittedBank fit_bank(const BankData& training) {
  const double sway = std::sqrt(mean_gram_after(training.amounts, 0).trace() + 1e-30);
  FilterData data{.dt = training.dt,
                  .lead_in = training.lead_in,
                  .least_frequency = training.first_frequency / 8,
                  .amounts = training.amounts};
  for (Floats& amounts : data.amounts) amounts /= static_cast<float>(sway);

  const auto [restraint, caution] = choose_restraint(training, data);
  const auto& [best_rounds, explained, trust] = caution;
  map_inputs(training, usual_exponent, restraint, data);
  FilterData trusted = data;
  for (Floats& amounts : trusted.amounts) amounts = trust.cast<float>().asDiagonal() * amounts;

  Filters filters = first_filters(trusted, training.first_frequency);
  refine(trusted, refinement_rounds.front(), filters);
  const InputMap map = map_inputs(
      training, best_exponent(training, restraint, trusted, filters, usual_exponent), restraint, data);
  trusted.inputs = data.inputs;
  for (const int evaluations : std::span(refinement_rounds).first(best_rounds))
    refine(trusted, evaluations, filters);
  FilterLoss loss(data);
  loss.evaluate(filters);
  const Matrix unit_mix = trust.asDiagonal() * loss.mix();
  const Eigen::ArrayX2d agreement = loss.agreement(unit_mix);

  float top_speed = 0;
  for (const Floats& winds : training.winds)
    top_speed = max(top_speed, winds.reshaped(3, winds.size() / 3).colwise().norm().maxCoeff());
  const Matrix mix = sway * unit_mix;
  FittedBank bank{.square_error =
                      square(sway) *
                      max(loss.square_sway() + (agreement.col(1) - 2 * agreement.col(0)).sum(), 0.0)};
  for (const Parameter& parameter : {
           Parameter{"exponent", "1", {map.exponent}},
           Parameter{"top_speed", "m/s", {2 * top_speed}},
           vectors_of("load_mean", "(m/s)^exponent", map.mean),
           rows_of("frequency", "Hz", filters.log_frequency.exp().matrix()),
           rows_of("damping_ratio", "1", filters.log_damping.exp().matrix()),
           rows_of("term_limit", "1", loss.peaks().reshaped(modal::width, 2)),
           rows_of("filter_gains", "1/(m/s)^exponent", filters.gains * map.whitening),
           rows_of("direct_gains", "m/(m/s)^exponent", mix.rightCols(map.mean.size()) * map.whitening),
           rows_of("mix", "m", mix.leftCols(modal::terms)),
       })
    bank.parameters.set(parameter);
  return bank;
}

}  // namespace bough
