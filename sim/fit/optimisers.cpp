#include "sim/fit/optimisers.h"

#include <nlopt.h>
#include <algorithm>
#include <exception>
#include <limits>
#include <memory>
#include <unsupported/Eigen/NonLinearOptimization>

#include "core/cpu.h"
#include "core/portable.h"

namespace bough {
namespace {

// MINPACK knows no bounds, so a point beyond one counts as lying on it.
class Problem {
 public:
  Problem(const Residuals& residuals, std::size_t count, std::span<const Unknown> unknowns)
      : residuals_(residuals), count_(count), unknowns_(unknowns) {}

  Eigen::Index values() const { return static_cast<Eigen::Index>(count_); }

  Eigen::VectorXd bounded(Eigen::VectorXd x) const {
    for (Eigen::Index n = 0; n < x.size(); ++n) x[n] = clamp(x[n], unknowns_[n].low, unknowns_[n].high);
    return x;
  }

  int operator()(const Eigen::VectorXd& x, Eigen::VectorXd& result) {
    evaluate(bounded(x), result.data());
    last_point_ = x;
    last_result_ = result;
    return 0;
  }

  int df(const Eigen::VectorXd& x, Eigen::MatrixXd& jacobian) {
    if (x != last_point_) (*this)(x, last_result_);
    const Eigen::VectorXd base = bounded(x);
    in_parallel(unknowns_.size(), [&](std::size_t index) {
      const auto n = static_cast<Eigen::Index>(index);
      const auto [low, high, size] = unknowns_[index];
      const double step = base[n] + size <= high ? size : -size;
      Eigen::VectorXd nudged = base;
      nudged[n] += step;
      auto column = jacobian.col(n);
      evaluate(nudged, column.data());
      column = (column - last_result_) / step;
      // One that presses against its bound is held there.
      const double slope = column.dot(last_result_);
      if ((x[n] <= low && slope > 0) || (x[n] >= high && slope < 0)) column.setZero();
    });
    return 0;
  }

 private:
  void evaluate(const Eigen::VectorXd& x, double* result) const {
    residuals_({x.data(), unknowns_.size()}, {result, count_});
  }

  const Residuals& residuals_;
  std::size_t count_;
  std::span<const Unknown> unknowns_;
  Eigen::VectorXd last_point_, last_result_;
};

using Function = std::function<double(std::span<const double>, std::span<double>)>;

// Keeps the best point itself, since NLopt reports rounding noise near a minimum as a failure.
class Minimiser {
 public:
  Minimiser(nlopt_algorithm algorithm, const Function& function, std::span<double> x)
      : handle_(nlopt_create(algorithm, static_cast<unsigned>(x.size())), nlopt_destroy),
        function_(function),
        best_(x) {
    if (!handle_) throw std::bad_alloc();
  }

  nlopt_opt handle() const { return handle_.get(); }

  void run(int evaluations) {
    nlopt_set_min_objective(handle(), evaluate, this);
    nlopt_set_maxeval(handle(), evaluations);
    std::vector<double> x(best_.begin(), best_.end());
    double value = 0;
    nlopt_optimize(handle(), x.data(), &value);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static double evaluate(unsigned size, const double* x, double* gradient, void* erased) {
    auto& self = *static_cast<Minimiser*>(erased);
    try {
      const double value = self.function_({x, size}, {gradient, gradient != nullptr ? size : 0});
      if (value < self.least_) {
        self.least_ = value;
        std::copy_n(x, size, self.best_.begin());
      }
      return value;
    } catch (...) {
      self.failure_ = std::current_exception();
      nlopt_force_stop(self.handle());
      return self.least_;
    }
  }

  std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> handle_;
  const Function& function_;
  std::span<double> best_;
  double least_ = std::numeric_limits<double>::infinity();
  std::exception_ptr failure_;
};

}  // namespace

void least_squares(const Residuals& residuals, std::size_t count, std::span<const Unknown> unknowns,
                   std::span<double> x, double tolerance, int most_iterations) {
  if (x.empty()) return;
  Problem problem(residuals, count, unknowns);
  Eigen::Map<Eigen::VectorXd> result(x.data(), std::ssize(x));
  Eigen::VectorXd point = problem.bounded(result);
  Eigen::LevenbergMarquardt<Problem> solver(problem);
  solver.parameters.ftol = tolerance;
  auto status = solver.minimizeInit(point);
  if (status != Eigen::LevenbergMarquardtSpace::NotStarted) return;
  for (int n = 0; n < most_iterations; ++n) {
    status = solver.minimizeOneStep(point);
    point = problem.bounded(point);
    if (status != Eigen::LevenbergMarquardtSpace::Running) break;
  }
  if (point.allFinite()) result = point;
}

void descend(const Function& function, std::span<double> x, int evaluations) {
  constexpr unsigned remembered_steps = 40;
  Minimiser minimiser(NLOPT_LD_LBFGS, function, x);
  nlopt_set_vector_storage(minimiser.handle(), remembered_steps);
  minimiser.run(evaluations);
}

void search(const std::function<double(std::span<const double>)>& function, std::span<const Unknown> unknowns,
            std::span<double> x, int evaluations) {
  if (x.empty()) return;
  const Function without_gradient = [&](std::span<const double> at, std::span<double>) {
    return function(at);
  };
  Minimiser minimiser(NLOPT_LN_NELDERMEAD, without_gradient, x);
  const auto set = [&](auto setter, double Unknown::* member) {
    std::vector<double> values(unknowns.size());
    std::ranges::transform(unknowns, values.begin(), member);
    setter(minimiser.handle(), values.data());
  };
  set(nlopt_set_lower_bounds, &Unknown::low);
  set(nlopt_set_upper_bounds, &Unknown::high);
  set(nlopt_set_initial_step, &Unknown::step);
  minimiser.run(evaluations);
}

}  // namespace bough
