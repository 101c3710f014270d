#pragma once

// What `view` and `render` share.

#include "app/common/common.h"
#include "render/draw/camera.h"
#include "render/window/host.h"

namespace bough::app {

// Of a recording or a simulation, with its warnings told. A simulation has at least `least_rate` frames a
// second.
render::Opened open_input(const Arguments& arguments, double least_rate = 0);
render::Opened open_experiment(const Arguments& arguments, Experiment experiment, double least_rate);

// By --size.
std::optional<render::Size> given_size(const Arguments& arguments);
// Refuses a --time that the source never reaches.
void require_time_within(const Arguments& arguments, double end);

}  // namespace bough::app
