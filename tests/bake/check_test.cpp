#include <gmock/gmock.h>

#include "bake/check/check.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "tests/support/files.h"

namespace bough {
namespace {

TEST(CheckedBake, OneWithAFaultIsNotWrittenAndReplacesNothing) {
  const test::ScratchFolder folder;
  BakeJob job{parse_experiment("[[tree]]\nspecies = 'pole'\n[bake]\nfit = false", folder.path("pole.toml"))};
  Asset asset = bake(bake_kind_named("pivot-painter"), job);
  write_checked_bake({folder.path("old")}, asset, job);
  const std::filesystem::path pivots = folder.path("old") / asset.textures.front().file;
  const std::string before = read_bytes(pivots, 1U << 20U);

  asset.textures.front().texture.texels.front()[3] = packed_index(5000);
  for (const char* name : {"old", "new/er"}) {
    EXPECT_THAT([&] { write_checked_bake({folder.path(name), true}, asset, job); },
                testing::ThrowsMessage<RunError>(testing::HasSubstr("parent_out_of_range")));
  }
  EXPECT_EQ(read_bytes(pivots, 1U << 20U), before);
  EXPECT_FALSE(exists(folder.path("new")));
}

}  // namespace
}  // namespace bough
