#include <nlopt.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <memory>

#include "sim/fit/optimisers.h"

namespace bough {
namespace {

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
