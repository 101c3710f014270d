#include "render/window/job_window.h"

#include <fmt/core.h>

#include "render/window/widgets.h"
#include "sim/config/named_files.h"

namespace bough::render {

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
