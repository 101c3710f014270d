// bough_modal.h for one tree, as functions that a page can call.

#include <memory>

#include "bake/shipped/bough_modal.h"

namespace {

std::vector<float> filters;

struct SwayingTree {
  bough_modal::Model model{filters.data(), filters.size()};
  bough_modal::Sway sway{model};
  std::vector<bough_modal::Vector> winds{model.probes.size()};
};

std::unique_ptr<SwayingTree> tree;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

float* room_for_filters(std::size_t count) {
  filters.resize(count);
  return filters.data();
}

// Once the filters are there. Returns the number of probes.
std::size_t start() {
  tree = std::make_unique<SwayingTree>();
  return tree->winds.size();
}

const bough_modal::Vector* probes() { return tree->model.probes.data(); }
bough_modal::Vector* winds() { return tree->winds.data(); }

// Returns the shader's terms.
const float* advance(float dt, float weather_x, float weather_y, float weather_z) {
  tree->sway.advance(dt, {weather_x, weather_y, weather_z}, tree->winds.data());
  return tree->sway.terms().data();
}
}
#pragma GCC visibility pop
