#include "render/window/panel.h"

#include <fmt/core.h>
#include <imgui.h>
#include <algorithm>

#include "render/draw/gui.h"
#include "render/draw/scales.h"
#include "render/draw/scenery.h"
#include "sim/models/mixture.h"

namespace bough::render {
namespace {

bool slider(const char* label, double& value, double low, double high, const char* format, int flags = 0) {
  return ImGui::SliderScalar(label, ImGuiDataType_Double, &value, &low, &high, format,
                             flags | ImGuiSliderFlags_AlwaysClamp);
}

bool section(const char* title) { return ImGui::CollapsingHeader(title, ImGuiTreeNodeFlags_DefaultOpen); }

// One of three in a row.
bool button(const char* label, int column) {
  if (column > 0) ImGui::SameLine();
  const float width = ImGui::GetWindowContentRegionMax().x - ImGui::GetWindowContentRegionMin().x;
  return ImGui::Button(label, {(width - 2 * ImGui::GetStyle().ItemSpacing.x) / 3, 0});
}

void check(const char* label, bool& value, int column) {
  if (column > 0) ImGui::SameLine(static_cast<float>(column) * ImGui::GetWindowContentRegionMax().x / 3);
  ImGui::Checkbox(label, &value);
}

std::string force_text(double newtons) {
  return newtons < 999.5 ? fmt::format("{:.3g} N", newtons) : fmt::format("{:.1f} kN", newtons / 1e3);
}

std::string progress_of(const Player::Status& status) {
  if (status.bound)
    return status.frame->time < 0 ? "spinning up" : fmt::format("on to {:g} s", *status.bound);
  if (status.is_paused) return "paused";
  return status.achieved > 0 ? fmt::format("{:.2f} × real time", status.achieved) : "playing";
}

void show_transport(Controls& controls, double& time) {
  const Player::Status& status = controls.status();
  if (button(status.is_paused ? "Play###pause" : "Pause###pause", 0)) controls.toggle_pause();
  if (button("Step", 1)) controls.step(1);
  if (button("Restart", 2)) controls.go_to(0);
  if (button("Screenshot", 0)) controls.wants_picture = true;
  if (button("Save", 1)) controls.save_experiment();
  hint("Writes the present settings to a new experiment file");
  if (button("Help", 2)) controls.shows_help = !controls.shows_help;
  if (double pace = status.pace; slider("Pace", pace, 1.0 / 16, 16, "%.2f ×", ImGuiSliderFlags_Logarithmic))
    controls.set_pace(pace);
  if (!controls.is_live() && slider("Time", time, 0, controls.frame().end_time, "%.2f s"))
    controls.go_to(time);
  ImGui::Text("%.2f s, %s", controls.frame().time, progress_of(status).c_str());
}

void show_knobs(Controls& controls, Knobs& knobs) {
  const Frame& frame = controls.frame();
  if (section("Wind")) {
    slider("Speed", knobs.speed, 0, max(30.0, knobs.speed), "%.1f m/s");
    slider("Heading", knobs.heading_deg, -180, 180, "%.0f°");
    hint("The camera turns with the wind, so it is the trees that seem to turn");
    slider("Gustiness", knobs.turbulence_intensity, 0, 0.5, "%.2f");
    hint("The turbulence intensity");
    choice("Coupling", knobs.coupling, "two-way\0one-way\0off\0");
    if (button("Gust", 0)) controls.blow_gust();
  }
  if (frame.trees.empty() || !section("Tree")) return;
  slider("Stiffness", knobs.stiffness, 0.25, 4, "%.2f ×", ImGuiSliderFlags_Logarithmic);
  hint(fmt::format("Young's modulus is {:.3g} GPa, and the first mode is at {:.3g} Hz",
                   frame.stands->front().tree.wood.youngs_modulus / 1e9,
                   frame.stands->front().tree.frequency));
  slider("Damping", knobs.damping_ratio, 0, 0.4, "%.3f");
  slider("Leaf area", knobs.leaves, 0, 2, "%.2f ×");
  hint(fmt::format("It is {:.3g} m²", frame.stands->front().tree.foliage.area));
  const char* uses =
      frame.stands->front().tree.mesh ? "Click selects a piece; Ctrl+drag pulls" : "Ctrl+drag pulls a branch";
  remark(frame.pull_force > 0 ? "Pulling with " + force_text(frame.pull_force) : uses);
}

void show_direction(Knobs& knobs) {
  constexpr double stillest = 0;
  constexpr double freest = 100;
  slider("Sway", knobs.sway, min(0.1, knobs.sway), max(10.0, knobs.sway), "%.2f ×",
         ImGuiSliderFlags_Logarithmic);
  hint("tree.sway: it bends this many times as far, at the same frequency");
  ImGui::DragScalarN("By level", ImGuiDataType_Double, knobs.sway_by_level.data(), branch_levels, 0.02F,
                     &stillest, &freest, "%.2f", ImGuiSliderFlags_AlwaysClamp);
  hint("tree.sway_by_level: the same for the stem, the limbs, the branches and the twigs. Drag each");
  slider("Tempo", knobs.tempo, min(0.25, knobs.tempo), max(4.0, knobs.tempo), "%.2f ×",
         ImGuiSliderFlags_Logarithmic);
  hint("tree.tempo: it sways this many times as fast, and as far as before");
  slider("Flutter", knobs.flutter_deg, 0, 90, "%.0f°");
  hint("tree.leaf_flutter_deg: how far the leaves turn in a strong wind");
}

void show_warnings(const std::vector<std::string>& warnings) {
  if (warnings.empty() ||
      !ImGui::CollapsingHeader(fmt::format("Warnings: {}###warnings", warnings.size()).c_str()))
    return;
  std::ranges::for_each(warnings, remark);
}

void show_bake(const Frame& frame, ViewSection& view) {
  slider("BlendTime", view.blend_time, 0, 1, "%.2f");
  if (bool is_flat = view.colour == ColourBy::pivot;
      ImGui::Checkbox("A flat colour for each pivot", &is_flat))
    view.colour = is_flat ? ColourBy::pivot : ColourBy::natural;
  remark(frame.model_name() + ", from its files");
}

void show_trees(ViewSection& view) {
  choice("Layout", view.layout, "beside\0ghost\0physics\0model\0");
  choice("Colour", view.colour, "natural\0error\0stress\0level\0element\0sway\0pivot\0");
  slider("Magnify", view.magnify, 1, 100, "%.1f ×", ImGuiSliderFlags_Logarithmic);
  check("Leaves", view.leaves, 0);
  check("Trails", view.trails, 1);
  check("Labels", view.labels, 2);
  check("Pivots", view.pivots, 0);
  check("XVectors", view.xvectors, 1);
  check("Axes", view.axes, 2);
  auto levels = static_cast<int>(view.levels);
  if ((view.pivots || view.xvectors || view.axes) &&
      ImGui::SliderInt("Levels", &levels, 1, branch_levels, "%d", ImGuiSliderFlags_AlwaysClamp))
    view.levels = levels;
  choice("Quality", view.quality, "auto\0low\0medium\0high\0");
}

void show_air(ViewSection& view, const Frame& frame, const Staging& staging) {
  if (!frame.air) return remark("This recording holds no wind to draw. Run it with record.volume_rate = 5");
  check("Tracers", view.tracers, 0);
  choice("Slice", view.slice, "none\0speed\0vorticity\0");
  if (view.slice == SliceOf::none) return;
  choice("Plane", view.slice_plane, "along\0across\0level\0");
  const auto [least, most] = slice_offsets(*frame.air, view.slice_plane, staging);
  if (most > least) slider("Offset", view.slice_offset, least, most, "%.2f m");
}

struct Curve {
  float PlotPoint::* value;
  std::string name;
  Vec3f colour;
};

// m: they take in zero.
std::pair<double, double> limits_of(const std::vector<PlotPoint>& points, std::span<const Curve> curves) {
  double low = 0;
  double high = 0;
  for (const PlotPoint& point : points) {
    for (const Curve& curve : curves) {
      low = min<double>(low, point.*curve.value);
      high = max<double>(high, point.*curve.value);
    }
  }
  const double least = max(0.25 * (high - low), 1e-3);
  return {low < 0 ? -rounded_up(max(-low, least)) : 0, rounded_up(max(high, least))};
}

struct Plot {
  const char* title;
  std::vector<Curve> curves;
};

// Pixels, with the legend beside the title and a gap after each name.
float heading_width(const Plot& plot) {
  float width = ImGui::CalcTextSize(plot.title).x + ImGui::GetFontSize();
  for (const Curve& curve : plot.curves)
    width += ImGui::CalcTextSize(curve.name.c_str()).x + ImGui::GetFontSize();
  return width;
}

// The legend of a narrow one goes under its title.
void show(const Frame& frame, const Plot& plot, const ImVec2& at, const ImVec2& size, bool is_narrow) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const float em = ImGui::GetFontSize();
  const unsigned faint = ImGui::GetColorU32(ImGuiCol_TextDisabled);
  const unsigned rule = ImGui::GetColorU32(ImGuiCol_Separator);
  const auto write = [&](float x, float y, float leftward, unsigned colour, const std::string& text) {
    const float width = ImGui::CalcTextSize(text.c_str()).x;
    list.AddText({x - leftward * width, y}, colour, text.c_str());
    return width;
  };
  list.PushClipRect(at, {at.x + size.x - 0.3F * em, at.y + size.y}, true);
  const float title_width = write(at.x, at.y, 0, ImGui::GetColorU32(ImGuiCol_Text), plot.title);
  ImVec2 legend = is_narrow ? ImVec2{at.x, at.y + 1.1F * em} : ImVec2{at.x + title_width + em, at.y};
  for (const Curve& curve : plot.curves)
    legend.x += em + write(legend.x, legend.y, 0, packed(curve.colour), curve.name);

