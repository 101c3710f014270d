#include "render/draw/gui.h"

#include <imgui.h>

#include <filesystem>

#include "render/gl/target.h"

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

}  // namespace bough::render
