// The unknowns are each link's absolute rotation. Stiffness is then sparse, with the tree's own pattern;
// mass is dense, but two passes over the tree apply it.

#include "sim/tree/modes.h"

#include <Spectra/SymEigsSolver.h>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <deque>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/error.h"
#include "core/random.h"
#include "sim/tree/link_matrix.h"
#include "sim/tree/linkage.h"

namespace bough {
namespace {

// result = A x, for a symmetric A.
using SymmetricOperator = std::function<void(std::span<const double> x, std::span<double> result)>;

struct Eigenpair {
  double value = 0;
  std::vector<double> vector;  // of unit length
};

using ConstMap = Eigen::Map<const Eigen::VectorXd>;

// The operator with some eigenpairs taken out of it, as Spectra wants it.
struct Deflated {
  using Scalar = double;
  const SymmetricOperator& apply;
  const std::vector<Eigenpair>& known;
  Eigen::Index size;
  double scale;  // Spectra's tests of convergence assume eigenvalues near one

  Eigen::Index rows() const { return size; }
  Eigen::Index cols() const { return size; }
  void perform_op(const double* in, double* out) const {
    const auto count = static_cast<std::size_t>(size);
    apply({in, count}, {out, count});
    Eigen::Map<Eigen::VectorXd> result(out, size);
    for (const Eigenpair& pair : known) {
      const ConstMap vector(pair.vector.data(), size);
      result -= pair.value * vector.dot(ConstMap(in, size)) * vector;
    }
    result /= scale;
  }
};

Eigenpair pair_of(double value, const Eigen::VectorXd& vector) {
  return {value, {vector.begin(), vector.end()}};
}

int krylov_size(int count) { return 2 * count + 20; }

std::vector<Eigenpair> by_dense_solve(const SymmetricOperator& apply, int size, int count) {
  const Deflated whole{apply, {}, size, 1};
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(size, size);
  Eigen::MatrixXd matrix(size, size);
  for (int n = 0; n < size; ++n) whole.perform_op(identity.col(n).data(), matrix.col(n).data());
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  std::vector<Eigenpair> pairs;
  for (int n = size - 1; n >= std::max(0, size - count); --n) {
    pairs.push_back(pair_of(solver.eigenvalues()[n], solver.eigenvectors().col(n)));
  }
  return pairs;
}

// The largest alone, for vectors far larger than the cache. Lanczos's vectors stay orthogonal by themselves
// until one pair has converged (Paige 1976), so none is read again but to add up the answer.
Eigenpair by_bare_lanczos(const SymmetricOperator& apply, Eigen::VectorXd next) {
  constexpr double tolerance = 1e-4;  // the value's error is about its square
  constexpr int most_vectors = 24;
  const Deflated whole{apply, {}, next.size(), 1};
  Eigen::VectorXd own(next.size());
  Eigen::VectorXd before(next.size());
  for (int restart = 0; restart < 100; ++restart) {
    std::vector<Eigen::VectorXf> basis;
    Eigen::MatrixXd projected = Eigen::MatrixXd::Zero(most_vectors + 1, most_vectors + 1);
    Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
    double length = next.norm();
    bool has_converged = false;
    for (int n = 0; n < most_vectors && !has_converged; ++n) {
      before.swap(own);
      own = next / length;
      basis.emplace_back(own.cast<float>());
      whole.perform_op(own.data(), next.data());
      projected(n, n) = own.dot(next);
      next -= projected(n, n) * own + (n > 0 ? length : 0) * (n > 0 ? before : own);
      projected(n + 1, n) = length = next.norm();
      solver.compute(projected.topLeftCorner(n + 1, n + 1));
      has_converged =
          length * std::abs(solver.eigenvectors()(n, n)) <=
          tolerance * max(std::abs(solver.eigenvalues()[n]), 1e-3 * std::abs(solver.eigenvalues()[0]));
    }
    const auto last = std::ssize(basis) - 1;
    next.setZero();
    for (int n = 0; n <= last; ++n) next += solver.eigenvectors()(n, last) * basis[n].cast<double>();
    if (has_converged) return pair_of(solver.eigenvalues()[last], next.normalized());
  }
  throw RunError("the eigensolver did not converge");
}

std::vector<Eigenpair> by_lanczos(const SymmetricOperator& apply, const std::vector<Eigenpair>& known,
                                  int size, int count) {
  Random random(known.size());
  Eigen::VectorXd start(size);
  for (double& value : start) value = random.uniform(-1, 1);
  Deflated deflated{apply, known, size, 1};
  Eigen::VectorXd image(size);
  deflated.perform_op(start.data(), image.data());
  deflated.scale = image.norm() / start.norm();
  if (deflated.scale == 0) return {pair_of(0, start.normalized())};

  if (count == 1 && known.empty() && size > 250'000) return {by_bare_lanczos(apply, image)};
  // Fronds that differ only by rounding make a tight cluster, which a few vectors cannot tell apart.
  for (const int widening : {1, 4}) {
    Spectra::SymEigsSolver<Deflated> solver(deflated, count, min(widening * krylov_size(count), size));
    solver.init(start.data());
    solver.compute(Spectra::SortRule::LargestAlge, Eigen::Index{250} * widening, 1e-9);
    if (solver.info() != Spectra::CompInfo::Successful) continue;
    const Eigen::VectorXd values = solver.eigenvalues();
    const Eigen::MatrixXd vectors = solver.eigenvectors();
    std::vector<Eigenpair> pairs;
    pairs.reserve(count);
    for (int n = 0; n < count; ++n) pairs.push_back(pair_of(deflated.scale * values[n], vectors.col(n)));
    return pairs;
  }
  throw RunError("the eigensolver did not converge");
}

// The best `count` that can be made from some vectors and their images under the operator, again and again
// (Rayleigh and Ritz's), in falling order. Those that the vectors hold much of soon become true eigenpairs,
// and a cluster too dense to resolve comes out as one pair.
std::vector<Eigenpair> ritz_pairs(const SymmetricOperator& apply,
                                  const std::vector<std::vector<double>>& starts, int count) {
  const auto size = std::ssize(starts.front());
  const Deflated whole{apply, {}, size, 1};
  Eigen::MatrixXd basis(size, count);
  Eigen::MatrixXd projected = Eigen::MatrixXd::Zero(count, count);
  std::deque<Eigen::VectorXd> waiting;
  for (const std::vector<double>& start : starts) waiting.emplace_back(ConstMap(start.data(), size));
  int found = 0;
  for (; found < count && !waiting.empty(); waiting.pop_front()) {
    Eigen::VectorXd& next = waiting.front();
    const double length = next.norm();
    // Once more if so much was taken out that rounding has a share in the rest.
    for (int pass = 0; pass == 0 || (pass == 1 && next.norm() < 1e-4 * length); ++pass)
      next -= basis.leftCols(found) * (basis.leftCols(found).transpose() * next);
    if (next.norm() <= 1e-10 * length) continue;
    basis.col(found) = next.normalized();
    Eigen::VectorXd& image = waiting.emplace_back(size);
    whole.perform_op(basis.col(found).data(), image.data());
    ++found;
    projected.row(found - 1).head(found) = basis.leftCols(found).transpose() * image;
  }
  std::vector<Eigenpair> pairs;
  if (found == 0) return pairs;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(projected.topLeftCorner(found, found));
  for (int n = found; n-- > 0;)
    pairs.push_back(pair_of(solver.eigenvalues()[n], basis.leftCols(found) * solver.eigenvectors().col(n)));
  return pairs;
}

// The `count` largest, in falling order, each as often as it occurs; fewer if the size is less.
std::vector<Eigenpair> largest_eigenpairs(const SymmetricOperator& apply, int size, int count) {
  if (size <= 3 * krylov_size(count)) return by_dense_solve(apply, size, count);
  std::vector<Eigenpair> pairs = by_lanczos(apply, {}, size, count);
  // Lanczos sees a repeated eigenvalue once, and a symmetric tree repeats most of its own. So look again
  // past those found, until the next is no larger than the last one wanted.
  while (count > 1 && std::cmp_greater_equal(pairs.size(), count)) {
    Eigenpair next = std::move(by_lanczos(apply, pairs, size, 1).front());
    if (next.value <= pairs[count - 1].value * (1 + 1e-7)) break;
    pairs.insert(std::ranges::upper_bound(pairs, next.value, std::greater{}, &Eigenpair::value),
                 std::move(next));
  }
  pairs.resize(std::min<std::size_t>(pairs.size(), count));
  return pairs;
}

using Rotations = std::span<const double>;

void find_pivot_displacements(const Linkage& linkage, Rotations rotations, std::vector<Vec3>& moved) {
  moved.resize(linkage.links.size());
  for (std::size_t n = 1; n < moved.size(); ++n) {
    const Link& link = linkage.links[n];
    moved[n] = moved[link.parent] + cross(part_of(rotations, link.parent), linkage.offset(link));
  }
}

// A huge tree's passes wait for memory, so this keeps only what it needs of each link.
class MassMatrix {
 public:
  explicit MassMatrix(const Linkage& linkage) : passed_(linkage.links.size()) {
    bodies_.reserve(linkage.links.size());
    for (const Link& link : linkage.links) {
      const Vec3 centre = 0.5 * link.span;
      bodies_.push_back(
          {link.parent, linkage.offset(link), centre, link.mass, link.inertia_across,
           link.segment < 0 ? 0 : (link.inertia_along - link.inertia_across) / dot(centre, centre)});
    }
  }

  // Outward go the pivots' accelerations, and inward the forces that they take.
  void operator()(Rotations rotations, std::span<double> couples) {
    for (std::size_t n = 0; n < bodies_.size(); ++n) {
      const auto& [parent, offset, centre, mass, across, along] = bodies_[n];
      const Vec3 rotation = part_of(rotations, n);
      auto& [pivot, force] = passed_[n];
      pivot = parent < 0 ? Vec3{} : passed_[parent].pivot + cross(part_of(rotations, parent), offset);
      force = mass * (pivot + cross(rotation, centre));
      set_part(couples, n, across * rotation + along * dot(centre, rotation) * centre + cross(centre, force));
    }
    for (auto n = bodies_.size(); n-- > 1;) {
      const int parent = bodies_[n].parent;
      passed_[parent].force += passed_[n].force;
      set_part(couples, parent, part_of(couples, parent) + cross(bodies_[n].offset, passed_[n].force));
    }
  }

 private:
  struct Body {
    int parent;
    Vec3 offset, centre;         // m: of its pivot from its parent's, and from its pivot
    double mass, across, along;  // its inertia is across + along centre centre'
  };
  struct Passed {
    Vec3 pivot, force;
  };
  std::vector<Body> bodies_;
  std::vector<Passed> passed_;
};

// A x = v K x, as the ordinary symmetric problem that Cholesky's factors of K make of it.
class Pencil {
 public:
  Pencil(SymmetricOperator times_a, const Linkage& linkage, double gravity_factor)
      : times_a_(std::move(times_a)),
        factors_(factors_of(linkage, gravity_factor)),
        shape_(3 * linkage.links.size()) {}

  // Each has x . K x = 1.
  std::vector<Eigenpair> largest(int count) {
    return shapes_of(largest_eigenpairs(std::ref(*this), static_cast<int>(shape_.size()), count));
  }
  // The same from the shapes that some loads excite: see ritz_pairs().
  std::vector<Eigenpair> excited_by(std::vector<std::vector<double>> loads, int count) {
    for (std::vector<double>& load : loads) factors_.solve_lower(load);
    return shapes_of(ritz_pairs(std::ref(*this), loads, count));
  }

  void operator()(Rotations x, std::span<double> result) {
    std::ranges::copy(x, shape_.begin());
    factors_.solve_upper(shape_);
    times_a_(shape_, result);
    factors_.solve_lower(result);
  }

 private:
  static LinkFactors factors_of(const Linkage& linkage, double gravity_factor) {
    std::optional<LinkFactors> factors = LinkFactors::of({linkage, 1, gravity_factor});
    if (!factors) throw RunError("the tree's stiffness is not positive");
    return std::move(*factors);
  }

  std::vector<Eigenpair> shapes_of(std::vector<Eigenpair> pairs) const {
    for (Eigenpair& pair : pairs) factors_.solve_upper(pair.vector);
    return pairs;
  }

  SymmetricOperator times_a_;
  LinkFactors factors_;
  std::vector<double> shape_;
};

// The couples of a unit acceleration of all the mass.
std::vector<double> push_along(const Linkage& linkage, const Vec3& direction) {
  std::vector<double> couples(3 * linkage.links.size());
  for (std::size_t n = 0; n < linkage.links.size(); ++n)
    set_part(couples, n, cross(linkage.links[n].weight_lever, direction));
  return couples;
}

Vec3 joint_turn(const Linkage& linkage, Rotations rotations, std::size_t link) {
  const int parent = linkage.links[link].parent;
  return part_of(rotations, link) - (parent < 0 ? Vec3{} : part_of(rotations, parent));
}

// With unit stiffness, the modal mass is the inverse square of the angular frequency.
Mode mode_of(const Linkage& linkage, Rotations rotations, double inverse_square) {
  Mode mode{1 / (2 * pi * std::sqrt(inverse_square)), 0,
            norm(linkage.links[0].stiffness * part_of(rotations, 0))};
  std::vector<Vec3> moved;
  find_pivot_displacements(linkage, rotations, moved);
  Vec3 mass_moved;
  Vec3 moment_moved;
  double whole_moment = 0;
  double largest_turn = 0;
  double largest = 0;
  for (std::size_t n = 0; n < moved.size(); ++n) {
    const Link& link = linkage.links[n];
    const Vec3 turn = joint_turn(linkage, rotations, n);
    const Vec3 swing = cross(part_of(rotations, n), link.span);
    mode.elastic_share += dot(turn, link.stiffness * turn);
    // Distance stands for height, so that a limb by itself has a sway too.
    const double lever = norm(link.pivot + 0.5 * link.span - linkage.links.front().pivot);
    mass_moved += link.mass * (moved[n] + 0.5 * swing);
    moment_moved += lever * link.mass * (moved[n] + 0.5 * swing);
    whole_moment += lever * link.mass;
    largest_turn = std::max(largest_turn, norm(part_of(rotations, n)));
    if (link.segment >= 0)
      largest = std::max(largest, norm(mode.displacement.emplace_back(moved[n] + swing)));
  }
  mode.effective_mass =
      Vec3{square(mass_moved.x), square(mass_moved.y), square(mass_moved.z)} / inverse_square;
  mode.moment_share =
      (mass_moved.x * moment_moved.x + mass_moved.y * moment_moved.y) / (inverse_square * whole_moment);
  // A straight pole's twist moves no end: leave its rounding errors small.
  const bool moves = largest > 1e-6 * largest_turn * norm(linkage.links.front().span);
  for (Vec3& end : mode.displacement) end = moves ? end / largest : Vec3{};
  mode.modal_mass = moves ? inverse_square / square(largest) : 0;
  return mode;
}

constexpr double large_share = 0.25;  // of the moment

// Limbs that swing at nearly the sway's frequency share it out among many modes, none of them large. Which of
// those is largest is chance, so each is spread as damping would spread it, and the sway is where they add
// up.
std::optional<Mode> blended_sway(const std::vector<Mode>& modes) {
  constexpr double spread = 0.1;  // of the frequency
  const auto apart = [](const Mode& mode, double frequency) {
    return std::log(mode.frequency / frequency) / spread;
  };
  const auto share_below = [&](double frequency) {
    double sum = 0;
    for (const Mode& mode : modes) sum += mode.moment_share * std::erfc(apart(mode, frequency)) / 2;
    return sum;
  };
  if (modes.empty() || !(share_below(modes.back().frequency) > large_share)) return std::nullopt;
  double low = modes.front().frequency;
  double high = modes.back().frequency;
  while (high > (1 + 1e-10) * low) {
    const double middle = std::sqrt(low * high);
    (share_below(middle) < large_share ? low : high) = middle;
  }
  Mode sway = *std::ranges::max_element(
      modes, {}, [&](const Mode& mode) { return mode.moment_share * std::exp(-square(apart(mode, low))); });
  sway.frequency = low;
  return sway;
}

}  // namespace

bool bears(const Linkage& linkage, double gravity_factor) {
  return LinkFactors::of({linkage, 1, gravity_factor}).has_value();
}

std::vector<BucklingMode> buckling_modes(const Linkage& linkage, int count) {
  const LinkStiffness softening(linkage, 0, -1);
  const auto times_softening = [&](Rotations x, std::span<double> result) { softening.multiply(x, result); };
  std::vector<BucklingMode> modes;
  for (const auto& [inverse_factor, shape] : Pencil(times_softening, linkage, 0).largest(count)) {
    if (inverse_factor <= 1e-12) break;
    BucklingMode& mode = modes.emplace_back(BucklingMode{1 / inverse_factor});
    for (std::size_t n = 0; n < linkage.links.size(); ++n)
      mode.joint_turns.push_back(joint_turn(linkage, shape, n));
  }
  return modes;
}

double buckling_factor(const Linkage& linkage) {
  const std::vector<BucklingMode> modes = buckling_modes(linkage, 1);
  return modes.empty() ? std::numeric_limits<double>::infinity() : modes.front().factor;
}

std::vector<Mode> natural_modes(const Linkage& linkage, int count, bool with_gravity) {
  // Massless links add unknowns, but no modes worth the name.
  const int wanted = std::min(count, 3 * static_cast<int>(linkage.link_of_segment.size()));
  std::vector<Mode> modes;
  for (const auto& [inverse_square, shape] :
       Pencil(MassMatrix(linkage), linkage, with_gravity ? 1 : 0).largest(wanted))
    modes.push_back(mode_of(linkage, shape, inverse_square));
  return modes;
}

// A large crown has hundreds of limbs' modes below its sway, so it is sought among the shapes that a level
// push excites.
LowModes low_modes(const Linkage& linkage, bool with_gravity) {
  Pencil pencil(MassMatrix(linkage), linkage, with_gravity ? 1 : 0);
  const Eigenpair lowest = std::move(pencil.largest(1).front());
  const Mode first = mode_of(linkage, lowest.vector, lowest.value);
  if (first.moment_share >= large_share) return {first, first};

  // A huge tree's vectors take much memory.
  const int count = linkage.links.size() > 100'000 ? 10 : 32;
  std::vector<Mode> modes;
  for (const auto& [inverse_square, shape] :
       pencil.excited_by({push_along(linkage, {1, 0, 0}), push_along(linkage, {0, 1, 0})}, count)) {
    if (inverse_square > 0) modes.push_back(mode_of(linkage, shape, inverse_square));
  }
  double below = 0;
  for (const Mode& mode : modes) {
    if (mode.moment_share >= large_share) return {first, mode};
    // Past that, a large mode is the stem's under a crown that no longer follows it.
    below += mode.moment_share;
    if (below > 2 * large_share) break;
  }
  return {first, blended_sway(modes).value_or(first)};
}

}  // namespace bough
