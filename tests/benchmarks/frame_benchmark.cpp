// The time to draw a frame of 960 x 540, with its tracers and labels, until OpenGL has finished it.

#include <benchmark/benchmark.h>

#include "render/draw/renderer.h"
#include "render/gl/context.h"
#include "render/play/playback.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"

namespace bough::render {
namespace {

// An oak with over 5,000 segments and 20,000 leaves, or a sapling.
std::vector<std::shared_ptr<const Frame>> frames_of(bool is_large) {
  const std::string tree = is_large
                               ? R"(tree = {species = "oak", max_segment_length = 0.15, leaf_size = 0.06})"
                               : R"(tree = {species = "sapling"})";
  const Experiment experiment = parse_experiment(tree + R"(
    run = {spin_up = 1.0}
    fluid = {coupling = "off"})",
                                                 "frames");
  Playback playback(std::make_unique<LiveSource>(make_scene(experiment), experiment.fluid, Backend::cpu));
  playback.go_to(0);
  std::vector<std::shared_ptr<const Frame>> frames;
  while (frames.size() < 10 && playback.next()) frames.push_back(playback.frame());
  return frames;
}

void frame_time(benchmark::State& state, bool is_large, Layout layout, Quality quality) {
  const std::vector<std::shared_ptr<const Frame>> frames = frames_of(is_large);
  const gl::HeadlessContext context;
  Renderer renderer(quality);
  std::size_t count = 0;
  const auto draw = [&] {
    renderer.draw(*frames[count++ % frames.size()], {.layout = layout}, {960, 540});
    gl::finish();
  };
  draw();
  const gl::Work before = gl::work_done();
  while (state.KeepRunning()) draw();

  const auto each = [](std::int64_t total) {
    return benchmark::Counter(static_cast<double>(total), benchmark::Counter::kAvgIterations);
  };
  const Tree& tree = frames.front()->stands->front().tree;
  state.counters["fps"] = benchmark::Counter(1, benchmark::Counter::kIsIterationInvariantRate);
  state.counters["draw_calls"] = each(gl::work_done().draw_calls - before.draw_calls);
  state.counters["uploaded_bytes"] = each(gl::work_done().uploaded_bytes - before.uploaded_bytes);
  state.counters["segments"] = static_cast<double>(tree.skeleton.size());
  state.counters["leaves"] =
      static_cast<double>(place_leaves(tree.skeleton, tree.leaf_area, tree.foliage.size, 1).size());
  state.SetLabel(gl::renderer_name());
}

void timed(benchmark::internal::Benchmark* one) {
  one->UseRealTime()->MinTime(2)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(frame_time, one_oak_low, true, Layout::physics, Quality::low)->Apply(timed);
BENCHMARK_CAPTURE(frame_time, two_oaks_low, true, Layout::beside, Quality::low)->Apply(timed);
BENCHMARK_CAPTURE(frame_time, two_saplings_low, false, Layout::beside, Quality::low)->Apply(timed);
BENCHMARK_CAPTURE(frame_time, two_oaks_medium, true, Layout::beside, Quality::medium)->Apply(timed);
BENCHMARK_CAPTURE(frame_time, two_oaks_high, true, Layout::beside, Quality::high)->Apply(timed);

}  // namespace
}  // namespace bough::render
