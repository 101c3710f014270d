#pragma once

#include "render/draw/staging.h"
#include "render/play/frame.h"
#include "render/window/controls.h"

namespace bough::render {

inline constexpr unsigned panel_ground = 0x1c2228;  // sRGB

// The sliders and buttons, in ImGui's current window.
class Panel {
 public:
  void show(Controls& controls, const Staging& staging);

 private:
  void show_model(Controls& controls);
  bool show_parameter(const ParameterSpec& spec);

  // What is being dragged is ahead of the simulation.
  Parameters parameters_;
  double time_ = 0;  // s
};

// Of ImGui's current context.
void set_style(float scale);

// The top's displacement and the model's error against time, side by side in the room that is left in ImGui's
// window.
void show_plots(const Frame& frame);

}  // namespace bough::render
