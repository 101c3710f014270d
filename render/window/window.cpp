#include "render/window/window.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <fmt/core.h>
#include <imgui.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "render/gl/context.h"

namespace bough::render {
namespace {

std::string last_error() {
  const char* text = nullptr;
  glfwGetError(&text);
  return text == nullptr ? "no reason was given" : text;
}

Size usual_size() {
  Size desktop{1600, 1000};
  if (GLFWmonitor* monitor = glfwGetPrimaryMonitor())
    glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &desktop.width, &desktop.height);
  // Without a GPU, every pixel counts.
  return {clamp(desktop.width * 4 / 5, 800, 2600), clamp(desktop.height * 4 / 5, 560, 1600)};
}

GLFWwindow* open(Size size) {
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, gl::major_version);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, gl::minor_version);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  GLFWwindow* window = glfwCreateWindow(size.width, size.height, "Bough", nullptr, nullptr);
  if (window == nullptr) throw RunError(fmt::format("{} ({})", gl::advice_on_old_driver(), last_error()));
  return window;
}

struct NamedKey {
  int key;
  const char* name;
  int for_imgui;
};

constexpr std::array<NamedKey, 19> named_keys{{{GLFW_KEY_TAB, "Tab", -1},
                                               {GLFW_KEY_F1, "F1", -1},
                                               {GLFW_KEY_LEFT, "Left", ImGuiKey_LeftArrow},
                                               {GLFW_KEY_RIGHT, "Right", ImGuiKey_RightArrow},
                                               {GLFW_KEY_UP, "Up", ImGuiKey_UpArrow},
                                               {GLFW_KEY_DOWN, "Down", ImGuiKey_DownArrow},
                                               {GLFW_KEY_PAGE_UP, "PageUp", ImGuiKey_PageUp},
                                               {GLFW_KEY_PAGE_DOWN, "PageDown", ImGuiKey_PageDown},
                                               {GLFW_KEY_HOME, "Home", ImGuiKey_Home},
                                               {GLFW_KEY_END, "End", ImGuiKey_End},
                                               {GLFW_KEY_DELETE, "Delete", ImGuiKey_Delete},
                                               {GLFW_KEY_BACKSPACE, "Backspace", ImGuiKey_Backspace},
                                               {GLFW_KEY_ENTER, "Enter", ImGuiKey_Enter},
                                               {GLFW_KEY_KP_ENTER, "Enter", ImGuiKey_KeyPadEnter},
                                               {GLFW_KEY_ESCAPE, "Esc", ImGuiKey_Escape},
                                               {GLFW_KEY_A, "", ImGuiKey_A},
                                               {GLFW_KEY_C, "", ImGuiKey_C},
                                               {GLFW_KEY_V, "", ImGuiKey_V},
                                               {GLFW_KEY_X, "", ImGuiKey_X}}};

}  // namespace

// Takes one frame's events. Each call returns false if its event must wait.
class Window::Feeder {
 public:
  Feeder() {
    for (const NamedKey& named : named_keys) {
      if (named.for_imgui >= 0) io_.KeyMap[named.for_imgui] = named.key;
    }
    io_.GetClipboardTextFn = [](void* /*data*/) { return glfwGetClipboardString(nullptr); };
    io_.SetClipboardTextFn = [](void* /*data*/, const char* text) { glfwSetClipboardString(nullptr, text); };
  }

  std::vector<std::string> pressed;

  bool operator()(const Move& move) {
    if (has_clicked_ || !changed_keys_.empty()) return false;
    io_.MousePos = {static_cast<float>(move.spot.x), static_cast<float>(move.spot.y)};
    return has_moved_ = true;
  }
  bool operator()(const Click& click) {
    if (has_clicked_ || has_moved_ || has_typed_) return false;
    if (click.button < ImGuiMouseButton_COUNT) io_.MouseDown[click.button] = click.is_down;
    return has_clicked_ = true;
  }
  bool operator()(const Scroll& scroll) {
    if (has_moved_) return false;
    io_.MouseWheel += static_cast<float>(scroll.lines);
    return true;
  }
  bool operator()(const Keystroke& stroke) {
    if (stroke.key < 0) return true;
    if (has_clicked_ || has_typed_ || std::ranges::count(changed_keys_, stroke.key) > 0) return false;
    // A modifier must not be let go before the key that it modified has been seen.
    if (stroke.key >= GLFW_KEY_LEFT_SHIFT && (!changed_keys_.empty() || has_moved_)) return false;
    changed_keys_.push_back(stroke.key);
    io_.KeysDown[stroke.key] = stroke.action != GLFW_RELEASE;
    io_.KeyCtrl = io_.KeysDown[GLFW_KEY_LEFT_CONTROL] || io_.KeysDown[GLFW_KEY_RIGHT_CONTROL];
    io_.KeyShift = io_.KeysDown[GLFW_KEY_LEFT_SHIFT] || io_.KeysDown[GLFW_KEY_RIGHT_SHIFT];
    if (stroke.action == GLFW_RELEASE) return true;
    const auto* named = std::ranges::find(named_keys, stroke.key, &NamedKey::key);
    const char* letter = glfwGetKeyName(stroke.key, stroke.scan_code);
    if ((stroke.modifiers & GLFW_MOD_CONTROL) != 0 && letter != nullptr) {
      pressed.push_back(std::string("Ctrl+") + letter);
    } else if (named != named_keys.end() && *named->name != 0) {
      pressed.emplace_back(named->name);
    }
    return true;
  }
  bool operator()(const Letter& letter) {
    io_.AddInputCharacter(letter.code);
    if (letter.code < 128)
      pressed.emplace_back(1, static_cast<char>(std::tolower(static_cast<int>(letter.code))));
    return has_typed_ = true;
  }

