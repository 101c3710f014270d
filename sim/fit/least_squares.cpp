#include <unsupported/Eigen/NonLinearOptimization>

#include "core/in_parallel.h"
#include "core/portable.h"
#include "sim/fit/optimisers.h"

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

}  // namespace bough
