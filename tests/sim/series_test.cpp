// HDF5's own filters read what Bough has packed.

#include "sim/record/series.h"

#include <gtest/gtest.h>

#include "core/random.h"
#include "core/temporary_folder.h"
#include "tests/support/backends.h"

namespace bough {
namespace {

// The widest has several bands, of which the last is not full. The last chunk is not full either.
TEST(TimeSeries, RowsOfAnyWidthReadBackWhole) {
  const test::ThreadCount threads(3);
  const TemporaryFolder folder;
  constexpr std::size_t length = 21;
  Random random(1);
  for (const std::size_t trees : {0, 1, 7, 3001}) {
    std::vector<Vec3f> written(length * trees * 4);
    for (Vec3f& value : written) value = Vec3{random.uniform(-1, 1), random.uniform(0, 1e6), 3}.as<float>();
    hdf5::File file = hdf5::File::create(folder.path() / (std::to_string(trees) + ".h5"));
    TimeSeries series(file, 8);
    TimeSeries::Dataset& tips = series.add<Vec3f>("tips", {trees, 4}, "m");
    for (std::size_t frame = 0; frame < length; ++frame) {
      tips.append<Vec3f>(std::span(written).subspan(frame * trees * 4, trees * 4));
      series.commit(frame + 1);
      if (frame == 10) series.flush();
    }
    series.flush();
    series.close();
    EXPECT_EQ(file.read<Vec3f>("tips", 0, length, {trees, 4}), written) << trees;
  }
}

}  // namespace
}  // namespace bough
