#include "render/draw/gui.h"

#include <fmt/core.h>
#include <imgui.h>

#include <filesystem>

#include "render/draw/scales.h"
#include "render/gl/objects.h"

namespace bough::render {

namespace {

ImGuiContext* new_context() {
  ImGuiContext* context = ImGui::CreateContext();
  ImGui::SetCurrentContext(context);
  ImGui::GetIO().IniFilename = nullptr;
  ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
  return context;
}

// DejaVu Sans where Debian, Fedora and Arch keep it, or else ImGui's own font of pixels.
void add_font(ImFontAtlas& atlas, float pixels) {
  // Latin, Greek and Cyrillic, for names; dashes and quotes; the minus sign.
  static constexpr std::array<ImWchar, 9> ranges{0x20,   0x17f,  0x391,  0x45f, 0x2013,
                                                 0x2026, 0x2212, 0x2212, 0};
  ImFontConfig config;
  config.SizePixels = pixels;
  config.OversampleH = 2;
  for (const char* folder : {"truetype/dejavu", "dejavu-sans-fonts", "dejavu", "TTF"}) {
    const auto file = std::filesystem::path("/usr/share/fonts") / folder / "DejaVuSans.ttf";
    std::error_code ignored;
    if (!is_regular_file(file, ignored)) continue;
    atlas.AddFontFromFileTTF(file.c_str(), pixels, &config, ranges.data());
    return;
  }
  atlas.AddFontDefault(&config);
}

gl::Texture font_texture(int pixels) {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  add_font(atlas, static_cast<float>(pixels));
  unsigned char* bytes = nullptr;
  int width = 0;
  int height = 0;
  atlas.GetTexDataAsAlpha8(&bytes, &width, &height);
  std::vector<float> coverage(bytes, bytes + static_cast<std::ptrdiff_t>(width) * height);
  for (float& value : coverage) value /= 255;
  return gl::Texture::of(coverage, width, height);
}

}  // namespace

Gui::Gui(int font_pixels)
    : font_pixels_(font_pixels),
      context_(new_context(), ImGui::DestroyContext),
      font_(font_texture(font_pixels)) {
  array_.read(0, vertices_, 4, sizeof(ImDrawVert), offsetof(ImDrawVert, pos));
  array_.read(1, vertices_, 4, sizeof(ImDrawVert), offsetof(ImDrawVert, col), gl::VertexArray::Type::bytes);
  array_.index_by(indices_);
}

void Gui::make_current() const { ImGui::SetCurrentContext(context_.get()); }

void Gui::begin(Size size, double seconds_passed) const {
  make_current();
  ImGui::GetIO().DisplaySize = {static_cast<float>(size.width), static_cast<float>(size.height)};
  ImGui::GetIO().DeltaTime = static_cast<float>(max(seconds_passed, 1e-4));
  ImGui::NewFrame();
}

void Gui::draw(gl::Programs& programs) {
  make_current();
  ImGui::Render();
  const ImDrawData& data = *ImGui::GetDrawData();
  const gl::Program& program = programs.use("gui");
  program.set("size", std::array{data.DisplaySize.x, data.DisplaySize.y});
  program.set("font", font_);
  gl::set_state(gl::Depth::ignored, gl::Blend::over);
  for (const ImDrawList* list : std::span(data.CmdLists, data.CmdListsCount)) {
    vertices_.fill(list->VtxBuffer.Data, list->VtxBuffer.size_in_bytes(), gl::Use::every_frame);
    for (const ImDrawCmd& command : list->CmdBuffer) {
      const ImDrawIdx* first = list->IdxBuffer.Data + command.IdxOffset;
      std::vector<unsigned> indices(first, first + command.ElemCount);
      for (unsigned& index : indices) index += command.VtxOffset;
      indices_.fill(std::span<const unsigned>(indices), gl::Use::every_frame);
      const auto [left, top, right, bottom] = command.ClipRect;
      if (indices.empty() || right <= left || bottom <= top) continue;
      gl::clip_to(gl::Rectangle{static_cast<int>(left), static_cast<int>(top), static_cast<int>(right - left),
                                static_cast<int>(bottom - top)},
                  static_cast<int>(data.DisplaySize.y));
      array_.draw_indexed(0, indices.size());
    }
  }
  gl::clip_to(std::nullopt, 0);
}

unsigned packed(const Vec3f& colour, float opacity) {
  return ImGui::ColorConvertFloat4ToU32({colour.x, colour.y, colour.z, opacity});
}

namespace {

struct Key {
  Vec3f colour;
  std::string meaning;
};

// Lays out pale cards with dark text. Lengths are in heights of the font.
class Cards {
 public:
  Cards()
      : list_(*ImGui::GetBackgroundDrawList()),
        em_(ImGui::GetFontSize()),
        size_(ImGui::GetIO().DisplaySize) {}

  void caption(const std::string& text) const {
    card({margin(), margin()}, ImGui::CalcTextSize(text.c_str()), text);
  }

  // Under a spot, but within the picture.
  void name(const Spot& spot, const std::string& text) const {
    const ImVec2 extent = ImGui::CalcTextSize(text.c_str());
    if (spot.x < 0 || spot.x > size_.x) return;
    const float top = min(static_cast<float>(spot.y) + 0.9F * em_, size_.y - extent.y - margin());
    card({std::round(static_cast<float>(spot.x) - extent.x / 2), std::round(top)}, extent, text);
  }

