#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "render/draw/camera.h"

struct GLFWwindow;

namespace bough::render {

// A window with an OpenGL context, which is current while it lives. All sizes and spots are in real pixels.
class Window {
 public:
  // Throws a RunError that says what to do if there is no display, or too old an OpenGL.
  explicit Window(std::optional<Size> size);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  Size size() const;
  // How much larger than usual the desktop draws its text.
  float scale() const;
  bool is_closed() const;
  void set_title(const std::string& title);
  void show_what_was_drawn() const;

  // Returns when something has happened, or after `seconds`. True if input is waiting.
  bool wait(double seconds);
  // From any thread.
  static void wake();

  // Tells the current ImGui context what was typed and clicked, and returns the keys that were pressed, by
  // names such as "g", "?", "Home" and "Ctrl+s". ImGui sees only states, so input that would undo itself
  // within one frame is kept for the next.
  std::vector<std::string> pass_on_input();
  // The files and folders that were last dropped on it, once.
  std::vector<std::filesystem::path> take_dropped() { return std::exchange(dropped_, {}); }
  // Takes back the desktop's request to close it.
  void stay_open();

 private:
  struct Move {
    Spot spot;
  };
  struct Click {
    int button;
    bool is_down;
  };
  struct Scroll {
    double lines;
  };
  struct Keystroke {
    int key, scan_code, action, modifiers;
  };
  struct Letter {
    unsigned code;
  };
  using Event = std::variant<Move, Click, Scroll, Keystroke, Letter>;
  struct Library {
    Library();
    ~Library();
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
  };
  class Feeder;

  static void add(GLFWwindow* window, const Event& event);
  void listen();

  Library library_;
  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
  std::deque<Event> events_;
  std::vector<std::filesystem::path> dropped_;
  std::string title_;
};

}  // namespace bough::render
