#include "sim/fit/filter_fit.h"

#include "core/cpu.h"
#include "sim/fit/optimisers.h"
#include "sim/models/branch_swing.h"

namespace bough {
namespace {

using algebra::Floats;
using algebra::Matrix;
using Eigen::Index;

enum Member : std::uint8_t { lead_lead, lead_rate, lead_change, rate_lead, rate_rate, rate_change };

Eigen::Array<double, 1, 6> members_of(double log_frequency, double log_damping, double dt) {
  const auto step =
      OscillatorStep<double>::over(2 * pi * std::exp(log_frequency) * dt, std::exp(log_damping));
  return {step.lead_lead, step.lead_rate, step.lead_change, step.rate_lead, step.rate_rate, step.rate_change};
}

auto lanes_of(Floats& matrix, Index column) { return matrix.block<modal::width, 1>(0, column).array(); }

using algebra::Floats;
using algebra::Matrix;
using Eigen::Index;
using Eigen::VectorXd;
using Row = Filters::Row;

// Each shape's rms amount.
Row sizes_of(const FilterData& data) {
  const VectorXd variances = mean_gram_after(data.amounts, 0).diagonal();
  Row sizes = Row::Constant(1e-6);
  sizes.head(variances.size()) += variances.array().sqrt();
  return sizes;
}

FilterData every_other_episode(const FilterData& data, std::size_t first) {
  FilterData half{data.dt, data.lead_in, data.ridge, data.least_frequency};
  for (std::size_t n = first; n < data.inputs.size(); n += 2) {
    half.inputs.push_back(data.inputs[n]);
    half.amounts.push_back(data.amounts[n]);
  }
  return half;
}

}  // namespace

FilterLoss::FilterLoss(const FilterData& data)
    : data_(data),
      // Frames closer than a tenth of a second say little that is new.
      stride_(static_cast<Index>(max(1.0, 0.1 / data.dt + 1e-6))),
      sources_(modal::terms + data.inputs.front().rows()) {
  for (std::size_t n = 0; n < data.inputs.size(); ++n) {
    const Floats& inputs = data.inputs[n];
    const Floats& amounts = data.amounts[n];
    const Floats history = Floats::Zero(modal::width, inputs.cols());
    Run& run = runs_.emplace_back(Run{history, history, history});
    run.judged = Floats::Ones(sources_ + amounts.rows(), (amounts.cols() + stride_ - 1) / stride_);
    for (Index column = 0; column < run.judged.cols(); ++column) {
      run.judged.col(column).segment(modal::terms, inputs.rows()) =
          inputs.col(data.lead_in + column * stride_);
      run.judged.col(column).tail(amounts.rows()) = amounts.col(column * stride_);
    }
    samples_ += static_cast<double>(run.judged.cols());
  }
}

FilterLoss::Steps FilterLoss::steps_of(const Filters& filters) const {
  Steps steps;
  for (int n = 0; n < modal::width; ++n)
    steps.row(n) = members_of(filters.log_frequency[n], filters.log_damping[n], data_.dt).cast<float>();
  return steps;
}

void FilterLoss::run_forward(std::size_t episode, const Floats& gains, const Steps& steps) {
  const cpu::FlushDenormals flush;
  Run& run = runs_[episode];
  run.targets = algebra::times(gains, data_.inputs[episode]);
  for (Index frame = 1; frame < run.targets.cols(); ++frame) {
    const Lanes change = lanes_of(run.targets, frame) - lanes_of(run.targets, frame - 1);
    const Lanes lead = lanes_of(run.leads, frame - 1);
    const Lanes rate = lanes_of(run.rates, frame - 1);
    lanes_of(run.leads, frame) =
        lead + steps.col(lead_lead) * lead + steps.col(lead_rate) * rate + steps.col(lead_change) * change;
    lanes_of(run.rates, frame) =
        rate + steps.col(rate_lead) * lead + steps.col(rate_rate) * rate + steps.col(rate_change) * change;
  }
  for (Index column = 0; column < run.judged.cols(); ++column) {
    const Index frame = data_.lead_in + column * stride_;
    auto terms = run.judged.col(column);
    terms.head<modal::width>() = run.targets.col(frame) + run.leads.col(frame);
    terms.segment<modal::width>(modal::width) = run.rates.col(frame);
    int term = 2 * modal::width;
    for (const auto [first, second] : modal::products) terms[term++] = terms[first] * terms[second];
  }
  run.gram = algebra::gram(run.judged);
}

// Each by_x is the derivative of the sum of the square errors by x, over two.
void FilterLoss::run_backward(std::size_t episode, const Steps& steps) {
  const cpu::FlushDenormals flush;
  Run& run = runs_[episode];
  const Floats mix = mix_.cast<float>();
  const Floats errors = algebra::times(mix, run.judged.topRows(sources_)) - run.judged.bottomRows(mix.rows());
  Floats by_terms = algebra::times(mix.leftCols(modal::terms).transpose(), errors);
  for (Index column = 0; column < by_terms.cols(); ++column) {
    int term = 2 * modal::width;
    for (const auto [first, second] : modal::products) {
      by_terms(first, column) += by_terms(term, column) * run.judged(second, column);
      by_terms(second, column) += by_terms(term++, column) * run.judged(first, column);
    }
  }

  Floats by_targets = Floats::Zero(modal::width, run.targets.cols());
  Lanes by_lead = Lanes::Zero();
  Lanes by_rate = Lanes::Zero();
  run.by_steps.setZero();
  for (Index frame = run.targets.cols() - 1; frame > 0; --frame) {
    if (const Index past = frame - data_.lead_in; past >= 0 && past % stride_ == 0) {
      lanes_of(by_targets, frame) += lanes_of(by_terms, past / stride_);
      by_lead += lanes_of(by_terms, past / stride_);
      by_rate += by_terms.block<modal::width, 1>(modal::width, past / stride_).array();
    }
    const Lanes change = lanes_of(run.targets, frame) - lanes_of(run.targets, frame - 1);
    run.by_steps.col(lead_lead) += by_lead * lanes_of(run.leads, frame - 1);
    run.by_steps.col(lead_rate) += by_lead * lanes_of(run.rates, frame - 1);
    run.by_steps.col(lead_change) += by_lead * change;
    run.by_steps.col(rate_lead) += by_rate * lanes_of(run.leads, frame - 1);
    run.by_steps.col(rate_rate) += by_rate * lanes_of(run.rates, frame - 1);
    run.by_steps.col(rate_change) += by_rate * change;
    const Lanes by_change = steps.col(lead_change) * by_lead + steps.col(rate_change) * by_rate;
    lanes_of(by_targets, frame) += by_change;
    lanes_of(by_targets, frame - 1) -= by_change;
    const Lanes earlier = by_lead + steps.col(lead_lead) * by_lead + steps.col(rate_lead) * by_rate;
    by_rate += steps.col(lead_rate) * by_lead + steps.col(rate_rate) * by_rate;
    by_lead = earlier;
  }
  run.by_gains = algebra::products(by_targets, data_.inputs[episode]);
}

double FilterLoss::evaluate(const Filters& filters, Filters* gradient) {
  const Steps steps = steps_of(filters);
  const Floats gains = filters.gains.cast<float>();
  in_parallel(runs_.size(), [&](std::size_t episode) { run_forward(episode, gains, steps); });
  gram_.setZero(runs_.front().gram.rows(), runs_.front().gram.cols());
  for (const Run& run : runs_) gram_ += run.gram / samples_;
  const Matrix wanted = gram_.topRightCorner(sources_, gram_.rows() - sources_);
  mix_ = algebra::solve(
             gram_.topLeftCorner(sources_, sources_) + data_.ridge * Matrix::Identity(sources_, sources_),
             wanted)
             .transpose();
  const double loss = square_sway() - mix_.transpose().cwiseProduct(wanted).sum();
  if (gradient == nullptr) return loss;

  in_parallel(runs_.size(), [&](std::size_t episode) { run_backward(episode, steps); });
  Eigen::Array<double, modal::width, 6> by_steps = Eigen::Array<double, modal::width, 6>::Zero();
  gradient->gains = Matrix::Zero(gains.rows(), gains.cols());
  for (const Run& run : runs_) {
    by_steps += 2 / samples_ * run.by_steps.cast<double>();
    gradient->gains += 2 / samples_ * run.by_gains;
  }
  for (int n = 0; n < modal::width; ++n) {
    const auto slope = [&](double df, double dd) {
      const double f = filters.log_frequency[n];
      const double d = filters.log_damping[n];
      return (by_steps.row(n) * (members_of(f + df, d + dd, data_.dt) - members_of(f - df, d - dd, data_.dt)))
                 .sum() /
             (2 * (df + dd));
    };
    gradient->log_frequency[n] = slope(1e-5, 0);
    gradient->log_damping[n] = slope(0, 1e-5);
  }
  return loss;
}

Eigen::ArrayX2d FilterLoss::agreement(const Matrix& mix) const {
  Eigen::ArrayX2d means(mix.rows(), 2);
  means.col(0) = mix.cwiseProduct(gram_.bottomLeftCorner(mix.rows(), sources_)).rowwise().sum();
  means.col(1) = mix.cwiseProduct(mix * gram_.topLeftCorner(sources_, sources_)).rowwise().sum();
  return means;
}

Eigen::VectorXd FilterLoss::peaks() const {
  Eigen::VectorXf peaks = Eigen::VectorXf::Zero(Index{2} * modal::width);
  for (const Run& run : runs_)
    peaks = peaks.cwiseMax(run.judged.topRows(peaks.size()).cwiseAbs().rowwise().maxCoeff());
  return peaks.cast<double>();
}

Floats filtered(const Floats& inputs, Index lead_in, double phase, double damping_ratio) {
  const auto step = OscillatorStep<float>::over(static_cast<float>(phase), static_cast<float>(damping_ratio));
  std::vector<Oscillator<float>> oscillators(inputs.rows());
  for (Index n = 0; n < inputs.rows(); ++n) oscillators[n] = {inputs(n, 0)};
  Floats outputs(inputs.rows(), inputs.cols());
  cpu::vectorised([&] {
    for (Index frame = 0; frame < inputs.cols(); ++frame) {
      for (Index n = 0; n < inputs.rows(); ++n) {
        oscillators[n] = oscillators[n].following(inputs(n, frame), step);
        outputs(n, frame) = oscillators[n].position();
      }
    }
  });
  return outputs.rightCols(inputs.cols() - lead_in);
}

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
      const Floats outputs =
          filtered(data.inputs[episode], data.lead_in, 2 * pi * trial.frequency * data.dt, trial.damping);
      gram += algebra::gram(outputs);
      wanted += algebra::products(outputs, data.amounts[episode]);
    }
    gram.diagonal().array() += 3 * data.ridge * gram.diagonal().mean() + 1e-20;
    trial.gains = algebra::solve(gram, wanted);
    trial.explained = trial.gains.cwiseProduct(wanted).colwise().sum();
  });

  const Row sizes = sizes_of(data);
  Filters filters{.gains = Matrix::Zero(modal::width, inputs)};
  for (Index n = 0; n < shapes; ++n) {
    const Trial& best =
        *std::ranges::max_element(trials, {}, [&](const Trial& trial) { return trial.explained[n]; });
    filters.log_frequency[n] = std::log(best.frequency);
    filters.log_damping[n] = std::log(best.damping);
    filters.gains.row(n) = best.gains.col(n).transpose() / sizes[n];
  }
  return filters;
}