  const ImVec2 first{at.x + 3.4F * em, legend.y + 1.8F * em};
  const ImVec2 last{at.x + size.x - 1.6F * em, at.y + size.y - 1.2F * em};
  const auto [low, high] = limits_of(frame.plots, plot.curves);
  const double start = max(frame.time - plot_span, 0.0);
  const auto x_of = [&](double time) {
    return std::lerp(first.x, last.x, static_cast<float>((time - start) / plot_span));
  };
  const auto y_of = [&, bottom = low, top = high](double value) {
    return std::lerp(last.y, first.y, static_cast<float>((value - bottom) / (top - bottom)));
  };
  for (const double value : {low, low < 0 ? 0 : high / 2, high}) {
    list.AddLine({first.x, y_of(value)}, {last.x, y_of(value)}, rule);
    write(first.x - 0.3F * em, y_of(value) - em / 2, 1, faint, fmt::format("{:.3g}", value));
  }
  int tick = 5;  // s
  while (tick < plot_span && x_of(start + tick) - first.x < 2.8F * em) tick *= 2;
  for (auto time = tick * static_cast<int>(std::ceil(start / tick)); time <= start + plot_span;
       time += tick) {
    list.AddLine({x_of(time), first.y}, {x_of(time), last.y}, rule);
    write(x_of(time), last.y + 0.2F * em, 0.5F, faint, fmt::format("{} s", time));
  }
  for (const Curve& curve : plot.curves) {
    std::vector<ImVec2> line;
    for (const PlotPoint& point : frame.plots) {
      if (line.empty() || x_of(point.time) > line.back().x + 1)
        line.emplace_back(x_of(point.time), y_of(point.*curve.value));
    }
    list.AddPolyline(line.data(), static_cast<int>(line.size()), packed(curve.colour), ImDrawFlags_None,
                     em / 10);
  }
  list.PopClipRect();
}

}  // namespace

