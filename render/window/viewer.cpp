// What outlasts any one input: the menus, the opening of files, and the fit or bake that is under way.

#include "render/window/viewer.h"

#include <fmt/core.h>

#include <future>

#include "bake/bakes.h"
#include "core/timers.h"
#include "render/gl/context.h"
#include "render/window/dialogs.h"
#include "render/window/panel.h"
#include "render/window/session.h"

namespace bough::render {
namespace {

class Viewer {
 public:
  Viewer(Window& window, const Host& host, Opened first, std::optional<double> start)
      : window_(window), host_(host), gui_(static_cast<int>(std::lround(15 * window.scale()))) {
    set_style(window.scale());
    if (first.playback) session_ = std::make_unique<Session>(std::move(first), start);
  }

  void run() {
    // ImGui takes a few frames to settle after any input.
    int busy_frames = 3;
    while (!has_quit_) {
      const bool is_working = loading_ || (job_ && job_->is_running());
      busy_frames = window_.wait(busy_frames > 0 ? 0 : is_working ? 0.1 : 0.5) ? 3 : busy_frames - 1;
      if (window_.is_closed()) quit();
      const Size size = window_.size();
      if (size.width <= 0 || size.height <= 0) continue;
      if (finish_loading()) busy_frames = 3;
      respond(size);
      draw(size);
    }
  }

 private:
  // What is shown stays until its successor has been read and drawn, so a bad file loses nothing.
  struct Loading {
    std::string words;
    std::future<Opened> opened;
    std::function<void(std::unique_ptr<Session>)> take;
    std::optional<double> start;  // s
  };

  void load(std::string words, std::function<Opened()> work,
            std::function<void(std::unique_ptr<Session>)> take, std::optional<double> start = {}) {
    if (loading_) return complain(loading_->words + " has not ended yet. Try again then");
    error_.clear();
    loading_ = {std::move(words), std::async(std::launch::async, std::move(work)), std::move(take), start};
  }

  bool finish_loading() {
    if (!loading_ || loading_->opened.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return false;
    Loading done = std::move(*loading_);
    loading_.reset();
    attempt([&] {
      auto next = std::make_unique<Session>(done.opened.get(), done.start);
      next->draw({0, 0, 64, 64});
      next->controls.folder = folder_;
      done.take(std::move(next));
    });
    return true;
  }

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      complain(error.what());
    }
  }

  void complain(std::string text) {
    fmt::print(stderr, "error: {}\n", text);
    error_ = std::move(text);
    is_error_new_ = true;
  }

  // The session that holds the plant, even while its bake is shown.
  Session* plant() const { return behind_bake_ ? behind_bake_.get() : session_.get(); }
  bool can_edit() const { return session_ && session_->controls.is_editable() && !loading_; }

  void once_saved(std::function<void()> action) {
    if (plant() == nullptr || !plant()->controls.has_unsaved_rules) return action();
    chooser_.reset();
    after_question_ = std::move(action);
  }

  void quit() {
    window_.stay_open();
    once_saved([this] { has_quit_ = true; });
  }

  void open(const std::filesystem::path& file) {
    const auto take = [this, file](std::unique_ptr<Session> next) {
      session_ = std::move(next);
      behind_bake_.reset();
      browsed_ = file.parent_path();
    };
    once_saved([=, this] {
      load("Opening " + file.filename().string(), [=, this] { return host_.open(file); }, take);
    });
  }

  // The same input with another experiment. `then` is given the new session.
  void reload(std::string words, const Experiment& experiment, const std::function<void(Session&)>& then) {
    const auto take = [this, then](std::unique_ptr<Session> next) {
      const Controls& before = session_->controls;
      next->controls.view = before.view;
      next->controls.shows_panel = before.shows_panel;
      next->controls.has_unsaved_rules = before.has_unsaved_rules;
      next->pieces = session_->pieces;
      next->earlier_rules = session_->earlier_rules;
      then(*next);
      session_ = std::move(next);
    };
    load(
        std::move(words), [=, this] { return host_.play(experiment); }, take,
        session_->controls.status().is_paused ? std::optional(0.0) : std::nullopt);
  }

  // `note` keeps the list of earlier rules, and is given those that have been replaced.
  void rule(const RuleChange& change,
            const std::function<void(std::vector<RuleChange>&, const RuleChange&)>& note) {
    Experiment experiment = session_->controls.experiment();
    const RuleChange before{change.file, rules_of(experiment, change.file)};
    set_rules(experiment, change.file, change.rules);
    reload("Reading it again", experiment, [=](Session& next) {
      note(next.earlier_rules, before);
      next.controls.has_unsaved_rules = true;
    });
  }

