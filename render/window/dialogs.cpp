#include "render/window/dialogs.h"

#include <fmt/core.h>

#include <algorithm>

#include "bake/files/bake_folder.h"
#include "core/text.h"
#include "render/window/panel.h"
#include "sim/config/named_files.h"

namespace bough::render {

namespace {

namespace fs = std::filesystem;

// Files are read by their content, so any other may be a tree's.
bool goes_with_a_mesh(const fs::path& file) {
  constexpr auto endings =
      std::to_array<std::string_view>({".bin", ".bmp", ".dds", ".exr", ".fit", ".jpeg", ".jpg", ".ktx2",
                                       ".meta", ".mtl", ".png", ".psd", ".tga", ".tif", ".webp"});
  return std::ranges::count(endings, lower_case(file.extension().string())) > 0;
}

}  // namespace

FileChooser::FileChooser(Wanted wanted, const fs::path& folder) : wanted_(wanted) { enter(folder / "."); }

void FileChooser::enter(const fs::path& folder) {
  folder_ = full_path(folder);
  entries_ = {{"..", true}};
  std::error_code failure;
  for (fs::directory_iterator at(folder_, failure), end; at != end; at.increment(failure)) {
    std::error_code ignored;
    const Entry entry{at->path().filename().string(), at->is_directory(ignored)};
    if (!entry.name.starts_with('.') &&
        (entry.is_folder || (wanted_ == Wanted::file && !goes_with_a_mesh(entry.name))))
      entries_.push_back(entry);
  }
  std::ranges::sort(entries_.begin() + 1, entries_.end(), {},
                    [](const Entry& entry) { return std::pair(!entry.is_folder, lower_case(entry.name)); });
  trouble_ = failure ? "It cannot be listed: " + failure.message() : "";
  typed_ = {};
  wants_focus_ = true;
}

std::optional<fs::path> FileChooser::take(const fs::path& path) {
  std::error_code ignored;
  if (wanted_ == Wanted::file && (fs::is_regular_file(path, ignored) || is_bake(path))) return path;
  if (fs::is_directory(path, ignored)) {
    enter(path);
  } else {
    trouble_ =
        path.string() + (wanted_ == Wanted::file ? ": there is no such file" : ": there is no such folder");
    wants_focus_ = true;
  }
  return std::nullopt;
}

std::optional<fs::path> FileChooser::show_entries() {
  std::optional<fs::path> clicked;
  ImGui::BeginChild("entries", {0, -2.2F * ImGui::GetFrameHeightWithSpacing()}, true);
  for (const auto& [name, is_folder] : entries_) {
    // As a label, a name would end at a "##".
    const float left = ImGui::GetCursorPosX();
    ImGui::PushID(name.c_str());
    if (ImGui::Selectable("", false, ImGuiSelectableFlags_DontClosePopups)) clicked = folder_ / name;
    ImGui::PopID();
    ImGui::SameLine(left);
    ImGui::Text("%s%s", name.c_str(), is_folder ? "/" : "");
  }
  ImGui::EndChild();
  return clicked;
}

std::optional<fs::path> FileChooser::show() {
  const char* title = wanted_ == Wanted::file ? "Open a mesh, a tree, an experiment, a recording or a bake"
                                              : "Where experiments, fits, bakes and screenshots are saved";
  const ImVec2 whole = ImGui::GetMainViewport()->Size;
  const float em = ImGui::GetFontSize();
  ImGui::OpenPopup(title);
  ImGui::SetNextWindowPos({whole.x / 2, whole.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({min(40 * em, whole.x), min(30 * em, whole.y)});
  if (!ImGui::BeginPopupModal(title, nullptr, ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove))
    return std::nullopt;
  trouble_.empty() ? remark(folder_.string()) : complaint(trouble_);
  std::optional<fs::path> named = show_entries();
  if (std::exchange(wants_focus_, false)) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(-1);
  bool is_entered = ImGui::InputTextWithHint("##path", "Click a name, or type a path", typed_.data(),
                                             typed_.size(), ImGuiInputTextFlags_EnterReturnsTrue);
  const bool is_accepted = ImGui::Button(wanted_ == Wanted::file ? "Open" : "Save here");
  is_entered = is_entered || is_accepted;
  ImGui::SameLine();
  is_closed_ = ImGui::Button("Cancel") || ImGui::IsKeyPressed(ImGui::GetKeyIndex(ImGuiKey_Escape));
  if (is_entered) named = folder_ / with_home(typed_.data());

  std::optional<fs::path> chosen = named ? take(*named) : std::nullopt;
  if (wanted_ == Wanted::folder && is_entered && trouble_.empty()) chosen = folder_;
  is_closed_ = is_closed_ || chosen;
  if (is_closed_) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
  return chosen;
}

fs::path likeliest_input(std::span<const fs::path> files) {
  return std::ranges::min(files, {}, [](const fs::path& file) {
    std::error_code ignored;
    return std::pair(goes_with_a_mesh(file) || fs::is_directory(file, ignored), file.extension() != ".toml");
  });
}

JobWindow::JobWindow(const Host& host, const Controls& controls, std::string_view kind)
    : kind_(kind),
      output_(is_fit() ? controls.free_name("", ".fit") : controls.free_name("-" + kind_, "")),
      job_(host.start(controls.experiment(), kind, output_)) {}

JobWindow::Wish JobWindow::show(const ImVec2& place) {
  const Job::Status& status = job_->poll();
  if (!std::exchange(has_ended_, status.has_ended) && has_ended_)
    fmt::print(stderr, "{}\n", status.error.empty() ? "Made " + output_.string() : "error: " + status.error);
  Wish wish = Wish::none;
  if (begin_note(is_fit() ? "Fit###job" : ("Bake: " + kind_ + "###job").c_str(), nullptr, place, {1, 0},
                 24 * ImGui::GetFontSize())) {
    if (ImGui::Button(has_ended_ ? "Close" : "Cancel")) wish = Wish::close;
    if (status.error.empty()) ImGui::SameLine();
    if (!has_ended_) {
      ImGui::ProgressBar(static_cast<float>(status.done));
      paragraph(status.step);
    } else if (status.error.empty()) {
      if (ImGui::Button("Play it")) wish = Wish::play;
      paragraph("Made " + without_home(full_path(output_).string()));
      std::ranges::for_each(status.warnings, remark);
    } else {
      complaint(status.error);
    }
  }
  ImGui::End();
  return wish;
}

}  // namespace bough::render