void Panel::show(Controls& controls, const Staging& staging) {
  const Frame& frame = controls.frame();
  if (controls.status().is_settled && !ImGui::IsAnyItemActive()) {
    time_ = frame.time;
    parameters_ = frame.trees.empty() ? Parameters() : frame.shown->parameters.front();
    if (const std::size_t copies = mixture_shares(parameters_).size())
      parameters_ = row_of(parameters_, 0, copies);
  }
  ImGui::PushItemWidth(-5.6F * ImGui::GetFontSize());
  show_transport(controls, time_);
  if (frame.bake && section("Bake")) show_bake(frame, controls.view);
  if (controls.knobs) show_knobs(controls, *controls.knobs);
  if (controls.knobs && !frame.trees.empty() && !frame.bake && section("Motion"))
    show_direction(*controls.knobs);
  show_warnings(frame.site->warnings);
  if (section("Picture")) {
    show_trees(controls.view);
    show_air(controls.view, frame, staging);
  }
  if (!frame.trees.empty() && !frame.bake && section("Cheap model")) show_model(controls);
  ImGui::PopItemWidth();
}

void Panel::show_model(Controls& controls) {
  const Frame& frame = controls.frame();
  const ModelKind& kind = *frame.shown->kind;
  if (ImGui::BeginCombo("Model", std::string(kind.name).c_str(), ImGuiComboFlags_HeightLarge)) {
    for (const ModelKind* other : frame.site->playable) {
      if (ImGui::Selectable(std::string(other->name).c_str(), other == &kind)) controls.choose_model(*other);
    }
    ImGui::EndCombo();
  }
  remark(fmt::format("{}; posed {}", frame.shown->fitted ? "Fitted" : "Unfitted",
                     frame.shown->shaders.front() ? "by its shader" : "on the CPU"));
  const std::vector<ParameterSpec> specs = kind.specs(frame.experiment->compare.options);
  if (!specs.empty() && button("Reset", 0)) {
    for (const ParameterSpec& spec : specs)
      controls.set_parameter({std::string(spec.name), std::string(spec.unit)});
  }
  for (const ParameterSpec& spec : specs) {
    if (show_parameter(spec))
      controls.set_parameter({std::string(spec.name), std::string(spec.unit), parameters_[spec.name]});
  }
}

