// Steps an experiment, and prints its first tree's drag and the displacement of its top as CSV.
// Then it says what broke.

#include <bough/bough.h>

#include <cstdio>

int main(int argc, char** argv) try {
  if (argc < 2) throw bough::Error("usage: sway INPUT [section.key=value]...");
  bough::WindTunnel tunnel(argv[1], {argv + 2, argv + argc});

  const std::vector<bough::Segment> rest = tunnel.rest(0);
  std::size_t top = 0;
  for (std::size_t n = 0; n < rest.size(); ++n) top = rest[n].end.z > rest[top].end.z ? n : top;

  std::puts("time,drag_x,top_x,wind_x");
  for (int frame = 0; frame < 20; ++frame) {
    tunnel.advance(0.1);
    const std::vector<bough::Vector> winds = tunnel.probe_winds();
    std::printf("%g,%g,%g,%g\n", tunnel.time(), tunnel.drag(0).x, tunnel.pose(0)[top].end.x - rest[top].end.x,
                winds.empty() ? 0 : winds.front().x);
  }
  for (const bough::TreeFailure& failure : tunnel.failures())
    std::fprintf(stderr, "%s lost %g kg at %g s\n", tunnel.name(failure.tree).c_str(), failure.mass,
                 failure.time);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
