#include "sim/fit/algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace bough::algebra {
namespace {

constexpr Eigen::Index run_length = 256;

}  // namespace

Eigenpairs eigenpairs(const Matrix& matrix) {
  if (matrix.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

Matrix solve(const Matrix& matrix, const Matrix& right) { return matrix.ldlt().solve(right); }

Matrix products(const Eigen::Ref<const Floats>& a, const Eigen::Ref<const Floats>& b) {
  Matrix sum = Matrix::Zero(a.rows(), b.rows());
  Floats part(a.rows(), b.rows());
  for (Eigen::Index first = 0; first < a.cols(); first += run_length) {
    const Eigen::Index count = std::min(run_length, a.cols() - first);
    part.noalias() = a.middleCols(first, count) * b.middleCols(first, count).transpose();
    sum += part.cast<double>();
  }
  return sum;
}

Matrix gram(const Eigen::Ref<const Floats>& a) {
  Matrix sum = Matrix::Zero(a.rows(), a.rows());
  Floats part(a.rows(), a.rows());
  for (Eigen::Index first = 0; first < a.cols(); first += run_length) {
    part.setZero();
    part.selfadjointView<Eigen::Lower>().rankUpdate(
        a.middleCols(first, std::min(run_length, a.cols() - first)));
    sum += part.cast<double>();
  }
  return sum.selfadjointView<Eigen::Lower>();
}

Floats times(const Eigen::Ref<const Floats>& a, const Eigen::Ref<const Floats>& b) { return a * b; }

}  // namespace bough::algebra