  void undo() {
    if (can_edit() && !session_->earlier_rules.empty())
      rule(session_->earlier_rules.back(),
           [](std::vector<RuleChange>& earlier, const RuleChange&) { earlier.pop_back(); });
  }

  void back_to_plant() {
    if (behind_bake_) session_ = std::move(behind_bake_);
  }

  void play_result(const JobWindow& job) {
    const std::filesystem::path& output = job.output();
    if (job.is_fit()) {
      if (!can_edit()) return complain("Open the experiment that was fitted, to play " + output.string());
      Experiment experiment = session_->controls.experiment();
      experiment.compare.fit = output;
      return reload("Reading the fit", experiment, [](Session& /*next*/) {});
    }
    load(
        "Opening " + output.filename().string(), [=, this] { return host_.open(output); },
        [this](std::unique_ptr<Session> next) {
          if (!behind_bake_) behind_bake_ = std::move(session_);
          if (!behind_bake_->controls.status().is_paused) behind_bake_->controls.toggle_pause();
          session_ = std::move(next);
        });
  }

  void start_job(std::string_view kind) {
    attempt([&] { job_ = std::make_unique<JobWindow>(host_, session_->controls, kind); });
  }

  void choose_file() { chooser_.emplace(FileChooser::Wanted::file, browsed_); }

  void show_file_menu() {
    if (!ImGui::BeginMenu("File")) return;
    if (ImGui::MenuItem("Open…", "Ctrl+O")) choose_file();
    if (ImGui::MenuItem("Save the experiment", "Ctrl+S", false, session_ != nullptr))
      session_->controls.save_experiment();
    if (ImGui::MenuItem("Choose where to save…")) chooser_.emplace(FileChooser::Wanted::folder, folder_);
    if (ImGui::MenuItem("Undo a change to a piece", "Ctrl+Z", false,
                        can_edit() && !session_->earlier_rules.empty()))
      undo();
    if (ImGui::MenuItem("Quit", "Q")) quit();
    ImGui::EndMenu();
  }

  void show_menus() {
    show_file_menu();
    const bool can_start = can_edit() && !(job_ && job_->is_running());
    if (ImGui::BeginMenu("Fit", can_start)) {
      if (ImGui::MenuItem("The cheap models, in this wind")) start_job("");
      hint("With the coupling off it takes far less time");
      ImGui::EndMenu();
    }
    if (ImGui::BeginMenu("Bake", can_start)) {
      for (const BakeKind& kind : bake_kinds()) {
        if (ImGui::MenuItem(std::string(kind.name).c_str())) start_job(kind.name);
      }
      ImGui::EndMenu();
    }
    if (behind_bake_ && ImGui::MenuItem("Back to the plant", nullptr, false, !loading_)) wants_plant_ = true;
  }

  void show_invitation(Size size) {
    const auto centred = [&](const char* text) {
      ImGui::SetCursorPosX((static_cast<float>(size.width) - ImGui::CalcTextSize(text).x) / 2);
      return text;
    };
    const auto contents = [&] {
      ImGui::SetCursorPosY(0.4F * static_cast<float>(size.height));
      ImGui::TextUnformatted(centred("Drop a file on this window"));
      ImGui::TextDisabled("%s", centred("a mesh, a tree, an experiment, a recording or a bake's folder"));
      ImGui::NewLine();
      if (ImGui::Button(centred("  Open…  "))) choose_file();
    };
    docked("invitation", {0, 0, size.width, size.height}, contents, [this] { show_menus(); });
  }

