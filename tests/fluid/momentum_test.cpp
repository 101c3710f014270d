#include "fluid/momentum.h"

#include <gtest/gtest.h>

#include "core/random.h"
#include "tests/fluid/flow_support.h"
#include "tests/support/backends.h"

namespace bough::test {
namespace {

void fill_with_noise(Field& field, Random& random) {
  field.assign([&](Index3 /*cell*/) { return static_cast<float>(random.uniform(-1, 1)); });
}

TEST(Momentum, KeptFluxesGiveWhatEachCellWorksOutAlone) {
  const ThreadCount threads(3);
  for (const Extent cells : {Extent{2, 2, 1}, Extent{16, 3, 4}, Extent{27, 6, 11}}) {
    Velocity start(Backend::cpu, cells);
    Velocity current(Backend::cpu, cells);
    Field viscosity(Backend::cpu, cells);
    Random random(1);
    for (Field& field : start.components) fill_with_noise(field, random);
    for (Field& field : current.components) fill_with_noise(field, random);
    fill_with_noise(viscosity, random);
    const Layers layers(Backend::cpu, {cells, 1, {}, {1, 1, 1.2}});
    const auto stage_into = [&](const Velocity& next) {
      return AdvanceMomentum<TabledLayers>{{current.view(), viscosity.view(), 1.0F / 6, layers.table()},
                                           start.view(),
                                           next.view(),
                                           runge_kutta_stages[1],
                                           0.3F};
    };

    const Velocity alone(Backend::cpu, cells);
    parallel_for(Backend::cpu, cells, stage_into(alone));
    const Velocity kept(Backend::cpu, cells);
    const Momentum momentum(Backend::cpu, cells);
    cpu::PlaneShares shares(cells.nz, cpu::thread_count());
    const PlanePass pass{Backend::cpu, shares, PlanePass::Direction::downward};
    pass.run([&](const PlaneBatch& batch) { momentum.advance(batch, stage_into(kept)); });

    for_each_cell(cells, [&](Index3 cell) {
      for (int c = 0; c < 3; ++c) ASSERT_NEAR(kept[c].view()(cell), alone[c].view()(cell), 1e-6) << cells.nx;
    });
  }
}

}  // namespace
}  // namespace bough::test
