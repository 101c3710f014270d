// Times the runtime as a game would build it, by itself. scripts/benchmark does that for each width of
// vector. It prints µs for each tree's frame, as JSON.

#define BOUGH_RUNTIME_IMPLEMENTATION
#include "runtime/bough_runtime.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

namespace {

// The least of several rounds.
template <class Frame>
double microseconds_for(int trees, const Frame& frame) {
  constexpr int frames = 30;
  double least = 1e300;
  for (int round = 0; round < 10; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int n = 0; n < frames; ++n) frame();
    least = std::min(
        least, std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  return least / frames / trees;
}

}  // namespace

int main(int count, char** arguments) {
  constexpr int trees = 256;
  std::ifstream file(count == 2 ? arguments[1] : "", std::ios::binary);
  const std::vector<char> data{std::istreambuf_iterator<char>(file), {}};
  BoughModel model;
  if (const BoughStatus status = bough_load(&model, data.data(), data.size())) {
    std::fprintf(stderr, "usage: runtime_frame NAME.bough (%s)\n", bough_status_text(status));
    return 2;
  }
  std::vector<char> memory(bough_stand_bytes(&model, trees));
  BoughStand* stand = bough_stand_init(memory.data(), memory.size(), &model, trees);
  for (int tree = 0; tree < trees; ++tree) {
    const int row = tree / 16;
    const auto number = static_cast<float>(tree);
    const BoughPlacement placement{
        {12.0F * static_cast<float>(tree % 16), 0, 12.0F * static_cast<float>(row)},
        {0, number, 0, 50},
        0.8F + number / 640};
    bough_place(stand, tree, &placement);
  }
  const BoughWind gusty{{8, 0, 0}, 0.2F};
  std::vector<BoughTransform> transforms(static_cast<std::size_t>(trees) * model.bones);
  const auto step = [&] { bough_step(stand, 1 / 60.0F, &gusty, nullptr, 0); };
  std::printf(R"({"lanes": %d, "bones": %d, "pose": %g, "steps": [)", bough_lanes(stand), model.bones,
              microseconds_for(trees, [&] { bough_pose(stand, 0, trees, transforms.data()); }));
  for (int detail = 0; detail < model.details; ++detail) {
    for (int tree = 0; tree < trees; ++tree) bough_set_detail(stand, tree, detail);
    std::printf("%s%g", detail > 0 ? ", " : "", microseconds_for(trees, step));
  }
  std::puts("]}");
}