void refine(const FilterData& data, int evaluations, Filters& filters) {
  constexpr double least_damping = 5e-3;
  constexpr double most_damping = 5;
  const Row scale = sizes_of(data).max(0.1);
  const Index inputs = filters.gains.cols();
  const double lowest = std::log(data.least_frequency);
  const Filters start = filters;
  const auto unpack = [&](std::span<const double> x) {
    const Eigen::Map<const Matrix> columns(x.data(), modal::width, inputs + 2);
    return Filters{(start.log_frequency + columns.col(0).array() / scale).max(lowest).min(7),
                   (start.log_damping + columns.col(1).array() / scale)
                       .max(std::log(least_damping))
                       .min(std::log(most_damping)),
                   start.gains + scale.inverse().matrix().asDiagonal() * columns.rightCols(inputs)};
  };

  FilterLoss loss(data);
  std::vector<double> x(modal::width * (inputs + 2));
  const auto objective = [&](std::span<const double> at, std::span<double> gradient) {
    const Filters trial = unpack(at);
    Filters slope;
    const Matrix scaled_gains = scale.matrix().asDiagonal() * trial.gains;
    const double value = loss.evaluate(trial, &slope) + data.ridge * scaled_gains.squaredNorm();
    const Row free =
        (trial.log_damping > std::log(least_damping) && trial.log_damping < std::log(most_damping))
            .cast<double>();
    Eigen::Map<Matrix> columns(gradient.data(), modal::width, inputs + 2);
    columns.col(0) = (trial.log_frequency > lowest).cast<double>() * slope.log_frequency / scale;
    columns.col(1) = free * slope.log_damping / scale;
    columns.rightCols(inputs) =
        scale.inverse().matrix().asDiagonal() * slope.gains + 2 * data.ridge * scaled_gains;
    return value;
  };
  descend(objective, x, evaluations);
  filters = unpack(x);
}

