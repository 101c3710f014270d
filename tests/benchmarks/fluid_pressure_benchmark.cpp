// One projection in a box with walls, by Bough's transforms and by FFTW's.

#include <benchmark/benchmark.h>
#ifdef BOUGH_HAS_FFTW
#include <fftw3.h>
#endif

#include <cmath>

#include "core/random.h"
#include "fluid/grid.h"
#include "fluid/pressure_solver.h"
#include "tests/benchmarks/fluid_benchmark.h"

namespace bough {
namespace {

// White noise, with nothing crossing the sides.
Velocity noise(Backend backend, Extent cells) {
  Velocity velocity(backend, cells);
  Random random(1);
  for (int c = 0; c < 3; ++c) {
    velocity.components[c].assign([&](Index3 face) {
      return face[c] > 0 && face[c] < cells[c] ? static_cast<float>(random.uniform(-1, 1)) : 0;
    });
  }
  return velocity;
}

void project(PressureSolver& solver, const Velocity& velocity) {
  solver.project(velocity, PlanePass::nothing, PlanePass::nothing, PlanePass::nothing);
}

void fluid_projection(benchmark::State& state) {
  const auto [backend, cells] = bench::begin_case(state);
  if (!backend) return;
  const Velocity velocity = noise(*backend, cells);
  PressureSolver solver(*backend, {cells}, false, false);
  bench::time_each(state, *backend, "cell", cells.count(), [&] { project(solver, velocity); });
}
BENCHMARK(fluid_projection)->Apply(bench::grid_cases);

#ifdef BOUGH_HAS_FFTW

// The same method on one thread, plane by plane, through measured plans.
class FftwSolver {
 public:
  enum class Transform : std::uint8_t {
    cosine,
    // The wrong modes for walls, but the core of Makhoul's route to the cosines: a floor on that route's
    // cost.
    real_to_complex
  };

  FftwSolver(Extent cells, Transform transform)
      : cells_(cells),
        modes_extent_{cells.nx + (transform == Transform::cosine ? 0 : 2), cells.ny, cells.nz},
        storage_(Backend::cpu, plane_size() * (cells.nz + 2)),
        planes_(storage_, plane_size(), modes_extent_.nx, plane_size()),
        pivots_(Backend::cpu, modes_extent_.count()) {
    float* plane = planes_.origin;
    auto* spectrum = reinterpret_cast<fftwf_complex*>(plane);
    const auto [nx, ny, nz] = cells;
    const bool cosine = transform == Transform::cosine;
    forward_ = cosine ? fftwf_plan_r2r_2d(ny, nx, plane, plane, FFTW_REDFT10, FFTW_REDFT10, FFTW_MEASURE)
                      : fftwf_plan_dft_r2c_2d(ny, nx, plane, spectrum, FFTW_MEASURE);
    inverse_ = cosine ? fftwf_plan_r2r_2d(ny, nx, plane, plane, FFTW_REDFT01, FFTW_REDFT01, FFTW_MEASURE)
                      : fftwf_plan_dft_c2r_2d(ny, nx, spectrum, plane, FFTW_MEASURE);
    factorise();
  }
  ~FftwSolver() {
    fftwf_destroy_plan(forward_);
    fftwf_destroy_plan(inverse_);
  }
  FftwSolver(const FftwSolver&) = delete;
  FftwSolver& operator=(const FftwSolver&) = delete;

