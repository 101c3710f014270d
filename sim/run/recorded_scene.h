#pragma once

#include "sim/record/recording.h"
#include "sim/scene/scene.h"

namespace bough {

// A recording's experiment and trees, with no wind: all that its cheap models need. It reads no other file.
Scene recorded_scene(const Recording& recording);

// The same with other models, parameters or a fit, as `settings` say. Unless they name a fit, the models that
// were fitted keep their recorded parameters.
Scene rescoring_scene(const Recording& recording, std::span<const std::string> settings);
// The same, but it also takes a run that was killed before it had a mean pose.
Scene replay_scene(const Recording& recording, std::span<const std::string> settings);

}  // namespace bough