  void show_question() {
    const ImVec2 whole = ImGui::GetMainViewport()->Size;
    ImGui::OpenPopup("Not saved");
    ImGui::SetNextWindowPos({whole.x / 2, whole.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
    if (!ImGui::BeginPopupModal("Not saved", nullptr,
                                ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoMove))
      return;
    ImGui::TextUnformatted("Your changes to the pieces are in no experiment yet.");
    const bool saves = ImGui::Button("Save them") || ImGui::IsKeyPressed(ImGui::GetKeyIndex(ImGuiKey_Enter));
    ImGui::SameLine();
    const bool drops = ImGui::Button("Drop them");
    ImGui::SameLine();
    const bool cancels = ImGui::Button("Cancel") || ImGui::IsKeyPressed(ImGui::GetKeyIndex(ImGuiKey_Escape));
    if (saves || drops || cancels) {
      ImGui::CloseCurrentPopup();
      const std::function<void()> action = std::exchange(after_question_, {});
      if (drops || (saves && plant()->controls.save_experiment_now())) action();
    }
    ImGui::EndPopup();
  }

  void show_chooser(FileChooser& chooser) {
    const std::optional<std::filesystem::path> chosen = chooser.show();
    const bool is_input = chooser.wanted() == FileChooser::Wanted::file;
    if (chooser.is_closed()) chooser_.reset();
    if (!chosen) return;
    if (is_input) return open(*chosen);
    folder_ = *chosen;
    for (Session* own : {session_.get(), behind_bake_.get()}) {
      if (own != nullptr) own->controls.folder = folder_;
    }
  }

  // Over the picture.
  void show_notes(const gl::Rectangle& area) {
    const float em = ImGui::GetFontSize();
    const ImVec2 corner{static_cast<float>(area.x + area.width) - em / 2, em / 2};
    const JobWindow::Wish wish = job_ ? job_->show(corner) : JobWindow::Wish::none;
    if (wish == JobWindow::Wish::play) play_result(*job_);
    if (wish != JobWindow::Wish::none) job_.reset();
    if (!loading_ && error_.empty()) return;

    if (!chooser_ && !after_question_ && std::exchange(is_error_new_, false)) ImGui::SetNextWindowFocus();
    bool is_open = true;
    const ImVec2 place{corner.x - static_cast<float>(area.width) / 2, 0.3F * static_cast<float>(area.height)};
    if (begin_note(error_.empty() ? "Wait###note" : "Error###note", error_.empty() ? nullptr : &is_open,
                   place, {0.5F, 0.5F}, min(30 * em, static_cast<float>(area.width) - em))) {
      if (!error_.empty()) complaint(error_);
      if (loading_) paragraph(loading_->words + "…");
    }
    ImGui::End();
    if (!is_open) error_.clear();
  }

  void take_key(std::string_view key) {
    if (key == "q" || key == "Ctrl+q") quit();
    if (key == "Ctrl+o") choose_file();
    if (key == "Ctrl+z") undo();
    if (key == "Esc" && !std::exchange(error_, {}).empty()) return;
    if (!session_) return;
    if (key == "Esc" && !session_->controls.shows_help) session_->pieces.escape();
    press(key, session_->controls);
  }

  void respond(Size size) {
    if (std::exchange(wants_plant_, false)) back_to_plant();
    gui_.make_current();
    const bool is_typing = ImGui::GetIO().WantTextInput || chooser_ || after_question_;
    const std::vector<std::string> keys = window_.pass_on_input();
    const double now = watch_.seconds();
    gui_.begin(size, now - std::exchange(last_frame_, now));
    if (session_) session_->controls.receive(ImGui::IsAnyItemActive());
    for (const std::string& key : keys) {
      if (!is_typing) take_key(key);
    }
    if (const auto dropped = window_.take_dropped(); !dropped.empty()) open(likeliest_input(dropped));
    if (!session_) show_invitation(size);
    // A change that was made while another file is read would be lost with this one.
    if (const auto change = session_ ? session_->respond(size, [this] { show_menus(); }) : std::nullopt;
        change && can_edit())
      rule(*change,
           [](std::vector<RuleChange>& earlier, const RuleChange& before) { earlier.push_back(before); });
    area_ = session_ ? session_->picture_area(size) : gl::Rectangle{0, 0, size.width, size.height};
    show_notes(area_);
    if (after_question_) {
      show_question();
    } else if (chooser_) {
      show_chooser(*chooser_);
    }
  }

  void draw(Size size) {
    const gl::Target* picture = session_ ? &session_->draw(area_) : nullptr;
    gl::bind_window_and_clear(size.width, size.height, with_opacity(srgb(panel_ground), 1));
    if (picture != nullptr) picture->copy_to_window(area_.x, size.height - area_.height);
    gui_.draw(programs_);
    window_.show_what_was_drawn();
    window_.set_title((loading_ ? loading_->words : session_ ? session_->title() : "No file") + " - Bough");
  }

  Window& window_;
  const Host& host_;
  gl::Programs programs_;
  Gui gui_;
  Stopwatch watch_;
  double last_frame_ = 0;  // s
  gl::Rectangle area_{};   // of the picture

  std::unique_ptr<Session> session_;
  std::unique_ptr<Session> behind_bake_;  // the plant, while the bake that was made of it is shown
  std::optional<Loading> loading_;
  std::unique_ptr<JobWindow> job_;
  std::optional<FileChooser> chooser_;
  std::function<void()> after_question_;    // what waits to hear whether the rules are to be saved
  std::filesystem::path folder_, browsed_;  // for saving, and for opening
  std::string error_;
  bool is_error_new_ = false, wants_plant_ = false, has_quit_ = false;
};

}  // namespace

void run_viewer(Window& window, const Host& host, Opened first, std::optional<double> start) {
  Viewer(window, host, std::move(first), start).run();
}

}  // namespace bough::render
