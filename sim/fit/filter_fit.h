#pragma once

#include <vector>

#include "sim/fit/algebra.h"
#include "sim/models/modal.h"
#include "sim/models/parameters.h"

namespace bough {

// What one bank of modal's filters is to learn: for each episode, a column for each frame.
struct FilterData {
  double dt = 0;  // s
  Eigen::Index lead_in = 0;
  double ridge = 1e-3;            // on the gains and on the mix, for an input and an output of unit size
  double least_frequency = 1e-3;  // Hz: a filter far slower than the tree would ring on for hours
  std::vector<algebra::Floats> inputs;   // of about unit size and uncorrelated, from the first frame on
  std::vector<algebra::Floats> amounts;  // of the shapes, after the lead-in; their squares' mean sum is one
};

struct Filters {
  using Row = Eigen::Array<double, modal::width, 1>;
  Row log_frequency = Row::Zero();  // of Hz
  Row log_damping = Row::Zero();
  algebra::Matrix gains;  // filters x inputs
};

// The mean square error of the free-running model. The mix is linear, so it is solved for at each call
// (variable projection), and the gradient by the filters comes from running them backward.
class FilterLoss {
 public:
  // The data must outlive it.
  explicit FilterLoss(const FilterData& data);

  // It includes the ridge's penalty on the mix.
  double evaluate(const Filters& filters, Filters* gradient = nullptr);

  // These are as of the last evaluation. The mix takes modal's terms, and then the inputs.
  const algebra::Matrix& mix() const { return mix_; }
  // The amounts' mean sum of squares.
  double square_sway() const { return gram_.diagonal().tail(mix_.rows()).sum(); }
  // For each shape under some mix: the mean of the output times the amount, and of the output squared.
  Eigen::ArrayX2d agreement(const algebra::Matrix& mix) const;
  // The largest size of each position, and then of each rate.
  Eigen::VectorXd peaks() const;

 private:
  using Lanes = Eigen::Array<float, modal::width, 1>;
  using Steps = Eigen::Array<float, modal::width, 6>;  // as the members of OscillatorStep
  struct Run {
    algebra::Floats targets, leads, rates;  // for every frame
    algebra::Floats judged;  // the terms, the inputs and the amounts, at the frames that are judged
    algebra::Matrix gram, by_gains;
    Steps by_steps = Steps::Zero();
  };

  Steps steps_of(const Filters& filters) const;
  void run_forward(std::size_t episode, const algebra::Floats& gains, const Steps& steps);
  void run_backward(std::size_t episode, const Steps& steps);

  const FilterData& data_;
  Eigen::Index stride_, sources_;
  double samples_ = 0;
  std::vector<Run> runs_;
  algebra::Matrix gram_, mix_;
};

// Each input through one oscillator, at the frames after the lead-in.
algebra::Floats filtered(const algebra::Floats& inputs, Eigen::Index lead_in, double phase,
                         double damping_ratio);

// The evaluations that each takes.
inline constexpr std::array refinement_rounds{20, 40, 80, 160};

// Each filter's frequency and damping by a coarse search, and its gains by ridge regression on its own shape.
// Every output then has about unit size.
Filters first_filters(const FilterData& data, double first_frequency);

// Moves all the filters together. Each is measured by its shape's size, so that all are about as steep.
void refine(const FilterData& data, int evaluations, Filters& filters);

// How far a fit to half the episodes holds in the other half.
struct Caution {
  std::size_t rounds = 1;  // of refinement, after which it was best
  double explained = 0;    // of the amounts' mean sum of squares
  // For each shape, the factor by which it was best scaled. That is near one for a shape that follows the
  // wind, and near zero for one that only seems to, such as that of a limb that flops from side to side by
  // chance.
  Eigen::VectorXd trust;

  // By enough to be worth going further.
  bool beats(const Caution& other) const {
    return explained > other.explained + 0.01 * (1 - other.explained);
  }
};

Caution cross_validate(const FilterData& data, double first_frequency);

// The mean of x x' over the frames after the lead-in.
algebra::Matrix mean_gram_after(const std::vector<algebra::Floats>& episodes, Eigen::Index lead_in);

// What one bank of modal's filters learns from: for each episode, a column for each frame.
struct BankData {
  double dt = 0;  // s
  Eigen::Index lead_in = 0;
  double first_frequency = 1;            // Hz, the tree's
  std::vector<algebra::Floats> winds;    // m/s, three rows for each probe
  std::vector<algebra::Floats> amounts;  // m, a row for each shape, after the lead-in
};

struct FittedBank {
  Parameters parameters;    // this wind's part of each of modal's, but for the mean pose and the reach
  double square_error = 0;  // m^2, the mean sum over the shapes
};

FittedBank fit_bank(const BankData& training);

}  // namespace bough
