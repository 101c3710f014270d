#pragma once

// The dense algebra of the modal fit, compiled once.

#include <Eigen/Core>

namespace bough::algebra {

using Matrix = Eigen::MatrixXd;
using Floats = Eigen::MatrixXf;

struct Eigenpairs {
  Eigen::VectorXd values;  // falling
  Matrix vectors;
};

// Of a symmetric matrix.
Eigenpairs eigenpairs(const Matrix& matrix);
// matrix^-1 right, for a positive definite one.
Matrix solve(const Matrix& matrix, const Matrix& right);

// a b', summed over the columns in short runs of floats, and over the runs in doubles.
Matrix products(const Eigen::Ref<const Floats>& a, const Eigen::Ref<const Floats>& b);
// The same as products(a, a), in half the time.
Matrix gram(const Eigen::Ref<const Floats>& a);
Floats times(const Eigen::Ref<const Floats>& a, const Eigen::Ref<const Floats>& b);

}  // namespace bough::algebra