  // These two stack down from the top right.
  void add(const Scale& scale) {
    const float width = 11 * em_;
    const ImVec2 at = next_legend({width, 3.1F * em_}, fmt::format("{} ({})", scale.title, scale.unit));
    const auto x_of = [&](double part) { return at.x + static_cast<float>(part) * width; };
    const auto steps = static_cast<double>(scale.ramp.size() - 1);
    for (std::size_t n = 1; n < scale.ramp.size(); ++n) {
      const unsigned left = packed(scale.ramp[n - 1]);
      const unsigned right = packed(scale.ramp[n]);
      list_.AddRectFilledMultiColor({x_of(static_cast<double>(n - 1) / steps), at.y + 1.25F * em_},
                                    {x_of(static_cast<double>(n) / steps), at.y + 1.95F * em_}, left, right,
                                    right, left);
    }
    for (const float part : {0.0F, 0.5F, 1.0F}) {
      const std::string text = fmt::format("{:.3g}", part * scale.top);
      write({x_of(part) - part * ImGui::CalcTextSize(text.c_str()).x, at.y + 2.1F * em_}, text);
    }
  }

  void add(const std::vector<Key>& keys) {
    if (keys.empty()) return;
    float width = 11 * em_;
    for (const Key& key : keys) width = max(width, ImGui::CalcTextSize(key.meaning.c_str()).x + 1.3F * em_);
    ImVec2 at = next_legend({width, (1.2F * static_cast<float>(keys.size()) - 0.2F) * em_}, "");
    for (const auto& [colour, meaning] : keys) {
      list_.AddCircleFilled({at.x + 0.4F * em_, at.y + 0.5F * em_}, 0.36F * em_, packed(colour));
      write({at.x + 1.3F * em_, at.y}, meaning);
      at.y += 1.2F * em_;
    }
  }

 private:
  float margin() const { return std::round(em_); }

  void write(const ImVec2& at, const std::string& text) const {
    list_.AddText(at, packed(ink), text.c_str());
  }

  void card(const ImVec2& at, const ImVec2& extent, const std::string& text) const {
    list_.AddRectFilled({at.x - 0.5F * em_, at.y - 0.3F * em_},
                        {at.x + extent.x + 0.5F * em_, at.y + extent.y + 0.3F * em_}, packed(paper, 0.8F),
                        0.3F * em_);
    write(at, text);
  }

  ImVec2 next_legend(const ImVec2& extent, const std::string& title) {
    const ImVec2 at{size_.x - margin() - extent.x, margin() + std::round(used_)};
    used_ += extent.y + em_;
    card(at, extent, title);
    return at;
  }

  ImDrawList& list_;
  float em_;
  ImVec2 size_;
  float used_ = 0;  // pixels of the legends' column
};

std::string name_of(Body body, const Frame& frame) {
  if (body == Body::physics) return "physics";
  return fmt::format("{}{}", frame.model_name(), frame.shown->fitted && !frame.bake ? ", fitted" : "");
}

std::string losses_in(const Frame& frame) {
  std::string text;
  for (const auto& [kind, one, many] : {std::tuple{Failure::root, "tree uprooted", "trees uprooted"},
                                        {Failure::stem, "stem broken", "stems broken"},
                                        {Failure::branch, "branch lost", "branches lost"}}) {
    if (const int count = frame.failures[kind]; count > 0)
      text += fmt::format("{} {} {}", text.empty() ? ":" : ",", count, count == 1 ? one : many);
  }
  return text;
}

std::vector<Key> keys_of(const Frame& frame, const ViewSection& view) {
  std::vector<Key> keys;
  if (view.colour == ColourBy::level && !frame.trees.empty()) {
    for (int level = 0; level < branch_levels; ++level)
      keys.push_back(
          {level_colours[level], fmt::format("level {}{}", level, level == 0 ? ", the stem" : "")});
  }
  if (singles_among(*frame.stands).empty()) {
    if (view.layout == Layout::ghost && !frame.trees.empty())
      keys.push_back({model_colour, frame.model_name()});
    return keys;
  }
  const std::string what = view.axes ? "'s axis" : "";
  if (view.axes || view.trails) keys.push_back({physics_colour, view.axes ? "physical axis" : "physics"});
  if (((view.axes || view.trails) && !frame.bake) || view.layout == Layout::ghost)
    keys.push_back({model_colour, frame.model_name() + (frame.bake ? "" : what)});
  if (view.xvectors) keys.push_back({xvector_colour, "XVector"});
  if (view.pivots) keys.push_back({ink, "pivot"});
  return keys;
}

}  // namespace

void Labels::draw(const Shot& shot) {
  const Size size = shot.camera.size();
  const int pixels = clamp(min(size.height / 34, size.width / 60), 12, 96);
  if (!gui_ || gui_->font_pixels() != pixels) gui_ = std::make_unique<Gui>(pixels);
  gui_->begin(size);

  Cards cards;
  const Frame& frame = shot.frame;
  const std::string magnified =
      shot.view.magnify == 1 ? "" : fmt::format(", motion × {:.3g}", shot.view.magnify);
  cards.caption(fmt::format("{:.1f} s, wind {:.1f} m/s{}{}", frame.time, norm(frame.weather), magnified,
                            losses_in(frame)));
  for (const Body body : shot.staging.bodies()) {
    if (frame.trees.empty() || shot.view.layout == Layout::ghost ||
        (body == Body::physics && singles_among(*frame.stands).empty()))
      break;
    Vec3 foot = tree_count(*frame.stands) == 1
                    ? shot.staging.footing_at(frame.stands->front().base(), body).shift
                    : shot.staging.bounds_of(body).centre();
    foot.z = 0;
    if (const std::optional<Spot> spot = shot.camera.spot_of(foot)) cards.name(*spot, name_of(body, frame));
  }
  for (const auto& scale :
       {slice_scale(frame, shot.view, shot.staging), tree_scale(frame, shot.view, shot.staging)}) {
    if (scale) cards.add(*scale);
  }
  cards.add(keys_of(frame, shot.view));
  gui_->draw(shot.programs);
}

}  // namespace bough::render