Caution cross_validate(const FilterData& data, double first_frequency) {
  const Index shapes = data.amounts.front().rows();
  if (data.inputs.size() < 2) return {1, 1, VectorXd::Ones(shapes)};
  const std::array halves{every_other_episode(data, 0), every_other_episode(data, 1)};
  std::array filters{first_filters(halves[0], first_frequency), first_filters(halves[1], first_frequency)};
  Caution best;
  for (std::size_t round = 0; round < refinement_rounds.size(); ++round) {
    Eigen::ArrayX2d means = Eigen::ArrayX2d::Zero(shapes, 2);
    for (std::size_t n = 0; n < halves.size(); ++n) {
      refine(halves[n], refinement_rounds[round], filters[n]);
      FilterLoss fitted(halves[n]);
      FilterLoss unseen(halves[1 - n]);
      fitted.evaluate(filters[n]);
      unseen.evaluate(filters[n]);
      means += unseen.agreement(fitted.mix()) / 2;
    }
    // A shape that is only a little overfitted will be less so with all the episodes.
    constexpr double allowance = 1.15;
    const Eigen::ArrayXd trust = (allowance * means.col(0) / (means.col(1) + 1e-30)).max(0).min(1);
    const Caution caution{round + 1, (trust * (2 * means.col(0) - trust * means.col(1))).sum(), trust};
    if (round > 0 && !caution.beats(best)) break;
    best = caution;
  }
  return best;
}

Matrix mean_gram_after(const std::vector<Floats>& episodes, Index lead_in) {
  const Index frames = episodes.front().cols() - lead_in;
  Matrix sum = Matrix::Zero(episodes.front().rows(), episodes.front().rows());
  for (const Floats& episode : episodes) sum += algebra::gram(episode.rightCols(frames));
  return sum / static_cast<double>(frames * std::ssize(episodes));
}

}  // namespace bough
