#pragma once

// What `view` and `render` share.

#include "app/common/command.h"
#include "app/common/common.h"
#include "render/draw/camera.h"
#include "render/window/viewer.h"

namespace bough::app {

// Of a recording or a simulation, with its warnings told. A simulation has at least `least_rate` frames a
// second.
render::Opened open_input(const Arguments& arguments, double least_rate = 0);
render::Opened open_experiment(const Arguments& arguments, Experiment experiment, double least_rate);

// By --size.
std::optional<render::Size> given_size(const Arguments& arguments);
// Refuses a --time that the source never reaches.
void require_time_within(const Arguments& arguments, double end);

// As Host::start. It is `bough bake` or `bough fit`, in a process of its own.
std::unique_ptr<render::Job> start_job(const Arguments& arguments, const Experiment& experiment,
                                       std::string_view kind, const std::filesystem::path& output);

}  // namespace bough::app