bool Panel::show_parameter(const ParameterSpec& spec) {
  if (!parameters_.has(spec.name)) return false;
  std::vector<double>& values = parameters_[spec.name];
  const std::string name(spec.name);
  ImGui::TextUnformatted(
      (spec.unit.empty() || spec.unit == "1" ? name : fmt::format("{} ({})", name, spec.unit)).c_str());
  std::string help(spec.help);
  std::erase(help, '`');
  hint(help);
  // A drag of a hundred pixels changes the largest by its own size.
  double largest = 1e-3 * min(spec.high - spec.low, 10.0);
  for (const double value : values) largest = max(largest, std::abs(value));
  const std::size_t in_a_row = values.size() % 3 == 0 ? 3 : 4;
  bool is_changed = false;
  for (std::size_t first = 0; first < values.size(); first += in_a_row) {
    ImGui::SetNextItemWidth(-1);
    is_changed |= ImGui::DragScalarN(fmt::format("##{}{}", name, first).c_str(), ImGuiDataType_Double,
                                     &values[first], static_cast<int>(min(in_a_row, values.size() - first)),
                                     static_cast<float>(largest / 100), &spec.low, &spec.high, "%.3g",
                                     ImGuiSliderFlags_AlwaysClamp | ImGuiSliderFlags_NoRoundToFormat);
  }
  return is_changed;
}

void set_style(float scale) {
  ImGuiStyle& style = ImGui::GetStyle();
  const auto paint = [&](unsigned hex, std::initializer_list<int> uses) {
    for (const int use : uses) style.Colors[use] = {srgb(hex).x, srgb(hex).y, srgb(hex).z, 1};
  };
  paint(panel_ground, {ImGuiCol_WindowBg, ImGuiCol_PopupBg, ImGuiCol_ScrollbarBg});
  paint(0x2b343d, {ImGuiCol_FrameBg, ImGuiCol_Separator, ImGuiCol_MenuBarBg});
  paint(0x36434f, {ImGuiCol_Button, ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_Border});
  paint(0x2c4636, {ImGuiCol_Header, ImGuiCol_TitleBg, ImGuiCol_TitleBgActive});
  paint(0x3f6a4e,
        {ImGuiCol_HeaderHovered, ImGuiCol_HeaderActive, ImGuiCol_ButtonHovered, ImGuiCol_ButtonActive});
  paint(0x4c8a60, {ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive, ImGuiCol_PlotHistogram});
  paint(0x8fd3a3, {ImGuiCol_CheckMark});
  style.Colors[ImGuiCol_ModalWindowDimBg] = {0, 0, 0, 0.45F};
  paint(0x9aa6b1, {ImGuiCol_TextDisabled});
  style.FrameRounding = style.GrabRounding = 3;
  style.WindowBorderSize = 0;
  style.ScaleAllSizes(scale);
}

void show_plots(const Frame& frame) {
  // The physics' blue is lightened for a dark ground.
  constexpr Vec3f blue = srgb(0x56b4e9);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const ImVec2 size{ImGui::GetContentRegionAvail().x / 2, ImGui::GetContentRegionAvail().y};
  Plot top{"Top, downwind (m)",
           {Curve{&PlotPoint::physics, "physics", blue},
            Curve{&PlotPoint::model, std::string(frame.shown->kind->name), model_colour}}};
  Plot tips{"All tips, rms (m)",
            {Curve{&PlotPoint::displacement, "displacement", blue},
             Curve{&PlotPoint::error, "error", model_colour}}};
  // A bake is posed only on the GPU.
  if (frame.bake) {
    top.curves.pop_back();
    tips.curves.pop_back();
  }
  const bool is_narrow = max(heading_width(top), heading_width(tips)) > size.x;
  show(frame, top, at, size, is_narrow);
  show(frame, tips, {at.x + size.x, at.y}, size, is_narrow);
}

}  // namespace bough::render
