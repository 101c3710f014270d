#include "sim/fit/bank_fit.h"

#include <cstdlib>

#include "sim/fit/filter_loss.h"
#include "sim/fit/in_parallel.h"
#include "sim/fit/optimisers.h"

namespace bough {
namespace {

using algebra::Floats;
using algebra::Matrix;
using Eigen::Index;
using Eigen::VectorXd;
using modal::width;
using Row = Filters::Row;

double knob(const char* name, double usual) { return std::getenv(name) ? std::atof(std::getenv(name)) : usual; }

// Of the loads' mean variance: patterns of wind much weaker than this are not trusted.
const double load_floor = knob("FLOOR", 3e-3);
// On the gains and on the mix, for an input and an output of unit size.
const double ridge = knob("RIDGE", 1e-4);

// Takes winds to the filters' inputs: whitening (load - mean).
struct InputMap {
  double exponent = 0;
  VectorXd mean;
  Matrix whitening;
};

VectorXd mean_after(const std::vector<Floats>& episodes, Index lead_in) {
  VectorXd sum = VectorXd::Zero(episodes.front().rows());
  for (const Floats& episode : episodes) sum += episode.rightCols(episode.cols() - lead_in).cast<double>().rowwise().mean();
  return sum / static_cast<double>(episodes.size());
}

Matrix mean_gram_after(const std::vector<Floats>& episodes, Index lead_in) {
  const Index frames = episodes.front().cols() - lead_in;
  Matrix sum = Matrix::Zero(episodes.front().rows(), episodes.front().rows());
  for (const Floats& episode : episodes) sum += algebra::gram(episode.rightCols(frames));
  return sum / static_cast<double>(frames * std::ssize(episodes));
}

// The whitening is the symmetric one, which hardly changes with the exponent, so gains carry over.
InputMap map_inputs(const BankLesson& lesson, double exponent, std::vector<Floats>& inputs) {
  inputs = lesson.winds;
  for (Floats& episode : inputs) {
    for (Index n = 0; n < episode.size(); n += 3) {
      const Vec3f load = modal::load_of({episode(n), episode(n + 1), episode(n + 2)}, static_cast<float>(exponent));
      for (int axis = 0; axis < 3; ++axis) episode(n + axis) = load[axis];
    }
  }
  InputMap map{exponent, mean_after(inputs, lesson.lead_in)};
  for (Floats& episode : inputs) episode.colwise() -= map.mean.cast<float>();
  const auto [variances, patterns] = algebra::eigenpairs(mean_gram_after(inputs, lesson.lead_in));
  // The second part is for a wind with no gusts.
  const double floor = load_floor * variances.mean() + 1e-8 * map.mean.squaredNorm() + 1e-30;
  map.whitening = patterns * (variances.array().max(0) + floor).rsqrt().matrix().asDiagonal() * patterns.transpose();
  for (Floats& episode : inputs) episode = algebra::times(map.whitening.cast<float>(), episode);
  return map;
}

// Each shape's rms amount.
Row sizes_of(const FilterData& data) {
  const VectorXd variances = mean_gram_after(data.amounts, 0).diagonal();
  Row sizes = Row::Constant(1e-6);
  sizes.head(variances.size()) += variances.array().sqrt();
  return sizes;
}

// Each filter's frequency and damping by a coarse search, and its gains by ridge regression on its own shape.
// Every output then has about unit size.
Filters first_filters(const FilterData& data, double first_frequency) {
  constexpr int frequencies = 16;
  constexpr std::array dampings{0.07, 0.25, 0.8};
  const Index shapes = data.amounts.front().rows();
  const Index inputs = data.inputs.front().rows();
  struct Trial {
    double frequency, damping;
    Matrix gains;
    VectorXd explained;
  };
  std::vector<Trial> trials(frequencies * dampings.size());
  in_parallel(trials.size(), [&](std::size_t n) {
    Trial& trial = trials[n];
    trial.frequency = first_frequency * std::exp2(0.25 * (static_cast<double>(n % frequencies) - 2));
    trial.damping = dampings[n / frequencies];
    Matrix gram = Matrix::Zero(inputs, inputs);
    Matrix wanted = Matrix::Zero(inputs, shapes);
    for (std::size_t episode = 0; episode < data.inputs.size(); ++episode) {
      const Floats outputs = filtered(data.inputs[episode], data.lead_in, 2 * pi * trial.frequency * data.dt, trial.damping);
      gram += algebra::gram(outputs);
      wanted += algebra::products(outputs, data.amounts[episode]);
    }
    gram.diagonal().array() += 3e-3 * gram.diagonal().mean() + 1e-20;
    trial.gains = algebra::solve(gram, wanted);
    trial.explained = trial.gains.cwiseProduct(wanted).colwise().sum();
  });

  const Row sizes = sizes_of(data);
  Filters filters{.gains = Matrix::Zero(width, inputs)};
  for (Index n = 0; n < shapes; ++n) {
    const Trial& best = *std::ranges::max_element(trials, {}, [&](const Trial& trial) { return trial.explained[n]; });
    filters.log_frequency[n] = std::log(best.frequency);
    filters.log_damping[n] = std::log(best.damping);
    filters.gains.row(n) = best.gains.col(n).transpose() / sizes[n];
  }
  return filters;
}

// Moves all the filters together. Each is measured by its shape's size, so that all are about as steep.
void refine(const FilterData& data, int evaluations, Filters& filters) {
  constexpr double least_damping = 5e-3;
  constexpr double most_damping = 5;
  const Row scale = sizes_of(data).max(knob("SCALE", 0.05));
  const Index inputs = filters.gains.cols();
  const Filters start = filters;
  const auto unpack = [&](std::span<const double> x) {
    const Eigen::Map<const Matrix> columns(x.data(), width, inputs + 2);
    return Filters{(start.log_frequency + columns.col(0).array() / scale).max(-7).min(7),
                   (start.log_damping + columns.col(1).array() / scale).max(std::log(least_damping)).min(std::log(most_damping)),
                   start.gains + scale.inverse().matrix().asDiagonal() * columns.rightCols(inputs)};
  };

  FilterLoss loss(data, ridge * knob("MIXR", 1));
  std::vector<double> x(width * (inputs + 2));
  const auto objective = [&](std::span<const double> at, std::span<double> gradient) {
    const Filters trial = unpack(at);
    Filters slope;
    const Matrix scaled_gains = scale.matrix().asDiagonal() * trial.gains;
    const double value = loss.evaluate(trial, &slope) + ridge * scaled_gains.squaredNorm();
    const Row free = (trial.log_damping > std::log(least_damping) && trial.log_damping < std::log(most_damping)).cast<double>();
    Eigen::Map<Matrix> columns(gradient.data(), width, inputs + 2);
    columns.col(0) = slope.log_frequency / scale;
    columns.col(1) = free * slope.log_damping / scale;
    columns.rightCols(inputs) = scale.inverse().matrix().asDiagonal() * slope.gains + 2 * ridge * scaled_gains;
    return value;
  };
  descend(objective, x, evaluations);
  filters = unpack(x);
}

double best_exponent(const BankLesson& lesson, FilterData data, const Filters& filters, double start) {
  const auto misfit = [&](std::span<const double> exponent) {
    map_inputs(lesson, exponent.front(), data.inputs);
    return FilterLoss(data, ridge).evaluate(filters);
  };
  const Unknown range{0.5, 2.5, 0.25};
  search(misfit, {&range, 1}, {&start, 1}, 10);
  return start;
}

FilterData every_other_episode(const FilterData& data, std::size_t first) {
  FilterData half{data.dt, data.lead_in};
  for (std::size_t n = first; n < data.inputs.size(); n += 2) {
    half.inputs.push_back(data.inputs[n]);
    half.amounts.push_back(data.amounts[n]);
  }
  return half;
}

// For each shape, the factor by which a fit to half the episodes is best scaled in the other half. It is near
// one for a shape that follows the wind, and near zero for one that only seems to, such as that of a limb that
// flops from side to side by chance.
VectorXd trust_in_shapes(const FilterData& data, double first_frequency) {
  const Index shapes = data.amounts.front().rows();
  if (data.inputs.size() < 2) return VectorXd::Ones(shapes);
  const std::array halves{every_other_episode(data, 0), every_other_episode(data, 1)};
  Eigen::ArrayX2d sums = Eigen::ArrayX2d::Zero(shapes, 2);
  for (std::size_t n = 0; n < halves.size(); ++n) {
    Filters filters = first_filters(halves[n], first_frequency);
    refine(halves[n], (int)knob("HALF", 40), filters);
    FilterLoss fitted(halves[n], ridge);
    FilterLoss unseen(halves[1 - n], ridge);
    fitted.evaluate(filters);
    unseen.evaluate(filters);
    sums += unseen.agreement(fitted.mix());
  }
  // One that is only a little overfitted will be less so with all the episodes.
  return (knob("TRUST", 1.15) * sums.col(0) / (sums.col(1) + 1e-30)).max(0).min(1);
}

// A column becomes a row, padded to modal's width.
Parameter rows_of(std::string name, std::string unit, const Matrix& matrix) {
  Matrix padded = Matrix::Zero(width, matrix.cols());
  padded.topRows(matrix.rows()) = matrix;
  std::vector<std::size_t> shape{static_cast<std::size_t>(matrix.cols()), width};
  if (matrix.cols() == 1) shape.erase(shape.begin());
  return {std::move(name), std::move(unit), {padded.data(), padded.data() + padded.size()}, std::move(shape)};
}

Parameter vectors_of(std::string name, std::string unit, const VectorXd& values) {
  return {std::move(name), std::move(unit), {values.begin(), values.end()}, {static_cast<std::size_t>(values.size() / 3), 3}};
}

}  // namespace

FittedBank fit_bank(const BankLesson& lesson) {
  const double sway = std::sqrt(mean_gram_after(lesson.amounts, 0).trace() + 1e-30);
  FilterData data{lesson.dt, lesson.lead_in, {}, lesson.amounts};
  for (Floats& amounts : data.amounts) amounts /= static_cast<float>(sway);

  InputMap map = map_inputs(lesson, 1.5, data.inputs);
  FilterData trusted = data;
  const Eigen::VectorXf trust = trust_in_shapes(data, lesson.first_frequency).cast<float>();
  for (Floats& amounts : trusted.amounts) amounts = trust.asDiagonal() * amounts;

  Filters filters = first_filters(trusted, lesson.first_frequency);
  refine(trusted, 40, filters);
  map = map_inputs(lesson, best_exponent(lesson, trusted, filters, map.exponent), data.inputs);
  trusted.inputs = data.inputs;
  refine(trusted, (int)knob("EVALS", 200), filters);
  FilterLoss loss(data, ridge * knob("MIXR", 1));
  loss.evaluate(filters);
  const Matrix unit_mix = trust.cast<double>().asDiagonal() * loss.mix();
  const Eigen::ArrayX2d agreement = loss.agreement(unit_mix);

  float top_speed = 0;
  for (const Floats& winds : lesson.winds)
    top_speed = greater(top_speed, winds.reshaped(3, winds.size() / 3).colwise().norm().maxCoeff());
  const Matrix mix = sway * unit_mix;
  FittedBank bank{.square_error = square(sway) * greater(loss.square_sway() + (agreement.col(1) - 2 * agreement.col(0)).sum(), 0.0)};
  for (const Parameter& parameter : {
           Parameter{"exponent", "1", {map.exponent}},
           Parameter{"top_speed", "m/s", {2 * top_speed}},
           vectors_of("probe_wind", "m/s", mean_after(lesson.winds, lesson.lead_in)),
           vectors_of("load_mean", "(m/s)^exponent", map.mean),
           rows_of("frequency", "Hz", filters.log_frequency.exp().matrix()),
           rows_of("damping_ratio", "1", filters.log_damping.exp().matrix()),
           rows_of("term_limit", "1", loss.peaks().reshaped(width, 2)),
           rows_of("filter_gains", "1/(m/s)^exponent", filters.gains * map.whitening),
           rows_of("direct_gains", "m/(m/s)^exponent", mix.rightCols(map.mean.size()) * map.whitening),
           rows_of("mix", "m", mix.leftCols(modal::terms)),
       })
    bank.parameters.set(parameter);
  return bank;
}

}  // namespace bough
