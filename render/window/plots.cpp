#include "render/window/plots.h"

#include <fmt/core.h>
#include <imgui.h>

#include "render/draw/gui.h"
#include "render/draw/scales.h"

namespace bough::render {
namespace {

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
