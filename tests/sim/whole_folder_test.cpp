#include "sim/record/output_claim.h"

#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "tests/support/files.h"

namespace bough {
namespace {

TEST(WriteTogether, ASignalThatGoesToAnotherThreadWaitsUntilTheFolderIsWhole) {
  const test::ScratchFolder scratch;
  const std::filesystem::path folder = scratch.path("bake");
  FileSet files;
  for (int n = 0; n < 500; ++n) files[std::to_string(n)] = "text";

  static std::atomic<bool> has_arrived;
  has_arrived = false;
  const auto earlier = std::signal(SIGTERM, [](int /*number*/) { has_arrived = true; });
  bool has_cut_in = false;
  std::thread other([&] {
    while (std::filesystem::is_empty(folder.parent_path())) std::this_thread::yield();
    std::raise(SIGTERM);
    has_cut_in = has_arrived && !std::filesystem::exists(folder / "0");
  });
  write_together({{folder}, "bake"}, files);
  other.join();
  std::signal(SIGTERM, earlier);

  EXPECT_FALSE(has_cut_in);
  EXPECT_TRUE(has_arrived);
}

}  // namespace
}  // namespace bough
