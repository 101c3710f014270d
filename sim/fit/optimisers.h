#pragma once

// The little of MINPACK and NLopt that fitting needs. Each leaves the best point that it found in `x`, and
// gives the same result with any number of threads.

#include <functional>
#include <span>
#include <vector>

namespace bough {

struct Unknown {
  double low = 0, high = 0;
  double step = 0;  // small enough for a finite difference, or the first stride of a search
};

// Fills the residuals for a point. It is called from several threads at once.
using Residuals = std::function<void(std::span<const double> x, std::span<double> residuals)>;

// Levenberg-Marquardt, until a step gains less than `tolerance` of the sum of squares.
void least_squares(const Residuals& residuals, std::size_t count, std::span<const Unknown> unknowns,
                   std::span<double> x, double tolerance, int most_iterations);

// L-BFGS, for a function that also fills in its gradient.
void descend(const std::function<double(std::span<const double> x, std::span<double> gradient)>& function,
             std::span<double> x, int evaluations);

// Nelder and Mead's simplex, for a rough function of a few unknowns.
void search(const std::function<double(std::span<const double> x)>& function,
            std::span<const Unknown> unknowns, std::span<double> x, int evaluations);

}  // namespace bough