  void project(const VelocityView& velocity) const {
    const auto [nx, ny, nz] = cells_;
    const bool cosine = modes_extent_ == cells_;
    for (int k = 0; k < nz; ++k) {
      float* plane = &planes_(0, 0, k);
      PlaneBatch(Backend::cpu, k, 1, 0).run(nx, ny, MeasureOutflow<CubicLayers>{velocity, planes_});
      if (cosine) fftwf_execute_r2r(forward_, plane, plane);
      if (!cosine) fftwf_execute_dft_r2c(forward_, plane, reinterpret_cast<fftwf_complex*>(plane));
    }
    const InversePivots pivots{{pivots_, modes_extent_}, {pivot_rows_, {nz, ny}}};
    sweep(Backend::cpu, modes_extent_,
          EliminateUpward<CubicLayers>{planes_, pivots, 0.25F / static_cast<float>(nx * ny), nz - 1},
          SubstituteDownward<CubicLayers>{planes_, pivots, nz - 1});
    for (int k = 0; k < nz; ++k) {
      float* plane = &planes_(0, 0, k);
      if (cosine) fftwf_execute_r2r(inverse_, plane, plane);
      if (!cosine) fftwf_execute_dft_c2r(inverse_, reinterpret_cast<fftwf_complex*>(plane), plane);
      for (int c = 0; c < 3; ++c) correct(velocity[c], unit_step(c), k);
    }
  }

 private:
  std::ptrdiff_t plane_size() const { return std::ptrdiff_t{modes_extent_.nx} * modes_extent_.ny; }

  void correct(const View<float>& component, Index3 step, int k) const {
    if (k < step.z) return;
    detail::run_block(
        [component, step, pressure = planes_](int i, int j, int plane) {
          const Index3 face{i + step.x, j, plane};
          component(face) -= pressure(face) - pressure(face - step);
        },
        cells_.nx - step.x, {step.y, cells_.ny}, {k, k + 1});
  }

  void factorise() {
    const auto [nx, ny, nz] = modes_extent_;
    const View<float> table(pivots_, modes_extent_);
    std::vector<int> rows;
    for (int j = 0; j < ny; ++j) {
      for (int k = 0; k < nz; ++k) rows.push_back(j + k * ny);
      for (int i = 0; i < nx; ++i) {
        const double eigenvalue = 2 * std::cos(pi * i / nx) + 2 * std::cos(pi * j / ny) - 4;
        double inverse = 0;
        for (int k = 0; k < nz; ++k) {
          const double pivot = eigenvalue - (k > 0 && k + 1 < nz ? 2 : 1) - inverse;
          inverse = pivot == 0 ? 0 : 1 / pivot;
          table(i, j, k) = static_cast<float>(inverse);
        }
      }
    }
    pivot_rows_ = {Backend::cpu, rows};
  }

  Extent cells_, modes_extent_;
  Buffer<float> storage_;
  View<float> planes_;
  Buffer<float> pivots_;
  Buffer<int> pivot_rows_;
  fftwf_plan forward_, inverse_;
};

double largest_difference(const Field& a, const Field& b, Extent cells) {
  double largest = 0;
  for (int k = 0; k < cells.nz; ++k) {
    for (int j = 0; j < cells.ny; ++j) {
      for (int i = 0; i < cells.nx; ++i)
        largest = max<double>(largest, std::abs(a.view()(i, j, k) - b.view()(i, j, k)));
    }
  }
  return largest;
}

void fluid_projection_by_fftw_cosines(benchmark::State& state) {
  const Extent cells = bench::begin_case(state).cells;
  const Velocity velocity = noise(Backend::cpu, cells);
  const FftwSolver fftw(cells, FftwSolver::Transform::cosine);
  bench::time_each(state, Backend::cpu, "cell", cells.count(), [&] { fftw.project(velocity.view()); });

  const Velocity ours = noise(Backend::cpu, cells);
  PressureSolver solver(Backend::cpu, {cells}, false, false);
  project(solver, ours);
  state.counters["difference"] = largest_difference(velocity[0], ours[0], cells);
}
BENCHMARK(fluid_projection_by_fftw_cosines)->Apply(bench::one_thread_cases);

void fluid_projection_by_fftw_floor(benchmark::State& state) {
  const Extent cells = bench::begin_case(state).cells;
  const Velocity still(Backend::cpu, cells);  // The wrong modes would let any other field grow.
  const FftwSolver fftw(cells, FftwSolver::Transform::real_to_complex);
  bench::time_each(state, Backend::cpu, "cell", cells.count(), [&] { fftw.project(still.view()); });
}
BENCHMARK(fluid_projection_by_fftw_floor)->Apply(bench::one_thread_cases);

#endif

}  // namespace
}  // namespace bough