 private:
  ImGuiIO& io_ = ImGui::GetIO();
  bool has_moved_ = false, has_clicked_ = false, has_typed_ = false;
  std::vector<int> changed_keys_;
};

Window::Library::Library() {
  if (glfwInit() == GLFW_TRUE) return;
  throw RunError(
      fmt::format("there is no display to open a window on ({}). Run this on a desktop or through `ssh -X`, "
                  "or make a picture or a video with `bough render`, which needs none",
                  last_error()));
}

Window::Library::~Library() { glfwTerminate(); }

Window::Window(std::optional<Size> size) : window_(open(size.value_or(usual_size())), glfwDestroyWindow) {
  glfwSetWindowSizeLimits(window_.get(), 480, 320, GLFW_DONT_CARE, GLFW_DONT_CARE);
  glfwMakeContextCurrent(window_.get());
  glfwSwapInterval(1);
  listen();
}

void Window::add(GLFWwindow* window, const Event& event) {
  static_cast<Window*>(glfwGetWindowUserPointer(window))->events_.push_back(event);
}

void Window::listen() {
  glfwSetWindowUserPointer(window_.get(), this);
  glfwSetCursorPosCallback(window_.get(), [](GLFWwindow* window, double x, double y) {
    int width = 0;
    int pixels = 0;
    glfwGetWindowSize(window, &width, nullptr);
    glfwGetFramebufferSize(window, &pixels, nullptr);
    const double ratio = 1.0 * pixels / max(width, 1);
    add(window, Move{{ratio * x, ratio * y}});
  });
  glfwSetMouseButtonCallback(window_.get(),
                             [](GLFWwindow* window, int button, int action, int /*modifiers*/) {
                               add(window, Click{button, action == GLFW_PRESS});
                             });
  glfwSetScrollCallback(window_.get(),
                        [](GLFWwindow* window, double /*x*/, double y) { add(window, Scroll{y}); });
  glfwSetKeyCallback(window_.get(),
                     [](GLFWwindow* window, int key, int scan_code, int action, int modifiers) {
                       add(window, Keystroke{key, scan_code, action, modifiers});
                     });
  glfwSetCharCallback(window_.get(), [](GLFWwindow* window, unsigned code) { add(window, Letter{code}); });
  glfwSetDropCallback(window_.get(), [](GLFWwindow* window, int count, const char** paths) {
    static_cast<Window*>(glfwGetWindowUserPointer(window))->dropped_.assign(paths, paths + count);
  });
}

Size Window::size() const {
  Size size;
  glfwGetFramebufferSize(window_.get(), &size.width, &size.height);
  return size;
}

float Window::scale() const {
  float scale = 1;
  glfwGetWindowContentScale(window_.get(), &scale, nullptr);
  return clamp(scale, 1.0F, 4.0F);
}

bool Window::is_closed() const { return glfwWindowShouldClose(window_.get()) == GLFW_TRUE; }

void Window::stay_open() { glfwSetWindowShouldClose(window_.get(), GLFW_FALSE); }

void Window::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(window_.get(), title.c_str());
}

void Window::show_what_was_drawn() const { glfwSwapBuffers(window_.get()); }

bool Window::wait(double seconds) {
  events_.empty() && seconds > 0 ? glfwWaitEventsTimeout(seconds) : glfwPollEvents();
  return !events_.empty() || !dropped_.empty();
}

void Window::wake() { glfwPostEmptyEvent(); }

std::vector<std::string> Window::pass_on_input() {
  Feeder feeder;
  while (!events_.empty() && std::visit(feeder, events_.front())) events_.pop_front();
  return std::move(feeder.pressed);
}

}  // namespace bough::render
