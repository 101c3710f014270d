#pragma once

#include "bake/files/texture_file.h"
#include "render/draw/camera.h"
#include "sim/run/live_run.h"

namespace bough::render {

// A picture of a run's physical trees as they now are, with no display. Any thread may call it.
Image picture_of(const LiveRun& run, ViewSection view, Size size);

}  // namespace bough::render
